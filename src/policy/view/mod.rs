//! What a scheduler sees of the cluster and of the manager's knowledge, and the starts that it can ask for.

mod allocation;
mod placement;
mod starts;

pub use placement::PLACEMENT;
pub use starts::{Decision, Refusal};

use super::{Briefing, Flag, Policies, Storage, scheduler};
use crate::cluster::{Among, BitSet, Booking, ByNode, Closure, Cluster, Shapes, Slot};
use crate::knowledge::{Knowledge, Stakes, StatedJobs};
use crate::model::{Cores, FaultIndex, Graph, JobId, NodeId, Platform, Scenario, Time};

/// The cluster as policies see it: estimates and the past, never run times, outages to come or
/// failures that have not been noticed.
pub struct View<'a> {
    pub(crate) cluster: Cluster<'a>,
    pub(crate) knowledge: Knowledge<'a>,
    /// Only under `placement = "reliable"`.
    stakes: Option<Box<Stakes>>,
    /// Whether an estimate is the same on any of them.
    nodes_are_alike: bool,
    /// The jobs that a scheduler has been given and has not started.
    waiting: BitSet,
    decisions: Vec<Decision>,
    /// The first start that could not be made.
    pub(crate) refusal: Option<Refusal>,
    pub(crate) wake: Time,
    pub(crate) replans: u64,
    scratch: Vec<Cores>,
}

/// The machine and the jobs.
impl<'a> View<'a> {
    /// The instant of this pass.
    #[inline]
    pub fn now(&self) -> Time {
        self.knowledge.now
    }

    /// The machine.
    #[inline]
    pub fn platform(&self) -> &'a Platform {
        self.knowledge.platform
    }

    /// What was stated of each job.
    #[inline]
    pub fn jobs(&self) -> StatedJobs<'a> {
        self.knowledge.jobs
    }

    /// Which jobs wait for which.
    pub fn graph(&self) -> &'a Graph {
        self.jobs().graph()
    }

    /// The cores that `job` needs.
    #[inline]
    pub fn width(&self, job: JobId) -> u32 {
        self.jobs().cores(job)
    }

    /// How many nodes `job` must be on, where that restricts it.
    #[inline]
    pub fn shape(&self, job: JobId) -> Option<u32> {
        Some(self.shapes()?.of(job).nodes).filter(|&nodes| nodes > 0)
    }

    /// Whether some idle cores may be of no use to `job`, so that it is not enough to count them.
    #[inline]
    pub fn is_choosy(&self, job: JobId) -> bool {
        self.cluster.by_node.as_ref().is_some_and(|by_node| by_node.is_choosy(job))
    }

    /// Jobs that name the same partitions have the same number, from 0.
    pub fn queue_of(&self, job: JobId) -> usize {
        self.shapes().map_or(0, |shapes| shapes.of(job).queue)
    }

    #[inline]
    pub(crate) fn by_node(&self) -> Option<&ByNode> {
        self.cluster.by_node.as_deref()
    }

    #[inline]
    pub(crate) fn shapes(&self) -> Option<&Shapes> {
        self.cluster.by_node.as_ref().map(|by_node| &by_node.shapes)
    }
}

