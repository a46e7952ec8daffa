//! Logs as their systems write them, choosing from them, and jobs that state their nodes.

use crate::support::{Lab, assert_near, numbers, project, says, texts};

/// Job 7 is requeued; 8 has a bar and a line break in its name; 9 still runs; 10 never started.
pub const SACCT: &str = "JobID|JobName|Partition|Submit|Eligible|Start|End|Elapsed|Timelimit|State|NNodes|NCPUS|NodeList
7|first|big|2025-03-01T10:00:00|2025-03-01T10:00:10|2025-03-01T10:00:20|2025-03-01T10:00:30|00:00:10|05:00|NODE_FAIL|2|4|n[1-2]
7.batch|batch||2025-03-01T10:00:20|2025-03-01T10:00:20|2025-03-01T10:00:20|2025-03-01T10:00:30|00:00:10||CANCELLED|1|2|n1
7|first|big|2025-03-01T10:00:30|2025-03-01T10:00:40|2025-03-01T10:00:40|2025-03-01T10:02:20|00:01:40|05:00|COMPLETED|2|4|n[1-2]
8_3|a|b
c|small|2025-03-01T10:00:20|2025-03-01T10:00:20|2025-03-01T10:00:50|2025-03-02T12:00:50|1-02:00:00|UNLIMITED|CANCELLED by 0|1|3|n3
9|runs|big|2025-03-01T10:00:20|2025-03-01T10:00:20|2025-03-01T10:00:20|Unknown|00:09:00|01:00:00|RUNNING|1|1|n1
10_[0-9%2]|waits|big|2025-03-01T10:00:20|Unknown|Unknown|Unknown|00:00:00|Partition_Limit|PENDING|1|1|None assigned
";

pub const EVENTS: &str = "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User
c||2020-01-01T00:00:00|Unknown||Cluster Registered TRES|
c|n2|2025-03-01T10:01:00|2025-03-01T10:01:30|DOWN*|Not responding|slurm(1)
c|n3|2025-03-01T10:01:00|2025-03-01T11:00:00|DRAIN|bios|fw|root(0)
c|gone|2025-03-09T10:00:00|Unknown|DOWN+DRAIN|PSU|root(0)
";

pub const SINFO: &str = "Sat Mar 01 10:00:00 2025
NODELIST   NODES PARTITION       STATE CPUS    S:C:T MEMORY REASON
n1             1      big*        idle 2       1:2:1   4000 none
n[2-3]         2      big*     drained 4       1:4:1   4000 bad fan
n3             1     small     drained 4       1:4:1   4000 bad fan
";

pub const PBS: &str = "03/01/2025 10:00:00;Q;1.host;queue=q
03/01/2025 10:01:40;E;1.host;queue=q ctime=1740823200 start=1740823210 end=1740823310 exec_host=a/0+a/1+b/0*3+c/0-1,4 Resource_List.walltime=01:00:00
03/01/2025 10:01:40;E;2.host;queue=q ctime=1740823200 start=1740823230 end=1740823240 Resource_List.ncpus=2
";

pub const BATSIM: &str = r#"{"nb_res": 4, "jobs": [{"id": 1, "subtime": 0, "walltime": 9, "res": 2, "profile": "twice"}, {"id": "b", "subtime": 1, "res": 1, "profile": "mpi"}],
    "profiles": {"ten": {"type": "delay", "delay": 10}, "twice": {"type": "composed", "repeat": 2, "seq": ["ten", "ten"]}, "mpi": {"type": "parallel"}}}"#;

pub const LANL: &str = "Failure data
System,nodes,nodenumz,Prob Started (mm/dd/yy hh:mm),Prob Fixed (mm/dd/yy hh:mm),Hardware,Software
2,10,0,1/2/2005 1:00,1/2/2005 3:00,Memory Dimm,
2,10,0,1/2/2005 2:00,1/2/2005 4:00,,Kernel
2,10,1,1/3/2005 0:00,1/3/2005 1:00,,Kernel
3,5,0,1/4/2005 0:00,1/5/2005 0:00,Disk,
";

pub const GOOGLE: &str = "0,5,0,x,0.5,0.2\n0,6,0,x,0.5,0.2\n0,7,0,x,0.5,0.2\n10000000,5,1,x,,\n30000000,5,0,x,0.5,0.2\n90000000,6,1,x,,\n100000000,7,2,x,1,1\n";

pub fn inspect(text: &str, flags: &[&str]) -> serde_json::Value {
    serde_json::from_str(&Lab::new(&[("trace", text)]).ok(&[&["inspect", "--json", "trace"], flags].concat()).stdout)
        .unwrap()
}

