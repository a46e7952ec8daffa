//! Storage, replication, heartbeats, load and managers, on cases worked out on paper.

use crate::support::{Lab, assert_near, numbers, texts};

const ONE_JOB: &str = "id,runtime\na,100";
const EVERY_30: &str =
    "checkpointing.cost = 5\ncheckpointing.restart = 10\npolicies.checkpoint = { name = 'fixed', interval = 30 }";
const HEARTBEAT: &str = "executors = { heartbeat = 5, timeout = 15 }";

fn lab(settings: &[&str], jobs: &str, outages: &str) -> Lab {
    Lab::with(
        &settings.join("\n"),
        jobs,
        &if outages.is_empty() { String::new() } else { format!("node,start,end\n{outages}") },
    )
}

#[test]
fn a_silent_node_holds_its_job_until_the_timeout() {
    // The last beat is at 20. Node 1's core is held for nothing from 22 to 35.
    let lab = lab(&["platform.nodes = 3", HEARTBEAT], "id,runtime,cores\na,100,2", "0,22,500");
    lab.run()[0].has("makespan_s=135 lost_core_s=57 down_core_s=113 idle_core_s=35");
    assert_eq!(lab.attempts(), ["a 0..1 0-35 failed", "a 1..2 35-135 completed"]);
    assert_eq!(numbers(&lab.table("attempts"), "stop_s"), [22.0, 135.0]);
}

#[test]
fn work_is_sent_to_a_node_that_is_dead_but_not_yet_noticed() {
    let lab = lab(&["platform.nodes = 2", HEARTBEAT], "id,submit,runtime\na,0,1\nb,12,10", "0,11,500");
    lab.run()[0].has("interruptions=1 lost_core_s=0 down_core_s=24");
    assert_eq!(lab.attempts(), ["a 0 0-1 completed", "b 0 12-25 failed", "b 1 25-35 completed"]);
}

#[test]
fn a_node_that_comes_back_before_the_timeout_reports_its_loss() {
    let lab = lab(&["platform.nodes = 1", HEARTBEAT], ONE_JOB, "0,22,24");
    lab.run();
    assert_eq!(lab.attempts(), ["a 0 0-24 failed", "a 0 24-124 completed"]);
}

#[test]
fn a_node_that_leaves_is_known_at_once_and_one_that_drains_finishes_its_job() {
    let outages = "node,start,end,kind\n0,22,500,leave\n1,30,200,drain\n2,0,150,leave";
    let lab = Lab::with(
        &format!("platform.nodes = 3\n{HEARTBEAT}\npolicies.checkpoint = 'young'"),
        "id,submit,runtime\na,0,100\nb,125,10",
        outages,
    );
    // Neither is a failure, so the formula has nothing to go by. Node 1 is down only once it is empty.
    lab.run()[0].has("checkpoints=0 down_core_s=326 idle_core_s=22");
    assert_eq!(lab.attempts(), ["a 0 0-22 node-left", "a 1 22-122 completed", "b 2 150-160 completed"]);
}

#[test]
fn only_nodes_that_are_not_dedicated_poll_and_leave() {
    let settings = ["platform = { nodes = 2, dedicated = 0.5 }", "executors = { poll = 10, present = 20, absent = 7 }"];
    let lab = lab(&settings, "id,submit,runtime\na,3,100\nb,3,15", "");
    // Node 1 fetches `b` at 10, leaves at 23, joins at 30, and polls at once.
    lab.run()[0].has("transfer_core_s=7 lost_core_s=13");
    assert_eq!(lab.attempts(), ["a 0 3-103 completed", "b 1 3-23 node-left", "b 1 30-45 completed"]);
}

#[test]
fn load_changes_a_running_job_and_the_interval_stays_time_spent_computing() {
    let load = "node,time,cpu_available\n0,10,50%\n0,50,0\n0,60,1";
    let lab = lab(&["platform.nodes = 1\nload.file = 'load.csv'", EVERY_30], ONE_JOB, "0,72,72").and("load.csv", load);
    // 20 is saved at 35. By 72 it has computed for 15 + 12 more and stood for 10, all lost.
    lab.run()[0].has("lost_core_s=37 useful_core_s=110 checkpoints=3 makespan_s=172");
}

