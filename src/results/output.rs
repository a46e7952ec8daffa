//! What a sweep is to write, and where.

use super::Format;
use super::detail::DetailTable;
use super::finished::Detail;
use crate::experiment::Plan;
use std::path::PathBuf;

/// What to write, and where.
#[derive(Clone, Debug)]
pub struct Output {
    /// Made if need be.
    pub folder: PathBuf,
    /// Which tables there are beside `runs` and `summary`.
    pub detail: Detail,
    /// Each table is written in all of these.
    pub formats: Vec<Format>,
    /// Whether to add `report.html`, its charts and `results.xlsx`.
    pub report: bool,
}

impl Output {
    /// `runs` and `summary`, as Parquet and CSV, and the report.
    pub fn new(folder: impl Into<PathBuf>) -> Output {
        Output {
            folder: folder.into(),
            detail: Detail::Runs,
            formats: vec![Format::Parquet, Format::Csv],
            report: true,
        }
    }

    pub(crate) fn tables(&self, plan: &Plan) -> Vec<&'static str> {
        let partitions = (!plan.partitions().is_empty()).then_some("partitions");
        let details = DetailTable::wanted(self.detail, plan);
        let owners = super::owners::tables(plan).into_iter().map(|(name, _)| name);
        ["runs", "summary"]
            .into_iter()
            .chain((plan.settings.len() > 1).then_some("overall"))
            .chain(partitions)
            .chain(owners)
            .chain(details.iter().map(|table| table.name))
            .collect()
    }

    /// Each table in each format.
    pub(crate) fn table_files(&self, plan: &Plan) -> Vec<String> {
        self.tables(plan).iter().flat_map(|table| self.formats.iter().map(|format| format.file(table))).collect()
    }
}
