//! The model, back as native tables that read the same.

use super::{JobsFile, LoadFile, NodesFile, OutagesFile};
use crate::model::{Job, JobId, Node, NodeId, Time, TraceKind};
use crate::text::Named;
use polars::prelude::{Column, Int64Chunked, IntoColumn, NamedFrom, Series, TimeUnit};
use std::collections::HashMap;

/// Keeps only the columns that say something.
#[derive(Default)]
struct Columns(Vec<Column>);

impl Columns {
    fn add<T>(&mut self, name: &str, cells: impl Iterator<Item = Option<T>>)
    where
        Series: NamedFrom<Vec<Option<T>>, [Option<T>]>,
    {
        self.keep(Column::new(name.into(), cells.collect::<Vec<_>>()));
    }

    /// As dates if they are Unix time.
    fn times(&mut self, name: &str, dated: bool, cells: impl Iterator<Item = Option<Time>>) {
        if !dated {
            return self.add(name, cells.map(|cell| cell.map(Time::secs)));
        }
        let micros: Int64Chunked = cells.map(|cell| cell.map(Time::micros)).collect();
        self.keep(
            micros
                .into_datetime(TimeUnit::Microseconds, Some(polars::prelude::TimeZone::UTC))
                .into_column()
                .with_name(name.into()),
        );
    }

    fn keep(&mut self, column: Column) {
        if column.null_count() < column.len() || ["node", "start", "end"].contains(&column.name().as_str()) {
            self.0.push(column);
        }
    }
}

fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

pub fn jobs(file: &JobsFile) -> Vec<Column> {
    let workload = &*file.workload;
    let origin = file.origin;
    let mut columns = Columns::default();
    let jobs = || workload.jobs().iter();
    let needs = || workload.ids().map(|job| workload.needs(job));
    let dated = origin.epoch == Some(Time::ZERO);
    let records = || workload.ids().map(|job| file.record(job));
    let list = |items: &mut dyn Iterator<Item = String>| text(&items.collect::<Vec<_>>().join(";"));
    let parents = |job: JobId| workload.graph().parents(job).iter();
    columns.add("id", workload.ids().map(|job| Some(workload.name(job))));
    columns.times("submit", dated, jobs().map(|job| Some(job.submit)));
    columns.times("runtime", false, jobs().map(|job| Some(job.runtime)));
    columns.add("cores", jobs().map(|job| Some(job.cores)));
    columns.add("nodes", jobs().map(|job| Some(job.nodes).filter(|&nodes| nodes > 0)));
    let if_any = |differs: fn(&Job) -> bool| jobs().any(differs).then(jobs).into_iter().flatten();
    let estimates = || workload.ids().map(|job| file.stated_estimate(job));
    if estimates().zip(jobs()).any(|(estimate, job)| estimate != Some(job.runtime)) {
        columns.add("estimate", estimates().map(|estimate| Some(estimate.map_or(-1.0, Time::secs))));
    }
    columns.add("priority", if_any(|job| job.priority != 0).map(|job| Some(job.priority)));
    let requests = || workload.ids().map(|job| workload.request(job));
    columns.add("gpus", requests().map(|request| Some(request?.gpus).filter(|&gpus| gpus > 0)));
    columns.add("memory", requests().map(|request| Some(request?.memory).filter(|&bytes| bytes > 0)));
    columns.add("exclusive", requests().map(|request| request?.exclusive.then_some(true)));
    columns.add("constraint", requests().map(|request| text(&request?.constraint)));
    columns.add("user", requests().map(|request| text(&request?.user)));
    columns.add("account", requests().map(|request| text(&request?.account)));
    columns.add("qos", requests().map(|request| text(&request?.qos)));
    columns.add("reservation", requests().map(|request| text(&request?.reservation)));
    columns.add("workflow", needs().map(|needs| Some(workload.workflows().name(needs.workflow? as usize))));
    columns.add("parents", workload.ids().map(|job| list(&mut parents(job).map(|parent| workload.name(parent.job)))));
    columns.add(
        "parent_bytes",
        workload.ids().map(|job| {
            list(&mut parents(job).map(|parent| parent.bytes.to_string()))
                .filter(|_| parents(job).any(|parent| parent.bytes > 0))
        }),
    );
    let stated = |bytes: u64| Some(bytes).filter(|&bytes| bytes > 0);
    columns.add("input_bytes", needs().map(|needs| stated(needs.input_bytes)));
    columns.add("output_bytes", needs().map(|needs| stated(needs.output_bytes)));
    columns.add("state_bytes", needs().map(|needs| stated(needs.state_bytes)));
    columns.add("min_nodes", needs().map(|needs| Some(needs.min_nodes).filter(|&nodes| nodes > 0)));
    columns.add("replicate", needs().map(|needs| (!needs.replicate).then_some(false)));
    columns.times(
        "deadline",
        dated,
        needs().map(|needs| Some(needs.deadline).filter(|&deadline| deadline < Time::HORIZON)),
    );
    columns.add(
        "checkpoint_points",
        needs().map(|needs| {
            list(&mut needs.points.iter().flat_map(|points| points.iter()).map(|point| point.secs().to_string()))
        }),
    );
    columns.times("wait", false, records().map(|record| record?.wait));
    columns.add("partition", records().map(|record| text(&record?.partition)));
    columns.add("node_list", records().map(|record| text(&record?.node_list)));
    columns.times("log_held", false, records().map(|record| record?.held));
    columns.add("log_node_fails", node_fails(file).into_iter().map(Some));
    columns.add("log_nodes", jobs().map(|_| Some(origin.machine?.nodes)));
    columns.add("log_cores", jobs().map(|_| Some(origin.machine?.cores)));
    columns.times("log_start", true, jobs().map(|_| origin.epoch.filter(|_| !dated)));
    columns.add("in_mflop", jobs().map(|_| origin.in_flop.then_some(true)));
    columns.0
}

