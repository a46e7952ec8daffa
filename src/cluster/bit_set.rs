//! Sets of cores, or of places in a queue. A range costs a word per 64 members, and finding the next far less.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct BitSet {
    words: Vec<u64>,
    /// A bit for each word that is not empty.
    summary: Vec<u64>,
    len: u32,
}

impl BitSet {
    pub fn empty(size: u32) -> BitSet {
        let words = size as usize / 64 + 1;
        BitSet { words: vec![0; words], summary: vec![0; words / 64 + 1], len: 0 }
    }

    pub fn full(size: u32) -> BitSet {
        let mut set = BitSet::empty(size);
        set.insert(0..size);
        set
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// None of `range` may be in the set.
    #[inline]
    pub fn insert(&mut self, range: Range<u32>) {
        if range.end - range.start == 1 {
            return self.add(range.start);
        }
        self.len += range.end - range.start;
        for_words(range, |word, mask| {
            debug_assert_eq!(self.words[word] & mask, 0);
            self.words[word] |= mask;
            self.summary[word / 64] |= 1 << (word % 64);
        });
    }

    /// All of `range` must be in the set.
    #[inline]
    pub fn remove(&mut self, range: Range<u32>) {
        self.len -= range.end - range.start;
        for_words(range, |word, mask| {
            debug_assert_eq!(self.words[word] & mask, mask);
            self.words[word] &= !mask;
            self.summary[word / 64] &= !(u64::from(self.words[word] == 0) << (word % 64));
        });
    }

    #[inline]
    pub fn add(&mut self, number: u32) {
        self.words[number as usize / 64] |= 1 << (number % 64);
        self.summary[number as usize / 4096] |= 1 << (number / 64 % 64);
        self.len += 1;
    }

    #[inline]
    pub fn take(&mut self, number: u32) {
        let word = &mut self.words[number as usize / 64];
        *word &= !(1 << (number % 64));
        self.summary[number as usize / 4096] &= !(u64::from(*word == 0) << (number / 64 % 64));
        self.len -= 1;
    }

    pub fn contains(&self, number: u32) -> bool {
        self.words[number as usize / 64] >> (number % 64) & 1 == 1
    }

    /// How many of `range` are members.
    pub fn count(&self, range: Range<u32>) -> u32 {
        let mut count = 0;
        for_words(range, |word, mask| count += (self.words[word] & mask).count_ones());
        count
    }

    /// The first run of members among `range`.
    pub fn first_run(&self, range: Range<u32>) -> Option<Range<u32>> {
        let from = |word: u32| {
            let skipped = range.start.saturating_sub(word * 64);
            let bits = self.words[word as usize] >> skipped << skipped;
            (bits != 0).then(|| word * 64 + bits.trailing_zeros())
        };
        let start = (range.start / 64..range.end.div_ceil(64)).find_map(from).filter(|&start| start < range.end)?;
        Some(start..self.gap(start..range.end))
    }

    /// The runs of members among `range`.
    pub fn runs(&self, range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let end = range.end;
        std::iter::successors(self.first_run(range), move |run| self.first_run(run.end..end))
    }

    /// The runs that are also in `other`, cut at the ends of words.
    pub fn common<'s>(&'s self, other: &'s BitSet) -> impl Iterator<Item = Range<u32>> {
        let groups = self.summary.iter().zip(&other.summary).enumerate();
        let words = groups.flat_map(|(group, (ours, theirs))| bit_runs(group, ours & theirs)).flatten();
        words.flat_map(|word| bit_runs(word as usize, self.words[word as usize] & other.words[word as usize]))
    }

    /// The first member at or after `number`.
    #[inline]
    pub fn next(&self, number: u32) -> Option<u32> {
        let word = number as usize / 64;
        let bit = number % 64;
        let here = self.words[word] >> bit << bit;
        if here != 0 {
            return Some(word as u32 * 64 + here.trailing_zeros());
        }
        let word = next_bit(&self.summary, word + 1)?;
        Some(word as u32 * 64 + self.words[word].trailing_zeros())
    }

