//! The same findings for scripts. Times are seconds.

use super::groups::Group;
use super::{Side, Validation};
use crate::model::{JobId, Time};
use crate::report::steps::slices;
use serde_json::{Value, json};
use std::ops::Range;

/// How many equal parts of the log's time get figures of their own.
pub const PERIODS: usize = 30;

impl Validation<'_> {
    pub fn json(&self) -> Value {
        let mut all = json!({
            "headline": self.agreement.headline(),
            "is_close": self.agreement.is_close(),
            "is_far_off": self.agreement.is_far_off(),
            "correlation": self.correlation(),
            "causes": self.causes(),
            "by_time": slices(&self.span, PERIODS).map(|span| self.of_period(&span)).collect::<Value>(),
        });
        for (name, side) in self.sides() {
            let losses = side.history.losses.as_ref();
            all[name] = waits(side, &self.jobs);
            all[name]["utilization"] = json!(self.utilisation(side, &self.span));
            all[name]["interruptions"] = json!(losses.map(|losses| losses.interruptions));
            all[name]["lost_core_s"] = json!(losses.and_then(|losses| Some(losses.held?.secs())));
        }
        for grouping in self.groupings() {
            let row = |Group { name, jobs }: &Group| json!({ grouping.by: name, "recorded": waits(&self.recorded, jobs), "replayed": waits(&self.replayed, jobs) });
            all[format!("by_{}", grouping.by)] = grouping.groups.iter().map(row).collect();
        }
        all
    }

    fn of_period(&self, span: &Range<Time>) -> Value {
        let mut period = json!({ "from_s": span.start.secs(), "to_s": span.end.secs() });
        for (name, side) in self.sides() {
            period[name] = waits(side, self.submitted_in(span));
            period[name]["utilization"] = json!(self.utilisation(side, span));
        }
        period
    }
}

fn waits(side: &Side, jobs: &[JobId]) -> Value {
    let waits = side.history.waits(jobs);
    json!({
        "jobs_started": jobs.iter().filter_map(|&job| side.history.wait(job)).count(),
        "wait_mean_s": waits.map(|waits| waits.mean),
        "wait_p50_s": waits.map(|waits| waits.p50),
        "wait_p95_s": waits.map(|waits| waits.p95),
    })
}
