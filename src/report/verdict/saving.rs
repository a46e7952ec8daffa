//! What a year of the best policies saves against today's practice.

use super::Verdict;
use super::bill::in_a_row;
use crate::model::{Metric, Time};
use crate::results::statistics::{Standing, Statistics, mean_of};
use crate::text::rounded;

const SAVED: [&Metric; 5] = [&Metric::WASTE, &Metric::GPU_WASTE, &Metric::COST, &Metric::ENERGY, &Metric::CARBON];

/// One metric, for the work that the baseline does in a year.
pub struct Yearly {
    pub metric: &'static Metric,
    pub baseline: f64,
    /// Negative where it takes more.
    pub saving: f64,
    pub margin: Option<f64>,
    pub standing: Standing,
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

    /// The combination at `index` against the plan's first. `None` if that takes no time.
    pub(super) fn yearly(&self, index: usize, statistics: &Statistics) -> Option<Vec<Yearly>> {
        let (runs, baseline) = (self.trials(index), self.trials(0));
        let times = Time::YEAR.secs() / mean_of(baseline, &Metric::MAKESPAN).filter(|&makespan| makespan > 0.0)?;
        let in_a_year = |metric: &'static Metric| {
            let difference = statistics.difference(runs, baseline, metric)?;
            Some(Yearly {
                metric,
                baseline: times * mean_of(baseline, metric)?,
                saving: -times * difference.mean,
                margin: difference.ci95.map(|margin| times * margin),
                standing: statistics.standing(runs, baseline, metric),
            })
        };
        let is_idle = |each: &Yearly| each.metric.is_of_gpus() && each.baseline == 0.0 && each.saving == 0.0;
        Some(SAVED.into_iter().filter_map(in_a_year).filter(|each| !is_idle(each)).collect())
    }
}

impl Yearly {
    /// The size of the saving: `120 ± 8 core-h`.
    pub fn amount(&self) -> String {
        let unit = self.metric.unit([self.saving].into_iter());
        let margin = self.margin.map(|margin| format!(" ± {}", rounded(margin / unit.size))).unwrap_or_default();
        let symbol = if unit.symbol.is_empty() { "in money" } else { unit.symbol };
        format!("{}{margin} {symbol}", rounded(self.saving.abs() / unit.size))
    }
}
