//! Every run of an experiment, in order: by setting, then by policies, then by trial.

use super::document::{Experiment, Node};
use super::fields::{Cell, Fields, Resolved, count};
use super::inputs::{Input, Inputs};
use super::notes::{Notes, Topic};
use super::{failures, platform, policies, workload};
use crate::error::{Error, Result};
use crate::model::units::{self, Parsed, grouped};
use crate::model::{Checkpointing, METRICS, Metric, Time, Trial};
use crate::policy::Policies;
use crate::scenario::World;

const KEYS: &[&str] = &["seed", "trials", "rank_by", "platform", "workload", "failures", "checkpointing", "policies"];
const CHECKPOINTING: &[&str] = &["cost", "restart", "mtbf"];

/// What the command line may change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub seed: Option<u64>,
    pub trials: Option<u32>,
}

/// One choice from each list outside `[policies]`.
pub struct Setting {
    pub world: World,
    pub values: Vec<Resolved>,
}

pub struct Plan {
    pub experiment: Experiment,
    pub seed: u64,
    pub trials: u32,
    pub rank_by: &'static Metric,
    pub settings: Vec<Setting>,
    /// The first is the baseline.
    pub policies: Vec<Policies>,
    pub inputs: Vec<Input>,
    pub notes: Notes,
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub setting: &'a Setting,
    pub policies: &'a Policies,
    pub trial: Trial,
}

impl Plan {
    pub const MAX_COMBINATIONS: u32 = 200_000;
    pub const MAX_RUNS: u32 = 5_000_000;

    /// Reads every input and checks everything that can be checked before a replay.
    pub fn new(experiment: Experiment, overrides: Overrides) -> Result<Plan> {
        let root = experiment.parse()?;
        let mut resolved = Vec::new();
        let mut top = Fields::new(&experiment, "", &root, KEYS, &mut resolved)?;
        let seed = top.get("seed", |text| text.parse::<u64>().map_err(|_| "a whole number of 0 or more".into()))?;
        let seed = overrides.seed.or(seed).unwrap_or_else(|| top.assume("seed", 1));
        let trials = overrides.trials.or(top.get("trials", count(1, Self::MAX_RUNS))?);
        let rank_by = top.get("rank_by", metric_name)?;
        check_size(&top, root.count(), trials.unwrap_or(1))?;

        let policies = policies::read(&experiment, &root.section("policies"))?;
        let mut inputs = Inputs::default();
        let settings = settings(&experiment, &root, &mut inputs)?;

        let is_random = settings.iter().any(|setting| setting.world.is_random());
        let trials = trials.unwrap_or_else(|| top.assume("trials", if is_random { 20 } else { 1 }));
        check_size(&top, root.count(), trials)?;
        let compares_schedulers = policies.iter().any(|other| other.scheduler.label() != policies[0].scheduler.label());
        let usual = if compares_schedulers { Metric::TURNAROUND.name } else { Metric::WASTE.name };
        let rank_by = Metric::named(rank_by.unwrap_or_else(|| top.assume("rank_by", usual))).unwrap_or(&Metric::WASTE);

        let Inputs { read, mut notes, .. } = inputs;
        for value in
            resolved.iter().chain(settings.iter().flat_map(|setting| &setting.values)).filter(|value| value.assumed)
        {
            notes.add(Topic::Assumed, format!("{} = {}", value.key, value.value));
        }
        for (axis, policy) in Policies::AXES.into_iter().zip(policies[0].labels()) {
            if root.section("policies").get(axis).is_none() {
                notes.add(Topic::Assumed, format!("{axis} = {policy}"));
            }
        }
        Ok(Plan { experiment, seed, trials, rank_by, settings, policies, inputs: read, notes })
    }

    /// The rows of the summary: settings times policies.
    pub fn combinations(&self) -> usize {
        self.settings.len() * self.policies.len()
    }

    pub fn runs(&self) -> usize {
        self.combinations() * self.trials as usize
    }

    pub fn combination(&self, index: usize) -> (&Setting, &Policies) {
        (&self.settings[index / self.policies.len()], &self.policies[index % self.policies.len()])
    }

