//! Backfilling, where a count of free cores says which jobs fit. Each function takes the place of the `blocked` job.

use super::Placer;
use super::by_count::CountQueue;
use super::front::Size;
use super::order::Place;
use super::profile::Profile;
use crate::model::Time;
use crate::policy::View;

/// Only the blocked job has a reservation.
pub fn behind_one(queue: &mut CountQueue, blocked: Place, view: &mut View, placer: &mut impl Placer) {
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
            queue.start(place, view, placer);
        }
    }
}

/// How long until `width` cores are due to be free, and how many more are free then.
fn reserve(width: u32, view: &View) -> (Time, u32) {
    let mut start = view.now();
    let mut free = view.free_cores();
    for (due, cores) in view.releases() {
        if free >= width && due > start {
            break;
        }
        start = start.max(due);
        free += cores;
    }
    (start - view.now(), free.saturating_sub(width))
}

/// The first `depth` waiting jobs have one. Reservations only matter to a job that could start now, so each is made
/// only once such a job is known to wait behind it.
pub fn behind_several(
    queue: &mut CountQueue,
    blocked: Place,
    depth: u32,
    profile: &mut Profile,
    view: &mut View,
    placer: &mut impl Placer,
) {
    let mut unreserved = blocked;
    let Some(mut candidate) = queue.find(unreserved, view, |size| size.cores <= view.free_cores()) else { return };
    profile.reset(view.free_cores(), view.releases().map(|(due, cores)| (due - view.now(), cores)));
    let mut reservations = 0;
    while let Some(place) =
        queue.find(candidate, view, |size| size.cores <= view.free_cores() && profile.admits_now(size))
    {
        candidate = place;
        if reservations < depth
            && let Some(ahead) = queue.next_viable(unreserved, view)
            && ahead < candidate
        {
            let job = queue.job(ahead);
            profile
                .reserve(Time::ZERO, Size { cores: view.width(job), time: view.estimate_later(job).max(Time::TICK) });
            unreserved = ahead + 1;
            reservations += 1;
            continue;
        }
        let job = queue.job(candidate);
        let size = Size { cores: view.width(job), time: view.estimate_now(job) };
        if profile.admits_now(size) {
            profile.reserve(Time::ZERO, size);
            queue.start(candidate, view, placer);
        }
        candidate += 1;
    }
}
