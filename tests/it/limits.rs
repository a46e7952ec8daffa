//! Inputs that would take all memory or never end are refused, with the limit that they pass.

use crate::support::{Lab, says};

/// What the program says as it refuses `args`, with 4 GB of address space.
#[track_caller]
fn refusal(lab: &Lab, args: &str) -> String {
    let script = format!("ulimit -v 4000000; exec \"$0\" {args}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridreplay")]).current_dir(lab.path(""));
    // Each thread reserves address space, and some machines have hundreds of cores.
    let output = shell.env("POLARS_MAX_THREADS", "2").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

fn absurd_run(settings: &str) -> String {
    let experiment = format!(
        "trials = 1\nplatform = {{ nodes = 8, cores = 2 }}
        workload.jobs = 50\nworkload.runtime = '1h'
        failures = {{ uptime = {{ distribution = 'exponential', mean = '1d' }}, downtime = '10m' }}\n{settings}"
    );
    refusal(&Lab::new(&[("e.toml", &experiment)]), "run e.toml")
}

#[test]
fn a_run_of_too_many_checkpoint_events_is_stopped() {
    for settings in [
        "checkpointing = { cost = '1us', incremental = 0.1 }\npolicies.checkpoint = { name = 'fixed', interval = '1us' }",
        "checkpointing.shared_bandwidth = '1 GB/s'\npolicies.checkpoint = { name = 'fixed', interval = '1ms' }",
    ] {
        let message = absurd_run(&format!("workload.state_bytes = '1 GB'\n{settings}"));
        says(&message, &["limit of 100,005,000 events", "lengthen the checkpoint interval"]);
    }
}

#[test]
fn a_run_that_crawls_is_stopped() {
    for settings in [
        "policies.checkpoint = { name = 'fixed', interval = '1us' }",
        "policies.checkpoint = 'daly'\nload.cpu_available = { distribution = 'uniform', max = 1e-7 }",
    ] {
        says(&absurd_run(settings), &["need about 3.12 h", "limit of 10,000,000 outages and changes of load"]);
    }
}

#[test]
fn a_long_run_within_the_limits_is_not_stopped() {
    // 1,199,999 checkpoints of a second, each of them two events.
    let settings = "platform.nodes = 1\ncheckpointing = { bytes_per_core = 1, shared_bandwidth = 1 }
        policies.checkpoint = { name = 'fixed', interval = 1 }";
    Lab::with(settings, "id,runtime\na,1200000", "").run()[0].has("makespan_s=2399999");
}
