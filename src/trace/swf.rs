//! The Standard Workload Format of the Parallel Workloads Archive.

use super::jobs::{self, Machine};
use super::table::Table;
use super::{Account, Source};
use crate::error::{Error, Result};
use crate::model::{Time, units};
use polars::prelude::Column;

const FIELDS: usize = 18;

#[derive(Default)]
pub struct Header {
    pub machine: Option<Machine>,
    /// The Unix time of the log's time 0.
    pub epoch: Option<Time>,
}

pub fn recognises(head: &str) -> bool {
    let mut rows = head.lines().filter(|line| comment(line).is_none()).take(5);
    rows.any(|row| row.split_whitespace().take_while(|field| !units::number(field).is_nan()).count() >= FIELDS / 2)
}

pub fn read(source: &Source) -> Result<(Table, Header)> {
    let text = source.text();
    let mut account = Account { format: "SWF", ..Account::default() };
    let (mut ids, mut lines, mut numbers) = (Vec::new(), Vec::new(), [const { Vec::new() }; 4]);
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
        if let Some((_, reason)) = faults.into_iter().find(|(fault, _)| *fault) {
            *account.skipped.entry(reason).or_default() += 1;
            continue;
        }
        ids.push(fields[0]);
        lines.push(line as u32);
        numbers.iter_mut().zip([submit, runtime, width, estimate]).for_each(|(column, value)| column.push(value));
    }
    let named = ["submit", "runtime", "cores", "estimate"]
        .into_iter()
        .zip(numbers)
        .map(|(name, values)| Column::new(name.into(), values));
    let columns = named.chain([Column::new("id".into(), ids)]).collect();
    let machine = nodes.or(cores).zip(cores.or(nodes)).map(|(nodes, cores)| Machine { nodes: nodes.min(cores), cores });
    let header = Header { machine, epoch: epoch.map(|secs| Time::SECOND * secs.into()) };
    Ok((Table::new(&source.path, &jobs::SCHEMA, account, columns, lines)?, header))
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
