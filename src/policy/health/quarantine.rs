use crate::model::Time;
use crate::policy::{Count, Flag, Param, Span, Spec};

const FAILURES: Param<Count> =
    Param { name: "failures", about: "How many take a node out", kind: Count(1, 1000), default: "3" };

const WITHIN: Param<Span> =
    Param { name: "within", about: "The most time from the first of them to the last", kind: Span, default: "28d" };

const FOR: Param<Span> = Param { name: "for", about: "How long it is out, from the last", kind: Span, default: "14d" };

pub const SPEC: Spec<Option<Quarantine>> = Spec {
    name: "quarantine",
    about: "Takes a node out after repeated failures. It then counts as down.",
    source: "",
    params: &[&FAILURES, &WITHIN, &FOR],
    flags: &[Flag::Quarantines],
    build: |args, _| {
        Box::new(Some(Quarantine { failures: args.get(&FAILURES), within: args.get(&WITHIN), length: args.get(&FOR) }))
    },
};

/// When a node is taken out, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quarantine {
    /// How many it takes.
    pub failures: u32,
    /// The most time from the first of them to the last.
    pub within: Time,
    /// From when the last is noticed.
    pub length: Time,
}
