//! What a year of the best policies saves against today's practice.

use super::Verdict;
use super::bill::in_a_row;
use super::year::YEARLY;
use crate::model::Metric;
use crate::results::statistics::Standing;
use crate::results::{Estimate, Swept, SweptAxis};
use crate::text::rounded;

impl Verdict<'_> {
    /// For the first setting, where `--current` has made its baseline today's practice.
    pub(super) fn yearly_saving(&self) -> Option<String> {
        self.plan.current.as_ref()?;
        let group = self.plan.groups().next().filter(|group| group.len() > 1)?;
        if self.plan.combinations[0].policies != 0 {
            return Some(format!("Today's practice, {}, could not run.", self.plan.name(0)));
        }
        let best = self.best(group);
        let amounts = |verb: &str, standing| {
            let of = |metric| {
                self.change(best, metric)
                    .filter(|change| change.standing == standing)
                    .map(|change| amount(metric, change.difference))
            };
            let amounts: Vec<_> = YEARLY.into_iter().filter_map(of).collect();
            (!amounts.is_empty()).then(|| format!("{verb} {}", in_a_row(&amounts)))
        };
        let changes = [amounts("saves", Standing::Better), amounts("takes a further", Standing::Worse)];
        let changes: Vec<String> = changes.into_iter().flatten().collect();

        let finding = if best == 0 {
            "no combination does better".into()
        } else if self.compares_on_thin_log(best) {
            format!("{} leads, but the failure log holds too little to say what it saves", self.name(best))
        } else if self.does_other_work(best) {
            format!(
                "{} completes {} jobs",
                self.name(best),
                if self.completed(best) > self.completed(0) { "more" } else { "fewer" }
            )
        } else if changes.is_empty() {
            format!("{} shows no clear saving in waste", self.name(best))
        } else {
            format!("{} {} a year at this load", self.name(best), changes.join(" but "))
        };
        let setting = SweptAxis::name(&SweptAxis::all(&Swept::all(self.plan)), self.plan.combinations[0].setting);
        let setting = if setting.is_empty() { setting } else { format!(", with {setting}") };
        Some(format!("Against today's practice, {}{setting}: {finding}.", self.name(0)))
    }
}

/// The size of a `difference`: `120 ± 8 core-h`.
fn amount(metric: &Metric, difference: Estimate) -> String {
    let unit = metric.unit([difference.mean].into_iter());
    let margin = difference.ci95.map(|margin| format!(" ± {}", rounded(margin / unit.size))).unwrap_or_default();
    let symbol = if unit.symbol.is_empty() { "in money" } else { unit.symbol };
    format!("{}{margin} {symbol}", rounded(difference.mean.abs() / unit.size))
}
