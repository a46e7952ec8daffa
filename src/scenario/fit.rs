//! Maximum-likelihood distributions for a log's up and down times.

use super::Distribution::{self, Exponential, Lognormal, Weibull};
use crate::model::{Cause, Outage, Time};
use std::f64::consts::{SQRT_2, TAU};

/// Spans in seconds: those that ended, and those that were still going when the log did.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub ended: Vec<f64>,
    pub censored: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub distribution: Distribution,
    pub log_likelihood: f64,
    /// Akaike's criterion; less is better.
    pub aic: f64,
    /// The Kolmogorov-Smirnov distance from the Kaplan-Meier estimate.
    pub distance: f64,
}

impl Sample {
    /// The up and the down times of merged `outages` in a log that ends at `end`. An up time counts
    /// from a repair, as the log does not say how long a node had been up when it began.
    pub fn of(outages: &[Outage], end: Time) -> [Sample; 2] {
        let mut failures: Vec<_> =
            outages.iter().filter(|outage| outage.cause == Cause::Failure && !outage.node.is_service()).collect();
        failures.sort_by_key(|outage| (outage.node, outage.start));
        let [mut up, mut down] = <[Sample; 2]>::default();
        for (index, outage) in failures.iter().enumerate() {
            match failures.get(index + 1).filter(|next| next.node == outage.node) {
                Some(next) => up.ended.push((next.start - outage.end).secs()),
                None => up.censored.push((end - outage.end).secs()),
            }
            (if outage.end < end { &mut down.ended } else { &mut down.censored })
                .push((outage.end.min(end) - outage.start).secs());
        }
        [up, down].map(|mut sample| {
            for spans in [&mut sample.ended, &mut sample.censored] {
                spans.retain(|&span| span > 0.0);
                spans.sort_by(f64::total_cmp);
            }
            sample
        })
    }

    /// The best first. None, unless at least two spans of different lengths ended.
    pub fn fits(&self) -> Vec<Fit> {
        if self.ended.first() == self.ended.last() {
            return Vec::new();
        }
        let exponential = Exponential { mean: self.all().sum::<f64>() / self.ended.len() as f64 };
        let mut fits =
            vec![self.judge(exponential, 1.0), self.judge(self.weibull(), 2.0), self.judge(self.lognormal(), 2.0)];
        fits.sort_by(|a, b| a.aic.total_cmp(&b.aic));
        fits
    }

    fn all(&self) -> impl Iterator<Item = f64> {
        self.ended.iter().chain(&self.censored).copied()
    }

    /// The likelihood's slope in the shape, with the best scale for it, falls as the shape rises.
    fn weibull(&self) -> Distribution {
        let count = self.ended.len() as f64;
        let longest = self.all().fold(0.0, f64::max);
        let logs: Vec<f64> = self.all().map(|span| libm::log(span / longest)).collect();
        let mean_log = logs[..self.ended.len()].iter().sum::<f64>() / count;
        let sums = |shape: f64| {
            logs.iter()
                .map(|&log| (libm::exp(shape * log), log))
                .fold((0.0, 0.0), |(sum, moment), (power, log)| (sum + power, moment + power * log))
        };
        let mut low = 0.05_f64;
        let mut high = 100.0;
        for _ in 0..40 {
            let shape = (low * high).sqrt();
            let (sum, moment) = sums(shape);
            *(if 1.0 / shape + mean_log > moment / sum { &mut low } else { &mut high }) = shape;
        }
        Weibull {
            mean: longest * libm::pow(sums(low).0 / count, 1.0 / low) * Distribution::weibull_factor(low),
            shape: low,
        }
    }

    /// By expectation and maximisation: each censored span stands in for what it would have come to.
    fn lognormal(&self) -> Distribution {
        let logs = |spans: &[f64]| spans.iter().map(|&span| libm::log(span)).collect::<Vec<_>>();
        let ended = logs(&self.ended);
        let censored = logs(&self.censored);
        let count = self.all().count() as f64;
        let known = ended.iter().fold((0.0, 0.0), |(sum, squares), log| (sum + log, squares + log * log));
        let mut mu = known.0 / ended.len() as f64;
        let mut sigma = 1.0;
        for _ in 0..5000 {
            let (sum, squares) = censored.iter().fold(known, |(sum, squares), &log| {
                let z = (log - mu) / sigma;
                let hazard = if z > 30.0 { z } else { libm::exp(-z * z / 2.0) / TAU.sqrt() / above(z) };
                (sum + mu + sigma * hazard, squares + mu * mu + sigma * sigma + sigma * (log + mu) * hazard)
            });
            let last = (mu, sigma);
            mu = sum / count;
            sigma = (squares / count - mu * mu).max(1e-12).sqrt();
            if (mu - last.0).abs() + (sigma - last.1).abs() < 1e-9 {
                break;
            }
        }
        Lognormal { mean: libm::exp(mu + sigma * sigma / 2.0), sigma }
    }

    fn judge(&self, distribution: Distribution, parameters: f64) -> Fit {
        let densities = self.ended.iter().map(|&span| logs_at(&distribution, span).0);
        let log_likelihood =
            densities.chain(self.censored.iter().map(|&span| logs_at(&distribution, span).1)).sum::<f64>();
        let mut survival = 1.0;
        let mut distance = 0.0_f64;
        for (index, &span) in self.ended.iter().enumerate() {
            let at_risk =
                self.ended.len() - index + self.censored.len() - self.censored.partition_point(|&other| other < span);
            let fitted = libm::exp(logs_at(&distribution, span).1);
            let before = survival;
            survival *= 1.0 - 1.0 / at_risk as f64;
            distance = distance.max((fitted - before).abs()).max((fitted - survival).abs());
        }
        Fit { distribution, log_likelihood, aic: 2.0 * (parameters - log_likelihood), distance }
    }
}

/// The logarithms of the density at `span`, and of the chance of lasting longer.
fn logs_at(distribution: &Distribution, span: f64) -> (f64, f64) {
    if let Lognormal { mean, sigma } = *distribution {
        let z = (libm::log(span / mean) + sigma * sigma / 2.0) / sigma;
        return (-z * z / 2.0 - libm::log(span * sigma * TAU.sqrt()), libm::log(above(z)));
    }
    let shape = if let Weibull { shape, .. } = *distribution { shape } else { 1.0 };
    let power = libm::pow(span * Distribution::weibull_factor(shape) / distribution.mean(), shape);
    (libm::log(shape * power / span) - power, -power)
}

/// The chance that a standard normal exceeds `z`.
fn above(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}
