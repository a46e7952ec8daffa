use super::{Copies, Replicator};
use crate::model::Time;
use crate::policy::{Flag, Number, Outlook, Param, Spec};

const K: Param<Number> = Param {
    name: "k",
    about: "The failure rate from which a second extra copy is made",
    kind: Number(0.0, 1.0),
    default: "0.1",
};

pub const SPEC: Spec<dyn Replicator> = Spec {
    name: "adaptive",
    about: "One extra copy if the failure rate of the main copy's node is below k, else two.",
    source: "Altameem",
    params: &[&K],
    flags: &[Flag::Replicates, Flag::Learns],
    build: |args, _| Box::new(Adaptive { k: args.get(&K) }),
};

struct Adaptive {
    k: f64,
}

impl Replicator for Adaptive {
    fn copies(&self, main: &Outlook, _: Time) -> Copies {
        Copies::at_once(if main.failure_rate() < self.k { 1 } else { 2 })
    }
}
