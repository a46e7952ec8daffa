//! The Parallel Workloads Archive's Standard Workload Format, and the Grid Workloads Archive's,
//! which begins with the same fields.

use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::{Request, Time, Workload};
use crate::text::{grouped, units};
use crate::trace::native::jobs::{ADDED_UP, JobLog, JobTables, Logged, Machine, Origin};
use crate::trace::{Account, JobsFile, Source};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

pub const FORMAT: Format<JobTables> = Format { name: "swf", evidence: Evidence::Rows, recognises, read };
pub const GWF: Format<JobTables> = Format { name: "gwf", ..FORMAT };

const FIELDS: usize = 18;
const GWF_FIELDS: usize = 29;

/// Rows must have all their fields, unless the header shows that it is meant to be this format.
fn recognises(head: &str) -> bool {
    let mut comments = head.lines().map_while(comment);
    let has_header = comments
        .any(|text| ["MaxNodes", "MaxProcs", "UnixStartTime", "Version"].iter().any(|key| stated(text, key).is_some()));
    let is_job = |row: &str| {
        let numbers = row.split_whitespace().take_while(|field| !units::number(field).is_nan()).count();
        numbers >= FIELDS / 2 && (has_header || row.split_whitespace().count() >= FIELDS)
    };
    head.lines().filter(|line| comment(line).is_none()).take(5).any(is_job)
}

fn read(source: &Source) -> Result<JobTables> {
    source.check_rows()?;
    let text = source.text();
    if text.lines().filter(|line| comment(line).is_none()).nth(Workload::MAX_JOBS as usize).is_some() {
        let problem = format!("has more than the limit of {} jobs", grouped(Workload::MAX_JOBS));
        return Err(Error::new(problem, "use a part of the trace").within(&source.path));
    }
    let is_gwf = text
        .lines()
        .find(|line| comment(line).is_none())
        .is_some_and(|row| row.split_whitespace().count() >= GWF_FIELDS);
    let mut log = JobLog::new(Account::of(if is_gwf { "GWF" } else { "SWF" }));
    let mut nodes = None;
    let mut cores = None;
    let mut epoch = None;
    let mut fields = Vec::new();
    let mut parts = BTreeMap::<&str, Vec<Part>>::new();
    for (line, row) in (1..).zip(text.lines()) {
        if let Some(comment) = comment(row) {
            nodes = nodes.or_else(|| stated(comment, "MaxNodes").filter(|&nodes| nodes > 0));
            cores = cores.or_else(|| stated(comment, "MaxProcs").filter(|&cores| cores > 0));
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
        let name = |number: usize| Some(fields[number - 1]).filter(|&name| name != "-1").unwrap_or_default().into();
        let width = Some(field(5)?).filter(|&given| given > 0.0).map_or_else(|| field(8), Ok)?;
        let job = Logged::new(line, fields[0], field(2)?, field(4)?, width);
        // The Grid Workloads Archive's logs mostly count from 1970, with no header to say so.
        epoch = epoch.or((is_gwf && job.submit > 5e8).then_some(0));
        log.account.records += 1;
        let job = Logged {
            estimate: field(9)?,
            wait: field(3)?,
            request: Request { user: name(12), account: name(13), partition: name(16), ..Request::default() },
            ..job
        };
        if is_part(fields[10]) {
            parts.entry(fields[0]).or_default().push(Part { job, is_last: fields[10] != "2" });
        } else {
            log.push(job);
        }
    }
    join_parts(parts, &text, &mut log);
    let machine = nodes.or(cores).zip(cores.or(nodes)).map(|(nodes, cores)| Machine { nodes: nodes.min(cores), cores });
    log.finish(source, Origin { machine, epoch: epoch.map(|secs| Time::SECOND * secs.into()), ..Origin::default() })
}

/// One stretch of a job that was swapped out or preempted.
struct Part {
    job: Logged,
    is_last: bool,
}

/// Status 2 is a part that will be continued, and 3 or 4 the last.
fn is_part(status: &str) -> bool {
    ["2", "3", "4"].contains(&status)
}

/// Makes one job of the parts of each id, unless `text` has a row that sums them up already.
fn join_parts(mut parts: BTreeMap<&str, Vec<Part>>, text: &str, log: &mut JobLog) {
    if parts.is_empty() {
        return;
    }
    for row in text.lines().filter(|row| comment(row).is_none()) {
        let fields: Vec<&str> = row.split_whitespace().collect();
        if !is_part(fields[10]) && units::number(fields[3]) > 0.0 {
            parts
                .remove(fields[0])
                .into_iter()
                .flatten()
                .for_each(|_| log.account.skip("a part of a job that has its own row"));
        }
    }
    let mut jobs: Vec<&[Part]> = parts.values().flat_map(|parts| parts.split_inclusive(|part| part.is_last)).collect();
    jobs.sort_by_key(|parts| parts[0].job.line);
    for parts in jobs {
        let first = &parts[0].job;
        let ran = parts.iter().map(|part| part.job.clone()).filter(Logged::ran);
        let whole = ran.reduce(|job, next| job.followed_by(&next)).unwrap_or_else(|| first.clone());
        log.push(Logged { submit: first.submit, wait: first.wait, ..whole });
        parts[1..].iter().for_each(|_| log.account.skip(ADDED_UP));
    }
}

/// The text of a line that is no job.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line.strip_prefix([';', '#']).or(line.is_empty().then_some(line))
}

