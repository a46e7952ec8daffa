//! Which waiting jobs start, and where. There are three families: those with one queue, those
//! with a queue at each node, and those that plan ahead. Slurm's stands beside them.

mod nodes;
mod plans;
mod queues;
mod slurm;

use super::{Axis, Choice, Count, Number, Param, View};
use crate::model::{JobId, NodeId, Platform};
use queues::parts::{ORDER, OrderBy};
use std::collections::BinaryHeap;

/// The built-in schedulers.
pub const AXIS: Axis<dyn Scheduler> = Axis {
    name: "scheduler",
    about: "Which waiting jobs start, and where.",
    policies: &[
        &queues::fcfs::SPEC,
        &queues::easy::SPEC,
        &queues::conservative::SPEC,
        &queues::priority::SPEC,
        &queues::available_cpu::SPEC,
        &queues::random::SPEC,
        &nodes::response_time::SPEC,
        &nodes::finish_time::SPEC,
        &nodes::aco::SPEC,
        &plans::heft::SPEC,
        &plans::cpop::SPEC,
        &plans::abifts::SPEC,
        &queues::icos::SPEC,
        &slurm::SPEC,
    ],
    shared: &[&MIN_CPU, &MIN_MEMORY, &SPARES],
};

const MIN_CPU: Param<Number> = Param {
    name: "min_cpu",
    about: "A node gets work only while local load leaves this share of its CPU",
    kind: Number(0.0, 1.0),
    default: "0",
};

const MIN_MEMORY: Param<Number> = Param { name: "min_memory", about: "The same for its memory", ..MIN_CPU };

pub(crate) const SPARES: Param<Count> = Param {
    name: "spares",
    about: "Nodes kept idle for running jobs that lose one",
    kind: Count(0, Platform::MAX_NODES),
    default: "0",
};

/// The least shares of CPU and memory with which `scheduler` admits a node.
pub(crate) fn admission(scheduler: &Choice<dyn Scheduler>) -> (f64, f64) {
    (scheduler.get(&MIN_CPU), scheduler.get(&MIN_MEMORY))
}

/// The name of Slurm's own scheduler.
pub(crate) const SLURM: &str = slurm::SPEC.name;

/// Whether `scheduler` needs the books by node, whatever the jobs ask for.
pub(crate) fn goes_by_node(scheduler: &Choice<dyn Scheduler>) -> bool {
    scheduler.name() == SLURM || scheduler.get(&ORDER) == OrderBy::FairShare
}

/// A scheduling policy. It keeps the waiting jobs, and starts them through the [`View`].
pub trait Scheduler {
    /// `job` is ready to start: its parents have completed, or a failure has interrupted it.
    fn enqueue(&mut self, job: JobId, view: &View);

    /// Starts jobs through the view. Called after each instant's events, while a manager is up.
    fn pass(&mut self, view: &mut View);

    /// The manager has lost every job that it knew of.
    fn clear(&mut self, view: &View);

    /// `job` has been submitted, and waits for parents.
    fn announce(&mut self, _job: JobId, _view: &View) {}

    /// `job`, which was announced or started, has `completed` or will never run again.
    fn ended(&mut self, _job: JobId, _completed: bool, _view: &View) {}

    /// How well an idle node suits an extra copy of `job`, less being better; `None` if not at all.
    fn rank(&mut self, _job: JobId, node: NodeId, _view: &View) -> Option<f64> {
        Some(node.0.into())
    }
}

/// The rank of a scheduler that keeps a job on one node, and prefers the quickest.
fn rank_by_time(job: JobId, node: NodeId, view: &View) -> Option<f64> {
    (view.idle_on(node) >= view.width(job) && view.could_fit_on(job, node))
        .then(|| (view.data_wait(job, node) + view.computing_on(job, node)).secs())
}

/// Nodes have `returned`, and would stand idle beside the others' queues. Gives how many jobs to
/// take from the back of each of those, the longest first, so that they can have an even share.
fn surplus(mut lengths: Vec<usize>, returned: usize, view: &View) -> Vec<(NodeId, usize)> {
    let open = view.platform().node_ids().filter(|&node| view.is_open(node)).count().max(1);
    let wanted = lengths.iter().sum::<usize>().div_ceil(open) * returned;
    let mut longest: BinaryHeap<(usize, usize)> =
        lengths.iter().copied().zip(0..).filter(|&(length, _)| length > 0).collect();
    lengths.fill(0);
    for _ in 0..wanted {
        let Some((length, node)) = longest.pop() else { break };
        lengths[node] += 1;
        longest.extend((length > 1).then_some((length - 1, node)));
    }
    view.platform().node_ids().zip(lengths).filter(|&(_, count)| count > 0).collect()
}