#[test]
fn a_job_that_load_stops_for_good_is_unfinished() {
    let lab = lab(&["platform.nodes = 1\nload.file = 'load.csv'"], ONE_JOB, "")
        .and("load.csv", "node,time,cpu_available\n0,10,0");
    lab.run()[0].has("jobs_unfinished=1 lost_core_s=10 interruptions=0");
    assert_eq!(lab.attempts(), ["a 0 0-10 stalled"]);
}

#[test]
fn seeded_load_has_its_mean_and_spares_dedicated_nodes() {
    let settings = "trials = 1\nplatform = { nodes = 2, dedicated = 0.5 }\nload = { cpu_available = { distribution = 'uniform', min = 0.2, max = 0.8 }, period = 1 }";
    let lab = lab(&[settings], "id,runtime\na,5000\nb,5000", "");
    lab.run();
    assert_eq!(lab.jobs("finish_s")[0], 5000.0);
    assert_near(lab.jobs("finish_s")[1], 10_000.0, 150.0);
}

#[test]
fn available_cpu_takes_the_most_cycles_and_priority_any_free_node() {
    let settings = "trials = 300\nplatform.file = 'nodes.csv'\nload.file = 'load.csv'\npolicies.scheduler = ['available-cpu', 'priority', 'random']";
    let lab = lab(&[settings], "id,runtime,priority\nlow,6,0\nhigh,60,1", "mid,100,100")
        .and("nodes.csv", "name,speed\nfast,4\nmid,3\nslow,2")
        .and("load.csv", "node,time,cpu_available\nfast,0,0.25");
    lab.run();
    let attempts = lab.attempts();
    assert_eq!(attempts[..2], ["low slow 0-3 completed", "high mid 0-20 completed"]);
    for drawn in attempts[600..].chunks(600) {
        for node in ["fast", "mid", "slow"] {
            assert_near(
                drawn.iter().filter(|attempt| attempt.starts_with(&format!("high {node}"))).count() as f64,
                100.0,
                30.0,
            );
        }
    }
}

#[test]
fn priority_goes_first_also_after_a_failure() {
    let lab = lab(
        &["trials = 1\nplatform.nodes = 1\npolicies.scheduler = ['priority', 'available-cpu', 'random']"],
        "id,submit,runtime,priority\na,0,10,0\nb,1,10,5",
        "0,4,6",
    );
    lab.run();
    assert_eq!(lab.jobs("finish_s"), [26.0, 16.0, 26.0, 16.0, 16.0, 26.0]);
}

#[test]
fn admission_waits_for_free_cpu_and_memory() {
    let settings = "platform.nodes = 2\nload.file = 'load.csv'\npolicies.scheduler = { name = ['fcfs', 'finish-time', 'heft'], min_cpu = 0.7, min_memory = 0.5 }";
    let load = "node,time,cpu_available,memory_available\n0,0,1,0.4\n1,0,0.6,1\n0,30,,0.5\n0,35,,0";
    let lab = lab(&[settings], "id,runtime\na,10", "").and("load.csv", load);
    lab.run().iter().for_each(|run| run.has("idle_core_s=70 down_core_s=0"));
    assert_eq!(lab.attempts(), ["a 0 30-40 completed"; 3]);
}

#[test]
fn input_and_output_are_staged_on_each_attempt() {
    let lab = lab(
        &["platform = { nodes = 1, bandwidth = '1 kB/s' }"],
        "id,runtime,input_bytes,output_bytes\na,100,4 kB,10000",
        "0,110,110",
    );
    // It fails while sending its output.
    lab.run()[0].has("transfer_core_s=24 lost_core_s=100 makespan_s=224");
}

#[test]
fn a_job_checkpoints_only_at_its_own_points() {
    let lab = lab(&["platform.nodes = 1", EVERY_30], "id,runtime,checkpoint_points\na,100,10 40 50% 75", "0,78,78");
    // It saves at 40, and fails 2 short of 75. Then it saves at 75.
    lab.run()[0].has("lost_core_s=33 checkpoints=2 makespan_s=153");
}

