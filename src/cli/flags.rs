//! `run` with no experiment file: its flags, as the experiment that they stand for.

use super::values::{cause, count, requeued, span, timezone};
use crate::experiment::Experiment;
use crate::model::{Cause, Platform, Time};
use crate::text::Named;
use crate::trace::{Requeued, Source};
use std::path::Path;
use toml::Value;

const POLICIES: &str = r#"
[policies]
scheduler = "easy"
checkpoint = ["none", "young", "daly", "optimal", { name = "fixed", interval = ["15m", "30m", "1h", "2h", "4h", "8h", "24h"] }]
"#;

#[derive(clap::Args)]
#[command(next_help_heading = "With no experiment file (compares checkpoint policies under easy)")]
pub struct Flags {
    /// A job log or a jobs table; several files make one
    #[arg(long, value_name = "FILE", num_args = 1..)]
    workload: Vec<String>,

    /// A failure log or an outages table [default: nothing fails]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    failures: Vec<String>,

    /// The output of `sinfo --all --Node`, or a nodes table [default: from the workload]
    #[arg(long, value_name = "FILE", conflicts_with = "nodes")]
    platform: Option<String>,

    /// Only the jobs and nodes of this partition
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,

    /// Whether the log's requeued jobs were `resumed` or `restarted` [default: inferred]
    #[arg(long, value_name = "HOW", value_parser = requeued)]
    requeued: Option<Requeued>,

    /// One system of a failure log that covers several
    #[arg(long, requires = "failures")]
    system: Option<String>,

    /// Only the outages of this kind: failure, leave or drain
    #[arg(long, requires = "failures", value_parser = cause)]
    kind: Option<Cause>,

    /// Only the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, requires = "failures", value_name = "TEXT")]
    reason: Option<String>,

    /// Leave out the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, requires = "failures", value_name = "TEXT")]
    except: Option<String>,

    /// The zone of dates that name none [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = timezone)]
    timezone: Option<String>,

    /// The platform's nodes [default: from the workload's header]
    #[arg(long, value_name = "N", value_parser = count(Platform::MAX_NODES))]
    nodes: Option<u32>,

    /// The cores of each node [default: from the header, or 1 with --nodes]
    #[arg(long, value_name = "N", value_parser = count(Platform::MAX_CORES))]
    cores: Option<u32>,

    /// The GPUs of each node [default: as the platform states, or the log shows]
    #[arg(long, value_name = "N", value_parser = count(Platform::MAX_NODE_GPUS))]
    gpus: Option<u32>,

    /// How many nodes the failure log covers, healthy ones included
    #[arg(long, value_name = "N", requires = "failures", value_parser = count(Platform::MAX_NODES))]
    failure_nodes: Option<u32>,

    /// The time to write a checkpoint, such as 90s or 5m [default: 60s]
    #[arg(long, value_name = "T", value_parser = span)]
    checkpoint_cost: Option<Time>,

    /// The time to load one [default: the checkpoint cost]
    #[arg(long, value_name = "T", value_parser = span)]
    restart_cost: Option<Time>,
}

impl Flags {
    pub fn experiment(&self) -> Experiment {
        let files = |files: &[String]| (!files.is_empty()).then(|| Value::from(files.to_vec()));
        let settings = [
            ("platform.nodes", self.nodes.map(Value::from)),
            ("platform.cores", self.cores.map(Value::from)),
            ("platform.gpus", self.gpus.map(Value::from)),
            ("platform.file", self.platform.clone().map(Value::from)),
            ("workload.files", files(&self.workload)),
            ("workload.partition", self.partition.clone().map(Value::from)),
            ("workload.timezone", self.timezone.clone().map(Value::from)),
            ("workload.requeued", self.requeued.map(|way| way.name().into())),
            ("failures.system", self.system.clone().map(Value::from)),
            ("failures.kind", self.kind.map(|kind| kind.name().into())),
            ("failures.reason", self.reason.clone().map(Value::from)),
            ("failures.except", self.except.clone().map(Value::from)),
            ("failures.files", files(&self.failures)),
            ("failures.nodes", self.failure_nodes.map(Value::from)),
            ("checkpointing.cost", self.checkpoint_cost.map(|cost| cost.secs().into())),
            ("checkpointing.restart", self.restart_cost.map(|cost| cost.secs().into())),
        ];
        Experiment::of_flags(
            &Source::stem_of(Path::new(self.workload.first().map_or("", String::as_str))),
            settings,
            POLICIES,
        )
    }
}
