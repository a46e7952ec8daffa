use super::in_order::InOrder;
use super::order::{ORDER, OrderBy};
use crate::model::{JobId, NodeId, Purpose, Stream};
use crate::policy::{Briefing, Flag, PLACEMENT, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "random",
    about: "As fcfs, on nodes drawn from among those with a free core.",
    source: "",
    params: &[&ORDER, &PLACEMENT],
    flags: FLAGS,
    build: |args, briefing| Box::new(Random::new(args.get(&ORDER), briefing)),
};

pub const FLAGS: &[Flag] = &[Flag::Random, Flag::FollowsNodes];

pub struct Random {
    queue: InOrder,
    urn: Urn,
}

/// The nodes that have an idle core.
struct Urn {
    nodes: Vec<NodeId>,
    /// By node.
    positions: Vec<Option<u32>>,
    drawn: Vec<NodeId>,
    stream: Stream,
}

impl Random {
    pub fn new(order: OrderBy, briefing: &Briefing) -> Random {
        let (positions, stream) =
            (vec![None; briefing.platform.node_count() as usize], briefing.trial.stream(Purpose::Policy, 0));
        Random {
            queue: InOrder::new(order, briefing),
            urn: Urn { nodes: Vec::new(), positions, drawn: Vec::new(), stream },
        }
    }
}

impl Scheduler for Random {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.queue.push(job, view);
    }

    fn pass(&mut self, view: &mut View) {
        self.queue.start_from_head(view, |view, job| self.urn.start(job, view));
    }

    fn clear(&mut self, _: &View) {
        self.queue.clear();
    }

    fn rank(&mut self, _: JobId, _: NodeId, _: &View) -> Option<f64> {
        Some(self.urn.stream.unit())
    }
}

impl Urn {
    fn start(&mut self, job: JobId, view: &mut View) {
        if view.places_by_risk() {
            return view.start(job);
        }
        view.make_room(job);
        while let Some(node) = view.take_changed() {
            self.set(node, view.idle_on(node) > 0);
        }
        self.drawn.clear();
        // A job that needs particular nodes may need to see them all.
        let needed = if view.is_choosy(job) { view.idle_cores() } else { view.width(job) };
        let mut cores = 0;
        while cores < needed {
            let node = self.nodes[self.stream.below(self.nodes.len() as u64) as usize];
            self.set(node, false);
            self.drawn.push(node);
            cores += view.idle_on(node);
        }
        if !view.start_on(job, &self.drawn) {
            view.start(job);
        }
        while let Some(node) = self.drawn.pop() {
            self.set(node, view.idle_on(node) > 0);
        }
    }

    fn set(&mut self, node: NodeId, is_idle: bool) {
        match (self.positions[node.index()], is_idle) {
            (None, true) => {
                self.positions[node.index()] = Some(self.nodes.len() as u32);
                self.nodes.push(node);
            }
            (Some(position), false) => {
                self.positions[self.nodes[self.nodes.len() - 1].index()] = Some(position);
                self.positions[node.index()] = None;
                self.nodes.swap_remove(position as usize);
            }
            _ => {}
        }
    }
}
