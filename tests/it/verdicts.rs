//! The winner, and what the verdict says that it costs.

use crate::support::{Lab, numbers, project, says};

fn verdict(lab: &Lab) -> String {
    lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]).stdout
}

#[test]
fn the_default_metric_is_the_one_that_the_compared_policies_are_for() {
    for (policies, metric) in [
        ("checkpoint = ['none', 'daly']", "waste_core_s"),
        ("storage = ['repository', 'replicated']", "waste_core_s"),
        ("scheduler = { name = 'easy', placement = ['usual', 'reliable'] }", "waste_core_s"),
        ("scheduler = ['easy', { name = 'easy', placement = 'reliable' }]", "waste_core_s"),
        ("scheduler = { name = 'easy', order = ['submit', 'shortest'] }", "turnaround_mean_s"),
        ("scheduler = ['fcfs', { name = 'easy', placement = 'reliable' }]", "turnaround_mean_s"),
        ("checkpoint = ['none', 'daly']\nreplication = ['none', 'fixed']", "turnaround_mean_s"),
        ("manager = ['restart', 'standby']", "turnaround_mean_s"),
    ] {
        let lab = Lab::with(&format!("platform.nodes = 2\n[policies]\n{policies}"), "id,runtime\na,1", "");
        says(&lab.ok(&["run", "e.toml", "--dry-run"]).stdout, &[&format!("rank_by = {metric}")]);
    }
}

/// Node 0 fails at 50. Alone, the job ends at 150 with 50 s lost. A copy ends it at 100, and the main one's 50 are lost.
/// A second copy runs for all 100 in vain.
const COPIES: &str = "platform.nodes = 3\npolicies.replication = ['none', { name = 'fixed', copies = 2 }]";

#[test]
fn copies_win_on_turnaround_and_the_verdict_gives_their_price() {
    let lab = Lab::with(COPIES, "id,runtime\na,100", "node,start,end\n0,50,60");
    let text = verdict(&lab);
    says(
        &text,
        &[
            "Best by turnaround: fixed(copies=2) replication, at 100 s, 33.3% less",
            "clearly worse on waste: 150.0 core-s, against 50.0 core-s under no replication, which is best there.",
        ],
    );
    assert_eq!(text.matches("clearly worse").count(), 1, "{text}");

    lab.write("e.toml", format!("rank_by = 'waste_core_s'\n{}", lab.text("e.toml")));
    says(&verdict(&lab), &["worse on turnaround: 150 s, against 100 s under fixed(copies=2)", "worse on makespan"]);

    lab.write("e.toml", lab.text("e.toml").replace("nodes = 3", "nodes = [3, 4]"));
    says(
        &verdict(&lab),
        &["In 2 of 2 settings, the first is clearly worse on turnaround; best there is fixed(copies=2)"],
    );
}

#[test]
fn a_policy_that_saves_every_job_is_better_in_every_setting() {
    // With no checkpoints, the job of 50 s never gets through the 10 s between failures, and `a` alone has a fine turnaround.
    let settings =
        "rank_by = 'turnaround_mean_s'\nplatform.nodes = 1\nfailures.uptime = 10\ncheckpointing.cost = [1, 2]
        policies.checkpoint = ['none', { name = 'fixed', interval = 4 }]";
    says(
        &verdict(&Lab::with(settings, "id,runtime\na,1\nb,50", "")),
        &[
            "it is clearly better in 2 settings.",
            "It completes more jobs in 2 settings",
            "over all 2 settings",
            "best there is no checkpoint, with fewer jobs completed in 2.",
        ],
    );
}

