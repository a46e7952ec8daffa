//! The answer in a few plain lines.

use super::Estimate;
use super::summary::{Row, summarise};
use crate::error::Result;
use crate::experiment::{Combination, Plan, Topic};
use crate::model::units::{counted, grouped, rounded};
use crate::model::{Figures, Metric, Prefer, Time, Trial};
use crate::policy::{Outlook, Policies, Whereabouts};
use crate::sweep::{Detail, sweep};
use std::cmp::Ordering;
use std::collections::BTreeMap;

const ONE_TRIAL: &str = "One trial cannot say whether the combinations really differ; raise `trials`.";
/// How many combinations a line names.
const NAMED: usize = 4;
/// The most trials for each of the other checkpoint costs.
const SIDE_TRIALS: u32 = 10;

/// `threads` replay the checkpoint policies at other costs, where the cost was assumed.
pub fn verdict(plan: &Plan, summary: &[Row], threads: usize) -> Result<Vec<String>> {
    let (verdict, mut lines) = (Verdict { plan, summary }, Vec::new());
    if plan.groups().all(|group| group.len() == 1) {
        lines.push("One combination of policies ran, so there is nothing to compare.".into());
    } else if summary.iter().all(|row| row.mean(&Metric::COMPLETED).is_none_or(|jobs| jobs.mean == 0.0)) {
        lines.push("No job completed in any run, so there is nothing to compare.".into());
    } else if summary.iter().all(|row| row.mean(plan.rank_by).is_none()) {
        lines.push(format!("No run has a value for {}; choose another `rank_by`.", plan.rank_by.name));
    } else if plan.groups().count() > 1 {
        lines.extend(verdict.across_settings());
        lines.extend((plan.trials == 1 && plan.is_random()).then(|| ONE_TRIAL.into()));
    } else {
        let best = verdict.best(0..summary.len());
        lines.extend(
            [Some(verdict.winner(best)), verdict.rivals(best), verdict.intervals(best), verdict.near(best)]
                .into_iter()
                .flatten(),
        );
        lines.extend(verdict.other_costs(best, threads)?);
    }
    lines.push(verdict.losses());
    lines.extend(
        (!plan.skipped.is_empty()).then(|| format!("{} could not run.", counted(plan.skipped.len(), "combination"))),
    );
    let cautions = plan.notes.lines().into_iter().filter(|(topic, _)| *topic == Topic::Caution);
    lines.extend(cautions.take(NAMED).map(|(_, caution)| format!("Caution: {caution}.")));
    Ok(lines)
}

struct Verdict<'a> {
    plan: &'a Plan,
    summary: &'a [Row],
}

