//! Whole commands, as a user runs them: their time and their peak memory.

use crate::timing::Result;
use crate::{at_most, bag, make_site, show};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

const PROGRAM: &str = env!("CARGO_BIN_EXE_gridreplay");
const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

struct Usage {
    seconds: f64,
    cpu_seconds: f64,
    megabytes: f64,
}

/// As GNU time finds it. What the command prints is shown only if it fails.
fn measure(folder: &Path, command: &[&str]) -> Result<Usage> {
    measure_with_output(folder, command, Stdio::piped)
}

fn measure_with_output(folder: &Path, command: &[&str], output: fn() -> Stdio) -> Result<Usage> {
    let usage = tempfile::NamedTempFile::new()?;
    let mut time = Command::new("time");
    time.args(["-f", "%e %U %S %M", "-o"]).arg(usage.path()).args(command).current_dir(folder);
    let ended = time.stdout(output()).stderr(output()).output()?;
    let text = fs::read_to_string(usage.path())?;
    let figures: Vec<f64> = text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    match figures[..] {
        [seconds, user, system, kilobytes] if ended.status.success() => {
            Ok(Usage { seconds, cpu_seconds: user + system, megabytes: kilobytes / 1024.0 })
        }
        _ => Err((text + &String::from_utf8_lossy(&ended.stderr)).into()),
    }
}

/// The slowest of the papers' experiments.
pub fn papers() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for name in ["checkpointing-jobs", "checkpointing-nodes", "replication-throughput"] {
        let experiment = format!("{PROJECT}/configs/papers/{name}.toml");
        let usage = measure(folder.path(), &[PROGRAM, "run", &experiment, "--threads", "2"])?;
        at_most(&format!("{name}, on two threads"), usage.seconds, "s", 60.0);
    }
    Ok(())
}

/// `folder` holds the bag of a million jobs.
pub fn tables(folder: &Path) -> Result<()> {
    let firsts = Vec::from_iter((0..30).map(|step| bag::JOBS - 1000 * step));
    fs::write(folder.join("whole.toml"), bag::EXPERIMENT)?;
    fs::write(folder.join("windows.toml"), format!("workload.first = {firsts:?}\n{}", bag::EXPERIMENT))?;
    let peak =
        |args: &[&str]| measure(folder, &[&[PROGRAM], args, &["--threads", "2"]].concat()).map(|usage| usage.megabytes);
    show("one run of 1,000,000 jobs", peak(&["run", "whole.toml"])?, "MB", "");
    show("  30 selections of them", peak(&["run", "windows.toml"])?, "MB", "");
    at_most(
        "  with --detail attempts",
        peak(&["run", "whole.toml", "--detail", "attempts", "--out", "detail"])?,
        "MB",
        300.0,
    );
    at_most("  verify of that", peak(&["verify", "detail"])?, "MB", 300.0);
    Ok(())
}

/// Fails unless the optimised program gives the same bytes as the one that the tests use.
pub fn verify_golden_results() -> Result<()> {
    for experiment in fs::read_dir(format!("{PROJECT}/tests/golden"))? {
        measure(&experiment?.path(), &[PROGRAM, "verify", "results"])?;
    }
    Ok(())
}

/// A verdict on a year of a large site. It takes long, so its progress is shown.
pub fn year() -> Result<()> {
    let Some(site) = make_site(2_000_000)? else { return Ok(()) };
    let command = [PROGRAM, "run", "--site", ".", "--threads", "2"];
    let usage = measure_with_output(site.path(), &command, Stdio::inherit)?;
    at_most("run --site on 2,000,000 jobs, two threads", usage.seconds / 60.0, "min", 30.0);
    show("  its processor time", usage.cpu_seconds / 60.0, "CPU min", "");
    at_most("  its peak memory", usage.megabytes, "MB", 2000.0);
    Ok(())
}

/// From nothing but the downloaded crates.
pub fn build() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let install = ["cargo", "install", "--locked", "--path", PROJECT, "--root", ".", "--target-dir", "release"];
    at_most("cargo install", measure(folder.path(), &install)?.cpu_seconds / 60.0, "CPU min", 10.0);
    show("  the program", fs::metadata(folder.path().join("bin/gridreplay"))?.len() as f64 / 1e6, "MB", "");
    let (manifest, quickstart) = (format!("{PROJECT}/Cargo.toml"), format!("{PROJECT}/configs/quickstart.toml"));
    let first = ["cargo", "run", "--manifest-path", &manifest, "--target-dir", "debug", "--", "run", &quickstart];
    at_most("the README's first command", measure(folder.path(), &first)?.cpu_seconds / 60.0, "CPU min", 5.0);
    Ok(())
}
