//! `gridreplay run`

use super::flags::Flags;
use super::progress::Progress;
use super::{note, overview, ranking};
use crate::error::Result;
use crate::experiment::{Experiment, Overrides, Plan};
use crate::results::Results;
use crate::sweep::{Detail, sweep};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use std::path::{Path, PathBuf};

/// Replay every combination of an experiment, and write the tables
#[derive(clap::Args)]
#[command(
    override_usage = "gridreplay run [OPTIONS] <EXPERIMENT>\n       gridreplay run [OPTIONS] --workload <FILE> [--failures <FILE>]",
    arg_required_else_help = true
)]
pub struct Args {
    /// The experiment file; `gridreplay init` writes one
    #[arg(required_unless_present = "workload", conflicts_with = "Flags")]
    experiment: Option<PathBuf>,

    /// The folder for the results [default: output/<experiment name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// How many runs go at once [default: the cores available]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,

    /// Replaces the experiment's seed
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Replaces the experiment's number of trials
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    trials: Option<u32>,

    /// Also write a row for each job, or for each job and each attempt
    #[arg(long, value_name = "TABLE", value_parser = PossibleValuesParser::new(["jobs", "attempts"]).map(|name| if name == "jobs" { Detail::Jobs } else { Detail::Attempts }))]
    detail: Option<Detail>,

    /// Check the inputs and say what would run; write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    flags: Flags,
}

pub fn run(args: &Args) -> Result<String> {
    let experiment = args.experiment.as_deref().map_or_else(|| Ok(args.flags.experiment()), Experiment::open)?;
    let plan = Plan::new(experiment, Overrides { seed: args.seed, trials: args.trials })?;
    if args.dry_run {
        return Ok(overview::describe(&plan));
    }
    let folder = args.out.clone().unwrap_or_else(|| Path::new("output").join(&plan.experiment.name));
    let threads = args.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let detail = args.detail.unwrap_or_default();

    let mut results = Results::begin(&plan, &folder, detail)?;
    note(&overview::describe(&plan));
    let mut progress = Progress::new(plan.runs());
    sweep(&plan, threads, detail, |run| {
        progress.advance();
        results.add(run)
    })?;
    progress.finish();
    let written = results.finish()?;
    if let Some(aside) = &written.moved_aside {
        note(&format!("The folder's earlier results are now in {}\n", aside.display()));
    }
    let ranking = ranking::describe(&plan, &written.summary);
    Ok(format!(
        "\n{ranking}\nResults in {}: {} (.parquet, .csv), manifest.json\n",
        folder.display(),
        written.tables.join(", ")
    ))
}
