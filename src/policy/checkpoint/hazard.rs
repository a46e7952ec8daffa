use super::{Checkpointer, two_level};
use crate::model::Time;
use crate::policy::{Flag, Outlook, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "hazard",
    about: "As daly, or as two-level where there is a local level, with M from the present risk of the job's own nodes: learnt from their time since repair, their records and their racks, with a burst of failures counted once. The interval is set anew as the attempt ages.",
    source: "gridreplay",
    params: &[],
    flags: &[Flag::WeighsRisk, Flag::SavesLocally],
    build: |_, _| Box::new(Hazard),
};

struct Hazard;

impl Checkpointer for Hazard {
    /// A checkpoint guards against failures after it, so the risk that counts is the one when it falls due.
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        let every = self.every(attempt);
        let at = |ahead| Some(Time::from_secs(two_level::interval(attempt, 1.0 / attempt.hazard(ahead)?, every)));
        at(at(at(Time::ZERO)?)?)
    }

    fn every(&self, attempt: &Outlook) -> u32 {
        two_level::every(attempt)
    }
}
