//! Slurm's main scheduler. It starts jobs in order, and stops in each partition at the first that lacks room.

use super::controller::{Controller, Tried};
use super::queue::Queue;
use crate::policy::View;

/// Looks at up to `depth` jobs after the first. Returns whether that was all that could matter.
pub fn run(queue: &mut Queue, depth: u32, controller: &mut Controller, view: &mut View) -> bool {
    let Some(by_node) = view.by_node() else { return true };
    // The nodes of a partition that has stopped are kept for its first job.
    let mut available = by_node.open.clone();
    let mut among = available.clone();
    let mut has_stopped = vec![false; by_node.shapes.queues()];
    let mut seen_by_partition = vec![0; has_stopped.len()];
    let mut seen = 0;
    // The front of the queue, up to the last entry that has had a job started.
    let mut front = 0;
    // How many entries are still to come in each partition, and in all those that have not stopped.
    let mut to_come = queue.lengths.clone();
    let mut all_to_come = queue.entries.len();
    // An entry of a stopped partition matters only if it asks for a reservation, or counts towards `depth`.
    let may_end_early = queue.with_reservation == 0 && depth == u32::MAX;
    'queue: for (place, entry) in queue.entries.iter_mut().enumerate() {
        if may_end_early && all_to_come == 0 {
            break;
        }
        let partition = entry.need.shape.queue;
        if !has_stopped[partition] {
            to_come[partition] -= 1;
            all_to_come -= 1;
        }
        while !entry.tasks.is_empty() {
            seen_by_partition[partition] += 1;
            if seen_by_partition[partition] > controller.site.scheduling.partition_depth {
                break;
            }
            seen += 1;
            if seen - 1 > depth {
                break 'queue;
            }
            let is_in_reservation = entry.is_in_reservation(controller, view.now());
            if (has_stopped[partition] && !is_in_reservation)
                || !controller.limits.allow(entry.class, &entry.need.resources)
            {
                break;
            }
            let Some(by_node) = view.by_node() else { break };
            let task = entry.tasks[0];
            let reservation = &controller.classes.all[entry.class].reservation;
            among.set_to(&entry.need.suitable.nodes);
            controller.reservations.restrict(&mut among, reservation, view.now()..view.now() + task.time_limit);
            // A job that only a reservation keeps from ever fitting holds nobody up.
            let is_reserved = !controller.site.reservations.is_empty() && among != entry.need.suitable.nodes;
            if is_reserved && among.count() < entry.need.nodes() {
                break;
            }
            among.intersect(if is_in_reservation { &by_node.open } else { &available });
            match controller.try_start(task.job, &entry.need, &among, view) {
                Tried::Started => {
                    entry.tasks.pop_front();
                    front = place + 1;
                }
                Tried::NoRoom if !is_in_reservation && entry.holds_others_up(controller, view.now()) => {
                    has_stopped[partition] = true;
                    all_to_come -= to_come[partition];
                    view.shapes().into_iter().for_each(|shapes| available.subtract(shapes.queue_nodes(partition)));
                    break;
                }
                Tried::NoRoom | Tried::OverLimit => break,
            }
        }
    }
    queue.tidy(front);
    seen.saturating_sub(1) <= depth
}