#[test]
fn a_range_says_which_settings_it_leaves_out() {
    // The baseline cannot put these jobs on nodes of one core.
    let settings = "platform = { nodes = 2, cores = [1, 2], max_speed = 2 }\nrank_by = 'makespan_s'
        policies.scheduler = ['response-time', 'easy']";
    let jobs = "id,runtime,cores\na,10,2\nb,10,2\nc,10,2\nd,10,2\ne,10,2";
    // On two cores a node, it queues all five on the fast node, for 25 s. Under easy the slow one does two, by 20 s.
    let lab = Lab::with(settings, jobs, "");
    says(&verdict(&lab), &["from -20.0% to -20.0% over 1 of 2 settings; one of the two could not run in 1 setting."]);
}

#[test]
fn a_change_that_is_the_same_in_every_trial_has_no_spread() {
    let lab = Lab::new(&[]);
    let text = lab
        .ok(&["run", &project("configs/papers/gridlock-order.toml"), "--out", "out", "--trials", "5", "--no-report"])
        .stdout;
    assert!(
        text.contains("-100.0% ± 0.0") && text.matches("-100.0% ±").count() == text.matches("-100.0% ± 0.0").count()
    );
}

#[test]
fn a_single_random_trial_decides_nothing_by_its_jobs() {
    let settings = "trials = 1\nrank_by = 'turnaround_mean_s'\nplatform.nodes = 1\ncheckpointing.cost = 1
        failures.uptime = { distribution = 'uniform', min = 9, max = 11 }
        policies.checkpoint = ['none', { name = 'fixed', interval = 4 }]";
    let lab = Lab::with(settings, "id,runtime\na,1\nb,50", "");
    says(
        &verdict(&lab),
        &["But no checkpoint completes 50.00% of the jobs, and fixed(interval=4) all,", "One trial cannot say"],
    );
    assert_eq!(numbers(&lab.table("summary"), "rank"), [1.0, 2.0]);

    // The loss is certain in every further trial, and then lowers the rank.
    lab.write("e.toml", lab.text("e.toml").replace("trials = 1", "trials = 2"));
    verdict(&lab);
    assert_eq!(numbers(&lab.table("summary"), "rank"), [2.0, 1.0]);
}

#[test]
fn going_without_checkpoints_is_not_proved_by_failures_that_never_came() {
    let settings = "platform.nodes = 1\nfailures.uptime = { distribution = 'exponential', mean = '2000y' }
        policies.checkpoint = ['none', 'fixed']\ncheckpointing.cost = 60";
    let text = verdict(&Lab::with(settings, "id,runtime\na,1d", ""));
    says(&text, &["cannot be told apart from it: fixed.", "But no checkpoint met 0 interruptions in 20 trials"]);

    // Schedulers differ with or without failures.
    let settings = settings
        .replace("checkpoint = ['none', 'fixed']", "scheduler = { name = 'fcfs', order = ['submit', 'shortest'] }");
    says(&verdict(&Lab::with(&settings, "id,runtime\na,1d\nb,1", "")), &["every other combination is clearly behind"]);
}

#[test]
fn the_commonest_winner_is_shown_at_its_worst() {
    // The job saves once, at 60. With a cost of 50 that is cut short by the failure at 100, and 50 more are spent again.
    let settings = "platform.nodes = 1\ncheckpointing = { cost = [1, 2, 50], restart = 0 }
        policies.checkpoint = [{ name = 'fixed', interval = 60 }, 'none']";
    let text = verdict(&Lab::with(settings, "id,runtime\na,120", "node,start,end\n0,100,101"));
    says(
        &text,
        &["first in 2 of 3 settings", "clearly behind the first in 1 setting: at worst 150 core-s, against 100 core-s"],
    );
}

#[test]
fn nothing_is_first_where_no_job_completes() {
    let settings = "platform.nodes = [1, 2]\npolicies.scheduler = ['fcfs', 'easy']";
    let text = verdict(&Lab::with(settings, "id,runtime,cores\na,5,2", ""));
    says(&text, &["first in 1 of 2 settings", "In 1 setting, none is first"]);
}

