//! A file for each format that is not a native table.

mod batsim;
mod dax;
mod dot;
pub mod expression;
mod fta;
mod google;
pub mod hostlist;
mod infinitehbd;
mod lanl;
mod pbs;
pub mod planetlab;
mod sacct;
mod sacctmgr;
mod sinfo;
mod slurm_cells;
mod slurm_header;
mod slurm_table;
mod slurm_time;
pub mod swf;
mod tasks;
mod wfformat;
mod workflow;

use super::Source;
use super::frame::Table;
use super::native::jobs::JobTables;
use super::native::outages::OutageTable;
use crate::error::Result;

pub use tasks::read as read_tasks;

pub struct Format<T> {
    /// For the `format` key.
    pub name: &'static str,
    /// Judges by the start of the text.
    recognises: fn(&str) -> bool,
    read: fn(&Source) -> Result<T>,
}

pub const WORKLOADS: &[Format<JobTables>] = &[
    batsim::FORMAT,
    wfformat::FORMAT,
    dax::FORMAT,
    dot::FORMAT,
    sacct::FORMAT,
    pbs::FORMAT,
    swf::FORMAT,
    swf::GWF,
    expression::FORMAT,
];
pub const FAILURES: &[Format<OutageTable>] =
    &[infinitehbd::FORMAT, fta::FORMAT, sacctmgr::FORMAT, lanl::FORMAT, google::FORMAT];
pub const PLATFORMS: &[Format<Table>] = &[sinfo::FORMAT];
pub const LOADS: &[Format<Vec<f64>>] = &[planetlab::FORMAT];

/// The one of `formats` that the user named, or else the first that recognises `source`.
pub fn find<T>(source: &Source, formats: &'static [Format<T>]) -> Option<&'static Format<T>> {
    let head = source.head();
    formats.iter().find(|format| {
        source
            .reading
            .format
            .map_or_else(|| source.reading.columns.is_empty() && (format.recognises)(&head), |name| name == format.name)
    })
}

pub fn read<T>(source: &Source, formats: &'static [Format<T>]) -> Result<Option<T>> {
    find(source, formats).map(|format| (format.read)(source)).transpose()
}
