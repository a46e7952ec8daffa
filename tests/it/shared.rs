//! Real traces and cases with known answers. They are other people's work and live outside the
//! repository: in `../shared`, or wherever `GRIDREPLAY_SHARED` says.

use crate::support::{Lab, assert_near, numbers, project, rows};
use gridreplay::model::CoreTime;
use gridreplay::trace::{self, Source};
use std::collections::HashMap;

fn shared(name: &str) -> String {
    format!("{}/{name}", std::env::var("GRIDREPLAY_SHARED").unwrap_or_else(|_| project("../shared")))
}

fn open(name: &str) -> Source {
    Source::open(shared(name).as_ref()).unwrap()
}

fn facts(file: &str) -> HashMap<String, f64> {
    let all = open("traces/FACTS.tsv");
    let fact = |line: &str| {
        let (name, value) = line.strip_prefix(file)?.strip_prefix('\t')?.split_once('\t')?;
        Some((name.to_owned(), value.parse().ok()?))
    };
    all.text().lines().filter_map(fact).collect()
}

fn names_in(folder: &str) -> Vec<String> {
    std::fs::read_dir(shared(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
#[ignore = "needs the shared cases"]
fn cases_give_their_expected_figures() {
    let cases: Vec<_> = names_in("cases").into_iter().filter(|name| name != "README.md").collect();
    assert!(cases.len() >= 9);
    for case in cases {
        let lab = Lab::new(&[]);
        lab.ok(&["run", &shared(&format!("cases/{case}/experiment.toml")), "--out", "out"]);
        let (runs, expected) = (lab.table("runs"), rows(&open(&format!("cases/{case}/expected.csv")).bytes));
        assert_eq!(runs.len(), expected.len(), "{case}");
        for (run, expected) in runs.iter().zip(expected) {
            if case.starts_with("heft-1") {
                // Peers average transfers a little differently.
                assert_near(run.number("makespan_s") / expected.number("makespan_s"), 1.0, 1e-3);
            } else {
                expected.0.iter().for_each(|(column, value)| run.has(&format!("{column}={value}")));
            }
        }
    }
}

#[test]
#[ignore = "needs the shared cases"]
fn every_kth_job_starts_when_the_peers_start_it() {
    let lab = Lab::new(&[]);
    lab.ok(&["run", &shared("cases/kth-peers/experiment.toml"), "--out", "out", "--detail", "jobs"]);
    let (jobs, expected) = (lab.table("jobs"), rows(&open("cases/kth-peers/starts.csv.gz").bytes));
    assert_eq!(expected.len(), 28_481);
    assert!(numbers(&jobs, "id") == numbers(&expected, "id").repeat(2));
    assert!(
        numbers(&jobs, "start_s") == [numbers(&expected, "fcfs_start_s"), numbers(&expected, "easy_start_s")].concat()
    );
}

#[test]
#[ignore = "needs the shared traces"]
fn swf_logs_give_their_totals() {
    let logs = names_in("traces/swf");
    assert!(logs.len() >= 7);
    for name in logs {
        let (file, facts) =
            (trace::read_jobs(&open(&format!("traces/swf/{name}"))).unwrap(), facts(&format!("swf/{name}")));
        let (workload, jobs) = (&file.workload, file.workload.jobs());
        for (fact, found) in [
            ("records", file.account.records as f64),
            ("usable_jobs", jobs.len() as f64),
            ("header_procs", file.origin.machine.unwrap().cores.into()),
            ("core_seconds", workload.work().secs()),
            ("max_width", jobs.iter().map(|job| job.cores).max().unwrap().into()),
            ("max_runtime_s", jobs.iter().map(|job| job.runtime).max().unwrap().secs()),
            ("first_submit", workload.first_submit().secs()),
            ("last_submit", workload.last_submit().secs()),
        ] {
            assert_eq!(found, facts[fact], "{name}: {fact}");
        }
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn failure_logs_give_their_totals() {
    for name in ["fta/g5k06/event_trace.tab.xz", "infinitehbd/fault_trace.json"] {
        let (file, facts) = (trace::read_outages(&open(&format!("traces/{name}"))).unwrap(), facts(name));
        let lengths = || {
            file.trace
                .outages
                .iter()
                .filter(|outage| outage.end > outage.start)
                .map(|outage| (outage.end - outage.start).on(1))
        };
        assert_eq!(file.account.records as f64, facts["records"]);
        assert_eq!(file.trace.names.len() as f64, facts["nodes"]);
        assert_eq!(lengths().count() as f64, facts["down_intervals_merged"]);
        assert_near(lengths().sum::<CoreTime>().secs(), facts["down_seconds_merged"], 1e-3);
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn the_cm5_log_under_the_grid5000_failures_ends() {
    let (jobs, failures) =
        (shared("traces/swf/LANL-CM5-1994-4.1-cln.swf.gz"), shared("traces/fta/g5k06/event_trace.tab.xz"));
    let experiment = format!(
        "trials = 1\nworkload.file = '{jobs}'\nfailures.file = '{failures}'\npolicies = {{ scheduler = ['fcfs', 'easy'], checkpoint = ['none', 'daly'] }}"
    );
    let lab = Lab::new(&[("e.toml", &experiment)]);
    lab.ok(&["run", "e.toml", "--out", "out"]);
    for run in lab.table("runs") {
        run.has("jobs_total=122055 jobs_rejected=0");
        run.balances(1024.0);
        assert!(run.number("jobs_unfinished") > 0.0 && run.number("jobs_completed") > 100_000.0);
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn kth_under_the_infinitehbd_faults_favours_a_formula() {
    let (jobs, failures) =
        (shared("traces/swf/KTH-SP2-1996-2.1-cln.swf.gz"), shared("traces/infinitehbd/fault_trace.json"));
    let lab = Lab::new(&[]);
    let output = lab.ok(&[
        "run",
        "--workload",
        &jobs,
        "--failures",
        &failures,
        "--failure-nodes",
        "400",
        "--trials",
        "5",
        "--out",
        "out",
    ]);
    let best = lab.table("summary").into_iter().find(|row| row.number("rank") == 1.0).unwrap();
    assert!(["young", "daly", "optimal"].contains(&best.text("checkpoint")));
    assert!(output.stdout.contains("checkpoint a job every"), "{}", output.stdout);
}

#[test]
#[ignore = "needs the shared benchmark and Python"]
fn the_bag_of_tasks_gives_its_known_makespan() {
    let lab = Lab::new(&[]);
    assert!(
        std::process::Command::new("python3")
            .arg(shared("bench/make_bag.py"))
            .arg("100000")
            .arg(lab.path("bag"))
            .status()
            .unwrap()
            .success()
    );
    lab.ok(&["run", "bag/bag.toml", "--out", "out"]);
    lab.table("runs")[0].has("makespan_s=2197836.5 interruptions=8145");
}

#[test]
#[ignore = "needs the shared traces"]
fn workflows_give_their_totals_and_with_ample_cores_their_critical_path() {
    let all = open("traces/FACTS.tsv").text().into_owned();
    let files: Vec<&str> =
        all.lines().filter_map(|line| line.split_once("\tentry_tasks\t")).map(|(file, _)| file).collect();
    assert!(files.len() >= 21);
    for name in files {
        let (file, facts) = (trace::read_jobs(&open(&format!("traces/{name}"))).unwrap(), facts(name));
        let (workload, graph) = (&file.workload, file.workload.graph());
        let (unit, speed) = if file.origin.in_flop { ("flop", 1e6) } else { ("s", 1.0) };
        let (total, path) =
            (facts[&format!("total_runtime_{unit}")] / speed, facts[&format!("critical_path_{unit}")] / speed);
        assert_eq!(workload.jobs().len() as f64, facts["tasks"], "{name}");
        assert_eq!(graph.edge_count() as f64, facts["edges"], "{name}");
        assert_eq!(
            workload.ids().filter(|&job| graph.parents(job).is_empty()).count() as f64,
            facts["entry_tasks"],
            "{name}"
        );
        assert_eq!(workload.workflows().len() as f64, facts.get("workflows").copied().unwrap_or(1.0), "{name}");
        assert_near(workload.jobs().iter().map(|job| job.runtime.secs()).sum(), total, 1e-3);
        assert_near(workload.critical_path().secs(), path, 1e-5);

        let (nodes, schedulers) = (
            facts["tasks"],
            "['fcfs', 'easy', 'icos', 'finish-time', 'heft', { name = 'abifts', start = 'heft', iterations = 1 }]",
        );
        let schedulers = if workload.workflows().len() > 1 { "['fcfs', 'icos']" } else { schedulers };
        let file = shared(&format!("traces/{name}"));
        let lab = Lab::new(&[(
            "e.toml",
            &format!(
                "trials = 1\nplatform = {{ nodes = {nodes}, speed = {speed} }}\nworkload.file = '{file}'\npolicies.scheduler = {schedulers}"
            ),
        )]);
        for run in lab.run() {
            // Where jobs are submitted over time, the path runs through their submits too.
            assert_near(run.number("makespan_over_bound"), 1.0, 1e-6);
            assert!(
                workload.last_submit() > workload.first_submit() || (run.number("makespan_s") - path).abs() < 1e-4,
                "{name}"
            );
        }
    }
}
