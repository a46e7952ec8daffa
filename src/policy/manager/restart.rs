use super::Manager;
use crate::policy::Spec;

pub const SPEC: Spec<Manager> = Spec {
    name: "restart",
    about: "Running attempts are lost, and their jobs resume from their checkpoints after the repair.",
    source: "",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Manager { standby: None, keeps_jobs: true }),
};
