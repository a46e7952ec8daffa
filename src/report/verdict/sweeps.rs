//! What the verdict says of swept settings themselves.

use super::{Lines, Part, Verdict, list};
use crate::error::quoted;
use crate::experiment::{Cell, Setting};
use crate::model::Metric;
use crate::policy::scheduler::SPARES;
use crate::results::ranking::NEAR_PERCENT;
use crate::results::statistics::{Standing, Statistics};
use crate::text::{counted, grouped};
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
        let knee = |key: &str| {
            let value =
                self.plan.combination(self.knee(best, self.along_setting(key, best, &firsts)?)?).0.value(key)?;
            Some(format!("With {key} = {}, {title} is within 1% of the best.", spelled(value)))
        };
        lines.add(advice, self.plan.swept().into_iter().filter_map(knee));
        lines.add(advice, self.quicker_setting(best, &firsts));
    }

    /// Whether the sweep brings other jobs or another machine's failures, so that no setting is best.
    fn changes_traces(&self) -> bool {
        let is_of_jobs = |key: &str| key.starts_with("workload.") && key != "workload.min_nodes";
        self.plan.settings.len() > 1
            && self.plan.swept().into_iter().any(|key| Setting::names_a_trace(key) || is_of_jobs(key))
    }

    /// The `best`, or one like it with fewer nodes or spares that is within 1% of it, or cannot be told apart from it.
    pub(super) fn least_hardware(&self, best: usize, firsts: &[usize]) -> usize {
        let will_do = |&index: &usize| {
            self.figure(index).is_some()
                && self.summary[index].trials == self.summary[best].trials
                && (!self.is_behind(index, best, firsts)
                    || self.greatest_gap(index, best).is_some_and(|gap| gap <= NEAR_PERCENT))
        };
        let sizes = self.along_setting("platform.nodes", best, firsts).unwrap_or_default();
        let like = [(0.0, best)].into_iter().chain(sizes).chain(self.along_spares(best)).map(|(_, index)| index);
        let spares = |index: usize| self.plan.combination(index).1.scheduler.get(&SPARES);
        like.filter(will_do).min_by_key(|&index| (self.nodes(index), spares(index))).unwrap_or(best)
    }

    pub(super) fn nodes(&self, index: usize) -> u32 {
        self.plan.combination(index).0.world.platform.node_count()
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

    /// How few spares do about as well as the `best` combination, with its other policies.
    pub(super) fn knee_of_spares(&self, best: usize) -> Option<String> {
        let spares = self.plan.combination(self.knee(best, self.along_spares(best))?).1.scheduler.get(&SPARES);
        Some(format!("With {}, {} is within 1% of the best.", counted(spares, "spare"), self.title(self.rank_by)))
    }

    /// The combinations that differ from the `best` at most in their spares, each with their number.
    fn along_spares(&self, best: usize) -> Vec<(f64, usize)> {
        let policies = |index| self.plan.combination(index).1;
        let all_else =
            |index| (policies(index).scheduler.in_full_without(&SPARES), policies(index).labels()[1..].to_vec());
        let siblings = self.group_of(best).filter(|&index| all_else(index) == all_else(best));
        siblings.map(|index| (f64::from(policies(index).scheduler.get(&SPARES)), index)).collect()
    }

    /// The settings' winners, `firsts`, whose setting differs from that of the `best` at most in `key`; each with its value of `key`.
    fn along_setting(&self, key: &str, best: usize, firsts: &[usize]) -> Option<Vec<(f64, usize)>> {
        let value = |index, key| self.plan.combination(index).0.value(key);
        let swept = self.plan.swept();
        let is_sibling =
            |&&index: &&usize| swept.iter().all(|&other| other == key || value(index, other) == value(best, other));
        let along = firsts.iter().filter(is_sibling).map(|&index| Some((value(index, key)?.number()?, index)));
        along.collect()
    }

    /// `along` pairs each value of one swept number with its combination. Walks from the `best` towards the worse end,
    /// and gives the last combination that is surely near the best.
    /// `None` if that is the best itself, or if neither end is clearly behind.
    fn knee(&self, best: usize, mut along: Vec<(f64, usize)>) -> Option<usize> {
        along.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut along: Vec<usize> = along.into_iter().map(|(_, index)| index).collect();
        let gap = |index: usize| self.greatest_gap(index, best).unwrap_or(f64::INFINITY);
        if gap(*along.first()?) >= gap(*along.last()?) {
            along.reverse();
        }
        along.last().filter(|&&end| self.is_behind(end, best, &along))?;
        let from_best = along.into_iter().skip_while(|&index| index != best).skip(1);
        from_best.take_while(|&index| gap(index) <= NEAR_PERCENT).last()
    }

    /// The far end of the interval of its change from the `best`, in percent. `None` if it loses jobs, or chance is unmeasured.
    fn greatest_gap(&self, index: usize, best: usize) -> Option<f64> {
        self.figure(index).filter(|_| self.completed(index) >= self.completed(best))?;
        let change = self.statistics_with(index).change(self.trials(index), self.trials(best), self.rank_by)?;
        let margin = change.ci95.or((!self.plan.is_random()).then_some(0.0))?;
        Some(change.mean.abs() + margin)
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
    fn statistics_with(&self, index: usize) -> Statistics<'_> {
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
        Some(format!("The first setting: {}", self.wall_clock(best)?.replacen("Under", "under", 1)))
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

fn spelled(value: &Cell) -> String {
    if let Cell::Whole(whole) = value { grouped(whole) } else { value.to_string() }
}
