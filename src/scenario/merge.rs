//! Many sorted streams of outages as one.

use crate::model::Outage;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

pub fn by_start(streams: impl Iterator<Item = impl Iterator<Item = Outage>>) -> impl Iterator<Item = Outage> {
    let mut streams: Vec<_> = streams.collect();
    let first = streams.iter_mut().enumerate().filter_map(|(index, stream)| Some(Reverse((stream.next()?, index))));
    let mut heads: BinaryHeap<_> = first.collect();
    std::iter::from_fn(move || {
        let mut head = heads.peek_mut()?;
        let Reverse((outage, index)) = *head;
        match streams[index].next() {
            Some(next) => *head = Reverse((next, index)),
            None => drop(PeekMut::pop(head)),
        }
        Some(outage)
    })
}
