//! What tells the rows of a stored summary apart, and `KEY=VALUE` as users write it to pick some.

use super::findings::{Entry, Findings};
use crate::error::{Error, Result, quoted};
use crate::policy::AxisId;
use crate::results::SweptAxis;
use crate::text::{Named, same_name, units};
use serde_json::Value;
use std::collections::HashSet;

/// A policy axis, or a swept setting.
#[derive(Clone)]
pub struct Dimension {
    pub key: String,
    pub is_axis: bool,
    /// For keys that change together, taken as one: their own dimensions.
    parts: Vec<usize>,
    /// By row of the summary.
    pub places: Vec<Place>,
}

/// A row's policy or value.
#[derive(Clone, PartialEq)]
pub struct Place {
    /// For people. It may be rounded.
    pub label: String,
    /// As the tables have it.
    pub value: Value,
}

/// The rows that have one of some values.
pub struct Condition {
    pub dimension: usize,
    /// By row.
    pub holds: Vec<bool>,
}

pub struct Dimensions(pub Vec<Dimension>);

impl Dimensions {
    pub(super) fn of(findings: &Findings) -> Dimensions {
        let plan = &findings.manifest.plan;
        let dimension = |key: &str, is_axis, place: &dyn Fn(&Entry) -> Place| Dimension {
            key: key.into(),
            is_axis,
            parts: Vec::new(),
            places: findings.entries.iter().map(place).collect(),
        };
        let shown = SweptAxis::all(&plan.swept);
        let settings = plan.swept.iter().enumerate().map(|(at, swept)| {
            let swept = shown.iter().find(|axis| axis.parts == [at]).map_or(swept, |axis| &axis.swept);
            dimension(&swept.key, false, &|entry| Place {
                label: swept.label(entry.setting).into(),
                value: plan.settings[entry.setting].get(&swept.key).cloned().unwrap_or_default(),
            })
        });
        let joint = shown.iter().filter(|axis| axis.parts.len() > 1).map(|SweptAxis { swept, parts }| Dimension {
            parts: parts.clone(),
            ..dimension(&swept.key, false, &|entry| Place::named(swept.label(entry.setting)))
        });
        let axes =
            AxisId::all().map(|axis| dimension(axis.name(), true, &|entry| Place::named(&entry.labels[axis as usize])));
        Dimensions(settings.chain(joint).chain(axes).collect())
    }

    /// The one that `key` names, with or without its section.
    pub fn find(&self, key: &str) -> Result<usize> {
        let with = |has_name: &dyn Fn(&str) -> bool| {
            (0..self.0.len()).filter(|&at| has_name(&self.0[at].key)).collect::<Vec<_>>()
        };
        let exact = with(&|own| same_name(own, key));
        let short = with(&|own| own.match_indices('.').any(|(at, _)| same_name(&own[at + 1..], key)));
        match (&exact[..], &short[..]) {
            (&[found, ..], _) | (_, &[found]) => Ok(found),
            _ => Err(Error::unknown("key", key, "among the policy axes and swept settings", &self.keys())),
        }
    }

    /// The same, or else the parameter of that name, which then leaves its axis and becomes a dimension of its own.
    pub fn find_or_split(&mut self, key: &str) -> Result<usize> {
        self.find(key).or_else(|unknown| {
            let parameter = self.0.iter_mut().filter(|each| each.is_axis).find_map(|axis| axis.split_off(key));
            self.0.push(parameter.ok_or(unknown)?);
            Ok(self.0.len() - 1)
        })
    }

    /// Splits off each parameter that one of these conditions names.
    pub fn split_for(&mut self, conditions: &[String]) {
        let keys = conditions.iter().filter_map(|text| Some(text.split_once('=')?.0.trim()));
        // A key that is no parameter either is refused when its condition is read.
        keys.for_each(|key| _ = self.find_or_split(key));
    }

