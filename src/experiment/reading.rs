//! The keys that say how to read a section's files.

use super::fields::Fields;
use crate::error::Result;
use crate::model::Time;
use crate::text::{Parsed, units, word};
use crate::trace::{self, Kind, Mapped, Reading, Unit};

/// `timezone` is what holds where the section states none.
pub fn read(fields: &mut Fields, kind: Kind, timezone: Option<&String>) -> Result<Reading> {
    let format = fields.get("format", |text| word(text, &kind.formats()))?;
    let timezone = fields.get("timezone", |name| trace::zone(name).map(|_| name.to_owned()))?.or(timezone.cloned());
    let (mut columns, text) = (Vec::new(), |text: &str| Ok(text.to_owned()));
    if let Some(mut mapping) = fields.table("columns", &kind.columns())? {
        for field in kind.columns() {
            let Some(mut column) = mapping.table(field, &["name", "unit"])? else {
                columns.extend(mapping.get(field, text)?.map(|name| Mapped { field, name, unit: None }));
                continue;
            };
            let unit = column.get("unit", |unit| Unit::check(field, unit).map(|()| unit.to_owned()))?;
            columns.push(Mapped { field, name: column.get("name", text)?.unwrap_or(field.into()), unit });
        }
    }
    Ok(Reading { format, timezone, columns, requeued: None })
}

/// A time on a trace's clock, whose time 0 is the Unix time `epoch` if it has dates. In a trace
/// that counts from 1970, a span is from `first`.
pub fn instant(text: &str, epoch: Option<Time>, first: Time, reading: &Reading) -> Parsed<Time> {
    match (units::span(text), epoch) {
        (Ok(span), Some(Time::ZERO)) if span < Time::YEAR * 10 => Ok(first + span),
        (Err(_), Some(epoch)) => Ok(trace::parse_date(text, &reading.zone())
            .ok_or("a date such as 2024-03-15, or a span such as 30d")?
            - epoch),
        (span, _) => span,
    }
}
