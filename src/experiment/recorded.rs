//! `[failures]` from a file: its window, and how it meets the workload's clock.

use super::demand::Demand;
use super::failure_log::{self, FailureLog, LogKeys};
use super::failures::ScaleKeys;
use super::fields::Fields;
use super::inputs::{Inputs, files_name};
use super::keys::Key;
use super::keys::scalars::{Switch, Text};
use super::node_mapping::{self, MappingKeys};
use super::notes::Topic;
use super::reading;
use super::renewal::check_events;
use crate::error::{Error, Result};
use crate::model::{OutageTrace, Platform, Time, TraceKind};
use crate::scenario::{Outages, Playback, Reliability};
use crate::text::counted;
use crate::trace::site;
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
pub struct RecordedKeys {
    #[schemars(flatten)]
    log: LogKeys,
    #[schemars(flatten)]
    mapping: MappingKeys,
    /// Whether the trace repeats, and is resampled in later trials
    repeat: Key<Switch>,
    /// The start of the window to use: a date for a dated log, else a span on the trace's clock
    from: Key<Text>,
    /// Its end
    to: Key<Text>,
}

/// `None` if no file is named.
pub fn read(
    fields: &mut Fields,
    keys: &RecordedKeys,
    scales: &ScaleKeys,
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<Option<(Outages, Reliability)>> {
    let Some(log) = failure_log::read(fields, &keys.log, platform, demand, inputs)? else { return Ok(None) };
    let trace = &log.trace;
    let is_log = trace.kind != TraceKind::Script;
    let repeat = fields.or(&keys.repeat, is_log) && !trace.outages.is_empty();
    let window = window(fields, keys, &log, platform, demand, repeat)?;
    let rate_scale = fields.get(&scales.rate_scale).unwrap_or(1.0);
    let repair_scale = fields.get(&scales.repair_scale).unwrap_or(1.0);
    let stated = window.end - window.start;
    let logged = trace.span.end - trace.span.start;
    if is_log && stated > logged * 2 && (keys.from.is_stated() || keys.to.is_stated()) {
        let caution =
            format!("the failure log spans {logged} of a window of {stated}; the rest counts as time with no failure");
        inputs.notes.add(Topic::Caution, caution);
    }
    let (origin, clock) = line_up(trace, &window, demand).map_err(|error| fields.blame(&keys.log.trace, error))?;
    let mapping = node_mapping::read(fields, &keys.mapping, &log, platform, demand)?;
    if !is_log && !repeat {
        inputs.notes.extend(Topic::Caution, never_met(trace, demand, platform));
    }
    let is_whole_machine = demand.partition.is_none() && platform.site.as_ref().is_none_or(|site| site.is_real);
    if !keys.mapping.map.is_stated() && is_whole_machine {
        inputs.notes.extend(Topic::Caution, node_mapping::left_out(trace, &mapping));
    }

    let recording = log.recording(window, rate_scale, repair_scale, inputs);
    let count = recording.count();
    let period = recording.period();
    if repeat {
        let rate = count as f64 / period.secs() * f64::from(platform.node_count()) / f64::from(mapping.size());
        check_events(fields, &keys.log.trace, rate, platform, demand)?;
    }
    let name = files_name(&log.choice.files.paths);
    let format = log.file.account.format;
    inputs.notes.add(Topic::Failures, format!("{name} ({format}): {} in {period}", counted(count, "outage")));
    let plays = if repeat { "repeated, and resampled after trial 0" } else { "played once" };
    inputs.notes.add(Topic::Playback, format!("{clock}; {}; {plays}", node_mapping::describe(&mapping, platform)));

    let stand_ins = (repeat && is_log).then(|| Arc::new(mapping.stand_ins(recording.blocks(), platform)));
    let playback = Playback { recording, mapping, origin, repeat, stand_ins };
    let reliability = playback.reliability();
    inputs.notes.extend(Topic::Caution, reliability.caution().filter(|_| is_log || repeat));
    Ok(Some((Outages::Recorded(Arc::new(playback)), reliability)))
}

/// Outages on another clock than the jobs' would pass for a machine that never fails.
fn never_met(script: &OutageTrace, demand: &Demand, platform: &Platform) -> Option<String> {
    let first_start = script.outages.first()?.start;
    let last_end = script.outages.iter().map(|outage| outage.end).max()?;
    let when = if last_end < demand.submits.start {
        format!("ends before the first submit, at {} s", demand.submits.start.secs())
    } else if (first_start - demand.submits.start).secs() > 10.0 * demand.duration(platform) {
        format!("starts long after the last submit, at {} s", demand.submits.end.secs())
    } else {
        return None;
    };
    Some(format!("every outage {when}, so none meets a job; write both tables' times on one clock"))
}

fn window(
    fields: &mut Fields,
    keys: &RecordedKeys,
    log: &FailureLog,
    platform: &Platform,
    demand: &Demand,
    repeat: bool,
) -> Result<Range<Time>> {
    let trace = &log.trace;
    let epoch = (trace.kind == TraceKind::DatedLog).then_some(Time::ZERO);
    let instant = |text: &str| reading::instant(text, epoch, trace.span.start, &log.choice.files.reading);
    let Range { mut start, mut end } = trace.span;
    if trace.kind == TraceKind::Script {
        // A script speaks for the whole run: where it lists nothing, nothing fails.
        start = start.min(demand.submits.start);
        end = if repeat { end } else { end.max(demand.submits.end) };
    }
    // A site's events were exported for the same time as its jobs.
    let is_of_site =
        platform.site.as_ref().is_some_and(|site| site.real_nodes.is_some()) && log.file.account.format == "sacctmgr";
    let own_events = demand.files.as_ref().and_then(|jobs| Some(jobs.paths.first()?.with_file_name(site::EVENTS)));
    let is_own = log.choice.files.paths.first() == own_events.as_ref();
    if let Some(jobs) = demand.file.as_ref().and_then(|file| file.recorded_span()).filter(|_| is_of_site)
        && (is_own || trace.outages.is_empty() || (jobs.start < end && start < jobs.end))
    {
        start = demand.opening.unwrap_or(if trace.outages.is_empty() { jobs.start } else { start.min(jobs.start) });
        end = end.max(jobs.end);
    }
    // Repeated as it is, such a log would keep its nodes down for ever.
    let is_too_short = trace.shows_no_time_up() && (start..end) == trace.span;
    let start = fields.parse(&keys.from, instant)?.unwrap_or(start);
    if is_too_short {
        end = end.max(start + Time::from_secs(demand.duration(platform)).min(Time::LIMIT));
    }
    let window = start..fields.parse(&keys.to, instant)?.unwrap_or(end);
    let stated = [&keys.from, &keys.to].into_iter().find(|key| key.is_stated());
    if window.is_empty() && (repeat || stated.is_some()) {
        let fix = "set `from` and `to` to the start and end of the time that the trace covers";
        let key = stated.map_or(keys.log.trace.as_ref(), |key| key.as_ref());
        return Err(fields.blame(&key, Error::new("the failure trace's window is empty", fix)));
    }
    if repeat && trace.kind == TraceKind::Script && trace.outages.iter().all(|outage| outage.covers(&window)) {
        let problem = "the script repeats as soon as its outages end, so its nodes are never up";
        return Err(fields.blame(&keys.repeat, Error::new(problem, "set `to` to the time at which it starts again")));
    }
    if let Some(key) =
        stated.filter(|_| !trace.outages.is_empty() && (window.start > trace.span.end || window.end < trace.span.start))
    {
        return Err(fields.blame(
            key,
            Error::new("the window lies outside the failure trace", "set `from` and `to` on the trace's own clock"),
        ));
    }
    Ok(window)
}

/// Where the window starts on the workload's clock, and why.
fn line_up(trace: &OutageTrace, window: &Range<Time>, demand: &Demand) -> Result<(Time, &'static str)> {
    let first = demand.submits.start;
    let last = demand.submits.end + demand.longest;
    let meets = |epoch: Time| window.start < epoch + last && epoch + first < window.end;
    match (trace.kind, demand.origin.epoch) {
        (TraceKind::Script, Some(Time::ZERO)) if trace.span.end < first && !trace.outages.is_empty() => {
            let fix = "write the outages' times as dates too, or as Unix time";
            Err(Error::new("the jobs have dates, and the outages' seconds end before the first of them", fix))
        }
        (TraceKind::Script, _) => Ok((window.start, "on the workload's clock")),
        (TraceKind::DatedLog, Some(epoch)) if meets(epoch) => Ok((window.start - epoch, "lined up by date")),
        (TraceKind::DatedLog, Some(_)) => {
            Ok((first, "lined up from the first submit, as its dates never meet the jobs'"))
        }
        // No workload's own clock starts at decades, and within the very dates of the log.
        (TraceKind::DatedLog, None) if first > Time::YEAR * 10 && meets(Time::ZERO) => {
            Ok((window.start, "lined up by date, with the submits taken as Unix time"))
        }
        _ => Ok((first, "lined up from the first submit")),
    }
}
