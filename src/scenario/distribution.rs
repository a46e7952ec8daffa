//! Random spans.

use crate::model::{Stream, Time};
use std::fmt;

/// A distribution of spans, given by its mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Fixed(Time),
    Uniform {
        min: Time,
        max: Time,
    },
    Exponential {
        mean: Time,
    },
    Weibull {
        mean: Time,
        shape: f64,
    },
    /// `sigma` is the standard deviation of the span's logarithm.
    Lognormal {
        mean: Time,
        sigma: f64,
    },
}

use Distribution::{Exponential, Fixed, Lognormal, Uniform, Weibull};

impl Distribution {
    pub fn is_random(self) -> bool {
        !matches!(self, Fixed(_))
    }

    pub fn mean(self) -> Time {
        match self {
            Uniform { min, max } => Time::from_micros(min.micros().midpoint(max.micros())),
            Fixed(mean) | Exponential { mean } | Weibull { mean, .. } | Lognormal { mean, .. } => mean,
        }
    }

    /// A Weibull's mean over its scale.
    pub fn weibull_factor(shape: f64) -> f64 {
        libm::tgamma(1.0 + 1.0 / shape)
    }

    pub fn sample(self, stream: &mut Stream) -> Time {
        match self {
            Fixed(span) => span,
            Uniform { min, max } => min + scaled(max - min, stream.unit()),
            Exponential { mean } => scaled(mean, stream.exponential()),
            Weibull { mean, shape } => weibull(mean, shape, stream.exponential()),
            Lognormal { mean, sigma } => scaled(mean, libm::exp(sigma * (stream.normal() - sigma / 2.0))),
        }
    }

    /// What is left of a span met at a random moment: a uniform part of a span drawn in
    /// proportion to its length. A fixed span stays whole, so that it is never random.
    pub fn remainder(self, stream: &mut Stream) -> Time {
        let met = match self {
            Fixed(_) | Exponential { .. } => return self.sample(stream),
            Uniform { min, max } => {
                let (low, high) = (min.secs() * min.secs(), max.secs() * max.secs());
                Time::from_secs((low + (high - low) * stream.unit()).sqrt())
            }
            Weibull { mean, shape } => weibull(mean, shape, stream.gamma(1.0 + 1.0 / shape)),
            Lognormal { mean, sigma } => scaled(mean, libm::exp(sigma * (stream.normal() + sigma / 2.0))),
        };
        scaled(met, stream.unit())
    }
}

fn weibull(mean: Time, shape: f64, variate: f64) -> Time {
    scaled(mean, libm::pow(variate, 1.0 / shape) / Distribution::weibull_factor(shape))
}

fn scaled(span: Time, factor: f64) -> Time {
    Time::from_secs(span.secs() * factor)
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fixed(span) => write!(f, "{span}"),
            Uniform { min, max } => write!(f, "{min} to {max}"),
            Exponential { mean } => write!(f, "{mean} on average (exponential)"),
            Weibull { mean, shape } => write!(f, "{mean} on average (Weibull, shape {shape})"),
            Lognormal { mean, sigma } => write!(f, "{mean} on average (lognormal, sigma {sigma})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    const MEAN: Time = Time::from_micros(100_000_000);

    /// Each distribution with a mean of 100 s, and its second moment from the textbook formula.
    fn cases() -> [(Distribution, f64); 4] {
        [
            (Uniform { min: Time::SECOND * 50, max: Time::SECOND * 150 }, 10_000.0 + 10_000.0 / 12.0),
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
            assert_mean(100.0, |stream| distribution.sample(stream).secs());
            assert_mean(second, |stream| libm::pow(distribution.sample(stream).secs(), 2.0));
        }
    }

    #[test]
    fn remainders_have_the_mean_that_renewal_theory_gives() {
        for (distribution, second) in cases() {
            assert_mean(second / 200.0, |stream| distribution.remainder(stream).secs());
        }
    }
}
