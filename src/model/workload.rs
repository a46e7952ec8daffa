//! The jobs, in order of arrival.

use super::shared::Shared;
use super::{CoreTime, Edge, Graph, Names, NodeId, Platform, Request, Time};
use std::ops::Range;
use std::sync::Arc;

/// A job's place in the order of arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u32);

impl JobId {
    /// For lists by job.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some cores for some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    /// When it arrives.
    pub submit: Time,
    /// At speed 1.
    pub runtime: Time,
    /// The run time as it was stated beforehand, which may be too short. Policies see only this.
    pub estimate: Time,
    /// On all its nodes together.
    pub cores: u32,
    /// How many nodes those must be on; 0 for any number.
    pub nodes: u32,
    /// Higher goes first.
    pub priority: i64,
}

impl Job {
    /// A job whose estimate is exact.
    pub fn new(submit: Time, runtime: Time, cores: u32) -> Job {
        Job { submit, runtime, estimate: runtime, cores, nodes: 0, priority: 0 }
    }
}

/// What only some workloads say of a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Needs {
    /// Staged before each attempt computes.
    pub input_bytes: u64,
    /// Sent after it has.
    pub output_bytes: u64,
    /// The size of a checkpoint; 0 if not stated.
    pub state_bytes: u64,
    /// Whether it may have extra copies.
    pub replicate: bool,
    /// On the workload's clock; [`Time::NEVER`] for none.
    pub deadline: Time,
    /// An attempt that lasts this long is killed, and its job fails; [`Time::NEVER`] for no limit.
    pub time_limit: Time,
    /// Whether it then goes on from its last checkpoint instead, as the next link of a chain.
    pub is_chained: bool,
    /// The fewest nodes on which it goes on, in proportion slower; 0 for a rigid job.
    pub min_nodes: u32,
    /// The amounts of work at which it can checkpoint, ascending; `None` for anywhere.
    pub points: Option<Arc<[Time]>>,
    /// Its own speed on some nodes, sorted by node.
    pub speeds: Option<Arc<[(NodeId, f64)]>>,
    /// Its index in the workload's workflows.
    pub workflow: Option<u32>,
}

static USUAL: Needs = Needs {
    input_bytes: 0,
    output_bytes: 0,
    state_bytes: 0,
    replicate: true,
    deadline: Time::NEVER,
    time_limit: Time::NEVER,
    is_chained: false,
    min_nodes: 0,
    points: None,
    speeds: None,
    workflow: None,
};

impl Default for Needs {
    fn default() -> Needs {
        USUAL.clone()
    }
}

/// A workload's parts in file order, with edges between rows.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// In any order of submit.
    pub jobs: Vec<Job>,
    /// Empty, or one for each job.
    pub names: Names,
    /// Empty, or one for each job.
    pub needs: Vec<Needs>,
    /// Empty, or one for each job. Jobs that ask for the same should share one.
    pub requests: Vec<Arc<Request>>,
    /// Their ends are rows of `jobs`.
    pub edges: Vec<Edge>,
    /// The names that [`Needs::workflow`] indexes.
    pub workflows: Names,
}

impl Draft {
    /// Gives every job the usual needs first, if they have none.
    pub fn needs_mut(&mut self, row: usize) -> &mut Needs {
        self.needs.resize(self.jobs.len(), Needs::default());
        &mut self.needs[row]
    }

    /// Adds `other`'s jobs, `delay` later and with `prefix` before their names and their workflows'.
    pub(crate) fn append(&mut self, other: &Draft, delay: Time, prefix: &str) {
        let first = self.jobs.len();
        let first_workflow = self.workflows.len() as u32;
        self.jobs.extend(other.jobs.iter().map(|job| Job { submit: job.submit + delay, ..*job }));
        (0..other.jobs.len()).for_each(|row| self.names.push(&format!("{prefix}{}", other.names.name(row))));
        other.workflows.iter().for_each(|name| self.workflows.push(&format!("{prefix}{name}")));
        if !other.requests.is_empty() {
            self.requests.resize(first, Arc::default());
            self.requests.extend(other.requests.iter().cloned());
        }
        let moved = |job: JobId| JobId(job.0 + first as u32);
        self.edges.extend(other.edges.iter().map(|edge| Edge {
            parent: moved(edge.parent),
            child: moved(edge.child),
            ..*edge
        }));
        for (row, needs) in (first..).zip(&other.needs) {
            let workflow = needs.workflow.map(|index| index + first_workflow);
            *self.needs_mut(row) = Needs { workflow, deadline: needs.deadline + delay, ..needs.clone() };
        }
    }

