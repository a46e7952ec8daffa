//! The short ranked table that ends a run.

use super::layout::{self, Align, paragraph};
use crate::experiment::{Plan, Setting};
use crate::model::units::{counted, decimals, grouped};
use crate::model::{Metric, Time, Trial};
use crate::policy::{Outlook, Policies, Whereabouts};
use crate::results::{Estimate, Row};
use std::cmp::Ordering;
use std::ops::Range;

/// The table's rows, about. The summary has them all.
const ROWS: usize = 24;

/// A row of the table.
#[derive(Clone, Copy)]
struct Entry<'a> {
    setting: &'a Setting,
    policies: &'a Policies,
    row: &'a Row,
    is_baseline: bool,
}

pub fn describe(plan: &Plan, summary: &[Row]) -> String {
    let entries = entries(plan, summary);
    let (metric, compares) = (plan.rank_by, plan.policies.len() > 1);
    let column = |align, heading: &str, cell: &dyn Fn(&Entry) -> String| {
        (align, [heading.into()].into_iter().chain(entries.iter().map(cell)).collect())
    };
    let mut columns = Vec::new();
    for key in plan.swept() {
        if plan.settings.iter().any(|setting| setting.value(key) != plan.settings[0].value(key)) {
            columns.push(column(Align::Left, key, &|entry| {
                entry.setting.value(key).map(ToString::to_string).unwrap_or_default()
            }));
        }
    }
    if compares {
        columns.push(column(Align::Right, "rank", &|entry| entry.row.rank.to_string()));
    }
    for (axis, name) in Policies::AXES.into_iter().enumerate() {
        if axis < 2 || plan.policies.iter().any(|policies| policies.labels()[axis] != plan.policies[0].labels()[axis]) {
            columns.push(column(Align::Left, name, &|entry| entry.policies.labels()[axis].into()));
        }
    }
    columns.push(figures(metric, &entries, true));
    if compares {
        columns.push(column(Align::Right, "vs baseline", &|entry| change(entry, metric)));
    }
    let others =
        [&Metric::TURNAROUND, &Metric::WASTE, &Metric::MAKESPAN].into_iter().filter(|other| other.name != metric.name);
    columns.extend(others.map(|other| figures(other, &entries, false)));
    if entries.iter().any(|entry| entry.setting.recorded_wait.is_some()) {
        let span = |wait: Option<Time>| wait.map_or("-".into(), |wait| wait.to_string());
        let replayed = |entry: &Entry| entry.row.mean(&Metric::WAIT).map(|wait| Time::from_secs(wait.mean));
        columns.push(column(Align::Right, "wait", &|entry| span(replayed(entry))));
        columns.push(column(Align::Right, "in the log", &|entry| span(entry.setting.recorded_wait)));
    }
    columns.push(column(Align::Right, "jobs done", &done));

    let mut text = layout::table(&columns);
    let mut legend = Vec::new();
    if plan.trials > 1 {
        legend.push(format!("Means of {}; ± is the 95% interval.", counted(plan.trials, "trial")));
    }
    if entries.iter().any(|entry| entry.row.completes != Ordering::Equal) {
        legend.push("* completes a different number of jobs from the baseline; more jobs always rank first.".into());
    }
    if entries.len() < summary.len() {
        legend.push(format!("The summary has all {}.", counted(summary.len(), "row")));
    }
    legend.extend(entries.first().filter(|_| plan.settings.len() == 1).and_then(intervals));
    if !legend.is_empty() {
        text += &format!("\n{}", paragraph("", &legend.join(" ")));
    }
    text
}

/// The best of each setting, with its baseline, for as many settings as fit.
fn entries<'a>(plan: &'a Plan, summary: &'a [Row]) -> Vec<Entry<'a>> {
    let each = (ROWS / plan.settings.len()).clamp(1, ROWS / 2);
    let best = |group: Range<usize>| {
        let entry = |index| {
            let (setting, policies) = plan.combination(index);
            Entry { setting, policies, row: &summary[index], is_baseline: index == group.start }
        };
        let mut entries: Vec<_> = group.clone().map(entry).collect();
        entries.sort_by_key(|entry| entry.row.rank);
        entries
            .into_iter()
            .enumerate()
            .filter(move |(place, entry)| *place < each || (entry.is_baseline && each > 1))
            .map(|(_, entry)| entry)
    };
    plan.groups().take(ROWS).flat_map(best).collect()
}

