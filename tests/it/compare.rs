//! `compare`, and the verdict on swept settings.

use crate::support::{Lab, assert_near, numbers, says};
use serde_json::Value;

/// Six jobs of 100 s at once. On 1, 2, 3 and 6 nodes, their mean turnarounds are 350, 200, 150 and 100 s.
fn sizes(nodes: &str, more: &str) -> Lab {
    Lab::new(&[("e.toml", &format!("platform.nodes = {nodes}\nworkload = {{ jobs = 6, runtime = 100 }}\n{more}"))])
}

fn compare(lab: &Lab, args: &[&str]) -> Vec<Value> {
    let printed = lab.ok(&[&["compare", "out", "--json"], args].concat()).stdout;
    printed.parse::<Value>().unwrap()["rows"].as_array().unwrap().clone()
}

fn column(rows: &[Value], name: &str) -> Vec<f64> {
    rows.iter().map(|row| row[name].as_f64().unwrap_or(f64::INFINITY)).collect()
}

const BASELINE: f64 = f64::INFINITY;

#[test]
fn settings_are_compared_with_the_first_or_with_any_other() {
    let lab = sizes("[1, 2, 3]", "");
    lab.run();
    assert_eq!(column(&compare(&lab, &[]), "difference"), [BASELINE, -150.0, -200.0]);
    let rows = compare(&lab, &["--baseline", "nodes=2", "--metric", "MAKESPAN_S"]);
    assert_eq!(column(&rows, "difference"), [300.0, BASELINE, -100.0]);
    assert_eq!(
        rows.iter().map(|row| row["result"].as_str().unwrap()).collect::<Vec<_>>(),
        ["worse", "baseline", "better"]
    );
    says(&lab.ok(&["compare", "out"]).stdout, &["platform.nodes turnaround (min)", "3 2.50 -3.33 -57.1% better"]);
}

#[test]
fn a_baseline_and_conditions_may_be_spelt_in_any_way() {
    let lab = sizes(
        "6",
        "checkpointing.cost = [1, '1m']\npolicies.checkpoint = ['none', { name = 'fixed', interval = [30, '1m'] }]",
    );
    lab.run();
    // Each of six jobs writes three checkpoints, or one.
    assert_eq!(column(&compare(&lab, &[]), "difference"), [BASELINE, 18.0, 6.0, BASELINE, 1080.0, 360.0]);
    let rows = compare(&lab, &["--baseline", "Fixed(interval = 60s)", "--where", "cost=00:01:00"]);
    assert_eq!(column(&rows, "difference"), [-360.0, 720.0, BASELINE]);
    let rows = compare(&lab, &["--where", "checkpoint=fixed", "--baseline", "checkpointing.cost=1"]);
    assert_eq!(column(&rows, "difference"), [BASELINE, BASELINE, 1062.0, 354.0]);

    for (args, parts) in [
        (["--baseline", "fixed"], ["several policies", "interval=2h"]),
        (["--baseline", "daly"], ["`daly`", "fixed(interval=30)"]),
        (["--where", "cots=1"], ["`cots`", "checkpointing.cost"]),
        (["--where", "cost=2"], ["`2`", "60 s"]),
        (["--metric", "waste"], ["`waste`", "waste_core_s"]),
    ] {
        let output = lab.call(&[&["compare", "out"], &args[..]].concat());
        assert_eq!(output.code, Some(2));
        says(&output.stderr, &parts);
    }
}

#[test]
fn an_interval_is_that_of_a_paired_t_test() {
    let failing =
        "trials = 5\nfailures = { uptime = { distribution = 'exponential', mean = 200 }, downtime = [10, 30] }";
    let lab = sizes("2", failing);
    let makespans = numbers(&lab.run(), "makespan_s");
    let differences: Vec<f64> = (0..5).map(|trial| makespans[5 + trial] - makespans[trial]).collect();
    let mean = differences.iter().sum::<f64>() / 5.0;
    let variance = differences.iter().map(|each| (each - mean) * (each - mean)).sum::<f64>() / 4.0;
    let rows = compare(&lab, &["--metric", "makespan_s"]);
    assert_near(column(&rows, "difference")[1], mean, 1e-9);
    assert!(variance > 0.0);
    // Student's t for 4 degrees of freedom.
    assert_near(column(&rows, "difference_ci95")[1], 2.776445 * (variance / 5.0).sqrt(), 1e-3);
}

