//! Each combination over its trials: means, paired comparisons with the baseline, and ranks.

use super::statistics::{Estimate, Estimator};
use crate::experiment::Plan;
use crate::model::{Figures, METRICS, Metric, Prefer};
use std::cmp::Ordering;

/// One combination. Its baseline and rank hold among those that share its setting.
#[derive(Clone, Debug)]
pub struct Row {
    /// From 1. Combinations that tie share a rank.
    pub rank: usize,
    /// Whether it completes fewer or more jobs than the baseline, which makes comparing them unfair.
    pub completes: Ordering,
    /// In the order of [`METRICS`].
    means: Vec<Option<Estimate>>,
    changes: Vec<Option<Estimate>>,
}

impl Row {
    pub fn mean(&self, metric: &Metric) -> Option<Estimate> {
        self.means[metric.position()?]
    }

    /// The trial-by-trial difference from the baseline, in percent of the baseline's mean.
    pub fn change(&self, metric: &Metric) -> Option<Estimate> {
        self.changes[metric.position()?]
    }
}

/// A row for each combination, from all of the plan's runs.
pub fn summarise(plan: &Plan, runs: &[Figures]) -> Vec<Row> {
    let (trials, mut estimator) = (plan.trials as usize, Estimator::default());
    let mut rows = Vec::with_capacity(plan.combinations.len());
    for setting in plan.groups().map(|group| &runs[group.start * trials..group.end * trials]) {
        let first = rows.len();
        rows.extend(setting.chunks(trials).map(|runs| row(runs, &setting[..trials], &mut estimator)));
        let keys: Vec<_> =
            setting.chunks(trials).zip(&rows[first..]).map(|(runs, row)| key(runs, row, plan.rank_by)).collect();
        let mut sorted = keys.clone();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        for (row, key) in rows[first..].iter_mut().zip(keys) {
            row.rank = 1 + sorted.partition_point(|&other| other < key);
        }
    }
    rows
}

fn row(runs: &[Figures], baseline: &[Figures], estimator: &mut Estimator) -> Row {
    let mean = |metric: usize| estimator.estimate(&runs.iter().filter_map(|run| run.get(metric)).collect::<Vec<_>>());
    let means = (0..METRICS.len()).map(mean).collect();
    let change = |metric: usize| {
        let pairs = runs.iter().zip(baseline).filter_map(|(run, base)| run.get(metric).zip(base.get(metric)));
        let (differences, bases): (Vec<f64>, Vec<f64>) = pairs.map(|(value, base)| (value - base, base)).unzip();
        let (difference, base) = (estimator.estimate(&differences)?, estimator.estimate(&bases)?.mean);
        // Equal values differ by 0% even where both are zero.
        let percent = |value: f64| {
            Some(if value == 0.0 { 0.0 } else { 100.0 * value / base }).filter(|percent| percent.is_finite())
        };
        Some(Estimate { mean: percent(difference.mean)?, ci95: difference.ci95.and_then(percent) })
    };
    let changes = (0..METRICS.len()).map(change).collect();
    Row { rank: 0, completes: completed(runs).total_cmp(&completed(baseline)), means, changes }
}

/// Over all trials, as a sum of whole numbers is exact where their mean is not.
fn completed(runs: &[Figures]) -> f64 {
    runs.iter().filter_map(|run| run.get(Metric::COMPLETED.position()?)).sum()
}

/// Lower ranks first: the most jobs completed, then the best of the metric.
fn key(runs: &[Figures], row: &Row, metric: &Metric) -> (f64, f64) {
    let sign = if metric.prefer == Prefer::Less { 1.0 } else { -1.0 };
    (-completed(runs), row.mean(metric).map_or(f64::INFINITY, |estimate| sign * estimate.mean))
}
