//! `[failures]` from a file: its window, and how it meets the platform's nodes and the workload's clock.

use super::failures::{check_events, rate_scale};
use super::fields::{Fields, count};
use super::inputs::{Inputs, file_name, files_name};
use super::notes::Topic;
use super::reading;
use super::workload::Demand;
use crate::error::{Error, Result, quoted};
use crate::model::{Cause, NodeId, OutageTrace, Platform, Time, TraceKind};
use crate::scenario::{Mapping, Outages, Playback, Recording, Reliability};
use crate::text::{Named, counted, grouped, units, word};
use crate::trace::node_events::{self, JobEvidence};
use crate::trace::{Kind, NoneSelected, OutagesFile, Reading, Selection};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// If jobs ran on nearly all the nodes that failed, they ran on nearly all nodes. It takes this many failed nodes to tell.
const ENOUGH_NODES: usize = 3;

pub fn read(
    fields: &mut Fields,
    paths: &[PathBuf],
    platform: &Platform,
    demand: &Demand,
    inputs: &mut Inputs,
) -> Result<(Outages, Reliability)> {
    let reading = reading::read(fields, Kind::Failures, demand.timezone.as_ref())?;
    let text = |text: &str| Ok(text.to_owned());
    let kind = fields.get("kind", |text| Cause::parse(text).map(Cause::name))?.and_then(|name| Cause::parse(name).ok());
    let selection = Selection {
        system: fields.get("system", text)?,
        kind,
        reason: fields.get("reason", text)?,
        except: fields.get("except", text)?,
    };
    let jobs = demand.file.as_ref().and_then(|file| file.job_evidence(platform));
    let key = format!(
        "{}{:?}",
        fields.fingerprint(),
        jobs.as_ref().map(|jobs| (jobs.kills.as_ptr(), &jobs.span, jobs.nodes))
    );
    if !inputs.traces.contains_key(&key) {
        let file = chosen(fields, paths, &reading, &selection, jobs.as_ref(), inputs)?;
        inputs.traces.insert(key.clone(), Arc::new((file.trace(), file)));
    }
    let chosen = inputs.traces[&key].clone();
    let (trace, file) = (&chosen.0, &chosen.1);

    let repeat = fields.or("repeat", units::flag, trace.kind != TraceKind::Script)? && !trace.outages.is_empty();
    let (window, scale) = (window(fields, trace, &reading, demand, repeat)?, rate_scale(fields)?);
    let (stated, logged) = (window.end - window.start, trace.span.end - trace.span.start);
    if trace.kind != TraceKind::Script && stated > logged * 2 {
        inputs.notes.add(
            Topic::Caution,
            format!("the failure log spans {logged} of a window of {stated}; the rest counts as time with no failure"),
        );
    }
    let (origin, clock) = line_up(fields, trace, &window, demand)?;
    let mapping = mapping(fields, trace, file, platform, demand)?;
    if trace.kind == TraceKind::Script && !repeat {
        inputs.notes.extend(Topic::Caution, never_met(trace, demand, platform));
    }
    let recording = inputs.recordings.entry(format!("{key}{window:?}{scale}")).or_insert_with(|| {
        let scaled = window.start..window.start + (window.end - window.start).at_speed(scale).max(Time::TICK);
        Arc::new(if scale == 1.0 {
            Recording::new(trace, window)
        } else {
            Recording::new(&trace.scaled(window.start, scale), scaled)
        })
    });
    let recording = recording.clone();

    let nodes = match &mapping {
        Mapping::Drawn { size } => format!("each node draws one of its {}", grouped(size)),
        Mapping::Named { targets, additions } => {
            let mut text = "nodes matched by name".to_owned();
            if let strangers @ 1.. = targets.iter().filter(|target| target.is_none()).count() {
                text += &format!(", leaving out {} that the platform lacks", grouped(strangers));
            }
            if let Some(example) = additions.iter().flat_map(|addition| &addition.nodes).min() {
                let count = grouped(additions.iter().map(|addition| addition.nodes.len()).sum::<usize>());
                let example = quoted(&platform.names.name(example.index()));
                text += &format!(
                    ", and {count} that the log did not watch, such as {example}, fail like others of their kind"
                );
            }
            text
        }
    };
    if !fields.has("map") && demand.partition.is_none() {
        inputs.notes.extend(Topic::Caution, left_out(trace, &mapping));
    }
    let stand_ins =
        (repeat && trace.kind != TraceKind::Script).then(|| Arc::new(mapping.stand_ins(recording.blocks(), platform)));
    let playback = Playback { recording, mapping, origin, repeat, stand_ins };
    let (reliability, period) = (playback.reliability(), playback.recording.period());
    let (count, nodes_watched) = (playback.recording.count(), playback.mapping.size());
    if repeat {
        check_events(
            fields,
            "file",
            count as f64 / period.secs() * f64::from(platform.node_count()) / f64::from(nodes_watched),
            platform,
            demand,
        )?;
    }
    let outages = counted(count, "outage");
    inputs
        .notes
        .add(Topic::Failures, format!("{} ({}): {outages} in {period}", files_name(paths), file.account.format));
    inputs.notes.extend(Topic::Caution, (trace.kind != TraceKind::Script).then(|| reliability.caution()).flatten());
    let plays = if repeat { "repeated, and resampled after trial 0" } else { "played once" };
    inputs.notes.add(Topic::Playback, format!("{clock}; {nodes}; {plays}"));
    Ok((Outages::Recorded(Arc::new(playback)), reliability))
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

/// Names that differ by a slip would hide failures.
fn left_out(trace: &OutageTrace, mapping: &Mapping) -> Option<String> {
    let Mapping::Named { targets, .. } = mapping else { return None };
    let strays = || trace.outages.iter().filter(|outage| targets.get(outage.node.index()) == Some(&None));
    let example = quoted(&trace.names.name(strays().next()?.node.index()));
    Some(format!(
        "{} of the log's {} are left out, as the platform has no node such as {example}; give the whole machine with --platform, correct the names, or set map = \"name\" if that is meant",
        grouped(strays().count()),
        counted(trace.outages.len(), "outage")
    ))
}

fn chosen(
    fields: &Fields,
    paths: &[PathBuf],
    reading: &Reading,
    selection: &Selection,
    jobs: Option<&JobEvidence>,
    inputs: &mut Inputs,
) -> Result<OutagesFile> {
    let files = paths.iter().map(|path| inputs.outages(path, reading)).collect::<Result<Vec<_>>>()?;
    if let Some(odd) = files.iter().position(|file| file.kind != files[0].kind) {
        let problem = format!("{} and {} do not share a clock", file_name(&paths[0]), file_name(&paths[odd]));
        return Err(fields.blame("files", Error::new(problem, "join files of one kind")));
    }
    let mut whole = if let [only] = &files[..] { OutagesFile::clone(only) } else { OutagesFile::join(&files) };
    node_events::settle(&mut whole, jobs);
    inputs
        .notes
        .extend(Topic::Note, whole.account.remarks.iter().map(|remark| format!("{}: {remark}", files_name(paths))));
    let file = whole.select(selection).map_err(|cause| match cause {
        NoneSelected::BySystem(error) => fields.blame("system", error),
        NoneSelected::ByReason(error) => fields.blame("reason", error),
    })?;
    if let Some(words) = &selection.except
        && whole
            .select(&Selection { except: None, ..selection.clone() })
            .is_ok_and(|all| all.rows.len() == file.rows.len())
    {
        let caution =
            format!("`except` leaves nothing out, as no reason holds {}; `|` separates alternatives", quoted(words));
        inputs.notes.add(Topic::Caution, caution);
    }
    if file.systems().len() > 1 {
        let fix = format!("choose one with system = N under [failures], or --system N, from: {}", file.list_systems());
        return Err(fields.blame("file", Error::new("the failure log covers several systems", fix)));
    }
    Ok(file)
}

fn window(
    fields: &mut Fields,
    trace: &OutageTrace,
    reading: &Reading,
    demand: &Demand,
    repeat: bool,
) -> Result<Range<Time>> {
    let instant = |text: &str| {
        reading::instant(text, (trace.kind == TraceKind::DatedLog).then_some(Time::ZERO), trace.span.start, reading)
    };
    let Range { mut start, mut end } = trace.span;
    if trace.kind == TraceKind::Script {
        // A script speaks for the whole run: where it lists nothing, nothing fails.
        start = start.min(demand.submits.start);
        end = if repeat { end } else { end.max(demand.submits.end) };
    }
    let window = fields.get("from", instant)?.unwrap_or(start)..fields.get("to", instant)?.unwrap_or(end);
    let stated = ["from", "to"].into_iter().find(|key| fields.has(key));
    if window.is_empty() && (repeat || stated.is_some()) {
        let fix = "set `from` and `to` to the start and end of the time that the trace covers";
        return Err(fields.blame(stated.unwrap_or("file"), Error::new("the failure trace's window is empty", fix)));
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
fn line_up(
    fields: &Fields,
    trace: &OutageTrace,
    window: &Range<Time>,
    demand: &Demand,
) -> Result<(Time, &'static str)> {
    let (first, last) = (demand.submits.start, demand.submits.end + demand.longest);
    let meets = |epoch: Time| window.start < epoch + last && epoch + first < window.end;
    match (trace.kind, demand.origin.epoch) {
        (TraceKind::Script, Some(Time::ZERO)) if trace.span.end < first && !trace.outages.is_empty() => {
            let fix = "write the outages' times as dates too, or as Unix time";
            Err(fields.blame(
                "file",
                Error::new("the jobs have dates, and the outages' seconds end before the first of them", fix),
            ))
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

fn mapping(
    fields: &mut Fields,
    trace: &OutageTrace,
    file: &OutagesFile,
    platform: &Platform,
    demand: &Demand,
) -> Result<Mapping> {
    let targets: Vec<_> = trace.names.iter().map(platform.finder()).collect();
    let stated = fields.get("map", |text| word(text, &["name", "draw"]))?;
    let by_name = trace.kind == TraceKind::Script
        || targets.is_empty()
        || (!platform.names.is_empty() && targets.iter().any(Option::is_some));
    if stated.map_or(!by_name, |map| map == "draw") {
        return drawn(fields, trace);
    }
    let size = fields.get("nodes", count(1, Platform::MAX_NODES))?;
    // A log may well cover more of a machine than the platform does.
    if let Some(stranger) = targets
        .iter()
        .position(Option::is_none)
        .filter(|_| (stated.is_none() && trace.kind == TraceKind::Script) || targets.iter().all(Option::is_none))
    {
        let Error { problem, fix, .. } = Error::no_node(&trace.names.name(stranger), platform);
        let fix = format!(
            "{fix}; or under [failures] set map = \"name\" to leave out such nodes, or map = \"draw\" to ignore names"
        );
        return Err(Error {
            place: file.places.get(trace.names.name(stranger).as_str()).cloned().unwrap_or_default(),
            problem,
            fix,
        });
    }
    let added = match &platform.whole {
        _ if trace.kind == TraceKind::Script => Vec::new(),
        // A stated size is that of the whole machine.
        Some(whole) if size.is_some() => {
            let find = platform.finder();
            added(trace, size, whole, demand)?.iter().filter_map(|node| find(&whole.names.name(node.index()))).collect()
        }
        _ => added(trace, size, platform, demand)?,
    };
    Ok(Mapping::named(targets, &added, platform))
}

/// The nodes that the logged machine did not have. A failure log is as silent about them as about healthy ones, so
/// it takes the machine's stated `size`, or a job log that shows nearly all of the machine, to tell them apart.
fn added(trace: &OutageTrace, size: Option<u32>, platform: &Platform, demand: &Demand) -> Result<Vec<NodeId>> {
    let targets: Vec<_> = trace.names.iter().map(platform.finder()).collect();
    let mut is_known = vec![false; platform.node_count() as usize];
    if let Some(file) = &demand.file {
        file.nodes_used(platform)?.into_iter().for_each(|node| is_known[node.index()] = true);
    }
    let failed: Vec<NodeId> = targets.iter().copied().flatten().collect();
    let failed_and_used = failed.iter().filter(|node| is_known[node.index()]).count();
    let jobs_show_machine = failed.len() >= ENOUGH_NODES && 10 * failed_and_used >= 9 * failed.len();
    failed.iter().for_each(|node| is_known[node.index()] = true);
    let mut unknown: Vec<NodeId> = platform.node_ids().filter(|node| !is_known[node.index()]).collect();
    let count = match size {
        Some(size) => {
            let strangers = targets.len() - failed.len();
            (is_known.len() + strangers).saturating_sub(size as usize)
        }
        None if jobs_show_machine => unknown.len(),
        None => 0,
    };
    Ok(unknown.split_off(unknown.len().saturating_sub(count)))
}

fn drawn(fields: &mut Fields, trace: &OutageTrace) -> Result<Mapping> {
    let named = trace.names.len() as u32;
    let size = fields
        .get("nodes", count(1, Platform::MAX_NODES))?
        .or_else(|| trace.size.map(|size| fields.assume("nodes", size.max(1))));
    let problem = match size {
        Some(size) if size >= named => return Ok(Mapping::Drawn { size }),
        Some(size) => {
            format!("the failure log names {}, more than the {} stated", counted(named, "node"), grouped(size))
        }
        None => format!("the failure log names the {} that failed, but not how many did not", counted(named, "node")),
    };
    let fix = "give the size of the machine that it recorded: nodes = N under [failures], or --failure-nodes N with --failures";
    Err(fields.blame("nodes", Error::new(problem, fix)))
}
