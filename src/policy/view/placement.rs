//! Which idle cores a job takes: the lowest, or under `placement = "reliable"` those that suit its stake.

use super::View;
use crate::cluster::{Among, BitSet, ByNode, Shares, first_cores};
use crate::knowledge::Stakes;
use crate::model::{Cores, JobId, NodeId, Time, join_ranges};
use crate::policy::{Param, Word};

pub const PLACEMENT: Param<Word<Placement>> = Param {
    name: "placement",
    about: "Which nodes a job gets: by the scheduler's own rule, or the safest to the jobs with the most to lose",
    kind: Word(&[("usual", Placement::Usual), ("reliable", Placement::Reliable)]),
    default: "usual",
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Placement {
    #[default]
    Usual,
    Reliable,
}

impl View<'_> {
    /// Whether [`start`](Self::start) chooses nodes by their risk.
    pub fn places_by_risk(&self) -> bool {
        self.stakes.is_some()
    }

    /// Puts in `scratch` the idle cores that `job` would take now, ascending. Returns whether there are enough.
    pub(super) fn choose_cores(&mut self, job: JobId) -> bool {
        let mut cores = std::mem::take(&mut self.scratch);
        cores.clear();
        if self.cluster.by_node.is_some() {
            cores.extend(self.idle_shares(job).into_iter().flat_map(|shares| self.cluster.idle_cores_of(&shares)));
        } else if self.width(job) <= self.idle_cores() && self.places_by_risk() {
            self.safest_cores(job, &mut cores);
        } else if self.width(job) <= self.idle_cores() {
            self.cluster.idle().lowest(self.width(job), &mut cores);
        }
        self.scratch = cores;
        !self.scratch.is_empty()
    }

    /// Where `job` would go now without evicting anything, if the books are kept by node.
    pub(crate) fn idle_shares(&self, job: JobId) -> Option<Shares> {
        let by_node: &ByNode = self.cluster.by_node.as_ref()?;
        let shape = by_node.shapes.of(job);
        match self.places_by_risk() {
            true => by_node.shares(shape, self.safest_nodes(job), Among::Idle),
            false => by_node.lowest_shares(shape, Among::Idle),
        }
    }

    fn safest_cores(&self, job: JobId, chosen: &mut Vec<Cores>) {
        chosen.extend(first_cores(self.idle_by_risk(job), self.width(job)));
        chosen.sort_unstable_by_key(|range| range.start);
        chosen.dedup_by(join_ranges);
    }

    /// The nodes with an idle core, in the order in which `job` takes them.
    fn safest_nodes(&self, job: JobId) -> impl Iterator<Item = NodeId> {
        let platform = self.platform();
        let nodes =
            self.idle_by_risk(job).flat_map(|run| platform.node_of(run.start).0..=platform.node_of(run.end - 1).0);
        let mut last = None;
        nodes.map(NodeId).filter(move |&node| last.replace(node) != Some(node))
    }

    fn idle_by_risk(&self, job: JobId) -> impl Iterator<Item = Cores> {
        let left = self.stakes.as_ref().map_or(0, |stakes| stakes.cores_above(self.stake(job), self.elapsed()));
        let classes = self.knowledge.risks.iter().flat_map(move |risks| risks.around(left));
        classes.flat_map(|class: &BitSet| class.common(self.cluster.idle()))
    }

    pub(super) fn stake(&self, job: JobId) -> usize {
        let nodes = self.fewest_nodes(job);
        Stakes::class(nodes, self.knowledge.exposure(job, nodes))
    }

    pub(super) fn elapsed(&self) -> Time {
        self.now() - self.jobs().first_submit()
    }
}
