//! One of several equal parts of a plan.

use std::fmt;
use std::str::FromStr;

/// Every `count`th run from `index`, so that each shard has its share of the slow combinations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };
    pub const MAX_COUNT: u32 = 100_000;

    pub fn count(self) -> u32 {
        self.count
    }

    /// Its part of a plan of `runs` runs.
    pub fn runs(self, runs: usize) -> Vec<usize> {
        (self.index as usize..runs).step_by(self.count as usize).collect()
    }

    /// The indexes of the shards, out of `count`, that hold any of `runs`.
    pub fn holding(runs: impl Iterator<Item = usize>, count: u32) -> Vec<u32> {
        let indexes: std::collections::BTreeSet<_> = runs.map(|run| (run % count.max(1) as usize) as u32).collect();
        indexes.into_iter().collect()
    }

    /// Ascending indexes as Slurm writes them: `0-3,7`.
    pub fn list(indexes: &[u32]) -> String {
        let range = |range: &[u32]| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        };
        indexes.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        parse()
            .filter(|shard| shard.index < shard.count && shard.count <= Shard::MAX_COUNT)
            .ok_or("write I/N, with I from 0 to N-1 and N up to 100000, such as 0/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
