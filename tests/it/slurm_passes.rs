//! Slurm's main scheduler, its backfill and its choice of nodes. Each case is worked by hand.

use crate::sites::{EPOCH, logged_site, nodes, site};
use crate::support::{Lab, texts};

const BUILTIN: &str = "slurm.SchedulerType = 'sched/builtin'";

/// On two nodes, `wide` must wait for `first` until 100. `short` has room beside it.
const BLOCKED: &str = "id,submit,runtime,nodes,cores\nfirst,0,100,1,1\nwide,10,50,2,2\nshort,20,40,1,1";

fn placed(lab: &Lab) -> Vec<String> {
    lab.run();
    texts(&lab.table("attempts"), "nodes").into_iter().map(String::from).collect()
}

#[test]
fn the_main_scheduler_stops_at_the_first_job_that_lacks_room() {
    assert_eq!(site(&nodes(2, 1), BLOCKED).setting(BUILTIN).starts(), [0.0, 100.0, 150.0]);
}

#[test]
fn it_stops_only_on_that_partitions_nodes() {
    let conf = "NodeName=n[1-3]\nPartitionName=a Nodes=n[1-2]\nPartitionName=b Nodes=n[2-3]";
    let jobs = "id,submit,runtime,cores,partition\nfirst,0,100,1,a\nwide,10,50,2,a\nb1,20,500,1,b\nb2,30,10,1,b";
    // n2 is kept for `wide`, so b has only n3.
    assert_eq!(site(conf, jobs).setting(BUILTIN).starts(), [0.0, 100.0, 20.0, 150.0]);
}

#[test]
fn submits_are_looked_at_every_three_seconds() {
    let lab =
        site(&format!("SchedulerParameters=\n{}", nodes(4, 1)), "id,submit,runtime\na,0,50\nb,1,50\nc,2,50\nd,7,50");
    assert_eq!(lab.starts(), [0.0, 3.0, 3.0, 7.0]);
}

#[test]
fn after_an_end_it_looks_only_so_deep_until_its_timer() {
    let jobs = "id,submit,runtime,cores\nall,0,10,4\na,1,99,1\nb,1,99,1\nc,1,99,1\nd,1,99,1";
    let lab =
        site(&nodes(4, 1), jobs).setting(BUILTIN).setting("slurm.sched_interval = 60\nslurm.default_queue_depth = 1");
    assert_eq!(lab.starts(), [0.0, 10.0, 10.0, 60.0, 60.0]);
}

#[test]
fn backfill_runs_on_its_timer_and_delays_no_job() {
    let with = |settings: &str| site(&nodes(2, 1), BLOCKED).setting(settings).starts();
    assert_eq!(with(""), [0.0, 100.0, 20.0]);
    assert_eq!(with("slurm.bf_interval = 30"), [0.0, 100.0, 30.0]);
    // From 70, `short` would run until 110.
    assert_eq!(with("slurm.bf_interval = 70"), [0.0, 100.0, 150.0]);
    // In steps of a minute, the nodes are kept from 60, and `short` would run until 70.
    assert_eq!(with("slurm.bf_interval = 30\nslurm.bf_resolution = 60"), [0.0, 100.0, 150.0]);
}

#[test]
fn backfill_goes_by_time_limits() {
    let jobs = "id,submit,runtime,estimate,cores\nfirst,0,100,100,1\nwide,10,50,50,2\nshort,20,40,90,1";
    assert_eq!(site(&nodes(2, 1), jobs).starts(), [0.0, 100.0, 150.0]);
}

#[test]
fn backfill_keeps_whole_nodes() {
    // `long` would leave `big` its three cores, as easy sees.
    let jobs = "id,submit,runtime,nodes,cores\nfirst,0,100,1,2\nbig,10,50,1,3\nlong,20,500,1,1";
    assert_eq!(site(&nodes(1, 4), jobs).starts(), [0.0, 100.0, 100.0]);
    assert_eq!(site(&nodes(1, 4), jobs).setting("policies.scheduler = 'easy'").starts(), [0.0, 100.0, 20.0]);
}

#[test]
fn nothing_is_kept_beyond_the_window_or_for_a_young_job() {
    let jobs = "id,submit,runtime,cores\nfirst,0,1000,1\nwide,10,50,2\nlong,20,2000,1";
    let with = |settings: &str| site(&nodes(2, 1), jobs).setting(settings).starts();
    assert_eq!(with("slurm.bf_window = 17"), [0.0, 1000.0, 1050.0]);
    assert_eq!(with("slurm.bf_window = 16"), [0.0, 2020.0, 20.0]);
    assert_eq!(with("slurm.bf_min_age_reserve = 10"), [0.0, 1000.0, 1050.0]);
    assert_eq!(with("slurm.bf_min_age_reserve = 11"), [0.0, 2020.0, 20.0]);
}

