//! The headline: how a replay's mean wait compares with the log's own.

use crate::experiment::{Plan, Recorded};
use crate::model::{Figures, Metric, Time};
use crate::policy::scheduler::SLURM;
use crate::text::rounded;

/// Mean waits within this ratio are close. Two runs of real Slurm on the same jobs have differed by 19%.
const CLOSE: f64 = 1.25;

/// A gap in waits of less than this share of the recorded turnaround leaves turnaround about right.
const NEGLIGIBLE: f64 = 0.05;

pub struct Agreement {
    recorded: Recorded,
    replayed: Time,
    /// Which replay it is of: `under easy`.
    replay: String,
}

impl Agreement {
    /// That of trial 0 of the plan's combination `index`.
    pub fn of(plan: &Plan, index: usize, run: &Figures) -> Option<Agreement> {
        let (setting, policies) = plan.combination(index);
        let is_twin =
            setting.world.platform.site.as_ref().is_some_and(|site| site.real_nodes.is_some() && site.is_real);
        let replay = if is_twin && policies.scheduler.name() == SLURM {
            "under the site's own rules".into()
        } else {
            format!("under {}", plan.name(plan.combinations[index].policies))
        };
        let replayed = Time::from_secs(run.get(Metric::WAIT.position()?)?);
        Some(Agreement { recorded: setting.recorded?, replayed, replay })
    }

    /// The best among the plan's witnesses, from all its `runs`.
    pub fn closest(plan: &Plan, runs: &[Figures]) -> Option<Agreement> {
        let witnesses = plan.witnesses();
        let all = witnesses.iter().filter_map(|&index| Agreement::of(plan, index, &runs[index * plan.trials as usize]));
        let mut closest = all.min_by(|a, b| a.ratio().total_cmp(&b.ratio()))?;
        closest.replay += if witnesses.len() > 1 { ", the closest to it" } else { "" };
        Some(closest)
    }

    pub fn is_close(&self) -> bool {
        self.ratio() <= CLOSE
    }

    /// Whether the replay's turnaround must not be taken for the real one.
    pub fn is_far_off(&self) -> bool {
        let Recorded { wait, run_time } = self.recorded;
        !self.is_close() && (self.replayed - wait).secs().abs() > NEGLIGIBLE * (wait + run_time).secs()
    }

    pub fn headline(&self) -> String {
        let judgement = match (self.is_close(), self.is_far_off()) {
            (true, _) => "The replay matches the record",
            (_, true) => "The replay is far from the record",
            _ => "The replay matches the record's turnaround, but not its waits",
        };
        let recorded = self.recorded.wait;
        let is_longer = self.replayed > recorded;
        let gap = match self.ratio() {
            _ if recorded.min(self.replayed) < Time::SECOND => String::new(),
            2.0.. => format!(" ({} times {})", rounded(self.ratio()), if is_longer { "as long" } else { "shorter" }),
            _ => format!(" ({:+.0}%)", 100.0 * (self.replayed.secs() / recorded.secs() - 1.0)),
        };
        format!("{judgement}: the mean wait was {recorded} in the log, and is {}{gap} {}.", self.replayed, self.replay)
    }

    pub fn for_verdict(&self) -> String {
        let consequence = match (self.is_close(), self.is_far_off()) {
            (true, _) => return self.headline(),
            (_, true) => "waits and turnaround here are the model's, not the site's",
            _ => "waits here are the model's, not the site's",
        };
        format!("{} So {consequence}; `gridreplay validate` looks for the cause.", self.headline())
    }

    /// The longer wait over the shorter. Logs count in seconds, so less than one is none.
    fn ratio(&self) -> f64 {
        let [recorded, replayed] = [self.recorded.wait, self.replayed].map(|wait| wait.secs().max(1.0));
        (recorded / replayed).max(replayed / recorded)
    }
}
