//! Timing replays. Each figure is the least of several, as noise only ever adds.

use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Metric, Metrics};
use gridreplay::sweep::{Detail, sweep};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Work is repeated up to this often, while it has taken under this many seconds in all.
const REPEATS: usize = 9;
const PATIENCE: f64 = 3.0;

/// Seconds, and the last result.
pub fn fastest<T>(mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let first = Instant::now();
    let mut times = Vec::new();
    loop {
        let began = Instant::now();
        let result = std::hint::black_box(work()?);
        times.push(began.elapsed().as_secs_f64());
        if times.len() == REPEATS || first.elapsed().as_secs_f64() > PATIENCE {
            return Ok((times.into_iter().fold(f64::MAX, f64::min), result));
        }
    }
}

pub fn plan(text: &str, folder: &Path, trials: u32) -> Result<Plan> {
    let experiment = Experiment { name: "bench".into(), text: text.into(), folder: folder.into(), file: None };
    Ok(Plan::new(experiment, Overrides { trials: Some(trials), ..Overrides::default() })?)
}

/// Seconds for the whole sweep, and the last run's metrics.
pub fn replay(plan: &Plan, threads: usize) -> Result<(f64, Metrics)> {
    fastest(|| {
        let mut last = None;
        sweep(plan, threads, Detail::Runs, |run| {
            last = Some(run.metrics);
            Ok(())
        })?;
        Ok(last.ok_or("the plan has no runs")?)
    })
}

/// Seconds for each job of each run, on one thread.
pub fn per_job(text: &str, folder: &Path, trials: u32) -> Result<f64> {
    let plan = plan(text, folder, trials)?;
    let (time, last) = replay(&plan, 1)?;
    Ok(time / plan.runs() as f64 / Metric::TOTAL.of(&last).unwrap_or(1.0))
}

/// Seconds for the command line to run `experiment` on one thread, from its start to its report.
pub fn process(experiment: &Path, trials: u32) -> Result<f64> {
    let run = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridreplay"));
        let out = tempfile::tempdir()?;
        command.arg("run").arg(experiment).args(["--threads", "1", "--trials", &trials.to_string(), "--out"]);
        let output = command.arg(out.path()).output()?;
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    };
    Ok(fastest(run)?.0)
}

/// The most memory that this process holds during `work`, as Linux counts it.
pub fn peak_bytes<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    std::fs::write("/proc/self/clear_refs", "5")?;
    let result = work()?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the kernel gives no peak")?;
    Ok((peak.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0, result))
}
