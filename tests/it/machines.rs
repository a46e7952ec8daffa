//! Partitions, GPUs, memory, kinds of node and time limits, in cases worked by hand.

use crate::support::{Lab, assert_near, numbers, rows, says, texts};

/// With `easy` and no checkpoints, unless the `settings` say otherwise. Jobs with no ids are numbered.
fn site(nodes: &str, jobs: &str, outages: &str, settings: &str) -> Lab {
    let policies =
        if settings.contains("policies") { "" } else { "policies = { scheduler = 'easy', checkpoint = 'none' }" };
    let numbered = |(number, row)| if number == 0 { format!("id,{row}\n") } else { format!("{number},{row}\n") };
    let has_ids = jobs.starts_with("id,") || jobs.starts_with("JobID");
    let jobs: String = if has_ids { jobs.into() } else { jobs.lines().enumerate().map(numbered).collect() };
    Lab::with(&format!("platform.file = 'nodes.csv'\n{settings}\n{policies}"), &jobs, outages).and("nodes.csv", nodes)
}

fn starts(nodes: &str, jobs: &str) -> Vec<f64> {
    let lab = site(nodes, jobs, "", "");
    lab.run();
    lab.jobs("start_s")
}

#[test]
fn a_gpu_or_a_byte_of_memory_serves_one_job_at_a_time() {
    let node = "name,cores,gpus,memory\nn,8,4,16 GB\n";
    assert_eq!(starts(node, "runtime,cores,gpus\n10,1,3\n10,1,2\n10,1,1\n"), [0.0, 10.0, 0.0]);
    assert_eq!(starts(node, "runtime,cores,memory\n10,1,10 GB\n10,1,7 GB\n10,1,6 GB\n"), [0.0, 10.0, 0.0]);
    assert_eq!(starts(node, "runtime,cores,exclusive\n10,1,false\n10,1,true\n20,1,false\n"), [0.0, 10.0, 20.0]);
}

#[test]
fn backfilling_keeps_the_gpus_that_the_blocked_job_needs() {
    // There are cores to spare at 10 s. The third job would hold a GPU past then, and the fourth holds none.
    let jobs = "runtime,cores,gpus\n10,1,3\n10,1,4\n30,1,1\n30,1,0\n";
    assert_eq!(starts("name,cores,gpus\nn,8,4\n", jobs), [0.0, 10.0, 20.0, 0.0]);
}

#[test]
fn a_job_keeps_to_its_partitions_and_its_constraint() {
    let nodes = "name,cores,partition,features\na1,1,a,old\na2,1,\"a,b\",new\nb1,1,b,new\n";
    let jobs = "id,runtime,partition,constraint\n1,10,a,new\n2,20,b,\n3,10,b,\n4,10,\"a,b\",old\n5,10,b,old\n";
    let lab = site(nodes, jobs, "", "");
    lab.run()[0].has("jobs_completed=4 jobs_rejected=1");
    assert_eq!(
        lab.attempts(),
        ["1 a2 0-10 completed", "2 b1 0-20 completed", "4 a1 0-10 completed", "3 a2 10-20 completed"]
    );
}

#[test]
fn each_partition_has_its_own_head_of_the_queue() {
    let (nodes, jobs) =
        ("name,cores,partition\na,2,a\nb,1,b\n", "runtime,cores,partition\n10,1,a\n10,2,a\n5,1,a\n10,1,b\n");
    let lab = site(nodes, jobs, "", "policies = { scheduler = 'fcfs', checkpoint = 'none' }");
    lab.run();
    assert_eq!(lab.jobs("start_s"), [0.0, 10.0, 20.0, 0.0]);
}

#[test]
fn gpus_and_partitions_have_ledgers_of_their_own() {
    // The GPU job loses 4 s, waits 6 s for its node, and ends at 20 s.
    let nodes = "name,cores,gpus,partition\nc,4,0,cpu\ng,4,4,gpu\n";
    let lab = site(nodes, "runtime,cores,gpus,partition\n10,2,3,gpu\n8,4,0,cpu\n", "node,start,end\ng,4,10\n", "");
    lab.run()[0].has("makespan_s=20 useful_gpu_s=30 lost_gpu_s=12 waste_gpu_s=12 down_gpu_s=24 idle_gpu_s=14");
    let partitions = lab.table("partitions");
    partitions[0].has("partition=cpu useful_core_s=32 lost_core_s=0 turnaround_mean_s=8");
    partitions[1].has("partition=gpu useful_core_s=20 lost_core_s=8 lost_gpu_s=12 turnaround_mean_s=20");
    lab.ok(&["verify", "out"]);
}

