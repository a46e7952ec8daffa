//! Replays candidates on the same trials, a few at a time, and drops those that fall behind.

use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::experiment::tuning::{Candidate, Problem, Space, Tried};
use crate::model::Figures;
use crate::results::statistics::{Chance, Statistics, Student, Trials, mean_of};
use crate::results::tuning::{Contender, Judge};
use crate::study::Done;
use crate::study::Shard;
use crate::study::journalled::Journalled;
use crate::study::journals::Journals;
use crate::sweep::Detail;
use std::collections::BTreeMap;

/// Fewer trials than this say too little of their own spread to drop anyone.
const LEAST_TRIALS: u32 = 5;

/// A candidate is looked at about this often, and each look might drop it by chance.
const LOOKS: usize = 3;

/// Sets the search's random streams apart from those of the experiment's seed, which confirm its answer.
const SEARCH_SEED: u64 = 0x5ea2_c400_0000_0000;

/// A candidate, by its branch's place in the problem and a position in each of its ranges.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub branch: usize,
    pub at: Vec<u32>,
}

struct Entry {
    /// How many were tried before it.
    order: usize,
    candidate: Candidate,
    runs: Vec<Figures>,
}

pub struct Race<'a> {
    space: &'a Space,
    pub problem: &'a Problem,
    journals: &'a Journals,
    /// Of a candidate that is not dropped.
    pub trials: u32,
    threads: usize,
    /// Hears of each run that is replayed.
    progress: &'a mut dyn FnMut(),
    entries: BTreeMap<Point, Entry>,
    /// Each has a journal. The same search asks for the same batches, so it resumes.
    batches: usize,
    pub resumed: usize,
    student: Student,
}

impl<'a> Race<'a> {
    pub fn new(
        space: &'a Space,
        problem: &'a Problem,
        journals: &'a Journals,
        threads: usize,
        progress: &'a mut dyn FnMut(),
    ) -> Self {
        Race {
            space,
            problem,
            journals,
            trials: problem.sample.trials,
            threads,
            progress,
            entries: BTreeMap::new(),
            batches: 0,
            resumed: 0,
            student: Student::default(),
        }
    }

    pub fn is_random(&self) -> bool {
        self.problem.sample.is_random()
    }

