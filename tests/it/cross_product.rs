//! What must hold under every combination of policies, on random workflows and troubles.

use crate::properties::{choice, seeded};
use gridreplay::engine;
use gridreplay::model::*;
use gridreplay::policy::{Flag, Policies, checkpoint, health, manager, replication, scheduler, storage};
use proptest::prelude::*;
use std::sync::Arc;

/// Times are whole microseconds, and few, so that events often coincide.
struct Case {
    platform: Platform,
    workload: Workload,
    outages: Vec<Outage>,
    load: Vec<LoadChange>,
    checkpointing: Checkpointing,
    executors: Executors,
    policies: Policies,
}

struct Dice(Stream);

/// A case is drawn whole from its seed and then cut down to these counts, so that one that fails can shrink.
#[derive(Clone, Copy, Debug)]
struct Recipe {
    seed: u64,
    jobs: usize,
    outages: usize,
    load_changes: usize,
}

fn recipes() -> impl Strategy<Value = Recipe> {
    (any::<u64>().no_shrink(), 1..40usize, 0..50usize, 0..40usize)
        .prop_map(|(seed, jobs, outages, load_changes)| Recipe { seed, jobs, outages, load_changes })
}

impl Recipe {
    /// With dice for whatever else a test draws.
    fn case(self) -> (Case, Dice) {
        let mut dice = Dice(Trial::new(self.seed, 0).stream(Purpose::Graph, 0));
        let mut case = dice.case();
        if dice.one_in(2) {
            case.simplify();
        }
        if dice.one_in(2) {
            dice.add_resources(&mut case);
        }
        let mut draft = case.workload.draft();
        draft.requests.truncate(self.jobs);
        draft.jobs.truncate(self.jobs);
        draft.needs.truncate(self.jobs);
        draft.edges.retain(|edge| edge.parent.max(edge.child).index() < self.jobs);
        case.workload = draft.finish().unwrap();
        case.outages.truncate(self.outages);
        case.load.truncate(self.load_changes);
        (case, dice)
    }
}

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0.below(bound.into()) as u32
    }

    fn time(&mut self, bound: u32) -> Time {
        Time::from_micros(self.below(bound).into())
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    fn policies(&mut self, nodes: u32) -> Policies {
        let name = self.pick(scheduler::AXIS.policies).name;
        let mut args = vec![("min_cpu", self.pick(&["0", "0", "0.4"])), ("spares", self.pick(&["0", "0", "1", "2"]))];
        match name {
            "fcfs" | "easy" | "conservative" | "random" => {
                args.push(("order", self.pick(&["submit", "shortest", "b-level", "level", "stack", "fair-share"])))
            }
            "abifts" => args.extend([("iterations", "3"), ("start", self.pick(&["random", "heft"]))]),
            _ => {}
        }
        if scheduler::AXIS.find(name).is_some_and(|spec| spec.params.iter().any(|param| param.name == "placement")) {
            args.push(("placement", self.pick(&["usual", "reliable"])));
        }
        let scheduler = choice(&scheduler::AXIS, name, &args);
        let checkpoint = match self.pick(checkpoint::AXIS.policies).name {
            "fixed" => choice(&checkpoint::AXIS, "fixed", &[("interval", &format!("{}us", 1 + self.below(9)))]),
            "two-level" if self.one_in(2) => {
                choice(&checkpoint::AXIS, "two-level", &[("interval", "3us"), ("every", "3")])
            }
            "failure-rate" => choice(&checkpoint::AXIS, "failure-rate", &[("unit", "1us")]),
            name => choice(&checkpoint::AXIS, name, &[]),
        };
        let storage =
            choice(&storage::AXIS, self.pick(storage::AXIS.policies).name, &[("purge", self.pick(&["true", "false"]))]);
        let manager = match self.pick(manager::AXIS.policies).name {
            "standby" => choice(&manager::AXIS, "standby", &[("node", &self.below(nodes).to_string())]),
            name => choice(&manager::AXIS, name, &[]),
        };
        Policies {
            scheduler,
            checkpoint,
            storage,
            replication: choice(&replication::AXIS, self.pick(replication::AXIS.policies).name, &[]),
            manager,
            health: match self.one_in(3) {
                true => choice(&health::AXIS, "quarantine", &[("failures", "2"), ("within", "40us"), ("for", "15us")]),
                false => health::AXIS.default_choice(),
            },
        }
    }

    fn workload(&mut self, widest: u32, nodes: u32, one_node: bool) -> Workload {
        let (count, is_dag, spread) = (1 + self.below(12), self.one_in(2), self.pick(&[1, 40]));
        let job = |_| Job {
            estimate: self.time(30),
            priority: self.below(3).into(),
            ..Job::new(self.time(spread), self.time(30), 1 + self.below(widest) * self.below(2))
        };
        let mut draft = Draft { jobs: (0..count).map(job).collect(), ..Draft::default() };
        for job in &mut draft.jobs {
            job.nodes = if !self.one_in(4) {
                0
            } else if one_node {
                1
            } else {
                1 + self.below(3)
            };
        }
        let has_needs = self.one_in(2);
        for row in 0..count {
            if has_needs && self.one_in(2) {
                *draft.needs_mut(row as usize) = Needs {
                    input_bytes: self.below(4).into(),
                    output_bytes: self.below(4).into(),
                    state_bytes: self.below(4).into(),
                    min_nodes: self.below(3),
                    replicate: !self.one_in(4),
                    points: self.one_in(3).then(|| [0, 3, 4, 11, 20].map(Time::from_micros).into()),
                    speeds: self
                        .one_in(3)
                        .then(|| [(NodeId(self.below(nodes)), self.pick(&[0.5, 3.0, f64::INFINITY]))].into()),
                    ..Needs::default()
                };
            }
            for parent in 0..row {
                draft.edges.extend((is_dag && self.one_in(4)).then(|| Edge {
                    parent: JobId(parent),
                    child: JobId(row),
                    bytes: self.below(8).into(),
                }));
            }
        }
        draft.finish().unwrap()
    }

    /// GPUs, memory, partitions, features and time limits.
    fn add_resources(&mut self, case: &mut Case) {
        let sizes: Vec<_> = case.platform.node_ids().map(|_| (self.pick(&[0, 1, 4]), self.pick(&[0, 2, 5]))).collect();
        let equipped = |id: NodeId, node| Node { gpus: sizes[id.index()].0, memory: sizes[id.index()].1 << 30, ..node };
        let mut platform = case.platform.with_nodes(equipped).unwrap();
        for node in platform.node_ids() {
            for name in self.pick(&["a", "b", "a,b"]).split(',') {
                Arc::make_mut(&mut platform.partitions).entry(name.into()).or_default().push(node);
            }
            Arc::make_mut(&mut platform.features).entry(self.pick(&["x", "y"]).into()).or_default().push(node);
        }
        let (mut draft, has_limits) = (case.workload.draft(), self.one_in(4));
        for row in 0..draft.jobs.len() {
            let request = Request {
                gpus: self.pick(&[0, 0, 1, 3]),
                memory: self.pick(&[0, 0, 1, 3]) << 30,
                exclusive: self.one_in(6),
                partition: self.pick(&["", "a", "b", "a,b"]).into(),
                constraint: self.pick(&["", "", "x"]).into(),
                ..Request::default()
            };
            // The checks here cannot tell how a job that has shrunk was spread, unless it says.
            if let Some(needs) = draft
                .needs
                .get_mut(row)
                .filter(|_| draft.jobs[row].nodes == 0 && (request.gpus > 0 || request.memory > 0))
            {
                needs.min_nodes = 0;
            }
            draft.requests.push(Arc::new(request));
            // An experiment skips such a scheduler where a job needs several nodes.
            if case.policies.any(Flag::OneNode) {
                draft.jobs[row].nodes = 1;
            }
            if has_limits {
                draft.needs_mut(row).time_limit = self.time(60);
            }
        }
        (case.platform, case.workload) = (platform, draft.finish().unwrap());
    }

    /// From `from` on.
    fn troubles(&mut self, nodes: u32, from: Time) -> (Vec<Outage>, Vec<LoadChange>) {
        let outage = |dice: &mut Dice| {
            let node = if dice.one_in(4) {
                dice.pick(&[NodeId::MANAGER, NodeId::REPOSITORY, NodeId::REPOSITORY])
            } else {
                NodeId(dice.below(nodes))
            };
            let start = from + dice.time(120);
            let end = if dice.one_in(40) { Time::NEVER } else { start + dice.time(20) };
            Outage { start, end, node, cause: if dice.one_in(4) { dice.pick(&Cause::ALL) } else { Cause::Failure } }
        };
        let change = |dice: &mut Dice| {
            let node = if dice.one_in(6) { NodeId::NETWORK } else { NodeId(dice.below(nodes)) };
            LoadChange { time: from + dice.time(120), node, cpu: dice.pick(&[0.0, 0.3, 0.5, 1.0, 1.0]), memory: 1.0 }
        };
        let mut outages: Vec<_> = (0..self.below(16)).map(|_| outage(self)).collect();
        let mut load: Vec<_> = (0..self.below(12) * self.below(2)).map(|_| change(self)).collect();
        outages.sort();
        load.sort_by_key(|change| change.time);
        (outages, load)
    }

    fn case(&mut self) -> Case {
        let nodes = 1 + self.below(5);
        let node = |_| {
            (
                1,
                Node {
                    rack: self.pick(&[None, Some(0), Some(1)]),
                    cores: 1 + self.below(3),
                    speed: self.pick(&[1.0, 1.0, 0.7, 2.0]),
                    site: self.below(2),
                    dedicated: self.one_in(2),
                    ..Node::new(1, 1.0)
                },
            )
        };
        let mut platform = Platform::new((0..nodes).map(node)).unwrap();
        platform.network = Network { local: self.pick(&[None, Some(1e6)]), wide: self.pick(&[None, Some(5e5)]) };
        let policies = self.policies(nodes);
        let widest = if policies.any(Flag::OneNode) { platform.widest_node() } else { platform.core_count() + 1 };
        let checkpointing = Checkpointing {
            cost: self.time(4),
            restart: self.one_in(2).then(|| self.time(4)),
            bandwidth: self.pick(&[None, Some(1e6)]),
            shared_bandwidth: self.pick(&[None, Some(1e6), Some(1.5e6)]),
            bytes_per_core: self.below(2).into(),
            incremental: self.one_in(3).then_some(Incremental { share: 0.4, full_every: 3 }),
            overlap: self.pick(&[0.0, 0.0, 0.5, 1.0]),
            local: self.one_in(2).then(|| Local {
                cost: self.time(3),
                restart: self.time(3),
                survives: 0.6,
                rack_share: 0.1,
            }),
            mtbf: Some(Time::TICK + self.time(40)),
        };
        let heartbeat = self
            .one_in(2)
            .then(|| Heartbeat { interval: Time::from_micros(3), timeout: Time::from_micros(3) + self.time(12) });
        let executors = Executors { heartbeat, poll: self.one_in(4).then_some(Time::from_micros(4)) };
        let (workload, (outages, load)) =
            (self.workload(widest, nodes, policies.any(Flag::OneNode)), self.troubles(nodes, Time::ZERO));
        Case { platform, workload, outages, load, checkpointing, executors, policies }
    }
}

