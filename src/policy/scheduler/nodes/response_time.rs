use super::{Backlog, Chooser, candidates};
use crate::model::{JobId, NodeId, Purpose, Stream, Time};
use crate::policy::{Flag, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "response-time",
    about: "Each job joins the queue of the node with the least execution time, whatever its backlog. It draws among equals.",
    source: "Altameem",
    params: &[],
    flags: &[Flag::OneNode, Flag::FollowsNodes, Flag::Random],
    build: |_, briefing| {
        super::build(ResponseTime { stream: briefing.trial.stream(Purpose::Policy, 0), quickest: Vec::new() }, briefing)
    },
};

struct ResponseTime {
    stream: Stream,
    quickest: Vec<NodeId>,
}

impl Chooser for ResponseTime {
    fn choose(&mut self, job: JobId, nodes: &[Backlog], view: &View) -> Option<NodeId> {
        let mut least = Time::NEVER;
        self.quickest.clear();
        for (node, _) in candidates(nodes, job, view) {
            let time = view.computing_on(job, node);
            if time < least {
                least = time;
                self.quickest.clear();
            }
            self.quickest.extend((time == least).then_some(node));
        }
        self.quickest.get(self.stream.below(self.quickest.len() as u64) as usize).copied()
    }
}
