//! Each combination over its trials: means, paired comparisons with the baseline, and ranks.

use super::ranking::rank;
use super::statistics::{Estimate, Statistics, Student, Trials, paired, trials_of};
use crate::experiment::Plan;
use crate::model::{Figures, METRICS, Metric};
use std::cmp::Ordering;
use std::ops::Range;

/// One combination. Its baseline and rank hold among those that share its setting.
#[derive(Clone, Debug)]
pub struct Row {
    /// From 1. Combinations that tie share a rank. A bound, which no cluster can run, has none.
    pub rank: Option<usize>,
    /// Whether it completes fewer or more jobs than the baseline, which makes comparing them unfair.
    pub completes: Ordering,
    /// Whether it is first, or neither its jobs completed nor its `rank_by` are clearly behind the first's.
    pub rivals_best: bool,
    /// Whether it completes clearly fewer jobs than another, and so ranks below it.
    pub(crate) loses_jobs: bool,
    /// Fewer than the plan's if it was stopped early.
    pub(crate) trials: usize,
    /// In the order of [`METRICS`].
    means: Vec<Option<Estimate>>,
    changes: Vec<Option<Estimate>>,
}

impl Row {
    pub(crate) fn is_first(&self) -> bool {
        self.rank == Some(1)
    }

    pub(crate) fn has_one_job(&self) -> bool {
        self.mean(&Metric::TOTAL).is_some_and(|jobs| jobs.mean == 1.0)
    }

    /// `None` if no trial has a value.
    pub fn mean(&self, metric: &Metric) -> Option<Estimate> {
        self.means[metric.position()?]
    }

    /// The ratio of its mean to the baseline's, less 1, in percent.
    pub fn change(&self, metric: &Metric) -> Option<Estimate> {
        self.changes[metric.position()?]
    }
}

/// A row for each combination, from all of the plan's runs.
pub fn summarise(plan: &Plan, runs: &[Figures]) -> Vec<Row> {
    summarise_by(plan.rank_by, plan, runs)
}

pub fn summarise_by(rank_by: &Metric, plan: &Plan, runs: &[Figures]) -> Vec<Row> {
    let student = Student::default();
    let mut rows = Vec::with_capacity(plan.combinations.len());
    for group in plan.groups() {
        let statistics = Statistics::of(plan, runs, group.clone(), &student);
        let baseline = trials_of(plan, runs, group.start);
        rows.extend(group.clone().map(|index| row(&statistics, trials_of(plan, runs, index), baseline)));

        let ranked: Vec<_> = group.filter(|&index| !plan.combination(index).1.is_bound()).collect();
        let trials: Vec<_> = ranked.iter().map(|&index| trials_of(plan, runs, index)).collect();
        for (index, placing) in ranked.into_iter().zip(rank(&statistics, &trials, rank_by)) {
            let row = &mut rows[index];
            row.rank = Some(placing.rank);
            row.rivals_best = placing.rivals_best;
            row.loses_jobs = placing.loses_jobs;
        }
    }
    rows
}

/// The first of the rows in `group` that has the best rank.
pub fn best(summary: &[Row], group: Range<usize>) -> usize {
    group.clone().min_by_key(|&index| place(summary[index].rank)).unwrap_or(group.start)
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

/// With no rank yet.
fn row(statistics: &Statistics, runs: Trials, baseline: Trials) -> Row {
    Row {
        rank: None,
        rivals_best: false,
        loses_jobs: false,
        trials: runs.len(),
        completes: completed(runs).total_cmp(&completed(paired(runs, baseline)[1])),
        means: METRICS.iter().map(|metric| statistics.mean(runs, metric)).collect(),
        changes: METRICS.iter().map(|metric| statistics.change(runs, baseline, metric)).collect(),
    }
}

/// Over all trials, as a sum of whole numbers is exact where their mean is not.
fn completed(runs: &[Figures]) -> f64 {
    runs.iter().filter_map(|run| run.get(Metric::COMPLETED.position()?)).sum()
}
