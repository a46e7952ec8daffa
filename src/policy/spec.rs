//! What a policy says about itself. The parser, the labels and the docs all read it here.

use super::{Args, Briefing, Kind, Param};
use crate::text::{Parsed, same_name};
use std::sync::Arc;

/// A question that policies answer, such as when to checkpoint.
pub struct Axis<P: ?Sized + 'static> {
    /// Its key under `[policies]`.
    pub name: &'static str,
    /// The question, for `gridreplay policies`.
    pub about: &'static str,
    /// The first is the default.
    pub policies: &'static [&'static Spec<P>],
    /// Parameters that every one of them takes.
    pub shared: &'static [&'static Param],
}

impl<P: ?Sized> Axis<P> {
    /// By name, in any letter case.
    pub fn find(&self, name: &str) -> Option<&'static Spec<P>> {
        self.policies.iter().copied().find(|spec| same_name(spec.name, name))
    }

    /// What an experiment gets that names none.
    pub fn default_choice(&self) -> Choice<P> {
        self.choose(self.policies[0])
    }

    /// `spec` on its defaults.
    pub fn choose(&self, spec: &'static Spec<P>) -> Choice<P> {
        Choice { spec, shared: self.shared, args: Arc::default(), label: spec.name.into() }
    }
}

/// One policy: its name, its description and how to build it.
pub struct Spec<P: ?Sized> {
    /// As experiments write it.
    pub name: &'static str,
    /// Its rule, in a sentence or two.
    pub about: &'static str,
    /// Where it comes from; may be empty.
    pub source: &'static str,
    /// What users may set.
    pub params: &'static [&'static Param],
    /// What it needs of the engine.
    pub flags: &'static [Flag],
    /// Makes the policy afresh for one run.
    pub build: fn(&Args, &Briefing) -> Box<P>,
}

/// What a policy needs, so that the others do not pay for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// It draws at random, so trials differ.
    Random,
    /// It reads the fault index.
    Learns,
    /// It reads [`View::take_changed`](super::View::take_changed).
    FollowsNodes,
    /// It binds each job to one node, so it cannot take jobs wider than a node.
    OneNode,
    /// It may ask for extra copies.
    Replicates,
    /// It reads [`Outlook::hazard`](super::Outlook::hazard) and `likely`, and is asked again as an attempt ages.
    WeighsRisk,
    /// It saves just before each failure, and so is a bound that is never ranked.
    Foresees,
    /// Its interval does not depend on an attempt's nodes, which estimates then need not choose.
    IgnoresNodes,
    /// It uses the local level, where there is one.
    SavesLocally,
    /// It may take nodes out of service.
    Quarantines,
    /// It never checkpoints, and need not be asked.
    NeverSaves,
}

/// A policy with its parameters.
pub struct Choice<P: ?Sized + 'static> {
    spec: &'static Spec<P>,
    shared: &'static [&'static Param],
    args: Arc<Args>,
    label: Arc<str>,
}

impl<P: ?Sized> Choice<P> {
    /// Its own, and those that its axis shares.
    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<P> {
        self.spec.params.iter().chain(self.shared).copied()
    }

    /// What the user set, or else the default.
    pub fn get<K: Kind>(&self, param: &Param<K>) -> K::Value {
        self.args.get(param)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.spec.name
    }

    /// Whether its spec has `flag`.
    pub fn is(&self, flag: Flag) -> bool {
        self.spec.flags.contains(&flag)
    }

    /// Sets one parameter from its text.
    pub fn with(mut self, name: &str, text: &str) -> Parsed<Self> {
        let param = self.params().find(|param| param.name == name);
        let param = param.ok_or_else(|| format!("a parameter of {}", self.spec.name))?;
        Arc::make_mut(&mut self.args).set(param, text)?;
        self.label = self.spelled(|param| self.args.text(param.name).is_some()).into();
        Ok(self)
    }

    /// The name, and the parameters that were set: `fixed(interval=10m)`.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub(crate) fn in_full(&self) -> String {
        self.spelled(|_| true)
    }

    pub(crate) fn in_full_without(&self, omitted: &Param) -> String {
        self.spelled(|param| param.name != omitted.name)
    }

    /// The policy, fresh for one run.
    pub fn build(&self, briefing: &Briefing) -> Box<P> {
        (self.spec.build)(&self.args, briefing)
    }

    fn spelled(&self, shown: impl Fn(&Param) -> bool) -> String {
        let params = self.params().filter(|param| shown(param));
        let pair = |param: &Param| format!("{}={}", param.name, self.args.text(param.name).unwrap_or(param.default));
        let pairs: Vec<_> = params.map(pair).collect();
        if pairs.is_empty() { self.spec.name.into() } else { format!("{}({})", self.spec.name, pairs.join(", ")) }
    }
}

impl<P: ?Sized> Clone for Choice<P> {
    fn clone(&self) -> Self {
        Choice { spec: self.spec, shared: self.shared, args: self.args.clone(), label: self.label.clone() }
    }
}
