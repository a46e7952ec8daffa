//! Slurm's `sacct --parsable2`.

use super::Format;
use super::slurm_header::Header;
use super::slurm_time::{Stamp, span};
use super::{slurm_cells, slurm_table};
use crate::error::{Error, Result};
use crate::model::{Time, units};
use crate::trace::native::jobs::{JobLog, JobTables, Logged, Origin};
use crate::trace::{Account, Source};
use std::collections::HashMap;

pub const FORMAT: Format<JobTables> = Format { name: "sacct", recognises, read };

const COMMAND: &str = "run: sacct --allusers --allocations --duplicates --parsable2 --noconvert --starttime=2025-01-01 \
    --format=JobID,Partition,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,State,NNodes,NCPUS,Priority,NodeList";

/// What Open XDMoD asks for, with no header.
const XDMOD: &str = "JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible Start End Elapsed ExitCode State NNodes \
    NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit NodeList JobName";

/// A later row with the same id is then the same job again. Otherwise the id has been reused.
const REQUEUED: &[&str] = &["REQUEUED", "NODE_FAIL", "PREEMPTED", "RESIZING", "BOOT_FAIL"];

fn header(text: &str) -> Option<Header> {
    let is_header = |header: &Header| {
        let slurm_only = ["elapsed", "elapsedraw", "alloccpus", "exitcode", "nodelist", "nnodes", "eligible"];
        header.column(&["jobid", "jobidraw"]).and(header.column(&slurm_only)).is_some()
            && header.column(&["runtime"]).is_none()
    };
    Header::find(text, &["jobid", "jobidraw", "submit", "start", "end", "state"], is_header).or_else(|| {
        Some(Header::assumed(XDMOD)).filter(|header| {
            text.lines().next().is_some_and(|line| slurm_cells::split(line, "|", &header.shapes()).is_some())
        })
    })
}

fn recognises(head: &str) -> bool {
    let is_fixed_width =
        head.trim_start().starts_with("JobID") && head.lines().nth(1).is_some_and(|line| line.starts_with("-----"));
    is_fixed_width || header(head).is_some()
}

/// One row: a job, or one of its attempts.
struct Row {
    job: Logged,
    start: Option<Time>,
    /// Tells a row that overlapping exports repeat.
    text: blake3::Hash,
    is_requeued: bool,
    fault: Option<&'static str>,
}

fn read(source: &Source) -> Result<JobTables> {
    let (text, zone) = (source.text(), source.reading.zone());
    let refuse = |problem: &str| Error::new(problem, COMMAND).at(&source.path, 1);
    let header = header(&text).ok_or_else(|| refuse("is not the output of sacct --parsable2"))?;
    let [
        id,
        cluster,
        partition,
        submit,
        eligible,
        start,
        end,
        raw,
        elapsed,
        limit,
        raw_limit,
        state,
        nodes,
        cores,
        priority,
        list,
    ] = [
        &["jobid", "jobidraw"][..],
        &["cluster"],
        &["partition"],
        &["submit"],
        &["eligible"],
        &["start"],
        &["end"],
        &["elapsedraw"],
        &["elapsed"],
        &["timelimit"],
        &["timelimitraw"],
        &["state"],
        &["nnodes", "allocnodes"],
        &["ncpus", "alloccpus", "reqcpus"],
        &["priority"],
        &["nodelist"],
    ]
    .map(|names| header.column(names));
    if submit.or(eligible).is_none() || raw.or(elapsed).or(start.and(end)).is_none() || cores.is_none() {
        return Err(refuse("lacks a job's submit time, run time or CPUs"));
    }

    let (mut account, mut rows, mut by_id) = (Account::of("sacct"), Vec::<Vec<Row>>::new(), HashMap::new());
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let cell = |column: Option<usize>| column.map_or("", |column| cells[column].trim());
        account.records += 1;
        if cell(id).contains('.') {
            account.skip("a job step");
            return Ok(());
        }
        let time = |name, column| Stamp::parse(name, cell(column), &zone).map(|stamp| stamp.map(|stamp| stamp.earlier));
        let (started, ended, submitted) =
            (time("Start", start)?, time("End", end)?, time("Eligible", eligible)?.or(time("Submit", submit)?));
        let between = started.zip(ended).map_or(f64::NAN, |(start, end)| (end - start).secs());
        let runtime = [units::number(cell(raw)), span(cell(elapsed)), between]
            .into_iter()
            .find(|secs| !secs.is_nan())
            .unwrap_or(0.0);
        let is_running =
            (end.is_some() && ended.is_none() && started.is_some()) || ["RUNNING", "SUSPENDED"].contains(&cell(state));
        let job = Logged {
            line,
            id: cell(id).into(),
            submit: submitted.map_or(f64::NAN, Time::secs),
            runtime,
            cores: count(cell(cores)),
            nodes: count(cell(nodes)),
            estimate: if raw_limit.is_some() { units::number(cell(raw_limit)) * 60.0 } else { span(cell(limit)) },
            priority: units::number(cell(priority)),
            wait: started.zip(submitted).map_or(f64::NAN, |(start, submit)| (start - submit).secs()),
            partition: cell(partition).into(),
            node_list: if cell(list).starts_with("None") { "" } else { cell(list) }.into(),
        };
        let fault = is_running.then_some("not finished").or(job.fault());
        let index = *by_id.entry((cell(cluster).to_owned(), job.id.clone())).or_insert(rows.len());
        rows.resize_with(rows.len().max(index + 1), Vec::new);
        let text = blake3::hash(cells.join("|").as_bytes());
        rows[index].push(Row { job, text, start: started, is_requeued: REQUEUED.contains(&cell(state)), fault });
        Ok(())
    })?;

    let mut log = JobLog::new(account);
    rows.into_iter().for_each(|attempts| join_attempts(attempts, &mut log));
    log.finish(source, Origin { epoch: Some(Time::ZERO), ..Origin::default() })
}

/// A requeued job is one job, submitted when first eligible, with its last attempt's run time.
fn join_attempts(mut attempts: Vec<Row>, log: &mut JobLog) {
    attempts.sort_by_key(|row| row.start.unwrap_or(Time::NEVER));
    let (mut attempts, mut first) = (attempts.into_iter().peekable(), None);
    while let Some(Row { job, text, is_requeued, fault, .. }) = attempts.next() {
        let (submit, wait) = *first.get_or_insert((job.submit, job.wait));
        match (attempts.peek(), fault) {
            (Some(next), _) if next.text == text => log.account.skip("listed twice"),
            (Some(_), _) if is_requeued => log.account.skip("an earlier attempt of a requeued job"),
            (_, fault) => {
                first = None;
                match fault {
                    Some(fault) => log.account.skip(fault),
                    None => log.push(Logged { submit, wait, ..job }),
                }
            }
        }
    }
}

/// Without `--noconvert`, sacct writes 2,048 as `2K`.
fn count(cell: &str) -> f64 {
    cell.strip_suffix('K').map_or_else(|| units::number(cell), |kibi| (units::number(kibi) * 1024.0).round())
}
