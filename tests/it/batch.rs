//! Sweeps that are killed, split and sent to Slurm.

use crate::support::{Lab, project, says};
use gridreplay::model::{Purpose, Trial};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const SWEEP: &str = "trials = 10\nplatform.nodes = 8\nworkload = { jobs = 150, runtime = '2h', max_cores = 4 }
failures.uptime = { distribution = 'exponential', mean = '1d' }\npolicies.checkpoint = ['none', 'daly', 'young']";
const RUN: [&str; 7] = ["run", "e.toml", "--no-report", "--detail", "attempts", "--format", "parquet,csv,arrow"];

fn run(lab: &Lab, out: &str, more: &[&str]) -> String {
    lab.ok(&[&RUN[..], &["--out", out], more].concat()).stderr
}

fn manifest(lab: &Lab, out: &str) -> serde_json::Value {
    serde_json::from_slice(&lab.read(&format!("{out}/manifest.json"))).unwrap()
}

/// Checks that `out` has the bytes of `whole` and nothing else, and gives its resumed runs.
#[track_caller]
fn equals_whole(lab: &Lab, out: &str) -> u64 {
    let (mut found, mut whole) = (manifest(lab, out), manifest(lab, "whole"));
    let resumed = found["resumed_runs"].take();
    whole["resumed_runs"].take();
    assert_eq!(found, whole);
    for name in whole["outputs"].as_object().unwrap().keys() {
        assert!(lab.read(&format!("{out}/{name}")) == lab.read(&format!("whole/{name}")), "{name}");
    }
    assert_eq!(fs::read_dir(lab.path(out)).unwrap().count(), 13);
    resumed.as_u64().unwrap()
}

fn journal(lab: &Lab, out: &str) -> Option<PathBuf> {
    Some(fs::read_dir(lab.path(out).join(".gridreplay-journal")).ok()?.next()?.ok()?.path().join("0-of-1.arrows"))
}

/// With the unbroken results in `whole`, and their whole journal.
fn lab() -> (Lab, Vec<u8>) {
    let lab = Lab::new(&[("e.toml", SWEEP)]);
    run(&lab, "whole", &[]);
    run(&lab, "kept", &["--shard", "0/1", "--threads", "1"]);
    let bytes = fs::read(journal(&lab, "kept").unwrap()).unwrap();
    (lab, bytes)
}

#[test]
#[cfg(unix)]
fn a_sweep_killed_at_twenty_points_ends_with_the_same_bytes() {
    let ((lab, bytes), mut points, mut resumed) = (lab(), Trial::new(1, 0).stream(Purpose::Jitter, 0), 0);
    for round in 0..20 {
        let (out, point) = (format!("out{round}"), (points.unit() * 1.05).min(1.0) * bytes.len() as f64);
        let mut child = lab
            .command(&[&RUN[..], &["--out", &out]].concat())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let size = || journal(&lab, &out).and_then(|path| path.metadata().ok()).map_or(-1.0, |file| file.len() as f64);
        while child.try_wait().unwrap().is_none() {
            if size() >= point {
                Command::new("sh")
                    .args(["-c", &format!("kill -{} {}", ["KILL", "TERM", "INT"][round % 3], child.id())])
                    .status()
                    .unwrap();
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.wait().unwrap();
        run(&lab, &out, &[]);
        resumed += equals_whole(&lab, &out);
    }
    assert!(resumed > 0);
}

#[test]
fn a_journal_counts_up_to_its_damage() {
    let (lab, bytes) = lab();
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2..][..2000].iter_mut().for_each(|byte| *byte ^= 0x55);
    let zeroed = [&bytes[..bytes.len() / 2], &vec![0; bytes.len()]].concat();
    let cut = |length: usize| bytes[..length].to_vec();
    let cases = [
        (cut(0), 0..=0),
        (cut(5), 0..=0),
        (cut(900), 0..=0),
        (cut(bytes.len() / 2), 10..=19),
        (cut(bytes.len() - 1), 29..=29),
        (cut(bytes.len()), 30..=30),
        (flipped, 10..=19),
        (zeroed, 10..=19),
    ];
    let path = journal(&lab, "kept").unwrap();
    for (damaged, expected) in cases {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, damaged).unwrap();
        run(&lab, "kept", &[]);
        assert!(expected.contains(&equals_whole(&lab, "kept")), "{expected:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_failed_write_is_an_error_and_loses_nothing() {
    let (lab, _) = lab();
    let script = format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" {} --out out", RUN.join(" "));
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_gridreplay")])
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("cannot be written"));
    assert!(!lab.path("out/runs.csv").exists());
    run(&lab, "out", &[]);
    assert!((1..30).contains(&equals_whole(&lab, "out")));
}

