//! Paired differences between any policies or settings, from stored tables.

use super::dimensions::{Condition, Dimensions};
use super::findings::{Findings, mismatch};
use crate::error::{Error, Result};
use crate::model::{Figures, Metric};
use crate::results::statistics::{Standing, Statistics, Student, mean_of, paired};
use crate::results::{Estimate, Stored, reader};
use std::collections::{HashMap, HashSet};

pub struct Comparison {
    pub metric: &'static Metric,
    pub trials: u32,
    pub dimensions: Dimensions,
    /// The dimensions that the baseline fixes.
    pub pinned: Vec<usize>,
    pub lines: Vec<Line>,
}

/// One combination against its baseline.
pub struct Line {
    /// Of the summary.
    pub row: usize,
    pub mean: Option<Estimate>,
    /// `None` for a baseline, and for one whose baseline could not run.
    pub against: Option<Against>,
    pub is_baseline: bool,
    /// Whether it sees the future.
    pub is_bound: bool,
}

pub struct Against {
    pub difference: Option<Estimate>,
    /// In percent.
    pub change: Option<Estimate>,
    pub standing: Standing,
    /// Whether one of the two was stopped early.
    pub is_stopped: bool,
    /// The mean count of jobs completed, less the baseline's.
    pub more_jobs: f64,
    /// On jobs completed.
    pub jobs: Standing,
    /// The trials in which both have a value.
    pub pairs: usize,
}

impl Comparison {
    /// Each row that meets the `conditions` is set against the one that differs from it only as `baseline` says.
    pub fn new(
        stored: &Stored,
        metric: Option<&str>,
        baseline: &[String],
        conditions: &[String],
    ) -> Result<Comparison> {
        let findings = Findings::of(stored)?;
        let metric = findings.metric(metric)?;
        let mut dimensions = Dimensions::of(&findings);
        let mut rows = dimensions.rows(conditions)?;
        dimensions.split_for(baseline);
        let pins = pins(&dimensions, &rows, baseline)?;
        let baselines = baselines(&dimensions, &rows, &pins)?;
        rows.extend(baselines.values());
        rows.sort_unstable();
        rows.dedup();
        let pairs = baselines.iter().filter(|(row, baseline)| row != baseline).count();
        if pairs == 0 {
            return Err(Error::new(
                "there is nothing to compare",
                "name a baseline that is one combination, and results or conditions with several",
            ));
        }

        let runs = reader::read(stored.folder(), "runs", stored.format())?;
        let trials =
            |row: usize| findings.trials(&findings.entries[row], &runs).ok_or_else(|| mismatch(stored.folder()));
        let most_trials = findings.entries.iter().map(|entry| entry.runs.len()).max().unwrap_or(0);
        let student = Student::default();
        let of_others: HashSet<usize> = baselines.values().copied().collect();
        let line = |&row: &usize| {
            let entry = &findings.entries[row];
            let against = |&baseline: &usize| {
                let both = [trials(row)?, trials(baseline)?];
                let settings = [entry.setting, findings.entries[baseline].setting];
                let statistics = settings.map(|setting| {
                    findings.statistics(&student, setting, &[&both[0], &both[1]]).among(pairs).out_of(most_trials)
                });
                Ok::<_, Error>(Against::new(&statistics, &both, metric))
            };
            Ok(Line {
                row,
                mean: findings.estimate(metric.name, entry),
                against: baselines.get(&row).filter(|&&baseline| baseline != row).map(against).transpose()?,
                is_baseline: of_others.contains(&row),
                is_bound: entry.rank.is_none(),
            })
        };
        let lines = rows.iter().map(line).collect::<Result<_>>()?;
        Ok(Comparison {
            metric,
            trials: most_trials as u32,
            dimensions,
            pinned: pins.iter().map(|pin| pin.dimension).collect(),
            lines,
        })
    }

    /// Whether any line, or its baseline, was stopped early.
    pub fn has_stopped(&self) -> bool {
        self.lines.iter().filter_map(|line| line.against.as_ref()).any(|against| against.is_stopped)
    }

