//! The cores that running attempts free, by when.

use crate::model::Time;

/// Sorted chunks, the latest times first: attempts mostly end from the back of the last one, and
/// walking them is as quick as walking an array.
#[derive(Default)]
pub struct Forecast {
    chunks: Vec<Vec<(Time, u32)>>,
}

const CHUNK: usize = 128;

impl Forecast {
    /// Soonest first.
    pub fn iter(&self) -> impl Iterator<Item = (Time, u32)> {
        self.chunks.iter().rev().flat_map(|chunk| chunk.iter().rev().copied())
    }

    #[inline(never)]
    pub fn add(&mut self, due: Time, cores: u32) {
        if self.chunks.is_empty() {
            self.chunks.push(Vec::new());
        }
        let (index, position) = self.find(due);
        let chunk = &mut self.chunks[index];
        match chunk.get_mut(position) {
            Some((time, known)) if *time == due => *known += cores,
            _ => chunk.insert(position, (due, cores)),
        }
        if chunk.len() > CHUNK {
            let sooner = chunk.split_off(CHUNK / 2);
            self.chunks.insert(index + 1, sooner);
        }
    }

    /// They must have been added.
    #[inline(never)]
    pub fn remove(&mut self, due: Time, cores: u32) {
        let (index, position) = self.find(due);
        let chunk = &mut self.chunks[index];
        chunk[position].1 -= cores;
        if chunk[position].1 == 0 {
            chunk.remove(position);
        }
        if chunk.is_empty() && self.chunks.len() > 1 {
            self.chunks.remove(index);
        }
    }

    /// The chunk and the position at which `due` stands or belongs.
    #[inline]
    fn find(&self, due: Time) -> (usize, usize) {
        let index = self.chunks[..self.chunks.len() - 1].partition_point(|chunk| chunk[chunk.len() - 1].0 > due);
        (index, self.chunks[index].partition_point(|&(time, _)| time > due))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};
    use std::collections::BTreeMap;

    #[test]
    fn agrees_with_a_map() {
        let mut forecast = Forecast::default();
        let mut held = Vec::new();
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        for step in 0..6000 {
            // It grows to several chunks, and then empties.
            if held.is_empty() || stream.below(6000) > step {
                held.push((Time::from_micros(stream.below(3000) as i64), 1 + stream.below(4) as u32));
                forecast.add(held[held.len() - 1].0, held[held.len() - 1].1);
            } else {
                let (due, cores) = held.swap_remove(stream.below(held.len() as u64) as usize);
                forecast.remove(due, cores);
            }
            if step % 20 == 0 {
                let mut expected = BTreeMap::new();
                held.iter().for_each(|&(due, cores)| *expected.entry(due).or_insert(0) += cores);
                assert!(forecast.iter().eq(expected));
            }
        }
    }
}
