//! What one pass of backfilling has learnt of when there are too few whole nodes.
//!
//! A pass only takes nodes away, unless it preempts. So while one job lacks them, so does any wider and longer one.

use super::need::{Need, Suitable};
use crate::model::Time;
use std::rc::Rc;

#[derive(Default)]
pub struct Shortages(Vec<Shortage>);

struct Shortage {
    suitable: Rc<Suitable>,
    nodes: u32,
    time_limit: Time,
    until: Time,
}

impl Shortages {
    /// The job cannot start before this time.
    pub fn end(&self, need: &Need, time_limit: Time) -> Option<Time> {
        let applies = |shortage: &&Shortage| {
            shortage.nodes <= need.nodes()
                && shortage.time_limit <= time_limit
                && Rc::ptr_eq(&shortage.suitable, &need.suitable)
        };
        self.0.iter().filter(applies).map(|shortage| shortage.until).max()
    }

    /// The job, which takes whole nodes, has too few `until` then.
    pub fn extend(&mut self, need: &Need, time_limit: Time, until: Time) {
        let is_own = |shortage: &&mut Shortage| {
            (shortage.nodes, shortage.time_limit) == (need.nodes(), time_limit)
                && Rc::ptr_eq(&shortage.suitable, &need.suitable)
        };
        match self.0.iter_mut().rfind(is_own) {
            Some(shortage) => shortage.until = until,
            None => self.0.push(Shortage { suitable: need.suitable.clone(), nodes: need.nodes(), time_limit, until }),
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
