//! Accounting logs, which have a record for each attempt of a job. One job's records may lie in several files.
//!
//! A log is read three times, so that only the records that share an id are ever held: once for the ids,
//! once for those records, and once for the jobs.

use super::attempts::{self, Record, Requeues};
use crate::error::Result;
use crate::model::Time;
use crate::trace::native::jobs::{JobLog, JobTables, Origin};
use crate::trace::{Account, Source, export_window};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

/// Calls `each` with every record whose id is `wanted`. The account is right if all are.
pub type Scan = fn(&Source, wanted: Wanted, each: &mut dyn FnMut(Record)) -> Result<Account>;
pub type Wanted<'a> = &'a mut dyn FnMut(&str) -> bool;

pub fn read_one(source: &Source, scan: Scan) -> Result<JobTables> {
    Ok(read(&[(source, scan)])?.swap_remove(0))
}

/// A table for each file. A job stands in the first file that has a record of it.
pub fn read(files: &[(&Source, Scan)]) -> Result<Vec<JobTables>> {
    let mut shared = records_that_share_an_id(files)?;
    let stated = files.first().and_then(|(source, _)| source.reading.requeued);
    let mut requeues = Requeues::infer(stated, shared.values().flat_map(|records| attempts::jobs(records)));
    let mut clock_changes = ClockChanges::default();
    let mut clusters = Vec::new();
    let mut logs = Vec::new();
    for (source, scan) in files {
        let mut log = JobLog::new(Account::default());
        log.keeps_running = source.reading.keeps_running;
        let account = scan(source, &mut |_| true, &mut |mut record| {
            clock_changes.look_at(&record);
            if clusters.len() < 2 && !clusters.contains(&record.cluster) {
                clusters.push(record.cluster.clone());
            }
            // Another cluster may have nodes of the same names.
            let doubt_other_cluster = |record: &mut Record| {
                if record.cluster != clusters[0] {
                    record.job.held = Some(0.0);
                }
            };
            // The first record of a shared id stands for them all, and leaves none for the others.
            let Some(mut records) = shared.get_mut(&hash(&record.job.id)).map(std::mem::take) else {
                doubt_other_cluster(&mut record);
                return attempts::enter_alone(record, &mut requeues, &mut log);
            };
            records.iter_mut().for_each(doubt_other_cluster);
            attempts::jobs(&records).for_each(|job| attempts::enter(job, &mut requeues, &mut log));
        })?;
        log.account = Account::sum([&account, &log.account]);
        logs.push(log);
    }

    let opening = export_window::opening(logs.iter().flat_map(JobLog::stays));
    let moved: usize = opening.map_or(0, |opening| logs.iter_mut().map(|log| log.open_at(opening)).sum());
    for log in &mut logs {
        clock_changes.spans.iter().for_each(|span| log.doubt_starts_in(span));
    }
    if let Some(first) = logs.first_mut() {
        first.account.remarks.extend(requeues.remark());
        first.account.remarks.extend(export_window::remark(moved));
        first.account.remarks.extend(clock_changes.remark());
        let several =
            "it has jobs of several clusters, which are replayed on one platform; `sacct --clusters` picks one";
        first.account.remarks.extend((clusters.len() > 1).then(|| several.into()));
    }
    let origin = Origin { epoch: Some(Time::ZERO), ..Origin::default() };
    logs.into_iter().zip(files).map(|(log, (source, _))| log.finish(source, origin)).collect()
}

/// By the id's hash, each in the order that [`attempts::jobs`] needs.
fn records_that_share_an_id(files: &[(&Source, Scan)]) -> Result<HashMap<u64, Vec<Record>>> {
    let mut hashes = Vec::new();
    for (source, scan) in files {
        source.check_rows()?;
        let mut note = |id: &str| {
            hashes.push(hash(id));
            false
        };
        scan(source, &mut note, &mut drop)?;
    }
    hashes.sort_unstable();
    let repeated: Vec<u64> = hashes.chunk_by(u64::eq).filter(|same| same.len() > 1).map(|same| same[0]).collect();

    let mut shared = HashMap::<u64, Vec<Record>>::new();
    for (source, scan) in files.iter().filter(|_| !repeated.is_empty()) {
        let mut is_repeated = |id: &str| repeated.binary_search(&hash(id)).is_ok();
        let mut keep = |record: Record| {
            shared.entry(hash(&record.job.id)).or_insert_with(|| Vec::with_capacity(2)).push(record);
        };
        scan(source, &mut is_repeated, &mut keep)?;
    }
    shared.values_mut().for_each(|records| attempts::sort(records));
    Ok(shared)
}

fn hash(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(id.as_bytes());
    hasher.finish()
}

/// When clocks went back in a log of local times that is read in the wrong zone. Jobs of that hour seem to overlap.
#[derive(Default)]
struct ClockChanges {
    /// In seconds, a span for each change that holds the hour that came twice.
    spans: Vec<Range<f64>>,
}

impl ClockChanges {
    /// More than any log of real clocks has.
    const MOST: usize = 100;

    /// A job that ran through the change took an hour longer than its start and end say.
    fn look_at(&mut self, record: &Record) {
        let hour = Time::HOUR.secs();
        if record.job.runtime + record.suspended != record.end - record.start + hour {
            return;
        }
        let span = record.start - hour..record.end + hour;
        let has_room = self.spans.len() < Self::MOST;
        match self.spans.iter_mut().find(|known| known.start < span.end && span.start < known.end) {
            Some(known) => *known = known.start.max(span.start)..known.end.min(span.end),
            None => self.spans.extend(has_room.then_some(span)),
        }
    }

    fn remark(&self) -> Option<String> {
        let remark = "its clock goes back by an hour, so its times are local ones; name their zone with --timezone";
        (!self.spans.is_empty()).then(|| remark.into())
    }
}
