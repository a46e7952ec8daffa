//! Sweeps that stop losers early.

use crate::support::{Lab, numbers, project, says, texts};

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
    says(&plan(""), &["160 runs, of which the budget allows 150", "This is a long sweep: roughly 50 min"]);
    assert!(!plan("trials = 20").contains("budget") && !plan("stop_early = false").contains("budget"));
}

/// The ranks with early stopping and without.
fn ranks_both_ways(experiment: &str, files: &[(&str, &str)]) -> [Vec<f64>; 2] {
    ["stop_early = true", "stop_early = false"].map(|choice| {
        let text = format!("{choice}\n{experiment}");
        let lab = Lab::new(&[&[("e.toml", text.as_str())], files].concat());
        lab.run();
        numbers(&lab.table("summary"), "rank")
    })
}

/// One failure in 50 destroys the local checkpoints. With `every = 10000` that loses all the work so far.
const RARE_DISASTERS: &str = "platform.nodes = 1\nworkload = { jobs = 1, runtime = '24h' }
    failures.uptime = { distribution = 'exponential', mean = '2h' }
    checkpointing = { cost = '10m', local = { cost = '1s', survives = 0.98 } }
    policies.checkpoint = { name = 'two-level', interval = '2m', every = [10000, 100] }\n";

#[test]
fn one_that_was_stopped_resumes_when_the_leader_runs_out_of_luck() {
    for seed in 0..12 {
        let [stopping, whole] = ranks_both_ways(&format!("seed = {seed}\n{RARE_DISASTERS}"), &[]);
        assert_eq!(stopping, whole, "seed {seed}");
    }
}

#[test]
fn one_that_was_stopped_resumes_when_the_leader_loses_jobs() {
    let experiment = "seed = 7\nrank_by = 'wait_mean_s'\nplatform.nodes = 4\ncheckpointing.cost = '5m'
        workload = { jobs = 20, runtime = { distribution = 'lognormal', mean = '2h', sigma = 1 } }
        failures.uptime = { distribution = 'exponential', mean = '2h' }
        policies = { scheduler = [{ name = 'easy', order = 'shortest' }], checkpoint = ['none', { name = 'fixed', interval = '3m' }] }";
    assert_eq!(ranks_both_ways(experiment, &[]), [[2.0, 1.0]; 2]);
}

#[test]
fn the_best_of_a_small_partition_goes_on() {
    // Young's interval is 1.4 h for the job of 64 nodes, and 11 h for those of one.
    let nodes: String =
        (0..72).map(|node| format!("n{node},1,{}\n", if node < 64 { "big" } else { "small" })).collect();
    let jobs: String = (1..9).map(|job| format!("{job},0,864000,1,small\n")).collect();
    let experiment = "stop_early = true\nplatform.file = 'n.csv'\nworkload.file = 'j.csv'\ncheckpointing.cost = '5m'
        failures.uptime = { distribution = 'exponential', mean = '30d' }
        policies.checkpoint = { name = 'fixed', interval = ['1h', '10m', '11h'] }";
    let lab = Lab::new(&[
        ("e.toml", experiment),
        ("n.csv", &format!("name,cores,partition\n{nodes}")),
        ("j.csv", &format!("id,submit,runtime,cores,partition\n0,0,864000,64,big\n{jobs}")),
    ]);
    lab.run();
    let trials = numbers(&lab.table("summary"), "trials");
    assert!(trials[1] < 20.0 && trials[2] == 20.0, "{trials:?}");
}

#[test]
fn compare_does_not_condemn_one_by_the_trials_for_which_it_was_stopped() {
    let lab = stopping();
    lab.run();
    let table = lab.ok(&["compare", "out"]).stdout;
    says(table.lines().find(|line| line.contains("15m")).unwrap(), &["unclear"]);
    says(&table, &["stopped early"]);
    says(&lab.ok(&["compare", "out", "--overall"]).stdout, &["stopped early"]);
    says(&lab.ok(&["plot", "out", "--x", "checkpoint", "-o", "p.svg"]).stdout, &["1 point stopped early"]);
}

#[test]
fn compare_does_not_judge_between_two_that_were_stopped() {
    let lab = Lab::new(&[("e.toml", &format!("stop_early = true\n{}", INTERVALS.replace("130m", "5m")))]);
    lab.run();
    assert_eq!(numbers(&lab.table("summary"), "trials"), [20.0, 2.0, 20.0, 2.0]);
    let table = lab.ok(&["compare", "out", "--baseline", "fixed(interval=15m)"]).stdout;
    says(table.lines().find(|line| line.contains("=5m")).unwrap(), &["unclear"]);
}

#[test]
fn the_page_marks_those_that_were_stopped() {
    let lab = Lab::new(&[("e.toml", &format!("stop_early = true\n{}", INTERVALS.replace("130m", "5m")))]);
    lab.ok(&["run", "e.toml", "--out", "out"]);
    says(&lab.text("out/report.html"), &["leaves out 2 combinations that stopped early", "(2 trials)", ">trials<"]);
}

/// In its first two trials, 8 h ends a little sooner than the winner, by just the same time. Over 20 it ends later.
#[test]
fn the_winner_is_not_called_worse_than_one_that_was_stopped() {
    let [nodes, jobs, outages] = ["nodes", "jobs", "outages"].map(|name| project(&format!("traces/{name}.csv")));
    let experiment = format!(
        "stop_early = true\nplatform.file = '{nodes}'\nworkload.file = '{jobs}'\nfailures.file = '{outages}'
        checkpointing.cost = '10s'
        policies.checkpoint = ['none', {{ name = 'fixed', interval = ['15m', '1h', '4h', '8h'] }}]"
    );
    let lab = Lab::new(&[("e.toml", &experiment)]);
    let verdict = lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]).stdout;
    assert_eq!(lab.table("summary")[4].number("trials"), 2.0);
    assert!(!verdict.contains("clearly worse"), "{verdict}");
}
