//! A stored summary, with what its manifest says about it.

use crate::model::{Figures, METRICS, Metric};
use crate::policy::{AxisId, Labels, Policies, combination_name};
use crate::results::Estimate;
use crate::results::ranking::{Pareto, pareto};
use crate::results::statistics::{Chance, LogLuck, Statistics, Student};
use crate::scenario::LogBlocks;
use crate::text::Unit;
use polars::prelude::{Column, DataFrame, DataType};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};

#[derive(Deserialize)]
pub struct About {
    pub gridreplay: String,
    pub experiment: Named,
    pub seed: u64,
    pub trials: u32,
    pub verdict: Vec<String>,
    pub notes: Vec<[String; 2]>,
    pub swept: Vec<Swept>,
    pub settings: Vec<serde_json::Value>,
    /// Both by setting, and empty before 0.2.0.
    #[serde(default)]
    chance: Vec<Chance>,
    #[serde(default)]
    log_blocks: Vec<Option<LogBlocks>>,
    policies: Vec<serde_json::Value>,
    skipped: Vec<Skipped>,
    rank_by: String,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Swept {
    pub key: String,
    /// Its value in each setting, in words; empty where it has none.
    labels: Vec<String>,
}

impl Swept {
    pub fn label(&self, setting: usize) -> &str {
        self.labels.get(setting).map_or("", String::as_str)
    }
}

#[derive(Deserialize)]
struct Skipped {
    setting: usize,
    policies: usize,
}

/// A row of the summary.
pub struct Entry {
    row: usize,
    pub setting: usize,
    pub labels: [String; 5],
    pub name: String,
    /// `None` for a bound.
    pub rank: Option<usize>,
    pub is_baseline: bool,
}

pub struct Findings {
    pub about: About,
    pub rank_by: &'static Metric,
    pub entries: Vec<Entry>,
    numbers: HashMap<String, Vec<Option<f64>>>,
}

impl Findings {
    pub fn new(manifest: &serde_json::Value, summary: &DataFrame) -> Option<Findings> {
        let about = About::deserialize(manifest).ok()?;
        let numeric = summary.columns().iter().filter(|column| column.dtype().is_primitive_numeric());
        let numbers = numeric.map(|column| {
            Some((column.name().to_string(), column.cast(&DataType::Float64).ok()?.f64().ok()?.iter().collect()))
        });
        let numbers: HashMap<_, Vec<_>> = numbers.collect::<Option<_>>()?;
        let labels = |row| {
            Policies::AXES.map(|axis| {
                summary.column(axis).ok().and_then(|column| column.str().ok()?.get(row)).unwrap_or_default()
            })
        };
        let all: Vec<_> = (0..summary.height()).map(labels).collect();
        let varied = AxisId::varied(all.iter().copied());

        let (skipped, count) = (
            about.skipped.iter().map(|skipped| (skipped.setting, skipped.policies)).collect::<HashSet<_>>(),
            about.policies.len(),
        );
        let pairs = (0..about.settings.len() * count).map(|index| (index / count, index % count));
        let settings: Vec<_> = pairs.filter(|pair| !skipped.contains(pair)).map(|(setting, _)| setting).collect();
        let entry = |(row, labels): (usize, &Labels)| {
            let (setting, rank) = (*settings.get(row)?, numbers.get("rank")?[row].map(|rank| rank as usize));
            let is_baseline = row == 0 || settings[row - 1] != setting;
            Some(Entry {
                row,
                setting,
                rank,
                is_baseline,
                name: combination_name(*labels, &varied) + if rank.is_some() { "" } else { " (bound)" },
                labels: labels.map(Into::into),
            })
        };
        let entries = all.iter().enumerate().map(entry).collect::<Option<_>>()?;
        Some(Findings { rank_by: Metric::named(&about.rank_by)?, about, entries, numbers })
    }

    /// Where each of one setting's ranked `entries` stands, by their rows of the `runs` table.
    pub fn pareto(&self, entries: &[&Entry], runs: &DataFrame) -> Option<Vec<Pareto>> {
        let trials = self.about.trials as usize;
        let columns: Vec<_> = METRICS.iter().map(|metric| runs.column(metric.name).ok()).collect();
        let run = |row: usize| {
            let cell = |column: &Option<&Column>| (*column)?.get(row).ok()?.extract::<f64>();
            Figures(columns.iter().map(|column| cell(column).unwrap_or(f64::NAN)).collect())
        };
        if self.entries.len().checked_mul(trials) != Some(runs.height()) {
            return None;
        }
        let figures: Vec<Vec<_>> =
            entries.iter().map(|entry| (0..trials).map(|trial| run(entry.row * trials + trial)).collect()).collect();
        let setting = entries.first().map_or(0, |entry| entry.setting);
        let log = self.about.log_blocks.get(setting).cloned().flatten();
        let chance =
            self.about.chance.get(setting).copied().unwrap_or(if trials > 1 { Chance::Other } else { Chance::Nothing });
        let combinations: Vec<_> = figures.iter().map(Vec::as_slice).collect();
        let luck = log.map(|log| LogLuck::new(log, self.about.seed, &combinations));
        let student = Student::default();
        let statistics = Statistics::new(&student, luck, chance, entries.len());
        Some(pareto(&statistics, &combinations))
    }

    pub fn estimate(&self, column: &str, entry: &Entry) -> Option<Estimate> {
        let cell = |name: &str| self.numbers.get(name)?[entry.row].filter(|value| value.is_finite());
        Some(Estimate { mean: cell(column)?, ci95: cell(&format!("{column}_ci95")) })
    }

    pub fn mean(&self, metric: &Metric, entry: &Entry) -> Option<f64> {
        self.numbers.get(metric.name)?[entry.row].filter(|value| value.is_finite())
    }

    pub fn unit<'a>(&self, metric: &Metric, entries: impl Iterator<Item = &'a Entry>) -> Unit {
        metric.unit(entries.filter_map(|entry| self.mean(metric, entry)))
    }
}
