//! What new users get wrong, and what they are then told.

use crate::logs::{EVENTS, SACCT};
use crate::support::{Lab, assert_near};

const JOBS: &str = "id,runtime\na,10";

#[track_caller]
fn cautions(lab: &Lab, part: &str) {
    let text = lab.ok(&["run", "e.toml", "-o", "out", "--no-report"]).stdout.replace('\n', " ");
    assert!(text.split("Caution: ").skip(1).any(|caution| caution.contains(part)), "no `{part}` in: {text}");
}

#[test]
fn a_node_that_died_years_ago_does_not_stretch_the_log() {
    let log = "node,start,end\nold,2020-01-01,\na,2024-03-01,2024-03-02\nb,2024-03-10,2024-03-11";
    let lab = Lab::new(&[("log.csv", log)]);
    lab.ok(&["convert", "log.csv", "--failure-nodes", "3", "-o", "log.parquet"]);
    for file in ["log.csv", "log.parquet"] {
        let facts: serde_json::Value =
            serde_json::from_str(&lab.ok(&["inspect", file, "--nodes", "3", "--json"]).stdout).unwrap();
        // Three nodes for ten days were down for 10 + 1 + 1 of them, in three outages.
        assert_near(facts["span_s"].as_f64().unwrap(), 10.0 * 86_400.0, 0.0);
        assert_near(facts["mtbf_s"].as_f64().unwrap(), 6.0 * 86_400.0, 0.0);
    }
}

#[test]
fn the_verdict_cautions_against_inputs_that_undo_it() {
    let log = "node,start,end,reason\nn1,2024-03-01,2024-03-02,maint\nnode2,2024-03-10,2024-03-11,disk";
    let lab = Lab::with("platform.file = 'nodes.csv'\nfailures.except = 'maint,reboot'", JOBS, log)
        .and("nodes.csv", "name\nn1\nn2");
    cautions(&lab, "1 of the log's 2 outages are left out, as the platform has no node such as `node2`");
    cautions(&lab, "no outage's reason holds `maint,reboot`");
    for key in ["reason", "except"] {
        let experiment = format!("platform.nodes = 2\nfailures.nodes = 2\nfailures.{key} = 'maint|dsik'");
        cautions(&Lab::with(&experiment, JOBS, log), "no outage's reason holds `dsik`");
    }
    cautions(&Lab::with("platform.nodes = 1\npolicies.checkpoint = ['none', 'daly']", JOBS, ""), "nothing fails");
    cautions(&Lab::with("platform.nodes = 64", "id,runtime,cores,nodes\na,1,16,2", ""), "up to 8 cores a node");
    cautions(
        &Lab::with("platform.nodes = 1\nfailures = { uptime = '6m', downtime = '1h' }", JOBS, ""),
        "90.9% of the time",
    );
}

#[test]
fn a_name_in_the_wrong_place_is_sent_to_the_right_one() {
    for (settings, advice) in [
        ("policies.checkpoint = { name = 'daly', interval = '1h' }", "it goes with fixed"),
        ("policies.scheduler = { name = 'heft', placement = 'reliable' }", "it goes with fcfs, easy"),
        ("policies.scheduler = 'daly'", "list it under `checkpoint`"),
        ("[policies]\ntrials = 3", "above the first [section]"),
        ("checkpointing.bandwidth = '1 GB/s'", "bytes_per_core"),
        ("platform.file = 'nodes.csv'", "beside `file`"),
    ] {
        Lab::with(&format!("platform.nodes = 1\n{settings}"), JOBS, "").and("nodes.csv", "name\nn1").refuses(&[advice]);
    }
}

#[test]
fn swapped_logs_are_named_for_what_they_are() {
    Lab::with("platform.nodes = 1", EVENTS, "").refuses(&["jobs.csv: is a failure log", "--failures"]);
    Lab::with("platform.nodes = 1", JOBS, SACCT).refuses(&["outages.csv: is a workload", "--workload"]);
}

#[test]
fn a_capital_m_is_refused_wherever_a_span_belongs() {
    let uptime = "platform.nodes = 1\nfailures.uptime = { distribution = 'exponential', mean = '6M' }";
    Lab::with(uptime, "id,runtime\na,1", "").refuses(&["e.toml:3", "`6M`", "could be months"]);
    Lab::with("platform.nodes = 1", "id,runtime\na,6M", "").refuses(&["jobs.csv:2", "could be months"]);
    assert!(
        Lab::new(&[]).call(&["run", "--workload", "x", "--checkpoint-cost", "6M"]).stderr.contains("could be months")
    );
}
