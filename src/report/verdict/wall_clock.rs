//! Where the time of jobs went once they had started, and why some did not complete.

use super::Verdict;
use crate::model::{Figures, Metric, Time, Trial};
use crate::results::reasons::{NEVER_ALLOWED, NEVER_UP, TOO_WIDE, UNSUITED};
use crate::results::statistics::mean_of;

/// The parts of the ledger that failures cost, with what to call each and what would cut it.
const LOSSES: [(&str, &str, &str); 3] = [
    ("lost_core_s", "lost work", "more frequent or cheaper checkpoints"),
    ("restart_core_s", "restarts", "quicker restarts or fewer failures"),
    ("checkpoint_core_s", "checkpoints", "cheaper or overlapped checkpoints"),
];

impl Verdict<'_> {
    /// The `ettr` of a combination that met failures, and the greatest of its losses.
    pub(super) fn wall_clock(&self, index: usize) -> Option<String> {
        let mean = |name| mean_of(self.trials(index), Metric::named(name)?);
        mean("interruptions").filter(|&count| count > 0.0)?;
        let ettr = mean("ettr")?;
        let is_alone = mean("jobs_total") == Some(1.0);
        let opening = if is_alone {
            let workload = self.plan.combination(index).0.world.jobs.draw(Trial::default());
            let job = workload.jobs().first()?;
            let runtime = Time::from_secs(mean("useful_core_s")? / mean("jobs_completed")? / f64::from(job.cores));
            let took = Time::from_secs(mean("turnaround_mean_s")? - mean("wait_mean_s")?);
            format!("the job of {} took {} from its first start", in_days(runtime), in_days(took))
        } else {
            format!("jobs did useful work for {} of the time from first start to finish", percent(ettr))
        };

        let stalled = mean("stalled_share")?;
        let stall = if is_alone { "waiting for repairs" } else { "waiting for nodes to start again" };
        let of_ledger = LOSSES.map(|(name, loss, remedy)| (self.share_of_wall_clock(index, name), loss, remedy));
        let mut losses = [&[(stalled, stall, "spare nodes, quicker repairs or `min_nodes`")], &of_ledger[..]].concat();
        losses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (share, greatest, remedy) = losses[0];
        let others: Vec<_> = losses[1..].iter().map(|(share, loss, _)| format!("{loss} {}", percent(*share))).collect();
        Some(format!(
            "Under {}, {opening} (ettr {ettr:.3}). The greatest loss is {greatest}, at {} of the time, which {remedy} would cut; then {}.",
            self.name(index),
            percent(share),
            others.join(", ")
        ))
    }

    /// Of the core time that started jobs held or went without.
    fn share_of_wall_clock(&self, index: usize, name: &str) -> f64 {
        let figure = |run: &Figures, name| run.get(Metric::named(name)?.position()?);
        let share =
            |run| Some(figure(run, name)? / figure(run, Metric::USAGE.name)? * (1.0 - figure(run, "stalled_share")?));
        let shares: Vec<f64> = self.trials(index).iter().filter_map(share).collect();
        shares.iter().sum::<f64>() / shares.len().max(1) as f64
    }

    /// The commonest way in which a combination lost jobs.
    pub(super) fn cause_of_losses(&self, index: usize) -> String {
        let setting = self.plan.combination(index).0;
        let platform = &setting.world.platform;
        let is_too_wide =
            || setting.world.jobs.draw(Trial::default()).jobs().iter().any(|job| job.cores > platform.core_count());
        let count = |name| Metric::named(name).and_then(|metric| mean_of(self.trials(index), metric)).unwrap_or(0.0);
        let [rejected, unfinished, failed] = ["jobs_rejected", "jobs_unfinished", "jobs_failed"].map(count);
        if rejected >= unfinished.max(failed) {
            format!("Such a job was most often rejected: {}.", if is_too_wide() { TOO_WIDE } else { UNSUITED })
        } else if unfinished >= failed {
            format!(
                "Such a job was most often left waiting: {}.",
                if platform.site.is_some() { NEVER_ALLOWED } else { NEVER_UP }
            )
        } else {
            "Such a job had most often failed, as when 100 attempts in a row save nothing; `--detail attempts` shows how.".into()
        }
    }
}

/// A long span in days, in which training runs are planned.
fn in_days(span: Time) -> String {
    match span.secs() / Time::DAY.secs() {
        days @ 100.0.. => format!("{days:.0} d"),
        _ => span.to_string(),
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
