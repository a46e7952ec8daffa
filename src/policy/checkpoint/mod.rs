//! When a running job saves its state.

mod at_limit;
mod clairvoyant;
mod daly;
mod failure_rate;
mod fixed;
mod hazard;
mod none;
mod optimal;
mod two_level;
mod young;

pub(crate) use fixed::interval_of as fixed_interval;
pub(crate) use two_level::MOST_EVERY;

use super::{Axis, Outlook};
use crate::model::Time;

/// The default where a what-if sets a time limit.
pub(crate) const AT_LIMIT: &str = at_limit::SPEC.name;

pub(crate) const TWO_LEVEL: &str = two_level::SPEC.name;

/// The built-in checkpoint policies.
pub const AXIS: Axis<dyn Checkpointer> = Axis {
    name: "checkpoint",
    about: "When a running job saves its state. C is how long a checkpoint holds it up, and M the job's mean time between failures: a node's, over the nodes that the job holds.",
    policies: &[
        &none::SPEC,
        &fixed::SPEC,
        &young::SPEC,
        &daly::SPEC,
        &optimal::SPEC,
        &failure_rate::SPEC,
        &two_level::SPEC,
        &hazard::SPEC,
        &at_limit::SPEC,
        &clairvoyant::SPEC,
    ],
    shared: &[],
};

/// A checkpoint policy. It is asked for estimates too, so it keeps no state.
pub trait Checkpointer {
    /// The computing between an attempt's checkpoints, or `None` for no checkpoints.
    fn interval(&self, attempt: &Outlook) -> Option<Time>;

    /// One checkpoint in this many goes to the repository, and the others to the local level. Asked only where there is one.
    fn every(&self, _attempt: &Outlook) -> u32 {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_meet_the_published_values() {
        // Minutes, for a cost of 5.
        for (mtbf, expected) in [
            (1440.0, [120.0, 116.6898, 116.6901]),
            (360.0, [60.0, 56.7130, 56.7140]),
            (15.0, [12.2474, 9.1409, 9.1665]),
        ] {
            let found = [young::interval, daly::interval, optimal::interval].map(|formula| formula(5.0, mtbf));
            for (found, expected) in found.into_iter().zip(expected) {
                assert!((found - expected).abs() < 5e-5, "{found} for {expected}");
            }
        }
    }

    #[test]
    fn dear_checkpoints_come_one_mtbf_apart() {
        assert_eq!(daly::interval(20.0, 10.0), 10.0);
        assert!((optimal::interval(1e6, 10.0) - 10.0).abs() < 1e-9);
    }

    #[test]
    fn the_optimal_interval_solves_its_equation_at_every_scale() {
        for cost in [1e-12, 1e-8, 1e-4, 0.1, 1.0, 5.0] {
            let u = optimal::interval(cost, 1.0);
            assert!(((-libm::log1p(-u) - u) / cost - 1.0).abs() < 1e-8, "{cost}");
        }
        assert_eq!(optimal::interval(0.0, 1.0), 0.0);
    }
}
