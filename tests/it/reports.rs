//! The verdict, the report, the workbook and `explain`.

use crate::support::{Lab, assert_near, project, rows, says};
use calamine::{Data, Reader, Xlsx};
use std::process::Command;

const LONG_JOB: &str = "id,runtime\na,100";
const OUTAGE: &str = "node,start,end\n0,50,60";
const CHECKPOINTS: &str = "platform.nodes = 1\ncheckpointing = { cost = 1, restart = 2 }
policies.checkpoint = ['none', { name = 'fixed', interval = [20, 24, 45] }]";

fn verdict(lab: &Lab) -> String {
    lab.ok(&["run", "e.toml", "--out", "out"]).stdout.replace('\n', " ")
}

#[test]
fn the_verdict_names_the_best_and_its_rivals() {
    // Waste: 50 s with none; 4 + 2 + 8 every 20 s; 4 + 2 + 0 every 24 s; 2 + 2 + 4 every 45 s.
    let lab = Lab::with(CHECKPOINTS, LONG_JOB, OUTAGE);
    says(
        &verdict(&lab),
        &[
            "Best by waste: fixed(interval=24), at 6 core-s, 88.0% less than the baseline, no checkpoint.",
            "only 24 s is within 5%",
            "Every job completed",
        ],
    );

    let lab = Lab::with(
        "trials = 3\nplatform.nodes = 1\npolicies.scheduler = ['fcfs', 'easy']",
        "id,runtime,cores\na,5,1\nb,5,2",
        "",
    );
    says(
        &verdict(&lab),
        &["it is the baseline", "cannot be told apart from it: easy.", "Jobs were lost", "in 2 of 2 combinations"],
    );

    let lab = Lab::with(&CHECKPOINTS.replace("cost = 1,", "cost = [1, 30],"), LONG_JOB, OUTAGE);
    says(&verdict(&lab), &["first in 1 of 2 settings"]);
}

#[test]
fn the_verdict_claims_no_more_than_was_measured() {
    // The failure comes 100 s after a checkpoint at 30 and 60 minutes, and 1,000 s after one at 45.
    let gap = "platform.nodes = 1\ncheckpointing.cost = 1\npolicies.checkpoint = { name = 'fixed', interval = ['30m', '45m', '60m'] }";
    says(
        &verdict(&Lab::with(gap, "id,runtime\na,7200", "node,start,duration\n0,3700,1")),
        &["within 5% of the best waste: 30 min; 60 min."],
    );
    says(&verdict(&Lab::with(CHECKPOINTS, "id,runtime,cores\na,5,9", OUTAGE)), &["No job completed", "up to 1 a run."]);
    says(
        &verdict(&Lab::with(&format!("rank_by = 'workflow_turnaround_mean_s'\n{CHECKPOINTS}"), LONG_JOB, OUTAGE)),
        &["No run has a value"],
    );
    says(
        &verdict(&Lab::with("trials = 1", crate::logs::SACCT, crate::logs::EVENTS)),
        &["Caution: the failure log has only"],
    );
}

#[test]
fn an_assumed_cost_is_tried_at_a_third_and_at_three_times() {
    // With no checkpoints 400 s are lost. One checkpoint at 300 s costs C, a restart C, and 400 - 300 - C are lost.
    // At 180 s the failure strikes while it is written, and it is written again.
    let settings = "platform.nodes = 1\npolicies.checkpoint = ['none', { name = 'fixed', interval = 300 }]";
    let lab = Lab::with(settings, "id,runtime\na,500", "node,start,end\n0,400,410");
    says(
        &verdict(&lab),
        &["at 160 core-s", "60 s was assumed. The answer holds at 20 s, and changes to no checkpoint at 3 min"],
    );
    let notes = lab.ok(&["run", "e.toml", "--out", "again"]).stderr;
    says(&notes, &["= 2 runs; then 4 more", "Replayed 6 runs"]);
}

