//! Free cores over time.

use crate::model::Time;
use std::ops::Range;

/// `(from when, cores free)`, with no two neighbours equal. Attempts that run when a plan did not
/// expect them can take it below zero.
#[derive(Clone, Debug)]
pub struct Timeline {
    steps: Vec<(Time, i64)>,
}

impl Timeline {
    pub fn new(cores: u32) -> Timeline {
        Timeline { steps: vec![(Time::ZERO, cores.into())] }
    }

    /// The first time from `after` at which `cores` are free for `length`, if it is before `limit`.
    #[inline]
    pub fn earliest(&self, after: Time, cores: u32, length: Time, limit: Time) -> Option<Time> {
        let mut start = after;
        let mut steps = &self.steps[self.step_at(after)..];
        let cores = i64::from(cores);
        loop {
            let short = steps.iter().position(|&(from, free)| free >= cores || from >= limit)?;
            if short > 0 {
                start = steps[short].0;
                steps = &steps[short..];
            }
            if start >= limit {
                return None;
            }
            let end = start + length;
            match steps.iter().position(|&(from, free)| free < cores || from >= end) {
                Some(step) if steps[step].0 < end => (start, steps) = (start.max(steps[step].0), &steps[step..]),
                _ => return Some(start),
            }
        }
    }

    pub fn take(&mut self, span: Range<Time>, cores: u32) {
        self.change(span, -i64::from(cores));
    }

    pub fn give(&mut self, span: Range<Time>, cores: u32) {
        self.change(span, cores.into());
    }

    /// Drops the past.
    pub fn forget(&mut self, now: Time) {
        self.steps.drain(..self.step_at(now));
        self.steps[0].0 = now;
    }

    fn change(&mut self, span: Range<Time>, cores: i64) {
        let span = span.start.max(self.steps[0].0)..span.end;
        if span.is_empty() {
            return;
        }
        let first = self.split(span.start);
        let after = self.split(span.end);
        self.steps[first..after].iter_mut().for_each(|(_, free)| *free += cores);
        for step in [after, first] {
            if step > 0 && self.steps[step - 1].1 == self.steps[step].1 {
                self.steps.remove(step);
            }
        }
    }

    /// The step that begins at `time`, made if need be.
    fn split(&mut self, time: Time) -> usize {
        let step = self.step_at(time);
        if self.steps[step].0 == time {
            return step;
        }
        self.steps.insert(step + 1, (time, self.steps[step].1));
        step + 1
    }

    #[inline]
    fn step_at(&self, time: Time) -> usize {
        self.steps.partition_point(|&(from, _)| from <= time).saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn the_earliest_start_is_what_trying_every_second_finds() {
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        let at = |second: usize| Time::SECOND * second as i64;
        for _ in 0..200 {
            let mut timeline = Timeline::new(4);
            let mut free = [4; 60];
            for _ in 0..20 {
                let [after, limit, length, cores] = [20, 40, 8, 4].map(|bound| 1 + stream.below(bound) as usize);
                let found = (after..limit).find(|&start| free[start..start + length].iter().all(|&free| free >= cores));
                assert_eq!(timeline.earliest(at(after), cores as u32, at(length), at(limit)), found.map(at));
                if let Some(start) = found {
                    timeline.take(at(start)..at(start + length), cores as u32);
                    free[start..start + length].iter_mut().for_each(|free| *free -= cores);
                }
            }
        }
    }
}
