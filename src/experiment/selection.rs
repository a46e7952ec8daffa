//! `[workload]` from files: reading them, joining them, and choosing among their jobs.

use super::fields::{Fields, count};
use super::inputs::Inputs;
use super::reading;
use crate::error::{Error, Result};
use crate::model::{Time, Workload};
use crate::trace::{self, JobsFile, Reading, Source};
use std::path::PathBuf;
use std::sync::Arc;

/// With the partition that was chosen.
pub fn read(
    fields: &mut Fields,
    paths: &[PathBuf],
    reading: &Reading,
    inputs: &mut Inputs,
) -> Result<(Arc<JobsFile>, Option<String>)> {
    // Files that are sound one by one may still not go together.
    let blame = |error: Error| if error.place.is_empty() { fields.blame("files", error) } else { error };
    let mut file = inputs.jobs(paths, reading).map_err(blame)?;
    if let Some(path) = fields.file("edges")? {
        let workload = inputs.open(&path, &Reading::default(), |source| {
            trace::read_edges(source, &file.workload, &Source::stem_of(&paths[0]))
        })?;
        file = Arc::new(JobsFile { workload: Arc::new(workload), ..file.select(|_| true) });
    }

    let partition = fields.get("partition", |text| Ok(text.to_owned()))?;
    if let Some(name) = partition.as_deref().filter(|name| !file.partitions().contains(name)) {
        return Err(fields.blame("partition", Error::unknown("partition", name, "in the workload", &file.partitions())));
    }
    let instant = |text: &str| reading::instant(text, file.origin.epoch, file.workload.first_submit(), reading);
    let (from, to, first) =
        (fields.get("from", instant)?, fields.get("to", instant)?, fields.get("first", count(1, Workload::MAX_JOBS))?);
    let Some(key) = ["from", "to", "partition", "first"].into_iter().find(|key| fields.has(key)) else {
        return Ok((file, None));
    };
    let (window, mut room) =
        (from.unwrap_or(Time::ZERO - Time::LIMIT)..to.unwrap_or(Time::NEVER), 0..first.unwrap_or(u32::MAX));
    let chosen = file.select(|job| {
        let is_in_partition = partition.as_deref().is_none_or(|name| {
            file.record(job).is_some_and(|record| record.partition.split(',').any(|own| own.trim() == name))
        });
        is_in_partition && window.contains(&file.workload.job(job).submit) && room.next().is_some()
    });
    if chosen.workload.jobs().is_empty() {
        return Err(fields.blame(
            key,
            Error::new("the selection holds no job", "`gridreplay inspect` shows the workload's span and partitions"),
        ));
    }
    Ok((Arc::new(chosen), partition))
}
