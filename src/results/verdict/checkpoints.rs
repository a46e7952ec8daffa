//! What the verdict says of checkpoints: the intervals to follow, and how firm that advice is.

use super::{Verdict, list};
use crate::error::Result;
use crate::experiment::{Combination, Plan};
use crate::model::{Figures, Metric, Time, Trial};
use crate::policy::checkpoint::fixed_interval;
use crate::policy::{AxisId, Briefing, Flag, Outlook, Policies, Whereabouts};
use crate::results::{Row, summarise};
use crate::scenario::RateGroup;
use crate::sweep::{Detail, sweep};
use crate::text::counted;

/// The most trials for each of the other checkpoint costs.
const SIDE_TRIALS: u32 = 10;

impl Verdict<'_> {
    /// The combinations that differ from `best` only in their checkpoints, and itself.
    fn siblings(&self, best: usize) -> Vec<usize> {
        let others = |index| AxisId::Checkpoint.left_out_of(self.plan.combination(index).1.labels());
        (0..self.summary.len()).filter(|&index| others(index) == others(best)).collect()
    }

    /// What a combination's checkpoint policy comes to for a job on `nodes` nodes, which fail at that relative rate.
    fn interval(&self, index: usize) -> impl Fn(u32, f64) -> Option<Time> {
        let (setting, policies): (_, &Policies) = self.plan.combination(index);
        let (world, workload) = (&setting.world, setting.world.jobs.draw(Trial::default()));
        move |nodes, relative_rate| {
            let scenario = world.scenario(&workload, Trial::default());
            let costs = world.checkpointing.costs(0, policies.storage.build(&Briefing::of(&scenario)).total_overhead());
            let (platform, faults) = (scenario.platform, &scenario.faults);
            let node_mtbf = world.checkpointing.mtbf.map(|mtbf| mtbf.at_speed(relative_rate));
            let whereabouts = Whereabouts::Count(nodes);
            policies.checkpoint.build(&Briefing::of(&scenario)).interval(&Outlook {
                computing: Time::LIMIT,
                costs: &costs,
                whereabouts,
                platform,
                faults,
                risks: None,
                node_mtbf,
            })
        }
    }

    pub(super) fn intervals(&self, best: usize) -> Option<String> {
        let (setting, policies) = self.plan.combination(best);
        if policies.any(Flag::WeighsRisk) {
            return Some(format!(
                "{} has no table of intervals: it sets each from the job's own nodes.",
                policies.checkpoint.label()
            ));
        }
        let platform = &setting.world.platform;
        // Where costs go by a job's size, its width alone does not give the interval.
        let interval = setting.world.checkpointing.bandwidth.is_none().then(|| self.interval(best))?;
        if interval(1, 1.0)? == interval(2, 1.0)? {
            return Some(format!("Checkpoint every job every {}.", interval(1, 1.0)?));
        }
        let widest =
            setting.widest_job.div_ceil(platform.widest_node()).max(setting.most_nodes).min(platform.node_count());
        let table = |widest: u32, relative_rate| {
            let widths = std::iter::successors(Some(1), |&nodes| (nodes < widest).then(|| widest.min(nodes * 4)));
            let part = |nodes| Some(format!("{} on {}", interval(nodes, relative_rate)?, counted(nodes, "node")));
            Some(widths.map(part).collect::<Option<Vec<_>>>()?.join(", "))
        };
        let of_group = |group: &RateGroup| {
            Some(format!("{}, among {}", table(widest.min(group.nodes), group.relative_rate)?, group.name))
        };
        let groups = RateGroup::all(&setting.world.relative_rates, platform);
        let advice = match groups.is_empty() {
            true => table(widest, 1.0)?,
            false => groups.iter().map(of_group).collect::<Option<Vec<_>>>()?.join("; and every "),
        };
        // Waste goes as (x + 1/x) / 2 at x times the best interval.
        Some(format!(
            "To follow {}, checkpoint a job every {advice}. In Young's model, 0.73 to 1.37 times the best interval wastes within 5% of the least.",
            policies.checkpoint.label()
        ))
    }

    /// Which of the fixed intervals that were tried come within 5% of the best.
    pub(super) fn near(&self, best: usize) -> Option<String> {
        let mean = |index: usize, metric| Some(self.summary[index].mean(metric)?.mean);
        let tried = |index: usize| {
            let interval = fixed_interval(&self.plan.combination(index).1.checkpoint)?;
            let gap = (mean(index, self.plan.rank_by)? / mean(best, self.plan.rank_by)? - 1.0).abs();
            (gap.is_finite() && !self.summary[index].loses_jobs).then_some((interval, gap))
        };
        let tried: Vec<_> = self.siblings(best).into_iter().filter_map(tried).collect();
        let &(nearest, gap) = tried.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let near = || tried.iter().filter(|(_, gap)| *gap <= 0.05).map(|&(interval, _)| interval);
        let best = format!("the best {}", self.plan.rank_by.title());
        Some(match near().min().zip(near().max()) {
            None => format!(
                "No fixed interval tried comes within 5% of {best}; the nearest is {nearest}, {:.0}% off.",
                100.0 * gap
            ),
            Some((low, high)) if low == high => {
                format!("Of the fixed intervals tried, only {low} is within 5% of {best}.")
            }
            Some((low, high)) if tried.iter().any(|(interval, gap)| (low..high).contains(interval) && *gap > 0.05) => {
                format!(
                    "Of the fixed intervals tried, these are within 5% of {best}: {}.",
                    list(near().map(|interval| interval.to_string()).collect())
                )
            }
            Some((low, high)) => format!("Of the fixed intervals tried, {low} to {high} are within 5% of {best}."),
        })
    }

    pub(super) fn other_costs(&self, best: usize, threads: usize) -> Result<Option<String>> {
        let (setting, mut siblings) = (self.plan.combination(best).0, self.siblings(best));
        siblings.retain(|&index| self.summary[index].rank.is_some());
        let is_assumed = |key: &str| setting.values.iter().any(|value| value.key == key && value.assumed);
        let costs = setting.world.checkpointing;
        if siblings.len() < 2 || !is_assumed("checkpointing.cost") || costs.bandwidth.is_some() || costs.mtbf.is_none()
        {
            return Ok(None);
        }
        let combination = |&index: &usize| Combination { setting: 0, ..self.plan.combinations[index] };
        let (combinations, trials) = (siblings.iter().map(combination).collect(), self.plan.trials.min(SIDE_TRIALS));
        let mut plan = Plan { settings: vec![setting.clone()], combinations, trials, ..self.plan.clone() };
        let mut parts = Vec::new();
        for cost in [costs.cost.divided(3), costs.cost * 3] {
            let changed = &mut plan.settings[0].world.checkpointing;
            (changed.cost, changed.restart) = (cost, costs.restart.filter(|_| !is_assumed("checkpointing.restart")));
            let mut runs = Vec::new();
            sweep(&plan, threads, Detail::Runs, |run| {
                runs.push(Figures::of(&run.metrics));
                Ok(())
            })?;
            let rows: Vec<_> = siblings.iter().zip(summarise(&plan, &runs)).collect();
            // After one random trial, everything is a rival.
            let is_ahead = |row: &Row| if trials == 1 { row.is_first() } else { row.rivals_best };
            let holds = rows.iter().any(|(index, row)| **index == best && is_ahead(row));
            let winner = rows.iter().find(|(_, row)| row.is_first()).map_or(best, |(index, _)| **index);
            parts.push(if holds {
                format!("holds at {cost}")
            } else {
                format!("changes to {} at {cost}", self.name(winner))
            });
        }
        Ok(Some(format!(
            "The checkpoint cost of {} was assumed. The answer {} ({} each).",
            costs.cost,
            parts.join(", and "),
            counted(trials, "trial")
        )))
    }

    /// How much of the best's waste no checkpoint policy could avoid.
    pub(super) fn bound(&self, best: usize) -> Option<String> {
        let bound = self.siblings(best).into_iter().find(|&index| self.summary[index].rank.is_none())?;
        let [least, ours] = [bound, best].map(|index| Some(self.summary[index].mean(&Metric::WASTE)?.mean));
        let (least, ours) = least.zip(ours).filter(|(least, ours)| least < ours)?;
        Some(format!(
            "Knowing every failure beforehand would leave {} of waste, {:.0}% less; no real policy can.",
            Metric::WASTE.say(least),
            100.0 * (1.0 - least / ours)
        ))
    }
}
