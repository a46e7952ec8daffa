//! The sources of outages, and the synthetic ones.

use super::{Distribution, Playback, merge};
use crate::model::{Cause, NodeId, Outage, Platform, Purpose, Time, Trial};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Outages {
    Recorded(Arc<Playback>),
    Renewal(Renewal),
    Injected(Injection),
}

/// Each victim is up and down by turns, independently of the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Renewal {
    pub victims: Victims,
    pub uptime: Distribution,
    pub downtime: Distribution,
    /// Whether the usual share of the victims is down at the start. Otherwise all are up.
    pub starts_steady: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Victims {
    /// This share of the nodes fails. A larger share includes the nodes of a smaller one.
    Share(f64),
    /// This share of the nodes is bad, and has these failures too.
    Bad(f64),
    /// The manager or the repository fails.
    Service(NodeId),
    /// The nodes that are not dedicated leave and join.
    Volunteers,
    /// All the nodes of a rack fail together.
    Racks,
}

/// A share of the nodes fails once each, at a time uniform over `within`.
#[derive(Clone, Debug, PartialEq)]
pub struct Injection {
    pub share: f64,
    pub within: Time,
    /// `None` for good.
    pub downtime: Option<Distribution>,
}

impl Outages {
    pub fn is_random(&self) -> bool {
        match self {
            Outages::Recorded(playback) => playback.is_random(),
            Outages::Renewal(Renewal { victims, uptime, downtime, .. }) => {
                uptime.is_random()
                    || downtime.is_random()
                    || matches!(*victims, Victims::Share(share) | Victims::Bad(share) if share < 1.0)
            }
            Outages::Injected(_) => true,
        }
    }

    /// Whether its failures come at the same times in every trial, whichever nodes they strike.
    pub(crate) fn has_fixed_times(&self) -> bool {
        match self {
            Outages::Recorded(playback) => !playback.repeat,
            Outages::Renewal(renewal) => renewal.uptime.is_constant(),
            Outages::Injected(_) => false,
        }
    }

    /// Whether it makes nodes fail, and not only the manager or the repository. A drain is no failure.
    pub(crate) fn fails_nodes(&self) -> bool {
        match self {
            Outages::Recorded(playback) => playback.reliability().mtbf.is_some(),
            Outages::Renewal(renewal) => !matches!(renewal.victims, Victims::Service(_)),
            Outages::Injected(_) => true,
        }
    }

    /// Whether it resamples a trace that holds too little to compare checkpoint policies by.
    pub(crate) fn is_thin_log(&self) -> bool {
        matches!(self, Outages::Recorded(playback) if playback.repeat && playback.reliability().is_thin())
    }

    pub fn are_defects(&self) -> bool {
        matches!(self, Outages::Renewal(Renewal { victims: Victims::Bad(_), .. }))
    }

    /// Sorted by start.
    pub fn draw<'a>(&'a self, platform: &Platform, start: Time, trial: Trial) -> Box<dyn Iterator<Item = Outage> + 'a> {
        match self {
            Outages::Recorded(playback) => Box::new(playback.outages(platform.node_count(), start, trial)),
            Outages::Renewal(renewal) if renewal.victims == Victims::Racks => {
                let whole = move |(rack, nodes): (u32, Vec<NodeId>)| {
                    renewal
                        .life(NodeId(rack), start, trial)
                        .flat_map(move |outage| nodes.clone().into_iter().map(move |node| Outage { node, ..outage }))
                };
                Box::new(merge::by_key(|outage: &Outage| outage.start, (0..).zip(platform.racks()).map(whole)))
            }
            Outages::Renewal(renewal) => {
                let lives =
                    renewal.victims.draw(platform, trial).into_iter().map(move |node| renewal.life(node, start, trial));
                Box::new(merge::by_key(|outage: &Outage| outage.start, lives))
            }
            Outages::Injected(injection) => {
                let mut outages: Vec<_> = Victims::Share(injection.share)
                    .draw(platform, trial)
                    .into_iter()
                    .map(|node| injection.fault(node, start, trial))
                    .collect();
                outages.sort_unstable();
                Box::new(outages.into_iter())
            }
        }
    }
}

impl Victims {
    pub fn count(self, platform: &Platform) -> u64 {
        match self {
            Victims::Share(share) | Victims::Bad(share) => (share * f64::from(platform.node_count())).round() as u64,
            _ => self.draw(platform, Trial::default()).len() as u64,
        }
    }

    fn draw(self, platform: &Platform, trial: Trial) -> Vec<NodeId> {
        match self {
            Victims::Share(1.0) => platform.node_ids().collect(),
            Victims::Share(_) | Victims::Bad(_) => trial
                .stream(Purpose::Faulty, matches!(self, Victims::Bad(_)).into())
                .choose(self.count(platform) as u32, platform.node_count())
                .into_iter()
                .map(NodeId)
                .collect(),
            Victims::Racks => platform.racks().concat(),
            Victims::Service(service) => vec![service],
            Victims::Volunteers => platform.node_ids().filter(|&node| !platform.node(node).dedicated).collect(),
        }
    }
}

impl Renewal {
    /// The share of time for which a victim is down.
    pub fn down_share(&self) -> f64 {
        self.downtime.mean() / (self.uptime.mean() + self.downtime.mean()).max(f64::MIN_POSITIVE)
    }

    /// A node begins part-way through an up time. Were all nodes new, a falling hazard would make
    /// them fail in a burst.
    pub(super) fn life(&self, node: NodeId, start: Time, trial: Trial) -> impl Iterator<Item = Outage> + use<> {
        let Renewal { victims, uptime, downtime, starts_steady } = self.clone();
        let (purpose, cause) = match victims {
            Victims::Volunteers => (Purpose::Presence, Cause::Leave),
            Victims::Bad(_) => (Purpose::Defect, Cause::Failure),
            Victims::Racks => (Purpose::Rack, Cause::Failure),
            _ => (Purpose::Uptime, Cause::Failure),
        };
        let mut stream = trial.stream(purpose, node.0);
        let is_down = starts_steady && uptime.is_random() && stream.unit() < self.down_share();
        let first = if is_down {
            start..start + downtime.remainder(&mut stream)
        } else {
            let failure = start + uptime.remainder(&mut stream).max(Time::TICK);
            failure..failure + downtime.span(&mut stream)
        };
        let spans = std::iter::successors(Some(first), move |last| {
            let failure = last.end + uptime.span(&mut stream).max(Time::TICK);
            Some(failure..failure + downtime.span(&mut stream))
        });
        spans
            .take_while(|span| span.start < Time::HORIZON)
            .map(move |span| Outage { cause, ..Outage::failure(node, span) })
    }
}

impl Injection {
    fn fault(&self, node: NodeId, start: Time, trial: Trial) -> Outage {
        let mut stream = trial.stream(Purpose::Uptime, node.0);
        let failure = start + self.within.times(stream.unit());
        Outage::failure(
            node,
            failure..failure + self.downtime.as_ref().map_or(Time::NEVER, |downtime| downtime.span(&mut stream)),
        )
    }
}