/// What is free.
impl View<'_> {
    /// The cores that a main copy can have now: those idle, and those that extra copies would give up.
    #[inline]
    pub fn free_cores(&self) -> u32 {
        self.cluster.free_cores()
    }

    /// The cores of open nodes that no attempt holds.
    #[inline]
    pub fn idle_cores(&self) -> u32 {
        self.cluster.idle().len()
    }

    /// The cores of the nodes that take work.
    #[inline]
    pub fn up_cores(&self) -> u32 {
        self.cluster.open_cores()
    }

    /// Whether `node` takes work, as far as the manager knows.
    pub fn is_open(&self, node: NodeId) -> bool {
        self.cluster.is_open(node)
    }

    /// [`idle_cores`](Self::idle_cores) on one node.
    pub fn idle_on(&self, node: NodeId) -> u32 {
        self.cluster.idle_on(node)
    }

    /// [`free_cores`](Self::free_cores) on one node.
    pub fn free_on(&self, node: NodeId) -> u32 {
        self.cluster.free_on(node)
    }

    /// The nodes with an idle core, in order.
    pub fn idle_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.cluster.idle_nodes()
    }

    /// Whether `job` can start now.
    #[inline]
    pub fn fits(&self, job: JobId) -> bool {
        self.width(job) <= self.free_cores() && self.cluster.by_node.as_ref().is_none_or(|by_node| by_node.fits(job))
    }

    /// Whether `job` could start if all the nodes that take work were empty.
    #[inline]
    pub fn could_fit(&self, job: JobId) -> bool {
        self.width(job) <= self.up_cores() && self.cluster.by_node.as_ref().is_none_or(|by_node| by_node.could_fit(job))
    }

    /// Whether all of `job` can start on `node` now.
    pub fn fits_on(&self, job: JobId, node: NodeId) -> bool {
        self.shape(job).is_none_or(|nodes| nodes == 1) && self.width(job) <= self.usable(job, node, Among::Free)
    }

    /// Whether `node` takes work, and could hold all of `job` if it were empty.
    #[inline]
    pub fn could_fit_on(&self, job: JobId, node: NodeId) -> bool {
        let Some(by_node) = &self.cluster.by_node else {
            return self.is_open(node) && self.width(job) <= self.platform().node(node).cores;
        };
        let shape = by_node.shapes.of(job);
        shape.nodes <= 1 && shape.cores <= by_node.usable_if_empty(shape, node)
    }

    /// When main copies are due and the cores that they then free, soonest first. Overdue ones are due now.
    pub fn releases(&self) -> impl Iterator<Item = (Time, u32)> {
        self.cluster.releases().map(|(due, cores)| (due.max(self.now()), cores))
    }

    /// The main copies on `node`, each with the cores that it holds there.
    pub fn mains_on(&self, node: NodeId) -> impl Iterator<Item = (&Booking, u32)> {
        self.cluster.mains_on(node)
    }

    /// Takes a node whose cores, load or record have changed. At first, that is every node.
    /// Only schedulers with [`Flag::FollowsNodes`] are told.
    pub fn take_changed(&mut self) -> Option<NodeId> {
        self.cluster.changes.take()
    }

    /// The cores that `job` can have on `node`.
    fn usable(&self, job: JobId, node: NodeId, among: Among) -> u32 {
        match (&self.cluster.by_node, among) {
            (Some(by_node), _) => by_node.usable(by_node.shapes.of(job), node, among),
            (None, Among::Idle) => self.idle_on(node),
            (None, Among::Free) => self.free_on(node),
        }
    }
}

/// What the manager expects. It goes by stated estimates, so any job may overrun.
impl View<'_> {
    /// Empty unless a policy has [`Flag::Learns`].
    pub fn faults(&self) -> &FaultIndex {
        &self.knowledge.faults
    }

    /// The share of `node`'s CPU that its local users leave.
    #[inline]
    pub fn availability(&self, node: NodeId) -> f64 {
        self.knowledge.availability(node)
    }

    /// How long `job` would take if it started now. It must fit the free cores.
    pub fn estimate_now(&mut self, job: JobId) -> Time {
        if self.nodes_are_alike || !self.choose_cores(job) {
            return self.estimate_later(job);
        }
        let speed = self.knowledge.speed_on(job, &self.scratch);
        self.knowledge.estimate_on(job, &self.scratch, speed, || self.fewest_nodes(job)).1
    }

    /// How long `job` would take on cores not yet known: the fewest nodes, at the lowest speed.
    pub fn estimate_later(&self, job: JobId) -> Time {
        self.knowledge.estimate_later(job, self.fewest_nodes(job))
    }

    /// No estimate for a queue is shorter than this.
    #[inline]
    pub fn estimate_at_least(&self, job: JobId) -> Time {
        self.knowledge.estimate_at_least(job)
    }

    /// How long `job` would take on `node` under its present load, once its parents' data is there.
    #[inline]
    pub fn expect_on(&self, job: JobId, node: NodeId) -> Time {
        self.knowledge.expect_on(job, node)
    }

    /// The same for its computing alone.
    #[inline]
    pub fn computing_on(&self, job: JobId, node: NodeId) -> Time {
        self.knowledge.computing_on(job, node)
    }

    /// How long `bytes` would take from one node to another, if sent now.
    #[inline]
    pub fn transfer(&self, bytes: u64, from: NodeId, to: NodeId) -> Time {
        self.knowledge.transfer(bytes, from, to)
    }

    /// The transfers that bring the data of `job`'s completed parents to `node`.
    pub fn transfers(&self, job: JobId, node: NodeId) -> impl Iterator<Item = Time> {
        self.knowledge.transfers(job, node)
    }

    /// How long until the data of `job`'s completed parents can be on `node`.
    pub fn data_wait(&self, job: JobId, node: NodeId) -> Time {
        self.knowledge.data_wait(job, node)
    }

    pub(crate) fn fewest_nodes(&self, job: JobId) -> u32 {
        self.shapes()
            .map_or_else(|| self.width(job).div_ceil(self.platform().widest_node()), |shapes| shapes.fewest_nodes(job))
    }
}

