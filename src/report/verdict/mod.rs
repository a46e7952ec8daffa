//! The answer in a few plain lines.

mod bill;
mod brief;
mod checkpoints;
mod doubts;
mod knees;
mod saving;
mod settings;
mod sweeps;
mod trades;
mod tuning;
mod wall_clock;
mod year;

pub use checkpoints::AtOtherCost;

use super::validation::Agreement;
use crate::error::quoted;
use crate::experiment::{Plan, Topic};
use crate::model::{Figures, Metric};
use crate::policy::{AxisId, Policies};
use crate::results::brief::Brief;
use crate::results::overall::Record;
use crate::results::statistics::{Standing, Statistics, Student, Trials, trials_of};
use crate::results::tuning::Answer;
use crate::results::{Estimate, Partition, Row, Summaries, best};
use crate::text::{counted, grouped, rounded};
use std::cell::OnceCell;
use std::ops::Range;

const ONE_TRIAL: &str = "One trial cannot say whether the combinations really differ; raise `trials`.";
const CHAOS: &str = "With no `workload.jitter`, waits can differ by a tenth by chance alone.";
const FIXED_TIMES: &str = "The failures come at fixed times, which an interval can fit by luck, so the answer holds only for those. Random ones need a log with dates that repeats, or a distribution for `uptime`.";
/// How many combinations a line names.
const NAMED: usize = 4;

/// A sweep can repeat one caution for each of its settings.
const CAUTIONS: usize = 12;

/// How many partitions get a line.
const PARTITIONS: usize = 12;

/// Where the first page puts a line of the verdict.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Advice,
    Sureness,
    /// First among those on how sure it is.
    Caution,
    Record,
    /// Nowhere.
    Detail,
}

#[derive(Default)]
struct Lines(Vec<(Part, String)>);

impl Lines {
    fn add(&mut self, part: Part, lines: impl IntoIterator<Item = String>) {
        self.0.extend(lines.into_iter().map(|line| (part, line)));
    }
}

/// A sentence or two to a line, and the brief of them. `other_costs` is empty unless the checkpoint cost was assumed.
pub fn verdict(
    plan: &Plan,
    summaries: &Summaries,
    other_costs: &[AtOtherCost],
    agreement: Option<&Agreement>,
) -> (Vec<String>, Brief) {
    let Summaries { runs, whole: summary, partitions, overall, work_curves, answer } = summaries;
    let is_far_off = agreement.is_some_and(Agreement::is_far_off);
    let verdict = Verdict {
        plan,
        rank_by: plan.rank_by,
        runs,
        summary,
        answer: answer.as_ref(),
        student: Student::default(),
        is_far_off,
        has_arrivals: OnceCell::new(),
    };
    let mut lines = Lines::default();
    if let Some(search) = verdict.search() {
        search.tell(&mut lines);
    } else if summary.iter().all(|row| row.rank.is_none()) {
        lines.add(Part::Advice, ["Only bounds ran, which see the future; add a policy that a cluster can run.".into()]);
    } else if summary.len() == 1 {
        lines.add(Part::Advice, ["One combination of policies ran, so there is nothing to compare.".into()]);
        lines.add(Part::Advice, verdict.wall_clock("Under", 0));
        lines.add(Part::Detail, verdict.bill(0));
    } else if plan.groups().all(|group| group.len() == 1) {
        verdict.of_settings_alone(&mut lines);
    } else if summary.iter().all(|row| row.mean(&Metric::COMPLETED).is_none_or(|jobs| jobs.mean == 0.0)) {
        lines.add(Part::Advice, ["No job completed in any run, so there is nothing to compare.".into()]);
    } else if summary.iter().all(|row| row.mean(plan.rank_by).is_none()) {
        lines.add(Part::Advice, [format!("No run has a value for {}; choose another `rank_by`.", plan.rank_by.name)]);
    } else if plan.groups().count() > 1 {
        verdict.of_settings_and_policies(overall, &mut lines);
    } else {
        verdict.of_policies(partitions, other_costs, &mut lines);
    }
    // The record comes after the first line, and after any that say how sure that one is.
    let doubts = lines.0.iter().skip(1).take_while(|(part, _)| *part == Part::Sureness).count();
    let place = (1 + doubts).min(lines.0.len());
    lines.0.splice(place..place, agreement.map(|agreement| (Part::Record, agreement.for_verdict())));
    lines.add(Part::Sureness, verdict.may_fit_the_failures().then(|| FIXED_TIMES.into()));
    lines.add(Part::Sureness, verdict.early_stops());
    lines.add(Part::Sureness, verdict.assumed_cost());
    lines.0.splice(..0, verdict.yearly_saving().map(|saving| (Part::Advice, saving)));
    let loses_jobs =
        summary.iter().any(|row| row.mean(&Metric::COMPLETED) != row.mean(&Metric::TOTAL) && row.is_first());
    lines.add(if loses_jobs { Part::Sureness } else { Part::Detail }, [verdict.losses()]);
    let skipped =
        (!plan.skipped.is_empty()).then(|| format!("{} could not run.", counted(plan.skipped.len(), "combination")));
    lines.add(Part::Detail, skipped);
    lines.add(Part::Caution, verdict.cautions());
    let brief = verdict.brief(&lines.0, work_curves);
    (lines.0.into_iter().map(|(_, line)| line).collect(), brief)
}

