//! What users stored with earlier releases still opens. `tests/releases` has each release's own output.

use crate::support::{Lab, project, says};
use std::process::Command;

/// A copy of what 0.1.0 wrote: the folders `synthetic` and `logged`, each beside its experiment.
fn first_release() -> Lab {
    let lab = Lab::new(&[]);
    let copy = Command::new("cp").args(["-R", &project("tests/releases/0.1.0/.")]).arg(lab.path("")).status();
    assert!(copy.unwrap().success());
    lab
}

#[test]
fn stored_folders_open_in_report_diff_and_run() {
    let lab = first_release();
    for name in ["synthetic", "logged"] {
        let stored = lab.read(&format!("{name}/summary.csv"));
        lab.ok(&["report", name]);
        says(&lab.text(&format!("{name}/report.html")), &["an earlier release, gridreplay 0.1.0", "Pareto front"]);
        lab.ok(&["diff", name, &project(&format!("tests/releases/0.1.0/{name}"))]);
        lab.ok(&["run", &format!("{name}.toml"), "--out", name]);
        assert_eq!(lab.read(&format!("{name}/previous/1/summary.csv")), stored);
    }
}

#[test]
fn runs_that_still_replay_pass_verify_and_explain() {
    let lab = first_release();
    says(&lab.ok(&["verify", "synthetic"]).stdout, &["the same runs", "gridreplay 0.1.0"]);
    lab.ok(&["explain", "synthetic", "--run", "23"]);

    lab.write("synthetic/summary.csv", "edited");
    let output = lab.call(&["verify", "synthetic"]);
    assert_eq!(
        (output.code, output.stdout.trim()),
        (Some(1), "summary.csv is missing, or has changed since it was written")
    );
}

#[test]
fn runs_that_no_longer_replay_are_put_down_to_the_earlier_rules() {
    let lab = first_release();
    let (verify, explain) = (lab.call(&["verify", "logged"]), lab.call(&["explain", "logged", "--run", "1"]));
    assert_eq!((verify.code, explain.code), (Some(1), Some(2)));
    for message in [verify.stdout, explain.stderr] {
        says(&message, &["an earlier release's rules made these results (gridreplay 0.1.0)"]);
    }
}
