//! Sets candidates against a goal, and against each other.

use crate::experiment::tuning::{Candidate, Constraint, Goal};
use crate::model::{Metric, Prefer};
use crate::results::Estimate;
use crate::results::ranking::NEAR_PERCENT;
use crate::results::statistics::{Standing, Statistics, Trials, mean_of};
use std::cmp::Ordering;

/// Losing this further share of the jobs counts against a candidate, even in too few trials to be sure of it.
const NOTABLE_LOSS: f64 = 0.01;

/// Whether a candidate meets the constraints, going by the 95% intervals of its means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meets {
    Surely,
    Probably,
    ProbablyNot,
    SurelyNot,
}

impl Meets {
    /// By its means.
    pub fn holds(self) -> bool {
        self <= Meets::Probably
    }

    pub fn is_sure(self) -> bool {
        matches!(self, Meets::Surely | Meets::SurelyNot)
    }
}

#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub candidate: &'a Candidate,
    /// Those that all the contenders have had.
    pub runs: Trials<'a>,
    /// With any further ones of its own. A constraint needs no pairing, so it goes by these.
    pub all_runs: Trials<'a>,
}

impl<'a> Contender<'a> {
    pub fn new(candidate: &'a Candidate, runs: Trials<'a>) -> Self {
        Contender { candidate, runs, all_runs: runs }
    }
}

pub struct Judge<'a> {
    pub goal: &'a Goal,
    pub statistics: Statistics<'a>,
}

