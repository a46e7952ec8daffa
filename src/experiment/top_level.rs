//! The keys at the top of the experiment file, and its sections.

use super::checkpointing::CheckpointingKeys;
use super::executors::ExecutorKeys;
use super::failures::FailureKeys;
use super::keys::scalars::{Count, MetricName, Seed, Span, Switch, Text};
use super::keys::{Key, One};
use super::load::LoadKeys;
use super::plan::Plan;
use super::platform::PlatformKeys;
use super::section::SectionKey;
use super::tariff::{PowerKeys, PriceKeys};
use super::what_ifs::SlurmKeys;
use super::workload::WorkloadKeys;
use schemars::JsonSchema;
use serde::Deserialize;

type Trials = Count<1, { Plan::MAX_RUNS }>;

#[derive(Deserialize, JsonSchema)]
pub struct TopLevel {
    /// Keys every random stream
    #[schemars(with = "One<Seed>")]
    pub seed: Key<Seed>,
    /// Replays of each combination
    #[schemars(with = "One<Trials>")]
    pub trials: Key<Trials>,
    /// Whether combinations that fall behind get no further trials
    #[schemars(with = "One<Switch>")]
    pub stop_early: Key<Switch>,
    /// The metric that the summary ranks by
    #[schemars(with = "One<MetricName>")]
    pub rank_by: Key<MetricName>,
    /// How long policies learn before the first submit
    pub warmup: SectionKey<One<Span>>,
    /// A Slurm site's folder, or its slurm.conf
    #[schemars(with = "One<Text>")]
    pub site: Key<Text>,
    /// Changes to the site's settings, by Slurm's own names
    pub slurm: SectionKey<SlurmKeys>,
    pub platform: SectionKey<PlatformKeys>,
    pub workload: SectionKey<WorkloadKeys>,
    pub failures: SectionKey<FailureKeys>,
    pub load: SectionKey<LoadKeys>,
    pub executors: SectionKey<ExecutorKeys>,
    pub checkpointing: SectionKey<CheckpointingKeys>,
    pub power: SectionKey<PowerKeys>,
    pub prices: SectionKey<PriceKeys>,
    /// Its keys come from the policies' own specs.
    #[schemars(skip)]
    pub policies: SectionKey<()>,
}
