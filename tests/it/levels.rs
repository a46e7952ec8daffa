//! Checkpoints that overlap computing, and the local level: cases worked by hand, and the closed forms.

use crate::support::{Lab, Row, assert_near, numbers, says, texts};

/// One job on one node, which is down for the `outage`, if there is one.
fn alone(runtime: u32, settings: &str, outage: &str) -> Lab {
    let outages = if outage.is_empty() { String::new() } else { format!("node,start,end\n0,{outage}") };
    Lab::with(&format!("platform.nodes = 1\n{settings}"), &format!("id,runtime\na,{runtime}"), &outages)
}

const OVERLAPPED: &str = "checkpointing = { cost = 100, restart = 20, overlap = 0.5 }
    policies.checkpoint = { name = 'fixed', interval = 300 }";

#[test]
fn an_overlapped_checkpoint_holds_the_job_up_for_only_part_of_its_cost() {
    // The writes are from 300, 650 and 1,000.
    alone(1000, OVERLAPPED, "").run()[0].has("makespan_s=1150 checkpoint_core_s=150 checkpoints=3");
    // The work is done at 1,040, and the write at 1,100.
    alone(920, OVERLAPPED, "").run()[0].has("makespan_s=1100 checkpoint_core_s=180");
}

#[test]
fn it_holds_the_work_done_when_it_began_and_counts_once_written() {
    // The second write is half done, and the job has computed 625 s.
    let lab = alone(1000, OVERLAPPED, "700,710");
    lab.run()[0].has("lost_core_s=325 checkpoint_core_s=175 restart_core_s=20 makespan_s=1530");
    assert_eq!(numbers(&lab.table("attempts"), "resumed_work_s"), [-1.0, 300.0]);
}

#[test]
fn one_write_waits_for_the_last() {
    // From 10, a local write of 10 s; from 20, one of 100 s to the repository; and the same again from 120.
    let settings = "checkpointing = { cost = 100, overlap = 1, local = { cost = 10, survives = 1 } }
        policies.checkpoint = { name = 'two-level', interval = 10, every = 2 }";
    alone(200, settings, "").run()[0].has("checkpoints=4 makespan_s=230 checkpoint_core_s=30");
}

#[test]
fn jobs_compute_on_while_they_slow_each_others_writes() {
    let settings = "platform.nodes = 2\npolicies.checkpoint = { name = 'fixed', interval = 300 }
        checkpointing = { bandwidth = 1, shared_bandwidth = 1, bytes_per_core = 100, overlap = 0.5 }";
    let lab = |outages| Lab::with(settings, "id,runtime\na,500\nb,500", outages);
    // Both write from 300 to 500, and compute 100 s meanwhile.
    lab("").run()[0].has("makespan_s=600 checkpoint_core_s=200");
    // From 400, b writes its second half alone, and has done 375 s by 450.
    let struck = lab("node,start,end\n0,400,5000");
    struck.run()[0].has("lost_core_s=350");
    assert_eq!(struck.jobs("finish_s")[1], 575.0);
}

/// Checkpoints end at 105, 210, 340 (in the repository), 445, 550 and 680 (in the repository).
fn two_levels(survives: f64, more: &str, outage: &str) -> Lab {
    let settings = format!(
        "checkpointing = {{ cost = 30, restart = 40, local = {{ cost = 5, restart = 10, survives = {survives} }} }}
        policies.checkpoint = {{ name = 'two-level', interval = 100, every = 3 }}\n{more}"
    );
    alone(1000, &settings, outage)
}

#[test]
fn a_job_resumes_from_the_local_level_if_that_outlives_the_failure() {
    two_levels(1.0, "", "").run()[0].has("makespan_s=1120 checkpoints=9");
    // The next checkpoint is again the one for the repository.
    let lab = two_levels(1.0, "", "660,660");
    lab.run()[0].has("lost_core_s=100 restart_core_s=10 checkpoint_core_s=130 makespan_s=1240");
    assert_eq!(texts(&lab.table("attempts"), "resumed_from"), ["", "local"]);
}

#[test]
fn and_otherwise_from_the_repository_as_after_the_failure_of_a_rack() {
    for lab in [two_levels(0.0, "", "660,660"), two_levels(1.0, "platform.rack_size = 1", "660,660")] {
        lab.run()[0].has("lost_core_s=300 restart_core_s=40 makespan_s=1480");
    }
}

#[test]
fn replicas_and_bandwidth_are_for_the_repository_alone() {
    let settings = "platform.nodes = 2\npolicies.checkpoint = { name = 'two-level', interval = 100, every = 3 }
        policies.storage = { name = 'replicated', copies = 1, overhead = 0.5 }
        checkpointing = { shared_bandwidth = 1, bytes_per_core = 20, local = { cost = 5, survives = 1 } }";
    // Each job writes twice locally, and then both share a write of 30 s.
    Lab::with(settings, "id,runtime\na,350\nb,350", "").run()[0].has("makespan_s=420 stored_peak_bytes=80");
}

