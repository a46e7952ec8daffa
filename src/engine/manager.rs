//! The manager fails, and a standby may take over.

use super::Engine;
use crate::model::{Cause, Ending, NodeId, Time};
use crate::policy::Manager;

pub struct Management {
    policy: Manager,
    /// The first manager's outages in progress, by cause.
    out: [bool; 3],
    /// Whether it or the standby is alive.
    is_alive: bool,
    /// When the standby will have noticed that it is alone.
    pub takeover: Time,
}

impl Management {
    pub fn new(policy: Manager) -> Management {
        Management { policy, out: [false; 3], is_alive: true, takeover: Time::NEVER }
    }

    /// Whether jobs can be dispatched.
    #[inline]
    pub fn is_up(&self) -> bool {
        self.is_alive && self.takeover == Time::NEVER && !self.out[Cause::Drain as usize]
    }

    /// Returns whether the standby takes over now.
    pub fn take_over(&mut self, now: Time) -> bool {
        let is_due = self.takeover <= now;
        if is_due {
            self.takeover = Time::NEVER;
        }
        is_due
    }

    fn first_is_alive(&self) -> bool {
        !self.out[Cause::Failure as usize] && !self.out[Cause::Leave as usize]
    }
}

impl Engine<'_> {
    pub(super) fn change_manager(&mut self, cause: Cause, begins: bool) -> bool {
        let first_was_alive = self.management.first_is_alive();
        self.management.out[cause as usize] = begins;
        self.review_managers(first_was_alive);
        true
    }

    /// Returns whether `node` hosts a standby that is needed.
    pub(super) fn check_standby(&mut self, node: NodeId) -> bool {
        let matters = self.management.policy.standby == Some(node) && !self.management.first_is_alive();
        if matters {
            self.review_managers(false);
        }
        matters
    }

    fn review_managers(&mut self, first_was_alive: bool) {
        let management = &mut self.management;
        let first = management.first_is_alive();
        let standby = management.policy.standby.is_some_and(|node| self.nodes.is_alive(node));
        let was_alive = std::mem::replace(&mut management.is_alive, first || standby);
        if first || !standby {
            management.takeover = Time::NEVER;
        } else if first_was_alive || !was_alive {
            management.takeover = self.rules.executors.noticed(self.now);
        }
        if was_alive && !management.is_alive {
            self.all_attempts().into_iter().for_each(|slot| self.interrupt(slot, Ending::ManagerFailed));
            if !self.management.policy.keeps_jobs {
                self.fail_open_jobs();
            }
        }
    }
}
