//! What a user may say about how to read a file.

use crate::text::{Parsed, units};
use jiff::tz::{TimeZone, TimeZoneDatabase};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reading {
    /// One of [`Kind::formats`](super::Kind::formats), in place of recognising it.
    pub format: Option<&'static str>,
    /// The zone of dates that name none; UTC by default.
    pub timezone: Option<String>,
    pub columns: Vec<Mapped>,
    /// What a log's requeued jobs did, in place of inferring it.
    pub requeued: Option<Requeued>,
    /// Whether a job that was still running is replayed for as long as it had run.
    pub keeps_running: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Requeued {
    /// From a checkpoint, so that a job's work is that of all its attempts.
    Resumed,
    /// From the beginning, so that it is the work of one.
    Restarted,
}

/// A native column that a file calls something else, or holds in another unit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapped {
    pub field: &'static str,
    pub name: String,
    pub unit: Option<String>,
}

/// What a bare number is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub factor: f64,
    /// Whether the result is Unix time, and so a date.
    pub is_unix: bool,
}

impl Reading {
    pub fn zone(&self) -> TimeZone {
        self.timezone.as_deref().and_then(|name| zone(name).ok()).unwrap_or(TimeZone::UTC)
    }

    pub fn unit(&self, field: &str) -> Unit {
        let stated = self
            .columns
            .iter()
            .find(|mapped| mapped.field == field)
            .and_then(|mapped| Unit::parse(mapped.unit.as_deref()?).ok());
        stated.unwrap_or(Unit { factor: 1.0, is_unix: false })
    }
}

/// From the rules built into the program, so that every machine reads a date alike.
pub fn zone(name: &str) -> Parsed<TimeZone> {
    TimeZoneDatabase::bundled().get(name.trim()).map_err(|_| "a time zone such as UTC or Europe/Paris".into())
}

impl Unit {
    /// Refuses a unit of another kind than the column `field`.
    pub fn check(field: &str, text: &str) -> Parsed<()> {
        let one = format!("1{text}");
        let unit = Unit::parse(text)?;
        let (suits, expected) = match field {
            "submit" | "deadline" | "start" | "end" | "time" => {
                (unit.is_unix || units::secs(&one) > 0.0, "a unit of time, such as ms, h or unix")
            }
            "runtime" | "estimate" | "duration" | "wait" => {
                (units::secs(&one) > 0.0, "a unit of time, such as ms, min or h")
            }
            _ if field.ends_with("bytes") || field == "memory" => {
                (units::size(&one) > 0.0, "a unit of size, such as MB or GiB")
            }
            _ => (text.trim() == "%" && field.ends_with("available"), "no unit for this column, or % for a share"),
        };
        suits.then_some(()).ok_or_else(|| expected.into())
    }

    pub fn parse(text: &str) -> Parsed<Unit> {
        let lower = text.trim().to_lowercase();
        let unix = lower.strip_prefix("unix").map(|rest| rest.trim_start_matches(['-', '_', ' ']));
        let one = format!("1{}", unix.unwrap_or(text));
        let factor =
            [units::secs(&one), units::size(&one), units::fraction(&one)].into_iter().find(|&factor| factor > 0.0);
        factor
            .map(|factor| Unit { factor, is_unix: unix.is_some() })
            .ok_or_else(|| "a unit such as ms, min, h, MB, GiB, %, unix or unix_ms".into())
    }
}
