//! The headline: how a replay's mean wait compares with the log's own.

use crate::experiment::{Plan, Recorded};
use crate::model::{Figures, Metric, Time};
use crate::policy::scheduler::SLURM;
use crate::text::rounded;

/// Mean waits within this ratio are close. Two runs of real Slurm on the same jobs have differed by 19%.
const CLOSE: f64 = 1.25;

/// A gap in waits of less than this share of the recorded turnaround leaves turnaround about right.
const NEGLIGIBLE: f64 = 0.05;

/// Partitions whose waits are off by more than this share of the mean wait only make up for each other.
const CANCELLING: f64 = 0.5;

pub struct Agreement {
    recorded: Recorded,
    replayed: Time,
    /// The gaps between the partitions' mean waits, whatever their signs, as a mean over the jobs.
    gap_by_partition: Time,
    /// The mean wait over all trials.
    resampled: Time,
    /// Which replay it is of: `under easy`.
    replay: String,
}

impl Agreement {
    /// That of the first of `trials` of the plan's combination `index`.
    pub fn of(plan: &Plan, index: usize, trials: &[Figures]) -> Option<Agreement> {
        let (setting, policies) = plan.combination(index);
        let is_twin =
            setting.world.platform.site.as_ref().is_some_and(|site| site.real_nodes.is_some() && site.is_real);
        let replay = if is_twin && policies.scheduler.name() == SLURM {
            "under the site's own rules".into()
        } else {
            format!("under {}", plan.name(plan.combinations[index].policies))
        };
        let wait = |run: &Figures| run.get(Metric::WAIT.position()?);
        let first = trials.first()?;
        let recorded = setting.recorded.clone()?;
        let gap = |(place, name): (usize, String)| {
            let &(share, recorded) = recorded.partitions.get(&name)?;
            Some(share * (wait(&first.of_partition(place))? - recorded.secs()).abs())
        };
        let waits: Vec<f64> = trials.iter().filter_map(wait).collect();
        Some(Agreement {
            replayed: Time::from_secs(wait(first)?),
            gap_by_partition: Time::from_secs(plan.partitions().into_iter().enumerate().filter_map(gap).sum()),
            resampled: Time::from_secs(waits.iter().sum::<f64>() / waits.len() as f64),
            recorded,
            replay,
        })
    }

    /// The best among the plan's witnesses, from all its `runs`.
    pub fn closest(plan: &Plan, runs: &[Figures]) -> Option<Agreement> {
        let witnesses = plan.witnesses();
        let all = witnesses
            .iter()
            .filter_map(|&index| Agreement::of(plan, index, runs.chunks(plan.trials as usize).nth(index)?));
        let mut closest = all.min_by(|a, b| a.ratio().total_cmp(&b.ratio()))?;
        closest.replay += if witnesses.len() > 1 { ", the closest to it" } else { "" };
        Some(closest)
    }

    pub fn is_close(&self) -> bool {
        self.ratio() <= CLOSE && !self.only_cancels()
    }

    /// Whether the replay's turnaround must not be taken for the real one.
    pub fn is_far_off(&self) -> bool {
        self.only_cancels() || (!self.is_close() && self.matters(self.replayed - self.recorded.wait))
    }

    /// Whether the mean wait is close only because some partitions wait too long, and others too little.
    pub(super) fn only_cancels(&self) -> bool {
        let gap = self.gap_by_partition;
        self.ratio() <= CLOSE && gap > self.recorded.wait.times(CANCELLING).max(Time::SECOND * 10) && self.matters(gap)
    }

    /// Whether such a `gap` in waits shows in turnaround.
    fn matters(&self, gap: Time) -> bool {
        gap.secs().abs() > NEGLIGIBLE * (self.recorded.wait + self.recorded.run_time).secs()
    }

    pub fn headline(&self) -> String {
        let judgement = match (self.is_close(), self.is_far_off()) {
            (true, _) => "The replay matches the record",
            _ if self.only_cancels() => "The replay is far from the record in its partitions, whose errors cancel",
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
            (true, _)
                if ratio(self.replayed, self.resampled) > CLOSE && self.matters(self.resampled - self.replayed) =>
            {
                let all = format!("That is the first trial; over all of them, chance makes it {}.", self.resampled);
                return format!("{} {all}", self.headline());
            }
            (true, _) => return self.headline(),
            (_, true) => "waits and turnaround here are the model's, not the site's",
            _ => "waits here are the model's, not the site's",
        };
        format!("{} So {consequence}; `gridreplay validate` looks for the cause.", self.headline())
    }

    fn ratio(&self) -> f64 {
        ratio(self.recorded.wait, self.replayed)
    }
}

/// The longer wait over the shorter. Logs count in seconds, so less than one is none.
fn ratio(first: Time, second: Time) -> f64 {
    let [first, second] = [first, second].map(|wait| wait.secs().max(1.0));
    (first / second).max(second / first)
}
