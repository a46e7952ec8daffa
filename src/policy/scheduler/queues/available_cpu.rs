use super::parts::{OrderBy, Parts, Placer};
use crate::model::{JobId, NodeId};
use crate::policy::{Flag, PLACEMENT, Scheduler, Spec, View};
use std::cmp::Reverse;
use std::collections::BTreeSet;

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "available-cpu",
    about: "Highest priority first, then first come, on the free node with the most speed x available CPU.",
    source: "Vaghela 2012",
    params: &[&PLACEMENT],
    flags: &[Flag::FollowsNodes],
    build: |_, briefing| {
        let placer = Ranking { keys: vec![Reverse(0); briefing.platform.node_count() as usize], ..Ranking::default() };
        Parts { order: OrderBy::Priority, depth: 0, placer }.build(briefing)
    },
};

/// The nodes that have an idle core, the best first.
#[derive(Default)]
struct Ranking {
    idle: BTreeSet<(Reverse<u64>, NodeId)>,
    /// By node. The bits of a positive float sort as it does.
    keys: Vec<Reverse<u64>>,
    chosen: Vec<NodeId>,
}

impl Placer for Ranking {
    fn start(&mut self, job: JobId, view: &mut View) {
        if view.places_by_risk() {
            return view.start(job);
        }
        view.make_room(job);
        while let Some(node) = view.take_changed() {
            let key = &mut self.keys[node.index()];
            self.idle.remove(&(*key, node));
            *key = Reverse(cycles(node, view).abs().to_bits());
            self.idle.extend((view.idle_on(node) > 0).then_some((*key, node)));
        }
        self.chosen.clear();
        let mut best = self.idle.iter();
        let mut cores = 0;
        while (cores < view.width(job) || view.is_choosy(job))
            && let Some(&(_, node)) = best.next()
        {
            self.chosen.push(node);
            cores += view.idle_on(node);
        }
        if !view.start_on(job, &self.chosen) {
            view.start(job);
        }
    }

    fn rank(&mut self, node: NodeId, view: &View) -> f64 {
        -cycles(node, view)
    }
}

fn cycles(node: NodeId, view: &View) -> f64 {
    view.platform().node(node).speed * view.availability(node)
}
