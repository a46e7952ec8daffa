//! What a sweep found: its tables, their statistics, the manifest, and the folder that holds them.

pub(crate) mod brief;
pub(crate) mod compare;
pub(crate) mod detail;
mod drawings;
pub(crate) mod folder;
mod frames;
pub(crate) mod manifest;
mod output;
pub(crate) mod overall;
mod owners;
mod partitions;
mod previous;
pub(crate) mod ranking;
pub(crate) mod reader;
pub(crate) mod reasons;
pub(crate) mod statistics;
mod stored;
mod summary;
mod swept;
mod tables;
pub(crate) mod tuning;
mod writer;

pub use crate::study::{Results, Written};
pub(crate) use drawings::{Drawing, TIMELINE};
pub(crate) use manifest::Manifest;
pub use output::Output;
pub(crate) use partitions::Partition;
pub use statistics::Estimate;
pub(crate) use stored::Stored;
pub use summary::{Row, summarise};
pub(crate) use summary::{best, done, place, rank_text};
pub(crate) use swept::{Swept, SweptAxis};
pub(crate) use tables::{BREAKDOWNS, Summaries, TABLES};
pub use writer::Format;
pub(crate) use writer::TableWriter;