impl Case {
    /// Makes it like most real runs, whose attempts take the engine's short path unless they are kept.
    fn simplify(&mut self) {
        self.workload = Draft { needs: Vec::new(), edges: Vec::new(), ..self.workload.draft() }.finish().unwrap();
        self.load.clear();
        self.checkpointing = Checkpointing { bytes_per_core: 0, overlap: 0.0, local: None, ..self.checkpointing };
        self.executors.poll = None;
        self.policies.storage = storage::AXIS.default_choice();
        self.policies.replication = replication::AXIS.default_choice();
    }

    fn replay(&self, keep_attempts: bool) -> Outcome {
        let scenario = Scenario {
            outages: Box::new(self.outages.iter().copied()),
            load: Box::new(self.load.iter().copied()),
            checkpointing: self.checkpointing,
            executors: self.executors,
            keep_attempts,
            ..Scenario::new(&self.platform, &self.workload)
        };
        engine::replay(scenario, &self.policies).unwrap_or_else(|error| panic!("{:?}: {error}", self.policies.labels()))
    }

    fn nodes(&self, attempt: &AttemptRecord) -> Vec<NodeId> {
        attempt.cores.iter().cloned().flatten().map(|core| self.platform.node_of(core)).collect()
    }

    fn is_shrunk(&self, attempt: &AttemptRecord) -> bool {
        (self.nodes(attempt).len() as u32) < self.workload.job(attempt.job).cores
    }

