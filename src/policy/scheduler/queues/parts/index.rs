//! Waiting jobs, searched by size without a scan.

use super::front::{Front, Size};
use super::order::Place;
use crate::cluster::BitSet;

/// The places of one word of a [`BitSet`].
const BLOCK: usize = 64;

/// Each method takes the set of the places whose jobs wait.
pub struct Index {
    /// By place.
    sizes: Vec<Size>,
    /// A binary tree over the blocks of places, its root at 1. No job below a node is smaller than
    /// the node's front. Jobs that leave stay in the fronts until they mislead a search.
    fronts: Vec<Front>,
    blocks: usize,
}

impl Index {
    pub fn new(places: usize) -> Index {
        let blocks = (places / BLOCK + 1).next_power_of_two();
        Index { sizes: vec![Size::default(); places], fronts: vec![Front::default(); 2 * blocks], blocks }
    }

    #[inline]
    pub fn insert(&mut self, place: Place, size: Size) {
        self.sizes[place] = size;
        let mut node = self.blocks + place / BLOCK;
        while node > 0 && self.fronts[node].add(size) {
            node /= 2;
        }
    }

    #[inline]
    pub fn find(&mut self, waiting: &BitSet, from: Place, admits: impl Fn(Size) -> bool) -> Option<Place> {
        let near = waiting.in_word(from).find(|&place| admits(self.sizes[place]));
        near.or_else(|| self.find_after(waiting, from / BLOCK, &admits))
    }

    #[inline(never)]
    fn find_after(&mut self, waiting: &BitSet, block: usize, admits: &impl Fn(Size) -> bool) -> Option<Place> {
        let mut node = self.blocks + block;
        loop {
            // The next subtree to the right hangs from the nearest ancestor that is a left child.
            node >>= node.trailing_ones();
            if node == 0 {
                return None;
            }
            node += 1;
            if let Some(place) = self.find_below(waiting, node, admits) {
                return Some(place);
            }
        }
    }

    fn find_below(&mut self, waiting: &BitSet, node: usize, admits: &impl Fn(Size) -> bool) -> Option<Place> {
        if !self.fronts[node].sizes().any(admits) {
            return None;
        }
        let found = match node.checked_sub(self.blocks) {
            Some(block) => waiting.in_word(block * BLOCK).find(|&place| admits(self.sizes[place])),
            None => {
                self.find_below(waiting, 2 * node, admits).or_else(|| self.find_below(waiting, 2 * node + 1, admits))
            }
        };
        if found.is_none() {
            self.refresh(waiting, node);
        }
        found
    }

    fn refresh(&mut self, waiting: &BitSet, node: usize) {
        let mut front = std::mem::take(&mut self.fronts[node]);
        front.clear();
        let add = |size| _ = front.add(size);
        match node.checked_sub(self.blocks) {
            Some(block) => waiting.in_word(block * BLOCK).map(|place| self.sizes[place]).for_each(add),
            None => self.fronts[2 * node..2 * node + 2].iter().flat_map(Front::sizes).for_each(add),
        }
        self.fronts[node] = front;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Time, Trial};

    #[test]
    fn a_search_finds_what_a_scan_would() {
        const JOBS: usize = 1000;
        let mut index = Index::new(JOBS);
        let mut waiting = BitSet::empty(JOBS as u32);
        let mut list = vec![None; JOBS];
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        for _ in 0..20_000 {
            let [place, from, cores, time, free, spare, window] =
                [JOBS, JOBS, 200, 200, 60, 4, 60].map(|bound| stream.below(bound as u64) as usize);
            if list[place].take().is_some() {
                waiting.take(place as u32);
            } else {
                let size = Size { cores: cores as u32 + 1, time: Time::SECOND * time as i64 };
                waiting.add(place as u32);
                index.insert(place, *list[place].insert(size));
            }
            let admits = |size: Size| {
                size.cores <= free as u32 && (size.cores <= spare as u32 || size.time <= Time::SECOND * window as i64)
            };
            assert_eq!(index.find(&waiting, from, admits), (from..JOBS).find(|&place| list[place].is_some_and(admits)));
        }
    }
}