#[test]
fn checkpoints_cost_their_size_over_the_bandwidth() {
    let settings = "platform.nodes = 2\ncheckpointing = { bandwidth = '1 GB/s', bytes_per_core = '1 GB' }\npolicies.checkpoint = { name = 'fixed', interval = 60 }";
    let lab = lab(&[settings], "id,runtime,state_bytes\na,100,8 GB\nb,100,", "0,70,70");
    lab.run()[0].has("checkpoint_core_s=9 restart_core_s=8 stored_peak_bytes=9e9 makespan_s=118");
}

#[test]
fn incremental_checkpoints_are_cheaper_to_write_and_dearer_to_restore() {
    let settings = "platform.nodes = 1\ncheckpointing = { cost = 10, incremental = 0.2, full_every = 3 }\npolicies.checkpoint = { name = 'fixed', interval = 10 }";
    let lab = lab(&[settings], "id,runtime,state_bytes\na,80,1000", "0,45,45");
    // Commits at 20, 32 and 44. The restart reads 1.4 states, and four more follow: 10 + 2 + 2 + 10.
    lab.run()[0].has("checkpoint_core_s=38 restart_core_s=14 lost_core_s=1 stored_peak_bytes=1400 makespan_s=133");
}

#[test]
fn purging_and_replicas_decide_the_peak_bytes() {
    let storage = "policies.storage = [{ name = 'repository', purge = [true, false] }, { name = 'replicated', copies = 2, overhead = 0.5, purge = [true, false] }]";
    let runs = lab(
        &["platform.nodes = 3", EVERY_30, storage],
        "id,submit,runtime,state_bytes\na,0,100,1000\nb,200,40,1500",
        "",
    )
    .run();
    assert_eq!(numbers(&runs, "stored_peak_bytes"), [1500.0, 3000.0, 4500.0, 9000.0]);
    assert_eq!(numbers(&runs, "checkpoint_core_s"), [20.0, 20.0, 40.0, 40.0]);
}

const STORAGES: &str = "policies.storage = ['repository', { name = 'replicated', copies = 1, overhead = 0 }]";

#[test]
fn with_the_repository_down_at_recovery_only_a_replica_saves_the_work() {
    let lab = lab(&["platform.nodes = 2", EVERY_30, STORAGES], ONE_JOB, "0,50,500\nrepository,45,60");
    let runs = lab.run();
    runs[0].has("lost_core_s=45 restart_core_s=0 makespan_s=165");
    runs[1].has("lost_core_s=15 restart_core_s=10 makespan_s=140");
    assert_eq!(texts(&lab.table("attempts"), "resumed_from"), ["", "", "", "1"]);
}

#[test]
fn a_replica_on_a_node_that_is_down_or_was_down_is_out_of_reach() {
    for holder_down in ["1,40,500", "1,30,40"] {
        let runs = lab(
            &["platform.nodes = 3", EVERY_30, STORAGES],
            ONE_JOB,
            &format!("0,50,500\nrepository,45,60\n{holder_down}"),
        )
        .run();
        runs[1].has("lost_core_s=45 makespan_s=165");
    }
}

#[test]
fn a_checkpoint_written_while_the_repository_is_down_counts_only_with_a_replica() {
    let runs = lab(&["platform.nodes = 2", EVERY_30, STORAGES], ONE_JOB, "repository,60,75\n0,80,80").run();
    runs[0].has("lost_core_s=40 checkpoints=3 checkpoint_core_s=20");
    runs[1].has("lost_core_s=10 checkpoints=3 checkpoint_core_s=15");
}

#[test]
fn recovery_reads_the_most_reliable_replica() {
    // Node 1 fails `b` once and then completes it; node 2 completes `c`.
    let settings = ["platform.nodes = 3\npolicies.storage = { name = 'replicated', overhead = 0 }", EVERY_30];
    let lab = lab(&settings, "id,runtime\na,100\nb,5\nc,5", "1,2,2\n0,50,500\nrepository,45,60");
    lab.run();
    assert_eq!(texts(&lab.table("attempts"), "resumed_from").pop(), Some("2"));
}