#[test]
fn the_verdict_names_the_best_setting_and_how_little_will_do() {
    let verdict = |lab: Lab| lab.ok(&["run", "e.toml", "--no-report"]).stdout;
    let printed = verdict(sizes("[1, 3, 6, 12]", ""));
    says(&printed, &["Best setting by turnaround: platform.nodes = 6, at 100 s, -71.4% against the first setting"]);
    says(&printed, &["cannot be told apart from it: platform.nodes = 12."]);

    let lab = sizes(
        "6",
        "rank_by = 'makespan_s'\ncheckpointing.cost = [0.1, 0.5, 1, 2]\npolicies.checkpoint = { name = 'fixed', interval = 60 }",
    );
    says(
        &verdict(lab),
        &["checkpointing.cost = 0.1 s", "With checkpointing.cost = 1 s, makespan is within 1% of the best."],
    );

    let other_jobs = Lab::new(&[("e.toml", "platform.nodes = 1\nworkload = { jobs = [1, 2], runtime = 100 }")]);
    assert!(!verdict(other_jobs).contains("Best setting"));
}

#[test]
fn a_setting_that_loses_jobs_is_not_the_best() {
    let lab = Lab::with("platform.nodes = [1, 2]", "id,runtime,cores\na,10,1\nb,500,2", "");
    let printed = lab.ok(&["run", "e.toml", "--no-report", "--out", "out"]).stdout;
    says(
        &printed,
        &["Best setting by turnaround: platform.nodes = 2", "it completes more jobs than the first setting."],
    );
    assert_eq!(compare(&lab, &[])[1]["result"], "more jobs");
    assert_eq!(compare(&lab, &["--baseline", "nodes=2"])[0]["result"], "fewer jobs");
}

#[test]
fn settings_that_waste_alike_have_no_best_and_no_knee() {
    let lab = sizes("[1, 2, 3]", "policies.checkpoint = ['none', { name = 'fixed', interval = 60 }]");
    let printed = lab.ok(&["run", "e.toml", "--no-report"]).stdout;
    says(
        &printed,
        &["No setting is clearly best by waste", "clearly less with platform.nodes = 3: 2.50 min against 5.83 min."],
    );
    assert!(!printed.contains("within 1%"));
}

#[test]
fn one_trial_with_failures_has_no_knee() {
    let failing = "trials = 1\nfailures.uptime = { distribution = 'exponential', mean = '1y' }";
    let printed = sizes("[1, 6, 7]", failing).ok(&["run", "e.toml", "--no-report"]).stdout;
    says(&printed, &["No setting is clearly best", "One trial"]);
    assert!(!printed.contains("within 1%"));
}

#[test]
fn one_key_of_a_table_names_the_whole_table() {
    let lab = sizes(
        "[1, 2]",
        "failures.uptime = [{ distribution = 'exponential', mean = '99y' }, { distribution = 'weibull', shape = 2, mean = '99y' }]",
    );
    lab.run();
    let rows = compare(&lab, &["--baseline", "distribution=weibull"]);
    assert_eq!(column(&rows, "difference"), [0.0, BASELINE, 0.0, BASELINE]);
}

#[test]
fn the_verdict_says_how_few_spares_will_do() {
    // `a` loses its node, and then the next. With one spare it waits 5 s for that to return, and with none for `b` to end.
    let settings = "platform.nodes = 3\nrank_by = 'ettr'\npolicies.scheduler = { name = 'fcfs', spares = [0, 1, 2] }";
    let lab = Lab::with(settings, "id,runtime\na,10000\nb,5000\nc,5000", "node,start,end\n0,10,90000\n2,20,25");
    let printed = lab.ok(&["run", "e.toml", "--no-report"]).stdout;
    says(&printed, &["Best by ettr: fcfs(spares=2)", "With 1 spare, ettr is within 1% of the best."]);
}

