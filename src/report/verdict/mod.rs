//! The answer in a few plain lines.

mod bill;
mod checkpoints;
mod doubts;
mod saving;
mod settings;
mod sweeps;
mod trades;
mod tuning;
mod wall_clock;

pub use checkpoints::AtOtherCost;

use super::validation::Agreement;
use crate::error::quoted;
use crate::experiment::{Plan, Topic};
use crate::model::{Figures, Metric};
use crate::results::statistics::{Standing, Statistics, Student, Trials, trials_of};
use crate::results::tuning::Answer;
use crate::results::{Estimate, Partition, Row, Summaries, best};
use crate::text::{counted, grouped, rounded};
use std::ops::Range;

const ONE_TRIAL: &str = "One trial cannot say whether the combinations really differ; raise `trials`.";
const CHAOS: &str =
    "In one trial, waits can differ by a tenth by chance alone; set `workload.jitter = 0.01` for intervals.";
/// How many combinations a line names.
const NAMED: usize = 4;

/// How many partitions get a line.
const PARTITIONS: usize = 12;

/// A sentence or two to a line. `other_costs` is empty unless the checkpoint cost was assumed.
pub fn verdict(
    plan: &Plan,
    summaries: &Summaries,
    other_costs: &[AtOtherCost],
    agreement: Option<&Agreement>,
) -> Vec<String> {
    let Summaries { runs, whole: summary, partitions, overall } = summaries;
    let is_far_off = agreement.is_some_and(Agreement::is_far_off);
    let verdict = Verdict { plan, rank_by: plan.rank_by, runs, summary, student: Student::default(), is_far_off };
    let mut lines = Vec::new();
    if let Some(tuning) = &plan.tuning {
        lines.extend(verdict.of_search(tuning, &Answer::new(plan, tuning, runs)));
    } else if summary.iter().all(|row| row.rank.is_none()) {
        lines.push("Only bounds ran, which see the future; add a policy that a cluster can run.".into());
    } else if summary.len() == 1 {
        lines.push("One combination of policies ran, so there is nothing to compare.".into());
        lines.extend(verdict.wall_clock(0));
        lines.extend(verdict.bill(0));
    } else if plan.groups().all(|group| group.len() == 1) {
        lines.extend(verdict.best_setting());
        let settings = counted(summary.len(), "setting");
        lines.extend(
            lines.is_empty().then(|| {
                format!("One combination of policies ran, under {settings}; the table sets them side by side.")
            }),
        );
        lines.extend(verdict.in_first_setting());
        lines.extend(verdict.idle_keys());
        lines.extend((plan.trials == 1 && plan.is_random()).then(|| ONE_TRIAL.into()));
        lines.extend((plan.trials == 1 && plan.settings[0].world.platform.site.is_some()).then(|| CHAOS.into()));
    } else if summary.iter().all(|row| row.mean(&Metric::COMPLETED).is_none_or(|jobs| jobs.mean == 0.0)) {
        lines.push("No job completed in any run, so there is nothing to compare.".into());
    } else if summary.iter().all(|row| row.mean(plan.rank_by).is_none()) {
        lines.push(format!("No run has a value for {}; choose another `rank_by`.", plan.rank_by.name));
    } else if plan.groups().count() > 1 {
        lines.extend(verdict.across_settings(overall));
        lines.extend(verdict.best_setting());
        lines.extend(verdict.in_first_setting());
        lines.extend(verdict.trades_across_settings());
        lines.extend(verdict.unproven_losses());
        lines.extend(verdict.rare_failures());
        lines.extend((plan.trials == 1 && plan.is_random()).then(|| ONE_TRIAL.into()));
    } else {
        let best = verdict.best(0..summary.len());
        lines.push(verdict.winner(best));
        lines.extend(verdict.unproven_losses());
        lines.extend(verdict.rivals(best));
        lines.extend(verdict.rare_failures());
        lines.extend(verdict.knee_of_spares(best));
        lines.extend(verdict.wall_clock(best));
        lines.extend(verdict.bill(best));
        lines.extend(verdict.trades(best));
        lines.extend(partitions.iter().take(PARTITIONS).map(|partition| verdict.of_partition(partition)));
        lines
            .extend((partitions.len() > PARTITIONS).then(|| "The `partitions` table has the other partitions.".into()));
        lines.extend(verdict.intervals(best));
        lines.extend(verdict.levels(best));
        lines.extend(verdict.near(best));
        lines.extend(verdict.bound(best));
        lines.extend(verdict.other_costs(best, other_costs));
    }
    lines.splice(1.min(lines.len())..1.min(lines.len()), agreement.map(Agreement::for_verdict));
    lines.splice(..0, verdict.yearly_saving());
    lines.push(verdict.losses());
    lines.extend(
        (!plan.skipped.is_empty()).then(|| format!("{} could not run.", counted(plan.skipped.len(), "combination"))),
    );
    lines.extend(verdict.cautions());
    lines
}

struct Verdict<'a> {
    plan: &'a Plan,
    rank_by: &'static Metric,
    runs: &'a [Figures],
    summary: &'a [Row],
    student: Student,
    /// Whether the replay is far from the log's record.
    is_far_off: bool,
}

