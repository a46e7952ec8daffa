//! Random quantities: seconds, bytes or shares.

use crate::model::{Stream, Time};
use std::sync::Arc;

/// A distribution of quantities of zero or more, given by its mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Distribution {
    Fixed(f64),
    Uniform {
        min: f64,
        max: f64,
    },
    Exponential {
        mean: f64,
    },
    Weibull {
        mean: f64,
        shape: f64,
    },
    /// `sigma` is the standard deviation of the quantity's logarithm.
    Lognormal {
        mean: f64,
        sigma: f64,
    },
    /// One of these values, all equally likely. There is at least one.
    Empirical(Arc<[f64]>),
}

use Distribution::{Empirical, Exponential, Fixed, Lognormal, Uniform, Weibull};

impl Distribution {
    pub const ZERO: Distribution = Fixed(0.0);

    pub fn is_random(&self) -> bool {
        !matches!(self, Fixed(_))
    }

    /// Whether it has only one value, however that is written.
    pub(crate) fn is_constant(&self) -> bool {
        match self {
            Fixed(_) => true,
            Uniform { min, max } => min == max,
            Lognormal { sigma, .. } => *sigma == 0.0,
            Empirical(values) => values.iter().all(|&value| value == values[0]),
            Exponential { .. } | Weibull { .. } => false,
        }
    }

    pub fn mean(&self) -> f64 {
        match *self {
            Uniform { min, max } => min.midpoint(max),
            Fixed(mean) | Exponential { mean } | Weibull { mean, .. } | Lognormal { mean, .. } => mean,
            Empirical(ref values) => values.iter().sum::<f64>() / values.len() as f64,
        }
    }

    pub fn scaled(&self, factor: f64) -> Distribution {
        match *self {
            Fixed(value) => Fixed(value * factor),
            Uniform { min, max } => Uniform { min: min * factor, max: max * factor },
            Exponential { mean } => Exponential { mean: mean * factor },
            Weibull { mean, shape } => Weibull { mean: mean * factor, shape },
            Lognormal { mean, sigma } => Lognormal { mean: mean * factor, sigma },
            Empirical(ref values) => Empirical(values.iter().map(|value| value * factor).collect()),
        }
    }

    pub fn mean_span(&self) -> Time {
        Time::from_secs(self.mean())
    }

    /// A Weibull's mean over its scale.
    pub fn weibull_factor(shape: f64) -> f64 {
        libm::tgamma(1.0 + 1.0 / shape)
    }

    pub fn sample(&self, stream: &mut Stream) -> f64 {
        match *self {
            Fixed(value) => value,
            Uniform { min, max } => min + (max - min) * stream.unit(),
            Exponential { mean } => mean * stream.exponential(),
            Weibull { mean, shape } => weibull(mean, shape, stream.exponential()),
            Lognormal { mean, sigma } => mean * libm::exp(sigma * (stream.normal() - sigma / 2.0)),
            Empirical(ref values) => values[stream.below(values.len() as u64) as usize],
        }
    }

    pub fn span(&self, stream: &mut Stream) -> Time {
        Time::from_secs(self.sample(stream))
    }

    /// What is left of a span met at a random moment: a uniform part of a span drawn in
    /// proportion to its length. A fixed span stays whole, so that it is never random.
    pub fn remainder(&self, stream: &mut Stream) -> Time {
        let met = match *self {
            Fixed(_) | Exponential { .. } => return self.span(stream),
            Uniform { min, max } => (min * min + (max * max - min * min) * stream.unit()).sqrt(),
            Weibull { mean, shape } => weibull(mean, shape, stream.gamma(1.0 + 1.0 / shape)),
            Lognormal { mean, sigma } => mean * libm::exp(sigma * (stream.normal() + sigma / 2.0)),
            Empirical(ref values) => in_proportion(values, stream),
        };
        Time::from_secs(met * stream.unit())
    }

    /// In words, with `show` for each quantity.
    pub fn describe(&self, show: impl Fn(f64) -> String) -> String {
        match *self {
            Fixed(value) => show(value),
            Uniform { min, max } => format!("{} to {}", show(min), show(max)),
            Exponential { mean } => format!("{} on average (exponential)", show(mean)),
            Weibull { mean, shape } => format!("{} on average (Weibull, shape {shape})", show(mean)),
            Lognormal { mean, sigma } => format!("{} on average (lognormal, sigma {sigma})", show(mean)),
            Empirical(ref values) => format!("{} on average (one of {} values)", show(self.mean()), values.len()),
        }
    }

    pub fn describe_span(&self) -> String {
        self.describe(|secs| Time::from_secs(secs).to_string())
    }
}

/// One of `values`, each with a chance in proportion to its size.
fn in_proportion(values: &[f64], stream: &mut Stream) -> f64 {
    let mut point = stream.unit() * values.iter().sum::<f64>();
    for &value in values {
        point -= value;
        if point < 0.0 {
            return value;
        }
    }
    values[values.len() - 1]
}

fn weibull(mean: f64, shape: f64, variate: f64) -> f64 {
    mean * libm::pow(variate, 1.0 / shape) / Distribution::weibull_factor(shape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    const MEAN: f64 = 100.0;

    /// Each distribution with a mean of 100 s, and its second moment from the textbook formula.
    fn cases() -> [(Distribution, f64); 5] {
        [
            (Empirical([10.0, 40.0, 250.0].into()), (100.0 + 1600.0 + 62_500.0) / 3.0),
            (Uniform { min: 50.0, max: 150.0 }, 10_000.0 + 10_000.0 / 12.0),
            (Exponential { mean: MEAN }, 20_000.0),
            // Gamma(5) / Gamma(3)^2 = 6.
            (Weibull { mean: MEAN, shape: 0.5 }, 60_000.0),
            (Lognormal { mean: MEAN, sigma: 1.0 }, 10_000.0 * std::f64::consts::E),
        ]
    }

    fn assert_mean(expected: f64, mut draw: impl FnMut(&mut Stream) -> f64) {
        let mut stream = Trial::default().stream(Purpose::Runtime, 0);
        let mean = (0..200_000).map(|_| draw(&mut stream)).sum::<f64>() / 200_000.0;
        assert!((mean / expected - 1.0).abs() < 0.05, "{mean} for {expected}");
    }

    #[test]
    fn samples_have_the_stated_moments() {
        for (distribution, second) in cases() {
            assert_mean(100.0, |stream| distribution.sample(stream));
            assert_mean(second, |stream| libm::pow(distribution.sample(stream), 2.0));
        }
    }

    #[test]
    fn remainders_have_the_mean_that_renewal_theory_gives() {
        for (distribution, second) in cases() {
            assert_mean(second / 200.0, |stream| distribution.remainder(stream).secs());
        }
    }
}
