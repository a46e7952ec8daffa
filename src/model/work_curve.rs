//! How much of a workload was done as a run went on.

use super::{Outcome, Workload};

/// The share of the work that was done at the end of each equal part of the makespan.
#[derive(Clone, Debug, Default)]
pub struct WorkCurve(pub Vec<f64>);

const PARTS: usize = 50;

impl WorkCurve {
    /// Each completed job's work is spread evenly from its first start to its finish.
    pub fn of(workload: &Workload, outcome: &Outcome) -> WorkCurve {
        let part_length = outcome.makespan.secs() / PARTS as f64;
        let whole = workload.work().secs();
        if part_length == 0.0 || whole == 0.0 {
            return WorkCurve::default();
        }
        let mut done = vec![0.0; PARTS];
        for (job, record) in workload.jobs().iter().zip(&outcome.jobs) {
            let Some(finish) = record.completed() else { continue };
            let [start, finish] =
                [record.start, finish].map(|time| (time - workload.first_submit()).secs() / part_length);
            let work = job.runtime.secs() * f64::from(job.cores);
            let [first, last] = [start, finish].map(|time| (time as usize).min(PARTS - 1));
            for (part, done) in done.iter_mut().enumerate().take(last + 1).skip(first) {
                let overlap = finish.min(part as f64 + 1.0) - start.max(part as f64);
                *done += if first == last { work } else { work * overlap / (finish - start) };
            }
        }
        let mut sum = 0.0;
        let so_far = |part: f64| {
            sum += part;
            sum / whole
        };
        WorkCurve(done.into_iter().map(so_far).collect())
    }
}
