use super::Checkpointer;
use super::none::Never;
use crate::policy::{Flag, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "clairvoyant",
    about: "A bound, which no cluster can run: saves just before each failure, where that pays, and at no other time. It is never ranked or recommended.",
    source: "",
    params: &[],
    flags: &[Flag::Foresees, Flag::IgnoresNodes],
    build: |_, _| Box::new(Never),
};
