use super::parts::{ORDER, Parts, Usual};
use crate::policy::{PLACEMENT, Scheduler, Spec};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "fcfs",
    about: "Starts jobs from the head of the queue until one does not fit. A job wider than all the cores that are up is passed over and keeps its place.",
    source: "",
    params: &[&ORDER, &PLACEMENT],
    flags: &[],
    build: |args, briefing| Parts { order: args.get(&ORDER), depth: 0, placer: Usual }.build(briefing),
};
