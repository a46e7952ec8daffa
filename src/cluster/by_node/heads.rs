//! Keeping nodes for the job at the head of a queue.

use super::reservation::Reservation;
use super::{ByNode, Share, Shares};
use crate::cluster::{Amounts, Slot};
use crate::model::{JobId, NodeId, Time};

impl ByNode {
    /// The earliest time from `now` at which estimates say that `head` fits. Nodes that take no work stay so.
    pub fn reserve(&mut self, head: JobId, now: Time) -> Time {
        let shape = *self.shapes.of(head);
        let may_be_uneven = self.least_share(&shape).is_some();
        let reservation = self.reservations[shape.queue]
            .get_or_insert_with(|| Reservation::new(shape.queue, &self.holdings, &self.shapes, &self.capacity));
        reservation.set_head(shape, may_be_uneven, &self.shapes, &self.capacity);
        reservation.start(now, &self.holdings, &self.shapes, &self.capacity)
    }

    /// Whether the head last reserved for in `queue` still fits at its time, if `job` holds `shares` until then.
    pub fn leaves_room(&mut self, queue: usize, job: JobId, shares: &[Share]) -> bool {
        let mut ascending = Shares::from_slice(shares);
        ascending.sort_unstable();
        let holding = self.holding(self.shapes.of(job), ascending.into_iter());
        self.reservations[queue]
            .as_mut()
            .is_none_or(|reservation| reservation.survives(&holding, &self.shapes, &self.capacity))
    }

    /// The same for a job that would evict extra copies, so that its nodes are not yet known.
    pub fn leaves_cores(&self, queue: usize, job: JobId) -> bool {
        self.reservations[queue].as_ref().is_none_or(|reservation| reservation.can_spare(self.shapes.of(job)))
    }

    /// What is free now on the open nodes of a `queue` that has a reservation, and what comes free when.
    /// Memory counts only if every one of them states it.
    pub fn outlook(&self, queue: usize) -> (Amounts, Vec<(Time, Amounts)>) {
        let nodes = &self.shapes.pools[self.shapes.queue_pools[queue]].nodes;
        let counts = |node: NodeId| nodes.contains(node) && self.capacity[node.index()].cores > 0;
        let add = |sum: Amounts, more: Amounts| std::array::from_fn(|index| sum[index].saturating_add(more[index]));
        let free = |node: NodeId| {
            let capacity = self.capacity[node.index()].amounts();
            let held = self.held_by_mains[node.index()].amounts();
            [
                capacity[0] - held[0],
                capacity[1] - held[1],
                if capacity[2] == 0 { u64::MAX } else { capacity[2] - held[2] },
            ]
        };
        let release = |(due, slot): (Time, Slot)| {
            let parts = self.holdings[slot].parts.iter().filter(|(node, _)| counts(*node));
            (due, parts.map(|(_, part)| part.amounts()).fold([0; 3], add))
        };
        let releases = self.reservations[queue].iter().flat_map(Reservation::running).map(release);
        (nodes.iter().filter(|&node| counts(node)).map(free).fold([0; 3], add), releases.collect())
    }
}
