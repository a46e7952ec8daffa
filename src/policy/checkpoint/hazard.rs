use super::{Checkpointer, two_level};
use crate::model::Time;
use crate::policy::{Flag, Outlook, Spec, Whereabouts};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "hazard",
    about: "As daly, or as two-level where there is a local level, with M from the present risk of the job's own nodes: learnt from their time since repair, their records and their racks, with a burst of failures counted once. The interval is fitted to when the user's recent jobs ended, and set anew as the attempt ages.",
    source: "gridreplay",
    params: &[],
    flags: &[Flag::WeighsRisk, Flag::SavesLocally],
    build: |_, _| Box::new(Hazard),
};

struct Hazard;

impl Checkpointer for Hazard {
    /// A checkpoint guards against failures after it, so the risk that counts is the one when it falls due.
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        let every = self.every(attempt);
        let at = |ahead| Some(Time::from_secs(two_level::interval(attempt, 1.0 / attempt.hazard(ahead)?, every)));
        let endless = at(at(at(Time::ZERO)?)?)?;
        let has_nodes = matches!(attempt.whereabouts, Whereabouts::Cores(_));
        Some(if has_nodes && every == 1 { fitted(endless, attempt.computing, attempt.likely) } else { endless })
    }

    fn every(&self, attempt: &Outlook) -> u32 {
        two_level::every(attempt)
    }
}

/// The multiples of the interval for an endless job that are tried, nearest first.
const STRETCHES: [f64; 11] = [1.0, 1.05, 0.95, 1.1, 0.9, 1.2, 0.8, 1.3, 0.7, 1.45, 1.6];

/// A job may run this many times as long as one like it did.
const SPREAD: [f64; 3] = [0.9, 1.0, 1.1];

/// The interval that wastes least if the job runs for its `estimate`, or about as long as one of the `likely` ones.
/// It spares the job a checkpoint just before its end, which cannot pay.
fn fitted(endless: Time, estimate: Time, likely: &[Time]) -> Time {
    // The unit of time is `endless`, and the unit of waste is one checkpoint's cost.
    // By Young's formula, a segment of length x then loses x squared to failures.
    let in_intervals = |time: Time| time.secs() / endless.secs();
    let waste = |interval: f64, length: f64| {
        let checkpoints = ((length / interval).ceil() - 1.0).max(0.0);
        let last = length - checkpoints * interval;
        checkpoints * (1.0 + interval * interval) + last * last
    };
    let expected = |&stretch: &f64| {
        let about =
            |&length: &Time| SPREAD.iter().map(|spread| waste(stretch, spread * in_intervals(length))).sum::<f64>();
        waste(stretch, in_intervals(estimate)) + likely.iter().map(about).sum::<f64>() / SPREAD.len() as f64
    };
    let tried = STRETCHES.iter().map(|stretch| (expected(stretch), *stretch));
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(endless, |(_, stretch)| endless.times(stretch))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_just_before_the_end_is_put_off() {
        let secs = |secs: i64| Time::SECOND * secs;
        // With none, a job of 1.25 intervals wastes 1.56. With one it wastes at least 1.78.
        assert_eq!(fitted(secs(100), secs(125), &[]), secs(130));
        assert!(fitted(secs(100), secs(400), &[secs(110); 8]) > secs(121));
        // Jobs that end before any checkpoint, and those that far outlast the interval, have no say.
        assert_eq!(fitted(secs(100), secs(100_000), &[secs(20); 8]), secs(100));
        assert_eq!(fitted(secs(100), Time::ZERO, &[]), secs(100));
    }
}
