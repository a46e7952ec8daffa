//! From an experiment to its plan: reading every section, and choosing what it leaves open.

use super::document::{Experiment, Node};
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::deserialize;
use super::notes::Topic;
use super::plan::{Combination, Overrides, Plan, is_random, varied};
use super::policies::{self, Catalog};
use super::settings::{self, Setting};
use super::top_level::TopLevel;
use super::{cautions, site, tariff};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::policy::{AxisId, Flag, PLACEMENT, Policies};
use crate::text::{Named, grouped};

impl Plan {
    pub(crate) const MAX_COMBINATIONS: u32 = 200_000;
    pub(crate) const MAX_RUNS: u32 = 5_000_000;

    /// Reads every input and checks everything that can be checked before a replay.
    pub fn new(experiment: Experiment, overrides: Overrides) -> Result<Plan> {
        Plan::with_catalog(experiment, overrides, &Catalog::default())
    }

    /// The same, for an experiment that may name a program's own policies.
    pub fn with_catalog(experiment: Experiment, overrides: Overrides, catalog: &Catalog) -> Result<Plan> {
        let root = experiment.parse()?;
        let mut inputs = Inputs::default();
        let mut plan = Plan::read(experiment, &root, overrides, catalog, &mut inputs)?;
        plan.add_witness(&root, catalog, &mut inputs);
        Ok(plan)
    }

    /// Adds a run of its site as it was logged, if it needs one.
    pub(super) fn add_witness(&mut self, root: &Node, catalog: &Catalog, inputs: &mut Inputs) {
        if self.lacks_witness() {
            let once = Overrides { seed: Some(self.seed), trials: Some(1), current: self.current.clone() };
            let as_logged = Plan::read(self.experiment.clone(), &root.without_what_ifs(), once, catalog, inputs);
            // Only its baseline runs, which is today's practice if that is known.
            let baseline = |plan: Plan| Plan { combinations: plan.combinations[..1].to_vec(), ..plan };
            // The site's own files may be beyond replaying without what the experiment adds.
            self.as_logged = as_logged.ok().map(baseline).filter(|plan| !plan.witnesses().is_empty()).map(Box::new);
            self.inputs = inputs.read.clone();
        }
    }

    /// One trial, with settings that hold on to their job logs.
    pub(crate) fn to_validate(experiment: Experiment) -> Result<Plan> {
        let root = experiment.parse()?;
        let mut inputs = Inputs::default();
        inputs.keeps_logs = true;
        Plan::read(
            experiment,
            &root,
            Overrides { trials: Some(1), ..Overrides::default() },
            &Catalog::default(),
            &mut inputs,
        )
    }

    pub(super) fn read(
        experiment: Experiment,
        root: &Node,
        overrides: Overrides,
        catalog: &Catalog,
        inputs: &mut Inputs,
    ) -> Result<Plan> {
        if let Some(range) = root.ranges().first() {
            let fix = "search it with `gridreplay tune`, or list the values to sweep";
            return Err(experiment.blame(range.line, Error::new(format!("`{}` is a range", range.key), fix)));
        }
        let keys: TopLevel = deserialize(&experiment, "", root)?;
        let mut top = Fields::new(&experiment, "", root);
        let seed = overrides.seed.unwrap_or_else(|| top.or(&keys.seed, 1));
        let trials = overrides.trials.or(top.get(&keys.trials));
        check_size(root.count(), trials.unwrap_or(1)).map_err(|error| top.blame(&keys.trials, error))?;

        let mut with_site = root.clone();
        let site = site::read(&mut top, &keys.site, &mut with_site, inputs)?;
        let policy_section = with_site.section(keys.policies.as_ref());
        let policies = policies::read(&experiment, &policy_section, catalog, overrides.current.as_deref())?;
        let settings = settings::read(&experiment, &with_site, &keys, site.as_ref(), inputs)?;
        let (combinations, skipped) = combine(&settings, &policies);
        if let Some((_, reason)) = skipped.first().filter(|_| combinations.is_empty()) {
            return Err(top.blame(
                &keys.policies,
                Error::new(format!("nothing can run: {reason}"), "add a scheduler that takes wide jobs, such as easy"),
            ));
        }
        skipped.iter().for_each(|(_, reason)| inputs.notes.add(Topic::Skipped, reason.clone()));

        let states_trials = trials.is_some();
        let stop_early = top.get(&keys.stop_early);
        let trials =
            trials.unwrap_or_else(|| top.assume(&keys.trials, if is_random(&settings, &policies) { 20 } else { 1 }));
        check_size(root.count(), trials).map_err(|error| top.blame(&keys.trials, error))?;
        let rank_by = top.or(&keys.rank_by, usual_metric(&policies, &settings));
        tariff::check_metric(rank_by, &settings).map_err(|error| top.blame(&keys.rank_by, error))?;
        let resolved = top.into_resolved();

        let mut notes = std::mem::take(&mut inputs.notes);
        notes.extend(Topic::Caution, cautions::of(&settings, &policies));
        for value in
            resolved.iter().chain(settings.iter().flat_map(|setting| &setting.values)).filter(|value| value.assumed)
        {
            notes.add(Topic::Assumed, format!("{} = {}", value.key, value.value));
        }
        for (axis, policy) in Policies::AXES.into_iter().zip(policies[0].labels()) {
            let is_current = axis == AxisId::Checkpoint.name() && overrides.current.is_some();
            if policy_section.get(axis).is_none() && !is_current {
                notes.add(Topic::Assumed, format!("{axis} = {policy}"));
            }
        }
        let plan = Plan {
            experiment,
            seed,
            trials,
            stopping: None,
            rank_by,
            settings,
            policies,
            current: overrides.current,
            combinations,
            skipped,
            inputs: inputs.read.clone(),
            as_logged: None,
            tuning: None,
            notes,
            has_own_policies: !catalog.is_empty(),
        };
        Ok(Plan { stopping: plan.early_stopping(stop_early, states_trials), ..plan })
    }

