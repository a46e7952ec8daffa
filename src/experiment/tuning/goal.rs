//! What `tune` seeks, and under which constraints.

use crate::error::{Error, Result, quoted};
use crate::experiment::Plan;
use crate::model::{Metric, Prefer};
use crate::text::{same_name, units};
use serde::{Deserialize, Serialize};

/// The keys that count hardware. Under a constraint, the least of it that will do is the answer.
const HARDWARE: [&str; 2] = ["platform.nodes", "policies.scheduler.spares"];

/// In the user's words.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Question {
    /// Each as `ettr >= 0.9`.
    pub such_that: Vec<String>,
    /// The key of a range whose least value is sought.
    pub least: Option<String>,
    /// Or whose greatest.
    pub most: Option<String>,
}

#[derive(Clone)]
pub struct Goal {
    /// The key whose least or greatest value is sought, if any.
    pub extreme: Option<(String, Prefer)>,
    /// Decides all else.
    pub metric: &'static Metric,
    pub constraints: Vec<Constraint>,
}

/// A bound on a metric's mean.
#[derive(Clone)]
pub struct Constraint {
    pub text: String,
    pub metric: &'static Metric,
    pub bound: f64,
    is_upper: bool,
    is_strict: bool,
}

impl Goal {
    /// `keys` are of the ranges that every branch has. `sample` is a plan of some candidates.
    pub(super) fn new(question: &Question, keys: &[&str], sample: &Plan, states_metric: bool) -> Result<Goal> {
        let constraints =
            question.such_that.iter().map(|text| Constraint::parse(text, sample)).collect::<Result<Vec<_>>>()?;
        let is_bounded = constraints.iter().any(|constraint| constraint.metric.name == sample.rank_by.name);
        let has_own_metric = states_metric && !is_bounded;
        let stated = question.least.as_ref().map(|key| (key, Prefer::Less));
        let extreme = match stated.or(question.most.as_ref().map(|key| (key, Prefer::More))) {
            Some((key, prefer)) => Some((find(key, keys)?, prefer)),
            None if has_own_metric || constraints.is_empty() => None,
            None => HARDWARE.iter().find(|key| keys.contains(key)).map(|&key| (key.into(), Prefer::Less)),
        };
        // More room under the constraint is what lets the extreme go further.
        let metric = constraints.first().filter(|_| extreme.is_some()).map_or(sample.rank_by, |first| first.metric);
        Ok(Goal { extreme, metric, constraints })
    }

    /// Which end of the metric is sought.
    pub fn prefer(&self) -> Prefer {
        self.constraints.first().filter(|_| self.extreme.is_some()).map_or(self.metric.prefer, Constraint::prefer)
    }

    pub fn is_extreme_of(&self, key: &str) -> bool {
        self.extreme.as_ref().is_some_and(|(own, _)| own == key)
    }
}

/// The one of `keys` that `name` is, or ends.
fn find(name: &str, keys: &[&str]) -> Result<String> {
    let has_name =
        |key: &&&str| same_name(key, name) || key.match_indices('.').any(|(at, _)| same_name(&key[at + 1..], name));
    match keys.iter().filter(has_name).collect::<Vec<_>>()[..] {
        [key] => Ok(key.to_string()),
        _ => Err(Error::unknown("key", name, "among the ranges that every choice has", keys)),
    }
}

impl Constraint {
    fn parse(text: &str, sample: &Plan) -> Result<Constraint> {
        let malformed =
            || Error::value("--such-that", text, "a metric, <= or >=, and a value, in quotes: \"ettr >= 0.9\"");
        let plain = text.replace('≤', "<=").replace('≥', ">=");
        let (name, rest) = plain.split_once(['<', '>']).ok_or_else(malformed)?;
        let (name, value) = (name.trim(), rest.trim_start_matches('=').trim());
        let metrics: Vec<_> = sample.metrics().into_iter().map(|(_, metric)| metric).collect();
        let metric = *metrics.iter().find(|metric| same_name(metric.name, name)).ok_or_else(|| {
            let names: Vec<_> = metrics.iter().map(|metric| metric.name).collect();
            Error::unknown("metric", name, "for this experiment", &names)
        })?;
        let bound = match metric.name {
            name if name.ends_with("_s") => units::secs(value),
            name if name.ends_with("_bytes") => units::size(value),
            _ => units::fraction(value),
        };
        if !bound.is_finite() || (metric.is_share() && bound > 1.0) {
            let fix = "write a number in the metric's own unit: a share as 0.9 or 90%, and time as seconds or a span such as 2h";
            return Err(Error::new(format!("the bound on {} is {}", metric.name, quoted(value)), fix));
        }
        Ok(Constraint {
            text: text.trim().into(),
            metric,
            bound,
            is_upper: plain.contains('<'),
            is_strict: !rest.starts_with('='),
        })
    }

    /// The end of the metric that has room.
    pub fn prefer(&self) -> Prefer {
        if self.is_upper { Prefer::Less } else { Prefer::More }
    }

    /// How far `value` is on the wrong side of the bound; negative where it has room.
    pub fn excess(&self, value: f64) -> f64 {
        if self.is_upper { value - self.bound } else { self.bound - value }
    }

    /// Whether a value with such an [`excess`](Self::excess) meets it.
    pub fn allows(&self, excess: f64) -> bool {
        excess < 0.0 || (excess == 0.0 && !self.is_strict)
    }
}
