//! The columns of `runs` and `summary`.

use super::partitions::Partition;
use super::statistics::Estimate;
use super::summary::Row;
use super::writer::BATCH;
use crate::experiment::{Cell, Plan};
use crate::model::Figures;
use crate::policy::{AxisId, Policies};
use crate::text::Named;
use polars::prelude::Column;
use std::cmp::Ordering;

/// In batches of a fixed size.
pub fn runs(plan: &Plan, runs: &[Figures]) -> impl Iterator<Item = Vec<Column>> {
    let swept = swept(plan);
    let metrics = plan.metrics();
    let made: Vec<usize> = (0..runs.len()).filter(|&index| !runs[index].is_empty()).collect();
    (0..made.len()).step_by(BATCH).map(move |first| {
        let indexes = made[first..made.len().min(first + BATCH)].iter().copied();
        let batch: Vec<&Figures> = indexes.clone().map(|index| &runs[index]).collect();
        let trials = plan.trials as usize;
        let mut columns =
            vec![whole("run", indexes.clone()), whole("trial", indexes.clone().map(|index| index % trials))];
        columns.extend(labels(plan, &swept, &indexes.map(|index| index / trials).collect::<Vec<_>>()));
        columns.extend(
            metrics.iter().map(|&(at, metric)| numbers(metric.name, metric.whole, batch.iter().map(|run| run.get(at)))),
        );
        columns
    })
}

pub fn summary(plan: &Plan, rows: &[Row]) -> Vec<Column> {
    let mut columns = combinations(plan, &(0..rows.len()).collect::<Vec<_>>());
    columns.push(whole("trials", rows.iter().map(|row| row.trials)));
    columns.push(numbers("rank", true, rows.iter().map(|row| Some(row.rank? as f64))));
    let mut add = |name: &str, values| columns.extend(estimates(name, values));
    for (_, metric) in plan.metrics() {
        add(metric.name, rows.iter().map(|row| row.mean(metric)).collect());
    }
    for (_, metric) in plan.metrics().into_iter().filter(|(_, metric)| metric.compared) {
        add(&format!("{}_vs_baseline_pct", metric.name), rows.iter().map(|row| row.change(metric)).collect());
    }
    let completes = |row: &Row| match row.completes {
        Ordering::Less => "fewer",
        Ordering::Equal => "same",
        Ordering::Greater => "more",
    };
    columns.push(Column::new("jobs_completed_vs_baseline".into(), rows.iter().map(completes).collect::<Vec<_>>()));
    columns
}

/// A row for each combination and partition.
pub fn partitions(plan: &Plan, partitions: &[Partition]) -> Vec<Column> {
    let is_there = |index, partition: &Partition| plan.combination(index).0.partitions.contains_key(&partition.name);
    let pairs =
        (0..plan.combinations.len()).flat_map(|index| partitions.iter().map(move |partition| (index, partition)));
    let pairs: Vec<_> = pairs.filter(|&(index, partition)| is_there(index, partition)).collect();
    let rows = || pairs.iter().map(|&(index, partition)| &partition.summary[index]);

    let mut columns = combinations(plan, &pairs.iter().map(|&(index, _)| index).collect::<Vec<_>>());
    columns.push(Column::new(
        "partition".into(),
        pairs.iter().map(|(_, partition)| partition.name.as_str()).collect::<Vec<_>>(),
    ));
    columns.push(numbers("rank", true, rows().map(|row| Some(row.rank? as f64))));
    let metrics = || plan.metrics().into_iter().map(|(_, metric)| metric).filter(|metric| Partition::has(metric));
    for metric in metrics() {
        columns.extend(estimates(metric.name, rows().map(|row| row.mean(metric)).collect()));
    }
    for metric in metrics().filter(|metric| metric.compared) {
        columns.extend(estimates(
            &format!("{}_vs_baseline_pct", metric.name),
            rows().map(|row| row.change(metric)).collect(),
        ));
    }
    columns
}

/// What tells those at `indexes` apart.
pub fn combinations(plan: &Plan, indexes: &[usize]) -> Vec<Column> {
    labels(plan, &swept(plan), indexes)
}

/// Their means, and their intervals.
pub fn estimates(name: &str, estimates: Vec<Option<Estimate>>) -> [Column; 2] {
    [
        numbers(name, false, estimates.iter().map(|&estimate| Some(estimate?.mean))),
        numbers(&format!("{name}_ci95"), false, estimates.iter().map(|&estimate| estimate?.ci95)),
    ]
}

pub fn whole(name: &str, values: impl Iterator<Item = usize>) -> Column {
    Column::new(name.into(), values.map(|value| value as i64).collect::<Vec<_>>())
}

pub fn numbers(name: &str, whole: bool, values: impl Iterator<Item = Option<f64>>) -> Column {
    if whole {
        Column::new(name.into(), values.map(|value| value.map(|value| value as i64)).collect::<Vec<_>>())
    } else {
        Column::new(name.into(), values.collect::<Vec<_>>())
    }
}

/// Each swept key, with one of its values to tell its type by. Where words and numbers mix, all are text.
fn swept(plan: &Plan) -> Vec<(&str, &Cell)> {
    let example = |key| {
        let values = plan.settings.iter().filter_map(|setting| setting.value(key));
        Some((key, values.min_by_key(|cell| !matches!(cell, Cell::Text(_)))?))
    };
    plan.swept().into_iter().filter_map(example).collect()
}

/// A column for each axis.
pub fn policy_labels(plan: &Plan, rows: &[&Policies]) -> Vec<Column> {
    let column =
        |axis: AxisId| Column::new(axis.name().into(), rows.iter().map(|row| row.label(axis)).collect::<Vec<_>>());
    AxisId::all().filter(|&axis| axis != AxisId::Health || plan.has_quarantine()).map(column).collect()
}

/// The policies and swept settings of `combinations`.
fn labels(plan: &Plan, swept: &[(&str, &Cell)], combinations: &[usize]) -> Vec<Column> {
    let rows = || combinations.iter().map(|&index| plan.combination(index));
    let policies = policy_labels(plan, &rows().map(|(_, policies)| policies).collect::<Vec<_>>()).into_iter();
    let settings = swept.iter().map(|&(key, example)| {
        let cells = rows().map(|(setting, _)| setting.value(key));
        match example {
            Cell::Flag(_) => Column::new(
                key.into(),
                cells.map(|cell| cell.map(|cell| *cell == Cell::Flag(true))).collect::<Vec<_>>(),
            ),
            Cell::Text(_) => Column::new(key.into(), cells.map(|cell| cell.map(Cell::to_string)).collect::<Vec<_>>()),
            _ => numbers(key, matches!(example, Cell::Whole(_)), cells.map(|cell| cell?.number())),
        }
    });
    policies.chain(settings).collect()
}
