//! One pending time for each of a set of ids.

use crate::model::Time;
use std::hint::select_unpredictable;

/// A tournament tree: setting or cancelling a time takes one pass from leaf to root, with no
/// branch for the processor to guess.
pub struct Timers {
    /// The earliest time below each node, and whose it is. The root is at 1, and the leaves are
    /// the second half.
    tree: Vec<(i64, usize)>,
}

const UNSET: i64 = Time::NEVER.micros();

impl Timers {
    pub fn new() -> Timers {
        Timers { tree: vec![(UNSET, 0); 2] }
    }

    /// The earliest time; [`Time::NEVER`] with none.
    #[inline]
    pub fn next(&self) -> Time {
        Time::from_micros(self.tree[1].0)
    }

    pub fn get(&self, id: usize) -> Option<Time> {
        self.tree
            .get(self.tree.len() / 2 + id)
            .filter(|&&(time, _)| time != UNSET)
            .map(|&(time, _)| Time::from_micros(time))
    }

    /// A time past the horizon is set to the horizon.
    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        if id >= self.tree.len() / 2 {
            self.grow(id);
        }
        self.update(id, time.min(Time::HORIZON).micros());
    }

    #[inline]
    pub fn cancel(&mut self, id: usize) {
        if id < self.tree.len() / 2 {
            self.update(id, UNSET);
        }
    }

    /// Takes an id whose time has come, the lowest first.
    #[inline]
    pub fn pop(&mut self, now: Time) -> Option<usize> {
        let id = (self.next() <= now).then_some(self.tree[1].1)?;
        self.update(id, UNSET);
        Some(id)
    }

    #[inline]
    fn update(&mut self, mut id: usize, mut time: i64) {
        let mut node = self.tree.len() / 2 + id;
        while node > 1 {
            self.tree[node] = (time, id);
            let (rival_time, rival) = self.tree[node ^ 1];
            // A rival on the left wins a tie.
            let loses = rival_time - ((node % 2) as i64) < time;
            (time, id) = (select_unpredictable(loses, rival_time, time), select_unpredictable(loses, rival, id));
            node /= 2;
        }
        self.tree[1] = (time, id);
    }

    #[cold]
    fn grow(&mut self, id: usize) {
        let (old, leaves) = (self.tree.len() / 2, (id + 1).next_power_of_two());
        let mut tree = vec![(UNSET, 0); 2 * leaves];
        tree[leaves..leaves + old].copy_from_slice(&self.tree[old..]);
        for node in (1..leaves).rev() {
            tree[node] = tree[2 * node].min(tree[2 * node + 1]);
        }
        self.tree = tree;
    }
}
