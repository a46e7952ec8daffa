//! A series table: a price or a carbon intensity, and the time from which each holds.

use crate::error::{Error, Result, quoted};
use crate::model::Time;
use crate::text::{counted, units};
use crate::trace::frame::{self, Field, Schema, Table, dates};
use crate::trace::{Account, Source};
use jiff::tz::TimeZone;
use std::collections::{HashMap, HashSet};

const TIME: Field = Field::number("time", &[])
    .or_with(&["time", "timestamp", "datetime", "date", "start", "from", "hour", "utc"])
    .required();

const PRICES: Schema = Schema {
    table: "price",
    fields: &[TIME, Field::number("value", &[]).or_with(&["price", "kwh", "mwh"]).or_last().required()],
};

const CARBON: Schema = Schema {
    table: "carbon intensity",
    fields: &[
        TIME,
        Field::number("value", &[])
            .or_with(&["carbon", "intensity", "co2", "co2eq", "gco2", "gco2eq", "kwh", "mwh"])
            .or_last()
            .required(),
    ],
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SeriesKind {
    Prices,
    Carbon,
}

pub struct SeriesFile {
    /// In order of time, and at least one.
    pub values: Vec<(Time, f64)>,
    /// Where the rows come at regular steps: when the last value runs out.
    pub end: Option<Time>,
    /// Whether the times are Unix time.
    pub dated: bool,
    /// Of the column of values, as the file has it.
    pub heading: String,
}

pub fn read_series(source: &Source, kind: SeriesKind) -> Result<(Account, SeriesFile)> {
    let (schema, least) = if kind == SeriesKind::Prices { (&PRICES, -1e9) } else { (&CARBON, 0.0) };
    let mut table = frame::read(source, schema)?;
    let heading = table.heading("time").to_lowercase();
    let has_word = |words: &[&str]| heading.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    let has_offset = heading.contains(|c: char| c.is_ascii_digit()) && has_word(&["utc", "gmt"]);
    if (has_offset || has_word(&["local", "cet", "cest"])) && source.reading.timezone.is_none() {
        let problem = format!("the times are headed {}, and their zone is not stated", quoted(table.heading("time")));
        return Err(
            Error::new(problem, "state it beside the file, as in timezone = \"Europe/Brussels\"").within(&table.path)
        );
    }
    if heading.contains("utc") && !has_offset {
        table = table.in_utc();
    }
    let instants = table.instants("time")?;
    let mut times = table.filled("time", instants.cells)?;
    let values = table.numbers("value", |value| units::within(value, least, 1e9))?;
    if instants.dated {
        tell_repeated_hours_apart(&mut times, &source.reading.zone());
    }

    let mut rows: Vec<_> = (0..times.len()).filter_map(|row| Some((times[row], row, values[row]?))).collect();
    rows.sort_by_key(|&(time, ..)| time);
    if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(repeated(&table, pair[1].1, source));
    }
    let values: Vec<_> = rows.into_iter().map(|(time, _, value)| (time, value)).collect();
    let (Some(&(first, _)), Some(&(last, _))) = (values.first(), values.last()) else {
        return Err(
            Error::new("has no values", "fill in the column, or name another with `column`").within(&table.path)
        );
    };
    if has_word(&["hour", "date"])
        && !instants.dated
        && values.windows(2).any(|pair| pair[1].0 - pair[0].0 < Time::MINUTE)
    {
        let problem = format!("the numbers under {} would be read as seconds", quoted(table.heading("time")));
        return Err(Error::new(problem, "write dates as 2024-03-15 14:00, or times from the start as 0h, 1h")
            .within(&table.path));
    }
    let step = usual_step(&values);
    let gaps =
        values.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|&gap| step.is_some_and(|step| gap >= step * 2));
    if let Some(longest) = gaps.clone().max() {
        let remark = format!("a value holds across each of {}, of up to {longest}", counted(gaps.count(), "gap"));
        table.account.remarks.push(remark);
    }
    let file = SeriesFile {
        end: step.map(|step| last + step),
        // No series that counts from the workload's start begins ten years in.
        dated: instants.dated || first > Time::YEAR * 10,
        heading: table.heading("value").into(),
        values,
    };
    Ok((table.account, file))
}

/// When clocks go back, an hour comes twice. The second row to name it is the later, unless the file runs backwards.
fn tell_repeated_hours_apart(times: &mut [Time], zone: &TimeZone) {
    let mut rows = Vec::from_iter(0..times.len());
    if times.first() > times.last() {
        rows.reverse();
    }
    let mut seen = HashSet::new();
    for row in rows {
        if !seen.insert(times[row]) {
            times[row] = dates::later_reading(times[row], zone);
        }
    }
}

fn repeated(table: &Table, row: usize, source: &Source) -> Error {
    let zone = source.reading.timezone.as_deref().unwrap_or("UTC");
    let problem = format!("read in {zone}, this row has the same time as another");
    let fix = "if clocks change here, state the file's zone beside it: timezone = \"Europe/Brussels\", or \"UTC\"; otherwise remove one of the two";
    table.blame(row, Error::new(problem, fix))
}

/// The step between most rows. Two rows, or rows at odd times, are a list of changes and have none.
fn usual_step(values: &[(Time, f64)]) -> Option<Time> {
    let mut counts = HashMap::new();
    for pair in values.windows(2) {
        *counts.entry(pair[1].0 - pair[0].0).or_insert(0) += 1;
    }
    counts.into_iter().find(|&(_, count)| count >= 2 && 2 * count >= values.len()).map(|(step, _)| step)
}
