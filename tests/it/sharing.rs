//! Checkpoints and restarts that share one file system.

use crate::support::{Lab, assert_near};
use gridreplay::model::{Purpose, Trial};

/// Each checkpoint is 10 bytes, and follows 50 s of computing.
fn lab(nodes: u32, rates: &str, jobs: &str, outages: &str) -> Lab {
    let settings = format!(
        "platform.nodes = {nodes}\ncheckpointing = {{ bytes_per_core = 10, {rates} }}
        policies.checkpoint = {{ name = 'fixed', interval = 50 }}"
    );
    Lab::with(&settings, jobs, outages)
}

#[test]
fn writes_that_overlap_take_turns() {
    // a writes alone from 50 to 55, and its other half takes until 65. b is half done by then.
    let lab = lab(2, "shared_bandwidth = 1", "id,submit,runtime\na,0,100\nb,5,100", "");
    lab.run()[0].has("checkpoint_core_s=30 checkpoints=2 makespan_s=120");
    assert_eq!(lab.jobs("finish_s"), [115.0, 120.0]);
}

#[test]
fn a_job_is_slowed_only_once_the_whole_is_used_up() {
    let rates = "bandwidth = 1, shared_bandwidth = 2";
    lab(3, rates, "id,runtime\na,100\nb,100", "").run()[0].has("makespan_s=110");
    lab(3, rates, "id,runtime\na,100\nb,100\nc,100", "").run()[0].has("makespan_s=115 checkpoint_core_s=45");
}

#[test]
fn a_failure_frees_its_share_and_loses_its_write() {
    // At 56 each has written 3 bytes. a ends its other 7 alone, and b starts again when a has ended.
    let lab = lab(2, "shared_bandwidth = 1", "id,runtime\na,100\nb,100", "node,start,end\n1,56,1000");
    lab.run()[0].has("lost_core_s=50 checkpoint_core_s=29 restart_core_s=0 checkpoints=2");
    assert_eq!(lab.jobs("finish_s"), [113.0, 223.0]);
}

#[test]
fn a_restart_and_a_write_slow_each_other() {
    // a has saved by 60 and fails at 70, as b begins to write. Both take until 90.
    let lab = lab(2, "shared_bandwidth = 1", "id,submit,runtime\na,0,100\nb,20,100", "node,start,end\n0,70,70");
    lab.run()[0].has("lost_core_s=10 checkpoint_core_s=30 restart_core_s=20");
    assert_eq!(lab.jobs("finish_s"), [140.0, 140.0]);
}

#[test]
fn a_slowed_write_that_ends_as_its_node_fails_counts() {
    let lab = lab(2, "shared_bandwidth = 1", "id,runtime\na,100\nb,100", "node,start,end\n1,70,70");
    lab.run()[0].has("lost_core_s=0 restart_core_s=10 makespan_s=130");
}

#[test]
fn a_shared_bandwidth_needs_sizes() {
    Lab::with("platform.nodes = 1\ncheckpointing.shared_bandwidth = '1 GB/s'", "id,runtime\na,1", "")
        .refuses(&["e.toml:3", "bytes_per_core"]);
}

/// One job of the plain replay below, on a node of its own that fails once.
struct Job {
    work: f64,
    bytes: f64,
    failure: f64,
    saved: f64,
    phase: Phase,
    left: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Compute,
    Write,
    Read,
    Done,
}