    /// Makes all the jobs one workflow.
    pub(crate) fn name_workflow(&mut self, name: &str) {
        self.workflows = [name].into_iter().collect();
        (0..self.jobs.len()).for_each(|row| self.needs_mut(row).workflow = Some(0));
    }

    /// The error is the names of the jobs in a cycle.
    pub fn finish(self) -> Result<Workload, Vec<String>> {
        let Draft { mut jobs, names, mut needs, mut requests, mut edges, workflows } = self;
        jobs.iter_mut().for_each(|job| (job.cores, job.nodes) = (job.cores.max(1), job.nodes.min(job.cores)));
        if !needs.is_empty() {
            needs.resize(jobs.len(), Needs::default());
        }
        if !requests.is_empty() {
            requests.resize(jobs.len(), Arc::default());
        }
        let mut rows = Vec::new();
        if !jobs.is_sorted_by_key(|job| job.submit) {
            rows.extend(0..jobs.len() as u32);
            rows.sort_by_key(|&row| jobs[row as usize].submit);
            jobs = rows.iter().map(|&row| jobs[row as usize]).collect();
            needs = rows.iter().filter_map(|&row| needs.get(row as usize).cloned()).collect();
            requests = rows.iter().filter_map(|&row| requests.get(row as usize).cloned()).collect();
            let mut ids = vec![JobId(0); rows.len()];
            (0..).zip(&rows).for_each(|(id, &row)| ids[row as usize] = JobId(id));
            edges
                .iter_mut()
                .for_each(|edge| (edge.parent, edge.child) = (ids[edge.parent.index()], ids[edge.child.index()]));
        }
        let is_plain = needs.is_empty() && edges.is_empty();
        let mut workload = Workload {
            is_plain,
            asks: Asks::of(&jobs, &requests),
            jobs: jobs.into(),
            needs,
            requests: requests.into(),
            graph: Arc::default(),
            rows: rows.into(),
            first_row: 0,
            names: Arc::new(names),
            workflows: Arc::new(workflows),
        };
        let graph = Graph::new(workload.jobs.len(), edges);
        workload.graph =
            Arc::new(graph.map_err(|cycle| cycle.into_iter().map(|job| workload.name(job)).collect::<Vec<_>>())?);
        Ok(workload)
    }
}

/// What any of a workload's jobs asks for that a count of free cores may not settle.
#[derive(Clone, Copy, Debug, Default)]
struct Asks {
    /// A number of nodes for several cores; and fewer nodes than cores.
    nodes: bool,
    fewer_nodes: bool,
    gpus: bool,
    memory: bool,
    exclusive: bool,
    partition: bool,
    constraint: bool,
}

impl Asks {
    fn of(jobs: &[Job], requests: &[Arc<Request>]) -> Asks {
        let any = |asks: fn(&Request) -> bool| requests.iter().any(|request| asks(request));
        let stating_nodes = || jobs.iter().filter(|job| job.nodes > 0);
        let nodes = stating_nodes().any(|job| job.cores > 1);
        Asks {
            nodes,
            fewer_nodes: nodes && stating_nodes().any(|job| job.nodes < job.cores),
            gpus: any(|request| request.gpus > 0),
            memory: any(|request| request.memory > 0),
            exclusive: any(|request| request.exclusive),
            partition: any(|request| !request.partition.is_empty()),
            constraint: any(|request| !request.constraint.is_empty()),
        }
    }
}

/// Jobs in order of arrival, with their needs and dependencies.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    jobs: Shared<Job>,
    needs: Vec<Needs>,
    requests: Shared<Arc<Request>>,
    graph: Arc<Graph>,
    is_plain: bool,
    asks: Asks,
    /// Each job's row in its file. Where the file was in order, it is empty and the rows count from the first.
    rows: Shared<u32>,
    first_row: usize,
    /// In file order.
    names: Arc<Names>,
    workflows: Arc<Names>,
}

