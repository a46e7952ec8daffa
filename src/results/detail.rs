//! The tables that `--detail` adds. They stream to disk as runs finish.

use super::frames::{numbers, whole};
use super::writer::{BATCH, TableWriter};
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::model::{AttemptRecord, JobId, NodeId, Outcome, Platform, Time, WorkflowRecord, Workload};
use crate::sweep::Detail;
use polars::prelude::{Column, DataFrame};
use std::ops::Range;
use std::path::Path;

pub struct Replayed<'a> {
    run: usize,
    platform: &'a Platform,
    workload: &'a Workload,
    outcome: &'a Outcome,
    workflows: Vec<WorkflowRecord>,
}

impl<'a> Replayed<'a> {
    pub fn new(run: usize, platform: &'a Platform, workload: &'a Workload, outcome: &'a Outcome) -> Self {
        Replayed { run, platform, workload, outcome, workflows: WorkflowRecord::all(workload, outcome) }
    }
}

pub struct DetailTable {
    pub name: &'static str,
    len: fn(&Replayed) -> usize,
    /// Some of a run's rows.
    columns: fn(&Replayed, Range<usize>) -> Vec<Column>,
    /// Small runs are gathered, so that Parquet's row groups are not tiny.
    pending: Option<DataFrame>,
    writer: Option<TableWriter>,
}

impl DetailTable {
    pub fn wanted(detail: Detail, plan: &Plan) -> Vec<DetailTable> {
        let table = |name, len, columns| DetailTable { name, len, columns, pending: None, writer: None };
        let has_workflows = plan.settings.iter().any(|setting| setting.world.jobs.has_workflows());
        let all = [
            (detail >= Detail::Jobs, table("jobs", |run| run.outcome.jobs.len(), jobs)),
            (detail >= Detail::Jobs && has_workflows, table("workflows", |run| run.workflows.len(), workflows)),
            (detail >= Detail::Attempts, table("attempts", |run| run.outcome.attempts.len(), attempts)),
        ];
        all.into_iter().filter_map(|(is_wanted, table)| is_wanted.then_some(table)).collect()
    }

    pub fn add(&mut self, folder: &Path, run: &Replayed) -> Result<()> {
        let len = (self.len)(run);
        for start in (0..len.max(1)).step_by(BATCH) {
            let rows = start..len.min(start + BATCH);
            let columns = [vec![whole("run", rows.clone().map(|_| run.run))], (self.columns)(run, rows)].concat();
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

fn jobs(run: &Replayed, rows: Range<usize>) -> Vec<Column> {
    let (ids, records) = (|| rows.clone().map(|index| JobId(index as u32)), || run.outcome.jobs[rows.clone()].iter());
    let workflow = |job| run.workload.workflows().get(run.workload.needs(job).workflow? as usize);
    vec![
        Column::new("id".into(), ids().map(|job| run.workload.name(job)).collect::<Vec<_>>()),
        Column::new("status".into(), records().map(|record| record.status.name()).collect::<Vec<_>>()),
        seconds("submit_s", ids().map(|job| Some(run.workload.job(job).submit))),
        seconds("start_s", records().map(|record| record.started())),
        seconds("finish_s", records().map(|record| record.completed())),
        whole("attempts", records().map(|record| record.attempts as usize)),
        Column::new("workflow".into(), ids().map(workflow).collect::<Vec<_>>()),
    ]
}

fn workflows(run: &Replayed, rows: Range<usize>) -> Vec<Column> {
    let records = || run.workflows[rows.clone()].iter();
    vec![
        Column::new(
            "workflow".into(),
            rows.clone().map(|index| run.workload.workflows().name(index)).collect::<Vec<_>>(),
        ),
        whole("jobs_total", records().map(|record| record.jobs as usize)),
        whole("jobs_completed", records().map(|record| record.completed as usize)),
        seconds("submit_s", records().map(|record| Some(record.submit))),
        seconds("finish_s", records().map(WorkflowRecord::finish)),
        seconds("turnaround_s", records().map(WorkflowRecord::turnaround)),
    ]
}

fn attempts(run: &Replayed, rows: Range<usize>) -> Vec<Column> {
    let records = || run.outcome.attempts[rows.clone()].iter();
    let source = |(node, _): (NodeId, Time)| {
        if node == NodeId::REPOSITORY { "repository".into() } else { run.platform.names.name(node.index()) }
    };
    vec![
        Column::new("job".into(), records().map(|record| run.workload.name(record.job)).collect::<Vec<_>>()),
        whole("attempt", records().map(|record| record.number as usize)),
        whole("copy", records().map(|record| record.copy as usize)),
        Column::new("nodes".into(), records().map(|record| node_list(record, run.platform)).collect::<Vec<_>>()),
        whole("cores", records().map(|record| run.workload.job(record.job).cores as usize)),
        seconds("start_s", records().map(|record| Some(record.start))),
        seconds("stop_s", records().map(|record| Some(record.stop))),
        seconds("end_s", records().map(|record| Some(record.end))),
        Column::new("outcome".into(), records().map(|record| record.ending.name()).collect::<Vec<_>>()),
        seconds("transfer_s", records().map(|record| Some(record.transfer))),
        Column::new(
            "resumed_from".into(),
            records().map(|record| record.resumed.map(source)).collect::<Vec<Option<String>>>(),
        ),
        seconds("resumed_work_s", records().map(|record| record.resumed.map(|(_, work)| work))),
        whole("checkpoints", records().map(|record| record.checkpoints as usize)),
    ]
}

/// `0..3 7`: neighbours as the first and the last. With a hyphen, spreadsheets would see a date.
fn node_list(attempt: &AttemptRecord, platform: &Platform) -> String {
    let mut runs: Vec<Range<u32>> = platform.nodes_under(&attempt.cores).filter(|nodes| !nodes.is_empty()).collect();
    runs.dedup_by(|later, earlier| (later.start == earlier.end).then(|| earlier.end = later.end).is_some());
    let name = |node: u32| platform.names.name(node as usize);
    let spelled = |nodes: &Range<u32>| {
        if nodes.len() == 1 { name(nodes.start) } else { format!("{}..{}", name(nodes.start), name(nodes.end - 1)) }
    };
    runs.iter().map(spelled).collect::<Vec<_>>().join(" ")
}

fn seconds(name: &str, times: impl Iterator<Item = Option<Time>>) -> Column {
    numbers(name, false, times.map(|time| time.map(Time::secs)))
}
