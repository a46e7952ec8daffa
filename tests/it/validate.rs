//! `validate`, and the headline that every verdict carries.

use crate::sites::{logged_site, nodes};
use crate::support::{Lab, assert_near, says};
use serde_json::Value;

fn validate(lab: &Lab, args: &[&str]) -> Value {
    serde_json::from_str(&lab.ok(&[&["validate", "--json", "--out", "checked"], args].concat()).stdout).unwrap()
}

fn causes(findings: &Value) -> String {
    findings["causes"].as_array().unwrap().iter().map(|cause| cause.as_str().unwrap().to_owned() + "\n").collect()
}

/// Twenty jobs of 100 s that came at once. The log has them start `at_once` at a time, whatever the machine's size.
fn in_turns(at_once: u32, user: &str) -> Lab {
    let jobs: String = (0..20).map(|job| format!("{job},0,{},100,{user}\n", job / at_once * 100)).collect();
    Lab::new(&[("jobs.csv", &format!("id,submit,wait,runtime,user\n{jobs}"))])
}

#[test]
fn figures_worked_by_hand() {
    // One node, so the replay's waits are 0, 90 and 280.
    let jobs = "id,submit,wait,runtime,user,partition\na,0,0,100,ann,p\nb,10,120,200,bob,p\nc,20,330,50,ann,p";
    let findings = validate(&Lab::new(&[("jobs.csv", jobs)]), &["--workload", "jobs.csv", "--nodes", "1"]);
    let figure = |path: &str| findings.pointer(path).unwrap().as_f64().unwrap();
    assert_eq!([figure("/recorded/wait_mean_s"), figure("/recorded/wait_p50_s")], [150.0, 120.0]);
    assert_near(figure("/recorded/wait_p95_s"), 120.0 + 0.9 * 210.0, 1e-6);
    assert_near(figure("/replayed/wait_mean_s"), 370.0 / 3.0, 1e-6);
    assert_eq!([figure("/by_user/0/recorded/wait_mean_s"), figure("/by_user/0/replayed/wait_mean_s")], [165.0, 140.0]);
    assert_eq!(figure("/by_partition/0/recorded/jobs_started"), 3.0);
    // The sums of products about the means are 47,700, 55,800 and 122,600 / 3.
    assert_near(figure("/correlation"), 47_700.0 / (55_800.0 * 122_600.0 / 3.0f64).sqrt(), 1e-9);
    assert_eq!(findings["is_close"], true);
    assert_eq!(causes(&findings), "");
}

#[test]
fn utilisation_counts_each_attempt_when_it_ran() {
    let jobs = "1|0|0|20|00:10:00|NODE_FAIL|1|1|n1
        1|20|350|450|00:10:00|COMPLETED|1|1|n1
        2|400|450|460|00:10:00|COMPLETED|1|1|n1";
    // Up to the last submit, the log has 20 s and 50 s of job 1. Nothing fails in the replay.
    let findings = validate(&logged_site(&nodes(1, 1), jobs), &["e.toml"]);
    assert_eq!(
        [&findings["recorded"]["utilization"], &findings["replayed"]["utilization"]],
        [70.0 / 400.0, 100.0 / 400.0]
    );
}

#[test]
fn a_user_who_was_capped_is_pointed_at_and_the_advice_mends_the_replay() {
    let lab = in_turns(4, "ann");
    let findings = validate(&lab, &["--workload", "jobs.csv", "--nodes", "50"]);
    assert_eq!(findings["is_far_off"], true);
    says(&causes(&findings), &["user `ann` never ran more than 4 jobs at once", "slurm.user.\"ann\".GrpJobs = 4"]);

    lab.write("e.toml", "platform.nodes = 50\nworkload.file = 'jobs.csv'\nslurm.user.\"ann\".GrpJobs = 4");
    let findings = validate(&lab, &["e.toml"]);
    assert_eq!([&findings["recorded"]["wait_mean_s"], &findings["replayed"]["wait_mean_s"]], [200.0; 2]);
}

#[test]
fn a_machine_of_the_wrong_size_is_pointed_at() {
    let with = |count: &str| causes(&validate(&in_turns(10, ""), &["--workload", "jobs.csv", "--nodes", count]));
    says(&with("4"), &["held more than the platform's 4 cores, and up to 10"]);
    says(&with("20"), &["never had more than 10 cores in use, of the platform's 20"]);
    assert_eq!(with("10"), "");
}