const SACCT: &str = "JobID|Partition|Submit|Start|End|ElapsedRaw|Timelimit|State|NNodes|NCPUS|NodeList";

/// Three jobs of `gpu` that ran on g1 one after another, with a last column of this name and cell.
fn logged_in_turn(column: &str, cell: &str, sinfo: &str) -> Lab {
    let job = |hour| {
        let (start, end) = (format!("2026-01-01T0{hour}:00:00"), format!("2026-01-01T0{}:00:00", hour + 1));
        format!("{hour}1|gpu|2026-01-01T00:00:00|{start}|{end}|3600|02:00:00|COMPLETED|1|16|g1|{cell}\n")
    };
    site(sinfo, &format!("{SACCT}|{column}\n{}", (0..3).map(job).collect::<String>()), "", "")
}

#[test]
fn slurm_s_ways_of_stating_gpus_and_memory_all_bind() {
    let sinfo = "NODELIST CPUS MEMORY GRES AVAIL_FEATURES PARTITION\nc1 64 8192 (null) (null) cpu*\ng1 64 8192 gpu:a100:8(S:0-1) big gpu\n";
    let bare = "NODELIST CPUS PARTITION\nc1 64 cpu*\ng1 64 gpu\n";
    for (column, cell, sinfo) in [
        ("AllocTRES", "cpu=16,gres/gpu=8,node=1", bare),
        ("AllocTRES", "cpu=16,gres/gpu:a100=5,node=1", sinfo),
        ("AllocTRES", "cpu=16,mem=5G,node=1", sinfo),
        ("ReqTRES", "cpu=16,gres/gpu=5,node=1", sinfo),
        ("ReqGRES", "gpu:a100:5", sinfo),
        ("ReqGRES", "PER_NODE:gpu:5", sinfo),
        ("ReqMem", "257Mc", sinfo),
        ("ReqMem", "5Gn", sinfo),
    ] {
        let lab = logged_in_turn(column, cell, sinfo);
        lab.run()[0].has("makespan_s=10800");
        assert_eq!(texts(&lab.table("attempts"), "nodes"), ["g1"; 3], "{cell}");
    }
    logged_in_turn("AllocTRES", "cpu=16,gres/gpu=4,mem=4G,node=1", sinfo).run()[0].has("makespan_s=7200");
}

#[test]
fn gpus_that_only_the_log_shows_are_inferred_and_said_to_be() {
    let lab =
        logged_in_turn("AllocTRES", "cpu=16,gres/gpu=8,node=1", "NODELIST CPUS PARTITION\nc1 64 cpu*\ng1 64 gpu\n");
    let output = lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
    says(&(output.stdout + &output.stderr), &["the platform states no GPUs, so it has the 8 GPUs on 1 node"]);
}

/// A log of 100 days in which c1 to c4 fail 5 times each and g1 to g4 20 times each, for no time.
fn unlike_failures() -> String {
    let line = |node: String, day: i64| {
        let time = jiff::Timestamp::from_second(1_767_225_600 + day * 86_400).unwrap();
        format!("{node},{time},{time}\n")
    };
    let cpu = (0..20).map(|count| line(format!("c{}", 1 + count % 4), 5 * count));
    let gpu = (0..80).map(|count| line(format!("g{}", 1 + count % 4), 21 + count));
    "node,start,end\n".to_owned() + &cpu.chain(gpu).collect::<String>()
}

fn nodes(gpu_nodes: u32) -> String {
    let cpu = (1..=4).map(|number| format!("c{number},1,0,cpu\n"));
    let gpu = (1..=gpu_nodes).map(|number| format!("g{number},1,8,gpu\n"));
    "name,cores,gpus,partition\n".to_owned() + &cpu.chain(gpu).collect::<String>()
}

