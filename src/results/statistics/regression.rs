//! How much of the variance between trials is explained by the blocks of a log that they drew.

use crate::model::Trial;
use crate::scenario::{BLOCKS, BlockTotals, draw_blocks};

/// A total is left out if the ones before it account for all but this share of its variance.
const LEAST_NEW_VARIANCE: f64 = 0.1;

/// For each block, how much more often than usual each trial drew it among its first `met`.
pub fn times_met(seed: u64, trials: usize, met: usize) -> Vec<Vec<f64>> {
    let mut columns = vec![vec![0.0; trials]; BLOCKS];
    // Trial 0 plays the log as it was recorded.
    for trial in 1..trials {
        for column in &mut columns {
            column[trial] = -(met as f64) / BLOCKS as f64;
        }
        for &block in &draw_blocks(Trial::new(seed, trial as u32))[..met] {
            columns[block][trial] += 1.0;
        }
    }
    columns
}

/// Explains a value of each trial by the blocks that it met. Twenty trials cannot give twenty blocks an effect
/// each, so this goes in two steps: least squares on the few totals that matter most, and then a single variance
/// for whatever else sets blocks apart, such as which nodes failed and how far apart.
pub struct Regression {
    /// Orthonormal. First what owes nothing to the log: a constant for the mean, and perhaps the workloads' lengths.
    /// Then the trials' totals.
    basis: Vec<Vec<f64>>,
    /// How many of those come before the totals.
    unrelated: usize,
    /// Each block's counts, less what the basis accounts for.
    counts: Vec<Vec<f64>>,
    /// The sum of the diagonal of the counts' Gram matrix, and of the squares of all its entries.
    trace: f64,
    squares: f64,
}

impl Regression {
    pub fn new(blocks: &[BlockTotals; BLOCKS], counts: Vec<Vec<f64>>, workloads: Option<Vec<f64>>) -> Regression {
        let trials = counts[0].len();
        let mut basis = vec![normalised(vec![1.0; trials])];
        // Chance in the workload would otherwise drown a small effect of the log.
        let workloads = workloads.map(|lengths| normalised(residual(lengths, &basis)));
        basis.extend(workloads);
        let unrelated = basis.len();
        let kinds: [fn(&BlockTotals) -> u64; 3] =
            [|block| block.failures, |block| block.down_s, |block| block.incidents];
        for kind in kinds.into_iter().filter(|kind| blocks.iter().any(|block| kind(block) != kind(&blocks[0]))) {
            let total =
                |trial: usize| blocks.iter().zip(&counts).map(|(block, count)| kind(block) as f64 * count[trial]).sum();
            let centred = residual((0..trials).map(total).collect(), &basis[..1]);
            let new = residual(centred.clone(), &basis);
            if dot(&new, &new) > LEAST_NEW_VARIANCE * dot(&centred, &centred) {
                basis.push(normalised(new));
            }
        }
        let counts: Vec<_> = counts.into_iter().map(|column| residual(column, &basis)).collect();
        let trace = counts.iter().map(|column| dot(column, column)).sum();
        let gram = counts.iter().flat_map(|a| counts.iter().map(|b| dot(a, b)));
        let squares = gram.map(|entry| entry * entry).sum();
        Regression { basis, unrelated, counts, trace, squares }
    }

    /// The share of the variance of `deviations` that the blocks explain, less what chance alone would seem to.
    pub fn explained(&self, deviations: &[f64]) -> f64 {
        let variance_beyond = |known: usize| {
            let rest = residual(deviations.to_vec(), &self.basis[..known]);
            dot(&rest, &rest) / (deviations.len() - known) as f64
        };
        let in_question = within_one(variance_beyond(self.unrelated) / variance_beyond(1));
        let rest_variance = variance_beyond(self.basis.len());
        let by_totals = within_one(1.0 - rest_variance / variance_beyond(self.unrelated));

        let rest = residual(deviations.to_vec(), &self.basis);
        let freedom = (deviations.len() - self.basis.len()) as f64;
        // By the method of moments: do trials that share more blocks have more alike residuals?
        let alike: f64 = self.counts.iter().map(|column| dot(column, &rest)).map(|sum| sum * sum).sum();
        let information = self.squares - self.trace * self.trace / freedom;
        let per_block = (alike - self.trace * rest_variance) / information;
        let seen = within_one(per_block * self.trace / freedom / rest_variance);
        // Noise can only raise a share that is held above 0, so one that is small beside its own error is shrunk.
        let error = (2.0 / information).sqrt() * self.trace / freedom;
        let by_blocks = seen * within_one(seen * seen / (seen * seen + error * error));
        in_question * (by_totals + (1.0 - by_totals) * by_blocks)
    }
}

/// An estimate of a share, held between 0 and 1. With nothing to explain it is 0 over 0, and counts as 0.
pub fn within_one(share: f64) -> f64 {
    if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalised(vector: Vec<f64>) -> Vec<f64> {
    let length = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|value| value / length).collect()
}

/// What is left of `vector` once its parts along the orthonormal `basis` are taken out.
fn residual(mut vector: Vec<f64>, basis: &[Vec<f64>]) -> Vec<f64> {
    for direction in basis {
        let along = dot(&vector, direction);
        for (value, part) in vector.iter_mut().zip(direction) {
            *value -= along * part;
        }
    }
    vector
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Purpose;

    /// What the blocks explain over 5,000 trials, each the sum of its 20 blocks' effects and of normal noise.
    fn explained(effect: impl Fn(usize) -> f64, noise_variance: f64) -> f64 {
        // Every other block has a failure.
        let blocks = std::array::from_fn(|block| BlockTotals { failures: block as u64 % 2, ..Default::default() });
        let counts = times_met(1, 5000, BLOCKS);
        let mut noise = Trial::default().stream(Purpose::Jitter, 0);
        let value = |trial: usize| {
            (0..BLOCKS).map(|block| effect(block) * counts[block][trial]).sum::<f64>()
                + noise_variance.sqrt() * noise.normal()
        };
        let values: Vec<_> = (0..5000).map(value).collect();
        Regression::new(&blocks, counts, None).explained(&values)
    }

    #[test]
    fn the_blocks_explain_their_share_whether_or_not_their_totals_show_it() {
        // Effects of 0 and 2, equally likely, have a variance of 1, so 20 of them have 20.
        let follows_failures = |block| 2.0 * (block % 2) as f64;
        let unrelated = |block| if block < 10 { 2.0 } else { 0.0 };
        for (found, expected) in [
            (explained(follows_failures, 0.0), 1.0),
            (explained(follows_failures, 60.0), 0.25),
            (explained(unrelated, 20.0), 0.5),
            (explained(|_| 0.0, 1.0), 0.0),
        ] {
            assert!((found - expected).abs() < 0.04, "{found} for {expected}");
        }
    }
}
