//! Checkpoints and restarts that overlap share one file system, equally.
//!
//! All advance at the same pace, so one clock measures them, and only the first to end has a timer.
//! An attempt's progress is told how much it has been slowed when something depends on that.

use super::Engine;
use super::progress::Access;
use crate::cluster::Slot;
use crate::model::{Checkpointing, Time};
use std::collections::BTreeSet;

pub struct FileSystem {
    /// How many can go at their full rate together; at least 1.
    capacity: f64,
    /// The microseconds' worth, at full rate, that one user would have had by `since`.
    clock: f64,
    since: Time,
    /// Each with the clock's reading at which it ends. The bits of a positive float sort as it does.
    users: BTreeSet<(u64, Slot)>,
}

/// An attempt's read or write in progress.
#[derive(Clone)]
pub struct Turn {
    /// As the attempt's progress has it.
    pub access: Access,
    ends: f64,
    /// How much it has been slowed so far.
    pub delay: Time,
}

impl FileSystem {
    pub fn new(checkpointing: &Checkpointing) -> Option<FileSystem> {
        let capacity = checkpointing.shared_bandwidth? / checkpointing.bandwidth?;
        Some(FileSystem { capacity: capacity.max(1.0), clock: 0.0, since: Time::ZERO, users: BTreeSet::new() })
    }

    fn slowdown(&self) -> f64 {
        (self.users.len() as f64 / self.capacity).max(1.0)
    }

    /// In microseconds at full rate.
    fn left(&self, turn: &Turn, now: Time) -> i64 {
        (turn.ends - self.reading(now)).round() as i64
    }

    fn reading(&self, now: Time) -> f64 {
        if self.users.is_empty() { 0.0 } else { self.clock + (now - self.since).micros() as f64 / self.slowdown() }
    }
}

impl Engine<'_> {
    /// The attempt's present or next use of a shared file system.
    pub(super) fn next_access(&self, slot: Slot) -> Option<Access> {
        let shares = self.running.files.is_some() && self.view.knowledge.state_bytes(self.view.booking(slot).job) > 0;
        shares.then(|| self.running.attempts[slot].progress.next_access(self.now))?
    }

    pub(super) fn begin_turn(&mut self, slot: Slot, access: Access) {
        let left = (access.span.end - self.now).micros() as f64;
        let mut ends = 0.0;
        self.change_users(|files| {
            ends = files.clock + left;
            files.users.insert((ends.to_bits(), slot));
        });
        self.running.attempts[slot].turn = Some(Turn { access, ends, delay: Time::ZERO });
    }

    /// Brings the attempt's progress up to now. Unless its turn `is_over`, something is left of it.
    pub(super) fn slow_down(&mut self, slot: Slot, is_over: bool) {
        let attempt = &mut self.running.attempts[slot];
        let (Some(files), Some(turn)) = (&self.running.files, &mut attempt.turn) else { return };
        let left = if is_over { 0 } else { files.left(turn, self.now).max(1) };
        let delay = self.now + Time::from_micros(left) - turn.access.span.end;
        let points = self.workload.needs(self.view.booking(slot).job).points.as_deref();
        attempt.progress.delay(self.now, delay, &turn.access, points);
        turn.access.span.end += delay;
        turn.delay += delay;
    }

    /// Whether the attempt's turn ends at this instant, though its event has yet to come.
    pub(super) fn turn_is_due(&self, slot: Slot) -> bool {
        self.running
            .files
            .as_ref()
            .zip(self.running.attempts[slot].turn.as_ref())
            .is_some_and(|(files, turn)| files.left(turn, self.now) <= 0)
    }

    pub(super) fn end_turn(&mut self, slot: Slot, is_over: bool) -> Option<Turn> {
        self.slow_down(slot, is_over);
        let turn = self.running.attempts[slot].turn.take()?;
        self.change_users(|files| {
            files.users.remove(&(turn.ends.to_bits(), slot));
            // Time is rounded, and those that end together must still do so.
            files.clock = if is_over { files.clock.max(turn.ends) } else { files.clock };
        });
        Some(turn)
    }

    fn change_users(&mut self, change: impl FnOnce(&mut FileSystem)) {
        let Some(files) = &mut self.running.files else { return };
        files.users.first().into_iter().for_each(|&(_, slot)| self.running.events.cancel(slot));
        files.clock = files.reading(self.now);
        files.since = self.now;
        change(files);
        if let Some(&(ends, slot)) = files.users.first() {
            let left = (f64::from_bits(ends) - files.clock).max(0.0) * files.slowdown();
            self.running.events.set(slot, self.now + Time::from_micros(left.round() as i64));
        }
    }
}
