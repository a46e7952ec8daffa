//! What is kept of a run.

use crate::model::{Metrics, Outcome, Workload};
use std::sync::Arc;

/// How much of each run is kept.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Deserialize,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "kebab-case")]
pub enum Detail {
    /// Only its metrics.
    #[default]
    Runs,
    /// What became of each job too.
    Jobs,
    /// And each attempt.
    Attempts,
}

/// A run that has ended.
pub struct Finished {
    /// Its place in the plan.
    pub index: usize,
    /// Read them with [`Metric::of`](crate::model::Metric::of).
    pub metrics: Metrics,
    /// Kept for any detail beyond [`Detail::Runs`].
    pub detail: Option<(Arc<Workload>, Outcome)>,
}
