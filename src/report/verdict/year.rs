//! One combination against the plan's first, for a year of the first's work.

use super::Verdict;
use crate::model::{Bill, Figures, Metric, Seconds, Time, Trial};
use crate::results::Estimate;
use crate::results::statistics::{Standing, Statistics, mean_of};
use crate::scenario::World;

/// These are given for a year, and any others for a run.
pub const YEARLY: [&Metric; 5] = [&Metric::WASTE, &Metric::GPU_WASTE, &Metric::COST, &Metric::ENERGY, &Metric::CARBON];

pub struct Change {
    /// The first combination's mean.
    pub before: f64,
    pub difference: Estimate,
    pub standing: Standing,
}

impl Verdict<'_> {
    /// For the winner at `index`. `None` if either has no value, or the first takes no time.
    pub(super) fn change(&self, index: usize, metric: &Metric) -> Option<Change> {
        let baseline = self.trials(0);
        let is_yearly = YEARLY.iter().any(|yearly| yearly.name == metric.name);
        let makespan = mean_of(baseline, &Metric::MAKESPAN).filter(|&makespan| makespan > 0.0);
        let times = if is_yearly { Time::YEAR.secs() / makespan? } else { 1.0 };
        let world = &self.plan.combination(index).0.world;
        let mut runs = self.trials(index).to_vec();
        if self.stays_on() {
            runs.iter_mut().zip(baseline).for_each(|(run, base)| _ = charge_until_base_ends(run, base, world));
        }

        // The winner was picked from many, so its lead must pass the stricter test for many comparisons.
        // If it does, the pick was not luck, and each other metric needs only the test for one.
        let among_all = self.statistics(self.group_of(index)).among(self.plan.groups().count());
        let standing = |statistics: &Statistics, metric| statistics.standing(&runs, baseline, metric);
        let leads = among_all.standing(self.trials(index), baseline, self.rank_by) == Standing::Better;
        let Estimate { mean, ci95 } = among_all.difference(&runs, baseline, metric)?;
        Some(Change {
            before: times * mean_of(baseline, metric)?,
            difference: Estimate { mean: times * mean, ci95: ci95.map(|margin| times * margin) },
            standing: if leads {
                standing(&self.statistics(index..index + 1), metric)
            } else {
                standing(&among_all, metric)
            },
        })
    }

    /// Whether jobs keep coming, so that a machine which catches up sooner is not switched off or handed back.
    pub(super) fn stays_on(&self) -> bool {
        *self.has_arrivals.get_or_init(|| {
            let workload = self.plan.settings[0].world.jobs.draw(Trial::default());
            workload.last_submit() > workload.first_submit()
        })
    }

    /// Whether the one at `index` completes clearly more or fewer jobs than the first, so that their totals are of different work.
    pub(super) fn does_other_work(&self, index: usize) -> bool {
        self.change(index, &Metric::COMPLETED).is_some_and(|change| change.standing != Standing::Unclear)
    }
}

/// Charges a `run` its nodes' rent and idle power for as long as the `base` run lasts.
fn charge_until_base_ends(run: &mut Figures, base: &Figures, world: &World) -> Option<()> {
    let figure = |metric: &Metric| run.get(metric.position()?);
    let makespan = figure(&Metric::MAKESPAN).filter(|&makespan| makespan > 0.0)?;
    let further = base.get(Metric::MAKESPAN.position()?)? / makespan - 1.0;
    let paid_for = Seconds {
        nodes: f64::from(world.platform.node_count()) * makespan,
        cores: figure(&Metric::USAGE)?,
        gpus: figure(Metric::named("useful_gpu_s")?).unwrap_or(0.0) + figure(&Metric::GPU_WASTE).unwrap_or(0.0),
    };
    let bill = Bill {
        energy_kwh: figure(&Metric::ENERGY),
        carbon_kg: figure(&Metric::CARBON),
        cost: figure(&Metric::COST),
        ..Bill::default()
    };
    let Bill { energy_kwh, carbon_kg, cost, .. } = world.tariff.standing_part(bill, paid_for);
    for (metric, amount) in [(&Metric::ENERGY, energy_kwh), (&Metric::CARBON, carbon_kg), (&Metric::COST, cost)] {
        *run.0.get_mut(metric.position()?)? += further * amount.unwrap_or(0.0);
    }
    Some(())
}
