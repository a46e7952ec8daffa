//! Quantities as people write them. A parser's error says what was expected.

use super::{Parsed, grouped};
use crate::model::Time;

const ANY_SPAN: &str = "seconds, or a span such as 10m, 1.5h, 2d or 1-02:00:00";

/// The finite number that `text` spells, or else NaN, which every check below refuses.
pub fn number(text: &str) -> f64 {
    text.trim().parse().ok().filter(|n: &f64| n.is_finite()).unwrap_or(f64::NAN)
}

/// The seconds that `text` spells, with or without units, or else NaN.
pub fn secs(text: &str) -> f64 {
    let plain = number(text);
    if plain.is_nan() && !may_be_months(text) {
        spelled_span(&text.trim().to_lowercase()).unwrap_or(plain)
    } else {
        plain
    }
}

/// A capital `M` is minutes to some and months to others, unless hours or seconds stand beside it.
fn may_be_months(text: &str) -> bool {
    let units = || text.split(|c: char| !c.is_alphabetic());
    let is_beside_minutes = |unit: &str| matches!(time_unit(&unit.to_lowercase()), Some(Time::HOUR | Time::SECOND));
    units().any(|unit| unit == "M") && !units().any(is_beside_minutes)
}

/// What to write in place of `text`, which was refused where `expected` belongs.
pub fn advice(text: &str, expected: String) -> String {
    if may_be_months(text) && spelled_span(&text.trim().to_lowercase()).is_some() && expected == ANY_SPAN {
        "`m` or `min` for minutes, or days such as 180d: a capital M is ambiguous, as it could be months".into()
    } else {
        expected
    }
}

pub fn within(number: f64, low: f64, high: f64) -> Parsed<f64> {
    if (low..=high).contains(&number) { Ok(number) } else { Err(format!("a number from {low} to {high}")) }
}

/// A whole number from `low` to `high`. Spreadsheets' `4.0` is one.
pub fn count(number: f64, low: u32, high: u32) -> Parsed<u32> {
    let count = number as u32;
    if f64::from(count) == number && (low..=high).contains(&count) {
        Ok(count)
    } else {
        Err(format!("a whole number from {low} to {}", grouped(high)))
    }
}

/// A node's speed: work per second.
pub fn speed(number: f64) -> Parsed<f64> {
    within(number, 1e-6, 1e15).map_err(|_| "a speed above 0, such as 1 or 2.5".into())
}

/// The bytes that `text` spells, as in `512`, `2 GB` or `1.5GiB`, or else NaN.
pub fn size(text: &str) -> f64 {
    let text = text.trim();
    let (amount, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    // `Gb` is bits to some and bytes to others.
    let unit =
        if unit.ends_with('b') && unit.starts_with(char::is_uppercase) { "?".into() } else { unit.to_lowercase() };
    let (prefix, per_byte) = unit
        .strip_suffix("bit")
        .map_or_else(|| (unit.trim_end_matches("bytes").trim_end_matches('b'), 1.0), |prefix| (prefix, 8.0));
    let (letter, base) = prefix.strip_suffix('i').map_or((prefix, 1000.0), |letter| (letter, 1024.0));
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|known| *known == letter);
    power.map_or(f64::NAN, |power| number(amount) * libm::pow(base, power as f64) / per_byte)
}

pub fn bytes(number: f64) -> Parsed<u64> {
    within(number, 0.0, 1e18)
        .map(|bytes| bytes.round() as u64)
        .map_err(|_| "bytes, or a size such as 500 MB or 2 GiB".into())
}

/// Bytes a second.
pub fn bandwidth(text: &str) -> Parsed<f64> {
    let rate = within(size(text.trim().trim_end_matches("/s")), 1e-6, 1e18);
    rate.map_err(|_| "bytes a second, or a rate such as \"1 GB/s\" or \"10 Gbit/s\"".into())
}

/// As in `200`, `200 W` or `6.5 kW`.
pub fn watts(text: &str) -> Parsed<f64> {
    let text = text.trim().to_lowercase();
    let watts =
        text.strip_suffix("kw").map_or_else(|| number(text.trim_end_matches('w')), |kilo| 1000.0 * number(kilo));
    within(watts, 0.0, 1e9).map_err(|_| "watts, such as 200 or \"6.5 kW\"".into())
}

/// A share from 0 to 1, which may be written as `20%`, or else NaN.
pub fn fraction(text: &str) -> f64 {
    text.trim().strip_suffix('%').map_or_else(|| number(text), |percent| number(percent) / 100.0)
}

