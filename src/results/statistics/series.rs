//! A metric's values over the trials: of one combination, or of two side by side.

use super::Trials;
use crate::model::{Metric, Scope};

pub struct Series {
    /// By trial.
    pub values: Vec<Option<f64>>,
    /// The part of their mean that is known to go in proportion to the failures.
    pub by_failures: f64,
}

impl Series {
    pub fn of(runs: Trials, metric: &Metric) -> Series {
        let parts: &[&str] = match metric.name {
            "waste_core_s" | "resource_usage_core_s" => &["lost_core_s", "restart_core_s"],
            "waste_gpu_s" => &["lost_gpu_s", "restart_gpu_s"],
            "lost_core_s" | "restart_core_s" | "lost_gpu_s" | "restart_gpu_s" | "interruptions" => &[metric.name],
            _ => &[],
        };
        let by_failures = match rate_of_waste(runs, metric) {
            Some(rate) => rate * Series::of(runs, &Metric::WASTE).by_failures,
            None => parts.iter().filter_map(|part| mean(&values(runs, Metric::named(part)?))).sum(),
        };
        Series { values: values(runs, metric), by_failures }
    }
}

/// For energy, carbon and money: how much of the `metric` is booked to a wasted core-second.
fn rate_of_waste(runs: Trials, metric: &Metric) -> Option<f64> {
    let of = |metric| mean(&values(runs, metric));
    let wasted = match metric.scope {
        Scope::Power => of(&Metric::WASTED_ENERGY)?,
        Scope::Carbon => of(&Metric::WASTED_ENERGY)? * of(metric)? / of(&Metric::ENERGY)?,
        Scope::Prices => of(&Metric::WASTED_COST)?,
        Scope::All | Scope::Sites | Scope::Quarantine => return None,
    };
    Some(wasted / of(&Metric::WASTE)?).filter(|rate| rate.is_finite())
}

/// Two combinations' series. Only the trials in which both have a value count.
pub struct Pairs(Series, Series);

impl Pairs {
    pub fn new(first: Trials, second: Trials, metric: &Metric) -> Pairs {
        let [first, second] = super::paired(first, second);
        let mut pairs = Pairs(Series::of(first, metric), Series::of(second, metric));
        // Part of what is booked to waste is drawn by idle nodes too. The pair's own difference shows how much is not.
        let gap = |metric| Some(mean(&values(first, metric))? - mean(&values(second, metric))?);
        let share =
            |booked: f64| Some(gap(metric)? / gap(&Metric::WASTE)? / booked).filter(|share| (0.0..1.0).contains(share));
        if let Some(share) = rate_of_waste(first, metric).and_then(share) {
            pairs.0.by_failures *= share;
            pairs.1.by_failures *= share;
        }
        pairs
    }

    pub fn means(&self) -> Option<(f64, f64)> {
        mean(&self.each(|first, _| first)).zip(mean(&self.each(|_, second| second)))
    }

    /// One series from the two, by a weighted `sum`.
    pub fn combine(&self, sum: impl Fn(f64, f64) -> f64) -> Series {
        Series { by_failures: sum(self.0.by_failures, self.1.by_failures), values: self.each(sum) }
    }

    /// With each first value cut down to the second times their median ratio, where it is more.
    pub fn capped(&self) -> Pairs {
        let ratios = self.each(|first, second| if first == second { 1.0 } else { first / second });
        let mut ratios: Vec<f64> = ratios.into_iter().flatten().collect();
        ratios.sort_by(f64::total_cmp);
        let median = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);
        let first = Series { values: self.each(|first, second| first.min(second * median)), ..self.0 };
        Pairs(first, Series { values: self.1.values.clone(), ..self.1 })
    }

    fn each(&self, of_pair: impl Fn(f64, f64) -> f64) -> Vec<Option<f64>> {
        self.0.values.iter().zip(&self.1.values).map(|(&first, &second)| Some(of_pair(first?, second?))).collect()
    }
}

pub fn values(runs: Trials, metric: &Metric) -> Vec<Option<f64>> {
    let position = metric.position();
    runs.iter().map(|run| run.get(position?)).collect()
}

pub fn mean(values: &[Option<f64>]) -> Option<f64> {
    // Measured from the first value, equal values give exactly that value and no spread.
    let present = || values.iter().flatten();
    let first = present().next()?;
    Some(first + present().map(|value| value - first).sum::<f64>() / present().count() as f64)
}