    fn is_down(&self, node: NodeId, time: Time) -> bool {
        self.outages.iter().any(|outage| {
            outage.node == node && outage.cause != Cause::Drain && (outage.start..outage.end).contains(&time)
        })
    }

    fn check_cores(&self, outcome: &Outcome) {
        for (index, attempt) in outcome.attempts.iter().enumerate() {
            let job = self.workload.job(attempt.job);
            let is_shrunk = self.is_shrunk(attempt);
            assert!(
                self.nodes(attempt).len() as u32 == job.cores
                    || (is_shrunk && self.workload.needs(attempt.job).min_nodes > 0)
            );
            let (mut nodes, stated) = (self.nodes(attempt), self.workload.job(attempt.job).nodes);
            nodes.dedup();
            assert!(stated == 0 || nodes.len() == stated as usize || (is_shrunk && nodes.len() < stated as usize));
            for other in
                outcome.attempts[..index].iter().filter(|other| other.start < attempt.end && attempt.start < other.end)
            {
                assert!(
                    !attempt
                        .cores
                        .iter()
                        .cloned()
                        .flatten()
                        .any(|core| other.cores.iter().any(|cores| cores.contains(&core))),
                    "a core is used twice"
                );
                assert!(
                    other.job != attempt.job
                        || !self.nodes(other).iter().any(|node| self.nodes(attempt).contains(node)),
                    "copies share a node"
                );
            }
            for outage in self
                .outages
                .iter()
                .chain(&outcome.quarantines)
                .filter(|outage| self.nodes(attempt).contains(&outage.node))
            {
                let began_in_it = (outage.start..outage.end).contains(&attempt.start);
                let ran_in_it = attempt.start < attempt.stop
                    && (began_in_it || (attempt.start < outage.start && outage.start < attempt.stop));
                assert!(
                    if outage.cause == Cause::Drain { !began_in_it } else { !ran_in_it },
                    "{attempt:?} during {outage:?}"
                );
            }
        }
    }

