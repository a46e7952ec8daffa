//! Parquet and Arrow IPC files.

use super::{Schema, Table};
use crate::error::{Error, Result};
use crate::trace::source::{MAX_BYTES, MAX_ROWS, too_large, too_many_rows};
use crate::trace::{Account, Source};
use polars::prelude::{DataFrame, IpcReader, ParquetReader, SerReader};
use std::io::Cursor;
use std::panic::catch_unwind;

/// The file's format and frame, if it is one of these.
pub fn read(source: &Source) -> Result<Option<(&'static str, DataFrame)>> {
    let bytes = Cursor::new(&source.bytes[..]);
    // Parquet can pack any number of like rows into a few bytes.
    if source.bytes.starts_with(b"PAR1")
        && let Ok(Ok(rows)) = catch_unwind(|| ParquetReader::new(bytes.clone()).num_rows())
        && rows > MAX_ROWS
    {
        return Err(too_many_rows(&source.path));
    }
    // polars panics on some damaged files and on some types.
    let (format, frame) = match source.bytes[..] {
        [b'P', b'A', b'R', b'1', ..] => ("Parquet", catch_unwind(|| ParquetReader::new(bytes).finish())),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => ("Arrow IPC", catch_unwind(|| IpcReader::new(bytes).finish())),
        _ => return Ok(None),
    };
    let cause = match frame {
        Ok(Ok(frame)) if text_bytes(&frame) > MAX_BYTES => return Err(too_large(&source.path)),
        Ok(Ok(frame)) => return Ok(Some((format, frame))),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it is damaged, or has a column of an unusual type".into(),
    };
    Err(Error::new(
        format!("cannot be read as {format}: {cause}"),
        "export it again, with columns of numbers, text and dates",
    )
    .within(&source.path))
}

/// A frame stores a repeated text once, but the model does not.
fn text_bytes(frame: &DataFrame) -> u64 {
    let texts = frame.columns().iter().filter_map(|column| column.str().ok());
    texts.flat_map(|column| column.iter().flatten()).map(|text| text.len() as u64).sum()
}

pub fn table(source: &Source, format: &'static str, frame: &DataFrame, schema: &'static Schema) -> Result<Table> {
    let names: Vec<&str> = frame.columns().iter().map(|column| column.name().as_str()).collect();
    let layout = schema.layout(&names, &source.reading).map_err(|error| error.within(&source.path))?;
    let columns = layout.columns.iter().map(|&(name, index)| frame.columns()[index].clone().with_name(name.into()));
    let account = Account { records: frame.height(), ignored_columns: layout.ignored, ..Account::of(format) };
    let headings = layout.columns.iter().map(|&(_, index)| names[index].into()).collect();
    Ok(Table::new(&source.path, schema, account, columns.collect(), Vec::new())?.headed(headings).read_as(source))
}
