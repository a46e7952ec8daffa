//! `[workload]` from files: reading them, joining them, and choosing among their jobs.

use super::fields::Fields;
use super::inputs::{Files, Inputs};
use super::keys::Key;
use super::keys::scalars::{JobCount, Text};
use super::reading::{self, TraceKeys};
use crate::error::{Error, Result};
use crate::model::{Time, Workload};
use crate::trace::site::{Description, window};
use crate::trace::{self, JobsFile, Reading, Source};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
pub struct SelectionKeys {
    #[schemars(flatten)]
    pub trace: TraceKeys,
    /// A table of dependencies
    edges: Key<Text>,
    /// Only this partition's jobs, on its nodes
    partition: Key<Text>,
    /// Only the jobs submitted from this date, or after this span
    from: Key<Text>,
    /// Only those submitted before this
    to: Key<Text>,
    /// Only the first so many
    first: Key<JobCount>,
}

/// The jobs that were chosen.
pub struct Chosen {
    pub file: Arc<JobsFile>,
    pub partition: Option<String>,
    /// See [`Demand::opening`](super::demand::Demand::opening).
    pub opening: Option<Time>,
    /// If they are just a stretch of a plain trace.
    pub window: Option<Arc<Workload>>,
}

pub fn read(
    fields: &mut Fields,
    keys: &SelectionKeys,
    files: &Files,
    site: Option<&Description>,
    inputs: &mut Inputs,
) -> Result<Chosen> {
    let Files { paths, reading } = files;
    // Files that are sound one by one may still not go together.
    let mut file = inputs.jobs(files).map_err(|error| fields.blame(&keys.trace, error))?;
    if let Some(path) = fields.file(&keys.edges)? {
        let workload = inputs.open(&path, &Reading::default(), |source| {
            trace::read_edges(source, &file.workload, &Source::stem_of(&paths[0]))
        })?;
        file = Arc::new(JobsFile { workload: Arc::new(workload), ..file.select(|_| true) });
    }

    let partition = fields.get(&keys.partition);
    if let Some(name) = partition.as_deref().filter(|name| !file.partitions().contains(name)) {
        return Err(
            fields.blame(&keys.partition, Error::unknown("partition", name, "in the workload", &file.partitions()))
        );
    }
    let instant = |text: &str| reading::instant(text, file.origin.epoch, file.workload.first_submit(), reading);
    let from = fields.parse(&keys.from, instant)?;
    let to = fields.parse(&keys.to, instant)?;
    let first = fields.get(&keys.first);
    let mut opening = None;
    // A site's jobs that were running at the start are kept, which needs to know when they started.
    if let Some(site) = site.filter(|_| file.mean_wait().is_some()) {
        let since = site.since(&reading.zone())?.filter(|_| file.origin.epoch == Some(Time::ZERO));
        opening = from.max(since).or_else(|| window::opening(&file));
        file = opening.map_or(file.clone(), |opening| Arc::new(window::open_at(&file, opening)));
    }
    let narrowing = [&keys.from, &keys.to, &keys.partition].into_iter().find(|key| key.is_stated());
    if narrowing.is_none() && first.is_none() && !file.workload.jobs().is_empty() {
        return Ok(Chosen { file, partition, opening, window: None });
    }
    let window = from.filter(|_| opening.is_none()).unwrap_or(Time::ZERO - Time::LIMIT)..to.unwrap_or(Time::NEVER);
    let mut room = 0..first.unwrap_or(u32::MAX);
    let chosen = file.select(|job| {
        let is_in_partition = partition.as_deref().is_none_or(|name| {
            file.record(job).is_some_and(|record| record.partition.split(',').any(|own| own.trim() == name))
        });
        is_in_partition && window.contains(&file.workload.job(job).submit) && room.next().is_some()
    });
    if chosen.workload.jobs().is_empty() {
        return Err(fields.blame(
            narrowing.unwrap_or(&keys.from),
            Error::new("the selection holds no job", "`gridreplay inspect` shows the workload's span and partitions"),
        ));
    }
    let first = file.workload.jobs().partition_point(|job| job.submit < window.start);
    let ids = first..first + chosen.workload.jobs().len();
    let is_stretch =
        site.is_none() && partition.is_none() && file.workload.jobs().get(ids.clone()) == Some(chosen.workload.jobs());
    // A short one is cheaper to keep than its whole trace.
    let is_long = 100 * ids.len() >= file.workload.jobs().len();
    let window = (is_stretch && is_long && file.workload.is_plain()).then(|| Arc::new(file.workload.window(ids)));
    Ok(Chosen { file: Arc::new(chosen), partition, opening, window })
}