impl Judge<'_> {
    pub fn meets(&self, runs: Trials) -> Meets {
        self.goal.constraints.iter().map(|constraint| self.meets_one(constraint, runs)).max().unwrap_or(Meets::Surely)
    }

    pub fn meets_one(&self, constraint: &Constraint, runs: Trials) -> Meets {
        let Some(Estimate { mean, ci95 }) = self.statistics.mean(runs, constraint.metric) else {
            return Meets::SurelyNot;
        };
        let excess = constraint.excess(mean);
        let margin = ci95.unwrap_or(if self.statistics.is_exact() { 0.0 } else { f64::INFINITY });
        match [excess - margin, excess, excess + margin].map(|excess| constraint.allows(excess)) {
            [_, _, true] => Meets::Surely,
            [_, true, _] => Meets::Probably,
            [true, _, _] => Meets::ProbablyNot,
            _ => Meets::SurelyNot,
        }
    }

    /// Whether the means meet every constraint by so many `times` their margins.
    pub fn has_room(&self, runs: Trials, times: f64) -> bool {
        let has_room = |constraint: &Constraint| {
            let estimate = self.statistics.mean(runs, constraint.metric);
            estimate
                .is_some_and(|each| constraint.allows(constraint.excess(each.mean) + times * each.ci95.unwrap_or(0.0)))
        };
        self.goal.constraints.iter().all(has_room)
    }

    /// The place of the first that loses no more jobs than any, comes nearest the constraints, and then does best.
    pub fn leader(&self, contenders: &[Contender]) -> Option<usize> {
        let fullest = contenders.iter().min_by(|a, b| lost_share(a.runs).total_cmp(&lost_share(b.runs)))?;
        let key = |each: &Contender| {
            let loses_jobs = f64::from(u8::from(self.loses_jobs(each.runs, fullest.runs)));
            let fails = f64::from(u8::from(!self.meets(each.all_runs).holds()));
            [
                loses_jobs,
                fails,
                self.shortfall(each.all_runs),
                self.extreme(each.candidate) * (1.0 - fails),
                self.merit(each.runs),
            ]
        };
        let keys = contenders.iter().map(key).enumerate();
        keys.min_by(|a, b| a.1.partial_cmp(&b.1).unwrap_or(Ordering::Equal)).map(|(place, _)| place)
    }

    /// Whether `other` is behind the `leader` beyond chance.
    pub fn is_behind(&self, other: Contender, leader: Contender) -> bool {
        let is_worse = |metric, prefer| self.is_worse(other.runs, leader.runs, metric, prefer);
        if self.loses_jobs(other.runs, leader.runs) {
            return self.statistics.standing(other.runs, leader.runs, &Metric::COMPLETED) == Standing::Worse;
        }
        match (self.meets(other.all_runs), self.meets(leader.all_runs)) {
            (Meets::SurelyNot, Meets::SurelyNot) => {
                let missed = self.goal.constraints.iter().filter(|each| !self.meets_one(each, other.all_runs).holds());
                missed.into_iter().all(|each| is_worse(each.metric, each.prefer()))
            }
            (Meets::SurelyNot, _) => true,
            (_, Meets::Surely) => match self.extreme(other.candidate).total_cmp(&self.extreme(leader.candidate)) {
                Ordering::Equal => is_worse(self.goal.metric, self.goal.prefer()),
                order => order.is_gt(),
            },
            _ => false,
        }
    }

    /// Whether `runs` meet the constraints, and are near the `best` or cannot be told apart from it.
    pub fn is_as_good(&self, runs: Trials, best: Trials) -> bool {
        let is_near = || self.worse_by(runs, best).is_some_and(|change| change.mean <= NEAR_PERCENT);
        let has_value = self.merit(runs).is_finite();
        self.meets(runs).holds()
            && has_value
            && !self.loses_jobs(runs, best)
            && (is_near() || !self.is_worse(runs, best, self.goal.metric, self.goal.prefer()))
    }

    /// In percent of the `best`; negative where they are better.
    pub fn worse_by(&self, runs: Trials, best: Trials) -> Option<Estimate> {
        let change = self.statistics.change(runs, best, self.goal.metric)?;
        Some(Estimate { mean: self.goal.prefer().sign() * change.mean, ..change })
    }

    /// The metric's mean, with the best least.
    pub fn merit(&self, runs: Trials) -> f64 {
        mean_of(runs, self.goal.metric).map_or(f64::INFINITY, |mean| self.goal.prefer().sign() * mean)
    }

    /// Figures that leave out more jobs than the `others` do cannot win, unless the user has said how many must complete.
    pub fn loses_jobs(&self, runs: Trials, others: Trials) -> bool {
        let further = lost_share(runs) - lost_share(others);
        let is_clear = || self.statistics.standing(runs, others, &Metric::COMPLETED) == Standing::Worse;
        let is_allowed =
            self.goal.constraints.iter().any(|constraint| constraint.metric.name == Metric::COMPLETED.name);
        !is_allowed && (further > NOTABLE_LOSS || (further > 0.0 && is_clear()))
    }

    fn is_worse(&self, runs: Trials, others: Trials, metric: &Metric, prefer: Prefer) -> bool {
        let worse = if prefer == metric.prefer { Standing::Worse } else { Standing::Better };
        self.statistics.standing(runs, others, metric) == worse
    }

    /// How far the means are from the constraints that they miss, as shares of the bounds.
    fn shortfall(&self, runs: Trials) -> f64 {
        let of = |constraint: &Constraint| {
            let excess = mean_of(runs, constraint.metric).map_or(f64::INFINITY, |mean| constraint.excess(mean));
            excess.max(0.0) / if constraint.bound == 0.0 { 1.0 } else { constraint.bound.abs() }
        };
        self.goal.constraints.iter().map(of).sum()
    }

    /// The value whose extreme is sought, with the best least; 0 if none is.
    pub fn extreme(&self, candidate: &Candidate) -> f64 {
        let Some((key, prefer)) = &self.goal.extreme else { return 0.0 };
        candidate.choices.iter().find(|choice| choice.key == *key).map_or(0.0, |choice| prefer.sign() * choice.number)
    }
}

fn lost_share(runs: Trials) -> f64 {
    let jobs = |metric| mean_of(runs, metric).unwrap_or(0.0);
    (jobs(&Metric::TOTAL) - jobs(&Metric::COMPLETED)) / jobs(&Metric::TOTAL).max(1.0)
}
