//! `workload.estimates` and `workload.overrun`: what policies are told of run times, and whether jobs are held to it.

use super::distribution::Of;
use super::fields::{Cell, Fields, number};
use crate::error::{Error, Result};
use crate::scenario::{Base, Distribution, Jobs};
use crate::text::{Parsed, counted};
use crate::trace::JobsFile;

const KEY: &str = "estimates";

/// The factor on each run time that gives its estimate; `None` for the stated estimates.
pub fn read(fields: &mut Fields) -> Result<Option<Distribution>> {
    if fields.has_table(KEY) {
        return Of::Factors.read(fields, KEY);
    }
    Ok(match fields.get(KEY, word_or_factor)? {
        Some(Cell::Number(factor)) => Some(Distribution::Fixed(factor)),
        Some(Cell::Text(word)) if word == "exact" => Some(Distribution::Fixed(1.0)),
        _ => None,
    })
}

/// Whether jobs are killed at their time limits.
pub fn kills_overruns(fields: &mut Fields, jobs: &Jobs) -> Result<bool> {
    let kills = fields.get("overrun", |text| crate::text::word(text, &["continue", "kill"]))? == Some("kill");
    if kills && matches!(jobs.base, Base::Generated(_)) && jobs.estimate_factor.is_none() {
        return Err(fields.blame("overrun", no_time_limits()));
    }
    Ok(kills)
}

pub fn no_time_limits() -> Error {
    let fix = "give the jobs an `estimate` column, or set `estimates` under [workload] to a factor such as 2";
    Error::new("the jobs state no time limits to be killed at", fix)
}

fn word_or_factor(text: &str) -> Parsed<Cell> {
    let word = crate::text::word(text, &["stated", "exact"]).map(Cell::from);
    word.or_else(|_| number(0.0, 1e6)(text).map(Cell::from))
        .map_err(|_| "\"stated\", \"exact\", or a factor on the run time: 2, or a distribution".into())
}

/// What a user should know of a file's stated estimates.
pub fn notes(file: &JobsFile) -> Vec<String> {
    let mut notes = Vec::new();
    let unknown: Vec<_> = file.without_estimates().collect();
    if let Some(&job) = unknown.first() {
        notes.push(format!(
            "{} no estimate, so policies are told the partition's time limit or else {}, the longest that any job asked for or took",
            if unknown.len() == 1 { "1 job states".into() } else { format!("{} state", counted(unknown.len(), "job")) },
            file.workload.job(job).estimate
        ));
    }
    let overruns = file.overruns();
    if overruns > 0 {
        notes.push(format!(
            "{} ran longer than stated, which policies do not know beforehand",
            counted(overruns, "job")
        ));
    }
    notes
}
