//! The verdict of a search.

use super::{Lines, Part, Verdict, list};
use crate::experiment::tuning::{Choice, Constraint, Tuning};
use crate::model::{Metric, Prefer};
use crate::policy::{AxisId, combination_name};
use crate::results::statistics::{interruptions, mean_of};
use crate::results::tuning::{Answer, AsGood, Meets};
use crate::text::{counted, rounded};

/// A range that may be worse than this is not called about as good.
const ABOUT_PERCENT: f64 = 10.0;

impl Verdict<'_> {
    /// `None` unless the plan confirms one.
    pub(super) fn search(&self) -> Option<Search<'_>> {
        Some(Search { verdict: self, tuning: self.plan.tuning.as_ref()?, answer: self.answer? })
    }
}

pub(super) struct Search<'a> {
    verdict: &'a Verdict<'a>,
    tuning: &'a Tuning,
    answer: &'a Answer,
}

impl Search<'_> {
    pub fn tell(&self, lines: &mut Lines) {
        let answer = self.answer;
        lines.add(Part::Advice, [self.headline()]);
        if answer.meets.holds() {
            lines.add(Part::Sureness, self.constraints());
            lines.add(Part::Advice, self.beyond());
            lines.add(Part::Advice, answer.as_good.iter().map(|range| self.as_good(range)));
            lines.add(Part::Advice, self.other_branches());
            lines.add(Part::Sureness, self.ends());
            lines.add(Part::Sureness, self.doubts());
            lines.add(Part::Detail, self.verdict.bill(self.best_row()));
        }
        lines.add(Part::Sureness, [self.method()]);
    }

    /// In a few words.
    pub fn advice(&self) -> String {
        let answer = self.answer;
        match (answer.meets, answer.safe) {
            (meets, _) if meets.holds() && self.verdict.one_trial().is_some() => {
                format!("One trial cannot decide; {} leads", self.name(answer.best))
            }
            (meets, _) if meets.holds() && (self.met_few_failures() || self.verdict.compares_on_thin_log(0)) => {
                format!("Too few failures to decide; {} leads", self.name(answer.best))
            }
            (Meets::Surely, _) => self.verdict.recommend(&self.name(answer.best)),
            (Meets::Probably, Some(safe)) => {
                format!("{} may do, and {} surely does", self.name(answer.best), self.name(safe))
            }
            (Meets::Probably, None) => format!("{} may do", self.name(answer.best)),
            (Meets::ProbablyNot | Meets::SurelyNot, _) => "Nothing that was tried meets what was asked".into(),
        }
    }

    /// In the summary.
    pub fn best_row(&self) -> usize {
        self.tuning.rows[self.answer.best]
    }

    fn headline(&self) -> String {
        let goal = &self.tuning.goal;
        let best = self.answer.best;
        let constraints =
            goal.constraints.iter().map(|constraint| constraint.text.as_str()).collect::<Vec<_>>().join(" and ");
        if !self.answer.meets.holds() {
            return format!(
                "Nothing that was tried meets {constraints}. The nearest is {}, with {}.",
                self.name(best),
                self.constrained(best)
            );
        }
        let sought = match &goal.extreme {
            Some((key, Prefer::Less)) => format!("Least {key}"),
            Some((key, Prefer::More)) => format!("Greatest {key}"),
            None => format!("Best by {}", self.verdict.title(goal.metric)),
        };
        let such_that = if constraints.is_empty() { String::new() } else { format!(" such that {constraints}") };
        format!("{sought}{such_that}: {}, with {}.", self.name(best), self.figure(best, goal.metric))
    }

    fn constraints(&self) -> Option<String> {
        self.tuning.goal.constraints.first()?;
        let figures = self.constrained(self.answer.best);
        if self.answer.meets == Meets::Surely {
            let is_new = figures != self.figure(self.answer.best, self.tuning.goal.metric);
            return is_new.then(|| format!("It meets what was asked, with {figures}."));
        }
        let remedy = match self.answer.safe {
            Some(safe) => format!("To be sure, take {}, with {}.", self.name(safe), self.constrained(safe)),
            None => "Raise `trials` to settle it.".into(),
        };
        Some(format!("With {figures}, it may fall short of what was asked. {remedy}"))
    }

    fn beyond(&self) -> Option<String> {
        let next =
            self.answer.beyond.filter(|next| !self.answer.meeting.contains(next) || !self.verdict.plan.is_random())?;
        let completed = |finalist| mean_of(self.verdict.trials(self.tuning.rows[finalist]), &Metric::COMPLETED);
        let catch = if completed(next) < completed(self.answer.best) { ", and completes fewer jobs" } else { "" };
        Some(format!("One step further, {} has {}{catch}.", self.name(next), self.constrained(next)))
    }

    fn as_good(&self, AsGood { from, to, worse_by }: &AsGood) -> String {
        if from == to {
            return format!("No other {} that was confirmed is as good.", from.key);
        }
        let title = self.verdict.title(self.tuning.goal.metric);
        let sureness = if self.verdict.plan.is_random() { ", at 95%" } else { "" };
        let limit = worse_by.map(|percent| format!(": {title} is at most {percent:.1}% worse there{sureness}"));
        let opening = if worse_by.is_some_and(|percent| percent <= ABOUT_PERCENT) {
            "About as good is"
        } else {
            "These trials cannot rule out"
        };
        format!("{opening} {} from {} to {}{}.", from.key, from.text, to.text, limit.unwrap_or_default())
    }

    fn other_branches(&self) -> Vec<String> {
        let finalists = &self.tuning.record.finalists;
        let others =
            (0..finalists.len()).filter(|&other| finalists[other].branch != finalists[self.answer.best].branch);
        let (rivals, behind): (Vec<_>, Vec<_>) = others.partition(|other| self.answer.rivals.contains(other));
        let (behind, unfit): (Vec<_>, Vec<_>) =
            behind.into_iter().partition(|other| self.answer.meeting.contains(other));
        let line = |(opening, finalists): (&str, Vec<usize>)| {
            let each = finalists
                .iter()
                .map(|&other| format!("{}, with {}", self.name(other), self.figure(other, self.tuning.goal.metric)));
            (!finalists.is_empty()).then(|| format!("{opening}: {}.", list(each.collect())))
        };
        [("About as good too", rivals), ("Behind it", behind), ("Short of what was asked, at their nearest", unfit)]
            .into_iter()
            .filter_map(line)
            .collect()
    }

    fn ends(&self) -> impl Iterator<Item = String> {
        let choices = &self.tuning.record.finalists[self.answer.best].choices;
        let is_open = |choice: &&Choice| choice.is_end && choice.number != 0.0;
        choices
            .iter()
            .filter(is_open)
            .map(|choice| format!("{} is at an end of its range; a wider one may do better.", choice.key))
    }

    fn met_few_failures(&self) -> bool {
        let row = self.best_row();
        self.verdict.statistics(row..row + 1).met_few_failures(self.verdict.trials(row))
    }

    fn doubts(&self) -> Vec<String> {
        let plan = self.verdict.plan;
        let row = self.best_row();
        let runs = self.verdict.trials(row);
        let doubts = [
            self.verdict.one_trial(),
            self.met_few_failures().then(|| {
                format!(
                    "But it met {} in {}, too few to show what failures cost; raise `trials`.",
                    counted(interruptions(runs), "interruption"),
                    counted(plan.trials, "trial")
                )
            }),
        ];
        doubts.into_iter().flatten().collect()
    }

    fn method(&self) -> String {
        let record = &self.tuning.record;
        let plan = self.verdict.plan;
        let search = format!(
            "The search tried {} in {}.",
            counted(record.tried.len(), "candidate"),
            counted(record.runs(), "run")
        );
        if !plan.is_random() {
            return format!("{search} Nothing here is random, but a narrow dip between them would be missed.");
        }
        let overruled = match self.answer.best {
            0 => String::new(),
            _ => format!(" They overruled its own choice, {}.", self.name(0)),
        };
        format!(
            "{search} The figures, and their 95% intervals, are from {} of its {} that it did not use.{overruled}",
            counted(plan.trials, "further trial"),
            counted(record.finalists.len(), "finalist")
        )
    }

    /// Its values, and what it takes from each list.
    fn name(&self, finalist: usize) -> String {
        let plan = self.verdict.plan;
        let choices = &self.tuning.record.finalists[finalist].choices;
        let (setting, policies) = plan.combination(self.tuning.rows[finalist]);
        let varied = self.verdict.varied_axes();
        let of_policies = choices.iter().any(|choice| choice.key.starts_with("policies."));
        let axes: Vec<_> = if varied.is_empty() && of_policies {
            AxisId::all().filter(|axis| policies.label(*axis).contains('(')).collect()
        } else {
            varied
        };
        let spelled = |key: &str| match choices.iter().find(|choice| choice.key == key) {
            Some(choice) => Some(format!("{key} = {}", choice.text)),
            None => Some(format!("{key} = {}", setting.value(key)?)),
        };
        let settings = plan.swept().into_iter().filter_map(spelled);
        settings
            .chain((!axes.is_empty()).then(|| combination_name(policies.labels(), &axes)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn constrained(&self, finalist: usize) -> String {
        let figure = |constraint: &Constraint| self.figure(finalist, constraint.metric);
        self.tuning.goal.constraints.iter().map(figure).collect::<Vec<_>>().join(" and ")
    }

    /// `waste 12.3 ± 0.4 core-h`
    fn figure(&self, finalist: usize, metric: &Metric) -> String {
        let title = self.verdict.title(metric);
        let Some(estimate) = self.verdict.summary[self.tuning.rows[finalist]].mean(metric) else {
            return format!("no value for {title}");
        };
        let unit = metric.unit([estimate.mean].into_iter());
        let margin =
            estimate.ci95.filter(|&margin| margin > 0.0).map(|margin| format!(" ± {}", rounded(margin / unit.size)));
        format!("{title} {}{} {}", unit.finer_figure(estimate.mean), margin.unwrap_or_default(), unit.symbol)
            .trim_end()
            .into()
    }
}
