//! Where jobs' outputs are, and when they reach their children.

use super::{Knowledge, StatedJobs};
use crate::cluster::Booking;
use crate::model::{CoreTime, Cores, JobId, NodeId, Time};

/// Both lists are by job, and empty for a workload with no edges.
pub struct Data {
    /// The node on which each job completed.
    outputs: Vec<Option<NodeId>>,
    /// The node that a plan sends each job's data to, and when all that has been sent is there.
    deliveries: Vec<Option<(NodeId, Time)>>,
    /// The share of bandwidth that other traffic leaves. A transfer keeps the rate at which it began.
    share: f64,
    /// The durations of all transfers begun.
    network: CoreTime,
}

impl Data {
    pub fn new(stated: StatedJobs) -> Data {
        let jobs = if stated.graph().edge_count() > 0 { stated.count() } else { 0 };
        Data { outputs: vec![None; jobs], deliveries: vec![None; jobs], share: 1.0, network: CoreTime::default() }
    }
}

impl Knowledge<'_> {
    /// How long `bytes` would take from one node to another, if sent now.
    #[inline]
    pub fn transfer(&self, bytes: u64, from: NodeId, to: NodeId) -> Time {
        self.platform.transfer(bytes, from, to).at_speed(self.data.share)
    }

    /// Plans `job` on `node`, so that each parent's data travels there as soon as it exists,
    /// holding no core.
    pub fn send_data(&mut self, job: JobId, node: NodeId) {
        if self.data.deliveries.get(job.index()).is_some_and(|delivery| delivery.is_none_or(|(to, _)| to != node)) {
            self.data.deliveries[job.index()] = Some((node, self.now + self.data_wait(job, node)));
            self.data.network += self.transfers(job, node).map(|time| time.on(1)).sum();
        }
    }

    /// How long until the data of `job`'s completed parents can be on `node`.
    pub fn data_wait(&self, job: JobId, node: NodeId) -> Time {
        match self.delivery(job, node) {
            Some(arrival) => (arrival - self.now).max(Time::ZERO),
            None => self.transfers(job, node).max().unwrap_or_default(),
        }
    }

    /// The transfers that bring the data of `job`'s completed parents to `node`.
    pub fn transfers(&self, job: JobId, node: NodeId) -> impl Iterator<Item = Time> {
        let parents = self.jobs.graph().parents(job).iter();
        parents
            .filter_map(move |parent| Some(self.transfer(parent.bytes, self.data.outputs[parent.job.index()]?, node)))
    }

    fn delivery(&self, job: JobId, node: NodeId) -> Option<Time> {
        self.data.deliveries.get(job.index())?.filter(|&(to, _)| to == node).map(|(_, arrival)| arrival)
    }

    /// A wide job's data comes to and leaves from its first node.
    pub(super) fn home(&self, cores: &[Cores]) -> NodeId {
        self.platform.node_of(cores.first().map_or(0, |range| range.start))
    }

    /// The time that an attempt holds its cores for data: its input, beside a `wait` for its
    /// parents', and then its output.
    #[inline]
    pub(super) fn staging(&self, job: JobId, wait: Time) -> Time {
        let [input, output] = self.own_transfers(job);
        input.max(wait) + output
    }

    #[inline]
    fn own_transfers(&self, job: JobId) -> [Time; 2] {
        let needs = self.jobs.needs(job);
        [needs.input_bytes, needs.output_bytes]
            .map(|bytes| if bytes == 0 { Time::ZERO } else { self.platform.staging(bytes).at_speed(self.data.share) })
    }
}

/// The engine's side.
impl Knowledge<'_> {
    /// Begins a new attempt's transfers, and gives how long it waits before and after computing.
    pub fn fetch(&mut self, booking: &Booking) -> (Time, Time) {
        let job = booking.job;
        let node = self.home(&booking.cores);
        let [input, output] = self.own_transfers(job);
        let wait = self.data_wait(job, node);
        match self.delivery(job, node) {
            // Another attempt needs it sent again.
            Some(_) => self.data.deliveries[job.index()] = None,
            None => self.data.network += self.transfers(job, node).map(|time| time.on(1)).sum(),
        }
        self.data.network += input.on(1);
        (input.max(wait), output)
    }

    /// An attempt has completed, having sent its `output`. Its data leaves for planned children.
    pub fn deliver(&mut self, booking: &Booking, output: Time) {
        let job = booking.job;
        let from = self.home(&booking.cores);
        self.data.network += output.on(1);
        for child in self.jobs.graph().children(job) {
            self.data.outputs[job.index()] = Some(from);
            if let Some((to, arrival)) = self.data.deliveries[child.job.index()] {
                let time = self.transfer(child.bytes, from, to);
                self.data.deliveries[child.job.index()] = Some((to, arrival.max(self.now + time)));
                self.data.network += time.on(1);
            }
        }
    }

    pub fn set_network_share(&mut self, share: f64) {
        self.data.share = share;
    }

    pub fn network_time(&self) -> CoreTime {
        self.data.network
    }
}
