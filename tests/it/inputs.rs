//! Files as people save them give the clean file's result, or a message that names the cause.

use crate::properties::seeded;
use crate::support::{Lab, Row, texts};
use gridreplay::experiment::{Experiment, Overrides, Plan};
use polars::prelude::{Column, DataFrame, DataType, IpcWriter, ParquetWriter, SerWriter, TimeUnit};
use proptest::prelude::*;
use std::io::Write;

const PLATFORM: &str = "platform.nodes = 2";
const JOBS: &str = "id,submit,runtime,cores\na,0,1500.5,2\nb,60,3600,1\nc,120,90,2\n";

fn result(jobs: impl AsRef<[u8]>) -> Row {
    let lab = Lab::with(PLATFORM, "", "");
    lab.write("jobs.csv", jobs);
    let run = lab.run().remove(0);
    run.has("makespan_s=5190.5 useful_core_s=6781");
    run
}

#[test]
fn spellings_of_one_table() {
    let clean = result(JOBS);
    for jobs in [
        &JOBS.replace('\n', "\r\n"),
        &JOBS.replace('\n', "\r"),
        &JOBS.replace(',', "\t"),
        &JOBS.replace(',', " | "),
        &JOBS.replace(',', ";").replace('.', ","),
        &format!("\u{feff}{JOBS}"),
        &format!("sep=,\nJobs for March,,,\n\n{}\n,,,\n", JOBS.replace("\nb", "\n\n,,,\n# noon\nb")),
        &format!("{JOBS}Total,,5190.5,\n"),
        &JOBS.replace("\nb", "\nid,submit,runtime,cores\nb"),
        "Job ID,Submit (s),Run time,CORES,user\na,0,1500.5,2.0,x\nb,60,3600,,\"y,\nz\"\nc,120,90,2,x",
        "id,submit,length,cores\nc,2m,00:01:30,2\na,0,\"1,500.5\",2\nb,1 min,1h,NA",
        "id;submit;runtime;cores\na;0;1.500,5;2\nb;60;3.600;1\nc;120;90;2",
        ",id,submit,runtime,cores\n0,a,2024-03-15 10:00:00,1500.5,2\n1,b,2024-03-15 10:01:00,3600,1\n2,c,2024-03-15 10:02:00,90,2",
        "id,submit,runtime,cores\na,15/03/2024 9:59,1500.5,2\nb,15/03/2024 10:00,3600,1\nc,15/03/2024 10:01,90,2",
    ] {
        assert_eq!(result(jobs), clean, "{jobs}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{JOBS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(result(utf16), clean);
}

fn archives(text: &str) -> [Vec<u8>; 3] {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(text.as_bytes()).unwrap();
    [
        gzip.finish().unwrap(),
        liblzma::encode_all(text.as_bytes(), 1).unwrap(),
        zstd::encode_all(text.as_bytes(), 1).unwrap(),
    ]
}

#[test]
fn archives_are_read_whole_or_not_at_all() {
    for archive in archives(JOBS) {
        result(&archive);
        let lab = Lab::with(PLATFORM, "", "");
        lab.write("jobs.csv", &archive[..archive.len() - 5]);
        lab.refuses(&["jobs.csv", "cut short"]);
    }
}

fn frame() -> DataFrame {
    let typed = |name: &str, values: [i64; 3], dtype| Column::new(name.into(), values).cast(&dtype).unwrap();
    let columns = vec![
        Column::new("ID".into(), [1.0, 2.0, 3.0]),
        typed("submit", [0, 60_000, 120_000], DataType::Datetime(TimeUnit::Milliseconds, None)),
        typed(
            "runtime",
            [1_500_500_000_000, 3_600_000_000_000, 90_000_000_000],
            DataType::Duration(TimeUnit::Nanoseconds),
        ),
        typed("cores", [2, 1, 2], DataType::UInt8),
    ];
    DataFrame::new(3, columns).unwrap()
}

fn parquet(mut frame: DataFrame) -> Vec<u8> {
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut frame).unwrap();
    bytes
}

#[test]
fn parquet_and_arrow_with_their_own_types() {
    let mut arrow = Vec::new();
    IpcWriter::new(&mut arrow).finish(&mut frame()).unwrap();
    assert_eq!(result(parquet(frame())), result(arrow));

    let lab = Lab::with("platform.file = 'nodes.parquet'", "id,runtime\na,10", "-");
    lab.write("nodes.parquet", parquet(polars::df!("name" => [7], "speed" => [2.0f32]).unwrap()));
    lab.write("outages.csv", parquet(polars::df!("node" => [7.0], "start" => [1], "end" => [3]).unwrap()));
    lab.run()[0].has("makespan_s=8 lost_core_s=1");
    lab.write("outages.csv", parquet(polars::df!("node" => [7, 7], "start" => [1, -1], "end" => [3, 3]).unwrap()));
    lab.refuses(&["outages.csv, row 2", "`start` is `-1`"]);
}

const SWF: &str = ";MaxNodes: 2 (one was larger)\n; MaxProcs: 5\n; MaxJobs: N/A
    1 0 -1 10 5 1.5 -1 2 5 -1 5 1 1 1 1 1 -1 -1
    2 5 -1 10 -1 -1 -1 3 20 -1 1 1 1 1 1 1 -1 -1 extra
    3 -1 -1 10 1 -1 -1 1 20 -1 1 1 1 1 1 1 -1 -1
    4 6 -1 0 1 -1 -1 1 20 -1 1 1 1 1 1 1 -1 -1
    5 6 -1 9 -1 -1 -1 -1 20 -1 1 1 1 1 1 1 -1 -1\n";

#[test]
fn an_swf_log_gives_its_machine_and_counts_what_never_ran() {
    let lab = Lab::with("", SWF, "");
    lab.run()[0].has("jobs_total=2 useful_core_s=80 idle_core_s=20");
    assert_eq!(texts(&lab.table("jobs"), "id"), ["1", "2"]);
    let plan = lab.ok(&["run", "e.toml", "--dry-run"]).stdout;
    for part in
        ["2 nodes, 5 cores", "1 (no submit time)", "1 (no run time)", "1 (no width)", "1 job ran longer than stated"]
    {
        assert!(plan.contains(part), "{part}: {plan}");
    }
}

#[test]
fn bad_tables_get_the_file_the_line_and_the_fix() {
    for (jobs, parts) in [
        ("", &["jobs.csv:1", "id, runtime"][..]),
        ("id,runtime\n", &["0 jobs"]),
        ("id,cores\na,1", &["jobs.csv:1", "no `runtime` column"]),
        ("Title\r\n\r\nid,runtime\r\na,1\r\n\r\nb,soon\r\n", &["jobs.csv:6", "`runtime` is `soon`"]),
        ("id,runtime\na,-1", &["jobs.csv:2", "0 or more"]),
        ("id,runtime\na,", &["jobs.csv:2", "`runtime` is empty"]),
        ("id,runtime\na,10:30", &["jobs.csv:2", "1-02:00:00"]),
        ("id,runtime\na,1,5", &["jobs.csv:2", "3 cells"]),
        ("id,runtime,cores\na,1,1\nb,1", &["jobs.csv:3", "2 cells"]),
        ("id,runtime,note\na,1,\"x\nb,1,y\n", &["jobs.csv:2", "never closed"]),
        ("id,runtime\na,\"1,234\"", &["jobs.csv:2", "1234 or 1.234"]),
        ("id;runtime\na;3.600", &["jobs.csv:2", "3.6 or 3600"]),
        ("id,runtime\na,1\nb,1\na,2", &["jobs.csv:4", "`a` is listed twice"]),
        ("id,runtime,cores\na,1,0", &["jobs.csv:2", "whole number"]),
        ("id,runtime,cores\na,1,1.5", &["jobs.csv:2", "whole number"]),
        ("id,runtime,core\na,1,2", &["jobs.csv:1", "call it `cores`"]),
        ("id,runtime,submit_ms\na,1,2", &["jobs.csv:1", "call it `submit`"]),
        ("id,runtime,Runtime\na,1,2", &["two columns"]),
        ("id,runtime,submit\na,1,5\nb,1,", &["jobs.csv:3", "`submit` is empty"]),
        ("id,runtime,submit\na,1,1700000000000", &["jobs.csv:2", "milliseconds"]),
        ("id,runtime,submit\na,1,01/02/2024", &["jobs.csv:2", "day and month"]),
        ("id,runtime,submit\na,1,45663.0\nb,1,45663.041667", &["jobs.csv:2", "day numbers"]),
        (&SWF.replace(" 20 -1 1 1 1 1 1 1 -1 -1 extra", ""), &["jobs.csv:5", "8 fields"]),
        (&SWF.replace("2 5 -1 10", "2 5 -1 ten"), &["jobs.csv:5", "field 4"]),
    ] {
        Lab::with(PLATFORM, jobs, "").refuses(parts);
    }
    for (outages, parts) in [
        ("node,start,end\n0,5,4", &["outages.csv:2", "ends before it starts"][..]),
        ("node,start\n0,5", &["no `end` or `duration`"]),
        ("node,start,end\n0,2024-01-01,60", &["outages.csv:2", "is a date"]),
        ("[\n{\"node_id\": \"a\"}]", &["outages.csv:2", "event_time"]),
    ] {
        Lab::with(PLATFORM, JOBS, outages).refuses(parts);
    }
    Lab::with(PLATFORM, "id,submit,runtime\na,2024-01-01,5", "node,start,end\n0,1,2").refuses(&["the jobs have dates"]);
}

#[test]
fn bad_experiments_get_the_line_and_the_nearest_name() {
    let many = format!("[{}]", (1..=100).map(|n| n.to_string()).collect::<Vec<_>>().join(","));
    for (settings, parts) in [
        ("trails = 3", &["e.toml:2", "did you mean `trials`"][..]),
        ("[platform]\nnodes = 2\ncore = 2", &["e.toml:4", "did you mean `cores`"]),
        ("[policies]\nscheduler = [\n'fcfs',\n'eazy']", &["e.toml:5", "did you mean `easy`"]),
        ("policies.checkpoint = { name = 'fixed', intervall = 5 }", &["e.toml:2", "did you mean `interval`"]),
        ("policies.checkpoint = { name = 'fixed', interval = 0 }", &["e.toml:2", "above 0"]),
        ("policies.checkpoint = ['daly', 'Daly']", &["listed twice"]),
        ("policies.checkpoint = []", &["e.toml:2", "empty"]),
        ("rank_by = 'makespan'", &["`makespan_s`"]),
        ("seed = [1, 2]", &["single value"]),
        ("[checkpointing]\ncost = 60s", &["e.toml:3", "quotes"]),
        ("", &["what machine", "--nodes"]),
        ("platform = 4", &["[platform] section"]),
        ("platform.nodes = 0", &["e.toml:2", "from 1 to 2,000,000"]),
        ("platform = { nodes = 1e6, cores = 1e6 }", &["too large"]),
        ("platform.file = 'nodes.csv'", &["e.toml:2", "no file nodes.csv"]),
        ("platform.nodes = 1\nworkload.jobs = 5", &["e.toml:3", "does not apply"]),
        ("platform.nodes = 1\nfailures.downtime = 5", &["e.toml:3", "`uptime`"]),
        (
            "platform.nodes = 1\nfailures.uptime = { distribution = 'exponential', mean = 9, shape = 2 }",
            &["`failures.uptime.shape` does not apply"],
        ),
        ("platform.nodes = 1000\nfailures.uptime = '1ms'", &["billion outages"]),
        ("trials = 5000000\nplatform.nodes = [1, 2]", &["10,000,000 runs"]),
        (&format!("platform = {{ nodes = {many}, cores = {many}, speed = {many} }}"), &["1,000,000 combinations"]),
        (&format!("platform.nodes = {}1{}", "[".repeat(5000), "]".repeat(5000)), &["e.toml:2"]),
    ] {
        Lab::with(settings, JOBS, "").refuses(parts);
    }
}

#[test]
fn an_experiment_in_any_letter_case() {
    let lab =
        Lab::with("[Platform]\nNodes = '2'\n[POLICIES]\nScheduler = { Name = 'FCFS', order = 'Submit' }", JOBS, "");
    lab.run()[0].has("makespan_s=5190.5 scheduler=fcfs(order=submit)");
}

fn mangled(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "",
        "\n",
        "\r",
        "\"",
        ",",
        ";",
        "-",
        ".",
        ":",
        "é",
        "9999999999999999999",
        "1e308",
        "nan",
        "[",
        "|",
        "{",
        "\0",
        " ",
    ];
    let edits =
        prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, prop::sample::select(pieces.to_vec())), 1..4);
    (prop::sample::select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (at, length, piece) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece.bytes());
        }
        bytes
    })
}

