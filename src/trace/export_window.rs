//! When the export of an accounting log begins.
//!
//! An export from some date also lists the jobs that were then waiting or running, however old they are.
//! It lacks all the others of their time, so that time is not part of the workload.

use crate::model::Time;
use crate::text::counted;

/// A job's time in the system, in seconds.
#[derive(Clone, Copy)]
pub struct Stay {
    pub submit: f64,
    /// NaN if it is not known exactly.
    pub end: f64,
}

/// The export had begun by the first end, so this is the last submit before that. It is `None` unless jobs
/// were submitted over more than a day before it, and at under a tenth of the rate after it.
pub fn opening(stays: impl Iterator<Item = Stay> + Clone) -> Option<f64> {
    let submits = || stays.clone().map(|stay| stay.submit);
    let first_end = stays.clone().map(|stay| stay.end).fold(f64::NAN, f64::min);
    let opening = submits().filter(|&submit| submit <= first_end).reduce(f64::max)?;
    let before = opening - submits().fold(opening, f64::min);
    let after = submits().fold(opening, f64::max) - opening;
    let rate_before = submits().filter(|&submit| submit < opening).count() as f64 / before;
    let rate_after = submits().filter(|&submit| submit > opening).count() as f64 / after;
    (before > Time::DAY.secs() && 10.0 * rate_before < rate_after).then_some(opening)
}

pub fn remark(moved: usize) -> Option<String> {
    (moved > 0).then(|| {
        format!("the start of the export stands for the submit of {} already waiting then", counted(moved, "job"))
    })
}
