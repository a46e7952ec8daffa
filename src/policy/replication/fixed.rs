use super::{COPIES, Copies, Replicator};
use crate::policy::{Flag, Spec};

pub const SPEC: Spec<dyn Replicator> = Spec {
    name: "fixed",
    about: "The same number of extra copies for every job.",
    source: "",
    params: &[&COPIES],
    flags: &[Flag::Replicates],
    build: |args, _| Box::new(Copies::at_once(args.get(&COPIES))),
};
