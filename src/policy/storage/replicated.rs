use super::{PURGE, Storage};
use crate::model::Platform;
use crate::policy::{Flag, Kind, Param, Spec};

const COPIES: Param = Param {
    name: "copies",
    about: "How many other nodes get a replica, or all where there are fewer",
    kind: Kind::Count(1, Platform::MAX_NODES),
    default: "2",
};

const OVERHEAD: Param = Param {
    name: "overhead",
    about: "What each replica adds to a checkpoint's cost, as a share of it",
    kind: Kind::Number(0.0, 100.0),
    default: "0.1",
};

pub const SPEC: Spec<Storage> = Spec {
    name: "replicated",
    about: "Each checkpoint is also copied to other nodes. With the repository down, a job resumes from the live replica with the lowest failure rate.",
    source: "adaptive checkpointing",
    params: &[COPIES, OVERHEAD, PURGE],
    flags: &[Flag::Learns],
    build: |args, briefing| {
        let copies = args.get(&COPIES).count.min(briefing.platform.node_count() - 1);
        Box::new(Storage { copies, overhead: args.get(&OVERHEAD).number, purge: args.get(&PURGE).flag })
    },
};