/// One job of 1,000 s on 4 cores, with checkpoints of 10 s and no failures.
fn unfailing() -> Lab {
    let settings = "platform.nodes = 4\ncheckpointing.cost = 10\npolicies.checkpoint = ['none', { name = 'fixed', interval = 120 }]";
    Lab::with(settings, "id,runtime,cores\na,1000,4", "")
}

#[test]
fn todays_practice_is_the_baseline_and_its_saving_is_for_a_year() {
    let lab = unfailing();
    // Eight checkpoints waste 320 core-seconds in 1,080 s. A year has 8,760 hours.
    let printed = lab.ok(&["run", "e.toml", "--out", "out", "--current", "2m"]).stdout;
    says(&printed, &["Against today's practice, fixed(interval=2m): no checkpoint saves 2,596 core-h a year"]);
    assert_eq!(column(&compare(&lab, &[]), "difference"), [BASELINE, -320.0]);
    lab.ok(&["verify", "out"]);

    // The same folder, and a practice that the experiment does not list.
    lab.ok(&["run", "e.toml", "--out", "out", "--current", "10m"]);
    assert_eq!(column(&compare(&lab, &[]), "difference"), [BASELINE, -40.0, 280.0]);
    says(&lab.ok(&["run", "e.toml", "--current", "None"]).stdout, &["no checkpoint: no combination does better."]);
    says(&lab.ok(&["submit", "e.toml", "--shards", "2", "--print", "--current", "10m"]).stdout, &["--current 10m"]);
}

#[test]
fn a_practice_that_no_cluster_can_have_is_refused() {
    for current in ["0", "clairvoyant", "fixed", "soon"] {
        let output = unfailing().call(&["run", "e.toml", "--current", current]);
        assert_eq!(output.code, Some(2));
        says(&output.stderr, &["--current", "such as 2h"]);
    }
}

#[test]
fn overall_has_the_geometric_mean_over_settings() {
    // With one checkpoint of 21 or 44 s, a job of 100 s takes 1.21 or 1.44 times as long. Their geometric mean is 1.32.
    let policies =
        "policies.checkpoint = [{ name = 'fixed', interval = 60 }, 'none', { name = 'fixed', interval = 50 }]";
    let lab = sizes("6", &format!("rank_by = 'makespan_s'\ncheckpointing.cost = [21, 44]\n{policies}"));
    says(&lab.ok(&["run", "e.toml", "--out", "out"]).stdout, &["By their geometric mean it is -24.2%."]);
    let overall = lab.table("overall");
    assert_near(numbers(&overall, "ratio_to_baseline")[1], 1.0 / 1.32, 1e-12);
    overall[0].has("settings=2 ratio_to_baseline=1 mean_rank=2 better=0 worse=0");
    overall[1].has("checkpoint=none mean_rank=1 better=2 worse=0");
    overall[2].has("ratio_to_baseline=1 mean_rank=2 better=0");
    lab.ok(&["verify", "out"]);
}

#[test]
fn a_parameter_is_a_baseline_and_overall_sums_up_the_settings() {
    let lab = sizes("6", "checkpointing.cost = [1, 2]\npolicies.checkpoint = { name = 'fixed', interval = [30, 60] }");
    lab.run();
    // Three checkpoints or one, in a job of 100 s: 103 against 101 s, and 106 against 102.
    let flags = ["--baseline", "interval=1m", "--metric", "makespan_s"];
    assert_eq!(column(&compare(&lab, &flags), "difference"), [2.0, BASELINE, 4.0, BASELINE]);
    let [row] = &compare(&lab, &[&flags[..], &["--overall"]].concat())[..] else { panic!() };
    assert_eq!([&row["settings"], &row["better"], &row["worse"]], [2, 0, 2]);
    let mean = (103.0 / 101.0 * 106.0 / 102.0f64).sqrt();
    for (name, ratio) in [("least_pct", 103.0 / 101.0), ("greatest_pct", 106.0 / 102.0), ("geometric_mean_pct", mean)] {
        assert_near(row[name].as_f64().unwrap(), 100.0 * (ratio - 1.0), 1e-9);
    }
}