impl Workload {
    pub(crate) const MAX_JOBS: u32 = 50_000_000;

    /// Jobs with no dependencies, named by their index.
    pub fn independent(jobs: Vec<Job>) -> Workload {
        Draft { jobs, ..Draft::default() }.finish().unwrap_or_default()
    }

    /// The same jobs, to be changed or joined with others.
    pub fn draft(&self) -> Draft {
        self.draft_of(&self.ids().collect::<Vec<_>>())
    }

    /// A stretch of the jobs of a plain workload. It copies none of them.
    pub(crate) fn window(&self, ids: Range<usize>) -> Workload {
        let jobs = self.jobs.stretch(ids.clone());
        let requests = self.requests.stretch(ids.clone());
        Workload {
            graph: Arc::new(Graph::new(jobs.len(), Vec::new()).unwrap_or_default()),
            asks: Asks::of(&jobs, &requests),
            jobs,
            requests,
            first_row: self.first_row + ids.start,
            rows: self.rows.stretch(ids),
            ..self.clone()
        }
    }

    /// Some of the jobs, in order, and the edges between them.
    pub(crate) fn draft_of(&self, kept: &[JobId]) -> Draft {
        let row = |job| Some(JobId(kept.binary_search(&job).ok()? as u32));
        Draft {
            jobs: kept.iter().map(|&job| *self.job(job)).collect(),
            names: kept.iter().map(|&job| self.name(job)).collect(),
            needs: kept.iter().filter_map(|job| self.needs.get(job.index()).cloned()).collect(),
            requests: kept.iter().filter_map(|job| self.requests.get(job.index()).cloned()).collect(),
            edges: self
                .graph
                .edges()
                .filter_map(|edge| Some(Edge { parent: row(edge.parent)?, child: row(edge.child)?, ..edge }))
                .collect(),
            workflows: (*self.workflows).clone(),
        }
    }

    /// The same jobs, arriving `factor` times as fast. A deadline stays as far from its submit.
    pub(crate) fn with_load_scale(mut self, factor: f64) -> Workload {
        let first = self.first_submit();
        for (index, job) in self.jobs.make_mut().iter_mut().enumerate() {
            let shift = first + (job.submit - first).at_speed(factor) - job.submit;
            job.submit += shift;
            self.needs
                .get_mut(index)
                .filter(|needs| needs.deadline < Time::HORIZON)
                .into_iter()
                .for_each(|needs| needs.deadline += shift);
        }
        self
    }

    /// The same jobs with other run times or estimates. `change` must leave their submit times alone.
    pub(crate) fn with_times(mut self, mut change: impl FnMut(JobId, &mut Job)) -> Workload {
        self.ids().zip(self.jobs.make_mut()).for_each(|(id, job)| change(id, job));
        self
    }

    /// The same jobs, each with the time limit that `limit` gives it.
    pub(crate) fn with_time_limits(mut self, limit: impl Fn(JobId, &Job) -> Option<Time>) -> Workload {
        self.needs.resize(self.jobs.len(), Needs::default());
        for (id, (job, needs)) in self.ids().zip(self.jobs.iter().zip(&mut self.needs)) {
            needs.time_limit = limit(id, job).unwrap_or(Time::NEVER);
        }
        Workload { is_plain: false, ..self }
    }

    /// By submit time, then file order.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// Its times and its width.
    #[inline]
    pub fn job(&self, job: JobId) -> &Job {
        &self.jobs[job.index()]
    }

    /// Its data, its deadline and the like.
    #[inline]
    pub fn needs(&self, job: JobId) -> &Needs {
        self.needs.get(job.index()).unwrap_or(&USUAL)
    }

    /// What it asks for beside its cores; `None` if no job asks for anything.
    #[inline]
    pub fn request(&self, job: JobId) -> Option<&Arc<Request>> {
        self.requests.get(job.index())
    }

    /// Whether it matters to any job which of `platform`'s nodes have free cores, and not just how many there are.
    pub(crate) fn needs_particular_nodes(&self, platform: &Platform) -> bool {
        let asks = self.asks;
        (if platform.widest_node() > 1 { asks.nodes } else { asks.fewer_nodes })
            || asks.exclusive
            || (asks.gpus && platform.gpu_count() > 0)
            || (asks.memory && platform.has_memory())
            || (asks.partition && !platform.partitions.is_empty())
            || (asks.constraint && !platform.features.is_empty())
    }

