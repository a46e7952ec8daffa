//! The outages table, as a trace.

use super::schema::{Field, Schema};
use super::table::Table;
use super::{Account, Source, fta, infinitehbd};
use crate::error::{Error, Result};
use crate::model::{NodeId, Outage, OutageTrace, Time, TraceKind, units};
use polars::prelude::{Column, Int64Chunked, IntoColumn, NewChunkedArray, TimeUnit};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

const SCHEMA: Schema = Schema {
    table: "outages",
    fields: &[
        Field::text("node", &["node_name", "node_id", "host", "hostname"]).required(),
        Field::number("start", &["start_time"]).required(),
        Field::number("end", &["end_time", "stop"]),
        Field::number("duration", &[]),
        Field::text("kind", &[]),
        Field::text("reason", &[]),
    ],
};

#[derive(Debug)]
pub struct OutagesFile {
    pub trace: OutageTrace,
    pub account: Account,
    /// For each of the trace's names, where it first stands.
    pub places: Vec<String>,
}

/// An outages table, and what a log's format says beyond it.
pub struct Log {
    table: Table,
    kind: Option<TraceKind>,
    watched: Option<Range<Time>>,
    size: Option<u32>,
}

pub fn read_outages(source: &Source) -> Result<OutagesFile> {
    let head = source.head();
    let Log { table, kind, watched, size } = if infinitehbd::recognises(&head) {
        infinitehbd::read(source)?
    } else if fta::recognises(&head) {
        fta::read(source)?
    } else {
        Log { table: super::native(source, &SCHEMA)?, kind: None, watched: None, size: None }
    };
    if let Some(row) = table
        .parsed("kind", |text| units::word(text, &["failure", "drain"]))?
        .iter()
        .position(|&kind| kind == Some("drain"))
    {
        return Err(
            table.blame(row, Error::new("this version cannot replay drains", "remove the row, or call it a failure"))
        );
    }
    let (spans, dated) = spans(&table)?;
    let nodes = table.text("node")?;
    let nodes = table.names("node", &nodes)?;

    // Numbered by name, so that the order of the rows changes nothing.
    let mut first_rows: HashMap<&str, usize> = HashMap::new();
    nodes.iter().enumerate().for_each(|(row, name)| _ = first_rows.entry(name).or_insert(row));
    let mut names: Vec<&str> = first_rows.keys().copied().collect();
    names.sort_unstable();
    let ids: HashMap<&str, NodeId> = names.iter().copied().zip((0..).map(NodeId)).collect();
    let outages =
        nodes.iter().zip(&spans).map(|(name, span)| Outage { start: span.start, end: span.end, node: ids[name] });

    let stated =
        || spans.iter().chain(&watched).flat_map(|span| [span.start, span.end]).filter(|&time| time != Time::NEVER);
    let trace = OutageTrace {
        kind: kind.unwrap_or(if dated { TraceKind::DatedLog } else { TraceKind::Script }),
        names: names.iter().collect(),
        outages: Outage::merge(outages.collect()),
        span: stated().min().unwrap_or_default()..stated().max().unwrap_or_default(),
        size,
    };
    let places = names.iter().map(|name| table.place(first_rows[name])).collect();
    Ok(OutagesFile { trace, places, account: table.account })
}

/// Each row's span, and whether the table is dated.
fn spans(table: &Table) -> Result<(Vec<Range<Time>>, bool)> {
    if !table.has("end") && !table.has("duration") {
        let fix = "add one; an empty cell in it means that the node stays down";
        return Err(Error::new("there is no `end` or `duration` column", fix).within(&table.path));
    }
    let (starts, ends) = (table.instants("start")?, table.instants("end")?);
    let (dated, durations) = (starts.dated, table.spans("duration", units::seconds)?);
    let span = |(row, start): (usize, Time)| {
        let refuse = |problem, fix| Err(table.blame(row, Error::new(problem, fix)));
        match (ends.cells.get(row).copied().flatten(), durations.get(row).copied().flatten()) {
            (Some(_), _) if ends.dated != dated => refuse(
                "one of `start` and `end` is a date and the other is not",
                "write both as dates or both as seconds",
            ),
            (Some(end), _) if end < start => refuse(
                "the outage ends before it starts",
                "correct `start` or `end`; for a length, call the column `duration`",
            ),
            (Some(end), _) => Ok(start..end),
            (None, duration) => Ok(start..start + duration.unwrap_or(Time::NEVER)),
        }
    };
    Ok((table.filled("start", starts.cells)?.into_iter().enumerate().map(span).collect::<Result<_>>()?, dated))
}

/// Collects a log's outages into a frame of the native table.
#[derive(Default)]
pub struct Rows {
    pub account: Account,
    lines: Vec<u32>,
    nodes: Vec<String>,
    starts: Vec<Option<i64>>,
    ends: Vec<Option<i64>>,
    watched: Option<Range<Time>>,
}

impl Rows {
    pub fn new(account: Account) -> Rows {
        Rows { account, ..Rows::default() }
    }

    pub fn push(&mut self, line: usize, node: &str, start: Time, end: Option<Time>) {
        self.lines.push(line as u32);
        self.nodes.push(node.into());
        self.starts.push(Some(start.micros()));
        self.ends.push(end.map(Time::micros));
    }

    /// Notes that the log covers `span`, with or without an outage.
    pub fn watch(&mut self, span: Range<Time>) {
        let watched = self.watched.get_or_insert(span.clone());
        *watched = watched.start.min(span.start)..watched.end.max(span.end);
    }

    pub fn finish(self, path: &Path, kind: TraceKind, size: Option<u32>) -> Result<Log> {
        let times = |name: &str, micros: &[Option<i64>]| {
            Int64Chunked::from_slice_options(name.into(), micros)
                .into_datetime(TimeUnit::Microseconds, None)
                .into_column()
        };
        let columns =
            vec![Column::new("node".into(), self.nodes), times("start", &self.starts), times("end", &self.ends)];
        Ok(Log {
            table: Table::new(path, &SCHEMA, self.account, columns, self.lines)?,
            kind: Some(kind),
            watched: self.watched,
            size,
        })
    }
}
