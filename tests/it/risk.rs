//! `hazard`, `placement = "reliable"`, and the clairvoyant bound.

use crate::support::{Lab, Row, assert_near, numbers, texts};
use gridreplay::model::{Purpose, Trial};

const BOUND: &str =
    "platform.nodes = 1\ncheckpointing = { cost = 10, restart = 5 }\npolicies.checkpoint = 'clairvoyant'";

#[test]
fn the_bound_saves_just_before_a_failure_where_that_pays() {
    let run = |outages: &str| Lab::with(BOUND, "id,runtime\na,100", &format!("node,start,duration\n{outages}")).run();
    // It computes until 50, writes until 60, restarts until 65, and computes the other 50.
    run("0,60,0")[0].has("makespan_s=115 lost_core_s=0 checkpoint_core_s=10 restart_core_s=5 checkpoints=1");
    // Saving would cost 15 to keep 14 from being lost.
    run("0,14,0")[0].has("makespan_s=114 lost_core_s=14 checkpoints=0");
    // The second restart is due anyway, so 12 s are worth a checkpoint that keeps 2 of them.
    run("0,60,0\n0,77,0")[0].has("makespan_s=130 lost_core_s=0 checkpoint_core_s=20 restart_core_s=10");
    run("manager,60,0")[0].has("makespan_s=115 lost_core_s=0");
    run("0,60,0\nrepository,40,30")[0].has("makespan_s=115 lost_core_s=0");
    run("0,100,0")[0].has("makespan_s=100 checkpoints=0");
}

#[test]
fn the_bound_saves_the_work_that_was_done_as_its_write_began() {
    let run = |load: &str| {
        let lab =
            Lab::with(&format!("load.file = 'load.csv'\n{BOUND}"), "id,runtime\na,100", "node,start,end\n0,60,60");
        lab.and("load.csv", &format!("node,time,cpu_available\n{load}")).run()
    };
    run("0,59,0\n0,60,1")[0].has("makespan_s=115 useful_core_s=100 lost_core_s=0");
    // By 50 it has done 10.
    run("0,0,0.2\n0,59,1")[0].has("makespan_s=155 lost_core_s=0");
}

#[test]
fn the_bound_is_not_slowed_by_a_shared_bandwidth() {
    let settings = "platform.nodes = 2\ncheckpointing = { bytes_per_core = 10, shared_bandwidth = 1 }\npolicies.checkpoint = 'clairvoyant'";
    Lab::with(settings, "id,runtime\na,100\nb,100", "node,start,end\n0,25,25\n1,25,25").run()[0].has("waste_core_s=40");
}

#[test]
fn a_warmup_of_too_many_failures_is_refused() {
    Lab::with("warmup = '2000y'\nplatform.nodes = 1000\nfailures.uptime = '1h'", "id,runtime\na,1", "")
        .refuses(&["e.toml:2", "billion"]);
}

#[test]
fn free_checkpoints_with_a_size_come_a_second_apart() {
    let settings = "platform.nodes = 1\ncheckpointing = { cost = 0, bytes_per_core = 1, incremental = 0.2, mtbf = '1d' }\npolicies.checkpoint = 'daly'";
    Lab::with(settings, "id,runtime\na,1h", "").run()[0].has("checkpoints=3599");
}

#[test]
fn the_bound_is_shown_and_never_ranked_or_recommended() {
    let settings = BOUND.replace("'clairvoyant'", "['none', 'clairvoyant', { name = 'fixed', interval = 40 }]");
    let lab = Lab::with(&settings, "id,runtime\na,100", "node,start,end\n0,60,60");
    let text = lab.ok(&["run", "e.toml", "--out", "out"]).stdout;
    // fixed writes twice, restarts once, and loses the 10 s since its first checkpoint.
    assert_eq!(numbers(&lab.table("summary"), "waste_core_s"), [60.0, 15.0, 35.0]);
    assert_eq!(texts(&lab.table("summary"), "rank"), ["2", "", "1"]);
    assert!(text.contains("Best by waste: fixed(interval=40)") && text.contains("57% less"), "{text}");
    assert!(text.lines().any(|line| line.starts_with("bound") && line.contains("clairvoyant")), "{text}");
    let page = String::from_utf8(lab.read("out/report.html")).unwrap();
    assert!(page.contains("clairvoyant (bound)"));
    assert!(!String::from_utf8(lab.read("out/charts/pareto.svg")).unwrap().contains("clairvoyant"));

    let alone = Lab::with(BOUND, "id,runtime\na,100", "");
    assert!(alone.ok(&["run", "e.toml", "--format", "csv"]).stdout.contains("Only bounds ran"));
}

