use super::Checkpointer;
use super::none::Never;
use crate::policy::{Flag, Spec};

/// It has no interval. Every policy but `none` ends a link of a chain with a checkpoint.
pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "at-limit",
    about: "Saves only just before a time limit that a what-if has shortened, so that the job can go on as a chain.",
    source: "",
    params: &[],
    flags: &[Flag::IgnoresNodes],
    build: |_, _| Box::new(Never),
};
