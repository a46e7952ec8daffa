//! The policies under comparison: a folder per axis, a file per policy.

mod bit_set;
pub mod checkpoint;
pub mod manager;
mod outlook;
pub mod replication;
mod risk;
pub mod scheduler;
mod spec;
pub mod storage;
mod view;

pub use checkpoint::Checkpointer;
pub use manager::Manager;
pub use outlook::{Outlook, Whereabouts};
pub use replication::Replicator;
pub use risk::Risks;
pub use scheduler::Scheduler;
pub use spec::{Args, Axis, Choice, Flag, Kind, Param, Spec, Value};
pub use storage::Storage;
pub use view::{Booking, Slot, View};
pub(crate) use view::{Closure, Decision, PLACEMENT, Shelf, Slots};

/// One policy from each axis.
#[derive(Clone)]
pub struct Policies {
    pub scheduler: Choice<dyn Scheduler>,
    pub checkpoint: Choice<dyn Checkpointer>,
    pub storage: Choice<Storage>,
    pub replication: Choice<dyn Replicator>,
    pub manager: Choice<Manager>,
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
        ]
    };
}

impl Policies {
    /// The axes' names, in the order of [`labels`](Self::labels).
    pub const AXES: [&str; 5] =
        [scheduler::AXIS.name, checkpoint::AXIS.name, storage::AXIS.name, replication::AXIS.name, manager::AXIS.name];

    pub fn labels(&self) -> [&str; 5] {
        each!(self, label())
    }

    /// The labels with every parameter spelled out.
    pub fn in_full(&self) -> [String; 5] {
        each!(self, in_full())
    }

    /// Which axes differ among `all` labels.
    pub fn varied<'a>(mut all: impl Iterator<Item = [&'a str; 5]>) -> [bool; 5] {
        let first = all.next().unwrap_or_default();
        all.fold([false; 5], |varied, labels| std::array::from_fn(|axis| varied[axis] || labels[axis] != first[axis]))
    }

    /// The labels of the `varied` axes, or else of the first two: `easy + daly + no replication`.
    pub fn name(labels: [&str; 5], varied: [bool; 5]) -> String {
        let axes = (0..5).filter(|&axis| if varied.contains(&true) { varied[axis] } else { axis < 2 });
        let label = |axis: usize| match labels[axis] {
            "none" => format!("no {}", Self::AXES[axis]),
            // Alone, these would read like checkpoint policies.
            label if Self::AXES[axis] == replication::AXIS.name => format!("{label} replication"),
            label => label.into(),
        };
        axes.map(label).collect::<Vec<String>>().join(" + ")
    }

    /// Whether it sees the future, and so shows only how much is left to win.
    pub fn is_bound(&self) -> bool {
        self.any(Flag::Foresees)
    }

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
        }
    }
}
