//! `plot`: any metric against any setting or parameter, from a stored summary.

use super::curves::{Curves, Group, categories};
use super::dimensions::Dimensions;
use super::drawing::sheet;
use super::findings::Findings;
use super::safe_work::SafeWork;
use crate::error::{Error, Result, quoted};
use crate::model::Metric;
use crate::results::Stored;
use crate::text::same_name;
use std::collections::HashSet;

const SIZE: (f64, f64) = (640.0, 280.0);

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
    /// The points whose combination was stopped early.
    pub stopped: usize,
}

pub fn plot(stored: &Stored, request: &Request) -> Result<Plot> {
    let findings = Findings::of(stored)?;
    let is_over_time = same_name(request.x, "time");
    if request.y.is_some_and(|y| is_over_time != same_name(y, "work_done")) {
        return Err(Error::new(
            "only work_done is drawn against time",
            "write --x time --y work_done, or choose others for both",
        ));
    }
    let metric = if is_over_time { &Metric::MAKESPAN } else { findings.metric(request.y)? };
    let mut dimensions = Dimensions::of(&findings);
    let mut rows = dimensions.rows(request.conditions)?;
    rows.retain(|&row| findings.mean(metric, &findings.entries[row]).is_some());
    if rows.is_empty() {
        return Err(Error::new(format!("no run has a value for {}", metric.name), "choose another --y"));
    }
    let x = (!is_over_time).then(|| dimensions.find_or_split(request.x)).transpose()?;
    let by = request.by.map(|key| dimensions.find_or_split(key)).transpose()?;
    let facet = request.facet.map(|key| dimensions.find_or_split(key)).transpose()?;
    if x.is_some_and(|x| !dimensions.0[x].varies(&rows)) {
        return Err(Error::new(format!("{} has only one value here", quoted(request.x)), "choose another --x"));
    }

    // Whatever else varies makes further series, or further panels where the series were stated.
    let others = others(&dimensions, &rows, [x, by, facet].into_iter().flatten().collect());
    let (of_series, of_panels) = match by {
        Some(by) => (vec![by], facet.into_iter().chain(others).collect()),
        None => (others, Vec::from_iter(facet)),
    };
    let series = groups(&dimensions, &rows, &of_series);
    let panels = groups(&dimensions, &rows, &of_panels);
    let x = x.map(|x| &dimensions.0[x]);
    let categories = x.filter(|x| !x.is_numeric(&rows)).map_or(0, |x| categories(x, &rows).len());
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

    let title = |name: &str, otherwise: String| if name.is_empty() { otherwise } else { name.into() };
    let charts = if let Some(x) = x {
        let curves = Curves::new(&findings, metric, x, series);
        let usual = || format!("{} against {}", metric.title(), x.key);
        panels.iter().map(|(name, rows)| curves.panel(&title(name, usual()), rows, SIZE)).collect()
    } else {
        let work = SafeWork::read(stored, &findings, &rows)?;
        panels
            .iter()
            .map(|(name, rows)| work.panel(&title(name, "work done over time".into()), rows, &series, SIZE))
            .collect()
    };
    let loses_jobs = |&&row: &&usize| {
        let mean = |metric| findings.mean(metric, &findings.entries[row]);
        mean(&Metric::COMPLETED) < mean(&Metric::TOTAL)
    };
    let most_trials = findings.entries.iter().map(|entry| entry.runs.len()).max();
    let stopped =
        rows.iter().filter(|&&row| x.is_some() && Some(findings.entries[row].runs.len()) < most_trials).count();
    let svg = sheet(charts, if categories == 0 { 2 } else { 1 });
    Ok(Plot { svg, points: rows.len(), stopped, lossy: rows.iter().filter(loses_jobs).count() })
}

/// The dimensions beside those `chosen` that it takes to tell `rows` apart.
fn others(dimensions: &Dimensions, rows: &[usize], mut chosen: Vec<usize>) -> Vec<usize> {
    let stated = chosen.len();
    let kinds =
        |among: &[usize]| HashSet::<_>::from_iter(rows.iter().map(|&row| dimensions.identity(row, among))).len();
    for at in dimensions.varied_jointly(rows, &chosen) {
        let adds_kinds = kinds(&[&chosen[..], &[at]].concat()) > kinds(&chosen);
        if !chosen.contains(&at) && (adds_kinds || dimensions.0[at].is_axis) {
            chosen.push(at);
        }
    }
    chosen.split_off(stated)
}

pub(super) fn groups(dimensions: &Dimensions, rows: &[usize], among: &[usize]) -> Vec<Group> {
    let mut rows = rows.to_vec();
    rows.sort_by_cached_key(|&row| dimensions.identity(row, among));
    let alike = rows.chunk_by(|&a, &b| dimensions.identity(a, among) == dimensions.identity(b, among));
    let mut groups: Vec<Group> = alike.map(|rows| (dimensions.name(rows[0], among), rows.to_vec())).collect();
    groups.sort_by_key(|(_, rows)| rows[0]);
    groups
}
