//! Student's t.

use std::cell::RefCell;
use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

/// The chance of any error that an interval, or a whole set of comparisons, may have.
const RISK: f64 = 0.05;

/// Remembers the quantiles that it has worked out.
#[derive(Default)]
pub struct Student(RefCell<HashMap<(usize, usize), f64>>);

impl Student {
    /// How many standard errors wide each of `comparisons` intervals must be, to either side, for all to hold
    /// at 95%. They share the risk equally, by Bonferroni's rule.
    pub fn t(&self, freedom: usize, comparisons: usize) -> f64 {
        let mass = 1.0 - RISK / comparisons as f64;
        *self.0.borrow_mut().entry((freedom, comparisons)).or_insert_with(|| quantile(freedom, mass))
    }
}

/// The t for which P(|T| < t) is `mass`, by bisection on the angle atan(t / sqrt(freedom)).
fn quantile(freedom: usize, mass: f64) -> f64 {
    let mut low = 0.0;
    let mut high = FRAC_PI_2;
    for _ in 0..60 {
        let middle = f64::midpoint(low, high);
        *(if central_mass(middle, freedom) < mass { &mut low } else { &mut high }) = middle;
    }
    (freedom as f64).sqrt() * libm::tan(low)
}

/// P(|T| < t), which for whole degrees of freedom is a finite series in the angle's cosine.
fn central_mass(angle: f64, freedom: usize) -> f64 {
    let (sin, cos) = libm::sincos(angle);
    let odd = freedom % 2 == 1;
    let mut term = if odd { cos } else { 1.0 };
    let mut sum = 0.0;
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
        for (freedom, comparisons, t) in [
            (1, 1, 12.706205),
            (2, 1, 4.302653),
            (3, 1, 3.182446),
            (4, 1, 2.776445),
            (19, 1, 2.093024),
            (30, 1, 2.042272),
            (1000, 1, 1.962339),
            (100_000, 1, 1.959988),
            // The two-sided 1% and 0.1% points.
            (19, 5, 2.860935),
            (10, 50, 4.586894),
        ] {
            let found = Student::default().t(freedom, comparisons);
            assert!((found - t).abs() < 1e-6, "{freedom}: {found}");
        }
    }
}
