//! What `snapshot` asks Slurm. Every command only reads.

use crate::cli::slurm::{call, query};
use crate::error::{Error, Result};
use crate::trace::site::tables::Layout;
use jiff::{SignedDuration, Timestamp};

/// A constraint may hold `|`, so it comes last.
const JOB_COLUMNS: &str = "JobID,User,Account,QOS,Partition,Submit,Eligible,Start,End,ElapsedRaw,Suspended,Timelimit,State,\
    NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Reservation,NodeList,Constraints";

/// Jobs keep clear of reservations that have yet to begin.
const AHEAD: SignedDuration = SignedDuration::from_hours(24 * 366);

pub fn config() -> Result<String> {
    ask("scontrol show config", &[])
}

/// Of every `partition` or `node`, hidden ones too.
pub fn listing(kind: &str) -> Result<String> {
    ask("scontrol --all --oneliner show", &[kind.into()])
}

/// For one that is a history, from `since` on.
pub fn table(layout: &Layout, since: Option<Timestamp>) -> Result<String> {
    let span = since.map(|since| [format!("Start={}", date(since)), format!("End={}", date(Timestamp::now() + AHEAD))]);
    ask(layout.command, &span.map(Vec::from).unwrap_or_default())
}

pub fn events(since: Timestamp) -> Result<String> {
    let columns = "format=NodeName,Start,End,State,StateRaw,Reason";
    ask("sacctmgr --parsable2 show event", &[format!("Start={}", date(since)), columns.into()])
}

/// Those that waited or ran at any time `from` then, `to` then or else to now.
pub fn jobs(from: Timestamp, to: Option<Timestamp>) -> Result<String> {
    let to = to.map_or("now".into(), date);
    let words = [format!("--starttime={}", date(from)), format!("--endtime={to}"), format!("--format={JOB_COLUMNS}")];
    ask("sacct --allusers --allocations --duplicates --parsable2 --noconvert", &words)
}

/// In a row of [`jobs`].
pub fn user(row: &str) -> Option<&str> {
    row.split('|').nth(1)
}

/// Dates go to Slurm in UTC and come back as Unix time, so that no change of the clocks makes one ambiguous.
fn ask(command: &str, further: &[String]) -> Result<String> {
    let mut words = command.split_whitespace();
    let program = words.next().unwrap_or_default();
    let mut command = query(program, None);
    command.args(words).args(further).env("TZ", "UTC").env("SLURM_TIME_FORMAT", "%s");
    let fix = "call this on a login node, where scontrol, sacct and sacctmgr work";
    call(&mut command, program).map_err(|error| Error { fix: fix.into(), ..error })
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S").to_string()
}
