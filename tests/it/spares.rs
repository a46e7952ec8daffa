//! Spares, elastic jobs and time stalled: cases worked by hand, and the birth-death chain.

use crate::levels::summary;
use crate::support::{Lab, assert_near, says, texts};

/// `a` takes two of three nodes, and `b` would take the third.
fn pair(spares: u32, outages: &str) -> Lab {
    let settings = format!(
        "platform.nodes = 3\ncheckpointing = {{ cost = 0, restart = 5 }}
        policies = {{ scheduler = {{ name = 'fcfs', spares = {spares} }}, checkpoint = {{ name = 'fixed', interval = 30 }} }}"
    );
    Lab::with(&settings, "id,runtime,cores\na,100,2\nb,200,1", &format!("node,start,end\n{outages}"))
}

#[test]
fn a_job_takes_a_spare_at_once_and_keeps_its_other_nodes() {
    let lab = pair(1, "0,40,500");
    lab.run()[0].has("stalled_s=0 lost_core_s=20");
    // When `a` ends, its first node becomes the spare.
    assert_eq!(lab.attempts(), ["a 0..1 0-40 failed", "a 1..2 40-115 completed", "b 2 115-315 completed"]);
}

#[test]
fn with_none_it_stalls_until_a_node_comes_free() {
    let run = &pair(0, "0,40,500").run()[0];
    // From 40 to 200 it lacks two cores. It holds 230 core-seconds, and `b` 200.
    run.has("stalled_s=160");
    assert_near(run.number("stalled_share"), 320.0 / 750.0, 1e-12);
    assert_near(run.number("ettr"), 400.0 / (2.0 * 275.0 + 200.0), 1e-12);
}

#[test]
fn a_failure_in_its_restart_finds_no_spare_left() {
    let lab = pair(1, "0,40,50\n1,42,500");
    lab.run()[0].has("restart_core_s=14");
    // `b` passes it over, and the repaired node is not kept back from it.
    assert_eq!(lab.attempts()[1..], ["a 1..2 40-42 failed", "b 2 42-242 completed", "a 0 2 242-317 completed"]);
}

#[test]
fn a_spare_that_has_failed_is_none_and_nodes_that_fail_together_cost_one_restart() {
    let lab = pair(1, "2,10,60\n0,40,500");
    lab.run();
    assert_eq!(lab.attempts()[1], "b 1 40-240 completed");

    let settings = "platform.nodes = 4\npolicies.scheduler = { name = 'easy', spares = 2 }";
    let lab = Lab::with(settings, "id,runtime,cores\na,100,2", "node,start,end\n0,40,500\n1,40,500");
    lab.run();
    assert_eq!(lab.attempts(), ["a 0..1 0-40 failed", "a 2..3 40-140 completed"]);
}

#[test]
fn spares_suit_the_widest_job_and_keep_no_job_from_ever_starting() {
    let nodes = "name,cores,gpus\ng1,2,1\ng2,2,1\ng3,2,1\nc1,64,0";
    let settings = "platform.file = 'nodes.csv'\npolicies.scheduler = { name = 'easy', spares = 1 }";
    let lab = Lab::with(settings, "id,runtime,cores,nodes,gpus\na,100,4,2,2\nb,9,64,1,0", "node,start,end\ng1,40,500")
        .and("nodes.csv", nodes);
    lab.run()[0].has("lost_gpu_s=80 useful_gpu_s=200");
    assert_eq!(lab.attempts()[2], "a g2..g3 40-140 completed");

    let lab = Lab::with(
        "platform.nodes = 2\npolicies.scheduler = { name = 'easy', spares = 1 }",
        "id,runtime,cores\na,9,2",
        "",
    );
    says(&lab.ok(&["run", "e.toml", "--no-report"]).stdout, &["Every job completed", "leaves 0 nodes for 1 spare"]);
}

#[test]
fn time_stalled_meets_the_birth_death_chain() {
    for spares in [0, 1, 2] {
        let nodes = 4 + spares;
        let rows = summary(&format!(
            "trials = 4\nplatform.nodes = {nodes}\nworkload = {{ jobs = 1, cores = 4, runtime = '200000h' }}
            failures.uptime = {{ distribution = 'exponential', mean = '100h' }}
            failures.downtime = {{ distribution = 'exponential', mean = '10h' }}\ncheckpointing.cost = 0
            policies = {{ scheduler = {{ name = 'easy', spares = {spares} }}, checkpoint = {{ name = 'fixed', interval = 1 }} }}"
        ));
        // With k nodes down, the next fails at (nodes - k) / 100 h, and one of k + 1 is repaired at (k + 1) / 10 h.
        let next = |weight: &mut f64, k: i32| {
            Some(std::mem::replace(weight, *weight * f64::from(nodes - k) / f64::from(k + 1) / 10.0))
        };
        let weights: Vec<f64> = (0..=nodes).scan(1.0, next).collect();
        let short = weights[spares as usize + 1..].iter().sum::<f64>() / weights.iter().sum::<f64>();
        assert_near(rows[0].number("stalled_s") / rows[0].number("makespan_s"), short, 0.06 * short);
    }
}

