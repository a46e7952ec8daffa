//! Sweeps that stop losers early.

use crate::support::{Lab, numbers, says, texts};

/// Young's interval is 2 h here. By his formula, 15 min wastes four times as much, and 130 min the same.
const INTERVALS: &str =
    "platform.nodes = 10\nworkload = { jobs = 10, runtime = '30d' }\ncheckpointing = { cost = '5m', restart = 0 }
    failures = { uptime = { distribution = 'exponential', mean = '1d' }, downtime = 0 }
    policies.checkpoint = { name = 'fixed', interval = ['8h', '15m', '2h', '130m'] }\n";

fn stopping() -> Lab {
    Lab::new(&[("e.toml", &format!("stop_early = true\n{INTERVALS}"))])
}

#[test]
fn a_loser_has_only_its_first_trials_and_the_baseline_and_a_near_tie_have_all() {
    let whole = Lab::new(&[("e.toml", INTERVALS)]);
    let all = whole.run();
    let lab = stopping();
    let verdict = lab.ok(&["run", "e.toml", "--out", "out", "--detail", "attempts"]).stdout;
    let summary = lab.table("summary");
    let trials = numbers(&summary, "trials");
    assert!(trials[1] <= 3.0 && [trials[0], trials[2], trials[3]] == [20.0; 3], "{trials:?}");
    assert_eq!(summary[1].text("rank"), "4");
    says(&verdict, &["1 combination fell behind", "fixed(interval=15m)", "to 20 trials"]);

    let runs = lab.table("runs");
    assert_eq!(runs.len() as f64, trials.iter().sum::<f64>());
    assert!(runs.iter().all(|run| *run == all[run.number("run") as usize]));
    let mut detailed = lab.table("jobs");
    detailed.dedup_by_key(|job| job.text("run").to_owned());
    assert_eq!(texts(&detailed, "run"), texts(&runs, "run"));
    for command in [
        &["verify", "out"][..],
        &["compare", "out"],
        &["explain", "out", "--run", "79"],
        &["plot", "out", "--x", "time", "-o", "a.svg"],
    ] {
        lab.ok(command);
    }
    says(&lab.call(&["explain", "out", "--run", "39"]).stderr, &["run 39 is not in the table"]);
}

#[test]
fn threads_and_shards_give_the_same_bytes() {
    let lab = stopping();
    lab.ok(&["run", "e.toml", "--out", "one", "--threads", "1", "--detail", "jobs"]);
    lab.ok(&["run", "e.toml", "--out", "many", "--threads", "4", "--detail", "jobs"]);
    for shard in ["0/2", "1/2"] {
        lab.ok(&["run", "e.toml", "--out", "shards", "--shard", shard, "--detail", "jobs"]);
    }
    lab.ok(&["merge", "shards"]);
    for name in ["runs.parquet", "summary.csv", "jobs.parquet", "report.html"] {
        let [one, many, shards] = ["one", "many", "shards"].map(|folder| lab.read(&format!("{folder}/{name}")));
        assert!(one == many && one == shards, "{name}");
    }
}

#[test]
fn the_intervals_of_those_that_are_stopped_still_hold_the_truth() {
    // A stretch of w takes M (exp(w / M) - 1) on average. Each interval divides the 30 days.
    let exact = |interval: f64| {
        let takes = |stretch: f64| 86_400.0 * libm::expm1(stretch / 86_400.0);
        10.0 * ((2_592_000.0 / interval - 1.0) * takes(interval + 300.0) + takes(interval) - 2_592_000.0)
    };
    let experiment = format!(
        "stop_early = true\n{}",
        INTERVALS.replace("'8h', '15m', '2h', '130m'", "'2h', '30m', '1h', '4h', '6h'")
    );
    let mut held = 0;
    for seed in 0..50 {
        let lab = Lab::new(&[("e.toml", &experiment)]);
        lab.ok(&["run", "e.toml", "--out", "out", "--no-report", "--format", "csv", "--seed", &seed.to_string()]);
        let summary = lab.table("summary");
        assert_eq!(summary[0].text("rank"), "1");
        for (row, interval) in summary[1..].iter().zip([1800.0, 3600.0, 14_400.0, 21_600.0]) {
            assert!(row.number("trials") < 20.0);
            held += u32::from((row.number("waste_core_s") - exact(interval)).abs() <= row.number("waste_core_s_ci95"));
        }
    }
    // 95% of 200 is 190, with a standard deviation of 3.
    assert!(held >= 181, "{held}");
}

#[test]
fn a_long_sweep_says_so_and_keeps_to_a_budget_unless_the_trials_are_stated() {
    let plan = |more: &str| {
        let long = INTERVALS
            .replace("jobs = 10, runtime = '30d'", "jobs = 40000000, runtime = '1m'")
            .replace("'130m'", "'3h', '4h', '5h', '6h', '7h'");
        Lab::new(&[("e.toml", &format!("{more}\n{long}"))]).ok(&["run", "e.toml", "--dry-run"]).stdout
    };
    // At 0.5 us a job a run takes 20 s, and 50 minutes are 150 runs.
    says(&plan(""), &["160 runs, of which at most 150 are made", "This is a long sweep: roughly 50 min"]);
    assert!(!plan("trials = 20").contains("at most") && !plan("stop_early = false").contains("at most"));
}
