//! Waiting jobs in order, where a count of free cores says which fit.

use super::front::Size;
use super::index::Index;
use super::order::{FixedOrder, OrderBy, Place};
use super::profile::Profile;
use super::{Placer, Waiting, backfill};
use crate::cluster::BitSet;
use crate::model::JobId;
use crate::policy::{Briefing, View};

pub struct CountQueue {
    order: FixedOrder,
    /// See [`Parts::depth`](super::Parts::depth).
    depth: u32,
    places: usize,
    waiting: BitSet,
    /// Kept from the first search by size.
    index: Option<Index>,
    /// No job waits before this place.
    head: Place,
    /// Kept between passes only to save allocating it.
    profile: Profile,
}

impl Waiting for CountQueue {
    #[inline]
    fn push(&mut self, job: JobId, view: &View) {
        let place = self.order.place(job);
        self.waiting.add(place as u32);
        self.head = self.head.min(place);
        if let Some(index) = &mut self.index {
            index.insert(place, size(job, view));
        }
    }

    fn clear(&mut self) {
        while let Some(place) = self.first() {
            self.waiting.take(place as u32);
        }
    }

    #[inline]
    fn pass(&mut self, view: &mut View, placer: &mut impl Placer) {
        let Some(blocked) = self.start_from_head(view, placer) else { return };
        match self.depth {
            0 => {}
            1 => backfill::behind_one(self, blocked, view, placer),
            depth => {
                let mut profile = std::mem::take(&mut self.profile);
                backfill::behind_several(self, blocked, depth, &mut profile, view, placer);
                self.profile = profile;
            }
        }
    }
}

impl CountQueue {
    pub fn new(order: OrderBy, depth: u32, briefing: &Briefing) -> CountQueue {
        let places = briefing.jobs.count();
        CountQueue {
            order: FixedOrder::new(order, briefing),
            depth,
            places,
            waiting: BitSet::empty(places as u32),
            index: None,
            head: 0,
            profile: Profile::default(),
        }
    }

    pub fn job(&self, place: Place) -> JobId {
        self.order.job(place)
    }

    #[inline]
    pub fn start(&mut self, place: Place, view: &mut View, placer: &mut impl Placer) {
        self.waiting.take(place as u32);
        placer.start(self.job(place), view);
    }

    /// Starts jobs from the head until one does not fit, and returns that one's place. A job
    /// wider than all the cores that are up is passed over.
    #[inline]
    fn start_from_head(&mut self, view: &mut View, placer: &mut impl Placer) -> Option<Place> {
        while view.free_cores() > 0 {
            let mut place = self.first()?;
            if !view.fits(self.job(place)) {
                if !view.could_fit(self.job(place)) {
                    place = self.next_viable(place, view)?;
                }
                if !view.fits(self.job(place)) {
                    return Some(place);
                }
            }
            self.start(place, view, placer);
        }
        None
    }

    /// The first job from place `from` on that is not to be passed over.
    pub fn next_viable(&mut self, from: Place, view: &View) -> Option<Place> {
        self.find(from, view, |size| size.cores <= view.up_cores())
    }

    /// The first job from place `from` on that `admits` takes. If it takes a size, it must take
    /// every smaller one.
    #[inline]
    pub fn find(&mut self, from: Place, view: &View, admits: impl Fn(Size) -> bool) -> Option<Place> {
        if self.index.is_none() {
            self.index = Some(self.indexed(view));
        }
        self.index.as_mut()?.find(&self.waiting, from, admits)
    }

    #[inline]
    fn first(&mut self) -> Option<Place> {
        self.head = (self.waiting.len() > 0).then(|| self.waiting.next(self.head as u32))?? as Place;
        Some(self.head)
    }

    #[cold]
    fn indexed(&self, view: &View) -> Index {
        let mut index = Index::new(self.places);
        for place in self.waiting.runs(0..self.places as u32).flatten().map(|place| place as Place) {
            index.insert(place, size(self.job(place), view));
        }
        index
    }
}

#[inline]
fn size(job: JobId, view: &View) -> Size {
    Size { cores: view.width(job), time: view.estimate_at_least(job) }
}
