//! PBS and Torque accounting logs: `stamp;type;id;key=value ...`. The `E` rows have all that is needed.

use super::Format;
use crate::error::{Error, Result};
use crate::model::{Time, units};
use crate::trace::native::jobs::{JobLog, JobTables, Logged, Origin};
use crate::trace::{Account, Source};

pub const FORMAT: Format<JobTables> =
    Format { name: "pbs", recognises: |head| head.lines().take(5).any(|line| fields(line).is_some()), read };

fn fields(line: &str) -> Option<[&str; 3]> {
    match line.splitn(4, ';').collect::<Vec<_>>()[..] {
        [stamp, kind, id, rest]
            if kind.len() == 1 && kind.starts_with(char::is_alphabetic) && stamp.matches(['/', ':']).count() == 4 =>
        {
            Some([kind, id, rest])
        }
        _ => None,
    }
}

fn read(source: &Source) -> Result<JobTables> {
    let mut log = JobLog::new(Account::of("PBS"));
    for (line, row) in (1..).zip(source.text().lines()).filter(|(_, row)| !row.trim().is_empty()) {
        let broken = || {
            Error::new(
                "is not an accounting record",
                "give the server's accounting files, with rows like `03/31/2025 10:59:35;E;42;...`",
            )
            .at(&source.path, line)
        };
        let [kind, id, rest] = fields(row).ok_or_else(broken)?;
        log.account.records += 1;
        if kind != "E" {
            log.account.skip("not the end of a job");
            continue;
        }
        let value =
            |key: &str| rest.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default();
        let [submit, start, end] = ["ctime", "start", "end"]
            .map(|key| Some(units::number(value(key))).filter(|&time| time > 0.0).unwrap_or(f64::NAN));
        let chunks = || value("exec_host").split('+').filter_map(|chunk| chunk.split_once('/'));
        let mut hosts: Vec<&str> = chunks().map(|(host, _)| host).collect();
        hosts.sort_unstable();
        hosts.dedup();
        let slots: f64 = chunks().map(|(_, slots)| count(slots)).sum();
        log.push(Logged {
            line,
            id: id.into(),
            submit,
            runtime: end - start,
            cores: if slots > 0.0 { slots } else { units::number(value("Resource_List.ncpus")) },
            nodes: hosts.len() as f64,
            estimate: units::secs(value("Resource_List.walltime")),
            priority: f64::NAN,
            wait: start - submit,
            partition: value("queue").into(),
            node_list: hosts.join(","),
        });
    }
    log.finish(source, Origin { epoch: Some(Time::ZERO), ..Origin::default() })
}

/// `0`, `0*13`, or `0-3,8`.
fn count(slots: &str) -> f64 {
    let range = |range: &str| {
        range.split_once('-').map_or(1.0, |(first, last)| units::number(last) - units::number(first) + 1.0)
    };
    slots.split_once('*').map_or_else(|| slots.split(',').map(range).sum(), |(_, count)| units::number(count))
}
