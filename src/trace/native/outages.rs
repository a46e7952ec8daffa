//! The outages table, as a trace.

use crate::error::{Error, Result};
use crate::model::{Cause, NodeId, Outage, OutageTrace, Time, TraceKind, units};
use crate::trace::frame::{self, Field, Rows, Schema, Table};
use crate::trace::{Account, Source, formats};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

const SERVICES: [(&str, NodeId); 2] = [("manager", NodeId::MANAGER), ("repository", NodeId::REPOSITORY)];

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
pub struct OutageTable {
    table: Table,
    kind: Option<TraceKind>,
    watched: Option<Range<Time>>,
    size: Option<u32>,
}

pub fn read_outages(source: &Source) -> Result<OutagesFile> {
    let native = || Ok(OutageTable { table: frame::read(source, &SCHEMA)?, kind: None, watched: None, size: None });
    let OutageTable { table, kind, watched, size } =
        formats::read(source, formats::FAILURES)?.map_or_else(native, Ok)?;
    let cause = |text: &str| {
        units::word(text, &Cause::NAMES)
            .map(|name| Cause::ALL[Cause::NAMES.iter().position(|known| *known == name).unwrap_or(0)])
    };
    let causes = table.parsed("kind", cause)?;
    let (spans, dated) = spans(&table)?;
    let nodes = table.text("node")?;
    let nodes = table.names("node", &nodes)?;

    // Numbered by name, so that the order of the rows changes nothing.
    let mut first_rows: HashMap<&str, usize> = HashMap::new();
    nodes.iter().enumerate().for_each(|(row, name)| _ = first_rows.entry(name).or_insert(row));
    let service = |name: &str| SERVICES.iter().find(|(service, _)| units::same_name(service, name)).map(|&(_, id)| id);
    let mut names: Vec<&str> = first_rows.keys().copied().filter(|name| service(name).is_none()).collect();
    names.sort_unstable();
    let services = first_rows.keys().filter_map(|&name| Some((name, service(name)?)));
    let ids: HashMap<&str, NodeId> = names.iter().copied().zip((0..).map(NodeId)).chain(services).collect();
    let outages = nodes.iter().zip(&spans).enumerate().map(|(row, (name, span))| Outage {
        cause: causes.get(row).copied().flatten().unwrap_or(Cause::Failure),
        ..Outage::failure(ids[name], span.clone())
    });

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
pub struct Log {
    pub account: Account,
    rows: Rows<1, 2>,
    watched: Option<Range<Time>>,
}

impl Log {
    pub fn new(account: Account) -> Log {
        Log { account, rows: Rows::new(["node"], ["start", "end"]), watched: None }
    }

    pub fn push(&mut self, line: usize, node: &str, start: Time, end: Option<Time>) {
        self.rows.push(line, [node], [start.secs(), end.map_or(f64::NAN, Time::secs)]);
    }

    /// Notes that the log covers `span`, with or without an outage.
    pub fn watch(&mut self, span: Range<Time>) {
        let watched = self.watched.get_or_insert(span.clone());
        *watched = watched.start.min(span.start)..watched.end.max(span.end);
    }

    pub fn finish(self, path: &Path, kind: TraceKind, size: Option<u32>) -> Result<OutageTable> {
        Ok(OutageTable {
            table: self.rows.finish(path, &SCHEMA, self.account)?,
            kind: Some(kind),
            watched: self.watched,
            size,
        })
    }
}
