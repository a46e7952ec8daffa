//! The share of the work that was safely done, as time went on: in completed jobs, or in checkpoints. From the stored attempts.

use super::curves::{Group, colour};
use super::drawing::{Chart, Scale};
use super::findings::Findings;
use crate::error::{Error, Result};
use crate::model::{Metric, Time};
use crate::results::statistics::Student;
use crate::results::{Stored, reader};
use polars::prelude::{DataFrame, DataType};
use std::collections::HashMap;

/// The time is cut into so many parts, and every tenth gets a marker and an interval.
const PARTS: usize = 100;
const MARKED: usize = 10;

pub struct SafeWork {
    trials: usize,
    /// In seconds from the first submit.
    horizon: f64,
    /// By run: the percent that was safe at each part's end.
    curves: HashMap<usize, Vec<f64>>,
}

#[derive(Default)]
struct Job {
    submit: f64,
    runtime: f64,
    cores: f64,
    attempts: Vec<Attempt>,
}

struct Attempt {
    start: f64,
    stop: f64,
    resumed: f64,
    checkpoints: f64,
    is_completed: bool,
}

impl SafeWork {
    /// For these `rows` of the summary, which are in order.
    pub fn read(stored: &Stored, findings: &Findings, rows: &[usize]) -> Result<SafeWork> {
        let lacking =
            || Error::new("time takes the jobs and attempts of each run", "run it again with --detail attempts");
        let table =
            |name| if stored.has(name) { reader::read(stored.folder(), name, stored.format()) } else { Err(lacking()) };
        let (jobs, attempts) = (table("jobs")?, table("attempts")?);
        jobs.column("runtime_s").map_err(|_| lacking())?;
        let trials = findings.manifest.recipe.trials as usize;
        let runs = jobs_by_run(&jobs, &attempts, |run| rows.binary_search(&(run / trials)).is_ok());
        let repeats = || {
            Error::new("the jobs' ids repeat, so their attempts cannot be told apart", "give each job an id of its own")
        };
        let runs = runs.ok_or_else(repeats)?;

        // The slowest trials would leave most of the chart flat.
        let makespans = rows.iter().filter_map(|&row| findings.mean(&Metric::MAKESPAN, &findings.entries[row]));
        let horizon = 1.25 * makespans.fold(Time::TICK.secs(), f64::max);
        Ok(SafeWork {
            trials,
            horizon,
            curves: runs.into_iter().map(|(run, jobs)| (run, curve(&jobs, horizon))).collect(),
        })
    }

    /// With a line for each of the `series` that has one of `rows`.
    pub fn panel(&self, title: &str, rows: &[usize], series: &[Group], size: (f64, f64)) -> Chart {
        let (unit, symbol) = Time::from_secs(self.horizon).unit();
        let x = Scale::linear(0.0, self.horizon / unit.secs());
        let mut chart = Chart::new(title, size, x, Scale::linear(0.0, 100.0), "work safely done (%)")
            .x_axis(&format!("time from the first submit ({symbol})"));
        let student = Student::default();
        for (index, (name, own)) in series.iter().enumerate() {
            let Some(&row) = own.iter().find(|row| rows.contains(row)) else { continue };
            let time = |part: usize| x.high * part as f64 / PARTS as f64;
            let points: Vec<_> = (0..=PARTS).map(|part| self.mean_and_margin(row, part, &student)).collect();
            chart.line(points.iter().enumerate().map(|(part, &(mean, _))| (time(part), mean)), colour(index), 1.5);
            for (part, &(mean, margin)) in points.iter().enumerate().step_by(MARKED).skip(1) {
                chart.line([(time(part), mean - margin), (time(part), mean + margin)], colour(index), 1.0);
                let tip = format!("{name} at {}: {mean:.1}%", Time::from_secs(time(part) * unit.secs()));
                chart.marker((time(part), mean), index, colour(index), tip.trim_start());
            }
            if series.len() > 1 {
                chart.legend(index, colour(index), name);
            }
        }
        chart
    }