pub fn share(number: f64) -> Parsed<f64> {
    within(number, 0.0, 1.0).map_err(|_| "a share from 0 to 1, or a percentage such as 20%".into())
}

pub fn flag(text: &str) -> Parsed<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "y" | "t" | "1" | "1.0" => Ok(true),
        "false" | "no" | "n" | "f" | "0" | "0.0" => Ok(false),
        _ => Err("true or false".into()),
    }
}

/// A span of zero or more.
pub fn span(text: &str) -> Parsed<Time> {
    seconds(secs(text)).map_err(|expected| advice(text, expected))
}

/// A span above zero.
pub fn positive_span(text: &str) -> Parsed<Time> {
    Some(span(text)?).filter(|&span| span > Time::ZERO).ok_or_else(|| "a span above 0".into())
}

/// A number of seconds, zero or more, as a time.
pub fn seconds(secs: f64) -> Parsed<Time> {
    if secs.is_nan() {
        Err(ANY_SPAN.into())
    } else if secs < 0.0 {
        Err("a time of 0 or more".into())
    } else if secs <= Time::LIMIT.secs() {
        Ok(Time::from_secs(secs))
    } else {
        Err("a time in seconds (not milliseconds), below 3,000 years".into())
    }
}

/// Adds up parts such as `1h30m` or `2 days 01:00:00`.
fn spelled_span(text: &str) -> Option<f64> {
    let mut rest = text;
    let mut total = None;
    while !rest.is_empty() {
        let (amount, tail) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        if tail.starts_with([':', '-']) {
            return Some(total.unwrap_or(0.0) + clock(rest)?);
        }
        let (unit, tail) = split_while(tail.trim_start(), char::is_alphabetic);
        *total.get_or_insert(0.0) += amount.parse::<f64>().ok()? * time_unit(unit)?.secs();
        rest = tail.trim_start_matches([' ', ',']);
    }
    total
}

/// `[D-]HH:MM:SS`. Two fields are refused: Slurm means minutes and seconds by them, and
/// spreadsheets hours and minutes.
fn clock(text: &str) -> Option<f64> {
    let (days, time) = text.split_once('-').unwrap_or(("0", text));
    let field = |text: &str| Some(number(text)).filter(|&n| n >= 0.0);
    match time.split(':').map(field).collect::<Option<Vec<_>>>()?[..] {
        [h, m, s] if m < 60.0 && s < 60.0 => Some(((field(days)? * 24.0 + h) * 60.0 + m) * 60.0 + s),
        _ => None,
    }
}

fn time_unit(name: &str) -> Option<Time> {
    Some(match name {
        "us" | "µs" => Time::TICK,
        "ms" => Time::TICK * 1000,
        "s" | "sec" | "secs" | "second" | "seconds" => Time::SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => Time::MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => Time::HOUR,
        "d" | "day" | "days" => Time::DAY,
        "w" | "week" | "weeks" => Time::WEEK,
        "y" | "year" | "years" => Time::YEAR,
        _ => return None,
    })
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_in_every_spelling() {
        for (text, secs) in [
            ("90", 90.0),
            (" 1e3 ", 1000.0),
            ("10ms", 0.01),
            ("10 MIN", 600.0),
            ("1H30M", 5400.0),
            ("1.5 hours", 5400.0),
            ("1h30m", 5400.0),
            ("1y", 31_536_000.0),
            ("01:30:00", 5400.0),
            ("1-02:00:00", 93_600.0),
            ("1 days 02:00:00.5", 93_600.5),
        ] {
            assert_eq!(span(text).map(Time::secs), Ok(secs), "{text}");
        }
    }

    #[test]
    fn unclear_spans_are_refused() {
        for text in ["", "m", "-5", "-5m", "10:30", "1h30", "1 month", "inf", "NaN", "1e12", "0:99:00"] {
            assert!(span(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_capital_m_could_be_months() {
        for text in ["6M", "6 M", "1Y6M", "1M 15d"] {
            assert!(span(text).is_err_and(|advice| advice.contains("months")), "{text}");
        }
    }

    #[test]
    fn sizes_and_rates() {
        assert_eq!(["512", "2 GB", "1.5KiB", "3k", "1e3 B"].map(size), [512.0, 2e9, 1536.0, 3000.0, 1000.0]);
        assert_eq!(["5000", "1 GB/s", "8 Gbit/s"].map(bandwidth), [Ok(5000.0), Ok(1e9), Ok(1e9)]);
        assert!(["10 Gb/s", "0", "fast", "1 XB/s"].into_iter().all(|text| bandwidth(text).is_err()));
    }
}