/// Steps from change to change, at 1 byte a second for each job and `whole` for all.
fn finishes(jobs: &mut [Job], whole: f64) -> Vec<f64> {
    let (mut now, mut finishes) = (0.0, vec![0.0; jobs.len()]);
    while jobs.iter().any(|job| job.phase != Phase::Done) {
        let users = jobs.iter().filter(|job| [Phase::Write, Phase::Read].contains(&job.phase)).count();
        let rate = |job: &Job| if job.phase == Phase::Compute { 1.0 } else { (whole / users as f64).min(1.0) };
        let open = jobs.iter().filter(|job| job.phase != Phase::Done);
        let step = open.map(|job| (job.left / rate(job)).min(job.failure - now)).fold(f64::MAX, f64::min);
        now += step;
        for (job, finish) in jobs.iter_mut().zip(&mut finishes).filter(|(job, _)| job.phase != Phase::Done) {
            job.left -= step * rate(job);
            job.saved += if job.left < 1e-9 && job.phase == Phase::Write { 50.0 } else { 0.0 };
            let next = (Phase::Compute, (job.work - job.saved).min(50.0));
            (job.phase, job.left) = match job.phase {
                _ if job.failure - now < 1e-9 => {
                    job.failure = f64::MAX;
                    if job.saved > 0.0 { (Phase::Read, job.bytes) } else { next }
                }
                phase if job.left >= 1e-9 => (phase, job.left),
                Phase::Compute if job.work - job.saved <= 50.0 => (Phase::Done, 0.0),
                Phase::Compute => (Phase::Write, job.bytes),
                _ => next,
            };
            *finish = now;
        }
    }
    finishes
}

#[test]
fn random_jobs_finish_when_a_plain_replay_says() {
    let mut stream = Trial::default().stream(Purpose::Bytes, 0);
    for whole in [1.0, 1.5, 2.0, 4.25, 7.0] {
        // Every failure comes before any job ends, so each job stays on its node.
        let job = |_| {
            let [work, bytes, failure] = [300, 30, 290].map(|bound| 1.0 + stream.below(bound) as f64);
            Job { work: 300.0 + work, bytes, failure: failure + 0.0137, saved: 0.0, phase: Phase::Compute, left: 50.0 }
        };
        let mut jobs: Vec<Job> = (0..12).map(job).collect();
        let table = |header: &str, row: &dyn Fn(&Job) -> String| {
            jobs.iter().enumerate().fold(header.to_owned(), |text, (id, job)| format!("{text}\n{id},{}", row(job)))
        };
        let lab = lab(
            12,
            &format!("bandwidth = 1, shared_bandwidth = {whole}"),
            &table("id,runtime,state_bytes", &|job| format!("{},{}", job.work, job.bytes)),
            &table("node,start,duration", &|job| format!("{},0", job.failure)),
        );
        lab.run()[0].balances(12.0);
        for (found, expected) in lab.jobs("finish_s").into_iter().zip(finishes(&mut jobs, whole)) {
            assert_near(found, expected, 1e-3);
        }
    }
}

#[test]
fn the_peak_of_stored_bytes_follows_the_copy_that_leads() {
    // The main copy, on n0, leads. Of its holders n1 is down, so the repository and n2 have 1,000 bytes each.
    // The copy on n2 has two holders that are up, but it is always behind and stores nothing.
    for shared in ["", ", shared_bandwidth = 1e15"] {
        let settings = format!(
            "platform.file = 'nodes.csv'\ncheckpointing = {{ bandwidth = 1000{shared} }}\n[policies]\nreplication = 'fixed'
            checkpoint = {{ name = 'fixed', interval = 10 }}\nstorage = {{ name = 'replicated', copies = 2 }}"
        );
        let lab =
            Lab::with(&settings, "id,runtime,state_bytes\nj,300,1000", "node,start,end\nn1,0,10000\nn2,0,1\nn3,0,2");
        lab.and("nodes.csv", "name,speed\nn0,3\nn1,1\nn2,2\nn3,1").run()[0].has("stored_peak_bytes=2000");
    }
}

#[test]
fn a_job_that_load_holds_still_finishes_its_write() {
    // The write lasts from 50 to 60, and the CPU is gone for good at 55.
    for rates in ["bandwidth = 1", "bandwidth = 1, shared_bandwidth = 1e15"] {
        let lab = lab(1, rates, "id,runtime\na,100", "").and("load.csv", "node,time,cpu_available\n0,55,0");
        lab.write("e.toml", format!("load.file = 'load.csv'\n{}", lab.text("e.toml")));
        lab.run()[0].has("makespan_s=60 checkpoints=1 jobs_unfinished=1");
    }
}