/// Files, a node and a job with names that a spreadsheet or a browser would run.
fn hostile() -> Lab {
    let settings = "platform.file = 'n.csv'\nworkload.file = ['=1+1', '@x', '<script>.csv']\npolicies.scheduler = ['fcfs', 'easy']";
    let jobs = "id,runtime\n<script>,5\n=1+1,7";
    let lab = Lab::new(&[
        ("<script>.toml", settings),
        ("n.csv", "name\n<script>"),
        ("=1+1", jobs),
        ("@x", jobs),
        ("<script>.csv", jobs),
    ]);
    lab.ok(&["run", "<script>.toml", "--out", "out", "--format", "csv,csv2"]);
    lab.ok(&["explain", "out", "--run", "0", "--job", "<script>"]);
    lab
}

#[test]
fn names_stay_text_everywhere() {
    let lab = hostile();
    for name in
        ["report.html", "charts/turnaround_mean_s-by-workload.file.svg", "run-0/timeline.html", "run-0/gantt.svg"]
    {
        let text = lab.text(&format!("out/{name}"));
        assert!(text.contains("&lt;script&gt;") && !text.contains("<script"), "{name}");
    }
    says(&lab.text("out/runs.semicolon.csv"), &[";'=1+1;", ";12,0;"]);
    let mut workbook = Xlsx::new(std::io::Cursor::new(lab.read("out/results.xlsx"))).unwrap();
    assert_eq!(workbook.sheet_names(), ["decision", "summary", "runs", "overall", "columns"]);
    assert!(workbook.worksheet_formula("runs").unwrap().is_empty());
    let runs = workbook.worksheet_range("runs").unwrap();
    let cell = |name: &str| {
        runs.rows().nth(1).unwrap()[runs.headers().unwrap().iter().position(|heading| heading == name).unwrap()].clone()
    };
    assert_eq!([cell("workload.file"), cell("makespan_s")], [Data::String("=1+1".into()), Data::Float(12.0)]);
    let definitions = workbook.worksheet_range("columns").unwrap();
    assert_eq!(definitions.rows().filter(|row| row[2].to_string().contains("swept setting")).count(), 1);
}

#[test]
fn the_report_is_rebuilt_from_any_format_with_no_inputs_and_keeps_edits() {
    let lab = Lab::with(CHECKPOINTS, LONG_JOB, OUTAGE);
    verdict(&lab);
    for format in ["arrow", "csv", "csv2"] {
        lab.ok(&["run", "e.toml", "--out", format, "--format", format, "--no-report"]);
        lab.ok(&["diff", "out", format]);
        lab.ok(&["explain", format, "--run", "1"]);
    }
    std::fs::remove_file(lab.path("jobs.csv")).unwrap();
    for format in ["arrow", "csv", "csv2"] {
        lab.ok(&["report", format]);
        assert_eq!(lab.text(&format!("{format}/report.html")), lab.text("out/report.html"));
    }
    lab.write("out/results.xlsx", "my notes");
    lab.ok(&["report", "out"]);
    assert_eq!(lab.text("out/previous/1/results.xlsx"), "my notes");
}

