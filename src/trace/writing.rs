//! A table's bytes, in the container that a file's extension names.

use crate::error::{Error, Result};
use polars::prelude::{
    ChunkApply, Column, CsvWriter, DataFrame, IntoColumn, IpcWriter, ParquetWriter, PolarsResult, SerWriter,
};
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

/// Text that starts with one of these would run as a formula in a spreadsheet.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Puts `'` before such text.
pub fn for_spreadsheets(frame: &DataFrame) -> PolarsResult<DataFrame> {
    let guarded = |column: &Column| match column.str() {
        Ok(text) => text
            .apply_values(
                |text| if text.starts_with(FORMULA) { format!("'{text}").into() } else { Cow::Borrowed(text) },
            )
            .into_column(),
        Err(_) => column.clone(),
    };
    DataFrame::new_infer_height(frame.columns().iter().map(guarded).collect())
}

/// `text` without such a `'`.
#[inline]
pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA)).unwrap_or(text)
}

/// Leaves out polars' own schema, which would have pyarrow read text as views that it cannot filter or sort.
pub fn end_parquet<W: Write>(writer: &polars::io::parquet::write::BatchedWriter<W>) -> PolarsResult<()> {
    writer.get_writer().lock().unwrap_or_else(std::sync::PoisonError::into_inner).end(Some(Vec::new())).map(drop)
}

/// The bytes of a table for `path`, which may be `-` for CSV.
pub fn table_bytes(columns: Vec<Column>, path: &Path) -> Result<Vec<u8>> {
    let extension = if path == Path::new("-") {
        "csv".into()
    } else {
        path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    };
    let mut bytes = Vec::new();
    let mut frame = DataFrame::new_infer_height(columns).map_err(|cause| Error::writing(path, cause))?;
    let written = match extension.as_str() {
        "csv" | "tsv" => for_spreadsheets(&frame).and_then(|mut frame| {
            let dates = Some("%Y-%m-%dT%H:%M:%S%.fZ".into());
            CsvWriter::new(&mut bytes)
                .with_separator(if extension == "csv" { b',' } else { b'\t' })
                .with_datetime_format(dates)
                .finish(&mut frame)
        }),
        "parquet" => {
            ParquetWriter::new(&mut bytes).set_parallel(false).batched(frame.schema()).and_then(|mut writer| {
                writer.write_batch(frame.rechunk_mut())?;
                end_parquet(&writer)
            })
        }
        "arrow" | "feather" | "ipc" => IpcWriter::new(&mut bytes)
            .with_compat_level(polars::prelude::CompatLevel::oldest())
            .finish(frame.rechunk_mut()),
        _ => {
            return Err(Error::new(
                "the name does not say what to write",
                "end it in .csv, .tsv, .parquet or .arrow, or for a workload .swf",
            )
            .within(path));
        }
    };
    written.map(|()| bytes).map_err(|cause| Error::writing(path, cause))
}
