use super::{COPIES, Copies, Replicator};
use crate::model::Time;
use crate::policy::{Flag, Number, Outlook, Param, Spec};

const FACTOR: Param<Number> = Param {
    name: "factor",
    about: "How many times its expected length an attempt gets",
    kind: Number(0.01, 1000.0),
    default: "1",
};

pub const SPEC: Spec<dyn Replicator> = Spec {
    name: "deadline",
    about: "An extra copy only once the job overruns its stated estimate, and a further one each time that as long has passed again.",
    source: "Suresh and Poornaselvan",
    params: &[&FACTOR, &COPIES],
    flags: &[Flag::Replicates],
    build: |args, _| Box::new(Deadline { factor: args.get(&FACTOR), count: args.get(&COPIES) }),
};

struct Deadline {
    factor: f64,
    count: u32,
}

impl Replicator for Deadline {
    fn copies(&self, _: &Outlook, expected: Time) -> Copies {
        Copies { count: self.count, gap: expected.times(self.factor).max(Time::TICK) }
    }
}
