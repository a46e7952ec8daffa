//! Which nodes are taken out of service.

mod none;
mod quarantine;

pub use quarantine::Quarantine;

use super::Axis;

/// The built-in health policies.
pub const AXIS: Axis<Option<Quarantine>> = Axis {
    name: "health",
    about: "Which nodes are taken out of service.",
    policies: &[&none::SPEC, &quarantine::SPEC],
    shared: &[],
};
