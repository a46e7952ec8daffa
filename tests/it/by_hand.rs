//! The replay rules, on cases small enough to work out on paper.

use crate::support::{Lab, numbers, texts};

const CHECKPOINTS: &str = "platform.nodes = 1\ncheckpointing = { cost = 5, restart = 10 }\npolicies.checkpoint = { name = 'fixed', interval = 30 }";

#[test]
fn a_failure_loses_the_work_since_the_last_checkpoint() {
    // 30 + 5 + 15 lost, 20 down, 10 restarting, then 70 with two checkpoints.
    let runs = Lab::with(CHECKPOINTS, "id,runtime\na,100", "node,start,end\n0,50,70").run();
    runs[0].has("makespan_s=160 useful_core_s=100 lost_core_s=15 checkpoint_core_s=15 restart_core_s=10 down_core_s=20 idle_core_s=0");
    runs[0].has("checkpoints=3 interruptions=1 waste_core_s=40 resource_usage_core_s=140 utilization=0.875 throughput_per_h=22.5");
}

#[test]
fn failures_strike_in_every_phase() {
    // While writing (33), at a commit (75), while restarting (85), and for no time at all (120).
    let runs =
        Lab::with(CHECKPOINTS, "id,runtime\na,100", "node,start,end\n0,33,40\n0,75,80\n0,85,90\n0,120,120").run();
    runs[0].has("makespan_s=210 lost_core_s=50 checkpoint_core_s=18 restart_core_s=25 down_core_s=17 interruptions=4 checkpoints=3");
}

#[test]
fn a_job_takes_no_checkpoint_at_its_end() {
    Lab::with(CHECKPOINTS, "id,runtime\na,60", "").run()[0].has("makespan_s=65 checkpoints=1");
}

#[test]
fn outages_that_touch_are_one_and_a_job_that_ends_as_its_node_fails_has_finished() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,5\nb,20", "node,start,end\n0,20,40\n0,0,10\n0,15,20");
    lab.run()[0].has("interruptions=0 down_core_s=35");
    assert_eq!(lab.jobs("finish_s"), [15.0, 60.0]);
}

#[test]
fn a_job_wider_than_the_cores_that_are_up_is_passed_over_and_keeps_its_place() {
    let jobs = "id,submit,runtime,cores\na,0,50,3\nb,1,10,4\nc,2,10,1";
    let lab = Lab::with("platform = { nodes = 2, cores = 2 }", jobs, "node,start,end\n1,20,200");
    lab.run()[0].has("lost_core_s=60 down_core_s=360 idle_core_s=420");
    assert_eq!(lab.jobs("finish_s"), [250.0, 260.0, 30.0]);
}

#[test]
fn a_job_runs_at_its_slowest_node_and_the_interval_is_time_spent_computing() {
    let lab = Lab::with(
        &CHECKPOINTS.replace("platform.nodes = 1", "platform.file = 'nodes.csv'"),
        "id,runtime,cores\na,200,2\nb,80,1",
        "node,start,end\nslow,40,50",
    );
    lab.write("nodes.csv", "name,speed\nfast,4\nslow,2");
    // `a` has saved 60 of 200 at 35, and resumes at 60, when `b` has used the fast node from 40.
    lab.run()[0].has("useful_core_s=220 lost_core_s=10");
    assert_eq!(lab.jobs("finish_s"), [60.0 + 10.0 + 70.0 + 10.0, 60.0]);
}

#[test]
fn easy_protects_the_first_blocked_job_and_conservative_all() {
    // `d` fits beside `b`'s reservation, and would delay `c`'s.
    let jobs = "id,submit,runtime,cores\na,0,10,3\nb,1,10,2\nc,2,10,4\nd,3,30,1\ne,4,5,1";
    let lab = Lab::with(
        "platform.nodes = 4\npolicies.scheduler = ['fcfs', 'easy', 'conservative', { name = 'conservative', depth = 1 }]",
        jobs,
        "",
    );
    lab.run();
    let starts = lab.jobs("start_s");
    let easy = [0.0, 10.0, 33.0, 3.0, 10.0];
    assert_eq!(starts, [[0.0, 10.0, 20.0, 30.0, 30.0], easy, [0.0, 10.0, 20.0, 30.0, 4.0], easy].concat());
}

