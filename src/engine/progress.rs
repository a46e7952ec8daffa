//! An attempt's progress is arithmetic: a checkpoint is no event.

use crate::model::{Costs, Time};
use std::ops::Range;

/// What an attempt sets out to do, in this order: wait for data, restart, compute with a
/// checkpoint after each interval, and send its output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Task {
    pub wait: Time,
    pub restart: Time,
    /// The job's work that is done, and all of it.
    pub done: Time,
    pub work: Time,
    pub interval: Time,
    pub costs: Costs,
    pub output: Time,
}

/// How an attempt has spent its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub waiting: Time,
    pub restarting: Time,
    pub computing: Time,
    pub writing: Time,
    pub sending: Time,
    pub commits: i64,
}

/// A checkpoint that was wholly written.
#[derive(Clone, Copy, Debug)]
pub struct Commit {
    /// Among the attempt's, from 1.
    pub number: i64,
    pub work: Time,
    /// The attempt's computing before it.
    pub computing: Time,
}

/// The reading or writing of a checkpoint.
#[derive(Clone, Debug)]
pub struct Access {
    pub span: Range<Time>,
    pub writes: bool,
}

/// An attempt from the time `at` on, at one speed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    at: Time,
    /// What was left then, and what had been spent.
    task: Task,
    past: Spent,
    /// The computing since the last checkpoint, and how much of the next had been written.
    unsaved: Time,
    written: Time,
    speed: f64,
    /// All the computing that is left, that before the next checkpoint, and how many checkpoints there are.
    computing: Time,
    first: Time,
    count: i64,
}

impl Progress {
    /// `points` are the amounts of work at which the job can checkpoint, if not anywhere.
    #[inline]
    pub fn new(now: Time, task: Task, speed: f64, points: Option<&[Time]>) -> Progress {
        let mut progress = Progress { at: now, task, ..Progress::default() };
        progress.plan(speed, points);
        progress
    }

    /// Carries on from `now` at `speed` and `interval`. With `points`, this is also due after each checkpoint.
    pub fn carry_on(&mut self, now: Time, speed: f64, interval: Time, points: Option<&[Time]>) {
        let spent = self.since(now);
        let moved = if self.speed > 0.0 { spent.computing } else { Time::ZERO };
        if spent.commits > 0 {
            self.unsaved = moved - self.computing_before(spent.commits).min(moved);
            self.written = spent.writing - self.writing(spent.commits);
        } else {
            self.unsaved += moved;
            self.written += spent.writing;
        }
        let task = &mut self.task;
        task.done = if spent.computing >= self.computing {
            task.work
        } else {
            task.work.min(task.done + moved.times(self.speed))
        };
        task.wait -= spent.waiting;
        task.restart -= spent.restarting;
        task.output -= spent.sending;
        task.interval = interval;
        self.at = now;
        self.past = self.past.plus(spent);
        self.plan(speed, points);
    }

    /// The read or write in progress takes `delay` longer.
    pub fn delay(&mut self, delay: Time, writes: bool) {
        self.at += delay;
        *(if writes { &mut self.past.writing } else { &mut self.past.restarting }) += delay;
    }

    /// The same attempt, had it begun its only checkpoint at `start` and got no further; `None` unless
    /// that and the restart that it brings cost less than they save.
    pub fn saving_at(mut self, start: Time) -> Option<Progress> {
        let is_first = self.past.restarting + self.task.restart == Time::ZERO;
        self.carry_on(start, f64::MIN_POSITIVE, Time::NEVER, None);
        self.first = Time::ZERO;
        self.count = 1;
        (self.unsaved > if is_first { self.task.costs.restart } else { Time::ZERO }).then_some(self)
    }

    /// Since when it has had this pace.
    pub fn settled(&self) -> Time {
        self.at
    }

    /// The read or write that is in progress `now`, or else the next.
    pub fn next_access(&self, now: Time) -> Option<Access> {
        let begins = self.at + self.task.wait + self.task.restart;
        if now < begins && self.task.restart > Time::ZERO {
            return Some(Access { span: self.at + self.task.wait..begins, writes: false });
        }
        let next = Some(self.since(now).commits + 1)
            .filter(|&next| next <= self.count && self.task.costs.full > Time::ZERO)?;
        let start = begins + self.computing_before(next) + self.writing(next - 1);
        Some(Access { span: start..begins + self.until_commit(next), writes: true })
    }

    /// `None` while it stands still.
    #[inline]
    pub fn end(&self) -> Option<Time> {
        let Task { wait, restart, output, .. } = self.task;
        let stands_still = self.speed == 0.0 && self.computing > Time::ZERO;
        (!stands_still).then(|| self.at + wait + restart + self.computing + self.writing(self.count) + output)
    }

    /// Where it stands still: when it has done the waiting, reading and writing that need no CPU.
    pub fn standstill(&self) -> Option<Time> {
        self.end().is_none().then(|| self.at + self.task.wait + self.task.restart + self.writing(self.count))
    }

