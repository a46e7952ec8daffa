//! A price or a carbon intensity: one number, or `{ file = "series.csv" }` set on the workload's clock.

use super::demand::Demand;
use super::fields::Fields;
use super::inputs::{Inputs, file_name};
use super::keys::scalars::{CarbonIntensity, Text, Word, Zone};
use super::keys::{Form, Key, One, Scalar, Slot};
use super::notes::Topic;
use crate::error::{Error, Result};
use crate::model::{Series, Time};
use crate::text::{counted, rounded, units};
use crate::trace::{self, Mapped, Reading, SeriesFile, SeriesKind};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

/// In most currencies, a mean price above this is for a MWh.
const DOUBTFUL_PRICE: f64 = 5.0;

/// A key that takes a number of the kind `S`, or a series of them.
pub type Varying<S> = Slot<Form<One<S>, SeriesKeys>>;

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Series")]
pub struct SeriesKeys {
    /// A table of times and values
    file: Key<Text>,
    /// The column of values, where there are several
    column: Key<Text>,
    /// The column of times, where there are several
    time_column: Key<Text>,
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
        let mut mapped = |field, key| fields.get(key).map(|name| Mapped { field, name, unit: None });
        let columns =
            [mapped("value", &self.column), mapped("time", &self.time_column)].into_iter().flatten().collect();
        let reading = Reading {
            timezone: fields.get(&self.timezone).or_else(|| demand.files.as_ref()?.reading.timezone.clone()),
            columns,
            ..Reading::default()
        };
        let file = inputs.series(&path, &reading, kind)?;
        let factor = self.factor(fields, &file, kind).map_err(|error| fields.blame(&self.file, error))?;

        let start = self.start(fields, &file, &reading, demand)?;
        let shift = demand.submits.start - start;
        let values: Vec<_> = file.values.iter().map(|&(time, value)| (time + shift, value * factor)).collect();
        let mean = values.iter().map(|&(_, value)| value).sum::<f64>() / values.len() as f64;
        let summary = format!(
            "{}: {}, with a mean of {}{} a kWh; the first job comes at {}{}",
            file_name(&path),
            counted(values.len(), "value"),
            rounded(mean),
            if kind == SeriesKind::Carbon { " g" } else { "" },
            moment(start, &file, &reading),
            if file.end.is_none() { ", and the last value holds for ever" } else { "" }
        );
        inputs.notes.add(Topic::Energy, summary);
        Ok(Series::new(&values, file.end.map(|end| end + shift)))
    }

    /// What turns the file's values into whole currency a kWh, or grams a kWh. It goes by `per`, and by their heading.
    fn factor(&self, fields: &mut Fields, file: &SeriesFile, kind: SeriesKind) -> Result<f64> {
        let heading = file.heading.to_lowercase();
        let has_word = |words: &[&str]| heading.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word));
        let headed = [("mwh", Energy::Mwh), ("kwh", Energy::Kwh)].into_iter().find(|(unit, _)| heading.contains(unit));
        let stated = if kind == SeriesKind::Prices { fields.get(&self.per) } else { None };
        let per = stated.or(headed.map(|(_, energy)| energy));
        let kwh = if per == Some(Energy::Mwh) { 1000.0 } else { 1.0 };
        let mean = file.values.iter().map(|&(_, value)| value).sum::<f64>() / file.values.len() as f64;
        if kind == SeriesKind::Prices {
            if per.is_none() && mean > DOUBTFUL_PRICE {
                let problem = format!("the prices have a mean of {}, which could be for a kWh or a MWh", rounded(mean));
                return Err(Error::new(problem, "add per = \"MWh\" or per = \"kWh\" beside the file"));
            }
            let is_in_cents = heading.contains('¢') || has_word(&["c", "ct", "cent", "cents", "p", "pence"]);
            return Ok(if is_in_cents { 0.01 } else { 1.0 } / kwh);
        }
        let masses = [
            (&["kg", "kgco2", "kgco2e", "kgco2eq"][..], 1e3),
            (&["t", "tco2", "tco2e", "tco2eq"], 1e6),
            (&["lb", "lbs"], 453.592_37),
        ];
        let factor = masses.into_iter().find(|(words, _)| has_word(words)).map_or(1.0, |(_, grams)| grams) / kwh;
        CarbonIntensity::parse(&(mean * factor).to_string()).map(|_| factor).map_err(|expected| {
            Error::new(
                format!("the carbon intensity has a mean of {} g a kWh", rounded(mean * factor)),
                format!("write {expected}, or put the unit in the heading"),
            )
        })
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
