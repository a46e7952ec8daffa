use super::{PURGE, Storage};
use crate::model::Platform;
use crate::policy::{Count, Flag, Number, Param, Spec};

const COPIES: Param<Count> = Param {
    name: "copies",
    about: "How many other nodes get a replica, or all where there are fewer",
    kind: Count(1, Platform::MAX_NODES),
    default: "2",
};

const OVERHEAD: Param<Number> = Param {
    name: "overhead",
    about: "What each replica adds to a checkpoint's cost, as a share of it",
    kind: Number(0.0, 100.0),
    default: "0.1",
};

pub const SPEC: Spec<Storage> = Spec {
    name: "replicated",
    about: "Each checkpoint is also copied to other nodes. With the repository down, a job resumes from the live replica with the lowest failure rate.",
    source: "adaptive checkpointing",
    params: &[&COPIES, &OVERHEAD, &PURGE],
    flags: &[Flag::Learns],
    build: |args, briefing| {
        let copies = args.get(&COPIES).min(briefing.platform.node_count() - 1);
        Box::new(Storage { copies, overhead: args.get(&OVERHEAD), purge: args.get(&PURGE) })
    },
};