#[test]
fn with_nothing_learnt_hazard_is_daly() {
    let settings = "platform.nodes = 4\ncheckpointing = { cost = '5m', mtbf = '4d' }\npolicies.checkpoint = 'hazard'";
    // Daly's interval for a day's MTBF is 116.69 min, and a day holds 12 of them.
    Lab::with(settings, "id,runtime,cores\na,1d,4", "").run()[0].has("checkpoints=12 checkpoint_core_s=14400");
    Lab::with(&settings.replace(", mtbf = '4d'", ""), "id,runtime\na,1d", "").run()[0].has("checkpoints=0");
}

#[test]
fn a_job_avoids_the_node_that_keeps_failing() {
    let outages: String = (1..=6).map(|hour| format!("0,{hour}h,1m\n")).collect();
    for scheduler in ["fcfs", "easy", "conservative", "priority", "available-cpu", "random", "icos"] {
        let settings = format!(
            "trials = 1\nplatform = {{ nodes = 3, cores = 2 }}\npolicies.scheduler = {{ name = '{scheduler}', placement = 'reliable' }}"
        );
        let jobs = "id,submit,runtime,cores,nodes\nfirst,0,1,1,\nwide,6.5h,1m,4,\nspread,6.6h,1m,2,2";
        let lab = Lab::with(&settings, jobs, &format!("node,start,duration\n{outages}"));
        lab.run();
        assert_eq!(texts(&lab.table("attempts"), "nodes"), ["0", "1..2", "1..2"], "{scheduler}");
    }
}

#[test]
fn the_safest_node_is_kept_for_the_jobs_with_most_to_lose() {
    // Long jobs have held one node all along. The short one comes while both are idle, and takes the worse.
    let outages: String = (1..=6).map(|hour| format!("1,{hour}h,1m\n")).collect();
    let settings = "platform.nodes = 2\npolicies.scheduler = { name = 'fcfs', placement = 'reliable' }";
    let jobs = "id,submit,runtime\nlong,0,6.5h\nshort,6.5h,1m\nnext,6.5h,6h";
    let lab = Lab::with(settings, jobs, &format!("node,start,duration\n{outages}"));
    lab.run();
    assert_eq!(texts(&lab.table("attempts"), "nodes"), ["0", "1", "0"]);
}

#[test]
fn a_warmup_teaches_which_nodes_fail() {
    let text =
        "warmup = [0, '30d']\ntrials = 8\nplatform.nodes = 10\nworkload = { jobs = 1, runtime = '1d', cores = 5 }
        failures = { share = 0.5, uptime = { distribution = 'exponential', mean = '12h' } }
        policies.scheduler = { name = 'fcfs', placement = 'reliable' }";
    let interruptions = numbers(&Lab::new(&[("e.toml", text)]).run(), "interruptions");
    assert!(interruptions[..8].iter().sum::<f64>() >= 8.0 && interruptions[8..] == [0.0; 8], "{interruptions:?}");
}

/// The summary of `daly` and `hazard`, on 64 nodes in racks of 16.
fn compare(workload: &str, failures: &str, outages: &str) -> Vec<Row> {
    let text = format!(
        "trials = 8\nplatform = {{ nodes = 64, rack_size = 16 }}\nworkload = {{ {workload} }}\nfailures = {{ {failures} }}
        checkpointing.cost = '2m'\npolicies.checkpoint = ['daly', 'hazard']"
    );
    let lab = Lab::new(&[("e.toml", &text), ("outages.csv", outages)]);
    lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
    lab.table("summary")
}

