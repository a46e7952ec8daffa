//! Collects a log's jobs into a frame of the native table, and counts those that never ran.

use super::jobs::{JobTables, Origin, SCHEMA};
use crate::error::Result;
use crate::model::site::{Withdrawn, array_of};
use crate::model::{Job, Request, Time};
use crate::text::units;
use crate::trace::export_window::Stay;
use crate::trace::frame::Rows;
use crate::trace::{Account, Kill, Rerun, Source};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

/// Times are seconds, and NaN or less than zero is unknown.
#[derive(Clone)]
pub struct Logged {
    pub line: usize,
    pub id: String,
    pub submit: f64,
    pub runtime: f64,
    pub cores: f64,
    pub nodes: f64,
    pub estimate: f64,
    pub priority: f64,
    pub wait: f64,
    pub request: Request,
    pub node_list: String,
    /// For how long from its start it certainly held those nodes, where that is not its run time.
    /// The list then has each attempt's nodes after a space, and this is about the first.
    pub held: Option<f64>,
}

impl Logged {
    pub fn new(line: usize, id: &str, submit: f64, runtime: f64, cores: f64) -> Logged {
        let unknown = f64::NAN;
        Logged {
            line,
            id: id.into(),
            submit,
            runtime,
            cores,
            nodes: unknown,
            estimate: unknown,
            priority: unknown,
            wait: unknown,
            request: Request::default(),
            node_list: String::new(),
            held: None,
        }
    }

    /// The job that ran as this and then as `next`: as wide as the wider, and long enough for the work of both.
    pub fn followed_by(self, next: &Logged) -> Logged {
        let work = self.runtime * self.cores + next.runtime * next.cores;
        let wider = if next.cores > self.cores { next.clone() } else { self.clone() };
        Logged {
            line: self.line,
            submit: self.submit,
            wait: self.wait,
            runtime: work / wider.cores,
            held: Some(0.0),
            ..wider
        }
    }

    /// Whether it held any cores for any time.
    pub fn ran(&self) -> bool {
        self.runtime > 0.0 && self.cores > 0.0
    }

    /// Why it cannot be replayed, if it cannot.
    pub fn fault(&self) -> Option<&'static str> {
        let checks = [
            (self.submit >= 0.0, "no submit time"),
            (self.runtime > 0.0, "no run time"),
            (self.cores > 0.0, "no width"),
        ];
        checks.into_iter().find(|(is_known, _)| !is_known).map(|(_, fault)| fault)
    }
}

/// Why a record that is replayed is no job of its own.
pub const ADDED_UP: &str = "added to its job's other rows";

pub struct JobLog {
    pub account: Account,
    /// `None` if the log does not say how jobs ended.
    pub kills: Option<Vec<Kill>>,
    /// As in [`Reading`](crate::trace::Reading).
    pub keeps_running: bool,
    rows: Rows<3, 8>,
    /// By row. Many jobs ask for the same, so sharing one request takes less memory than columns would.
    requests: Vec<Arc<Request>>,
    known_requests: HashSet<Arc<Request>>,
    withdrawn: Vec<Withdrawn>,
    pub reruns: Vec<Rerun>,
}

impl JobLog {
    pub fn new(account: Account) -> JobLog {
        JobLog {
            account,
            kills: None,
            keeps_running: false,
            rows: Rows::new(
                ["id", "partition", "node_list"],
                ["submit", "runtime", "cores", "nodes", "estimate", "priority", "wait", "log_held"],
            ),
            requests: Vec::new(),
            known_requests: HashSet::new(),
            withdrawn: Vec::new(),
            reruns: Vec::new(),
        }
    }

    pub fn push(&mut self, job: Logged) {
        if let Some(fault) = job.fault() {
            return self.skip(fault, &job);
        }
        let nodes = if job.nodes >= 1.0 { job.nodes.min(job.cores) } else { f64::NAN };
        let wait = if job.wait >= 0.0 { job.wait } else { f64::NAN };
        let priority = if job.priority.is_nan() { 0.0 } else { job.priority };
        self.rows.push(
            job.line,
            [&job.id, &job.request.partition, &job.node_list],
            [job.submit, job.runtime, job.cores, nodes, job.estimate, priority, wait, job.held.unwrap_or(f64::NAN)],
        );
        let request = self.share(job.request);
        self.requests.push(request);
    }

    /// Keeps a job that only stood in the queue, `until` it was cancelled or else until it could start.
    pub fn withdraw(&mut self, job: &Logged, until: f64) {
        let Some(submit) = units::seconds(job.submit).ok().filter(|_| job.cores >= 1.0) else { return };
        let cores = job.cores as u32;
        let estimate = units::seconds(job.estimate).unwrap_or(Time::LIMIT);
        let withdrawn = Withdrawn {
            job: Job { estimate, nodes: (job.nodes as u32).min(cores), ..Job::new(submit, Time::ZERO, cores) },
            request: self.share(job.request.clone()),
            until: units::seconds(until).unwrap_or(Time::NEVER),
            array: array_of(&job.id),
        };
        self.withdrawn.push(withdrawn);
    }

    fn share(&mut self, request: Request) -> Arc<Request> {
        let last = self.requests.last().filter(|last| ***last == request);
        last.or_else(|| self.known_requests.get(&request)).cloned().unwrap_or_else(|| {
            let new = Arc::new(request);
            self.known_requests.insert(new.clone());
            new
        })
    }

    /// Leaves out a record, with any core time that it shows.
    pub fn skip(&mut self, reason: &'static str, job: &Logged) {
        self.account.skip(reason);
        self.account.leave_out(reason, job.runtime, job.cores);
    }

    pub fn stays(&self) -> impl Iterator<Item = Stay> + Clone {
        let [submits, runtimes, .., waits, held] = self.rows.numbers();
        (0..submits.len()).map(move |row| {
            let end = submits[row] + waits[row] + runtimes[row];
            Stay { submit: submits[row], end: if held[row].is_nan() { end } else { f64::NAN } }
        })
    }

    /// Submits at `opening` the jobs that were waiting then, and counts them.
    pub fn open_at(&mut self, opening: f64) -> usize {
        let [submits, .., waits, _] = self.rows.numbers_mut();
        let mut moved = 0;
        for (submit, wait) in submits.iter_mut().zip(waits) {
            let start = *submit + *wait;
            if *submit < opening && opening <= start {
                *submit = opening;
                *wait = start - opening;
                moved += 1;
            }
        }
        moved
    }

    /// The jobs that started in `span` are not known to have held their nodes at any particular time.
    pub fn doubt_starts_in(&mut self, span: &Range<f64>) {
        let [submits, .., waits, held] = self.rows.numbers_mut();
        for row in (0..submits.len()).filter(|&row| span.contains(&(submits[row] + waits[row]))) {
            held[row] = 0.0;
        }
    }

    pub fn finish(self, source: &Source, origin: Origin) -> Result<JobTables> {
        let asks = self.requests.iter().any(|request| **request != Request::default());
        Ok(JobTables {
            requests: if asks { self.requests } else { Vec::new() },
            jobs: self.rows.finish(source, &SCHEMA, self.account)?,
            edges: None,
            kills: self.kills,
            withdrawn: self.withdrawn,
            reruns: self.reruns,
            origin: Origin { is_log: true, ..origin },
        })
    }
}
