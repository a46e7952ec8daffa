//! Each combination over its trials: means, paired comparisons with the baseline, and ranks.

use super::statistics::{Estimate, Estimator};
use crate::experiment::Plan;
use crate::model::{Figures, METRICS, Metric, Prefer};
use std::cmp::Ordering;

/// One combination. Its baseline and rank hold among those that share its setting.
#[derive(Clone, Debug)]
pub struct Row {
    /// From 1. Combinations that tie share a rank. A bound, which no cluster can run, has none.
    pub rank: Option<usize>,
    /// Whether it completes fewer or more jobs than the baseline, which makes comparing them unfair.
    pub completes: Ordering,
    /// Whether it completes as many jobs as the best, and its paired difference from that has 0 in its interval.
    pub rivals_best: bool,
    /// In the order of [`METRICS`].
    means: Vec<Option<Estimate>>,
    changes: Vec<Option<Estimate>>,
}

impl Row {
    pub(crate) fn is_first(&self) -> bool {
        self.rank == Some(1)
    }

    /// `None` if no trial has a value.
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
    for group in plan.groups() {
        let (first, setting) = (group.start, &runs[group.start * trials..group.end * trials]);
        rows.extend(setting.chunks(trials).map(|runs| row(runs, &setting[..trials], &mut estimator)));
        let key =
            |(index, runs)| (!plan.combination(index).1.is_bound()).then(|| key(runs, &rows[index], plan.rank_by));
        let keys: Vec<_> = group.zip(setting.chunks(trials)).map(key).collect();
        let mut sorted: Vec<_> = keys.iter().copied().flatten().collect();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        for (row, key) in rows[first..].iter_mut().zip(keys) {
            row.rank = key.map(|key| 1 + sorted.partition_point(|&other| other < key));
        }
        let best = setting
            .chunks(trials)
            .zip(&rows[first..])
            .find(|(_, row)| row.is_first())
            .map_or(&[][..], |(runs, _)| runs);
        for (row, runs) in rows[first..].iter_mut().zip(setting.chunks(trials)) {
            let gap = |(run, best): (&Figures, &Figures)| {
                plan.rank_by.position().and_then(|at| Some(run.get(at)? - best.get(at)?))
            };
            let gap = estimator.estimate(&runs.iter().zip(best).filter_map(gap).collect::<Vec<_>>());
            let is_near = gap.is_some_and(|gap| gap.mean.abs() <= gap.ci95.unwrap_or(0.0));
            row.rivals_best = row.is_first() || (row.rank.is_some() && is_near && completed(runs) == completed(best));
        }
    }
    rows
}

/// Sorts by rank, with bounds last.
pub fn place(rank: Option<usize>) -> usize {
    rank.unwrap_or(usize::MAX)
}

/// A rank for people.
pub fn rank_text(rank: Option<usize>) -> String {
    rank.map_or("bound".into(), |rank| rank.to_string())
}

/// The share of jobs completed, rounded down so that a lost job never hides.
pub fn done(completed: Option<f64>, total: Option<f64>) -> String {
    match completed.zip(total) {
        Some((completed, total)) if completed < total => format!("{:.2}%", (1e4 * completed / total).floor() / 100.0),
        _ => "all".into(),
    }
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
    Row { rank: None, rivals_best: false, completes: completed(runs).total_cmp(&completed(baseline)), means, changes }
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
