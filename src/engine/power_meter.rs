//! Adds up what draws power, where the scenario has a tariff.

use crate::model::{Bill, Consumption, InUse, Outcome, Platform, Tariff, Time};

pub struct PowerMeter<'a> {
    tariff: &'a Tariff,
    in_use: InUse,
    /// Since when that has been so.
    since: Time,
    /// Up to then.
    earlier: Consumption,
    /// The last that was taken.
    reading: Consumption,
}

impl<'a> PowerMeter<'a> {
    pub fn new(tariff: &'a Tariff, start: Time) -> Box<Self> {
        let nothing = Consumption::default();
        Box::new(PowerMeter { tariff, in_use: InUse::default(), since: start, earlier: nothing, reading: nothing })
    }

    /// Only a change is entered, so that events which change nothing do not change the rounding either.
    #[inline(never)]
    pub fn note(&mut self, now: Time, in_use: InUse) {
        if in_use != self.in_use {
            self.earlier = self.up_to(now);
            self.in_use = in_use;
            self.since = now;
        }
    }

    #[inline(never)]
    pub fn take_reading(&mut self, now: Time) {
        self.reading = self.up_to(now);
    }

    pub fn bill(&self, outcome: &Outcome, platform: &Platform) -> Bill {
        self.tariff.bill(&self.reading, outcome, platform)
    }

    fn up_to(&self, now: Time) -> Consumption {
        let mut consumption = self.earlier;
        self.tariff.consume(&mut consumption, self.in_use, self.since..now);
        consumption
    }
}
