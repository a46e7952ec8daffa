//! The replay rules written out plainly: one microsecond, one core and one job at a time.
//! It shares nothing with the engine but the data types, and is meant to be read beside docs/model.md.

use gridreplay::model::{Job, JobRecord, Ledger, Outcome, Status, Time};

#[derive(Clone, Debug)]
pub struct Case {
    /// Cores and speed.
    pub nodes: Vec<(u32, f64)>,
    /// In order of arrival, with estimates no shorter than run times.
    pub jobs: Vec<Job>,
    /// Node, start and end.
    pub outages: Vec<(usize, i64, Option<i64>)>,
    pub cost: i64,
    pub restart: i64,
    pub scheduler: Scheduler,
    pub order: &'static str,
    pub checkpoint: Checkpoint,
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
    speed: f64,
    due: i64,
    interval: Option<i64>,
    restart_left: i64,
    computing_left: i64,
    /// While a checkpoint is being written.
    writing_left: Option<i64>,
    unsaved: i64,
    kept: i64,
}

#[derive(Clone, Default)]
struct State {
    record: JobRecord,
    saved: i64,
    kept: i64,
    barren: u32,
}

struct Replay<'a> {
    case: &'a Case,
    now: i64,
    /// The node of each core.
    nodes: Vec<usize>,
    queue: Vec<usize>,
    running: Vec<Running>,
    states: Vec<State>,
    ledger: Ledger,
    outcome: Outcome,
}

fn core_time(micros: i64, cores: usize) -> gridreplay::model::CoreTime {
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
        queue: vec![],
        running: vec![],
        states,
        ledger: Ledger::default(),
        outcome: Outcome::default(),
    };
    let events = case
        .outages
        .iter()
        .map(|&(_, start, end)| end.unwrap_or(start))
        .chain(case.jobs.iter().map(|job| job.submit.micros()));
    let last_event = events.max().unwrap();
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

    fn up(&self) -> usize {
        (0..self.nodes.len()).filter(|&core| !self.is_down(core)).count()
    }

    fn free(&self) -> Vec<usize> {
        (0..self.nodes.len())
            .filter(|core| !self.is_down(*core) && self.running.iter().all(|run| !run.cores.contains(core)))
            .collect()
    }

    fn instant(&mut self) {
        let completed = self.complete();
        let failing: Vec<usize> =
            self.case.outages.iter().filter(|outage| outage.1 == self.now).map(|outage| outage.0).collect();
        while let Some(index) =
            self.running.iter().position(|run| run.cores.iter().any(|&core| failing.contains(&self.nodes[core])))
        {
            self.interrupt(index);
        }
        for job in (0..self.case.jobs.len()).filter(|&job| self.case.jobs[job].submit.micros() == self.now) {
            if self.case.jobs[job].cores as usize > self.nodes.len() {
                self.states[job].record.status = Status::Rejected;
            } else {
                self.queue.push(job);
            }
        }
        let arrived = self.case.jobs.iter().any(|job| job.submit.micros() == self.now);
        let changes = |node| {
            let was_down = self.is_down_at(node, self.now - 1);
            was_down != self.is_down_at(node, self.now) || (!was_down && failing.contains(&node))
        };
        if completed || arrived || (0..self.case.nodes.len()).any(changes) {
            self.schedule();
        }
        while self.complete() {
            self.schedule();
        }
    }

    fn end(&mut self, index: usize) -> Running {
        self.outcome.makespan = Time::from_micros(self.now) - self.case.jobs[0].submit;
        self.outcome.ledger = self.ledger;
        self.running.remove(index)
    }

    fn complete(&mut self) -> bool {
        let before = self.running.len();
        while let Some(index) = self.running.iter().position(|run| run.restart_left == 0 && run.computing_left == 0) {
            let run = self.end(index);
            let state = &mut self.states[run.job];
            (state.record.status, state.record.finish) = (Status::Completed, Time::from_micros(self.now));
            self.ledger.useful += core_time(state.kept + run.kept + run.unsaved, run.cores.len());
        }
        self.running.len() < before
    }

    fn interrupt(&mut self, index: usize) {
        let run = self.end(index);
        self.outcome.interruptions += 1;
        self.ledger.lost += core_time(run.unsaved, run.cores.len());
        let state = &mut self.states[run.job];
        let saved =
            (state.saved + (run.kept as f64 * run.speed).round() as i64).min(self.case.jobs[run.job].runtime.micros());
        state.barren = if saved > state.saved { 0 } else { state.barren + 1 };
        (state.saved, state.kept) = (saved, state.kept + run.kept);
        if state.barren == 100 {
            state.record.status = Status::Failed;
        } else {
            self.queue.push(run.job);
        }
    }

    fn tick(&mut self) {
        self.ledger.idle += core_time(1, self.free().len());
        self.ledger.down += core_time(1, self.nodes.len() - self.up());
        for run in &mut self.running {
            if run.restart_left > 0 {
                run.restart_left -= 1;
                self.ledger.restart += core_time(1, run.cores.len());
            } else if let Some(left) = &mut run.writing_left {
                *left -= 1;
                self.ledger.checkpoint += core_time(1, run.cores.len());
            } else {
                (run.computing_left, run.unsaved) = (run.computing_left - 1, run.unsaved + 1);
                if Some(run.unsaved) == run.interval && run.computing_left > 0 {
                    run.writing_left = Some(self.case.cost);
                }
            }
            if run.writing_left == Some(0) {
                (run.writing_left, run.kept, run.unsaved) = (None, run.kept + run.unsaved, 0);
                self.outcome.checkpoints += 1;
            }
        }
        self.now += 1;
    }

    fn interval(&self, nodes: usize) -> Option<i64> {
        match self.case.checkpoint {
            Checkpoint::None => None,
            Checkpoint::Fixed(interval) => Some(interval),
            Checkpoint::Young { mtbf } => {
                Some((((2 * self.case.cost * mtbf) as f64 / nodes as f64).sqrt().round() as i64).max(1))
            }
        }
    }

    fn estimate(&self, job: usize, speed: f64, interval: Option<i64>) -> i64 {
        let saved = self.states[job].saved;
        let computing = ((self.case.jobs[job].estimate.micros() - saved) as f64 / speed).round() as i64;
        let checkpoints =
            (1..computing).filter(|done| interval.is_some_and(|interval| done % interval == 0)).count() as i64;
        computing + checkpoints * self.case.cost + if saved > 0 { self.case.restart } else { 0 }
    }

    /// The attempt that `job` would be now, if it fits.
    fn attempt(&self, job: usize) -> Option<Running> {
        let cores = self.free().get(..self.width(job))?.to_vec();
        let mut nodes: Vec<usize> = cores.iter().map(|&core| self.nodes[core]).collect();
        nodes.dedup();
        let speed = nodes.iter().map(|&node| self.case.nodes[node].1).fold(f64::MAX, f64::min);
        let (interval, saved) = (self.interval(nodes.len()), self.states[job].saved);
        Some(Running {
            due: self.now + self.estimate(job, speed, interval),
            restart_left: if saved > 0 { self.case.restart } else { 0 },
            computing_left: ((self.case.jobs[job].runtime.micros() - saved) as f64 / speed).round() as i64,
            job,
            cores,
            speed,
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
