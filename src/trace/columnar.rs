//! Parquet and Arrow IPC files.

use super::schema::Schema;
use super::table::Table;
use super::{Account, Source};
use crate::error::{Error, Result};
use polars::prelude::{IpcReader, ParquetReader, SerReader};
use std::io::Cursor;
use std::panic::catch_unwind;

#[derive(Clone, Copy)]
pub enum Format {
    Parquet,
    Arrow,
}

impl Format {
    pub fn of(source: &Source) -> Option<Format> {
        [(&b"PAR1"[..], Format::Parquet), (b"ARROW1", Format::Arrow)]
            .into_iter()
            .find(|(magic, _)| source.bytes.starts_with(magic))
            .map(|(_, format)| format)
    }
}

pub fn read(source: &Source, format: Format, schema: &'static Schema) -> Result<Table> {
    let bytes = Cursor::new(&source.bytes[..]);
    // polars panics on some damaged files and on some types.
    let (name, frame) = match format {
        Format::Parquet => ("Parquet", catch_unwind(|| ParquetReader::new(bytes).finish())),
        Format::Arrow => ("Arrow IPC", catch_unwind(|| IpcReader::new(bytes).finish())),
    };
    let frame = frame
        .map_err(|_| "it is damaged, or has a column of an unusual type".into())
        .and_then(|frame| frame.map_err(|cause| cause.to_string()));
    let frame = frame.map_err(|cause: String| {
        Error::new(
            format!("cannot be read as {name}: {cause}"),
            "export it again, with columns of numbers, text and dates",
        )
        .within(&source.path)
    })?;

    let names: Vec<&str> = frame.columns().iter().map(|column| column.name().as_str()).collect();
    let layout = schema.layout(&names).map_err(|error| error.within(&source.path))?;
    let columns = layout.columns.iter().map(|&(name, index)| frame.columns()[index].clone().with_name(name.into()));
    let account =
        Account { format: name, records: frame.height(), ignored_columns: layout.ignored, ..Account::default() };
    Table::new(&source.path, schema, account, columns.collect(), Vec::new())
}