#[test]
fn failure_rate_checkpoints_follow_each_nodes_record() {
    // Node 0 has failed 1 of 2 attempts, node 1 has failed 1 of 4, and node 2 has no history: the mean is 3/8.
    let jobs = "id,submit,runtime\na,0,9\nb,0,3\nc,5,2\nd,8,1\nx,20,1000\ny,20,1000\nz,20,1000";
    let settings =
        "platform.nodes = 3\ncheckpointing.cost = 0\npolicies.checkpoint = { name = 'failure-rate', unit = 60 }";
    let lab = lab(&[settings], jobs, "0,1,1\n1,1,1");
    lab.run();
    // 8.33 segments round up, 4.17 down, and 6.25 up.
    assert_eq!(numbers(&lab.table("attempts"), "checkpoints")[6..], [8.0, 3.0, 6.0]);
}

#[test]
fn a_warmup_teaches_the_fault_index_and_stays_out_of_the_metrics() {
    let settings = "warmup = [0, 1000]\nplatform.nodes = 1\ncheckpointing.cost = 0\npolicies.checkpoint = { name = 'failure-rate', unit = 60 }";
    let runs = lab(&[settings], "id,submit,runtime\na,1000,600", "0,100,100").run();
    // In the warm-up the job fails at 100 and completes at 700, which makes a rate of 1/2.
    runs[0].has("warmup=0 checkpoints=0 makespan_s=600 interruptions=0");
    runs[1].has("warmup=1000 checkpoints=4 makespan_s=600 interruptions=0");
}

#[test]
fn finish_time_counts_the_backlog_and_response_time_does_not() {
    let settings = "trials = 1\nplatform.file = 'nodes.csv'\npolicies.scheduler = ['finish-time', 'response-time']";
    let lab = lab(&[settings], "id,runtime\na,30\nb,30\nc,30\nd,24", "fast,15,500")
        .and("nodes.csv", "name,speed\nslow,1\nfast,3");
    lab.run();
    // `c` ties at 30 and takes the lower node. When the fast node fails, its queue is placed again.
    let finish_time = [
        "a fast 0-10 completed",
        "c slow 0-30 completed",
        "b fast 10-15 failed",
        "b slow 30-60 completed",
        "d slow 60-84 completed",
    ];
    let response_time = [
        "a fast 0-10 completed",
        "b fast 10-15 failed",
        "b slow 15-45 completed",
        "c slow 45-75 completed",
        "d slow 75-99 completed",
    ];
    assert_eq!(lab.attempts(), [finish_time, response_time].concat());
}

#[test]
fn aco_passes_over_a_suspect_node_until_the_others_have_twice_its_load() {
    // Node 0 joins at once and fails the first job; node 1 joins later and completes one.
    let jobs = "id,submit,runtime\na,0,10\nx,100,50\ny,100,50\nz,100,50";
    let lab = Lab::with(
        "platform.nodes = 2\npolicies.scheduler = { name = 'aco', ants = 50 }",
        jobs,
        "node,start,end,kind\n1,0,5,leave\n0,5,50,failure",
    );
    lab.run();
    let expected = ["a 0 0-5 failed", "a 1 5-15 completed", "x 1 100-150 completed"];
    for run in lab.attempts().chunks(5) {
        assert_eq!(run[..3], expected);
        // `y` may go to either, as both would take 100 s by the chance of success; `z` then may not join it on node 0.
        assert!(run[3..].iter().filter(|attempt| attempt.contains(" 0 ")).count() <= 1, "{run:?}");
    }
}

#[test]
fn aco_spreads_load_over_equal_nodes() {
    let lab = Lab::new(&[(
        "e.toml",
        "platform = { nodes = 10, cores = 2 }\nworkload = { jobs = 200, runtime = 10 }\npolicies.scheduler = 'aco'",
    )]);
    assert!(numbers(&lab.run(), "makespan_s").iter().all(|makespan| (100.0..=110.0).contains(makespan)));
}

#[test]
fn schedulers_that_bind_to_one_node_are_skipped_for_wide_jobs() {
    let lab = lab(
        &["platform = { nodes = 2, cores = [1, 2] }\npolicies.scheduler = ['heft', 'easy']"],
        "id,runtime,cores\na,1,2",
        "",
    );
    assert_eq!(texts(&lab.run(), "scheduler"), ["easy", "heft", "easy"]);
    assert!(lab.ok(&["run", "e.toml", "--dry-run"]).stdout.contains("heft binds each job to one node"));
    assert!(String::from_utf8(lab.read("out/manifest.json")).unwrap().contains("\"reason\""));
    self::lab(&["platform.nodes = 2\npolicies.scheduler = 'aco'"], "id,runtime,cores\na,1,2", "")
        .refuses(&["nothing can run"]);
}

