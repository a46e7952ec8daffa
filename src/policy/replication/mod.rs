//! When a job gets extra copies.

mod adaptive;
mod deadline;
mod fixed;
mod none;

use super::{Axis, Kind, Outlook, Param};
use crate::model::Time;

pub const AXIS: Axis<dyn Replicator> = Axis {
    name: "replication",
    about: "When a job gets extra copies, on other nodes. The first copy to finish wins, and the others are cancelled.",
    policies: &[&none::SPEC, &fixed::SPEC, &adaptive::SPEC, &deadline::SPEC],
    shared: &[],
};

const COPIES: Param = Param { name: "copies", about: "How many extra copies", kind: Kind::Count(1, 100), default: "1" };

pub trait Replicator {
    /// The extra copies for a main copy that has just started, and is `expected` to take so long.
    fn copies(&self, main: &Outlook, expected: Time) -> Copies;
}

/// Each is wanted `gap` after the one before, if the job still runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copies {
    pub count: u32,
    pub gap: Time,
}

impl Copies {
    pub fn at_once(count: u32) -> Copies {
        Copies { count, gap: Time::ZERO }
    }
}

impl Replicator for Copies {
    fn copies(&self, _: &Outlook, _: Time) -> Copies {
        *self
    }
}
