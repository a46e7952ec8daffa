//! What the report and the workbook open with.

use crate::support::{Lab, project, says};
use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};
use std::process::Command;

fn brief(lab: &Lab, more: &[&str]) -> Value {
    lab.ok(&[&["run", "e.toml", "--out", "out"], more].concat());
    serde_json::from_slice::<Value>(&lab.read("out/manifest.json")).unwrap()["brief"].take()
}

fn headline(experiment: &str) -> String {
    brief(&Lab::new(&[("e.toml", experiment)]), &[])["headline"].as_str().unwrap().into()
}

#[test]
fn a_years_saving_is_in_hours_money_and_energy_on_the_page_and_in_the_workbook() {
    let settings = "platform.nodes = 1\ncheckpointing.cost = '1h'\npower.core = 100\nprices.core_hour = 2";
    let lab = Lab::with(settings, "id,runtime\na,3h", "");
    let brief = brief(&lab, &["--current", "1h"]);
    // Today's run takes 5 h, of which 2 are checkpoints. A year has 1,752 such runs.
    let page = lab.text("out/report.html").replace(" class=\"figure\"", "").replace("</td><td>", " | ");
    let sheet = page.split("<h2>Verdict").next().unwrap();
    says(
        sheet,
        &[
            "<h2>Run checkpoint = none</h2>",
            "waste a year (core-h) | 3,504 | 0 | -3,504 | better",
            "cost a year | 17,520 | 10,512 | -7,008 | better",
            "energy a year (kWh) | 876 | 526 | -350 | better",
            "Caution: nothing fails here",
            "There is no record",
        ],
    );
    assert_eq!(
        [&brief["sides"][0]["makespan_s"], &brief["sides"][1]["makespan_s"]],
        [&json!(18_000.0), &json!(10_800.0)]
    );

    let bytes = lab.read("out/results.xlsx");
    let cells = Xlsx::new(std::io::Cursor::new(bytes.clone())).unwrap().worksheet_range_at(0).unwrap().unwrap();
    let row = |label: &str| cells.rows().find(|row| row[0] == label).unwrap()[1..4].to_vec();
    assert_eq!(cells[(0, 0)], "Run checkpoint = none");
    assert_eq!(row("cost a year"), [17_520.0, 10_512.0, -7_008.0].map(Data::Float));
    assert_eq!(row("fixed(interval=1h)"), [Data::Float(2.0), Data::Empty, Data::Float(2.0)]);
    assert!(
        zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap().index_for_name("xl/charts/chart2.xml").is_some()
    );
}

#[test]
fn work_done_over_time_spreads_each_job_over_its_run() {
    // A fifth of the work is done by 10 s. Then nothing runs until 60 s.
    let brief = brief(&Lab::with("platform.nodes = 1", "id,submit,runtime\na,0,10\nb,60,40", ""), &[]);
    let at = |seconds: usize| brief["sides"][0]["work_done"][seconds / 2 - 1].as_f64().unwrap();
    assert_eq!([4, 10, 60, 80, 100].map(at), [8.0, 20.0, 20.0, 60.0, 100.0]);
}

#[test]
fn the_headline_is_no_surer_than_the_verdict() {
    let bag = "workload = { jobs = 12, runtime = '1h' }\n";
    assert_eq!(headline(&format!("{bag}platform.nodes = 4")), "There is nothing to choose between");
    // Twelve nodes finish in one round, and more do no better.
    assert_eq!(headline(&format!("{bag}platform.nodes = [4, 24, 12]")), "Run platform.nodes = 12");
    says(
        &headline(&format!("{bag}platform.nodes = 4\npolicies.scheduler = ['fcfs', 'easy']")),
        &["Keep to scheduler = fcfs"],
    );
    let rare = format!(
        "{bag}platform.nodes = 4\nfailures.uptime = {{ distribution = 'exponential', mean = '30y' }}
        policies.checkpoint = [{{ name = 'fixed', interval = '10m' }}, 'none']"
    );
    says(&headline(&rare), &["Too few failures to decide"]);
    says(&headline(&format!("trials = 1\n{rare}")), &["One trial cannot decide"]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_first_page_prints_on_one_sheet() {
    let lab = Lab::new(&[]);
    let priced = std::fs::read_to_string(project("configs/quickstart.toml")).unwrap().replace("../", &project(""));
    lab.write("e.toml", priced + "\n[power]\nidle = 200\ncarbon = 300\n[prices]\ncore_hour = 1\n");
    brief(&lab, &["--current", "2h", "--trials", "3"]);
    lab.write("first.html", lab.text("out/report.html").split("<section>\n<h2>Verdict").next().unwrap());
    let profile = format!("--user-data-dir={}", lab.path("profile").display());
    let print = ["--headless", "--no-sandbox", "--disable-gpu", &profile, "--print-to-pdf=first.pdf", "first.html"];
    assert!(Command::new("chromium").args(print).current_dir(lab.path("")).output().unwrap().status.success());
    says(&String::from_utf8_lossy(&lab.read("first.pdf")), &["/Type /Pages /Count 1 "]);
}

#[test]
fn an_assumption_is_never_advised_and_no_node_is_bought_for_nothing() {
    let base = "workload = { jobs = 8, runtime = '10d' }\nfailures.downtime = 0
        policies.checkpoint = { name = 'fixed', interval = ['30m', '8h'] }\n";
    let with = |nodes, mean, cost| {
        let uptime = format!("failures.uptime = {{ distribution = 'exponential', mean = {mean} }}");
        headline(&format!("{base}platform.nodes = {nodes}\n{uptime}\ncheckpointing.cost = {cost}"))
    };
    // Young's interval is 55 min at 5 h and 5 min, and 11 h at 30 d; at 3 d it is 38 min for 10 s, and 12 h for 1 h.
    says(&with("8", "['5h', '30d']", "'5m'"), &["It depends on the setting"]);
    says(&with("8", "'3d'", "['10s', '1h']"), &["It depends on the setting"]);
    // Two nodes waste no more, and take four times as long.
    assert!(!with("[2, 8]", "'30d'", "'5m'").contains("nodes"));
    assert_eq!(with("[8, 16, 64]", "'30d'", "'5m'"), "Run checkpoint = fixed(interval=8h), platform.nodes = 8");
}
