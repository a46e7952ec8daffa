//! Free cores from now on, by estimates and reservations.

use super::front::Size;
use crate::model::Time;
use crate::policy::View;
use crate::policy::scheduler::timeline::Timeline;

/// Times are from now.
#[derive(Default)]
pub struct Profile {
    timeline: Timeline,
    /// The steps at which fewer cores are free than at any before.
    lows: Vec<(Time, i64)>,
}

impl Profile {
    /// Starts again from the running attempts alone.
    pub fn reset(&mut self, view: &View) {
        self.timeline.reset(view.free_cores(), view.releases().map(|(due, cores)| (due - view.now(), cores)));
        self.find_lows();
    }

    /// Whether a job of this size can start now and delay no reservation.
    pub fn admits_now(&self, size: Size) -> bool {
        let shortage = self.lows.iter().find(|&&(_, free)| free < size.cores.into());
        shortage.is_none_or(|&(from, _)| size.time <= from)
    }

    /// Takes the cores at the earliest time from `after` that they are free for long enough.
    pub fn reserve(&mut self, after: Time, size: Size) {
        if let Some(start) = self.timeline.earliest(after, size.cores, size.time, Time::NEVER) {
            self.timeline.take(start..start + size.time, size.cores);
            self.find_lows();
        }
    }

    fn find_lows(&mut self) {
        let mut least = i64::MAX;
        self.lows.clear();
        for &(from, free) in self.timeline.steps() {
            if free < least {
                least = free;
                self.lows.push((from, free));
            }
        }
    }
}
