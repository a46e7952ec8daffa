//! How long each user's and each account's jobs waited, and how evenly users fared.

use super::measures::{Spread, ratio, slowdown};
use super::{JobId, Outcome, Request, Workload};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// Whose jobs are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum OwnerKind {
    User,
    Account,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub kind: OwnerKind,
    pub name: String,
}

impl Owner {
    /// Those that `request` names.
    pub fn of(request: &Request) -> impl Iterator<Item = Owner> {
        let names = [(OwnerKind::User, &request.user), (OwnerKind::Account, &request.account)];
        names.into_iter().filter(|(_, name)| !name.is_empty()).map(|(kind, name)| Owner { kind, name: name.clone() })
    }

    /// The jobs of each, but for so many `first` ones.
    pub fn jobs(workload: &Workload, first: usize) -> BTreeMap<Owner, Vec<JobId>> {
        // Jobs that ask for the same share one request.
        let mut of_request = HashMap::<_, (&Request, Vec<JobId>)>::new();
        for (job, request) in workload.ids().skip(first).filter_map(|job| Some((job, workload.request(job)?))) {
            of_request.entry(Arc::as_ptr(request)).or_insert((request, Vec::new())).1.push(job);
        }
        let mut jobs = BTreeMap::<Owner, Vec<JobId>>::new();
        for (request, own) in of_request.values() {
            Owner::of(request).for_each(|owner| jobs.entry(owner).or_default().extend(own));
        }
        jobs.values_mut().for_each(|jobs| jobs.sort_unstable());
        jobs
    }
}

/// What one owner's jobs got in one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Service {
    completed: usize,
    waits: Option<Spread>,
    slowdown: Option<f64>,
}

impl Service {
    pub const COLUMNS: [&str; 5] = ["jobs_completed", "wait_mean_s", "wait_p50_s", "wait_p95_s", "slowdown_mean"];

    pub fn of(jobs: &[JobId], workload: &Workload, outcome: &Outcome) -> Service {
        let mut waits: Vec<_> = jobs.iter().filter_map(|&job| outcome.wait(job, workload)).collect();
        let of_job = |&job: &JobId| Some(slowdown(workload.job(job), outcome.jobs[job.index()].completed()?));
        let slowdowns: Vec<f64> = jobs.iter().filter_map(of_job).collect();
        let slowdown = ratio(slowdowns.iter().sum(), slowdowns.len() as f64);
        Service { completed: slowdowns.len(), waits: Spread::of(&mut waits), slowdown }
    }

    /// In the order of [`COLUMNS`](Self::COLUMNS).
    pub fn values(&self) -> [Option<f64>; 5] {
        let wait = |figure: fn(Spread) -> f64| self.waits.map(figure);
        [
            Some(self.completed as f64),
            wait(|waits| waits.mean),
            wait(|waits| waits.p50),
            wait(|waits| waits.p95),
            self.slowdown,
        ]
    }
}

/// Jain's index of the users' mean slowdowns: 1 if they are all alike, and 1 / n if one of n bears it all.
pub fn fairness(services: &BTreeMap<Owner, Service>) -> Option<f64> {
    let users = services.iter().filter(|(owner, _)| owner.kind == OwnerKind::User);
    let slowdowns: Vec<f64> = users.filter_map(|(_, service)| service.slowdown).collect();
    let sum: f64 = slowdowns.iter().sum();
    ratio(sum * sum, slowdowns.len() as f64 * slowdowns.iter().map(|slowdown| slowdown * slowdown).sum::<f64>())
}
