//! Jobs sorted by the rules that apply to them: their association, their partition and their QOS.

use super::{Accounts, StatedJobs};
use crate::cluster::Shape;
use crate::model::site::{PartitionRules, Qos, Resource, Site};
use crate::model::{JobId, Platform, Request};
use std::collections::{BTreeMap, HashMap};
use std::ops::Index;

/// The QOS that Slurm gives a job that names none.
const USUAL_QOS: &str = "normal";

/// Each number is a place in the list of that name in [`Classes`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Class {
    pub association: usize,
    pub user: usize,
    pub partition: usize,
    pub qos: usize,
    /// Empty for none.
    pub reservation: String,
}

pub struct Classes {
    pub all: Vec<Class>,
    /// By job, and after the jobs by each of the site's withdrawn ones.
    of_job: Vec<u32>,
    pub accounts: Accounts,
    pub partitions: Vec<(String, PartitionRules)>,
    pub qos: Vec<(String, Qos)>,
    bills_dearest: bool,
}

impl Classes {
    pub fn new(site: &Site, platform: &Platform, jobs: StatedJobs) -> Classes {
        let mut classes = Classes {
            all: Vec::new(),
            of_job: Vec::with_capacity(jobs.count() + site.withdrawn.len()),
            accounts: Accounts::new(&site.associations),
            partitions: listed(&site.partitions),
            qos: listed(&site.qos),
            bills_dearest: site.priority.bills_dearest,
        };
        let usual = Request::default();
        let of_jobs = jobs.ids().map(|job| jobs.request(job).unwrap_or(&usual));
        let mut users = HashMap::new();
        let mut of_class = HashMap::new();
        // Jobs that ask for the same share one request.
        let mut of_request = HashMap::new();
        for request in of_jobs.chain(site.withdrawn.iter().map(|withdrawn| &*withdrawn.request)) {
            let number = *of_request.entry(std::ptr::from_ref(request)).or_insert_with(|| {
                let next_user = users.len();
                let class = Class {
                    association: classes.accounts.of(request),
                    user: *users.entry(&request.user).or_insert(next_user),
                    partition: number_of(&partition_name(request, site, platform), &mut classes.partitions),
                    qos: number_of(if request.qos.is_empty() { USUAL_QOS } else { &request.qos }, &mut classes.qos),
                    reservation: request.reservation.clone(),
                };
                *of_class.entry(class).or_insert_with_key(|class| {
                    classes.all.push(class.clone());
                    classes.all.len() as u32 - 1
                })
            });
            classes.of_job.push(number);
        }
        classes
    }

    #[inline]
    pub fn number(&self, job: JobId) -> usize {
        self.of_job[job.index()] as usize
    }

    #[inline]
    pub fn of(&self, job: JobId) -> &Class {
        &self.all[self.number(job)]
    }

    pub fn partition(&self, class: &Class) -> &PartitionRules {
        &self.partitions[class.partition].1
    }

    pub fn qos(&self, class: &Class) -> &Qos {
        &self.qos[class.qos].1
    }

    /// What a job of `class` and `shape` holds on that many `nodes`.
    pub fn resources(&self, class: &Class, shape: &Shape, nodes: u32) -> Resources {
        let mebibytes = (shape.memory_each * u64::from(nodes)) as f64 / f64::from(1 << 20);
        let mut resources = Resources {
            cpus: shape.cores.into(),
            mebibytes,
            nodes: nodes.into(),
            gpus: shape.gpus.into(),
            billing: 0.0,
        };
        let charges = self.partition(class).billing.iter().map(|&(resource, weight)| weight * resources[resource]);
        let billing = if self.bills_dearest { charges.reduce(f64::max) } else { charges.reduce(|a, b| a + b) };
        resources.billing = billing.unwrap_or(resources.cpus);
        resources
    }

    /// What such a job adds to its association's usage each second.
    pub fn usage_rate(&self, class: &Class, resources: &Resources) -> f64 {
        resources.billing * self.qos(class).usage_factor
    }
}

/// Of several partitions, the one of the highest tier; with none, the default one.
fn partition_name(request: &Request, site: &Site, platform: &Platform) -> String {
    let names = request.partitions_on(platform);
    let tier = |name: &&str| site.partitions.get(*name).map(|rules| rules.tier);
    let default = || site.partitions.iter().find(|(_, rules)| rules.is_default).map(|(name, _)| name.as_str());
    names.split_terminator(',').rev().max_by_key(tier).or_else(default).unwrap_or_default().into()
}

fn listed<T: Clone>(by_name: &BTreeMap<String, T>) -> Vec<(String, T)> {
    by_name.clone().into_iter().collect()
}

/// Adds `name` to the `list` if need be, with Slurm's defaults.
fn number_of<T: Default>(name: &str, list: &mut Vec<(String, T)>) -> usize {
    list.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).unwrap_or_else(|| {
        list.push((name.into(), T::default()));
        list.len() - 1
    })
}

/// How much a job, or a partition, has of each [`Resource`].
#[derive(Clone, Copy, Default)]
pub struct Resources {
    pub cpus: f64,
    pub mebibytes: f64,
    pub nodes: f64,
    pub gpus: f64,
    pub billing: f64,
}

impl Index<Resource> for Resources {
    type Output = f64;

    fn index(&self, resource: Resource) -> &f64 {
        match resource {
            Resource::Cpus => &self.cpus,
            Resource::Mebibytes => &self.mebibytes,
            Resource::Nodes => &self.nodes,
            Resource::Gpus => &self.gpus,
            Resource::Billing => &self.billing,
            Resource::Jobs => &1.0,
        }
    }
}
