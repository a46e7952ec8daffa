use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Flag, Kind, Outlook, Param, Spec};

const INTERVAL: Param =
    Param { name: "interval", about: "Computing between checkpoints", kind: Kind::Span, default: "1h" };

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "fixed",
    about: "Saves at one interval, whatever the job.",
    source: "",
    params: &[INTERVAL],
    flags: &[Flag::IgnoresNodes],
    build: |args, _| Box::new(Fixed(args.get(&INTERVAL).span)),
};

struct Fixed(Time);

impl Checkpointer for Fixed {
    fn interval(&self, _: &Outlook) -> Option<Time> {
        Some(self.0)
    }
}
