//! The rules for partitions, GPUs, memory, whole nodes and constraints, written out plainly and checked against the
//! engine. It goes one microsecond at a time, keeps nothing between steps, and is meant to be read beside docs/model.md.

use crate::properties::{choice, seeded};
use gridreplay::engine;
use gridreplay::model::*;
use gridreplay::policy::{Policies, scheduler};
use proptest::prelude::*;
use proptest::sample::select;
use std::collections::BTreeMap;
use std::sync::Arc;

const GIB: u64 = 1 << 30;

#[derive(Clone, Debug)]
struct Machine {
    node: Node,
    partitions: &'static str,
    feature: &'static str,
}

#[derive(Clone, Debug)]
struct Case {
    machines: Vec<Machine>,
    jobs: Vec<(Job, Request)>,
    outages: Vec<Outage>,
    /// How many of each partition's waiting jobs get a reservation.
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    start: i64,
    job: usize,
    /// Nodes in ascending order, each with the job's cores there.
    shares: Vec<(usize, u32)>,
}

impl Case {
    /// Those of the job's partitions that exist.
    fn partitions(&self, job: usize) -> Vec<&str> {
        let exists = |name: &&str| self.machines.iter().any(|machine| machine.partitions.contains(name));
        self.jobs[job].1.partition.split_terminator(',').filter(exists).collect()
    }

    fn may_use(&self, job: usize, node: usize) -> bool {
        let (machine, constraint, partitions) =
            (&self.machines[node], &self.jobs[job].1.constraint, self.partitions(job));
        (partitions.is_empty() || partitions.iter().any(|name| machine.partitions.contains(name)))
            && (constraint.is_empty() || constraint.split('|').any(|feature| feature == machine.feature))
    }

    /// The GPUs that `job` gets: none where the platform has none.
    fn gpus(&self, job: usize) -> u32 {
        if self.machines.iter().any(|machine| machine.node.gpus > 0) { self.jobs[job].1.gpus } else { 0 }
    }

    /// On how many nodes `job` must be, if it matters.
    fn node_count(&self, job: usize) -> Option<u32> {
        let (Job { cores, nodes, .. }, request) = &self.jobs[job];
        if *nodes > 0 {
            return Some(*nodes);
        }
        let all = vec![true; self.machines.len()];
        let fewest = || (1..=*cores).find(|&count| self.place_on(job, Some(count), &[], &all).is_some()).unwrap_or(1);
        (self.gpus(job) > 0 || request.memory > 0 || request.exclusive).then(fewest)
    }

    /// The cores that `job`, on `count` nodes, can have on `node` beside the `runs`.
    fn usable(&self, job: usize, count: u32, node: usize, runs: &[Run]) -> u32 {
        let (request, has) = (&self.jobs[job].1, self.machines[node].node);
        let (mut cores, mut gpus, mut memory) =
            (0, self.gpus(job).div_ceil(count), request.memory.div_ceil(count.into()));
        for run in runs {
            let Some(place) = run.shares.iter().position(|share| share.0 == node) else { continue };
            let (other, count) = (&self.jobs[run.job].1, run.shares.len() as u32);
            if request.exclusive || other.exclusive {
                return 0;
            }
            cores += run.shares[place].1;
            gpus += (0..self.gpus(run.job)).filter(|gpu| gpu % count == place as u32).count() as u32;
            memory += other.memory.div_ceil(count.into());
        }
        if self.may_use(job, node) && gpus <= has.gpus && memory <= has.memory { has.cores - cores } else { 0 }
    }