#[test]
fn failures_that_come_only_after_the_jobs_decide_nothing() {
    let settings = "platform.nodes = 2\nworkload = { jobs = 2, runtime = '1d' }\nfailures.uptime = '2d'
        checkpointing.cost = 60\npolicies.checkpoint = ['daly', 'none']";
    let lab = Lab::new(&[("e.toml", settings)]);
    says(&verdict(&lab), &["no failure hit a job under no checkpoint", "fixed times"]);
    says(&lab.text("out/manifest.json"), &["Too few failures to decide"]);
}

#[test]
fn an_interval_that_fits_fixed_failures_is_advised_only_for_those() {
    let run = |uptime: &str| {
        let settings = format!(
            "platform.nodes = 4\nworkload = {{ jobs = 1, cores = 4, runtime = '20d' }}\ncheckpointing.cost = '5m'
            failures = {{ uptime = {uptime}, downtime = '10m' }}
            policies.checkpoint = [{{ name = 'fixed', interval = ['30h', '47h', '1h'] }}]"
        );
        let lab = Lab::new(&[("e.toml", &settings)]);
        (verdict(&lab), lab.text("out/manifest.json"))
    };
    let (text, manifest) = run("'2d'");
    says(&text, &["fixed times"]);
    says(&manifest, &[", if failures come at just these times"]);
    let (text, manifest) = run("{ distribution = 'exponential', mean = '2d' }");
    assert!(!text.contains("fixed times") && !manifest.contains("just these times"), "{text}");
}

/// A checkpoint ends a minute before each failure.
#[test]
fn a_baseline_that_fits_fixed_failures_is_kept_only_for_those() {
    let settings =
        "platform.nodes = 1\nworkload = { jobs = 1, runtime = '20d' }\ncheckpointing = { cost = '5m', restart = '5m' }
        failures.uptime = '4h'\npolicies.checkpoint = [{ name = 'fixed', interval = '229m' }, 'daly']";
    let lab = Lab::new(&[("e.toml", settings)]);
    verdict(&lab);
    says(
        &lab.text("out/manifest.json"),
        &["Keep to checkpoint = fixed(interval=229m), if failures come at just these times"],
    );
}

/// Each interval's checkpoint ends a minute before the failures of one setting.
#[test]
fn a_choice_that_depends_on_fixed_failures_says_so() {
    let settings =
        "platform.nodes = 1\nworkload = { jobs = 1, runtime = '20d' }\ncheckpointing = { cost = '5m', restart = '5m' }
        failures.uptime = ['4h', '6h']\npolicies.checkpoint = { name = 'fixed', interval = ['229m', '349m'] }";
    let lab = Lab::new(&[("e.toml", settings)]);
    verdict(&lab);
    says(&lab.text("out/manifest.json"), &["falls behind in 1 of 2, if failures come at just these times"]);
}

#[test]
fn failures_keep_their_fixed_times_whatever_else_is_random() {
    for failures in [
        "uptime = '2d', downtime = { distribution = 'exponential', mean = '5m' }",
        "uptime = '2d', rack = { uptime = { distribution = 'exponential', mean = '100y' }, downtime = '1h' }",
        "file = 'log.csv', repeat = false, nodes = 2",
        "file = 'log.csv', repeat = false, nodes = 2, manager = { uptime = { distribution = 'exponential', mean = '10y' }, downtime = '1m' }",
        "uptime = { distribution = 'empirical', values = ['2d'] }",
        "uptime = { distribution = 'uniform', min = '2d', max = '2d' }",
    ] {
        let settings = format!(
            "platform = {{ nodes = 2, rack_size = 1 }}\nworkload = {{ jobs = 1, cores = 2, runtime = '5d' }}
            failures = {{ {failures} }}\npolicies.checkpoint = {{ name = 'fixed', interval = ['1h', '47h'] }}"
        );
        says(&verdict(&Lab::new(&[("e.toml", &settings), ("log.csv", TWO_FAILURES)])), &["fixed times"]);
    }
}

