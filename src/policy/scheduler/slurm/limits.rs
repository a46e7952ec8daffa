//! The limits of associations, QOS and partitions on what running jobs hold.
//!
//! Where several state the same limit, the partition's QOS counts before the job's, and that before its association.

use crate::cluster::Share;
use crate::knowledge::{Class, Classes, Resources};
use crate::model::site::{Limit, Resource, Scope};
use crate::model::{JobId, NodeId};
use std::collections::{BTreeMap, HashMap};

pub struct Limits {
    /// By class.
    bounds: Vec<Vec<Bound>>,
    tallies: Vec<Tally>,
    /// What the running jobs that are under any limit were charged.
    charges: BTreeMap<JobId, Charge>,
}

/// A limit that a class of jobs counts towards.
struct Bound {
    limit: Limit,
    tally: usize,
    /// Not so where another limit of the same kind counts first.
    is_enforced: bool,
}

/// What the running jobs under one limit hold.
#[derive(Clone, Default)]
struct Tally {
    jobs: u32,
    amount: f64,
    /// For a limit on nodes, under which a node counts once: how many of the jobs are on each.
    nodes: BTreeMap<NodeId, u32>,
}

struct Charge {
    class: usize,
    resources: Resources,
    nodes: Vec<NodeId>,
}

/// Who states a limit, by number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Partition(usize),
    Qos(usize),
    Association(usize),
}

impl Limits {
    pub fn new(classes: &Classes) -> Limits {
        let mut tallies = HashMap::new();
        let mut bounds_of = |class: &Class| {
            let mut bounds: Vec<Bound> = Vec::new();
            let mut of_qos = 0;
            for (owner, place, limit) in stated(class, classes) {
                let is_alike =
                    |other: &Bound| (other.limit.scope, other.limit.resource) == (limit.scope, limit.resource);
                // Every account above a job limits all of its jobs together, unless a QOS does.
                let rivals = if limit.scope == Scope::All && matches!(owner, Owner::Association(_)) {
                    &bounds[..of_qos]
                } else {
                    &bounds
                };
                let is_enforced = !rivals.iter().any(is_alike) || matches!(owner, Owner::Partition(_));
                let whose = match (limit.scope, owner) {
                    (Scope::All | Scope::EachJob, _) => 0,
                    (Scope::EachAccount, _) => classes.accounts.parent(class.association),
                    (Scope::EachUser, Owner::Association(_)) => class.association,
                    (Scope::EachUser, _) => class.user,
                };
                let next = tallies.len();
                bounds.push(Bound { limit, tally: *tallies.entry((owner, place, whose)).or_insert(next), is_enforced });
                of_qos += usize::from(matches!(owner, Owner::Qos(_)));
            }
            bounds
        };
        let bounds = classes.all.iter().map(&mut bounds_of).collect();
        Limits { bounds, tallies: vec![Tally::default(); tallies.len()], charges: BTreeMap::new() }
    }

    /// Whether a job of `class` may start, as far as can be told before its nodes are chosen.
    #[inline]
    pub fn allow(&self, class: usize, job: &Resources) -> bool {
        self.bounds[class].iter().all(|bound| {
            let tally = &self.tallies[bound.tally];
            bound.allows(
                tally,
                if bound.limit.resource == Resource::Nodes {
                    job.nodes
                } else {
                    tally.amount + job[bound.limit.resource]
                },
            )
        })
    }

    /// Whether it may start on `shares`.
    pub fn allow_nodes(&self, class: usize, shares: &[Share]) -> bool {
        self.bounds[class].iter().filter(|bound| bound.limit.resource == Resource::Nodes).all(|bound| {
            let tally = &self.tallies[bound.tally];
            let further = shares.iter().filter(|(node, _)| !tally.nodes.contains_key(node)).count();
            bound.allows(tally, (tally.nodes.len() + further) as f64)
        })
    }

    pub fn charge(&mut self, job: JobId, class: usize, resources: &Resources, shares: &[Share]) {
        if !self.bounds[class].is_empty() {
            let charge = Charge { class, resources: *resources, nodes: shares.iter().map(|&(node, _)| node).collect() };
            self.count(&charge, 1);
            self.charges.insert(job, charge);
        }
    }

    pub fn release(&mut self, job: JobId) {
        if let Some(charge) = self.charges.remove(&job) {
            self.count(&charge, -1);
        }
    }

    fn count(&mut self, charge: &Charge, sign: i32) {
        for bound in self.bounds[charge.class].iter().filter(|bound| bound.limit.scope != Scope::EachJob) {
            let tally = &mut self.tallies[bound.tally];
            tally.jobs = tally.jobs.saturating_add_signed(sign);
            // Slurm counts in whole numbers, which also keeps the sum exact.
            tally.amount += f64::from(sign) * charge.resources[bound.limit.resource].floor();
            for &node in charge.nodes.iter().filter(|_| bound.limit.resource == Resource::Nodes) {
                match tally.nodes.get(&node).unwrap_or(&0).saturating_add_signed(sign) {
                    0 => tally.nodes.remove(&node),
                    jobs => tally.nodes.insert(node, jobs),
                };
            }
        }
    }
}

impl Bound {
    /// A logged job that breaks one of the site's limits on its own must have run under another, so it runs alone.
    fn allows(&self, tally: &Tally, with_job: f64) -> bool {
        !self.is_enforced || with_job.floor() <= self.limit.most || (tally.jobs == 0 && !self.limit.is_what_if)
    }
}

/// The limits on `class`, each with its place among its owner's. Those that count first come first.
fn stated(class: &Class, classes: &Classes) -> Vec<(Owner, usize, Limit)> {
    let partition = classes.partition(class);
    let of_partition = classes
        .qos
        .iter()
        .position(|(name, _)| partition.qos.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)));
    let mut qos: Vec<usize> = of_partition.into_iter().chain([class.qos]).collect();
    qos.dedup();
    if classes.qos(class).overrides_partition {
        qos.reverse();
    }
    let of = |owner, limits: &[Limit]| {
        limits.iter().enumerate().map(|(place, &limit)| (owner, place, limit)).collect::<Vec<_>>()
    };
    let line = classes.accounts.line(class.association);
    let of_associations = line.flat_map(|number| of(Owner::Association(number), &classes.accounts.all[number].limits));
    let of_qos = qos.into_iter().flat_map(|number| of(Owner::Qos(number), &classes.qos[number].1.limits));
    of_qos.chain(of_associations).chain(of(Owner::Partition(class.partition), &partition.limits)).collect()
}
