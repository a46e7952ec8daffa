//! `gridreplay generate`: its flags are the experiment file's keys, and it draws what trial 0 would.

use super::output::Output;
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Overrides, Plan};
use crate::model::{Time, TraceKind, Trial};
use crate::scenario::{Outages, PRESETS, Victims, World};
use crate::text::{Parsed, grouped};
use crate::trace::{Account, JobsFile, Machine, Origin, OutageRow, OutagesFile, export};
use clap::builder::PossibleValuesParser;
use std::sync::Arc;
use toml::Value;

const LUBLIN: &str = "lublin";
const FAILURES: &str = "failures";
const KINDS: [&str; 8] = ["bag", LUBLIN, "layered", "fork-join", "reduction-tree", "mesh", "butterfly", FAILURES];
const MAX_OUTAGES: usize = 20_000_000;

/// Write a synthetic workload or failure log
#[derive(clap::Args)]
#[command(
    after_help = "A DIST is a value such as 5m, or a distribution such as 'weibull(mean=30d, shape=0.7)' or 'uniform(min=1, max=9)'.\n\n\
    Examples:\n  gridreplay generate lublin --jobs 10000 --nodes 256 -o jobs.swf\n  \
    gridreplay generate failures --nodes 256 --span 1y --preset lanl05 -o outages.csv"
)]
pub struct Args {
    /// What to write: independent jobs, a workflow of some shape, or failures
    #[arg(value_parser = PossibleValuesParser::new(KINDS))]
    kind: String,
    #[command(flatten)]
    output: Output,
    /// Keys the random draws
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The machine's size, for lublin and failures
    #[arg(long, value_name = "N", required_if_eq("kind", FAILURES))]
    nodes: Option<u32>,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    failures: FailureFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Jobs")]
struct JobFlags {
    /// How many, for bag, lublin and layered
    #[arg(long, value_name = "N")]
    jobs: Option<u32>,
    /// Each job's run time
    #[arg(long, value_name = "DIST", value_parser = distribution)]
    runtime: Option<Value>,
    /// The time between jobs, or between workflows
    #[arg(long, value_name = "DIST", value_parser = distribution)]
    interarrival: Option<Value>,
    /// Widths are powers of two up to this
    #[arg(long, value_name = "N")]
    max_cores: Option<u32>,
    /// A workflow's width
    #[arg(long, value_name = "N")]
    width: Option<u32>,
    /// A fork-join's stages, or a mesh's rows
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// The data on each edge
    #[arg(long, value_name = "DIST", value_parser = distribution)]
    edge_bytes: Option<Value>,
    /// How many workflows arrive
    #[arg(long, value_name = "N")]
    workflows: Option<u32>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Failures")]
struct FailureFlags {
    /// How long the log is
    #[arg(long, value_name = "T", default_value = "1y", value_parser = super::values::positive_span)]
    span: Time,
    /// Published parameters, in place of --uptime and --downtime
    #[arg(long, value_parser = PossibleValuesParser::new(PRESETS))]
    preset: Option<String>,
    /// A node's time to its next failure
    #[arg(long, value_name = "DIST", value_parser = distribution)]
    uptime: Option<Value>,
    /// A node's time to repair
    #[arg(long, value_name = "DIST", value_parser = distribution)]
    downtime: Option<Value>,
    /// The nodes in each rack
    #[arg(long, value_name = "N", requires = "rack_uptime")]
    rack_size: Option<u32>,
    /// A whole rack's time to its next failure
    #[arg(long, value_name = "DIST", value_parser = distribution, requires = "rack_size")]
    rack_uptime: Option<Value>,
    /// A whole rack's time to repair
    #[arg(long, value_name = "DIST", value_parser = distribution, requires = "rack_uptime")]
    rack_downtime: Option<Value>,
}

/// `5m`, or `weibull(mean=30d, shape=0.7)`, as the experiment file has them.
fn distribution(text: &str) -> Parsed<Value> {
    let Some((name, pairs)) = text.trim().trim_end_matches(')').split_once('(') else { return Ok(text.into()) };
    let pair = |pair: &str| pair.split_once('=').map(|(key, value)| (key.trim().to_owned(), value.trim().into()));
    let mut table: toml::Table =
        pairs.split(',').map(pair).collect::<Option<_>>().ok_or("name each parameter, as in 'exponential(mean=1h)'")?;
    table.insert("distribution".into(), name.trim().into());
    Ok(table.into())
}

pub fn run(args: &Args) -> Result<String> {
    let is_failures = args.kind == FAILURES;
    let others = if is_failures { args.jobs.settings() } else { args.failures.settings() };
    if others.iter().any(|(_, value)| value.is_some()) {
        return Err(Error::new(
            format!("some of the flags do not apply to `{}`", args.kind),
            "generate jobs and failures in two commands; --help has each one's flags",
        ));
    }
    let plan = Plan::new(args.experiment(), Overrides { seed: Some(args.seed), trials: Some(1), current: None })?;
    let world = &plan.settings[0].world;
    let trial = Trial::new(args.seed, 0);
    if is_failures {
        return args.output.table(export::outages(&failure_log(world, trial, args.failures.span)?, None));
    }
    let nodes = world.platform.node_count();
    let machine = (args.kind == LUBLIN).then_some(Machine { nodes, cores: nodes });
    args.output.workload(&JobsFile::new(world.jobs.draw(trial), Origin { machine, ..Origin::default() }))
}

fn failure_log(world: &World, trial: Trial, span: Time) -> Result<OutagesFile> {
    if world.outages.is_empty() {
        return Err(Error::new("nothing says how nodes fail", "give --preset, or --uptime and --downtime"));
    }
    let mut rows = Vec::new();
    for source in &world.outages {
        let strikes_racks = matches!(source, Outages::Renewal(renewal) if renewal.victims == Victims::Racks);
        let reason = Arc::<str>::from(if strikes_racks { "rack" } else { "node" });
        let outages = source.draw(&world.platform, Time::ZERO, trial).take_while(|outage| outage.start < span);
        rows.extend(outages.take(MAX_OUTAGES).map(|outage| OutageRow {
            node: outage.node.0.to_string().into(),
            span: outage.start..if outage.end < span { outage.end } else { Time::NEVER },
            cause: outage.cause,
            state: None,
            reason: reason.clone(),
            system: Default::default(),
            size: None,
        }));
    }
    if rows.is_empty() || rows.len() >= MAX_OUTAGES {
        let count = if rows.is_empty() { "no".into() } else { format!("over {}", grouped(MAX_OUTAGES)) };
        return Err(Error::new(format!("the log would have {count} outages"), "change --span or --nodes"));
    }
    rows.sort_by_key(|row| row.span.start);
    Ok(OutagesFile {
        account: Account::default(),
        kind: TraceKind::UndatedLog,
        rows,
        watched: Some(Time::ZERO..span),
        listed: Some(world.platform.node_count()),
        places: Default::default(),
    })
}

/// Keys of an experiment, each with its value if a flag gives one.
type Settings = Vec<(&'static str, Option<Value>)>;

impl Args {
    fn experiment(&self) -> Experiment {
        let mut settings = self.jobs.settings();
        settings.extend(self.failures.settings());
        settings.push(("platform.nodes", self.nodes.or((self.kind != LUBLIN).then_some(1)).map(Value::from)));
        if self.kind == FAILURES {
            // An experiment needs a workload, whose length limits how dense its failures may be.
            settings.push(("workload.jobs", Some(1.into())));
            settings.push(("workload.runtime", Some(self.failures.span.secs().into())));
        } else {
            settings.push(("workload.generator", Some(self.kind.as_str().into())));
        }
        if self.kind == LUBLIN && self.jobs.max_cores.is_none() {
            settings.push(("workload.max_cores", self.nodes.map(Value::from)));
        }
        Experiment::of_flags("generated", settings, "")
    }
}

impl JobFlags {
    fn settings(&self) -> Settings {
        vec![
            ("workload.jobs", self.jobs.map(Value::from)),
            ("workload.runtime", self.runtime.clone()),
            ("workload.interarrival", self.interarrival.clone()),
            ("workload.max_cores", self.max_cores.map(Value::from)),
            ("workload.width", self.width.map(Value::from)),
            ("workload.depth", self.depth.map(Value::from)),
            ("workload.edge_bytes", self.edge_bytes.clone()),
            ("workload.workflows", self.workflows.map(Value::from)),
        ]
    }
}

impl FailureFlags {
    fn settings(&self) -> Settings {
        vec![
            ("platform.rack_size", self.rack_size.map(Value::from)),
            ("failures.preset", self.preset.clone().map(Value::from)),
            ("failures.uptime", self.uptime.clone()),
            ("failures.downtime", self.downtime.clone()),
            ("failures.rack.uptime", self.rack_uptime.clone()),
            ("failures.rack.downtime", self.rack_downtime.clone()),
        ]
    }
}
