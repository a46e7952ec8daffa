//! How scripts and logs meet a platform and a clock.

use crate::logs::inspect;
use crate::support::{Lab, assert_near, numbers};
use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Outage, Time, Trial};
use gridreplay::scenario::World;

fn world(lab: &Lab) -> World {
    Plan::new(Experiment::open(&lab.path("e.toml")).unwrap(), Overrides::default()).unwrap().settings.remove(0).world
}

fn outages(world: &World, trial: u32, until: Time) -> Vec<Outage> {
    let all = world.outages(Time::ZERO, Trial::new(1, trial)).take_while(|outage| outage.start < until);
    all.filter(|outage| outage.start >= Time::ZERO).collect()
}

fn hours(outages: &[Outage]) -> Vec<(u32, f64, f64)> {
    outages.iter().map(|outage| (outage.node.0, outage.start.secs() / 3600.0, outage.end.secs() / 3600.0)).collect()
}

const JOB: &str = "id,runtime\na,1";
const LOG: &str =
    "node,start,end\nx,2024-01-01 02:00,2024-01-01 03:00\ny,2024-01-01 06:00,\nx,2024-01-01 08:00,2024-01-01 12:00";

fn named(settings: &str, jobs: &str, log: &str) -> Lab {
    let lab = Lab::with(&format!("platform.file = 'nodes.csv'\n{settings}"), jobs, log);
    lab.write("nodes.csv", "name\nw\nx\ny");
    lab
}

#[test]
fn a_log_starts_at_the_first_submit_repeats_and_ends_its_open_outages() {
    let world = world(&named("", JOB, LOG));
    assert_eq!(
        hours(&outages(&world, 0, Time::HOUR * 15)),
        [(1, 0.0, 1.0), (2, 4.0, 10.0), (1, 6.0, 10.0), (1, 10.0, 11.0), (2, 14.0, 20.0)]
    );
    // Three nodes for ten hours, less eleven down, over three failures.
    assert_eq!(world.checkpointing.mtbf, Some(Time::MINUTE * 380));
}

#[test]
fn a_log_of_one_incident_lasts_as_long_as_the_jobs_take() {
    let log = "node,start,end\nx,2024-01-01 02:00,2024-01-01 04:00\ny,2024-01-01 03:00,2024-01-01 05:00";
    let with = |settings| world(&named(settings, "id,runtime\na,100h", log));
    assert_eq!(
        hours(&outages(&with(""), 0, Time::HOUR * 150)),
        [(1, 0.0, 2.0), (2, 1.0, 3.0), (1, 100.0, 102.0), (2, 101.0, 103.0)]
    );
    // Three nodes for 100 hours, less four down, over two failures.
    assert_eq!(with("").checkpointing.mtbf, Some(Time::HOUR * 148));
    assert_eq!(with("failures.from = 2024-01-01").checkpointing.mtbf, Some(Time::HOUR * 148));
    // The same for the ten hours that are stated.
    assert_eq!(with("failures.to = '2024-01-01 12:00'").checkpointing.mtbf, Some(Time::HOUR * 13));
    assert!(inspect(log, &["--nodes", "3"])["mtbf_s"].is_null());
}

#[test]
fn a_script_that_repeats_needs_some_time_up() {
    let with = |settings| named(settings, JOB, "node,start,duration\nx,0,1h");
    with("failures.repeat = true").refuses(&["never up", "set `to`"]);
    let daily = world(&with("failures.repeat = true\nfailures.to = '1d'"));
    assert_eq!(hours(&outages(&daily, 0, Time::HOUR * 30)), [(1, 0.0, 1.0), (1, 24.0, 25.0)]);
}

#[test]
fn a_log_lines_up_by_date_with_a_workload_that_it_overlaps() {
    let lab = named("trials = 1", "id,submit,runtime,cores\na,2024-01-01 05:00,2h,3", LOG);
    // Cut short at 06:00; y is back at 12:00, when the log starts again with x down for an hour.
    lab.run()[0].has("lost_core_s=10800 makespan_s=36000");
}

