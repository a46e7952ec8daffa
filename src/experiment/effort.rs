//! About how long a plan will take, and whether it then stops losers early.
//!
//! The estimate goes by the experiment alone and never by a clock, so that every machine makes the same choice.

use super::{Plan, Setting};
use crate::model::Time;
use crate::policy::Policies;
use crate::policy::scheduler::SLURM;
use serde::{Deserialize, Serialize};

/// The seconds that a job takes to replay, roughly: under `slurm`, where it asks for particular nodes, and otherwise.
const SLURM_JOB: f64 = 70e-6;
const CHOOSY_JOB: f64 = 8e-6;
const PLAIN_JOB: f64 = 0.5e-6;

/// A plan is long if it would take one core over 10 minutes. With no `trials` stated, it then keeps to about 50 minutes.
const LONG: f64 = 600.0;
const BUDGET: f64 = 3000.0;

/// However long they take, there is room for so many runs for each combination.
const LEAST_RUNS: usize = 4;

/// That combinations which fall behind get no further trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct EarlyStopping {
    /// `None` where the user has chosen the trials.
    pub most_runs: Option<usize>,
}

impl Plan {
    /// `stated` is the experiment's `stop_early`.
    pub(super) fn early_stopping(&self, stated: Option<bool>, states_trials: bool) -> Option<EarlyStopping> {
        let is_long = self.seconds_a_run() * self.runs() as f64 > LONG;
        let most_runs =
            ((BUDGET / self.seconds_a_run()) as usize).max(LEAST_RUNS * self.combinations.len()).min(self.runs());
        // A setting's baseline is never stopped.
        let has_choice = self.groups().any(|group| group.len() > 1);
        let stops = stated.unwrap_or(is_long && !states_trials) && self.trials > 1 && has_choice;
        stops.then(|| EarlyStopping { most_runs: (!states_trials).then_some(most_runs) })
    }

    /// The budget. Only a combination that is resumed can take a sweep past it.
    pub(crate) fn most_runs(&self) -> usize {
        self.stopping.and_then(|stopping| stopping.most_runs).unwrap_or(self.runs())
    }

    /// The time that the plan and `further` runs would take on one core. `None` unless that is long.
    pub(crate) fn long_time(&self, further: usize) -> Option<Time> {
        let seconds = self.seconds_a_run() * (self.most_runs() + further) as f64;
        (seconds > LONG).then(|| Time::from_secs(seconds))
    }

    fn seconds_a_run(&self) -> f64 {
        let each = (0..self.combinations.len()).map(|index| self.combination(index));
        each.map(|(setting, policies)| setting.jobs as f64 * seconds_a_job(setting, policies)).sum::<f64>()
            / self.combinations.len() as f64
    }
}

fn seconds_a_job(setting: &Setting, policies: &Policies) -> f64 {
    if policies.scheduler.name() == SLURM {
        SLURM_JOB
    } else if setting.most_nodes > 0 || !setting.partitions.is_empty() {
        CHOOSY_JOB
    } else {
        PLAIN_JOB
    }
}
