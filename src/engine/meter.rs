//! The figures that grow with time between events.

use super::Engine;
use super::ledgers::Usage;
use super::power_meter::PowerMeter;
use crate::cluster::ByNode;
use crate::model::{Bill, CoreTime, InUse, Outcome, Platform, Tariff, Time};

/// Up to now. The outcome has them up to the end of the last attempt.
#[derive(Default)]
pub struct Meter<'a> {
    idle: CoreTime,
    down: CoreTime,
    idle_gpus: CoreTime,
    down_gpus: CoreTime,
    eligible: CoreTime,
    stalled: CoreTime,
    stalled_cores: CoreTime,
    gridlock: Time,
    /// Those of attempts that have stopped, unknown to the manager.
    pub stopped_cores: u32,
    /// Of all the checkpoints that are kept now.
    pub stored_bytes: u128,
    power: Option<Box<PowerMeter<'a>>>,
}

impl<'a> Meter<'a> {
    pub fn new(tariff: Option<&'a Tariff>, start: Time) -> Self {
        Meter { power: tariff.map(|tariff| PowerMeter::new(tariff, start)), ..Meter::default() }
    }

    /// Up to the end of the last attempt.
    pub fn bill(&self, outcome: &Outcome, platform: &Platform) -> Bill {
        self.power.as_ref().map(|power| power.bill(outcome, platform)).unwrap_or_default()
    }
}

impl Engine<'_> {
    /// Books `span`, in which nothing changes.
    #[inline]
    pub(super) fn measure(&mut self, span: Time) {
        let mut idle = self.view.cluster.unused_cores() - self.nodes.gone_cores;
        let mut down = self.nodes.gone_cores;
        let mut stopped = self.meter.stopped_cores;
        for &node in &self.nodes.winding_down {
            let unused = self.view.cluster.unused_on(node);
            let out = if self.nodes.is_alive(node) { unused } else { self.platform.node(node).cores };
            idle -= unused;
            down += out;
            stopped -= out - unused;
        }
        let meter = &mut self.meter;
        meter.idle += span.on(idle);
        meter.down += span.on(down);
        meter.eligible += span.on(self.census.eligible);
        if self.census.stalled_cores > 0 {
            meter.stalled += span.on(self.census.stalled);
            meter.stalled_cores += span.on_many(self.census.stalled_cores);
        }
        if self.census.blocked > 0 && self.census.eligible == 0 && self.view.free_cores() > 0 {
            meter.gridlock += span;
        }
        if stopped > 0 {
            self.outcome.ledger.lost += span.on(stopped);
        }
        let peak = &mut self.outcome.counts.stored_peak;
        *peak = self.meter.stored_bytes.max(*peak);
        let gpus = if self.platform.gpu_count() > 0 { self.measure_gpus(span) } else { 0 };
        if let Some(power) = self.meter.power.as_mut().filter(|_| span > Time::ZERO) {
            let nodes = self.platform.node_count() - self.nodes.dead;
            power.note(self.now, InUse { nodes, cores: self.platform.core_count() - idle - down, gpus });
        }
        if stopped > 0 || (self.platform.gpu_count() > 0 && !self.running.stopped.is_empty()) {
            self.charge_stopped(span);
        }
    }

    /// Returns how many are held.
    #[inline(never)]
    fn measure_gpus(&mut self, span: Time) -> u32 {
        let by_node = self.view.cluster.by_node.as_deref();
        let mut down = self.nodes.gone_gpus;
        let mut idle = self.platform.gpu_count() - by_node.map_or(0, ByNode::gpus_held) - down;
        for &node in &self.nodes.winding_down {
            let gpus = self.platform.node(node).gpus;
            let unused = gpus - by_node.map_or(0, |by_node| by_node.gpus_held_on(node));
            idle -= unused;
            down += if self.nodes.is_alive(node) { unused } else { gpus };
        }
        self.meter.idle_gpus += span.on(idle);
        self.meter.down_gpus += span.on(down);
        self.platform.gpu_count() - idle - down
    }

    /// What a stopped attempt still holds on live nodes is lost, in the ledgers of GPUs and partitions too.
    #[inline(never)]
    fn charge_stopped(&mut self, span: Time) {
        for slot in self.running.stopped.clone() {
            let parts = self.view.cluster.by_node.iter().flat_map(|by_node| by_node.parts(slot));
            let live = parts.filter(|&(node, ..)| self.nodes.is_alive(node));
            let (cores, gpus) = live.fold((0, 0), |sum, (_, cores, gpus)| (sum.0 + cores, sum.1 + gpus));
            let usage = Usage { cores: span.on(cores), gpus: span.on(gpus) };
            self.charge_in_detail(self.view.booking(slot).job, |ledger| &mut ledger.lost, usage);
        }
    }

    /// An attempt has ended, and no other runs: this may be the end of the makespan.
    pub(super) fn read_meter(&mut self) {
        let meter = &self.meter;
        let outcome = &mut self.outcome;
        outcome.ledger.idle = meter.idle;
        outcome.ledger.down = meter.down;
        outcome.gpu_ledger.idle = meter.idle_gpus;
        outcome.gpu_ledger.down = meter.down_gpus;
        outcome.counts.eligible = meter.eligible;
        outcome.counts.stalled = meter.stalled;
        outcome.counts.stalled_cores = meter.stalled_cores;
        outcome.counts.gridlock = meter.gridlock;
        outcome.makespan = self.now - self.workload.first_submit();
        self.meter.power.iter_mut().for_each(|power| power.take_reading(self.now));
    }
}
