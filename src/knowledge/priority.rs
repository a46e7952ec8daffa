//! Slurm's multifactor priority: a weighted sum of factors, most of them from 0 to 1.

use super::{Class, Classes, Resources};
use crate::model::site::{PriorityRules, SizeFactor};
use crate::model::{NodeId, Platform, Time};

pub struct Multifactor {
    rules: PriorityRules,
    machine: Resources,
    /// By partition.
    partitions: Vec<Resources>,
    /// What the priorities of associations, partitions and QOS are divided by.
    association_scale: f64,
    partition_scale: f64,
    qos_scale: f64,
}

impl Multifactor {
    pub fn new(rules: &PriorityRules, classes: &Classes, platform: &Platform) -> Multifactor {
        let machine = total(platform.node_ids(), platform);
        let of_partition = |(name, _): &(String, _)| {
            platform.partitions.get(name).map_or(machine, |nodes| total(nodes.iter().copied(), platform))
        };
        let scale =
            |is_unscaled, greatest: Option<u32>| if is_unscaled { 1.0 } else { greatest.unwrap_or(0).max(1).into() };
        Multifactor {
            machine,
            partitions: classes.partitions.iter().map(of_partition).collect(),
            association_scale: scale(
                rules.unscaled.association,
                classes.accounts.all.iter().map(|each| each.priority).max(),
            ),
            partition_scale: scale(
                rules.unscaled.partition,
                classes.partitions.iter().map(|(_, each)| each.priority).max(),
            ),
            qos_scale: scale(rules.unscaled.qos, classes.qos.iter().map(|(_, each)| each.priority).max()),
            rules: rules.clone(),
        }
    }

    /// The part of a job's priority that does not change as it waits.
    pub fn fixed_part(&self, classes: &Classes, class: &Class, job: &Resources, time_limit: Time) -> f64 {
        let weights = &self.rules.weights;
        let partition = &self.partitions[class.partition];
        let of_resource = |&(resource, weight)| match partition[resource] {
            _ if self.rules.unscaled.resources => weight * job[resource],
            0.0 => 0.0,
            all => weight * job[resource] / all,
        };
        weights.association * f64::from(classes.accounts.all[class.association].priority) / self.association_scale
            + weights.size * self.size(job, time_limit)
            + weights.partition * f64::from(classes.partition(class).priority) / self.partition_scale
            + weights.qos * f64::from(classes.qos(class).priority) / self.qos_scale
            + weights.resources.iter().map(of_resource).sum::<f64>()
    }

    /// The whole priority, of a job that has `waited` and whose association has the factor `fair_share`.
    #[inline]
    pub fn priority(&self, fixed_part: f64, waited: Time, fair_share: f64) -> u32 {
        let age = if waited < self.rules.max_age { waited.secs().max(0.0) / self.rules.max_age.secs() } else { 1.0 };
        let sum = self.rules.weights.age * age + self.rules.weights.fair_share * fair_share + fixed_part;
        sum.max(1.0) as u32
    }

    /// Whether the priority of a job that has `waited` can still change.
    pub fn can_change(&self, waited: Time) -> bool {
        self.rules.weights.fair_share > 0.0 || (self.rules.weights.age > 0.0 && waited < self.rules.max_age)
    }

    fn size(&self, job: &Resources, time_limit: Time) -> f64 {
        let of_nodes = job.nodes / self.machine.nodes;
        let of_cpus = job.cpus / self.machine.cpus;
        let factor = match self.rules.size {
            SizeFactor::FavourLarge => (of_nodes + of_cpus) / 2.0,
            SizeFactor::FavourSmall => 1.0 - (of_nodes + of_cpus) / 2.0,
            SizeFactor::RelativeToTime { favours_small } => {
                let each_minute = of_nodes.max(of_cpus) / (time_limit.secs() / 60.0).ceil().max(1.0);
                if favours_small { 1.0 - each_minute } else { each_minute }
            }
        };
        factor.clamp(0.0, 1.0)
    }
}

fn total(nodes: impl Iterator<Item = NodeId>, platform: &Platform) -> Resources {
    let mut total = Resources::default();
    for node in nodes.map(|node| platform.node(node)) {
        total.cpus += f64::from(node.cores);
        total.mebibytes += node.memory as f64 / f64::from(1 << 20);
        total.nodes += 1.0;
        total.gpus += f64::from(node.gpus);
    }
    Resources { billing: total.cpus, ..total }
}