    /// What `row` is in the dimensions `among`.
    pub fn name(&self, row: usize, among: &[usize]) -> String {
        let part = |&at: &usize| {
            let Dimension { key, is_axis, places, .. } = &self.0[at];
            let label = Some(&places[row].label).filter(|label| !label.is_empty())?;
            Some(if *is_axis { label.clone() } else { format!("{key} = {label}") })
        };
        among.iter().filter_map(part).collect::<Vec<_>>().join(", ")
    }

    fn keys(&self) -> Vec<&str> {
        self.0.iter().map(|dimension| dimension.key.as_str()).collect()
    }

    /// From `KEY=VALUE`, or a policy's label alone.
    pub fn condition(&self, text: &str) -> Result<Condition> {
        let pair = text.split_once('=').filter(|(key, _)| !key.contains('('));
        let (dimension, value) = match pair {
            Some((key, value)) => (self.find(key.trim())?, value),
            None => (self.axis_of(text)?, text),
        };
        let Dimension { key, places, .. } = &self.0[dimension];
        let exact: Vec<bool> = places.iter().map(|place| place.is(value)).collect();
        // A policy's name alone stands for it under any parameters.
        let by_name = || places.iter().map(|place| same_name(policy(&place.label).0, value)).collect();
        let holds: Vec<bool> = if exact.contains(&true) { exact } else { by_name() };
        if !holds.contains(&true) {
            return Err(Error::unknown("value", value, &format!("for {}", quoted(key)), &self.0[dimension].labels()));
        }
        Ok(Condition { dimension, holds })
    }

    /// The axis on which the rows differ, and that has the policy `label`.
    fn axis_of(&self, label: &str) -> Result<usize> {
        let varied = || self.0.iter().enumerate().filter(|(_, each)| each.is_axis && each.labels().len() > 1);
        let has_it = |each: &Dimension| each.labels().iter().any(|own| same_name(policy(own).0, policy(label).0));
        match varied().filter(|(_, each)| has_it(each)).collect::<Vec<_>>()[..] {
            [(found, _)] => Ok(found),
            [(_, first), ..] => {
                Err(Error::new(format!("several axes have {}", quoted(label)), format!("write {}={label}", first.key)))
            }
            [] => {
                let known: Vec<&str> = varied().flat_map(|(_, each)| each.labels()).collect();
                Err(Error::unknown("policy", label, "among those compared; a setting is written KEY=VALUE", &known))
            }
        }
    }

    /// The rows that meet the conditions in `texts`. Of several on one key, any will do.
    pub fn rows(&self, texts: &[String]) -> Result<Vec<usize>> {
        // Each is read on its own, so that naming a parameter does not change the label that another names.
        let read = |text: &String| {
            let mut split = Dimensions(self.0.clone());
            split.split_for(std::slice::from_ref(text));
            let Condition { dimension, holds } = split.condition(text)?;
            Ok((split.0.swap_remove(dimension).key.to_lowercase(), holds))
        };
        let conditions = texts.iter().map(read).collect::<Result<Vec<_>>>()?;
        let meets = |row: usize, key: &String| conditions.iter().any(|(own, holds)| own == key && holds[row]);
        let all = 0..self.0.first().map_or(0, |dimension| dimension.places.len());
        let rows: Vec<usize> = all.filter(|&row| conditions.iter().all(|(key, _)| meets(row, key))).collect();
        if rows.is_empty() {
            return Err(Error::new("no combination meets every --where", "remove one"));
        }
        Ok(rows)
    }

    /// The single keys and the axes in which `rows` differ.
    pub fn varied(&self, rows: &[usize]) -> Vec<usize> {
        (0..self.0.len()).filter(|&at| self.0[at].parts.is_empty() && self.0[at].varies(rows)).collect()
    }

    /// The same, with keys that change together as one, unless one of them is to stand `apart`.
    pub fn varied_jointly(&self, rows: &[usize], apart: &[usize]) -> Vec<usize> {
        let stands_for =
            |joint: &Dimension, at| joint.parts.contains(&at) && !joint.parts.iter().any(|part| apart.contains(part));
        let shown = |at| self.0.iter().position(|joint| stands_for(joint, at)).unwrap_or(at);
        let mut seen = HashSet::new();
        self.varied(rows).into_iter().map(shown).filter(|&at| seen.insert(at)).collect()
    }

