//! One job log under one failure log.

use crate::by_width::{self, Observed};
use gridreplay::experiment::{Catalog, Experiment, Overrides, Plan};
use gridreplay::model::{Metric, Metrics};
use gridreplay::sweep::{Detail, Finished, sweep};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The first is left out. It repeats a short log on the same nodes, which flatters a policy that learns them.
const TRIALS: u32 = 5;
/// Between the fixed intervals that are tried. The best is then within 2% of the least waste in Young's model.
const STEP: f64 = 1.5;
/// The default, in seconds.
const COST: f64 = 60.0;

pub struct Comparison {
    pub ratios: [f64; 6],
    /// Completed in the mean trial, against `daly`.
    pub more_jobs: f64,
}

impl Comparison {
    pub const HEADINGS: [&str; 7] =
        ["daly", "best fixed", "by width", "hazard only", "clairvoyant", "turnaround", "more jobs"];
}

struct Trials(Vec<Metrics>);

impl Trials {
    fn mean(&self, name: &str) -> f64 {
        self.0.iter().filter_map(|run| Metric::named(name)?.of(run)).sum::<f64>() / self.0.len() as f64
    }

    fn waste(&self) -> f64 {
        self.mean("lost_core_s") + self.mean("checkpoint_core_s") + self.mean("restart_core_s")
    }
}

/// `text` is an experiment with no policies.
pub fn compare(text: &str, folder: &Path) -> Result<Comparison> {
    let replay =
        |placement: &str, checkpoint: &str, detail, watch: &mut dyn FnMut(&Plan, &Finished)| -> Result<Trials> {
            let policies =
                format!("scheduler = {{ name = 'easy', placement = '{placement}' }}\ncheckpoint = {checkpoint}");
            let text = format!("trials = {TRIALS}\n{text}\n[policies]\n{policies}");
            let experiment = Experiment { name: "waste".into(), text, folder: folder.into(), file: None };
            let catalog = Catalog { checkpoint: vec![&by_width::SPEC], ..Catalog::default() };
            let plan = Plan::with_catalog(experiment, Overrides::default(), &catalog)?;
            let mut runs = Vec::new();
            sweep(&plan, std::thread::available_parallelism()?.into(), detail, |run| {
                if run.index > 0 {
                    watch(&plan, &run);
                    runs.push(run.metrics);
                }
                Ok(())
            })?;
            Ok(Trials(runs))
        };
    let waste = |checkpoint: &str| Ok(replay("usual", checkpoint, Detail::Runs, &mut |_, _| {})?.waste());

    let mut observed = Observed::default();
    let daly = replay("usual", "'daly'", Detail::Attempts, &mut |plan, run| observed.add(plan, run))?;
    observed.publish();
    let ours = replay("reliable", "'hazard'", Detail::Runs, &mut |_, _| {})?;
    let usual_interval = COST * daly.mean("useful_core_s") / daly.mean("checkpoint_core_s").max(COST);
    let fixed = least(usual_interval.min(86_400.0), |interval| {
        waste(&format!("{{ name = 'fixed', interval = {interval:.0} }}"))
    })?;
    Ok(Comparison {
        ratios: [
            ours.waste() / daly.waste(),
            ours.waste() / fixed,
            ours.waste() / waste("'by-width'")?,
            waste("'hazard'")? / daly.waste(),
            waste("'clairvoyant'")? / daly.waste(),
            ours.mean("turnaround_mean_s") / daly.mean("turnaround_mean_s"),
        ],
        more_jobs: ours.mean("jobs_completed") - daly.mean("jobs_completed"),
    })
}

/// Walks from `start` in each direction for as long as the waste falls.
fn least(start: f64, waste: impl Fn(f64) -> Result<f64>) -> Result<f64> {
    let first = waste(start)?;
    for step in [STEP, 1.0 / STEP] {
        let mut best = first;
        let mut interval = start * step;
        while let Some(less) = Some(waste(interval)?).filter(|&waste| waste < best) {
            best = less;
            interval *= step;
        }
        if best < first {
            return Ok(best);
        }
    }
    Ok(first)
}
