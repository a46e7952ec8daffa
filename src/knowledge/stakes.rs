//! How much jobs have to lose, for `placement = "reliable"`.
//!
//! Think of the cores in a row, safest first, and the jobs laid along it by falling stake, each class
//! as wide as the cores that it has held on average. A job starts looking where its class lies.

use crate::cluster::Slot;
use crate::model::{CoreTime, Time};

/// The core time that attempts have held, by the class of their stake. Times are from the first submit.
pub struct Stakes {
    /// The cores held now, and an offset: the core time so far is that plus those cores for all the time elapsed.
    held: [(u32, CoreTime); 64],
    /// By slot.
    classes: Vec<usize>,
}

impl Stakes {
    pub fn new() -> Stakes {
        Stakes { held: [Default::default(); 64], classes: Vec::new() }
    }

    /// The logarithm of what a failure of one of a job's `nodes` would cost each of its cores there.
    pub fn class(nodes: u32, unsaved: Time) -> usize {
        (unsaved * nodes.into()).micros().max(1).ilog2() as usize
    }

    pub fn begin(&mut self, slot: Slot, class: usize, width: u32, now: Time) {
        self.classes.resize(self.classes.len().max(slot + 1), 0);
        self.classes[slot] = class;
        let (cores, time) = &mut self.held[class];
        *cores += width;
        *time += (Time::ZERO - now).on(width);
    }

    #[inline(never)]
    pub fn end(&mut self, slot: Slot, width: u32, now: Time) {
        let (cores, time) = &mut self.held[self.classes[slot]];
        *cores -= width;
        *time += now.on(width);
    }

    /// The cores that the classes above `class` have held on average.
    pub fn cores_above(&self, class: usize, now: Time) -> u32 {
        let held: CoreTime = self.held[class + 1..].iter().map(|&(cores, time)| time + now.on(cores)).sum();
        (held.secs() / now.secs()) as u32
    }
}
