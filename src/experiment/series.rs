//! A price or a carbon intensity: one number, or `{ file = "series.csv" }` set on the workload's clock.

use super::demand::Demand;
use super::fields::Fields;
use super::inputs::{Inputs, file_name};
use super::keys::scalars::{Text, Word, Zone};
use super::keys::{Form, Key, One, Scalar, Slot};
use super::notes::Topic;
use crate::error::{Error, Result};
use crate::model::{Series, Time};
use crate::text::{counted, rounded, units};
use crate::trace::{self, Mapped, Reading, SeriesFile, SeriesKind};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

/// A key that takes a number of the kind `S`, or a series of them.
pub type Varying<S> = Slot<Form<One<S>, SeriesKeys>>;

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Series")]
pub struct SeriesKeys {
    /// A table of times and values
    file: Key<Text>,
    /// The column of values, where there are several
    column: Key<Text>,
    /// For dates that name none, such as "Europe/Brussels"
    timezone: Key<Zone>,
    /// The time in the series at which the first job is submitted
    start: Key<Text>,
    /// The energy that a price is for
    per: Key<Word<Energy>>,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
enum Energy {
    #[strum(serialize = "kWh")]
    Kwh,
    #[strum(serialize = "MWh")]
    Mwh,
}

impl Fields<'_> {
    pub fn series<S: Scalar<Value = f64>>(
        &mut self,
        key: &Varying<S>,
        kind: SeriesKind,
        demand: &Demand,
        inputs: &mut Inputs,
    ) -> Result<Option<Arc<Series>>> {
        let series = match self.table(key) {
            None => return Ok(None),
            Some(Form::Short(value)) => return Ok(Some(Arc::new(Series::constant(self.take(key, value))))),
            Some(Form::Table(keys)) => keys.read(self, kind, demand, inputs)?,
        };
        self.finish_table(key, "to carbon, which is in grams a kWh")?;
        Ok(Some(inputs.shared(series)))
    }
}

impl SeriesKeys {
    fn read(&self, fields: &mut Fields, kind: SeriesKind, demand: &Demand, inputs: &mut Inputs) -> Result<Series> {
        let path = fields.file(&self.file)?.ok_or_else(|| fields.missing(&self.file, "\"series.csv\""))?;
        let reading = Reading {
            timezone: fields.get(&self.timezone).or_else(|| demand.files.as_ref()?.reading.timezone.clone()),
            columns: Vec::from_iter(fields.get(&self.column).map(|name| Mapped { field: "value", name, unit: None })),
            ..Reading::default()
        };
        let file = inputs.series(&path, &reading, kind)?;
        let as_headed = if file.heading.to_lowercase().contains("mwh") { Energy::Mwh } else { Energy::Kwh };
        let is_per_mwh = kind == SeriesKind::Prices && fields.get(&self.per).unwrap_or(as_headed) == Energy::Mwh;
        let kwh = if is_per_mwh { 1000.0 } else { 1.0 };

        let start = self.start(fields, &file, &reading, demand)?;
        let shift = demand.submits.start - start;
        let values: Vec<_> = file.values.iter().map(|&(time, value)| (time + shift, value / kwh)).collect();
        let mean = values.iter().map(|&(_, value)| value).sum::<f64>() / values.len() as f64;
        let summary = format!(
            "{}: {}, with a mean of {}{} a kWh; the first job comes at {}",
            file_name(&path),
            counted(values.len(), "value"),
            rounded(mean),
            if kind == SeriesKind::Carbon { " g" } else { "" },
            moment(start, &file, &reading)
        );
        inputs.notes.add(Topic::Energy, summary);
        Ok(Series::new(&values, file.end.map(|end| end + shift)))
    }

    /// The time in the series at which the first job is submitted.
    fn start(&self, fields: &mut Fields, file: &SeriesFile, reading: &Reading, demand: &Demand) -> Result<Time> {
        let first = file.values.first().map_or(Time::ZERO, |&(time, _)| time);
        let covered = first..=file.end.unwrap_or(Time::NEVER);
        let extent = match file.end {
            Some(end) => format!("from {} to {}", moment(first, file, reading), moment(end, file, reading)),
            None => format!("from {} on", moment(first, file, reading)),
        };
        if let Some(text) = fields.get(&self.start) {
            let start = if file.dated { trace::parse_date(&text, &reading.zone()) } else { units::span(&text).ok() };
            return start.filter(|start| covered.contains(start)).ok_or_else(|| {
                fields.refuse(&self.start, &text, &format!("a time in the series, which runs {extent}"))
            });
        }
        let submits = &demand.submits;
        match demand.origin.epoch {
            Some(epoch) if file.dated => {
                let (start, last) = (epoch + submits.start, epoch + submits.end);
                if covered.contains(&start) && covered.contains(&last) {
                    return Ok(start);
                }
                let [from, to] = [start, last].map(|time| moment(time, file, reading));
                let problem = format!("the series has values {extent}, and the jobs come from {from} to {to}");
                let fix = "give one that covers them, or add the date in it that stands for the first submit: start = \"2024-01-01\"";
                Err(fields.blame(&self.file, Error::new(problem, fix)))
            }
            // Both count seconds, on one clock.
            None if !file.dated && covered.contains(&submits.start) => Ok(submits.start),
            _ => Ok(first),
        }
    }
}

/// A `time` of the series, for people.
fn moment(time: Time, file: &SeriesFile, reading: &Reading) -> String {
    let zone = reading.zone();
    let stamp = jiff::Timestamp::from_microsecond(time.micros()).ok().filter(|_| file.dated);
    let Some(stamp) = stamp else { return time.to_string() };
    format!("{} {}", zone.to_datetime(stamp).strftime("%Y-%m-%d %H:%M"), reading.timezone.as_deref().unwrap_or("UTC"))
}
