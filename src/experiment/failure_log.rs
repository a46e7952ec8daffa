//! A failure log as an experiment selects it. Settings that select alike share one copy.

use super::demand::Demand;
use super::fields::Fields;
use super::inputs::{Files, Inputs, file_name, files_name};
use super::keys::Key;
use super::keys::scalars::{Text, Word};
use super::notes::Topic;
use super::reading::TraceKeys;
use crate::error::{Error, Result};
use crate::model::{Cause, OutageTrace, Platform, Time};
use crate::scenario::Recording;
use crate::trace::node_events::{self, JobEvidence};
use crate::trace::{Kind, NoneSelected, OutagesFile, Selection};
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
pub struct LogKeys {
    #[schemars(flatten)]
    pub trace: TraceKeys,
    /// Only the outages of this system
    system: Key<Text>,
    /// Only the outages of this kind
    kind: Key<Word<Cause>>,
    /// Only those whose reason holds this text; `|` separates alternatives
    reason: Key<Text>,
    /// Only those whose reason does not
    except: Key<Text>,
}

/// All that decides which outages there are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LogChoice {
    pub files: Files,
    selection: Selection,
    /// The job log that helps to tell failures from other events, with its span and its count of nodes.
    jobs: Option<(Files, Range<Time>, usize)>,
}

pub struct FailureLog {
    pub choice: LogChoice,
    pub file: OutagesFile,
    pub trace: OutageTrace,
}

/// A window of a log, at some rate.
#[derive(PartialEq, Eq, Hash)]
pub struct Cut {
    log: LogChoice,
    window: Range<Time>,
    scale_bits: [u64; 2],
}

/// `None` if no file is named.
pub fn read(
    fields: &mut Fields,
    keys: &LogKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Option<Arc<FailureLog>>> {
    let paths = keys.trace.paths(fields)?;
    if paths.is_empty() {
        return Ok(None);
    }
    let files = keys.trace.files(fields, paths, Kind::Failures, demand.files.as_ref())?;
    let selection = Selection {
        kind: fields.get(&keys.kind),
        system: fields.get(&keys.system),
        reason: fields.get(&keys.reason),
        except: fields.get(&keys.except),
    };
    let evidence = demand.file.as_ref().and_then(|file| file.job_evidence(platform));
    let jobs = demand.files.clone().zip(evidence.as_ref()).map(|(files, jobs)| (files, jobs.span.clone(), jobs.nodes));
    let choice = LogChoice { files, selection, jobs };
    if let Some(log) = inputs.failure_logs.get(&choice) {
        return Ok(Some(log.clone()));
    }
    let file = select(fields, keys, &choice, evidence.as_ref(), inputs)?;
    let log = Arc::new(FailureLog { choice: choice.clone(), trace: file.trace(), file });
    inputs.failure_logs.insert(choice, log.clone());
    Ok(Some(log))
}

impl FailureLog {
    /// Its `window`, in which failures come `rate_scale` times as often, and take `repair_scale` times as long.
    pub fn recording(
        &self,
        window: Range<Time>,
        rate_scale: f64,
        repair_scale: f64,
        inputs: &mut Inputs,
    ) -> Arc<Recording> {
        let scale_bits = [rate_scale, repair_scale].map(f64::to_bits);
        let cut = Cut { log: self.choice.clone(), window: window.clone(), scale_bits };
        let record = || {
            let repaired = (repair_scale != 1.0).then(|| self.trace.with_repairs_scaled(repair_scale));
            let trace = repaired.as_ref().unwrap_or(&self.trace);
            if rate_scale == 1.0 {
                return Recording::new(trace, window);
            }
            let length = (window.end - window.start).at_speed(rate_scale).max(Time::TICK);
            Recording::new(&trace.scaled(window.start, rate_scale), window.start..window.start + length)
        };
        inputs.recordings.entry(cut).or_insert_with(|| Arc::new(record())).clone()
    }
}

fn select(
    fields: &Fields,
    keys: &LogKeys,
    choice: &LogChoice,
    jobs: Option<&JobEvidence>,
    inputs: &mut Inputs,
) -> Result<OutagesFile> {
    let LogChoice { files: Files { paths, reading }, selection, .. } = choice;
    let files = paths.iter().map(|path| inputs.outages(path, reading)).collect::<Result<Vec<_>>>()?;
    if let Some(odd) = files.iter().position(|file| file.kind != files[0].kind) {
        let problem = format!("{} and {} do not share a clock", file_name(&paths[0]), file_name(&paths[odd]));
        return Err(fields.blame(&keys.trace, Error::new(problem, "join files of one kind")));
    }
    let mut whole = if let [only] = &files[..] { OutagesFile::clone(only) } else { OutagesFile::join(&files) };
    node_events::settle(&mut whole, jobs);
    let file = whole.select(selection).map_err(|cause| match cause {
        NoneSelected::BySystem(error) => fields.blame(&keys.system, error),
        NoneSelected::ByReason(error) => fields.blame(&keys.reason, error),
    })?;
    let log = files_name(paths);
    let of_log = &whole.account.remarks;
    inputs.notes.extend(Topic::Note, of_log.iter().map(|remark| format!("{log}: {remark}")));
    // The selection adds a remark for each `reason` or `except` that matches nothing. A typo there changes the failure rate.
    for unmatched in file.account.remarks.iter().filter(|remark| !of_log.contains(remark)) {
        let caution = format!("{log}: {unmatched}; check its spelling, and that `|` separates alternatives");
        inputs.notes.add(Topic::Caution, caution);
    }
    if file.systems().len() > 1 {
        let fix = format!("choose one with system = N under [failures], or --system N, from: {}", file.list_systems());
        return Err(fields.blame(&keys.trace, Error::new("the failure log covers several systems", fix)));
    }
    Ok(file)
}