const TWIN: &str = "policies.replication = 'fixed'";

#[test]
fn of_two_copies_finishing_at_one_instant_the_main_one_wins() {
    let lab = lab(&["platform.nodes = 3", TWIN], "id,runtime,replicate\na,100,\nb,10,false", "");
    lab.run()[0].has("useful_core_s=110 redundant_core_s=100 extra_copies=1 jobs_completed=2");
    assert_eq!(lab.attempts(), ["a 0 0-100 completed", "a 2 0-100 cancelled", "b 1 0-10 completed"]);
}

#[test]
fn a_copy_fails_while_its_twin_runs_on_and_then_holds_its_place() {
    let lab = lab(&["platform.nodes = 2", TWIN], "id,submit,runtime\na,0,100\nb,50,10", "0,40,500");
    lab.run()[0].has("lost_core_s=40 redundant_core_s=0 interruptions=1");
    assert_eq!(lab.attempts(), ["a 0 0-40 failed", "a 1 0-100 completed", "b 1 100-110 completed"]);
}

#[test]
fn an_extra_copy_gives_way_to_a_main_copy_under_every_scheduler() {
    for scheduler in [
        "fcfs",
        "easy",
        "conservative",
        "priority",
        "available-cpu",
        "random",
        "finish-time",
        "heft",
        "cpop",
        "abifts",
        "icos",
    ] {
        let lab = lab(
            &[&format!("trials = 1\nplatform.nodes = 2\npolicies.scheduler = '{scheduler}'"), TWIN],
            "id,submit,runtime\na,0,100\nb,30,10",
            "",
        );
        lab.run()[0].has("wait_mean_s=0 redundant_core_s=30 makespan_s=100");
        assert_eq!(texts(&lab.table("attempts"), "outcome"), ["completed", "evicted", "completed"]);
    }
}

#[test]
fn copies_share_the_furthest_checkpoint_and_each_stretch_is_useful_once() {
    let settings = ["platform.file = 'nodes.csv'", EVERY_30, TWIN];
    let lab = lab(&settings, ONE_JOB, "fast,0,40").and("nodes.csv", "name,speed\nslow,1\nfast,5");
    // The copy starts from the main one's 30 at 40, and wins at 64. The main one has then computed for 59.
    lab.run()[0].has("makespan_s=64 useful_core_s=44 redundant_core_s=29 lost_core_s=0 restart_core_s=10");
}

#[test]
fn adaptive_replication_makes_a_second_copy_from_exactly_k() {
    let settings = "platform.nodes = 3\npolicies.replication = { name = 'adaptive', k = [0.5, 0.51] }";
    let lab = lab(&[settings], "id,submit,runtime,replicate\na,0,10,no\nb,50,10,yes", "0,1,1");
    assert_eq!(numbers(&lab.run(), "extra_copies"), [2.0, 1.0]);
}

#[test]
fn deadline_replication_rescues_jobs_from_slow_and_silent_nodes() {
    let settings = "platform.nodes = 5\nload.file = 'load.csv'\nexecutors.timeout = '1h'\npolicies.replication = ['none', 'deadline']";
    let lab = lab(&[settings], "id,runtime,deadline\nfine,100,100\nslow,100,250\nsilent,100,250", "2,7,")
        .and("load.csv", "node,time,cpu_available\n1,0,0.1");
    let runs = lab.run();
    runs[0].has("deadlines_missed=2 makespan_s=3705");
    runs[1].has("deadlines_missed=0 makespan_s=200 extra_copies=2 redundant_core_s=200 lost_core_s=7");
}

#[test]
fn a_share_of_the_nodes_fails_once() {
    let lab = Lab::new(&[(
        "e.toml",
        "platform.nodes = 100\nworkload = { jobs = 100, runtime = 1000 }\nfailures.share = [0.1, '25%']",
    )]);
    assert_eq!(numbers(&lab.run(), "interruptions"), [[10.0; 20], [25.0; 20]].concat());
}

