//! A running attempt's one pending event, and what makes it plan the rest anew.

use super::Engine;
use crate::cluster::Slot;
use crate::model::Time;

/// What an attempt's timer is set for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pending {
    #[default]
    End,
    Commit,
    /// A review of its interval, the start or end of a turn at the file system, or coming to a standstill.
    Pause,
}

impl Engine<'_> {
    pub(super) fn set_event(&mut self, slot: Slot) {
        self.end_turn(slot, false);
        let access = self.next_access(slot);
        let commit = self.next_commit_to_watch(slot);
        let attempt = &mut self.running.attempts[slot];
        attempt.watches &= commit.is_some();
        // A review waits for the end of a read or a write.
        attempt.review = attempt.review.map(|review| {
            let review = review.max(self.now);
            attempt
                .progress
                .next_access(review)
                .filter(|access| access.span.start < review)
                .map_or(review, |access| access.span.end)
        });
        if let Some(access) = access.clone().filter(|access| access.span.start <= self.now) {
            attempt.pending = Pending::Pause;
            self.running.events.cancel(slot);
            return self.begin_turn(slot, access);
        }
        // The first of equals is the minimum.
        let events = [
            (commit, Pending::Commit),
            (attempt.progress.end(), Pending::End),
            (access.map(|access| access.span.start), Pending::Pause),
            (attempt.progress.standstill().filter(|&time| time > self.now), Pending::Pause),
            (attempt.review.filter(|_| attempt.progress.end().is_some()), Pending::Pause),
        ];
        let next =
            events.into_iter().filter_map(|(time, pending)| Some((time?, pending))).min_by_key(|&(time, _)| time);
        attempt.pending = next.map_or(Pending::Pause, |(_, pending)| pending);
        match next {
            Some((time, _)) => self.running.events.set(slot, time),
            None => self.running.events.cancel(slot),
        }
    }

    fn next_commit_to_watch(&self, slot: Slot) -> Option<Time> {
        let attempt = &self.running.attempts[slot];
        let has_points = || self.workload.needs(self.view.booking(slot).job).points.is_some();
        if attempt.grows || (attempt.watches && has_points()) {
            return attempt.progress.next_commit(self.now);
        }
        // One on the local level stores no bytes.
        attempt.watches.then(|| attempt.progress.next_commit_in_repository(self.now))?
    }

    /// Returns whether the event was an attempt's end.
    #[inline(never)]
    pub(super) fn attempt_event(&mut self, slot: Slot) -> bool {
        if self.running.attempts[slot].pending == Pending::End {
            self.complete(slot);
            return true;
        }
        self.effort.checkpoint_events += 1;
        let has_written = self.end_turn(slot, true).is_some_and(|turn| turn.access.writes);
        let has_committed = has_written || self.running.attempts[slot].pending == Pending::Commit;
        let job = self.view.booking(slot).job;
        self.enter_commits(slot);
        if has_committed && self.running.attempts[slot].grows && self.grow(slot) {
            return true;
        }
        let is_reviewed = self.running.attempts[slot].review.is_some_and(|review| review <= self.now);
        if is_reviewed || (has_committed && self.workload.needs(job).points.is_some()) {
            self.carry_on(slot);
            return false;
        }
        if has_committed {
            // A commit behind the job's furthest stores nothing, so the next one may still add bytes.
            let last = self.running.attempts[slot].progress.last_commit(self.now);
            let is_behind = last.is_some_and(|commit| commit.work < self.view.knowledge.saved(job));
            self.running.attempts[slot].watches = is_behind || self.watches_every_commit(job);
        }
        self.set_event(slot);
        false
    }

    /// Settles the attempt up to now, and plans the rest at its nodes' present pace.
    pub(super) fn carry_on(&mut self, slot: Slot) {
        if self.running.attempts[slot].stop.is_some() {
            return;
        }
        let job = self.view.booking(slot).job;
        let interval = self.review(slot);
        // A free checkpoint can fall due as the pace changes, and commits there and then.
        self.end_turn(slot, false);
        let attempt = &mut self.running.attempts[slot];
        attempt.paces.extend(self.rules.is_clairvoyant.then_some(attempt.progress));
        loop {
            self.enter_commits(slot);
            let progress = &mut self.running.attempts[slot].progress;
            progress.carry_on(
                self.now,
                self.view.knowledge.pace(self.view.booking(slot)),
                interval,
                self.workload.needs(job).points.as_deref(),
            );
            if progress.last_commit(self.now).is_none() {
                break;
            }
        }
        self.running.attempts[slot].watches =
            self.view.knowledge.state_bytes(job) > 0 || self.watches_every_commit(job);
        self.set_event(slot);
        self.note_activity();
    }

    /// The attempt's interval from now on. Risk changes ever more slowly with age, so a policy that
    /// weighs it is asked again whenever the attempt is twice as old.
    fn review(&mut self, slot: Slot) -> Time {
        let attempt = &mut self.running.attempts[slot];
        if attempt.review.is_some_and(|review| review <= self.now) {
            self.view.knowledge.update_risks();
            self.view.revise_interval(slot);
            attempt.review = Some(self.now + (self.now - attempt.start).max(Time::TICK));
        }
        self.view.booking(slot).interval
    }

    /// Its checkpoints so far are entered, and nothing more happens to it.
    pub(super) fn halt(&mut self, slot: Slot) {
        let is_over = self.turn_is_due(slot);
        let slowed = self.end_turn(slot, is_over).filter(|turn| turn.access.writes && !is_over);
        self.running.attempts[slot].slowed += slowed.map_or(Time::ZERO, |turn| turn.delay);
        self.enter_commits(slot);
        self.running.events.cancel(slot);
    }

    /// The attempt is about to be lost. Nothing else has depended on how it spent its last moments,
    /// so a clairvoyant policy can be given the checkpoint that it would have written in them.
    pub(super) fn save_before_loss(&mut self, slot: Slot) {
        if self.rules.is_clairvoyant && self.running.attempts[slot].stop.is_none() {
            let costs = self.view.knowledge.costs(self.view.booking(slot).job);
            let attempt = &mut self.running.attempts[slot];
            // No checkpoint follows a job's last computing.
            let sending = attempt.progress.spent(self.now).sending;
            let start = self.now - if sending > Time::ZERO { costs.full.max(sending + Time::TICK) } else { costs.full };
            let then = attempt.paces.iter().chain([&attempt.progress]).rfind(|progress| progress.settled() <= start);
            attempt.progress = then.and_then(|progress| progress.saving_at(start)).unwrap_or(attempt.progress);
        }
    }
}
