//! Nextflow's `trace.txt`: a row for each task. It holds no dependencies, so tasks arrive as they were submitted.

use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::{Request, Time};
use crate::text::units;
use crate::trace::frame::{self, Field, Schema, Table, cell};
use crate::trace::native::jobs::{JobLog, JobTables, Logged, Origin};
use crate::trace::{Account, Source};

pub const FORMAT: Format<JobTables> = Format { name: "nextflow", evidence: Evidence::Names, recognises, read };

const FIELDS: &str = "trace.fields = 'task_id,status,submit,start,realtime,cpus,time,queue'";

const SCHEMA: Schema = Schema {
    table: "Nextflow trace",
    fields: &[
        Field::text("task_id", &["hash", "native_id", "name"]),
        Field::text("status", &[]),
        Field::text("submit", &[]),
        Field::text("start", &[]),
        Field::text("complete", &[]),
        Field::text("duration", &[]),
        Field::text("realtime", &[]),
        Field::text("cpus", &[]),
        // This is `%cpu`, which is no slip for `cpus`.
        Field::text("cpu", &[]),
        Field::text("time", &[]),
        Field::text("queue", &[]),
    ],
};

fn recognises(head: &str) -> bool {
    let is_header = |line: &str| {
        let names = || line.split(['\t', ',', ';', '|', '"', ' ']);
        let has = |any: &[&str]| names().any(|name| any.iter().any(|known| known.eq_ignore_ascii_case(name)));
        has(&["task_id"]) && has(&["realtime", "native_id", "hash"])
            || has(&["realtime"]) && has(&["native_id", "hash", "status"])
    };
    head.lines().take(10).any(is_header)
}

fn read(source: &Source) -> Result<JobTables> {
    let table = frame::read(source, &SCHEMA)?;
    // `duration` runs from the submit, so it includes the wait.
    if !(table.has("realtime") || table.has("start") && table.has("complete")) {
        let fix = format!("run Nextflow with {FIELDS}");
        return Err(Error::new("has no `realtime`, which is a task's run time", fix).at(&source.path, 1));
    }
    let texts = |name| table.strings(name);
    let ids = texts("task_id")?;
    let statuses = texts("status")?;
    let queues = texts("queue")?;
    let [submits, starts, ends] = ["submit", "start", "complete"].map(|name| instants(&table, name));
    let submits = submits?;
    let starts = starts?;
    let ends = ends?;
    let durations = spans(&table, "duration")?;
    let runtimes = spans(&table, "realtime")?;
    let limits = spans(&table, "time")?;
    let cores = table.numbers("cpus", |cores| units::count(cores, 1, u32::MAX))?;

    let mut log = JobLog::new(Account { records: table.rows(), ..Account::of("Nextflow") });
    let is_dated = table.has("submit") || table.has("start");
    for row in 0..table.rows() {
        let id = &ids.get(row).cloned().flatten().unwrap_or_else(|| (row + 1).to_string());
        let figure = |column: &[Option<f64>]| column.get(row).copied().flatten();
        let runtime = figure(&runtimes).or_else(|| Some(figure(&ends)? - figure(&starts)?)).unwrap_or(f64::NAN);
        let submit = if is_dated { figure(&submits).or(figure(&starts)).unwrap_or(f64::NAN) } else { 0.0 };
        let wait = figure(&starts).map(|start| start - submit).or_else(|| Some(figure(&durations)? - runtime));
        let job = Logged {
            estimate: figure(&limits).unwrap_or(f64::NAN),
            wait: wait.unwrap_or(f64::NAN),
            request: Request {
                partition: queues.get(row).cloned().flatten().unwrap_or_default(),
                ..Request::default()
            },
            ..Logged::new(table.line(row), id, submit, runtime, cell(&cores, row).map_or(1.0, f64::from))
        };
        match statuses.get(row) {
            Some(Some(status)) if status.eq_ignore_ascii_case("CACHED") => log.skip("cached from an earlier run", &job),
            _ => log.push(job),
        }
    }
    if !table.has("cpus") {
        log.account
            .remarks
            .push(format!("it has no `cpus`, so each task counts as one core; Nextflow writes it with {FIELDS}"));
    }
    log.finish(source, Origin { epoch: is_dated.then_some(Time::ZERO), ..Origin::default() })
}

/// Seconds, from `1h 2m 3s` or from the bare milliseconds of a raw trace.
fn spans(table: &Table, name: &str) -> Result<Vec<Option<f64>>> {
    table.parsed(name, |text| milliseconds(text).map_or_else(|| units::span(text).map(Time::secs), Ok))
}

/// Unix time, from a date or from a raw trace's milliseconds.
fn instants(table: &Table, name: &str) -> Result<Vec<Option<f64>>> {
    let raw = table.parsed(name, |text| milliseconds(text).ok_or_else(String::new));
    raw.or_else(|_| Ok(table.instants(name)?.cells.into_iter().map(|cell| cell.map(Time::secs)).collect()))
}

fn milliseconds(text: &str) -> Option<f64> {
    Some(units::number(text) / 1000.0).filter(|secs| !secs.is_nan())
}
