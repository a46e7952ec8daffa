//! `tune`, on cases whose answers are known.

use crate::support::{Lab, says};
use serde_json::{Value, json};

const INTERVAL: &str = "policies.checkpoint.interval";

/// 30 days of work on a node that fails daily, with checkpoints of 5 minutes.
const ONE_NODE: &str = "platform.nodes = 1
    workload = { jobs = 1, runtime = '30d' }
    failures = { uptime = { distribution = 'exponential', mean = '1d' }, downtime = 0 }
    checkpointing = { cost = '5m', restart = 0 }
    policies.checkpoint = { name = 'fixed', interval = { from = '10m', to = '24h' } }\n";

/// Twelve jobs of an hour, all at once.
const BAG: &str = "workload = { jobs = 12, runtime = '1h' }\nplatform.nodes = { from = 1, to = 40 }\n";

fn tune(lab: &Lab, more: &[&str]) -> Value {
    serde_json::from_str(&lab.ok(&[&["tune", "e.toml", "--out", "out", "--json", "--no-report"], more].concat()).stdout)
        .unwrap()
}

fn lab(experiment: &str) -> Lab {
    Lab::new(&[("e.toml", experiment)])
}

/// Under exponential failures with a mean of M, a stretch of w takes M (exp(w / M) - 1) on average.
fn exact_waste(interval: f64) -> f64 {
    let (work, mtbf, cost) = (30.0 * 86_400.0, 86_400.0, 300.0);
    let takes = |stretch: f64| mtbf * libm::expm1(stretch / mtbf);
    let checkpoints = (work / interval).ceil() - 1.0;
    checkpoints * takes(interval + cost) + takes(work - checkpoints * interval) - work
}

#[test]
fn the_interval_is_within_two_percent_of_the_least_waste_for_a_tenth_of_a_grids_runs() {
    let least = (600..86_400).map(|interval| exact_waste(interval.into())).fold(f64::MAX, f64::min);
    for seed in ["1", "2", "3", "4", "5", "6"] {
        let answer = tune(&lab(ONE_NODE), &["--seed", seed]);
        let best = answer["best"][INTERVAL].as_f64().unwrap();
        assert!(exact_waste(best) <= 1.02 * least, "{answer}");
        // Steps of 2% take 252 values from 10 minutes to 24 hours.
        assert!(answer["runs"].as_u64().unwrap() * 10 <= 252 * answer["trials"].as_u64().unwrap(), "{answer}");
        let good = &answer["as_good"][INTERVAL];
        for end in ["from", "to"] {
            assert!(exact_waste(good[end].as_f64().unwrap()) <= 1.1 * least, "{answer}");
        }
    }
}

#[test]
fn the_fewest_spares_that_meet_an_ettr() {
    // Nodes 0, 1 and 2 fail 1 h apart, each just after a free checkpoint, and are down for 50 h.
    let settings = "platform.nodes = { from = 4, to = 30 }\ncheckpointing.cost = 0\nfailures.repeat = false
        policies.checkpoint = { name = 'fixed', interval = '1h' }";
    let lab =
        Lab::with(settings, "id,runtime,cores\na,100h,4\n", "node,start,duration\n0,1h,50h\n1,2h,50h\n2,3h,50h\n");
    // With 3 spares it never waits. With 2 it waits from 3 h to 51 h, so its ettr is 100 / 148; with 1, from 2 h to 52 h.
    for (bound, nodes) in [("ettr >= 0.9", 7), ("ETTR>=67%", 6), ("ettr > 0.6", 4)] {
        assert_eq!(tune(&lab, &["--such-that", bound])["best"], json!({ "platform.nodes": nodes }), "{bound}");
    }
}

