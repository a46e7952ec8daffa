//! When the running jobs give up their nodes, by their time limits, and when a waiting job will then have room.

use super::need::Need;
use super::selection::Selector;
use crate::cluster::{Block, ByNode, Holding, Load, NodeSet, Slot};
use crate::model::{Platform, Time};
use std::ops::RangeInclusive;

/// Slurm looks for room after the jobs that end within this long, and then within twice as long each time.
const FIRST_STEP: Time = Time::from_micros(30_000_000);

/// The time of a release by a job that would be preempted.
const GONE: Time = Time::from_micros(i64::MIN / 2);

/// Those on one island.
pub struct Releases {
    /// Soonest first.
    list: Vec<Release>,
    /// The victims with which it was made; `None` once it is out of date.
    victims: Option<Vec<Slot>>,
    island: NodeSet,
    /// By node, while the list is made: what has been released so far.
    freed: Vec<Load>,
    /// The nodes on which the job in hand has room by the release at `next`, whether or not it may take them.
    pub ready: NodeSet,
    next: usize,
}

/// A running job.
#[derive(Clone, Copy)]
struct Ending {
    slot: Slot,
    time: Time,
    /// When the next job ends, anywhere on the machine.
    next: Time,
}

#[derive(Clone, Copy)]
struct Release {
    job: Ending,
    nodes: Block,
    /// What others still hold on its one node; `None` if its nodes are left empty.
    left: Option<Load>,
}

impl Releases {
    pub fn new(island: NodeSet, platform: &Platform) -> Releases {
        let freed = vec![Load::default(); platform.node_count() as usize];
        Releases { list: Vec::new(), victims: None, ready: island.clone(), island, freed, next: 0 }
    }

    /// Jobs have started or ended.
    pub fn forget(&mut self) {
        self.victims = None;
    }

    /// Brings the list up to date. The `victims`, in order of slot, are as good as gone.
    pub fn list(&mut self, by_node: &ByNode, victims: Vec<Slot>) {
        if self.victims.as_ref() == Some(&victims) {
            return;
        }
        self.list.clear();
        for &slot in &victims {
            self.add(Ending { slot, time: GONE, next: GONE }, by_node.holding_in(slot), by_node);
        }
        let mut others = by_node.timetable().filter(|(slot, _)| victims.binary_search(slot).is_err()).peekable();
        while let Some((slot, holding)) = others.next() {
            let next = others.peek().map_or(Time::NEVER, |(_, next)| next.due);
            self.add(Ending { slot, time: holding.due, next }, holding, by_node);
        }
        self.victims = Some(victims);
    }

    #[inline]
    fn add(&mut self, job: Ending, holding: &Holding, by_node: &ByNode) {
        if !holding.parts.first().is_some_and(|&(node, _)| self.island.contains(node)) {
            return;
        }
        if let Some(blocks) = by_node.whole_nodes(holding) {
            return self.list.extend(blocks.iter().map(|&nodes| Release { job, nodes, left: None }));
        }
        let mut emptied: Option<Block> = None;
        for (node, part) in &holding.parts {
            let mut left = by_node.all_held()[node.index()];
            if left.cores > part.cores {
                let freed = &mut self.freed[node.index()];
                freed.change(part, true);
                left.change(freed, false);
                if left.cores > 0 {
                    self.list.push(Release { job, nodes: Block::of(*node), left: Some(left) });
                    continue;
                }
                *freed = Load::default();
            }
            if !emptied.as_mut().is_some_and(|block| block.join(*node)) {
                self.list.extend(emptied.replace(Block::of(*node)).map(|nodes| Release { job, nodes, left: None }));
            }
        }
        self.list.extend(emptied.map(|nodes| Release { job, nodes, left: None }));
    }

    /// Begins with another job. At first, `ready` may have a few nodes that fall just short.
    pub fn begin(&mut self, need: &Need, by_node: &ByNode) {
        self.ready.set_to(&need.suitable.nodes);
        by_node.keep_likely(&need.shape, need.least, &mut self.ready);
        self.next = 0;
    }

    /// Brings `ready` up to `time`, which may not be earlier than the last.
    #[inline]
    pub fn advance(&mut self, time: Time, need: &Need, by_node: &ByNode) {
        for release in self.list[self.next..].iter().take_while(|release| release.job.time <= time) {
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
    /// That is within the `span`, and at its start, which is now, only if the victims make the room.
    pub fn first_room<T>(
        &self,
        need: &Need,
        among: &NodeSet,
        span: RangeInclusive<Time>,
        selector: &mut Selector,
        by_node: &ByNode,
        choose: impl Fn(&mut Selector, &Need) -> Option<T>,
    ) -> Option<(Time, T)> {
        selector.room.fill(need, among, by_node);
        // A node may be counted more than once, but with too few there is no need to look.
        let mut most_nodes = selector.room.nodes.count();
        let now = *span.start();
        let mut batches = Batches::default();
        let mut start = now;
        let try_now = |selector: &mut Selector| {
            selector.room.nodes.intersect(among);
            selector.room.nodes.shares_at_least(need.nodes(), among).then(|| choose(selector, need))?
        };
        for release in self.list.iter().filter(|release| among.meets(release.nodes)) {
            if batches.begins_another(release.job)
                && most_nodes >= need.nodes()
                && let Some(shares) = try_now(selector)
            {
                return Some((start, shares));
            }
            // A job that is past its limit is about to end.
            start = if release.job.time == GONE { now } else { release.job.time.max(now + Time::SECOND) };
            if start > *span.end() {
                return None;
            }
            let node = release.nodes.first();
            match release.left.as_ref().map(|left| by_node.usable_beside(&need.shape, node, left)) {
                None => selector.room.add_empty(release.nodes),
                Some(cores) if cores >= need.least => selector.room.add((node, cores)),
                Some(_) => continue,
            }
            most_nodes += if release.left.is_some() { 1 } else { among.count_in(release.nodes) };
        }
        Some((start, try_now(selector)?))
    }
}

/// First the victims, then the jobs that end within [`FIRST_STEP`], and then within twice as long each time.
///
/// Slurm closes a batch if the next job anywhere on the machine ends too late for it. If that job is in time but on other
/// nodes, the batch takes in one more, however late.
#[derive(Default)]
struct Batches {
    last: Option<Ending>,
    /// What the steps count from, and the step under way.
    origin: Time,
    step: Time,
}

impl Batches {
    /// Whether `job`, which ends no earlier than the last, is the first of its batch.
    #[inline]
    fn begins_another(&mut self, job: Ending) -> bool {
        match self.last.replace(job) {
            Some(last) if last.slot == job.slot || job.time == GONE => false,
            Some(last) if last.time != GONE => {
                let is_closed = last.next > self.origin + self.step;
                while last.next > self.origin + self.step {
                    self.step = self.step * 2;
                }
                is_closed
            }
            _ => {
                self.origin = job.time.floor(FIRST_STEP) + FIRST_STEP;
                self.step = FIRST_STEP;
                true
            }
        }
    }
}
