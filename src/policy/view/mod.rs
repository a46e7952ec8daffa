//! What the manager knows, and the decisions that a scheduler can make on it.

mod bookings;
mod changes;
mod data;
mod estimates;
mod forecast;
mod occupancy;
mod placement;
mod shapes;

pub use bookings::{Booking, Decision, Slot, Slots};
pub use occupancy::Closure;
pub use placement::PLACEMENT;
pub use shapes::Shelf;

use super::{Checkpointer, Flag, Policies, Risks, Storage};
use crate::model::{
    Checkpointing, Cores, Costs, FaultIndex, Graph, JobId, NodeId, Outage, Platform, Scenario, Time, Workload,
};
use changes::Changes;
use data::Data;
use forecast::Forecast;
use occupancy::Occupancy;
use placement::Stakes;
use std::cell::OnceCell;

/// The cluster as policies see it: estimates and the past, never run times, outages to come or
/// failures that have not been noticed.
pub struct View<'a> {
    now: Time,
    platform: &'a Platform,
    workload: &'a Workload,
    checkpointing: Checkpointing,
    /// `None` for one that never saves.
    checkpointer: Option<Box<dyn Checkpointer>>,
    /// Whether an estimate is the same on any of them.
    nodes_are_alike: bool,
    /// The share that storage adds to a checkpoint's cost.
    overhead: f64,
    /// For jobs whose costs do not depend on their size.
    usual_costs: Costs,
    /// The work in each job's furthest checkpoint; empty until there is one.
    saved: Vec<Time>,
    faults: FaultIndex,
    /// Both only where a policy goes by them.
    risks: Option<Box<Risks<'a>>>,
    stakes: Option<Box<Stakes>>,
    /// Each node's CPU share; empty until one changes.
    availability: Vec<f64>,
    data: Data,

    cores: Occupancy<'a>,
    bookings: Vec<Booking>,
    vacant: Vec<Slot>,
    /// Extra copies, oldest first, and the cores that they would give up.
    extras: Vec<Slot>,
    evictable: u32,
    /// The cores that main copies free, by when. Kept from the first time that a policy asks.
    forecast: OnceCell<Forecast>,
    changes: Changes,

    decisions: Vec<Decision>,
    wake: Time,
    replans: u64,
    scratch: Vec<Cores>,
}

impl<'a> View<'a> {
    /// The instant of this pass.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The machine.
    pub fn platform(&self) -> &'a Platform {
        self.platform
    }

    /// Which jobs wait for which.
    pub fn graph(&self) -> &'a Graph {
        self.workload.graph()
    }

    /// Empty unless a policy has [`Flag::Learns`].
    pub fn faults(&self) -> &FaultIndex {
        &self.faults
    }

    /// The cores that `job` needs.
    #[inline]
    pub fn width(&self, job: JobId) -> u32 {
        self.workload.job(job).cores
    }

    /// The cores that a main copy can have now: those idle, and those that extra copies would give up.
    #[inline]
    pub fn free_cores(&self) -> u32 {
        self.cores.idle.len() + self.evictable
    }

    /// The cores of open nodes that no attempt holds.
    #[inline]
    pub fn idle_cores(&self) -> u32 {
        self.cores.idle.len()
    }

    /// The cores of the nodes that take work.
    #[inline]
    pub fn up_cores(&self) -> u32 {
        self.cores.open_cores()
    }

    /// Whether `node` takes work, as far as the manager knows.
    pub fn is_open(&self, node: NodeId) -> bool {
        self.cores.is_open(node)
    }

    /// [`idle_cores`](Self::idle_cores) on one node.
    pub fn idle_on(&self, node: NodeId) -> u32 {
        if self.is_open(node) { self.cores.unused_on(node) } else { 0 }
    }

    /// [`free_cores`](Self::free_cores) on one node.
    pub fn free_on(&self, node: NodeId) -> u32 {
        if self.extras.is_empty() || !self.is_open(node) {
            return self.idle_on(node);
        }
        self.platform.node(node).cores - self.mains_on(node).map(|(_, cores)| cores).sum::<u32>()
    }

    /// The nodes with an idle core, in order.
    pub fn idle_nodes(&self) -> impl Iterator<Item = NodeId> {
        let from = |core| Some(self.platform.node_of(self.cores.idle.next(core)?));
        std::iter::successors(from(0), move |&node| from(self.platform.cores_of(node).end))
    }

    /// The share of `node`'s CPU that its local users leave.
    #[inline]
    pub fn availability(&self, node: NodeId) -> f64 {
        self.availability.get(node.index()).copied().unwrap_or(1.0)
    }

    /// Takes a node whose cores, load or record have changed. At first, that is every node.
    /// Only schedulers with [`Flag::FollowsNodes`] are told.
    pub fn take_changed(&mut self) -> Option<NodeId> {
        self.changes.take()
    }

    /// Asks for a pass at `time`, even if nothing else happens then. A pass cancels earlier requests.
    pub fn wake_at(&mut self, time: Time) {
        self.wake = self.wake.min(time.max(self.now + Time::TICK));
    }

    /// Adds one to the `replans` metric.
    pub fn note_replan(&mut self) {
        self.replans += 1;
    }
}

