//! `workload.estimates`: what policies are told of run times.

use super::distribution::Of;
use super::fields::{Cell, Fields, number};
use crate::error::Result;
use crate::model::units::{self, Parsed, counted};
use crate::scenario::Distribution;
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

fn word_or_factor(text: &str) -> Parsed<Cell> {
    let word = units::word(text, &["stated", "exact"]).map(Cell::from);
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
