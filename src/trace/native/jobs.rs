//! The jobs table, as a workload.

use super::{edges, needs};
use crate::error::{Error, Result};
use crate::model::{Draft, Job, Time, Workload, units};
use crate::trace::frame::{self, Cells, Field, Schema, Table, columnar};
use crate::trace::{Account, Source, formats};
use std::sync::Arc;

pub const SCHEMA: Schema = Schema {
    table: "jobs",
    fields: &[
        Field::text("id", &["job_id", "jobid", "job"]).required(),
        Field::number("runtime", &["length", "run_time", "duration"]).required(),
        Field::number("submit", &["submit_time", "submitted", "submission_time", "arrival", "arrival_time"]),
        Field::number("cores", &["cpus", "ncpus", "procs", "processors", "num_cores"]),
        Field::number("estimate", &["requested_time", "time_limit", "timelimit"]),
        Field::number("priority", &[]),
        Field::text("nodes", &[]),
        Field::text("parents", &["depends_on", "dependencies"]),
        Field::text("workflow", &["workflow_id"]),
        Field::number("input_bytes", &[]),
        Field::number("output_bytes", &[]),
        Field::number("state_bytes", &[]),
        Field::text("replicate", &[]),
        Field::number("deadline", &[]),
        Field::text("checkpoint_points", &[]),
    ],
};

/// What a format's reader gives.
pub struct JobTables {
    pub jobs: Table,
    pub edges: Option<Table>,
    pub origin: Origin,
}

/// What a file says of where its jobs come from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub machine: Option<Machine>,
    /// The Unix time of the workload's time 0.
    pub epoch: Option<Time>,
    /// A log may use an id twice.
    pub is_log: bool,
    /// Whether a second of run time stands for [`Origin::FLOP`] flop.
    pub in_flop: bool,
}

impl Origin {
    /// So that a microsecond is one flop.
    pub const FLOP: f64 = 1e6;
}

/// The machine that a log's header describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub nodes: u32,
    /// In all.
    pub cores: u32,
}

#[derive(Debug)]
pub struct JobsFile {
    pub workload: Arc<Workload>,
    pub account: Account,
    /// How many estimates were missing or shorter than the run time.
    pub raised: usize,
    pub origin: Origin,
}

pub fn read_jobs(source: &Source) -> Result<JobsFile> {
    let JobTables { jobs: mut table, edges, mut origin } = tables(source)?;
    if !(1..=Workload::MAX_JOBS as usize).contains(&table.rows()) {
        let fix = format!("give it 1 to {} jobs, each with a run time", units::grouped(Workload::MAX_JOBS));
        return Err(
            Error::new(format!("has {} to replay", units::counted(table.rows(), "job")), fix).within(&table.path)
        );
    }
    if let Some(row) = table.parsed("nodes", |_| Ok(()))?.iter().position(Option::is_some) {
        let error = Error::new(
            "this version cannot replay a job's own node count",
            "remove the `nodes` column to replay the jobs without it",
        );
        return Err(table.blame(row, error));
    }
    let (ids, workflows) = (table.text("id")?, table.text("workflow")?);
    let ids = table.names("id", &ids)?;
    if !origin.is_log {
        table.distinct(&ids, workflows.as_ref())?;
    }

    let runtimes = table.filled("runtime", table.spans("runtime", units::seconds)?)?;
    let mut jobs: Vec<Job> = runtimes.into_iter().map(|runtime| Job::new(Time::ZERO, runtime, 1)).collect();
    let submits = table.instants("submit")?;
    if submits.cells.iter().any(Option::is_some) {
        // A job with no submit time among others that have one is a slip, not a job at time 0.
        jobs.iter_mut().zip(table.filled("submit", submits.cells)?).for_each(|(job, submit)| job.submit = submit);
    }
    origin.epoch = origin.epoch.or(submits.dated.then_some(Time::ZERO));
    fill(&mut jobs, table.optional("cores", |cores| units::count(cores, 1, u32::MAX))?, |job| &mut job.cores);
    fill(&mut jobs, table.optional("priority", priority)?, |job| &mut job.priority);
    // Logs write -1 or 0 for an unknown estimate.
    let mut estimates = table.spans("estimate", |secs| units::seconds(secs.clamp(0.0, f64::MAX)))?;
    estimates.iter_mut().for_each(|cell| *cell = cell.filter(|&estimate| estimate > Time::ZERO));
    let raised =
        jobs.iter().zip(&estimates).filter(|(job, estimate)| estimate.unwrap_or_default() < job.runtime).count();
    fill(&mut jobs, estimates, |job| &mut job.estimate);

    let mut draft = Draft { jobs, names: ids.into_iter().collect(), ..Draft::default() };
    needs::read(&table, &mut draft, submits.dated)?;
    draft.edges = needs::parents(&table, &draft)?;
    if let Some(edges) = edges {
        draft.edges = edges::edges(&edges, &draft)?;
        draft.name_workflow(&source.stem());
    }
    Ok(JobsFile {
        workload: Arc::new(edges::finish(draft, &source.stem(), &table.path)?),
        raised,
        origin,
        account: table.account,
    })
}

fn tables(source: &Source) -> Result<JobTables> {
    let native = |jobs| JobTables { jobs, edges: None, origin: Origin::default() };
    match columnar::read(source)? {
        Some((format, frame)) => formats::read_tasks(source, &frame)?
            .map_or_else(|| columnar::table(source, format, &frame, &SCHEMA).map(native), Ok),
        None => formats::read(source, formats::WORKLOADS)?.map_or_else(|| frame::read(source, &SCHEMA).map(native), Ok),
    }
}

fn fill<T>(jobs: &mut [Job], cells: Cells<T>, field: impl Fn(&mut Job) -> &mut T) {
    for (job, cell) in jobs.iter_mut().zip(cells) {
        if let Some(value) = cell {
            *field(job) = value;
        }
    }
}

fn priority(number: f64) -> units::Parsed<i64> {
    Some(number as i64).filter(|&whole| whole as f64 == number).ok_or_else(|| "a whole number".into())
}
