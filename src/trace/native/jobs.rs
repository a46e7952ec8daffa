//! The jobs table, as a workload.

use super::{edges, needs, records, requests};
use crate::error::{Error, Result};
use crate::model::site::Withdrawn;
use crate::model::{Draft, Job, Names, Request, Time, Workload};
use crate::text::{Parsed, counted, grouped, units};
use crate::trace::frame::{Cells, Field, Schema, Table, cell, columnar};
use crate::trace::jobs_file::{JobsFile, Kill, Rerun, longest};
use crate::trace::{Kind, Source, formats};

pub use super::job_log::{ADDED_UP, JobLog, Logged};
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
        Field::number("nodes", &["nnodes", "num_nodes"]),
        Field::number("min_nodes", &["minnodes"]).unguarded(),
        Field::number("gpus", &["ngpus", "num_gpus"]).unguarded(),
        Field::number("memory", &["mem"]).unguarded(),
        Field::text("exclusive", &[]).unguarded(),
        Field::text("user", &[]).unguarded(),
        Field::text("account", &[]).unguarded(),
        Field::text("qos", &[]).unguarded(),
        Field::text("reservation", &[]).unguarded(),
        Field::text("constraint", &["constraints"]).unguarded(),
        Field::text("parents", &["depends_on", "dependencies"]),
        Field::text("workflow", &["workflow_id"]),
        Field::number("input_bytes", &[]),
        Field::number("output_bytes", &[]),
        Field::number("state_bytes", &[]),
        Field::text("replicate", &[]),
        Field::number("deadline", &[]),
        Field::text("checkpoint_points", &[]),
        Field::text("parent_bytes", &[]),
        Field::number("wait", &["wait_time"]),
        Field::text("partition", &["queue"]),
        Field::text("node_list", &["nodelist"]),
        Field::number("log_nodes", &[]),
        Field::number("log_cores", &[]),
        Field::number("log_start", &[]),
        Field::number("log_held", &[]),
        Field::text("log_node_fails", &[]),
        Field::text("in_mflop", &[]),
    ],
};

/// What a format's reader gives.
pub struct JobTables {
    pub jobs: Table,
    pub edges: Option<Table>,
    /// One for each row, in place of their columns; or empty.
    pub requests: Vec<Arc<Request>>,
    /// `None` unless the format says which jobs a node's failure ended.
    pub kills: Option<Vec<Kill>>,
    pub withdrawn: Vec<Withdrawn>,
    pub reruns: Vec<Rerun>,
    pub origin: Origin,
}

impl JobTables {
    /// With nothing beside the `jobs`.
    pub fn of(jobs: Table) -> JobTables {
        JobTables {
            jobs,
            edges: None,
            requests: Vec::new(),
            kills: None,
            withdrawn: Vec::new(),
            reruns: Vec::new(),
            origin: Origin::default(),
        }
    }
}

/// What a file says of where its jobs come from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub(crate) machine: Option<Machine>,
    /// The Unix time of the workload's time 0.
    pub epoch: Option<Time>,
    pub(crate) is_log: bool,
    /// Whether any job has a value under `estimate`.
    pub(crate) states_estimates: bool,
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

/// Reads a workload in any format of docs/traces.md, recognised by its content.
pub fn read_jobs(source: &Source) -> Result<JobsFile> {
    jobs_file(source, tables(source)?)
}

/// The files of one workload, for [`JobsFile::join`]. One of several may be the log of a day on which no job ended.
///
/// Each source is emptied once it has been parsed, so that its text and its jobs are never in memory together.
pub fn read_parts(sources: &mut [Source]) -> Result<Vec<JobsFile>> {
    let is_one_of_several = sources.len() > 1;
    let mut accounting = formats::read_accounting(sources)?.into_iter().flatten();
    let part = |source: &mut Source| {
        let tables = accounting.next().map_or_else(|| tables(source), Ok)?;
        source.bytes = Vec::new();
        if is_one_of_several && tables.origin.is_log && tables.jobs.rows() == 0 {
            let empty = JobsFile::new(Arc::default(), tables.origin);
            return Ok(JobsFile { path: source.path.clone(), account: tables.jobs.account, ..empty });
        }
        jobs_file(source, tables)
    };
    sources.iter_mut().map(part).collect()
}

