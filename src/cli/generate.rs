//! `gridreplay generate`: its flags are the experiment file's keys, and it draws what trial 0 would.

use super::output::Output;
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Overrides, Plan};
use crate::model::{Time, TraceKind, Trial};
use crate::scenario::{Outages, PRESETS, Victims};
use crate::text::{Parsed, grouped};
use crate::trace::{Account, JobsFile, Machine, Origin, OutageRow, OutagesFile, export};
use clap::builder::PossibleValuesParser;
use std::sync::Arc;
use toml::Value;

const KINDS: [&str; 8] = ["bag", "lublin", "layered", "fork-join", "reduction-tree", "mesh", "butterfly", "failures"];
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
    #[arg(long, value_name = "N", required_if_eq("kind", "failures"))]
    nodes: Option<u32>,

    /// How many, for bag, lublin and layered
    #[arg(long, value_name = "N", help_heading = "Jobs")]
    jobs: Option<u32>,
    /// Each job's run time
    #[arg(long, value_name = "DIST", value_parser = distribution, help_heading = "Jobs")]
    runtime: Option<Value>,
    /// The time between jobs, or between workflows
    #[arg(long, value_name = "DIST", value_parser = distribution, help_heading = "Jobs")]
    interarrival: Option<Value>,
    /// Widths are powers of two up to this
    #[arg(long, value_name = "N", help_heading = "Jobs")]
    max_cores: Option<u32>,
    /// A workflow's width
    #[arg(long, value_name = "N", help_heading = "Jobs")]
    width: Option<u32>,
    /// A fork-join's stages, or a mesh's rows
    #[arg(long, value_name = "N", help_heading = "Jobs")]
    depth: Option<u32>,
    /// The data on each edge
    #[arg(long, value_name = "DIST", value_parser = distribution, help_heading = "Jobs")]
    edge_bytes: Option<Value>,
    /// How many workflows arrive
    #[arg(long, value_name = "N", help_heading = "Jobs")]
    workflows: Option<u32>,

    /// How long the log is
    #[arg(long, value_name = "T", default_value = "1y", value_parser = super::values::positive_span, help_heading = "Failures")]
    span: Time,
    /// Published parameters, in place of --uptime and --downtime
    #[arg(long, value_parser = PossibleValuesParser::new(PRESETS), help_heading = "Failures")]
    preset: Option<String>,
    /// A node's time to its next failure
    #[arg(long, value_name = "DIST", value_parser = distribution, help_heading = "Failures")]
    uptime: Option<Value>,
    /// A node's time to repair
    #[arg(long, value_name = "DIST", value_parser = distribution, help_heading = "Failures")]
    downtime: Option<Value>,
    /// The nodes in each rack
    #[arg(long, value_name = "N", requires = "rack_uptime", help_heading = "Failures")]
    rack_size: Option<u32>,
    /// A whole rack's time to its next failure
    #[arg(long, value_name = "DIST", value_parser = distribution, requires = "rack_size", help_heading = "Failures")]
    rack_uptime: Option<Value>,
    /// A whole rack's time to repair
    #[arg(long, value_name = "DIST", value_parser = distribution, requires = "rack_uptime", help_heading = "Failures")]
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
    let for_failures =
        args.preset.is_some() || args.uptime.is_some() || args.downtime.is_some() || args.rack_size.is_some();
    let for_jobs =
        args.jobs.is_some() || args.runtime.is_some() || args.interarrival.is_some() || args.max_cores.is_some();
    if if args.kind == "failures" { for_jobs } else { for_failures } {
        return Err(Error::new(
            format!("some of the flags do not apply to `{}`", args.kind),
            "generate jobs and failures in two commands; --help has each one's flags",
        ));
    }
    let plan = Plan::new(args.experiment(), Overrides { seed: Some(args.seed), trials: Some(1) })?;
    let (world, trial) = (&plan.settings[0].world, Trial::new(args.seed, 0));
    let nodes = world.platform.node_count();
    if args.kind != "failures" {
        let origin =
            Origin { machine: (args.kind == "lublin").then_some(Machine { nodes, cores: nodes }), ..Origin::default() };
        return args.output.workload(&JobsFile::new(world.jobs.draw(trial), origin));
    }
    if world.outages.is_empty() {
        return Err(Error::new("nothing says how nodes fail", "give --preset, or --uptime and --downtime"));
    }
    let mut rows = Vec::new();
    for source in &world.outages {
        let reason: Arc<str> = if matches!(source, Outages::Renewal(renewal) if renewal.victims == Victims::Racks) {
            "rack"
        } else {
            "node"
        }
        .into();
        let outages = source
            .draw(&world.platform, Time::ZERO, trial)
            .take_while(|outage| outage.start < args.span)
            .take(MAX_OUTAGES);
        rows.extend(outages.map(|outage| {
            let span = outage.start..if outage.end < args.span { outage.end } else { Time::NEVER };
            OutageRow {
                node: outage.node.0.to_string().into(),
                span,
                cause: outage.cause,
                state: None,
                reason: reason.clone(),
                system: Default::default(),
                size: None,
            }
        }));
    }
    if rows.is_empty() || rows.len() >= MAX_OUTAGES {
        return Err(Error::new(
            format!(
                "the log would have {} outages",
                if rows.is_empty() { "no".into() } else { format!("over {}", grouped(MAX_OUTAGES)) }
            ),
            "change --span or --nodes",
        ));
    }
    rows.sort_by_key(|row| row.span.start);
    let (account, places) = (Account::default(), Default::default());
    args.output.table(export::outages(
        &OutagesFile {
            account,
            kind: TraceKind::UndatedLog,
            rows,
            watched: Some(Time::ZERO..args.span),
            listed: Some(nodes),
            places,
        },
        None,
    ))
}

impl Args {
    fn experiment(&self) -> Experiment {
        let (is_failures, is_lublin) = (self.kind == "failures", self.kind == "lublin");
        let count = |count: Option<u32>| count.map(Value::from);
        let settings = [
            ("platform.nodes", count(self.nodes.or((!is_lublin).then_some(1)))),
            ("platform.rack_size", count(self.rack_size)),
            ("workload.generator", (!is_failures).then(|| self.kind.as_str().into())),
            ("workload.jobs", count(self.jobs.or(is_failures.then_some(1)))),
            ("workload.runtime", self.runtime.clone().or(is_failures.then(|| self.span.secs().into()))),
            ("workload.interarrival", self.interarrival.clone()),
            ("workload.max_cores", count(self.max_cores.or(self.nodes.filter(|_| is_lublin)))),
            ("workload.width", count(self.width)),
            ("workload.depth", count(self.depth)),
            ("workload.edge_bytes", self.edge_bytes.clone()),
            ("workload.workflows", count(self.workflows)),
            ("failures.preset", self.preset.clone().map(Value::from)),
            ("failures.uptime", self.uptime.clone()),
            ("failures.downtime", self.downtime.clone()),
            ("failures.rack.uptime", self.rack_uptime.clone()),
            ("failures.rack.downtime", self.rack_downtime.clone()),
        ];
        Experiment::of_flags("generated", settings, "")
    }
}
