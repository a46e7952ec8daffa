//! Enters an attempt's time in each ledger that it belongs in: of cores, of GPUs, and of its partition.

use super::Engine;
use crate::model::{CoreTime, JobId, Ledger, Outcome, PartitionRecord, Platform, Time};
use crate::policy::View;

/// One of a ledger's entries, such as `|ledger| &mut ledger.lost`.
pub trait Entry: Fn(&mut Ledger) -> &mut CoreTime {}

impl<F: Fn(&mut Ledger) -> &mut CoreTime> Entry for F {}

/// A record for each of the view's queues, if the platform has several partitions.
pub fn partitions(view: &View, platform: &Platform) -> Vec<PartitionRecord> {
    let names =
        view.shapes().filter(|_| platform.partitions.len() > 1).into_iter().flat_map(|shapes| &shapes.queue_names);
    names.map(|name| PartitionRecord { name: name.clone(), ..PartitionRecord::default() }).collect()
}

impl Engine<'_> {
    /// Enters `time` on all of `job`'s cores and GPUs.
    #[inline(always)]
    pub(super) fn charge(&mut self, job: JobId, entry: impl Entry, time: Time) {
        let cores = self.view.width(job);
        *entry(&mut self.outcome.ledger) += time.on(cores);
        if let Some(shapes) = self.view.shapes() {
            self.charge_in_detail(job, entry, time.on(cores), time.on(shapes.of(job).gpus));
        }
    }

    /// Enters the time in the ledgers other than the platform's cores'.
    #[inline(never)]
    pub(super) fn charge_in_detail(&mut self, job: JobId, entry: impl Entry, of_cores: CoreTime, of_gpus: CoreTime) {
        let Outcome { gpu_ledger, partitions, .. } = &mut self.outcome;
        *entry(gpu_ledger) += of_gpus;
        if let Some(partition) = partitions.get_mut(self.view.queue_of(job)) {
            *entry(&mut partition.ledger) += of_cores;
            *entry(&mut partition.gpu_ledger) += of_gpus;
        }
    }

    pub(super) fn count_interruption(&mut self, job: JobId) {
        self.outcome.counts.interruptions += 1;
        if let Some(partition) = self.outcome.partitions.get_mut(self.view.queue_of(job)) {
            partition.interruptions += 1;
        }
    }
}
