//! The result folder: tables, statistics and the manifest.

mod detail;
mod folder;
mod frames;
mod manifest;
mod statistics;
mod summary;
mod writer;

pub use statistics::Estimate;
pub use summary::{Row, summarise};

use crate::error::Result;
use crate::experiment::Plan;
use crate::model::Metrics;
use crate::sweep::{Detail, Finished};
use detail::{DetailTable, Replayed};
use folder::Folder;
use std::path::{Path, PathBuf};
use writer::TableWriter;

/// Collects a sweep's runs, in plan order. Nothing in the folder changes until [`finish`](Self::finish).
pub struct Results<'a> {
    plan: &'a Plan,
    runs: Vec<Metrics>,
    details: Vec<DetailTable>,
    folder: Folder,
}

pub struct Written {
    pub summary: Vec<Row>,
    pub tables: Vec<&'static str>,
    /// Where the folder's earlier results went, if it had different ones.
    pub moved_aside: Option<PathBuf>,
}

impl<'a> Results<'a> {
    /// Fails now, before any replay, if the results could not be put in `path`.
    pub fn begin(plan: &'a Plan, path: &Path, detail: Detail) -> Result<Self> {
        let details = DetailTable::wanted(detail, plan);
        let tables = ["runs", "summary"].into_iter().chain(details.iter().map(|table| table.name));
        let folder = Folder::claim(path, tables.flat_map(writer::file_names).collect())?;
        Ok(Results { plan, runs: Vec::with_capacity(plan.runs()), details, folder })
    }

    pub fn add(&mut self, run: Finished) -> Result<()> {
        self.runs.push(run.metrics);
        let Some((workload, outcome)) = run.detail else { return Ok(()) };
        let platform = &self.plan.run(run.index).setting.world.platform;
        let run = Replayed::new(run.index, platform, &workload, &outcome);
        self.details.iter_mut().try_for_each(|table| table.add(self.folder.staging(), &run))
    }

    pub fn finish(self) -> Result<Written> {
        let Results { plan, runs, details, folder } = self;
        let summary = summarise(plan, &runs);
        TableWriter::write(folder.staging(), "runs", frames::runs(plan, &runs))?;
        TableWriter::write(folder.staging(), "summary", [frames::summary(plan, &summary)])?;
        let tables = ["runs", "summary"].into_iter().chain(details.iter().map(|table| table.name)).collect();
        details.into_iter().try_for_each(|table| table.finish(folder.staging()))?;
        let moved_aside = folder.publish(|path, outputs| manifest::text(plan, path, outputs))?;
        Ok(Written { summary, tables, moved_aside })
    }
}
