//! The block that `fit` offers behaves like its log.

use crate::support::{Lab, assert_near, numbers, rows, says};
use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Purpose, Time, Trial};
use std::collections::BTreeSet;

pub fn block(lab: &Lab, args: &[&str]) -> Option<String> {
    let text = lab.ok(&[&["fit"], args].concat()).stdout;
    Some(text[text.find("[failures]")?..].into())
}

const DAYS: f64 = 200.0;

/// On 300 of 500 nodes: a failure at a random time, and on every third of them four more, each within an hour of the repair.
/// A repair takes 10 minutes, and every tenth 5 days. That is 700 failures, and 354.375 days down.
fn clustered_log() -> Lab {
    let mut stream = Trial::default().stream(Purpose::Uptime, 0);
    let mut log = "node,start,end,log_start,log_end\n".to_owned();
    let mut repairs = [432_000.0].into_iter().chain([600.0; 9]).cycle();
    for node in 0..300 {
        let mut time = stream.unit() * (DAYS - 6.0) * 86_400.0;
        for repair in repairs.by_ref().take(if node % 3 == 0 { 5 } else { 1 }) {
            log += &format!("{node},{time},{},0,{DAYS}d\n", time + repair);
            time += repair + 3600.0 * stream.unit();
        }
    }
    Lab::new(&[("log.csv", &log)])
}

#[test]
fn where_no_family_behaves_like_the_log_its_own_spans_are_offered() {
    let lab = clustered_log();
    let block = block(&lab, &["log.csv", "--nodes", "500"]).unwrap();
    says(&block, &["uptime = { distribution = \"empirical\""]);

    let text = format!("platform.nodes = 500\nworkload = {{ jobs = 1, runtime = 1 }}\n{block}");
    let plan = Plan::new(Experiment { name: "e".into(), text, folder: ".".into(), file: None }, Overrides::default());
    let world = &plan.unwrap().settings[0].world;
    let end = Time::DAY * DAYS as i64;
    let mut sums = [0.0; 3];
    for trial in 0..50 {
        let outages: Vec<_> =
            world.outages(Time::ZERO, Trial::new(9, trial)).take_while(|outage| outage.start < end).collect();
        sums[0] += outages.len() as f64;
        sums[1] += outages.iter().map(|outage| outage.node).collect::<BTreeSet<_>>().len() as f64;
        sums[2] += outages.iter().map(|outage| (outage.end.min(end) - outage.start).secs() / 86_400.0).sum::<f64>();
    }
    for (sum, logged) in sums.into_iter().zip([700.0, 300.0, 354.375]) {
        assert_near(sum / 50.0 / logged, 1.0, 0.05);
    }
}

#[test]
fn a_family_that_behaves_like_the_log_is_kept() {
    let lab = Lab::new(&[]);
    let generate = "generate failures -o log.csv --nodes 400 --span 1y --uptime weibull(mean=60d,shape=0.6) --downtime lognormal(mean=3h)";
    lab.ok(&generate.split(' ').collect::<Vec<_>>());
    says(
        &block(&lab, &["log.csv"]).unwrap(),
        &["uptime = { distribution = \"weibull\"", "downtime = { distribution = \"lognormal\""],
    );
}

#[test]
fn a_log_of_unknown_size_gets_no_block() {
    let lab = clustered_log();
    assert_eq!(block(&lab, &["log.csv"]), None);
    says(&lab.ok(&["fit", "log.csv"]).stdout, &["Give --nodes"]);
}

#[test]
fn an_empirical_distribution_draws_its_values_alike_and_is_no_axis() {
    let settings = |values| {
        format!(
            "trials = 1\nplatform.nodes = 3000\n[workload]\njobs = 3000\nruntime = {{ distribution = 'empirical', values = {values} }}"
        )
    };
    let lab = Lab::new(&[("e.toml", &settings("['1m', 5, 5]"))]);
    assert_eq!(lab.run().len(), 1);
    let finishes = lab.jobs("finish_s");
    assert!(finishes.iter().all(|finish| [5.0, 60.0].contains(finish)));
    assert_near(finishes.iter().filter(|&&finish| finish == 60.0).count() as f64, 1000.0, 80.0);
    Lab::new(&[("e.toml", &settings("[5, 'soon']"))]).refuses(&["e.toml:5", "`soon`"]);

    let jobs =
        rows(lab.ok(&["generate", "bag", "--jobs", "50", "--runtime", "empirical(values=1m;5)"]).stdout.as_bytes());
    assert_eq!(BTreeSet::from_iter(numbers(&jobs, "runtime").into_iter().map(|secs| secs as u32)), [5, 60].into());
}

#[test]
fn a_steady_start_has_the_usual_share_of_nodes_down() {
    let down_at_first = |start| {
        let settings = format!(
            "trials = 1\nplatform.nodes = 4000\n[failures]\nuptime = {{ distribution = 'exponential', mean = '30d' }}\ndowntime = '10d'\nstart = '{start}'"
        );
        Lab::with(&settings, "id,runtime\na,1", "").run()[0].number("down_core_s")
    };
    assert_near(down_at_first("steady"), 1000.0, 85.0);
    assert!(down_at_first("up") < 1.0);
}

#[test]
fn nodes_that_flap_are_not_taken_for_nodes_that_fail_at_random() {
    // Every node fails, in 4 episodes of 8 outages. Scaled to the mean, any family has as many failures and as much time down.
    let mut stream = Trial::default().stream(Purpose::Uptime, 0);
    let mut log = "node,start,duration\n".to_owned();
    for episode in 0..128 {
        let start = stream.below(365 * 86_400);
        log.extend((0..8).map(|outage| format!("{},{},600\n", episode % 32, start + 1500 * outage)));
    }
    let lab = Lab::new(&[("log.csv", &log)]);
    says(&block(&lab, &["log.csv", "--nodes", "32"]).unwrap(), &["uptime = { distribution = \"empirical\""]);
    says(&lab.call(&["fit", "log.csv", "--nodes", "31"]).stderr, &["names 32 nodes, more than the 31 stated"]);
}
