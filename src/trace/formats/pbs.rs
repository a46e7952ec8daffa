//! PBS and Torque accounting logs: `stamp;type;id;key=value ...`.
//! An `E` row ends a job, and an `R` row an attempt that is run again.

use super::accounting::{self, Wanted};
use super::attempts::{Ending, Record};
use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::Request;
use crate::text::units;
use crate::trace::native::jobs::{JobTables, Logged};
use crate::trace::{Account, Source};

pub const FORMAT: Format<JobTables> = Format {
    name: "pbs",
    evidence: Evidence::Names,
    recognises: |head| head.lines().take(5).any(|line| fields(line).is_some()),
    read: |source| accounting::read_one(source, scan),
};

/// A job holds its nodes a little longer than it runs, for its prologue and epilogue. Any more is suspension.
const MAX_OVERHEAD_SECONDS: f64 = 60.0;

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

pub fn scan(source: &Source, wanted: Wanted, each: &mut dyn FnMut(Record)) -> Result<Account> {
    let mut account = Account::of("PBS");
    for (line, row) in (1..).zip(source.text().lines()).filter(|(_, row)| !row.trim().is_empty()) {
        let broken = || {
            let fix = "give the server's accounting files, with rows like `03/31/2025 10:59:35;E;42;...`";
            Error::new("is not an accounting record", fix).at(&source.path, line)
        };
        let [kind, id, pairs] = fields(row).ok_or_else(broken)?;
        account.records += 1;
        if !["E", "R"].contains(&kind) {
            account.skip("not the end of a job");
        } else if id.contains("[]") {
            account.skip("the parent of an array");
        } else if wanted(id) {
            let record = record(line, kind, id, pairs);
            if kind == "R" && units::secs(value(pairs, "resources_used.walltime")) == 0.0 {
                account.skip("a failed launch");
                account.leave_out("a failed launch", record.job.runtime, record.job.cores);
            } else {
                each(record);
            }
        }
    }
    Ok(account)
}

fn value<'a>(pairs: &'a str, key: &str) -> &'a str {
    pairs.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default()
}

fn record(line: usize, kind: &str, id: &str, pairs: &str) -> Record {
    let value = |key| value(pairs, key);
    let positive = |number: f64| if number > 0.0 { number } else { f64::NAN };
    let [submit, start, end] = ["ctime", "start", "end"].map(|key| positive(units::number(value(key))));
    let used = positive(units::secs(value("resources_used.walltime")));
    // Some records have a start of 0.
    let start = if start.is_nan() { end - used } else { start };
    let suspended = Some(end - start - used).filter(|&secs| secs > MAX_OVERHEAD_SECONDS).unwrap_or(0.0);

    let chunks = || value("exec_host").split('+').filter_map(|chunk| chunk.split_once('/'));
    let mut hosts: Vec<&str> = chunks().map(|(host, _)| host).collect();
    hosts.sort_unstable();
    hosts.dedup();
    let slots: f64 = chunks().map(|(_, slots)| count(slots)).sum();
    let cores = if slots > 0.0 { slots } else { units::number(value("Resource_List.ncpus")) };
    let runtime = if (end - start).is_nan() { used } else { end - start - suspended };
    let first_known = |figures: [f64; 3]| figures.into_iter().find(|&figure| figure > 0.0).unwrap_or(f64::NAN);
    let select = value("Resource_List.select");
    // Torque lists GPUs as it does cores.
    let listed_gpus = value("exec_gpus").split('+').filter_map(|chunk| Some(count(chunk.split_once('/')?.1))).sum();
    let job = Logged {
        nodes: hosts.len() as f64,
        request: Request {
            gpus: first_known([
                units::number(value("Resource_List.ngpus")),
                selected(select, "ngpus=", units::number),
                listed_gpus,
            ]) as u32,
            memory: first_known([
                bytes(value("Resource_List.mem")),
                selected(select, "mem=", bytes),
                cores * bytes(value("Resource_List.pmem")),
            ]) as u64,
            exclusive: value("Resource_List.place").split(':').any(|way| way.starts_with("excl")),
            partition: value("queue").into(),
            user: value("user").into(),
            account: value("account").trim_matches('"').into(),
            ..Request::default()
        },
        estimate: units::secs(value("Resource_List.walltime")),
        wait: start - submit,
        node_list: hosts.join(","),
        held: (suspended > 0.0).then_some(0.0),
        ..Logged::new(line, id, submit, runtime, cores)
    };
    let ending = match (kind, value("Exit_status")) {
        ("R", _) => Ending::Requeued,
        (_, "0") => Ending::Completed,
        _ => Ending::Stopped,
    };
    Record {
        job,
        cluster: String::new(),
        queued: submit,
        start,
        end,
        suspended,
        ending,
        lost_a_node: None,
        free_text: None,
    }
}

/// The total of one resource in chunks such as `2:ncpus=4:ngpus=1+ncpus=8`.
fn selected(chunks: &str, resource: &str, parse: fn(&str) -> f64) -> f64 {
    let total = |chunk: &str| {
        let copies = chunk.split(':').next().map(units::number).filter(|copies| !copies.is_nan()).unwrap_or(1.0);
        Some(copies * parse(chunk.split(':').find_map(|item| item.strip_prefix(resource))?))
    };
    chunks.split('+').filter_map(total).sum()
}

/// From `4gb` or `512kw`, whose units are powers of 1,024. A word is taken to be 8 bytes.
fn bytes(size: &str) -> f64 {
    let size = size.to_lowercase();
    let number = size.trim_end_matches(char::is_alphabetic);
    let prefix = size[number.len()..].trim_end_matches(['b', 'w']);
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|&known| known == prefix);
    let unit = power.map_or(f64::NAN, |power| (1u64 << (10 * power)) as f64);
    units::number(number) * unit * if size.ends_with('w') { 8.0 } else { 1.0 }
}

/// `0`, `0*13`, or `0-3,8`.
fn count(slots: &str) -> f64 {
    let range = |range: &str| {
        range.split_once('-').map_or(1.0, |(first, last)| units::number(last) - units::number(first) + 1.0)
    };
    slots.split_once('*').map_or_else(|| slots.split(',').map(range).sum(), |(_, count)| units::number(count))
}
