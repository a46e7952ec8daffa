//! When a job gets extra copies.

mod adaptive;
mod deadline;
mod fixed;
mod none;

use super::{Axis, Count, Outlook, Param};
use crate::model::Time;

/// The built-in replication policies.
pub const AXIS: Axis<dyn Replicator> = Axis {
    name: "replication",
    about: "When a job gets extra copies, on other nodes. The first copy to finish wins, and the others are cancelled.",
    policies: &[&none::SPEC, &fixed::SPEC, &adaptive::SPEC, &deadline::SPEC],
    shared: &[],
};

const COPIES: Param<Count> =
    Param { name: "copies", about: "How many extra copies", kind: Count(1, 100), default: "1" };

/// A replication policy.
pub trait Replicator {
    /// The extra copies for a main copy that has just started, and is `expected` to take so long.
    fn copies(&self, main: &Outlook, expected: Time) -> Copies;
}

/// Each is wanted `gap` after the one before, if the job still runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copies {
    /// Beside the main copy.
    pub count: u32,
    /// Zero for all at once.
    pub gap: Time,
}

impl Copies {
    /// All are wanted as the main copy starts.
    pub fn at_once(count: u32) -> Copies {
        Copies { count, gap: Time::ZERO }
    }
}

impl Replicator for Copies {
    fn copies(&self, _: &Outlook, _: Time) -> Copies {
        *self
    }
}
