//! Every choice of one item from each list outside `[policies]`.

use super::document::{Experiment, Node, Value};
use super::fields::{Cell, Fields, Resolved};
use super::inputs::Inputs;
use super::{checkpointing, executors, failures, platform, resources, workload};
use crate::error::Result;
use crate::model::Time;
use crate::scenario::World;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Everything that a combination fixes but its policies.
#[derive(Clone)]
pub struct Setting {
    /// What each trial's scenario is drawn from.
    pub world: World,
    pub(crate) values: Vec<Resolved>,
    /// The widest job that the platform does not reject.
    pub(crate) widest_job: u32,
    /// The most nodes that a job says it needs.
    pub(crate) most_nodes: u32,
    /// Whether some job fits no single node that it may use.
    pub(crate) needs_several_nodes: bool,
    /// Where the platform has several: those that jobs name, in order, each with whether they ask for GPUs.
    pub(crate) partitions: Arc<BTreeMap<String, bool>>,
    /// The mean wait of the jobs on the machine that logged them.
    pub(crate) recorded_wait: Option<Time>,
}

impl Setting {
    /// Whether `key` took its default.
    pub(crate) fn assumes(&self, key: &str) -> bool {
        self.values.iter().any(|value| value.key == key && value.assumed)
    }

    pub(crate) fn value(&self, key: &str) -> Option<&Cell> {
        self.values.iter().find(|value| value.key == key).map(|value| &value.value)
    }
}

/// A section is read once for each choice of the sections that it depends on.
pub fn read(experiment: &Experiment, root: &Node, inputs: &mut Inputs) -> Result<Vec<Setting>> {
    let section = |name, keys| Section::new(experiment, name, keys, &root.section(name));
    let (workloads, platforms, failures) = (
        section("workload", workload::KEYS)?,
        section("platform", platform::KEYS)?,
        section("failures", failures::KEYS)?,
    );
    let (loads, executors) = (section("load", executors::LOAD_KEYS)?, section("executors", executors::KEYS)?);
    let checkpointing = section("checkpointing", checkpointing::KEYS)?;
    let top = Node {
        value: Value::Table(root.entries().iter().filter(|(key, _)| key == "warmup").cloned().collect()),
        ..*root
    };
    let warmups = Section::new(experiment, "", &["warmup"], &top)?;

    let mut settings = Vec::new();
    for (demand, of_workload) in workloads.read(|fields| workload::read(fields, inputs))? {
        for ((platform, limits), of_platform) in platforms.read(|fields| platform::read(fields, &demand, inputs))? {
            let (jobs, widest_job) = (demand.on(&platform, &limits, inputs)?, demand.widest(platform.core_count()));
            let asking = jobs.with_requests().unwrap_or_default();
            let needs_several_nodes = resources::check(&asking, &platform, &mut inputs.notes);
            let partitions = Arc::new(resources::partitions(&asking, &platform));
            let recorded_wait = demand.file.as_ref().and_then(|file| file.mean_wait());
            let loads = loads.read(|fields| executors::read_load(fields, &platform, &demand, inputs))?;
            let executors = executors.read(|fields| executors::read(fields, &platform, &demand, inputs))?;
            for (risk, of_failures) in failures.read(|fields| failures::read(fields, &platform, &demand, inputs))? {
                let costs = checkpointing.read(|fields| checkpointing::read(fields, &platform, &jobs, risk.mtbf))?;
                let warmups = warmups.read(|fields| failures::warmup(fields, &platform, &risk))?;
                for ((load, of_load), ((executors, leaves), of_executors)) in pairs(&loads, &executors) {
                    for ((checkpointing, of_checkpointing), (warmup, of_warmup)) in pairs(&costs, &warmups) {
                        // A stated MTBF is for every node.
                        let is_stated = of_checkpointing.iter().any(|value| value.key == "checkpointing.mtbf");
                        let world = World {
                            platform: platform.clone(),
                            jobs: jobs.clone(),
                            outages: risk.outages.iter().chain(leaves).cloned().collect(),
                            load: load.clone(),
                            checkpointing: *checkpointing,
                            relative_rates: if is_stated { Arc::default() } else { risk.relative_rates.clone() },
                            executors: *executors,
                            warmup: *warmup,
                        };
                        let values = [
                            &of_workload[..],
                            &of_platform,
                            &of_failures,
                            of_load,
                            of_executors,
                            of_checkpointing,
                            of_warmup,
                        ]
                        .concat();
                        settings.push(Setting {
                            world,
                            values,
                            widest_job,
                            most_nodes: demand.most_nodes,
                            needs_several_nodes,
                            partitions: partitions.clone(),
                            recorded_wait,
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

struct Section<'a> {
    experiment: &'a Experiment,
    name: &'static str,
    keys: &'static [&'static str],
    variants: Vec<Node>,
}

impl<'a> Section<'a> {
    /// Checks the keys now, so that a slip is reported before a large file is read.
    fn new(experiment: &'a Experiment, name: &'static str, keys: &'static [&'static str], node: &Node) -> Result<Self> {
        let section = Section { experiment, name, keys, variants: node.variants() };
        section.read(|_| Ok(()))?;
        Ok(section)
    }

    /// Reads each variant, and gives with it its settings as resolved.
    fn read<T>(&self, mut read: impl FnMut(&mut Fields) -> Result<T>) -> Result<Vec<(T, Vec<Resolved>)>> {
        let variant = |node| {
            let mut values = Vec::new();
            let value = read(&mut Fields::new(self.experiment, self.name, node, self.keys, &mut values)?)?;
            Ok((value, values))
        };
        self.variants.iter().map(variant).collect()
    }
}
