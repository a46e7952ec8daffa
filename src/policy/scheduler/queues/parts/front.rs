//! The smallest of a set of jobs: those that no other beats on both width and length.

use crate::model::Time;

/// What a waiting job needs, at the least; or what there is room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub cores: u32,
    pub time: Time,
}

/// Sizes of rising width and falling time.
#[derive(Clone, Debug, Default)]
pub struct Front(Vec<Size>);

impl Front {
    /// Returns whether the front changed.
    #[inline]
    pub fn add(&mut self, size: Size) -> bool {
        let is_beaten =
            self.0.iter().take_while(|known| known.cores <= size.cores).any(|known| known.time <= size.time);
        if !is_beaten {
            self.insert(size);
        }
        !is_beaten
    }

    #[inline(never)]
    fn insert(&mut self, size: Size) {
        let wider = self.0.partition_point(|known| known.cores <= size.cores);
        let from = wider - usize::from(wider > 0 && self.0[wider - 1].cores == size.cores);
        let beaten = self.0[wider..].iter().take_while(|known| known.time >= size.time).count();
        self.0.drain(from..wider + beaten);
        self.0.insert(from, size);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.0.iter().copied()
    }
}
