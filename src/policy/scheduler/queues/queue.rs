//! Waiting jobs in order, where a count of free cores says which fit.

use super::front::Size;
use super::index::Index;
use super::order::{Order, OrderBy, Place};
use crate::cluster::BitSet;
use crate::model::JobId;
use crate::policy::{Briefing, View};

pub struct Queue {
    order: Order,
    places: usize,
    waiting: BitSet,
    /// Kept from the first search by size.
    index: Option<Index>,
    /// No job waits before this place.
    head: Place,
}

impl Queue {
    pub fn new(order: OrderBy, briefing: &Briefing) -> Queue {
        let places = briefing.jobs.count();
        Queue {
            order: Order::new(order, briefing),
            places,
            waiting: BitSet::empty(places as u32),
            index: None,
            head: 0,
        }
    }

    #[inline]
    pub fn push(&mut self, job: JobId, view: &View) {
        let place = self.order.place(job);
        self.waiting.add(place as u32);
        self.head = self.head.min(place);
        if let Some(index) = &mut self.index {
            index.insert(place, size(job, view));
        }
    }

    pub fn clear(&mut self) {
        while let Some(place) = self.first() {
            self.waiting.take(place as u32);
        }
    }

    pub fn job(&self, place: Place) -> JobId {
        self.order.job(place)
    }

    #[inline]
    pub fn start(&mut self, place: Place, view: &mut View) {
        self.waiting.take(place as u32);
        view.start(self.job(place));
    }

    /// Starts jobs from the head until one does not fit, and returns that one's place. A job
    /// wider than all the cores that are up is passed over.
    #[inline]
    pub fn start_from_head<'a>(
        &mut self,
        view: &mut View<'a>,
        mut start: impl FnMut(&mut View<'a>, JobId),
    ) -> Option<Place> {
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
            self.waiting.take(place as u32);
            start(view, self.job(place));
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
