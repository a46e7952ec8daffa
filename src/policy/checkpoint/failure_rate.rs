use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Flag, Outlook, Param, Span, Spec};

const UNIT: Param<Span> = Param {
    name: "unit",
    about: "The unit in which R is counted, and so the interval on a node that fails every job",
    kind: Span,
    default: "1m",
};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "failure-rate",
    about: "Cuts the job's expected time R into R x FR equal segments, FR being its node's failure rate. The count is rounded up on a node at or above the mean rate, and down on others.",
    source: "adaptive checkpointing",
    params: &[&UNIT],
    flags: &[Flag::Learns],
    build: |args, _| Box::new(FailureRate { unit: args.get(&UNIT) }),
};

struct FailureRate {
    unit: Time,
}

impl Checkpointer for FailureRate {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        // In whole microseconds, so that a count that is whole on paper is whole here.
        let rate = attempt.failure_rate();
        let share = attempt.computing.times(rate);
        let count =
            if attempt.is_suspect() { share.breaks(self.unit) + 1 } else { share.micros() / self.unit.micros() };
        if count > 1 {
            return Some(attempt.computing.divided(count));
        }
        // No checkpoint falls within the estimate, but a job that outlives it must still save.
        (rate > 0.0).then(|| self.unit.at_speed(rate).max(attempt.computing))
    }
}
