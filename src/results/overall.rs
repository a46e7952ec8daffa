//! Each combination of policies over all the settings of a sweep.

use super::frames::{estimates, numbers, policy_labels, whole};
use super::statistics::{Estimate, Standing, Statistics, Student, trials_of};
use super::summary::Row;
use crate::experiment::Plan;
use crate::model::{Figures, Metric};
use polars::prelude::Column;
use std::cmp::Ordering;

/// How one of the plan's policies fares, counted in settings.
#[derive(Clone, Default)]
pub struct Record {
    /// Its rank in each setting in which it could run.
    ranks: Vec<Option<usize>>,
    /// In which both it and the baseline could run.
    pub compared: usize,
    /// In which it is clearly better, or worse, than the baseline: by the jobs completed, or else by `rank_by`.
    pub better: usize,
    pub worse: usize,
    /// In the mean, beyond chance or not.
    pub more_jobs: usize,
    pub fewer_jobs: usize,
    /// The change in `rank_by`, in percent, wherever it has a value.
    pub changes: Vec<Estimate>,
}

/// One for each of the plan's policies.
pub fn records(plan: &Plan, runs: &[Figures], summary: &[Row]) -> Vec<Record> {
    let settings = plan.groups().count();
    let student = Student::default();
    let mut records = vec![Record::default(); plan.policies.len()];
    for group in plan.groups() {
        let baseline = trials_of(plan, runs, group.start);
        let has_baseline = plan.combinations[group.start].policies == 0;
        let statistics = Statistics::of(plan, runs, group.clone(), &student).among(settings);
        for index in group {
            let row = &summary[index];
            let record = &mut records[plan.combinations[index].policies];
            record.ranks.push(row.rank);
            if !has_baseline {
                continue;
            }
            let own = trials_of(plan, runs, index);
            let standing = |metric| statistics.fair_standing(own, baseline, metric);
            let standing = standing(&Metric::COMPLETED).or(standing(plan.rank_by));
            record.compared += 1;
            record.better += usize::from(standing == Standing::Better);
            record.worse += usize::from(standing == Standing::Worse);
            record.more_jobs += usize::from(row.completes == Ordering::Greater);
            record.fewer_jobs += usize::from(row.completes == Ordering::Less);
            record.changes.extend(row.change(plan.rank_by));
        }
    }
    records
}

impl Record {
    /// The geometric mean of its ratios to the baseline. `None` unless it has one wherever the two were compared.
    pub fn ratio(&self) -> Option<Estimate> {
        geometric_mean(&self.changes).filter(|_| self.changes.len() == self.compared)
    }

    fn mean_rank(&self) -> Option<f64> {
        let sum: Option<usize> = self.ranks.iter().copied().sum();
        Some(sum? as f64 / self.ranks.len() as f64)
    }
}

/// Of the ratios that these `changes`, in percent, stand for. `None` unless there are some, and all are above 0.
///
/// Settings share their luck, so their errors need not cancel. The margin is the mean of theirs, which holds however they are related.
pub fn geometric_mean(changes: &[Estimate]) -> Option<Estimate> {
    let ratio = |change: &Estimate| 1.0 + change.mean / 100.0;
    let count =
        (!changes.is_empty() && changes.iter().all(|change| ratio(change) > 0.0)).then_some(changes.len() as f64)?;
    let mean = libm::exp(changes.iter().map(|change| libm::log(ratio(change))).sum::<f64>() / count);
    let margins: Option<f64> = changes.iter().map(|change| Some(change.ci95? / 100.0 / ratio(change))).sum();
    Some(Estimate { mean, ci95: margins.map(|sum| mean * sum / count) })
}

/// The table, with a row for each combination of policies that could run.
pub fn columns(plan: &Plan, records: &[Record]) -> Vec<Column> {
    let all = plan.policies.iter().zip(records);
    let (policies, records): (Vec<_>, Vec<_>) = all.filter(|(_, record)| !record.ranks.is_empty()).unzip();
    let mut columns = policy_labels(plan, &policies);
    columns.push(whole("settings", records.iter().map(|record| record.ranks.len())));
    columns.extend(estimates("ratio_to_baseline", records.iter().map(|record| record.ratio()).collect()));
    columns.push(numbers("mean_rank", false, records.iter().map(|record| record.mean_rank())));
    columns.push(whole("better", records.iter().map(|record| record.better)));
    columns.push(whole("worse", records.iter().map(|record| record.worse)));
    columns
}
