//! What the verdict says of swept settings themselves.

use super::{Verdict, list};
use crate::error::quoted;
use crate::experiment::Cell;
use crate::model::{Metric, Prefer};
use crate::policy::scheduler::SPARES;
use crate::results::statistics::{Standing, Statistics};
use crate::text::{counted, grouped};
use std::collections::HashMap;

/// A knee is where a figure comes within this share of the best.
const NEAR: f64 = 0.01;

/// The keys that bring other jobs or another machine's failures, among which no setting is best.
const OF_TRACES: [&str; 5] = ["workload.", "failures.file", "failures.system", "failures.preset", "load.file"];

impl Verdict<'_> {
    /// The best setting, each taken under its own best policies; and for each swept number, how little of it will do.
    pub(super) fn best_setting(&self) -> Vec<String> {
        let swept = self.plan.swept();
        let changes_traces =
            |key: &&str| *key != "workload.min_nodes" && OF_TRACES.iter().any(|start| key.starts_with(start));
        let firsts: Vec<usize> = self.plan.groups().map(|group| self.best(group)).collect();
        let Some(best) = self.best_among(&firsts).filter(|_| !swept.iter().any(changes_traces)) else {
            return Vec::new();
        };
        let others = || firsts.iter().copied().filter(|&index| index != best);
        let rivals: Vec<usize> = others().filter(|&other| !self.is_behind(other, best, &firsts)).collect();
        let change = self.statistics_with(best).change(self.trials(best), self.trials(firsts[0]), self.rank_by);
        let against = match change {
            _ if best == firsts[0] => "; it is the first setting".into(),
            Some(change) => format!(", {} against the first setting", change.percent()),
            None => String::new(),
        };
        let figure = self.figure(best).map_or("no value".into(), |figure| self.rank_by.say(figure));
        let mut lines = vec![format!(
            "Best setting by {}: {}, at {figure}{against}.",
            self.title(self.rank_by),
            self.setting_name(best)
        )];
        let names = list(rivals.iter().map(|&index| self.setting_name(index)).collect());
        lines.extend((!rivals.is_empty()).then(|| format!("These cannot be told apart from it: {names}.")));
        lines.extend(swept.iter().filter_map(|key| self.knee_of_setting(key, best, &firsts)));
        lines
    }

    /// How few spares do about as well as the `best` combination, with its other policies.
    pub(super) fn knee_of_spares(&self, best: usize) -> Option<String> {
        let policies = |index| self.plan.combination(index).1;
        let all_else =
            |index| (policies(index).scheduler.in_full_without(&SPARES), policies(index).labels()[1..].to_vec());
        let siblings = (0..self.summary.len()).filter(|&index| all_else(index) == all_else(best));
        let spares = |index| policies(index).scheduler.get(&SPARES);
        let knee = self.knee(best, siblings.map(|index| (f64::from(spares(index)), index)).collect())?;
        Some(format!("With {}, {} is within 1% of the best.", counted(spares(knee), "spare"), self.title(self.rank_by)))
    }

    fn knee_of_setting(&self, key: &str, best: usize, firsts: &[usize]) -> Option<String> {
        let value = |index, key| self.plan.combination(index).0.value(key);
        let swept = self.plan.swept();
        let is_sibling =
            |&&index: &&usize| swept.iter().all(|&other| other == key || value(index, other) == value(best, other));
        let along = firsts.iter().filter(is_sibling).map(|&index| Some((value(index, key)?.number()?, index)));
        let knee = self.knee(best, along.collect::<Option<_>>()?)?;
        Some(format!(
            "With {key} = {}, {} is within 1% of the best.",
            spelled(value(knee, key)?),
            self.title(self.rank_by)
        ))
    }

    /// Of combinations `along` one number: the furthest from the `best` towards the worse end, with all on the way near it.
    /// `None` if that is the best itself.
    fn knee(&self, best: usize, mut along: Vec<(f64, usize)>) -> Option<usize> {
        let top = self.figure(best)?;
        let gap = |&(_, index): &(f64, usize)| {
            let figure = self.figure(index).filter(|_| self.completed(index) >= self.completed(best));
            figure.map_or(f64::INFINITY, |figure| (figure - top).abs())
        };
        along.sort_by(|a, b| a.0.total_cmp(&b.0));
        if gap(along.first()?) >= gap(along.last()?) {
            along.reverse();
        }
        let from_best = along.iter().skip_while(|&&(_, index)| index != best).skip(1);
        from_best.take_while(|each| gap(each) <= NEAR * top.abs()).last().map(|&(_, index)| index)
    }

    /// The first with the best figure, of those that complete about as many jobs as any.
    fn best_among(&self, firsts: &[usize]) -> Option<usize> {
        let fullest = firsts.iter().copied().max_by(|&a, &b| self.completed(a).total_cmp(&self.completed(b)))?;
        let sign = if self.rank_by.prefer == Prefer::Less { 1.0 } else { -1.0 };
        let whole = firsts.iter().copied().filter(|&index| !self.is_worse(index, fullest, &Metric::COMPLETED, firsts));
        let figures = whole.filter_map(|index| Some((sign * self.figure(index)?, index)));
        figures.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    fn is_behind(&self, index: usize, best: usize, firsts: &[usize]) -> bool {
        [self.rank_by, &Metric::COMPLETED].into_iter().any(|metric| self.is_worse(index, best, metric, firsts))
    }

    /// Beyond chance, where any of the `firsts` might have been compared with any other.
    fn is_worse(&self, index: usize, other: usize, metric: &Metric, firsts: &[usize]) -> bool {
        let statistics = self.statistics_with(index).among(firsts.len() * (firsts.len() - 1) / 2);
        statistics.standing(self.trials(index), self.trials(other), metric) == Standing::Worse
    }

    /// For one comparison under the setting of the combination at `index`.
    fn statistics_with(&self, index: usize) -> Statistics<'_> {
        self.statistics(index..index + 1)
    }

    fn figure(&self, index: usize) -> Option<f64> {
        self.summary[index].rank.and(self.summary[index].mean(self.rank_by)).map(|estimate| estimate.mean)
    }

    fn completed(&self, index: usize) -> f64 {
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
