use super::Manager;
use crate::model::{NodeId, Platform};
use crate::policy::{Count, Param, Spec};

const NODE: Param<Count> = Param {
    name: "node",
    about: "The number, from 0, of the node that hosts the standby; the last if there are fewer",
    kind: Count(0, Platform::MAX_NODES),
    default: "0",
};

pub const SPEC: Spec<Manager> = Spec {
    name: "standby",
    about: "A second manager on one of the nodes takes over after the heartbeat timeout, and nothing is lost. With that node down too, as restart.",
    source: "Vaghela 2012",
    params: &[&NODE],
    flags: &[],
    build: |args, briefing| {
        let node = NodeId(args.get(&NODE).min(briefing.platform.node_count() - 1));
        Box::new(Manager { standby: Some(node), keeps_jobs: true })
    },
};
