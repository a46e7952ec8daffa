//! The tables that `--detail` adds. They stream to disk as runs finish.

use super::frames::{numbers, whole};
use super::writer::{BATCH, TableWriter};
use crate::error::{Error, Result};
use crate::model::{JobId, Outcome, Time, Workload};
use crate::sweep::Detail;
use polars::prelude::{Column, DataFrame};
use std::ops::Range;
use std::path::Path;

/// One run, and the rows of it to give.
struct Rows<'a> {
    run: usize,
    workload: &'a Workload,
    outcome: &'a Outcome,
    range: Range<usize>,
}

pub struct DetailTable {
    pub name: &'static str,
    len: fn(&Outcome) -> usize,
    columns: fn(&Rows) -> Vec<Column>,
    /// Small runs are gathered, so that Parquet's row groups are not tiny.
    pending: Option<DataFrame>,
    writer: Option<TableWriter>,
}

impl DetailTable {
    pub fn wanted(detail: Detail) -> Vec<DetailTable> {
        let table = |name, len, columns| DetailTable { name, len, columns, pending: None, writer: None };
        let all = [(Detail::Jobs, table("jobs", |outcome| outcome.jobs.len(), jobs))];
        all.into_iter().filter(|(level, _)| *level <= detail).map(|(_, table)| table).collect()
    }

    pub fn add(&mut self, folder: &Path, run: usize, workload: &Workload, outcome: &Outcome) -> Result<()> {
        let len = (self.len)(outcome);
        for start in (0..len.max(1)).step_by(BATCH) {
            let columns = (self.columns)(&Rows { run, workload, outcome, range: start..len.min(start + BATCH) });
            let frame = DataFrame::new_infer_height(columns).and_then(|frame| match self.pending.take() {
                Some(mut pending) => pending.vstack_mut_owned(frame).map(drop).map(|()| pending),
                None => Ok(frame),
            });
            if self.pending.insert(frame.map_err(|cause| Error::writing(folder, cause))?).height() >= BATCH {
                self.flush(folder)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, folder: &Path) -> Result<()> {
        self.flush(folder)?;
        self.writer.map_or(Ok(()), TableWriter::finish)
    }

    fn flush(&mut self, folder: &Path) -> Result<()> {
        self.pending.take().map_or(Ok(()), |frame| TableWriter::append(&mut self.writer, folder, self.name, frame))
    }
}

fn jobs(rows: &Rows) -> Vec<Column> {
    let ids = || rows.range.clone().map(|index| JobId(index as u32));
    let records = || rows.outcome.jobs[rows.range.clone()].iter();
    vec![
        whole("run", ids().map(|_| rows.run)),
        Column::new("id".into(), ids().map(|job| rows.workload.name(job)).collect::<Vec<_>>()),
        Column::new("status".into(), records().map(|record| record.status.name()).collect::<Vec<_>>()),
        seconds("submit_s", ids().map(|job| Some(rows.workload.job(job).submit))),
        seconds("start_s", records().map(|record| record.started())),
        seconds("finish_s", records().map(|record| record.completed())),
        whole("attempts", records().map(|record| record.attempts as usize)),
    ]
}

fn seconds(name: &str, times: impl Iterator<Item = Option<Time>>) -> Column {
    numbers(name, false, times.map(|time| time.map(Time::secs)))
}
