//! One pending time for each of a set of ids.

use crate::model::Time;
use prefetch_index::prefetch_index;
use std::hint::select_unpredictable;

/// A tournament tree: setting or cancelling a time takes one walk from leaf to root, with no
/// branch for the processor to guess. Of equal times the lowest id comes first, in whatever order they were set.
pub struct Timers {
    /// Node `n` is side `n % 2` of match `n / 2`. The root is node 1, and the leaves are the second half.
    matches: Vec<Match>,
    /// An id that has been [taken](Self::take), and is still in the tree.
    taken: Option<usize>,
}

/// The earliest time below a node, and whose it is.
type Entry = (Time, usize);

/// Aligned, so that it lies in one cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Match {
    times: [Time; 2],
    ids: [usize; 2],
}

impl Match {
    #[inline]
    fn side(&self, node: usize) -> Entry {
        (self.times[node % 2], self.ids[node % 2])
    }

    #[inline]
    fn enter(&mut self, node: usize, entry: Entry) {
        (self.times[node % 2], self.ids[node % 2]) = entry;
    }
}

const VACANT: Match = Match { times: [Time::NEVER; 2], ids: [0; 2] };
/// Set on an id that shares its time with another.
const TIED: usize = 1 << (usize::BITS - 1);
/// A tree of fewer ids stays in the processor's cache.
const CACHED: usize = 4096;

impl Timers {
    pub fn new() -> Timers {
        Timers { matches: vec![VACANT], taken: None }
    }

    /// The earliest time; [`Time::NEVER`] with none.
    #[inline]
    pub fn next(&self) -> Time {
        debug_assert!(self.taken.is_none());
        self.node(1).0
    }

    pub fn get(&self, id: usize) -> Option<Time> {
        let time = (id < self.leaves() && self.taken != Some(id)).then(|| self.node(self.leaves() + id).0);
        time.filter(|&time| time != Time::NEVER)
    }

    /// A time past the horizon is set to the horizon.
    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        if self.taken.take_if(|taken| *taken == id).is_none() {
            self.settle();
            if id >= self.leaves() {
                self.grow(id);
            }
        }
        self.update(id, time.min(Time::HORIZON));
    }

    pub fn cancel(&mut self, id: usize) {
        if self.get(id).is_some() {
            self.settle();
            self.update(id, Time::NEVER);
        }
    }

    /// Takes an id whose time has come.
    #[inline]
    pub fn pop(&mut self, now: Time) -> Option<usize> {
        let id = self.take(now);
        self.settle();
        id
    }

    /// As [`pop`](Self::pop), for an id that is likely to be set again at once, so that one walk
    /// serves both. [`settle`](Self::settle) must come before [`next`](Self::next).
    #[inline]
    pub fn take(&mut self, now: Time) -> Option<usize> {
        if self.taken.is_some() {
            if self.node(1).0 == now && self.node(1).1 & TIED == 0 {
                return None;
            }
            self.settle();
        }
        let (time, id) = self.node(1);
        self.taken = (time <= now).then_some(id & !TIED);
        self.taken
    }

    #[inline]
    pub fn settle(&mut self) {
        if let Some(id) = self.taken.take() {
            self.update(id, Time::NEVER);
        }
    }

    /// In a tree too large for the cache: an id whose time comes soon after that of `id` did.
    /// Asks for the memory that setting it will touch.
    #[inline]
    pub fn upcoming(&self, id: usize) -> Option<usize> {
        let leaves = Some(self.leaves()).filter(|&leaves| leaves >= CACHED)?;
        // The earliest in the sixty-fourth of the tree that has just changed.
        let soon = self.node((leaves + id) >> (leaves / 64).ilog2()).1 & !TIED;
        (1..9).for_each(|level| prefetch_index(&self.matches, (leaves + soon) >> level));
        Some(soon)
    }

    #[inline]
    fn leaves(&self) -> usize {
        self.matches.len()
    }

    #[inline]
    fn node(&self, node: usize) -> Entry {
        self.matches[node / 2].side(node)
    }

    fn update(&mut self, id: usize, time: Time) {
        let mut node = self.leaves() + id;
        let mut best = (time, id);
        while node > 1 {
            let game = &mut self.matches[node / 2];
            game.enter(node, best);
            best = winner(best, game.side(!node), node % 2 == 1);
            node /= 2;
        }
        self.matches[0].enter(1, best);
    }

    #[cold]
    fn grow(&mut self, id: usize) {
        let mut grown = Timers { matches: vec![VACANT; (id + 1).next_power_of_two()], taken: None };
        let leaves = grown.leaves();
        for node in (1..leaves + self.leaves()).rev() {
            let entry = match node.checked_sub(leaves) {
                Some(id) => self.node(self.leaves() + id),
                None => winner(grown.node(2 * node), grown.node(2 * node + 1), false),
            };
            grown.matches[node / 2].enter(node, entry);
        }
        *self = grown;
    }
}

#[inline]
fn winner((time, id): Entry, (rival_time, rival): Entry, rival_is_lower: bool) -> Entry {
    let is_tie = rival_time == time;
    let rival_wins = (rival_time < time) | (is_tie & rival_is_lower);
    let id = select_unpredictable(rival_wins, rival, id) | select_unpredictable(is_tie, TIED, 0);
    (select_unpredictable(rival_time < time, rival_time, time), id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_times_come_in_order_of_id() {
        for order in [[0, 1, 2, 5, 9], [9, 5, 2, 1, 0], [2, 9, 0, 5, 1]] {
            let mut timers = Timers::new();
            for id in order {
                timers.set(id, Time::SECOND);
            }
            let taken: Vec<_> = std::iter::from_fn(|| timers.take(Time::SECOND)).collect();
            assert_eq!(taken, [0, 1, 2, 5, 9]);
        }
    }
}
