//! The InfiniteHBD fault trace: JSON events, timed in days. Healthy nodes are absent.

use super::{Evidence, Format, has_key};
use crate::error::{Error, Result};
use crate::model::{Time, TraceKind};
use crate::text::units;
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::{Account, Source};
use serde::Deserialize;
use std::collections::BTreeMap;

pub const FORMAT: Format<OutageTable> = Format { name: "infinitehbd", evidence: Evidence::Names, recognises, read };

#[derive(Deserialize)]
struct Event {
    node_id: String,
    #[serde(deserialize_with = "days")]
    event_time: Time,
    event_type: Kind,
    #[serde(default)]
    fault_type: BTreeMap<String, serde_json::Value>,
}

/// At one instant starts come first, so that a fault of no length finds its start.
#[derive(Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Kind {
    FaultStart,
    FaultEnd,
}

fn days<'de, D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Time, D::Error> {
    units::seconds(f64::deserialize(input)? * Time::DAY.secs())
        .map_err(|_| serde::de::Error::custom("`event_time` is not a number of days from 0"))
}

fn recognises(head: &str) -> bool {
    let is_empty_list = head.trim().strip_prefix('[').is_some_and(|rest| rest.trim_start() == "]");
    is_empty_list || head.trim_start().starts_with('[') && (has_key(head, "node_id") || has_key(head, "fault_type"))
}

fn read(source: &Source) -> Result<OutageTable> {
    let mut events: Vec<Event> = serde_json::from_str(&source.text()).map_err(|cause| {
        let fix = "give a JSON list of events, each with node_id, event_time in days, and event_type fault_start or fault_end";
        Error::new(format!("is not an InfiniteHBD trace: {cause}"), fix).at(&source.path, cause.line())
    })?;
    events.sort_by_key(|event| (event.event_time, event.event_type));

    let mut outages = OutageLog::new(Account { records: events.len(), ..Account::of("InfiniteHBD") });
    let first = events.first().map_or(Time::ZERO, |event| event.event_time);
    // Faults nest, so each node has a stack of them.
    let mut open: BTreeMap<&str, Vec<&Event>> = BTreeMap::new();
    let mut push = |fault: &Event, start, end| {
        let parts: Vec<&str> =
            ["Level", "Class", "Desc"].iter().filter_map(|key| fault.fault_type.get(*key)?.as_str()).collect();
        outages.push(Entry { reason: &parts.join(": "), ..Entry::new(0, &fault.node_id, start, end) });
    };
    for event in &events {
        let faults = open.entry(&event.node_id).or_default();
        if event.event_type == Kind::FaultStart {
            faults.push(event);
            continue;
        }
        let own = faults.iter().rposition(|fault| fault.fault_type == event.fault_type).or(faults.len().checked_sub(1));
        // A fault with no start began before the log did.
        push(event, own.map_or(first, |own| faults.remove(own).event_time), Some(event.event_time));
    }
    open.values().flatten().for_each(|fault| push(fault, fault.event_time, None));
    outages.finish(source, TraceKind::UndatedLog)
}
