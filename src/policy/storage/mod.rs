//! Where checkpoints are kept.

mod replicated;
mod repository;

use super::{Axis, Param, Switch};
use crate::model::NodeId;

/// The built-in storage policies.
pub const AXIS: Axis<Storage> = Axis {
    name: "storage",
    about: "Where checkpoints are kept.",
    policies: &[&repository::SPEC, &replicated::SPEC],
    shared: &[],
};

const PURGE: Param<Switch> = Param {
    name: "purge",
    about: "Whether a checkpoint replaces the one before; all go when the job ends",
    kind: Switch,
    default: "true",
};

/// Every checkpoint goes to the repository, and to the `copies` nodes after its attempt's last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    /// Fewer than the platform's nodes.
    pub copies: u32,
    /// What each copy adds to a checkpoint's cost, as a share of it.
    pub overhead: f64,
    /// Whether a checkpoint replaces the one before.
    pub purge: bool,
}

impl Storage {
    /// What all the copies add.
    pub(crate) fn total_overhead(&self) -> f64 {
        self.overhead * f64::from(self.copies)
    }

    /// The nodes that keep replicas for an attempt whose last node is `last`.
    pub(crate) fn holders(&self, last: NodeId, nodes: u32) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.copies).map(move |step| NodeId((last.0 + step) % nodes))
    }

    /// The nodes for whose attempts `holder` may keep replicas.
    pub(crate) fn nodes_replicated_on(&self, holder: NodeId, nodes: u32) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.copies).map(move |step| NodeId((holder.0 + nodes - step) % nodes))
    }
}
