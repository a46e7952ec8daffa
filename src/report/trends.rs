//! The report's charts of a metric against one parameter or setting, with all else held as in one row.

use super::curves::{Curves, Group, categories};
use super::dimensions::{Dimension, Dimensions};
use super::findings::{Entry, Findings};
use super::plot::groups;
use crate::model::Metric;
use crate::results::place;

const SERIES: usize = 6;
/// Past this many names on an axis, `plot` with `--where` serves better.
const MAX_CATEGORIES: usize = 60;

pub const HALF_WIDTH: (f64, f64) = (480.0, 170.0);

pub struct Trend {
    /// Of the parameter or setting.
    pub key: String,
    /// What is held.
    pub line: String,
    /// Each one's file stem and SVG, with that of the ranked metric first.
    pub charts: Vec<(String, String)>,
}

/// First the parameters, and then the settings, that take several values around the `centre`.
pub fn all(findings: &Findings, centre: &Entry) -> Vec<Trend> {
    let dimensions = Dimensions::of(findings);
    let every_row = Vec::from_iter(0..findings.entries.len());
    let varied = dimensions.varied_jointly(&every_row, &[]);
    let (axes, settings): (Vec<usize>, Vec<usize>) = varied.iter().partition(|&&at| dimensions.0[at].is_axis);
    let trends = Trends { findings, dimensions: &dimensions, centre };
    let others = |among: &[usize], own: usize| among.iter().copied().filter(|&other| other != own).collect::<Vec<_>>();
    let parameters =
        axes.iter().flat_map(|&axis| dimensions.0[axis].parameters().into_iter().map(move |key| (axis, key)));
    let of_parameters = parameters.filter_map(|(axis, key)| trends.of_parameter(axis, &key, &others(&varied, axis)));
    let of_settings = settings.iter().filter_map(|&at| trends.of_setting(at, &others(&settings, at), &axes));
    of_parameters.chain(of_settings).collect()
}

struct Trends<'a> {
    findings: &'a Findings,
    dimensions: &'a Dimensions,
    centre: &'a Entry,
}

impl Trends<'_> {
    /// The axis's other policies are level lines.
    fn of_parameter(&self, axis: usize, key: &str, held: &[usize]) -> Option<Trend> {
        let mut rest = Dimensions(vec![self.dimensions.0[axis].clone()]);
        let mut x = rest.0[0].split_off(key)?;
        x.key = format!("{}.{key}", rest.0[0].key);
        let rows = self.rows(held);
        let mut series = groups(&rest, &rows, &[0]);
        series.sort_by_key(|(_, rows)| {
            (rows.len() == 1, rows.iter().map(|&row| place(self.findings.entries[row].rank)).min())
        });
        series.first().filter(|(_, rows)| x.is_numeric(rows) && categories(&x, rows).len() > 1)?;
        let levels = if series.iter().any(|(_, rows)| x.places[rows[0]].value.is_null()) {
            format!(" A policy that states no {key} is a level line.")
        } else {
            String::new()
        };
        let second = if key == "interval" { &Metric::WASTE } else { self.findings.rank_by };
        self.trend(&x, series, &[second], format!("{}{levels}", self.held(held)))
    }

    /// With a series for the baseline, and for the best at the centre.
    fn of_setting(&self, at: usize, held: &[usize], axes: &[usize]) -> Option<Trend> {
        let entries = &self.findings.entries;
        let mut series = groups(self.dimensions, &self.rows(held), axes);
        let at_centre =
            |rows: &[usize]| rows.iter().map(|&row| &entries[row]).find(|entry| entry.setting == self.centre.setting);
        series.sort_by_key(|(_, rows)| {
            at_centre(rows).map_or((true, usize::MAX), |entry| (!entry.is_baseline, place(entry.rank)))
        });
        series.iter_mut().for_each(|(name, rows)| *name = entries[rows[0]].name.clone());
        let chosen = if series.len() > SERIES {
            " The series are the baseline and the five that rank best in this setting."
        } else {
            ""
        };
        let x = &self.dimensions.0[at];
        let metrics: &[&Metric] = if x.is_numeric(&self.rows(held)) {
            &[&Metric::WASTE, &Metric::TURNAROUND, &Metric::MAKESPAN, &Metric::COST]
        } else {
            &[]
        };
        self.trend(x, series, metrics, format!("{}{chosen}", self.held(held)))
    }

    /// Of the ranked metric, and of any `further` ones. `None` where there would be a single point.
    fn trend(&self, x: &Dimension, mut series: Vec<Group>, further: &[&'static Metric], line: String) -> Option<Trend> {
        let findings = self.findings;
        series.truncate(SERIES);
        let chart = |metric: &'static Metric| {
            let mut series = series.clone();
            series
                .iter_mut()
                .for_each(|(_, rows)| rows.retain(|&row| findings.mean(metric, &findings.entries[row]).is_some()));
            let mut rows: Vec<usize> = series.iter().flat_map(|(_, rows)| rows.clone()).collect();
            rows.sort_unstable();
            let count = categories(x, &rows).len();
            let title = format!("{} against {}", metric.title(), x.key);
            let draw = || Curves::new(findings, metric, x, series).panel(&title, &rows, HALF_WIDTH).svg();
            (count > 1 && (count <= MAX_CATEGORIES || x.is_numeric(&rows)))
                .then(|| (format!("{}-by-{}", metric.name, x.key), draw()))
        };
        let further = further.iter().copied().filter(|metric| metric.name != findings.rank_by.name);
        let charts: Vec<_> = [findings.rank_by].into_iter().chain(further).filter_map(chart).collect();
        (!charts.is_empty()).then(|| Trend { key: x.key.clone(), line: line.trim().into(), charts })
    }

    /// Those that are like the centre in the dimensions `held`.
    fn rows(&self, held: &[usize]) -> Vec<usize> {
        let is_like = |row: usize, &at: &usize| {
            self.dimensions.0[at].places[row] == self.dimensions.0[at].places[self.centre.row]
        };
        (0..self.findings.entries.len()).filter(|&row| held.iter().all(|at| is_like(row, at))).collect()
    }

    fn held(&self, held: &[usize]) -> String {
        if held.is_empty() { String::new() } else { format!("With {}.", self.dimensions.name(self.centre.row, held)) }
    }
}
