//! The tables that `--detail` adds. Each run's rows wait in the journal.

use super::frames::{numbers, whole};
use crate::experiment::Plan;
use crate::model::{AttemptRecord, NodeId, Outcome, Platform, Time, WorkflowRecord, Workload};
use crate::sweep::Detail;
use crate::text::Named;
use polars::prelude::{Column, DataFrame, IpcReader, IpcWriter, PolarsResult, SerReader, SerWriter};
use std::io::Cursor;
use std::ops::Range;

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
    columns: fn(&Replayed) -> Vec<Column>,
}

impl DetailTable {
    pub fn wanted(detail: Detail, plan: &Plan) -> Vec<DetailTable> {
        let table = |name, columns| DetailTable { name, columns };
        let has_workflows = plan.settings.iter().any(|setting| setting.world.jobs.has_workflows());
        let all = [
            (detail >= Detail::Jobs, table("jobs", jobs)),
            (detail >= Detail::Jobs && has_workflows, table("workflows", workflows)),
            (detail >= Detail::Attempts, table("attempts", attempts)),
        ];
        all.into_iter().filter_map(|(is_wanted, table)| is_wanted.then_some(table)).collect()
    }

    pub fn encode(&self, run: &Replayed) -> PolarsResult<Vec<u8>> {
        let mut columns = (self.columns)(run);
        let mut bytes = Vec::new();
        columns.insert(0, whole("run", std::iter::repeat_n(run.run, columns[0].len())));
        IpcWriter::new(&mut bytes).with_parallel(false).finish(&mut DataFrame::new_infer_height(columns)?)?;
        Ok(bytes)
    }
}

pub fn decode(rows: Vec<u8>) -> PolarsResult<DataFrame> {
    IpcReader::new(Cursor::new(rows)).finish()
}

fn jobs(run: &Replayed) -> Vec<Column> {
    let ids = || run.workload.ids();
    let records = || run.outcome.jobs.iter();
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

fn workflows(run: &Replayed) -> Vec<Column> {
    let records = || run.workflows.iter();
    vec![
        Column::new(
            "workflow".into(),
            (0..run.workflows.len()).map(|index| run.workload.workflows().name(index)).collect::<Vec<_>>(),
        ),
        whole("jobs_total", records().map(|record| record.jobs as usize)),
        whole("jobs_completed", records().map(|record| record.completed as usize)),
        seconds("submit_s", records().map(|record| Some(record.submit))),
        seconds("finish_s", records().map(WorkflowRecord::finish)),
        seconds("turnaround_s", records().map(WorkflowRecord::turnaround)),
    ]
}

fn attempts(run: &Replayed) -> Vec<Column> {
    let records = || run.outcome.attempts.iter();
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
