//! `gridreplay validate`

use super::flags::Flags;
use super::layout::{self, Align, paragraph};
use super::{note, overview};
use crate::error::{Error, Result};
use crate::experiment::{Experiment, Plan};
use crate::files::save;
use crate::report::validation::{TITLE, Validation};
use std::path::{Path, PathBuf};

const PAGE: &str = "validation.html";

/// Set a replay beside the waits that the log records, and look for the causes of any gap
#[derive(clap::Args)]
#[command(
    override_usage = "gridreplay validate [OPTIONS] --site <DIR>\n       gridreplay validate [OPTIONS] --workload <FILE>\n       gridreplay validate [OPTIONS] <EXPERIMENT>",
    arg_required_else_help = true
)]
pub struct Args {
    /// An experiment file, whose first combination is replayed
    #[arg(required_unless_present_any = ["workload", "site"], conflicts_with_all = Flags::ids::<Scheduler>())]
    experiment: Option<PathBuf>,

    /// Print JSON, with times in seconds
    #[arg(long)]
    json: bool,

    /// The folder for validation.html [default: output/<name>-validation]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten, next_help_heading = "With no experiment file")]
    flags: Flags,

    #[command(flatten)]
    scheduler: Scheduler,
}

#[derive(clap::Args)]
struct Scheduler {
    /// The scheduler to replay [default: slurm for a site, and otherwise easy]
    #[arg(long, value_name = "NAME")]
    scheduler: Option<String>,
}

pub fn run(args: &Args) -> Result<String> {
    let of_flags = || Ok(args.flags.experiment([], args.scheduler.scheduler.as_deref(), ""));
    let experiment = args.experiment.as_deref().map_or_else(of_flags, Experiment::open)?;
    let plan = Plan::to_validate(experiment)?;
    let first = (0..plan.runs()).find(|&run| plan.run(run).setting.has_record()).ok_or_else(|| no_record(&plan))?;
    let folder =
        args.out.clone().unwrap_or_else(|| Path::new("output").join(format!("{}-validation", plan.experiment.name)));
    let page = folder.join(PAGE);
    if std::fs::read(&page).is_ok_and(|bytes| !String::from_utf8_lossy(&bytes).contains(TITLE)) {
        return Err(Error::new("is not a page that `validate` wrote", "move it, or name another folder with --out")
            .within(&page));
    }
    note(&overview::inputs(&plan));

    let finished = crate::sweep::in_detail(&plan, first)?;
    let validation = Validation::new(&plan, &finished).ok_or_else(|| {
        Error::new("no job started in the replay", "check that the platform is the one that the jobs ran on")
    })?;
    save(validation.page()?.as_bytes(), &page, true)?;
    note(&format!("Charts in {}\n", page.display()));
    Ok(if args.json { format!("{:#}\n", validation.json()) } else { describe(&validation) })
}

fn no_record(plan: &Plan) -> Error {
    if plan.settings.iter().any(|setting| setting.recorded.is_some()) {
        return Error::new("no setting submits the jobs as the log did", "remove `load_scale` and `workflows`");
    }
    let fix = "give a log with start times, such as sacct's with Submit and Start, or a table with a `wait` column";
    Error::new("the workload records no waits", fix)
}

fn describe(validation: &Validation) -> String {
    let rows = validation.table();
    let column = |(place, align)| (align, rows.iter().map(|row: &Vec<String>| String::clone(&row[place])).collect());
    let columns: Vec<_> = [Align::Left, Align::Right, Align::Right].into_iter().enumerate().map(column).collect();
    let findings = [validation.agreement.headline()].into_iter().chain(validation.likeness());
    let mut text =
        format!("\n{}\n{}", layout::table(&columns), findings.map(|line| paragraph("", &line)).collect::<String>());
    let causes = validation.causes();
    if !causes.is_empty() {
        text += "\nLikely causes:\n";
        text.extend(causes.iter().map(|cause| paragraph("- ", cause)));
    }
    text
}
