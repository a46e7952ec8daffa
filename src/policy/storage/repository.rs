use super::{PURGE, Storage};
use crate::policy::Spec;

pub const SPEC: Spec<Storage> = Spec {
    name: "repository",
    about: "One central repository. While it is down, checkpoints are written in vain and interrupted jobs start again.",
    source: "",
    params: &[&PURGE],
    flags: &[],
    build: |args, _| Box::new(Storage { copies: 0, overhead: 0.0, purge: args.get(&PURGE) }),
};
