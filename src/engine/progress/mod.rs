//! An attempt's progress is arithmetic: a checkpoint is no event.

mod timetable;

use crate::model::{Costs, Time};
use std::ops::Range;

/// What an attempt sets out to do, in this order: wait for data, restart, compute with a
/// checkpoint after each interval, and send its output.
///
/// Where writing overlaps computing, an interval counts from the start of one write to the start of the next, which also
/// waits for the last to end. So does the job's end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Task {
    pub wait: Time,
    pub restart: Time,
    /// Whether that reads the local level.
    pub restarts_locally: bool,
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
    /// Less any computing that was done meanwhile.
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

/// A checkpoint that is partly written.
#[derive(Clone, Copy, Debug, Default)]
struct Write {
    written: Time,
    /// The time spent computing since the write began, and the work done in that time. The checkpoint saves neither.
    computing: Time,
    work: Time,
}

/// The reading or writing of a checkpoint in the repository.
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
    /// The computing since the last checkpoint began, and the next if it was being written.
    unsaved: Time,
    write: Option<Write>,
    /// The computing and writing since the last commit.
    uncommitted: Time,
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
        let (spent, written) = self.position(now);
        let moved = if self.speed > 0.0 { spent.computing } else { Time::ZERO };
        let moved_since = |nth| moved - self.computing_before(nth).min(moved);
        let unsaved = match spent.commits {
            0 => self.unsaved + moved,
            last => self.begun(last).computing + moved_since(last),
        };
        let next = spent.commits + 1;
        let write = self.is_writing(now).then(|| self.begun(next).plus(written, moved_since(next), self.speed));
        let saved = self.last_commit(now).filter(|_| self.task.costs.overlap > 0.0).map(|commit| commit.work);
        self.uncommitted = self.since_commit(now);
        self.unsaved = unsaved;
        self.write = write;
        let task = &mut self.task;
        task.done = if spent.computing >= self.computing {
            task.work
        } else {
            task.work.min(task.done + moved.times(self.speed))
        };
        // Computing that rounds to no work must not bring the same checkpoint round again.
        if saved == Some(task.done) {
            self.unsaved = Time::ZERO;
        }
        task.wait -= spent.waiting;
        task.restart -= spent.restarting;
        task.output -= spent.sending;
        task.interval = interval;
        self.at = now;
        self.past = self.past.plus(spent);
        self.plan(speed, points);
    }

    /// The read or write that is in progress `now` takes `delay` longer.
    pub fn delay(&mut self, now: Time, delay: Time, access: &Access, points: Option<&[Time]>) {
        let reached = (now - delay).min(access.span.end - Time::TICK).max(self.at);
        let overlaps = access.writes && self.task.costs.overlap > 0.0 && delay > Time::ZERO && self.is_writing(reached);
        if overlaps && self.speed > 0.0 {
            self.compute_beside(reached, self.task.costs.overlapped(delay), points);
        }
        self.at += delay;
        *(if access.writes { &mut self.past.writing } else { &mut self.past.restarting }) += delay;
    }

    /// A write that is in progress `now` has been delayed, and the job gets up to this much `computing` done meanwhile.
    fn compute_beside(&mut self, now: Time, computing: Time, points: Option<&[Time]>) {
        // Worked out anew from the work that is done, this could round back to where it was.
        let left = self.computing - self.since(now).computing;
        self.carry_on(now, self.speed, self.task.interval, points);
        let computing = computing.min(left);
        self.computing = left - computing;
        self.task.done = self.task.work.min(self.task.done + computing.times(self.speed));
        self.past.writing -= computing;
        self.past.computing += computing;
        self.unsaved += computing;
        self.write = self.write.map(|write| write.plus(Time::ZERO, computing, self.speed));
        self.plan_checkpoints(points);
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

    pub fn costs(&self) -> &Costs {
        &self.task.costs
    }

    /// Since when it has had this pace.
    pub fn settled(&self) -> Time {
        self.at
    }

    /// The read or write that is in progress `now`, or else the next.
    pub fn next_access(&self, now: Time) -> Option<Access> {
        let begins = self.at + self.task.wait + self.task.restart;
        if now < begins && self.task.restart > Time::ZERO && !self.task.restarts_locally {
            return Some(Access { span: self.at + self.task.wait..begins, writes: false });
        }
        let next = self.next_in_repository(now).filter(|_| self.task.costs.full > Time::ZERO)?;
        Some(Access { span: begins + self.until_write(next)..begins + self.until_commit(next), writes: true })
    }

    /// `None` while it stands still.
    #[inline]
    pub fn end(&self) -> Option<Time> {
        let Task { wait, restart, output, .. } = self.task;
        let stands_still = self.speed == 0.0 && self.computing > Time::ZERO;
        (!stands_still).then(|| self.at + wait + restart + self.length() + output)
    }

    /// Where it stands still: when it has done the waiting, reading and writing that need no CPU.
    pub fn standstill(&self) -> Option<Time> {
        self.end().is_none().then(|| {
            let writing = if self.count > 0 { self.until_commit(1) } else { Time::ZERO };
            self.at + self.task.wait + self.task.restart + writing
        })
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

    /// The same for the first that goes to the repository.
    pub fn next_commit_in_repository(&self, now: Time) -> Option<Time> {
        Some(self.at + self.task.wait + self.task.restart + self.until_commit(self.next_in_repository(now)?))
    }

    fn next_in_repository(&self, now: Time) -> Option<i64> {
        let before = self.past.commits;
        Some(self.task.costs.next_in_repository(before + self.since(now).commits) - before)
            .filter(|&nth| nth <= self.count)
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
            writing: self.length() - computing,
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
            0 => self.uncommitted + spent.computing + spent.writing,
            commits => spent.computing + spent.writing - self.until_commit(commits),
        }
    }

    /// The last commit by `now`, unless that was before it last carried on.
    pub fn last_commit(&self, now: Time) -> Option<Commit> {
        let commits = (self.count > 0).then(|| self.since(now).commits).filter(|&commits| commits > 0)?;
        Some(self.commit(self.past.commits + commits))
    }

    /// One that has come since it last carried on.
    pub fn commit(&self, number: i64) -> Commit {
        let nth = number - self.past.commits;
        let computing = self.computing_before(nth);
        let work = self.task.work.min(self.task.done + computing.times(self.speed));
        let since = self.begun(nth);
        Commit { number, work: work - since.work, computing: self.past.computing + computing - since.computing }
    }
}

impl Write {
    /// With more of it `written`, beside more `computing` at that `speed`.
    fn plus(self, written: Time, computing: Time, speed: f64) -> Write {
        Write {
            written: self.written + written,
            computing: self.computing + computing,
            work: self.work + computing.times(speed),
        }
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
