//! When nodes are down.

use super::{Names, NodeId, Time};
use std::ops::Range;

/// Sorts by start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outage {
    /// When the node goes out of service.
    pub start: Time,
    /// [`Time::NEVER`] for one with no end.
    pub end: Time,
    /// A node, or one of the services.
    pub node: NodeId,
    /// Why.
    pub cause: Cause,
}

/// Why a node is out of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    /// Its jobs are interrupted, and the manager has to notice.
    Failure,
    /// The node says that it goes, so its jobs are interrupted and the manager knows at once.
    Leave,
    /// The node finishes its jobs and takes no new ones.
    Drain,
}

impl Cause {
    /// In the order of their numbers.
    pub const ALL: [Cause; 3] = [Cause::Failure, Cause::Leave, Cause::Drain];
}

impl Outage {
    /// Whether it lasts throughout `span`.
    pub(crate) fn covers(&self, span: &Range<Time>) -> bool {
        self.start <= span.start && self.end >= span.end
    }

    /// A failure that lasts for `span`.
    pub fn failure(node: NodeId, span: Range<Time>) -> Outage {
        Outage { start: span.start, end: span.end, node, cause: Cause::Failure }
    }

    /// Joins the outages of each node and cause that overlap or touch, and sorts all by start.
    pub(crate) fn merge(mut outages: Vec<Outage>) -> Vec<Outage> {
        outages.sort_unstable_by_key(|outage| (outage.node, outage.cause, outage.start));
        outages.dedup_by(|later, earlier| {
            let joins = (later.node, later.cause) == (earlier.node, earlier.cause) && later.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(later.end);
            }
            joins
        });
        outages.sort_unstable();
        outages
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceKind {
    /// Plain seconds on the workload's clock.
    Script,
    /// A machine's recorded life, in Unix time.
    DatedLog,
    /// A machine's recorded life, on a clock of its own.
    UndatedLog,
}

/// The outages in one file. Their nodes are services, or index `names`.
#[derive(Clone, Debug)]
pub struct OutageTrace {
    pub kind: TraceKind,
    pub names: Names,
    /// Merged, and sorted by start.
    pub outages: Vec<Outage>,
    /// From the first time that the file states to the last.
    pub span: Range<Time>,
    /// How many nodes were watched, healthy ones included, where the file tells.
    pub size: Option<u32>,
}

impl OutageTrace {
    /// Whether it is a log that is too short to show how long nodes stay up: every outage has begun by the first
    /// repair, and the log has no time before or after its outages.
    pub(crate) fn shows_no_time_up(&self) -> bool {
        let (Some(first), Some(last)) = (self.outages.first(), self.outages.last()) else { return false };
        let repairs = || self.outages.iter().map(|outage| outage.end);
        let covers_no_more = self.span.start == first.start && repairs().max() == Some(self.span.end);
        self.kind != TraceKind::Script && covers_no_more && repairs().all(|repair| last.start <= repair)
    }

    /// The same outages, with each failure's repair `factor` times as long.
    pub fn with_repairs_scaled(&self, factor: f64) -> OutageTrace {
        let scaled = |&outage: &Outage| match outage.cause {
            Cause::Failure if outage.end < Time::HORIZON && !outage.node.is_service() => {
                Outage { end: outage.start + (outage.end - outage.start).times(factor), ..outage }
            }
            _ => outage,
        };
        OutageTrace { outages: Outage::merge(self.outages.iter().map(scaled).collect()), ..self.clone() }
    }

    /// The same outages, `factor` times as frequent: each keeps its length, and they come closer.
    pub fn scaled(&self, origin: Time, factor: f64) -> OutageTrace {
        let moved = |time: Time| if time < origin { time } else { origin + (time - origin).at_speed(factor) };
        let outages = self.outages.iter().map(|outage| Outage {
            start: moved(outage.start),
            end: moved(outage.start) + (outage.end - outage.start),
            ..*outage
        });
        OutageTrace {
            outages: Outage::merge(outages.collect()),
            span: moved(self.span.start)..moved(self.span.end),
            names: self.names.clone(),
            ..*self
        }
    }
}
