//! The commands, and the result folder.

use crate::support::{Lab, numbers, project, texts};
use polars::prelude::{DataType, ParquetReader, SerReader};
use std::io::Cursor;

const JOBS: &str = "id,runtime\na,2h";

#[test]
fn init_writes_an_experiment_that_runs_and_overwrites_nothing() {
    let lab = Lab::new(&[]);
    lab.ok(&["init"]);
    let output = lab.ok(&["run", "experiment.toml", "--trials", "2"]);
    assert!(output.stdout.contains("output/experiment") && lab.path("output/experiment/summary.parquet").exists());
    lab.write("experiment.toml", "mine");
    assert_eq!(lab.call(&["init"]).code, Some(2));
    assert_eq!(lab.read("experiment.toml"), b"mine");
}

#[test]
fn the_quickstart_ranks_backfilling_first() {
    let lab = Lab::new(&[]);
    let output = lab.ok(&["run", &project("configs/quickstart.toml"), "--out", "out"]);
    let best = output.stdout.lines().find(|line| line.trim_start().starts_with("1 ")).unwrap();
    assert!(!best.contains("fcfs"), "{}", output.stdout);
    assert!(lab.table("runs").iter().all(|run| run.number("interruptions") > 0.0));
}

#[test]
fn flags_stand_for_an_experiment() {
    let lab =
        Lab::new(&[("it's \"mine\".csv", "id,runtime,cores\na,2h,6"), ("outages.csv", "node,start,end\n1,70m,80m")]);
    let args = "--failures outages.csv --nodes 2 --cores 3 --checkpoint-cost 2m --restart-cost 30 --out out";
    lab.ok(&[&["run", "--workload", "it's \"mine\".csv"][..], &args.split(' ').collect::<Vec<_>>()].concat());
    let runs = lab.table("runs");
    assert_eq!(texts(&runs, "checkpoint")[..4], ["none", "young", "daly", "optimal"]);
    runs[0].has("scheduler=easy makespan_s=12000");
    runs[6].has("checkpoint=fixed(interval=1h) makespan_s=8430");
    assert_eq!(lab.call(&["run", "e.toml", "--nodes", "2"]).code, Some(2));
}

#[test]
fn a_dry_run_counts_the_plan_and_writes_nothing() {
    let lab = Lab::with(
        "platform.nodes = [1, 2, 3]\npolicies.checkpoint = ['none', { name = 'fixed', interval = [5, 6] }]",
        JOBS,
        "",
    );
    let output = lab.ok(&["run", "e.toml", "--dry-run", "--trials", "4"]);
    assert!(output.stdout.contains("9 combinations x 4 trials = 36 runs"), "{}", output.stdout);
    assert!(!lab.path("output").exists());
}

#[test]
fn every_list_is_an_axis_with_a_column() {
    let settings = "platform.nodes = 1\nfailures.uptime = ['3h', { distribution = 'fixed', mean = '4h' }]\ncheckpointing.cost = ['1m', 5]\npolicies.checkpoint = 'fixed'";
    let runs = Lab::with(settings, JOBS, "").run();
    assert_eq!(numbers(&runs, "checkpointing.cost"), [60.0, 5.0, 60.0, 5.0]);
    assert_eq!(numbers(&runs, "failures.uptime"), [10_800.0, 10_800.0, -1.0, -1.0]);
    assert_eq!(texts(&runs, "failures.uptime.distribution"), ["", "", "fixed", "fixed"]);
    assert_eq!(numbers(&runs, "makespan_s"), [7260.0, 7205.0, 7260.0, 7205.0]);
}

#[test]
fn tables_hold_no_absolute_path_and_the_manifest_has_the_inputs() {
    let lab = Lab::new(&[("data/jobs.csv", JOBS)]);
    lab.write("e.toml", format!("platform.nodes = 1\nworkload.file = ['{}']", lab.path("data/jobs.csv").display()));
    lab.run()[0].has("workload.file=data/jobs.csv");
    let manifest: serde_json::Value = serde_json::from_slice(&lab.read("out/manifest.json")).unwrap();
    assert_eq!(manifest["format_version"], 1);
    assert_eq!(manifest["inputs"][0]["path"], "data/jobs.csv");
    assert_eq!(manifest["inputs"][0]["blake3"], blake3::hash(JOBS.as_bytes()).to_hex().as_str());
    assert_eq!(manifest["settings"][0]["checkpointing.restart"], 60.0);
    assert_eq!(
        manifest["policies"][0]["scheduler"],
        "fcfs(order=submit, placement=usual, min_cpu=0, min_memory=0, spares=0)"
    );
}

#[test]
fn text_stays_text_in_csv_and_whole_in_parquet() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\n=1+1,1\n@x,1\n007,1", "");
    lab.run();
    assert_eq!(texts(&lab.table("jobs"), "id"), ["'=1+1", "'@x", "007"]);
    let jobs = ParquetReader::new(Cursor::new(lab.read("out/jobs.parquet"))).finish().unwrap();
    assert_eq!(jobs.column("id").unwrap().str().unwrap().get(0), Some("=1+1"));
    assert_eq!(
        ["attempts", "finish_s"].map(|name| jobs.column(name).unwrap().dtype().clone()),
        [DataType::Int64, DataType::Float64]
    );
}

#[test]
fn earlier_results_are_never_lost() {
    let lab = Lab::with("platform.nodes = 1", JOBS, "");
    lab.run();
    let first = lab.read("out/jobs.csv");
    lab.run();
    assert!(!lab.path("out/previous").exists());

    lab.write("jobs.csv", "id,runtime\na,never");
    assert_eq!(lab.call(&["run", "e.toml", "--out", "out"]).code, Some(2));
    assert_eq!(lab.read("out/jobs.csv"), first);

    lab.write("jobs.csv", "id,runtime\na,5");
    lab.write("out/notes.txt", "mine");
    lab.ok(&["run", "e.toml", "--out", "out"]);
    assert_eq!(lab.read("out/previous/1/jobs.csv"), first);
    let mut names: Vec<_> =
        std::fs::read_dir(lab.path("out")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        [
            "charts",
            "manifest.json",
            "notes.txt",
            "previous",
            "report.html",
            "results.xlsx",
            "runs.csv",
            "runs.parquet",
            "summary.csv",
            "summary.parquet"
        ]
    );
}

#[test]
fn a_file_of_the_user_is_never_overwritten() {
    let lab = Lab::with("platform.nodes = 1", JOBS, "");
    let output = lab.call(&["run", "e.toml", "--out", ".", "--detail", "jobs"]);
    assert!(output.code == Some(2) && output.stderr.contains("jobs.csv: would be overwritten"), "{}", output.stderr);
    assert_eq!(lab.read("jobs.csv"), JOBS.as_bytes());
}

#[test]
fn every_paper_experiment_is_valid() {
    let folder = std::fs::read_dir(project("configs/papers")).unwrap();
    let files: Vec<_> = folder.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    assert!(files.len() >= 12);
    for file in files {
        let plan = Lab::new(&[]).ok(&["run", file.to_str().unwrap(), "--dry-run"]).stdout;
        assert!(!plan.contains("skipped"), "{plan}");
    }
}