    fn place_on(&self, job: usize, count: Option<u32>, runs: &[Run], is_up: &[bool]) -> Option<Vec<(usize, u32)>> {
        let up = (0..is_up.len()).filter(|&node| is_up[node]);
        let mut usable: Vec<_> = up.map(|node| (node, self.usable(job, count.unwrap_or(1), node, runs))).collect();
        usable.retain(|share| share.1 > 0);

        let (mut left, mut shares) = (self.jobs[job].0.cores, Vec::new());
        for &(node, cores) in &usable {
            let share = count.map_or(left.min(cores), |count| left.div_ceil(count - shares.len() as u32));
            if share <= cores {
                shares.push((node, share));
                left -= share;
            }
            if left == 0 {
                return Some(shares);
            }
        }

        usable.sort_by_key(|&(node, cores)| (u32::MAX - cores, node));
        let (mut left, mut shares) = (self.jobs[job].0.cores, usable.get(..count? as usize)?.to_vec());
        for index in (0..shares.len()).rev() {
            shares[index].1 = shares[index].1.min(left / (index as u32 + 1));
            left -= shares[index].1;
        }
        shares.sort();
        (left == 0).then_some(shares)
    }

    fn place(&self, job: usize, runs: &[Run], is_up: &[bool]) -> Option<Vec<(usize, u32)>> {
        self.place_on(job, self.node_count(job), runs, is_up)
    }

    /// The earliest time from `now` at which estimates say that `head` fits.
    fn reservation(&self, head: usize, now: i64, runs: &[Run], is_up: &[bool]) -> i64 {
        let fits_at = |&time: &i64| {
            let is_running = |run: &&Run| run.start + self.jobs[run.job].0.estimate.micros() > time;
            self.place(head, &runs.iter().filter(is_running).cloned().collect::<Vec<_>>(), is_up).is_some()
        };
        (now..).find(fits_at).unwrap()
    }

    /// The cores, GPUs and memory that `job` has on each of its nodes.
    fn amounts(&self, job: usize, shares: &[(usize, u32)]) -> Vec<(usize, [i64; 3])> {
        let count = shares.len() as u32;
        let memory = self.jobs[job].1.memory.div_ceil(count.into()) as i64;
        let gpus = |place: u32| (0..self.gpus(job)).filter(|gpu| gpu % count == place).count() as i64;
        (0..).zip(shares).map(|(place, &(node, cores))| (node, [cores.into(), gpus(place), memory])).collect()
    }

    /// For each microsecond from `now`, the totals that estimates say are free in `job`'s partition.
    fn totals(&self, job: usize, now: i64, runs: &[Run], is_up: &[bool]) -> Vec<[i64; 3]> {
        let partition = self.partitions(job)[0];
        let counts = |node: usize| is_up[node] && self.machines[node].partitions == partition;
        let free_at = |time: i64| {
            let nodes = (0..is_up.len()).filter(|&node| counts(node)).map(|node| self.machines[node].node);
            let mut free = nodes
                .fold([0; 3], |[a, b, c], node| [a + node.cores as i64, b + node.gpus as i64, c + node.memory as i64]);
            for run in runs.iter().filter(|run| run.start + self.jobs[run.job].0.estimate.micros() > time) {
                for (_, held) in self.amounts(run.job, &run.shares).into_iter().filter(|part| counts(part.0)) {
                    (0..3).for_each(|resource| free[resource] -= held[resource]);
                }
            }
            free
        };
        (now..now + 250).map(free_at).collect()
    }

    /// Takes `job`'s totals for `length` at the first time among `starts` that they are free, if there is one.
    fn take(
        &self,
        job: usize,
        length: i64,
        mut starts: std::ops::Range<usize>,
        totals: &mut [[i64; 3]],
        is_up: &[bool],
    ) -> bool {
        let parts = self.amounts(job, &self.place(job, &[], is_up).unwrap());
        let needs: [i64; 3] = std::array::from_fn(|resource| parts.iter().map(|part| part.1[resource]).sum());
        let span = |start: usize| start..start + length as usize;
        let is_free = |free: &[i64; 3]| (0..3).all(|resource| free[resource] >= needs[resource]);
        let Some(start) = starts.find(|&start| totals[span(start)].iter().all(is_free)) else { return false };
        totals[span(start)].iter_mut().for_each(|free| (0..3).for_each(|resource| free[resource] -= needs[resource]));
        true
    }

