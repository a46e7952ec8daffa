//! Which of Slurm's node events are failures, where a row alone does not tell.
//!
//! Slurm opens a new event each time that a node's state or reason changes, writes a node that is down and drained
//! as only drained, and logs planned work as it does a crash. The events around a row tell more, and so do the jobs.

use super::formats::hostlist::HostList;
use super::outages_file::Row;
use super::{Kill, OutagesFile, reasons};
use crate::model::{Cause, Time};
use crate::text::{counted, grouped};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Events and jobs' ends this close belong together. Slurm notices a silent node after five minutes by default.
const TOGETHER: Time = Time::from_micros(600_000_000);

/// What Slurm logged of a node, where the rest of the logs may decide what it means. The likeliest to kill a job is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum NodeState {
    Down,
    /// Drained and not responding, and perhaps down too.
    Silent,
    /// Out of service for planned work, whether down or drained.
    Planned,
    /// Drained, and perhaps down too.
    Drained,
}

/// What a log of jobs shows of the same machine.
pub struct JobEvidence<'a> {
    pub kills: &'a [Kill],
    /// The Unix times in which it would list them.
    pub span: Range<Time>,
    /// How many nodes the machine has at least.
    pub nodes: usize,
}

/// Sets the cause of each of the file's events, and says in its account what was inferred.
pub fn settle(file: &mut OutagesFile, jobs: Option<&JobEvidence>) {
    if file.rows.iter().all(|row| row.state.is_none()) {
        return;
    }
    let named = file.rows.iter().map(|row| &row.node).collect::<HashSet<_>>().len();
    let mut events: Vec<Event> = file
        .rows
        .iter_mut()
        .filter(|row| row.state.is_some())
        .map(|row| Event { row, killed_a_job: false, is_first: true })
        .collect();
    events.sort_by_key(|event| (event.row.span.start, event.row.span.end));
    if let Some(jobs) = jobs {
        match_kills(&mut events, jobs);
    }
    continue_outages(&mut events);
    let stated = events.iter().filter(|event| event.is_first && event.is_planned()).count();
    let mut unexplained = 0;
    for window in mass_outages(&mut events, named.max(jobs.map_or(0, |jobs| jobs.nodes))) {
        if !jobs.is_some_and(|jobs| jobs.span.contains(&window[0].row.span.start)) {
            unexplained += 1;
        } else if !window.iter().any(|event| event.killed_a_job) {
            for event in window.into_iter().filter(|event| event.row.cause == Cause::Failure) {
                event.row.cause = Cause::Drain;
                event.row.state = Some(NodeState::Planned);
            }
        }
    }
    continue_outages(&mut events);
    let planned = events.iter().filter(|event| event.is_first && event.is_planned()).count();

    let by_size = planned.saturating_sub(stated);
    let ways = [
        (planned - by_size, "by their state or reason"),
        (by_size, "as much of the machine went down with no job killed"),
    ];
    let ways: Vec<_> =
        ways.iter().filter(|(count, _)| *count > 0).map(|(count, way)| format!("{} {way}", grouped(count))).collect();
    file.account.remarks.extend((planned > 0).then(|| {
        let outages = counted(planned, "outage");
        format!(
            "{outages} set aside as planned maintenance, which drains a node and is no failure: {}",
            ways.join(", and ")
        )
    }));
    file.account.remarks.extend((unexplained > 0).then(|| {
        format!(
            "many nodes went down together on {}; that counts as failures unless `run` has sacct's jobs of the time \
            to show that none was killed, or --except names the reason",
            counted(unexplained, "occasion")
        )
    }));
}

struct Event<'a> {
    row: &'a mut Row,
    killed_a_job: bool,
    /// Whether it begins an outage, and does not just continue one.
    is_first: bool,
}

impl Event<'_> {
    fn is_planned(&self) -> bool {
        self.row.state == Some(NodeState::Planned) && self.row.cause == Cause::Drain
    }

    fn may_be_down(&self) -> bool {
        matches!(self.row.state, Some(NodeState::Drained | NodeState::Silent))
    }
}

/// A drained node was down if, and only if, that is what explains a job's `NODE_FAIL`.
fn match_kills(events: &mut [Event], jobs: &JobEvidence) {
    for event in events.iter_mut().filter(|event| event.may_be_down() && jobs.span.contains(&event.row.span.start)) {
        event.row.cause = Cause::Drain;
    }
    for kill in jobs.kills {
        let from = events.partition_point(|event| event.row.span.start < kill.time - TOGETHER);
        let to = events.partition_point(|event| event.row.span.start <= kill.time + TOGETHER);
        let list = HostList::parse_or_name(&kill.node_list);
        if from == to || list.check().is_err() {
            continue;
        }
        let nodes: HashSet<String> = list.names().collect();
        let is_unknown = nodes.is_empty() || kill.node_list.ends_with('+');
        let is_lone_plan = events[from..to].iter().filter(|event| event.is_planned()).count() == 1;
        let suspects = events[from..to].iter_mut().filter(|event| is_unknown || nodes.contains(&*event.row.node));
        // The job's other nodes may begin a drain at that moment, as they have become empty.
        let doubt = |event: &&mut Event| (event.row.state, (event.row.span.start - kill.time).micros().abs());
        let Some(event) = suspects.min_by_key(doubt) else { continue };
        event.killed_a_job = true;
        // A node that was draining for an update can still crash. Maintenance on many may well kill a straggler.
        if event.may_be_down() || (event.is_planned() && is_lone_plan) {
            event.row.cause = Cause::Failure;
        }
    }
}

/// An event that opens as a node's failure or planned outage closes is more of the same.
fn continue_outages(events: &mut [Event]) {
    let mut open = HashMap::new();
    for event in events {
        let continued = open.get(&event.row.node).copied().filter(|&(_, end)| event.row.span.start <= end);
        event.is_first = continued.is_none();
        let (cause, end) = continued.unwrap_or((event.row.cause, event.row.span.end));
        event.row.cause = cause;
        if continued.is_some() || cause == Cause::Failure || event.is_planned() {
            open.insert(event.row.node.clone(), (cause, end.max(event.row.span.end)));
        }
    }
}

/// Each group of outages that begin together on over a quarter of the machine's `nodes`, if some count as failures.
fn mass_outages<'e, 'r>(events: &'e mut [Event<'r>], nodes: usize) -> Vec<Vec<&'e mut Event<'r>>> {
    let mut groups: Vec<Vec<&mut Event>> = Vec::new();
    let may_be_planned = |event: &&mut Event| {
        event.is_planned() || (event.row.cause == Cause::Failure && !reasons::names_a_fault(&event.row.reason))
    };
    for event in events.iter_mut().filter(|event| event.is_first).filter(may_be_planned) {
        let is_close = |group: &&mut Vec<&mut Event>| {
            let start = event.row.span.start;
            let is_still_down = group.first().is_some_and(|first| start <= first.row.span.end);
            is_still_down && group.last().is_some_and(|last| start <= last.row.span.start + TOGETHER)
        };
        match groups.last_mut().filter(is_close) {
            Some(group) => group.push(event),
            None => groups.push(vec![event]),
        }
    }
    groups.retain(|group| {
        let down = group.iter().map(|event| &event.row.node).collect::<HashSet<_>>().len();
        let is_many = 4 * down > nodes && (down > 2 || (down, nodes) == (2, 2));
        is_many && group.iter().any(|event| event.row.cause == Cause::Failure)
    });
    groups
}
