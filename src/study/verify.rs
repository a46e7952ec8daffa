//! Whether stored results are unchanged, and can be replayed.

use super::Results;
use crate::error::{Error, Result};
use crate::experiment::Catalog;
use crate::results::BREAKDOWNS;
use crate::results::{Output, Stored, compare};

/// Checks the stored files against their hashes and against a fresh replay. A line for each fault.
pub fn verify(
    stored: &Stored,
    catalog: &Catalog,
    threads: usize,
    progress: impl FnMut(usize, usize),
) -> Result<Vec<String>> {
    let mut lines: Vec<_> =
        stored.altered().iter().map(|name| format!("{name} is missing, or has changed since it was written")).collect();
    let plan = match stored.plan(catalog)? {
        Ok(plan) => plan,
        Err(changes) if changes.is_empty() => return Ok([lines, vec!["the inputs have changed".into()]].concat()),
        Err(changes) => return Ok([lines, changes].concat()),
    };
    let scratch = tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
    let old = stored.output();
    let new = Output { folder: scratch.path().into(), report: false, ..stored.output() };
    let results = Results::new(&plan, &new)?;
    results.run(threads, progress)?;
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
    if is_unaltered && !lines.is_empty() {
        lines.extend(stored.earlier_rules().map(|rules| rules.to_string()));
    }
    Ok(lines)
}
