//! Native tables as frames: reading them from the usual containers, and their cells as values.

pub mod columnar;
pub mod dates;
mod delimited;
mod notation;
mod rows;
mod schema;
mod table;
mod text_rows;
mod totals;
mod workbook;

pub use rows::Rows;
pub use schema::{Field, Likeness, Schema};
pub use table::{Cells, Table, cell, text_cell};

use super::Source;
use crate::error::Result;
use std::cmp::Reverse;

/// Reads a native table in whichever container the content shows.
pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    if let Some((format, frame)) = columnar::read(source)? {
        return columnar::table(source, format, &frame, schema);
    }
    if workbook::is_workbook(source) {
        return workbook::read(source, schema);
    }
    source.check_rows()?;
    delimited::read(source, schema)?.check_encoding(source)
}

/// The index of the schema that the table's header is most like, and how like.
pub fn likeliest(source: &Source, schemas: &[&'static Schema]) -> Result<(usize, Likeness)> {
    let frame = columnar::read(source)?.map(|(_, frame)| frame);
    let sheets = workbook::is_workbook(source).then(|| workbook::sheets(source)).transpose()?;
    let likeness = |schema: &&Schema| match (&frame, &sheets) {
        (Some(frame), _) => {
            let names = Vec::from_iter(frame.columns().iter().map(|column| column.name().as_str()));
            schema.likeness(&names, &source.reading)
        }
        (_, Some(sheets)) => sheets.iter().map(|sheet| sheet.likeness(source, schema)).max().unwrap_or_default(),
        _ => delimited::header(&source.head(), source, schema).map(|header| header.likeness).unwrap_or_default(),
    };
    Ok(schemas.iter().map(likeness).enumerate().min_by_key(|&(_, likeness)| Reverse(likeness)).unwrap_or_default())
}
