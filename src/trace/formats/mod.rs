//! A file for each format that is not a native table.

mod accounting;
mod attempts;
mod batsim;
mod dax;
mod dot;
mod dot_tokens;
pub mod expression;
pub mod foreign;
mod fta;
mod google;
pub mod hostlist;
mod infinitehbd;
mod lanl;
mod nextflow;
mod pbs;
pub mod planetlab;
mod sacct;
mod sacct_json;
mod sacctmgr;
mod sinfo;
mod slurm_cells;
pub mod slurm_header;
pub mod slurm_resources;
pub mod slurm_table;
pub mod slurm_time;
pub mod swf;
mod tasks;
mod wfformat;
mod workflow;

use super::frame::Table;
use super::native::jobs::JobTables;
use super::native::outages::OutageTable;
use super::{Source, recognition};
use crate::error::Result;

pub use tasks::read as read_tasks;

pub struct Format<T> {
    /// For the `format` key.
    pub name: &'static str,
    /// How much it says when this format recognises a file.
    pub evidence: Evidence,
    /// Judges by the start of the text.
    pub recognises: fn(&str) -> bool,
    pub read: fn(&Source) -> Result<T>,
}

/// What a claim to a file rests on, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Bare numbers or a formula, which could be much else.
    Faint,
    /// Rows of the format's shape.
    Rows,
    /// A header with the columns of a native table.
    NativeColumns,
    /// Columns, keys or tags that only this format has.
    Names,
}

pub const WORKLOADS: &[Format<JobTables>] = &[
    sacct_json::FORMAT,
    batsim::FORMAT,
    wfformat::FORMAT,
    dax::FORMAT,
    dot::FORMAT,
    sacct::FORMAT,
    pbs::FORMAT,
    nextflow::FORMAT,
    swf::FORMAT,
    swf::GWF,
    expression::FORMAT,
];
pub const FAILURES: &[Format<OutageTable>] =
    &[infinitehbd::FORMAT, fta::FORMAT, sacctmgr::FORMAT, lanl::FORMAT, google::FORMAT];
pub const PLATFORMS: &[Format<Table>] = &[sinfo::FORMAT, super::site::FORMAT];
pub const LOADS: &[Format<Vec<f64>>] = &[planetlab::FORMAT];

/// The one of `formats` that the user named, or else that has the strongest claim of any kind to `source`.
pub fn find<T>(source: &Source, formats: &'static [Format<T>]) -> Option<&'static Format<T>> {
    let name = source.reading.format.or_else(|| recognition::format_name(source))?;
    formats.iter().find(|format| format.name == name)
}

pub fn read<T>(source: &Source, formats: &'static [Format<T>]) -> Result<Option<T>> {
    find(source, formats).map(|format| (format.read)(source)).transpose()
}

/// A table for each of `sources`, if all are accounting logs, in which one job may have records in several.
pub fn read_accounting(sources: &[Source]) -> Result<Option<Vec<JobTables>>> {
    let scans: [(&str, accounting::Scan); 3] =
        [(sacct::FORMAT.name, sacct::scan), (sacct_json::FORMAT.name, sacct_json::scan), (pbs::FORMAT.name, pbs::scan)];
    let scan = |source| {
        let format = find(source, WORKLOADS)?;
        scans.iter().find(|(name, _)| *name == format.name).map(|&(_, scan)| (source, scan))
    };
    sources.iter().map(scan).collect::<Option<Vec<_>>>().map(|files| accounting::read(&files)).transpose()
}

/// Whether `head` begins as JSON that has `key` at any depth.
fn has_key(head: &str, key: &str) -> bool {
    let quoted = format!("\"{key}\"");
    let is_key = |(at, _)| head[at + quoted.len()..].trim_start().starts_with(':');
    head.trim_start().starts_with(['{', '[']) && head.match_indices(&quoted).any(is_key)
}
