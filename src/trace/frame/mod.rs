//! Native tables as frames: reading them from the usual containers, and their cells as values.

pub mod columnar;
pub mod dates;
mod delimited;
mod notation;
mod rows;
mod schema;
mod table;

pub use rows::Rows;
pub use schema::{Field, Schema};
pub use table::{Cells, Table};

use super::Source;
use crate::error::Result;

/// Reads a native table in whichever container the content shows.
pub fn read(source: &Source, schema: &'static Schema) -> Result<Table> {
    match columnar::read(source)? {
        Some((format, frame)) => columnar::table(source, format, &frame, schema),
        None => delimited::read(source, schema),
    }
}
