//! Every choice of one item from each list outside `[policies]`.

use super::as_logged::Recorded;
use super::cell::{Cell, Resolved};
use super::document::{Experiment, Node, Value};
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::Span;
use super::notes::Topic;
use super::section::{Section, Variant};
use super::top_level::TopLevel;
use super::{checkpointing, executors, failures, load, platform, resources, site, tariff, what_ifs, workload};
use crate::error::Result;
use crate::model::Owner;
use crate::scenario::{Base, World};
use crate::trace::JobsFile;
use crate::trace::site::Description;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Everything that a combination fixes but its policies.
#[derive(Clone)]
pub struct Setting {
    /// What each trial's scenario is drawn from.
    pub world: World,
    pub(crate) values: Vec<Resolved>,
    /// How many there are, or are expected.
    pub(crate) jobs: u64,
    /// The widest job that the platform does not reject.
    pub(crate) widest_job: u32,
    /// The most nodes that a job says it needs.
    pub(crate) most_nodes: u32,
    /// Whether some job fits no single node that it may use.
    pub(crate) needs_several_nodes: bool,
    /// Where the platform has several: those that jobs name, in order, each with whether they ask for GPUs.
    pub(crate) partitions: Arc<BTreeMap<String, bool>>,
    /// At a Slurm site: those that jobs name.
    pub(crate) owners: Arc<BTreeSet<Owner>>,
    /// How its jobs fared on the machine that logged them.
    pub(crate) recorded: Option<Recorded>,
    /// That log, if the plan was made to be validated.
    pub(crate) log: Option<Arc<JobsFile>>,
}

impl Setting {
    /// Whether `key` took its default.
    pub(crate) fn assumes(&self, key: &str) -> bool {
        self.values.iter().any(|value| value.key == key && value.assumed)
    }

    /// The most nodes that a job which can run is on.
    pub(crate) fn widest_in_nodes(&self) -> u32 {
        let platform = &self.world.platform;
        self.widest_job.div_ceil(platform.widest_node()).max(self.most_nodes).min(platform.node_count())
    }

    /// Whether a what-if's time limit is below what some job asked for.
    pub(crate) fn has_chains(&self) -> bool {
        let Base::Recorded(workload) = &self.world.jobs.base else { return false };
        self.world.platform.site.is_some() && workload.ids().any(|job| workload.needs(job).is_chained)
    }

    pub(crate) fn value(&self, key: &str) -> Option<&Cell> {
        self.values.iter().find(|value| value.key == key).map(|value| &value.value)
    }
}

/// The one key of the top level that may be swept.
#[derive(serde::Deserialize)]
struct Warmup {
    warmup: Key<Span>,
}