    pub fn run(&self, index: usize) -> Run<'_> {
        let (setting, policies) = self.combination(index / self.trials as usize);
        Run { setting, policies, trial: Trial { seed: self.seed, number: (index % self.trials as usize) as u32 } }
    }

    /// The keys of the settings that were given as lists.
    pub fn swept(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for value in self.settings.iter().flat_map(|setting| &setting.values) {
            if value.swept && !keys.contains(&value.key.as_str()) {
                keys.push(value.key.as_str());
            }
        }
        keys
    }
}

impl Setting {
    pub fn value(&self, key: &str) -> Option<&Cell> {
        self.values.iter().find(|value| value.key == key).map(|value| &value.value)
    }
}

fn metric_name(text: &str) -> Parsed<&'static str> {
    let names = || METRICS.iter().map(|metric| metric.name);
    names().find(|name| units::same_name(name, text)).ok_or_else(|| {
        format!("the name of a metric, such as `{}`", units::nearest(text, names()).unwrap_or(Metric::MAKESPAN.name))
    })
}

fn check_size(top: &Fields, combinations: u64, trials: u32) -> Result<()> {
    let runs = combinations.saturating_mul(trials.into());
    let (count, limit, noun) = if combinations > Plan::MAX_COMBINATIONS.into() {
        (combinations, Plan::MAX_COMBINATIONS, "combinations")
    } else {
        (runs, Plan::MAX_RUNS, "runs")
    };
    if count <= limit.into() {
        return Ok(());
    }
    let problem = format!("the plan has {} {noun}, and the limit is {}", grouped(count), grouped(limit));
    Err(top
        .blame("trials", Error::new(problem, "shorten some lists or lower `trials`: every list multiplies the plan")))
}

/// Each section is read once for each choice of the sections that it depends on.
fn settings(experiment: &Experiment, root: &Node, inputs: &mut Inputs) -> Result<Vec<Setting>> {
    let section = |name, keys| Section { experiment, name, keys, variants: root.section(name).variants() };
    let (workloads, platforms) = (section("workload", workload::KEYS), section("platform", platform::KEYS));
    let (failures, checkpointing) = (section("failures", failures::KEYS), section("checkpointing", CHECKPOINTING));
    // A slip in any section's keys is reported before a large file is read.
    [&workloads, &platforms, &failures, &checkpointing]
        .into_iter()
        .try_for_each(|section| section.read(&[], |_| Ok(())).map(drop))?;

    let mut settings = Vec::new();
    for (demand, values) in workloads.read(&[], |fields| workload::read(fields, inputs))? {
        for (platform, values) in platforms.read(&values, |fields| platform::read(fields, demand.machine, inputs))? {
            demand.describe_load(&platform, inputs);
            for (risk, values) in failures.read(&values, |fields| failures::read(fields, &platform, &demand, inputs))? {
                for (checkpointing, values) in
                    checkpointing.read(&values, |fields| read_checkpointing(fields, risk.mtbf))?
                {
                    let world = World {
                        platform: platform.clone(),
                        jobs: demand.jobs.clone(),
                        failures: risk.failures.clone(),
                        checkpointing,
                    };
                    settings.push(Setting { world, values });
                }
            }
        }
    }
    Ok(settings)
}

fn read_checkpointing(fields: &mut Fields, mtbf: Option<Time>) -> Result<Checkpointing> {
    let cost = fields.or("cost", units::span, Time::MINUTE)?;
    let restart = fields.or("restart", units::span, cost)?;
    Ok(Checkpointing { cost, restart, mtbf: fields.get("mtbf", units::positive_span)?.or(mtbf) })
}

struct Section<'a> {
    experiment: &'a Experiment,
    name: &'static str,
    keys: &'static [&'static str],
    variants: Vec<Node>,
}

impl Section<'_> {
    /// Reads each variant, and gives with it the settings resolved so far.
    fn read<T>(
        &self,
        before: &[Resolved],
        mut read: impl FnMut(&mut Fields) -> Result<T>,
    ) -> Result<Vec<(T, Vec<Resolved>)>> {
        let variant = |node| {
            let mut values = before.to_vec();
            let value = read(&mut Fields::new(self.experiment, self.name, node, self.keys, &mut values)?)?;
            Ok((value, values))
        };
        self.variants.iter().map(variant).collect()
    }
}