/// The number that starts the value of a `Key: value` comment. Prose may follow it.
fn stated(comment: &str, key: &str) -> Option<u32> {
    let (_, value) = comment.split_once(':').filter(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    Some(units::number(&value.split_whitespace().next()?.replace(',', "")))
        .filter(|&number| number >= 0.0)
        .map(|number| number as u32)
}

/// Jobs are numbered from 1, and partitions, users and accounts too unless they are numbers.
pub fn write(file: &JobsFile, machine: Option<Machine>) -> String {
    let workload = &file.workload;
    let mut text = String::from("; Version: 2.2\n; Conversion: gridreplay\n");
    // The format's clock starts with the log.
    let start =
        if file.origin.epoch == Some(Time::ZERO) { workload.first_submit().floor(Time::SECOND) } else { Time::ZERO };
    file.origin.epoch.into_iter().for_each(|epoch| _ = writeln!(text, "; UnixStartTime: {}", (epoch + start).secs()));
    machine
        .into_iter()
        .for_each(|Machine { nodes, cores }| _ = writeln!(text, "; MaxNodes: {nodes}\n; MaxProcs: {cores}"));
    let partitions = file.partitions();
    let requests = || workload.ids().filter_map(|id| workload.request(id));
    let users = Vec::from_iter(BTreeSet::from_iter(requests().map(|request| request.user.as_str())));
    let accounts = Vec::from_iter(BTreeSet::from_iter(requests().map(|request| request.account.as_str())));
    for (id, job) in workload.ids().zip(workload.jobs()) {
        let record = file.record(id);
        let partition = number_of(record.map_or("", |record| &record.partition), &partitions);
        let user = number_of(workload.request(id).map_or("", |request| &request.user), &users);
        let account = number_of(workload.request(id).map_or("", |request| &request.account), &accounts);
        let submit = (job.submit - start).secs();
        let wait = record.and_then(|record| record.wait).map_or(-1.0, Time::secs);
        let number = id.0 + 1;
        let runtime = job.runtime.secs();
        let cores = job.cores;
        let estimate = file.stated_estimate(id).map_or(-1.0, Time::secs);
        _ = writeln!(
            text,
            "{number} {submit} {wait} {runtime} {cores} -1 -1 {cores} {estimate} -1 1 {user} {account} -1 -1 {partition} -1 -1"
        );
    }
    text
}

/// `name` itself if it is a number, or else its place among the sorted `names`; -1 for none.
fn number_of(name: &str, names: &[&str]) -> i64 {
    let place = || names.binary_search(&name).ok().filter(|_| !name.is_empty()).map_or(-1, |place| place as i64 + 1);
    name.parse().unwrap_or_else(|_| place())
}
