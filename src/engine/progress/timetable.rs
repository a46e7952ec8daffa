//! When an attempt's checkpoints fall, and so where it stands at any time. They count from 1, from when it last carried on.

use super::{Progress, Spent, Task, Write};
use crate::model::Time;

impl Progress {
    #[inline]
    pub(super) fn plan(&mut self, speed: f64, points: Option<&[Time]>) {
        self.speed = speed;
        self.computing = (self.task.work - self.task.done).at_speed(speed);
        self.plan_checkpoints(points);
    }

    #[inline]
    pub(super) fn plan_checkpoints(&mut self, points: Option<&[Time]>) {
        let Task { done, interval, .. } = self.task;
        let speed = self.speed;
        let due = (interval - self.unsaved).max(Time::ZERO);
        self.first = match points {
            _ if self.write.is_some() => Time::ZERO,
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
            true if is_regular => self.count_regular(),
            begins => i64::from(begins || (self.write.is_some() && self.task.costs.overlap > 0.0)),
        };
    }

    /// How many checkpoints begin before the computing is done. The first does.
    #[inline]
    fn count_regular(&self) -> i64 {
        let most = 1 + (self.computing - self.first + self.begun(1).computing).breaks(self.task.interval);
        match self.task.costs.overlap {
            0.0 => most,
            _ => last_that(most, |nth| self.computing_before(nth) < self.computing),
        }
    }

    /// What it has spent between `at` and `now`, which is not after its end.
    pub(super) fn since(&self, now: Time) -> Spent {
        self.position(now).0
    }

    /// The same, and how much of that went by on a checkpoint that is still being written.
    pub(super) fn position(&self, now: Time) -> (Spent, Time) {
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
        let commits = last_that(if has_begun { self.count } else { 0 }, |nth| self.until_commit(nth) <= running);
        let is_next = commits < self.count;
        let written = if is_next { (running - self.until_write(commits + 1)).max(Time::ZERO) } else { Time::ZERO };
        let blocked = self.blocking(commits) + written - self.overlapped(commits + 1, written);
        let computing = self.computing.min(running - blocked);
        let sending = if is_next { Time::ZERO } else { (running - self.length()).max(Time::ZERO) };
        let writing = running - computing - sending;
        (Spent { waiting, restarting, computing, writing, sending, commits }, written)
    }

    pub(super) fn is_writing(&self, now: Time) -> bool {
        let (spent, written) = self.position(now);
        written > Time::ZERO || (spent.commits == 0 && self.write.is_some())
    }

    /// From its restart to its output.
    #[inline]
    pub(super) fn length(&self) -> Time {
        let length = self.computing + self.blocking(self.count);
        if self.count > 0 && self.task.costs.overlap > 0.0 { length.max(self.until_commit(self.count)) } else { length }
    }

    /// How far the `nth` checkpoint had got by `at`.
    #[inline]
    pub(super) fn begun(&self, nth: i64) -> Write {
        self.write.filter(|_| nth == 1).unwrap_or_default()
    }

    /// The time left to write the `nth` checkpoint.
    fn writing(&self, nth: i64) -> Time {
        self.task.costs.of(self.past.commits + nth) - self.begun(nth).written
    }

    /// The computing that is done while the `nth` checkpoint is written for `writing` longer.
    fn overlapped(&self, nth: i64, writing: Time) -> Time {
        let written = self.begun(nth).written;
        self.task.costs.overlapped(written + writing) - self.task.costs.overlapped(written)
    }

    pub(super) fn computing_before(&self, nth: i64) -> Time {
        let Task { interval, costs, .. } = &self.task;
        if nth == 1 || costs.overlap == 0.0 {
            return self.first + *interval * (nth - 1);
        }
        let to_second = (*interval - self.begun(1).computing).max(self.overlapped(1, self.writing(1)));
        let further = self.past.commits + 1..self.past.commits + nth - 1;
        self.first + to_second + costs.sum(further, |cost| costs.overlapped(cost).max(*interval))
    }

    pub(super) fn until_write(&self, nth: i64) -> Time {
        self.computing_before(nth) + self.blocking(nth - 1)
    }

    pub(super) fn until_commit(&self, nth: i64) -> Time {
        self.until_write(nth) + self.writing(nth)
    }

    /// How long the next `count` checkpoints have yet to hold it up.
    #[inline]
    fn blocking(&self, count: i64) -> Time {
        let costs = &self.task.costs;
        let before = self.past.commits;
        let written = self.begun(1).written;
        if count == 0 {
            Time::ZERO
        } else {
            costs.blocking(before..before + count) - written + costs.overlapped(written)
        }
    }
}

/// The greatest number from 1 to `most` for which `holds` is true, or 0. It must be true of all smaller ones too.
fn last_that(most: i64, holds: impl Fn(i64) -> bool) -> i64 {
    let mut last = 0;
    let mut beyond = most + 1;
    while beyond - last > 1 {
        let middle = last.midpoint(beyond);
        *(if holds(middle) { &mut last } else { &mut beyond }) = middle;
    }
    last
}