    fn mean_and_margin(&self, row: usize, part: usize, student: &Student) -> (f64, f64) {
        let runs = row * self.trials..(row + 1) * self.trials;
        let values: Vec<f64> = runs.filter_map(|run| Some(self.curves.get(&run)?[part])).collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        (
            mean,
            if values.len() > 1 {
                student.t(values.len() - 1, 1) * (squares / (count - 1.0) / count).sqrt()
            } else {
                0.0
            },
        )
    }
}

/// `None` if two jobs of a run have one id.
fn jobs_by_run(
    jobs: &DataFrame,
    attempts: &DataFrame,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<HashMap<usize, Vec<Job>>> {
    let numbers = |table: &DataFrame, name| -> Option<Vec<f64>> {
        Some(
            table
                .column(name)
                .ok()?
                .cast(&DataType::Float64)
                .ok()?
                .f64()
                .ok()?
                .iter()
                .map(Option::unwrap_or_default)
                .collect(),
        )
    };
    let mut runs: HashMap<usize, Vec<Job>> = HashMap::new();
    let mut places = HashMap::new();
    let [run, submit, runtime, cores] = ["run", "submit_s", "runtime_s", "cores"].map(|name| numbers(jobs, name));
    let [run, submit, runtime, cores] = [run?, submit?, runtime?, cores?];
    for (row, id) in
        jobs.column("id").ok()?.str().ok()?.iter().enumerate().filter(|&(row, _)| is_wanted(run[row] as usize))
    {
        let own = runs.entry(run[row] as usize).or_default();
        if places.insert((run[row] as usize, id), own.len()).is_some() {
            return None;
        }
        own.push(Job { submit: submit[row], runtime: runtime[row], cores: cores[row], ..Job::default() });
    }

    let [run, start, stop, resumed, checkpoints] =
        ["run", "start_s", "stop_s", "resumed_work_s", "checkpoints"].map(|name| numbers(attempts, name));
    let [run, start, stop, resumed, checkpoints] = [run?, start?, stop?, resumed?, checkpoints?];
    let outcomes = attempts.column("outcome").ok()?.str().ok()?;
    for (row, id) in attempts.column("job").ok()?.str().ok()?.iter().enumerate() {
        let Some(&place) = places.get(&(run[row] as usize, id)) else { continue };
        runs.get_mut(&(run[row] as usize))?[place].attempts.push(Attempt {
            start: start[row],
            stop: stop[row],
            resumed: resumed[row],
            checkpoints: checkpoints[row],
            is_completed: outcomes.get(row) == Some("completed"),
        });
    }
    Some(runs)
}

/// One run's percent at the end of each part of the `horizon`, from its start.
fn curve(jobs: &[Job], horizon: f64) -> Vec<f64> {
    let origin = jobs.iter().map(|job| job.submit).fold(f64::INFINITY, f64::min);
    let whole: f64 = jobs.iter().map(|job| job.runtime * job.cores).sum();
    let percent = |part: usize| {
        let time = origin + horizon * part as f64 / PARTS as f64;
        100.0 * jobs.iter().map(|job| job.cores * job.safe_at(time)).sum::<f64>() / whole.max(f64::MIN_POSITIVE)
    };
    (0..=PARTS).map(percent).collect()
}

impl Job {
    /// The tables count an attempt's checkpoints and do not time them, so they are taken to be evenly spaced.
    /// What they saved is what the next attempt resumed from.
    fn safe_at(&self, time: f64) -> f64 {
        let safe = |(place, attempt): (usize, &Attempt)| {
            let stretches = attempt.checkpoints + 1.0;
            let (gain, steps) = match self.attempts.get(place + 1) {
                _ if attempt.is_completed => (self.runtime - attempt.resumed, stretches),
                Some(next) => ((next.resumed - attempt.resumed).max(0.0), attempt.checkpoints.max(1.0)),
                None => (0.0, 1.0),
            };
            let elapsed =
                if time >= attempt.stop { 1.0 } else { (time - attempt.start) / (attempt.stop - attempt.start) };
            attempt.resumed + gain * (elapsed * stretches).floor().min(steps) / steps
        };
        self.attempts.iter().enumerate().take_while(|(_, attempt)| attempt.start <= time).map(safe).fold(0.0, f64::max)
    }
}
