//! The policies under comparison: a folder per axis, a file per policy.

mod axes;
mod briefing;
pub mod checkpoint;
pub mod health;
pub mod manager;
mod param;
pub mod replication;
pub mod scheduler;
mod spec;
pub mod storage;
mod view;

pub use crate::cluster::Booking;
pub use crate::knowledge::{Outlook, Risks, StatedJobs, Whereabouts};
pub(crate) use axes::{AxisId, Labels, combination_name};
pub use briefing::Briefing;
pub use checkpoint::Checkpointer;
pub use health::Quarantine;
pub use manager::Manager;
pub use param::{AnyKind, Args, Count, Kind, Number, OrAuto, Param, Span, Switch, Word};
pub use replication::Replicator;
pub use scheduler::Scheduler;
pub use spec::{Axis, Choice, Flag, Spec};
pub use storage::Storage;
pub use view::View;
pub(crate) use view::{Decision, PLACEMENT, Refusal};

/// One policy from each axis.
#[derive(Clone)]
pub struct Policies {
    /// Which waiting jobs start, and where.
    pub scheduler: Choice<dyn Scheduler>,
    /// When a running job saves its state.
    pub checkpoint: Choice<dyn Checkpointer>,
    /// Where checkpoints are kept.
    pub storage: Choice<Storage>,
    /// When a job gets extra copies.
    pub replication: Choice<dyn Replicator>,
    /// What a failure of the manager does.
    pub manager: Choice<Manager>,
    /// Which nodes are taken out of service.
    pub health: Choice<Option<Quarantine>>,
}

/// The same expression for each axis's choice, as their types differ.
macro_rules! each {
    ($policies:expr, $method:ident($($argument:expr)?)) => {
        [
            $policies.scheduler.$method($($argument)?),
            $policies.checkpoint.$method($($argument)?),
            $policies.storage.$method($($argument)?),
            $policies.replication.$method($($argument)?),
            $policies.manager.$method($($argument)?),
            $policies.health.$method($($argument)?),
        ]
    };
}

impl Policies {
    /// The axes' names, in the order of [`labels`](Self::labels).
    pub const AXES: [&str; 6] = [
        scheduler::AXIS.name,
        checkpoint::AXIS.name,
        storage::AXIS.name,
        replication::AXIS.name,
        manager::AXIS.name,
        health::AXIS.name,
    ];

    /// As in the tables' columns.
    pub fn labels(&self) -> [&str; 6] {
        each!(self, label())
    }

    /// The labels with every parameter spelled out.
    pub(crate) fn in_full(&self) -> [String; 6] {
        each!(self, in_full())
    }

    pub(crate) fn label(&self, axis: AxisId) -> &str {
        axis.of(self.labels())
    }

    /// Whether it sees the future, and so shows only how much is left to win.
    pub fn is_bound(&self) -> bool {
        self.any(Flag::Foresees)
    }

    /// Whether any of them draws random numbers.
    pub(crate) fn is_random(&self) -> bool {
        self.any(Flag::Random)
    }

    /// Whether any of them has `flag`.
    pub fn any(&self, flag: Flag) -> bool {
        each!(self, is(flag)).contains(&true)
    }
}

impl Default for Policies {
    fn default() -> Policies {
        Policies {
            scheduler: scheduler::AXIS.default_choice(),
            checkpoint: checkpoint::AXIS.default_choice(),
            storage: storage::AXIS.default_choice(),
            replication: replication::AXIS.default_choice(),
            manager: manager::AXIS.default_choice(),
            health: health::AXIS.default_choice(),
        }
    }
}