impl Verdict<'_> {
    fn statistics(&self, group: Range<usize>) -> Statistics<'_> {
        Statistics::of(self.plan, self.runs, group, &self.student)
    }

    fn trials(&self, index: usize) -> Trials<'_> {
        trials_of(self.plan, self.runs, index)
    }

    fn best(&self, group: Range<usize>) -> usize {
        best(self.summary, group)
    }

    fn name(&self, index: usize) -> String {
        self.plan.name(self.plan.combinations[index].policies)
    }

    fn of_partition(&self, Partition { name, rank_by, runs, summary }: &Partition) -> String {
        let verdict = Verdict { rank_by, runs, summary, student: Student::default(), ..*self };
        let best = verdict.best(0..summary.len());
        let heading =
            if name.is_empty() { "Jobs of no partition".into() } else { format!("Partition {}", quoted(name)) };
        if summary.iter().all(|row| row.mean(&Metric::COMPLETED).is_none_or(|jobs| jobs.mean == 0.0)) {
            return format!("{heading}. No job completed in any run, so there is nothing to compare.");
        }
        let findings = [Some(verdict.winner(best)), verdict.rivals(best), verdict.rare_failures()];
        format!("{heading}. {}", findings.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// Where the replay is far from the record, its waits are not to pass for the site's.
    fn title(&self, metric: &Metric) -> String {
        let has_waits = ["turnaround_", "wait_", "slowdown_"].iter().any(|start| metric.name.starts_with(start));
        metric.title() + if self.is_far_off && has_waits { " in the model" } else { "" }
    }

    fn winner(&self, best: usize) -> String {
        let metric = self.rank_by;
        let row = &self.summary[best];
        let figure = row.mean(metric).map_or("no value".into(), |estimate| metric.say(estimate.mean));
        let statistics = self.statistics(0..self.summary.len());
        let saves_jobs = statistics.standing(self.trials(best), self.trials(0), &Metric::COMPLETED) == Standing::Better;
        let against = match row.change(metric) {
            _ if best == 0 => "; it is the baseline".into(),
            _ if saves_jobs => format!("; it completes more jobs than the baseline, {}", self.name(0)),
            Some(Estimate { mean: 0.0, .. }) => format!(", the same as the baseline, {}", self.name(0)),
            Some(Estimate { mean, ci95 }) => format!(
                ", {:.1}% {} than the baseline, {}{}",
                mean.abs(),
                if mean < 0.0 { "less" } else { "more" },
                self.name(0),
                ci95.map(|margin| format!(" (±{margin:.1} points, at 95%)")).unwrap_or_default()
            ),
            None => String::new(),
        };
        format!("Best by {}: {}, at {figure}{against}.", self.title(metric), self.name(best))
    }

    fn rivals(&self, best: usize) -> Option<String> {
        let mut rivals: Vec<_> =
            (0..self.summary.len()).filter(|&index| index != best && self.summary[index].rivals_best).collect();
        rivals.sort_by_key(|&index| self.summary[index].rank);
        let names = list(rivals.iter().map(|&index| self.name(index)).collect());
        let evidence = format!(
            "Over {}{}",
            counted(self.plan.trials, "trial"),
            if self.plan.resamples_a_log() { " of this one failure log" } else { "" }
        );
        match (self.plan.trials, rivals.is_empty()) {
            _ if self.summary.iter().filter(|row| row.rank.is_some()).count() == 1 => None,
            (1, _) if self.plan.is_random() => Some(ONE_TRIAL.into()),
            (1, true) => None,
            (1, false) => Some(format!("Tied with it: {names}.")),
            (_, true) => {
                Some(format!("{evidence}, every other combination is clearly behind it on {}.", self.criteria()))
            }
            (_, false) => Some(format!("{evidence}, these cannot be told apart from it: {names}.")),
        }
    }

    /// What the ranks went by.
    fn criteria(&self) -> String {
        let title = self.title(self.rank_by);
        let has_losers = self.rank_by.name != Metric::COMPLETED.name && self.summary.iter().any(|row| row.loses_jobs);
        if has_losers { format!("{title} or on jobs completed") } else { title }
    }

    fn cautions(&self) -> Vec<String> {
        let notes = self.plan.notes.lines().into_iter().filter(|(topic, _)| *topic == Topic::Caution);
        let cautions = notes.take(NAMED).map(|(_, caution)| caution.to_owned()).chain(self.outlasted_series());
        cautions.map(|caution| format!("Caution: {caution}.")).collect()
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
        let first = if self.plan.groups().all(|group| group.len() == 1) && self.summary.len() > 1 {
            "whose other figures leave them out"
        } else if losers.iter().any(|&(index, _)| self.summary[index].is_first()) {
            "some ranked first"
        } else {
            "none ranked first"
        };
        format!(
            "Jobs were lost (failed, rejected or unfinished) in {} of {}, {first}: up to {} a run{}. {}",
            grouped(losers.len()),
            counted(self.summary.len(), "combination"),
            rounded(most),
            if losers.iter().filter(|loser| loser.1 == most).count() == 1 {
                format!(", under {}", self.name(worst))
            } else {
                String::new()
            },
            self.cause_of_losses(worst)
        )
    }
}

fn list(mut names: Vec<String>) -> String {
    if names.len() > NAMED + 1 {
        let more = names.split_off(NAMED).len();
        names.push(format!("and {} more", grouped(more)));
    }
    names.join("; ")
}
