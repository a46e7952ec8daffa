//! The tables that follow from the runs' figures.

use super::tuning::Answer;
use super::{Format, Partition, Row, TableWriter, frames, overall, owners, summarise};
use crate::error::Result;
use crate::experiment::Plan;
use crate::model::{Figures, WorkCurve};
use std::path::Path;

/// Every table that a folder may hold.
pub const TABLES: [&str; 9] =
    ["runs", "summary", "overall", "partitions", "users", "accounts", "jobs", "workflows", "attempts"];

/// Those that sum up the runs over all settings, or for some of the jobs.
pub const BREAKDOWNS: [&str; 4] = ["overall", "partitions", "users", "accounts"];

/// All of a plan's runs, summed up for the whole platform and for each partition.
pub struct Summaries {
    pub runs: Vec<Figures>,
    /// Of each combination's first trial.
    pub work_curves: Vec<WorkCurve>,
    pub whole: Vec<Row>,
    pub partitions: Vec<Partition>,
    /// One for each combination of policies; empty unless settings are swept.
    pub overall: Vec<overall::Record>,
    /// Where the plan confirms a search.
    pub answer: Option<Answer>,
}

impl Summaries {
    pub fn new(plan: &Plan, runs: Vec<Figures>, work_curves: Vec<WorkCurve>) -> Summaries {
        let whole = summarise(plan, &runs);
        let overall = if plan.settings.len() > 1 { overall::records(plan, &runs, &whole) } else { Vec::new() };
        let answer = plan.tuning.as_ref().map(|tuning| Answer::new(plan, tuning, &runs));
        Summaries { partitions: Partition::all(plan, &runs), whole, overall, answer, runs, work_curves }
    }

    /// Frees the runs, which can be large.
    pub fn into_whole(self) -> Vec<Row> {
        self.whole
    }

    /// Writes `runs`, `summary` and those of the [`BREAKDOWNS`] that the plan has.
    pub fn write(&self, plan: &Plan, folder: &Path, formats: &[Format]) -> Result<()> {
        let table = |name| TableWriter::new(folder, name, formats);
        table("runs").write(frames::runs(plan, &self.runs))?;
        table("summary").write([frames::summary(plan, &self.whole)])?;
        if !self.overall.is_empty() {
            table("overall").write([overall::columns(plan, &self.overall)])?;
        }
        if !self.partitions.is_empty() {
            table("partitions").write([frames::partitions(plan, &self.partitions)])?;
        }
        let mut tables = owners::tables(plan).into_iter();
        tables.try_for_each(|(name, kind)| table(name).write([owners::columns(plan, &self.runs, kind)]))
    }
}
