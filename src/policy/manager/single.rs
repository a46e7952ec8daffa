use super::Manager;
use crate::policy::Spec;

pub const SPEC: Spec<Manager> = Spec {
    name: "single",
    about: "Every job that has been submitted and has not completed fails.",
    source: "Vaghela 2012",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Manager { standby: None, keeps_jobs: false }),
};
