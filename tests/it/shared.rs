//! Real traces and cases with known answers. They are other people's work and live outside the
//! repository: in `../shared`, or wherever `GRIDREPLAY_SHARED` says.

use crate::support::{Lab, assert_near, numbers, project, rows};
use gridreplay::trace::{self, Source};
use std::collections::HashMap;

pub fn shared(name: &str) -> String {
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
    let mut facts: HashMap<_, _> = all.text().lines().filter_map(fact).collect();
    match file {
        // Each of its 22 delays of 10 s, or the job's wall time if that is shorter.
        "batsim/test_walltime.json" => facts.extend([("core_seconds".into(), 175.0)]),
        // Its last 11 jobs have a wall time of 7 s, and would take 1,958 s in all.
        "batsim/test_compo_sequence_delay.json" => facts.extend([("core_seconds".into(), 16_019.0 - 1958.0 + 77.0)]),
        // Job 10711 used 8,407 s of the 100,000 from its start to its end, on 28 cores.
        "pbs/xdmod-pbs.log" => facts.extend([("core_seconds".into(), 7_521_476.0 - 28.0 * (100_000.0 - 8407.0))]),
        _ => {}
    }
    facts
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
fn an_ample_shared_bandwidth_changes_no_table() {
    for case in ["66", "145"] {
        let lab = Lab::new(&[]);
        for name in ["e", "huge"] {
            let experiment = shared(&format!("faults/answers/ample-bandwidth-{case}/{name}.toml"));
            lab.ok(&["run", &experiment, "--out", name, "--detail", "attempts", "--no-report"]);
        }
        lab.ok(&["diff", "e", "huge"]);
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
fn every_trace_gives_its_totals() {
    let all = open("traces/FACTS.tsv").text().into_owned();
    let mut files: Vec<&str> = all.lines().skip(1).filter_map(|line| line.split('\t').next()).collect();
    // The archive's other two tables only describe the nodes of its event trace.
    files.retain(|file| !file.ends_with("/node.tab.xz") && !file.ends_with("/component.tab.xz"));
    files.dedup();
    assert!(files.len() >= 50);
    let same = [
        ("records", "records"),
        ("usable_jobs", "jobs"),
        ("tasks", "jobs"),
        ("header_procs", "machine_cores"),
        ("nb_res", "machine_cores"),
        ("core_seconds", "core_seconds"),
        ("max_width", "max_width"),
        ("max_runtime_s", "max_runtime_s"),
        ("first_submit", "first_submit"),
        ("last_submit", "last_submit"),
        ("edges", "edges"),
        ("critical_path_s", "critical_path_s"),
        ("critical_path_flop", "critical_path_s"),
        ("nodes", "nodes"),
        ("first_time", "first_time"),
        ("last_time", "last_time"),
        ("down_intervals_merged", "outages"),
        ("down_seconds_merged", "down_seconds"),
    ];
    let inspect = |file: &str, more: &[&str]| -> serde_json::Value {
        serde_json::from_str(
            &Lab::new(&[]).ok(&[&["inspect", "--json", &shared(&format!("traces/{file}"))], more].concat()).stdout,
        )
        .unwrap()
    };
    let mut wrong = Vec::new();
    for file in files {
        let (found, facts) = (inspect(file, &[]), facts(file));
        for (fact, key) in same.into_iter().filter(|(fact, _)| facts.contains_key(*fact)) {
            wrong.extend(
                found[key]
                    .as_f64()
                    .is_none_or(|value| (value - facts[fact]).abs() > 1e-3)
                    .then(|| format!("{file}: {fact} is {}, not {}", found[key], facts[fact])),
            );
        }
        if let Some(sum) = facts.get("sum") {
            assert_near(100.0 * (1.0 - found["cpu_available_mean"].as_f64().unwrap()) * facts["records"], *sum, 1e-6);
        }
        for system in ["18", "19", "20"].into_iter().filter(|_| file.starts_with("lanl")) {
            let found = inspect(file, &["--system", system]);
            assert_eq!(found["outages"].as_f64(), Some(facts[&format!("system{system}_down_intervals_merged")]));
            assert_eq!(found["down_seconds"].as_f64(), Some(facts[&format!("system{system}_down_seconds_merged")]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs the shared traces"]
fn the_captured_slurm_logs_replay_together() {
    for (jobs, events) in [("sacct_X_duplicates", "event_default"), ("sacct_X_duplicates_epoch", "event_full")] {
        let [jobs, events] = [jobs, events].map(|name| shared(&format!("traces/slurm-22.05/{name}.psv")));
        let lab = Lab::new(&[]);
        let output = lab.ok(&[
            "run",
            "--workload",
            &jobs,
            "--failures",
            &events,
            "--trials",
            "1",
            "--out",
            "out",
            "--detail",
            "attempts",
        ]);
        assert!(
            output.stderr.contains("lined up by date; nodes matched by name") && output.stderr.contains("too few"),
            "{}",
            output.stderr
        );
        // Jobs 14 and 15 run from 06:29:31 for 2 and 3 s, and are over when n1 fails at 06:29:35.
        lab.table("runs")[0].has("jobs_total=14 jobs_completed=14 interruptions=0");
        let settings = format!(
            "trials = 1\nplatform.speed = 0.5\nworkload = {{ file = '{jobs}', from = 2026-12-31T06:29:00 }}\nfailures = {{ file = '{events}', from = 2026-12-31T06:29:00 }}"
        );
        Lab::new(&[("e.toml", &settings)]).run()[0].has("jobs_total=2 interruptions=1 lost_core_s=4 makespan_s=16");
    }
    let output = Lab::new(&[]).call(&["inspect", &shared("traces/slurm-22.05/sacct_default.psv")]);
    assert!(output.code == Some(2) && output.stderr.contains("sacct --allusers"), "{}", output.stderr);
}

#[test]
#[ignore = "needs the shared traces"]
fn converted_real_traces_replay_as_the_originals() {
    for (jobs, failures, more) in [
        ("swf/KTH-SP2-1996-2.1-cln.swf.gz", "lanl/LA-UR-05-7318-failure-data-1996-2005.csv.xz", "failures.system = 20"),
        ("sacct/xdmod-phillips.log", "google-machine-events/part-00000-of-00001.csv", ""),
        ("pbs/xdmod-pbs.log", "infinitehbd/fault_trace.json", "failures.nodes = 400"),
        (
            "dot/daggen-100-0.25-0.9-0.3-2.dot",
            "infinitehbd/fault_trace.json",
            "failures.nodes = 400\nplatform = { nodes = 4, speed = 1e7, bandwidth = 1e5 }",
        ),
    ] {
        crate::tools::converts_faithfully(
            &shared(&format!("traces/{jobs}")),
            &shared(&format!("traces/{failures}")),
            more,
        );
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn fits_agree_with_scipy() {
    let output = Lab::new(&[]).ok(&["fit", "--json", &shared("traces/infinitehbd/fault_trace.json")]);
    let fits = serde_json::from_str::<serde_json::Value>(&output.stdout).unwrap()["uptime"]["fits"].take();
    let value = |name: &str, key: &str| {
        fits.as_array().unwrap().iter().find(|fit| fit["distribution"] == name).unwrap()[key].as_f64().unwrap()
    };
    // scipy.stats' fit on CensoredData, with floc=0, for up times taken from the log by a script of their own.
    for (name, key, scipy) in [
        ("weibull", "shape", 0.302225),
        ("weibull", "scale_s", 14130411.1),
        ("lognormal", "sigma", 4.715989),
        ("lognormal", "mu", 15.068754),
        ("exponential", "mean_s", 10800689.5),
    ] {
        assert_near(value(name, key) / scipy, 1.0, 1e-4);
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn the_block_fitted_to_infinitehbd_troubles_a_large_job_as_the_log_does() {
    let log = shared("traces/infinitehbd/fault_trace.json");
    let job =
        "trials = 20\nplatform = { nodes = 2400, cores = 8 }\nworkload = { jobs = 1, runtime = '54d', cores = 16384 }
        checkpointing = { cost = '2m', restart = '10m' }\npolicies.checkpoint = 'daly'";
    let troubles = |failures: &str| {
        let lab = Lab::new(&[("e.toml", &format!("{job}\n{failures}"))]);
        lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
        let row = &lab.table("summary")[0];
        [row.number("interruptions"), row.number("down_core_s") / row.number("makespan_s")]
    };
    let logged = troubles(&format!("failures = {{ file = '{log}', nodes = 400 }}"));
    let fitted = troubles(&crate::fitting::block(&Lab::new(&[]), &[&log, "--nodes", "400"]).unwrap());
    for (fitted, logged) in fitted.into_iter().zip(logged) {
        assert_near(fitted / logged, 1.0, 0.2);
    }
}

#[test]
#[ignore = "needs the shared traces"]
fn the_cm5_log_waits_as_long_as_under_an_independent_easy() {
    let lab = Lab::new(&[]);
    lab.ok(&["run", &shared("faults/answers/cm5-peek.toml"), "--out", "out"]);
    assert_near(lab.table("runs")[0].number("wait_mean_s"), 22_042.1, 0.1);

    // The same replay gives 25,240 s if the 1,689 jobs that state no estimate are known exactly.
    let known = |line: &str| {
        let mut fields: Vec<_> = line.split_whitespace().collect();
        if fields.len() == 18 && fields[8] == "-1" {
            fields[8] = fields[3];
        }
        fields.join(" ") + "\n"
    };
    let log: String = open("traces/swf/LANL-CM5-1994-4.1-cln.swf.gz").text().lines().map(known).collect();
    let lab = Lab::with("workload.first = 20000\npolicies.scheduler = 'easy'", &log, "");
    assert_near(lab.run()[0].number("wait_mean_s"), 25_240.2, 0.1);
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
#[ignore = "needs the shared traces"]
fn on_the_nasa_log_the_least_waste_wins_whatever_jobs_chance_takes() {
    let (jobs, failures) =
        (shared("traces/swf/NASA-iPSC-1993-3.1-cln.swf.gz"), shared("traces/infinitehbd/fault_trace.json"));
    let lab = Lab::new(&[]);
    let flags: Vec<_> = "--failure-nodes 400 --checkpoint-cost 60s --seed 4 --out out --no-report".split(' ').collect();
    lab.ok(&[&["run", "--workload", &jobs, "--failures", &failures], &flags[..]].concat());
    let mut summary = lab.table("summary");
    summary.sort_by(|a, b| a.number("waste_core_s").total_cmp(&b.number("waste_core_s")));
    summary[0].has("rank=1");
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
        assert_eq!(
            workload.workflows().iter().count() as f64,
            facts.get("workflows").copied().unwrap_or(1.0),
            "{name}"
        );
        assert_near(workload.jobs().iter().map(|job| job.runtime.secs()).sum(), total, 1e-3);
        assert_near(workload.critical_path().secs(), path, 1e-5);

        let (nodes, schedulers) = (
            facts["tasks"],
            "['fcfs', 'easy', 'icos', 'finish-time', 'heft', { name = 'abifts', start = 'heft', iterations = 1 }]",
        );
        let schedulers = if workload.workflows().iter().count() > 1 { "['fcfs', 'icos']" } else { schedulers };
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

#[test]
#[ignore = "needs the shared cases"]
fn gpu_jobs_take_turns_on_their_partition_s_node() {
    for jobs in ["jobs.psv", "gpu-jobs.psv"] {
        let [jobs, nodes] = [jobs, "nodes.txt"].map(|name| shared(&format!("faults/answers/partitions/{name}")));
        let lab = Lab::new(&[]);
        lab.ok(&[
            "run",
            "--workload",
            &jobs,
            "--platform",
            &nodes,
            "--out",
            "out",
            "--detail",
            "attempts",
            "--no-report",
        ]);
        let attempts = lab.table("attempts");
        let days = |row: &crate::support::Row| (row.number("start_s") - attempts[0].number("start_s")) / 86_400.0;
        let found: Vec<_> = attempts[..4].iter().map(|row| (row.text("nodes"), days(row))).collect();
        assert_eq!(found, [("g1", 0.0), ("g1", 1.0), ("g1", 2.0), ("c1", 2.0)]);
    }
}
