//! `compare --overall`: each combination of policies, over all the settings.

use super::layout::{self, Align, paragraph};
use crate::report::comparison::{Comparison, Line};
use crate::results::Estimate;
use crate::results::overall::geometric_mean;
use crate::results::statistics::Standing;
use serde_json::{Value, json};
use std::collections::HashMap;

/// The lines that differ only in their settings.
struct Tally<'a> {
    name: String,
    lines: Vec<&'a Line>,
}

impl Tally<'_> {
    /// By the jobs completed, or else by the metric.
    fn count(&self, standing: Standing) -> usize {
        let compared = self.lines.iter().filter_map(|line| line.against.as_ref());
        compared.filter(|against| against.jobs.or(against.standing) == standing).count()
    }

    fn better(&self) -> usize {
        self.count(Standing::Better)
    }

    fn worse(&self) -> usize {
        self.count(Standing::Worse)
    }

    fn changes(&self) -> Vec<Estimate> {
        self.lines.iter().filter_map(|line| line.against.as_ref()?.change).collect()
    }

    /// The least and the greatest change, and their geometric mean if every setting has one; in percent.
    fn figures(&self) -> [Option<Estimate>; 3] {
        let changes = self.changes();
        let by_mean = |a: &&Estimate, b: &&Estimate| a.mean.total_cmp(&b.mean);
        let mean = geometric_mean(&changes).filter(|_| changes.len() == self.lines.len());
        [
            changes.iter().min_by(by_mean).copied(),
            changes.iter().max_by(by_mean).copied(),
            mean.map(Estimate::as_change),
        ]
    }
}

/// A row keeps apart its policies, and whatever else the baseline fixes.
fn tallies(comparison: &Comparison) -> Vec<Tally<'_>> {
    let dimensions = &comparison.dimensions;
    let is_kept = |at: &usize| dimensions.0[*at].is_axis || comparison.pinned.contains(at);
    let kept: Vec<usize> =
        dimensions.varied_jointly(&comparison.rows(), &comparison.pinned).into_iter().filter(is_kept).collect();
    let mut tallies: Vec<Tally> = Vec::new();
    let mut places = HashMap::new();
    for line in comparison.lines.iter().filter(|line| line.against.is_some()) {
        let place = *places.entry(dimensions.identity(line.row, &kept)).or_insert(tallies.len());
        if place == tallies.len() {
            tallies.push(Tally { name: dimensions.name(line.row, &kept), lines: Vec::new() });
        }
        tallies[place].lines.push(line);
    }
    tallies
}

pub fn describe(comparison: &Comparison) -> String {
    let tallies = tallies(comparison);
    let column = |align, heading: &str, cell: &dyn Fn(&Tally) -> String| {
        (align, [heading.to_owned()].into_iter().chain(tallies.iter().map(cell)).collect())
    };
    let figure = |at: usize| move |tally: &Tally| tally.figures()[at].map_or("-".into(), Estimate::percent);
    let columns = [
        column(Align::Left, &comparison.metric.title(), &|tally| tally.name.clone()),
        column(Align::Right, "settings", &|tally| tally.lines.len().to_string()),
        column(Align::Right, "better", &|tally| tally.better().to_string()),
        column(Align::Right, "worse", &|tally| tally.worse().to_string()),
        column(Align::Right, "least change", &figure(0)),
        column(Align::Right, "greatest change", &figure(1)),
        column(Align::Right, "geometric mean", &figure(2)),
    ];
    let legend = "Better and worse count the settings with a clear difference from the baseline, in jobs completed or else in the metric.";
    let stopped =
        if comparison.has_stopped() { " A setting in which one was stopped early counts as neither." } else { "" };
    format!("{}\n{}", layout::table(&columns), paragraph("", &format!("{legend}{stopped}")))
}

pub fn as_json(comparison: &Comparison) -> Value {
    let row = |tally: &Tally| {
        let mut row = json!({ "name": tally.name, "settings": tally.lines.len(), "better": tally.better(), "worse": tally.worse() });
        for (name, estimate) in ["least_pct", "greatest_pct", "geometric_mean_pct"].into_iter().zip(tally.figures()) {
            row[name] = json!(estimate.map(|estimate| estimate.mean));
            row[format!("{name}_ci95")] = json!(estimate.and_then(|estimate| estimate.ci95));
        }
        row
    };
    json!({ "metric": comparison.metric.name, "trials": comparison.trials, "rows": tallies(comparison).iter().map(row).collect::<Value>() })
}