    /// The same for rows that are alike in the dimensions `among`.
    pub fn identity(&self, row: usize, among: &[usize]) -> Vec<String> {
        among.iter().map(|&at| self.0[at].places[row].value.to_string()).collect()
    }
}

impl Dimension {
    pub fn varies(&self, rows: &[usize]) -> bool {
        rows.iter().any(|&row| self.places[row] != self.places[rows[0]])
    }

    /// Whether each of `rows` has a number in it, or nothing.
    pub fn is_numeric(&self, rows: &[usize]) -> bool {
        rows.iter().all(|&row| self.places[row].value.is_null() || self.places[row].value.is_number())
    }

    /// The keys of the parameters in this axis's labels, each once.
    pub fn parameters(&self) -> Vec<String> {
        let keys = self.labels().into_iter().flat_map(|label| policy(label).1).map(|(key, _)| key.to_owned());
        let mut seen = HashSet::new();
        keys.filter(|key| self.is_axis && seen.insert(key.clone())).collect()
    }

    /// Takes the parameter `key` out of this axis's labels. `None` if none has it.
    pub fn split_off(&mut self, key: &str) -> Option<Dimension> {
        let take = |place: &mut Place| {
            let (name, params) = policy(&place.label);
            let (taken, kept): (Vec<_>, Vec<_>) = params.into_iter().partition(|(own, _)| same_name(own, key));
            let Some(&(_, text)) = taken.first() else { return Place { label: String::new(), value: Value::Null } };
            let number = quantities(text).into_iter().find(|number| number.is_finite());
            let parameter = Place { label: text.into(), value: number.map_or(text.into(), Value::from) };
            let kept: Vec<String> = kept.iter().map(|(key, value)| format!("{key}={value}")).collect();
            let label = if kept.is_empty() { name.into() } else { format!("{name}({})", kept.join(",")) };
            *place = Place { value: label.as_str().into(), label };
            parameter
        };
        let places: Vec<Place> = self.places.iter_mut().map(take).collect();
        places.iter().any(|place| !place.value.is_null()).then(|| Dimension {
            key: key.into(),
            is_axis: false,
            parts: Vec::new(),
            places,
        })
    }

    /// Each once, in order.
    pub fn labels(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.places.iter().map(|place| place.label.as_str()).filter(|&label| seen.insert(label)).collect()
    }
}

impl Place {
    fn named(label: &str) -> Place {
        Place { label: label.into(), value: label.into() }
    }

    /// Whether `text` is its value, in any spelling.
    fn is(&self, text: &str) -> bool {
        if let Some(number) = self.value.as_f64() {
            return quantities(text).contains(&number) || same_name(&self.label, text);
        }
        if self.value == text.trim() {
            return true;
        }
        let (name, params) = policy(&self.label);
        let (other_name, others) = policy(text);
        let has = |(key, value): &(&str, &str)| {
            params.iter().any(|(own_key, own)| same_name(own_key, key) && is_same(own, value))
        };
        same_name(name, other_name) && params.len() == others.len() && others.iter().all(has)
    }
}

/// The name and the parameters in `fixed(interval=2h)`.
fn policy(label: &str) -> (&str, Vec<(&str, &str)>) {
    let Some((name, params)) = label.trim().strip_suffix(')').and_then(|label| label.split_once('(')) else {
        return (label.trim(), Vec::new());
    };
    let pairs = params.split(',').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    (name, pairs.map(|(key, value)| (key.trim(), value.trim())).collect())
}

fn is_same(first: &str, second: &str) -> bool {
    same_name(first, second) || quantities(first).iter().any(|number| quantities(second).contains(number))
}

/// What `text` is as a share, a span, a size or a rate; NaN where it is none.
fn quantities(text: &str) -> [f64; 4] {
    let text = text.trim();
    [units::fraction(text), units::secs(text), units::size(text), units::bandwidth(text).unwrap_or(f64::NAN)]
}