/// The trials meet hundreds of failures, but those are the same two again and again.
#[test]
fn a_log_of_two_failures_gives_no_interval_to_follow() {
    let settings = "platform.nodes = 2\nworkload = { jobs = 1, cores = 2, runtime = '20d' }\ncheckpointing.cost = 60
        failures = { file = 'log.csv', nodes = 2 }\npolicies.checkpoint = { name = 'fixed', interval = ['1h', '8h'] }";
    let lab = Lab::new(&[("e.toml", settings), ("log.csv", TWO_FAILURES)]);
    let text = verdict(&lab);
    says(&lab.text("out/manifest.json"), &["Too few failures to decide"]);
    assert!(!text.contains("Checkpoint every job") && !text.contains("within 5%"), "{text}");
    let text = lab.ok(&["run", "e.toml", "--out", "today", "--no-report", "--current", "2m"]).stdout;
    says(&text, &["holds too little to say what it saves"]);
}

#[test]
fn forty_failures_decide_nothing_unless_they_are_spread_out() {
    let settings = "platform.nodes = 40\nworkload = { jobs = 1, cores = 40, runtime = '20d' }\ncheckpointing.cost = 60
        failures = { file = 'log.csv', nodes = 40 }\npolicies.checkpoint = { name = 'fixed', interval = ['5m', '15m'] }";
    // Seconds between failures, days between the two halves of the machine, and the time to repair.
    for (gap, days, repair, lack) in [
        (1, 1, "1h", Some("its 40 failures in only 2 incidents")),
        (1800, 0, "10m", Some("its 40 failures in less than a day")),
        (90, 0, "2h", Some("its 40 failures in under a quarter of its window")),
        (90, 30, "10m", Some("its 40 failures in under a quarter of its window")),
        (50_000, 0, "10m", None),
    ] {
        let start = |node: i64| jiff::Timestamp::from_second(1_735_689_600 + node * gap + node / 20 * days * 86_400);
        let row = |node| format!("n{node},{},{repair}\n", start(node).unwrap());
        let log = format!("node,start,duration\n{}", (0..40).map(row).collect::<String>());
        let lab = Lab::new(&[("e.toml", settings), ("log.csv", &log)]);
        says(&verdict(&lab), lack.as_slice());
        assert_eq!(lab.text("out/manifest.json").contains("Too few failures to decide"), lack.is_some(), "{gap}");
    }
}

#[test]
fn a_script_that_repeats_needs_as_many_failures_as_a_log() {
    let settings = "platform.nodes = 1\nworkload = { jobs = 1, runtime = '20d' }\ncheckpointing.cost = 60
        failures = { file = 's.csv', repeat = true }\npolicies.checkpoint = { name = 'fixed', interval = ['1h', '3h'] }";
    let lab = Lab::new(&[("e.toml", settings), ("s.csv", "node,start,duration\n0,4h,1m")]);
    says(&verdict(&lab), &["only 1 failure"]);
    says(&lab.text("out/manifest.json"), &["Too few failures to decide"]);
}

/// With no checkpoints the job ends only in the trials that never draw the outage, and then as soon as it can.
#[test]
fn a_turnaround_of_survivors_is_marked() {
    let settings = "platform.nodes = 1\nworkload = { jobs = 1, runtime = '30d' }\ncheckpointing.cost = 60
        failures = { file = 's.csv', repeat = true, to = '1d' }\npolicies.checkpoint = ['none', 'daly']";
    let lab = Lab::new(&[("e.toml", settings), ("s.csv", "node,start,duration\n0,5h,10m")]);
    says(&verdict(&lab), &["against 30.0 d (with fewer jobs completed)"]);
}

const TWO_FAILURES: &str =
    "node,start,end\na,2025-01-01 00:00:00,2025-01-01 01:00:00\nb,2025-01-03 00:00:00,2025-01-03 01:00:00\n";
