//! What a search's finalists come to, on trials that played no part in choosing them.

use super::{Contender, Judge, Meets};
use crate::experiment::Plan;
use crate::experiment::tuning::{Candidate, Choice, Tuning};
use crate::model::Figures;
use crate::results::statistics::{Statistics, Student, trials_of};

/// Finalists are given by their places in the search's record.
pub struct Answer {
    /// The search's own, unless the fresh trials overrule it. If none meets the constraints, the nearest.
    pub best: usize,
    pub meets: Meets,
    /// Where the best may not meet them: the best that surely does.
    pub safe: Option<usize>,
    /// All that meet them, by their means.
    pub meeting: Vec<usize>,
    /// For each of the best's ranges, but for one whose extreme is sought.
    pub as_good: Vec<AsGood>,
    /// The other finalists that are as good, of other branches.
    pub rivals: Vec<usize>,
    /// The next value beyond the best, where an extreme is sought.
    pub beyond: Option<usize>,
}

/// How far one value can move from the best, with the others held.
pub struct AsGood {
    pub from: Choice,
    pub to: Choice,
    /// The furthest that the 95% interval of any of those reaches above the best, in percent.
    pub worse_by: Option<f64>,
}

struct Finalists<'a> {
    all: Vec<Contender<'a>>,
    /// One for each, as their settings may differ in their failure logs.
    judges: Vec<Judge<'a>>,
}

impl Answer {
    pub fn new(plan: &Plan, tuning: &Tuning, runs: &[Figures]) -> Answer {
        let student = Student::default();
        let judge =
            |&row: &usize| Judge { goal: &tuning.goal, statistics: Statistics::of(plan, runs, row..row + 1, &student) };
        let contender = |(candidate, &row)| Contender::new(candidate, trials_of(plan, runs, row));
        let finalists = Finalists {
            all: tuning.record.finalists.iter().zip(&tuning.rows).map(contender).collect(),
            judges: tuning.rows.iter().map(judge).collect(),
        };
        let places = || 0..finalists.all.len();
        // Any of the others might seem better by chance, so overruling the search takes more.
        let statistics = judge(&tuning.rows[0]).statistics.among(finalists.all.len());
        let strict = Judge { goal: &tuning.goal, statistics };
        let leader = finalists.leader(places()).unwrap_or(0);
        let is_overruled = !finalists.meets(0).holds()
            || (strict.is_behind(finalists.all[0], finalists.all[leader]) && !finalists.is_near(0, leader));
        let best = if is_overruled { leader } else { 0 };

        let choices = &finalists.all[best].candidate.choices;
        let ranges = || 0..choices.len();
        let is_rival = |&other: &usize| {
            finalists.all[other].candidate.branch != finalists.all[best].candidate.branch
                && finalists.judges[other].is_as_good(finalists.all[other].runs, finalists.all[best].runs)
                && !finalists.has_worse_extreme(other, best)
        };
        let beyond = |range: usize| {
            let along = finalists.along(best, range).into_iter();
            let better = along.filter(|&other| finalists.has_worse_extreme(best, other));
            let distance =
                |&other: &usize| (finalists.all[other].candidate.choices[range].number - choices[range].number).abs();
            better.min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let is_sure = |&place: &usize| finalists.meets(place) == Meets::Surely;
        Answer {
            best,
            meets: finalists.meets(best),
            safe: finalists.leader(places().filter(is_sure)).filter(|_| !is_sure(&best)),
            as_good: ranges()
                .filter(|&range| !tuning.goal.is_extreme_of(&choices[range].key))
                .map(|range| finalists.as_good(best, range))
                .collect(),
            meeting: places().filter(|&place| finalists.meets(place).holds()).collect(),
            rivals: places().filter(is_rival).collect(),
            beyond: ranges().find(|&range| tuning.goal.is_extreme_of(&choices[range].key)).and_then(beyond),
        }
    }
}

impl Finalists<'_> {
    fn meets(&self, place: usize) -> Meets {
        self.judges[place].meets(self.all[place].runs)
    }

    fn leader(&self, places: impl Iterator<Item = usize>) -> Option<usize> {
        let places: Vec<usize> = places.collect();
        let contenders: Vec<_> = places.iter().map(|&place| self.all[place]).collect();
        Some(places[self.judges[0].leader(&contenders)?])
    }

    fn has_worse_extreme(&self, place: usize, other: usize) -> bool {
        self.judges[0].extreme(self.all[place].candidate) > self.judges[0].extreme(self.all[other].candidate)
    }

    /// Whether `place` is so little behind `other` that it does not matter.
    fn is_near(&self, place: usize, other: usize) -> bool {
        !self.has_worse_extreme(place, other)
            && self.judges[place].is_as_good(self.all[place].runs, self.all[other].runs)
    }

    /// Those that differ from the `best` at most in one `range`, in its order.
    fn along(&self, best: usize, range: usize) -> Vec<usize> {
        let own = self.all[best].candidate;
        let is_in_line = |other: &Candidate| {
            other.branch == own.branch
                && (0..own.choices.len()).all(|at| at == range || other.choices.get(at) == own.choices.get(at))
        };
        let mut places: Vec<_> = (0..self.all.len()).filter(|&place| is_in_line(self.all[place].candidate)).collect();
        let number = |place: usize| self.all[place].candidate.choices[range].number;
        places.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
        places
    }

    fn as_good(&self, best: usize, range: usize) -> AsGood {
        let along = self.along(best, range);
        let at = along.iter().position(|&place| place == best).unwrap_or(0);
        let is_good = |place: &&usize| self.is_near(**place, best);
        let first = at - along[..at].iter().rev().take_while(is_good).count();
        let last = at + along[at + 1..].iter().take_while(is_good).count();
        let reach = |&place: &usize| {
            let change = self.judges[place].worse_by(self.all[place].runs, self.all[best].runs)?;
            Some(change.mean + change.ci95.or(self.judges[place].statistics.is_exact().then_some(0.0))?)
        };
        let reaches: Option<Vec<f64>> = along[first..=last].iter().map(reach).collect();
        let choice = |at: usize| self.all[along[at]].candidate.choices[range].clone();
        AsGood {
            from: choice(first),
            to: choice(last),
            worse_by: reaches.map(|reaches| reaches.into_iter().fold(0.0, f64::max)),
        }
    }
}
