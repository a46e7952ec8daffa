//! Enters an attempt's time in each ledger that it belongs in: of cores, of GPUs, and of its partition.

use super::Engine;
use crate::cluster::Slot;
use crate::model::{CoreTime, JobId, Ledger, Outcome, PartitionRecord, Platform, Time};
use crate::policy::View;
use std::ops::{Add, AddAssign, Sub};

/// Time on some cores and GPUs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub cores: CoreTime,
    pub gpus: CoreTime,
}

impl Add for Usage {
    type Output = Usage;
    fn add(self, other: Usage) -> Usage {
        Usage { cores: self.cores + other.cores, gpus: self.gpus + other.gpus }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        *self = *self + other;
    }
}

impl Sub for Usage {
    type Output = Usage;
    fn sub(self, other: Usage) -> Usage {
        Usage { cores: self.cores - other.cores, gpus: self.gpus - other.gpus }
    }
}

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
    /// `time` on all that the attempt holds.
    #[inline(always)]
    pub(super) fn usage(&self, slot: Slot, time: Time) -> Usage {
        let gpus = self.view.by_node().map_or(0, |by_node| by_node.holding_in(slot).gpus);
        Usage { cores: time.on(self.view.booking(slot).width), gpus: time.on(gpus) }
    }

    /// Adds `time` on the attempt's cores and GPUs to one `entry` of the ledgers.
    #[inline(always)]
    pub(super) fn charge(&mut self, slot: Slot, entry: impl Entry, time: Time) {
        self.charge_job(self.view.booking(slot).job, entry, self.usage(slot, time));
    }

    #[inline(always)]
    pub(super) fn charge_job(&mut self, job: JobId, entry: impl Entry, usage: Usage) {
        *entry(&mut self.outcome.ledger) += usage.cores;
        if self.view.by_node().is_some() {
            self.charge_in_detail(job, entry, usage);
        }
    }

    /// Adds `usage` to the GPU ledger, and to the ledgers of the job's partition.
    #[inline(never)]
    pub(super) fn charge_in_detail(&mut self, job: JobId, entry: impl Entry, usage: Usage) {
        let Outcome { gpu_ledger, partitions, .. } = &mut self.outcome;
        *entry(gpu_ledger) += usage.gpus;
        if let Some(partition) = partitions.get_mut(self.view.queue_of(job)) {
            *entry(&mut partition.ledger) += usage.cores;
            *entry(&mut partition.gpu_ledger) += usage.gpus;
        }
    }

    pub(super) fn count_interruption(&mut self, job: JobId) {
        self.outcome.counts.interruptions += 1;
        if let Some(partition) = self.outcome.partitions.get_mut(self.view.queue_of(job)) {
            partition.interruptions += 1;
        }
    }
}
