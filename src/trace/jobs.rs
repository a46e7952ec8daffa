//! The jobs table, as a workload.

use super::schema::{Field, Schema};
use super::table::Cells;
use super::{Account, Source, swf};
use crate::error::{Error, Result};
use crate::model::{Job, Time, Workload, units};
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
        Field::text("parents", &[]),
    ],
};

/// Columns that would change the replay if they were honoured.
const UNSUPPORTED: [(&str, &str); 2] = [("nodes", "a job's own node count"), ("parents", "dependencies between jobs")];

#[derive(Debug)]
pub struct JobsFile {
    pub workload: Arc<Workload>,
    pub account: Account,
    /// How many estimates were missing or too short, and so raised to the run time.
    pub raised: usize,
    /// The Unix time of the workload's time 0, where the file tells.
    pub epoch: Option<Time>,
    pub machine: Option<Machine>,
}

/// The machine that a log's header describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub nodes: u32,
    /// In all.
    pub cores: u32,
}

pub fn read_jobs(source: &Source) -> Result<JobsFile> {
    let is_log = swf::recognises(&source.head());
    let (mut table, header) =
        if is_log { swf::read(source)? } else { (super::native(source, &SCHEMA)?, swf::Header::default()) };
    if !(1..=Workload::MAX_JOBS as usize).contains(&table.rows()) {
        let fix = format!("give it 1 to {} jobs, each with a run time", units::grouped(Workload::MAX_JOBS));
        return Err(
            Error::new(format!("has {} to replay", units::counted(table.rows(), "job")), fix).within(&table.path)
        );
    }
    for (name, meaning) in UNSUPPORTED {
        if let Some(row) = table.parsed(name, |_| Ok(()))?.iter().position(Option::is_some) {
            let error = Error::new(
                format!("this version cannot replay {meaning}"),
                format!("remove the `{name}` column to replay the jobs without it"),
            );
            return Err(table.blame(row, error));
        }
    }
    let ids = table.text("id")?;
    let ids = table.names("id", &ids)?;
    if !is_log {
        table.distinct(&ids)?;
    }

    let runtimes = table.filled("runtime", table.spans("runtime", units::seconds)?)?;
    let mut jobs: Vec<Job> =
        runtimes.into_iter().map(|runtime| Job { estimate: Time::ZERO, ..Job::new(Time::ZERO, runtime, 1) }).collect();
    let submits = table.instants("submit")?;
    if submits.cells.iter().any(Option::is_some) {
        // A job with no submit time among others that have one is a slip, not a job at time 0.
        jobs.iter_mut().zip(table.filled("submit", submits.cells)?).for_each(|(job, submit)| job.submit = submit);
    }
    fill(&mut jobs, table.optional("cores", |cores| units::count(cores, 1, u32::MAX))?, |job| &mut job.cores);
    // Logs write -1 for an unknown estimate.
    fill(&mut jobs, table.spans("estimate", |secs| units::seconds(if secs < 0.0 { 0.0 } else { secs }))?, |job| {
        &mut job.estimate
    });
    fill(&mut jobs, table.optional("priority", priority)?, |job| &mut job.priority);

    Ok(JobsFile {
        raised: jobs.iter().filter(|job| job.estimate < job.runtime).count(),
        workload: Arc::new(Workload::new(jobs, ids.into_iter().collect())),
        epoch: header.epoch.or(submits.dated.then_some(Time::ZERO)),
        machine: header.machine,
        account: table.account,
    })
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