#[test]
fn backfilling_goes_by_estimates_with_their_checkpoints() {
    // `a` is due at 115. `c` would end at 117 with its checkpoints; `d` asked for too long; `e` ends just in time.
    let jobs = "id,submit,runtime,cores,estimate\na,0,100,1,\nb,1,10,2,\nc,2,100,1,\nd,3,10,1,200\ne,5,95,1,1";
    let lab =
        Lab::with(&format!("{}\npolicies.scheduler = 'easy'", CHECKPOINTS.replace("nodes = 1", "nodes = 2")), jobs, "");
    lab.run();
    assert_eq!(lab.jobs("start_s"), [0.0, 115.0, 125.0, 125.0, 5.0]);
}

#[test]
fn queue_orders() {
    let jobs = "id,runtime,priority\na,30,0\nb,10,1\nc,20,5\nd,10,1";
    let lab = Lab::with(
        "platform.nodes = 1\npolicies.scheduler = { name = 'fcfs', order = ['submit', 'shortest', 'priority'] }",
        jobs,
        "",
    );
    assert_eq!(texts(&lab.run(), "scheduler"), ["fcfs(order=submit)", "fcfs(order=shortest)", "fcfs(order=priority)"]);
    assert_eq!(
        lab.jobs("start_s"),
        [[0.0, 30.0, 40.0, 60.0], [40.0, 0.0, 20.0, 10.0], [40.0, 20.0, 0.0, 30.0]].concat()
    );
}

#[test]
fn formulas_use_the_nodes_that_a_job_holds() {
    // sqrt(2 x 2 x 10000) = 200 on one node, and 100 on four.
    let settings = "platform = { nodes = 5, cores = 2 }\ncheckpointing = { cost = 2, mtbf = 10000 }\npolicies.checkpoint = 'young'";
    let lab = Lab::with(settings, "id,runtime,cores\na,1000,2\nb,1000,7", "");
    lab.run();
    assert_eq!(lab.jobs("finish_s"), [1008.0, 1018.0]);
}

#[test]
fn optimal_cuts_a_job_into_equal_segments() {
    // The ideal interval is 7,001 s, so 15,000 s make two segments, and the first is saved at 7,800.
    // The 7,500 s that remain are cheaper in one segment than in two.
    let settings =
        "platform.nodes = 1\ncheckpointing = { cost = 300, restart = 0, mtbf = '1d' }\npolicies.checkpoint = 'optimal'";
    Lab::with(settings, "id,runtime\na,15000", "node,start,end\n0,8000,8000").run()[0]
        .has("checkpoints=1 lost_core_s=200 makespan_s=15500");
}

#[test]
fn formulas_never_checkpoint_where_nothing_fails() {
    let runs =
        Lab::with("platform.nodes = 1\npolicies.checkpoint = ['young', 'daly', 'optimal']", "id,runtime\na,1y", "")
            .run();
    assert_eq!(numbers(&runs, "checkpoints"), [0.0; 3]);
}

#[test]
fn a_checkpoint_every_second_for_a_thousand_years_is_counted_without_being_simulated() {
    let settings = "platform.nodes = 1\ncheckpointing.cost = 1\npolicies.checkpoint = { name = 'fixed', interval = 1 }";
    Lab::with(settings, "id,runtime\na,1000y", "").run()[0].has("checkpoints=31535999999 makespan_s=63071999999");
}

#[test]
fn jobs_of_no_length_repeat_the_instant() {
    let lab = Lab::with("platform.nodes = 1", "id,submit,runtime\na,3,0\nb,3,0\nc,3,2", "");
    lab.run()[0].has("makespan_s=2 jobs_completed=3");
    assert_eq!(lab.jobs("finish_s"), [3.0, 3.0, 5.0]);
}

#[test]
fn short_jobs_at_fractional_times_stay_exact() {
    let jobs: String =
        (0..1000).map(|job| format!("{job},{}.{:03}1,0.01\n", 1_700_000_000 + job / 200, job % 200 * 5)).collect();
    // Job k arrives 5k ms after the first, and ends after 10(k + 1) ms.
    Lab::with("platform.nodes = 1", &format!("id,submit,runtime\n{jobs}"), "").run()[0]
        .has("makespan_s=10 idle_core_s=0 turnaround_max_s=5.005 turnaround_mean_s=2.5075");
}

