//! Which jobs wait for which.

use super::{JobId, Time};

/// A dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// Completes first.
    pub parent: JobId,
    /// Waits for it.
    pub child: JobId,
    /// The data that goes from one to the other.
    pub bytes: u64,
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The other end.
    pub job: JobId,
    /// The data on the edge.
    pub bytes: u64,
}

/// Acyclic. With no edges it takes no memory.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    jobs: u32,
    parents: Lists,
    children: Lists,
    /// Parents before children; empty with no edges.
    order: Vec<JobId>,
}

/// A list for each job, in one allocation.
#[derive(Clone, Debug, Default)]
struct Lists {
    starts: Vec<usize>,
    links: Vec<Link>,
}

impl Lists {
    /// `pairs` are sorted by their owner.
    fn new(jobs: usize, pairs: impl Iterator<Item = (JobId, Link)>) -> Lists {
        let mut lists = Lists::default();
        for (owner, link) in pairs {
            lists.starts.resize(owner.index() + 1, lists.links.len());
            lists.links.push(link);
        }
        lists.starts.resize(jobs + 1, lists.links.len());
        lists
    }

    #[inline]
    fn of(&self, job: JobId) -> &[Link] {
        self.starts.get(job.index() + 1).map_or(&[], |&end| &self.links[self.starts[job.index()]..end])
    }
}

impl Graph {
    /// An edge that is listed twice is one, with the larger size. The error is a cycle's jobs, in order.
    pub(crate) fn new(jobs: usize, mut edges: Vec<Edge>) -> Result<Graph, Vec<JobId>> {
        let mut graph = Graph { jobs: jobs as u32, ..Graph::default() };
        if edges.is_empty() {
            return Ok(graph);
        }
        edges.sort_unstable_by_key(|edge| (edge.parent, edge.child, !edge.bytes));
        edges.dedup_by_key(|edge| (edge.parent, edge.child));
        graph.children =
            Lists::new(jobs, edges.iter().map(|edge| (edge.parent, Link { job: edge.child, bytes: edge.bytes })));
        edges.sort_by_key(|edge| edge.child);
        graph.parents =
            Lists::new(jobs, edges.iter().map(|edge| (edge.child, Link { job: edge.parent, bytes: edge.bytes })));

        let mut waiting: Vec<usize> = graph.ids().map(|job| graph.parents(job).len()).collect();
        let mut order: Vec<JobId> = graph.ids().filter(|job| waiting[job.index()] == 0).collect();
        let mut next = 0;
        while let Some(&job) = order.get(next) {
            next += 1;
            for child in graph.children(job) {
                waiting[child.job.index()] -= 1;
                order.extend((waiting[child.job.index()] == 0).then_some(child.job));
            }
        }
        if order.len() < jobs {
            return Err(graph.cycle(&waiting));
        }
        Ok(Graph { order, ..graph })
    }

    /// 0 for independent jobs.
    pub fn edge_count(&self) -> usize {
        self.parents.links.len()
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = Edge> {
        self.ids().flat_map(|parent| {
            self.children(parent).iter().map(move |link| Edge { parent, child: link.job, bytes: link.bytes })
        })
    }

    /// The jobs that `job` waits for.
    #[inline]
    pub fn parents(&self, job: JobId) -> &[Link] {
        self.parents.of(job)
    }

    /// The jobs that wait for `job`.
    #[inline]
    pub fn children(&self, job: JobId) -> &[Link] {
        self.children.of(job)
    }

    /// Every job, parents before children.
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.ids().map(|job| self.order.get(job.index()).copied().unwrap_or(job))
    }

    /// For each job, the longest path from its start to an exit: its b-level.
    pub(crate) fn paths_down(&self, time: impl Fn(JobId) -> Time, transfer: impl Fn(u64) -> Time) -> Vec<Time> {
        let mut paths = vec![Time::ZERO; self.jobs as usize];
        for job in self.in_order().rev() {
            let below = self.children(job).iter().map(|child| transfer(child.bytes) + paths[child.job.index()]).max();
            paths[job.index()] = time(job) + below.unwrap_or_default();
        }
        paths
    }

    /// For each job, how many edges lie between it and its furthest entry.
    pub(crate) fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.jobs as usize];
        for job in self.in_order() {
            depths[job.index()] =
                self.parents(job).iter().map(|parent| depths[parent.job.index()] + 1).max().unwrap_or(0);
        }
        depths
    }

    fn ids(&self) -> impl DoubleEndedIterator<Item = JobId> + use<> {
        (0..self.jobs).map(JobId)
    }

    /// Each job that still waits has a parent that does, so walking up from one comes round.
    fn cycle(&self, waiting: &[usize]) -> Vec<JobId> {
        let waits = |job: &JobId| waiting[job.index()] > 0;
        let up = |job: &JobId| self.parents(*job).iter().map(|parent| parent.job).find(waits);
        let mut seen = vec![false; waiting.len()];
        let inside = std::iter::successors(self.ids().find(waits), up)
            .find(|job| std::mem::replace(&mut seen[job.index()], true));
        let mut cycle: Vec<JobId> =
            std::iter::successors(inside, |job| up(job).filter(|&parent| Some(parent) != inside)).collect();
        cycle.reverse();
        cycle.rotate_right(1);
        cycle
    }
}
