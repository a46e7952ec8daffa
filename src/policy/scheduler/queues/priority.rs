use super::parts::{OrderBy, Parts};
use super::random::{FLAGS, RandomNodes};
use crate::policy::{PLACEMENT, Scheduler, Spec};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "priority",
    about: "Highest priority first, then first come, on a free node drawn without regard to its load.",
    source: "Vaghela 2012",
    params: &[&PLACEMENT],
    flags: FLAGS,
    build: |_, briefing| {
        Parts { order: OrderBy::Priority, depth: 0, placer: RandomNodes::new(briefing) }.build(briefing)
    },
};