#[test]
fn memoryless_failures_leave_hazard_where_daly_is() {
    let rows = compare(
        "jobs = 2000, runtime = '2d', max_cores = 16",
        "uptime = { distribution = 'exponential', mean = '20d' }",
        "",
    );
    assert_near(rows[1].number("waste_core_s_vs_baseline_pct"), 0.0, 2.0);
}

#[test]
fn hazard_gains_what_young_s_model_says_from_a_few_bad_nodes() {
    // Waste goes as the root of the rate. With a share s of the nodes failing, and saving only there,
    // it is s / sqrt(s) of daly's: a half. Learning which they are takes some of that.
    let failures = "share = 0.25, uptime = { distribution = 'exponential', mean = '2d' }";
    let change = compare("jobs = 6400, runtime = '2d'", failures, "")[1].number("waste_core_s_vs_baseline_pct");
    assert!((-53.0..-40.0).contains(&change), "{change}");
}

#[test]
fn a_burst_counts_once() {
    // A job on a whole rack is hit a sixteenth as often as daly takes it to be. At a quarter of the
    // best interval, daly wastes (4 + 1/4) / 2 times the least in Young's model: 53% is to be won.
    let failures = "rack.uptime = { distribution = 'exponential', mean = '10d' }";
    let change =
        compare("jobs = 800, runtime = '5d', cores = 16", failures, "")[1].number("waste_core_s_vs_baseline_pct");
    assert!((-56.0..-45.0).contains(&change), "{change}");
}

#[test]
fn a_failure_warns_of_more_in_its_rack() {
    // Every third day some rack has a bad day, on which its nodes fail at random times.
    let (mut stream, mut outages) = (Trial::default().stream(Purpose::Rack, 0), String::from("node,start,duration\n"));
    for day in (0..120).step_by(3) {
        let rack = stream.below(4);
        outages.extend((0..16).map(|node| format!("{},{}d,0\n", 16 * rack + node, f64::from(day) + stream.unit())));
    }
    let interruptions = |racks: &str| {
        let text = format!(
            "platform = {{ nodes = 64{racks} }}\nworkload = {{ jobs = 34560, runtime = '2h', interarrival = '5m' }}
            failures.file = 'outages.csv'\npolicies.scheduler = {{ name = 'fcfs', placement = 'reliable' }}"
        );
        Lab::new(&[("e.toml", &text), ("outages.csv", &outages)]).run()[0].number("interruptions")
    };
    let (blind, warned) = (interruptions(""), interruptions(", rack_size = 16"));
    assert!(warned < blind / 2.0, "{warned} against {blind}");
}

/// The mean change in waste that `reliable` brings, over logs of a month in which `failing` of 128 nodes fail alike.
fn gain_from_short_logs(failing: u32) -> f64 {
    let text = "platform.nodes = 128\nfailures = { file = 'log.csv', nodes = 128 }
        workload = { jobs = 3000, runtime = { distribution = 'exponential', mean = '8h' }, max_cores = 32, interarrival = '1h' }
        policies = { scheduler = { name = 'easy', placement = ['usual', 'reliable'] }, checkpoint = 'daly' }";
    let lab = Lab::new(&[("e.toml", text)]);
    let (nodes, uptime) = (failing.to_string(), format!("exponential(mean={}d)", 100 * failing / 128));
    let change = |seed| {
        let log = ["--nodes", &nodes, "--uptime", &uptime, "--span", "30d", "--seed", seed];
        lab.ok(&[&["generate", "failures", "-o", "log.csv", "--force"], &log[..]].concat());
        lab.ok(&["run", "e.toml", "--out", "out", "--no-report"]);
        lab.table("summary")[1].number("waste_core_s_vs_baseline_pct")
    };
    ["1", "2", "3", "4"].map(change).iter().sum::<f64>() / 4.0
}

#[test]
fn a_log_that_a_run_outlasts_makes_no_bad_nodes_and_hides_none() {
    // Where all nodes fail alike there is nothing to learn, though the run meets each failure four times.
    assert_near(gain_from_short_logs(128), 0.0, 5.0);
    // With no log, and a quarter of the nodes failing that often, 200 trials give -17.2% ± 0.8.
    assert_near(gain_from_short_logs(32), -17.2, 5.0);
}
