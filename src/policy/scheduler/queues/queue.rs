//! Waiting jobs in order, searched by size without a scan.

use super::front::{Front, Size};
use super::order::{Order, Place};
use crate::model::{JobId, Scenario};
use crate::policy::View;

const BLOCK: usize = 64;

pub struct Queue {
    order: Order,
    /// By place.
    sizes: Vec<Size>,
    /// A bit for each place whose job waits.
    waiting: Vec<u64>,
    /// A binary tree over the blocks of places, its root at 1. No job below a node is smaller than
    /// the node's front. Jobs that leave stay in the fronts until they mislead a search.
    fronts: Vec<Front>,
    /// No job waits before this place.
    head: Place,
    len: usize,
}

impl Queue {
    pub fn new(order: &str, scenario: &Scenario) -> Queue {
        let jobs = scenario.workload.jobs().len();
        let blocks = (jobs / BLOCK + 1).next_power_of_two();
        Queue {
            order: Order::named(order, scenario),
            sizes: vec![Size::default(); jobs],
            waiting: vec![0; blocks],
            fronts: vec![Front::default(); 2 * blocks],
            head: 0,
            len: 0,
        }
    }

    #[inline]
    pub fn push(&mut self, job: JobId, view: &View) {
        let place = self.order.place(job);
        self.insert(place, Size { cores: view.width(job), time: view.estimate_at_least(job) });
    }

    pub fn clear(&mut self) {
        while let Some(place) = self.find(self.head, |_| true) {
            self.head = place;
            self.remove(place);
        }
    }

    pub fn job(&self, place: Place) -> JobId {
        self.order.job(place)
    }

    #[inline]
    pub fn start(&mut self, place: Place, view: &mut View) {
        self.remove(place);
        view.start(self.job(place));
    }

    /// Starts jobs from the head until one does not fit, and returns that one's place. A job
    /// wider than all the cores that are up is passed over.
    #[inline]
    pub fn start_from_head<'a>(
        &mut self,
        view: &mut View<'a>,
        mut start: impl FnMut(&mut View<'a>, JobId),
    ) -> Option<Place> {
        while view.free_cores() > 0 {
            self.head = self.find(self.head, |_| true)?;
            let place =
                if view.could_fit(self.job(self.head)) { self.head } else { self.next_viable(self.head, view)? };
            if !view.fits(self.job(place)) {
                return Some(place);
            }
            self.remove(place);
            start(view, self.job(place));
        }
        None
    }

    /// The first job from place `from` on that is not to be passed over.
    pub fn next_viable(&mut self, mut from: Place, view: &View) -> Option<Place> {
        loop {
            let place = self.find(from, |size| size.cores <= view.up_cores())?;
            if view.could_fit(self.job(place)) {
                return Some(place);
            }
            from = place + 1;
        }
    }

    /// The first job from place `from` on that `admits` takes. If it takes a size, it must take
    /// every smaller one.
    #[inline]
    pub fn find(&mut self, from: Place, admits: impl Fn(Size) -> bool) -> Option<Place> {
        if self.len == 0 {
            return None;
        }
        let block = from / BLOCK;
        let rest = self.waiting[block] >> (from % BLOCK) << (from % BLOCK);
        places(block, rest).find(|&place| admits(self.sizes[place])).or_else(|| self.find_after(block, &admits))
    }

    #[inline(never)]
    fn find_after(&mut self, block: usize, admits: &impl Fn(Size) -> bool) -> Option<Place> {
        let mut node = self.waiting.len() + block;
        loop {
            // The next subtree to the right hangs from the nearest ancestor that is a left child.
            node >>= node.trailing_ones();
            if node == 0 {
                return None;
            }
            node += 1;
            if let Some(place) = self.find_below(node, admits) {
                return Some(place);
            }
        }
    }

    fn find_below(&mut self, node: usize, admits: &impl Fn(Size) -> bool) -> Option<Place> {
        if !self.fronts[node].sizes().any(admits) {
            return None;
        }
        let found = match node.checked_sub(self.waiting.len()) {
            Some(block) => places(block, self.waiting[block]).find(|&place| admits(self.sizes[place])),
            None => self.find_below(2 * node, admits).or_else(|| self.find_below(2 * node + 1, admits)),
        };
        if found.is_none() {
            self.refresh(node);
        }
        found
    }

    fn refresh(&mut self, node: usize) {
        let mut front = std::mem::take(&mut self.fronts[node]);
        front.clear();
        let add = |size| _ = front.add(size);
        match node.checked_sub(self.waiting.len()) {
            Some(block) => places(block, self.waiting[block]).map(|place| self.sizes[place]).for_each(add),
            None => self.fronts[2 * node..2 * node + 2].iter().flat_map(Front::sizes).for_each(add),
        }
        self.fronts[node] = front;
    }

    #[inline]
    fn insert(&mut self, place: Place, size: Size) {
        self.sizes[place] = size;
        self.waiting[place / BLOCK] |= 1 << (place % BLOCK);
        self.head = self.head.min(place);
        self.len += 1;
        let mut node = self.waiting.len() + place / BLOCK;
        while node > 0 && self.fronts[node].add(size) {
            node /= 2;
        }
    }

    #[inline]
    fn remove(&mut self, place: Place) {
        self.waiting[place / BLOCK] &= !(1 << (place % BLOCK));
        self.len -= 1;
    }
}

/// The places of `block` whose bits are set.
#[inline]
fn places(block: usize, mut bits: u64) -> impl Iterator<Item = Place> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(block * BLOCK + bit as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Job, Node, Platform, Purpose, Time, Trial, Workload};

    #[test]
    fn a_search_finds_what_a_scan_would() {
        const JOBS: usize = 1000;
        let workload = Workload::independent(vec![Job::new(Time::ZERO, Time::ZERO, 1); JOBS]);
        let platform = Platform::new([(1, Node::new(1, 1.0))]).unwrap();
        let (mut queue, mut list) = (Queue::new("submit", &Scenario::new(&platform, &workload)), vec![None; JOBS]);
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        for _ in 0..20_000 {
            let [place, from, cores, time, free, spare, window] =
                [JOBS, JOBS, 200, 200, 60, 4, 60].map(|bound| stream.below(bound as u64) as usize);
            if list[place].take().is_some() {
                queue.remove(place);
            } else {
                let size = Size { cores: cores as u32 + 1, time: Time::SECOND * time as i64 };
                queue.insert(place, *list[place].insert(size));
            }
            let admits = |size: Size| {
                size.cores <= free as u32 && (size.cores <= spare as u32 || size.time <= Time::SECOND * window as i64)
            };
            assert_eq!(queue.find(from, admits), (from..JOBS).find(|&place| list[place].is_some_and(admits)));
        }
    }
}
