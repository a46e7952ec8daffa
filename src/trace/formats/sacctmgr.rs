//! Slurm's `sacctmgr --parsable2 show event`. Healthy nodes are absent.

use super::Format;
use super::slurm_header::Header;
use super::slurm_table;
use super::slurm_time::Stamp;
use crate::error::{Error, Result};
use crate::model::{Cause, TraceKind};
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::{Account, Source};

pub const FORMAT: Format<OutageTable> = Format { name: "sacctmgr", recognises, read };

const COMMAND: &str = "run: sacctmgr --parsable2 show event Start=2025-01-01 format=NodeName,Start,End,State,Reason";

fn header(text: &str) -> Option<Header> {
    Header::find(text, &["nodename", "timestart", "timeend", "state"], |header| {
        header.column(&["nodename"]).and(header.column(&["timestart"])).is_some()
    })
}

fn recognises(head: &str) -> bool {
    header(head).is_some()
        || head.lines().next().is_some_and(|line| line.contains(" NodeName ") && line.contains(" TimeStart "))
}

fn read(source: &Source) -> Result<OutageTable> {
    let (text, zone) = (source.text(), source.reading.zone());
    let refuse = |problem: &str| Error::new(problem, COMMAND).at(&source.path, 1);
    let header = header(&text).ok_or_else(|| refuse("is not the output of sacctmgr --parsable2 show event"))?;
    let [Some(node), Some(start), Some(end), Some(state)] =
        ["nodename", "timestart", "timeend", "state"].map(|name| header.column(&[name]))
    else {
        return Err(refuse("lacks an event's end or state"));
    };
    let (mut log, reason) = (OutageLog::new(Account::of("sacctmgr")), header.column(&["reason"]));
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let time = |name, column: usize| {
            Stamp::parse(name, cells[column].trim(), &zone).map(|stamp| stamp.map(|stamp| stamp.earlier))
        };
        log.account.records += 1;
        let Some(start) = time("TimeStart", start)?.filter(|_| !cells[node].trim().is_empty()) else {
            log.account.skip("an event of the cluster");
            return Ok(());
        };
        // Any other state opens only once the node is empty.
        let is_down = cells[state].split('+').any(|flag| flag.trim_matches(|c: char| !c.is_alphabetic()) == "DOWN");
        let (cause, reason) =
            (if is_down { Cause::Failure } else { Cause::Drain }, reason.map_or("", |reason| cells[reason]));
        log.push(Entry { cause, reason, ..Entry::new(line, cells[node].trim(), start, time("TimeEnd", end)?) });
        Ok(())
    })?;
    log.finish(source, TraceKind::DatedLog)
}
