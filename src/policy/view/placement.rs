//! Which idle cores a job takes: the lowest, or under `placement = "reliable"` those that suit its stake.
//!
//! Think of the cores in a row, safest first, and the jobs laid along it by falling stake, each kind
//! as wide as the cores that it has held on average. A job starts looking where its kind lies.

use super::{Slot, View};
use crate::model::{CoreTime, Cores, JobId, NodeId, Time};
use crate::policy::bit_set::BitSet;
use crate::policy::{Kind, Param};

pub const PLACEMENT: Param = Param {
    name: "placement",
    about: "Which nodes a job gets: by the scheduler's own rule, or the safest to the jobs with the most to lose",
    kind: Kind::Word(&["usual", "reliable"]),
    default: "usual",
};

/// The core time that attempts have held, by the logarithm of their stake.
pub struct Stakes {
    /// The cores held now, and an offset: the core time so far is that plus those cores for all the time elapsed.
    held: [(u32, CoreTime); 64],
    /// By slot.
    kinds: Vec<usize>,
}

impl Stakes {
    pub fn new() -> Stakes {
        Stakes { held: [Default::default(); 64], kinds: Vec::new() }
    }
}

impl View<'_> {
    /// Whether [`start`](Self::start) chooses nodes by their risk.
    pub fn places_by_risk(&self) -> bool {
        self.stakes.is_some()
    }

    /// Appends the idle cores that `job` would take, ascending, or all where they are too few.
    pub(super) fn choose(&self, job: JobId, chosen: &mut Vec<Cores>) {
        let mut needed = self.width(job);
        if self.stakes.is_none() {
            return self.cores.idle.lowest(needed, chosen);
        }
        for run in self.classes_for(job).flat_map(|class| class.common(&self.cores.idle)) {
            let taken = needed.min(run.end - run.start);
            chosen.push(run.start..run.start + taken);
            needed -= taken;
            if needed == 0 {
                break;
            }
        }
        chosen.sort_unstable_by_key(|range| range.start);
        chosen.dedup_by(|later, earlier| (later.start == earlier.end).then(|| earlier.end = later.end).is_some());
    }

    /// The nodes with an idle core, in the order in which `job` takes them.
    pub(super) fn nodes_for(&self, job: JobId) -> impl Iterator<Item = NodeId> {
        let by_risk = self.stakes.iter().flat_map(move |_| self.classes_for(job));
        let runs = by_risk.flat_map(|class| class.common(&self.cores.idle));
        let mut last = None;
        let nodes = runs.flat_map(|run| self.platform.node_of(run.start).0..=self.platform.node_of(run.end - 1).0);
        let by_risk = nodes.map(NodeId).filter(move |&node| last.replace(node) != Some(node));
        by_risk.chain(self.idle_nodes().take_while(|_| self.stakes.is_none()))
    }

    /// An attempt in `slot` begins to hold its cores, or ceases to.
    #[inline(never)]
    pub(super) fn note_stake(&mut self, slot: Slot, begins: bool) {
        let (job, width) = (self.bookings[slot].job, self.bookings[slot].width);
        let (kind, now) = (begins.then(|| self.stake(job)), self.now - self.workload.first_submit());
        let Some(Stakes { held, kinds }) = self.stakes.as_deref_mut() else { return };
        kinds.resize(kinds.len().max(slot + 1), 0);
        kinds[slot] = kind.unwrap_or(kinds[slot]);
        let (cores, time) = &mut held[kinds[slot]];
        *cores = if begins { *cores + width } else { *cores - width };
        *time += if begins { Time::ZERO - now } else { now }.on(width);
    }

    /// The classes of node in the order in which `job` takes from them.
    fn classes_for(&self, job: JobId) -> impl Iterator<Item = &BitSet> {
        let elapsed = self.now - self.workload.first_submit();
        let higher = self.stakes.iter().flat_map(|stakes| &stakes.held[self.stake(job) + 1..]);
        let held: CoreTime = higher.map(|&(cores, time)| time + elapsed.on(cores)).sum();
        self.risks.iter().flat_map(move |risks| risks.around((held.secs() / elapsed.secs()) as u32))
    }

    /// The logarithm of what a failure of one of its nodes would cost each of its cores there.
    fn stake(&self, job: JobId) -> usize {
        let (nodes, exposed) = self.exposure(job);
        (exposed * nodes.into()).micros().max(1).ilog2() as usize
    }
}
