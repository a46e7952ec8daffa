//! What the winner gives up: the main metrics on which another combination is clearly better.

use super::Verdict;
use crate::model::Metric;
use crate::results::ranking::merit;
use crate::results::statistics::{Standing, Statistics, mean_of, paired};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

const TRADED: [&Metric; 5] =
    [&Metric::WASTE, &Metric::TURNAROUND, &Metric::MAKESPAN, &Metric::COMPLETED, &Metric::COST];

impl Verdict<'_> {
    /// A line for each trade, in a plan of one setting.
    pub(super) fn trades(&self, best: usize) -> Vec<String> {
        let all = 0..self.summary.len();
        let statistics = self.statistics(all.clone());
        let trade = |metric: &Metric| {
            let contenders = self.best_first(all.clone(), best, metric);
            let other = self.clearly_better(&statistics, &contenders, best, metric)?;
            let [ours, theirs] = paired(self.trials(best), self.trials(other)).map(|runs| mean_of(runs, metric));
            let (ours, theirs) = (ours?, theirs?);
            // The few trials of one that was stopped cannot show where it stands.
            let leader = if !self.stopped().is_empty() {
                String::new()
            } else if other == contenders[0] {
                ", which is best there".into()
            } else {
                format!("; best there, though less surely, is {}", self.name(contenders[0]))
            };
            let name = self.name(other);
            let (ours, theirs) = metric.say_apart(ours, theirs);
            let catch = if self.completes_fewer(other, best) { " (with fewer jobs completed)" } else { "" };
            Some(format!(
                "It is clearly worse on {}: {ours}, against {theirs}{catch} under {name}{leader}.",
                self.title(metric)
            ))
        };
        TRADED.into_iter().filter_map(trade).collect()
    }

    /// Whether the one at `index` completed fewer jobs than `best`, even by a gap that could be chance.
    fn completes_fewer(&self, index: usize, best: usize) -> bool {
        let [own, bests] = paired(self.trials(index), self.trials(best)).map(|runs| mean_of(runs, &Metric::COMPLETED));
        own < bests
    }

    /// A line for each metric that the winner of any setting trades away.
    pub(super) fn trades_across_settings(&self) -> Vec<String> {
        // For each metric, the combination that is clearly better, from each setting that has one.
        let mut betters = TRADED.map(|_| Vec::new());
        let settings = self.plan.groups().count();
        for group in self.plan.groups() {
            let statistics = self.statistics(group.clone()).among(settings);
            let best = self.best(group.clone());
            for (metric, betters) in TRADED.into_iter().zip(&mut betters) {
                let contenders = self.best_first(group.clone(), best, metric);
                betters.extend(self.clearly_better(&statistics, &contenders, best, metric));
            }
        }
        let line = |(metric, betters): (&Metric, Vec<usize>)| {
            let mut tally = BTreeMap::<usize, Vec<usize>>::new();
            for &index in &betters {
                tally.entry(self.plan.combinations[index].policies).or_default().push(index);
            }
            let (&commonest, rows) = tally.iter().min_by_key(|(_, rows)| Reverse(rows.len()))?;
            let completes_fewer = |&&index: &&usize| self.completes_fewer(index, self.best(self.group_of(index)));
            let catch = match rows.iter().filter(completes_fewer).count() {
                0 => String::new(),
                count => format!(", with fewer jobs completed in {count}"),
            };
            Some(format!(
                "In {} of {settings} settings, the first is clearly worse on {}; {} there is {}{}{catch}.",
                betters.len(),
                self.title(metric),
                if self.stopped().is_empty() { "best" } else { "better" },
                if tally.len() > 1 { "most often " } else { "" },
                self.plan.name(commonest)
            ))
        };
        TRADED.into_iter().zip(betters).filter_map(line).collect()
    }

    /// The combinations of `group` that a cluster can run, in order of `metric` and then of rank. Each goes by
    /// its gap from the `best` in the trials that it had.
    fn best_first(&self, group: Range<usize>, best: usize, metric: &Metric) -> Vec<usize> {
        let gap = |index: usize| {
            let [own, of_best] = paired(self.trials(index), self.trials(best)).map(|runs| merit(runs, metric));
            if of_best.is_finite() { own - of_best } else { own }
        };
        let ranked = group.filter_map(|index| Some((gap(index), self.summary[index].rank?, index)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        ranked.into_iter().map(|(.., index)| index).collect()
    }

    /// The first of `contenders` that is clearly better than `best`.
    fn clearly_better(
        &self,
        statistics: &Statistics,
        contenders: &[usize],
        best: usize,
        metric: &Metric,
    ) -> Option<usize> {
        let mut ahead = contenders.iter().copied().take_while(|&other| other != best);
        let standing = |other: usize| statistics.fair_standing(self.trials(other), self.trials(best), metric);
        ahead.find(|&other| standing(other) == Standing::Better)
    }
}
