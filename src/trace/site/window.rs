//! The start of the time that a site's log covers, and the jobs that were running or waiting then.

use crate::model::Time;
use crate::trace::JobsFile;
use std::sync::Arc;

/// Fewer missing ids than this may be those of jobs that never ran.
const ENOUGH_MISSING: f64 = 10.0;

/// When the export of `log` began, where the log itself shows that it is cut from a longer history.
pub fn opening(log: &JobsFile) -> Option<Time> {
    let lead_in = log.lead_in().span;
    if lead_in > Time::ZERO {
        return Some(log.workload.first_submit() + lead_in);
    }
    // An export lists no job that had ended before it began, so the ids of its oldest jobs have gaps.
    let workload = &log.workload;
    let first_end =
        workload.ids().filter_map(|job| Some(log.recorded_start(job)? + workload.job(job).runtime)).min()?;
    let id = |job| workload.name(job).split(['_', '+']).next()?.parse::<u64>().ok();
    let ids =
        |is_old| workload.ids().filter(move |&job| (workload.job(job).submit < first_end) == is_old).filter_map(id);
    // Each task of an array takes an id.
    let span_and_count =
        |is_old| Some(((ids(is_old).max()? - ids(is_old).min()? + 1) as f64, ids(is_old).count() as f64));
    let (old_span, old_count) = span_and_count(true)?;
    let (new_span, new_count) = span_and_count(false)?;
    let has_gaps = old_span - old_count >= ENOUGH_MISSING && 1.5 * old_count / old_span < new_count / new_span;
    has_gaps.then_some(first_end - Time::SECOND)
}

/// `log` from `opening` on. A job that was running then is submitted at its recorded start, and is the only kind
/// to be submitted before `opening`. One that was waiting is submitted at `opening`.
pub fn open_at(log: &JobsFile, opening: Time) -> JobsFile {
    let is_over = |job| {
        let old = log.workload.job(job);
        old.submit < opening && log.recorded_start(job).unwrap_or(old.submit) + old.runtime <= opening
    };
    let mut kept = log.select(|job| !is_over(job));
    let mut draft = kept.workload.draft();
    for (job, record) in draft.jobs.iter_mut().zip(&mut kept.records).filter(|(job, _)| job.submit < opening) {
        let start = record.wait.map_or(opening, |wait| job.submit + wait);
        job.submit = start.min(opening);
        record.wait = record.wait.map(|_| start - job.submit);
    }
    JobsFile { workload: Arc::new(draft.finish().unwrap_or_default()), ..kept }
}
