//! Which of Slurm's node events are failures, drains, or no outage at all.

use crate::logs::{has, inspect, sample};
use crate::support::{Lab, says};
use crate::tools::converts_faithfully;

const DAY: u32 = 86_400;
const START: u32 = 1_740_000_000;

/// From rows of node, day, days out, and `State|StateRaw|Reason`.
fn events(rows: &[(&str, u32, u32, &str)]) -> String {
    let row = |(node, day, days, rest): &(&str, u32, u32, &str)| {
        format!("{node}|{}|{}|{rest}\n", START + day * DAY, START + (day + days) * DAY)
    };
    format!("NodeName|TimeStart|TimeEnd|State|StateRaw|Reason\n{}", rows.iter().map(row).collect::<String>())
}

/// A job of a minute on eight nodes on the first day and the last, and one for each of `killed` on day 5.
fn jobs(killed: &[&str]) -> String {
    let row =
        |id: usize, end: u32, state: &str, list: &str| format!("{id}|{0}|{0}|{end}|60|{state}|8|{list}\n", end - 60);
    let kills = (3..).zip(killed).map(|(id, list)| row(id, START + 5 * DAY, "NODE_FAIL", list)).collect::<String>();
    let others = row(1, START, "COMPLETED", "n[1-8]") + &row(2, START + 30 * DAY, "COMPLETED", "n[1-8]");
    format!("JobID|Submit|Start|End|ElapsedRaw|State|NCPUS|NodeList\n{others}{kills}")
}

/// What `run` says that it will replay.
fn plan(jobs: &str, events: &str, flags: &[&str]) -> String {
    let lab = Lab::new(&[("jobs", jobs), ("events", events)]);
    lab.ok(&[&["run", "--workload", "jobs", "--failures", "events", "--dry-run"], flags].concat()).stdout
}

#[test]
fn a_sleeping_node_makes_no_job_wait() {
    let lab = Lab::with("trials = 1", &sample("power-save-jobs.psv"), &sample("power-save-events.psv"));
    lab.run()[0].has("jobs_completed=30 wait_mean_s=0 down_core_s=0");
}

#[test]
fn each_state_is_a_failure_a_drain_or_no_outage() {
    for (row, outages, failures) in [
        ("DOWN*||Not responding", 1, 1),
        ("DOWN||Node unexpectedly rebooted", 1, 1),
        ("DOWN||unscheduled maintenance", 1, 1),
        ("DOWN||IB link down, patch cable", 1, 1),
        ("DOWN||not planned", 1, 1),
        ("DOWN||maintenance, see notice", 1, 0),
        ("down~||ResumeTimeout reached", 1, 1),
        ("DRAIN*||ECC", 1, 1),
        ("DRAIN|513|ECC", 1, 1),
        ("|513|ECC", 1, 1),
        ("DRAIN*|2562|ECC", 1, 0),
        ("DRAIN||ECC", 1, 0),
        ("FAIL|8194|fan", 1, 0),
        ("DOWN$|32801|", 1, 0),
        ("DOWN||Quarterly Maintenance", 1, 0),
        ("DOWN*||BIOS update", 1, 0),
        ("IDLE~|4098|Powered down", 0, 0),
        ("IDLE+CLOUD+POWERED_DOWN||", 0, 0),
        ("POW_DN||", 0, 0),
        ("UNK||cold-start", 0, 0),
        ("DOWN|1|Set to State=FUTURE", 0, 0),
    ] {
        has(&inspect(&events(&[("n1", 0, 1, row)]), &[]), &format!("outages={outages} failures={failures}"));
    }
}

#[test]
fn an_outage_goes_on_through_its_changes_of_state() {
    has(&inspect(&sample("drained-while-down-events.psv"), &[]), "failures=2 outages=2 mttr_s=259200");
    // n3 is down for 424 s, and n4 for 5 s and then 25 more.
    has(&inspect(&sample("cold-start-events.psv"), &[]), "failures=2 outages=2 down_seconds=454");
    let switched_off = events(&[("n1", 0, 1, "DRAIN||maintenance"), ("n1", 1, 2, "DOWN*||Not responding")]);
    has(&inspect(&switched_off, &[]), "failures=0 outages=1 down_seconds=259200");
    // StateRaw says that it is up again, though drained.
    let repaired = events(&[("n1", 0, 1, "DOWN|1|PSU"), ("n1", 1, 2, "DRAIN|514|burn-in")]);
    has(&inspect(&repaired, &[]), "failures=1 mttr_s=86400");
}

