//! The replay rules written out plainly: one microsecond, one core and one job at a time.
//! It shares nothing with the engine but the data types, and is meant to be read beside docs/model.md.

use gridreplay::model::{CoreTime, Job, JobRecord, Ledger, Outcome, Status, Time};

#[derive(Clone, Debug)]
pub struct Case {
    /// Cores and speed.
    pub nodes: Vec<(u32, f64)>,
    /// In order of arrival.
    pub jobs: Vec<Job>,
    /// Node, start and end.
    pub outages: Vec<(usize, i64, Option<i64>)>,
    pub cost: i64,
    pub restart: i64,
    pub scheduler: Scheduler,
    pub order: &'static str,
    pub checkpoint: Checkpoint,
    /// Where set, the checkpoints between are half the size.
    pub full_every: Option<u32>,
    /// The interval and the timeout.
    pub heartbeat: Option<(i64, i64)>,
    /// Time, node and available CPU, in order.
    pub load: Vec<(i64, usize, f64)>,
}

impl Case {
    /// For an attempt's checkpoint that has `before` others before it.
    fn write_time(&self, before: u32) -> i64 {
        if before.is_multiple_of(self.full_every.unwrap_or(1)) { self.cost } else { (self.cost + 1) / 2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheduler {
    Fcfs,
    Easy,
    Conservative(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Checkpoint {
    None,
    Fixed(i64),
    Young { mtbf: i64 },
}

#[derive(Default)]
struct Running {
    job: usize,
    cores: Vec<usize>,
    due: i64,
    interval: Option<i64>,
    restart_left: i64,
    /// The work done when the pace last changed, the computing since, and that left at this pace.
    done: i64,
    pace: f64,
    stretch: i64,
    computing_left: i64,
    /// While a checkpoint is being written.
    writing_left: Option<i64>,
    /// Computing since the last checkpoint: all of it, and that at a pace above zero.
    unsaved: i64,
    moved: i64,
    /// The computing and the work behind its last checkpoint, and how many it has written.
    kept: i64,
    saved: i64,
    commits: u32,
    is_dead: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    record: JobRecord,
    saved: i64,
    kept: i64,
    /// On top of the last full checkpoint.
    increments: u32,
    fruitless_attempts: u32,
}

struct Replay<'a> {
    case: &'a Case,
    now: i64,
    /// The node of each core.
    nodes: Vec<usize>,
    /// Nodes that have failed, with when the manager will know.
    silent: Vec<(usize, i64)>,
    queue: Vec<usize>,
    running: Vec<Running>,
    states: Vec<State>,
    ledger: Ledger,
    eligible: CoreTime,
    stalled: CoreTime,
    outcome: Outcome,
}

fn core_time(micros: i64, cores: usize) -> CoreTime {
    Time::from_micros(micros).on(cores as u32)
}

pub fn replay(case: &Case) -> Outcome {
    let nodes = case.nodes.iter().enumerate().flat_map(|(node, &(cores, _))| vec![node; cores as usize]).collect();
    let states = vec![State::default(); case.jobs.len()];
    let now = case.jobs[0].submit.micros();
    let mut replay = Replay {
        case,
        now,
        nodes,
        silent: vec![],
        queue: vec![],
        running: vec![],
        states,
        ledger: Ledger::default(),
        eligible: CoreTime::default(),
        stalled: CoreTime::default(),
        outcome: Outcome::default(),
    };
    let events = case
        .outages
        .iter()
        .map(|&(_, start, end)| end.unwrap_or(start))
        .chain(case.jobs.iter().map(|job| job.submit.micros()));
    let last_event = events.max().unwrap() + case.heartbeat.map_or(0, |(_, timeout)| timeout);
    while replay.now <= last_event || !replay.running.is_empty() {
        replay.instant();
        replay.tick();
    }
    for (job, state) in replay.states.iter().enumerate().filter(|(_, state)| state.record.status != Status::Completed) {
        replay.ledger.lost += core_time(state.kept, replay.width(job));
    }
    let Replay { ledger, outcome, states, .. } = replay;
    let ledger = Ledger { idle: outcome.ledger.idle, down: outcome.ledger.down, ..ledger };
    Outcome { jobs: states.into_iter().map(|state| state.record).collect(), ledger, ..outcome }
}

impl Replay<'_> {
    fn width(&self, job: usize) -> usize {
        self.case.jobs[job].cores as usize
    }

    fn is_down_at(&self, node: usize, time: i64) -> bool {
        self.case
            .outages
            .iter()
            .any(|&(which, start, end)| which == node && start <= time && end.is_none_or(|end| time < end))
    }

    fn is_down(&self, core: usize) -> bool {
        self.is_down_at(self.nodes[core], self.now)
    }

    fn seems_up(&self, core: usize) -> bool {
        !self.is_down(core) || self.silent.iter().any(|&(node, _)| node == self.nodes[core])
    }

    fn up(&self) -> usize {
        (0..self.nodes.len()).filter(|&core| self.seems_up(core)).count()
    }

    fn free(&self) -> Vec<usize> {
        (0..self.nodes.len())
            .filter(|core| self.seems_up(*core) && self.running.iter().all(|run| !run.cores.contains(core)))
            .collect()
    }

    fn pace(&self, cores: &[usize]) -> f64 {
        let available = |node| {
            self.case
                .load
                .iter()
                .rfind(|change| change.1 == node && change.0 <= self.now)
                .map_or(1.0, |change| change.2)
        };
        cores
            .iter()
            .map(|&core| self.case.nodes[self.nodes[core]].1 * available(self.nodes[core]))
            .fold(f64::MAX, f64::min)
    }

    fn instant(&mut self) {
        let mut needs_pass = self.complete();
        let is_first = self.now == self.case.jobs[0].submit.micros();
        for node in 0..self.case.nodes.len() {
            let (was_down, is_down) =
                (!is_first && self.is_down_at(node, self.now - 1), self.is_down_at(node, self.now));
            let is_here = |run: &Running, nodes: &[usize]| run.cores.iter().any(|&core| nodes[core] == node);
            if !was_down && (is_down || self.case.outages.iter().any(|outage| (outage.0, outage.1) == (node, self.now)))
            {
                self.running.iter_mut().filter(|run| is_here(run, &self.nodes)).for_each(|run| run.is_dead = true);
                self.silent.push((
                    node,
                    self.case
                        .heartbeat
                        .map_or(self.now, |(interval, timeout)| self.now / interval * interval + timeout),
                ));
            }
            needs_pass |= was_down && !is_down;
            if let Some(index) =
                self.silent.iter().position(|&(which, notice)| which == node && (notice == self.now || !is_down))
            {
                self.silent.remove(index);
                while let Some(index) = self.running.iter().position(|run| is_here(run, &self.nodes)) {
                    self.interrupt(index);
                }
                needs_pass = true;
            }
        }
        let changes = self.case.load.iter().enumerate().filter(|(_, change)| change.0 == self.now);
        let before = |index: usize, node| {
            self.case.load[..index].iter().rfind(|change| change.1 == node).map_or(1.0, |change| change.2)
        };
        let changed: Vec<usize> = changes
            .filter(|(index, change)| change.2 != before(*index, change.1))
            .map(|(_, change)| change.1)
            .collect();
        for index in 0..self.running.len() {
            if self.running[index].cores.iter().any(|&core| changed.contains(&self.nodes[core])) {
                let (pace, run) = (self.pace(&self.running[index].cores), &mut self.running[index]);
                let work = self.case.jobs[run.job].runtime.micros();
                run.done = if run.computing_left == 0 {
                    work
                } else {
                    work.min(run.done + (run.stretch as f64 * run.pace).round() as i64)
                };
                (run.pace, run.stretch, run.computing_left) =
                    (pace, 0, ((work - run.done) as f64 / pace).round() as i64);
            }
        }
        for job in (0..self.case.jobs.len()).filter(|&job| self.case.jobs[job].submit.micros() == self.now) {
            needs_pass = true;
            if self.case.jobs[job].cores as usize > self.nodes.len() {
                self.states[job].record.status = Status::Rejected;
            } else {
                self.queue.push(job);
            }
        }
        if needs_pass {
            self.schedule();
        }
        while self.complete() {
            self.schedule();
        }
    }

    fn end(&mut self, index: usize) -> Running {
        self.outcome.makespan = Time::from_micros(self.now) - self.case.jobs[0].submit;
        (self.outcome.ledger, self.outcome.counts.eligible) = (self.ledger, self.eligible);
        self.outcome.counts.stalled = self.stalled;
        self.running.remove(index)
    }

    fn complete(&mut self) -> bool {
        let before = self.running.len();
        while let Some(index) =
            self.running.iter().position(|run| !run.is_dead && run.restart_left == 0 && run.computing_left == 0)
        {
            let run = self.end(index);
            let state = &mut self.states[run.job];
            (state.record.status, state.record.finish) = (Status::Completed, Time::from_micros(self.now));
            self.ledger.useful += core_time(state.kept + run.kept + run.unsaved, run.cores.len());
        }
        self.running.len() < before
    }

    fn interrupt(&mut self, index: usize) {
        let run = self.end(index);
        self.outcome.counts.interruptions += 1;
        self.ledger.lost += core_time(run.unsaved, run.cores.len());
        let state = &mut self.states[run.job];
        state.fruitless_attempts += 1;
        if run.saved > state.saved {
            let increments = (run.commits - 1) % self.case.full_every.unwrap_or(1);
            *state = State {
                saved: run.saved,
                kept: state.kept + run.kept,
                increments,
                fruitless_attempts: 0,
                record: state.record,
            };
        } else {
            self.ledger.lost += core_time(run.kept, run.cores.len());
        }
        if state.fruitless_attempts == 100 {
            state.record.status = Status::Failed;
        } else {
            self.queue.push(run.job);
        }
    }

    fn tick(&mut self) {
        let down: Vec<usize> = (0..self.nodes.len()).filter(|&core| self.is_down(core)).collect();
        let live = |cores: &[usize]| core_time(1, cores.iter().filter(|core| !down.contains(core)).count());
        self.ledger.idle += live(&self.free());
        self.ledger.down += core_time(1, down.len());
        self.eligible += core_time(1, self.queue.len());
        self.stalled += core_time(1, self.queue.iter().filter(|&&job| self.states[job].record.attempts > 0).count());
        for run in &mut self.running {
            if run.is_dead {
                self.ledger.lost += live(&run.cores);
                continue;
            } else if run.restart_left > 0 {
                run.restart_left -= 1;
                self.ledger.restart += live(&run.cores);
                continue;
            }
            if run.writing_left.is_none() && run.pace > 0.0 && Some(run.moved) == run.interval {
                run.writing_left = Some(self.case.write_time(run.commits));
            }
            if let Some(left) = &mut run.writing_left {
                *left -= 1;
                self.ledger.checkpoint += live(&run.cores);
            } else {
                run.unsaved += 1;
                if run.pace > 0.0 {
                    (run.computing_left, run.moved, run.stretch) =
                        (run.computing_left - 1, run.moved + 1, run.stretch + 1);
                }
                if Some(run.moved) == run.interval && run.computing_left > 0 && self.case.write_time(run.commits) == 0 {
                    run.writing_left = Some(0);
                }
            }
            if run.writing_left == Some(0) {
                run.saved = self.case.jobs[run.job]
                    .runtime
                    .micros()
                    .min(run.done + (run.stretch as f64 * run.pace).round() as i64);
                (run.writing_left, run.kept, run.unsaved, run.moved) = (None, run.kept + run.unsaved, 0, 0);
                run.commits += 1;
                self.outcome.counts.checkpoints += 1;
            }
        }
        self.now += 1;
    }

    fn interval(&self, nodes: usize) -> Option<i64> {
        match self.case.checkpoint {
            Checkpoint::None => None,
            Checkpoint::Fixed(interval) => Some(interval),
            Checkpoint::Young { mtbf } => {
                let cycle = self.case.full_every.unwrap_or(1);
                let cost = (0..cycle).map(|before| self.case.write_time(before)).sum::<i64>() as f64 / f64::from(cycle);
                Some(Time::from_secs((2.0 * (cost / 1e6) * (mtbf as f64 / 1e6 / nodes as f64)).sqrt()).micros().max(1))
            }
        }
    }

    fn estimate(&self, job: usize, speed: f64, interval: Option<i64>) -> i64 {
        let saved = self.states[job].saved;
        let computing = ((self.case.jobs[job].estimate.micros() - saved).max(0) as f64 / speed).round() as i64;
        let checkpoints =
            (1..computing).filter(|done| interval.is_some_and(|interval| done % interval == 0)).count() as u32;
        computing
            + (0..checkpoints).map(|before| self.case.write_time(before)).sum::<i64>()
            + if saved > 0 { self.case.restart } else { 0 }
    }

    /// The attempt that `job` would be now, if it fits.
    fn attempt(&self, job: usize) -> Option<Running> {
        let cores = self.free().get(..self.width(job))?.to_vec();
        let mut nodes: Vec<usize> = cores.iter().map(|&core| self.nodes[core]).collect();
        nodes.dedup();
        let speed = nodes.iter().map(|&node| self.case.nodes[node].1).fold(f64::MAX, f64::min);
        let (interval, State { saved, increments, .. }, pace) =
            (self.interval(nodes.len()), self.states[job], self.pace(&cores));
        Some(Running {
            due: self.now + self.estimate(job, speed, interval),
            restart_left: if saved > 0 {
                (self.case.restart as f64 * (1.0 + 0.5 * f64::from(increments))).round() as i64
            } else {
                0
            },
            computing_left: ((self.case.jobs[job].runtime.micros() - saved) as f64 / pace).round() as i64,
            is_dead: cores.iter().any(|&core| self.is_down(core)),
            done: saved,
            job,
            cores,
            pace,
            interval,
            ..Running::default()
        })
    }

    fn start(&mut self, run: Running) {
        self.queue.retain(|&job| job != run.job);
        let record = &mut self.states[run.job].record;
        if record.attempts == 0 {
            record.start = Time::from_micros(self.now);
        }
        record.attempts += 1;
        self.running.push(run);
    }

    fn free_at(&self, time: i64) -> usize {
        self.free().len() + self.running.iter().filter(|run| run.due <= time).map(|run| run.cores.len()).sum::<usize>()
    }

    fn schedule(&mut self) {
        let jobs = &self.case.jobs;
        self.queue.sort_by_key(|&job| match self.case.order {
            "shortest" => (jobs[job].estimate.micros(), job),
            "priority" => (-jobs[job].priority, job),
            _ => (0, job),
        });
        let mut waiting: Vec<usize> = self.queue.iter().copied().filter(|&job| self.width(job) <= self.up()).collect();
        while let Some(run) = waiting.first().and_then(|&job| self.attempt(job)) {
            self.start(run);
            waiting.remove(0);
        }
        match self.case.scheduler {
            _ if waiting.is_empty() || self.free().is_empty() => {}
            Scheduler::Fcfs => {}
            Scheduler::Easy => self.easy(&waiting),
            Scheduler::Conservative(depth) => self.conservative(&waiting, depth),
        }
    }

    fn easy(&mut self, waiting: &[usize]) {
        let needed = self.width(waiting[0]);
        let reserved = (self.now..).find(|&time| self.free_at(time) >= needed).unwrap();
        for &job in &waiting[1..] {
            if let Some(run) = self
                .attempt(job)
                .filter(|run| run.due <= reserved || self.free_at(reserved) >= needed + run.cores.len())
            {
                self.start(run);
            }
        }
    }

    fn conservative(&mut self, waiting: &[usize], depth: usize) {
        let mut reservations: Vec<(std::ops::Range<i64>, usize)> = Vec::new();
        for &job in waiting {
            let width = self.width(job);
            let fits = |start: i64, end: i64| {
                let reserved = |time| {
                    reservations.iter().filter(|(span, _)| span.contains(&time)).map(|(_, cores)| cores).sum::<usize>()
                };
                // Cores only grow scarcer where a reservation starts.
                let starts = reservations.iter().map(|(span, _)| span.start).chain([start]);
                starts
                    .filter(|time| (start..end).contains(time))
                    .all(|time| self.free_at(time) >= reserved(time) + width)
            };
            if let Some(run) = self.attempt(job).filter(|run| fits(self.now, run.due)) {
                self.start(run);
            } else if reservations.len() < depth {
                let slowest = self.case.nodes.iter().map(|node| node.1).fold(f64::MAX, f64::min);
                let fewest = width.div_ceil(self.case.nodes.iter().map(|node| node.0).max().unwrap() as usize);
                let length = self.estimate(job, slowest, self.interval(fewest)).max(1);
                let start = (self.now..).find(|&start| fits(start, start + length)).unwrap();
                reservations.push((start..start + length, width));
            }
        }
    }
}
