//! The keys whose values differ among a plan's settings, and what to call those values.

use crate::experiment::{Cell, Plan, Setting};
use crate::trace::Source;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::path::Path;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Swept {
    pub key: String,
    /// Its value in each setting, in words; empty where it has none.
    labels: Vec<String>,
}

/// What a reader takes for one choice: a key, or several that change together, as in a list of tables.
pub struct SweptAxis {
    /// Several keys go by their section's name.
    pub swept: Swept,
    /// The places of its keys.
    pub parts: Vec<usize>,
}

impl Swept {
    pub fn all(plan: &Plan) -> Vec<Swept> {
        let swept = |key: &str| {
            let label = |setting: &Setting| setting.value(key).map(Cell::to_string).unwrap_or_default();
            Swept { key: key.into(), labels: plan.settings.iter().map(label).collect() }
        };
        plan.swept().into_iter().map(swept).filter(|swept| swept.kinds() > 1).collect()
    }

    pub fn label(&self, setting: usize) -> &str {
        self.labels.get(setting).map_or("", String::as_str)
    }

    fn kinds(&self) -> usize {
        HashSet::<_>::from_iter(&self.labels).len()
    }

    /// Its section, and the rest of its key.
    fn split(&self) -> (&str, &str) {
        self.key.split_once('.').unwrap_or((&self.key, &self.key))
    }

    fn is_file(&self) -> bool {
        self.key.ends_with(".file") || self.key.ends_with(".files")
    }

    /// Whether some of its values never meet some of the `other`'s.
    fn is_tied_to(&self, other: &Swept) -> bool {
        let pairs = HashSet::<_>::from_iter(self.labels.iter().zip(&other.labels)).len();
        self.split().0 == other.split().0 && pairs < self.kinds() * other.kinds()
    }

    /// With files by their stems, where those tell them apart.
    fn shortened(&self) -> Swept {
        let stems = |label: &String| {
            label.split(" + ").map(|path| Source::stem_of(Path::new(path))).collect::<Vec<_>>().join(" + ")
        };
        let short = Swept { key: self.key.clone(), labels: self.labels.iter().map(stems).collect() };
        if self.is_file() && short.kinds() == self.kinds() { short } else { self.clone() }
    }

    /// Adds the `other` key's value wherever it tells apart settings that so far read the same.
    fn refine(&mut self, other: &Swept) {
        let mut values: HashMap<String, HashSet<&String>> = HashMap::new();
        for (label, value) in self.labels.iter().zip(&other.labels) {
            values.entry(label.clone()).or_default().insert(value);
        }
        let is_name = other.is_file() || ["name", "preset"].contains(&other.split().1);
        let key = other.split().1.trim_end_matches(".distribution");
        for (label, value) in self.labels.iter_mut().zip(&other.labels) {
            if !value.is_empty() && (label.is_empty() || values[label].len() > 1) {
                let part = if is_name { value.clone() } else { format!("{key} {value}") };
                *label = if label.is_empty() { part } else { format!("{label}, {part}") };
            }
        }
    }
}

impl SweptAxis {
    pub fn all(swept: &[Swept]) -> Vec<SweptAxis> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for place in 0..swept.len() {
            let is_tied = |group: &mut Vec<usize>| group.iter().any(|&other| swept[place].is_tied_to(&swept[other]));
            let mut joined: Vec<usize> = groups.extract_if(.., is_tied).flatten().chain([place]).collect();
            joined.sort_unstable();
            groups.push(joined);
        }
        groups.sort();
        let mut sections = HashSet::new();
        let axis = |parts: Vec<usize>| {
            let first = &swept[parts[0]];
            if parts.len() == 1 {
                return SweptAxis { swept: first.shortened(), parts };
            }
            let section = first.split().0;
            let key = if sections.insert(section) { section.into() } else { format!("{} and others", first.key) };
            let mut joint = Swept { key, labels: vec![String::new(); first.labels.len()] };
            let mut keys: Vec<_> = parts.iter().map(|&part| &swept[part]).collect();
            keys.sort_by_key(|key| (key.split().1 != "name", !key.is_file(), key.split().1 != "system"));
            keys.into_iter().for_each(|key| joint.refine(&key.shortened()));
            joint.labels.iter_mut().filter(|label| label.is_empty()).for_each(|label| *label = "default".into());
            SweptAxis { swept: joint, parts }
        };
        groups.into_iter().map(axis).collect()
    }

    /// `platform.nodes = 64, failures = lanl`
    pub fn name(axes: &[SweptAxis], setting: usize) -> String {
        let stated = axes.iter().map(|axis| &axis.swept).filter(|swept| !swept.label(setting).is_empty());
        stated.map(|swept| format!("{} = {}", swept.key, swept.label(setting))).collect::<Vec<_>>().join(", ")
    }
}
