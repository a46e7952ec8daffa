//! When the running jobs give up their nodes, by their time limits, and when a waiting job will then have room.

use super::selection::{Need, Selector};
use crate::cluster::{Block, ByNode, Load, NodeSet, Shares, Slot};
use crate::model::{NodeId, Platform, Time};

/// Slurm looks for room after the jobs that end within this long, and then within twice as long each time.
const FIRST_STEP: Time = Time::from_micros(30_000_000);

/// The time of a release by a job that would be preempted.
const GONE: Time = Time::from_micros(i64::MIN / 2);

/// It is kept between passes only to save allocating it.
pub struct Releases {
    /// Soonest first.
    list: Vec<Release>,
    /// By node, while the list is made.
    held: Vec<Load>,
    /// The nodes on which the job in hand has room by the release at `next`, whether or not it may take them.
    pub ready: NodeSet,
    next: usize,
    /// For choosing nodes: those that are empty by then, and by node the cores that the job can have on the others.
    emptied: NodeSet,
    cores: Vec<u32>,
    candidates: NodeSet,
}

#[derive(Clone, Copy)]
struct Release {
    time: Time,
    nodes: Block,
    /// What others still hold on its one node; `None` if its nodes are left empty.
    left: Option<Load>,
}

impl Releases {
    pub fn new(platform: &Platform) -> Releases {
        let count = platform.node_count();
        let none = NodeSet::new(count, []);
        Releases {
            list: Vec::new(),
            held: vec![Load::default(); count as usize],
            ready: none.clone(),
            next: 0,
            emptied: none.clone(),
            cores: vec![0; count as usize],
            candidates: none,
        }
    }

    /// Lists them anew. The `victims`, in order of slot, are as good as gone.
    pub fn list(&mut self, by_node: &ByNode, victims: &[Slot]) {
        self.list.clear();
        self.held.copy_from_slice(by_node.all_held());
        let gone = victims.iter().map(|&slot| (GONE, by_node.holding_in(slot)));
        let others = by_node.timetable().filter(|(slot, _)| victims.binary_search(slot).is_err());
        for (time, holding) in gone.chain(others.map(|(_, holding)| (holding.due, holding))) {
            for (node, part) in &holding.parts {
                let held = &mut self.held[node.index()];
                held.change(part, false);
                let left = Some(*held).filter(|held| held.cores > 0);
                let last =
                    self.list.last_mut().filter(|last| last.time == time && last.left.is_none() && left.is_none());
                if !last.is_some_and(|last| last.nodes.join(*node)) {
                    self.list.push(Release { time, nodes: Block::of(*node), left });
                }
            }
        }
    }

    /// Begins with another job. At first, `ready` may have a few nodes that fall just short.
    pub fn begin(&mut self, need: &Need, by_node: &ByNode) {
        self.ready.set_to(&need.suitable);
        by_node.keep_likely(&need.shape, need.least, &mut self.ready);
        self.next = 0;
    }

    /// Brings `ready` up to `time`, which may not be earlier than the last.
    #[inline]
    pub fn advance(&mut self, time: Time, need: &Need, by_node: &ByNode) {
        for release in self.list[self.next..].iter().take_while(|release| release.time <= time) {
            if release
                .left
                .is_none_or(|left| by_node.usable_beside(&need.shape, release.nodes.first(), &left) >= need.least)
            {
                self.ready.insert_all(release.nodes);
            }
            self.next += 1;
        }
    }

    /// When and where the job first has room `among` these nodes, as Slurm finds it: after whole batches of ends.
    /// That is `now` only if the victims make the room.
    pub fn first_room(
        &mut self,
        need: &Need,
        among: &NodeSet,
        now: Time,
        selector: &mut Selector,
        by_node: &ByNode,
    ) -> Option<(Time, Shares)> {
        self.emptied.clear();
        self.candidates.clear();
        for (node, cores) in by_node.with_room(&need.shape, need.least, among) {
            self.candidates.insert(node);
            self.cores[node.index()] = cores;
        }
        let mut releases = self.list.iter().filter(|release| among.meets(release.nodes)).peekable();
        // The first two batches are nothing, and then the victims.
        let mut batch_ends = [GONE - Time::TICK, GONE].into_iter();
        let mut first_end = None;
        let mut step = FIRST_STEP;
        let mut start = now;
        loop {
            let batch_end = match batch_ends.next() {
                Some(end) => end,
                None => {
                    let next = releases.peek()?.time;
                    let first_end = *first_end.get_or_insert(next.floor(FIRST_STEP) + FIRST_STEP);
                    while first_end + step < next {
                        step = step * 2;
                    }
                    first_end + step
                }
            };
            while let Some(release) = releases.next_if(|release| release.time <= batch_end) {
                let node = release.nodes.first();
                match release.left.map(|left| by_node.usable_beside(&need.shape, node, &left)) {
                    None => self.emptied.insert_all(release.nodes),
                    Some(cores) => self.cores[node.index()] = cores,
                }
                if release.left.is_none() || self.cores[node.index()] >= need.least {
                    self.candidates.insert_all(release.nodes);
                }
                // A job that is past its limit is about to end.
                start = if first_end.is_some() { release.time.max(now + Time::SECOND) } else { now };
            }
            if self.candidates.shares_at_least(need.nodes(), among) {
                self.candidates.intersect(among);
                let cores = |node: NodeId| match self.emptied.contains(node) {
                    true => by_node.usable_beside(&need.shape, node, &Load::default()),
                    false => self.cores[node.index()],
                };
                if let Some(shares) = selector.choose(need, self.candidates.iter().map(|node| (node, cores(node)))) {
                    return Some((start, shares));
                }
            }
        }
    }
}