    fn pass(&self, now: i64, queue: &[usize], runs: &mut Vec<Run>, is_up: &[bool]) {
        let mut heads = BTreeMap::new();
        // By partition, under `conservative`: its totals, and how many reservations they hold.
        let mut further: BTreeMap<_, (Vec<[i64; 3]>, usize)> = BTreeMap::new();
        for &job in queue.iter().filter(|&&job| self.place(job, &[], is_up).is_some()) {
            let partition = self.partitions(job);
            let estimate = self.jobs[job].0.estimate.micros();
            let may_try = self.depth > 0 || !heads.contains_key(&partition);
            if let Some(shares) = self.place(job, runs, is_up).filter(|_| may_try) {
                let with_it = [&runs[..], &[Run { start: now, job, shares }]].concat();
                let delays = |&head: &usize| {
                    self.reservation(head, now, &with_it, is_up) > self.reservation(head, now, runs, is_up)
                };
                let spares_heads = self.depth == 0 || !heads.values().any(delays);
                if spares_heads
                    && further
                        .get_mut(&partition)
                        .is_none_or(|(totals, _)| self.take(job, estimate, 0..1, totals, is_up))
                {
                    *runs = with_it;
                    continue;
                }
            }
            let is_head = *heads.entry(partition.clone()).or_insert(job) == job;
            if self.depth > 1 {
                let (totals, count) =
                    further.entry(partition).or_insert_with(|| (self.totals(job, now, runs, is_up), 0));
                let earliest = if is_head { self.reservation(job, now, runs, is_up) - now } else { 0 };
                if *count < self.depth {
                    assert!(self.take(job, estimate.max(1), earliest as usize..250, totals, is_up));
                    *count += 1;
                }
            }
        }
    }

    /// Every attempt, and the GPU time that was useful and lost.
    fn expected(&self) -> (Vec<Run>, [CoreTime; 2]) {
        let (mut queue, mut runs, mut ended) = (Vec::new(), Vec::<Run>::new(), Vec::new());
        let mut gpu_time = [CoreTime::default(); 2];
        let is_up_at = |time: i64| -> Vec<bool> {
            let is_down = |node, outage: &Outage| {
                outage.node.index() == node && (outage.start.micros()..outage.end.micros()).contains(&time)
            };
            (0..self.machines.len()).map(|node| !self.outages.iter().any(|outage| is_down(node, outage))).collect()
        };
        for now in 0..600 {
            let is_up = is_up_at(now);
            let mut has_news = is_up != is_up_at(now - 1);
            let is_done = |run: &Run| run.start + self.jobs[run.job].0.runtime.micros() == now;
            for run in runs.extract_if(.., |run| is_done(run) || run.shares.iter().any(|share| !is_up[share.0])) {
                gpu_time[usize::from(!is_done(&run))] += Time::from_micros(now - run.start).on(self.gpus(run.job));
                queue.extend((!is_done(&run)).then_some(run.job));
                ended.push(run);
                has_news = true;
            }
            for job in (0..self.jobs.len()).filter(|&job| self.jobs[job].0.submit.micros() == now) {
                queue.push(job);
                has_news = true;
            }
            if has_news {
                queue.sort();
                self.pass(now, &queue, &mut runs, &is_up);
                queue.retain(|&job| runs.iter().all(|run| run.job != job));
            }
        }
        ended.sort();
        (ended, gpu_time)
    }

