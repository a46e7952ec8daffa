//! Files that people bring and that cannot be read, known well enough to say why.

use super::{sacct, sacctmgr};
use crate::error::Error;

const AS_A_TABLE: &str = "save its jobs as a CSV table with the columns id, submit, runtime and cores";

/// Why the file that begins with `head` cannot be read, if it is one of these.
pub fn refusal(head: &str) -> Option<Error> {
    let line = head.lines().map(str::trim).find(|line| !line.is_empty())?;
    let record = head.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#')).unwrap_or_default();
    let cells = || line.split(['|', ' ', '\t']).map(|cell| cell.trim_end_matches(['+', '*', '~', '$']));
    let has_cell = |words: &[&str]| cells().any(|cell| words.contains(&cell));
    let has_time = cells().any(|cell| cell.len() >= 10 && cell.starts_with(|c: char| c.is_ascii_digit()));
    let job_states = ["COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "RUNNING", "PENDING", "REQUEUED"];

    let (problem, fix) = if record.starts_with("\"JOB_") {
        ("is an LSF accounting log, a format that gridreplay does not read", AS_A_TABLE)
    } else if record.matches(':').count() >= 40 && !record.contains(['{', '|', ',']) {
        ("looks like a Grid Engine accounting log, a format that gridreplay does not read", AS_A_TABLE)
    } else if record.starts_with("JobId=") {
        ("is Slurm's list of jobs as KEY=VALUE, a format that gridreplay does not read", sacct::COMMAND)
    } else if head.lines().any(|line| line.starts_with("PartitionName=")) {
        ("has Slurm's partitions, and defines no node", "give the site's whole folder with --site")
    } else if has_cell(&["JOBID"]) && has_cell(&["ST", "NODELIST(REASON)"]) {
        ("is the output of squeue, which lists only jobs that have not ended", sacct::COMMAND)
    } else if line.starts_with(|c: char| c.is_ascii_digit()) && has_cell(&job_states) {
        ("looks like the output of sacct with no header, so its columns cannot be told apart", sacct::COMMAND)
    } else if has_time && (has_cell(&["DOWN", "DRAIN", "IDLE"]) || line.contains("Cluster Registered")) {
        ("looks like the output of sacctmgr with no header, so its columns cannot be told apart", sacctmgr::COMMAND)
    } else if line.starts_with('#') && has_cell(&["platform_id"]) {
        ("is a table of the Failure Trace Archive that holds no events", "give the archive's event_trace.tab")
    } else if line.starts_with(['{', '[']) && head.contains("\":") {
        ("is JSON of a format that gridreplay does not read", "give sacct --json, Batsim or WfFormat, or a CSV table")
    } else if line.starts_with('<') {
        ("is XML or HTML of a format that gridreplay does not read", "give a Pegasus DAX, or a CSV table")
    } else {
        return None;
    };
    Some(Error::new(problem, fix))
}
