use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Outlook, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "young",
    about: "Saves every sqrt(2CM), the first-order optimum.",
    source: "Young 1974",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Young),
};

struct Young;

impl Checkpointer for Young {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        Some(Time::from_secs(interval(attempt.cost(), attempt.mtbf()?)))
    }
}

pub fn interval(cost: f64, mtbf: f64) -> f64 {
    (2.0 * cost * mtbf).sqrt()
}