    /// What it ranks by if the experiment does not say.
    pub(super) fn usual_metric(&self) -> &'static Metric {
        usual_metric(&self.policies, &self.settings)
    }
}

/// Schedulers, copies, managers and quarantine are there to get jobs done sooner, and some spend core time on it.
/// Placement, checkpoints and their storage are there to waste less. A machine's size and a site's settings decide who waits, and a job
/// that has shrunk loses time but wastes none.
fn usual_metric(policies: &[Policies], settings: &[Setting]) -> &'static Metric {
    let is_of_site = settings.iter().any(|setting| setting.world.platform.site.is_some());
    let has_elastic = settings.iter().any(|setting| setting.world.jobs.has_elastic());
    let compares_others =
        varied(policies).iter().any(|axis| matches!(axis, AxisId::Replication | AxisId::Manager | AxisId::Health));
    let scheduler = |policies: &Policies| policies.scheduler.in_full_without(&PLACEMENT);
    let compares_schedulers = policies.iter().any(|other| scheduler(other) != scheduler(&policies[0]));
    let size = |setting: &Setting| setting.world.platform.core_count();
    let compares_sizes = settings.iter().any(|setting| size(setting) != size(&settings[0]));
    let compares_only_settings = (is_of_site || compares_sizes) && policies.len() == 1;
    if compares_schedulers || compares_others || compares_only_settings || has_elastic {
        &Metric::TURNAROUND
    } else {
        &Metric::WASTE
    }
}

fn check_size(combinations: u64, trials: u32) -> Result<()> {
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
    Err(Error::new(problem, "shorten some lists or lower `trials`: every list multiplies the plan"))
}

/// The combinations that can run, and the others with their reasons.
fn combine(settings: &[Setting], policies: &[Policies]) -> (Vec<Combination>, Vec<(Combination, String)>) {
    let mut combinations = Vec::new();
    let mut skipped = Vec::new();
    for index in 0..settings.len() * policies.len() {
        let combination = Combination { setting: index / policies.len(), policies: index % policies.len() };
        match obstacle(&settings[combination.setting], &policies[combination.policies]) {
            Some(reason) => skipped.push((combination, reason)),
            None => combinations.push(combination),
        }
    }
    (combinations, skipped)
}

/// Why `policies` cannot run in `setting`, if they cannot.
fn obstacle(setting: &Setting, policies: &Policies) -> Option<String> {
    let job = setting.widest_job;
    let node = setting.world.platform.widest_node();
    let scheduler = policies.scheduler.label();
    if policies.any(Flag::OneNode) && setting.most_nodes > 1 {
        return Some(format!("{scheduler} binds each job to one node, and a job states {} nodes", setting.most_nodes));
    }
    if policies.any(Flag::OneNode) && job <= node && setting.needs_several_nodes {
        return Some(format!(
            "{scheduler} binds each job to one node, and a job needs more than any that it may use has"
        ));
    }
    (policies.any(Flag::OneNode) && job > node).then(|| {
        format!("{scheduler} binds each job to one node, and a job needs {job} cores where the widest node has {node}")
    })
}
