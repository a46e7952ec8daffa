//! The tables that follow from the runs' figures.

use super::{Format, Partition, Row, TableWriter, frames, summarise};
use crate::error::Result;
use crate::experiment::Plan;
use crate::model::Figures;
use std::path::Path;

/// Every table that a folder may hold.
pub const TABLES: [&str; 6] = ["runs", "summary", "partitions", "jobs", "workflows", "attempts"];

/// All of a plan's runs, summed up for the whole platform and for each partition.
pub struct Summaries {
    pub runs: Vec<Figures>,
    pub whole: Vec<Row>,
    pub partitions: Vec<Partition>,
}

impl Summaries {
    pub fn new(plan: &Plan, runs: Vec<Figures>) -> Summaries {
        Summaries { whole: summarise(plan, &runs), partitions: Partition::all(plan, &runs), runs }
    }

    /// Frees the runs, which can be large.
    pub fn into_whole(self) -> Vec<Row> {
        self.whole
    }

    /// Writes `runs`, `summary` and, if there are several, `partitions`.
    pub fn write(&self, plan: &Plan, folder: &Path, formats: &[Format]) -> Result<()> {
        let table = |name| TableWriter::new(folder, name, formats);
        table("runs").write(frames::runs(plan, &self.runs))?;
        table("summary").write([frames::summary(plan, &self.whole)])?;
        if !self.partitions.is_empty() {
            table("partitions").write([frames::partitions(plan, &self.partitions)])?;
        }
        Ok(())
    }
}
