//! Any metric against any setting or parameter, from a stored summary. Each point is one row of it, never an average of several.

use super::charts::{reach, scale};
use super::dimensions::{Dimension, Dimensions};
use super::drawing::{COLOURS, Chart, INK, Scale, sheet};
use super::findings::Findings;
use crate::error::{Error, Result, quoted};
use crate::model::Metric;
use crate::results::Stored;
use crate::text::Unit;
use std::collections::HashSet;

const MAX_SERIES: usize = 24;
const MAX_PANELS: usize = 48;
const MAX_CATEGORIES: usize = 200;

/// What to draw, in the user's words.
pub struct Request<'a> {
    pub x: &'a str,
    pub y: Option<&'a str>,
    pub by: Option<&'a str>,
    pub facet: Option<&'a str>,
    pub conditions: &'a [String],
}

pub struct Plot {
    pub svg: String,
    pub points: usize,
    /// The points at which some jobs did not complete.
    pub lossy: usize,
}

/// Rows that are alike in some dimensions, and their name.
type Group = (String, Vec<usize>);

pub fn plot(stored: &Stored, request: &Request) -> Result<Plot> {
    let findings = Findings::of(stored)?;
    let metric = findings.metric(request.y)?;
    let mut dimensions = Dimensions::of(&findings);
    let mut rows = dimensions.rows(request.conditions)?;
    rows.retain(|&row| findings.mean(metric, &findings.entries[row]).is_some());
    if rows.is_empty() {
        return Err(Error::new(format!("no run has a value for {}", metric.name), "choose another --y"));
    }
    let x = dimensions.find_or_split(request.x)?;
    let by = request.by.map(|key| dimensions.find_or_split(key)).transpose()?;
    let facet = request.facet.map(|key| dimensions.find_or_split(key)).transpose()?;
    if !dimensions.varied(&rows).contains(&x) {
        return Err(Error::new(format!("{} has only one value here", quoted(request.x)), "choose another --x"));
    }

    // Whatever else varies makes further series, or further panels where the series were stated.
    let others = others(&dimensions, &rows, [Some(x), by, facet].into_iter().flatten().collect());
    let (of_series, of_panels) = match by {
        Some(by) => (vec![by], facet.into_iter().chain(others).collect()),
        None => (others, Vec::from_iter(facet)),
    };
    let series = groups(&dimensions, &rows, &of_series);
    let panels = groups(&dimensions, &rows, &of_panels);
    let x = &dimensions.0[x];
    let is_numeric = rows.iter().all(|&row| x.places[row].value.is_null() || x.places[row].value.is_number());
    let categories = if is_numeric { 0 } else { categories(x, &rows).len() };
    for (count, most, what) in [
        (series.len(), MAX_SERIES, "series"),
        (panels.len(), MAX_PANELS, "panels"),
        (categories, MAX_CATEGORIES, "values of --x"),
    ] {
        if count > most {
            return Err(Error::new(
                format!("that makes {count} {what}, and {most} is the most"),
                "narrow it with --where",
            ));
        }
    }

    let most = rows.iter().filter_map(|&row| findings.mean(metric, &findings.entries[row])).reduce(f64::max);
    let drawing = Drawing { findings: &findings, metric, unit: metric.unit(most.into_iter()), x, series };
    let panel = |(name, rows): &Group| {
        let title = if name.is_empty() { format!("{} by {}", metric.title(), x.key) } else { name.clone() };
        if is_numeric { drawing.curves(&title, rows) } else { drawing.dots(&title, rows) }
    };
    let loses_jobs = |&&row: &&usize| {
        let mean = |metric| findings.mean(metric, &findings.entries[row]);
        mean(&Metric::COMPLETED) < mean(&Metric::TOTAL)
    };
    let svg = sheet(panels.iter().map(panel).collect(), if is_numeric { 2 } else { 1 });
    Ok(Plot { svg, points: rows.len(), lossy: rows.iter().filter(loses_jobs).count() })
}

/// The dimensions beside those `chosen` that it takes to tell `rows` apart.
fn others(dimensions: &Dimensions, rows: &[usize], mut chosen: Vec<usize>) -> Vec<usize> {
    let stated = chosen.len();
    let kinds =
        |among: &[usize]| HashSet::<_>::from_iter(rows.iter().map(|&row| dimensions.identity(row, among))).len();
    for at in dimensions.varied(rows) {
        let adds_kinds = kinds(&[&chosen[..], &[at]].concat()) > kinds(&chosen);
        if !chosen.contains(&at) && (adds_kinds || dimensions.0[at].is_axis) {
            chosen.push(at);
        }
    }
    chosen.split_off(stated)
}

fn groups(dimensions: &Dimensions, rows: &[usize], among: &[usize]) -> Vec<Group> {
    let mut rows = rows.to_vec();
    rows.sort_by_cached_key(|&row| dimensions.identity(row, among));
    let alike = rows.chunk_by(|&a, &b| dimensions.identity(a, among) == dimensions.identity(b, among));
    let mut groups: Vec<Group> = alike.map(|rows| (dimensions.name(rows[0], among), rows.to_vec())).collect();
    groups.sort_by_key(|(_, rows)| rows[0]);
    groups
}

/// The first of `rows` with each value of `x`.
fn categories(x: &Dimension, rows: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    rows.iter().copied().filter(|&row| seen.insert(x.places[row].value.to_string())).collect()
}

struct Drawing<'a> {
    findings: &'a Findings,
    metric: &'static Metric,
    unit: Unit,
    x: &'a Dimension,
    series: Vec<Group>,
}

impl Drawing<'_> {
    /// Along a number. A row that has none, as `daly` has no interval, is a level line.
    fn curves(&self, title: &str, rows: &[usize]) -> Chart {
        let number = |row: usize| self.x.places[row].value.as_f64();
        let tick = |row: usize| Some((number(row)?, self.x.places[row].label.clone()));
        let mut ticks: Vec<_> = categories(self.x, rows).into_iter().filter_map(tick).collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let x = Scale::around(ticks.iter().map(|tick| tick.0));
        let y = scale(rows.iter().map(|&row| self.reach(row)));
        let mut chart =
            Chart::new(title, (640.0, 280.0), x, y, &self.unit.heading).x_labels(&x.title(&self.x.key), &ticks);
        for (index, name, mut rows) in self.series_among(rows) {
            rows.sort_by(|&a, &b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
            chart.line(rows.iter().filter_map(|&row| Some((number(row)?, self.reach(row)[1]))), colour(index), 1.5);
            for row in rows {
                let [low, mean, high] = self.reach(row);
                if number(row).is_none() {
                    chart.line([(x.low, mean), (x.high, mean)], colour(index), 1.0);
                }
                let at = number(row).unwrap_or(x.high);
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
        let x = scale(rows.iter().map(|&row| self.reach(row)));
        let series = self.series_among(rows);
        let mut chart =
            Chart::of_tall_rows(title, &labels, x, 0.5 + series.len() as f64 / 2.0).x_axis(&self.unit.heading);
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
fn colour(series: usize) -> &'static str {
    COLOURS[..6].get(series % COLOURS.len()).unwrap_or(&INK)
}
