//! The flags that `run` and `validate` take in place of an experiment file, as the experiment that they stand for.

use super::values::{cause, count, requeued, span, timezone};
use crate::experiment::Experiment;
use crate::model::{Cause, Platform, Time};
use crate::text::Named;
use crate::trace::{Requeued, Source, site};
use std::path::Path;
use toml::Value;

const CHECKPOINTS: &str = r#"checkpoint = ["none", "young", "daly", "optimal", { name = "fixed", interval = ["15m", "30m", "1h", "2h", "4h", "8h", "24h"] }]
"#;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("has_failures").args(["failures", "site"]).multiple(true))]
pub struct Flags {
    /// A Slurm site's folder, as `snapshot` saves it, or its slurm.conf
    #[arg(long, value_name = "DIR")]
    site: Option<String>,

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

    #[command(flatten)]
    outages: OutageFlags,
}

#[derive(clap::Args)]
struct OutageFlags {
    /// One system of a failure log that covers several
    #[arg(long, requires = "has_failures")]
    system: Option<String>,

    /// Only the outages of this kind: failure, leave or drain
    #[arg(long, requires = "has_failures", value_parser = cause)]
    kind: Option<Cause>,

    /// Only the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, requires = "has_failures", value_name = "TEXT")]
    reason: Option<String>,

    /// Leave out the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, requires = "has_failures", value_name = "TEXT")]
    except: Option<String>,

    /// How many nodes the failure log covers, healthy ones included
    #[arg(long, value_name = "N", requires = "has_failures", value_parser = count(Platform::MAX_NODES))]
    failure_nodes: Option<u32>,
}

#[derive(clap::Args)]
pub struct CostFlags {
    /// The time to write a checkpoint, such as 90s or 5m [default: 60s]
    #[arg(long, value_name = "T", value_parser = span)]
    checkpoint_cost: Option<Time>,

    /// The time to load one [default: the checkpoint cost]
    #[arg(long, value_name = "T", value_parser = span)]
    restart_cost: Option<Time>,
}

impl Flags {
    /// Those of these flags and of `More`, none of which goes with an experiment file.
    pub fn ids<More: clap::Args>() -> Vec<clap::Id> {
        let command = More::augment_args(<Flags as clap::Args>::augment_args(clap::Command::new("")));
        command.get_arguments().map(|flag| flag.get_id().clone()).collect()
    }

    /// Compares checkpoint policies at those `costs`.
    pub fn comparison(&self, costs: &CostFlags) -> Experiment {
        let settings = [
            ("checkpointing.cost", costs.checkpoint_cost.map(|cost| cost.secs().into())),
            ("checkpointing.restart", costs.restart_cost.map(|cost| cost.secs().into())),
        ];
        self.experiment(settings, None, CHECKPOINTS)
    }

    /// With further `settings`, and those `policies` beside the `scheduler`, if that is not the usual one.
    pub fn experiment<'a>(
        &self,
        further: impl IntoIterator<Item = (&'a str, Option<Value>)>,
        scheduler: Option<&str>,
        policies: &str,
    ) -> Experiment {
        let files = |files: &[String]| (!files.is_empty()).then(|| Value::from(files.to_vec()));
        let settings = [
            ("site", self.site.clone().map(Value::from)),
            ("platform.nodes", self.nodes.map(Value::from)),
            ("platform.cores", self.cores.map(Value::from)),
            ("platform.gpus", self.gpus.map(Value::from)),
            ("platform.file", self.platform.clone().map(Value::from)),
            ("workload.files", files(&self.workload)),
            ("workload.partition", self.partition.clone().map(Value::from)),
            ("workload.timezone", self.timezone.clone().map(Value::from)),
            ("workload.requeued", self.requeued.map(|way| way.name().into())),
            ("failures.system", self.outages.system.clone().map(Value::from)),
            ("failures.kind", self.outages.kind.map(|kind| kind.name().into())),
            ("failures.reason", self.outages.reason.clone().map(Value::from)),
            ("failures.except", self.outages.except.clone().map(Value::from)),
            ("failures.files", files(&self.failures)),
            ("failures.nodes", self.outages.failure_nodes.map(Value::from)),
        ];
        // A site has its own scheduler.
        let scheduler = scheduler.or(self.site.is_none().then_some("easy"));
        let scheduler = scheduler.map(|name| format!("scheduler = {}\n", Value::from(name))).unwrap_or_default();
        Experiment::of_flags(
            &self.name(),
            settings.into_iter().chain(further),
            &format!("\n[policies]\n{scheduler}{policies}"),
        )
    }

    fn name(&self) -> String {
        let Some(site) = &self.site else {
            return Source::stem_of(Path::new(self.workload.first().map_or("", String::as_str)));
        };
        let folder = Path::new(".").join(site::folder(Path::new(site))).canonicalize().unwrap_or_default();
        folder.file_name().map_or("site".into(), |name| name.to_string_lossy().into())
    }
}
