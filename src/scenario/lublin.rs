//! Lublin and Feitelson's (2003) model of rigid parallel jobs, with their parameters for all jobs.

use crate::model::{Job, Stream, Time};

const SERIAL: f64 = 0.244;
const POWER_OF_TWO: f64 = 0.576;
const SLOTS: usize = 48;
const SLOT_SECS: f64 = 1800.0;

/// Jobs for a machine of `size` cores, from midnight of day 0.
pub fn jobs(size: u32, [widths, runtimes, arrivals]: [&mut Stream; 3]) -> impl Iterator<Item = Job> {
    let weights = weights();
    let mut slot = 0;
    let mut spent = 0.0;
    std::iter::repeat_with(move || {
        // A gap is spent more quickly in the busy half-hours.
        spent += below(13.0, || arrivals.gamma(10.2303 * 1.0225) * 0.4871) / SLOT_SECS;
        while spent >= weights[slot % SLOTS] {
            spent -= weights[slot % SLOTS];
            slot += 1;
        }
        let submit = (slot as f64 + spent / weights[slot % SLOTS]) * SLOT_SECS;
        let cores = width(size, widths);
        let short = (0.78 - 0.0054 * f64::from(cores)).clamp(0.0, 1.0);
        let runtime = below(12.0, || {
            if runtimes.unit() < short { runtimes.gamma(4.2) * 0.94 } else { runtimes.gamma(312.0) * 0.03 }
        });
        Job::new(Time::from_secs(submit.round()), Time::from_secs(runtime.round()), cores)
    })
}

/// e to the power of the first draw that is at most `limit`.
fn below(limit: f64, draw: impl FnMut() -> f64) -> f64 {
    libm::exp(std::iter::repeat_with(draw).find(|&power| power <= limit).unwrap_or(limit))
}

fn width(size: u32, stream: &mut Stream) -> u32 {
    let kind = stream.unit();
    if kind < SERIAL {
        return 1;
    }
    let high = libm::log2(size.into());
    let low = high.min(0.8);
    let middle = (high - 2.5).max(high.min(0.8));
    let (from, to) = if stream.unit() < 0.86 { (low, middle) } else { (middle, high) };
    let power = from + (to - from) * stream.unit();
    (libm::exp2(if kind < SERIAL + POWER_OF_TWO { power.round() } else { power }).round() as u32).min(size)
}

/// Each half-hour's share of the day's arrivals, with a mean of 1.
fn weights() -> [f64; SLOTS] {
    let mut weights = [0.0; SLOTS];
    for i in 11..=58 {
        weights[(i - 1) % SLOTS] =
            gamma_cdf(8.1737, (i as f64 + 0.5) / 3.9631) - gamma_cdf(8.1737, (i as f64 - 0.5) / 3.9631);
    }
    let mean = weights.iter().sum::<f64>() / SLOTS as f64;
    weights.map(|weight| weight / mean)
}

/// By its power series, which has converged long before 200 terms for these arguments.
fn gamma_cdf(shape: f64, x: f64) -> f64 {
    let terms = (1..200).scan(1.0, |term, n| {
        *term *= x / (shape + f64::from(n));
        Some(*term)
    });
    libm::exp(shape * libm::log(x) - x - libm::lgamma(shape + 1.0)) * (1.0 + terms.sum::<f64>())
}
