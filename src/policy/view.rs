//! What the manager knows, and the decisions that a scheduler can make on it.

use super::checkpoint::{Checkpointer, Outlook};
use super::cores::CoreSet;
use crate::model::{Checkpointing, Cores, JobId, NodeId, Platform, Scenario, Time, Workload};
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// Names an attempt while it runs. Slots are reused.
pub type Slot = usize;

/// An attempt, as the manager planned it.
#[derive(Clone, Debug, Default)]
pub struct Booking {
    pub job: JobId,
    /// Ascending. Empty in a vacant slot.
    pub cores: Vec<Cores>,
    pub width: u32,
    pub speed: f64,
    /// Computing between checkpoints; [`Time::NEVER`] for none.
    pub interval: Time,
    /// When estimates say that it ends.
    pub due: Time,
}

/// The cluster as policies see it: estimates and the past, never run times or outages to come.
pub struct View<'a> {
    now: Time,
    platform: &'a Platform,
    workload: &'a Workload,
    checkpointing: Checkpointing,
    checkpointer: Box<dyn Checkpointer>,
    speeds: (f64, f64),
    widest_node: u32,
    /// The work in each job's last checkpoint.
    saved: Vec<Time>,
    free: CoreSet,
    up: u32,
    bookings: Vec<Booking>,
    vacant: Vec<Slot>,
    /// The first core of each booked range, and by that core the range's slot.
    firsts: CoreSet,
    holders: Vec<u32>,
    /// Kept from the first time that a policy asks.
    forecast: OnceCell<BTreeMap<Time, u32>>,
    started: Vec<Slot>,
    scratch: Vec<Cores>,
}

impl<'a> View<'a> {
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn free_cores(&self) -> u32 {
        self.free.len()
    }

    pub fn up_cores(&self) -> u32 {
        self.up
    }

    pub fn width(&self, job: JobId) -> u32 {
        self.workload.job(job).cores
    }

    /// When running attempts are due and the cores that they then free, soonest first.
    /// Overdue attempts are due now.
    pub fn releases(&self) -> impl Iterator<Item = (Time, u32)> {
        let forecast = self.forecast.get_or_init(|| {
            let mut forecast = BTreeMap::new();
            for booking in self.bookings.iter().filter(|booking| !booking.cores.is_empty()) {
                *forecast.entry(booking.due).or_default() += booking.width;
            }
            forecast
        });
        forecast.iter().map(|(&due, &cores)| (due.max(self.now), cores))
    }

    /// How long `job` would take if it started now. It must fit the free cores.
    pub fn estimate_now(&mut self, job: JobId) -> Time {
        self.scratch.clear();
        self.free.lowest(self.width(job), &mut self.scratch);
        self.estimate_on(job, &self.scratch, self.platform.slowest(&self.scratch)).1
    }

    /// How long `job` would take on cores not yet known: the fewest nodes, at the lowest speed.
    pub fn estimate_later(&self, job: JobId) -> Time {
        self.estimate(job, self.speeds.0, &|| self.width(job).div_ceil(self.widest_node)).1
    }

    /// No estimate of `job` is shorter than this.
    pub fn estimate_at_least(&self, job: JobId) -> Time {
        self.work_left(job).at_speed(self.speeds.1)
    }

