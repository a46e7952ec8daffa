//! How long the manager expects attempts to take. It goes by stated estimates, so any job may overrun.

use super::{Knowledge, Outlook, Whereabouts};
use crate::cluster::Booking;
use crate::model::{Cores, Costs, JobId, NodeId, Time};
use crate::policy::Checkpointer;

/// Plans take a node with no CPU to spare to be very slow, as it may not stay so.
const LEAST_AVAILABILITY: f64 = 0.01;

impl Knowledge<'_> {
    /// How long `job` would take on that many `nodes`, not yet known, at the lowest speed.
    pub fn estimate_later(&self, job: JobId, nodes: u32) -> Time {
        let parents = self.jobs.graph().parents(job).iter().map(|parent| self.platform.longest_transfer(parent.bytes));
        let speed = self.jobs.speeds(job, self.platform).0;
        let length = self.estimate(job, speed, Whereabouts::Count(nodes)).1;
        self.within_limit(job, length + self.staging(job, parents.max().unwrap_or_default()))
    }

    /// The most computing that `job` would leave unsaved on that many `nodes`.
    pub fn exposure(&self, job: JobId, nodes: u32) -> Time {
        let speed = self.jobs.speeds(job, self.platform).0;
        let (interval, length) = self.estimate(job, speed, Whereabouts::Count(nodes));
        interval.min(length)
    }

    /// No estimate for a queue is shorter than this.
    #[inline]
    pub fn estimate_at_least(&self, job: JobId) -> Time {
        self.within_limit(job, self.work_left(job).at_speed(self.jobs.speeds(job, self.platform).1))
    }

    /// No attempt outlasts its time limit.
    #[inline]
    fn within_limit(&self, job: JobId, length: Time) -> Time {
        length.min(self.jobs.needs(job).time_limit)
    }

    /// How long `job` would take on `node` under its present load, once its parents' data is there.
    #[inline]
    pub fn expect_on(&self, job: JobId, node: NodeId) -> Time {
        self.estimate(job, self.loaded_speed(job, node), Whereabouts::Node(node)).1 + self.staging(job, Time::ZERO)
    }

    /// The same for its computing alone.
    #[inline]
    pub fn computing_on(&self, job: JobId, node: NodeId) -> Time {
        self.work_left(job).at_speed(self.loaded_speed(job, node))
    }

    #[inline]
    fn loaded_speed(&self, job: JobId, node: NodeId) -> f64 {
        self.jobs.speed_on(job, node, self.platform) * self.availability(node).max(LEAST_AVAILABILITY)
    }

    /// The speed of `job`'s slowest node, with no local load.
    #[inline]
    pub fn speed_on(&self, job: JobId, cores: &[Cores]) -> f64 {
        match self.platform.speeds() {
            (low, high) if low == high && self.jobs.is_plain() => low,
            _ => self.slowest(job, cores),
        }
    }

    /// What becomes of `speed` where `job` has only so many cores.
    #[inline(always)]
    pub fn at_width(&self, speed: f64, job: JobId, width: u32) -> f64 {
        let whole = self.jobs.cores(job);
        if width == whole { speed } else { speed * f64::from(width) / f64::from(whole) }
    }

    #[inline(never)]
    fn slowest(&self, job: JobId, cores: &[Cores]) -> f64 {
        if self.jobs.needs(job).speeds.is_none() {
            return self.platform.slowest(cores);
        }
        self.platform
            .each_node_under(cores)
            .map(|node| self.jobs.speed_on(job, node, self.platform))
            .fold(f64::INFINITY, f64::min)
    }

    /// An attempt's checkpoint interval, and its length.
    #[inline(always)]
    pub fn estimate_on(&self, job: JobId, cores: &[Cores], speed: f64, fewest_nodes: impl Fn() -> u32) -> (Time, Time) {
        // Where risks are learnt, they will have changed before it ends.
        let nodes = if self.risks.is_some() { Whereabouts::Count(fewest_nodes()) } else { Whereabouts::Cores(cores) };
        let (interval, length) = self.estimate(job, speed, nodes);
        (
            interval,
            if self.jobs.is_plain() { length } else { self.within_limit(job, length + self.staging_on(job, cores)) },
        )
    }

    #[inline(never)]
    fn staging_on(&self, job: JobId, cores: &[Cores]) -> Time {
        self.staging(job, self.data_wait(job, self.home(cores)))
    }

    /// The job's estimate less the work that it has saved. None is left once it has outlived its estimate.
    #[inline]
    fn work_left(&self, job: JobId) -> Time {
        (self.jobs.estimate(job) - self.saved(job)).max(Time::ZERO)
    }

    /// An attempt's interval, and its length with its restart and checkpoints.
    #[inline(always)]
    fn estimate(&self, job: JobId, speed: f64, whereabouts: Whereabouts) -> (Time, Time) {
        match &self.checkpointer {
            None => (Time::NEVER, self.jobs.estimate(job).at_speed(speed)),
            Some(checkpointer) => self.with_checkpoints(&**checkpointer, job, speed, whereabouts),
        }
    }

    #[inline(never)]
    fn with_checkpoints(
        &self,
        checkpointer: &dyn Checkpointer,
        job: JobId,
        speed: f64,
        whereabouts: Whereabouts,
    ) -> (Time, Time) {
        let saved = self.saved(job);
        let computing = self.work_left(job).at_speed(speed);
        let costs = self.costs(job);
        // Formulas would have a free checkpoint at every tick, and one with a size may be an event.
        let least = if costs.full == Time::ZERO && self.state_bytes(job) > 0 { Time::SECOND } else { Time::TICK };
        let run_times = self.run_times.as_ref().filter(|_| matches!(whereabouts, Whereabouts::Cores(_)));
        let longer =
            run_times.into_iter().flat_map(|run_times| run_times.like(job)).filter(|&run_time| run_time > saved);
        let likely: Vec<Time> = longer.map(|run_time| (run_time - saved).at_speed(speed)).collect();
        let outlook = Outlook { likely: &likely, ..self.outlook(job, computing, &costs, whereabouts) };
        let interval = checkpointer.interval(&outlook).map_or(Time::NEVER, |interval| interval.max(least));
        let costs = if costs.local.is_some() { costs.in_levels(checkpointer.every(&outlook)) } else { costs };
        let interval = interval.max(costs.least_interval());
        let restart = if saved > Time::ZERO { costs.restart } else { Time::ZERO };
        let interval = self.within_link(job, interval, restart, &costs);
        let points = self
            .jobs
            .needs(job)
            .points
            .as_ref()
            .map_or(i64::MAX, |points| (points.len() - points.partition_point(|&point| point <= saved)) as i64);
        (interval, restart + computing + costs.blocking(0..computing.breaks(interval).min(points)))
    }

    /// A link of a chain shortens its `interval` until a checkpoint ends just at its time limit.
    #[inline]
    fn within_link(&self, job: JobId, interval: Time, restart: Time, costs: &Costs) -> Time {
        let needs = self.jobs.needs(job);
        let room = needs.time_limit - restart;
        if !needs.is_chained || room <= costs.full {
            return interval;
        }
        // The last checkpoint holds nothing that is computed while it is written.
        let overlapped = costs.overlapped(costs.full);
        let room = room - overlapped;
        let blocking = costs.full - overlapped;
        let checkpoints = 1 + room.breaks(interval.min(room) + blocking);
        Some(room.divided(checkpoints) - blocking).filter(|&fitting| fitting > Time::ZERO).unwrap_or(interval)
    }

    #[inline]
    fn outlook<'o>(
        &'o self,
        job: JobId,
        computing: Time,
        costs: &'o Costs,
        whereabouts: Whereabouts<'o>,
    ) -> Outlook<'o> {
        let node_mtbf = match &self.relative_rates {
            None => self.checkpointing.mtbf,
            Some(rates) => {
                self.checkpointing.mtbf.map(|mtbf| mtbf.at_speed(rates.of(job, whereabouts)).max(Time::TICK))
            }
        };
        Outlook {
            computing,
            likely: &[],
            costs,
            whereabouts,
            platform: self.platform,
            faults: &self.faults,
            risks: self.risks.as_deref(),
            node_mtbf,
        }
    }

    #[inline]
    pub fn state_bytes(&self, job: JobId) -> u64 {
        match self.jobs.needs(job).state_bytes {
            0 => self.checkpointing.bytes_per_core.saturating_mul(self.jobs.cores(job).into()),
            stated => stated,
        }
    }

    #[inline]
    pub fn costs(&self, job: JobId) -> Costs {
        let costs = match self.checkpointing.bandwidth {
            None => self.usual_costs,
            Some(_) => self.checkpointing.costs(self.state_bytes(job), self.overhead),
        };
        // The next link of a chain may be on other nodes.
        Costs { local: costs.local.filter(|_| !self.jobs.needs(job).is_chained), ..costs }
    }

    /// The same for a booked attempt, with the levels that the checkpoint policy uses.
    #[inline]
    pub fn pattern(&self, booking: &Booking) -> Costs {
        let costs = self.costs(booking.job);
        match self.checkpointer.as_ref().filter(|_| costs.local.is_some()) {
            Some(checkpointer) => costs.in_levels(self.appraise(booking, |attempt, _| checkpointer.every(attempt))),
            None => costs,
        }
    }

    /// Shows `judge` a booked attempt, and how long it should take by its stated estimate on unloaded nodes.
    pub fn appraise<T>(&self, booking: &Booking, judge: impl FnOnce(&Outlook, Time) -> T) -> T {
        let job = booking.job;
        let whereabouts = Whereabouts::Cores(&booking.cores);
        let computing = self.work_left(job).at_speed(booking.speed);
        judge(&self.outlook(job, computing, &self.costs(job), whereabouts), booking.due - self.now)
    }

    /// Asks the checkpoint policy for a booked attempt's interval.
    pub fn interval(&self, booking: &Booking) -> Time {
        self.estimate(booking.job, booking.speed, Whereabouts::Cores(&booking.cores)).0
    }

    /// How fast a booked attempt computes now, with its nodes' local load.
    #[inline]
    pub fn pace(&self, booking: &Booking) -> f64 {
        if self.availability.is_empty() {
            return booking.speed;
        }
        let pace = |node| self.jobs.speed_on(booking.job, node, self.platform).min(f64::MAX) * self.availability(node);
        let slowest = self.platform.each_node_under(&booking.cores).map(pace).fold(f64::MAX, f64::min);
        self.at_width(slowest, booking.job, booking.width).min(f64::MAX)
    }
}