#[test]
fn each_kind_of_node_gets_the_interval_of_its_own_failure_rate() {
    // Young's interval for a cost of 54 s is 13,661 s at an MTBF of 20 days, and half that at 5.
    let settings = "trials = 1\ncheckpointing.cost = 54\npolicies = { scheduler = 'easy', checkpoint = 'young' }";
    let jobs = "submit,runtime,partition\n0,0,cpu\n1,50000,cpu\n1,50000,gpu\n";
    let lab = site(&nodes(4), jobs, &unlike_failures(), settings);
    let output = lab.ok(&["run", "e.toml", "--out", "out", "--detail", "attempts", "--no-report"]);
    assert_eq!(numbers(&lab.table("attempts"), "checkpoints"), [0.0, 3.0, 7.0]);
    says(
        &(output.stdout + &output.stderr),
        &[
            "MTBF 20 d on the 4 nodes like `c1`",
            "MTBF 5 d on the 4 nodes like `g1`",
            "only 20 failures on the 4 nodes like `c1`",
        ],
    );
}

#[test]
fn added_nodes_fail_as_often_as_their_kind() {
    // Ten GPU nodes at an MTBF of 5 days interrupt their jobs twice a day.
    let settings = "trials = 40\nfailures.nodes = 8\ncheckpointing.cost = 0\n\
        policies = { scheduler = 'easy', checkpoint = { name = 'fixed', interval = '1m' } }";
    let lab =
        site(&nodes(10), &format!("runtime,partition\n{}", "100d,gpu\n".repeat(10)), &unlike_failures(), settings);
    let interruptions = numbers(&lab.run(), "interruptions");
    assert_near(interruptions.iter().sum::<f64>() / 40.0, 200.0, 12.0);
}

#[test]
fn a_time_limit_counts_checkpoints_and_begins_anew_with_each_attempt() {
    let settings = "workload.overrun = 'kill'\ncheckpointing = { cost = 2, restart = 1 }\n\
        policies = { scheduler = 'easy', checkpoint = { name = 'fixed', interval = 10 } }";
    let jobs = "id,runtime,estimate\nlate,25,28\njust,25,29\nagain,25,20\nfree,25,\n";
    let lab = site("name,cores\na,1\nb,1\nc,1\nd,1\n", jobs, "node,start,end\nc,15,15\n", settings);
    lab.run()[0].has("jobs_completed=3 jobs_failed=1 interruptions=1 lost_core_s=27");
    let expected = [
        "late a 0-28 timed-out",
        "just b 0-29 completed",
        "again c 0-15 failed",
        "free d 0-29 completed",
        "again c 15-33 completed",
    ];
    assert_eq!(lab.attempts(), expected);
}

#[test]
fn jobs_cannot_be_killed_at_limits_that_nobody_stated() {
    site("name,cores\na,1\n", "runtime\n10\n", "", "workload.overrun = 'kill'").refuses(&["no time limits"]);
    let lab = site("name,cores\na,1\n", "runtime\n10\n", "", "workload.overrun = 'kill'\nworkload.estimates = 0.5");
    lab.run()[0].has("jobs_failed=1 lost_core_s=5");
}

#[test]
fn a_converted_log_keeps_what_jobs_asked_for_and_whose_they_were() {
    let cells = "cpu=16,gres/gpu=8,mem=2G,node=1|big&ib|ada|physics|high";
    let lab = logged_in_turn("AllocTRES|Constraints|User|Account|QOS", cells, "");
    lab.ok(&["convert", "jobs.csv", "-o", "once.csv"]);
    lab.ok(&["convert", "once.csv", "-o", "twice.csv"]);
    rows(&lab.read("twice.csv"))[0].has("gpus=8 memory=2147483648 constraint=big&ib user=ada account=physics qos=high");
}

