//! Whether stored results are unchanged, and can be replayed.

use super::{Done, Results, Search};
use crate::error::{Error, Result};
use crate::experiment::Overrides;
use crate::experiment::tuning::{Record, Space};
use crate::results::BREAKDOWNS;
use crate::results::{Output, Stored, compare};
use serde_json::json;
use std::path::Path;

/// Checks the stored files against their hashes and against a fresh replay. A line for each fault.
pub fn verify(stored: &Stored, threads: usize, progress: impl FnMut(Done)) -> Result<Vec<String>> {
    let mut lines: Vec<_> =
        stored.altered().iter().map(|name| format!("{name} is missing, or has changed since it was written")).collect();
    let plan = match stored.plan()? {
        Ok(plan) => plan,
        Err(changes) if changes.is_empty() => return Ok([lines, vec!["the inputs have changed".into()]].concat()),
        Err(changes) => return Ok([lines, changes].concat()),
    };
    let scratch = tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
    let old = stored.output();
    let new = Output { folder: scratch.path().into(), report: false, ..stored.output() };
    let results = Results::new(&plan, &new)?;
    results.run_watched(threads, progress)?;
    // A summary follows from the runs by the statistics of the release that wrote it.
    let replayed = new
        .tables(&plan)
        .into_iter()
        .filter(|&table| (table != "summary" && !BREAKDOWNS.contains(&table)) || stored.earlier_release().is_none());
    let leeway = compare::Leeway { tolerance: 0.0, spans_releases: stored.earlier_release().is_some() };
    let is_unaltered = lines.is_empty();
    for table in replayed {
        for &format in &old.formats {
            let difference = compare::tables(table, (&old.folder, format), (&new.folder, format), leeway);
            let difference = difference.unwrap_or_else(|error| Some(error.problem));
            lines.extend(difference.map(|what| format!("{} against the replay: {what}", format.file(table))));
        }
    }
    let has_other_answer = Stored::open(scratch.path())?.manifest().answer != stored.manifest().answer;
    lines.extend(has_other_answer.then(|| "the manifest's answer against the replay: it differs".into()));
    lines.extend(search_again(stored, scratch.path(), threads)?);
    if is_unaltered && !lines.is_empty() {
        lines.extend(stored.earlier_rules().map(|rules| rules.to_string()));
    }
    Ok(lines)
}

/// For the results of `tune`: a fault if the search no longer takes the same course.
fn search_again(stored: &Stored, scratch: &Path, threads: usize) -> Result<Option<String>> {
    let recipe = &stored.manifest().recipe;
    let Some(record) = &recipe.search else { return Ok(None) };
    let overrides = Overrides { seed: Some(recipe.seed), trials: record.trials, current: None };
    let space = Space::new(stored.experiment(), overrides)?;
    let problem = space.problem(&record.question)?;
    let found = Search::new(&space, &record.question, &problem, scratch)?.run(threads, || {})?;
    // The stored figures have been through JSON, which may move their last digit.
    let as_stored = serde_json::from_str::<Record>(&json!(found.record).to_string()).ok();
    Ok((as_stored.as_ref() != Some(record)).then(|| "the search against its replay: it takes another course".into()))
}
