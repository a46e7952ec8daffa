//! A metric against one dimension. Each point is one row of the summary, never an average of several.

use super::charts::{reach, scale};
use super::dimensions::Dimension;
use super::drawing::{COLOURS, Chart, INK, Scale};
use super::findings::Findings;
use crate::model::{Metric, Time};
use crate::text::{Unit, units};
use std::collections::HashSet;

/// Rows that are alike in some dimensions, and their name.
pub type Group = (String, Vec<usize>);

pub struct Curves<'a> {
    findings: &'a Findings,
    metric: &'static Metric,
    unit: Unit,
    x: &'a Dimension,
    series: Vec<Group>,
}

impl<'a> Curves<'a> {
    /// Every row of the `series` has a value for the `metric`.
    pub fn new(findings: &'a Findings, metric: &'static Metric, x: &'a Dimension, series: Vec<Group>) -> Self {
        let rows = series.iter().flat_map(|(_, rows)| rows);
        let most = rows.filter_map(|&row| findings.mean(metric, &findings.entries[row])).reduce(f64::max);
        Curves { findings, metric, unit: metric.unit(most.into_iter()), x, series }
    }

    /// Of those of its rows that are among `rows`, which are in order. Curves are as wide and high as `size`.
    pub fn panel(&self, title: &str, rows: &[usize], size: (f64, f64)) -> Chart {
        if self.x.is_numeric(rows) { self.lines(title, rows, size) } else { self.dots(title, rows) }
    }

    /// Along a number. A row that has none, as `daly` has no interval, is a level line.
    fn lines(&self, title: &str, rows: &[usize], size: (f64, f64)) -> Chart {
        let number = |row: usize| self.x.places[row].value.as_f64();
        let tick = |row: usize| Some((number(row)?, self.x.places[row].label.clone()));
        let mut ticks: Vec<_> = categories(self.x, rows).into_iter().filter_map(tick).collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let x = Scale::spreading(&ticks.iter().map(|tick| tick.0).collect::<Vec<_>>());
        let y = scale(self.metric, rows.iter().map(|&row| self.reach(row)));
        // Against a linear axis, a logarithmic one would bend a straight line.
        let y = if x.is_log || y.high > 100.0 * y.low { y } else { y.made_linear() };
        let chart = Chart::new(title, size, x, y, &self.unit.heading);
        let mut chart = if chart.has_room_for(&ticks) {
            chart.x_labels(&x.title(&self.x.key), &ticks)
        } else {
            chart.x_labels(&x.title(&self.x.key), &round_ticks(x, &ticks))
        };
        for (index, name, mut rows) in self.series_among(rows) {
            rows.sort_by(|&a, &b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
            chart.line(rows.iter().filter_map(|&row| Some((number(row)?, self.reach(row)[1]))), colour(index), 1.5);
            for row in rows {
                let [low, mean, high] = self.reach(row);
                if number(row).is_none() {
                    chart.line([(x.low, mean), (x.high, mean)], colour(index), 1.0);
                }
                // Level lines may lie on each other, so their markers stand side by side.
                let at = number(row).unwrap_or_else(|| x.at(1.0 - 0.03 * (index.saturating_sub(1) % 8) as f64));
                chart.line([(at, low), (at, high)], colour(index), 1.0);
                chart.marker((at, mean), index, colour(index), &self.tip(name, row));
            }
            self.legend(&mut chart, index);
        }
        chart
    }

    /// With a row for each value, so that long names fit.
    fn dots(&self, title: &str, rows: &[usize]) -> Chart {
        let firsts = categories(self.x, rows);
        let labels: Vec<_> = firsts.iter().map(|&row| self.x.places[row].label.clone()).collect();
        let x = scale(self.metric, rows.iter().map(|&row| self.reach(row)));
        let series = self.series_among(rows);
        let mut chart =
            Chart::of_tall_rows(title, &labels, x, (960.0, 0.5 + series.len() as f64 / 2.0)).x_axis(&self.unit.heading);
        for (place, (index, name, rows)) in series.iter().enumerate() {
            let offset = 0.7 * ((place as f64 + 0.5) / series.len() as f64 - 0.5);
            for &row in rows {
                let category = firsts.iter().position(|&first| self.x.places[first] == self.x.places[row]);
                let y = -(category.unwrap_or(0) as f64) - offset;
                let [low, mean, high] = self.reach(row);
                chart.line([(low, y), (high, y)], colour(*index), 1.0);
                chart.marker((mean, y), *index, colour(*index), &self.tip(name, row));
            }
            self.legend(&mut chart, *index);
        }
        chart
    }

    /// Each series that has any of a panel's `rows`, which are in order: its number, its name and those rows.
    fn series_among(&self, rows: &[usize]) -> Vec<(usize, &str, Vec<usize>)> {
        let within = |own: &[usize]| own.iter().copied().filter(|row| rows.binary_search(row).is_ok()).collect();
        let all = self.series.iter().enumerate().map(|(index, (name, own))| (index, name.as_str(), within(own)));
        all.filter(|(_, _, rows): &(_, _, Vec<usize>)| !rows.is_empty()).collect()
    }

    fn legend(&self, chart: &mut Chart, index: usize) {
        if self.series.len() > 1 {
            chart.legend(index, colour(index), &self.series[index].0);
        }
    }

    fn reach(&self, row: usize) -> [f64; 3] {
        let estimate = self.findings.estimate(self.metric.name, &self.findings.entries[row]);
        estimate.map_or([0.0; 3], |estimate| reach(estimate, self.unit.size))
    }

    fn tip(&self, series: &str, row: usize) -> String {
        let place: Vec<&str> =
            [series, &self.x.places[row].label].into_iter().filter(|part| !part.is_empty()).collect();
        format!("{}: {}", place.join(", "), self.metric.say(self.reach(row)[1] * self.unit.size))
    }
}

/// Ink stands in for yellow, which is too faint for a line.
pub fn colour(series: usize) -> &'static str {
    COLOURS[..6].get(series % COLOURS.len()).unwrap_or(&INK)
}

/// The first of `rows` with each value of `x`.
pub fn categories(x: &Dimension, rows: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    rows.iter().copied().filter(|&row| seen.insert(x.places[row].value.to_string())).collect()
}

/// For an axis whose own `values` are too many to label. Where those are spans, so are the ticks.
fn round_ticks(x: Scale, values: &[(f64, String)]) -> Vec<(f64, String)> {
    let is_span = |(_, label): &(f64, String)| units::number(label).is_nan() && units::span(label).is_ok();
    if !values.iter().any(is_span) {
        return x.ticks();
    }
    let (unit, symbol) = Time::from_secs(x.high).unit();
    let ticks = x.divided(unit.secs()).ticks().into_iter();
    ticks.map(|(value, label)| (value * unit.secs(), format!("{label} {symbol}"))).collect()
}
