//! Synthetic failures: each node is up and down by turns, independently of the others.

use super::{Distribution, merge};
use crate::model::{NodeId, Outage, Purpose, Time, Trial};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Renewal {
    pub uptime: Distribution,
    pub downtime: Distribution,
}

impl Renewal {
    pub fn is_random(&self) -> bool {
        self.uptime.is_random() || self.downtime.is_random()
    }

    pub fn outages(&self, nodes: u32, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        merge::by_start((0..nodes).map(move |node| self.life(NodeId(node), start, trial)))
    }

    /// A node begins part-way through an up time. Were all nodes new, a falling hazard would make
    /// them fail in a burst.
    fn life(&self, node: NodeId, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        let mut stream = trial.stream(Purpose::Uptime, node.0);
        let mut repaired = None;
        std::iter::from_fn(move || {
            let (up_since, uptime) = match repaired {
                None => (start, self.uptime.remainder(&mut stream)),
                Some(time) => (time, self.uptime.sample(&mut stream)),
            };
            let start = up_since + uptime.max(Time::TICK);
            let end = *repaired.insert(start + self.downtime.sample(&mut stream));
            (start < Time::HORIZON).then_some(Outage { node, start, end })
        })
    }
}
