//! What a failure of the manager does.

mod restart;
mod single;
mod standby;

use super::Axis;
use crate::model::NodeId;

/// The built-in manager policies.
pub const AXIS: Axis<Manager> = Axis {
    name: "manager",
    about: "What a failure of the manager does. Nothing is dispatched while no manager is up.",
    policies: &[&restart::SPEC, &single::SPEC, &standby::SPEC],
    shared: &[],
};

/// With no manager up, every running attempt is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Manager {
    /// The node on which a second manager waits.
    pub standby: Option<NodeId>,
    /// Whether jobs outlive the loss of all managers. Otherwise they fail.
    pub keeps_jobs: bool,
}