#[test]
fn explain_tells_and_traces_a_run() {
    let lab = Lab::with(CHECKPOINTS, "id,runtime,parents\na,100,\nb,10,a\nc,10,", OUTAGE);
    verdict(&lab);
    // Every 20 s: commits at 21 and 42, a failure at 50, a restart from 60 to 62, and 60 s more with two checkpoints.
    says(
        &lab.ok(&["explain", "out", "--run", "1", "--job", "a"]).stdout.replace('\n', " "),
        &[
            "It wrote 2 checkpoints and stopped when node 0 failed at 00:00:50, with 8 s not saved.",
            "Attempt 2 started at 00:01:00 on node 0, after waiting 10 s, from a checkpoint with 40 s of work.",
            "completed at 00:02:04",
        ],
    );
    let trace: serde_json::Value = serde_json::from_slice(&lab.read("out/run-1/trace.json")).unwrap();
    let events = |name: &str, value: &str| {
        let named = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name);
        named
            .map(|event| (event["ts"].as_i64().unwrap() / 1_000_000, event.pointer(value).unwrap().as_i64().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(events("work not saved", "/dur"), [(42, 8_000_000)]);
    assert_eq!(events("failure", "/dur"), [(50, 10_000_000)]);
    assert_eq!(events("busy cores", "/args/count"), [(0, 1), (50, 0), (60, 1), (144, 0)]);
    assert_eq!(events("waiting jobs", "/args/count"), [(0, 2), (50, 3), (60, 2), (124, 1), (134, 0)]);
    assert_eq!(events("eligible jobs", "/args/count"), [(0, 1), (50, 2), (60, 1), (134, 0)]);
    for wrong in [&["--run", "4"][..], &["--run", "0", "--job", "z"], &["--run", "0", "--from", "1d"]] {
        assert_eq!(lab.call(&[&["explain", "out"], wrong].concat()).code, Some(2));
    }
    lab.ok(&["run", "e.toml", "--out", "out", "--seed", "2"]);
    assert!(lab.path("out/previous/1/run-1/trace.json").exists() && !lab.path("out/run-1/trace.json").exists());
}

/// The page as Chromium built it, and its console.
fn browse(lab: &Lab, name: &str) -> (String, Vec<String>) {
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--enable-logging=stderr",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--dump-dom",
        ])
        .arg(format!("--user-data-dir={}", lab.path("profile").display()))
        .arg(format!("file://{}", lab.path(name).display()))
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    (
        String::from_utf8(output.stdout).unwrap(),
        log.lines().filter(|line| line.contains(":CONSOLE")).map(Into::into).collect(),
    )
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_the_tables_figures_with_no_error_and_no_request() {
    let lab = Lab::new(&[]);
    lab.ok(&["run", &project("configs/quickstart.toml"), "--out", "out", "--trials", "3"]);
    lab.ok(&["explain", "out", "--run", "0"]);
    let (page, console) = browse(&lab, "out/report.html");
    assert_eq!([console, browse(&lab, "out/run-0/timeline.html").1].concat(), [""; 0]);
    // The page's policy makes any request an error on the console, as this shows.
    lab.write("probe.html", lab.text("out/report.html").replace("<h1>", "<img src='probe.png'><h1>"));
    assert!(!browse(&lab, "probe.html").1.is_empty());

    let cells =
        |row: &str| row.split("</td>").filter_map(|cell| Some(cell.rsplit_once('>')?.1.to_owned())).collect::<Vec<_>>();
    let shown: Vec<_> = page.split("<tr>").map(cells).collect();
    says(&page, &["turnaround (h)", "waste (core-h)", "makespan (d)"]);
    for row in lab.table("summary") {
        let name = format!("{} + {}", row.text("scheduler"), row.text("checkpoint").replace("none", "no checkpoint"));
        let cells = shown.iter().find(|cells| cells.get(1) == Some(&name)).unwrap();
        assert_eq!(cells[0], row.text("rank"));
        for (at, column, unit) in
            [(2, "turnaround_mean_s", 3600.0), (4, "waste_core_s", 3600.0), (5, "makespan_s", 86_400.0)]
        {
            for (figure, suffix) in cells[at].split(" ± ").zip(["", "_ci95"]) {
                let rounding = if figure.contains('.') { 0.05 } else { 0.5 };
                assert_near(
                    figure.replace(',', "").parse().unwrap(),
                    row.number(&format!("{column}{suffix}")) / unit,
                    rounding,
                );
            }
        }
    }
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_opens_the_workbook() {
    let lab = hostile();
    let profile = format!("-env:UserInstallation=file://{}", lab.path("profile").display());
    let convert = [
        &profile,
        "--headless",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1",
        "out/results.xlsx",
    ];
    assert!(Command::new("soffice").args(convert).current_dir(lab.path("")).output().unwrap().status.success());
    says(&lab.text("results-decision.csv"), &["How sure this is"]);
    rows(&lab.read("results-summary.csv"))[0].has("workload.file==1+1 makespan_s=12");
}
