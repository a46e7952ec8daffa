//! Slurm's `sacctmgr show event`. Healthy nodes are absent.

use super::slurm_header::Header;
use super::slurm_time::{Stamp, span};
use super::{Evidence, Format, slurm_table};
use crate::error::{Error, Result, quoted};
use crate::model::{Cause, Time, TraceKind};
use crate::text::units;
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::node_events::NodeState;
use crate::trace::{Account, Source, reasons};
use std::ops::Range;

pub const FORMAT: Format<OutageTable> =
    Format { name: "sacctmgr", evidence: Evidence::Names, recognises: |head| header(head).is_some(), read };

pub const COMMAND: &str = "run: SLURM_TIME_FORMAT=%s sacctmgr --parsable2 show event Start=2025-01-01 \
    format=NodeName,Start,End,State,StateRaw,Reason";

fn header(text: &str) -> Option<Header> {
    let known = ["nodename", "timestart", "timeend", "start", "end", "duration", "state", "stateraw", "reason"];
    let is_header = |header: &Header| {
        let has_start = header.has(&["timestart"]) || header.has(&["start"]) && header.has(&["state", "stateraw"]);
        header.has(&["nodename"]) && has_start
    };
    Header::find(text, &known, is_header)
}

fn read(source: &Source) -> Result<OutageTable> {
    let text = source.text();
    let zone = source.reading.zone();
    let refuse = |problem: &str| Error::new(problem, COMMAND).at(&source.path, 1);
    let header = header(&text).ok_or_else(|| refuse("has no header of the columns of sacctmgr show event"))?;
    let [node, duration, state, raw, reason] =
        ["nodename", "duration", "state", "stateraw", "reason"].map(|name| header.column(&[name]));
    let start = header.column(&["timestart", "start"]);
    let end = header.column(&["timeend", "end"]);
    if end.or(duration).is_none() {
        return Err(refuse("has no column for an event's end"));
    }
    if state.or(raw).is_none() {
        return Err(refuse("has no column for an event's state"));
    }
    let mut log = OutageLog::new(Account::of("sacctmgr"));
    let mut spans = Vec::new();
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let cell = |column: Option<usize>| column.map_or("", |column| cells[column].trim());
        log.account.records += 1;
        let Some(start) = Stamp::parse("TimeStart", cell(start), &zone)?.filter(|_| !cell(node).is_empty()) else {
            log.account.skip("an event of the cluster");
            return Ok(());
        };
        if header.is_cut(cell(node)) {
            return Err(Error::new(format!("sacctmgr cut a node's name short, to {}", quoted(cell(node))), COMMAND));
        }
        let start = start.earlier;
        let end = match end {
            Some(_) => Stamp::parse("TimeEnd", cell(end), &zone)?.map(|end| end.after(Some(start))),
            None => {
                let length = units::seconds(span(cell(duration)));
                Some(
                    start
                        + length
                            .map_err(|_| Error::value("`Duration`", cell(duration), "a span such as 1-02:30:00"))?,
                )
            }
        };
        spans.push(start..end.unwrap_or(Time::NEVER));
        match outage(Flags::of(cell(state), cell(raw)), cell(reason)) {
            Some((cause, state)) => {
                log.push(Entry { cause, state, reason: cell(reason), ..Entry::new(line, cell(node), start, end) })
            }
            None => log.account.skip("a node that is asleep, starting up or not yet installed"),
        }
        Ok(())
    })?;
    watched(&spans).into_iter().for_each(|span| log.watch(span));
    log.finish(source, TraceKind::DatedLog)
}

/// The time that events of any kind show the export to cover. Those in progress at its start may be much older.
fn watched(spans: &[Range<Time>]) -> Option<Range<Time>> {
    let first_end = spans.iter().map(|span| span.end).min()?;
    let start = spans.iter().map(|span| span.start).filter(|&start| start <= first_end).max()?;
    let end = spans.iter().flat_map(|span| [span.start, span.end]).filter(|&time| time != Time::NEVER).max()?;
    Some(start..end)
}

/// What an event is as far as its own row tells; `None` if it is no outage.
fn outage(flags: Flags, reason: &str) -> Option<(Cause, Option<NodeState>)> {
    // Slurm logs a node that is taken out of the configuration as down.
    if !(flags.is_down || flags.is_drained || flags.is_planned) || reason.contains("State=FUTURE") {
        None
    } else if flags.is_planned || reasons::sounds_planned(reason) {
        Some((Cause::Drain, Some(NodeState::Planned)))
    } else if flags.is_down {
        Some((Cause::Failure, Some(NodeState::Down)))
    } else if flags.is_exact {
        Some((Cause::Drain, None))
    } else if flags.is_silent {
        Some((Cause::Failure, Some(NodeState::Silent)))
    } else {
        Some((Cause::Drain, Some(NodeState::Drained)))
    }
}

/// What a node's state says.
struct Flags {
    is_down: bool,
    is_drained: bool,
    /// In a maintenance reservation, or told to reboot.
    is_planned: bool,
    /// Not responding.
    is_silent: bool,
    /// Whether `is_down` is certain. In words, a node that is down and drained is only `DRAIN`.
    is_exact: bool,
}

impl Flags {
    /// From `State`, such as `DOWN*` or `IDLE+DRAIN`, and from `StateRaw`. Either may be empty.
    fn of(state: &str, raw: &str) -> Flags {
        const IN_SERVICE: &[&str] = &[
            "IDLE", "ALLOC", "MIX", "COMP", "UNK", "FUT", "POW", "CLOUD", "PLND", "PLANNED", "DYNAMIC", "NOT_RESP",
            "NO_RESP",
        ];
        // From slurm.h.
        const BASE: u32 = 0xf;
        const DOWN: u32 = 1;
        const DRAIN_OR_FAIL: u32 = 1 << 9 | 1 << 13;
        const MAINT_OR_REBOOT: u32 = 1 << 15 | 1 << 16 | 1 << 20;

        let state = state.to_uppercase();
        let raw = units::count(units::number(raw), 0, u32::MAX).ok();
        let words = || state.split('+').filter(|word| !word.is_empty());
        let is_any = |word: &str, stems: &[&str]| stems.iter().any(|stem| word.starts_with(stem));
        let has_word = |stems: &[&str]| words().any(|word| is_any(word, stems));
        let has_bit = |bits: u32| raw.is_some_and(|raw| raw & bits != 0);
        Flags {
            is_down: raw.map_or(has_word(&["DOWN"]), |raw| raw & BASE == DOWN),
            is_drained: has_bit(DRAIN_OR_FAIL) || words().any(|word| !is_any(word, IN_SERVICE)),
            is_planned: has_bit(MAINT_OR_REBOOT)
                || state.contains(['$', '@', '^'])
                || has_word(&["MAINT", "BOOT", "REBOOT"]),
            is_silent: state.contains('*') || has_word(&["NOT_RESP", "NO_RESP"]),
            is_exact: raw.is_some(),
        }
    }
}