#[test]
fn every_policy_meets_the_same_luck_of_the_local_level() {
    let outages: String = (1..60).map(|hour| format!("0,{0},{0}\n", hour * 3600)).collect();
    let settings = "platform.nodes = 1\ntrials = 2\ncheckpointing = { cost = 0, local = { cost = 0, survives = 0.5 } }
        policies.checkpoint = { name = 'two-level', interval = [100, 130], every = 1000000 }";
    let lab = Lab::with(settings, "id,runtime\na,1000000", &format!("node,start,end\n{outages}"));
    lab.run();
    let attempts = lab.table("attempts");
    let sources = |run: f64| {
        attempts.iter().filter(|row| row.number("run") == run).map(|row| row.text("resumed_from")).collect::<Vec<_>>()
    };
    assert_eq!(sources(0.0), sources(2.0));
    assert_ne!(sources(0.0), sources(1.0));
    assert_near(sources(0.0).iter().filter(|&&source| source == "local").count() as f64, 29.5, 12.0);
}

#[test]
fn a_level_that_is_unused_or_missing_is_pointed_out() {
    let verdict = |settings| alone(10, settings, "").ok(&["run", "e.toml", "--no-report"]).stdout;
    says(&verdict("checkpointing.local = { cost = 1, survives = 1 }"), &["no policy here uses the local level"]);
    says(&verdict("policies.checkpoint = 'two-level'"), &["writes every checkpoint to the repository"]);
    alone(10, "checkpointing.local.cost = 1", "").refuses(&["survives"]);
}

/// The summary of an experiment with no files.
pub fn summary(experiment: &str) -> Vec<Row> {
    let lab = Lab::new(&[("e.toml", experiment)]);
    lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
    lab.table("summary")
}

#[test]
fn ettr_meets_its_closed_form() {
    let rows = summary(
        "trials = 8\nplatform.nodes = 2000\nworkload = { jobs = 1, cores = 2000, runtime = '200d' }
        failures = { preset = 'meta-rsc1', downtime = 0 }\ncheckpointing = { cost = 0, restart = '5m' }
        policies.checkpoint = { name = 'fixed', interval = ['60m', '5m'] }",
    );
    assert_near(rows[0].number("ettr"), 0.720, 0.005);
    assert_near(rows[1].number("ettr"), 0.934, 0.002);
}

#[test]
fn two_levels_meet_their_published_overhead() {
    let rows = summary(
        "trials = 4\nplatform.nodes = 1\nworkload = { jobs = 1, runtime = 1e9 }
        failures.uptime = { distribution = 'exponential', mean = 90909.09 }
        checkpointing = { cost = 55, restart = 0, local = { cost = 5, restart = 0, survives = 0.9090909 } }
        policies.checkpoint = ['two-level', 'hazard']",
    );
    rows.iter().for_each(|row| assert_near(1.0 / row.number("ettr") - 1.0, 0.0203, 0.0005));
}

#[test]
fn overlap_meets_its_published_overhead() {
    let rows = summary(
        "trials = 4\nplatform.nodes = 1\nworkload = { jobs = 1, runtime = 1e9 }
        failures = { uptime = { distribution = 'exponential', mean = 86340 }, downtime = 60 }
        checkpointing = { cost = 600, restart = 600, overlap = 0.5 }\npolicies.checkpoint = ['young', 'daly', 'optimal']",
    );
    rows.iter().for_each(|row| assert_near(1.0 / row.number("ettr"), 1.100, 0.002));
}

#[test]
fn at_full_overlap_both_levels_are_still_used_and_writes_come_back_to_back() {
    let lab = Lab::new(&[(
        "e.toml",
        "trials = 5\nplatform.nodes = 1\nworkload = { jobs = 1, runtime = '100d' }
        failures.uptime = { distribution = 'exponential', mean = '3h' }
        checkpointing = { cost = '5m', overlap = 1, local = { cost = 5, survives = 0.85 } }
        policies.checkpoint = ['daly', 'two-level']",
    )]);
    // sqrt(0.85 x 295 / (0.15 x 5)) is 18.3.
    says(&lab.ok(&["run", "e.toml", "--no-report"]).stdout, &["Best by waste: two-level", "one checkpoint in 18 to"]);
    let only_daly = lab.text("e.toml").replace("'two-level'", "'none'");
    says(&lab.and("e.toml", &only_daly).ok(&["run", "e.toml", "--no-report"]).stdout, &["every job every 5 min"]);
}
