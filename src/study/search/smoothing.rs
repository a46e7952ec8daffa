//! Near the best, luck decides which candidate leads. A parabola through them all finds the middle of the valley.

use super::race::{Point, Race};
use crate::error::Result;

/// Further above the best than this many percent, a curve may no longer be like a parabola.
const VALLEY_PERCENT: f64 = 25.0;

/// More than three, which any parabola would fit.
const LEAST_POINTS: usize = 4;

struct Sample {
    x: f64,
    y: f64,
    weight: f64,
}

/// The lowest point of the parabola along one `range`, unless that proves worse than the `best`.
pub fn smoothed(race: &mut Race, best: Point, range: usize) -> Result<Point> {
    let judge = race.judge();
    let sample = |point: &Point| {
        let runs = race.runs(point);
        let paired = runs.len().min(race.runs(&best).len());
        let (runs, of_best) = (&runs[..paired], &race.runs(&best)[..paired]);
        let worse_by = judge.worse_by(runs, of_best).filter(|_| !judge.loses_jobs(runs, of_best))?.mean;
        let x = f64::from(point.at[range]) - f64::from(best.at[range]);
        (worse_by <= VALLEY_PERCENT).then_some(Sample { x, y: worse_by, weight: paired as f64 })
    };
    let samples: Vec<_> = race.along(&best, range).iter().filter_map(sample).collect();
    let Some(offset) = vertex(&samples) else { return Ok(best) };
    let middle = best.moved(range, (f64::from(best.at[range]) + offset).round() as u32);
    let is_as_good =
        race.holds_as_trials_grow(&middle, &best, |judge, runs, of_best| judge.is_as_good(runs, of_best))?;
    Ok(if is_as_good { middle } else { best })
}

/// Where the parabola of least weighted squares is lowest, if that is among the `samples`, which are in order.
fn vertex(samples: &[Sample]) -> Option<f64> {
    let total: f64 = samples.iter().map(|sample| sample.weight).sum();
    let mean =
        |of: &dyn Fn(&Sample) -> f64| samples.iter().map(|sample| sample.weight * of(sample)).sum::<f64>() / total;
    let covariance =
        |a: fn(&Sample) -> f64, b: fn(&Sample) -> f64| mean(&|sample| a(sample) * b(sample)) - mean(&a) * mean(&b);
    let [x, square, y]: [fn(&Sample) -> f64; 3] = [|sample| sample.x, |sample| sample.x * sample.x, |sample| sample.y];
    // The normal equations by Cramer's rule. Their determinant is positive, and cancels.
    let slope = covariance(x, y) * covariance(square, square) - covariance(square, y) * covariance(x, square);
    let curvature = covariance(square, y) * covariance(x, x) - covariance(x, y) * covariance(x, square);
    let lowest = -slope / (2.0 * curvature);
    let is_inside = (samples.first()?.x..=samples.last()?.x).contains(&lowest);
    (samples.len() >= LEAST_POINTS && curvature > 0.0 && is_inside).then_some(lowest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vertex_is_that_of_a_valley_among_the_samples() {
        let of =
            |curve: fn(f64) -> f64| vertex(&[-4.0, 0.0, 1.0, 9.0].map(|x| Sample { x, y: curve(x), weight: 20.0 + x }));
        assert!((of(|x| 2.0 * (x - 3.0) * (x - 3.0) + 7.0).unwrap() - 3.0).abs() < 1e-9);
        assert_eq!([of(|x| -x * x), of(|x| (x - 20.0) * (x - 20.0))], [None, None]);
    }
}