    fn found(&self) -> (Vec<Run>, [CoreTime; 2]) {
        let mut platform = Platform::new(self.machines.iter().map(|machine| (1, machine.node))).unwrap();
        for (node, machine) in platform.node_ids().zip(&self.machines) {
            for name in machine.partitions.split(',') {
                Arc::make_mut(&mut platform.partitions).entry(name.into()).or_default().push(node);
            }
            Arc::make_mut(&mut platform.features).entry(machine.feature.into()).or_default().push(node);
        }
        let (jobs, requests) = self.jobs.iter().map(|(job, request)| (*job, Arc::new(request.clone()))).unzip();
        let workload = Draft { jobs, requests, ..Draft::default() }.finish().unwrap();
        let outages = Box::new(self.outages.iter().copied());
        let scenario = Scenario { outages, keep_attempts: true, ..Scenario::new(&platform, &workload) };
        let scheduler = match self.depth {
            0 => choice(&scheduler::AXIS, "fcfs", &[]),
            1 => choice(&scheduler::AXIS, "easy", &[]),
            depth => choice(&scheduler::AXIS, "conservative", &[]).with("depth", &depth.to_string()).unwrap(),
        };
        let outcome = engine::replay(scenario, &Policies { scheduler, ..Policies::default() }).unwrap();

        let run = |attempt: &AttemptRecord| {
            let mut shares = BTreeMap::new();
            for core in attempt.cores.iter().cloned().flatten() {
                *shares.entry(platform.node_of(core).index()).or_default() += 1;
            }
            Run { start: attempt.start.micros(), job: attempt.job.index(), shares: shares.into_iter().collect() }
        };
        (outcome.attempts.iter().map(run).collect(), [outcome.gpu_ledger.useful, outcome.gpu_ledger.lost])
    }
}

prop_compose! {
    fn machines()(
        cores in 1..5u32,
        gpus in select(vec![0, 0, 1, 2, 4]),
        memory in 2..7u64,
        partitions in select(vec!["a", "a", "b", "a,b"]),
        feature in select(vec!["x", "y"]),
    ) -> Machine {
        Machine { node: Node { gpus, memory: memory * GIB, ..Node::new(cores, 1.0) }, partitions, feature }
    }
}

prop_compose! {
    fn jobs()(
        (submit, runtime, over) in (0..40i64, 1..25i64, prop_oneof![Just(0), -10..10i64]),
        (cores, nodes) in (prop_oneof![1..3u32, 1..8u32], select(vec![0, 0, 0, 1, 2, 3])),
        (gpus, memory) in (select(vec![0, 0, 0, 1, 2, 3]), select(vec![0, 0, 1, 3, 5])),
        exclusive in prop::bool::weighted(0.15),
        partition in select(vec!["", "a", "a", "b", "a,b"]),
        constraint in select(vec!["", "", "", "x", "x|y"]),
    ) -> (Job, Request) {
        let [submit, runtime, estimate] = [submit, runtime, (runtime + over).max(0)].map(Time::from_micros);
        let (partition, constraint) = (partition.into(), constraint.into());
        (
            Job { estimate, nodes: nodes.min(cores), ..Job::new(submit, runtime, cores) },
            Request { gpus, memory: memory * GIB, exclusive, partition, constraint, ..Request::default() },
        )
    }
}

prop_compose! {
    fn cases()(
        mut machines in prop::collection::vec(machines(), 1..6),
        mut jobs in prop::collection::vec(jobs(), 1..16),
        outages in prop::collection::vec((0..60u32, 0..100i64, 1..15i64), 0..6),
        depth in select(vec![0, 1, 1, 1, 2, 4]),
    ) -> Case {
        jobs.sort_by_key(|(job, _)| job.submit);
        // Further reservations are made within each partition, which is all that this replay knows of them.
        if depth > 1 {
            machines.iter_mut().for_each(|machine| machine.partitions = &machine.partitions[..1]);
            for (index, (_, request)) in jobs.iter_mut().enumerate() {
                request.partition = machines[index % machines.len()].partitions.into();
            }
        }
        let outage = |(node, start, length): (u32, i64, i64)| {
            Outage::failure(NodeId(node % machines.len() as u32), Time::from_micros(start)..Time::from_micros(start + length))
        };
        let mut outages: Vec<_> = outages.into_iter().map(outage).collect();
        outages.sort();
        Case { machines, jobs, outages, depth }
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn the_engine_places_jobs_as_the_step_by_step_replay_does(case in cases()) {
        prop_assert_eq!(case.found(), case.expected());
    }
}
