//! The Failure Trace Archive's `event_trace.tab`: a row for each interval, up or down.

use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::TraceKind;
use crate::text::units;
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::{Account, Source};
use std::collections::{HashMap, HashSet};

pub const FORMAT: Format<OutageTable> = Format { name: "fta", evidence: Evidence::Names, recognises, read };

fn recognises(head: &str) -> bool {
    head.lines().take(100).any(is_header)
}

fn is_header(line: &str) -> bool {
    let has = |column: &str| line.split_whitespace().any(|name| name.eq_ignore_ascii_case(column));
    has("event_start_time") && (has("event_type") || has("event_stop_time") || has("event_end_time"))
}

fn read(source: &Source) -> Result<OutageTable> {
    let text = source.text();
    let path = &source.path;
    let mut rows = (1..).zip(text.lines()).skip_while(|(_, row)| !is_header(row));
    let (line, header) = rows.next().unwrap_or((1, ""));
    let header: Vec<String> = header
        .trim_start_matches(['#', ' '])
        .split_whitespace()
        .map(|name| name.to_lowercase().replace("_end_time", "_stop_time"))
        .collect();
    let column = |name: &str| {
        let missing =
            || Error::new(format!("there is no `{name}` column"), "use the archive's event_trace.tab").at(path, line);
        header.iter().position(|known| known == name).ok_or_else(missing)
    };
    let id = column("node_id")?;
    let kind = column("event_type")?;
    let start = column("event_start_time")?;
    let stop = column("event_stop_time")?;
    let name = column("node_name").unwrap_or(id);
    let platform = column("platform_id").unwrap_or(id);
    let needed = [id, kind, start, stop, name, platform].into_iter().max().unwrap_or_default();

    let mut outages = OutageLog::new(Account::of("Failure Trace Archive"));
    let mut names = HashMap::new();
    let mut taken = HashSet::new();
    let mut fields = Vec::new();
    for (line, row) in rows.filter(|(_, row)| !row.trim().is_empty() && !row.starts_with('#')) {
        fields.clear();
        fields.extend(row.split_whitespace());
        if fields.len() <= needed {
            let problem = format!("the row has {} fields and the header {}", fields.len(), header.len());
            return Err(Error::new(problem, "complete the row, or fetch the file again").at(path, line));
        }
        let invalid = |index: usize, expected: &str| {
            Error::value(&format!("`{}`", header[index]), fields[index], expected).at(path, line)
        };
        let time = |index: usize| {
            units::seconds(units::number(fields[index])).map_err(|_| invalid(index, "a Unix time in seconds"))
        };
        let start = time(start)?;
        let stop = time(stop)?;
        let node = names.entry((fields[platform], fields[id])).or_insert_with(|| {
            // Some logs leave names out, or give two nodes one name.
            if fields[name] != "NULL" && taken.insert(fields[name]) {
                fields[name].to_owned()
            } else {
                format!("{}/{}", fields[platform], fields[id])
            }
        });
        outages.account.records += 1;
        outages.watch(start..stop);
        match fields[kind] {
            "0" => outages.push(Entry::new(line, node, start, Some(stop))),
            "1" => {}
            _ => return Err(invalid(kind, "0 for down or 1 for up")),
        }
    }
    outages.listed = Some(names.len() as u32);
    outages.finish(source, TraceKind::DatedLog)
}
