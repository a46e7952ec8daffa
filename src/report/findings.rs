//! A stored summary, with what its manifest says about it.

use crate::error::{Error, Result};
use crate::model::{Figures, METRICS, Metric};
use crate::policy::{AxisId, Labels, Policies, combination_name};
use crate::results::ranking::{Pareto, pareto};
use crate::results::statistics::{Chance, LogLuck, Statistics, Student};
use crate::results::{Estimate, Manifest, Stored, place, reader};
use crate::text::{Unit, same_name, trials_text};
use polars::prelude::{Column, DataFrame, DataType};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

/// A row of the summary.
pub struct Entry {
    pub row: usize,
    /// Its rows of the `runs` table, one for each trial.
    pub runs: Range<usize>,
    pub setting: usize,
    pub labels: [String; 6],
    pub name: String,
    /// `None` for a bound.
    pub rank: Option<usize>,
    pub is_baseline: bool,
}

pub struct Findings {
    pub manifest: Manifest,
    pub rank_by: &'static Metric,
    pub entries: Vec<Entry>,
    numbers: HashMap<String, Vec<Option<f64>>>,
}

/// For a folder whose files are of different sweeps.
pub fn mismatch(folder: &Path) -> Error {
    Error::new("the manifest and the tables do not belong together", "check them with `gridreplay verify`")
        .within(folder)
}

impl Findings {
    /// Reads the folder's summary.
    pub fn of(stored: &Stored) -> Result<Findings> {
        let summary = reader::read(stored.folder(), "summary", stored.format())?;
        Findings::new(stored.manifest(), &summary).ok_or_else(|| mismatch(stored.folder()))
    }

    /// The one called `name`, or else the one that it was ranked by.
    pub fn metric(&self, name: Option<&str>) -> Result<&'static Metric> {
        let Some(name) = name else { return Ok(self.rank_by) };
        let stored = || METRICS.iter().filter(|metric| self.has(metric));
        let names: Vec<_> = stored().map(|metric| metric.name).collect();
        stored()
            .find(|metric| same_name(metric.name, name))
            .ok_or_else(|| Error::unknown("metric", name, "in these results", &names))
    }

    pub fn new(manifest: &Manifest, summary: &DataFrame) -> Option<Findings> {
        let plan = &manifest.plan;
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

        let skipped = plan.skipped.iter().map(|skipped| (skipped.setting, skipped.policies)).collect::<HashSet<_>>();
        let count = plan.policies.len();
        let pairs = (0..manifest.plan.settings.len() * count).map(|index| (index / count, index % count));
        let settings: Vec<_> = pairs.filter(|pair| !skipped.contains(pair)).map(|(setting, _)| setting).collect();
        let mut runs = 0..0usize;
        let entry = |(row, labels): (usize, &Labels)| {
            let setting = *settings.get(row)?;
            let rank = numbers.get("rank")?[row].map(|rank| rank as usize);
            let is_baseline = row == 0 || settings[row - 1] != setting;
            runs = runs.end..runs.end.checked_add(numbers.get("trials")?[row]? as usize)?;
            Some(Entry {
                row,
                runs: runs.clone(),
                setting,
                rank,
                is_baseline,
                name: combination_name(*labels, &varied) + if rank.is_some() { "" } else { " (bound)" },
                labels: labels.map(Into::into),
            })
        };
        let entries = all.iter().enumerate().map(entry).collect::<Option<_>>()?;
        Some(Findings { rank_by: Metric::named(&plan.rank_by)?, manifest: manifest.clone(), entries, numbers })
    }

    /// Where each of one setting's ranked `entries` stands, by their rows of the `runs` table.
    pub fn pareto(&self, entries: &[&Entry], runs: &DataFrame) -> Option<Vec<Pareto>> {
        let figures: Vec<_> = entries.iter().map(|entry| self.trials(entry, runs)).collect::<Option<_>>()?;
        let combinations: Vec<_> = figures.iter().map(Vec::as_slice).collect();
        let student = Student::default();
        let setting = entries.first().map_or(0, |entry| entry.setting);
        Some(pareto(&self.statistics(&student, setting, &combinations), &combinations))
    }

    /// `entry`'s rows of the `runs` table. `None` if that is not the summary's.
    pub fn trials(&self, entry: &Entry, runs: &DataFrame) -> Option<Vec<Figures>> {
        let columns: Vec<_> = METRICS.iter().map(|metric| runs.column(metric.name).ok()).collect();
        let run = |row: usize| {
            let cell = |column: &Option<&Column>| (*column)?.get(row).ok()?.extract::<f64>();
            Figures(columns.iter().map(|column| cell(column).unwrap_or(f64::NAN)).collect())
        };
        let is_whole = self.entries.last().is_some_and(|last| last.runs.end == runs.height());
        is_whole.then(|| entry.runs.clone().map(run).collect())
    }

    /// For comparing `combinations` under the luck of one `setting`.
    pub fn statistics<'s>(&self, student: &'s Student, setting: usize, combinations: &[&[Figures]]) -> Statistics<'s> {
        let Manifest { plan, recipe, .. } = &self.manifest;
        let log = plan.log_blocks.get(setting).cloned().flatten();
        let usual = if recipe.trials > 1 { Chance::Other } else { Chance::Nothing };
        let luck = log.map(|log| LogLuck::new(log, recipe.seed, combinations));
        Statistics::new(student, luck, plan.chance.get(setting).copied().unwrap_or(usual), combinations.len())
    }

    /// The first `count` of a `setting`'s combinations by rank, and its baseline.
    pub fn leaders(&self, setting: usize, count: usize) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.iter().filter(|entry| entry.setting == setting).collect();
        entries.sort_by_key(|entry| place(entry.rank));
        let shown = entries.into_iter().enumerate().filter(|(place, entry)| *place < count || entry.is_baseline);
        shown.map(|(_, entry)| entry).collect()
    }

    /// `20 trials`
    pub fn trials_text(&self) -> String {
        trials_text(self.entries.iter().map(|entry| entry.runs.len()))
    }

    pub fn has(&self, metric: &Metric) -> bool {
        self.numbers.contains_key(metric.name)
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
