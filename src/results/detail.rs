//! The tables that `--detail` adds. Each run's rows wait in the journal.

use super::finished::Detail;
use super::frames::{numbers, whole};
use crate::experiment::Plan;
use crate::model::{AttemptRecord, JobId, NodeId, Outcome, Platform, Time, WorkflowRecord, Workload, join_ranges};
use crate::text::Named;
use polars::prelude::{Column, DataFrame, IpcReader, IpcWriter, PolarsResult, SerReader, SerWriter};
use std::io::Cursor;
use std::ops::Range;

/// The rows of one piece.
const PIECE: usize = 1 << 14;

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
    /// Of a run's rows, and the columns of some of them.
    count: fn(&Replayed) -> usize,
    columns: fn(&Replayed, Range<usize>) -> Vec<Column>,
}

impl DetailTable {
    pub fn wanted(detail: Detail, plan: &Plan) -> Vec<DetailTable> {
        let table = |name, count, columns| DetailTable { name, count, columns };
        let has_workflows = plan.settings.iter().any(|setting| setting.world.jobs.has_workflows());
        let all = [
            (detail >= Detail::Jobs, table("jobs", |run: &Replayed| run.outcome.jobs.len(), jobs)),
            (detail >= Detail::Jobs && has_workflows, table("workflows", |run| run.workflows.len(), workflows)),
            (detail >= Detail::Attempts, table("attempts", |run| run.outcome.attempts.len(), attempts)),
        ];
        all.into_iter().filter_map(|(is_wanted, table)| is_wanted.then_some(table)).collect()
    }

    /// A run's rows, in compressed pieces that each begin with their length. Only one piece is a frame at a time.
    pub fn encode(&self, run: &Replayed) -> PolarsResult<Vec<u8>> {
        let count = (self.count)(run);
        let mut bytes = Vec::new();
        for first in (0..count.max(1)).step_by(PIECE) {
            let rows = first..count.min(first + PIECE);
            let mut columns = vec![whole("run", std::iter::repeat_n(run.run, rows.len()))];
            columns.extend((self.columns)(run, rows));
            let mut piece = Vec::new();
            IpcWriter::new(&mut piece).with_parallel(false).finish(&mut DataFrame::new_infer_height(columns)?)?;
            let piece = zstd::bulk::compress(&piece, 1)?;
            bytes.extend((piece.len() as u64).to_le_bytes());
            bytes.extend(piece);
        }
        Ok(bytes)
    }
}

/// The frames of what [`DetailTable::encode`] made.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = PolarsResult<DataFrame>> {
    let pieces = std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (piece, rest) = rest.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        bytes = rest;
        Some(piece)
    });
    pieces.map(|piece| IpcReader::new(Cursor::new(zstd::decode_all(piece)?)).finish())
}

fn jobs(run: &Replayed, rows: Range<usize>) -> Vec<Column> {
    let ids = || rows.clone().map(|row| JobId(row as u32));
    let records = || run.outcome.jobs[rows.clone()].iter();
    let workflow = |job| run.workload.workflows().get(run.workload.needs(job).workflow? as usize);
    let reason = |job| super::reasons::never_started(job, run.platform, run.workload, run.outcome);
    vec![
        Column::new("id".into(), ids().map(|job| run.workload.name(job)).collect::<Vec<_>>()),
        Column::new("status".into(), records().map(|record| record.status.name()).collect::<Vec<_>>()),
        seconds("submit_s", ids().map(|job| Some(run.workload.job(job).submit))),
        seconds("start_s", records().map(|record| record.started())),
        seconds("finish_s", records().map(|record| record.completed())),
        whole("attempts", records().map(|record| record.attempts as usize)),
        Column::new("workflow".into(), ids().map(workflow).collect::<Vec<_>>()),
        Column::new("reason".into(), ids().map(reason).collect::<Vec<_>>()),
        seconds("runtime_s", ids().map(|job| Some(run.workload.job(job).runtime))),
        whole("cores", ids().map(|job| run.workload.job(job).cores as usize)),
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
    let source = |(node, _): (NodeId, Time)| match node {
        NodeId::REPOSITORY => "repository".into(),
        NodeId::LOCAL => "local".into(),
        _ => run.platform.names.name(node.index()),
    };
    vec![
        Column::new("job".into(), records().map(|record| run.workload.name(record.job)).collect::<Vec<_>>()),
        whole("attempt", records().map(|record| record.number as usize)),
        whole("copy", records().map(|record| record.copy as usize)),
        Column::new("nodes".into(), records().map(|record| node_list(record, run.platform)).collect::<Vec<_>>()),
        whole("cores", records().map(|record| record.cores.iter().map(ExactSizeIterator::len).sum())),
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
    runs.dedup_by(join_ranges);
    let name = |node: u32| platform.names.name(node as usize);
    let spelled = |nodes: &Range<u32>| {
        if nodes.len() == 1 { name(nodes.start) } else { format!("{}..{}", name(nodes.start), name(nodes.end - 1)) }
    };
    runs.iter().map(spelled).collect::<Vec<_>>().join(" ")
}

fn seconds(name: &str, times: impl Iterator<Item = Option<Time>>) -> Column {
    numbers(name, false, times.map(|time| time.map(Time::secs)))
}