#[test]
fn an_swf_log_has_dates_through_its_header() {
    let swf = "; UnixStartTime: 1704067200\n1 18000 0 7200 3 -1 -1 3 -1 -1 1 1 1 1 1 1 -1 -1";
    named("trials = 1", swf, LOG).run()[0].has("lost_core_s=10800 makespan_s=36000");
}

#[test]
fn a_window_crops_a_log_and_repeat_overrides_the_default() {
    let settings = "failures.from = 2024-01-01T02:30:00\nfailures.to = '2024-01-01 07:30'\nfailures.repeat = false";
    let world = world(&named(settings, JOB, LOG));
    for trial in [0, 1] {
        assert_eq!(hours(&outages(&world, trial, Time::YEAR)), [(1, 0.0, 0.5), (2, 3.5, 5.0)]);
    }
    assert!(!world.is_random());
}

#[test]
fn a_script_is_the_same_in_every_trial_and_its_rate_covers_the_whole_run() {
    let lab = Lab::with(
        "platform.nodes = 2\ntrials = 3",
        "id,submit,runtime\na,0,20\nb,100,1",
        "node,start,duration\n0,10,5\n0,12,8",
    );
    assert_eq!(numbers(&lab.run(), "lost_core_s"), [10.0; 3]);
    assert_eq!(world(&lab).checkpointing.mtbf, Some(Time::SECOND * 190));
}

/// Four of ten nodes fail together once a day for 210 days, for an hour.
fn daily(platform_nodes: u32) -> World {
    let outage = |day: i64, node| format!("n{node},{},1h\n", jiff::Timestamp::from_second(day * 86_400).unwrap());
    let rows: String = (0..210).flat_map(|day| (0..4).map(move |node| outage(day, node))).collect();
    world(&Lab::with(
        &format!("platform.nodes = {platform_nodes}\nfailures.nodes = 10\nfailures.to = '1970-07-30'"),
        JOB,
        &format!("node,start,duration\n{rows}"),
    ))
}

#[test]
fn drawing_nodes_keeps_the_rate_per_node_on_any_platform() {
    for nodes in [3, 10, 25] {
        let world = daily(nodes);
        let count: usize = (0..400).map(|trial| outages(&world, trial, Time::DAY * 10).len()).sum();
        assert_near(count as f64 / f64::from(400 * 10 * nodes), 0.4, 0.04);
    }
}

#[test]
fn copies_of_a_log_are_shifted_in_time() {
    let first_day = outages(&daily(20), 0, Time::DAY);
    let together: Vec<usize> = first_day.chunk_by(|a, b| a.start == b.start).map(<[_]>::len).collect();
    assert_eq!(together, [4, 4]);
}

#[test]
fn later_trials_repeat_twenty_blocks_drawn_with_replacement_for_all_nodes_together() {
    // On each of 20 days, both nodes fail at noon for as many minutes as the day's number.
    let outage = |day: i64, node| format!("{node},{},{}m\n", day * 86_400 - 43_200, day);
    let rows: String = (1..=20).flat_map(|day| [0, 1].map(|node| outage(day, node))).collect();
    let settings = "platform.nodes = 2\nfailures.repeat = true\nfailures.to = '20d'";
    let world = world(&Lab::with(settings, JOB, &format!("node,start,duration\n{rows}")));
    let mut distinct = 0;
    for trial in 1..=100 {
        let all = outages(&world, trial, Time::DAY * 100);
        assert!(all.len() == 200 && all.chunks(2).all(|day| (day[0].start, day[0].end) == (day[1].start, day[1].end)));
        // However long the run, it meets only the days that its trial drew.
        let days = all.iter().map(|outage| outage.end - outage.start);
        distinct += std::collections::BTreeSet::from_iter(days).len();
    }
    // A day is missed with a chance of 0.95^20 = 0.358. A rotation or a shuffle would miss none.
    assert_near(distinct as f64 / 100.0, 20.0 * (1.0 - 0.358), 0.5);
}

