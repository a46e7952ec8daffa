//! The flags that several commands share.

use crate::experiment::{Overrides, Plan};
use crate::results::{Format, Output, Stored};
use crate::sweep::Detail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use std::path::{Path, PathBuf};

/// What `run` and `submit` take.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sweep: SweepOptions,

    /// Today's checkpoints, such as 2h, none or daly; they become the baseline, and the verdict gives a year's saving
    #[arg(long, value_name = "INTERVAL")]
    current: Option<String>,
}

/// What `tune` takes too.
#[derive(clap::Args)]
pub struct SweepOptions {
    /// The folder for the results [default: output/<experiment name>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Replaces the experiment's seed
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Replaces the experiment's number of trials
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    trials: Option<u32>,

    /// Also write a row for each job, or for each job and each attempt
    #[arg(long, value_name = "TABLE", value_parser = PossibleValuesParser::new(["jobs", "attempts"]).map(|name| if name == "jobs" { Detail::Jobs } else { Detail::Attempts }))]
    detail: Option<Detail>,

    /// The formats of the tables
    #[arg(long, value_delimiter = ',', default_value = "parquet,csv", ignore_case = true)]
    format: Vec<Format>,

    /// Leave out report.html, its charts and results.xlsx; `gridreplay report` adds them later
    #[arg(long)]
    no_report: bool,
}

impl Options {
    pub fn overrides(&self) -> Overrides {
        Overrides { current: self.current.clone(), ..self.sweep.overrides() }
    }

    pub fn output(&self, plan: &Plan) -> Output {
        self.sweep.output(plan)
    }
}

impl SweepOptions {
    pub fn overrides(&self) -> Overrides {
        Overrides { seed: self.seed, trials: self.trials, current: None }
    }

    pub fn output(&self, plan: &Plan) -> Output {
        let mut formats = self.format.clone();
        formats.sort();
        formats.dedup();
        let folder = self.out.clone().unwrap_or_else(|| Path::new("output").join(&plan.experiment.name));
        Output { folder, detail: self.detail.unwrap_or_default(), formats, report: !self.no_report }
    }
}

#[derive(clap::Args)]
pub struct Threads {
    /// How many runs go at once [default: the cores available, or allocated by Slurm or PBS]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        // A batch system that does not confine its jobs only tells them their share.
        let stated = |name| std::env::var(name).ok()?.parse().ok().filter(|&cores: &usize| cores > 0);
        let allocated =
            ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "PBS_NUM_PPN"].into_iter().find_map(stated);
        let available = std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.map_or(available.min(allocated.unwrap_or(available)), usize::from)
    }
}

#[derive(clap::Args)]
pub struct Inputs {
    /// The folder that the experiment's paths start from [default: where it was, seen from DIR]
    #[arg(long, value_name = "DIR")]
    inputs: Option<PathBuf>,
}

impl Inputs {
    pub fn of(&self, mut stored: Stored) -> Stored {
        self.inputs.iter().for_each(|folder| stored.move_inputs(folder));
        stored
    }
}
