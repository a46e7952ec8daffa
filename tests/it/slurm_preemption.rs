//! Preemption at a Slurm site. Each case is worked by hand.

use crate::sites::site;
use crate::support::Lab;

const TIERS: &str = "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nNodeName=n[1-2] CPUs=2 Gres=gpu:1
    PartitionName=high Nodes=ALL PriorityTier=2 PreemptMode=OFF\nPartitionName=low Nodes=ALL PriorityTier=1";

/// `low` has both nodes when `high` comes for one.
fn tiers(settings: &str) -> Lab {
    let jobs = "id,submit,runtime,nodes,cores,gpus,partition\nlow,0,300,2,4,2,low\nhigh,100,50,1,2,0,high";
    site(TIERS, jobs).setting(settings)
}

#[test]
fn a_requeued_victim_starts_again_and_its_work_has_its_own_place_in_the_ledger() {
    let lab = tiers("");
    let run = &lab.run()[0];
    assert_eq!(
        lab.attempts(),
        ["low n1..n2 0-100 preempted", "high n1 100-150 completed", "low n1..n2 221-521 completed"]
    );
    run.has("preemptions=1 interruptions=0 preempted_core_s=400 preempted_gpu_s=200 lost_core_s=0 waste_core_s=400");
    run.balances(4.0);
}

#[test]
fn a_victim_resumes_from_its_checkpoint() {
    // It has saved 80 s of work by 90, and pays 5 s to load them. The other 220 s take five more checkpoints.
    let lab = tiers("checkpointing.cost = 5\npolicies.checkpoint = { name = 'fixed', interval = 40 }");
    lab.run()[0].has("preempted_core_s=40 lost_core_s=0 restart_core_s=20");
    assert_eq!(lab.attempts().last().unwrap(), "low n1..n2 221-471 completed");
}

#[test]
fn a_cancelled_victim_has_failed() {
    let lab = tiers("slurm.partition.low.PreemptMode = 'CANCEL'");
    lab.run()[0].has("jobs_completed=1 jobs_failed=1 preempted_core_s=400 makespan_s=150");
}

#[test]
fn a_victim_runs_on_through_its_grace_time_or_its_exemption() {
    assert_eq!(tiers("slurm.partition.low.GraceTime = 30").starts(), [0.0, 130.0]);
    assert_eq!(tiers("slurm.PreemptExemptTime = '3m'").starts(), [0.0, 180.0]);
    tiers("slurm.partition.low.GraceTime = 250").run()[0].has("preemptions=0 makespan_s=350");
}

#[test]
fn nothing_is_preempted_where_that_is_off_or_there_is_room() {
    for off in
        ["slurm.PreemptType = 'preempt/none'", "slurm.partition.low.PreemptMode = 'OFF'", "slurm.PreemptMode = 'OFF'"]
    {
        assert_eq!(tiers(off).starts(), [0.0, 300.0], "{off}");
    }
    tiers("slurm.partition.high.TotalNodes = 3").run()[0].has("preemptions=0 wait_mean_s=0");
}

#[test]
fn the_smallest_or_the_youngest_gives_way() {
    let jobs =
        "id,submit,runtime,nodes,cores,partition\nsmall,0,300,1,2,low\nyoung,10,300,2,4,low\nhigh,100,50,1,2,high";
    let victim = |settings: &str| {
        let lab = site(&TIERS.replace("1-2", "1-3"), jobs).setting(settings);
        lab.run();
        lab.attempts().into_iter().filter(|attempt| attempt.ends_with("preempted")).collect::<Vec<_>>()
    };
    assert_eq!(victim(""), ["small n1 0-100 preempted"]);
    assert_eq!(victim("slurm.preempt_youngest_first = true"), ["young n2..n3 10-100 preempted"]);
}

#[test]
fn a_qos_preempts_only_those_that_it_names() {
    let conf = "PreemptType=preempt/qos\nPreemptMode=REQUEUE\nNodeName=n[1-2]\nPartitionName=all Nodes=ALL";
    let qos = "Name|Preempt|PreemptMode|GraceTime\nnormal||cluster|\nspot||cancel|00:00:20\nurgent|spot|cluster|";
    let jobs = "id,submit,runtime,qos\nnormal,0,300,normal\nspot,0,300,spot\nu1,100,500,urgent\nu2,200,10,urgent";
    let lab = site(conf, jobs).and("site/qos.psv", qos);
    assert_eq!(lab.starts(), [0.0, 0.0, 120.0, 300.0]);
    assert_eq!(lab.attempts()[1], "spot n2 0-120 preempted");
    lab.table("runs")[0].has("jobs_failed=1");
}
