use super::parts::{ORDER, Parts, Usual};
use crate::policy::{PLACEMENT, Scheduler, Spec};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "easy",
    about: "As fcfs, then reserves the earliest start for the blocked job, and starts each later job that fits now and does not delay it.",
    source: "Lifka 1995",
    params: &[&ORDER, &PLACEMENT],
    flags: &[],
    build: |args, briefing| Parts { order: args.get(&ORDER), depth: 1, placer: Usual }.build(briefing),
};
