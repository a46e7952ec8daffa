//! The report's charts.

use super::findings::{Entry, Findings};
use crate::model::Metric;
use crate::policy::AxisId;
use crate::report::drawing::{COLOURS, Chart, GREY, INK, Scale};
use crate::results::Estimate;
use crate::results::ranking::Pareto;
use crate::text::{Named, counted};
use std::collections::BTreeMap;

/// The ledger's entries; the waste is the six in the middle.
pub const LEDGER: [(&str, &str); 9] = [
    ("useful", COLOURS[0]),
    ("lost", COLOURS[1]),
    ("checkpoint", COLOURS[5]),
    ("restart", COLOURS[3]),
    ("transfer", COLOURS[6]),
    ("redundant", COLOURS[2]),
    ("preempted", COLOURS[4]),
    ("idle", GREY),
    ("down", INK),
];
const SERIES: usize = 6;

fn labels(entries: &[&Entry]) -> Vec<String> {
    let most = entries.iter().map(|entry| entry.runs.len()).max().unwrap_or(0);
    let label = |entry: &&Entry| match entry.runs.len() {
        _ if entry.is_baseline => format!("{} (baseline)", entry.name),
        trials if trials < most => format!("{} ({})", entry.name, counted(trials, "trial")),
        _ => entry.name.clone(),
    };
    entries.iter().map(label).collect()
}

/// An estimate's low end, mean and high end, in `unit`s.
pub fn reach(Estimate { mean, ci95 }: Estimate, unit: f64) -> [f64; 3] {
    [-1.0, 0.0, 1.0].map(|side| (mean + side * ci95.unwrap_or(0.0)) / unit)
}

/// An interval that reaches below zero from a mean above it runs off the chart. Shares keep a linear scale.
pub fn scale(metric: &Metric, reaches: impl Iterator<Item = [f64; 3]>) -> Scale {
    let values = reaches.flat_map(|[low, mean, high]| [if low > 0.0 || mean < 0.0 { low } else { mean }, high]);
    if metric.is_share() { Scale::linear_around(values) } else { Scale::around(values) }
}

pub fn ranking(findings: &Findings, entries: &[&Entry], width: f64) -> String {
    let metric = findings.rank_by;
    let unit = findings.unit(findings.rank_by, entries.iter().copied());
    let reach = |entry: &Entry| findings.estimate(metric.name, entry).map(|estimate| reach(estimate, unit.size));
    let x = scale(metric, entries.iter().filter_map(|entry| reach(entry)));
    let mut chart =
        Chart::of_tall_rows(&format!("Ranking by {}, best first", metric.title()), &labels(entries), x, (width, 1.0))
            .x_axis(&unit.heading);
    for (row, entry) in entries.iter().enumerate() {
        let (Some([low, mean, high]), y) = (reach(entry), -(row as f64)) else { continue };
        let (shape, colour) = match entry.rank {
            None => (3, GREY),
            _ if entry.is_baseline => (1, INK),
            _ => (0, COLOURS[0]),
        };
        chart.line([(x.low, y), (x.high, y)], "#f0f0f0", 1.0);
        chart.line([(low, y), (high, y)], colour, 2.0);
        chart.marker((mean, y), shape, colour, &metric.say(mean * unit.size));
    }
    chart.svg()
}

pub fn ledger(findings: &Findings, entries: &[&Entry], only_waste: bool) -> String {
    let (parts, title) = if only_waste { (&LEDGER[1..7], "Wasted core time") } else { (&LEDGER[..], "All core time") };
    let part = |entry: &Entry, name: &str| {
        findings.estimate(&format!("{name}_core_s"), entry).map_or(0.0, |estimate| estimate.mean)
    };
    let most = entries.iter().map(|entry| parts.iter().map(|(name, _)| part(entry, name)).sum()).fold(0.0, f64::max);
    let unit = Metric::WASTE.unit([most].into_iter());
    let mut chart = Chart::of_rows(title, &labels(entries), Scale::linear(0.0, most / unit.size)).x_axis(unit.symbol);
    let mut ends = vec![0.0; entries.len()];
    for (name, colour) in parts.iter().filter(|(name, _)| entries.iter().any(|entry| part(entry, name) > 0.0)) {
        for (row, (entry, end)) in
            entries.iter().zip(&mut ends).enumerate().filter(|(_, (entry, _))| part(entry, name) > 0.0)
        {
            let start = std::mem::replace(end, *end + part(entry, name) / unit.size);
            let y = -(row as f64);
            chart.boxes(
                [(start..*end, y - 0.36..y + 0.36)],
                colour,
                &format!("{name}: {}", Metric::WASTE.say(part(entry, name))),
            );
        }
        chart.legend(1, colour, name);
    }
    chart.svg()
}

