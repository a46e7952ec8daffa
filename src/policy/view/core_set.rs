//! Sets of cores. A range of them costs a word per 64 cores, and finding the next costs far less.

use crate::model::Cores;

#[derive(Clone, Debug)]
pub struct CoreSet {
    words: Vec<u64>,
    /// A bit for each word that is not empty.
    summary: Vec<u64>,
    len: u32,
}

impl CoreSet {
    pub fn empty(cores: u32) -> CoreSet {
        let words = cores as usize / 64 + 1;
        CoreSet { words: vec![0; words], summary: vec![0; words / 64 + 1], len: 0 }
    }

    pub fn full(cores: u32) -> CoreSet {
        let mut set = CoreSet::empty(cores);
        set.insert(0..cores);
        set
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// None of `cores` may be in the set.
    #[inline]
    pub fn insert(&mut self, cores: Cores) {
        if cores.end - cores.start == 1 {
            return self.add(cores.start);
        }
        self.len += cores.end - cores.start;
        for_words(cores, |word, mask| {
            debug_assert_eq!(self.words[word] & mask, 0);
            self.words[word] |= mask;
            self.summary[word / 64] |= 1 << (word % 64);
        });
    }

    /// All of `cores` must be in the set.
    #[inline]
    pub fn remove(&mut self, cores: Cores) {
        self.len -= cores.end - cores.start;
        for_words(cores, |word, mask| {
            debug_assert_eq!(self.words[word] & mask, mask);
            self.words[word] &= !mask;
            self.summary[word / 64] &= !(u64::from(self.words[word] == 0) << (word % 64));
        });
    }

    #[inline]
    pub fn add(&mut self, core: u32) {
        self.words[core as usize / 64] |= 1 << (core % 64);
        self.summary[core as usize / 4096] |= 1 << (core / 64 % 64);
        self.len += 1;
    }

    #[inline]
    pub fn take(&mut self, core: u32) {
        let word = &mut self.words[core as usize / 64];
        *word &= !(1 << (core % 64));
        self.summary[core as usize / 4096] &= !(u64::from(*word == 0) << (core / 64 % 64));
        self.len -= 1;
    }

    pub fn contains(&self, core: u32) -> bool {
        self.words[core as usize / 64] >> (core % 64) & 1 == 1
    }

    /// How many of `cores` are members.
    pub fn count(&self, cores: Cores) -> u32 {
        let mut count = 0;
        for_words(cores, |word, mask| count += (self.words[word] & mask).count_ones());
        count
    }

    /// The first run of members among `cores`.
    pub fn first_run(&self, cores: Cores) -> Option<Cores> {
        let from = |word: u32| {
            let skipped = cores.start.saturating_sub(word * 64);
            let bits = self.words[word as usize] >> skipped << skipped;
            (bits != 0).then(|| word * 64 + bits.trailing_zeros())
        };
        let start = (cores.start / 64..cores.end.div_ceil(64)).find_map(from).filter(|&start| start < cores.end)?;
        Some(start..self.gap(start..cores.end))
    }

    /// The runs of members among `cores`.
    pub fn runs(&self, cores: Cores) -> impl Iterator<Item = Cores> {
        let end = cores.end;
        std::iter::successors(self.first_run(cores), move |run| self.first_run(run.end..end))
    }

    /// The first member at or after `core`.
    #[inline]
    pub fn next(&self, core: u32) -> Option<u32> {
        let (word, bit) = (core as usize / 64, core % 64);
        let here = self.words[word] >> bit << bit;
        if here != 0 {
            return Some(word as u32 * 64 + here.trailing_zeros());
        }
        let word = next_bit(&self.summary, word + 1)?;
        Some(word as u32 * 64 + self.words[word].trailing_zeros())
    }

    /// The last member at or before `core`.
    pub fn previous(&self, core: u32) -> Option<u32> {
        let word = core as usize / 64;
        let here = self.words[word] << (63 - core % 64);
        if here != 0 {
            return Some(core - here.leading_zeros());
        }
        let word = self.words[..word].iter().rposition(|&bits| bits != 0)?;
        Some(word as u32 * 64 + self.words[word].ilog2())
    }

    /// The first of `cores` that is not a member, or their end.
    #[inline]
    fn gap(&self, cores: Cores) -> u32 {
        let mut core = cores.start;
        while core < cores.end {
            let members = (self.words[core as usize / 64] >> (core % 64)).trailing_ones();
            if members < 64 - core % 64 {
                return cores.end.min(core + members);
            }
            core += members;
        }
        cores.end
    }

    /// Removes the first run of members, or its first `most`.
    #[inline(always)]
    pub fn take_first(&mut self, most: u32) -> Option<Cores> {
        let group = self.summary.iter().position(|&bits| bits != 0)?;
        let word = group * 64 + self.summary[group].trailing_zeros() as usize;
        let start = word as u32 * 64 + self.words[word].trailing_zeros();
        if most == 1 {
            self.take(start);
            return Some(start..start + 1);
        }
        let run = start..self.gap(start..start + most);
        self.remove(run.clone());
        Some(run)
    }

    /// Appends the lowest `count` members to `found`, or all where there are fewer.
    #[inline]
    pub fn lowest(&self, mut count: u32, found: &mut Vec<Cores>) {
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
fn for_words(cores: Cores, mut visit: impl FnMut(usize, u64)) {
    let mut core = cores.start;
    while core < cores.end {
        let count = (cores.end - core).min(64 - core % 64);
        visit(core as usize / 64, u64::MAX >> (64 - count) << (core % 64));
        core += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn agrees_with_a_list_of_flags() {
        const CORES: u32 = 9000;
        let mut stream = Trial::default().stream(Purpose::Width, 0);
        let (mut set, mut flags) = (CoreSet::empty(CORES), vec![false; CORES as usize]);
        for _ in 0..2000 {
            let [start, length] = [CORES, 700].map(|bound| stream.below(bound.into()) as u32);
            let member = flags[start as usize];
            let run = (start..CORES).take(length as usize + 1).take_while(|&core| flags[core as usize] == member);
            let cores = start..start + run.count() as u32;
            flags[cores.start as usize..cores.end as usize].fill(!member);
            if member {
                set.remove(cores)
            } else {
                set.insert(cores)
            }

            let members = || (0..CORES).filter(|&core| flags[core as usize]);
            let core = stream.below(CORES.into()) as u32;
            assert_eq!(set.len() as usize, members().count());
            assert_eq!(set.next(core), members().find(|&member| member >= core));
            assert_eq!(set.previous(core), members().rfind(|&member| member <= core));
            let some = start.min(core)..start.max(core);
            assert!(set.runs(some.clone()).flatten().eq(members().filter(|member| some.contains(member))));
            assert_eq!(set.count(some.clone()) as usize, members().filter(|member| some.contains(member)).count());
            let mut lowest = Vec::new();
            set.lowest(core, &mut lowest);
            assert!(lowest.into_iter().flatten().eq(members().take(core as usize)));
        }
    }
}
