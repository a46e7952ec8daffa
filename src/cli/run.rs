//! `gridreplay run`

use super::flags::{CostFlags, Flags};
use super::layout::paragraph;
use super::options::{Options, Threads};
use super::progress::watch;
use super::{note, overview, print_data, ranking};
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Plan};
use crate::results::{Format, Output, Results, TABLES, Written};
use crate::study::Shard;
use std::fs::File;
use std::path::PathBuf;

/// Replay every combination of an experiment, and write the tables; the same command resumes it
#[derive(clap::Args)]
#[command(
    override_usage = "gridreplay run [OPTIONS] <EXPERIMENT>\n       gridreplay run [OPTIONS] --workload <FILE> [--failures <FILE>]\n       gridreplay run [OPTIONS] --site <DIR>",
    arg_required_else_help = true
)]
pub struct Args {
    /// The experiment file; `gridreplay init` writes one
    #[arg(required_unless_present_any = ["workload", "site"], conflicts_with_all = Flags::ids::<CostFlags>())]
    experiment: Option<PathBuf>,

    #[command(flatten)]
    options: Options,

    #[command(flatten)]
    threads: Threads,

    /// Replay only part I of N, counting from 0; `gridreplay merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Also send this table to stdout, as CSV if --format has it, and the ranking to stderr
    #[arg(long, value_name = "TABLE", conflicts_with = "shard", value_parser = TABLES)]
    stdout: Option<String>,

    /// Check the inputs and say what would run; write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten, next_help_heading = "With no experiment file (compares checkpoint policies)")]
    flags: Flags,

    #[command(flatten)]
    costs: CostFlags,
}

pub fn run(args: &Args) -> Result<String> {
    let experiment =
        args.experiment.as_deref().map_or_else(|| Ok(args.flags.comparison(&args.costs)), Experiment::open)?;
    let plan = Plan::new(experiment, args.options.overrides())?;
    if args.dry_run {
        return Ok(overview::describe(&plan));
    }
    let output = args.options.output(&plan);
    let threads = args.threads.count();
    let results = Results::new(&plan, &output)?;
    if let Some(table) = args.stdout.as_deref().filter(|table| !output.tables(&plan).contains(table)) {
        return Err(Error::new(
            format!("this run writes no `{table}` table"),
            "add --detail attempts, or name another table",
        ));
    }
    note(&overview::describe(&plan));
    for journals in results.other_journals() {
        note(&format!("Not resuming from {}: its experiment, inputs or build differ\n", journals.display()));
    }
    if let Some(shard) = args.shard {
        if plan.stopping.is_some() {
            note(
                "A shard cannot know what falls behind, so it makes all its runs. `stop_early = false` keeps them all.\n",
            );
        }
        watch(threads, |advance| results.run_shard(shard, threads, advance))?;
        return Ok(format!(
            "Shard {shard} is done. When all are: gridreplay merge {}\n",
            super::shell::word(&output.folder.to_string_lossy())
        ));
    }
    let text = conclude(&plan, &output, &watch(threads, |advance| results.run_watched(threads, advance))?);
    let Some(table) = &args.stdout else { return Ok(text) };
    note(&text);
    let format = output.formats.iter().min_by_key(|&&format| format != Format::Csv).unwrap_or(&Format::Csv);
    let path = output.folder.join(format.file(table));
    print_data(File::open(&path).map_err(|cause| Error::reading(&path, cause))?).map(|()| String::new())
}

/// What ends a sweep: its ranking, where its tables are, and the verdict.
pub fn conclude(plan: &Plan, output: &Output, written: &Written) -> String {
    if let Some(aside) = &written.moved_aside {
        note(&format!("The folder's earlier results are now in {}\n", aside.display()));
    }
    let formats: Vec<_> = output.formats.iter().map(|format| format.file("")).collect();
    format!(
        "\n{}Results in {}: {}{} ({}), manifest.json\n\n{}",
        // The luck of a few trials would put a search's finalists in an order that is not its answer.
        if plan.tuning.is_some() { String::new() } else { ranking::describe(plan, &written.summary) + "\n" },
        output.folder.display(),
        if output.report { "report.html, results.xlsx, " } else { "" },
        output.tables(plan).join(", "),
        formats.join(", "),
        written.verdict.iter().map(|line| paragraph("", line)).collect::<String>()
    )
}
