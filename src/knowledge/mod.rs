//! What the manager believes: how long attempts will take, how likely nodes are to fail, and where data is.
//!
//! It goes by stated estimates and the past. Run times, outages to come and unnoticed failures are out of its reach.

mod accounts;
mod classes;
mod data;
mod estimates;
mod fair_share;
mod jobs;
mod outlook;
mod priority;
mod rates;
mod risk;
mod run_times;
mod stakes;

pub use accounts::Accounts;
pub use classes::{Class, Classes, Resources};
pub use fair_share::FairShare;
pub use jobs::StatedJobs;
pub use outlook::{Outlook, Whereabouts};
pub use priority::Multifactor;
pub use risk::Risks;
pub use stakes::Stakes;

use crate::cluster::Shapes;
use crate::model::{Checkpointing, Costs, FaultIndex, JobId, NodeId, Platform, Scenario, Time};
use crate::policy::Checkpointer;
use data::Data;
use rates::RelativeRates;
use run_times::RunTimes;

pub struct Knowledge<'a> {
    pub now: Time,
    pub platform: &'a Platform,
    pub jobs: StatedJobs<'a>,
    checkpointing: Checkpointing,
    /// `None` for one that never saves.
    checkpointer: Option<Box<dyn Checkpointer>>,
    /// The share that storage adds to a checkpoint's cost.
    overhead: f64,
    /// For jobs whose costs do not depend on their size.
    usual_costs: Costs,
    /// The work in each job's furthest checkpoint; empty until there is one.
    saved: Vec<Time>,
    pub faults: FaultIndex,
    relative_rates: Option<RelativeRates<'a>>,
    /// Only where a policy goes by them.
    pub risks: Option<Box<Risks<'a>>>,
    /// Kept only where a policy learns from them.
    pub run_times: Option<RunTimes<'a>>,
    /// Each node's CPU share; empty until one changes.
    availability: Vec<f64>,
    data: Data,
}

impl<'a> Knowledge<'a> {
    pub fn new(
        scenario: &Scenario<'a>,
        shapes: Option<&Shapes>,
        checkpointer: Option<Box<dyn Checkpointer>>,
        overhead: f64,
        learns_risks: bool,
    ) -> Self {
        let Scenario { platform, checkpointing, .. } = *scenario;
        let jobs = StatedJobs::new(scenario.workload);
        let risks = || Risks::new(scenario, jobs.first_submit() - scenario.warmup).map(Box::new);
        Knowledge {
            now: Time::ZERO,
            platform,
            jobs,
            checkpointing,
            checkpointer,
            overhead,
            usual_costs: checkpointing.costs(0, overhead),
            saved: Vec::new(),
            faults: scenario.faults.clone(),
            relative_rates: RelativeRates::new(scenario, shapes),
            risks: learns_risks.then(risks).flatten(),
            run_times: None,
            availability: Vec::new(),
            data: Data::new(jobs),
        }
    }

    pub fn learn_run_times(&mut self) {
        self.run_times = Some(RunTimes::new(self.jobs));
    }

    /// The work in `job`'s furthest checkpoint.
    #[inline]
    pub fn saved(&self, job: JobId) -> Time {
        self.saved.get(job.index()).copied().unwrap_or_default()
    }

    pub fn save(&mut self, job: JobId, work: Time) {
        self.saved.resize(self.jobs.count(), Time::ZERO);
        self.saved[job.index()] = work;
    }

    /// The share of `node`'s CPU that its local users leave.
    #[inline]
    pub fn availability(&self, node: NodeId) -> f64 {
        self.availability.get(node.index()).copied().unwrap_or(1.0)
    }

    pub fn set_availability(&mut self, node: NodeId, cpu: f64) {
        self.availability.resize(self.platform.node_count() as usize, 1.0);
        self.availability[node.index()] = cpu;
    }

    #[inline]
    pub fn update_risks(&mut self) {
        if let Some(risks) = &mut self.risks {
            risks.advance(self.now);
        }
    }

    pub fn note_failure(&mut self, node: NodeId) {
        if let Some(risks) = &mut self.risks {
            risks.fail(node, self.now);
        }
    }
}
