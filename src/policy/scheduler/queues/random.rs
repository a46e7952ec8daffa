use super::parts::{ORDER, Parts, Placer};
use crate::model::{JobId, NodeId, Purpose, Stream};
use crate::policy::{Briefing, Flag, PLACEMENT, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "random",
    about: "As fcfs, on nodes drawn from among those with a free core.",
    source: "",
    params: &[&ORDER, &PLACEMENT],
    flags: FLAGS,
    build: |args, briefing| {
        Parts { order: args.get(&ORDER), depth: 0, placer: RandomNodes::new(briefing) }.build(briefing)
    },
};

pub const FLAGS: &[Flag] = &[Flag::Random, Flag::FollowsNodes];

pub struct RandomNodes {
    /// Those that have an idle core.
    nodes: Vec<NodeId>,
    /// By node: its place among those.
    positions: Vec<Option<u32>>,
    drawn: Vec<NodeId>,
    stream: Stream,
}

impl Placer for RandomNodes {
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

    fn rank(&mut self, _: NodeId, _: &View) -> f64 {
        self.stream.unit()
    }
}

impl RandomNodes {
    pub fn new(briefing: &Briefing) -> RandomNodes {
        RandomNodes {
            nodes: Vec::new(),
            positions: vec![None; briefing.platform.node_count() as usize],
            drawn: Vec::new(),
            stream: briefing.trial.stream(Purpose::Policy, 0),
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
