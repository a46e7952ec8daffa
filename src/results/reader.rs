//! A stored table read back, the same from any format.

use super::Format;
use crate::error::{Error, Result};
use crate::trace::unguarded;
use polars::prelude::{
    ChunkApply, Column, CsvReadOptions, DataFrame, DataType, IntoColumn, IpcReader, ParquetReader, PolarsResult,
    SerReader, polars_err,
};
use std::fs::File;
use std::panic::catch_unwind;
use std::path::Path;

/// Columns that are text, however much they look like numbers.
const NAMES: [&str; 5] = ["id", "job", "workflow", "nodes", "resumed_from"];

pub fn read(folder: &Path, table: &str, format: Format) -> Result<DataFrame> {
    let path = folder.join(format.file(table));
    let read = || {
        let file = File::open(&path)?;
        match format {
            Format::Parquet => ParquetReader::new(file).finish(),
            Format::Arrow => IpcReader::new(file).finish(),
            Format::Csv | Format::Csv2 => {
                let options = CsvReadOptions::default().with_infer_schema_length(Some(0));
                let options = options.map_parse_options(|options| options.with_separator(format.separator()));
                let frame = options.into_reader_with_file_handle(file).finish()?;
                DataFrame::new_infer_height(frame.columns().iter().map(typed).collect::<PolarsResult<_>>()?)
            }
        }
    };
    let frame = catch_unwind(read).unwrap_or_else(|_| Err(polars_err!(ComputeError: "it is damaged")));
    frame.map_err(|cause| Error::reading(&path, cause))
}

fn typed(column: &Column) -> PolarsResult<Column> {
    let pointed = column.str()?.apply_values(|text| text.replace(',', ".").into()).into_column();
    let numbers = [DataType::Int64, DataType::Float64].into_iter().find_map(|kind| pointed.strict_cast(&kind).ok());
    match numbers {
        Some(numbers) if !NAMES.contains(&column.name().as_str()) => Ok(numbers),
        _ => Ok(column.str()?.apply_values(|text| unguarded(text).into()).into_column()),
    }
}
