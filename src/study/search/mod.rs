//! `tune`: searches an experiment's ranges, and gives the plan that confirms the answer.

mod edges;
mod pattern;
mod race;
mod smoothing;

use super::journals::Journals;
use crate::error::Result;
use crate::experiment::tuning::{Problem, Question, Record, Space};
use race::{Point, Race};
use std::collections::BTreeSet;
use std::path::Path;

/// The most branches that are confirmed beside the best's.
const RIVALS: usize = 8;

/// Where the user has not chosen the trials, they grow until differences of this many percent are clear, up to so many times.
const PRECISION_PERCENT: f64 = 5.0;
const MOST_GROWTH: u32 = 5;

/// Its runs go to journals as they end, so the same search resumes.
pub struct Search<'a> {
    space: &'a Space,
    question: &'a Question,
    problem: &'a Problem,
    journals: Journals,
}

pub struct Found {
    pub record: Record,
    /// How many trials the confirmation needs: as many as the best had.
    pub trials: u32,
    /// The runs that the journals had already.
    pub resumed: usize,
}

impl<'a> Search<'a> {
    /// With its journals in `folder`.
    pub fn new(space: &'a Space, question: &'a Question, problem: &'a Problem, folder: &Path) -> Result<Self> {
        Ok(Search { space, question, problem, journals: Journals::of_search(&problem.sample, question, folder)? })
    }

    /// `progress` hears of each run that is replayed.
    pub fn run(&self, threads: usize, mut progress: impl FnMut()) -> Result<Found> {
        let mut race = Race::new(self.space, self.problem, &self.journals, threads, &mut progress);
        let mut finalists = winners(&mut race)?;
        let growth = if self.problem.states_trials { 1 } else { growth(&race, &finalists[0]) };
        if growth > 1 {
            race.trials *= growth;
            finalists = winners(&mut race)?;
        }
        finalists.truncate(1 + RIVALS);

        let best = finalists[0].clone();
        if race.best_with_room(0.0).is_some() {
            finalists.extend(edges::beside(&mut race, &best)?);
        }
        finalists.retain(|point| race.is_possible(point));
        let finalists = distinct(finalists).iter().map(|point| race.candidate(point)).collect();
        Ok(Found {
            record: Record {
                question: self.question.clone(),
                trials: self.space.overrides.trials,
                tried: race.tried(),
                finalists,
            },
            trials: race.trials.max(race.runs(&best).len() as u32),
            resumed: race.resumed,
        })
    }

    /// Once the confirmed results are in place.
    pub fn finish(self) {
        self.journals.remove();
    }
}

/// The best of each branch, with the best of those first.
fn winners(race: &mut Race) -> Result<Vec<Point>> {
    let branches = 0..race.problem.branches.len();
    let winners = branches.map(|branch| pattern::best_of(race, branch)).collect::<Result<Vec<_>>>()?;
    Ok(distinct([race.run(winners.clone(), race.trials)?, winners].concat()))
}

/// How many times the trials it would take to tell the `best` from its neighbours with the usual precision.
fn growth(race: &Race, best: &Point) -> u32 {
    let judge = race.judge();
    let neighbours = (0..best.at.len()).flat_map(|range| race.along(best, range));
    let contenders = neighbours.filter(|point| point != best && race.runs(point).len() >= race.trials as usize);
    let mut margins: Vec<f64> =
        contenders.filter_map(|point| judge.worse_by(race.runs(&point), race.runs(best))?.ci95).collect();
    margins.sort_by(f64::total_cmp);
    let ratio = margins.get(margins.len() / 2).map_or(0.0, |median| median / PRECISION_PERCENT);
    ((ratio * ratio).round() as u32).min(MOST_GROWTH)
}

fn distinct(mut points: Vec<Point>) -> Vec<Point> {
    let mut seen = BTreeSet::new();
    points.retain(|point| seen.insert(point.clone()));
    points
}
