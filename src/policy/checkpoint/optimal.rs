use super::Checkpointer;
use crate::model::Time;
use crate::policy::{Outlook, Spec};

pub const SPEC: Spec<dyn Checkpointer> = Spec {
    name: "optimal",
    about: "Finds the interval uM, where -ln(1 - u) - u = C/M, and cuts the job's estimate into equal segments of about that length.",
    source: "exact under exponential failures",
    params: &[],
    flags: &[],
    build: |_, _| Box::new(Optimal),
};

struct Optimal;

impl Checkpointer for Optimal {
    fn interval(&self, attempt: &Outlook) -> Option<Time> {
        let cost = attempt.cost();
        let mtbf = attempt.mtbf()?;
        let work = attempt.computing.secs();
        let length = interval(cost, mtbf).max(Time::TICK.secs());
        let ideal = work / length;
        if ideal <= 1.0 {
            // No checkpoint falls within the estimate, but a job that outlives it must still save.
            return Some(Time::from_secs(length));
        }
        // In proportion to the expected time. The last segment has no checkpoint.
        let expected = |n: f64| (n - 1.0) * libm::expm1((work / n + cost) / mtbf) + libm::expm1(work / n / mtbf);
        let segments = if expected(ideal.ceil()) < expected(ideal.floor()) { ideal.ceil() } else { ideal.floor() };
        Some(attempt.computing.divided(segments as i64))
    }
}

pub fn interval(cost: f64, mtbf: f64) -> f64 {
    // With v = -ln(1 - u) the equation is convex, so Newton's method descends to the root from above.
    let share = cost / mtbf;
    let mut v = (2.0 * share).sqrt() + share;
    loop {
        let u = -libm::expm1(-v);
        let step = (v - u - share) / u;
        if step.is_nan() || step <= v * 1e-12 {
            return u * mtbf;
        }
        v -= step;
    }
}