#[test]
fn jobs_that_overfill_a_node_s_cores_prove_no_more_gpus_together() {
    let job = |id| format!("{id}|gpu|1767225600|1767225600|1767229200|3600|02:00:00|COMPLETED|1|16|g1|gres/gpu=2\n");
    let log = format!("{SACCT}|AllocTRES\n{}", (1..=3).map(job).collect::<String>());
    for (cores, gpus) in [(48, "the 6 GPUs"), (32, "the 2 GPUs")] {
        let lab = site(&format!("NODELIST CPUS PARTITION\ng1 {cores} gpu\n"), &log, "", "");
        let output = lab.ok(&["run", "e.toml", "--dry-run"]);
        says(&(output.stdout + &output.stderr), &[gpus]);
    }
}

#[test]
fn a_partition_replayed_alone_keeps_its_added_nodes() {
    // Of the 9 logged nodes, c5 never failed. g5 is the one that was added.
    let nodes = nodes(5).replace("g1,", "c5,1,0,cpu\ng1,");
    let lab = site(
        &nodes,
        "runtime,partition\n1d,gpu\n",
        &unlike_failures(),
        "failures.nodes = 9\nworkload.partition = 'gpu'",
    );
    let output = lab.ok(&["run", "e.toml", "--dry-run"]);
    says(&(output.stdout + &output.stderr), &["MTBF 5 d a node"]);
}

#[test]
fn a_job_that_may_be_spread_unevenly_does_not_show_memory_to_be_no_limit() {
    // At 4 GiB a CPU, the second job has one CPU beside the first's seven. The last two cannot share a node.
    let job = |id, start: i64, nodes, cores, list, memory| {
        format!(
            "{id}|p|1767225600|{}|{}|100|10:00|COMPLETED|{nodes}|{cores}|{list}|mem={memory}G\n",
            1_767_225_600 + start,
            1_767_225_700 + start
        )
    };
    let jobs = [
        job(1, 0, 1, 7, "c1", 28),
        job(2, 0, 2, 8, "c[1-2]", 32),
        job(3, 100, 1, 1, "c1", 30),
        job(4, 100, 1, 1, "c2", 30),
    ];
    let lab = site(
        "NODELIST CPUS MEMORY PARTITION\nc1 8 32768 p\nc2 8 32768 p\n",
        &format!("{SACCT}|AllocTRES\n{}", jobs.concat()),
        "",
        "",
    );
    let output = lab.ok(&["run", "e.toml", "--dry-run"]);
    assert!(!(output.stdout + &output.stderr).contains("memory"));
}

#[test]
fn a_partition_s_limit_binds_jobs_that_state_none_and_no_limit_binds_joined_attempts() {
    let lab = site(
        "name,cores,partition,time_limit\na,1,p,30\n",
        "runtime,partition\n90,p\n",
        "",
        "workload.overrun = 'kill'",
    );
    lab.run()[0].has("jobs_failed=1 makespan_s=30");

    let attempts = "1|p|1767225600|1767225600|1767228600|3000|01:00:00|REQUEUED|1|1|a\n\
        1|p|1767228600|1767228600|1767230600|2000|01:00:00|COMPLETED|1|1|a\n";
    let lab = site("name,cores\na,1\n", &format!("{SACCT}\n{attempts}"), "", "workload.overrun = 'kill'");
    lab.run()[0].has("jobs_completed=1 makespan_s=5000");
}

#[test]
fn pbs_s_ways_of_stating_gpus_and_memory_agree() {
    for asked in [
        "Resource_List.ngpus=4 Resource_List.mem=8gb",
        "Resource_List.ngpus=4 Resource_List.mem=1024mw",
        "Resource_List.select=2:ncpus=2:ngpus=2:mem=4gb",
        "Resource_List.select=ncpus=2:ngpus=3:mem=6gb+1:ncpus=2:ngpus=1:mem=2gb",
        "exec_gpus=a-gpu/0+a-gpu/1+b-gpu/0-1 Resource_List.pmem=2gb",
    ] {
        let times = "ctime=1767225600 start=1767225600 end=1767225700";
        let record =
            format!("01/01/2026 00:01:40;E;1.pbs;queue=q {times} exec_host=a/0*2+b/0*2 {asked} Exit_status=0\n");
        let lab = Lab::new(&[("pbs.log", &record)]);
        lab.ok(&["convert", "pbs.log", "-o", "jobs.csv"]);
        rows(&lab.read("jobs.csv"))[0].has("gpus=4 memory=8589934592");
    }
}

