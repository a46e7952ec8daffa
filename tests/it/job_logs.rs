//! No work that a log shows is dropped, doubled or stretched.

use crate::logs::{has, inspect, refused, sample};
use crate::support::{Lab, assert_near, numbers, says};
use serde_json::json;

#[test]
fn batsim_kills_a_job_at_its_wall_time() {
    let found = inspect(&sample("batsim-walltime.json"), &[]);
    has(&found, "core_seconds=10");
    assert_eq!(found["core_seconds_left_out"], json!({ "past the wall time": 990.0 }));
    has(
        &inspect(&sample("batsim-walltime.json").replace(r#""walltime":10"#, r#""walltime":-1"#), &[]),
        "core_seconds=1000",
    );
    has(&inspect(&sample("batsim-nb.json"), &[]), "core_seconds=40");
}

#[test]
fn the_parts_of_an_swf_job_are_one_job() {
    let both = sample("partial-runs.swf");
    has(&inspect(&both, &[]), "jobs=1 core_seconds=4000");
    let only_parts = both.replace("1 0 0 1000 4 -1 -1 4 2000 -1 1 1 1 -1 -1 -1 -1 -1\n", "");
    has(&inspect(&only_parts, &[]), "records=2 jobs=1 core_seconds=4000 max_runtime_s=1000");
    // 600 s on 4 cores and 400 s on 2.
    has(&inspect(&only_parts.replace("400 4", "400 2"), &[]), "jobs=1 core_seconds=3200 max_width=4");
}

#[test]
fn each_kind_of_accounting_record_gives_its_work() {
    for (name, facts) in [
        // 64 cores for 5 d and 2 h, and for another job's 2 h.
        ("resumed-after-requeue.psv", "jobs=2 core_seconds=28569600"),
        ("resized.psv", "jobs=1 core_seconds=52800 max_width=16"),
        ("resized-22.05.psv", "jobs=1 core_seconds=2306400"),
        ("id-reused.psv", "jobs=2 core_seconds=77400"),
        ("requeued-then-cancelled.psv", "jobs=3 core_seconds=7200"),
        ("suspended.psv", "jobs=3 core_seconds=7200"),
        ("cpus-in-tres.psv", "jobs=1 core_seconds=38400"),
        ("pbs-array-parent.log", "jobs=2 core_seconds=2400"),
        ("pbs-suspended.log", "jobs=1 core_seconds=2400"),
        ("pbs-start-zero.log", "jobs=2 core_seconds=3600"),
    ] {
        has(&inspect(&sample(name), &[]), facts);
    }
}

const HEADER: &str = "JobID|Partition|Submit|Start|End|ElapsedRaw|State|NNodes|NCPUS|NodeList\n";

/// The rows of a job on one core whose attempts take `seconds`, each beginning as the last ends.
fn requeued(id: usize, partition: &str, seconds: &[u32], last_state: &str) -> Vec<String> {
    let mut end = 1_700_000_000;
    let row = |(attempt, length): (usize, &u32)| {
        let state = if attempt + 1 < seconds.len() { "PREEMPTED" } else { last_state };
        end += length;
        format!("{id}|{partition}|{0}|{0}|{end}|{length}|{state}|1|1|n{id}\n", end - length)
    };
    seconds.iter().enumerate().map(row).collect()
}

#[test]
fn a_requeued_job_resumed_if_it_completed_sooner_than_it_could_have() {
    let earlier = "an earlier attempt of a requeued job";
    for (seconds, state, flags, work) in [
        ([500, 200], "COMPLETED", &[][..], 700),
        ([200, 500], "COMPLETED", &[], 500),
        ([360, 340], "COMPLETED", &[], 340),
        // An attempt that was cancelled shows nothing, but the job was at least as long as the other.
        ([500, 200], "CANCELLED", &[], 500),
        ([200, 500], "COMPLETED", &["--requeued", "resumed"], 700),
        ([500, 200], "COMPLETED", &["--requeued", "restarted"], 200),
    ] {
        let found = inspect(&format!("{HEADER}{}", requeued(1, "p", &seconds, state).concat()), flags);
        has(&found, &format!("jobs=1 core_seconds={work}"));
        assert_eq!(found["core_seconds_left_out"][earlier].as_f64().unwrap_or(0.0), f64::from(700 - work));
    }
    let jobs = format!("{HEADER}{}", requeued(1, "p", &[1800, 3600], "COMPLETED").concat());
    let lab = Lab::with("workload.requeued = ['resumed', 'restarted']", &jobs, "");
    assert_eq!(numbers(&lab.run(), "useful_core_s"), [5400.0, 3600.0]);
    says(
        &lab.ok(&["run", "--workload", "jobs.csv", "--dry-run"]).stdout,
        &["left out 0.5 core-hours, 33.3% of the log"],
    );
}

#[test]
fn where_most_of_a_partition_resumes_all_of_it_does() {
    let showing = (0..5).flat_map(|id| requeued(id, "gpu", &[500, 200], "COMPLETED"));
    let others = [requeued(5, "gpu", &[10, 30], "COMPLETED"), requeued(6, "cpu", &[1, 3], "COMPLETED")].concat();
    has(&inspect(&format!("{HEADER}{}", showing.chain(others).collect::<String>()), &[]), "jobs=7 core_seconds=3543");
}

#[test]
fn a_job_is_joined_across_files_that_overlap() {
    let rows = requeued(1, "p", &[500, 300, 200], "COMPLETED");
    let running = rows[1].replace("|1700000800|300|PREEMPTED", "|Unknown|100|RUNNING");
    let january = format!("{HEADER}{}{running}", rows[0]);
    let february = format!("{HEADER}{}{}", rows[1], rows[2]);
    let lab = Lab::new(&[("1", &january), ("2", &february)]);
    for files in [["1", "2", "2"], ["2", "1", "1"]] {
        let found = serde_json::from_str(&lab.ok(&[&["inspect", "--json"], &files[..]].concat()).stdout).unwrap();
        has(&found, "jobs=1 core_seconds=1000 first_submit=1700000000");
        assert_eq!(found["core_seconds_left_out"], json!({}));
    }
    assert_eq!(inspect(&january, &[])["core_seconds_left_out"], json!({ "not finished": 100.0 }));
}

#[test]
fn what_is_replayed_and_left_out_adds_up_to_the_log() {
    let mut random = rand_mt::Mt::new(14);
    let mut below = |bound: u32| random.next_u32() % bound;
    let states = ["COMPLETED", "FAILED", "REQUEUED", "NODE_FAIL", "RESIZING", "RUNNING", "CANCELLED by 1"];
    let (mut text, mut logged, mut now) = (HEADER.to_owned(), 0, 1_700_000_000);
    let mut id = 0;
    for _ in 0..3000 {
        // Half of the rows have the id of the one before, and ids come round again.
        id = if below(2) == 0 { id } else { below(300) };
        let (seconds, cores, state) = (below(4) * below(900), 1 + below(8), states[below(7) as usize]);
        text += &format!("{id}|p|{now}|{now}|{}|{seconds}|{state}|1|{cores}|n{id}\n", now + seconds);
        logged += seconds * cores;
        now += 1 + seconds;
    }
    for flags in [&[][..], &["--requeued", "resumed"], &["--requeued", "restarted"]] {
        let found = inspect(&text, flags);
        let sum = |key: &str| found[key].as_object().unwrap().values().filter_map(|value| value.as_f64()).sum::<f64>();
        assert_near(found["core_seconds"].as_f64().unwrap() + sum("core_seconds_left_out"), logged.into(), 0.01);
        assert_eq!(found["jobs"].as_f64().unwrap() + sum("skipped"), found["records"].as_f64().unwrap());
    }
}

#[test]
fn a_job_that_ran_while_clocks_went_back_keeps_its_time() {
    let text = sample("clock-change.psv");
    has(&inspect(&text, &["--timezone", "Europe/Berlin"]), "jobs=2 core_seconds=7200");
    refused(&text, &["trace:2", "ends before it starts", "--timezone"]);
    // It began at the second 02:30, as it ran for just an hour.
    let late = format!("{HEADER}1|p|2025-10-26T01:30:00|2025-10-26T02:30:00|2025-10-26T03:30:00|3600|COMPLETED|1|1|n1");
    has(&inspect(&late, &["--timezone", "Europe/Berlin"]), "recorded_wait_mean_s=7200");
}

#[test]
fn an_export_begins_where_its_jobs_do_and_not_at_one_that_waited_for_months() {
    let text = sample("early-eligible.psv");
    // 30 jobs of 20 h on 8 cores and one of 1 h on 4, over 29 days of 8 cores.
    let load = |text: &str| {
        let found = inspect(text, &[]);
        found["offered_load"].as_f64().unwrap() * found["machine_cores"].as_f64().unwrap() * 29.0 * 24.0
    };
    assert_near(load(&text), 30.0 * 160.0 + 4.0, 1e-6);
    Lab::with("platform = { nodes = 3, cores = 4 }", &text, "").run()[0]
        .has(&format!("makespan_s={}", (29 * 24 + 20) * 3600));
    // One that was already running keeps its submit, and only its last day counts.
    let running =
        text.replace("2025-01-02T08:00:00|2025-01-02T09:00:00|3600", "2024-12-01T00:00:00|2025-01-02T00:00:00|2764800");
    assert_near(load(&running), 30.0 * 160.0 + 96.0, 1e-6);
}

#[test]
fn a_pbs_job_that_is_run_again_is_one_job() {
    let row = |kind, start, end| {
        format!(
            "03/03/2025 12:00:00;{kind};7.head;ctime=1741000000 start={start} end={end} exec_host=a/0*2 Exit_status=0\n"
        )
    };
    let text = row("R", 1_741_000_010, 1_741_000_910) + &row("E", 1_741_001_000, 1_741_001_100);
    has(&inspect(&text, &[]), "jobs=1 core_seconds=2000 recorded_wait_mean_s=10");
}

#[test]
fn a_nextflow_trace_is_a_workload() {
    has(&inspect(&sample("nextflow-trace.txt"), &[]), "kind=workload format=Nextflow jobs=2 core_seconds=1800");
    let spelled = "task_id\thash\tstatus\tsubmit\tduration\trealtime\t%cpu\tcpus
        1\taa/01\tCOMPLETED\t2025-03-03 08:00:00.000\t1h 2m 13s\t1h 2m 3s\t190.0%\t2
        2\taa/02\tFAILED\t2025-03-03 08:00:01.500\t10.5s\t500ms\t-\t4
        3\taa/03\tCACHED\t2025-01-01 08:00:00.000\t2m\t1m\t99.0%\t1
        4\taa/04\tABORTED\t2025-03-03 08:00:02.000\t-\t-\t-\t1";
    let raw = "task_id,status,submit,start,realtime,cpus
        1,COMPLETED,1740988800000,1740988810000,3723000,2
        2,FAILED,1740988801500,1740988811500,500,4
        3,CACHED,1735718400000,1735718460000,60000,1";
    for text in [spelled, raw] {
        let found = inspect(text, &[]);
        has(&found, "jobs=2 core_seconds=7448 first_submit=1740988800 recorded_wait_mean_s=10");
        assert_eq!(found["core_seconds_left_out"], json!({ "cached from an earlier run": 60.0 }));
    }
    has(&inspect("process\tstatus\tcpus\trealtime\nfit\tCOMPLETED\t4\t10m", &[]), "jobs=1 core_seconds=2400");
    refused("task_id\thash\tduration\n1\taa/01\t5m", &["`realtime`"]);
}

#[test]
fn a_resized_job_counts_once_whichever_columns_were_exported() {
    // It ran 18 s on 4 cores, around 8 s of suspension, and then 21 s on 2.
    let rows = [
        ["JobID", "Submit", "Start", "ElapsedRaw", "NCPUS", "End", "State", "Suspended"],
        ["16", "98", "100", "18", "4", "126", "RESIZING", "00:00:08"],
        ["16", "126", "100", "47", "2", "147", "COMPLETED", "00:00:00"],
    ];
    for without in 5..=8 {
        let line = |row: [&str; 8]| {
            (0..8).filter(|&column| column != without).map(|column| row[column]).collect::<Vec<_>>().join("|")
        };
        has(&inspect(&rows.map(line).join("\n"), &[]), "jobs=1 core_seconds=114");
    }
}
