//! The Standard Workload Format of the Parallel Workloads Archive.

use super::Format;
use crate::error::{Error, Result};
use crate::model::{Time, units};
use crate::trace::frame::Rows;
use crate::trace::native::jobs::{self, JobTables, Machine, Origin};
use crate::trace::{Account, Source};

pub const FORMAT: Format<JobTables> = Format { recognises, read };

const FIELDS: usize = 18;

fn recognises(head: &str) -> bool {
    let mut rows = head.lines().filter(|line| comment(line).is_none()).take(5);
    rows.any(|row| row.split_whitespace().take_while(|field| !units::number(field).is_nan()).count() >= FIELDS / 2)
}

fn read(source: &Source) -> Result<JobTables> {
    let text = source.text();
    let (mut account, mut rows) = (Account::of("SWF"), Rows::new(["id"], ["submit", "runtime", "cores", "estimate"]));
    let (mut nodes, mut cores, mut epoch, mut fields) = (None, None, None, Vec::new());
    for (line, row) in (1..).zip(text.lines()) {
        if let Some(comment) = comment(row) {
            nodes = nodes.or_else(|| stated(comment, "MaxNodes"));
            cores = cores.or_else(|| stated(comment, "MaxProcs"));
            epoch = epoch.or_else(|| stated(comment, "UnixStartTime"));
            continue;
        }
        fields.clear();
        fields.extend(row.split_whitespace().take(FIELDS));
        if fields.len() < FIELDS {
            let problem = format!("the row has {} fields, and an SWF row {FIELDS}", fields.len());
            return Err(Error::new(
                problem,
                "complete it with -1 for each unknown field, or start it with `;` if it is a comment",
            )
            .at(&source.path, line));
        }
        let field = |number: usize| {
            let value = Some(units::number(fields[number - 1])).filter(|value| !value.is_nan());
            value.ok_or_else(|| {
                Error::value(&format!("field {number}"), fields[number - 1], "a number, or -1 if it is unknown")
                    .at(&source.path, line)
            })
        };
        let (submit, runtime, given, estimate) = (field(2)?, field(4)?, field(5)?, field(9)?);
        let width = if given > 0.0 { given } else { field(8)? };
        account.records += 1;
        let faults = [(submit < 0.0, "no submit time"), (runtime <= 0.0, "no run time"), (width <= 0.0, "no width")];
        match faults.into_iter().find(|(fault, _)| *fault) {
            Some((_, reason)) => account.skip(reason),
            None => rows.push(line, [fields[0]], [submit, runtime, width, estimate]),
        }
    }
    let machine = nodes.or(cores).zip(cores.or(nodes)).map(|(nodes, cores)| Machine { nodes: nodes.min(cores), cores });
    let origin = Origin { machine, epoch: epoch.map(|secs| Time::SECOND * secs.into()), is_log: true, in_flop: false };
    Ok(JobTables { jobs: rows.finish(&source.path, &jobs::SCHEMA, account)?, edges: None, origin })
}

/// The text of a line that is no job.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line.strip_prefix([';', '#']).or(line.is_empty().then_some(line))
}

/// The positive number that starts the value of a `Key: value` comment. Prose may follow it.
fn stated(comment: &str, key: &str) -> Option<u32> {
    let (_, value) = comment.split_once(':').filter(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    let digits = value.split_whitespace().next()?.replace(',', "");
    Some(units::number(&digits) as u32).filter(|&number| number > 0)
}