#[test]
fn a_job_has_nodes_kept_though_a_wider_one_ahead_can_have_none() {
    // `widest` must wait beyond the window. `wide` keeps the other two nodes from 100 to 150, so `long` waits for it.
    let jobs = "id,submit,runtime,cores\nstuck,0,5000,1\nfirst,0,100,1\nwidest,10,50,3\nwide,11,50,2\nlong,20,500,1";
    assert_eq!(site(&nodes(3, 1), jobs).setting("slurm.bf_window = 20").starts(), [0.0, 0.0, 5000.0, 100.0, 150.0]);
}

#[test]
fn one_pass_of_backfill_tries_only_so_many_jobs() {
    let jobs = "id,submit,runtime,cores,user\nfirst,0,100,1,u\nwide,1,50,4,u\na,2,20,1,u\nb,3,20,1,v\nc,4,20,1,v";
    let with = |settings: &str| site(&nodes(4, 1), jobs).setting("slurm.bf_interval = 10").setting(settings).starts();
    assert_eq!(with("")[2..], [10.0, 10.0, 10.0]);
    assert_eq!(with("slurm.bf_max_job_test = 3")[2..], [10.0, 10.0, 20.0]);
    assert_eq!(with("slurm.bf_max_job_start = 1")[2..], [10.0, 20.0, 30.0]);
    // `wide` is the one job of its user that is tried.
    assert_eq!(with("slurm.bf_max_job_user = 1")[2..], [150.0, 10.0, 20.0]);
    assert_eq!(with("slurm.bf_max_job_part = 2")[2..], [10.0, 20.0, 30.0]);
}

#[test]
fn a_start_is_planned_after_a_whole_batch_of_ends() {
    // `wide` would have room at 100. Ends count in batches, the first up to 120 + 30 here.
    let with = |second_end: u32| {
        let jobs = format!("id,submit,runtime,cores\na,0,100,1\nb,0,{second_end},1\nwide,1,10,2\nfiller,2,110,1");
        site(&nodes(3, 1), &jobs).starts()[2..].to_vec()
    };
    assert_eq!(with(150), [112.0, 2.0]);
    assert_eq!(with(151), [100.0, 110.0]);
}

#[test]
fn the_lightest_nodes_are_taken_first() {
    let conf = "NodeName=n[1-2] Weight=9\nNodeName=n3 Weight=2\nNodeName=n4 Weight=5\nPartitionName=all Nodes=ALL";
    assert_eq!(placed(&site(conf, "id,submit,runtime\na,0,9\nb,1,9\nc,2,9")), ["n3", "n4", "n1"]);
}

#[test]
fn a_job_takes_the_tightest_run_of_nodes_and_the_fullest_node() {
    // At 10, n1 to n3 are free, and n5 and n6.
    let jobs = "id,submit,runtime,nodes,cores\na,0,5,3,3\nb,0,99,1,1\npair,10,9,2,2";
    assert_eq!(placed(&site(&nodes(6, 1), jobs))[2], "n5..n6");
    // At 10, n1 has four free cores and n2 has two.
    let jobs = "id,submit,runtime,nodes,cores\na,0,5,1,4\nb,0,99,1,2\nsmall,10,9,1,1";
    assert_eq!(placed(&site(&nodes(2, 4), jobs))[2], "n2");
    assert_eq!(placed(&site(&nodes(2, 4), jobs).setting("slurm.partition.all.LLN = true"))[2], "n1");
}

#[test]
fn a_requeued_job_waits_for_its_credential_to_expire() {
    let with = |conf: &str| {
        let lab = site(&format!("{conf}\n{}", nodes(2, 1)), "id,runtime\na,100");
        let lab = lab.and("outages.csv", "node,start,end\nn1,40,500").setting("failures.file = 'outages.csv'");
        lab.run();
        lab.attempts()
    };
    assert_eq!(with(""), ["a n1 0-40 failed", "a n2 161-261 completed"]);
    assert_eq!(with("AuthInfo=cred_expire=10")[1], "a n2 51-151 completed");
}

/// Starts in seconds after [`EPOCH`].
fn logged_starts(lab: &Lab) -> Vec<f64> {
    lab.starts().into_iter().map(|start| start - f64::from(EPOCH)).collect()
}

#[test]
fn no_job_overlaps_a_reservation_that_it_does_not_name() {
    let reservation = format!("Name|TimeStart|TimeEnd|NodeName\nfirmware|{}|{}|n[1-2]", EPOCH + 100, EPOCH + 400);
    let jobs = "1|0|0|10|00:02:00|COMPLETED|1|1|n1\n2|5|5|15|00:01:00|COMPLETED|1|1|n2";
    let lab = logged_site(&nodes(2, 1), jobs).and("site/reservations.psv", &reservation);
    assert_eq!(logged_starts(&lab), [400.0, 5.0]);

    let jobs = format!("id,submit,runtime,reservation\nown,{EPOCH},10,firmware");
    let lab = site(&nodes(2, 1), &jobs).and("site/reservations.psv", &reservation);
    let lab = lab.setting("workload.columns.submit = { name = 'submit', unit = 'unix' }");
    assert_eq!(logged_starts(&lab), [100.0]);
}