    /// The GPUs and the memory that `attempt` holds on each of its nodes.
    fn holdings(&self, attempt: &AttemptRecord) -> Vec<(NodeId, u32, u64)> {
        let request = self.workload.request(attempt.job).cloned().unwrap_or_default();
        let gpus = if self.platform.gpu_count() > 0 { request.gpus } else { 0 };
        let mut nodes = self.nodes(attempt);
        nodes.dedup();
        let count = self.workload.job(attempt.job).nodes.max(nodes.len() as u32);
        let holding = |(place, node)| (node, (gpus + count - 1 - place) / count, request.memory / u64::from(count));
        (0..).zip(nodes).map(holding).collect()
    }

    fn check_resources(&self, outcome: &Outcome) {
        for attempt in &outcome.attempts {
            let Some(request) = self.workload.request(attempt.job) else { return };
            assert!(attempt.end - attempt.start <= self.workload.needs(attempt.job).time_limit);
            let partitions: Vec<_> =
                request.partition.split(',').filter_map(|name| self.platform.partitions.get(name)).collect();
            let running = outcome.attempts.iter().filter(|other| (other.start..other.end).contains(&attempt.start));
            let held: Vec<_> = running.flat_map(|other| self.holdings(other)).collect();
            for node in self.nodes(attempt) {
                assert!(
                    partitions.is_empty() || partitions.iter().any(|nodes| nodes.contains(&node)),
                    "left its partition"
                );
                assert!(request.constraint.is_empty() || self.platform.features["x"].contains(&node));
                let (here, has) = (|| held.iter().filter(|holding| holding.0 == node), self.platform.node(node));
                assert!(here().map(|holding| holding.1).sum::<u32>() <= has.gpus, "too few GPUs");
                assert!(
                    has.memory == 0 || here().map(|holding| holding.2).sum::<u64>() <= has.memory,
                    "too little memory"
                );
                let meets = |other: &&AttemptRecord| {
                    other.start.max(attempt.start) < other.end.min(attempt.end) && self.nodes(other).contains(&node)
                };
                assert!(
                    !request.exclusive || outcome.attempts.iter().filter(meets).count() <= 1,
                    "shared a whole node"
                );
            }
        }
        let mut used = CoreTime::default();
        for attempt in &outcome.attempts {
            for (node, gpus, _) in self.holdings(attempt) {
                let times = (attempt.start.micros()..attempt.end.micros()).map(Time::from_micros);
                used += times.filter(|&time| !self.is_down(node, time)).map(|_| Time::TICK.on(gpus)).sum();
            }
        }
        assert_eq!(outcome.gpu_ledger.usage(), used);
        if !outcome.partitions.is_empty() {
            assert_eq!(
                outcome.partitions.iter().map(|partition| partition.ledger.usage()).sum::<CoreTime>(),
                outcome.ledger.usage()
            );
        }
    }