    /// Whether jobs are only a time and a width, with no needs and no edges.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Which jobs wait for which.
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Their names.
    pub fn workflows(&self) -> &Names {
        &self.workflows
    }

    /// In order of arrival.
    pub fn ids(&self) -> impl Iterator<Item = JobId> + use<> {
        (0..self.jobs.len() as u32).map(JobId)
    }

    /// Its id as its file gave it.
    pub fn name(&self, job: JobId) -> String {
        self.names.name(self.row(job))
    }

    /// Each job that `limit` gives a shorter time limit becomes a chain of attempts.
    pub(crate) fn with_chains(mut self, limit: impl Fn(JobId) -> Option<Time>) -> Workload {
        self.needs.resize(self.jobs.len(), Needs::default());
        for (id, needs) in self.ids().zip(&mut self.needs) {
            if let Some(limit) = limit(id).filter(|&limit| limit < needs.time_limit) {
                needs.time_limit = limit;
                needs.is_chained = true;
            }
        }
        Workload { is_plain: false, ..self }
    }

    pub(crate) fn array(&self, job: JobId) -> Option<u64> {
        super::site::array_of(self.names.get(self.row(job))?)
    }

    /// Where the job stood in its draft.
    pub(crate) fn row(&self, job: JobId) -> usize {
        self.rows.get(job.index()).map_or(self.first_row + job.index(), |&row| row as usize)
    }

    /// Where the makespan counts from.
    pub fn first_submit(&self) -> Time {
        self.jobs.first().map_or(Time::ZERO, |job| job.submit)
    }

    /// When the last job arrives.
    pub fn last_submit(&self) -> Time {
        self.jobs.last().map_or(Time::ZERO, |job| job.submit)
    }

    /// All the computing that the jobs need, at speed 1.
    pub(crate) fn work(&self) -> CoreTime {
        self.jobs.iter().map(|job| job.runtime.on(job.cores)).sum()
    }

    /// The longest chain of run times, at speed 1.
    pub fn critical_path(&self) -> Time {
        self.graph.paths_down(|job| self.job(job).runtime, |_| Time::ZERO).into_iter().max().unwrap_or_default()
    }

    /// How fast `job` runs on `node`, with no other load.
    #[inline]
    pub(crate) fn speed_on(&self, job: JobId, node: NodeId, platform: &Platform) -> f64 {
        let own = self
            .needs(job)
            .speeds
            .as_ref()
            .and_then(|speeds| Some(speeds[speeds.binary_search_by_key(&node, |own| own.0).ok()?].1));
        own.unwrap_or_else(|| platform.node(node).speed)
    }

    /// The least and greatest speeds of `job`, given the platform's.
    #[inline]
    pub(crate) fn speeds(&self, job: JobId, platform: &Platform) -> (f64, f64) {
        self.needs(job).speeds.as_ref().map_or(platform.speeds(), |own| Self::own_speeds(own, platform))
    }

    #[inline(never)]
    fn own_speeds(own: &[(NodeId, f64)], platform: &Platform) -> (f64, f64) {
        let others = if own.len() < platform.node_count() as usize { platform.speeds() } else { (f64::INFINITY, 0.0) };
        own.iter().fold(others, |(low, high), &(_, speed)| (low.min(speed), high.max(speed)))
    }

    /// The mean over nodes of `job`'s estimate.
    pub(crate) fn mean_estimate(&self, job: JobId, platform: &Platform) -> Time {
        let own = self.needs(job).speeds.iter().flat_map(|speeds| speeds.iter());
        let change: f64 = own.map(|&(node, speed)| 1.0 / speed - 1.0 / platform.node(node).speed).sum();
        self.job(job).estimate.times(platform.mean_slowness() + change / f64::from(platform.node_count()))
    }

    /// Each job's b-level: the longest path from it to an exit, by mean estimates and full transfer costs.
    pub(crate) fn b_levels(&self, platform: &Platform) -> Vec<Time> {
        self.graph.paths_down(|job| self.mean_estimate(job, platform), |bytes| platform.longest_transfer(bytes))
    }
}
