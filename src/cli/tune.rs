//! `gridreplay tune`

use super::options::{SweepOptions, Threads};
use super::progress::{Count, watch};
use super::run::conclude;
use super::{Answer, note, overview};
use crate::error::Result;
use crate::experiment::tuning::{Question, Space};
use crate::experiment::{Experiment, Overrides};
use crate::results::{Results, Stored};
use crate::study::Search;
use crate::text::counted;
use std::path::PathBuf;

/// Search each value written { from = "10m", to = "24h" } for the best; the same command resumes it
#[derive(clap::Args)]
pub struct Args {
    /// An experiment file with ranges
    experiment: PathBuf,

    /// A bound on a metric's mean, such as "ettr >= 0.9"; may be repeated. Exit 1 if nothing meets them
    #[arg(long, value_name = "CONSTRAINT")]
    such_that: Vec<String>,

    /// Seek the least value of this range that meets them [default: of nodes or spares, unless rank_by is another metric]
    #[arg(long, value_name = "KEY", requires = "such_that")]
    least: Option<String>,

    /// Or the greatest
    #[arg(long, value_name = "KEY", requires = "such_that", conflicts_with = "least")]
    most: Option<String>,

    /// Print the answer as JSON, with spans in seconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    options: SweepOptions,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: &Args) -> Result<Answer> {
    let experiment = Experiment::open(&args.experiment)?;
    let question = Question { such_that: args.such_that.clone(), least: args.least.clone(), most: args.most.clone() };
    let space = Space::new(experiment.clone(), args.options.overrides())?;
    let problem = space.problem(&question)?;
    let output = args.options.output(&problem.sample);
    // This refuses now a folder that the results could not go into.
    Results::new(&problem.sample, &output)?;

    let threads = args.threads.count();
    let search = Search::new(&space, &question, &problem, &output.folder)?;
    let mut count = Count::new("The search has replayed");
    let found = search.run(threads, || count.advance())?;
    if found.resumed > 0 {
        note(&format!("Resumed: the search's journal had {}\n", counted(found.resumed, "run")));
    }

    let overrides = Overrides { trials: Some(found.trials), ..args.options.overrides() };
    let plan = Space::new(experiment, overrides)?.confirmation(found.record, problem.goal.clone())?;
    note(&overview::describe(&plan));
    let results = Results::new(&plan, &output)?;
    let written = watch(threads, |advance| results.run_watched(threads, advance))?;
    search.finish();

    let answer = Stored::open(&output.folder)?.manifest().answer.clone().unwrap_or_default();
    let holds = !answer["best"].is_null();
    let text = conclude(&plan, &output, &written);
    if args.json {
        note(&text);
    }
    Ok(Answer { text: if args.json { format!("{answer:#}\n") } else { text }, holds })
}