/// A section is read once for each choice of the sections that it depends on.
pub fn read(
    experiment: &Experiment,
    root: &Node,
    top: &TopLevel,
    site: Option<&Description>,
    inputs: &mut Inputs,
) -> Result<Vec<Setting>> {
    let workloads = Section::new(experiment, root, &top.workload)?;
    let what_ifs = Section::new(experiment, root, &top.slurm)?;
    let platforms = Section::new(experiment, root, &top.platform)?;
    let failures = Section::new(experiment, root, &top.failures)?;
    let loads = Section::new(experiment, root, &top.load)?;
    let executors = Section::new(experiment, root, &top.executors)?;
    let checkpointing = Section::new(experiment, root, &top.checkpointing)?;
    let powers = Section::new(experiment, root, &top.power)?;
    let prices = Section::new(experiment, root, &top.prices)?;
    let warmup = root.entries().iter().filter(|(key, _)| key == top.warmup.as_ref()).cloned().collect();
    let warmups = Section::<Warmup>::of(experiment, "", &Node { value: Value::Table(warmup), ..*root })?;

    let mut settings = Vec::new();
    for place in 0..workloads.count() {
        let workload = workloads.read_one(place, |fields, keys| workload::read(fields, keys, site, inputs))?;
        let demand = &workload.made;
        let mut tariffs = Vec::new();
        for power in powers.read(|fields, keys| tariff::power(fields, keys, demand, inputs))? {
            for priced in prices.read(|fields, keys| tariff::prices(fields, keys, &power.made, demand, inputs))? {
                tariffs.push(Variant { made: priced.made, values: [power.values.clone(), priced.values].concat() });
            }
        }
        let twins = what_ifs.read(|fields, _| site.map(|site| what_ifs::read(fields, site, demand)).transpose())?;
        let tried = Vec::from_iter(twins.iter().filter_map(|twin| twin.made.as_ref()));
        inputs.notes.extend(Topic::Caution, what_ifs::caution(&tried));
        let mut machines = Vec::new();
        for twin in &twins {
            let read =
                platforms.read(|fields, keys| platform::read(fields, keys, twin.made.as_ref(), demand, inputs))?;
            machines.extend(read.into_iter().map(|machine| (twin, machine)));
        }
        for (twin, machine) in machines {
            let (platform, limits) = &machine.made;
            let jobs = demand.on(platform, limits, inputs)?;
            let jobs = twin.made.iter().fold(jobs, |jobs, twin| site::chained(jobs, twin, platform));
            let asking = jobs.with_requests().unwrap_or_default();
            resources::check_memory_units(&asking, platform)?;
            let needs_several_nodes = resources::check(&asking, platform, &mut inputs.notes);
            let partitions = Arc::new(resources::partitions(&asking, platform));
            let owners =
                platform.site.iter().flat_map(|_| Owner::jobs(&asking, platform.already_running()).into_keys());
            let owners = Arc::new(BTreeSet::from_iter(owners));
            let recorded = demand.file.as_ref().and_then(|log| Recorded::of(log, platform));
            let log = demand.file.clone().filter(|_| inputs.keeps_logs);
            let loads = loads.read(|fields, keys| load::read(fields, keys, platform, demand, inputs))?;
            let executors = executors.read(|fields, keys| executors::read(fields, keys, platform, demand, inputs))?;
            for failing in failures.read(|fields, keys| failures::read(fields, keys, platform, demand, inputs))? {
                let risk = &failing.made;
                let costs =
                    checkpointing.read(|fields, keys| checkpointing::read(fields, keys, platform, &jobs, risk))?;
                let warmups = warmups.read(|fields, keys| failures::warmup(fields, &keys.warmup, platform, risk))?;
                for (load, contact) in pairs(&loads, &executors) {
                    let (executors, leaves) = &contact.made;
                    for (&(costs, warmup), tariff) in pairs(&Vec::from_iter(pairs(&costs, &warmups)), &tariffs) {
                        let world = World {
                            platform: platform.clone(),
                            jobs: jobs.clone(),
                            outages: risk.outages.iter().chain(leaves).cloned().collect(),
                            cure: risk.cure,
                            load: load.made.clone(),
                            checkpointing: costs.made.checkpointing,
                            // A stated MTBF is for every node.
                            relative_rates: if costs.made.states_mtbf {
                                Arc::default()
                            } else {
                                risk.relative_rates.clone()
                            },
                            executors: *executors,
                            warmup: warmup.made,
                            tariff: tariff.made.clone(),
                        };
                        let sections = [
                            &workload.values,
                            &twin.values,
                            &machine.values,
                            &failing.values,
                            &load.values,
                            &contact.values,
                            &costs.values,
                            &warmup.values,
                            &tariff.values,
                        ];
                        settings.push(Setting {
                            world,
                            values: sections.into_iter().flatten().cloned().collect(),
                            jobs: demand.count,
                            widest_job: demand.widest(platform.core_count()),
                            most_nodes: demand.most_nodes,
                            needs_several_nodes,
                            partitions: partitions.clone(),
                            owners: owners.clone(),
                            recorded: recorded.clone(),
                            log: log.clone(),
                        });
                    }
                }
            }
        }
    }
    Ok(settings)
}

/// Each of `first` with each of `second`.
pub fn pairs<'a, A, B>(first: &'a [A], second: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    first.iter().flat_map(move |a| second.iter().map(move |b| (a, b)))
}
