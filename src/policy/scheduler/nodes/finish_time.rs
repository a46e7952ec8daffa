use super::{Backlog, Chooser, candidates};
use crate::model::{JobId, NodeId};
use crate::policy::{Flag, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "finish-time",
    about: "Each job joins the queue of the node with the least backlog + execution time.",
    source: "Altameem",
    params: &[],
    flags: &[Flag::OneNode, Flag::FollowsNodes],
    build: |_, briefing| super::build(FinishTime, briefing),
};

struct FinishTime;

impl Chooser for FinishTime {
    fn choose(&mut self, job: JobId, nodes: &[Backlog], view: &View) -> Option<NodeId> {
        let width = view.width(job);
        let finish = |(node, backlog): (NodeId, &Backlog)| {
            let finish = backlog.wait(width, view.now()) + view.computing_on(job, node).micros() as f64;
            (finish as i64, backlog.is_crowded(width), node)
        };
        candidates(nodes, job, view).map(finish).min().map(|(_, _, node)| node)
    }
}