    /// The members from `from` to the end of its word.
    #[inline]
    pub fn in_word(&self, from: usize) -> impl Iterator<Item = usize> + use<> {
        let mut bits = self.words.get(from / 64).map_or(0, |bits| bits >> (from % 64));
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(from + bit as usize)
        })
    }

    /// The last member at or before `number`.
    pub fn previous(&self, number: u32) -> Option<u32> {
        let word = number as usize / 64;
        let here = self.words[word] << (63 - number % 64);
        if here != 0 {
            return Some(number - here.leading_zeros());
        }
        let word = self.words[..word].iter().rposition(|&bits| bits != 0)?;
        Some(word as u32 * 64 + self.words[word].ilog2())
    }

    /// The first of `range` that is not a member, or their end.
    #[inline]
    fn gap(&self, range: Range<u32>) -> u32 {
        let mut number = range.start;
        while number < range.end {
            let members = (self.words[number as usize / 64] >> (number % 64)).trailing_ones();
            if members < 64 - number % 64 {
                return range.end.min(number + members);
            }
            number += members;
        }
        range.end
    }

    /// Removes the first run of members, or its first `most`.
    #[inline(always)]
    pub fn take_first(&mut self, most: u32) -> Option<Range<u32>> {
        let group = self.summary.iter().position(|&bits| bits != 0)?;
        let word = group * 64 + self.summary[group].trailing_zeros() as usize;
        let start = word as u32 * 64 + self.words[word].trailing_zeros();
        if most == 1 {
            self.take(start);
            return Some(start..start + 1);
        }
        Some(self.take_run(start..start + most))
    }

    #[inline(never)]
    fn take_run(&mut self, range: Range<u32>) -> Range<u32> {
        let run = range.start..self.gap(range);
        self.remove(run.clone());
        run
    }

    /// Appends the lowest `count` members to `found`, or all where there are fewer.
    #[inline]
    pub fn lowest(&self, mut count: u32, found: &mut Vec<Range<u32>>) {
        let mut from = 0;
        while count > 0
            && let Some(start) = self.next(from)
        {
            from = self.gap(start..start + count);
            count -= from - start;
            found.push(start..from);
        }
    }
}

/// The runs of ones in the `word`th word.
fn bit_runs(word: usize, mut bits: u64) -> impl Iterator<Item = Range<u32>> {
    std::iter::from_fn(move || {
        let first = (bits != 0).then(|| bits.trailing_zeros())?;
        let start = word as u32 * 64 + first;
        let count = (bits >> first).trailing_ones();
        bits &= bits.wrapping_add(1 << first);
        Some(start..start + count)
    })
}

#[inline]
fn next_bit(words: &[u64], from: usize) -> Option<usize> {
    let mut word = from / 64;
    let mut bits = words.get(word)? >> (from % 64) << (from % 64);
    while bits == 0 {
        word += 1;
        bits = *words.get(word)?;
    }
    Some(word * 64 + bits.trailing_zeros() as usize)
}

#[inline]
fn for_words(range: Range<u32>, mut visit: impl FnMut(usize, u64)) {
    let mut number = range.start;
    while number < range.end {
        let count = (range.end - number).min(64 - number % 64);
        visit(number as usize / 64, u64::MAX >> (64 - count) << (number % 64));
        number += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn agrees_with_a_list_of_flags() {
        const SIZE: u32 = 9000;
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        let mut set = BitSet::empty(SIZE);
        let mut flags = vec![false; SIZE as usize];
        for _ in 0..2000 {
            let [start, length] = [SIZE, 700].map(|bound| stream.below(bound.into()) as u32);
            let member = flags[start as usize];
            let run = (start..SIZE).take(length as usize + 1).take_while(|&number| flags[number as usize] == member);
            let range = start..start + run.count() as u32;
            flags[range.start as usize..range.end as usize].fill(!member);
            if member {
                set.remove(range)
            } else {
                set.insert(range)
            }

            let members = || (0..SIZE).filter(|&number| flags[number as usize]);
            let number = stream.below(SIZE.into()) as u32;
            assert_eq!(set.len() as usize, members().count());
            assert_eq!(set.next(number), members().find(|&member| member >= number));
            assert_eq!(set.previous(number), members().rfind(|&member| member <= number));
            let some = start.min(number)..start.max(number);
            assert!(set.runs(some.clone()).flatten().eq(members().filter(|member| some.contains(member))));
            assert_eq!(set.count(some.clone()) as usize, members().filter(|member| some.contains(member)).count());
            let mut lowest = Vec::new();
            set.lowest(number, &mut lowest);
            assert!(lowest.into_iter().flatten().eq(members().take(number as usize)));
        }
    }
}
