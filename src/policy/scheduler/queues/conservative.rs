use super::parts::{ORDER, Parts, Usual};
use crate::policy::{Count, PLACEMENT, Param, Scheduler, Spec};

const DEPTH: Param<Count> = Param {
    name: "depth",
    about: "How many waiting jobs get a reservation; 1 is easy",
    kind: Count(1, 1_000_000),
    default: "50",
};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "conservative",
    about: "As easy, with a reservation for each of the first waiting jobs. Each pass makes them anew, in queue order.",
    source: "Mu'alem and Feitelson 2001",
    params: &[&ORDER, &DEPTH, &PLACEMENT],
    flags: &[],
    build: |args, briefing| Parts { order: args.get(&ORDER), depth: args.get(&DEPTH), placer: Usual }.build(briefing),
};
