//! Local load on nodes and links.

use super::{Distribution, merge};
use crate::model::{LoadChange, NodeId, Platform, Purpose, Time, Trial};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub enum Load {
    #[default]
    None,
    /// Sorted by time.
    Recorded(Arc<[LoadChange]>),
    /// Other machines' load over a period, which repeats. The nodes that are not dedicated take them in turn.
    Sampled(Arc<[(Time, Vec<LoadChange>)]>),
    Generated(LoadModel),
}

/// Each node that is not dedicated draws its shares anew after each period, and so do the links.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadModel {
    pub cpu: Distribution,
    pub memory: Distribution,
    pub network: Distribution,
    pub period: Distribution,
}

impl Load {
    pub fn is_random(&self) -> bool {
        matches!(self, Load::Generated(model) if [&model.cpu, &model.memory, &model.network].into_iter().any(Distribution::is_random))
    }

    pub fn changes<'a>(
        &'a self,
        platform: &'a Platform,
        start: Time,
        trial: Trial,
    ) -> Box<dyn Iterator<Item = LoadChange> + 'a> {
        match self {
            Load::None => Box::new(std::iter::empty()),
            Load::Recorded(changes) => Box::new(changes.iter().copied()),
            Load::Sampled(samples) => {
                let played = move |(node, (period, changes)): (NodeId, &'a (Time, Vec<LoadChange>))| {
                    let cycles =
                        (0..).map(move |cycle| start + *period * cycle).take_while(|&origin| origin < Time::HORIZON);
                    cycles.flat_map(move |origin| {
                        changes.iter().map(move |change| LoadChange { time: origin + change.time, node, ..*change })
                    })
                };
                let nodes = platform.node_ids().filter(|&node| !platform.node(node).dedicated);
                Box::new(merge::by_key(
                    |change: &LoadChange| change.time,
                    nodes.zip(samples.iter().cycle()).map(played),
                ))
            }
            Load::Generated(model) => {
                let nodes = platform.node_ids().filter(|&node| !platform.node(node).dedicated).chain([NodeId::NETWORK]);
                Box::new(merge::by_key(
                    |change: &LoadChange| change.time,
                    nodes.map(move |node| model.life(node, start, trial)),
                ))
            }
        }
    }
}

impl LoadModel {
    fn life(&self, node: NodeId, start: Time, trial: Trial) -> impl Iterator<Item = LoadChange> {
        let (cpu, memory) = if node == NodeId::NETWORK {
            (&self.network, &Distribution::Fixed(1.0))
        } else {
            (&self.cpu, &self.memory)
        };
        let mut stream = trial.stream(Purpose::Load, node.0);
        let mut next = start;
        let changes = std::iter::repeat_with(move || {
            let change = LoadChange {
                time: next,
                node,
                cpu: cpu.sample(&mut stream).min(1.0),
                memory: memory.sample(&mut stream).min(1.0),
            };
            next += self.period.span(&mut stream).max(Time::TICK);
            change
        });
        changes
            .take(if cpu.is_random() || memory.is_random() { usize::MAX } else { 1 })
            .take_while(|change| change.time < Time::HORIZON)
    }
}
