//! Slurm does not look for room after each job that will end, but after whole batches of them.
//!
//! It takes the jobs that end within [`FIRST_STEP`], and then within twice as long each time. It closes a batch if the next job
//! anywhere on the machine ends too late for it. If that job is in time but on other nodes, the batch takes in one more, however late.

use super::releases::Release;
use crate::cluster::NodeSet;
use crate::model::Time;

const FIRST_STEP: Time = Time::from_micros(30_000_000);

#[derive(Clone, Copy)]
pub struct Batch {
    /// When its last job ends.
    pub time: Time,
    /// The place in the list that follows that job.
    pub end: usize,
}

/// The batches of the releases from place `from` on, for a job that may take the nodes `among`.
pub fn batches<'a>(list: &'a [Release], mut from: usize, among: &'a NodeSet) -> impl Iterator<Item = Batch> + 'a {
    let counts = |place: &usize| among.meets(list[*place].nodes);
    let mut origin = None;
    let mut step = FIRST_STEP;
    // When the job after the last batch ends.
    let mut after_last = Time::ZERO - Time::NEVER;
    std::iter::from_fn(move || {
        let first = (from..list.len()).find(counts)?;
        let origin = *origin.get_or_insert_with(|| list[first].job.time.floor(FIRST_STEP) + FIRST_STEP);
        while after_last > origin + step {
            step = step * 2;
        }
        let closing = first + list[first..].partition_point(|release| release.job.next <= origin + step);
        let last = (closing..list.len()).find(counts).or_else(|| (first..closing).rfind(counts))?;
        let job = list[last].job;
        from = last + list[last..].iter().take_while(|release| release.job.slot == job.slot).count();
        after_last = job.next;
        Some(Batch { time: job.time, end: from })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Block;
    use crate::model::{NodeId, Purpose, Trial};
    use crate::policy::scheduler::slurm::releases::Ending;

    #[test]
    fn batches_are_those_found_job_by_job() {
        let mut dice = Trial::default().stream(Purpose::Graph, 0);
        for _ in 0..500 {
            let mut times = [0; 30].map(|_| Time::SECOND * (dice.below(100) * dice.below(100)) as i64);
            times.sort_unstable();
            let release = |slot: usize| {
                let job = Ending { slot, time: times[slot], next: times.get(slot + 1).copied().unwrap_or(Time::NEVER) };
                Release { job, nodes: Block::of(NodeId(slot as u32)), left: None }
            };
            let list = Vec::from_iter((0..30).map(release));
            let among = NodeSet::new(30, (0..30).filter(|_| dice.below(3) == 0).map(NodeId));

            let ours = Vec::from_iter(among.iter().map(|node| list[node.index()].job));
            let mut expected = Vec::new();
            let mut step = FIRST_STEP;
            for (place, job) in ours.iter().enumerate() {
                let origin = ours[0].time.floor(FIRST_STEP) + FIRST_STEP;
                let is_last = place + 1 == ours.len();
                expected.extend((is_last || job.next > origin + step).then_some((job.time, job.slot + 1)));
                while !is_last && job.next > origin + step {
                    step = step * 2;
                }
            }
            assert_eq!(Vec::from_iter(batches(&list, 0, &among).map(|batch| (batch.time, batch.end))), expected);
        }
    }
}
