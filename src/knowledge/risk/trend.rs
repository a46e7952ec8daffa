//! A platform has good weeks and bad ones.

use super::classes::{FIRM, blend};
use crate::model::Time;

/// How long it takes for an incident to count 1/e as much.
const MEMORY: f64 = 4.0 * 86_400.0;
/// Failures that follow each other within this are one incident.
const TOGETHER: Time = Time::MINUTE;

pub struct Trend {
    began: Time,
    last: Time,
    incidents: f64,
    /// The incidents, as much as they still counted at the last.
    recent: f64,
}

impl Trend {
    pub fn new(began: Time) -> Trend {
        Trend { began, last: began, incidents: 0.0, recent: 0.0 }
    }

    pub fn count(&mut self, now: Time) {
        let new = f64::from(now - self.last > TOGETHER);
        self.recent = self.recent_at(now) + new;
        self.incidents += new;
        self.last = now;
    }

    /// How many times as frequent incidents have lately been as over all the time watched.
    pub fn factor(&self, now: Time) -> f64 {
        let watched = (now - self.began).max(Time::TICK).secs() / MEMORY;
        blend(self.recent_at(now), self.incidents * -libm::expm1(-watched) / watched, 1.0, FIRM)
    }

    fn recent_at(&self, now: Time) -> f64 {
        self.recent * libm::exp(-(now - self.last).secs() / MEMORY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_failures_are_no_trend_and_a_lull_is() {
        let mut trend = Trend::new(Time::ZERO);
        // Each hour for 100 days, three at once.
        (3..3 * 2401).for_each(|count| trend.count(Time::HOUR * (count / 3)));
        assert!((trend.factor(Time::DAY * 100) - 1.0).abs() < 0.01);
        // Four days on, 96.5 / e are remembered where 2400 x 4 / 104 would be usual: 45.5 / 102.3.
        assert!((trend.factor(Time::DAY * 104) - 0.4447).abs() < 1e-3);
    }
}