#[test]
fn a_trial_that_draws_no_failure_ends() {
    let settings = "trials = 40\nplatform.nodes = 1\nfailures.repeat = true\nfailures.to = 20";
    let runs = Lab::with(settings, "id,runtime\na,30", "node,start,end\n0,5,5").run();
    assert!(numbers(&runs, "makespan_s").contains(&30.0));
}

#[test]
fn synthetic_failures_are_steady_from_the_start_and_keyed_by_node() {
    let settings = |nodes| {
        format!(
            "platform.nodes = {nodes}\nfailures.uptime = {{ distribution = 'weibull', shape = 0.5, mean = '100d' }}"
        )
    };
    let (large, small) = (world(&Lab::with(&settings(40_000), JOB, "")), world(&Lab::with(&settings(1000), JOB, "")));
    // New nodes would fail 13 times as often on their first day.
    let first_day = outages(&large, 0, Time::DAY);
    assert_near(first_day.len() as f64, 400.0, 80.0);
    assert_eq!(
        outages(&small, 0, Time::DAY),
        first_day.into_iter().filter(|outage| outage.node.0 < 1000).collect::<Vec<_>>()
    );
}

#[test]
fn the_size_of_a_log_is_never_guessed() {
    Lab::with("platform.nodes = 4", JOB, LOG).refuses(&["e.toml:2", "2 nodes that failed", "--failure-nodes"]);
    Lab::with("platform.nodes = 4\nfailures.nodes = 1", JOB, LOG).refuses(&["e.toml:4", "more than the 1 stated"]);
}

#[test]
fn unknown_nodes_are_errors_in_a_script_and_left_out_of_a_log() {
    Lab::with("platform.nodes = 4", JOB, "node,start,end\n3,1,2\n4,1,2").refuses(&[
        "outages.csv:3",
        "no node `4`",
        "0 to 3",
    ]);
    let log = LOG.replace("y,", "z,");
    named("", JOB, "node,start,end\nx,1,2\nz,1,2").refuses(&["outages.csv:3", "no node `z`"]);
    named("failures.map = 'name'", JOB, "node,start,end\nx,1,2\nz,1,2").run()[0].has("jobs_completed=1");
    let world = world(&named("", JOB, &log));
    assert_eq!(hours(&outages(&world, 0, Time::HOUR * 10)), [(1, 0.0, 1.0), (1, 6.0, 10.0)]);
}

#[test]
fn infinitehbd_faults_nest_and_are_timed_in_days() {
    let event = |node, time, kind| {
        format!(r#"{{"node_id": "{node}", "event_time": {time}, "event_type": "fault_{kind}", "fault_type": {{}}}}"#)
    };
    let events = [
        event("x", 1.0, "start"),
        event("x", 1.25, "start"),
        event("x", 1.5, "end"),
        event("x", 2.0, "end"),
        event("y", 3.0, "end"),
        event("y", 3.0, "start"),
    ];
    let world = world(&named("failures.repeat = false", JOB, &format!("[{}]", events.join(",\n"))));
    assert_eq!(hours(&outages(&world, 0, Time::YEAR)), [(1, 0.0, 24.0), (2, 48.0, 48.0)]);
}

#[test]
fn the_failure_trace_archive_lists_healthy_nodes_too() {
    let log = "event_id component_id node_id platform_id node_name event_type event_start_time event_stop_time event_end_reason
        0\t0\t0\t5\t 007\t1\t1000\t1600\tNULL
        1 0 0 5 007 0 1600 1700 NULL
        2 0 0 5 007 1 1700 2000 NULL
        0 0 1 5 8 1 1000 2000 NULL";
    let world = world(&Lab::with("platform.nodes = 2", JOB, log));
    assert_eq!(world.checkpointing.mtbf, Some(Time::SECOND * 1900));
    assert_eq!(
        outages(&world, 0, Time::SECOND * 2000).iter().map(|outage| outage.start.secs()).collect::<Vec<_>>(),
        [600.0, 1600.0]
    );
}
