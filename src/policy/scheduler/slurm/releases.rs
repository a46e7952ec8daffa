//! When the running jobs give up their nodes, by their time limits, and when a waiting job will then have room.

use super::batches::{Batch, batches};
use super::emptying::Emptying;
use super::need::Need;
use super::selection::Selector;
use crate::cluster::{Block, ByNode, Holding, Load, NodeSet, Slot};
use crate::model::{Platform, Time};
use std::cell::OnceCell;
use std::ops::RangeInclusive;

/// The time of a release by a job that would be preempted.
const GONE: Time = Time::from_micros(i64::MIN / 2);

/// Those on one island.
pub struct Releases {
    /// Soonest first.
    list: Vec<Release>,
    /// The victims with which it was made; `None` once it is out of date.
    victims: Option<Vec<Slot>>,
    /// Made when the first job that takes whole nodes is planned.
    emptying: OnceCell<Emptying>,
    island: NodeSet,
    /// By node, while the list is made: what has been released so far.
    freed: Vec<Load>,
    /// The nodes on which the job in hand has room by the release at `next`, whether or not it may take them.
    pub ready: NodeSet,
    next: usize,
}

/// A running job.
#[derive(Clone, Copy)]
pub struct Ending {
    pub slot: Slot,
    pub time: Time,
    /// When the next job ends, anywhere on the machine.
    pub next: Time,
}

#[derive(Clone, Copy)]
pub struct Release {
    pub job: Ending,
    pub nodes: Block,
    /// What others still hold on its one node; `None` if its nodes are left empty.
    pub left: Option<Load>,
}

impl Releases {
    pub fn new(island: NodeSet, platform: &Platform) -> Releases {
        let freed = vec![Load::default(); platform.node_count() as usize];
        Releases {
            list: Vec::new(),
            victims: None,
            emptying: OnceCell::new(),
            ready: island.clone(),
            island,
            freed,
            next: 0,
        }
    }

    /// Jobs have started or ended.
    pub fn forget(&mut self) {
        self.victims = None;
    }

    /// Brings the list up to date. The `victims`, in order of slot, are as good as gone.
    pub fn list(&mut self, by_node: &ByNode, victims: Vec<Slot>) {
        if self.victims.as_ref().is_some_and(|known| known.iter().eq(&victims)) {
            return;
        }
        self.list.clear();
        self.emptying.take();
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

    /// Adds to `ready` the nodes that have room by `time`.
    #[inline]
    pub fn advance(&mut self, time: Time, need: &Need, by_node: &ByNode) {
        let begun = self.next;
        self.next += self.list[begun..].partition_point(|release| release.job.time <= time);
        if need.takes_whole_nodes() {
            let emptying = self.emptying.get_or_init(|| Emptying::new(&by_node.empty, &self.list));
            return emptying.after(&self.list[..self.next], &mut self.ready);
        }
        for release in &self.list[begun..self.next] {
            let usable = |left| by_node.usable_beside(&need.shape, release.nodes.first(), left);
            if release.left.as_ref().is_none_or(|left| usable(left) >= need.least) {
                self.ready.insert_all(release.nodes);
            }
        }
    }

    /// When and where the job first has room `among` these nodes, as Slurm finds it: after whole batches of ends.
    /// That is within the `span`, which starts now.
    pub fn first_room<T>(
        &self,
        need: &Need,
        among: &NodeSet,
        span: RangeInclusive<Time>,
        selector: &mut Selector,
        by_node: &ByNode,
        choose: impl Fn(&mut Selector, &Need) -> Option<T>,
    ) -> Option<(Time, T)> {
        let now = *span.start();
        let of_victims = self.list.partition_point(|release| release.job.time == GONE);
        let at_once = [0].into_iter().chain((of_victims > 0).then_some(of_victims)).map(|end| Batch { time: now, end });
        // A job that is past its limit is about to end.
        let later = batches(&self.list, of_victims, among)
            .map(|batch| Batch { time: batch.time.max(now + Time::SECOND), ..batch });
        let mut in_time = at_once.chain(later).take_while(|batch| batch.time <= *span.end());
        let try_room = |selector: &mut Selector, time: Time| {
            selector.room.nodes.intersect(among);
            selector.room.nodes.shares_at_least(need.nodes(), among).then(|| Some((time, choose(selector, need)?)))?
        };
        if need.takes_whole_nodes() {
            let emptying = self.emptying.get_or_init(|| Emptying::new(&by_node.empty, &self.list));
            let least = emptying.least_releases(need.nodes(), among);
            return in_time.filter(|batch| batch.end >= least).find_map(|batch| {
                selector.room.fill_with_empty(|nodes| emptying.after(&self.list[..batch.end], nodes));
                try_room(selector, batch.time)
            });
        }
        selector.room.fill(need, among, by_node);
        let mut done = 0;
        in_time.find_map(|batch| {
            for release in self.list[done..batch.end].iter().filter(|release| among.meets(release.nodes)) {
                let node = release.nodes.first();
                match release.left.as_ref().map(|left| by_node.usable_beside(&need.shape, node, left)) {
                    None => selector.room.add_empty(release.nodes),
                    Some(cores) if cores >= need.least => selector.room.add((node, cores)),
                    Some(_) => {}
                }
            }
            done = batch.end;
            try_room(selector, batch.time)
        })
    }
}