/// The engine's side: it tells the manager what has happened, and collects its decisions.
impl<'a> View<'a> {
    pub(crate) fn new(scenario: &Scenario<'a>, policies: &Policies, storage: &Storage) -> View<'a> {
        let Scenario { platform, workload, checkpointing, .. } = *scenario;
        let followed = if policies.any(Flag::FollowsNodes) { platform.node_count() } else { 0 };
        let overhead = storage.total_overhead();
        let is_reliable = policies.scheduler.get(&PLACEMENT).word == "reliable";
        let risks = (is_reliable || policies.any(Flag::WeighsRisk))
            .then(|| Risks::new(platform, &checkpointing, workload.first_submit() - scenario.warmup).map(Box::new))
            .flatten();
        View {
            now: Time::ZERO,
            platform,
            workload,
            checkpointing,
            checkpointer: (!policies.any(Flag::NeverSaves)).then(|| policies.checkpoint.build(scenario)),
            nodes_are_alike: platform.speeds().0 == platform.speeds().1
                && workload.is_plain()
                && (risks.is_some() || policies.any(Flag::NeverSaves) || policies.any(Flag::IgnoresNodes)),
            overhead,
            usual_costs: checkpointing.costs(0, overhead),
            saved: Vec::new(),
            faults: scenario.faults.clone(),
            stakes: (is_reliable && risks.is_some()).then(|| Box::new(Stakes::new())),
            risks,
            availability: Vec::new(),
            data: Data::new(workload),
            cores: Occupancy::new(platform),
            bookings: Vec::new(),
            vacant: Vec::new(),
            extras: Vec::new(),
            evictable: 0,
            forecast: OnceCell::new(),
            changes: Changes::new(followed),
            decisions: Vec::new(),
            wake: Time::NEVER,
            replans: 0,
            scratch: Vec::new(),
        }
    }

    pub(crate) fn set_now(&mut self, now: Time) {
        self.now = now;
    }

    #[inline]
    pub(crate) fn update_risks(&mut self) {
        if let Some(risks) = &mut self.risks {
            risks.advance(self.now);
        }
    }

    /// The outages that the manager saw before the first submit.
    pub(crate) fn rehearse(&mut self, past: impl Iterator<Item = Outage>) {
        if let Some(risks) = &mut self.risks {
            risks.rehearse(past, self.workload.first_submit());
        }
    }

    pub(crate) fn note_failure(&mut self, node: NodeId) {
        if let Some(risks) = &mut self.risks {
            risks.fail(node, self.now);
        }
    }

    pub(crate) fn wake(&self) -> Time {
        self.wake
    }

    pub(crate) fn cancel_wake(&mut self) {
        self.wake = Time::NEVER;
    }

    pub(crate) fn save(&mut self, job: JobId, work: Time) {
        self.saved.resize(self.workload.jobs().len(), Time::ZERO);
        self.saved[job.index()] = work;
    }

    /// An attempt on `node` has completed, or has `failed` because the node did.
    pub(crate) fn learn(&mut self, node: NodeId, failed: bool) {
        self.faults.record(node, failed);
        self.changes.note(node);
    }

    pub(crate) fn set_availability(&mut self, node: NodeId, cpu: f64) {
        self.availability.resize(self.platform.node_count() as usize, 1.0);
        self.availability[node.index()] = cpu;
        self.changes.note(node);
    }

    /// Returns whether the node opened or closed.
    pub(crate) fn set_closed(&mut self, node: NodeId, closure: Closure, applies: bool) -> bool {
        if let (Some(risks), Closure::Down) = (&mut self.risks, closure) {
            risks.set_up(node, !applies, self.now);
        }
        let changed = self.cores.set(node, closure, applies);
        if changed {
            self.changes.note(node);
            // Cores on a closed node will not come free.
            let is_empty = self.cores.unused_on(node) == self.platform.node(node).cores;
            for slot in if is_empty { Slots::new() } else { self.occupants(node) } {
                self.uncount(slot);
                self.count(slot, self.cores.open_among(&self.bookings[slot].cores));
            }
        }
        changed
    }

    /// Cores that no attempt holds, on open and closed nodes alike.
    #[inline]
    pub(crate) fn unused_cores(&self) -> u32 {
        self.cores.unused_cores()
    }

    pub(crate) fn unused_on(&self, node: NodeId) -> u32 {
        self.cores.unused_on(node)
    }

    /// The fault index, and how often the scheduler planned again.
    pub(crate) fn into_findings(self) -> (FaultIndex, u64) {
        (self.faults, self.replans)
    }
}
