//! What a file leaves in doubt is refused or named, and never guessed.

use crate::logs::{has, inspect, refused, sample};
use crate::support::{Lab, project, says};

#[test]
fn a_last_row_is_totals_only_if_it_adds_up() {
    has(&inspect(&sample("last-job-named-sum.csv"), &[]), "jobs=3 core_seconds=35");
    for (last, jobs) in [("sum,5,", 3), ("Total,30,", 2), ("Total,30", 2), ("Total:,,", 2), ("sum,30,a b", 3)] {
        has(&inspect(&format!("id,runtime,parents\na,10,\nb,20,\n{last}\n"), &[]), &format!("jobs={jobs}"));
    }
    has(&inspect("id,submit,runtime\nload,0,10\nsum,50,10", &[]), "jobs=2");
    has(&inspect("id,runtime\nsum,5", &[]), "jobs=1");
    has(&inspect("name;cores\nn1;4\nn2;4\nTotal;8", &[]), "nodes=2");
    has(&inspect("name;cores\nn1;4\nn2;4\ntotal;4", &[]), "nodes=3");
    refused("id,runtime,cores\na,10,1\nsum,5", &["trace:3", "2 cells"]);
}

#[test]
fn text_that_is_not_utf_8_is_refused_where_it_is_used() {
    refused(std::fs::read(project("tests/logs/latin-1-nodes.csv")).unwrap(), &["trace:2", "not UTF-8"]);
    refused(b"digraph {\n a [size=1]\n \"caf\xe9\" [size=1] }", &["trace:3", "not UTF-8"]);
    refused(b"NodeName|TimeStart|TimeEnd|State|Reason\nn1|100|200|DOWN|d\xe9faut\n", &["trace:2", "not UTF-8"]);
    let lab = Lab::new(&[]);
    lab.write("unused", b"id,runtime,owner\na,10,Ren\xe9e");
    lab.ok(&["inspect", "unused"]);
    // The replacement character itself is UTF-8.
    has(&inspect("id,runtime\n\u{fffd},10", &[]), "jobs=1");
}

#[test]
fn a_node_that_lacks_what_the_others_state_is_refused() {
    let lab = |more: &str, nodes: &str| {
        Lab::with(&format!("platform.file = 'nodes'\n{more}"), "id,runtime\na,1", "").and("nodes", nodes)
    };
    lab("", &sample("cores-not-given.csv")).refuses(&["nodes:3", "`cores` is not given", "[platform]"]);
    // 64 + 8 cores for a second, less the job's one.
    lab("platform.cores = 8", &sample("cores-not-given.csv")).run()[0].has("idle_core_s=71");
    lab("", "name,mips\nn1,1000\nn2,").refuses(&["nodes:3", "`speed` is not given"]);
    lab("", "name,speed\nn1,\nn2,1").run()[0].has("makespan_s=1");
}

#[test]
fn an_inferred_node_has_only_the_cores_that_it_must_have() {
    has(&inspect(&sample("resumed-after-requeue.psv"), &[]), "machine_nodes=2 machine_cores=128");
    let log = |rows: &str| format!("JobID|Submit|Start|End|ElapsedRaw|NNodes|NCPUS|NodeList\n{rows}");
    for (rows, cores) in [
        ("1|1|1|101|100|1|4|a\n2|1|1|101|100|1|3|a", 7),
        ("1|1|1|101|100|2|4|a,b\n2|1|1|101|100|2|4|a,b", 8),
        // 2 ran beside the first attempt of 1, and 3 after it.
        ("1|1|1|101|100|1|4|a\n1|101|201|701|500|1|4|b\n2|1|1|51|50|1|3|a\n3|1|101|201|100|1|6|a", 11),
        // 2 ran while 1 was suspended.
        ("1|1|1|201|100|1|4|a\n2|1|51|151|100|1|4|a", 4),
        // 1 had 64 cores of a, and one of b.
        ("1|1|1|101|100|2|65|a,b\n2|1|1|101|100|1|63|b\n3|1|101|201|100|1|64|a", 128),
        // Clocks went back at 10,800, while 1 ran. 3 started after 2 had ended.
        ("1|1|9000|9000|3600|1|4|a\n2|1|7300|10000|2700|1|4|b\n3|1|7400|9400|2000|1|4|b", 8),
    ] {
        has(&inspect(&log(rows), &[]), &format!("machine_cores={cores}"));
    }
    let clusters = "JobID|Cluster|Submit|Start|End|NCPUS|NodeList\n1|x|1|1|101|8|n1\n1|y|1|1|101|8|n1";
    has(&inspect(clusters, &[]), "jobs=2 machine_cores=8");
    // A job that ran on nodes of unlike sizes still fits them.
    let unlike = log("1|1|1|101|100|1|128|a\n2|1|101|201|100|2|192|a,b");
    has(&inspect(&unlike, &[]), "machine_cores=192");
    Lab::with("", &unlike, "").run()[0].has("jobs_completed=2 idle_core_s=6400");
}

#[test]
fn jobs_that_ran_on_nodes_that_the_platform_lacks_are_named() {
    let lab =
        Lab::new(&[("jobs", &sample("hidden-partition-jobs.psv")), ("nodes", &sample("hidden-partition-nodes.txt"))]);
    let plan = |more: &[&str]| {
        lab.ok(&[&["run", "--workload", "jobs", "--platform", "nodes", "--dry-run"], more].concat()).stdout
    };
    says(
        &plan(&[]),
        &["2 jobs, with 66.7% of the work, ran on nodes that the platform lacks, such as `n2`", "sinfo --all"],
    );
    assert!(!plan(&["--partition", "main"]).contains("lacks"));
}

#[test]
fn a_workload_with_no_work_is_refused() {
    Lab::with("platform.nodes = 1", &sample("no-sizes.dot"), "").refuses(&["no work", "`size`"]);
    Lab::with("platform.nodes = 1", "id,runtime\na,0\nb,0", "").refuses(&["no work"]);
}

#[test]
fn outages_that_never_meet_the_jobs_are_named() {
    let lab = Lab::new(&[]);
    let output = lab.ok(&["run", &project("tests/logs/spans-do-not-meet/experiment.toml"), "--out", "out"]);
    says(&output.stderr, &["every outage ends before the first submit"]);
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,100", "node,start,end\n0,1740988800,1740988900");
    says(&lab.ok(&["run", "e.toml", "--dry-run"]).stdout, &["every outage starts long after the last submit"]);
}

#[test]
fn submits_within_a_dated_log_are_unix_time() {
    let lab = Lab::new(&[]);
    lab.ok(&["run", &project("tests/logs/unix-submit-dated-log/experiment.toml"), "--out", "out"]);
    // It loses 50 s, waits 10 s for the repair, and runs again.
    lab.table("runs")[0].has("turnaround_mean_s=160");
}
