//! The site's reservations, such as for maintenance. A job may not overlap one unless it names it.

use crate::cluster::NodeSet;
use crate::model::site::Reservation;
use crate::model::{Platform, Time};
use std::ops::Range;

/// In order of their ends.
pub struct Reservations(Vec<Reserved>);

struct Reserved {
    name: String,
    span: Range<Time>,
    nodes: NodeSet,
    is_flexible: bool,
}

impl Reservations {
    pub fn new(stated: &[Reservation], platform: &Platform) -> Reservations {
        let reserved = |Reservation { name, span, nodes, is_flexible }: &Reservation| Reserved {
            is_flexible: *is_flexible,
            name: name.clone(),
            span: span.clone(),
            nodes: NodeSet::new(platform.node_count(), nodes.iter().copied()),
        };
        let mut all: Vec<_> = stated.iter().map(reserved).collect();
        all.sort_by_key(|reserved| reserved.span.end);
        Reservations(all)
    }

    /// Whether the reservation called `name` has yet to end. A job that has missed its own runs like any other.
    #[inline]
    pub fn is_ahead(&self, name: &str, now: Time) -> bool {
        !name.is_empty() && self.after(now).any(|reserved| reserved.name == name)
    }

    /// Keeps the `nodes` that a job in the reservation `name`, or in none, may hold for `span`.
    #[inline]
    pub fn restrict(&self, nodes: &mut NodeSet, name: &str, span: Range<Time>) {
        match self.after(span.start).find(|reserved| reserved.name == name && !reserved.is_flexible) {
            Some(own) if own.span.start <= span.start => nodes.intersect(&own.nodes),
            Some(_) => nodes.clear(),
            None => self
                .after(span.start)
                .filter(|other| other.span.start < span.end && other.name != name)
                .for_each(|other| nodes.subtract(&other.nodes)),
        }
    }

    /// The first start or end after `time`.
    pub fn next_change(&self, time: Time) -> Time {
        let changes = self.after(time).flat_map(|reserved| [reserved.span.start, reserved.span.end]);
        changes.filter(|&change| change > time).min().unwrap_or(Time::NEVER)
    }

    #[inline]
    fn after(&self, time: Time) -> impl Iterator<Item = &Reserved> {
        self.0[self.0.partition_point(|reserved| reserved.span.end <= time)..].iter()
    }
}