#[test]
fn the_fewest_spares_under_random_failures_follow_the_birth_death_chain() {
    let experiment = "platform.nodes = { from = 10, to = 60 }
        workload = { jobs = 1, runtime = '300d', cores = 10 }
        failures.uptime = { distribution = 'exponential', mean = '10d' }
        failures.downtime = { distribution = 'exponential', mean = '1d' }
        checkpointing.cost = 0
        policies.checkpoint = { name = 'fixed', interval = '1m' }";
    // Each node is down 1 / 11 of the time, and the job runs while at most s of 10 + s are: 0.911 for 2, and 0.975 for 3.
    let answer = tune(&lab(experiment), &["--such-that", "ettr >= 0.95"]);
    assert_eq!((&answer["best"]["platform.nodes"], &answer["sure"]), (&json!(13), &json!(true)));
}

#[test]
fn least_most_and_the_range_that_is_as_good() {
    // Four nodes take three rounds, and twelve or more take one.
    assert_eq!(tune(&lab(BAG), &["--such-that", "makespan_s <= 3h"])["best"]["platform.nodes"], 4);
    assert_eq!(
        tune(&lab(BAG), &["--such-that", "utilization >= 0.5", "--most", "nodes"])["best"]["platform.nodes"],
        24
    );
    let answer = tune(&lab(BAG), &[]);
    assert_eq!(answer["as_good"]["platform.nodes"], json!({ "from": 12, "to": 40, "worse_by_pct": 0.0 }));

    // Nine checkpoints in a job of 10 h may take up to 400 s each, which the steps of 6 s put at 396.
    let costs =
        "platform.nodes = 1\nworkload = { jobs = 1, runtime = '10h' }\ncheckpointing.cost = { from = 0, to = '10m' }
        policies.checkpoint = { name = 'fixed', interval = '1h' }";
    assert_eq!(
        tune(&lab(costs), &["--such-that", "makespan_s <= 11h", "--most", "cost"])["best"]["checkpointing.cost"],
        396
    );
}

#[test]
fn several_ranges_and_lists_are_searched_together() {
    let experiment = "rank_by = 'cost'\nworkload = { jobs = 12, runtime = '1h' }
        platform = { nodes = { from = 1, to = 9 }, cores = { from = 1, to = 3 }, speed = [1, 2] }\nprices.node_hour = 1";
    // At speed 2, two nodes of three cores do two rounds of half an hour.
    let answer = tune(&lab(experiment), &["--such-that", "makespan_s <= 1h"]);
    assert_eq!((&answer["objective"]["mean"], &answer["settings"]["platform.speed"]), (&json!(2.0), &json!(2.0)));
    assert_eq!(answer["best"]["platform.cores"], 3);
}

#[test]
fn a_candidate_that_loses_jobs_does_not_win_by_it() {
    let lab = Lab::with("platform.nodes = { from = 1, to = 20 }", "id,runtime,cores\na,1h,1\nb,9h,7\n", "");
    assert_eq!(
        tune(&lab, &["--such-that", "makespan_s <= 12h", "--such-that", "jobs_failed <= 0"])["best"]["platform.nodes"],
        7
    );
}

#[test]
fn a_constraint_that_nothing_meets_is_a_failed_check() {
    let output = lab(BAG).call(&["tune", "e.toml", "--such-that", "makespan_s < 1h", "--json"]);
    assert_eq!(output.code, Some(1));
    assert!(serde_json::from_str::<Value>(&output.stdout).unwrap()["best"].is_null());
    says(&output.stderr, &["Nothing that was tried meets makespan_s < 1h"]);
}

#[test]
fn the_answer_is_confirmed_on_the_experiments_own_trials_and_verifies() {
    let lab = lab(ONE_NODE);
    let answer = tune(&lab, &["--threads", "1"]);
    let manifest = lab.text("out/manifest.json");
    assert_eq!(tune(&lab, &["--threads", "3"]), answer);
    assert!(lab.text("out/manifest.json") == manifest && !lab.path("out/.gridreplay-journal").exists());
    for command in ["verify", "report", "compare"] {
        lab.ok(&[command, "out"]);
    }

    // A plain run of the answer gives the confirmed figure, which is not the one that the search saw.
    let best = &answer["best"][INTERVAL];
    lab.write("best.toml", ONE_NODE.replace("{ from = '10m', to = '24h' }", &best.to_string()));
    lab.ok(&["run", "best.toml", "--out", "plain", "--trials", &answer["trials"].to_string()]);
    let mean = answer["objective"]["mean"].as_f64().unwrap();
    crate::support::rows(&lab.read("plain/summary.csv"))[0].has(&format!("waste_core_s={mean}"));
    let mut manifest: Value = serde_json::from_str(&lab.text("out/manifest.json")).unwrap();
    assert!(
        manifest["search"]["tried"]
            .as_array()
            .unwrap()
            .iter()
            .all(|tried| (tried["mean"].as_f64().unwrap() - mean).abs() > 1e-3)
    );

    manifest["search"]["tried"][0]["trials"] = 6.into();
    lab.write("out/manifest.json", manifest.to_string());
    says(&lab.call(&["verify", "out"]).stdout, &["takes another course"]);
}