    /// Those of its lines, in the summary.
    pub fn rows(&self) -> Vec<usize> {
        self.lines.iter().map(|line| line.row).collect()
    }
}

impl Against {
    /// The two may have different failure logs. The less sure of their `statistics` counts.
    fn new(statistics: &[Statistics; 2], both: &[Vec<Figures>; 2], metric: &Metric) -> Against {
        let [runs, baseline] = both;
        let is_stopped = statistics[0].was_either_stopped(runs, baseline);
        let standing = |metric| {
            let [first, second] = statistics.each_ref().map(|each| each.fair_standing(runs, baseline, metric));
            if first == second { first } else { Standing::Unclear }
        };
        let [runs, baseline] = paired(runs, baseline);
        let wider = |[first, second]: [Option<Estimate>; 2]| {
            if first.map(|estimate| estimate.ci95) >= second.map(|estimate| estimate.ci95) { first } else { second }
        };
        let has_value = |run: &Figures| mean_of(std::slice::from_ref(run), metric).is_some();
        let completed = |runs| mean_of(runs, &Metric::COMPLETED).unwrap_or(0.0);
        Against {
            difference: wider(statistics.each_ref().map(|each| each.difference(runs, baseline, metric))),
            change: wider(statistics.each_ref().map(|each| each.change(runs, baseline, metric))),
            standing: standing(metric),
            is_stopped,
            jobs: standing(&Metric::COMPLETED),
            pairs: runs.iter().zip(baseline).filter(|(run, base)| has_value(run) && has_value(base)).count(),
            more_jobs: completed(runs) - completed(baseline),
        }
    }
}

/// What makes a row a baseline. With nothing `stated`, it has the first row's policies where those differ, and otherwise its settings.
fn pins(dimensions: &Dimensions, rows: &[usize], stated: &[String]) -> Result<Vec<Condition>> {
    let labels = stated.iter().flat_map(|text| text.split(" + "));
    let mut pins = labels.map(|text| dimensions.condition(text)).collect::<Result<Vec<_>>>()?;
    if pins.is_empty() {
        let varied = dimensions.varied(rows);
        let has_axes = varied.iter().any(|&at| dimensions.0[at].is_axis);
        let as_first = |dimension: usize| {
            let places = &dimensions.0[dimension].places;
            Condition { dimension, holds: places.iter().map(|place| *place == places[rows[0]]).collect() }
        };
        pins = varied.into_iter().filter(|&at| dimensions.0[at].is_axis == has_axes).map(as_first).collect();
    }
    Ok(pins)
}

/// For each of `rows` that has one, its baseline.
fn baselines(dimensions: &Dimensions, rows: &[usize], pins: &[Condition]) -> Result<HashMap<usize, usize>> {
    let free = free_dimensions(dimensions, pins);
    let mut candidates = HashMap::new();
    for row in (0..dimensions.0[0].places.len()).filter(|&row| pins.iter().all(|pin| pin.holds[row])) {
        if candidates.insert(dimensions.identity(row, &free), row).is_some() {
            let fix = "give its parameters too, as in 'fixed(interval=2h)'";
            return Err(Error::new("the baseline names several policies", fix));
        }
    }
    Ok(rows.iter().filter_map(|&row| Some((row, *candidates.get(&dimensions.identity(row, &free))?))).collect())
}

/// The dimensions in which a row must match its baseline: all that the `pins` leave open.
/// In a list of tables the keys change together, so pinning `distribution` also pins `shape`.
fn free_dimensions(dimensions: &Dimensions, pins: &[Condition]) -> Vec<usize> {
    let is_axis = |at: usize| dimensions.0[at].is_axis;
    let has_setting = |row: &usize| pins.iter().all(|pin| is_axis(pin.dimension) || pin.holds[*row]);
    let rows: Vec<usize> = (0..dimensions.0[0].places.len()).filter(has_setting).collect();
    let varied = dimensions.varied(&rows);
    let is_free = |&at: &usize| pins.iter().all(|pin| pin.dimension != at) && (is_axis(at) || varied.contains(&at));
    (0..dimensions.0.len()).filter(is_free).collect()
}
