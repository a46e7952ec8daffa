use super::front::Size;
use super::order::ORDER;
use super::queue::Queue;
use crate::model::{JobId, Time};
use crate::policy::{PLACEMENT, Scheduler, Spec, View};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "easy",
    about: "As fcfs, then reserves the earliest start for the blocked job, and starts each later job that fits now and does not delay it.",
    source: "Lifka 1995",
    params: &[ORDER, PLACEMENT],
    flags: &[],
    build: |args, scenario| Box::new(Easy(Queue::new(args.get(&ORDER).word, scenario))),
};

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
        let mut guard = view.guard(queue.job(blocked));
        let (window, mut spare) =
            reserve(view.width(queue.job(blocked)), guard.as_ref().map_or(Time::ZERO, |guard| guard.window), view);
        loop {
            let free = view.free_cores();
            let harmless = |size: Size| size.cores <= free && (size.cores <= spare || size.time <= window);
            let Some(place) = queue.find(from, view, harmless) else { return };
            let job = queue.job(place);
            from = place + 1;
            if !view.fits(job) {
                continue;
            }
            let length = view.estimate_now(job);
            let outlasting = if length <= window { 0 } else { view.width(job) };
            if outlasting <= spare && guard.as_mut().is_none_or(|guard| guard.admits(job, length, view)) {
                spare -= outlasting;
                queue.start(place, view);
            }
        }
    }
}

/// How long until `width` cores are due to be free, at least `wait`, and how many more are free then.
fn reserve(width: u32, wait: Time, view: &View) -> (Time, u32) {
    let (mut start, mut free) = (view.now() + wait, view.free_cores());
    for (due, cores) in view.releases() {
        if free >= width && due > start {
            break;
        }
        (start, free) = (start.max(due), free + cores);
    }
    (start - view.now(), free.saturating_sub(width))
}
