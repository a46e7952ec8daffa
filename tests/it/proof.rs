//! `verify`, `diff`, the golden results, and the ways out to other programs.

use crate::support::{Lab, project, rows};
use polars::prelude::{IpcReader, ParquetReader, SerReader};
use std::fs::{self, File};

fn fails(lab: &Lab, args: &[&str], part: &str) {
    let output = lab.call(args);
    assert!(output.code == Some(1) && output.stdout.contains(part), "{}{}", output.stdout, output.stderr);
}

#[test]
fn the_golden_results_replay_to_the_byte() {
    for name in ["workflow", "learning", "nodes"] {
        let lab = Lab::new(&[]);
        let golden = |file: &str| project(&format!("tests/golden/{name}/{file}"));
        lab.ok(&["verify", &golden("results")]);
        lab.ok(&["run", &golden("experiment.toml"), "--format", "csv", "--out", "out"]);
        assert!(lab.read("out/runs.csv") == fs::read(golden("results/runs.csv")).unwrap(), "{name}");
    }
}

#[test]
fn verify_follows_a_moved_project_and_names_what_changed() {
    let lab = Lab::new(&[
        ("a/e.toml", "trials = 3\nplatform.nodes = 1\nworkload.file = 'jobs.csv'"),
        ("a/jobs.csv", "id,runtime\na,5"),
    ]);
    lab.ok(&["run", "a/e.toml", "--out", "a/out", "--format", "csv"]);
    fs::rename(lab.path("a"), lab.path("b")).unwrap();
    lab.ok(&["verify", "b/out"]);

    fs::rename(lab.path("b/out"), lab.path("out")).unwrap();
    fails(&lab, &["verify", "out"], "jobs.csv cannot be read");
    let verify = ["verify", "out", "--inputs", "b"];
    lab.ok(&verify);
    lab.write("b/jobs.csv", "id,runtime\na,never");
    fails(&lab, &verify, "the input jobs.csv has changed");
    lab.write("b/jobs.csv", "id,runtime\na,5");

    // The table is edited and its hash with it, so that only the replay can tell.
    let [runs, manifest] = ["out/runs.csv", "out/manifest.json"].map(|name| String::from_utf8(lab.read(name)).unwrap());
    let edited: String = runs
        .lines()
        .map(|line| line.replacen(",5.0,", if line.starts_with("0,") { ",5.0," } else { ",4.0," }, 1) + "\n")
        .collect();
    lab.write("out/runs.csv", &edited);
    fails(&lab, &verify, "runs.csv is missing, or has changed");
    let hash = |text: &str| blake3::hash(text.as_bytes()).to_string();
    lab.write("out/manifest.json", manifest.replace(&hash(&runs), &hash(&edited)));
    fails(&lab, &verify, "run 1, column makespan_s: 4.0 against 5.0 (first of 2 cells)");

    lab.write("out/manifest.json", manifest.replace("\"format_version\": 1", "\"format_version\": 99"));
    assert!(lab.call(&verify).stderr.contains("later gridreplay"));
    assert_eq!(lab.call(&["verify", "b"]).code, Some(2));
}

#[test]
fn diff_compares_any_two_formats_within_a_tolerance() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\n=a,1000", "");
    let run = |out, format| lab.ok(&["run", "e.toml", "--out", out, "--format", format, "--detail", "attempts"]);
    for format in ["parquet", "csv", "arrow"] {
        run(format, format);
        lab.ok(&["diff", "parquet", format]);
    }
    lab.write("jobs.csv", "id,runtime\n=a,1001");
    run("slower", "parquet");
    fails(&lab, &["diff", "csv", "slower"], "runs: run 0, column makespan_s: 1000.0 against 1001.0");
    fails(&lab, &["diff", "csv", "slower", "--tolerance", "0.09%"], "makespan_s");
    lab.ok(&["diff", "csv", "slower", "--tolerance", "0.11%"]);
    lab.ok(&["run", "e.toml", "--out", "plain"]);
    lab.ok(&["run", "e.toml", "--out", "edited"]);
    lab.write("edited/runs.csv", String::from_utf8(lab.read("plain/runs.csv")).unwrap().replace("fcfs", "easy"));
    fails(&lab, &["diff", "plain", "edited"], "column scheduler: fcfs against easy");
    // With no Arrow schema, pyarrow reads text as plain strings.
    assert!(!String::from_utf8_lossy(&lab.read("plain/runs.parquet")).contains("ARROW:schema"));
    fails(&lab, &["diff", "plain", "slower"], "jobs: only one folder has it");

    let open = |name: &str| File::open(lab.path(name)).unwrap();
    let arrow = IpcReader::new(open("arrow/attempts.arrow")).finish().unwrap();
    assert_eq!(arrow, ParquetReader::new(open("parquet/attempts.parquet")).finish().unwrap());
}

#[test]
fn a_table_goes_to_a_pipe_alone() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,5", "");
    let output = lab.ok(&["run", "e.toml", "--stdout", "runs"]);
    rows(output.stdout.as_bytes())[0].has("makespan_s=5");
    assert!(output.stdout.lines().count() == 2 && output.stderr.contains("Results in"));
    assert_eq!(lab.call(&["run", "e.toml", "--stdout", "jobs"]).code, Some(2));
}

#[test]
fn shells_and_editors_get_their_help() {
    let lab = Lab::new(&[]);
    for shell in ["bash", "zsh", "fish"] {
        assert!(lab.ok(&["completions", shell]).stdout.contains("shards"));
    }
    assert!(lab.ok(&["man"]).stdout.contains(".TH gridreplay"));
    lab.ok(&["man", "--out", "man"]);
    assert!(lab.path("man/gridreplay-submit.1").exists());

    let schema: serde_json::Value = serde_json::from_str(&lab.ok(&["schema"]).stdout).unwrap();
    let keys = |section: &str| schema["properties"][section]["anyOf"][0]["properties"].as_object().unwrap();
    assert_eq!(keys("checkpointing")["cost"]["description"], "The time to write a checkpoint");
    assert!(keys("failures").contains_key("uptime") && schema.to_string().contains("\"const\":\"daly\""));

    let is_coloured = |no_color| {
        let output = lab.command(&["--help"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert!(is_coloured("") && !is_coloured("1"));
}