/// The text of a file in `tests/logs`.
pub fn sample(name: &str) -> String {
    std::fs::read_to_string(project(&format!("tests/logs/{name}"))).unwrap()
}

/// Checks that `inspect` refuses `content` with a message that holds all of `parts`.
#[track_caller]
pub fn refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    let lab = Lab::new(&[]);
    lab.write("trace", content);
    let output = lab.call(&["inspect", "trace"]);
    assert_eq!(output.code, Some(2), "{}", output.stdout);
    says(&output.stderr, parts);
}

#[track_caller]
pub fn has(found: &serde_json::Value, facts: &str) {
    for (key, value) in facts.split(' ').map(|pair| pair.split_once('=').unwrap()) {
        assert!(
            found[key].as_f64().map_or(found[key] == value, |number| Ok(number) == value.parse()),
            "{key}: {found:#}"
        );
    }
}

#[test]
fn each_log_is_recognised_and_counted() {
    has(
        &inspect(SACCT, &[]),
        "kind=workload format=sacct records=6 jobs=2 core_seconds=281200 first_submit=1740823210 recorded_wait_mean_s=20 machine_cores=7",
    );
    assert_eq!(
        inspect(SACCT, &[])["skipped"],
        serde_json::json!({ "a job step": 1, "an earlier attempt of a requeued job": 1, "not finished": 1, "no run time": 1 })
    );
    has(&inspect(SACCT, &["--timezone", "Europe/Paris"]), "first_submit=1740819610");
    has(&inspect(PBS, &[]), "format=PBS records=3 jobs=2 core_seconds=820 max_width=8");
    has(&inspect(BATSIM, &[]), "format=Batsim jobs=1 core_seconds=18 machine_nodes=4");
    has(
        &inspect(&format!("# GWF\n1 1740823200 5 10 4 -1 -1 4 60 -1 1 U1 G1 -1 Q1 P1{}", " -1".repeat(13)), &[]),
        "format=GWF core_seconds=40",
    );
    has(
        &inspect(EVENTS, &[]),
        "kind=failures format=sacctmgr records=4 outages=2 failures=2 down_seconds=3570 nodes=3",
    );
    has(&inspect(LANL, &[]), "format=LANL nodes=3 outages=3 machine_nodes=15");
    has(&inspect(LANL, &["--system", "2"]), "outages=2 down_seconds=14400 mtbf_s=424800 mttr_s=7200");
    has(&inspect(GOOGLE, &[]), "nodes=3 outages=2 down_seconds=30 mtbf_s=135");
    has(&inspect(SINFO, &[]), "kind=platform nodes=3 cores=10");
    has(&inspect("10\n30\n", &[]), "kind=load format=PlanetLab cpu_available_mean=0.8");
    has(&inspect("node;start;end\nx;1;2,5", &[]), "kind=failures format=CSV down_seconds=1.5");
}

#[test]
fn slurm_logs_replay_by_name_and_date() {
    let lab = Lab::with("trials = 1", SACCT, EVENTS);
    // n2 fails 50 s into job 7, and n3 drains under job 8_3 without harm.
    lab.run()[0].has("lost_core_s=200 interruptions=1");
    assert_eq!(texts(&lab.table("attempts"), "nodes"), ["n1..n2", "n3", "n1..n2"]);
    let output = lab.ok(&["run", "e.toml", "--out", "out"]);
    assert!(output.stderr.contains("too few") && output.stdout.contains("20 s"), "{}{}", output.stderr, output.stdout);

    let lab = Lab::with("trials = 1\nplatform.file = 'sinfo'\nworkload.partition = ['big', 'small']", SACCT, "")
        .and("sinfo", SINFO);
    assert_eq!(numbers(&lab.run(), "idle_core_s"), [600.0, 93_600.0]);
}

