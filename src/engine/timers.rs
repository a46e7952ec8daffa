//! One pending time for each of a set of ids.

use crate::model::Time;
use std::hint::select_unpredictable;

/// A tournament tree: setting or cancelling a time takes one walk from leaf to root, with no
/// branch for the processor to guess.
pub struct Timers {
    /// The earliest time below each node, and whose it is. The root is at 1, and the leaves are
    /// the second half.
    tree: Vec<(Time, usize)>,
    /// An id that has been [taken](Self::take), and is still in the tree.
    taken: Option<usize>,
}

/// Set on an id that shares its time with another.
const TIED: usize = 1 << (usize::BITS - 1);

impl Timers {
    pub fn new() -> Timers {
        Timers { tree: vec![(Time::NEVER, 0); 2], taken: None }
    }

    /// The earliest time; [`Time::NEVER`] with none.
    #[inline]
    pub fn next(&self) -> Time {
        debug_assert!(self.taken.is_none());
        self.tree[1].0
    }

    pub fn get(&self, id: usize) -> Option<Time> {
        let leaf = self.tree.get(self.tree.len() / 2 + id).filter(|_| self.taken != Some(id));
        leaf.map(|&(time, _)| time).filter(|&time| time != Time::NEVER)
    }

    /// A time past the horizon is set to the horizon.
    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        if self.taken.take_if(|taken| *taken == id).is_none() {
            self.settle();
            if id >= self.tree.len() / 2 {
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
            if self.tree[1].0 == now && self.tree[1].1 & TIED == 0 {
                return None;
            }
            self.settle();
        }
        let (time, id) = self.tree[1];
        self.taken = (time <= now).then_some(id & !TIED);
        self.taken
    }

    #[inline]
    pub fn settle(&mut self) {
        if let Some(id) = self.taken.take() {
            self.update(id, Time::NEVER);
        }
    }

    fn update(&mut self, id: usize, time: Time) {
        let tree = &mut self.tree[..];
        let (mut node, mut best) = (tree.len() / 2 + id, (time, id));
        while node > 1 {
            let rival = tree[node ^ 1];
            tree[node] = best;
            best = winner(best, rival);
            node /= 2;
        }
        tree[1] = best;
    }

    #[cold]
    fn grow(&mut self, id: usize) {
        let (old, leaves) = (self.tree.len() / 2, (id + 1).next_power_of_two());
        let mut tree = vec![(Time::NEVER, 0); 2 * leaves];
        tree[leaves..leaves + old].copy_from_slice(&self.tree[old..]);
        for node in (1..leaves).rev() {
            tree[node] = winner(tree[2 * node], tree[2 * node + 1]);
        }
        self.tree = tree;
    }
}

#[inline]
fn winner((time, id): (Time, usize), (rival_time, rival): (Time, usize)) -> (Time, usize) {
    let id = select_unpredictable(rival_time == time, id | TIED, id);
    (select_unpredictable(rival_time < time, rival_time, time), select_unpredictable(rival_time < time, rival, id))
}
