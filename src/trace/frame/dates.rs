//! Dates as Unix time. One that names no zone is in the zone given.

use crate::model::Time;
use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;

const DAYS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d/%m/%y",
    "%m-%d-%Y",
    "%d-%m-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
];
static UTC: TimeZone = TimeZone::UTC;
const CLOCKS: &[&str] = &[" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];

/// Why a column's dates could not be read, and at which row.
#[derive(Debug, PartialEq, Eq)]
pub enum Trouble {
    Unreadable(usize),
    Ambiguous(usize),
}

/// An ISO 8601 date, with or without a time and an offset.
pub fn parse_date(text: &str, zone: &TimeZone) -> Option<Time> {
    let (text, zone) = text.trim().strip_suffix("UTC").map_or((text.trim(), zone), |text| (text.trim_end(), &UTC));
    let stamp = text.parse::<Timestamp>().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())?;
    unix(stamp)
}

/// The same as its earlier and later reading, which differ in the hour that comes twice when clocks go back.
pub fn readings(text: &str, zone: &TimeZone) -> Option<[Time; 2]> {
    let names_no_zone = text.len() == "2025-10-26T02:30:00".len();
    let Some(local) = text.parse().ok().filter(|_| names_no_zone) else {
        return parse_date(text, zone).map(|time| [time, time]);
    };
    let local = zone.to_ambiguous_timestamp(local);
    let earlier = unix(local.compatible().ok()?)?;
    Some([earlier, if local.is_ambiguous() { unix(local.later().ok()?)? } else { earlier }])
}

/// The second time that clocks in `zone` read as they do at `time`; `time` itself if they do so only once.
pub fn later_reading(time: Time, zone: &TimeZone) -> Time {
    let later = |stamp| unix(zone.to_ambiguous_timestamp(zone.to_datetime(stamp)).later().ok()?);
    Timestamp::from_microsecond(time.micros()).ok().and_then(later).unwrap_or(time)
}

/// Reads all of `cells` in one spelling, so that a `13` anywhere tells days from months.
pub fn parse_column(cells: &[Option<&str>], zone: &TimeZone, month_first: bool) -> Result<Vec<Option<Time>>, Trouble> {
    let mut furthest = match each(cells, |text| parse_date(text, zone)) {
        Ok(times) => return Ok(times),
        Err(row) => row,
    };
    let mut found: Option<Vec<Option<Time>>> = None;
    for day in DAYS.iter().filter(|day| !month_first || !day.starts_with("%d/")) {
        let formats: Vec<String> = CLOCKS.iter().map(|clock| format!("{day}{clock}")).collect();
        match each(cells, |text| {
            formats.iter().find_map(|format| spelled(format, text, zone)).or_else(|| parse_date(text, zone))
        }) {
            Err(row) => furthest = furthest.max(row),
            Ok(times) => {
                let differs = |other: &Vec<_>| other.iter().zip(&times).position(|(a, b)| a != b);
                if let Some(row) = found.as_ref().and_then(differs) {
                    return Err(Trouble::Ambiguous(row));
                }
                found = Some(times);
            }
        }
    }
    found.ok_or(Trouble::Unreadable(furthest))
}

/// Whether "seconds" are what a spreadsheet makes of dates that lose their format: days since
/// 1900, all from 1990 to 2050, with long fractions.
pub fn are_day_numbers(cells: &[Option<Time>]) -> bool {
    let times = || cells.iter().flatten();
    times().all(|time| (32_874.0..54_789.0).contains(&time.secs())) && times().any(|time| time.micros() % 1000 != 0)
}

fn each(cells: &[Option<&str>], parse: impl Fn(&str) -> Option<Time>) -> Result<Vec<Option<Time>>, usize> {
    cells.iter().enumerate().map(|(row, cell)| cell.map(|text| parse(text).ok_or(row)).transpose()).collect()
}

fn spelled(format: &str, text: &str, zone: &TimeZone) -> Option<Time> {
    unix(zone.to_timestamp(BrokenDownTime::parse(format, text).ok()?.to_datetime().ok()?).ok()?)
}

/// A clock's reading in `zone`, given as microseconds since it read 1970.
pub fn from_local(micros: i64, zone: &TimeZone) -> Time {
    let stamp =
        Timestamp::from_microsecond(micros).ok().and_then(|stamp| zone.to_timestamp(UTC.to_datetime(stamp)).ok());
    Time::from_micros(stamp.map_or(micros, |stamp| stamp.as_microsecond()))
}

fn unix(stamp: Timestamp) -> Option<Time> {
    Some(Time::from_micros(stamp.as_microsecond())).filter(|time| (Time::ZERO..=Time::LIMIT).contains(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_column(cells: &[Option<&str>]) -> Result<Vec<Option<Time>>, Trouble> {
        super::parse_column(cells, &UTC, false)
    }

    #[test]
    fn one_moment_in_many_spellings() {
        // date -ud '2024-03-15 14:30' +%s
        let expected = Ok(vec![Some(Time::SECOND * 1_710_513_000)]);
        for text in [
            "2024-03-15T14:30:00",
            "2024-03-15 14:30",
            "2024-03-15T14:30:00Z",
            "2024-03-15 16:30:00+02:00",
            "2024-03-15 14:30:00 UTC",
            "2024/03/15 14:30:00.000",
            "15.03.2024 14:30",
            "15/03/24 14:30",
            "3/15/2024 2:30 PM",
            "15-Mar-2024 14:30:00",
            "15mar2024 14:30:00",
            "March 15, 2024 14:30",
        ] {
            assert_eq!(parse_column(&[Some(text)]), expected, "{text}");
        }
    }

    #[test]
    fn days_and_months_are_never_guessed() {
        assert_eq!(parse_column(&[Some("1/1/1970"), Some("1/2/1970")]), Err(Trouble::Ambiguous(1)));
        let settled = parse_column(&[Some("1/2/1970"), None, Some("1/13/1970")]);
        assert_eq!(settled, Ok(vec![Some(Time::DAY), None, Some(Time::DAY * 12)]));
        assert_eq!(parse_column(&[Some("1/13/1970"), Some("soon")]), Err(Trouble::Unreadable(1)));
    }
}
