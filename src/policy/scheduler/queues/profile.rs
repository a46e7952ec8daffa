//! Free cores from now on, by estimates and reservations.

use super::front::Size;
use crate::model::Time;
use crate::policy::View;
use crate::policy::scheduler::timeline::Timeline;
use std::ops::Range;

/// Times are from now.
#[derive(Default)]
pub struct Profile {
    timeline: Timeline,
    /// The steps at which fewer cores are free than at any before, up to the first with none.
    lows: Vec<(Time, i64)>,
}

impl Profile {
    /// Starts again from the running attempts alone.
    pub fn reset(&mut self, view: &View) {
        self.timeline.reset(view.free_cores(), view.releases().map(|(due, cores)| (due - view.now(), cores)));
        // Releases only add cores.
        self.lows.clear();
        self.lows.extend(self.timeline.steps_from(Time::ZERO).first());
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
            self.lower(start..start + size.time);
        }
    }

    /// Brings the lows up to date after cores were taken for `span`.
    fn lower(&mut self, span: Range<Time>) {
        let [first, after] = [span.start, span.end].map(|time| self.lows.partition_point(|&(from, _)| from < time));
        let mut least = self.lows[..first].last().map_or(i64::MAX, |&(_, free)| free);
        if least <= 0 {
            return;
        }
        let later = self.lows.split_off(after);
        self.lows.truncate(first);
        let changed = self.timeline.steps_from(span.start).iter().take_while(|&&(from, _)| from < span.end);
        for &(from, free) in changed.chain(&later) {
            if free < least {
                least = free;
                self.lows.push((from, free));
            }
        }
    }
}