fn jobs_file(source: &Source, tables: JobTables) -> Result<JobsFile> {
    let JobTables { jobs: mut table, edges, requests, kills, withdrawn, reruns, mut origin } = tables;
    if !(1..=Workload::MAX_JOBS as usize).contains(&table.rows()) {
        let skipped = table.account.describe_skipped().map(|rows| format!(", after skipping {rows}"));
        let problem = format!("has {} to replay{}", counted(table.rows(), "job"), skipped.unwrap_or_default());
        let fix = format!("give it 1 to {} jobs, each with a run time", grouped(Workload::MAX_JOBS));
        return Err(Error::new(problem, fix).within(&table.path));
    }
    describe_origin(&table, &mut origin)?;
    let names = names(&table, &origin)?;
    table.discard("id");
    let runtimes = table.filled("runtime", table.spans("runtime", units::seconds)?)?;
    let mut jobs: Vec<Job> = runtimes.into_iter().map(|runtime| Job::new(Time::ZERO, runtime, 1)).collect();
    table.discard_numbers(&["runtime"]);
    let submits = table.instants("submit")?;
    if submits.cells.iter().any(Option::is_some) {
        // A job with no submit time among others that have one is a slip, not a job at time 0.
        jobs.iter_mut().zip(table.filled("submit", submits.cells)?).for_each(|(job, submit)| job.submit = submit);
    }
    origin.epoch = origin.epoch.or(submits.dated.then_some(Time::ZERO));
    fill(&mut jobs, table.optional("cores", |cores| units::count(cores, 1, u32::MAX))?, |job| &mut job.cores);
    fill(&mut jobs, table.numbers("nodes", |nodes| units::count(nodes, 1, u32::MAX))?, |job| &mut job.nodes);
    let requests = if requests.is_empty() { requests::read(&mut table)? } else { requests };
    if !table.has("cores") {
        let gpus = |row: usize| requests.get(row).map_or(0, |request| request.gpus);
        jobs.iter_mut().enumerate().for_each(|(row, job)| job.cores = job.nodes.max(gpus(row)).max(1));
    }
    if let Some(row) = jobs.iter().position(|job| job.nodes > job.cores) {
        return Err(table.blame(
            row,
            Error::new("the job has more nodes than cores", "give in `cores` its cores on all its nodes together"),
        ));
    }
    fill(&mut jobs, table.optional("priority", priority)?, |job| &mut job.priority);
    let estimates = table.spans("estimate", |secs| units::seconds(secs.clamp(0.0, f64::MAX)))?;
    let unknown = unknown_estimates(&table, &origin, &estimates)?;
    origin.states_estimates = estimates.iter().any(Option::is_some);
    let blank: Vec<usize> =
        (0..estimates.len()).filter(|&row| origin.states_estimates && estimates[row].is_none()).collect();
    fill(&mut jobs, estimates, |job| &mut job.estimate);
    let longest = longest(&jobs);
    unknown.iter().for_each(|&row| jobs[row].estimate = longest);

    table.discard_numbers(&["submit", "cores", "nodes", "priority", "estimate"]);
    let kills = kills.or(records::kills(&table, |row| names.name(row))?);

    let mut draft = Draft { jobs, names, requests, ..Draft::default() };
    needs::read(&table, &mut draft, submits.dated)?;
    draft.edges = needs::parents(&table, &draft)?;
    if let Some(edges) = edges {
        draft.edges = edges::edges(&edges, &draft)?;
        draft.name_workflow(&source.stem());
    }
    let records = records::read(&mut table, &unknown, &blank)?;
    Ok(JobsFile {
        workload: Arc::new(edges::finish(draft, &source.stem(), &table.path)?),
        origin,
        records,
        kills: kills.map(Arc::from),
        withdrawn: withdrawn.into(),
        reruns: reruns.into(),
        path: table.path,
        account: table.account,
    })
}

/// The rows whose length nobody knew beforehand. A log writes -1, 0 or nothing for those. In any other
/// table, and in a workflow, a job with no estimate is work of known length.
fn unknown_estimates(table: &Table, origin: &Origin, estimates: &Cells<Time>) -> Result<Vec<usize>> {
    let is_workflow = || Ok(table.parsed("parents", |_| Ok(()))?.contains(&Some(())));
    let is_log = if origin.is_log { !is_workflow()? } else { table.has("wait") && table.has("estimate") };
    let is_unknown = |&row: &usize| cell(estimates, row).map_or(is_log, |stated| stated == Time::ZERO);
    Ok((0..table.rows()).filter(is_unknown).collect())
}

fn names(table: &Table, origin: &Origin) -> Result<Names> {
    let ids = table.text("id")?;
    let workflows = table.text("workflow")?;
    let ids = table.names("id", &ids)?;
    // A log may use an id twice.
    if !origin.is_log && origin.machine.is_none() && !table.has("wait") {
        table.distinct(&ids, workflows.as_ref())?;
    }
    Ok(ids.into_iter().collect())
}

/// What a converted log keeps in columns of its own.
fn describe_origin(table: &Table, origin: &mut Origin) -> Result<()> {
    let stated = |name| Ok(table.numbers(name, |count| units::count(count, 1, u32::MAX))?.into_iter().flatten().next());
    let nodes = stated("log_nodes")?;
    let cores = stated("log_cores")?;
    origin.machine = origin.machine.or(nodes.map(|nodes| Machine { nodes, cores: cores.unwrap_or(nodes).max(nodes) }));
    origin.epoch = origin.epoch.or(table.instants("log_start")?.cells.into_iter().flatten().next());
    origin.in_flop |= table.parsed("in_mflop", units::flag)?.contains(&Some(true));
    Ok(())
}

fn tables(source: &Source) -> Result<JobTables> {
    match columnar::read(source)? {
        Some((format, frame)) if source.reading.format.is_some() || !source.reading.columns.is_empty() => {
            columnar::table(source, format, &frame, &SCHEMA).map(JobTables::of)
        }
        Some((format, frame)) => formats::read_tasks(source, &frame)?
            .map_or_else(|| columnar::table(source, format, &frame, &SCHEMA).map(JobTables::of), Ok),
        None => formats::read(source, formats::WORKLOADS)?
            .map_or_else(|| Kind::Workload.table(source).map(JobTables::of), Ok),
    }
}

fn fill<T>(jobs: &mut [Job], cells: Cells<T>, field: impl Fn(&mut Job) -> &mut T) {
    for (job, cell) in jobs.iter_mut().zip(cells) {
        if let Some(value) = cell {
            *field(job) = value;
        }
    }
}

fn priority(number: f64) -> Parsed<i64> {
    Some(number as i64).filter(|&whole| whole as f64 == number).ok_or_else(|| "a whole number".into())
}
