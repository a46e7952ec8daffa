//! Trials, summaries and determinism.

use crate::support::{Lab, assert_near, numbers, texts};

#[test]
fn ten_thousand_trials_meet_the_closed_form() {
    let experiment = "trials = 10000
        platform.nodes = 1
        workload = { jobs = 1, runtime = 36000 }
        failures = { uptime = { distribution = 'exponential', mean = 7200 }, downtime = 300 }
        checkpointing = { cost = 60, restart = 120 }
        policies.checkpoint = { name = 'fixed', interval = 1800 }";
    // The mean time for w of computing, its checkpoint and its restarts, under exponential failures.
    let segment =
        |restart: f64, cost: f64| libm::exp(restart / 7200.0) * 7500.0 * libm::expm1((1800.0 + cost) / 7200.0);
    let expected = segment(0.0, 60.0) + 18.0 * segment(120.0, 60.0) + segment(120.0, 0.0);
    assert_near(expected, 44_839.56, 0.005);

    let lab = Lab::new(&[("e.toml", experiment)]);
    lab.run();
    let summary = &lab.table("summary")[0];
    // The standard deviation is near 3,860, so the standard error is 38.6.
    assert_near(summary.number("makespan_s"), expected, 3.0 * 38.6);
    assert_near(summary.number("makespan_s_ci95"), 1.96 * 38.6, 4.0);
}

const SWEEP: &str = "trials = 5
    platform = { nodes = [8, 12], cores = 2 }
    [workload]
    jobs = 300
    max_cores = 8
    runtime = { distribution = 'lognormal', mean = '2h' }
    interarrival = { distribution = 'exponential', mean = '30m' }
    [failures]
    uptime = { distribution = 'weibull', shape = 0.7, mean = ['2d', '9d'] }
    downtime = { distribution = 'uniform', max = '1h' }
    [policies]
    scheduler = ['fcfs', 'easy', 'conservative']
    checkpoint = ['daly', 'optimal', { name = 'fixed', interval = ['10m', '1h'] }]";

#[test]
fn tables_have_the_same_bytes_on_any_number_of_threads() {
    let lab = Lab::new(&[("e.toml", SWEEP)]);
    for threads in ["1", "4"] {
        lab.ok(&["run", "e.toml", "--out", threads, "--threads", threads, "--detail", "jobs", "--trials", "10"]);
    }
    for name in
        ["runs.csv", "runs.parquet", "summary.csv", "summary.parquet", "jobs.csv", "jobs.parquet", "manifest.json"]
    {
        assert!(lab.read(&format!("1/{name}")) == lab.read(&format!("4/{name}")), "{name}");
    }
}

#[test]
fn a_row_is_the_same_alone_as_inside_a_sweep() {
    let mut alone = SWEEP.replace("trials = 5", "trials = 3");
    for (list, one) in [
        ("[8, 12]", "[12]"),
        ("['2d', '9d']", "['9d']"),
        ("'fcfs', 'easy', ", ""),
        ("'daly', 'optimal', ", ""),
        ("'10m', ", ""),
    ] {
        alone = alone.replace(list, one);
    }
    let (mut sweep, mut alone) = (Lab::new(&[("e.toml", SWEEP)]).run(), Lab::new(&[("e.toml", &alone)]).run());
    assert_eq!(numbers(&sweep, "run"), (0..240).map(f64::from).collect::<Vec<_>>());
    sweep.iter().for_each(|run| run.balances(2.0 * run.number("platform.nodes")));
    sweep.iter_mut().chain(&mut alone).for_each(|run| drop(run.0.remove("run")));
    assert_eq!(alone, sweep[235..238]);
    assert_ne!(alone[0].text("makespan_s"), alone[1].text("makespan_s"));
}

#[test]
fn the_seed_changes_the_draw() {
    let makespan = |seed| Lab::new(&[("e.toml", &format!("seed = {seed}\n{SWEEP}"))]).run()[0].number("makespan_s");
    assert_ne!(makespan(1), makespan(2));
}

#[test]
fn the_summary_follows_from_the_runs() {
    let lab = Lab::new(&[("e.toml", SWEEP)]);
    let (runs, summary) = (lab.run(), lab.table("summary"));
    let mean = |values: &[f64]| values.iter().sum::<f64>() / 5.0;
    let ci95 = |values: &[f64]| {
        2.776445
            * (values.iter().map(|value| (value - mean(values)) * (value - mean(values))).sum::<f64>() / 20.0).sqrt()
    };
    for metric in ["makespan_s", "throughput_per_h", "turnaround_mean_s", "resource_usage_core_s", "waste_core_s"] {
        let all = numbers(&runs, metric);
        for (index, row) in summary.iter().enumerate() {
            let (values, baseline) = (&all[index * 5..][..5], &all[index / 12 * 60..][..5]);
            let percents: Vec<f64> =
                values.iter().zip(baseline).map(|(value, base)| 100.0 * (value - base) / mean(baseline)).collect();
            let ratio = mean(values) / mean(baseline);
            let residuals: Vec<f64> = values
                .iter()
                .zip(baseline)
                .map(|(value, base)| 100.0 * (value - ratio * base) / mean(baseline))
                .collect();
            for (suffix, expected) in [
                ("", mean(values)),
                ("_ci95", ci95(values)),
                ("_vs_baseline_pct", mean(&percents)),
                ("_vs_baseline_pct_ci95", ci95(&residuals)),
            ] {
                assert_near(row.number(&format!("{metric}{suffix}")), expected, 1e-6 * expected.abs() + 1e-9);
            }
        }
    }
    for setting in summary.chunks(12) {
        let turnarounds = numbers(setting, "turnaround_mean_s");
        let ranks: Vec<f64> = turnarounds
            .iter()
            .map(|own| 1.0 + turnarounds.iter().filter(|other| *other < own).count() as f64)
            .collect();
        assert_eq!(numbers(setting, "rank"), ranks);
    }
}

#[test]
fn completing_fewer_jobs_never_ranks_higher() {
    // Without checkpoints the long job fails, which leaves a fine mean turnaround.
    let settings = "rank_by = 'turnaround_mean_s'\nplatform.nodes = 1\nfailures.uptime = 10\ncheckpointing.cost = 1\npolicies.checkpoint = [{ name = 'fixed', interval = 4 }, 'none']";
    let lab = Lab::with(settings, "id,runtime\na,1\nb,50", "");
    lab.run();
    let summary = lab.table("summary");
    summary[1].has("turnaround_mean_s=1 rank=2 makespan_s_ci95=");
    assert_eq!(texts(&summary, "jobs_completed_vs_baseline"), ["same", "fewer"]);
}

#[test]
fn more_throughput_ranks_higher_and_ties_share_a_rank() {
    let settings = "rank_by = 'throughput_per_h'\nplatform.nodes = 1\npolicies.checkpoint = ['fixed', 'none', 'daly']";
    let lab = Lab::with(settings, "id,runtime\na,1d", "");
    lab.run();
    assert_eq!(numbers(&lab.table("summary"), "rank"), [3.0, 1.0, 1.0]);
}
