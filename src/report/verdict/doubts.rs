//! Where the first place rests on too few trials.

use super::Verdict;
use crate::model::Metric;
use crate::results::done;
use crate::results::statistics::{interruptions, mean_of};
use crate::text::counted;
use std::ops::Range;

/// A shortfall of this share of the jobs is worth a line, even if it may be chance.
const NOTABLE_SHORTFALL: f64 = 0.01;

impl Verdict<'_> {
    /// Where the first completes notably fewer jobs than another, though not beyond chance.
    pub(super) fn unproven_losses(&self) -> Option<String> {
        let completed = |index| mean_of(self.trials(index), &Metric::COMPLETED).unwrap_or(0.0);
        let shortfall = |group: Range<usize>| {
            let best = self.best(group.clone());
            let ranked = group.filter(|&index| self.summary[index].rank.is_some());
            let fullest = ranked.rev().max_by(|&a, &b| completed(a).total_cmp(&completed(b)))?;
            (completed(best) < (1.0 - NOTABLE_SHORTFALL) * completed(fullest)).then_some((best, fullest))
        };
        let cases: Vec<_> = self.plan.groups().filter_map(shortfall).collect();
        let &(best, fullest) = cases.first()?;
        let share = |index| done(Some(completed(index)), mean_of(self.trials(index), &Metric::TOTAL));
        Some(format!(
            "{} {} completes {} of the jobs, and {} {}, so their figures are for different jobs. Over {}, that could be chance; raise `trials`.",
            self.scope(cases.len()),
            self.name(best),
            share(best),
            self.name(fullest),
            share(fullest),
            counted(self.plan.trials, "trial")
        ))
    }

    /// Where the first has less protection than another, and hardly a failure put that to the test.
    pub(super) fn rare_failures(&self) -> Option<String> {
        let untested = self.plan.groups().filter(|group| self.is_untested(group.clone()));
        let cases: Vec<_> = untested.map(|group| self.best(group)).collect();
        let &best = cases.first().filter(|_| self.plan.trials > 1)?;
        Some(format!(
            "{} {} met {} in {}, too few to show whether more checkpoints or copies would pay; raise `trials`.",
            self.scope(cases.len()),
            self.name(best),
            counted(interruptions(self.trials(best)), "interruption"),
            counted(self.plan.trials, "trial")
        ))
    }

    pub(super) fn is_untested(&self, group: Range<usize>) -> bool {
        let best = self.best(group.clone());
        let statistics = self.statistics(group.clone());
        let mut ranked = group.filter(|&index| self.summary[index].rank.is_some());
        ranked.any(|other| statistics.may_be_lucky(self.trials(best), self.trials(other)))
    }

    /// Opens a sentence that gives the first of so many `cases`.
    fn scope(&self, cases: usize) -> String {
        match self.plan.groups().count() {
            1 => "But".into(),
            settings => format!("The first place is in doubt in {cases} of {settings} settings. In one,"),
        }
    }
}