/// For each job, when and where a node's failure ended it. Those of jobs that are not replayed go with the first.
fn node_fails(file: &JobsFile) -> Vec<String> {
    let Some(kills) = &file.kills else { return Vec::new() };
    let jobs: HashMap<String, JobId> = file.workload.ids().map(|job| (file.workload.name(job), job)).collect();
    let mut cells = vec![Vec::new(); file.workload.jobs().len()];
    for kill in kills.iter() {
        let job = jobs.get(&kill.job).map_or(0, |job| job.index());
        cells[job].push(format!("{}@{}", kill.time.secs(), kill.node_list));
    }
    cells.into_iter().map(|kills| kills.join(";")).collect()
}

/// `size` replaces the number of nodes that the log states.
pub fn outages(file: &OutagesFile, size: Option<u32>) -> Vec<Column> {
    let rows = || file.rows.iter();
    let dated = file.kind == TraceKind::DatedLog;
    let mut columns = Columns::default();
    let is_one_system = file.systems().len() <= 1;
    columns.add("node", rows().map(|row| text(&row.node)));
    columns.times("start", dated, rows().map(|row| Some(row.span.start)));
    columns.times("end", dated, rows().map(|row| Some(row.span.end).filter(|&end| end < Time::HORIZON)));
    columns.add("kind", rows().map(|row| text(row.cause.name())));
    columns.add("reason", rows().map(|row| text(&row.reason)));
    columns.add("system", rows().map(|row| text(&row.system)));
    columns.add("log_state", rows().map(|row| text(row.state?.name())));
    columns.add("log_nodes", rows().map(|row| size.or(file.listed).or(row.size)));
    // Each of several systems has its own span as its window.
    let window = (file.kind != TraceKind::Script && is_one_system).then(|| file.span());
    columns.times("log_start", dated, rows().map(|_| Some(window.as_ref()?.start)));
    columns.times("log_end", dated, rows().map(|_| Some(window.as_ref()?.end)));
    columns.0
}

/// `rows` are nodes, each in one partition or in none.
pub fn nodes(NodesFile { platform, time_limits }: &NodesFile, rows: &[(NodeId, Option<String>)]) -> Vec<Column> {
    let nodes = || rows.iter().map(|&(node, _)| platform.node(node));
    let mut columns = Columns::default();
    let if_any = |differs: fn(Node) -> bool| nodes().any(differs).then(nodes).into_iter().flatten();
    columns.add("name", rows.iter().map(|(node, _)| Some(platform.names.name(node.index()))));
    columns.add("partition", rows.iter().map(|(_, partition)| partition.clone()));
    columns.times("time_limit", false, rows.iter().map(|(_, partition)| time_limits.get(partition.as_ref()?).copied()));
    columns.add("cores", nodes().map(|node| Some(node.cores)));
    columns.add("gpus", if_any(|node| node.gpus > 0).map(|node| Some(node.gpus)));
    columns.add("memory", if_any(|node| node.memory > 0).map(|node| Some(node.memory)));
    let features = |node: NodeId| {
        let own = platform.features.iter().filter(|(_, nodes)| nodes.binary_search(&node).is_ok());
        text(&own.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";"))
    };
    columns.add("features", rows.iter().map(|&(node, _)| features(node)));
    columns.add("speed", if_any(|node| node.speed != 1.0).map(|node| Some(node.speed)));
    columns.add("site", if_any(|node| node.site > 0).map(|node| Some(node.site)));
    columns.add("rack", if_any(|node| node.rack.is_some()).map(|node| node.rack));
    columns.add("dedicated", if_any(|node| node.dedicated).map(|node| Some(node.dedicated)));
    columns.0
}

pub fn load(LoadFile { changes, names, dated, period, .. }: &LoadFile) -> Vec<Column> {
    let mut columns = Columns::default();
    columns.add("node", changes.iter().map(|change| names.get(change.node.index()).cloned()));
    columns.times("time", *dated, changes.iter().map(|change| Some(change.time)));
    columns.add("cpu_available", changes.iter().map(|change| Some(change.cpu)));
    columns.add("memory_available", changes.iter().map(|change| Some(change.memory)));
    columns.times("log_period", false, changes.iter().map(|_| *period));
    columns.0
}
