//! The short ranked table that ends a run.

use super::layout::{self, Align, paragraph};
use crate::experiment::{Plan, Setting};
use crate::model::{Metric, Time};
use crate::policy::{AxisId, Policies};
use crate::results::{self, Estimate, Row, Swept, SweptAxis};
use crate::text::{Named, counted, trials_text};
use std::cmp::Ordering;
use std::ops::Range;

/// The table's rows, about. The summary has them all.
const ROWS: usize = 24;

/// A row of the table.
#[derive(Clone, Copy)]
struct Entry<'a> {
    setting: &'a Setting,
    /// The setting's.
    number: usize,
    policies: &'a Policies,
    row: &'a Row,
    is_baseline: bool,
}

pub fn describe(plan: &Plan, summary: &[Row]) -> String {
    let entries = entries(plan, summary);
    let metric = plan.rank_by;
    let compares = plan.policies.len() > 1;
    let column = |align, heading: &str, cell: &dyn Fn(&Entry) -> String| {
        (align, [heading.into()].into_iter().chain(entries.iter().map(cell)).collect())
    };
    let mut columns = Vec::new();
    let axes = SweptAxis::all(&Swept::all(plan));
    let keys: Vec<&str> = axes.iter().map(|axis| axis.swept.key.as_str()).collect();
    for SweptAxis { swept, .. } in &axes {
        columns.push(column(Align::Left, short(&swept.key, &keys), &|entry| swept.label(entry.number).into()));
    }
    if compares {
        columns.push(column(Align::Right, "rank", &|entry| results::rank_text(entry.row.rank)));
    }
    for axis in AxisId::main_and_varied(plan.policies.iter().map(Policies::labels)) {
        columns.push(column(Align::Left, axis.name(), &|entry| entry.policies.label(axis).into()));
    }
    columns.push(figures(metric, &entries, true));
    if compares {
        columns.push(column(Align::Right, "vs baseline", &|entry| change(entry, metric)));
    }
    let others =
        [&Metric::TURNAROUND, &Metric::WASTE, &Metric::MAKESPAN].into_iter().filter(|other| other.name != metric.name);
    columns.extend(others.map(|other| figures(other, &entries, false)));
    if metric.name != Metric::ETTR.name && entries.iter().all(|entry| entry.row.has_one_job()) {
        columns.push(figures(&Metric::ETTR, &entries, false));
    }
    let is_shown =
        |other: &&Metric| other.name != metric.name && entries.iter().any(|entry| entry.row.mean(other).is_some());
    columns.extend(
        [&Metric::ENERGY, &Metric::COST].into_iter().filter(is_shown).map(|other| figures(other, &entries, false)),
    );
    if entries.iter().any(|entry| entry.setting.recorded.is_some()) {
        let span = |wait: Option<Time>| wait.map_or("-".into(), |wait| wait.to_string());
        let replayed = |entry: &Entry| entry.row.mean(&Metric::WAIT).map(|wait| Time::from_secs(wait.mean));
        columns.push(column(Align::Right, "wait", &|entry| span(replayed(entry))));
        columns.push(column(Align::Right, "in the log", &|entry| {
            span(entry.setting.recorded.as_ref().map(|recorded| recorded.wait))
        }));
    }
    columns.push(column(Align::Right, "jobs done", &done));
    if summary.windows(2).any(|pair| pair[0].trials != pair[1].trials) {
        columns.push(column(Align::Right, "trials", &|entry| entry.row.trials.to_string()));
    }

    let mut text = layout::table(&columns);
    let mut legend = Vec::new();
    if plan.trials > 1 {
        let luck = if plan.resamples_a_log() { ", with the failure log's own luck" } else { "" };
        legend.push(format!(
            "Means of {}; ± is the 95% interval{luck}.",
            trials_text(summary.iter().map(|row| row.trials))
        ));
    }
    if entries.iter().any(|entry| entry.row.completes != Ordering::Equal) {
        legend.push("* completes a different number of jobs from the baseline; clearly fewer jobs rank lower.".into());
    }
    if entries.iter().any(|entry| entry.row.rank.is_none()) {
        legend.push("A bound sees the future, and no cluster can run it.".into());
    }
    if entries.len() < summary.len() {
        legend.push(format!("The summary has all {}.", counted(summary.len(), "row")));
    }
    if !legend.is_empty() {
        text += &format!("\n{}", paragraph("", &legend.join(" ")));
    }
    text
}

/// A key without its section, unless another key would then read the same.
fn short<'a>(key: &'a str, keys: &[&'a str]) -> &'a str {
    let rest = |key: &'a str| key.split_once('.').map_or(key, |(_, rest)| rest);
    if ["file", "files", "name"].contains(&rest(key)) {
        return key.split('.').next().unwrap_or(key);
    }
    if keys.iter().filter(|other| rest(other) == rest(key)).count() == 1 { rest(key) } else { key }
}

/// The best of each setting, with its baseline and a bound, for as many settings as fit.
fn entries<'a>(plan: &'a Plan, summary: &'a [Row]) -> Vec<Entry<'a>> {
    let each = (ROWS / plan.settings.len()).clamp(1, ROWS / 2);
    let best = |group: Range<usize>| {
        let entry = |index| {
            let (setting, policies) = plan.combination(index);
            Entry {
                setting,
                number: plan.combinations[index].setting,
                policies,
                row: &summary[index],
                is_baseline: index == group.start,
            }
        };
        let mut entries: Vec<_> = group.clone().map(entry).collect();
        entries.sort_by_key(|entry| results::place(entry.row.rank));
        let bound = entries.iter().position(|entry| entry.row.rank.is_none());
        entries
            .into_iter()
            .enumerate()
            .filter(move |(place, entry)| *place < each || ((entry.is_baseline || Some(*place) == bound) && each > 1))
            .map(|(_, entry)| entry)
    };
    plan.groups().take(ROWS).flat_map(best).collect()
}

/// A metric's column, all in one unit and to the same decimals.
fn figures(metric: &Metric, entries: &[Entry], with_interval: bool) -> (Align, Vec<String>) {
    let unit = metric.unit(entries.iter().filter_map(|entry| Some(entry.row.mean(metric)?.mean)));
    let figure = |value: f64| unit.figure(value);
    let estimates: Vec<_> = entries.iter().map(|entry| entry.row.mean(metric)).collect();
    let margin = |estimate: &Estimate| estimate.ci95.filter(|_| with_interval).map(figure);
    let width = estimates.iter().flatten().filter_map(margin).map(|margin| margin.len()).max().unwrap_or(0);
    let cell = |estimate: &Option<Estimate>| match estimate {
        Some(estimate) => {
            figure(estimate.mean) + &margin(estimate).map(|margin| format!(" ± {margin:>width$}")).unwrap_or_default()
        }
        None => "-".into(),
    };
    (Align::Right, [unit.heading.clone()].into_iter().chain(estimates.iter().map(cell)).collect())
}

fn change(entry: &Entry, metric: &Metric) -> String {
    let text = match entry.row.change(metric) {
        _ if entry.is_baseline => "baseline".into(),
        Some(change) => change.percent(),
        None => "-".into(),
    };
    if entry.row.completes == Ordering::Equal { text } else { format!("* {text}") }
}

fn done(entry: &Entry) -> String {
    let mean = |metric| entry.row.mean(metric).map(|estimate| estimate.mean);
    results::done(mean(&Metric::COMPLETED), mean(&Metric::TOTAL))
}
