use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Flag, Outlook, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "none",
    about: "Never saves: an interrupted job starts again from the beginning.",
    source: "",
    params: &[],
    flags: &[Flag::NeverSaves],
    build: |_, _| Box::new(Never),
};

pub struct Never;

impl Checkpointer for Never {
    fn interval(&self, _: &Outlook) -> Option<Time> {
        None
    }
}
