use super::in_order::InOrder;
use super::order::ORDER;
use crate::model::JobId;
use crate::policy::{PLACEMENT, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "fcfs",
    about: "Starts jobs from the head of the queue until one does not fit. A job wider than all the cores that are up is passed over and keeps its place.",
    source: "",
    params: &[&ORDER, &PLACEMENT],
    flags: &[],
    build: |args, briefing| Box::new(Fcfs(InOrder::new(args.get(&ORDER), briefing))),
};

struct Fcfs(InOrder);

impl Scheduler for Fcfs {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.0.push(job, view);
    }

    fn clear(&mut self, _: &View) {
        self.0.clear();
    }

    fn pass(&mut self, view: &mut View) {
        self.0.start_from_head(view, View::start);
    }
}
