use super::by_shape::ShapeQueue;
use super::front::Size;
use super::order::ORDER;
use super::queue::Queue;
use crate::model::{JobId, Time};
use crate::policy::{PLACEMENT, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "easy",
    about: "As fcfs, then reserves the earliest start for the blocked job, and starts each later job that fits now and does not delay it.",
    source: "Lifka 1995",
    params: &[&ORDER, &PLACEMENT],
    flags: &[],
    build: |args, briefing| match briefing.goes_by_node {
        true => Box::new(ShapeQueue::new(args.get(&ORDER), 1, briefing)),
        false => Box::new(Easy(Queue::new(args.get(&ORDER), briefing))),
    },
};

/// Where a count of free cores says which jobs fit.
struct Easy(Queue);

impl Scheduler for Easy {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.0.push(job, view);
    }

    fn clear(&mut self, _: &View) {
        self.0.clear();
    }

    fn pass(&mut self, view: &mut View) {
        let queue = &mut self.0;
        let Some(blocked) = queue.start_from_head(view, View::start) else { return };
        // With no job narrow enough, the reservation is not worth working out.
        let Some(mut from) = queue.find(blocked, view, |size| size.cores <= view.free_cores()) else { return };
        let (window, mut spare) = reserve(view.width(queue.job(blocked)), view);
        loop {
            let free = view.free_cores();
            let harmless = |size: Size| size.cores <= free && (size.cores <= spare || size.time <= window);
            let Some(place) = queue.find(from, view, harmless) else { return };
            let job = queue.job(place);
            from = place + 1;
            let outlasting = if view.estimate_now(job) <= window { 0 } else { view.width(job) };
            if outlasting <= spare {
                spare -= outlasting;
                queue.start(place, view);
            }
        }
    }
}

/// How long until `width` cores are due to be free, and how many more are free then.
fn reserve(width: u32, view: &View) -> (Time, u32) {
    let (mut start, mut free) = (view.now(), view.free_cores());
    for (due, cores) in view.releases() {
        if free >= width && due > start {
            break;
        }
        (start, free) = (start.max(due), free + cores);
    }
    (start - view.now(), free.saturating_sub(width))
}