#[test]
fn a_search_that_was_broken_off_resumes() {
    let whole = tune(&lab(ONE_NODE), &[]);
    // The results cannot be staged where a file is in the way, so the first call ends after its search.
    let lab = lab(ONE_NODE).and("out/.gridreplay-partial", "");
    assert_eq!(lab.call(&["tune", "e.toml", "--out", "out"]).code, Some(2));
    std::fs::remove_file(lab.path("out/.gridreplay-partial")).unwrap();
    let output = lab.ok(&["tune", "e.toml", "--out", "out", "--json"]);
    says(&output.stderr, &[&format!("the search's journal had {} runs", whole["search_runs"])]);
    assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap(), whole);
}

#[test]
fn mistakes_name_their_line_and_fix() {
    lab(BAG).refuses(&["e.toml:2", "`platform.nodes` is a range", "gridreplay tune"]);
    for (experiment, flags, message) in [
        (BAG.replace("{ from = 1, to = 40 }", "3"), &[][..], "no range to search"),
        (BAG.replace("from = 1", "from = 50"), &[], "below its `to`"),
        (BAG.replace("from = 1", "from = 0"), &[], "e.toml:2"),
        (BAG.replace("from = 1", "from = 'few'"), &[], "two numbers"),
        (BAG.into(), &["--such-that", "ettr = 1"], "<= or >="),
        (BAG.into(), &["--such-that", "etr >= 1"], "did you mean `ettr`"),
        (BAG.into(), &["--such-that", "ettr >= 1", "--least", "spares"], "choose from platform.nodes"),
    ] {
        let lab = lab(&experiment);
        let output = lab.call(&[&["tune", "e.toml"], flags].concat());
        assert_eq!((output.code, lab.path("output").exists()), (Some(2), false), "{message}");
        says(&output.stderr, &[message]);
    }
}

#[test]
fn a_value_at_the_edge_that_fresh_trials_overrule_has_one_behind_it() {
    for seed in 1..=12 {
        let flags = ["--such-that", "makespan_s <= 900h", "--most", "interval", "--seed", &seed.to_string()];
        let best = tune(&lab(ONE_NODE), &flags)["best"][INTERVAL].as_f64().unwrap();
        // The job takes 720 h without waste.
        assert!((130.0..210.0).contains(&(exact_waste(best) / 3600.0)), "{seed}: {best}");
    }
}

#[test]
fn one_node_fewer_may_take_many_more_cores() {
    // Two rounds take 50 cores, which is more than three nodes can have.
    let experiment = "workload = { jobs = 100, runtime = '1h' }\nplatform = { nodes = { from = 1, to = 64 }, cores = { from = 1, to = 16 } }";
    assert_eq!(tune(&lab(experiment), &["--such-that", "makespan_s <= 2h"])["best"]["platform.nodes"], 4);
}

#[test]
fn values_that_do_not_go_together_are_passed_over() {
    let experiment =
        "platform.nodes = 1\nexecutors = { heartbeat = { from = 1, to = 50 }, timeout = { from = 2, to = 100 } }";
    let lab = Lab::with(experiment, "id,runtime,cores\na,100,1", "node,start,end\n0,10,20");
    let best = &tune(&lab, &[])["best"];
    assert!(best["executors.heartbeat"].as_f64() <= best["executors.timeout"].as_f64());
}
