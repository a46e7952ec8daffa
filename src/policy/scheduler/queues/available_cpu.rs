use super::in_order::InOrder;
use super::order::OrderBy;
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
        let ranking = Ranking { keys: vec![Reverse(0); briefing.platform.node_count() as usize], ..Ranking::default() };
        Box::new(AvailableCpu { queue: InOrder::new(OrderBy::Priority, briefing), ranking })
    },
};

struct AvailableCpu {
    queue: InOrder,
    ranking: Ranking,
}

/// The nodes that have an idle core, the best first.
#[derive(Default)]
struct Ranking {
    idle: BTreeSet<(Reverse<u64>, NodeId)>,
    /// By node. The bits of a positive float sort as it does.
    keys: Vec<Reverse<u64>>,
    chosen: Vec<NodeId>,
}

impl Scheduler for AvailableCpu {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.queue.push(job, view);
    }

    fn pass(&mut self, view: &mut View) {
        self.queue.start_from_head(view, |view, job| self.ranking.start(job, view));
    }

    fn clear(&mut self, _: &View) {
        self.queue.clear();
    }

    fn rank(&mut self, _: JobId, node: NodeId, view: &View) -> Option<f64> {
        Some(-cycles(node, view))
    }
}

impl Ranking {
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
        let (mut best, mut cores) = (self.idle.iter(), 0);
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
}

fn cycles(node: NodeId, view: &View) -> f64 {
    view.platform().node(node).speed * view.availability(node)
}
