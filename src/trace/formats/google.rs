//! Google's 2011 `machine_events`: microseconds, machine, and 0 to add, 1 to remove or 2 to update.

use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::{Time, TraceKind};
use crate::text::units;
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::{Account, Source};
use std::collections::BTreeMap;

pub const FORMAT: Format<OutageTable> = Format { name: "google", evidence: Evidence::Rows, recognises, read };

fn recognises(head: &str) -> bool {
    let is_event = |line: &str| line.split(',').count() == 6 && event(line).is_some();
    // The log opens by adding machines, with a hash for their platform where a table of numbers has none.
    let adds_a_machine = |line: &str| {
        event(line).is_some_and(|(.., kind)| kind == 0)
            && line.split(',').nth(3).is_some_and(|hash| units::number(hash).is_nan())
    };
    head.lines().next().is_some_and(is_event) && head.lines().take(100).any(adds_a_machine)
}

fn event(line: &str) -> Option<(i64, &str, u8)> {
    let mut cells = line.split(',').map(str::trim);
    Some((
        cells.next()?.parse().ok().filter(|&micros| micros >= 0)?,
        cells.next()?,
        cells.next()?.parse().ok().filter(|&kind| kind <= 2)?,
    ))
}

fn read(source: &Source) -> Result<OutageTable> {
    let text = source.text();
    let rows = (1..).zip(text.lines()).filter(|(_, row)| !row.trim().is_empty());
    let broken = |line| {
        Error::new("is not a machine event", "give rows of microseconds, machine, and 0, 1 or 2").at(&source.path, line)
    };
    let mut events =
        rows.map(|(line, row)| Ok((line, event(row).ok_or_else(|| broken(line))?))).collect::<Result<Vec<_>>>()?;
    let mut log = OutageLog::new(Account { records: events.len(), ..Account::of("Google machine events") });
    // The largest time stands for "after the trace".
    events.retain(|&(_, (micros, ..))| Time::from_micros(micros) <= Time::LIMIT);
    events.sort_by_key(|&(_, (micros, ..))| micros);

    let mut removed: BTreeMap<&str, Option<(usize, Time)>> = BTreeMap::new();
    for (line, (micros, machine, kind)) in events {
        let time = Time::from_micros(micros);
        let since = removed.entry(machine).or_default();
        log.watch(time..time);
        match kind {
            0 => since
                .take()
                .into_iter()
                .for_each(|(line, start)| log.push(Entry::new(line, machine, start, Some(time)))),
            1 => _ = since.get_or_insert((line, time)),
            _ => {}
        }
    }
    log.listed = Some(removed.len() as u32);
    for (machine, (line, start)) in removed.into_iter().filter_map(|(machine, since)| Some((machine, since?))) {
        log.push(Entry::new(line, machine, start, None));
    }
    log.finish(source, TraceKind::UndatedLog)
}