/// A metric's column, all in one unit and to the same decimals.
fn figures(metric: &Metric, entries: &[Entry], with_interval: bool) -> (Align, Vec<String>) {
    let means = || entries.iter().filter_map(|entry| Some(entry.row.mean(metric)?.mean));
    let least = means().filter(|&mean| mean > 0.0).min_by(f64::total_cmp).unwrap_or(0.0);
    let (heading, unit) = if let Some(name) = metric.name.strip_suffix("_core_s") {
        if least < Time::HOUR.secs() {
            (format!("{name} (core-s)"), 1.0)
        } else {
            (format!("{name} (core-h)"), Time::HOUR.secs())
        }
    } else if let Some(name) = metric.name.strip_suffix("_s") {
        let (unit, symbol) = Time::from_secs(least).unit();
        (format!("{} ({symbol})", name.trim_end_matches("_mean")), unit.secs())
    } else {
        (metric.name.into(), 1.0)
    };
    let places = decimals(least / unit);
    let figure = |value: f64| {
        if places == 0 { grouped(format!("{:.0}", value / unit)) } else { format!("{:.places$}", value / unit) }
    };
    let estimates: Vec<_> = entries.iter().map(|entry| entry.row.mean(metric)).collect();
    let margin = |estimate: &Estimate| estimate.ci95.filter(|_| with_interval).map(figure);
    let width = estimates.iter().flatten().filter_map(margin).map(|margin| margin.len()).max().unwrap_or(0);
    let cell = |estimate: &Option<Estimate>| match estimate {
        Some(estimate) => {
            figure(estimate.mean) + &margin(estimate).map(|margin| format!(" ± {margin:>width$}")).unwrap_or_default()
        }
        None => "-".into(),
    };
    (Align::Right, [heading.replace('_', " ")].into_iter().chain(estimates.iter().map(cell)).collect())
}

fn change(entry: &Entry, metric: &Metric) -> String {
    let text = match entry.row.change(metric) {
        _ if entry.is_baseline => "baseline".into(),
        Some(Estimate { mean, ci95: Some(margin) }) => format!("{mean:+.1}% ± {margin:.1}"),
        Some(Estimate { mean, ci95: None }) => format!("{mean:+.1}%"),
        None => "-".into(),
    };
    if entry.row.completes == Ordering::Equal { text } else { format!("* {text}") }
}

fn done(entry: &Entry) -> String {
    let mean = |metric| entry.row.mean(metric).map_or(0.0, |estimate| estimate.mean);
    let (completed, total) = (mean(&Metric::COMPLETED), mean(&Metric::TOTAL));
    // Rounded down, so that a lost job never hides.
    if completed == total { "all".into() } else { format!("{:.2}%", (1e4 * completed / total).floor() / 100.0) }
}

/// What the best checkpoint policy comes to, where that depends on a job's width.
fn intervals(best: &Entry) -> Option<String> {
    let world = &best.setting.world;
    let workload = world.jobs.draw(Trial::default());
    let scenario = world.scenario(&workload, Trial::default());
    let (checkpointer, storage) = (best.policies.checkpoint.build(&scenario), best.policies.storage.build(&scenario));
    // Where costs go by a job's size, its width alone does not give the interval.
    let costs =
        world.checkpointing.bandwidth.is_none().then(|| world.checkpointing.costs(0, storage.total_overhead()))?;
    let interval = |nodes| {
        let (platform, faults, node_mtbf) = (scenario.platform, &scenario.faults, world.checkpointing.mtbf);
        checkpointer.interval(&Outlook {
            computing: Time::LIMIT,
            costs: &costs,
            whereabouts: Whereabouts::Count(nodes),
            platform,
            faults,
            node_mtbf,
        })
    };
    let widest = workload
        .jobs()
        .iter()
        .map(|job| job.cores.div_ceil(world.platform.widest_node()))
        .max()?
        .min(world.platform.node_count());
    (interval(1)? != interval(2)?).then_some(())?;
    let widths = std::iter::successors(Some(1), |&nodes| (nodes < widest).then(|| widest.min(nodes * 4)));
    let parts: Option<Vec<_>> =
        widths.map(|nodes| Some(format!("{} on {}", interval(nodes)?, counted(nodes, "node")))).collect();
    Some(format!("To follow {}, checkpoint a job every {}.", best.policies.checkpoint.label(), parts?.join(", ")))
}