#[test]
fn slurm_output_that_cannot_serve_gets_the_command_that_does() {
    Lab::with("", "JobID|JobName|Partition|AllocCPUS|State|ExitCode\n1|a|b|1|COMPLETED|0:0", "")
        .refuses(&["sacct --allusers"]);
    Lab::with("", "JobID    JobName\n-------- -------\n1 a", "").refuses(&["submit time", "--parsable2"]);
    Lab::with("", &SACCT[..SACCT.len() - 30], "").refuses(&["jobs.csv:8", "13 columns"]);
    Lab::with("platform.file = 'sinfo'", SACCT, "")
        .and("sinfo", "NODELIST NODES PARTITION STATE\nn1 1 big idle")
        .refuses(&["sinfo --all --Node"]);
    Lab::with("", SACCT, LANL).refuses(&["several systems", "2, 3"]);
    Lab::with("", &BATSIM.replace(r#"["ten", "ten"]"#, r#"["twice"]"#), "").refuses(&["contains itself"]);
}

#[test]
fn monthly_files_make_one_trace() {
    let open = "NodeName|TimeStart|TimeEnd|State\nn2|2025-03-01T10:01:00|Unknown|DOWN\n";
    let settings = "trials = 1\nworkload.files = 'jobs'\nfailures.files = ['1.psv', '2.psv']";
    let lab = Lab::new(&[
        ("e.toml", settings),
        ("jobs/1", SACCT),
        ("jobs/2", &SACCT.replace("8_3", "8_4")),
        ("1.psv", open),
        ("2.psv", EVENTS),
    ]);
    lab.run()[0].has("jobs_total=3 jobs_completed=3");
}

#[test]
fn jobs_are_chosen_and_their_load_scaled() {
    let jobs = "id,submit,runtime\na,2025-01-01,1\nb,2025-01-02,1\nc,2025-01-03,1\nd,2025-01-05,1";
    let count =
        |settings: &str| numbers(&Lab::with(&format!("platform.nodes = 1\n{settings}"), jobs, "").run(), "jobs_total");
    assert_eq!(count("workload.from = [2025-01-02, '2d']"), [3.0, 2.0]);
    assert_eq!(count("workload.to = 2025-01-05\nworkload.first = [1, 9]"), [1.0, 3.0]);
    assert_eq!(
        numbers(&Lab::with("platform.nodes = 1\nworkload.load_scale = [0.5, 4]", jobs, "").run(), "makespan_s"),
        [691_201.0, 86_401.0]
    );
    Lab::with("workload.from = 2030-01-01", jobs, "").refuses(&["e.toml:2", "no job"]);
}

#[test]
fn outages_are_chosen_and_their_rate_scaled() {
    let outages =
        "node,start,end,kind,reason\n0,100,110,failure,Memory\n0,200,220,failure,Kernel panic\n0,300,340,leave,";
    let down = |settings: &str| {
        numbers(
            &Lab::with(&format!("platform.nodes = 1\n{settings}"), "id,submit,runtime\na,0,1\nb,400,1", outages).run(),
            "down_core_s",
        )
    };
    assert_eq!(down("failures.kind = ['failure', 'leave']"), [30.0, 40.0]);
    assert_eq!(down("failures.reason = ['memory', 'PANIC|memory']"), [10.0, 30.0]);
    assert_eq!(down("failures.except = 'kernel'"), [50.0]);
    assert_eq!(down("failures.rate_scale = [0.4, 2]"), [10.0, 70.0]);
    let synthetic =
        Lab::with("platform.nodes = 1\nfailures = { uptime = 100, rate_scale = 4 }", "id,runtime\na,30", "");
    synthetic.run()[0].has("lost_core_s=2500");
}

#[test]
fn a_mapping_reads_anyones_columns() {
    let mapping = "workload.columns = { id = 'Name', runtime = { name = 'Wall', unit = 'min' }, submit = { name = 'When', unit = 'unix-ms' }, cores = 'id' }";
    let lab = Lab::with(
        &format!("platform.nodes = 2\n{mapping}"),
        "Name;When;Wall;id\na;1740823200000;1,5;2\nb;1740823201000;1h;1",
        "",
    );
    lab.run()[0].has("useful_core_s=3780");
    assert_eq!(lab.jobs("submit_s"), [1_740_823_200.0, 1_740_823_201.0]);
    Lab::with("workload.columns.runtime = 'Wal'", "id,Wall\na,1", "").refuses(&["jobs.csv:1", "`Wal`", "Wall"]);
    Lab::with("platform.nodes = 1\nworkload.format = 'swf'", "id,runtime\na,1", "").refuses(&["jobs.csv:1", "SWF row"]);
}

#[test]
fn a_workbook_is_read_from_the_sheet_that_has_the_table() {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Notes").unwrap();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Jobs").unwrap().write_row(2, 1, ["ID", "Submit", "Runtime"]).unwrap();
    for (row, date) in [(3, "2025-03-01 10:00:00"), (5, "2025-03-01 12:00:00")] {
        sheet
            .write(row, 1, row)
            .unwrap()
            .write_with_format(
                row,
                2,
                ExcelDateTime::parse_from_str(date).unwrap(),
                &Format::new().set_num_format("dd/mm/yyyy hh:mm"),
            )
            .unwrap();
        sheet.write_with_format(row, 3, 1.5 / 24.0, &Format::new().set_num_format("h:mm")).unwrap();
    }
    let lab = Lab::with("platform.nodes = 1", "", "");
    lab.write("jobs.csv", book.save_to_buffer().unwrap());
    lab.run()[0].has("makespan_s=12600");
    book.worksheet_from_index(1).unwrap().write(5, 3, "soon").unwrap();
    lab.write("jobs.csv", book.save_to_buffer().unwrap());
    lab.refuses(&["jobs.csv:6", "`soon`"]);
}

#[test]
fn planetlab_load_repeats_on_the_nodes_in_turn() {
    let lab = Lab::with("platform.nodes = 3\nload.files = ['a', 'b']", "id,runtime\nx,900\ny,900\nz,900", "")
        .and("a", "50\n0\n")
        .and("b", "0\n");
    lab.run();
    assert_eq!(lab.jobs("finish_s"), [1200.0, 900.0, 1200.0]);
}

#[test]
fn a_job_gets_the_nodes_that_it_states() {
    let jobs = "id,runtime,cores,nodes\nspread,10,4,2\nwhole,10,4,1\nnever,10,5,1\nuneven,10,7,2";
    let lab = Lab::with("platform = { nodes = 3, cores = 4 }", jobs, "");
    lab.run()[0].has("jobs_rejected=1");
    assert_eq!(lab.attempts(), ["spread 0..1 0-10 completed", "whole 2 0-10 completed", "uneven 0..1 10-20 completed"]);
}

#[test]
fn backfilling_keeps_whole_nodes_for_a_job_that_needs_them() {
    // Four cores are free, but no node. `long` would take a core of node 0, which frees first; `short` is gone by then.
    let jobs = "id,submit,runtime,cores,nodes\na,0,10,2,1\nfill,0,1,2,1\nb,0,50,2,1\nwhole,2,10,4,1\nlong,3,99,1,\nshort,4,6,1,";
    let lab = Lab::with("platform = { nodes = 2, cores = 4 }\npolicies.scheduler = ['easy', 'conservative']", jobs, "");
    lab.run();
    assert_eq!(lab.jobs("start_s"), [0.0, 0.0, 0.0, 10.0, 10.0, 4.0].repeat(2));
}

#[test]
fn racks_fail_together_and_count_towards_the_rate() {
    let lab = Lab::with(
        "platform = { nodes = 4, rack_size = 2 }\nfailures.rack = { uptime = { distribution = 'exponential', mean = 1000 }, downtime = 10 }",
        "id,submit,runtime\na,0,1\nb,1e6,1",
        "",
    );
    let down = numbers(&lab.run(), "down_core_s");
    assert_near(down.iter().sum::<f64>() / 20.0, 4e6 * 10.0 / 1010.0, 600.0);
}

#[test]
fn joined_files_are_checked_as_one() {
    let header = SACCT.lines().next().unwrap();
    let lab = Lab::new(&[
        ("a", "id,runtime\n1,5"),
        ("dated", "id,runtime,submit\n2,5,2024-01-01"),
        ("log", SACCT),
        ("quiet", header),
    ]);
    assert!(lab.call(&["inspect", "a", "a"]).stderr.contains("`1` is in two of the files"));
    assert!(lab.call(&["inspect", "a", "dated"]).stderr.contains("do not share a clock"));
    assert!(lab.call(&["inspect", "quiet", "quiet"]).stderr.contains("no job"));
    assert!(lab.ok(&["inspect", "quiet", "log", "log"]).stdout.contains("5 (listed twice)"));
    assert!(lab.ok(&["run", "--workload", "quiet", "log", "--dry-run"]).stdout.contains("2 jobs"));
    assert!(lab.call(&["inspect", "a", "--column", "runtime=runtime:MB"]).stderr.contains("a unit of time"));
}

#[test]
fn a_converted_platform_keeps_its_partitions() {
    let lab = Lab::new(&[("sinfo", "NODELIST CPUS PARTITION\nn1 4 a*\nn1 4 b\nn2 2 b\n")]);
    assert_eq!(lab.ok(&["convert", "sinfo"]).stdout, "name,partition,cores\nn1,a,4\nn1,b,4\nn2,b,2\n");
}

#[test]
fn no_sheet_of_jobs_is_passed_over() {
    let (lab, mut workbook) = (Lab::new(&[]), rust_xlsxwriter::Workbook::new());
    for id in ["a", "b"] {
        workbook.add_worksheet().write_row_matrix(0, 0, [["id", "runtime"], [id, "5"]]).unwrap();
    }
    workbook.save(lab.path("jobs.xlsx")).unwrap();
    assert!(lab.call(&["inspect", "jobs.xlsx"]).stderr.contains("several sheets"));
}
