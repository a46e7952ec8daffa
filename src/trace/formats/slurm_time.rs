//! Times and spans as Slurm's commands write them.

use super::slurm_cells::is_blank;
use crate::error::{Error, Result};
use crate::model::Time;
use crate::text::units;
use crate::trace::frame::dates;
use jiff::tz::TimeZone;

/// A time in a log. In the hour that comes twice when clocks go back, it has two readings.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub earlier: Time,
    pub later: Time,
}

impl Stamp {
    /// From a date or Unix time in the column `name`; `None` for a time that has not come.
    pub fn parse(name: &str, cell: &str, zone: &TimeZone) -> Result<Option<Stamp>> {
        if cell == "0" || is_blank(cell) {
            return Ok(None);
        }
        let unix = || units::seconds(units::number(cell)).ok().map(|time| [time, time]);
        let readings = if cell.contains('-') { dates::readings(cell, zone) } else { unix() };
        let expected = "times as Slurm does by default, or as Unix time (SLURM_TIME_FORMAT=%s)";
        let [earlier, later] = readings.ok_or_else(|| Error::value(&format!("`{name}`"), cell, expected))?;
        Ok(Some(Stamp { earlier, later }))
    }

    pub fn is_ambiguous(self) -> bool {
        self.earlier != self.later
    }

    /// The earlier reading, unless only the later can follow `previous`.
    pub fn after(self, previous: Option<Time>) -> Time {
        if previous.is_some_and(|previous| self.earlier < previous) { self.later } else { self.earlier }
    }
}

/// The seconds of `[D-]HH:MM:SS` or `MM:SS`; NaN for `UNLIMITED` and the like.
pub fn span(cell: &str) -> f64 {
    if !cell.contains([':']) {
        return units::secs(cell);
    }
    let (days, clock) = cell.split_once(['-']).unwrap_or(("0", cell));
    let seconds = clock.split([':']).fold(0.0, |sum, part| sum * 60.0 + units::number(part));
    units::number(days) * Time::DAY.secs() + seconds
}
