//! What a year of the best policies saves against today's practice.

use super::Verdict;
use super::bill::in_a_row;
use super::brief::YEARLY;
use crate::model::{Metric, Time};
use crate::results::statistics::{Standing, Statistics, mean_of};
use crate::text::rounded;

/// One metric, for the work that the baseline does in a year.
struct Yearly {
    metric: &'static Metric,
    /// Negative where it takes more.
    saving: f64,
    margin: Option<f64>,
    standing: Standing,
}

impl Verdict<'_> {
    /// For the first setting, where `--current` has made its baseline today's practice.
    pub(super) fn yearly_saving(&self) -> Option<String> {
        self.plan.current.as_ref()?;
        let group = self.plan.groups().next().filter(|group| group.len() > 1)?;
        if self.plan.combinations[0].policies != 0 {
            return Some(format!("Today's practice, {}, could not run.", self.plan.name(0)));
        }
        let best = self.best(group.clone());
        let statistics = self.statistics(group);
        let yearly = self.yearly(best, &statistics)?;
        let amounts = |verb: &str, standing| {
            let amounts: Vec<_> = yearly.iter().filter(|each| each.standing == standing).map(Yearly::amount).collect();
            (!amounts.is_empty()).then(|| format!("{verb} {}", in_a_row(&amounts)))
        };
        let changes = [amounts("saves", Standing::Better), amounts("takes a further", Standing::Worse)];
        let changes: Vec<String> = changes.into_iter().flatten().collect();

        let finding = if best == 0 {
            "no combination does better".into()
        } else if statistics.standing(self.trials(best), self.trials(0), &Metric::COMPLETED) == Standing::Better {
            format!("{} completes more jobs", self.name(best))
        } else if changes.is_empty() {
            format!("{} shows no clear saving in waste", self.name(best))
        } else {
            format!("{} {} a year at this load", self.name(best), changes.join(" but "))
        };
        let setting = if self.plan.groups().count() > 1 { " in the first setting" } else { "" };
        Some(format!("Against today's practice{setting}, {}: {finding}.", self.name(0)))
    }

    /// How the winner at `index` stands to the plan's first combination. Its lead on the ranked metric must allow for all
    /// that it was picked from. Once that lead is clear, any other metric is a single comparison.
    pub(super) fn against_first(&self, index: usize, metric: &Metric) -> Standing {
        let standing =
            |statistics: &Statistics, metric| statistics.standing(self.trials(index), self.trials(0), metric);
        let among_all = self.statistics(self.group_of(index)).among(self.plan.groups().count());
        if standing(&among_all, self.rank_by) == Standing::Better {
            standing(&self.statistics(index..index + 1), metric)
        } else {
            standing(&among_all, metric)
        }
    }

    /// The combination at `index` against the plan's first. `None` if that takes no time.
    fn yearly(&self, index: usize, statistics: &Statistics) -> Option<Vec<Yearly>> {
        let (runs, baseline) = (self.trials(index), self.trials(0));
        let times = Time::YEAR.secs() / mean_of(baseline, &Metric::MAKESPAN).filter(|&makespan| makespan > 0.0)?;
        let in_a_year = |metric: &'static Metric| {
            let difference = statistics.difference(runs, baseline, metric)?;
            Some(Yearly {
                metric,
                saving: -times * difference.mean,
                margin: difference.ci95.map(|margin| times * margin),
                standing: self.against_first(index, metric),
            })
        };
        Some(YEARLY.into_iter().filter_map(in_a_year).collect())
    }
}

impl Yearly {
    /// The size of the saving: `120 ± 8 core-h`.
    fn amount(&self) -> String {
        let unit = self.metric.unit([self.saving].into_iter());
        let margin = self.margin.map(|margin| format!(" ± {}", rounded(margin / unit.size))).unwrap_or_default();
        let symbol = if unit.symbol.is_empty() { "in money" } else { unit.symbol };
        format!("{}{margin} {symbol}", rounded(self.saving.abs() / unit.size))
    }
}