#[test]
fn a_list_of_gpus_that_was_cut_before_its_count_is_refused() {
    site("NODELIST CPUS GRES PARTITION\ng1 8 gpu:tesla_ gpu\n", "runtime\n1\n", "", "")
        .refuses(&["nodes.csv:2", "cut short"]);
}

#[test]
fn the_load_on_gpus_is_given_beside_that_on_cores() {
    // Three jobs of 100 s on all four GPUs arrive within 100 s.
    let lab =
        site("name,cores,gpus\nn,32,4\n", "submit,runtime,cores,gpus\n0,100,1,4\n50,100,1,4\n100,100,1,4\n", "", "");
    let output = lab.ok(&["run", "e.toml", "--dry-run"]);
    says(&(output.stdout + &output.stderr), &["300% of its GPUs"]);
}

#[test]
fn a_job_that_slurm_let_run_seconds_over_its_limit_is_not_killed() {
    let jobs = "JobID|Submit|Start|End|Timelimit|State|NCPUS\n\
        1|1700000000|1700000000|1700003625|01:00:00|COMPLETED|1\n2|1700000000|1700000000|1700003700|01:00:00|COMPLETED|1\n";
    let lab = site("name,cores\nn,2\n", jobs, "", "workload.overrun = 'kill'");
    lab.run()[0].has("jobs_completed=1 jobs_failed=1 useful_core_s=3625 lost_core_s=3600");
}

#[test]
fn bare_numbers_for_memory_beside_sizes_are_refused() {
    site("name,cores,memory\nn,2,64 GB\n", "runtime,memory\n10,40000\n", "", "")
        .refuses(&["no job asks for more than 40,000 bytes"]);
    site("name,cores,memory\nn,2,64000\n", "runtime,memory\n10,40 GB\n", "", "")
        .refuses(&["no node has more than 64,000 bytes"]);
    assert_eq!(starts("name,cores,memory\nn,2,64000\n", "runtime,memory\n10,40000\n10,40000\n"), [0.0, 10.0]);
}

#[test]
fn inspect_gives_gpus_and_memory() {
    let lab = site("name,cores,gpus,memory\nn,8,4,16 GiB\n", "runtime,gpus,memory\n1h,3,2 GiB\n2h,1,1 GiB\n", "", "");
    says(&lab.ok(&["inspect", "jobs.csv"]).stdout, &["used by 2 jobs, for 5 GPU-hours", "up to 2 GiB for a job"]);
    says(&lab.ok(&["inspect", "nodes.csv"]).stdout, &["1 of 8 cores + 4 GPUs + 16 GiB"]);
}

#[test]
fn a_partition_s_name_may_differ_in_case_and_any_other_slip_is_named() {
    let nodes = "name,cores,partition\nc,1,cpu\ng,1,gpu\n";
    assert_eq!(starts(nodes, "runtime,partition\n100,CPU\n100,CPU\n"), [0.0, 100.0]);
    let lab = site(nodes, "runtime,partition\n100,cpus\n100,cpus\n", "", "");
    says(&lab.ok(&["run", "e.toml", "--dry-run"]).stdout, &["lacks the partition of 2 jobs, such as `cpus`"]);
}

#[test]
fn a_partition_that_completes_no_job_has_no_winner() {
    let jobs = "runtime,partition,cores\n100,cpu,2\n100,gpu,1\n";
    let lab = site("name,cores,partition\nc,1,cpu\ng,1,gpu\n", jobs, "", "policies.scheduler = ['fcfs', 'easy']");
    says(&lab.ok(&["run", "e.toml"]).stdout, &["Partition `cpu`. No job completed"]);
}

#[test]
fn a_column_of_memory_may_be_given_a_unit() {
    let lab = site(
        "name,cores,memory\nn,2,1 GiB\n",
        "runtime,memory\n10,600\n10,600\n",
        "",
        "workload.columns.memory.unit = 'MiB'",
    );
    lab.run();
    assert_eq!(lab.jobs("start_s"), [0.0, 10.0]);
}