    /// How much of the job's work is done by `now`, saved or not.
    pub fn work_done(&self, now: Time) -> Time {
        self.task.work.min(self.task.done + self.since(now).computing.times(self.speed))
    }

    /// When the first commit after `now` falls.
    pub fn next_commit(&self, now: Time) -> Option<Time> {
        let next = self.since(now).commits + 1;
        (next <= self.count).then(|| self.at + self.task.wait + self.task.restart + self.until_commit(next))
    }

    /// All that it has spent by its end.
    #[inline]
    pub fn whole(&self) -> Spent {
        let Task { wait, restart, output, .. } = self.task;
        let computing = self.computing;
        let commits = self.count;
        self.past.plus(Spent {
            waiting: wait,
            restarting: restart,
            computing,
            writing: self.writing(commits),
            sending: output,
            commits,
        })
    }

    pub fn spent(&self, now: Time) -> Spent {
        self.past.plus(self.since(now))
    }

    /// The computing and writing since its last commit.
    pub fn since_commit(&self, now: Time) -> Time {
        let spent = self.since(now);
        match spent.commits {
            0 => self.unsaved + self.written + spent.computing + spent.writing,
            commits => spent.computing - self.computing_before(commits) + spent.writing - self.writing(commits),
        }
    }

    /// The last commit by `now`, unless that was before it last carried on.
    pub fn last_commit(&self, now: Time) -> Option<Commit> {
        let commits = (self.count > 0).then(|| self.since(now).commits).filter(|&commits| commits > 0)?;
        let computing = self.computing_before(commits);
        let work = self.task.work.min(self.task.done + computing.times(self.speed));
        Some(Commit { number: self.past.commits + commits, work, computing: self.past.computing + computing })
    }

    #[inline]
    fn plan(&mut self, speed: f64, points: Option<&[Time]>) {
        let Task { done, work, interval, .. } = self.task;
        (self.speed, self.computing) = (speed, (work - done).at_speed(speed));
        let due = (interval - self.unsaved).max(Time::ZERO);
        self.first = match points {
            _ if self.written > Time::ZERO => Time::ZERO,
            _ if speed == 0.0 => Time::NEVER,
            None => due,
            Some(points) => {
                let until = |point: Time| (point - done).at_speed(speed);
                let next = points.partition_point(|&point| point < done || until(point) < due);
                points.get(next).map_or(Time::NEVER, |&point| until(point))
            }
        };
        // Only the next checkpoint is known where they are irregular.
        let is_regular = points.is_none() && speed > 0.0;
        self.count = match self.first < self.computing {
            true if is_regular => 1 + (self.computing - self.first).breaks(interval),
            begins => i64::from(begins),
        };
    }

    /// What it has spent between `at` and `now`, which is not after its end.
    fn since(&self, now: Time) -> Spent {
        let mut left = now - self.at;
        let mut take = |span: Time| {
            let taken = span.min(left);
            left -= taken;
            taken
        };
        let waiting = take(self.task.wait);
        let restarting = take(self.task.restart);
        let running = now - self.at - waiting - restarting;
        // A checkpoint that is due at once and costs nothing still waits for the restart.
        let has_begun = waiting == self.task.wait && restarting == self.task.restart;
        let mut commits = 0;
        let mut beyond = if has_begun { self.count + 1 } else { 1 };
        while beyond - commits > 1 {
            let middle = commits.midpoint(beyond);
            *(if self.until_commit(middle) <= running { &mut commits } else { &mut beyond }) = middle;
        }
        let written = self.writing(commits);
        let stop = if commits < self.count { self.computing_before(commits + 1) } else { self.computing };
        let computing = stop.min(running - written);
        let rest = running - written - computing;
        let (writing, sending) = if commits < self.count { (written + rest, Time::ZERO) } else { (written, rest) };
        Spent { waiting, restarting, computing, writing, sending, commits }
    }

    /// For the checkpoint that is `nth` from `at`, counting from 1.
    fn computing_before(&self, nth: i64) -> Time {
        self.first + self.task.interval * (nth - 1)
    }

    fn until_commit(&self, nth: i64) -> Time {
        self.computing_before(nth) + self.writing(nth)
    }

    /// What is left to write of the next `count` checkpoints.
    #[inline]
    fn writing(&self, count: i64) -> Time {
        let costs = &self.task.costs;
        let before = self.past.commits;
        if count == 0 { Time::ZERO } else { costs.of_first(before + count) - costs.of_first(before) - self.written }
    }
}

impl Spent {
    #[inline]
    fn plus(self, more: Spent) -> Spent {
        Spent {
            waiting: self.waiting + more.waiting,
            restarting: self.restarting + more.restarting,
            computing: self.computing + more.computing,
            writing: self.writing + more.writing,
            sending: self.sending + more.sending,
            commits: self.commits + more.commits,
        }
    }
}
