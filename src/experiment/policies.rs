//! `[policies]`: a list for each axis, and every combination of them.

use super::document::{Experiment, Node, Value};
use super::settings::pairs;
use crate::error::{Error, Result};
use crate::policy::{
    Axis, Checkpointer, Choice, Flag, Policies, Replicator, Scheduler, Spec, checkpoint, health, manager, replication,
    scheduler, storage,
};
use crate::text::same_name;
use std::collections::HashSet;

/// A program's own policies, which its experiments may name beside the built-in ones.
#[derive(Default)]
pub struct Catalog {
    /// For `scheduler` under `[policies]`.
    pub scheduler: Vec<&'static Spec<dyn Scheduler>>,
    /// For `checkpoint`.
    pub checkpoint: Vec<&'static Spec<dyn Checkpointer>>,
    /// For `replication`.
    pub replication: Vec<&'static Spec<dyn Replicator>>,
}

impl Catalog {
    pub(super) fn is_empty(&self) -> bool {
        self.scheduler.is_empty() && self.checkpoint.is_empty() && self.replication.is_empty()
    }
}

/// In plan order, so that the first is the baseline. `current`, if stated, goes first among the checkpoint policies.
pub fn read(experiment: &Experiment, section: &Node, own: &Catalog, current: Option<&str>) -> Result<Vec<Policies>> {
    if !matches!(section.value, Value::Table(_)) {
        return Err(experiment.blame(
            section.line,
            Error::new(
                "`policies` is not a section",
                "write [policies], and under it scheduler = [\"fcfs\", \"easy\"]",
            ),
        ));
    }
    section.check_keys(experiment, "in [policies]", &Policies::AXES)?;
    let all = vec![Policies::default()];
    let all =
        cross(all, choices(experiment, section, &scheduler::AXIS, &own.scheduler)?, |policies| &mut policies.scheduler);
    let mut checkpoints = choices(experiment, section, &checkpoint::AXIS, &own.checkpoint)?;
    if let Some(current) = current.map(current_checkpoints).transpose()? {
        let is_same = |other: &Choice<_>| match checkpoint::fixed_interval(other) {
            Some(interval) => checkpoint::fixed_interval(&current) == Some(interval),
            None => other.in_full() == current.in_full(),
        };
        checkpoints.retain(|other| !is_same(other));
        checkpoints.insert(0, current);
    }
    let all = cross(all, checkpoints, |policies| &mut policies.checkpoint);
    let all = cross(all, choices(experiment, section, &storage::AXIS, &[])?, |policies| &mut policies.storage);
    let all = cross(all, choices(experiment, section, &replication::AXIS, &own.replication)?, |policies| {
        &mut policies.replication
    });
    let all = cross(all, choices(experiment, section, &manager::AXIS, &[])?, |policies| &mut policies.manager);
    Ok(cross(all, choices(experiment, section, &health::AXIS, &[])?, |policies| &mut policies.health))
}

/// From an interval, or the name of a policy that a cluster can run.
fn current_checkpoints(text: &str) -> Result<Choice<dyn Checkpointer>> {
    let choose = |name| checkpoint::AXIS.find(name).map(|spec| checkpoint::AXIS.choose(spec));
    let is_practice = |choice: &Choice<_>| !choice.is(Flag::Foresees) && checkpoint::fixed_interval(choice).is_none();
    let fixed = || choose("fixed")?.with("interval", text).ok();
    let expected = "an interval such as 2h, or a checkpoint policy such as none or daly";
    choose(text).filter(is_practice).or_else(fixed).ok_or_else(|| Error::value("--current", text, expected))
}

fn cross<P: ?Sized>(
    all: Vec<Policies>,
    choices: Vec<Choice<P>>,
    axis: fn(&mut Policies) -> &mut Choice<P>,
) -> Vec<Policies> {
    let with = |(policies, choice): (&Policies, &Choice<P>)| {
        let mut policies = policies.clone();
        *axis(&mut policies) = choice.clone();
        policies
    };
    pairs(&all, &choices).map(with).collect()
}

