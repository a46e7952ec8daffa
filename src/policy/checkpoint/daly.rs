use super::{Checkpointer, young};
use crate::model::Time;
use crate::policy::{Outlook, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "daly",
    about: "Saves every sqrt(2CM) (1 + sqrt(x)/3 + x/9) - C, where x = C/2M; every M once C reaches 2M.",
    source: "Daly 2006",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Daly),
};

struct Daly;

impl Checkpointer for Daly {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        Some(Time::from_secs(interval(attempt.cost(), attempt.mtbf()?)))
    }
}

pub fn interval(cost: f64, mtbf: f64) -> f64 {
    let x = cost / (2.0 * mtbf);
    if x < 1.0 { young::interval(cost, mtbf) * (1.0 + x.sqrt() / 3.0 + x / 9.0) - cost } else { mtbf }
}
