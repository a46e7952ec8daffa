//! An attempt's progress is arithmetic: a checkpoint is no event.

use crate::model::Time;

/// What an attempt has to do: restart, then compute, with a checkpoint after each interval.
#[derive(Clone, Copy, Debug, Default)]
pub struct Course {
    pub restart: Time,
    pub computing: Time,
    pub interval: Time,
    pub cost: Time,
}

/// How an attempt has spent its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub restarting: Time,
    pub computing: Time,
    pub writing: Time,
    pub commits: i64,
}

impl Course {
    /// What the whole course takes.
    #[inline]
    pub fn whole(&self) -> Spent {
        let commits = self.computing.breaks(self.interval);
        Spent { restarting: self.restart, computing: self.computing, writing: self.cost * commits, commits }
    }

    /// What has been done after `elapsed`, which is less than the whole.
    pub fn after(&self, elapsed: Time) -> Spent {
        let restarting = elapsed.min(self.restart);
        let (running, cycle) = (elapsed - restarting, self.interval + self.cost);
        let commits = running.micros() / cycle.micros();
        let computing = self.interval * commits + (running - cycle * commits).min(self.interval);
        Spent { restarting, computing, writing: running - computing, commits }
    }
}

impl Spent {
    #[inline]
    pub fn total(&self) -> Time {
        self.restarting + self.computing + self.writing
    }
}