    /// From the attempts and the outages alone, a microsecond at a time.
    fn check_ledger(&self, outcome: &Outcome) {
        let (first, ledger) = (self.workload.first_submit(), outcome.ledger);
        assert_eq!(
            outcome.makespan,
            outcome.attempts.iter().map(|attempt| attempt.end - first).max().unwrap_or_default()
        );
        let mut counted = [CoreTime::default(); 3];
        // Nothing changes between one of these times and the next.
        let of_attempts = outcome.attempts.iter().flat_map(|attempt| [attempt.start, attempt.end]);
        let outages = || self.outages.iter().chain(&outcome.quarantines);
        let changes = of_attempts.chain(outages().flat_map(|outage| [outage.start, outage.end]));
        let mut times: Vec<_> =
            changes.chain([first]).map(|time| time.clamp(first, first + outcome.makespan)).collect();
        times.sort();
        for (time, next, core) in
            times.windows(2).flat_map(|pair| (0..self.platform.core_count()).map(|core| (pair[0], pair[1], core)))
        {
            let node = self.platform.node_of(core);
            let is_held = outcome.attempts.iter().any(|attempt| {
                (attempt.start..attempt.end).contains(&time) && attempt.cores.iter().any(|cores| cores.contains(&core))
            });
            let is_out = outages().any(|outage| outage.node == node && (outage.start..outage.end).contains(&time));
            counted[if self.is_down(node, time) || (is_out && !is_held) { 0 } else { 1 + usize::from(is_held) }] +=
                (next - time).on(1);
        }
        assert_eq!([ledger.down, ledger.idle, ledger.usage()], counted);
        assert!(
            [ledger.useful, ledger.lost, ledger.redundant, ledger.checkpoint, ledger.restart, ledger.transfer]
                .iter()
                .all(|&part| part >= CoreTime::default())
        );
        if self.platform.speeds() == (1.0, 1.0)
            && self.load.is_empty()
            && outcome.attempts.iter().all(|attempt| !self.is_shrunk(attempt))
            && self.workload.ids().all(|job| self.workload.needs(job).speeds.is_none())
        {
            let completed =
                self.workload.jobs().iter().zip(&outcome.jobs).filter(|(_, record)| record.status == Status::Completed);
            assert_eq!(ledger.useful, completed.map(|(job, _)| job.runtime.on(job.cores)).sum());
        }
    }

