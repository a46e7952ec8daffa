use super::{Copies, Replicator};
use crate::policy::Spec;

pub const SPEC: Spec<dyn Replicator> = Spec {
    name: "none",
    about: "One copy of each job.",
    source: "",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Copies::at_once(0)),
};