fn choices<P: ?Sized>(
    experiment: &Experiment,
    section: &Node,
    axis: &Axis<P>,
    own: &[&'static Spec<P>],
) -> Result<Vec<Choice<P>>> {
    let Some(list) = section.get(axis.name) else { return Ok(vec![axis.default_choice()]) };
    let mut labels = HashSet::new();
    let distinct = |node: &Node| {
        let choice = choice(experiment, node, axis, own)?;
        if !labels.insert(choice.label().to_owned()) {
            return Err(
                experiment.blame(node.line, Error::new(format!("`{}` is listed twice", choice.label()), "remove one"))
            );
        }
        Ok(choice)
    };
    list.variants().iter().map(distinct).collect()
}

/// `"daly"`, or `{ name = "fixed", interval = "1h" }`.
fn choice<P: ?Sized>(
    experiment: &Experiment,
    node: &Node,
    axis: &Axis<P>,
    own: &[&'static Spec<P>],
) -> Result<Choice<P>> {
    let named = node.get("name").unwrap_or(node);
    let Value::Scalar(name) = &named.value else {
        return Err(experiment.blame(
            node.line,
            Error::new("the policy has no name", "write it as { name = \"fixed\", interval = \"1h\" }"),
        ));
    };
    let spec = own.iter().copied().find(|spec| same_name(spec.name, name)).or_else(|| axis.find(name));
    let spec = spec.ok_or_else(|| {
        let names: Vec<_> = own.iter().chain(axis.policies).map(|spec| spec.name).collect();
        let mut error = Error::unknown("policy", name, &format!("for `{}`", axis.name), &names);
        if name.contains('(') {
            error.fix = "give parameters in a table: { name = \"fixed\", interval = \"1h\" }".into();
        }
        if let Some(other) = axis_of(name) {
            error.fix = format!("list it under `{other}`; here, choose from {}", names.join(", "));
        }
        experiment.blame(named.line, error)
    })?;
    for param in spec.params {
        let what = format!("the default `{}` of the policy `{}`", param.name, spec.name);
        param.kind.check(param.default).map_err(|expected| Error::value(&what, param.default, &expected))?;
    }
    let keys: Vec<_> = axis.choose(spec).params().map(|param| param.name).chain(["name"]).collect();
    for (key, value) in node.entries().iter().filter(|(key, _)| !keys.contains(&key.as_str())) {
        let owners = axis.policies.iter().filter(|other| other.params.iter().any(|param| param.name == key));
        let owners = owners.map(|other| other.name).collect::<Vec<_>>().join(", ");
        if !owners.is_empty() {
            let error =
                Error::new(format!("`{}` takes no `{key}`", spec.name), format!("remove it; it goes with {owners}"));
            return Err(experiment.blame(value.line, error));
        }
    }
    node.check_keys(experiment, &format!("for the policy `{}`", spec.name), &keys)?;
    node.entries().iter().filter(|(key, _)| key != "name").try_fold(axis.choose(spec), |choice, (key, value)| {
        let text = if let Value::Scalar(text) = &value.value { text } else { "{ ... }" };
        choice
            .with(key, text)
            .map_err(|expected| experiment.blame(value.line, Error::value(&format!("`{key}`"), text, &expected)))
    })
}

/// The first axis that has a policy called `name`.
fn axis_of(name: &str) -> Option<&'static str> {
    let found = [
        scheduler::AXIS.find(name).is_some(),
        checkpoint::AXIS.find(name).is_some(),
        storage::AXIS.find(name).is_some(),
        replication::AXIS.find(name).is_some(),
        manager::AXIS.find(name).is_some(),
        health::AXIS.find(name).is_some(),
    ];
    found.iter().position(|&found| found).map(|axis| Policies::AXES[axis])
}
