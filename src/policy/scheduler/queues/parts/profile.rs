//! Free cores from now on, by estimates and reservations.
//!
//! Running attempts only ever release cores, so free cores can fall only where a reservation
//! begins. Searching those few steps is enough, however many attempts run.

use super::front::{Front, Size};
use crate::model::Time;

/// Times are from now.
#[derive(Default)]
pub struct Profile {
    /// With no reservations: each time at which the free cores rise, and to how many.
    released: Vec<(Time, u32)>,
    /// One at time zero, and one wherever a reservation begins or ends.
    steps: Vec<Step>,
    /// The fewest free cores, each with how soon it comes to that.
    lows: Front,
    /// The last reservation that could have begun at any time, and when it does. No larger one begins sooner.
    last: (Size, Time),
}

#[derive(Clone, Copy)]
struct Step {
    from: Time,
    /// As it begins.
    free: u32,
    reserved: u32,
}

impl Profile {
    /// Starts again with `free` cores, and more at each of the ascending `releases`.
    pub fn reset(&mut self, free: u32, releases: impl Iterator<Item = (Time, u32)>) {
        let mut total = free;
        self.released.clear();
        self.released.push((Time::ZERO, total));
        releases.for_each(|(time, cores)| {
            total += cores;
            self.released.push((time, total));
        });
        self.steps.clear();
        self.steps.push(Step { from: Time::ZERO, free: self.released_by(Time::ZERO), reserved: 0 });
        self.lows.clear();
        self.lows.add(Size { cores: self.steps[0].free, time: Time::ZERO });
        self.last = Default::default();
    }

    /// Whether a job of this size can start now and delay no reservation.
    pub fn admits_now(&self, size: Size) -> bool {
        self.lows.sizes().take_while(|low| low.cores < size.cores).all(|low| size.time <= low.time)
    }

    /// For how long `cores` can be held from now without delaying a reservation.
    pub fn longest_now(&self, cores: u32) -> Time {
        self.lows.sizes().take_while(|low| low.cores < cores).map(|low| low.time).min().unwrap_or(Time::NEVER)
    }

    /// The earliest time from `after` at which the cores are free for long enough.
    pub fn first_fit(&self, after: Time, size: Size) -> Option<Time> {
        self.earliest(after, size).map(|(_, start)| start)
    }

    /// Takes the cores at the earliest time from `after` that they are free for long enough, and gives that time.
    pub fn reserve(&mut self, after: Time, size: Size) -> Option<Time> {
        let (last, not_before) = self.last;
        let is_larger = size.cores >= last.cores && size.time >= last.time;
        let (step, start) = self.earliest(if is_larger { after.max(not_before) } else { after }, size)?;
        if after == Time::ZERO {
            self.last = (size, start);
        }
        let first = self.split(step, start);
        let mut least = u32::MAX;
        let inside = self.steps[first + 1..].iter().take_while(|step| step.from <= start + size.time).count();
        let end = self.split(first + inside, start + size.time);
        for step in &mut self.steps[first..end] {
            step.free -= size.cores;
            step.reserved += size.cores;
            if step.free < least {
                least = step.free;
                self.lows.add(Size { cores: least, time: step.from });
            }
        }
        Some(start)
    }

    /// With the step that it lies in.
    fn earliest(&self, after: Time, Size { cores, time: length }: Size) -> Option<(usize, Time)> {
        let mut start = None;
        for index in self.steps.partition_point(|step| step.from <= after) - 1..self.steps.len() {
            let step = self.steps[index];
            let next = self.steps.get(index + 1);
            let needed = cores + step.reserved;
            let until = next.map_or(Time::NEVER, |next| next.from);
            if step.free >= cores {
                start = start.or(Some((index, step.from.max(after))));
            } else if next.is_some_and(|next| next.free + next.reserved < needed) {
                start = None;
            } else {
                let enough = self.released.get(self.released.partition_point(|&(_, total)| total < needed));
                start = enough.filter(|&&(time, _)| time < until).map(|&(time, _)| (index, time.max(after)));
            }
            if start.is_some_and(|(_, start)| start + length <= until) {
                break;
            }
        }
        start
    }

    /// The step that begins at `time`, cut from the one at `index` if need be.
    fn split(&mut self, index: usize, time: Time) -> usize {
        let Step { from, reserved, .. } = self.steps[index];
        if from == time {
            return index;
        }
        self.steps.insert(index + 1, Step { from: time, free: self.released_by(time) - reserved, reserved });
        index + 1
    }

    fn released_by(&self, time: Time) -> u32 {
        self.released[self.released.partition_point(|&(from, _)| from <= time) - 1].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn reservations_are_what_trying_every_second_finds() {
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        let at = |second: usize| Time::SECOND * second as i64;
        for _ in 0..300 {
            let mut dues = [0; 6].map(|_| stream.below(20) as usize);
            dues.sort_unstable();
            let mut free: Vec<_> = (0..200).map(|now| 1 + dues.iter().filter(|&&due| due <= now).count()).collect();
            let mut profile = Profile::default();
            profile.reset(1, dues.iter().map(|&due| (at(due), 1)));
            for _ in 0..12 {
                let [after, length, cores] = [10, 8, 8].map(|bound| stream.below(bound) as usize);
                let length = length + 1;
                let cores = cores + 1;
                let size = Size { cores: cores as u32, time: at(length) };
                let fits = |&start: &usize| free[start..start + length].iter().all(|&free| free >= cores);
                assert_eq!(profile.admits_now(size), fits(&0));
                let found = (after..150).find(fits);
                assert_eq!(profile.reserve(at(after), size), found.map(at));
                found
                    .into_iter()
                    .for_each(|start| free[start..start + length].iter_mut().for_each(|free| *free -= cores));
            }
        }
    }
}
