//! What the verdict says of checkpoints: the intervals to follow, and how firm that advice is.

use super::{Verdict, list};
use crate::model::{Metric, Time, Trial};
use crate::policy::checkpoint::{MOST_EVERY, fixed_interval};
use crate::policy::{Briefing, Checkpointer, Flag, Outlook, Policies, Whereabouts};
use crate::results::Row;
use crate::scenario::RateGroup;
use crate::text::{counted, grouped};

/// How the checkpoint policies fare at a cost other than the one that was assumed.
pub struct AtOtherCost {
    pub cost: Time,
    pub trials: u32,
    /// Each with its combination's place in the plan.
    pub rows: Vec<(usize, Row)>,
}

impl Verdict<'_> {
    /// What a combination's checkpoint policy comes to for a job on `nodes` nodes, which fail at that relative rate.
    fn interval(&self, index: usize) -> impl Fn(u32, f64) -> Option<Time> {
        self.ask(index, |policy, attempt| {
            Some(policy.interval(attempt)?.max(attempt.costs.in_levels(policy.every(attempt)).least_interval()))
        })
    }

    /// Puts a `question` to that policy about such a job.
    fn ask<T>(&self, index: usize, question: fn(&dyn Checkpointer, &Outlook) -> T) -> impl Fn(u32, f64) -> T {
        let (setting, policies): (_, &Policies) = self.plan.combination(index);
        let world = &setting.world;
        let workload = setting.world.jobs.draw(Trial::default());
        move |nodes, relative_rate| {
            let scenario = world.scenario(&workload, Trial::default());
            let costs = world.checkpointing.costs(0, policies.storage.build(&Briefing::of(&scenario)).total_overhead());
            let platform = scenario.platform;
            let faults = &scenario.faults;
            let node_mtbf = world.checkpointing.mtbf.map(|mtbf| mtbf.at_speed(relative_rate));
            let whereabouts = Whereabouts::Count(nodes);
            question(
                &*policies.checkpoint.build(&Briefing::of(&scenario)),
                &Outlook {
                    likely: &[],
                    computing: Time::LIMIT,
                    costs: &costs,
                    whereabouts,
                    platform,
                    faults,
                    risks: None,
                    node_mtbf,
                },
            )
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
            let advice = format!("Checkpoint every job every {}.", interval(1, 1.0)?);
            return (!self.compares_on_thin_log(best)).then_some(advice);
        }
        let widest = setting.widest_in_nodes();
        let has_one_job = self.summary[best].has_one_job();
        let table = |widest: u32, relative_rate| {
            let widths = std::iter::successors(Some(if has_one_job { widest } else { 1 }), |&nodes| {
                (nodes < widest).then(|| widest.min(nodes * 4))
            });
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

    /// How the best divides the checkpoints of the widest job between two levels, if it does.
    pub(super) fn levels(&self, best: usize) -> Option<String> {
        let setting = self.plan.combination(best).0;
        let checkpointing = &setting.world.checkpointing;
        checkpointing.local.filter(|_| checkpointing.bandwidth.is_none())?;
        let every = self.ask(best, |policy, attempt| policy.every(attempt))(setting.widest_in_nodes(), 1.0);
        match every {
            0 | 1 => None,
            MOST_EVERY.. => Some("Send every checkpoint to the local level.".into()),
            _ => Some(format!(
                "Send one checkpoint in {} to the repository, and the others to the local level.",
                grouped(every)
            )),
        }
    }

    /// Which of the fixed intervals that were tried come within 5% of the best.
    pub(super) fn near(&self, best: usize) -> Option<String> {
        let statistics = self.statistics(best..best + 1);
        let tried = |index: usize| {
            let interval = fixed_interval(&self.plan.combination(index).1.checkpoint)?;
            let gap = statistics.change(self.trials(index), self.trials(best), self.plan.rank_by)?.mean.abs() / 100.0;
            (gap.is_finite() && !self.summary[index].loses_jobs).then_some((interval, gap))
        };
        let tried: Vec<_> = self.plan.siblings(best).into_iter().filter_map(tried).collect();
        let &(nearest, gap) = tried.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let near = || tried.iter().filter(|(_, gap)| *gap <= 0.05).map(|&(interval, _)| interval);
        let best = format!("the best {}", self.title(self.plan.rank_by));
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

    pub(super) fn other_costs(&self, best: usize, others: &[AtOtherCost]) -> Option<String> {
        let trials = others.first()?.trials;
        let answer = |AtOtherCost { cost, rows, .. }: &AtOtherCost| {
            // After one random trial, everything is a rival.
            let is_ahead = |row: &Row| if trials == 1 { row.is_first() } else { row.rivals_best };
            if rows.iter().any(|(index, row)| *index == best && is_ahead(row)) {
                return format!("holds at {cost}");
            }
            let winner = rows.iter().find(|(_, row)| row.is_first()).map_or(best, |&(index, _)| index);
            format!("changes to {} at {cost}", self.name(winner))
        };
        Some(format!(
            "The checkpoint cost of {} was assumed. The answer {} ({} each).",
            self.plan.combination(best).0.world.checkpointing.cost,
            others.iter().map(answer).collect::<Vec<_>>().join(", and "),
            counted(trials, "trial")
        ))
    }

    /// How much of the best's waste no checkpoint policy could avoid.
    pub(super) fn bound(&self, best: usize) -> Option<String> {
        let bound = self.plan.siblings(best).into_iter().find(|&index| self.summary[index].rank.is_none())?;
        let [least, ours] = [bound, best].map(|index| Some(self.summary[index].mean(&Metric::WASTE)?.mean));
        let (least, ours) = least.zip(ours).filter(|(least, ours)| least < ours)?;
        Some(format!(
            "Knowing every failure beforehand would leave {} of waste, {:.0}% less; no real policy can.",
            Metric::WASTE.say(least),
            100.0 * (1.0 - least / ours)
        ))
    }
}
