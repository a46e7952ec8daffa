//! The events other than an attempt's own, an arrival and a scheduling pass. They are rare beside those.
//!
//! A new kind is one variant here; the compiler asks when it is due and what it does.

use super::Engine;
use super::copies::Replication;
use crate::model::{NodeId, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// An attempt has lasted as long as it may.
    TimeLimit,
    /// A node or a service goes down or comes back.
    Outage,
    /// The manager finds that a node is dead.
    Notice,
    /// A node's local load changes.
    Load,
    /// The scheduler asked for a pass at this time.
    Wake,
    /// The standby manager takes over.
    Takeover,
    /// The replication policy asked to look at a job again.
    Reminder,
}

impl Event {
    /// The order in which they happen at one instant.
    const ORDER: [Event; 7] =
        [Event::TimeLimit, Event::Outage, Event::Notice, Event::Load, Event::Wake, Event::Takeover, Event::Reminder];

    /// Whether a scheduling pass can change when it is next due. Otherwise only another of these events can.
    #[inline]
    pub fn follows_passes(self) -> bool {
        match self {
            Event::TimeLimit | Event::Wake | Event::Reminder => true,
            Event::Outage | Event::Notice | Event::Load | Event::Takeover => false,
        }
    }

    /// Whether it comes whatever the manager and the jobs do.
    pub fn is_from_outside(self) -> bool {
        matches!(self, Event::Outage | Event::Load)
    }
}

impl Engine<'_> {
    /// When the next event that `counts` is due.
    #[inline(always)]
    pub(super) fn next_due(&self, counts: impl Fn(Event) -> bool) -> Time {
        Event::ORDER
            .into_iter()
            .filter(|&event| counts(event))
            .fold(Time::NEVER, |next, event| next.min(self.due(event)))
    }

    #[inline(always)]
    fn due(&self, event: Event) -> Time {
        match event {
            Event::TimeLimit => self.running.time_limits.next(),
            Event::Outage => self.health.next(),
            Event::Notice => self.nodes.notices.next(),
            Event::Load => self.load.next.filter(|_| !self.load.is_deferred).map_or(Time::NEVER, |change| change.time),
            Event::Wake => self.view.wake,
            Event::Takeover => self.management.takeover,
            Event::Reminder => self.replication.as_ref().map_or(Time::NEVER, Replication::next_reminder),
        }
    }

    /// Lets all that are due happen. Returns whether the manager has anything new to act on.
    #[inline(never)]
    pub(super) fn handle_events(&mut self) -> bool {
        let had_jobs = self.view.cluster.running() > 0;
        let seen_before = self.health.seen + self.load.seen;
        let needs_pass = Event::ORDER.into_iter().fold(false, |needs_pass, event| self.handle(event) | needs_pass);
        self.begin_quarantines();
        if had_jobs {
            self.effort.disturbances += self.health.seen + self.load.seen - seen_before;
        }
        needs_pass
    }

    #[inline(always)]
    fn handle(&mut self, event: Event) -> bool {
        let mut needs_pass = false;
        match event {
            Event::TimeLimit => {
                while let Some(slot) = self.running.time_limits.pop(self.now) {
                    self.time_out(slot);
                    needs_pass = true;
                }
            }
            Event::Outage if self.health.next() <= self.now => {
                let mut changes = std::mem::take(&mut self.nodes.changes);
                self.health.changes(self.now, &mut changes);
                changes.drain(..).for_each(|change| needs_pass |= self.apply(change));
                self.nodes.changes = changes;
            }
            Event::Notice => {
                while let Some(node) = self.nodes.notices.pop(self.now) {
                    self.notice_failure(NodeId(node as u32));
                    needs_pass = true;
                }
            }
            Event::Load => needs_pass = self.catch_up_with_load(),
            Event::Wake if self.view.wake <= self.now => {
                self.view.wake = Time::NEVER;
                needs_pass = true;
            }
            Event::Takeover => needs_pass = self.management.take_over(self.now),
            Event::Reminder => needs_pass = self.remind(),
            Event::Outage | Event::Wake => {}
        }
        needs_pass
    }

    #[inline]
    fn catch_up_with_load(&mut self) -> bool {
        // Waiting out the patience can take a century, whose load would matter to no job.
        let is_quiet =
            self.load.next.is_some() && self.view.cluster.running() == 0 && self.census.next_arrival == Time::NEVER;
        self.load.is_deferred = is_quiet
            && self.rules.admission == (0.0, 0.0)
            && self.replacement.is_none()
            && self.now > self.census.last_active.0
            && self.all_wait_for_repairs();
        let mut needs_pass = false;
        while self.due(Event::Load) <= self.now
            && let Some(change) = std::mem::replace(&mut self.load.next, self.load.changes.next())
        {
            self.load.seen += 1;
            needs_pass |= self.change_load(change);
        }
        needs_pass
    }
}
