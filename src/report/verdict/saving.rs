//! What a year of the best policies saves against today's practice.

use super::Verdict;
use crate::model::{Metric, Time};
use crate::results::statistics::{Standing, mean_of};
use crate::text::rounded;

impl Verdict<'_> {
    /// For the first setting, where `--current` has made its baseline today's practice.
    pub(super) fn yearly_saving(&self) -> Option<String> {
        self.plan.current.as_ref()?;
        let group = self.plan.groups().next().filter(|group| group.len() > 1)?;
        if self.plan.combinations[0].policies != 0 {
            return Some(format!("Today's practice, {}, could not run.", self.plan.name(0)));
        }
        let best = self.best(group.clone());
        let (runs, today) = (self.trials(best), self.trials(0));
        let statistics = self.statistics(group);
        let standing = |metric| statistics.standing(runs, today, metric);
        let is_on_gpus = mean_of(today, &Metric::GPU_WASTE).is_some_and(|waste| waste > 0.0);
        let wastes = [Some(&Metric::WASTE), is_on_gpus.then_some(&Metric::GPU_WASTE)];
        let times = Time::YEAR.secs() / mean_of(today, &Metric::MAKESPAN).filter(|&makespan| makespan > 0.0)?;
        let in_a_year = |metric: &'static Metric| {
            let difference = statistics.difference(runs, today, metric)?;
            let amount = difference.mean.abs() * times;
            let unit = metric.unit([amount].into_iter());
            let margin = difference.ci95.map(|margin| format!(" ± {}", rounded(margin * times / unit.size)));
            let amount = format!("{}{} {}", rounded(amount / unit.size), margin.unwrap_or_default(), unit.symbol);
            match standing(metric) {
                Standing::Better => Some(format!("saves {amount}")),
                Standing::Worse => Some(format!("wastes {amount} more")),
                Standing::Unclear => None,
            }
        };
        let changes: Vec<String> = wastes.into_iter().flatten().filter_map(in_a_year).collect();

        let finding = if best == 0 {
            "no combination does better".into()
        } else if standing(&Metric::COMPLETED) == Standing::Better {
            format!("{} completes more jobs", self.name(best))
        } else if changes.is_empty() {
            format!("{} shows no clear saving in waste", self.name(best))
        } else {
            format!("{} {} a year at this load", self.name(best), changes.join(" and "))
        };
        let setting = if self.plan.groups().count() > 1 { " in the first setting" } else { "" };
        Some(format!("Against today's practice{setting}, {}: {finding}.", self.name(0)))
    }
}
