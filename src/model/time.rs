//! Whole microseconds, so that replays are exact.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

/// An instant or a span, in microseconds. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// No time, or the clock's origin.
    pub const ZERO: Time = Time(0);
    /// The shortest span: a microsecond.
    pub const TICK: Time = Time(1);
    /// A million ticks.
    pub const SECOND: Time = Time(1_000_000);
    /// 60 seconds.
    pub const MINUTE: Time = Time(60 * Self::SECOND.0);
    /// 60 minutes.
    pub const HOUR: Time = Time(60 * Self::MINUTE.0);
    /// 24 hours.
    pub const DAY: Time = Time(24 * Self::HOUR.0);
    /// 7 days.
    pub const WEEK: Time = Time(7 * Self::DAY.0);
    /// 365 days.
    pub const YEAR: Time = Time(365 * Self::DAY.0);
    /// The largest time that an input may state: about 3,000 years.
    pub(crate) const LIMIT: Time = Time(100_000_000_000 * Self::SECOND.0);
    /// Nothing happens from here on.
    pub(crate) const HORIZON: Time = Time(100_000 * Self::YEAR.0);
    /// Later than anything, and longer.
    pub const NEVER: Time = Time(i64::MAX);

    /// Exact.
    pub const fn from_micros(micros: i64) -> Time {
        Time(micros)
    }

    /// Rounds to the nearest microsecond.
    pub fn from_secs(secs: f64) -> Time {
        Time((secs * 1e6).round() as i64)
    }

    /// Exact.
    pub const fn micros(self) -> i64 {
        self.0
    }

    /// In seconds.
    #[inline]
    pub fn secs(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// How long this much work takes at `speed`: for ever at 0, unless there is none.
    #[inline]
    pub(crate) fn at_speed(self, speed: f64) -> Time {
        if speed == 1.0 { self } else { Time((self.0 as f64 / speed + 0.5) as i64) }
    }

    /// This span times `factor`, such as the work that this much computing does at a speed.
    #[inline]
    pub(crate) fn times(self, factor: f64) -> Time {
        if factor == 1.0 { self } else { Time((self.0 as f64 * factor + 0.5) as i64) }
    }

    /// The shortest span of which `parts` cover this one.
    pub(crate) fn divided(self, parts: i64) -> Time {
        Time((self.0 - 1) / parts.max(1) + 1)
    }

    /// The last multiple of `step` that is not after this instant.
    pub(crate) fn floor(self, step: Time) -> Time {
        Time(self.0 - self.0.rem_euclid(step.0.max(1)))
    }

    /// How many multiples of `interval` lie strictly inside this span.
    #[inline]
    pub(crate) fn breaks(self, interval: Time) -> i64 {
        if self <= interval { 0 } else { (self.0 - 1) / interval.0 }
    }

    /// This span, held by `cores` cores.
    #[inline]
    pub fn on(self, cores: u32) -> CoreTime {
        self.on_many(cores.into())
    }

    /// The same for more cores than a platform has.
    #[inline]
    pub(crate) fn on_many(self, cores: u64) -> CoreTime {
        CoreTime(i128::from(self.0) * i128::from(cores))
    }
}

impl Add for Time {
    type Output = Time;
    #[inline]
    fn add(self, other: Time) -> Time {
        Time(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Time;
    #[inline]
    fn sub(self, other: Time) -> Time {
        Time(self.0.saturating_sub(other.0))
    }
}

impl Mul<i64> for Time {
    type Output = Time;
    #[inline]
    fn mul(self, times: i64) -> Time {
        Time(self.0.saturating_mul(times))
    }
}

impl AddAssign for Time {
    #[inline]
    fn add_assign(&mut self, other: Time) {
        *self = *self + other;
    }
}

impl SubAssign for Time {
    #[inline]
    fn sub_assign(&mut self, other: Time) {
        *self = *self - other;
    }
}

/// Cores times microseconds. A large machine's year does not fit 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoreTime(i128);

impl CoreTime {
    /// In core-seconds.
    pub fn secs(self) -> f64 {
        // Whole seconds stay exact, which one division of a rounded numerator would not keep.
        (self.0 / 1_000_000) as f64 + (self.0 % 1_000_000) as f64 / 1e6
    }
}

impl Add for CoreTime {
    type Output = CoreTime;
    #[inline]
    fn add(self, other: CoreTime) -> CoreTime {
        CoreTime(self.0 + other.0)
    }
}

impl Sub for CoreTime {
    type Output = CoreTime;
    #[inline]
    fn sub(self, other: CoreTime) -> CoreTime {
        CoreTime(self.0 - other.0)
    }
}

impl AddAssign for CoreTime {
    #[inline]
    fn add_assign(&mut self, other: CoreTime) {
        self.0 += other.0;
    }
}

impl std::iter::Sum for CoreTime {
    fn sum<I: Iterator<Item = CoreTime>>(parts: I) -> CoreTime {
        parts.fold(CoreTime::default(), Add::add)
    }
}