/// What a scheduler can ask for, other than starts.
impl View<'_> {
    /// Plans `job` on `node`, so that each parent's data travels there as soon as it exists,
    /// holding no core.
    pub fn send_data(&mut self, job: JobId, node: NodeId) {
        self.knowledge.send_data(job, node);
    }

    /// Asks for a pass at `time`, even if nothing else happens then. A pass cancels earlier requests.
    pub fn wake_at(&mut self, time: Time) {
        self.wake = self.wake.min(time.max(self.now() + Time::TICK));
    }

    /// Adds one to the `replans` metric.
    pub fn note_replan(&mut self) {
        self.replans += 1;
    }
}

/// The engine's side: it tells the manager what has happened.
impl<'a> View<'a> {
    pub(crate) fn new(scenario: &Scenario<'a>, policies: &Policies, storage: &Storage) -> View<'a> {
        let Scenario { platform, workload, .. } = *scenario;
        let is_reliable = policies.scheduler.get(&PLACEMENT) == placement::Placement::Reliable;
        let checkpointer =
            (!policies.any(Flag::NeverSaves)).then(|| policies.checkpoint.build(&Briefing::of(scenario)));
        let shapes = match scheduler::goes_by_node(&policies.scheduler) {
            true => Some(Shapes::always(platform, workload)),
            false => Shapes::new(platform, workload),
        };
        let mut knowledge = Knowledge::new(
            scenario,
            shapes.as_ref(),
            checkpointer,
            storage.total_overhead(),
            is_reliable || policies.any(Flag::WeighsRisk),
        );
        if policies.any(Flag::WeighsRisk) {
            knowledge.learn_run_times();
        }
        let intervals_are_alike =
            knowledge.risks.is_some() || policies.any(Flag::NeverSaves) || policies.any(Flag::IgnoresNodes);
        View {
            cluster: Cluster::new(platform, shapes, policies.any(Flag::FollowsNodes)),
            stakes: (is_reliable && knowledge.risks.is_some()).then(|| Box::new(Stakes::new())),
            nodes_are_alike: platform.speeds().0 == platform.speeds().1 && workload.is_plain() && intervals_are_alike,
            knowledge,
            waiting: BitSet::empty(workload.jobs().len() as u32),
            decisions: Vec::new(),
            refusal: None,
            wake: Time::NEVER,
            replans: 0,
            scratch: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn booking(&self, slot: Slot) -> &Booking {
        self.cluster.booking(slot)
    }

    /// Whether the whole platform, empty, could hold `job`.
    #[inline]
    pub(crate) fn is_possible(&self, job: JobId) -> bool {
        self.width(job) <= self.platform().core_count() && self.shapes().is_none_or(|shapes| shapes.is_possible(job))
    }

    /// An attempt on `node` has completed, or has `failed` because the node did.
    pub(crate) fn learn(&mut self, node: NodeId, failed: bool) {
        self.knowledge.faults.record(node, failed);
        self.cluster.changes.note(node);
    }

    pub(crate) fn set_availability(&mut self, node: NodeId, cpu: f64) {
        self.knowledge.set_availability(node, cpu);
        self.cluster.changes.note(node);
    }

    /// Returns whether the node opened or closed.
    pub(crate) fn set_closed(&mut self, node: NodeId, closure: Closure, applies: bool) -> bool {
        if let (Some(risks), Closure::Down) = (&mut self.knowledge.risks, closure) {
            risks.set_up(node, !applies, self.knowledge.now);
        }
        self.cluster.set_closed(node, closure, applies)
    }

    /// Asks the checkpoint policy for a booked attempt's interval.
    pub(crate) fn revise_interval(&mut self, slot: Slot) {
        self.cluster.booking_mut(slot).interval = self.knowledge.interval(self.booking(slot));
    }
}