#[test]
fn a_job_that_was_cancelled_while_waiting_held_others_up_until_then() {
    let jobs = "1|0|0|500|00:10:00|COMPLETED|1|1|n1
        2|10|None|200|00:10:00|CANCELLED by 7|2|2|None assigned
        3|20|200|300|00:10:00|COMPLETED|1|1|n2";
    assert_eq!(logged_starts(&logged_site(&nodes(2, 1), jobs)), [0.0, 200.0]);
}

#[test]
fn a_job_that_ended_at_once_held_others_up_until_it_could_start() {
    let jobs = "1|0|0|500|00:10:00|COMPLETED|1|1|n1
        2|10|50|50|00:10:00|FAILED|2|2|n[1-2]
        3|20|50|150|00:10:00|COMPLETED|1|1|n2";
    assert_eq!(logged_starts(&logged_site(&nodes(2, 1), jobs)), [0.0, 500.0]);
}

#[test]
fn the_jobs_that_run_as_the_window_opens_are_running_on_their_nodes() {
    // Job 1 was submitted first, but still waited as the window opened.
    let jobs = "1|0|2000|2100|01:00:00|COMPLETED|2|2|n[1-2]
        2|10|900|1500|01:00:00|COMPLETED|2|2|n[2-3]
        3|1100|2100|2200|01:00:00|COMPLETED|3|3|n[1-3]";
    let lab = logged_site(&nodes(3, 1), jobs).and("site/window.txt", &format!("Since={}", EPOCH + 1000));
    assert_eq!(logged_starts(&lab), [900.0, 1500.0, 1600.0]);
    assert_eq!(placed(&lab)[0], "n2..n3");
    // Jobs 1 and 3 each wait 500 s within the window.
    lab.table("runs")[0].has("wait_mean_s=500");
}

#[test]
fn a_reservation_of_some_cores_takes_only_so_many_and_a_flexible_one_binds_no_job() {
    let reservation = |flags: &str, cpus: u32| {
        format!("Name|TimeStart|TimeEnd|NodeName|Flags|TRES\nr|{EPOCH}|{}|n[1-2]|{flags}|cpu={cpus}", EPOCH + 400)
    };
    let jobs = "1|0|0|10|00:02:00|COMPLETED|1|4|n1\n2|0|0|10|00:02:00|COMPLETED|1|4|n2";
    let with =
        |cpus| logged_starts(&logged_site(&nodes(2, 4), jobs).and("site/reservations.psv", &reservation("", cpus)));
    assert_eq!([1, 4, 8].map(with), [[0.0, 0.0], [0.0, 10.0], [400.0, 400.0]]);

    let jobs = format!("id,submit,runtime,cores,reservation\nown,{EPOCH},10,12,r");
    let with = |flags| {
        let lab = site(&nodes(3, 4), &jobs).and("site/reservations.psv", &reservation(flags, 8));
        logged_starts(&lab.setting("workload.columns.submit = { name = 'submit', unit = 'unix' }"))
    };
    assert_eq!(["FLEX", ""].map(with), [[0.0], [400.0]]);
}

#[test]
fn a_job_that_was_still_running_holds_its_nodes_for_as_long_as_it_had_run() {
    let jobs = format!(
        "JobID|Submit|Start|End|ElapsedRaw|State|NNodes|NCPUS|NodeList\n1|{EPOCH}|{EPOCH}|Unknown|500|RUNNING|1|1|n1\n\
        2|{0}|{0}|{1}|50|COMPLETED|1|1|n1",
        EPOCH + 10,
        EPOCH + 60
    );
    assert_eq!(logged_starts(&logged_site(&nodes(1, 1), "").and("site/jobs.psv", &jobs)), [0.0, 500.0]);
}

#[test]
fn a_node_that_was_out_throughout_is_out_in_every_trial() {
    let jobs = "1|0|0|100|00:02:00|COMPLETED|1|1|n1\n2|0|100|200|00:02:00|COMPLETED|1|1|n1";
    let events = format!("NodeName|TimeStart|TimeEnd|State|Reason\nn2|{}|Unknown|DRAIN|broken", EPOCH - 9000);
    let runs = logged_site(&nodes(2, 1), jobs).and("site/events.psv", &events).setting("trials = 20").run();
    runs.iter().for_each(|run| run.has("wait_mean_s=50 down_core_s=200"));
}
