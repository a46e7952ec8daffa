//! Files to frames to model. Each format's reader gives a frame of a native table.

mod columnar;
mod dates;
mod delimited;
mod fta;
mod infinitehbd;
mod jobs;
mod nodes;
mod notation;
mod outages;
mod schema;
mod source;
mod swf;
mod table;

pub use dates::parse_date;
pub use jobs::{JobsFile, Machine, read_jobs};
pub use nodes::{NodesFile, read_nodes};
pub use outages::{OutagesFile, read_outages};
pub use source::Source;

use crate::error::Result;
use schema::Schema;
use std::collections::BTreeMap;
use table::Table;

/// What was read from a file and what was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub format: &'static str,
    pub records: usize,
    /// How many records were skipped, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    pub ignored_columns: Vec<String>,
    /// How many empty cells took their column's default, by column.
    pub defaulted: BTreeMap<&'static str, usize>,
}

/// Reads a native table in whichever format the content shows.
fn native(source: &Source, schema: &'static Schema) -> Result<Table> {
    match columnar::Format::of(source) {
        Some(format) => columnar::read(source, format, schema),
        None => delimited::read(source, schema),
    }
}
