//! Making up the nodes of a job that has lost some, without going through the queue.

use super::View;
use crate::cluster::{Among, Held, Shares, joined};
use crate::model::{Cores, JobId, NodeId};

/// What a job keeps, and what has been found to add to that.
pub struct Allocation {
    job: JobId,
    kept: Held,
    added: Shares,
    /// The cores that it is still short of.
    pub lacking: u32,
    /// The nodes that those must be on; `None` for any number.
    lacking_nodes: Option<u32>,
}

impl View<'_> {
    /// The allocation of `job` if it keeps these `cores`, before anything is added.
    pub(crate) fn allocation(&self, job: JobId, cores: Held) -> Allocation {
        let lacking = self.width(job) - cores.iter().map(|range| range.end - range.start).sum::<u32>();
        let lacking_nodes = self.shape(job).map(|nodes| nodes - self.platform().each_node_under(&cores).count() as u32);
        Allocation { job, kept: cores, added: Shares::new(), lacking, lacking_nodes }
    }

    /// What `job` can have again of the cores that it `held`.
    pub(crate) fn still_idle(&self, job: JobId, held: &[Cores]) -> Held {
        if self.by_node().is_none() {
            return held.iter().flat_map(|cores| self.cluster.idle().runs(cores.clone())).collect();
        }
        let shares =
            self.platform().shares_of(held).filter(|&(node, cores)| self.usable(job, node, Among::Idle) >= cores);
        self.cluster.idle_cores_of(&shares.collect::<Shares>())
    }

    /// Adds what it can of `node`.
    pub(crate) fn add_node(&self, allocation: &mut Allocation, node: NodeId) {
        let Allocation { job, kept, added, lacking, lacking_nodes } = allocation;
        let here = self.platform().cores_of(node);
        let is_kept =
            kept.get(kept.partition_point(|cores| cores.end <= here.start)).is_some_and(|cores| cores.start < here.end);
        let usable = if is_kept { 0 } else { self.usable(*job, node, Among::Idle) };
        let share = lacking_nodes.map_or(usable.min(*lacking), |nodes| lacking.div_ceil(nodes.max(1)));
        if (1..=usable).contains(&share) {
            added.push((node, share));
            *lacking -= share;
            *lacking_nodes = lacking_nodes.map(|nodes| nodes - 1);
        }
    }

    /// Adds the lowest-numbered idle nodes until it lacks nothing.
    pub(crate) fn add_idle_nodes(&self, allocation: &mut Allocation) {
        let mut taken: Vec<NodeId> = allocation.added.iter().map(|&(node, _)| node).collect();
        taken.sort_unstable();
        let mut nodes = self.idle_nodes().filter(|node| taken.binary_search(node).is_err());
        while allocation.lacking > 0
            && let Some(node) = nodes.next()
        {
            self.add_node(allocation, node);
        }
    }

    /// Whether `job` can go on with fewer nodes than it asked for.
    pub(crate) fn is_elastic(&self, job: JobId) -> bool {
        (1..self.fewest_nodes(job)).contains(&self.jobs().needs(job).min_nodes)
    }

    /// Whether it has as great a share of its job's cores as `min_nodes` is of the job's nodes.
    pub(crate) fn has_min_nodes(&self, allocation: &Allocation) -> bool {
        let job = allocation.job;
        let whole = u64::from(self.width(job));
        let least = u64::from(self.jobs().needs(job).min_nodes);
        (whole - u64::from(allocation.lacking)) * u64::from(self.fewest_nodes(job)) >= whole * least
    }

    /// Whether `node` is of a kind that `job` can use.
    pub(crate) fn can_use(&self, job: JobId, node: NodeId) -> bool {
        self.shapes().is_none_or(|shapes| shapes.can_use(shapes.of(job), node, self.platform()))
    }

    /// Whether some node is open to both jobs.
    pub(crate) fn share_nodes(&self, first: JobId, second: JobId) -> bool {
        self.shapes()
            .is_none_or(|shapes| shapes.pool(shapes.of(first)).shares_at_least(1, shapes.pool(shapes.of(second))))
    }

    /// Starts its job, which must be waiting.
    pub(crate) fn start_allocated(&mut self, Allocation { job, mut kept, added, lacking, .. }: Allocation) {
        kept.extend(self.cluster.idle_cores_of(&added));
        let slot = self.cluster.take(joined(kept));
        self.book_at_width(slot, job, false, self.width(job) - lacking);
    }
}
