//! One table, as Parquet and as CSV, a batch at a time.

use crate::error::{Error, Result};
use crate::trace::for_spreadsheets;
use polars::io::{csv, parquet};
use polars::prelude::{Column, CsvWriter, DataFrame, ParquetWriter, PolarsResult, SerWriter};
use std::fs::File;
use std::path::{Path, PathBuf};

/// Rows to a batch. Parquet's bytes depend on how rows are batched, so this depends on nothing.
pub const BATCH: usize = 1 << 17;

pub fn file_names(table: &str) -> [String; 2] {
    [format!("{table}.parquet"), format!("{table}.csv")]
}

pub struct TableWriter {
    path: PathBuf,
    parquet: parquet::write::BatchedWriter<File>,
    csv: csv::write::BatchedWriter<File>,
}

impl TableWriter {
    pub fn write(folder: &Path, table: &str, batches: impl IntoIterator<Item = Vec<Column>>) -> Result<()> {
        let mut writer = None;
        for columns in batches {
            let frame = DataFrame::new_infer_height(columns).map_err(|cause| Error::writing(folder, cause))?;
            TableWriter::append(&mut writer, folder, table, frame)?;
        }
        writer.map_or(Ok(()), TableWriter::finish)
    }

    /// The first batch makes the writer, and gives the table its columns.
    pub fn append(writer: &mut Option<TableWriter>, folder: &Path, table: &str, mut frame: DataFrame) -> Result<()> {
        let mut append = || -> PolarsResult<()> {
            let writer = match writer {
                Some(writer) => writer,
                None => writer.insert(TableWriter::create(folder, table, &frame)?),
            };
            writer.parquet.write_batch(frame.rechunk_mut())?;
            writer.csv.write_batch(&for_spreadsheets(&frame)?)
        };
        append().map_err(|cause| Error::writing(&folder.join(table), cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.parquet.finish().and_then(|_| self.csv.finish()).map_err(|cause| Error::writing(&self.path, cause))
    }

    fn create(folder: &Path, table: &str, frame: &DataFrame) -> PolarsResult<TableWriter> {
        let [parquet, csv] = file_names(table).map(|name| File::create(folder.join(name)));
        Ok(TableWriter {
            path: folder.join(table),
            parquet: ParquetWriter::new(parquet?).set_parallel(false).batched(frame.schema())?,
            csv: CsvWriter::new(csv?).n_threads(1).batched(frame.schema())?,
        })
    }
}
