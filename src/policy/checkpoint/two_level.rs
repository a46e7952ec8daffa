use super::{Checkpointer, daly};
use crate::model::Time;
use crate::policy::{Count, Flag, OrAuto, Outlook, Param, Span, Spec};

/// An `every` this large means that no checkpoint goes to the repository.
pub const MOST_EVERY: u32 = 1_000_000;

/// At full overlap no checkpoint costs anything, and the formulas could not tell the levels apart.
const MOST_OVERLAP: f64 = 0.999;

const INTERVAL: Param<OrAuto<Span>> = Param {
    name: "interval",
    about: "Computing between checkpoints, of either level",
    kind: OrAuto(Span),
    default: "auto",
};

const EVERY: Param<OrAuto<Count>> = Param {
    name: "every",
    about: "One checkpoint in this many goes to the repository",
    kind: OrAuto(Count(1, MOST_EVERY)),
    default: "auto",
};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "two-level",
    about: "Saves to the local level, and now and then to the repository instead. What is not stated is the first-order optimum for the failures that each level guards against.",
    source: "Benoit et al. 2017",
    params: &[&INTERVAL, &EVERY],
    flags: &[Flag::SavesLocally],
    build: |args, _| Box::new(TwoLevel { interval: args.get(&INTERVAL), every: args.get(&EVERY) }),
};

struct TwoLevel {
    interval: Option<Time>,
    every: Option<u32>,
}

impl Checkpointer for TwoLevel {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        let every = || self.every(attempt);
        self.interval.or_else(|| Some(Time::from_secs(interval(attempt, attempt.mtbf()?, every()))))
    }

    fn every(&self, attempt: &Outlook) -> u32 {
        let best = || match self.interval {
            Some(interval) => Levels::of(attempt)
                .zip(attempt.mtbf())
                .map_or(1, |(levels, mtbf)| levels.every_at(interval.secs(), mtbf)),
            None => every(attempt),
        };
        self.every.unwrap_or_else(best)
    }
}

/// The best share of checkpoints for the repository, which is the same at any rate of failures.
pub fn every(attempt: &Outlook) -> u32 {
    Levels::of(attempt).map_or(1, |levels| levels.best_every())
}

/// The best interval in seconds, where one checkpoint in `every` goes to the repository.
pub fn interval(attempt: &Outlook, mtbf: f64, every: u32) -> f64 {
    match Levels::of(attempt).filter(|_| every > 1) {
        Some(levels) => levels.interval(every, mtbf),
        None => daly::interval(attempt.cost(), mtbf),
    }
}

struct Levels {
    /// The seconds for which a local checkpoint holds the job up, and how many more one in the repository does.
    local: f64,
    extra: f64,
    /// The share of failures that the local level outlives.
    outlived: f64,
}

impl Levels {
    fn of(attempt: &Outlook) -> Option<Levels> {
        let costs = attempt.costs;
        let local = costs.local?;
        let blocking = |cost: Time| cost.secs() * (1.0 - costs.overlap.min(MOST_OVERLAP));
        let extra = blocking(costs.full - local.cost).max(0.0);
        Some(Levels { local: blocking(local.cost), extra, outlived: local.survives * (1.0 - local.rack_share) })
    }

    /// For one cycle of `every` checkpoints: what they cost, and twice the share of its work that the mean failure loses.
    fn pattern(&self, every: u32) -> (f64, f64) {
        let every = f64::from(every);
        (every * self.local + self.extra, self.outlived / every + 1.0 - self.outlived)
    }

    fn interval(&self, every: u32, mtbf: f64) -> f64 {
        let (cost, exposed) = self.pattern(every);
        (2.0 * cost * mtbf / exposed).sqrt() / f64::from(every)
    }

    fn best_every(&self) -> u32 {
        let ideal = (self.outlived * self.extra / ((1.0 - self.outlived) * self.local)).sqrt();
        nearest(ideal, |every| {
            let (cost, exposed) = self.pattern(every);
            cost * exposed
        })
    }

    fn every_at(&self, interval: f64, mtbf: f64) -> u32 {
        let rate = (1.0 - self.outlived) / mtbf;
        nearest((2.0 * self.extra / rate).sqrt() / interval, |every| {
            let period = f64::from(every) * interval;
            self.extra / period + rate * period / 2.0
        })
    }
}

/// Of the whole numbers beside `ideal`, the one with less `overhead`. With no ideal, as where nothing costs, 1.
fn nearest(ideal: f64, overhead: impl Fn(u32) -> f64) -> u32 {
    let below = (ideal as u32).clamp(1, MOST_EVERY - 1);
    if overhead(below + 1) < overhead(below) { below + 1 } else { below }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_meets_the_published_values() {
        // Failures come every 100,000 s and every 1,000,000 s.
        let levels = Levels { local: 5.0, extra: 50.0, outlived: 10.0 / 11.0 };
        let mtbf = 1e6 / 11.0;
        assert_eq!([levels.best_every(), levels.every_at(1000.0, mtbf), levels.every_at(500.0, mtbf)], [10, 10, 20]);
        assert!((levels.interval(10, mtbf) - 1000.0).abs() < 1e-6);
    }
}
