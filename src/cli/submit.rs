//! `gridreplay submit`: a Slurm job array for the missing shards, and a merge that follows it.

use super::options::Options;
use super::{Answer, note, overview, shell};
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Plan};
use crate::results::{Output, Results};
use crate::sweep::{Detail, Shard};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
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
    let (results, folder) = (Results::new(&plan, &output)?, output.folder.display());
    if results.is_published() {
        note(&format!("Nothing to send: the results in {folder} are whole\n"));
        return Ok(String::new().into());
    }
    let missing = results.missing(args.shards)?;
    let script = script(args, &plan, &output, &missing)?;
    if args.print {
        return Ok(script.into());
    }
    note(&overview::describe(&plan));
    let record = results.begin()?.join("slurm-jobs");
    let mut jobs = fs::read_to_string(&record).unwrap_or_default();
    if is_queued(&jobs)? {
        note(&format!("Nothing sent: this sweep is still in the queue as jobs {}\n", jobs.trim()));
    } else {
        jobs = call(Command::new("sh").args(["-c", &script]), "sbatch")?;
        // A quick merge may have removed the folder already.
        _ = fs::write(&record, &jobs);
        let shards = if missing.is_empty() {
            String::new()
        } else {
            format!("shards {} of {} and ", Shard::list(&missing), args.shards)
        };
        note(&format!(
            "Sent {shards}a merge, as jobs {}; their output goes to {}\n",
            jobs.trim(),
            output.folder.join("logs").display()
        ));
    }
    if !args.wait {
        return Ok(String::new().into());
    }
    let mut pause = Duration::from_secs(1);
    while is_queued(&jobs)? {
        std::thread::sleep(pause);
        pause = (pause + pause / 10).min(LONGEST_PAUSE);
    }
    if results.is_published() {
        let log = output.folder.join(format!("logs/merge-{}.out", jobs.split_whitespace().last().unwrap_or_default()));
        return Ok(fs::read_to_string(log).unwrap_or_else(|_| format!("Results in {folder}\n")).into());
    }
    let what = match results.missing(args.shards)? {
        missing if missing.is_empty() => "The merge did not finish".into(),
        missing => format!("Of {} shards, these did not finish: {}", args.shards, Shard::list(&missing)),
    };
    Ok(Answer::of_check(&[format!("{what}. See {folder}/logs; the same command sends what is missing")], ""))
}

/// It prints the ids of the jobs that it sends. Paths are absolute, so it runs from anywhere.
fn script(args: &Args, plan: &Plan, output: &Output, missing: &[u32]) -> Result<String> {
    let absolute = |path: &Path| {
        let whole =
            std::path::absolute(path).map_err(|cause| Error::reading(path, cause))?.into_os_string().into_string();
        whole.map_err(|_| Error::new("the path is not UTF-8", "rename the folder").within(path))
    };
    let program =
        absolute(&std::env::current_exe().map_err(|cause| Error::reading(Path::new("this program"), cause))?)?;
    let (experiment, folder) = (absolute(&args.experiment)?, absolute(&output.folder)?);
    let formats: Vec<_> = output.formats.iter().map(|format| format.name()).collect();
    let (seed, trials, formats) = (plan.seed.to_string(), plan.trials.to_string(), formats.join(","));
    let mut run = vec![
        "exec",
        &program,
        "run",
        &experiment,
        "--out",
        &folder,
        "--seed",
        &seed,
        "--trials",
        &trials,
        "--format",
        &formats,
    ];
    if output.detail != Detail::Runs {
        run.extend(["--detail", output.detail.name()]);
    }
    run.extend((!output.report).then_some("--no-report"));
    let logs = format!("{folder}/logs");
    // The user's options come after ours, to replace them, but before those that make the sweep work.
    let send = |name: &str, log: &str, last: &str, command: &str| {
        let log = format!("--output={}/{name}-{log}.out", logs.replace('%', "%%"));
        let ours = ["sbatch", "--parsable", &format!("--job-name=gridreplay-{name}"), &log];
        let options = shell::line(ours.into_iter().chain(args.sbatch.iter().map(String::as_str)));
        format!("{name}=$({options} {last} \\\n  --wrap={})\n", shell::word(command))
    };
    let mut text = format!("#!/bin/sh\nset -e\nmkdir -p {}\n", shell::word(&logs));
    let merge = shell::line(["exec", &program, "merge", &folder]);
    if missing.is_empty() {
        return Ok(text + &send("merge", "%j", "", &merge) + "echo \"${merge%%;*}\"\n");
    }
    let run = format!("{} --shard \"$SLURM_ARRAY_TASK_ID/{}\"", shell::line(run), args.shards);
    text += &send("shard", "%A-%a", &format!("--array={}", Shard::list(missing)), &run);
    // After any ending, so that the merge names what is missing and never waits for ever.
    text += &send("merge", "%j", "--dependency=\"afterany:${shard%%;*}\"", &merge);
    Ok(text + "echo \"${shard%%;*} ${merge%%;*}\"\n")
}

fn is_queued(jobs: &str) -> Result<bool> {
    if jobs.trim().is_empty() {
        return Ok(false);
    }
    let queue = call(Command::new("squeue").args(["--me", "--all", "--noheader", "--format=%F"]), "squeue")?;
    Ok(queue.split_whitespace().any(|queued| jobs.split_whitespace().any(|job| job == queued)))
}

fn call(command: &mut Command, name: &str) -> Result<String> {
    let failed = |cause: &str| {
        let fix =
            "call this again where Slurm's commands work, with sbatch's options after `--`; --print shows the script";
        Error::new(format!("{name} failed: {}", cause.trim()), fix)
    };
    let output = command.output().map_err(|cause| failed(&cause.to_string()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(failed(&text(&output.stderr))) }
}