#[test]
fn a_drained_node_was_down_if_it_killed_a_job() {
    says(
        &plan(&sample("crash-while-draining-jobs.psv"), &sample("crash-while-draining-events.psv"), &[]),
        &["only 1 failure"],
    );
    let failures = |rows: &[_], killed: &[&str]| plan(&jobs(killed), &events(rows), &[]);
    says(&failures(&[("n1", 5, 1, "DRAIN||ECC")], &["n1"]), &["only 1 failure"]);
    says(&failures(&[("n1", 5, 1, "DRAIN*||ECC")], &["n2"]), &["has no failure"]);
    // n2 only began its drain as n1's failure emptied it.
    says(&failures(&[("n2", 5, 1, "DRAIN||fan"), ("n1", 5, 1, "DOWN*||")], &["n[1-2]"]), &["only 1 failure"]);
    says(&failures(&[("n1", 5, 1, "DRAIN|513|kernel update")], &["n1"]), &["only 1 failure"]);
    let maintenance = [("n1", 5, 1, "DOWN||maintenance"), ("n2", 5, 1, "DOWN||maintenance")];
    says(&failures(&maintenance, &["n1"]), &["2 outages set aside"]);
    // The jobs say nothing of a time after theirs.
    says(&failures(&[("n1", 50, 1, "DRAIN*||ECC")], &[]), &["only 1 failure"]);
}

#[test]
fn much_of_the_machine_down_with_no_job_killed_is_maintenance() {
    let down = |count: usize| {
        let rows: Vec<_> =
            ["n1", "n2", "n3", "n4"][..count].iter().map(|&node| (node, 5, 1, "DOWN*||Not responding")).collect();
        events(&[&rows[..], &[("n8", 9, 1, "DOWN*||Not responding")]].concat())
    };
    says(&plan(&jobs(&[]), &down(4), &[]), &["only 1 failure", "4 outages set aside as planned maintenance"]);
    says(&plan(&jobs(&["n2"]), &down(4), &[]), &["only 5 failures"]);
    says(&plan(&jobs(&[]), &down(2), &[]), &["only 3 failures"]);
    says(&plan(&jobs(&[]), &down(4).replace("Not responding", "power failure"), &[]), &["only 5 failures"]);
    // Each of these is back before the next goes.
    let in_turn: String = (1..5).map(|node| format!("n{node}|{0}|{0}|DOWN||\n", START + DAY + node)).collect();
    says(&plan(&jobs(&[]), &(events(&[]) + &in_turn), &[]), &["only 4 failures"]);
    let alone = inspect(&down(4), &[]);
    has(&alone, "failures=5");
    says(alone["notes"][0].as_str().unwrap(), &["went down together"]);

    for killed in [&[][..], &["n2"]] {
        let lab = Lab::new(&[("jobs", &jobs(killed)), ("events", &down(4))]);
        converts_faithfully(lab.path("jobs").to_str().unwrap(), lab.path("events").to_str().unwrap(), "");
    }
}

#[test]
fn flags_choose_among_the_outages() {
    let log = events(&[("n1", 1, 1, "DOWN||PSU"), ("n2", 3, 1, "DOWN||disk"), ("n3", 5, 1, "DRAIN||fan")]);
    has(&inspect(&log, &["--except", "psu|fan"]), "outages=1 failures=1");
    has(&inspect(&log, &["--kind", "drain"]), "outages=1 failures=0");
    has(&inspect(&log, &["--reason", "fan|disk"]), "outages=2 failures=1");
    says(&plan(&jobs(&[]), &log, &["--kind", "failure", "--except", "disk"]), &["1 outage in"]);
}

#[test]
fn an_alternative_that_matches_no_reason_is_named() {
    let log = events(&[("n1", 1, 1, "DOWN||PSU"), ("n2", 3, 1, "DOWN||disk")]);
    let remark = "no outage's reason holds `dsik`";
    assert_eq!(inspect(&log, &["--reason", "psu|dsik"])["notes"], serde_json::json!([remark]));
    says(&plan(&jobs(&[]), &log, &["--except", "psu|dsik"]), &[remark]);
    for command in ["convert", "fit"] {
        says(&Lab::new(&[("events", &log)]).call(&[command, "events", "--except", "psu|dsik"]).stderr, &[remark]);
    }
}

#[test]
fn an_empty_alternative_matches_no_reason() {
    let log = events(&[("n1", 1, 1, "DOWN||PSU"), ("n2", 3, 1, "DOWN||disk"), ("n3", 5, 1, "DOWN||fan")]);
    has(&inspect(&log, &["--except", "psu|"]), "outages=2");
    has(&inspect(&log, &["--reason", "psu||fan"]), "outages=2");
    has(&inspect(&log, &["--except", ""]), "outages=3");
    has(&inspect(&log, &["--reason", ""]), "outages=3");
}
