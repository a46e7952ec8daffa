//! Means with 95% confidence intervals.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

/// A mean over trials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// Over the trials that have a value.
    pub mean: f64,
    /// The half-width of the 95% interval; `None` from a single value.
    pub ci95: Option<f64>,
}

impl Estimate {
    /// As a change in percent: `-3.2% ± 0.4`.
    pub(crate) fn percent(self) -> String {
        format!("{:+.1}%{}", self.mean, self.ci95.map(|margin| format!(" ± {margin:.1}")).unwrap_or_default())
    }
}

/// Remembers Student's t for each sample size that it has met.
#[derive(Default)]
pub struct Estimator(HashMap<usize, f64>);

impl Estimator {
    pub fn estimate(&mut self, values: &[f64]) -> Option<Estimate> {
        // Measured from the first value, equal values give exactly that value and no spread.
        let (first, count) = (*values.first()?, values.len() as f64);
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let ci95 = (values.len() > 1).then(|| {
            let variance = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (count - 1.0);
            *self.0.entry(values.len()).or_insert_with(|| student_t(values.len() - 1)) * (variance / count).sqrt()
        });
        Some(Estimate { mean, ci95 })
    }
}

/// The 97.5% quantile of Student's t, by bisection on the angle atan(t / sqrt(freedom)).
fn student_t(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..60 {
        let middle = f64::midpoint(low, high);
        *(if central_mass(middle, freedom) < 0.95 { &mut low } else { &mut high }) = middle;
    }
    (freedom as f64).sqrt() * libm::tan(low)
}

/// P(|T| < t), which for whole degrees of freedom is a finite series in the angle's cosine.
fn central_mass(angle: f64, freedom: usize) -> f64 {
    let (sin, cos) = libm::sincos(angle);
    let odd = freedom % 2 == 1;
    let (mut term, mut sum) = (if odd { cos } else { 1.0 }, 0.0);
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
        if term < 1e-30 {
            break;
        }
    }
    if odd { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_the_tables() {
        for (freedom, t) in [
            (1, 12.706205),
            (2, 4.302653),
            (3, 3.182446),
            (4, 2.776445),
            (19, 2.093024),
            (30, 2.042272),
            (1000, 1.962339),
            (100_000, 1.959988),
        ] {
            assert!((student_t(freedom) - t).abs() < 1e-6, "{freedom}: {}", student_t(freedom));
        }
    }

    #[test]
    fn an_interval_worked_by_hand() {
        let mut estimator = Estimator::default();
        // Variance 2.5, so the standard error is sqrt(0.5).
        let Estimate { mean, ci95 } = estimator.estimate(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        assert_eq!(mean, 3.0);
        assert!((ci95.unwrap() - 2.776445 * 0.5f64.sqrt()).abs() < 1e-6);
        assert_eq!(estimator.estimate(&[0.1; 7]), Some(Estimate { mean: 0.1, ci95: Some(0.0) }));
        assert_eq!(estimator.estimate(&[4.0]), Some(Estimate { mean: 4.0, ci95: None }));
        assert_eq!(estimator.estimate(&[]), None);
    }
}
