//! Free cores from now on, by estimates and reservations.

use super::front::Size;
use crate::model::Time;
use crate::policy::View;

/// `(how long from now, cores free from then on)`, the first at zero.
#[derive(Default)]
pub struct Profile {
    steps: Vec<(Time, u32)>,
    /// The steps at which fewer cores are free than at any before.
    lows: Vec<(Time, u32)>,
}

impl Profile {
    /// Starts again from the running attempts alone.
    pub fn reset(&mut self, view: &View) {
        self.steps.clear();
        let (mut from, mut free) = (Time::ZERO, view.free_cores());
        for (due, cores) in view.releases() {
            if due - view.now() > from {
                self.steps.push((from, free));
            }
            (from, free) = (due - view.now(), free + cores);
        }
        self.steps.push((from, free));
        self.find_lows();
    }

    /// Whether a job of this size can start now and delay no reservation.
    pub fn admits_now(&self, size: Size) -> bool {
        let shortage = self.lows.iter().find(|&&(_, free)| free < size.cores);
        shortage.is_none_or(|&(from, _)| size.time <= from)
    }

    /// Takes the cores from now. The profile must admit the size.
    pub fn take_now(&mut self, size: Size) {
        self.take(0, size);
    }

    /// Takes the cores at the earliest time that they are free for long enough.
    pub fn reserve(&mut self, size: Size) {
        let mut first = 0;
        for (step, &(from, free)) in self.steps.iter().enumerate() {
            if from >= self.steps[first].0 + size.time {
                break;
            }
            if free < size.cores {
                first = step + 1;
            }
        }
        self.take(first, size);
    }

    fn take(&mut self, first: usize, size: Size) {
        let Some(&(start, _)) = self.steps.get(first) else { return };
        let end = start + size.time;
        let after = self.steps.partition_point(|&(from, _)| from < end);
        if after > first && self.steps.get(after).is_none_or(|&(from, _)| from > end) {
            self.steps.insert(after, (end, self.steps[after - 1].1));
        }
        self.steps[first..after].iter_mut().for_each(|(_, free)| *free -= size.cores);
        self.find_lows();
    }

    fn find_lows(&mut self) {
        self.lows.clear();
        let mut least = u32::MAX;
        for &(from, free) in &self.steps {
            if free < least {
                least = free;
                self.lows.push((from, free));
            }
        }
    }
}