#[test]
fn a_standstill_is_pointed_at_only_on_a_busy_machine() {
    let with = |runtime: u32| {
        // The job that comes at 5,000 is held until 5,900.
        let job = |job: u32| format!("{job},{},{},{runtime}\n", job * 1000, if job == 5 { 900 } else { 0 });
        let lab =
            Lab::new(&[("jobs.csv", &format!("id,submit,wait,runtime\n{}", (0..10).map(job).collect::<String>()))]);
        causes(&validate(&lab, &["--workload", "jobs.csv", "--nodes", "2"]))
    };
    says(&with(1000), &["For 15 min in all, the real machine ran next to nothing"]);
    assert!(!with(10).contains("next to nothing"));
}

#[test]
fn time_lost_to_node_failures_is_set_beside_the_replays() {
    let jobs = "1|0|0|40|00:10:00|NODE_FAIL|1|2|n1\n1|40|170|270|00:10:00|COMPLETED|1|2|n2\n2|300|300|310|00:10:00|COMPLETED|1|2|n2";
    let at = |secs| crate::sites::EPOCH + secs;
    let events = format!("NodeName|TimeStart|TimeEnd|State|Reason\nn1|{}|{}|DOWN*|Not responding", at(40), at(400));
    let findings = validate(&logged_site(&nodes(2, 2), jobs).and("site/events.psv", &events), &["--site", "site"]);
    for side in ["recorded", "replayed"] {
        assert_eq!([&findings[side]["interruptions"], &findings[side]["lost_core_s"]], [1.0, 80.0], "{side}");
    }
}

#[test]
fn the_page_keeps_users_text_as_text_and_replaces_only_itself() {
    let lab = in_turns(4, "<script>x</script>");
    let args = ["validate", "--workload", "jobs.csv", "--nodes", "50", "--out", "checked"];
    lab.ok(&args);
    lab.ok(&args);
    let page = lab.text("checked/validation.html");
    says(&page, &["Waiting jobs", "Utilisation", "Waits by width", "Waits by user", "&lt;script&gt;"]);
    assert!(!page.contains("<script"));
    lab.write("checked/validation.html", "my notes");
    assert_eq!(lab.call(&args).code, Some(2));
    assert_eq!(lab.text("checked/validation.html"), "my notes");
}

#[test]
fn a_log_with_no_waits_is_refused() {
    let output =
        Lab::new(&[("jobs.csv", "id,runtime\na,5")]).call(&["validate", "--workload", "jobs.csv", "--nodes", "1"]);
    assert_eq!(output.code, Some(2));
    says(&output.stderr, &["records no waits"]);
}

#[test]
fn a_verdict_far_from_the_record_does_not_call_its_turnaround_the_sites() {
    let verdict = |count: u32| {
        let experiment =
            format!("platform.nodes = {count}\nworkload.file = 'jobs.csv'\npolicies.scheduler = ['fcfs', 'easy']");
        let lab = in_turns(4, "ann").and("e.toml", &experiment);
        (lab.ok(&["run", "e.toml", "--out", "out"]).stdout, lab.text("out/report.html"))
    };
    let (printed, page) = verdict(50);
    for text in [printed, page] {
        says(&text, &["Best by turnaround in the model", "far from the record: the mean wait was 3.33 min in the log"]);
    }
    let (printed, _) = verdict(4);
    says(&printed, &["Best by turnaround:", "The replay matches the record"]);
}

#[test]
fn a_sweep_of_what_ifs_is_judged_by_the_real_site_also_in_shards() {
    let jobs = "1|0|0|100|00:10:00|COMPLETED|1|1|n1\n2|0|100|200|00:10:00|COMPLETED|1|1|n1";
    let lab = logged_site(&nodes(1, 1), jobs).setting("platform.nodes = [2, 3]");
    let headline =
        ["matches the record: the mean wait was 50 s in the log, and is 50 s (+0%) under the site's own rules"];
    says(&lab.ok(&["run", "e.toml", "--out", "whole"]).stdout, &headline);
    for shard in ["0/2", "1/2"] {
        lab.ok(&["run", "e.toml", "--out", "out", "--shard", shard]);
    }
    says(&lab.ok(&["merge", "out"]).stdout, &headline);
    assert_eq!(crate::support::numbers(&lab.table("runs"), "wait_mean_s"), [0.0, 0.0]);
    lab.ok(&["verify", "out"]);
}

#[test]
fn errors_that_cancel_between_partitions_are_no_match() {
    // In the replay, the second job of `a` waits 400 s. In the log, that of `b` did.
    let conf = "NodeName=n[1-3]\nPartitionName=a Nodes=n1\nPartitionName=b Nodes=n[2-3]";
    let jobs = "id,submit,wait,runtime,partition\n1,0,0,400,a\n2,0,0,400,a\n3,0,0,400,b\n4,0,400,400,b";
    let lab = crate::sites::site(conf, jobs);
    assert_eq!(validate(&lab, &["e.toml"])["is_far_off"], true);
    says(&lab.ok(&["run", "e.toml", "--no-report"]).stdout, &["in its partitions, whose errors cancel"]);
}
