//! Where the first place rests on too few trials.

use super::{Verdict, list};
use crate::experiment::Setting;
use crate::model::Metric;
use crate::policy::AxisId;
use crate::results::done;
use crate::results::statistics::{has_less_protection, interruptions, mean_of};
use crate::scenario::Outages;
use crate::text::{counted, trials_text};
use std::ops::Range;

/// A shortfall of this share of the jobs is worth a line, even if it may be chance.
const NOTABLE_SHORTFALL: f64 = 0.01;

impl Verdict<'_> {
    /// Where the first completes notably fewer jobs than another, though not beyond chance.
    pub(super) fn unproven_losses(&self) -> Option<String> {
        let completed = |index| mean_of(self.trials(index), &Metric::COMPLETED).unwrap_or(0.0);
        let shortfall = |group: Range<usize>| {
            let best = self.best(group.clone());
            let went_on = |index: usize| self.summary[index].trials == self.summary[best].trials;
            let ranked = group.filter(|&index| self.summary[index].rank.is_some() && went_on(index));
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
            counted(self.trials(best).len(), "trial")
        ))
    }

    /// Where the first has less protection than another, and hardly a failure put that to the test.
    pub(super) fn rare_failures(&self) -> Option<String> {
        let untested = self.plan.groups().filter(|group| self.is_untested(group.clone()));
        let cases: Vec<_> = untested.map(|group| self.best(group)).collect();
        let &best = cases.first()?;
        if self.is_spared(best) {
            return Some(format!(
                "{} no failure hit a job under {}, so nothing shows whether more checkpoints or copies would pay.",
                self.scope(cases.len()),
                self.name(best)
            ));
        }
        if self.plan.trials == 1 {
            return None;
        }
        Some(format!(
            "{} {} met {} in {}, too few to show whether more checkpoints or copies would pay; {}.",
            self.scope(cases.len()),
            self.name(best),
            counted(interruptions(self.trials(best)), "interruption"),
            counted(self.trials(best).len(), "trial"),
            if self.has_thin_log(best) { "give a longer failure log" } else { "raise `trials`" }
        ))
    }

    /// Whether the failures are too few to advise the best of `group`: in its trials, or in the log that they come from.
    pub(super) fn lacks_failures(&self, group: Range<usize>) -> bool {
        self.compares_on_thin_log(group.start) || self.is_untested(group)
    }

    /// Whether checkpoints are compared, and this combination's failure log is too short for that.
    pub(super) fn compares_on_thin_log(&self, index: usize) -> bool {
        self.has_thin_log(index) && self.varied_axes().contains(&AxisId::Checkpoint)
    }

    fn has_thin_log(&self, index: usize) -> bool {
        self.plan.combination(index).0.world.outages.iter().any(Outages::is_thin_log)
    }

    fn is_untested(&self, group: Range<usize>) -> bool {
        let best = self.best(group.clone());
        let statistics = self.statistics(group.clone());
        let mut ranked = group.filter(|&index| self.summary[index].rank.is_some());
        let is_unproven = statistics.met_few_failures(self.trials(best)) || self.is_spared(best);
        is_unproven && ranked.any(|other| has_less_protection(self.trials(best), self.trials(other)))
    }

    /// Whether the setting has the same outages in every trial, and they all miss this combination's jobs.
    fn is_spared(&self, index: usize) -> bool {
        has_same_outages_in_every_trial(self.plan.combination(index).0) && interruptions(self.trials(index)) == 0.0
    }

    /// Whether checkpoints are compared under outages at fixed times, which an interval can fit by luck.
    pub(super) fn may_fit_the_failures(&self) -> bool {
        self.varied_axes().contains(&AxisId::Checkpoint) && self.plan.settings.iter().any(lets_an_interval_fit)
    }

    /// The combinations that had fewer trials than others.
    pub(super) fn stopped(&self) -> Vec<usize> {
        let most = self.summary.iter().map(|row| row.trials).max();
        (0..self.summary.len()).filter(|&index| Some(self.summary[index].trials) < most).collect()
    }

    pub(super) fn early_stops(&self) -> Option<String> {
        let stopped = self.stopped();
        let trials = trials_text(stopped.iter().map(|&index| self.summary[index].trials));
        let names = match self.plan.groups().count() {
            1 => format!(": {}", list(stopped.iter().map(|&index| self.name(index)).collect())),
            _ => String::new(),
        };
        (!stopped.is_empty())
            .then(|| format!("{} fell behind, and had only {trials}{names}.", counted(stopped.len(), "combination")))
    }

    /// Where no further sweep tries other costs.
    pub(super) fn assumed_cost(&self) -> Option<String> {
        let setting = self.plan.combination(0).0;
        let costs = setting.world.checkpointing;
        let saves = (0..self.summary.len()).any(|index| mean_of(self.trials(index), &Metric::CHECKPOINTS) > Some(0.0));
        let is_untried = self.plan.stopping.is_some() || self.plan.tuning.is_some();
        (is_untried && saves && setting.assumes("checkpointing.cost") && costs.bandwidth.is_none()).then(|| {
            format!("A checkpoint was assumed to take {}, and the answer may turn on that; state its cost.", costs.cost)
        })
    }

    /// Opens a sentence that gives the first of so many `cases`.
    fn scope(&self, cases: usize) -> String {
        match self.plan.groups().count() {
            1 => "But".into(),
            settings => format!("The first place is in doubt in {cases} of {settings} settings. In one,"),
        }
    }
}

fn has_same_outages_in_every_trial(setting: &Setting) -> bool {
    let outages = &setting.world.outages;
    !outages.is_empty() && !outages.iter().any(Outages::is_random)
}

/// Whether an interval can fit the setting's failures by luck.
/// It can if one source fails nodes at fixed times, or if every source has fixed times.
fn lets_an_interval_fit(setting: &Setting) -> bool {
    let outages = &setting.world.outages;
    let fails_nodes_on_time = outages.iter().any(|source| source.has_fixed_times() && source.fails_nodes());
    fails_nodes_on_time || (!outages.is_empty() && outages.iter().all(Outages::has_fixed_times))
}
