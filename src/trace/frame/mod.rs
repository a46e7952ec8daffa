//! Native tables as frames: reading them from the usual containers, and their cells as values.

pub mod columnar;
pub mod dates;
mod delimited;
mod notation;
mod rows;
mod schema;
mod table;
mod workbook;

pub use rows::Rows;
pub use schema::{Field, Schema};
pub use table::{Cells, Table};

use super::Source;
use crate::error::Result;
use std::cmp::Reverse;

/// Reads a native table in whichever container the content shows.
pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    if let Some((format, frame)) = columnar::read(source)? {
        return columnar::table(source, format, &frame, schema);
    }
    if !workbook::is_workbook(source) {
        return delimited::read(source, &source.text(), "CSV", schema);
    }
    let best =
        workbook::sheets(source)?.into_iter().min_by_key(|sheet| Reverse(delimited::likeness(sheet, source, schema)));
    delimited::read(source, &best.unwrap_or_default(), "xlsx", schema)
}

/// The index of the schema that the table's header is most like.
pub fn likeliest(source: &Source, schemas: &[&'static Schema]) -> Result<usize> {
    let frame = columnar::read(source)?.map(|(_, frame)| frame);
    let texts = if workbook::is_workbook(source) { workbook::sheets(source)? } else { vec![source.head().into()] };
    let likeness = |schema: &Schema| match &frame {
        Some(frame) => schema.likeness(
            &frame.columns().iter().map(|column| column.name().as_str()).collect::<Vec<_>>(),
            &source.reading,
        ),
        None => texts.iter().map(|text| delimited::likeness(text, source, schema)).max().unwrap_or_default(),
    };
    Ok((0..schemas.len()).min_by_key(|&index| Reverse(likeness(schemas[index]))).unwrap_or(0))
}