/// A job of 400 s on all four nodes, which can do with two.
fn elastic(restart: u32, outages: &str) -> Lab {
    let settings = format!(
        "platform = {{ nodes = 4, gpus = 2 }}\ncheckpointing = {{ cost = 0, restart = {restart} }}
        policies.checkpoint = {{ name = 'fixed', interval = 100 }}"
    );
    Lab::with(&settings, "id,runtime,cores,gpus,min_nodes\na,400,4,8,2", &format!("node,start,end\n{outages}"))
}

#[test]
fn an_elastic_job_goes_on_slower_and_grows_again_at_a_checkpoint() {
    // By 260 it has 175 s of work.
    let lab = elastic(10, "3,150,200");
    let run = &lab.run()[0];
    assert_eq!(lab.attempts(), ["a 0..3 0-150 failed", "a 0..2 150-260 grown", "a 0..3 260-495 completed"]);
    run.has("useful_core_s=1600 lost_core_s=200 restart_core_s=70 useful_gpu_s=3200 restart_gpu_s=140 interruptions=1");
    run.balances(4.0);
    assert_eq!(texts(&lab.table("attempts"), "cores"), ["4", "3", "4"]);
}

#[test]
fn it_does_not_grow_where_the_restart_would_cost_more_than_that_wins() {
    let lab = elastic(200, "3,150,200");
    lab.run();
    assert_eq!(lab.attempts()[1..], ["a 0..2 150-750 completed"]);
}

#[test]
fn it_shrinks_again_and_waits_only_below_its_least() {
    // The second failure costs the 30 s on three nodes since its restart.
    let lab = elastic(10, "3,150,9000\n2,190,9000\n1,190,300");
    lab.run()[0].has("lost_core_s=290 stalled_s=110");
    assert_eq!(lab.attempts()[1..], ["a 0..2 150-190 failed", "a 0..1 300-910 completed"]);
}

#[test]
fn it_starts_on_a_machine_that_cannot_hold_it_whole() {
    let lab = elastic(10, "3,0,9000\n2,0,9000");
    lab.run();
    assert_eq!(lab.attempts(), ["a 0..1 0-800 completed"]);
}

#[test]
fn the_verdict_names_the_greatest_loss() {
    let verdict = |cost: u32, restart: u32, outage: &str| {
        let settings = format!(
            "platform.nodes = 1\ncheckpointing = {{ cost = {cost}, restart = {restart} }}\npolicies.checkpoint = {{ name = 'fixed', interval = '1d' }}"
        );
        Lab::with(&settings, "id,runtime\na,2d", &format!("node,start,end\n0,{outage}"))
            .ok(&["run", "e.toml", "--no-report"])
            .stdout
    };
    says(
        &verdict(0, 0, "1d,199d"),
        &["the job of 2 d took 200 d", "(ettr 0.010)", "greatest loss is waiting for repairs, at 99.0%"],
    );
    says(&verdict(0, 0, "23h,23h"), &["greatest loss is lost work"]);
    says(&verdict(0, 9000, "1d,1d"), &["greatest loss is restarts"]);
    says(&verdict(9000, 0, "1h,1h"), &["greatest loss is checkpoints"]);
}

#[test]
fn a_job_that_never_starts_is_given_its_reason() {
    let lab = Lab::with(
        "platform.nodes = 2",
        "id,runtime,cores,parents\na,9,3,\nb,9,2,\nc,9,1,a\nd,9,1,",
        "node,start,end\n0,0,",
    );
    lab.run();
    let reasons = [
        "it needs more cores than the platform has",
        "the nodes that it needs were not up and free at once",
        "a parent did not complete",
        "",
    ];
    assert_eq!(texts(&lab.table("jobs"), "reason"), reasons);
    says(&lab.ok(&["run", "e.toml", "--no-report"]).stdout, &[reasons[0]]);
}

#[test]
fn the_verdict_says_when_ettr_and_the_losses_are_of_different_jobs() {
    // Up for 59 minutes in every hour: the short job completes, and the long one never can.
    let experiment = "platform.nodes = 2\nworkload.file = 'j.csv'\nfailures = { uptime = '59m', downtime = '1m' }\npolicies.checkpoint = 'none'";
    let lab = Lab::new(&[("e.toml", experiment), ("j.csv", "id,runtime\na,1m\nb,2h")]);
    let verdict = lab.ok(&["run", "e.toml", "--no-report"]).stdout;
    says(
        &verdict,
        &["completed jobs did useful work for 100", "Counting the others too, the greatest loss is lost work"],
    );
}
