//! What `convert` and `generate` share: writing one trace.

use crate::error::{Error, Result};
use crate::files::save;
use crate::text::counted;
use crate::trace::{self, JobsFile, export};
use polars::prelude::Column;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Output {
    /// The file to write: .csv, .tsv, .parquet or .arrow, for a workload also .swf, or - for CSV on stdout
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    out: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Output {
    pub fn table(&self, columns: Vec<Column>) -> Result<String> {
        let rows = columns.first().map_or(0, Column::len);
        self.finish(&trace::table_bytes(columns, &self.out)?, rows)
    }

    pub fn workload(&self, file: &JobsFile) -> Result<String> {
        if self.out.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("swf")) {
            return self.table(export::jobs(file));
        }
        if !file.workload.is_plain() {
            return Err(Error::new("SWF cannot hold dependencies, data sizes or deadlines", "write .csv or .parquet")
                .within(&self.out));
        }
        if file.workload.jobs().iter().any(|job| job.nodes > 0 || job.priority != 0 || job.runtime.micros() == 0) {
            super::note(
                "SWF has no place for node counts, priorities or jobs of no length; a native table keeps them.\n",
            );
        }
        if file.any_asks(|request| {
            request.gpus > 0 || request.memory > 0 || request.exclusive || !request.constraint.is_empty()
        }) {
            super::note(
                "GPUs, memory, whole nodes and constraints are not written to SWF; a native table keeps them.\n",
            );
        }
        if file.partitions().iter().any(|name| name.parse::<i64>().is_err()) {
            super::note(
                "SWF numbers its partitions, so they no longer match a platform file's; a native table keeps their names.\n",
            );
        }
        let machine = file.origin.machine.map_or_else(|| file.used_machine(), |machine| Ok(Some(machine)))?;
        self.finish(trace::swf_text(file, machine).as_bytes(), file.workload.jobs().len())
    }

    fn finish(&self, bytes: &[u8], rows: usize) -> Result<String> {
        if self.out == Path::new("-") {
            return super::print_data(bytes).map(|()| String::new());
        }
        save(bytes, &self.out, self.force)?;
        Ok(format!("Wrote {} to {}\n", counted(rows, "row"), self.out.display()))
    }
}