/// `places` has one for each of `entries`, which come best first.
pub fn pareto(findings: &Findings, entries: &[&Entry], places: &[Pareto]) -> String {
    let [x, y] = [&Metric::USAGE, &Metric::MAKESPAN].map(|metric| findings.unit(metric, entries.iter().copied()));
    let mean = |metric, entry| findings.mean(metric, entry).unwrap_or(0.0);
    let point = |entry| (mean(&Metric::USAGE, entry) / x.size, mean(&Metric::MAKESPAN, entry) / y.size);
    let x_scale = Scale::around(entries.iter().map(|entry| point(entry).0));
    let y_scale = Scale::around(entries.iter().map(|entry| point(entry).1));
    let mut chart =
        Chart::new("Makespan against resource usage", (960.0, 300.0), x_scale, y_scale, &y.heading).x_axis(&x.heading);
    let with = |wanted| entries.iter().zip(places).filter(move |&(_, &place)| place == wanted).map(|(&entry, _)| entry);

    let others = [(Pareto::Beaten, 0, "off the front"), (Pareto::LosesJobs, 4, "completes clearly fewer jobs")];
    for (place, shape, _) in others {
        with(place).for_each(|entry| chart.marker(point(entry), shape, GREY, &entry.name));
    }
    for (index, entry) in with(Pareto::OnTheFront).enumerate() {
        let (shape, colour) = if index < SERIES { (index + 1, COLOURS[index]) } else { (0, INK) };
        chart.marker(point(entry), shape, colour, &entry.name);
        if index <= SERIES {
            chart.legend(shape, colour, if index < SERIES { &entry.name } else { "also on the front" });
        }
    }
    for (_, shape, label) in others.into_iter().filter(|(place, ..)| places.contains(place)) {
        chart.legend(shape, GREY, label);
    }
    chart.svg()
}

/// `None` unless several axes vary.
pub fn axes(findings: &Findings) -> Option<String> {
    let spread = |axis: AxisId| {
        let mut groups: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        for entry in findings.entries.iter().filter(|entry| entry.rank.is_some()) {
            let rest = (entry.setting, axis.left_out_of(entry.labels.each_ref().map(String::as_str)));
            groups.entry(rest).or_default().extend(findings.mean(findings.rank_by, entry));
        }
        let spread = |values: &Vec<f64>| {
            let least = values.iter().copied().fold(f64::MAX, f64::min);
            let most = values.iter().copied().fold(0.0, f64::max);
            if most > 0.0 { 100.0 * (most - least) / most } else { 0.0 }
        };
        let spreads: Vec<_> = groups.values().filter(|values| values.len() > 1).map(spread).collect();
        (!spreads.is_empty()).then(|| (axis.name(), spreads.iter().sum::<f64>() / spreads.len() as f64))
    };
    let mut spreads: Vec<_> = AxisId::all().filter_map(spread).collect();
    spreads.sort_by(|a, b| b.1.total_cmp(&a.1));
    let labels: Vec<_> = spreads.iter().map(|(axis, spread)| format!("{axis}: {spread:.1}%")).collect();
    let title = format!("What moves {}", findings.rank_by.title());
    let mut chart = Chart::of_rows(&title, &labels, Scale::linear(0.0, spreads.get(1).and(spreads.first())?.1))
        .x_axis("spread (%)");
    chart.boxes(
        spreads.iter().zip(0..).map(|(spread, row)| (0.0..spread.1, f64::from(-row) - 0.36..f64::from(-row) + 0.36)),
        COLOURS[0],
        "",
    );
    Some(chart.svg())
}
