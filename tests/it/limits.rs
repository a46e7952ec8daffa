//! Inputs that would take all memory or never end are refused, with the limit that they pass.

use crate::support::{Lab, says};

/// Runs the program with so many kilobytes of memory for its data.
fn capped(lab: &Lab, kilobytes: u32, args: &str) -> std::process::Output {
    let script = format!("ulimit -d {kilobytes}; exec \"$0\" {args}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridreplay")]).current_dir(lab.path(""));
    // Each thread takes memory, and some machines have hundreds of cores.
    shell.env("POLARS_MAX_THREADS", "2").output().unwrap()
}

/// What it says as it refuses `args`, with 2 GB.
#[track_caller]
fn refusal(lab: &Lab, args: &str) -> String {
    let output = capped(lab, 2_000_000, args);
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

/// A Slurm log with a job for each list of nodes.
fn log_of(lists: impl IntoIterator<Item = String>) -> Lab {
    let rows: String = (1..).zip(lists).map(|(id, list)| format!("{id}|2025-01-01T00:00:00|60|1|{list}\n")).collect();
    Lab::new(&[("jobs", &format!("JobID|Submit|ElapsedRaw|NCPUS|NodeList\n{rows}"))])
}

#[test]
fn lists_of_nodes_are_measured_before_they_are_expanded() {
    let racks = |count| (0..count).map(|rack| format!("r{rack}n[1-1900000]"));
    for (lab, parts) in [
        (log_of(["n[1-99999999999]".into()]), ["jobs:2", "limit of 2,000,000 nodes"]),
        (log_of([format!("{}[1-1900000]", "n".repeat(5000))]), ["jobs:2", "limit of 255 characters"]),
        (log_of(racks(600)), ["jobs:", "limit of 1,000,000,000 nodes"]),
    ] {
        says(&refusal(&lab, "inspect jobs"), &parts);
        says(&refusal(&lab, "run --workload jobs"), &parts);
    }
    says(&refusal(&log_of(racks(2)), "inspect jobs"), &["limit of 2,000,000 nodes"]);

    let rows: String = racks(100).map(|list| format!("{list} 1 main\n")).collect();
    let lab = Lab::new(&[("nodes", &format!("NODELIST CPUS PARTITION\n{rows}"))]);
    says(&refusal(&lab, "inspect nodes"), &["nodes:4", "limit of 4,000,000 nodes"]);
}

/// A jobs table of `rows` rows, each with `note` in column AMJ.
fn workbook(rows: u32, note: &str) -> Lab {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "runtime"]).unwrap();
    for row in 1..=rows {
        sheet.write_row(row, 0, [row, 1]).unwrap().write(row, 1023, note).unwrap();
    }
    let lab = Lab::new(&[]);
    workbook.save(lab.path("jobs.xlsx")).unwrap();
    lab
}

#[test]
fn a_note_far_to_the_right_costs_one_cell() {
    // With every cell of every row in memory, these would take 490 MB.
    let lab = workbook(20_000, "x");
    let output = capped(&lab, 400_000, "inspect jobs.xlsx --json");
    says(&String::from_utf8_lossy(&output.stdout), &["\"jobs\": 20000"]);
}

#[test]
fn a_workbook_that_repeats_a_long_text_is_refused() {
    says(&refusal(&workbook(17_000, &"x".repeat(32_000)), "inspect jobs.xlsx"), &["limit of 512 MiB"]);
}

#[test]
fn an_archive_is_measured_before_it_is_unpacked() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut member, &vec![b'\n'; 1 << 24]).unwrap();
    let lab = Lab::new(&[]);
    lab.write("ends.gz", member.finish().unwrap().repeat(360));
    says(&refusal(&lab, "inspect ends.gz"), &["limit of 4 GiB"]);
}

#[test]
fn a_large_archive_within_the_limit_is_read_whole() {
    let padding = zstd::encode_all(&vec![b' '; 1 << 24][..], 1).unwrap().repeat(17);
    let lab = Lab::new(&[]);
    lab.write("large.zst", [padding, zstd::encode_all(&b"end"[..], 1).unwrap()].concat());
    let bytes = gridreplay::trace::Source::open(&lab.path("large.zst")).unwrap().bytes;
    assert!(bytes.len() == (17 << 24) + 3 && bytes.ends_with(b" end"));
}

#[test]
fn a_job_that_saves_nothing_is_given_up_and_stops_no_sweep() {
    // Each of its 100 attempts lasts 4 hours, in which the 100 nodes' load changes 24,000 times.
    let settings = "trials = 1\nplatform.nodes = 100\nfailures.uptime = '4h'
        load = { cpu_available = { distribution = 'uniform', min = 0.9, max = 1 }, period = '1m' }";
    let lab = Lab::with(settings, "id,runtime\na,5h", "");
    lab.run()[0].has("jobs_failed=1 interruptions=100");
}

#[test]
fn a_table_of_too_many_or_too_long_rows_is_refused_before_it_is_parsed() {
    for (piece, limit) in [("a\n", "limit of 100,000,000 rows"), (",,", "limit of 16 MiB")] {
        let body = zstd::encode_all(piece.repeat(1 << 20).as_bytes(), 1).unwrap().repeat(100);
        let lab = Lab::new(&[("e.toml", "platform.nodes = 1\nworkload = { file = 'jobs.zst', format = 'table' }")]);
        lab.write("jobs.zst", [zstd::encode_all(&b"id,runtime\n"[..], 1).unwrap(), body].concat());
        says(&refusal(&lab, "run e.toml"), &[limit]);
    }
}