    fn check_jobs(&self, outcome: &Outcome) {
        let winner =
            |job| outcome.attempts.iter().find(|attempt| attempt.job == job && attempt.ending == Ending::Completed);
        for (job, record) in self.workload.ids().zip(&outcome.jobs) {
            let attempts: Vec<_> = outcome.attempts.iter().filter(|attempt| attempt.job == job).collect();
            assert_eq!(attempts.len() as u32, record.attempts);
            assert_eq!(
                attempts
                    .iter()
                    .filter(|attempt| attempt.ending == Ending::Completed)
                    .map(|attempt| attempt.end)
                    .collect::<Vec<_>>(),
                Vec::from_iter(record.completed())
            );
            assert!(attempts.iter().all(|attempt| attempt.start >= self.workload.job(job).submit
                && record.completed().is_none_or(|finish| attempt.end <= finish)));
            for parent in self.workload.graph().parents(job) {
                let Some(source) = winner(parent.job) else {
                    assert!(attempts.is_empty() && matches!(record.status, Status::Failed | Status::Rejected));
                    continue;
                };
                assert!(attempts.iter().all(|attempt| attempt.start >= source.end));
                if let Some(attempt) = winner(job) {
                    let arrival = source.end
                        + self.platform.transfer(parent.bytes, self.nodes(source)[0], self.nodes(attempt)[0]);
                    assert!(attempt.start + attempt.transfer >= arrival, "{attempt:?} began before its data");
                }
            }
        }
        let is_lasting = self.outages.iter().any(|outage| outage.end == Time::NEVER) || !self.load.is_empty();
        assert!(
            is_lasting || outcome.jobs.iter().all(|record| record.status != Status::Unfinished),
            "a job was forgotten"
        );
    }
}

/// The attempts that began before `cut`: all of those that had ended by then, and how the others began.
fn decided_before(cut: Time, outcome: Outcome) -> Vec<impl PartialEq + std::fmt::Debug> {
    let begun = outcome.attempts.into_iter().filter(|attempt| attempt.start < cut);
    let known = |attempt: AttemptRecord| match attempt.end < cut && attempt.ending != Ending::Stalled {
        true => Ok(attempt),
        false => Err((attempt.job, attempt.copy, attempt.start, attempt.cores, attempt.resumed)),
    };
    begun.map(known).collect()
}

proptest! {
    #![proptest_config(seeded(10_000))]

    #[test]
    fn every_run_ends_and_keeps_the_rules(recipe in recipes()) {
        let (case, _) = recipe.case();
        let outcome = case.replay(true);
        case.check_cores(&outcome);
        case.check_resources(&outcome);
        case.check_ledger(&outcome);
        case.check_jobs(&outcome);
        prop_assert_eq!(case.replay(false), Outcome { attempts: Vec::new(), ..outcome });
    }

    #[test]
    fn a_shared_bandwidth_that_is_never_used_up_changes_nothing(recipe in recipes()) {
        let (mut case, _) = recipe.case();
        let [alone, shared] = [None, Some(1e12)].map(|rate| {
            case.checkpointing.shared_bandwidth = rate;
            case.replay(true)
        });
        prop_assert_eq!(alone, shared, "{:?}", case.policies.labels());
    }

    #[test]
    fn changing_a_run_time_changes_no_decision_before_the_job_ends(recipe in recipes()) {
        let (mut case, mut dice) = recipe.case();
        let mut draft = case.workload.draft();
        let job = JobId(dice.below(draft.jobs.len() as u32));
        // Sending its output follows the end of its computing, which the attempts do not show.
        if let Some(needs) = draft.needs.get_mut(job.index()) {
            needs.output_bytes = 0;
        }
        case.workload = draft.clone().finish().unwrap();
        let short = case.replay(true);
        draft.jobs[job.index()].runtime += Time::TICK + dice.time(60);
        case.workload = draft.finish().unwrap();
        let long = case.replay(true);

        // A run in which everything stands still stops early, and decides nothing more.
        let stalls = short.attempts.iter().chain(&long.attempts).filter(|attempt| attempt.ending == Ending::Stalled);
        let end = stalls.map(|attempt| attempt.end).chain(short.jobs[job.index()].completed()).min().unwrap_or(Time::NEVER);
        prop_assert_eq!(decided_before(end, short), decided_before(end, long), "{:?}", case.policies.labels());
    }

    #[test]
    fn changing_the_future_changes_no_earlier_decision(recipe in recipes()) {
        let (mut case, mut dice) = recipe.case();
        let cut = dice.time(100);
        let before = decided_before(cut, case.replay(true));
        let (outages, load) = dice.troubles(case.platform.node_count(), cut);
        case.outages.retain(|outage| outage.start < cut);
        case.outages.iter_mut().filter(|outage| outage.end >= cut).for_each(|outage| outage.end = cut + dice.time(30));
        case.outages.extend(outages);
        case.load.retain(|change| change.time < cut);
        case.load.extend(load);
        prop_assert_eq!(before, decided_before(cut, case.replay(true)));
    }
}
