//! `cargo bench`: the cost of one more trial on one thread, with its ledger and statistics and
//! without reading, against the floor's time per job.

mod bag;

use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Metric, Metrics};
use gridreplay::sweep::{Detail, sweep};
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

/// Each figure is the least of this many timings, as noise only ever adds.
const REPEATS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    bag::write(folder.path())?;
    let plan = |text: &str, trials| plan(text, folder.path(), trials);

    let floor_time = floor_time(folder.path())?;
    println!("{:<52}{:>10.0} ns a job", "floor", floor_time * 1e9);

    let report = |name: &str, plan: &Plan| -> Result<Metrics, Box<dyn Error>> {
        let (time, metrics) = per_job(plan)?;
        println!("{name:<52}{:>10.0} ns a job{:>9.1} x floor", time * 1e9, time / floor_time);
        Ok(metrics)
    };
    let metrics = report("bag of 1,000,000 jobs with failures", &plan(bag::EXPERIMENT, 3)?)?;
    let interruptions = Metric::named("interruptions").and_then(|metric| metric.of(&metrics));
    assert_eq!(Metric::MAKESPAN.of(&metrics).zip(interruptions), Some(bag::ANSWER));

    let year_long = "platform.nodes = 100\nworkload = { jobs = 100000, runtime = '1y' }\npolicies.checkpoint";
    report("year-long jobs, no checkpoints", &plan(&format!("{year_long} = 'none'"), 5)?)?;
    report(
        "year-long jobs, a checkpoint every second",
        &plan(&format!("{year_long} = {{ name = 'fixed', interval = 1 }}"), 5)?,
    )?;
    let aco = "platform = { nodes = 3050, cores = 2, speed = 50 }
        workload = { jobs = 3000, runtime = 200000 }
        failures = { uptime = { distribution = 'exponential', mean = '4h' }, downtime = '10m' }
        policies = { scheduler = 'aco', checkpoint = 'failure-rate', storage = 'replicated' }";
    report("aco, 3,000 jobs on 3,050 nodes", &plan(aco, 5)?)?;
    let layered = |jobs, scheduler| {
        let runtime = "runtime = { distribution = 'uniform', min = 100, max = 1000 }";
        let bytes = "edge_bytes = { distribution = 'uniform', min = 1e6, max = 1e8 }";
        let platform = "platform = { nodes = 32, speed = 1, max_speed = 8, bandwidth = 1e6 }";
        format!(
            "{platform}\nworkload = {{ generator = 'layered', jobs = {jobs}, parents = 5, {runtime}, {bytes} }}\npolicies.scheduler = {scheduler}"
        )
    };
    report("heft, 10,000 tasks on 32 nodes", &plan(&layered(10_000, "'heft'"), 5)?)?;
    report("abifts, ten rounds on 1,000 tasks", &plan(&layered(1000, "{ name = 'abifts', iterations = 10 }"), 5)?)?;
    Ok(())
}

/// Builds and runs floor.cpp on the bag in `folder`, and gives its seconds for each job.
fn floor_time(folder: &Path) -> Result<f64, Box<dyn Error>> {
    let (source, program) = (concat!(env!("CARGO_MANIFEST_DIR"), "/benches/replay/floor.cpp"), folder.join("floor"));
    let built = Command::new("c++").args(["-O2", "-std=c++17", source, "-o"]).arg(&program).status();
    built.ok().filter(|status| status.success()).ok_or("the floor needs a C++ compiler called c++")?;
    let mut least = f64::MAX;
    for _ in 0..REPEATS {
        let output = String::from_utf8(Command::new(&program).arg(folder).output()?.stdout)?;
        let figures: Vec<f64> = output.split([' ', '=', '\n']).filter_map(|word| word.parse().ok()).collect();
        let [makespan, interruptions, time] = figures[..] else { return Err(output.into()) };
        assert_eq!((makespan, interruptions), bag::ANSWER);
        least = least.min(time);
    }
    Ok(least / f64::from(bag::JOBS))
}

fn plan(text: &str, folder: &Path, trials: u32) -> gridreplay::error::Result<Plan> {
    let experiment = Experiment { name: "bench".into(), text: text.into(), folder: folder.into(), file: None };
    Plan::new(experiment, Overrides { seed: None, trials: Some(trials) })
}

/// Seconds for each job of each run, and the last run's metrics.
fn per_job(plan: &Plan) -> Result<(f64, Metrics), Box<dyn Error>> {
    let (time, last) = fastest(|| {
        let mut last = None;
        let keep = |run: gridreplay::sweep::Finished| {
            last = Some(run.metrics);
            Ok(())
        };
        sweep(plan, 1, Detail::Runs, keep).map(|()| last)
    });
    let last = last?.ok_or("the plan has no runs")?;
    Ok((time / plan.runs() as f64 / Metric::TOTAL.of(&last).unwrap_or(1.0), last))
}

fn fastest<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let mut timed = || {
        let began = Instant::now();
        let result = black_box(work());
        (began.elapsed().as_secs_f64(), result)
    };
    (1..REPEATS).fold(timed(), |(least, _), _| {
        let (time, result) = timed();
        (time.min(least), result)
    })
}