    pub fn judge(&self) -> Judge<'_> {
        let chance = if self.is_random() { Chance::Other } else { Chance::Nothing };
        Judge { goal: &self.problem.goal, statistics: Statistics::new(&self.student, None, chance, 2).among(LOOKS) }
    }

    /// Those of `points` that up to `most` trials cannot part from the leader, with the leader first.
    pub fn run(&mut self, points: Vec<Point>, most: u32) -> Result<Vec<Point>> {
        let mut left = points;
        left.retain(|point| self.is_possible(point));
        for trials in self.rounds(most) {
            self.replay(&left, trials)?;
            let judge = self.judge();
            let contenders: Vec<_> = left.iter().map(|point| self.contender(point, trials)).collect();
            let Some(leader) = judge.leader(&contenders) else { break };
            let others = (0..left.len())
                .filter(|&other| other != leader && !judge.is_behind(contenders[other], contenders[leader]));
            let is_settled = judge.meets(contenders[leader].all_runs).is_sure();
            left = [leader].into_iter().chain(others).map(|place| left[place].clone()).collect();
            if left.len() == 1 && is_settled {
                break;
            }
        }
        Ok(left)
    }

    /// Whether `holds` of the runs of `point` and of the `best` stays true as their trials grow.
    pub fn holds_as_trials_grow(
        &mut self,
        point: &Point,
        best: &Point,
        holds: impl Fn(&Judge, Trials, Trials) -> bool,
    ) -> Result<bool> {
        if !self.is_possible(point) {
            return Ok(false);
        }
        for trials in self.rounds(self.trials) {
            self.replay(&[point.clone(), best.clone()], trials)?;
            let judge = self.judge();
            let [runs, of_best] = [point, best].map(|each| self.contender(each, trials).runs);
            let may_change = trials < self.trials && !judge.meets(runs).is_sure();
            if !holds(&judge, runs, of_best) && !may_change {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Values that are each in their range may still not go together, as with a timeout that is shorter than its heartbeat.
    pub fn is_possible(&self, point: &Point) -> bool {
        point.at.len() < 2 || self.entries.contains_key(point) || self.space.plan(&[self.candidate(point)]).is_ok()
    }

    /// A quarter of the usual trials, and then twice as many each time.
    fn rounds(&self, most: u32) -> impl Iterator<Item = u32> + use<> {
        let first = self.trials.div_ceil(4).max(LEAST_TRIALS).min(most);
        std::iter::successors(Some(first), move |&trials| (trials < most).then(|| trials.saturating_mul(2).min(most)))
    }

    /// All that `point` has had so far.
    pub fn runs(&self, point: &Point) -> Trials<'_> {
        self.entries.get(point).map_or(&[], |entry| &entry.runs)
    }

    /// Those that were tried and differ from `point` only in one `range`, in its order.
    pub fn along(&self, point: &Point, range: usize) -> Vec<Point> {
        let is_in_line = |other: &&Point| other.branch == point.branch && other.moved(range, point.at[range]) == *point;
        self.entries.keys().filter(is_in_line).cloned().collect()
    }

    /// The best of all that were tried and meet the constraints by so many `times` their margins.
    pub fn best_with_room(&self, times: f64) -> Option<Point> {
        let judge = self.judge();
        let roomy: Vec<_> = self.entries.iter().filter(|(_, entry)| judge.has_room(&entry.runs, times)).collect();
        let contenders: Vec<_> = roomy.iter().map(|(_, entry)| Contender::new(&entry.candidate, &entry.runs)).collect();
        Some(roomy[judge.leader(&contenders)?].0.clone())
    }

    pub fn candidate(&self, point: &Point) -> Candidate {
        self.problem.branches[point.branch].candidate(&point.at)
    }

    pub fn tried(&self) -> Vec<Tried> {
        let mut entries: Vec<_> = self.entries.values().collect();
        entries.sort_by_key(|entry| entry.order);
        let tried = |Entry { candidate, runs, .. }: &Entry| Tried {
            candidate: candidate.clone(),
            trials: runs.len() as u32,
            mean: mean_of(runs, self.problem.goal.metric),
        };
        entries.into_iter().map(tried).collect()
    }

    /// With its first `trials`, which it has had.
    fn contender(&self, point: &Point, trials: u32) -> Contender<'_> {
        let entry = &self.entries[point];
        Contender { runs: &entry.runs[..trials as usize], ..Contender::new(&entry.candidate, &entry.runs) }
    }

    /// Brings each of `points` up to so many `trials`.
    pub fn replay(&mut self, points: &[Point], trials: u32) -> Result<()> {
        let mut lacking: Vec<_> = points.iter().filter(|point| self.runs(point).len() < trials as usize).collect();
        lacking.dedup();
        if lacking.is_empty() {
            return Ok(());
        }
        let candidates: Vec<_> = lacking.iter().map(|point| self.candidate(point)).collect();
        let (plan, rows) = self.space.plan(&candidates)?;
        // Trial 0 plays a log as it was recorded, whatever the seed, so it is left to the confirmation.
        let plan = Plan { seed: plan.seed ^ SEARCH_SEED, trials: trials + 1, ..plan };
        let runs_of = |(point, row): (&&Point, &usize)| {
            let first = row * plan.trials as usize + 1;
            first + self.runs(point).len()..first + trials as usize
        };
        let wanted: Vec<_> = lacking.iter().zip(&rows).map(runs_of).collect();
        let mut runs: Vec<usize> = wanted.iter().cloned().flatten().collect();
        runs.sort_unstable();
        runs.dedup();

        self.batches += 1;
        let sweep =
            Journalled { plan: &plan, detail: Detail::Runs, journals: self.journals.within(&self.batches.to_string()) };
        let mut before = None;
        let progress = |done: Done| {
            if before.replace(done.runs).is_some_and(|before| before < done.runs) {
                (self.progress)();
            }
        };
        self.resumed += sweep.replay(&runs, Shard::WHOLE, self.threads, progress)?;
        let kept = sweep.kept()?;
        for ((point, candidate), runs) in lacking.into_iter().zip(candidates).zip(wanted) {
            let figures: Option<Vec<_>> = kept[runs].iter().map(|run| Some(run.as_ref()?.figures.clone())).collect();
            let figures = figures.ok_or_else(|| Error::reading(&sweep.journals.path, "it changed while in use"))?;
            let order = self.entries.len();
            self.entries
                .entry(point.clone())
                .or_insert(Entry { order, candidate, runs: Vec::new() })
                .runs
                .extend(figures);
        }
        Ok(())
    }
}

impl Point {
    /// With one `range` at another `position`.
    pub fn moved(&self, range: usize, position: u32) -> Point {
        let mut moved = self.clone();
        moved.at[range] = position;
        moved
    }
}
