//! The engine against the step-by-step replay, on random small cases.

use crate::reference::{self, Case, Checkpoint, Scheduler};
use gridreplay::engine;
use gridreplay::model::{
    Checkpointing, Counts, Executors, Heartbeat, Incremental, Job, LoadChange, Node, NodeId, Outage, Outcome, Platform,
    Scenario, Time, Workload,
};
use gridreplay::policy::{Axis, Choice, Policies, checkpoint, scheduler};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn choice<P: ?Sized>(axis: &Axis<P>, name: &str, args: &[(&str, &str)]) -> Choice<P> {
    args.iter().fold(axis.choose(axis.find(name).unwrap()), |choice, (name, text)| choice.with(name, text).unwrap())
}

fn jobs() -> impl Strategy<Value = Vec<Job>> {
    let job = (0..40i64, 0..30i64, prop_oneof![Just(0), -20..10i64], prop_oneof![4 => 1..5u32, 1 => 1..13u32], 0..3i64)
        .prop_map(|(submit, runtime, over, cores, priority)| {
            let [submit, runtime, estimate] = [submit, runtime, (runtime + over).max(0)].map(Time::from_micros);
            Job { estimate, priority, ..Job::new(submit, runtime, cores) }
        });
    prop::collection::vec(job, 1..16).prop_map(|mut jobs| {
        jobs.sort_by_key(|job| job.submit);
        jobs
    })
}

prop_compose! {
    fn cases()(
        nodes in prop::collection::vec((1..4u32, select(vec![1.0, 1.0, 2.0, 0.5, 1.5])), 1..6),
        jobs in jobs(),
        outages in prop::collection::vec((0..60usize, 0..120i64, prop::option::weighted(0.97, 0..15i64)), 0..14),
        (cost, restart) in (0..4i64, 0..4i64),
        scheduler in prop_oneof![Just(Scheduler::Fcfs), Just(Scheduler::Easy), (1..9usize).prop_map(Scheduler::Conservative)],
        order in select(vec!["submit", "shortest", "priority"]),
        checkpoint in prop_oneof![Just(Checkpoint::None), (1..12i64).prop_map(Checkpoint::Fixed), (1..60i64).prop_map(|mtbf| Checkpoint::Young { mtbf })],
        full_every in prop::option::weighted(0.3, 1..4u32),
        heartbeat in prop::option::weighted(0.4, (1..4i64, 0..9i64).prop_map(|(interval, more)| (interval, interval + more))),
        load in prop_oneof![Just(vec![]), prop::collection::vec((0..100i64, 0..60usize, select(vec![0.0, 0.3, 0.5, 1.0])), 0..12)],
    ) -> Case {
        // One change a node and instant, and all load ends, so that every job can. Half of the cases have
        // none, like most real runs, and so take the engine's short path.
        let loaded = if load.is_empty() { 0 } else { nodes.len() };
        let mut load: Vec<_> = load.into_iter().map(|(time, node, cpu)| (time, node % nodes.len(), cpu)).chain((0..loaded).map(|node| (100, node, 1.0))).collect();
        load.sort_by_key(|&(time, node, _)| (time, node));
        load.dedup_by_key(|&mut (time, node, _)| (time, node));
        let outages = outages.into_iter().map(|(node, start, length)| (node % nodes.len(), start, length.map(|length| start + length))).collect();
        Case { nodes, jobs, outages, cost, restart, scheduler, order, checkpoint, full_every, heartbeat, load }
    }
}

fn replay(case: &Case) -> Outcome {
    let platform = Platform::new(case.nodes.iter().map(|&(cores, speed)| (1, Node::new(cores, speed)))).unwrap();
    let workload = Workload::independent(case.jobs.clone());
    let outage = |&(node, start, end): &(usize, i64, Option<i64>)| {
        Outage::failure(NodeId(node as u32), Time::from_micros(start)..end.map_or(Time::NEVER, Time::from_micros))
    };
    let mut outages: Vec<_> = case.outages.iter().map(outage).collect();
    outages.sort();
    let order = ("order", case.order);
    let scheduler = match case.scheduler {
        Scheduler::Fcfs => choice(&scheduler::AXIS, "fcfs", &[order]),
        Scheduler::Easy => choice(&scheduler::AXIS, "easy", &[order]),
        Scheduler::Conservative(depth) => {
            choice(&scheduler::AXIS, "conservative", &[order, ("depth", &depth.to_string())])
        }
    };
    let (checkpoint, mtbf) = match case.checkpoint {
        Checkpoint::None => (choice(&checkpoint::AXIS, "none", &[]), None),
        Checkpoint::Fixed(interval) => {
            (choice(&checkpoint::AXIS, "fixed", &[("interval", &format!("{interval}us"))]), None)
        }
        Checkpoint::Young { mtbf } => (choice(&checkpoint::AXIS, "young", &[]), Some(Time::from_micros(mtbf))),
    };
    let incremental = case.full_every.map(|full_every| Incremental { share: 0.5, full_every });
    let (cost, restart) = (Time::from_micros(case.cost), Some(Time::from_micros(case.restart)));
    let heartbeat = case.heartbeat.map(|(interval, timeout)| Heartbeat {
        interval: Time::from_micros(interval),
        timeout: Time::from_micros(timeout),
    });
    let load = case.load.iter().map(|&(time, node, cpu)| LoadChange {
        time: Time::from_micros(time),
        node: NodeId(node as u32),
        cpu,
        memory: 1.0,
    });
    let scenario = Scenario {
        outages: Box::new(outages.into_iter()),
        load: Box::new(load),
        checkpointing: Checkpointing { cost, restart, mtbf, incremental, ..Checkpointing::default() },
        executors: Executors { heartbeat, poll: None },
        ..Scenario::new(&platform, &workload)
    };
    let outcome = engine::replay(scenario, &Policies { scheduler, checkpoint, ..Policies::default() }).unwrap();
    let Counts { interruptions, checkpoints, eligible, stalled, .. } = outcome.counts;
    Outcome { counts: Counts { interruptions, checkpoints, eligible, stalled, ..Counts::default() }, ..outcome }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn the_engine_equals_the_step_by_step_replay(case in cases()) {
        let (found, expected) = (replay(&case), reference::replay(&case));
        prop_assert_eq!(&found, &expected);
        let cores = case.nodes.iter().map(|node| node.0).sum();
        prop_assert_eq!(expected.ledger.total(), expected.makespan.on(cores));
    }

    #[test]
    fn conservative_with_one_reservation_is_easy(case in cases()) {
        let under = |scheduler| replay(&Case { scheduler, ..case.clone() });
        prop_assert_eq!(under(Scheduler::Conservative(1)), under(Scheduler::Easy));
    }
}