impl Verdict<'_> {
    fn best(&self, group: std::ops::Range<usize>) -> usize {
        group.clone().min_by_key(|&index| self.summary[index].rank).unwrap_or(group.start)
    }

    fn name(&self, index: usize) -> String {
        self.plan.name(self.plan.combinations[index].policies)
    }

    fn winner(&self, best: usize) -> String {
        let (metric, row) = (self.plan.rank_by, &self.summary[best]);
        let figure = row.mean(metric).map_or("no value".into(), |estimate| metric.say(estimate.mean));
        let against = match (row.change(metric), row.completes) {
            _ if best == 0 => "; it is the baseline".into(),
            (_, Ordering::Greater) => format!("; it completes more jobs than the baseline, {}", self.name(0)),
            (Some(Estimate { mean, ci95 }), _) => format!(
                ", {:.1}% {} than the baseline, {}{}",
                mean.abs(),
                if mean < 0.0 { "less" } else { "more" },
                self.name(0),
                ci95.map(|margin| format!(" (±{margin:.1} points, at 95%)")).unwrap_or_default()
            ),
            (None, _) => String::new(),
        };
        format!("Best by {}: {}, at {figure}{against}.", metric.title(), self.name(best))
    }

    fn rivals(&self, best: usize) -> Option<String> {
        let mut rivals: Vec<_> =
            (0..self.summary.len()).filter(|&index| index != best && self.summary[index].rivals_best).collect();
        rivals.sort_by_key(|&index| self.summary[index].rank);
        let names = list(rivals.iter().map(|&index| self.name(index)).collect());
        match (self.plan.trials, rivals.is_empty()) {
            (1, true) if self.plan.is_random() => Some(ONE_TRIAL.into()),
            (1, true) => None,
            (1, false) => Some(format!("Tied with it: {names}.")),
            (trials, true) => {
                Some(format!("Over {}, every other combination is clearly behind it.", counted(trials, "trial")))
            }
            (trials, false) => {
                Some(format!("Over {}, these cannot be told apart from it: {names}.", counted(trials, "trial")))
            }
        }
    }

    fn across_settings(&self) -> Vec<String> {
        let (metric, settings) = (self.plan.rank_by, self.plan.groups().count());
        let mut rows: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        self.plan
            .combinations
            .iter()
            .zip(self.summary)
            .for_each(|(of, row)| rows.entry(of.policies).or_default().push(row));
        let count = |rows: &[&Row], holds: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
        let mut wins: Vec<_> =
            rows.iter().map(|(&policies, rows)| (policies, count(rows, &|row| row.rank == 1), rows)).collect();
        wins.sort_by_key(|&(_, wins, _)| std::cmp::Reverse(wins));
        let (best, won, rows) = wins[0];
        let mut lines = vec![format!(
            "Best by {} most often: {}, first in {won} of {settings} settings{}.",
            metric.title(),
            self.plan.name(best),
            match count(rows, &|row| row.rank > 1 && row.rivals_best) {
                0 => String::new(),
                more => format!(", and not told apart from the first in {more} more"),
            }
        )];
        // Percentages mean something only where the baseline ran, and completed as many jobs.
        let with_baseline =
            self.plan.groups().filter(|group| self.plan.combinations[group.start].policies == 0).flatten();
        let paired = with_baseline
            .filter(|&index| self.plan.combinations[index].policies == best)
            .map(|index| &self.summary[index]);
        let (rows, uneven): (Vec<&Row>, Vec<&Row>) = paired.partition(|row| row.completes == Ordering::Equal);
        let (rows, more) = (&rows, count(&uneven, &|row| row.completes == Ordering::Greater));
        if !uneven.is_empty() {
            lines.push(format!(
                "It completes more jobs than the baseline in {}, and fewer in {}.",
                counted(more, "setting"),
                uneven.len() - more
            ));
        }
        let changes = || rows.iter().filter_map(|row| Some(row.change(metric)?.mean));
        if let Some((least, most)) = changes().reduce(f64::min).zip(changes().reduce(f64::max)).filter(|_| best != 0) {
            let sign = if metric.prefer == Prefer::Less { 1.0 } else { -1.0 };
            let clearly = |sign: f64| {
                count(rows, &|row| {
                    row.change(metric).is_some_and(|change| sign * change.mean > change.ci95.unwrap_or(0.0))
                })
            };
            lines.push(format!(
                "Against the baseline, {}, it ranges from {least:+.1}% to {most:+.1}%: {}better in {} and worse in {}.",
                self.plan.name(0),
                if self.plan.trials > 1 { "beyond the 95% interval, " } else { "" },
                counted(clearly(-sign), "setting"),
                clearly(sign)
            ));
        }
        let others: Vec<_> = wins[1..]
            .iter()
            .filter(|other| other.1 > 0)
            .map(|(other, won, _)| format!("{} in {won}", self.plan.name(*other)))
            .collect();
        lines.extend((!others.is_empty()).then(|| format!("Also first: {}.", list(others))));
        lines
    }

    fn losses(&self) -> String {
        let lost = |row: &Row| {
            Some(row.mean(&Metric::TOTAL)?.mean - row.mean(&Metric::COMPLETED)?.mean).filter(|&lost| lost > 0.0)
        };
        let losers: Vec<_> =
            self.summary.iter().enumerate().filter_map(|(index, row)| Some((index, lost(row)?))).collect();
        let Some(&(worst, most)) = losers.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return "Every job completed in every run.".into();
        };
        let first = if losers.iter().any(|&(index, _)| self.summary[index].rank == 1) {
            "some ranked first"
        } else {
            "none ranked first"
        };
        format!(
            "Jobs were lost (failed, rejected or unfinished) in {} of {}, {first}: up to {} a run{}.",
            grouped(losers.len()),
            counted(self.summary.len(), "combination"),
            rounded(most),
            if losers.iter().filter(|loser| loser.1 == most).count() == 1 {
                format!(", under {}", self.name(worst))
            } else {
                String::new()
            }
        )
    }

    /// The combinations that differ from `best` only in their checkpoints, and itself.
    fn siblings(&self, best: usize) -> Vec<usize> {
        let others = |index| {
            let [scheduler, _, rest @ ..] = self.plan.combination(index).1.labels();
            (scheduler, rest)
        };
        (0..self.summary.len()).filter(|&index| others(index) == others(best)).collect()
    }

    /// What a combination's checkpoint policy comes to for a job on `nodes` nodes.
    fn interval(&self, index: usize) -> impl Fn(u32) -> Option<Time> {
        let (setting, policies): (_, &Policies) = self.plan.combination(index);
        let (world, workload) = (&setting.world, setting.world.jobs.draw(Trial::default()));
        move |nodes| {
            let scenario = world.scenario(&workload, Trial::default());
            let costs = world.checkpointing.costs(0, policies.storage.build(&scenario).total_overhead());
            let (platform, faults, node_mtbf) = (scenario.platform, &scenario.faults, world.checkpointing.mtbf);
            let whereabouts = Whereabouts::Count(nodes);
            policies.checkpoint.build(&scenario).interval(&Outlook {
                computing: Time::LIMIT,
                costs: &costs,
                whereabouts,
                platform,
                faults,
                node_mtbf,
            })
        }
    }

    fn intervals(&self, best: usize) -> Option<String> {
        let (setting, policies) = self.plan.combination(best);
        let platform = &setting.world.platform;
        // Where costs go by a job's size, its width alone does not give the interval.
        let interval = setting.world.checkpointing.bandwidth.is_none().then(|| self.interval(best))?;
        if interval(1)? == interval(2)? {
            return Some(format!("Checkpoint every job every {}.", interval(1)?));
        }
        let widest =
            setting.widest_job.div_ceil(platform.widest_node()).max(setting.most_nodes).min(platform.node_count());
        let widths = std::iter::successors(Some(1), |&nodes| (nodes < widest).then(|| widest.min(nodes * 4)));
        let parts: Option<Vec<_>> =
            widths.map(|nodes| Some(format!("{} on {}", interval(nodes)?, counted(nodes, "node")))).collect();
        // Waste goes as (x + 1/x) / 2 at x times the best interval.
        Some(format!(
            "To follow {}, checkpoint a job every {}. In Young's model, 0.73 to 1.37 times the best interval wastes within 5% of the least.",
            policies.checkpoint.label(),
            parts?.join(", ")
        ))
    }

    /// Which of the fixed intervals that were tried come within 5% of the best.
    fn near(&self, best: usize) -> Option<String> {
        let mean = |index: usize, metric| Some(self.summary[index].mean(metric)?.mean);
        let tried = |index: usize| {
            let choice = &self.plan.combination(index).1.checkpoint;
            let interval = choice.get(choice.params().find(|param| param.name == "interval")?).span;
            let gap = (mean(index, self.plan.rank_by)? / mean(best, self.plan.rank_by)? - 1.0).abs();
            (gap.is_finite() && mean(index, &Metric::COMPLETED) == mean(best, &Metric::COMPLETED))
                .then_some((interval, gap))
        };
        let tried: Vec<_> = self.siblings(best).into_iter().filter_map(tried).collect();
        let &(nearest, gap) = tried.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let near = || tried.iter().filter(|(_, gap)| *gap <= 0.05).map(|&(interval, _)| interval);
        Some(match near().min().zip(near().max()) {
            None => format!(
                "No fixed interval tried comes within 5% of the best; the nearest is {nearest}, {:.0}% off.",
                100.0 * gap
            ),
            Some((low, high)) if low == high => {
                format!("Of the fixed intervals tried, only {low} is within 5% of the best.")
            }
            Some((low, high)) if tried.iter().any(|(interval, gap)| (low..high).contains(interval) && *gap > 0.05) => {
                format!(
                    "Of the fixed intervals tried, these are within 5% of the best: {}.",
                    list(near().map(|interval| interval.to_string()).collect())
                )
            }
            Some((low, high)) => format!("Of the fixed intervals tried, {low} to {high} are within 5% of the best."),
        })
    }

    fn other_costs(&self, best: usize, threads: usize) -> Result<Option<String>> {
        let (setting, siblings) = (self.plan.combination(best).0, self.siblings(best));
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
            let holds = rows.iter().any(|(index, row)| **index == best && row.rivals_best);
            let winner = rows.iter().find(|(_, row)| row.rank == 1).map_or(best, |(index, _)| **index);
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
}

fn list(mut names: Vec<String>) -> String {
    if names.len() > NAMED + 1 {
        let more = names.split_off(NAMED).len();
        names.push(format!("and {} more", grouped(more)));
    }
    names.join("; ")
}
