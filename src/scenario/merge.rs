//! Many sorted streams as one.

use crate::model::Time;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// Among equal times, earlier streams come first.
pub fn by_key<T>(
    time: impl Fn(&T) -> Time,
    streams: impl Iterator<Item = impl Iterator<Item = T>>,
) -> impl Iterator<Item = T> {
    let mut streams: Vec<_> = streams.filter_map(|mut stream| Some((Some(stream.next()?), stream))).collect();
    let first =
        streams.iter().enumerate().filter_map(|(index, (head, _))| Some(Reverse((time(head.as_ref()?), index))));
    let mut heads: BinaryHeap<_> = first.collect();
    std::iter::from_fn(move || {
        let mut earliest = heads.peek_mut()?;
        let (head, stream) = &mut streams[earliest.0.1];
        let item = std::mem::replace(head, stream.next());
        match head {
            Some(next) => earliest.0.0 = time(next),
            None => drop(PeekMut::pop(earliest)),
        }
        item
    })
}