fn traces() -> Vec<Vec<u8>> {
    let texts = [
        JOBS,
        SWF,
        "name;cores;speed\na;2;1,5\nb;1;1.000,5",
        "node,start,end\nx,15.03.2024 10:00,2024-03-16\ny,16.03.2024 10:00,",
        "node_id platform_id event_type event_start_time event_stop_time\n1 1 0 5 9\n2 1 1 0 20",
        r#"[{"node_id": "a", "event_time": 1.5, "event_type": "fault_start"}]"#,
        "id,runtime,parents,workflow,state_bytes,deadline,checkpoint_points\na,10,,w,1 GB,50,5 50%\nb,10,a,w,,,",
        crate::workflow_files::WFFORMAT,
        crate::workflow_files::DAX,
        crate::workflow_files::DOT,
        "((a+b)*c)-d/e",
        crate::logs::SACCT,
        crate::logs::EVENTS,
        crate::logs::SINFO,
        crate::logs::PBS,
        crate::logs::BATSIM,
        crate::logs::LANL,
        crate::logs::GOOGLE,
        "5\n0\n100\n",
    ];
    texts.into_iter().map(Vec::from).chain(archives(JOBS)).collect()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_mangled_trace_is_read_or_refused_by_name(bytes in mangled(traces())) {
        let lab = Lab::new(&[]);
        lab.write("trace", bytes);
        for text in [
            "workload.file = 'trace'".into(),
            "workload = { jobs = 1, runtime = 1 }\nplatform.file = 'trace'".into(),
            format!("workload = {{ jobs = 1, runtime = 1 }}\n{PLATFORM}\nfailures = {{ file = 'trace', nodes = 9 }}"),
            format!("workload = {{ jobs = 1, runtime = 1 }}\n{PLATFORM}\nload.file = 'trace'"),
        ] {
            let experiment = Experiment { name: "e".into(), text, folder: lab.path(""), file: Some("e.toml".into()) };
            if let Err(error) = Plan::new(experiment, Overrides::default()) {
                prop_assert!((error.place.contains("trace") || error.place.starts_with("e.toml:")) && !error.fix.is_empty(), "{}", error);
            }
        }
    }

    #[test]
    fn a_mangled_experiment_is_planned_or_refused_at_a_line(bytes in mangled(vec![include_bytes!("../../src/cli/template.toml").split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#")).collect::<Vec<_>>().join(&b'\n')])) {
        let experiment = Experiment { name: "e".into(), text: String::from_utf8_lossy(&bytes).into(), folder: ".".into(), file: Some("e.toml".into()) };
        match Plan::new(experiment, Overrides::default()) {
            Ok(plan) => prop_assert!(plan.runs() > 0),
            Err(error) => prop_assert!(error.place.starts_with("e.toml:"), "{}", error),
        }
    }
}

#[test]
fn each_window_of_a_trace_has_its_own_jobs_under_their_own_names() {
    let jobs = "id,submit,runtime\nd,30,4\na,0,1\nc,20,3\nb,10,2";
    let lab = Lab::with("platform.nodes = 1\nworkload.from = [0, 10]\nworkload.first = [2, 3]", jobs, "");
    assert_eq!(crate::support::numbers(&lab.run(), "useful_core_s"), [3.0, 6.0, 5.0, 9.0]);
    assert_eq!(crate::support::texts(&lab.table("attempts"), "job").concat(), "ababcbcbcd");
}
