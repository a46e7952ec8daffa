//! The keys that say how to read a section's files.

use super::fields::Fields;
use super::inputs::Files;
use super::keys::scalars::{Text, Zone};
use super::keys::{Form, Key, One, Several, Slot};
use crate::error::{Error, Result};
use crate::model::Time;
use crate::text::{Parsed, units, word};
use crate::trace::{self, Kind, Mapped, Reading, Unit};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// For a section that may have a trace.
#[derive(Deserialize, JsonSchema)]
pub struct TraceKeys {
    /// A trace, or a folder of its parts
    file: Key<Text>,
    /// Several files that make one trace
    files: Slot<Several>,
    /// For dates that name none, such as "Europe/Paris"
    timezone: Key<Zone>,
    #[schemars(flatten)]
    layout: LayoutKeys,
}

#[derive(Deserialize, JsonSchema)]
pub struct LayoutKeys {
    /// The name of the file's format, where its content does not show it
    format: Key<Text>,
    /// Your own names and units for a table's columns
    columns: Slot<BTreeMap<String, Column>>,
}

type Column = Slot<Form<One<Text>, ColumnKeys>>;

#[derive(Deserialize, JsonSchema)]
struct ColumnKeys {
    name: Key<Text>,
    unit: Key<Text>,
}

/// Whichever of `file` and `files` names the trace.
impl AsRef<str> for TraceKeys {
    fn as_ref(&self) -> &str {
        if self.files.is_stated() { self.files.as_ref() } else { self.file.as_ref() }
    }
}

impl TraceKeys {
    /// Empty if there is no trace.
    pub fn paths(&self, fields: &mut Fields) -> Result<Vec<PathBuf>> {
        match (self.files.stated(), self.file.stated()) {
            (Some(_), Some(_)) => {
                Err(fields.blame(&self.file, Error::new("both `file` and `files` are set", "keep one of them")))
            }
            (Some(Several(paths)), None) => fields.paths(self, paths),
            (None, Some(One(path))) => fields.paths(self, std::slice::from_ref(path)),
            (None, None) => Ok(Vec::new()),
        }
    }

    /// How to read those `paths`. Dates are in the zone of the `workload`, unless the section states one.
    pub fn files(
        &self,
        fields: &mut Fields,
        paths: Vec<PathBuf>,
        kind: Kind,
        workload: Option<&Files>,
    ) -> Result<Files> {
        let format = self.layout.format(fields, kind)?;
        let timezone = fields.get(&self.timezone).or_else(|| workload?.reading.timezone.clone());
        let columns = self.layout.columns(fields, kind)?;
        Ok(Files { paths, reading: Reading { format, timezone, columns, ..Reading::default() } })
    }
}

impl LayoutKeys {
    /// For a file with no dates.
    pub fn reading(&self, fields: &mut Fields, kind: Kind) -> Result<Reading> {
        Ok(Reading { format: self.format(fields, kind)?, columns: self.columns(fields, kind)?, ..Reading::default() })
    }

    fn format(&self, fields: &mut Fields, kind: Kind) -> Result<Option<&'static str>> {
        fields.parse(&self.format, |text| word(text, &kind.formats()))
    }

    fn columns(&self, fields: &mut Fields, kind: Kind) -> Result<Vec<Mapped>> {
        let Some(stated) = fields.table(&self.columns) else { return Ok(Vec::new()) };
        fields.check_keys(&self.columns, &kind.columns())?;
        let mut columns = Vec::new();
        for (field, key) in kind.columns().into_iter().filter_map(|field| Some((field, stated.get(field)?))) {
            match fields.table(key) {
                None => {}
                Some(Form::Short(name)) => columns.push(Mapped { field, name: fields.take(key, name), unit: None }),
                Some(Form::Table(column)) => {
                    let unit = fields.parse(&column.unit, |unit| Unit::check(field, unit).map(|()| unit.to_owned()))?;
                    columns.push(Mapped { field, name: fields.get(&column.name).unwrap_or(field.into()), unit });
                }
            }
        }
        Ok(columns)
    }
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
