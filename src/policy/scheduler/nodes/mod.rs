//! Schedulers that bind each job to a node when it becomes ready. It then waits in that node's queue.

pub mod aco;
pub mod finish_time;
pub mod response_time;

use super::{Scheduler, rank_by_time, surplus};
use crate::model::{JobId, NodeId, Time};
use crate::policy::{Briefing, View};
use std::cmp::Reverse;
use std::collections::BTreeSet;

trait Chooser {
    /// One of the [`candidates`] for `job`, if there is any.
    fn choose(&mut self, job: JobId, nodes: &[Backlog], view: &View) -> Option<NodeId>;

    fn changed(&mut self, _node: NodeId, _backlog: &Backlog, _view: &View) {}

    fn rank(&mut self, job: JobId, node: NodeId, view: &View) -> Option<f64> {
        rank_by_time(job, node, view)
    }
}

/// What one node has to do. Times are microseconds, as floats for quick comparing.
#[derive(Clone, Copy, Default)]
struct Backlog {
    /// 0 while the node takes no work.
    cores: u32,
    idle: u32,
    /// The cores of its running main copies, and the sum over those of when each is due.
    busy: u32,
    due: f64,
    /// The cores that its queued jobs need, and their core time.
    queued: u64,
    queued_work: f64,
}

impl Backlog {
    /// Jobs for each core.
    fn load(&self) -> f64 {
        (self.queued + u64::from(self.busy)) as f64 / f64::from(self.cores.max(1))
    }

    /// Nothing if the job can start at once; else the time for all the node's cores to do what it has.
    fn wait(&self, width: u32, now: Time) -> f64 {
        if self.queued + u64::from(self.busy + width) <= self.cores.into() {
            return 0.0;
        }
        (self.queued_work + (self.due - f64::from(self.busy) * now.micros() as f64).max(0.0)) / f64::from(self.cores)
    }

    /// Whether the job would have to wait or evict a copy.
    fn is_crowded(&self, width: u32) -> bool {
        self.queued + u64::from(width) > self.idle.into()
    }
}

struct NodeQueues<C> {
    chooser: C,
    backlogs: Vec<Backlog>,
    /// Each job with the computing that its node expects of it.
    queues: Vec<BTreeSet<(JobId, Time)>>,
    unplaced: Vec<JobId>,
    /// Jobs that no node could take. They are tried again when one opens.
    stranded: Vec<JobId>,
    /// Nodes that may be able to start a job.
    to_dispatch: Vec<NodeId>,
}

fn build(chooser: impl Chooser + 'static, briefing: &Briefing) -> Box<dyn Scheduler> {
    let nodes = briefing.platform.node_count() as usize;
    Box::new(NodeQueues {
        chooser,
        backlogs: vec![Backlog::default(); nodes],
        queues: vec![BTreeSet::new(); nodes],
        unplaced: Vec::new(),
        stranded: Vec::new(),
        to_dispatch: Vec::new(),
    })
}

impl<C: Chooser> NodeQueues<C> {
    fn refresh(&mut self, node: NodeId, view: &View) {
        let backlog = &mut self.backlogs[node.index()];
        if !view.is_open(node) {
            self.unplaced.extend(std::mem::take(&mut self.queues[node.index()]).into_iter().map(|(job, _)| job));
            *backlog = Backlog::default();
            return;
        }
        if backlog.cores == 0 {
            self.unplaced.append(&mut self.stranded);
        }
        *backlog = Backlog {
            cores: view.platform().node(node).cores,
            idle: view.idle_on(node),
            busy: 0,
            due: 0.0,
            ..*backlog
        };
        for (booking, cores) in view.mains_on(node) {
            backlog.busy += cores;
            backlog.due += f64::from(cores) * booking.due.micros() as f64;
        }
        self.chooser.changed(node, backlog, view);
        self.to_dispatch.push(node);
    }

    fn place(&mut self, job: JobId, view: &View) {
        let Some(node) = self.chooser.choose(job, &self.backlogs, view) else { return self.stranded.push(job) };
        let backlog = &mut self.backlogs[node.index()];
        let time = view.computing_on(job, node);
        backlog.queued += u64::from(view.width(job));
        backlog.queued_work += f64::from(view.width(job)) * time.micros() as f64;
        self.queues[node.index()].insert((job, time));
        self.chooser.changed(node, backlog, view);
        self.to_dispatch.push(node);
    }

    fn dispatch(&mut self, node: NodeId, view: &mut View) {
        while let Some(&(job, time)) = self.queues[node.index()].first().filter(|(job, _)| view.fits_on(*job, node)) {
            self.withdraw(node, job, time, view);
            view.start_at(job, node);
        }
    }

    fn withdraw(&mut self, node: NodeId, job: JobId, time: Time, view: &View) {
        let backlog = &mut self.backlogs[node.index()];
        self.queues[node.index()].remove(&(job, time));
        backlog.queued -= u64::from(view.width(job));
        backlog.queued_work -= f64::from(view.width(job)) * time.micros() as f64;
        self.chooser.changed(node, backlog, view);
    }

    fn share_out(&mut self, returned: usize, view: &View) {
        for (node, count) in surplus(self.queues.iter().map(BTreeSet::len).collect(), returned, view) {
            for (job, time) in self.queues[node.index()].iter().rev().take(count).copied().collect::<Vec<_>>() {
                self.withdraw(node, job, time, view);
                self.unplaced.push(job);
            }
        }
    }
}

impl<C: Chooser> Scheduler for NodeQueues<C> {
    fn enqueue(&mut self, job: JobId, _: &View) {
        self.unplaced.push(job);
    }

    fn pass(&mut self, view: &mut View) {
        let mut returned = 0;
        while let Some(node) = view.take_changed() {
            returned += usize::from(self.backlogs[node.index()].cores == 0 && view.is_open(node));
            self.refresh(node, view);
        }
        if returned > 0 {
            self.share_out(returned, view);
        }
        self.unplaced.sort_unstable_by_key(|&job| Reverse(job));
        while let Some(job) = self.unplaced.pop() {
            self.place(job, view);
        }
        while let Some(node) = self.to_dispatch.pop() {
            self.dispatch(node, view);
        }
    }

    fn clear(&mut self, view: &View) {
        for (node, (queue, backlog)) in view.platform().node_ids().zip(self.queues.iter_mut().zip(&mut self.backlogs)) {
            queue.clear();
            backlog.queued = 0;
            backlog.queued_work = 0.0;
            self.chooser.changed(node, backlog, view);
        }
        self.unplaced.clear();
        self.stranded.clear();
    }

    fn rank(&mut self, job: JobId, node: NodeId, view: &View) -> Option<f64> {
        self.chooser.rank(job, node, view)
    }
}

/// The nodes that can take `job`.
fn candidates<'n>(nodes: &'n [Backlog], job: JobId, view: &'n View) -> impl Iterator<Item = (NodeId, &'n Backlog)> {
    let width = view.width(job);
    let is_choosy = view.is_choosy(job);
    let takes = move |&(node, backlog): &(NodeId, &Backlog)| {
        width <= backlog.cores && (!is_choosy || view.could_fit_on(job, node))
    };
    (0..).map(NodeId).zip(nodes).filter(takes)
}
