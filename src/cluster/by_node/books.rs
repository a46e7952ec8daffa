//! Entering the attempts that start and end, and the nodes that open and close.

use super::reservation::Reservation;
use super::{ByNode, Holding, MEMORY_SHIFT, Share};
use crate::cluster::{Amounts, Booking, Load, Shape, Slot};
use crate::model::{NodeId, Platform, Time};
use smallvec::SmallVec;
use std::cell::OnceCell;

impl ByNode {
    /// What `shape` would hold on `shares`. The first nodes get any GPUs that do not divide evenly.
    pub(super) fn holding(&self, shape: &Shape, shares: impl Iterator<Item = Share>) -> Holding {
        let nodes = shape.nodes.max(1);
        let part = |(index, (node, cores)): (u32, Share)| {
            let gpus = shape.gpus / nodes + u32::from(index < shape.gpus % nodes);
            let memory = if self.capacity[node.index()].memory > 0 { shape.memory_each } else { 0 };
            (node, Load { cores, gpus, memory, is_exclusive: shape.exclusive })
        };
        let parts: SmallVec<_> = (0..).zip(shares).map(part).collect();
        Holding {
            gpus: parts.iter().map(|(_, part): &(_, Load)| part.gpus).sum(),
            parts,
            due: Time::NEVER,
            is_main: false,
            whole_nodes: OnceCell::new(),
        }
    }

    #[inline(never)]
    pub fn enter(&mut self, slot: Slot, booking: &Booking, platform: &Platform) {
        let holding = self.holding(self.shapes.of(booking.job), platform.shares_of(&booking.cores));
        holding.parts.iter().for_each(|(node, part)| self.held[node.index()].change(part, true));
        self.gpus_held += holding.gpus;
        self.holdings.resize_with(self.holdings.len().max(slot + 1), Holding::default);
        self.holdings[slot] = Holding { due: booking.due, ..holding };
        if !booking.extra {
            self.promote(slot);
        }
    }

    pub fn promote(&mut self, slot: Slot) {
        self.set_main(slot, true);
    }

    #[inline(never)]
    pub fn release(&mut self, slot: Slot) {
        if self.holdings[slot].is_main {
            self.set_main(slot, false);
        }
        self.holdings[slot].parts.iter().for_each(|(node, part)| self.held[node.index()].change(part, false));
        self.gpus_held -= self.holdings[slot].gpus;
    }

    pub fn set_open(&mut self, node: NodeId, is_open: bool) {
        let before = self.free_on(node);
        self.capacity[node.index()].cores = if is_open { self.cores[node.index()] } else { 0 };
        self.relevel(node, before);
        if is_open {
            self.open.insert(node)
        } else {
            self.open.remove(node)
        }
        self.openings += 1;
        self.reservations.iter_mut().flatten().for_each(Reservation::forget_head);
    }

    fn set_main(&mut self, slot: Slot, is_main: bool) {
        let mut holding = std::mem::take(&mut self.holdings[slot]);
        holding.is_main = is_main;
        if let Some(timetable) = self.timetable.get_mut() {
            _ = if is_main { timetable.insert((holding.due, slot)) } else { timetable.remove(&(holding.due, slot)) };
        }
        for (node, part) in &holding.parts {
            let before = self.free_on(*node);
            self.held_by_mains[node.index()].change(part, is_main);
            self.relevel(*node, before);
        }
        for reservation in self.reservations.iter_mut().flatten() {
            reservation.follow(slot, &holding, &self.shapes, &self.capacity);
        }
        self.holdings[slot] = holding;
    }

    /// What main copies leave free, in the form that searches use.
    #[inline]
    fn free_on(&self, node: NodeId) -> Amounts {
        let capacity = &self.capacity[node.index()];
        let held = &self.held_by_mains[node.index()];
        if capacity.cores <= held.cores || held.is_exclusive {
            return [0; 3];
        }
        let memory = if capacity.memory == 0 { u64::MAX } else { capacity.memory - held.memory };
        [(capacity.cores - held.cores).into(), (capacity.gpus - held.gpus).into(), memory >> MEMORY_SHIFT]
    }

    #[inline]
    fn relevel(&mut self, node: NodeId, before: Amounts) {
        let after = self.free_on(node);
        (0..3).for_each(|resource| self.free[resource].change(node, before[resource], after[resource]));
        let is_empty = after[0] == u64::from(self.cores[node.index()]);
        if is_empty { self.empty.insert(node) } else { self.empty.remove(node) }
    }
}