    /// Starts `job` on the free cores of the lowest-numbered nodes. It must fit them.
    #[inline]
    pub fn start(&mut self, job: JobId) {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.bookings.push(Booking::default());
            self.bookings.len() - 1
        });
        let (mut cores, width) = (std::mem::take(&mut self.bookings[slot].cores), self.width(job));
        self.free.lowest(width, &mut cores);
        for range in &cores {
            self.free.remove(range.clone());
            self.firsts.insert(range.start..range.start + 1);
            self.holders[range.start as usize] = slot as u32;
        }
        let speed = self.platform.slowest(&cores);
        let (interval, estimate) = self.estimate_on(job, &cores, speed);
        let due = self.now + estimate;
        if let Some(forecast) = self.forecast.get_mut() {
            *forecast.entry(due).or_default() += width;
        }
        self.bookings[slot] = Booking { job, cores, width, speed, interval, due };
        self.started.push(slot);
    }

    fn work_left(&self, job: JobId) -> Time {
        self.workload.job(job).estimate - self.saved(job)
    }

    #[inline]
    fn estimate_on(&self, job: JobId, cores: &[Cores], speed: f64) -> (Time, Time) {
        self.estimate(job, speed, &|| self.platform.nodes_under(cores).map(|nodes| nodes.end - nodes.start).sum())
    }

    /// An attempt's checkpoint interval, and its length with its restart and checkpoints.
    #[inline]
    fn estimate(&self, job: JobId, speed: f64, nodes: &dyn Fn() -> u32) -> (Time, Time) {
        let computing = self.work_left(job).at_speed(speed);
        let outlook = Outlook::new(computing, &self.checkpointing, nodes);
        let interval = self.checkpointer.interval(&outlook).map_or(Time::NEVER, |interval| interval.max(Time::TICK));
        (interval, self.restart(job) + computing + self.checkpointing.cost * computing.breaks(interval))
    }
}

/// The engine's side: it tells the manager what has happened, and collects its decisions.
impl<'a> View<'a> {
    pub(crate) fn new(scenario: &Scenario<'a>, checkpointer: Box<dyn Checkpointer>) -> View<'a> {
        let Scenario { platform, workload, checkpointing, .. } = *scenario;
        let cores = platform.core_count();
        View {
            now: Time::ZERO,
            platform,
            workload,
            checkpointing,
            checkpointer,
            speeds: platform.speeds(),
            widest_node: platform.widest_node(),
            saved: vec![Time::ZERO; workload.jobs().len()],
            free: CoreSet::full(cores),
            up: cores,
            bookings: Vec::new(),
            vacant: Vec::new(),
            firsts: CoreSet::empty(cores),
            holders: vec![0; cores as usize],
            forecast: OnceCell::new(),
            started: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn set_now(&mut self, now: Time) {
        self.now = now;
    }

    pub(crate) fn booking(&self, slot: Slot) -> &Booking {
        &self.bookings[slot]
    }

    pub(crate) fn running(&self) -> usize {
        self.bookings.len() - self.vacant.len()
    }

    /// Takes one of the attempts that the scheduler has started.
    pub(crate) fn take_started(&mut self) -> Option<Slot> {
        self.started.pop()
    }

    pub(crate) fn saved(&self, job: JobId) -> Time {
        self.saved[job.index()]
    }

    pub(crate) fn save(&mut self, job: JobId, work: Time) {
        self.saved[job.index()] = work;
    }

    /// What an attempt of `job` pays before it computes.
    pub(crate) fn restart(&self, job: JobId) -> Time {
        if self.saved(job) > Time::ZERO { self.checkpointing.restart } else { Time::ZERO }
    }

    #[inline]
    pub(crate) fn release(&mut self, slot: Slot) {
        let booking = &mut self.bookings[slot];
        while let Some(range) = booking.cores.pop() {
            self.firsts.remove(range.start..range.start + 1);
            self.free.insert(range);
        }
        if let Some(forecast) = self.forecast.get_mut()
            && let std::collections::btree_map::Entry::Occupied(mut due) = forecast.entry(booking.due)
        {
            *due.get_mut() -= booking.width;
            if *due.get() == 0 {
                due.remove();
            }
        }
        self.vacant.push(slot);
    }

    /// One of the attempts on `node`, which must be open.
    pub(crate) fn occupant(&self, node: NodeId) -> Option<Slot> {
        let cores = self.platform.cores_of(node);
        let busy = Some(self.free.gap(cores.clone())).filter(|&core| core < cores.end)?;
        Some(self.holders[self.firsts.previous(busy)? as usize] as Slot)
    }

    /// Takes an empty node out of service.
    pub(crate) fn close(&mut self, node: NodeId) {
        let cores = self.platform.cores_of(node);
        self.up -= cores.end - cores.start;
        self.free.remove(cores);
    }

    pub(crate) fn open(&mut self, node: NodeId) {
        let cores = self.platform.cores_of(node);
        self.up += cores.end - cores.start;
        self.free.insert(cores);
    }
}
