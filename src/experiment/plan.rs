//! Every run of an experiment, in order: by setting, then by policies, then by trial.

use super::document::Experiment;
use super::effort::EarlyStopping;
use super::inputs::Input;
use super::notes::Notes;
use super::settings::Setting;
use super::tariff;
use super::tuning::Tuning;
use crate::model::{METRICS, Metric, Owner, Scope, Trial};
use crate::policy::{AxisId, Flag, Policies, combination_name};
use std::collections::BTreeSet;

/// What the command line may change.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Replaces the experiment's `seed`.
    pub seed: Option<u64>,
    /// Replaces its `trials`.
    pub trials: Option<u32>,
    /// Today's checkpoints, which become the baseline: an interval such as `2h`, or a policy's name.
    pub current: Option<String>,
}

/// A row of the summary, as indexes of the plan's settings and policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Combination {
    pub setting: usize,
    pub policies: usize,
}

/// An experiment with its inputs read, ready to run.
#[derive(Clone)]
pub struct Plan {
    pub(crate) experiment: Experiment,
    /// Keys every random stream.
    pub seed: u64,
    /// The runs of each combination.
    pub trials: u32,
    /// If combinations that fall behind get fewer, in the tables.
    pub(crate) stopping: Option<EarlyStopping>,
    /// What the summary ranks by.
    pub rank_by: &'static Metric,
    /// One for each choice from the lists outside `[policies]`.
    pub settings: Vec<Setting>,
    pub(crate) policies: Vec<Policies>,
    /// As in [`Overrides`].
    pub(crate) current: Option<String>,
    /// Those that run, in order. The first of each setting is its baseline.
    pub(crate) combinations: Vec<Combination>,
    /// Those that cannot, each with the reason.
    pub(crate) skipped: Vec<(Combination, String)>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) notes: Notes,
    /// Whether it was made with a [`Catalog`] that is not empty.
    pub(crate) has_own_policies: bool,
    /// One run of its site with no what-if, if none of its own is that.
    pub(crate) as_logged: Option<Box<Plan>>,
    /// If it confirms a search.
    pub(crate) tuning: Option<Tuning>,
}

/// One combination in one trial.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The cluster, its jobs and its troubles.
    pub setting: &'a Setting,
    /// What is on trial.
    pub policies: &'a Policies,
    /// Which draw of the setting it meets.
    pub trial: Trial,
}

impl Plan {
    /// Whether trials differ.
    pub(crate) fn is_random(&self) -> bool {
        is_random(&self.settings, &self.policies)
    }

    /// Whether any setting's trials resample a failure log.
    pub(crate) fn resamples_a_log(&self) -> bool {
        self.settings.iter().any(|setting| setting.world.log_blocks().is_some())
    }

    /// What tells one of its `policies` from the others.
    pub(crate) fn name(&self, policies: usize) -> String {
        combination_name(self.policies[policies].labels(), &varied(&self.policies))
    }

    /// Combinations times trials.
    pub fn runs(&self) -> usize {
        self.combinations.len() * self.trials as usize
    }

    /// What the summary's row `index` is of.
    pub fn combination(&self, index: usize) -> (&Setting, &Policies) {
        let Combination { setting, policies } = self.combinations[index];
        (&self.settings[setting], &self.policies[policies])
    }

    /// The combinations that share each setting, and so a baseline and a ranking.
    pub(crate) fn groups(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.combinations.chunk_by(|a, b| a.setting == b.setting).scan(0..0, |range, group| {
            *range = range.end..range.end + group.len();
            Some(range.clone())
        })
    }

    /// The combinations that differ from the one at `index` only in their checkpoints, and itself.
    pub(crate) fn siblings(&self, index: usize) -> Vec<usize> {
        let all_else = |index: usize| {
            (self.combinations[index].setting, AxisId::Checkpoint.left_out_of(self.combination(index).1.labels()))
        };
        (0..self.combinations.len()).filter(|&other| all_else(other) == all_else(index)).collect()
    }

    /// What row `index` of the `runs` table is of.
    pub fn run(&self, index: usize) -> Run<'_> {
        let (setting, policies) = self.combination(index / self.trials as usize);
        Run { setting, policies, trial: Trial::new(self.seed, (index % self.trials as usize) as u32) }
    }

    pub(crate) fn has_quarantine(&self) -> bool {
        self.policies.iter().any(|policies| policies.any(Flag::Quarantines))
    }

    /// The metrics that its tables have, each with its place in [`METRICS`].
    pub(crate) fn metrics(&self) -> Vec<(usize, &'static Metric)> {
        let has_gpus = self.settings.iter().any(|setting| setting.world.platform.gpu_count() > 0);
        let has_site = self.settings.iter().any(|setting| setting.world.platform.site.is_some());
        let applies = |metric: &Metric| match metric.scope {
            _ if metric.is_of_gpus() && !has_gpus => false,
            Scope::All => true,
            Scope::Sites => has_site,
            Scope::Quarantine => self.has_quarantine(),
            Scope::Power | Scope::Carbon | Scope::Prices => tariff::check_metric(metric, &self.settings).is_ok(),
        };
        METRICS.iter().enumerate().filter(|(_, metric)| applies(metric)).collect()
    }

    /// Those that get figures of their own in any setting, in order.
    pub(crate) fn partitions(&self) -> Vec<String> {
        let names: BTreeSet<&String> = self.settings.iter().flat_map(|setting| setting.partitions.keys()).collect();
        names.into_iter().cloned().collect()
    }

    /// The users and accounts that get figures of their own in any setting, in order.
    pub(crate) fn owners(&self) -> Vec<Owner> {
        let owners: BTreeSet<&Owner> = self.settings.iter().flat_map(|setting| setting.owners.iter()).collect();
        owners.into_iter().cloned().collect()
    }

    /// The keys of the settings that were given as lists.
    pub(crate) fn swept(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for value in self.settings.iter().flat_map(|setting| &setting.values) {
            if value.swept && !keys.contains(&value.key.as_str()) {
                keys.push(value.key.as_str());
            }
        }
        keys
    }
}

/// In a cross product, the first and the last differ wherever any do.
pub(super) fn varied(policies: &[Policies]) -> Vec<AxisId> {
    AxisId::varied([policies.first(), policies.last()].into_iter().flatten().map(Policies::labels))
}

pub(super) fn is_random(settings: &[Setting], policies: &[Policies]) -> bool {
    settings.iter().any(|setting| setting.world.is_random()) || policies.iter().any(Policies::is_random)
}
