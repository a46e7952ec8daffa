use super::Quarantine;
use crate::policy::Spec;

pub const SPEC: Spec<Option<Quarantine>> = Spec {
    name: "none",
    about: "A node takes work again as soon as it is repaired.",
    source: "",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(None),
};