struct Verdict<'a> {
    plan: &'a Plan,
    rank_by: &'static Metric,
    runs: &'a [Figures],
    summary: &'a [Row],
    answer: Option<&'a Answer>,
    student: Student,
    /// Whether the replay is far from the log's record.
    is_far_off: bool,
    /// See [`Verdict::stays_on`].
    has_arrivals: OnceCell<bool>,
}

impl Verdict<'_> {
    /// For a plan of one setting.
    fn of_policies(&self, partitions: &[Partition], other_costs: &[AtOtherCost], lines: &mut Lines) {
        let best = self.best(0..self.summary.len());
        lines.add(if self.plan.current.is_some() { Part::Detail } else { Part::Advice }, [self.winner(best)]);
        lines.add(Part::Sureness, self.unproven_losses());
        lines.add(Part::Sureness, self.rivals(best));
        lines.add(Part::Sureness, self.rare_failures());
        lines.add(Part::Advice, self.knee_of_spares(best));
        lines.add(Part::Detail, self.wall_clock("Under", best));
        lines.add(Part::Detail, self.bill(best));
        lines.add(Part::Advice, self.trades(best));
        lines.add(Part::Detail, partitions.iter().take(PARTITIONS).map(|partition| self.of_partition(partition)));
        let more = (partitions.len() > PARTITIONS).then(|| "The `partitions` table has the other partitions.".into());
        lines.add(Part::Detail, more);
        lines.add(Part::Advice, self.intervals(best));
        lines.add(Part::Advice, self.levels(best));
        lines.add(Part::Advice, self.near(best).filter(|_| !self.compares_on_thin_log(best)));
        lines.add(Part::Detail, self.bound(best));
        lines.add(Part::Sureness, self.other_costs(best, other_costs));
    }

    /// For a plan with one combination of policies.
    fn of_settings_alone(&self, lines: &mut Lines) {
        self.best_setting(lines);
        if lines.0.is_empty() {
            let settings = counted(self.summary.len(), "setting");
            lines.add(
                Part::Advice,
                [format!("One combination of policies ran, under {settings}; the table sets them side by side.")],
            );
        }
        lines.add(Part::Detail, self.in_first_setting());
        lines.add(Part::Advice, self.idle_keys());
        lines.add(Part::Sureness, self.one_trial());
        lines.add(Part::Sureness, self.is_chaotic().then(|| CHAOS.into()));
    }

    fn of_settings_and_policies(&self, overall: &[Record], lines: &mut Lines) {
        self.across_settings(overall, lines);
        self.best_setting(lines);
        lines.add(Part::Detail, self.in_first_setting());
        lines.add(Part::Advice, self.trades_across_settings());
        lines.add(Part::Sureness, self.unproven_losses());
        lines.add(Part::Sureness, self.rare_failures());
        lines.add(Part::Sureness, self.one_trial());
    }

    /// The axes on which the plan has more than one policy.
    fn varied_axes(&self) -> Vec<AxisId> {
        AxisId::varied(self.plan.policies.iter().map(Policies::labels))
    }

    /// Whether it rests on one course of events at a site, in which the least change can reorder the whole queue.
    fn is_chaotic(&self) -> bool {
        !self.plan.is_random() && self.plan.settings[0].world.platform.site.is_some()
    }

    fn one_trial(&self) -> Option<String> {
        (self.plan.trials == 1 && self.plan.is_random()).then(|| ONE_TRIAL.into())
    }

    /// The combinations that share the setting of the one at `index`.
    fn group_of(&self, index: usize) -> Range<usize> {
        self.plan.groups().find(|group| group.contains(&index)).unwrap_or(index..index + 1)
    }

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
        let verdict =
            Verdict { rank_by, runs, summary, student: Student::default(), has_arrivals: OnceCell::new(), ..*self };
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
            counted(self.trials(best).len(), "trial"),
            if self.plan.resamples_a_log() { " of this one failure log" } else { "" }
        );
        match (self.plan.trials, rivals.is_empty()) {
            _ if self.summary.iter().filter(|row| row.rank.is_some()).count() == 1 => None,
            (1, _) if self.plan.is_random() => Some(ONE_TRIAL.into()),
            (1, true) => None,
            (1, false) => Some(format!("Tied with it: {names}.")),
            (_, true) if self.stopped().len() + 1 == self.summary.len() => None,
            (_, true) => {
                let others = if self.stopped().is_empty() { "combination" } else { "that was not stopped" };
                Some(format!("{evidence}, every other {others} is clearly behind it on {}.", self.criteria()))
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
        let cautions = notes.take(CAUTIONS).map(|(_, caution)| caution.to_owned()).chain(self.outlasted_series());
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