#[test]
fn seven_shards_merge_to_the_same_bytes() {
    let (lab, _) = lab();
    let shard = |index: u32, more: &[&str]| run(&lab, "out", &[&["--shard", &format!("{index}/7")], more].concat());
    shard(5, &["--seed", "2"]);
    // 30 runs are 5 + 5 + 4 + 4 + 4 + 4 + 4, and the 60 at other checkpoint costs are 9 + 9 + 9 + 9 + 8 + 8 + 8.
    assert!(shard(0, &[]).contains("Replayed 14 runs") && shard(6, &[]).contains("Replayed 12 runs"));
    shard(4, &[]);
    let output = lab.call(&["merge", "out"]);
    assert!(
        output.code == Some(2)
            && output.stderr.contains("unfinished: 1-3,5; ")
            && output.stderr.contains("do not belong"),
        "{}",
        output.stderr
    );
    let script = lab
        .ok(&[&["submit"], &RUN[1..], &["--out", "out", "--shards", "7", "--print", "--", "--comment=a b"]].concat())
        .stdout;
    assert!(script.contains("'--comment=a b' --array=1-3,5 "), "{script}");
    [1, 2, 3, 5].into_iter().for_each(|index| drop(shard(index, &[])));
    lab.ok(&["merge", "out"]);
    assert!(lab.ok(&["merge", "out"]).stdout.contains("Nothing to merge"));
    fs::remove_dir_all(lab.path("out/.gridreplay-journal")).unwrap();
    equals_whole(&lab, "out");
    assert_eq!(lab.call(&["run", "e.toml", "--shard", "7/7"]).code, Some(2));
}

#[test]
fn a_journal_goes_by_its_inputs_and_the_source_and_not_by_the_program_s_bytes() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,5", "");
    run(&lab, "out", &["--shard", "0/1"]);
    lab.write("jobs.csv", "id,runtime\na,6");
    assert!(lab.call(&["merge", "out"]).stderr.contains("jobs.csv has changed"));
    assert!(run(&lab, "out", &[]).contains("Not resuming"));
    lab.table("runs")[0].has("makespan_s=6");

    lab.write("jobs.csv", "id,runtime\na,5");
    // Copied by another process: a file that this one had open for writing could not be run yet.
    let script = format!("cp \"$0\" other && echo >> other && ./other {} --out out", RUN.join(" "));
    assert!(
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_gridreplay")])
            .current_dir(lab.path(""))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(manifest(&lab, "out")["resumed_runs"], 1);
}

#[test]
fn two_processes_cannot_write_one_journal() {
    let (lab, bytes) = lab();
    let path = journal(&lab, "kept").unwrap();
    let held = fs::File::open(&path).unwrap();
    held.lock().unwrap();
    assert!(lab.call(&[&RUN[..], &["--out", "kept"]].concat()).stderr.contains("another gridreplay"));
    assert!(fs::read(path).unwrap() == bytes);
}

#[test]
fn the_default_threads_respect_the_allocation() {
    let lab = Lab::new(&[("e.toml", SWEEP)]);
    let output = lab.command(&["run", "e.toml"]).env("SLURM_CPUS_PER_TASK", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("on 1 thread\n"));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn slurm_finishes_a_sweep_after_one_task_is_killed() {
    let (folder, sweep) = ("it's a \"100%a\" $(folder)", SWEEP.replace("jobs = 150", "jobs = 100000"));
    let lab = Lab::new(&[(&format!("{folder}/e.toml"), &sweep)]);
    let output = Command::new(crate::shared::shared("slurm/with-cluster"))
        .args(["bash", &project("tests/it/slurm.sh"), env!("CARGO_BIN_EXE_gridreplay")])
        .current_dir(lab.path(folder))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn rebuilding_an_older_report_does_not_hide_the_shards() {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,5", "");
    run(&lab, "out", &[]);
    lab.write("jobs.csv", "id,runtime\na,6");
    run(&lab, "out", &["--shard", "0/1"]);
    lab.ok(&["report", "out"]);
    lab.write("moved/jobs.csv", lab.read("jobs.csv"));
    fs::remove_file(lab.path("jobs.csv")).unwrap();
    lab.ok(&["merge", "out", "--inputs", "moved"]);
    lab.table("runs")[0].has("makespan_s=6");
}

#[test]
fn the_shards_try_the_other_checkpoint_costs_and_merge_replays_nothing() {
    let lab = Lab::new(&[("e.toml", &format!("{SWEEP}\npolicies.scheduler = ['fcfs', 'easy']"))]);
    run(&lab, "whole", &[]);
    assert!(manifest(&lab, "whole")["verdict"].to_string().contains("was assumed"));
    run(&lab, "out", &["--shard", "0/2"]);
    run(&lab, "out", &["--shard", "1/2"]);
    fs::remove_file(journal(&lab, "out").unwrap().with_file_name("other-costs/1-of-2.arrows")).unwrap();
    assert!(lab.call(&["merge", "out"]).stderr.contains("missing or unfinished: 1\n"));
    // Its own 30 runs are in the journal. Those at other costs are half of 2 costs x 6 combinations x 10 trials.
    says(&run(&lab, "out", &["--shard", "1/2"]), &["the journal has 30 of 90 runs", "Replayed 60 runs"]);
    lab.ok(&["merge", "out"]);
    equals_whole(&lab, "out");
}
