//! Which of the swept settings is best.

use super::{Lines, Part, Verdict, list};
use crate::error::quoted;
use crate::experiment::{Cell, KeyKind};
use crate::model::Metric;
use crate::results::statistics::{Standing, Statistics};
use crate::text::grouped;
use std::collections::HashMap;

impl Verdict<'_> {
    /// The best setting, each taken under its own best policies; and for each swept number, how little of it will do.
    pub(super) fn best_setting(&self, lines: &mut Lines) {
        let firsts: Vec<usize> = self.plan.groups().map(|group| self.best(group)).collect();
        let Some(best) = self.best_among(&firsts).filter(|_| !self.changes_traces()) else { return };
        let [advice, sureness] = if self.depends_on_setting() && self.plan.policies.len() > 1 {
            [Part::Detail; 2]
        } else {
            [Part::Advice, Part::Sureness]
        };
        let others = || firsts.iter().copied().filter(|&index| index != best);
        let rivals: Vec<usize> = others().filter(|&other| !self.is_behind(other, best, &firsts)).collect();
        let title = self.title(self.rank_by);
        let figure = self.figure(best).map_or("no value".into(), |figure| self.rank_by.say(figure));
        let policies =
            if self.summary.len() > firsts.len() { format!(" under {}", self.name(best)) } else { String::new() };
        let leader = format!("{}{policies}, at {figure}", self.setting_name(best));
        if rivals.len() == others().count() {
            lines.add(advice, [format!("No setting is clearly best by {title}. The first by its mean is {leader}.")]);
        } else {
            lines.add(
                advice,
                [format!("Best setting by {title}: {leader}{}.", self.against_first_setting(best, &firsts))],
            );
            let names = list(rivals.iter().map(|&index| self.setting_name(index)).collect());
            lines.add(sureness, (!rivals.is_empty()).then(|| format!("These cannot be told apart from it: {names}.")));
        }
        lines.add(advice, self.plan.swept().into_iter().filter_map(|key| self.knee_of_key(key, best, &firsts)));
        lines.add(advice, self.quicker_setting(best, &firsts));
    }

    /// Whether the sweep brings other jobs or another machine's failures, so that no setting is best.
    fn changes_traces(&self) -> bool {
        self.plan.settings.len() > 1
            && self.plan.swept().into_iter().any(|key| matches!(KeyKind::of(key), KeyKind::Trace | KeyKind::Jobs))
    }

    fn against_first_setting(&self, best: usize, firsts: &[usize]) -> String {
        let first = firsts[0];
        match self.statistics_with(best).change(self.trials(best), self.trials(first), self.rank_by) {
            _ if best == first => "; it is the first setting".into(),
            _ if self.is_worse(first, best, &Metric::COMPLETED, firsts) => {
                "; it completes more jobs than the first setting".into()
            }
            Some(change) if self.is_behind(first, best, firsts) => {
                format!(", {} against the first setting", change.percent())
            }
            _ => String::new(),
        }
    }

    /// The setting with the least turnaround, of those that are clearly quicker than the `best` and lose no more jobs.
    pub(super) fn quicker_setting(&self, best: usize, firsts: &[usize]) -> Option<String> {
        let metric = &Metric::TURNAROUND;
        let turnaround = |index: usize| Some(self.summary[index].mean(metric)?.mean);
        let is_quicker = |&index: &usize| {
            self.is_worse(best, index, metric, firsts) && !self.is_worse(index, best, &Metric::COMPLETED, firsts)
        };
        let quicker = firsts.iter().copied().filter(is_quicker).filter_map(|index| Some((turnaround(index)?, index)));
        let (least, quickest) = quicker.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let (least, own) = metric.say_apart(least, turnaround(best)?);
        Some(format!(
            "But {} is clearly less with {}: {least} against {own}.",
            self.title(metric),
            self.setting_name(quickest)
        ))
    }

    /// The first with the best figure, of those that complete about as many jobs as any.
    pub(super) fn best_among(&self, firsts: &[usize]) -> Option<usize> {
        let fullest = firsts.iter().copied().max_by(|&a, &b| self.completed(a).total_cmp(&self.completed(b)))?;
        let whole = firsts.iter().copied().filter(|&index| !self.is_worse(index, fullest, &Metric::COMPLETED, firsts));
        let figures = whole.filter_map(|index| Some((self.rank_by.prefer.sign() * self.figure(index)?, index)));
        figures.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    pub(super) fn is_behind(&self, index: usize, best: usize, firsts: &[usize]) -> bool {
        [self.rank_by, &Metric::COMPLETED].into_iter().any(|metric| self.is_worse(index, best, metric, firsts))
    }

    /// Whether `index` is clearly worse than `other`, allowing for every pair among the `firsts`, the settings' winners.
    fn is_worse(&self, index: usize, other: usize, metric: &Metric, firsts: &[usize]) -> bool {
        let statistics = self.statistics_with(index).among((firsts.len() * (firsts.len() - 1) / 2).max(1));
        statistics.standing(self.trials(index), self.trials(other), metric) == Standing::Worse
    }

    /// For one comparison under the setting of the combination at `index`.
    pub(super) fn statistics_with(&self, index: usize) -> Statistics<'_> {
        self.statistics(index..index + 1)
    }

    pub(super) fn figure(&self, index: usize) -> Option<f64> {
        self.summary[index].rank.and(self.summary[index].mean(self.rank_by)).map(|estimate| estimate.mean)
    }

    pub(super) fn completed(&self, index: usize) -> f64 {
        self.summary[index].mean(&Metric::COMPLETED).map_or(0.0, |jobs| jobs.mean)
    }

    fn setting_name(&self, index: usize) -> String {
        let setting = self.plan.combination(index).0;
        let pairs =
            self.plan.swept().into_iter().filter_map(|key| Some(format!("{key} = {}", spelled(setting.value(key)?))));
        pairs.collect::<Vec<_>>().join(", ")
    }

    /// Where the time went under the best of the first setting.
    pub(super) fn in_first_setting(&self) -> Option<String> {
        let best = self.best(self.plan.groups().next()?);
        self.wall_clock("The first setting: under", best)
    }

    /// With one combination in each setting: the swept keys that changed no figure.
    pub(super) fn idle_keys(&self) -> Option<String> {
        let swept = self.plan.swept();
        let is_idle = |key: &&str| {
            let mut known = HashMap::new();
            (0..self.summary.len()).all(|index| {
                let setting = self.plan.combination(index).0;
                let others = swept.iter().filter(|other| *other != key);
                let others: Vec<_> = others.map(|other| setting.value(other).map(Cell::to_string)).collect();
                let figures =
                    |index: usize| self.trials(index).iter().flat_map(|run| run.0.iter().map(|value| value.to_bits()));
                figures(*known.entry(others).or_insert(index)).eq(figures(index))
            })
        };
        let idle: Vec<_> = swept.iter().copied().filter(is_idle).map(quoted).collect();
        (!idle.is_empty()).then(|| format!("The values tried made no difference for {}.", list(idle)))
    }
}

pub fn spelled(value: &Cell) -> String {
    if let Cell::Whole(whole) = value { grouped(whole) } else { value.to_string() }
}
