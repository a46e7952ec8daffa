//! `gridreplay submit`: Slurm job arrays for the missing shards, and a merge that follows them.

mod script;
mod sent;

use super::options::Options;
use super::{Answer, note, overview, slurm};
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Plan};
use crate::results::folder::lock;
use crate::study::{Results, Shard};
use script::Script;
use sent::Sent;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The pause between looks at the queue grows to this, to spare the controller.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Spread a sweep over Slurm; a second call sends only what is missing
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  gridreplay submit experiment.toml --shards 16 --wait -- --cpus-per-task=8 --time=2:00:00"
)]
pub struct Args {
    /// The experiment file
    experiment: PathBuf,

    /// How many array tasks share the runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=Shard::MAX_COUNT.into()))]
    shards: u32,

    #[command(flatten)]
    options: Options,

    /// Return when the jobs have ended; exit 1 if the results are not whole
    #[arg(long)]
    wait: bool,

    /// Print the script that would be run, and send nothing
    #[arg(long, visible_alias = "dry-run", conflicts_with = "wait")]
    print: bool,

    /// Options for sbatch, for the array and the merge alike
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
}

pub fn run(args: &Args) -> Result<Answer> {
    let plan = Plan::new(Experiment::open(&args.experiment)?, args.options.overrides())?;
    let output = args.options.output(&plan);
    let results = Results::new(&plan, &output)?;
    let logs = output.folder.join("logs");
    // Two calls at once would each find the queue empty.
    let turn = (!args.print && !results.is_published()).then(|| take_turn(&logs)).transpose()?;

    // The queue is asked first: whatever has left it by then is in the journals or the tables.
    let record = results.journal_folder().join("slurm-jobs");
    let mut sent = Sent::read(&record).still_queued()?;
    if results.is_published() {
        note(&format!("Nothing to send: the results in {} are whole\n", output.folder.display()));
        return Ok(String::new().into());
    }
    if sent.merge.is_some() {
        note(&format!("Nothing sent: this sweep is still in the queue as jobs {}\n", sent.ids()));
    } else {
        // While an array is queued, the shards that it has yet to finish look missing.
        let shards = if sent.arrays.is_empty() { results.missing(args.shards)? } else { Vec::new() };
        let script = Script::new(args, &plan, &output)?.text(&shards, &sent.arrays)?;
        if args.print {
            return Answer::of_data(&script);
        }
        note(&overview::describe(&plan));
        results.begin()?;
        let what = match (&shards[..], &sent.arrays[..]) {
            ([], []) => "a merge".into(),
            ([], _) => "a merge for the shards that are in the queue".into(),
            _ => format!("shards {} of {} and a merge", Shard::list(&shards), args.shards),
        };
        sent = sent.and_run(&script, &record)?;
        note(&format!("Sent {what}, as jobs {}; their output goes to {}\n", sent.ids(), logs.display()));
    }
    drop(turn);
    if args.wait { wait(args, &results, &sent, &logs) } else { Ok(String::new().into()) }
}

fn take_turn(logs: &Path) -> Result<fs::File> {
    fs::create_dir_all(logs).map_err(|cause| Error::writing(logs, cause))?;
    lock(&logs.join(".gridreplay-lock"))
}

fn wait(args: &Args, results: &Results, sent: &Sent, logs: &Path) -> Result<Answer> {
    let mut pause = Duration::from_secs(1);
    while !slurm::queued(&sent.jobs())?.is_empty() {
        std::thread::sleep(pause);
        pause = (pause + pause / 10).min(LONGEST_PAUSE);
    }
    if results.is_published() {
        let log =
            sent.merge.as_ref().and_then(|merge| fs::read_to_string(logs.join(format!("merge-{}.out", merge.id))).ok());
        return Ok(log.unwrap_or_else(|| "The results are whole\n".into()).into());
    }
    let what = match results.missing(args.shards)? {
        missing if missing.is_empty() => "The merge did not finish".into(),
        missing => format!("Of {} shards, these did not finish: {}", args.shards, Shard::list(&missing)),
    };
    Ok(Answer::of_check(&[format!("{what}. See {}; the same command sends what is missing", logs.display())], ""))
}