const MANAGERS: &str = "policies.manager = ['restart', 'single', { name = 'standby', node = 1 }]";

#[test]
fn the_three_managers_under_one_failure() {
    let jobs = "id,submit,runtime\na,0,100\nb,0,55\nc,0,10\nlate,90,1";
    let lab = lab(&["platform.nodes = 2", EVERY_30, HEARTBEAT, MANAGERS], jobs, "manager,52,80");
    let runs = lab.run();
    runs[0].has("interruptions=2 lost_core_s=34");
    runs[1].has("jobs_failed=3 jobs_completed=1 lost_core_s=94");
    runs[2].has("interruptions=0 lost_core_s=0");
    // The standby takes over at 65, five seconds after `b` has freed a core.
    assert_eq!(
        lab.jobs("finish_s"),
        [[170.0, 115.0, 125.0, 126.0], [-1.0, -1.0, -1.0, 91.0], [115.0, 60.0, 75.0, 91.0]].concat()
    );
}

#[test]
fn the_standbys_own_node_can_fail() {
    let settings = ["platform.nodes = 2\npolicies.manager = { name = 'standby', node = 1 }", HEARTBEAT];
    // While it is in charge; it is back at 60 and in charge again at 75.
    let acting = lab(&settings, ONE_JOB, "manager,10,500\n1,50,60");
    acting.run();
    assert_eq!(acting.attempts(), ["a 0 0-50 manager-failed", "a 0 75-175 completed"]);
    // Before it is needed, and then to no effect.
    let early = lab(&settings, ONE_JOB, "manager,10,30\n1,5,500");
    early.run();
    assert_eq!(early.attempts(), ["a 0 0-10 manager-failed", "a 0 30-130 completed"]);
    lab(&settings, ONE_JOB, "manager,10,30\n1,40,50").run()[0].has("makespan_s=100");
}

#[test]
fn the_services_can_fail_by_a_model() {
    let settings = "platform.nodes = 1\nfailures.manager = { uptime = 80, downtime = 5 }\nfailures.repository = { uptime = 60, downtime = 20 }";
    // The second checkpoint, at 70, is written in vain, and the manager fails at 80 and again at a commit.
    lab(&[settings, EVERY_30], ONE_JOB, "").run()[0].has("interruptions=2 lost_core_s=40 makespan_s=190");
}

#[test]
fn nodes_that_come_back_take_their_share_of_the_queues() {
    let outages: String = (0..8).map(|node| format!("{node},10,{}\n", if node == 0 { 20 } else { 21 })).collect();
    let jobs: String = (0..80).map(|job| format!("{job},100\n")).collect();
    let runs = lab(
        &["trials = 1\nplatform.nodes = 8\npolicies.scheduler = ['finish-time', 'aco', 'heft', 'cpop', 'abifts']"],
        &format!("id,runtime\n{jobs}"),
        &outages,
    )
    .run();
    assert!(
        numbers(&runs, "makespan_s").iter().all(|makespan| (1021.0..=1121.0).contains(makespan)),
        "{:?}",
        numbers(&runs, "makespan_s")
    );
}

#[test]
fn copies_that_fail_together_count_once_towards_giving_up() {
    let outages: String = (0..30)
        .flat_map(|round| (0..4).map(move |node| format!("{node},{},{}\n", 10 * round + 5, 10 * round + 6)))
        .collect();
    lab(&["platform.nodes = 4\npolicies.replication = { name = 'fixed', copies = 3 }"], ONE_JOB, &outages).run()[0]
        .has("jobs_completed=1 interruptions=120 makespan_s=396");
}

#[test]
fn waiting_in_vain_for_repairs_does_not_replay_a_century_of_load() {
    let settings = "trials = 1\nplatform.nodes = 100\nload.cpu_available = { distribution = 'uniform', min = 0.5, max = 1 }\nfailures = { uptime = { distribution = 'exponential', mean = '30d' }, downtime = '10d' }";
    lab(&[settings], "id,runtime,cores\na,30d,100", "").run()[0].has("jobs_unfinished=1");
}
