//! Where the time of jobs went once they had started, and why some did not complete.

use super::Verdict;
use crate::model::{Figures, Metric, Time, Trial};
use crate::policy::Flag;
use crate::policy::scheduler::SLURM;
use crate::results::reasons::{NEVER_ALLOWED, NEVER_UP, TOO_WIDE, UNSUITED};
use crate::results::statistics::mean_of;

/// A share of the time, what to call it, and what would cut it.
type Loss = (f64, String, String);

impl Verdict<'_> {
    /// The `ettr` of a combination that met failures, and the greatest of its losses. The words `under` lead up to its name.
    pub(super) fn wall_clock(&self, under: &str, index: usize) -> Option<String> {
        let mean = |name| mean_of(self.trials(index), Metric::named(name)?);
        mean("interruptions").filter(|&count| count > 0.0)?;
        let ettr = mean("ettr")?;
        let is_alone = self.summary[index].has_one_job();
        // `ettr` is of completed jobs only, while the losses are of all that started.
        let (jobs, counting) = if mean("jobs_failed")? + mean("jobs_unfinished")? > 0.0 {
            ("completed jobs", "Counting the others too, the")
        } else {
            ("jobs", "The")
        };
        let opening = if is_alone {
            let workload = self.plan.combination(index).0.world.jobs.draw(Trial::default());
            let job = workload.jobs().first()?;
            let runtime = Time::from_secs(mean("useful_core_s")? / mean("jobs_completed")? / f64::from(job.cores));
            let took = Time::from_secs(mean("turnaround_mean_s")? - mean("wait_mean_s")?);
            let on_average = if self.plan.trials > 1 { " on average" } else { "" };
            format!("the job of {} took {} from its first start{on_average}", in_days(runtime), in_days(took))
        } else {
            format!("{jobs} did useful work for {} of the time from first start to finish", percent(ettr))
        };

        let mut losses = self.losses_of(index, mean("stalled_share")?, is_alone);
        losses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let [(share, greatest, remedy), others @ ..] = losses;
        Some(format!(
            "{under} {}, {opening} ({}ettr {ettr:.3}). {counting} greatest loss is {greatest}, at {} of the time, which {remedy} would cut; then {}.",
            self.name(index),
            if self.plan.trials > 1 { "mean " } else { "" },
            percent(share),
            others.map(|(share, loss, _)| format!("{loss} {}", percent(share))).join(", ")
        ))
    }

    /// The four losses. Their names and remedies mention only what this combination has, such as quarantine.
    fn losses_of(&self, index: usize, stalled: f64, is_alone: bool) -> [Loss; 4] {
        let (setting, policies) = self.plan.combination(index);
        let world = &setting.world;
        let any_of = |options: &[(bool, &str)]| {
            options.iter().filter(|(applies, _)| *applies).map(|&(_, text)| text).collect::<Vec<_>>().join(" or ")
        };
        let is_elastic = world.jobs.has_elastic();
        let quarantines = policies.any(Flag::Quarantines);
        let is_slurm = policies.scheduler.name() == SLURM;
        let stall = any_of(&[
            (is_alone, "waiting for repairs"),
            (!is_alone, "waiting for nodes to start again"),
            (is_alone && quarantines, "for quarantined nodes"),
            (is_elastic, "running on fewer nodes"),
        ]);
        let more_nodes = any_of(&[
            (true, "spare nodes"),
            (!is_elastic, "`min_nodes`"),
            (is_slurm, "a shorter `requeue_delay`"),
            (is_alone || !is_slurm, "quicker repairs"),
            (quarantines, "a shorter quarantine"),
        ]);
        let has_heartbeat = world.executors.heartbeat.is_some();
        let never_saves = policies.any(Flag::NeverSaves);
        let lost = any_of(&[(true, "lost work"), (has_heartbeat, "failures going unnoticed")]);
        let less_lost = any_of(&[
            (never_saves, "checkpoints"),
            (!never_saves, "cheaper checkpoints at shorter intervals"),
            (has_heartbeat, "a shorter timeout"),
        ]);
        let share = |name| self.share_of_wall_clock(index, name);
        [
            (stalled, stall, more_nodes),
            (share("lost_core_s"), lost, less_lost),
            (share("restart_core_s"), "restarts".into(), "quicker restarts or fewer failures".into()),
            (share("checkpoint_core_s"), "checkpoints".into(), "cheaper or overlapped checkpoints".into()),
        ]
    }

    /// The metric `name` as a share of the core time that started jobs held or went without.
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
            let reason = if platform.site.is_some() { NEVER_ALLOWED } else { NEVER_UP };
            let quarantine = if count("quarantines") > 0.0 { "; quarantine may have taken too many out" } else { "" };
            format!("Such a job was most often left waiting: {reason}{quarantine}.")
        } else if setting.world.jobs.kills_overruns || setting.has_chains() {
            "Such a job had most often failed, as when it meets its time limit with nothing new saved; `--detail attempts` shows how.".into()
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
