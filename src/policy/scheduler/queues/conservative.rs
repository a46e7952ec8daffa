use super::by_shape::ShapeQueue;
use super::front::Size;
use super::order::ORDER;
use super::profile::Profile;
use super::queue::Queue;
use crate::model::{JobId, Time};
use crate::policy::{Count, PLACEMENT, Param, Scheduler, Spec, View};

const DEPTH: Param<Count> = Param {
    name: "depth",
    about: "How many waiting jobs get a reservation; 1 is easy",
    kind: Count(1, 1_000_000),
    default: "50",
};

pub const SPEC: Spec<dyn Scheduler> = Spec {
    name: "conservative",
    about: "As easy, with a reservation for each of the first waiting jobs. Each pass makes them anew, in queue order.",
    source: "Mu'alem and Feitelson 2001",
    params: &[&ORDER, &DEPTH, &PLACEMENT],
    flags: &[],
    build: |args, briefing| {
        if briefing.goes_by_node {
            return Box::new(ShapeQueue::new(args.get(&ORDER), args.get(&DEPTH), briefing));
        }
        let queue = Queue::new(args.get(&ORDER), briefing);
        Box::new(Conservative { queue, depth: args.get(&DEPTH), profile: Profile::default() })
    },
};

/// Where a count of free cores says which jobs fit.
struct Conservative {
    queue: Queue,
    depth: u32,
    profile: Profile,
}

impl Scheduler for Conservative {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.queue.push(job, view);
    }

    fn clear(&mut self, _: &View) {
        self.queue.clear();
    }

    /// Reservations only matter to a job that could start now, so each is made only once such a
    /// job is known to wait behind it.
    fn pass(&mut self, view: &mut View) {
        let Conservative { queue, depth, profile } = self;
        let Some(mut unreserved) = queue.start_from_head(view, View::start) else { return };
        let Some(mut candidate) = queue.find(unreserved, view, |size| size.cores <= view.free_cores()) else { return };
        profile.reset(view.free_cores(), view.releases().map(|(due, cores)| (due - view.now(), cores)));
        let mut reservations = 0;
        while let Some(place) =
            queue.find(candidate, view, |size| size.cores <= view.free_cores() && profile.admits_now(size))
        {
            candidate = place;
            if reservations < *depth
                && let Some(ahead) = queue.next_viable(unreserved, view)
                && ahead < candidate
            {
                let job = queue.job(ahead);
                profile.reserve(
                    Time::ZERO,
                    Size { cores: view.width(job), time: view.estimate_later(job).max(Time::TICK) },
                );
                (unreserved, reservations) = (ahead + 1, reservations + 1);
                continue;
            }
            let job = queue.job(candidate);
            let size = Size { cores: view.width(job), time: view.estimate_now(job) };
            if profile.admits_now(size) {
                profile.reserve(Time::ZERO, size);
                queue.start(candidate, view);
            }
            candidate += 1;
        }
    }
}
