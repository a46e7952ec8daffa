//! A list that its clones and its stretches share, until one of them is changed.

use std::ops::{Deref, Range};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Shared<T> {
    whole: Arc<Vec<T>>,
    stretch: Range<usize>,
}

impl<T: Clone> Shared<T> {
    /// An empty list has only empty stretches.
    pub fn stretch(&self, places: Range<usize>) -> Shared<T> {
        let place = |own: usize| self.stretch.start + own.min(self.len());
        Shared { whole: self.whole.clone(), stretch: place(places.start)..place(places.end) }
    }

    pub fn make_mut(&mut self) -> &mut [T] {
        if self.len() < self.whole.len() {
            *self = self.to_vec().into();
        }
        Arc::make_mut(&mut self.whole).as_mut_slice()
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(items: Vec<T>) -> Self {
        Shared { stretch: 0..items.len(), whole: Arc::new(items) }
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.whole[self.stretch.clone()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changing_a_stretch_leaves_the_whole_alone() {
        let whole = Shared::from(vec![1, 2, 3, 4, 5]);
        let mut middle = whole.stretch(1..5).stretch(1..3);
        middle.make_mut()[0] = 0;
        assert_eq!(*middle, [0, 4]);
        assert_eq!(*whole, [1, 2, 3, 4, 5]);
    }
}
