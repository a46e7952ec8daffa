//! How much of a result is the luck of one failure log.
//!
//! Each trial draws its own blocks of the log, so part of the variance between trials is explained by which blocks
//! they drew. If they meet as many blocks as the log has, that part is also how much the mean would vary from one
//! log of the machine to another. If they meet a quarter as many, the log's variance is a quarter of that part.

use super::Trials;
use super::regression::{Regression, dot, times_met, within_one};
use super::series::values;
use crate::model::Metric;
use crate::scenario::{BLOCKS, BlockTotals, LogBlocks};
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Fewer trials cannot tell what the blocks explain, so they are taken to explain everything.
const LEAST_TRIALS: usize = 8;
/// A log with few failures shows too little spread just when it shows too low a mean. By Edgeworth's expansion, the far
/// end of a 95% interval moves out by (2z² + 1) / 6z of itself, with z = 1.96, over the root of the failures' count.
const SKEW: f64 = 0.739;

pub struct LogLuck {
    log: LogBlocks,
    seed: u64,
    /// How long each trial's jobs would take with no failure, where that differs between trials.
    workloads: Option<Vec<f64>>,
    /// By the number of trials, and of the blocks that each meets; each is made when first needed.
    regressions: RefCell<HashMap<(usize, usize), Regression>>,
}

/// How much of the log some runs met.
#[derive(Clone, Copy)]
pub struct Exposure {
    /// The longest makespan, in seconds.
    longest: f64,
    interruptions_per_second: f64,
}

impl Exposure {
    pub fn of(combinations: &[Trials]) -> Exposure {
        let all = |metric| combinations.iter().flat_map(move |runs| values(runs, metric)).flatten();
        Exposure {
            longest: all(&Metric::MAKESPAN).fold(0.0, f64::max),
            interruptions_per_second: all(&Metric::INTERRUPTIONS).sum::<f64>() / all(&Metric::MAKESPAN).sum::<f64>(),
        }
    }
}

impl LogLuck {
    /// For the setting of these `combinations`.
    pub fn new(log: LogBlocks, seed: u64, combinations: &[Trials]) -> LogLuck {
        let workloads =
            combinations.iter().filter_map(|runs| makespan_bounds(runs)).min_by_key(|bounds| Reverse(bounds.len()));
        let varies = |bounds: &Vec<f64>| bounds.iter().any(|bound| (bound / bounds[0] - 1.0).abs() > 1e-9);
        LogLuck { log, seed, workloads: workloads.filter(varies), regressions: Default::default() }
    }

    /// The variance that the log's luck adds to a mean, as a share of the variance between trials.
    /// `deviations` are every trial's from that mean, of which `by_failures` goes in proportion to the failures.
    pub fn share(&self, deviations: &[f64], by_failures: f64, exposure: Exposure) -> f64 {
        let met = self.log.met(exposure.longest);
        let trials = deviations.len();
        let explained = if trials < LEAST_TRIALS {
            1.0
        } else {
            let workloads = || self.workloads.as_ref().and_then(|all| Some(all.get(..trials)?.to_vec()));
            let regression = || Regression::new(&self.log.blocks, times_met(self.seed, trials, met), workloads());
            self.regressions.borrow_mut().entry((trials, met)).or_insert_with(regression).explained(deviations)
        };
        // As in any sample variance, the divisor is one less than the count.
        let most = met as f64 / (BLOCKS - 1) as f64;
        // A few trials can miss by chance what the failure rate alone is sure to add.
        let variance = dot(deviations, deviations) / (trials - 1) as f64;
        let least = (by_failures * by_failures * self.variance_of_rate() / variance).min(most);
        let widening = 1.0 + SKEW / self.failures_that_matter(exposure).sqrt();
        (explained * most).max(least) * self.spells() * widening * widening
    }

    /// A floor on the standard error of a mean over a few `trials`, which may agree by chance. It is 0 with enough trials.
    /// `by_failures` is the part of the mean that goes in proportion to the failures, and so is as unsure as their rate.
    pub fn least_error(&self, by_failures: f64, trials: usize) -> f64 {
        if trials < LEAST_TRIALS { by_failures.abs() * self.variance_of_rate().sqrt() } else { 0.0 }
    }

    /// How much the failure rate would vary from log to log, as a squared share of it. Bursts may count once or in
    /// full, so this is the lesser of the two.
    fn variance_of_rate(&self) -> f64 {
        let of_rate = |count: fn(&BlockTotals) -> u64| {
            let (total, variance) = self.total_and_variance(count);
            within_one(variance / (total * total))
        };
        of_rate(|block| block.failures).min(of_rate(|block| block.incidents))
    }

    /// How many times as much the log's count of failures varies as it would if its blocks were independent.
    fn spells(&self) -> f64 {
        let (total, variance) = self.total_and_variance(|block| block.failures);
        1.0 + self.log.spell_variance as f64 / variance.max(total).max(1.0)
    }

    /// Of a `count` over the whole log, with its blocks taken as independent.
    fn total_and_variance(&self, count: fn(&BlockTotals) -> u64) -> (f64, f64) {
        let counts = self.log.blocks.map(|block| count(&block) as f64);
        let total: f64 = counts.iter().sum();
        let squares = dot(&counts, &counts) - total * total / BLOCKS as f64;
        (total, squares * BLOCKS as f64 / (BLOCKS - 1) as f64)
    }

    /// About how many of the log's failures hit a job, with a burst counted once; at least 1.
    fn failures_that_matter(&self, exposure: Exposure) -> f64 {
        let hits = exposure.interruptions_per_second * self.log.seconds() / f64::from(self.log.layers);
        let incidents: f64 = self.log.blocks.iter().map(|block| block.incidents as f64).sum();
        hits.min(incidents).max(1.0)
    }
}

/// Each trial's lower bound on the makespan, if every job completed, since it then owes nothing to the failures.
fn makespan_bounds(runs: Trials) -> Option<Vec<f64>> {
    if values(runs, &Metric::COMPLETED) != values(runs, &Metric::TOTAL) {
        return None;
    }
    let makespans = values(runs, &Metric::MAKESPAN).into_iter().zip(values(runs, &Metric::OVER_BOUND));
    makespans.map(|(makespan, over_bound)| Some(makespan? / over_bound?).filter(|bound| bound.is_finite())).collect()
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Blocks of 5 and 15 failures have a mean of 10 and a variance of 500 / 19, so the rate's is 1 / 76 of its square.
    pub fn uneven_log() -> LogLuck {
        let totals = [5, 15].map(|count| BlockTotals { failures: count, incidents: count, down_s: 0 });
        let blocks = std::array::from_fn(|block| totals[block % 2]);
        LogLuck::new(LogBlocks { length_us: 1, layers: 1, blocks, spell_variance: 0 }, 1, &[])
    }

    #[test]
    fn the_failure_rates_own_uncertainty_is_never_missed() {
        let luck = uneven_log();
        // These have a variance of 1, and nothing to do with the blocks. All 200 failures hit a job.
        let deviations: Vec<_> = (0..10_000).map(|trial| [1.0, -1.0][trial % 2]).collect();
        let share = |by_failures| {
            luck.share(&deviations, by_failures, Exposure { longest: 1.0, interruptions_per_second: 1e9 })
        };
        let widening = 1.0 + 0.739 / 200f64.sqrt();
        assert!(share(0.0) < 0.01);
        assert!((share(5.0) - 25.0 / 76.0 * widening * widening).abs() < 1e-3);
    }
}
