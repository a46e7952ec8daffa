use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Choice, Flag, Outlook, Param, Span, Spec};

const INTERVAL: Param<Span> =
    Param { name: "interval", about: "Computing between checkpoints", kind: Span, default: "1h" };

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "fixed",
    about: "Saves at one interval, whatever the job.",
    source: "",
    params: &[&INTERVAL],
    flags: &[Flag::IgnoresNodes],
    build: |args, _| Box::new(Fixed(args.get(&INTERVAL))),
};

struct Fixed(Time);

impl Checkpointer for Fixed {
    fn interval(&self, _: &Outlook) -> Option<Time> {
        Some(self.0)
    }
}

/// The interval of `choice`, if it is this policy.
pub fn interval_of(choice: &Choice<dyn Checkpointer>) -> Option<Time> {
    (choice.name() == SPEC.name).then(|| choice.get(&INTERVAL))
}
