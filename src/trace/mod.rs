//! Files to frames to model, and back. A reader in `formats` gives a frame of a native table, and
//! `native` makes the model's types from such frames, wherever they came from.

mod account;
pub(crate) mod export;
mod export_window;
mod formats;
mod frame;
mod jobs_file;
mod joining;
mod logged_machine;
mod native;
pub(crate) mod node_events;
mod outages_file;
mod reading;
mod reasons;
mod recognition;
pub(crate) mod site;
mod source;
mod used_nodes;
mod writing;

pub(crate) use account::Account;
pub(crate) use formats::expression::split_expression;
pub(crate) use formats::swf::write as swf_text;
pub(crate) use frame::dates::parse_date;
pub use jobs_file::JobsFile;
pub(crate) use jobs_file::{Kill, Rerun};
pub(crate) use native::costs::read_costs;
pub(crate) use native::edges::read_edges;
pub(crate) use native::jobs::Machine;
pub use native::jobs::Origin;
pub use native::jobs::read_jobs;
pub(crate) use native::jobs::read_parts;
pub(crate) use native::load::LoadFile;
pub(crate) use native::load::read_load;
pub(crate) use native::nodes::{NodeDefaults, NodesFile, TimeLimits, read_nodes, read_partitions};
pub(crate) use native::outages::read_outages;
pub(crate) use native::series::{SeriesFile, SeriesKind, read_series};
pub(crate) use outages_file::{NoneSelected, OutagesFile, Row as OutageRow, Selection};
pub(crate) use reading::{Mapped, Reading, Requeued, Unit, zone};
pub use source::Source;
pub(crate) use writing::{end_parquet, for_spreadsheets, table_bytes, unguarded};

use crate::error::Result;

/// What a trace describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Workload,
    Failures,
    Platform,
    Load,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Workload, Kind::Failures, Kind::Platform, Kind::Load];

    /// By the file's format, or for a native table by its header.
    pub fn of(source: &Source) -> Result<Kind> {
        recognition::kind(source)
    }

    /// Reads its native table, from a file in none of its formats.
    fn table(self, source: &Source) -> Result<frame::Table> {
        recognition::table(source, self)
    }

    /// What `format` may be.
    pub fn formats(self) -> Vec<&'static str> {
        fn names<T>(formats: &[formats::Format<T>]) -> Vec<&'static str> {
            formats.iter().map(|format| format.name).chain(["table"]).collect()
        }
        match self {
            Kind::Workload => names(formats::WORKLOADS),
            Kind::Failures => names(formats::FAILURES),
            Kind::Platform => names(formats::PLATFORMS),
            Kind::Load => names(formats::LOADS),
        }
    }

    /// The columns of its native table.
    pub fn columns(self) -> Vec<&'static str> {
        self.schema().fields.iter().map(|field| field.name).collect()
    }

    fn schema(self) -> &'static frame::Schema {
        [&native::jobs::SCHEMA, &native::outages::SCHEMA, &native::nodes::SCHEMA, &native::load::SCHEMA][self as usize]
    }
}
