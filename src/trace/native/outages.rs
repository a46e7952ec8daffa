//! The outages table.

use super::shared_texts::SharedTexts;
use crate::error::{Error, Result};
use crate::model::{Cause, Platform, Time, TraceKind};
use crate::text::{Named, units};
use crate::trace::frame::{Field, Rows, Schema, Table, cell, text_cell};
use crate::trace::node_events::NodeState;
use crate::trace::outages_file::{OutagesFile, Row};
use crate::trace::{Account, Kind, Source, formats};
use std::collections::HashMap;
use std::ops::Range;

pub const SCHEMA: Schema = Schema {
    table: "outages",
    fields: &[
        Field::text("node", &["node_name", "node_id", "host", "hostname"]).required(),
        Field::number("start", &["start_time"]).required(),
        Field::number("end", &["end_time", "stop"]),
        Field::number("duration", &[]),
        Field::text("kind", &[]),
        Field::text("reason", &[]),
        Field::text("system", &[]),
        Field::text("log_state", &[]),
        Field::number("log_nodes", &[]),
        Field::number("log_start", &[]),
        Field::number("log_end", &[]),
    ],
};

/// An outages table, and what a log's format says beyond it.
pub struct OutageTable {
    table: Table,
    kind: Option<TraceKind>,
    watched: Option<Range<Time>>,
    listed: Option<u32>,
}

pub fn read_outages(source: &Source) -> Result<OutagesFile> {
    let native = || Ok(OutageTable { table: Kind::Failures.table(source)?, kind: None, watched: None, listed: None });
    let OutageTable { table, kind, watched, listed } =
        formats::read(source, formats::FAILURES)?.map_or_else(native, Ok)?;
    let (spans, dated) = spans(&table)?;
    let causes = table.parsed("kind", Cause::parse)?;
    let sizes = table.numbers("log_nodes", |nodes| units::count(nodes, 1, Platform::MAX_NODES))?;
    let nodes = table.text("node")?;
    let reasons = table.text("reason")?;
    let systems = table.text("system")?;
    let nodes = table.names("node", &nodes)?;
    let states = table.parsed("log_state", NodeState::parse)?;

    let mut texts = SharedTexts::default();
    let mut places = HashMap::new();
    let row = |(index, span): (usize, Range<Time>)| {
        let node = texts.share(nodes[index]);
        places.entry(node.clone()).or_insert_with(|| table.place(index));
        Row {
            node,
            span,
            cause: cell(&causes, index).unwrap_or(Cause::Failure),
            state: cell(&states, index),
            reason: texts.share(text_cell(&reasons, index)),
            system: texts.share(text_cell(&systems, index)),
            size: cell(&sizes, index),
        }
    };
    let rows = spans.into_iter().enumerate().map(row).collect();

    let window = table
        .instants("log_start")?
        .cells
        .into_iter()
        .flatten()
        .min()
        .zip(table.instants("log_end")?.cells.into_iter().flatten().max());
    let is_log = window.is_some() || sizes.iter().any(Option::is_some);
    let kind = kind.unwrap_or(if dated {
        TraceKind::DatedLog
    } else if is_log {
        TraceKind::UndatedLog
    } else {
        TraceKind::Script
    });
    Ok(OutagesFile {
        kind,
        rows,
        watched: watched.or(window.map(|(start, end)| start..end)),
        listed,
        places,
        account: table.account,
    })
}

/// Each row's span, and whether the table is dated.
fn spans(table: &Table) -> Result<(Vec<Range<Time>>, bool)> {
    if !table.has("end") && !table.has("duration") {
        let fix = "add one; an empty cell in it means that the node stays down";
        return Err(Error::new("there is no `end` or `duration` column", fix).within(&table.path));
    }
    let starts = table.instants("start")?;
    let ends = table.instants("end")?;
    let dated = starts.dated;
    let durations = table.spans("duration", units::seconds)?;
    let span = |(row, start): (usize, Time)| {
        let refuse = |problem, fix| Err(table.blame(row, Error::new(problem, fix)));
        match (cell(&ends.cells, row), cell(&durations, row)) {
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

/// One outage of a log.
pub struct Entry<'a> {
    pub line: usize,
    pub node: &'a str,
    pub start: Time,
    pub end: Option<Time>,
    pub cause: Cause,
    pub state: Option<NodeState>,
    pub reason: &'a str,
    pub system: &'a str,
    pub size: Option<u32>,
}

impl<'a> Entry<'a> {
    pub fn new(line: usize, node: &'a str, start: Time, end: Option<Time>) -> Self {
        Entry { line, node, start, end, cause: Cause::Failure, state: None, reason: "", system: "", size: None }
    }
}

/// Collects a log's outages into a frame of the native table.
pub struct OutageLog {
    pub account: Account,
    /// How many nodes it lists, if it lists healthy ones too.
    pub listed: Option<u32>,
    rows: Rows<5, 3>,
    watched: Option<Range<Time>>,
}

impl OutageLog {
    pub fn new(account: Account) -> OutageLog {
        OutageLog {
            account,
            listed: None,
            rows: Rows::new(["node", "kind", "reason", "system", "log_state"], ["start", "end", "log_nodes"]),
            watched: None,
        }
    }

    pub fn push(&mut self, entry: Entry) {
        // When clocks go back, an end in local time can come before its start.
        let times = [
            entry.start.secs(),
            entry.end.map_or(f64::NAN, |end| end.max(entry.start).secs()),
            entry.size.map_or(f64::NAN, f64::from),
        ];
        let state = entry.state.map_or("", NodeState::name);
        self.rows.push(entry.line, [entry.node, entry.cause.name(), entry.reason, entry.system, state], times);
    }

    /// Notes that the log covers `span`, with or without an outage.
    pub fn watch(&mut self, span: Range<Time>) {
        let watched = self.watched.get_or_insert(span.clone());
        *watched = watched.start.min(span.start)..watched.end.max(span.end);
    }

    pub fn finish(self, source: &Source, kind: TraceKind) -> Result<OutageTable> {
        Ok(OutageTable {
            table: self.rows.finish(source, &SCHEMA, self.account)?,
            kind: Some(kind),
            watched: self.watched,
            listed: self.listed,
        })
    }
}
