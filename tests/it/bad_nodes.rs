//! Quarantine, bad nodes, the scale of repairs and what presets assume.

use crate::levels::summary;
use crate::support::{Lab, assert_near, numbers, says, texts};

/// The first of two nodes fails at 10 and at 30, and has these `further` outages.
fn twice(within: u32, further: &str) -> Lab {
    let settings = format!(
        "platform.nodes = 2\npolicies.health = {{ name = 'quarantine', failures = 2, within = {within}, for = 200 }}"
    );
    Lab::with(
        &settings,
        "id,submit,runtime\na,0,5\nb,50,5\nc,230,5",
        &format!("node,start,end\n0,10,11\n0,30,31\n{further}"),
    )
}

fn nodes(lab: &Lab) -> String {
    texts(&lab.table("attempts"), "nodes").join(" ")
}

#[test]
fn a_node_is_taken_out_after_repeated_failures_and_counts_as_down() {
    let lab = twice(20, "");
    let run = &lab.run()[0];
    run.has("quarantines=1 quarantined_s=200 down_core_s=201");
    run.balances(2.0);
    assert_eq!(nodes(&lab), "0 1 0");

    let lab = twice(19, "");
    lab.run()[0].has("quarantines=0 down_core_s=2");
    assert_eq!(nodes(&lab), "0 0 0");
}

#[test]
fn a_failure_in_quarantine_does_not_prolong_it_but_its_repair_may() {
    let lab = twice(500, "0,100,110");
    lab.run()[0].has("quarantines=1 down_core_s=201");
    let lab = twice(500, "0,220,232");
    lab.run()[0].has("quarantines=1 down_core_s=203");
    assert_eq!(nodes(&lab), "0 1 1");
}

#[test]
fn bad_nodes_fail_more_often_until_a_long_spell_out_cures_them() {
    let interruptions = |cure: &str| {
        let rows = summary(&format!(
            "trials = 4\nplatform.nodes = 10\nworkload = {{ jobs = 1, cores = 10, runtime = '100000h' }}\ncheckpointing.cost = 0
            failures = {{ uptime = {{ distribution = 'exponential', mean = '1000h' }}, bad = {{ share = 0.2, rate = 11{cure} }} }}
            policies.checkpoint = {{ name = 'fixed', interval = 1 }}
            policies.health = ['none', {{ name = 'quarantine', within = '100h', for = '1h' }}]"
        ));
        numbers(&rows, "interruptions")
    };
    // Eight nodes fail 100 times each, and two 1,100 times. A cure comes within some 10 failures.
    for (cure, expected) in [("", 3000.0), (", cured_after = '2h'", 3000.0), (", cured_after = '1h'", 1010.0)] {
        let found = interruptions(cure);
        assert_near(found[0], 3000.0, 110.0);
        assert_near(found[1], expected, 110.0);
    }
}

#[test]
fn repairs_can_be_scaled_in_a_log_and_in_a_model() {
    let with = |settings: &str, outages| {
        let settings = format!("platform.nodes = 1\ntrials = 1\nfailures.repair_scale = [0.5, 2]\n{settings}");
        numbers(&Lab::with(&settings, "id,submit,runtime\na,0,10\nb,70,10", outages).run(), "makespan_s")
    };
    assert_eq!(with("", "node,start,end\n0,60,100"), [90.0, 150.0]);
    assert_eq!(with("failures.uptime = 60\nfailures.downtime = 40", ""), [90.0, 150.0]);
}

#[test]
fn a_preset_says_what_a_node_is_and_its_repairs_take_time() {
    let plan = |platform: &str| {
        let lab = Lab::with(
            &format!("platform = {{ nodes = 2{platform} }}\nfailures.preset = 'meta-rsc1'"),
            "id,runtime\na,9",
            "",
        );
        let output = lab.ok(&["run", "e.toml", "--dry-run"]);
        output.stdout + &output.stderr
    };
    // 6.5 failures in 1,000 days.
    says(&plan(""), &["nodes of 8 GPUs", "MTBF 154 d a node", "failures.downtime = 8 h"]);
    says(&plan(", gpus = 4"), &["here one has 4", "MTBF 308 d a node"]);
}
