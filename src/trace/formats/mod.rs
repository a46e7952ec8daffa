//! A file for each format that is not a native table.

mod dax;
mod dot;
pub mod expression;
mod fta;
mod infinitehbd;
mod swf;
mod tasks;
mod wfformat;
mod workflow;

use super::Source;
use super::native::jobs::JobTables;
use super::native::outages::OutageTable;
use crate::error::Result;

pub struct Format<T> {
    /// Judges by the start of the text.
    recognises: fn(&str) -> bool,
    read: fn(&Source) -> Result<T>,
}

pub const WORKLOADS: &[Format<JobTables>] =
    &[wfformat::FORMAT, dax::FORMAT, dot::FORMAT, swf::FORMAT, expression::FORMAT];
pub const FAILURES: &[Format<OutageTable>] = &[infinitehbd::FORMAT, fta::FORMAT];

pub use tasks::read as read_tasks;

/// Reads `source` in the first of `formats` that recognises it.
pub fn read<T>(source: &Source, formats: &[Format<T>]) -> Result<Option<T>> {
    let head = source.head();
    formats.iter().find(|format| (format.recognises)(&head)).map(|format| (format.read)(source)).transpose()
}
