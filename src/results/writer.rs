//! One table, in each format, a batch at a time.

use crate::error::{Error, Result};
use crate::text::Named;
use crate::trace::{end_parquet, for_spreadsheets};
use polars::io::{csv, ipc, parquet};
use polars::prelude::{Column, CompatLevel, CsvWriter, DataFrame, IpcWriter, ParquetWriter, PolarsResult, SerWriter};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};

/// Rows to a batch. Parquet's bytes depend on how rows are batched, so this depends on nothing.
pub const BATCH: usize = 1 << 17;

/// Those that keep types come first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    clap::ValueEnum,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// Apache Parquet
    Parquet,
    /// Arrow IPC, also called Feather
    Arrow,
    /// With commas and decimal points
    Csv,
    /// With semicolons and decimal commas
    Csv2,
}

impl Format {
    fn extension(self) -> &'static str {
        if self == Format::Csv2 { "semicolon.csv" } else { self.name() }
    }

    pub(super) fn separator(self) -> u8 {
        if self == Format::Csv2 { b';' } else { b',' }
    }

    pub(crate) fn file(self, table: &str) -> String {
        format!("{table}.{}", self.extension())
    }
}

enum Sink {
    Parquet(Box<parquet::write::BatchedWriter<File>>),
    Csv(Box<csv::write::BatchedWriter<File>>),
    Arrow(Box<ipc::BatchedWriter<File>>),
}

impl Sink {
    fn create(path: &Path, format: Format, frame: &DataFrame) -> PolarsResult<Sink> {
        let file = File::create(path.with_extension(format.extension()))?;
        let schema = frame.schema();
        Ok(match format {
            Format::Parquet => Sink::Parquet(ParquetWriter::new(file).set_parallel(false).batched(schema)?.into()),
            Format::Csv | Format::Csv2 => {
                let writer =
                    CsvWriter::new(file).with_separator(format.separator()).with_decimal_comma(format == Format::Csv2);
                Sink::Csv(writer.n_threads(1).batched(schema)?.into())
            }
            Format::Arrow => {
                // Text in the layout that every Arrow library reads.
                let writer = IpcWriter::new(file).with_compat_level(CompatLevel::oldest());
                Sink::Arrow(writer.batched(schema, vec![Default::default(); frame.width()])?.into())
            }
        })
    }

    fn write(&mut self, frame: &DataFrame) -> PolarsResult<()> {
        match self {
            Sink::Parquet(writer) => writer.write_batch(frame),
            Sink::Csv(writer) => writer.write_batch(&for_spreadsheets(frame)?),
            Sink::Arrow(writer) => writer.write_batch(frame),
        }
    }

    fn finish(self) -> PolarsResult<()> {
        match self {
            Sink::Parquet(writer) => end_parquet(&writer),
            Sink::Csv(mut writer) => writer.finish(),
            Sink::Arrow(mut writer) => writer.finish(),
        }
    }
}

pub struct TableWriter<'a> {
    path: PathBuf,
    formats: &'a [Format],
    /// Small frames are gathered, so that Parquet's row groups are not tiny.
    pending: Option<DataFrame>,
    /// Made by the first batch, which gives the table its columns.
    sinks: Vec<Sink>,
}

impl<'a> TableWriter<'a> {
    pub fn new(folder: &Path, table: &str, formats: &'a [Format]) -> Self {
        TableWriter { path: folder.join(table), formats, pending: None, sinks: Vec::new() }
    }

    pub fn write(mut self, batches: impl IntoIterator<Item = Vec<Column>>) -> Result<()> {
        for columns in batches {
            self.add(DataFrame::new_infer_height(columns).map_err(|cause| Error::writing(&self.path, cause))?)?;
        }
        self.finish()
    }

    pub fn add(&mut self, frame: DataFrame) -> Result<()> {
        let mut add = || {
            for start in (0..frame.height().max(1)).step_by(BATCH) {
                let rows = frame.slice(start as i64, BATCH);
                let pending = match &mut self.pending {
                    Some(pending) => pending.vstack_mut_owned(rows)?,
                    None => self.pending.insert(rows),
                };
                if pending.height() >= BATCH {
                    self.flush()?;
                }
            }
            PolarsResult::Ok(())
        };
        add().map_err(|cause| Error::writing(&self.path, cause))
    }

    pub fn finish(mut self) -> Result<()> {
        let finished = self.flush().and_then(|()| self.sinks.into_iter().try_for_each(Sink::finish));
        finished.map_err(|cause| Error::writing(&self.path, cause))
    }

    fn flush(&mut self) -> PolarsResult<()> {
        let Some(mut frame) = self.pending.take() else { return Ok(()) };
        if self.sinks.is_empty() {
            let sinks = self.formats.iter().map(|&format| Sink::create(&self.path, format, &frame));
            self.sinks = sinks.collect::<PolarsResult<_>>()?;
        }
        self.sinks.iter_mut().try_for_each(|sink| sink.write(frame.rechunk_mut()))
    }
}
