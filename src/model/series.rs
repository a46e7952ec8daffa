//! A quantity that changes in steps, such as the price of electricity.

use super::Time;
use std::ops::Range;

/// Each value holds until the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// When the first value begins, on the workload's clock.
    origin: Time,
    /// After how long it starts again. With none, the last value holds for ever.
    period: Option<Time>,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Step {
    /// From the origin.
    start: Time,
    value: f64,
    /// The integral up to its start, so that a long span costs no more than a short one.
    before: f64,
}

impl Series {
    pub fn constant(value: f64) -> Series {
        Series::new(&[(Time::ZERO, value)], None)
    }

    /// From `values` in order of time. With an `end`, it repeats from there.
    pub fn new(values: &[(Time, f64)], end: Option<Time>) -> Series {
        let origin = values.first().map_or(Time::ZERO, |&(time, _)| time);
        let mut steps = Vec::with_capacity(values.len());
        let mut last = Step::default();
        for &(time, value) in values {
            let start = time - origin;
            last = Step { start, value, before: last.up_to(start) };
            steps.push(last);
        }
        Series { origin, period: end.map(|end| end - origin).filter(|&period| period > Time::ZERO), steps }
    }

    /// When it first repeats.
    pub fn end(&self) -> Option<Time> {
        Some(self.origin + self.period?)
    }

    /// Its integral over `span`, in its own unit times seconds.
    pub fn over(&self, span: Range<Time>) -> f64 {
        self.up_to(span.end - self.origin) - self.up_to(span.start - self.origin)
    }

    fn up_to(&self, elapsed: Time) -> f64 {
        let Some(period) = self.period else { return self.within_period(elapsed) };
        let whole_periods = elapsed.micros().div_euclid(period.micros());
        whole_periods as f64 * self.within_period(period) + self.within_period(elapsed - period * whole_periods)
    }

    fn within_period(&self, elapsed: Time) -> f64 {
        let begun = self.steps.partition_point(|step| step.start <= elapsed);
        self.steps.get(begun.saturating_sub(1)).map_or(0.0, |step| step.up_to(elapsed))
    }
}

impl Step {
    fn up_to(&self, elapsed: Time) -> f64 {
        self.before + self.value * (elapsed - self.start).secs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn an_integral_is_the_sum_of_its_seconds(
            values in prop::collection::vec(-9..9, 1..6), start in -20i64..40, length in 0i64..60, repeats: bool
        ) {
            // Each value lasts 3 s, from 5 s on.
            let count = values.len() as i64;
            let points: Vec<_> = (0..).zip(&values).map(|(at, &value)| (Time::SECOND * (5 + 3 * at), f64::from(value))).collect();
            let series = Series::new(&points, repeats.then(|| Time::SECOND * (5 + 3 * count)));
            let value_at = |second: i64| {
                let step = (second - 5).div_euclid(3);
                values[if repeats { step.rem_euclid(count) } else { step.clamp(0, count - 1) } as usize]
            };
            let expected: i32 = (start..start + length).map(value_at).sum();
            prop_assert_eq!(series.over(Time::SECOND * start..Time::SECOND * (start + length)), f64::from(expected));
        }
    }
}
