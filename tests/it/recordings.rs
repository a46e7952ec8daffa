//! The replay against recordings of real Slurm, each of which was run twice, and a real site's `slurm.conf`.

use crate::shared::shared;
use crate::support::{Lab, says};
use serde_json::Value;

/// Each site's mean waits in its two runs, and their correlation job by job.
const SITES: [(&str, [f64; 2], f64); 3] =
    [("fifo", [80.8, 76.9], 0.89), ("fairshare", [71.0, 84.3], 0.93), ("preempt", [54.4, 54.3], 0.86)];

#[test]
#[ignore = "needs the shared recordings"]
fn the_replay_agrees_with_real_slurm_about_as_well_as_that_does_with_itself() {
    for (site, [first, second], correlation) in SITES {
        let folder = shared(&format!("slurm/recorded/{site}"));
        let findings: Value = Lab::new(&[]).ok(&["validate", "--site", &folder, "--json"]).stdout.parse().unwrap();
        let [recorded, replayed] = ["recorded", "replayed"].map(|side| findings[side]["wait_mean_s"].as_f64().unwrap());
        assert!((recorded - first).abs() < 0.5, "{site}: {recorded}");
        assert!((replayed / first.midpoint(second) - 1.0).abs() < 0.1, "{site}: {replayed}");
        assert!(findings["correlation"].as_f64().unwrap() > 0.9 * correlation, "{site}: {}", findings["correlation"]);
    }
}

#[test]
#[ignore = "needs the shared recordings"]
fn a_real_slurm_conf_gives_its_nodes() {
    let lab = Lab::new(&[("jobs.csv", "id,runtime\na,5")]);
    let output = lab.ok(&["run", "--site", &shared("slurm/buffalo"), "--workload", "jobs.csv", "--dry-run"]);
    says(&(output.stdout + &output.stderr), &["217 nodes"]);
}