#[test]
fn turnaround_statistics() {
    // Turnarounds 5, 25, 65, 165; slowdowns 1, 1.25, 1.625, 1.65.
    let runs = Lab::with("platform.nodes = 1", "id,runtime\na,5\nb,20\nc,40\nd,100", "").run();
    runs[0].has("turnaround_mean_s=65 turnaround_p50_s=45 turnaround_p95_s=150 turnaround_max_s=165 wait_mean_s=23.75 slowdown_mean=1.38125");
}

#[test]
fn jobs_that_are_all_too_wide_are_rejected() {
    let lab = Lab::with(
        "platform.nodes = 2\npolicies.scheduler = ['fcfs', 'easy', 'conservative']",
        "id,submit,runtime,cores\na,0,5,3\nb,9,5,4000000000",
        "",
    );
    for run in lab.run() {
        run.has("jobs_rejected=2 makespan_s=0 idle_core_s=0 turnaround_mean_s= throughput_per_h= utilization=");
    }
}

#[test]
fn with_every_node_down_for_good_jobs_are_unfinished_and_saved_work_is_lost() {
    let lab = Lab::with(CHECKPOINTS, "id,submit,runtime\na,0,100\nb,500,1", "node,start,end\n0,50,");
    lab.run()[0]
        .has("jobs_unfinished=2 makespan_s=50 lost_core_s=45 checkpoint_core_s=5 down_core_s=0 useful_core_s=0");
    assert_eq!(lab.jobs("start_s"), [0.0, -1.0]);
}

#[test]
fn a_job_fails_after_a_hundred_attempts_that_save_nothing() {
    let lab = Lab::with("platform.nodes = 1\nfailures = { uptime = 10, downtime = 2 }", "id,runtime\na,1y\nb,10", "");
    lab.run()[0].has("jobs_failed=1 jobs_completed=1 interruptions=100 lost_core_s=1000 makespan_s=1210");
    assert_eq!(texts(&lab.table("jobs"), "status"), ["failed", "completed"]);
}

#[test]
fn attempts_that_save_something_never_run_out() {
    let settings = "platform.nodes = 1\nfailures.uptime = 10\ncheckpointing.cost = 0\npolicies.checkpoint = { name = 'fixed', interval = 10 }";
    Lab::with(settings, "id,runtime\na,5000", "").run()[0].has("jobs_completed=1 interruptions=499 makespan_s=5000");
}

#[test]
fn a_job_that_never_finds_enough_nodes_up_is_unfinished() {
    let taking_turns = Lab::with(
        "platform.nodes = 2\nfailures.repeat = true\ntrials = 1",
        "id,runtime,cores\na,1,2",
        "node,start,end\n0,0,10\n1,10,20",
    );
    taking_turns.run()[0].has("jobs_unfinished=1 makespan_s=0");
    let settings = "platform.nodes = 60\ntrials = 1\nfailures.uptime = { distribution = 'exponential', mean = 10 }\nfailures.downtime = { distribution = 'exponential', mean = 10 }";
    Lab::with(settings, "id,submit,runtime,cores\na,0,0,1\nb,1000,1,60", "").run()[0]
        .has("jobs_completed=1 jobs_unfinished=1");
}

#[test]
fn a_replay_past_the_end_of_time_is_an_error() {
    let output =
        Lab::with("platform = { nodes = 1, speed = 0.000001 }", "id,runtime\na,3000y", "").call(&["run", "e.toml"]);
    assert_eq!(output.code, Some(2));
    assert!(output.stderr.contains("100,000 years"), "{}", output.stderr);
}

#[test]
fn a_job_is_given_up_after_a_hundred_attempts_with_no_detail_kept_too() {
    // Each attempt lasts 10 s. With an interval of 50 it would save, but never gets that far.
    let settings =
        "platform.nodes = 1\nfailures.uptime = 10\npolicies.checkpoint = ['none', { name = 'fixed', interval = 50 }]";
    let lab = Lab::with(settings, "id,runtime\na,100", "");
    lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
    lab.table("runs").iter().for_each(|run| run.has("jobs_failed=1 interruptions=100 lost_core_s=1000"));
}
