//! A file for each native table: its columns, and how it becomes part of the model.

pub mod costs;
pub mod edges;
mod job_log;
pub mod jobs;
pub mod load;
mod needs;
pub mod nodes;
pub mod outages;
mod records;
mod requests;
pub mod series;
mod shared_texts;
