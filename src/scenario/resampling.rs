//! How one failure log gives many trials.
//!
//! The log is cut into blocks of equal length. Each trial after the first draws as many, with replacement: a log
//! that the machine might as well have written. How results vary with the blocks drawn shows how much they owe
//! to the luck of the one log that we have.

use crate::model::{Cause, NodeId, Outage, Purpose, Time, Trial};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// Enough to measure their spread by, and each long enough to keep a bad spell in one piece.
pub const BLOCKS: usize = 20;

/// The blocks of a trial's log, in order.
pub fn draw_blocks(trial: Trial) -> [usize; BLOCKS] {
    let mut stream = trial.stream(Purpose::Resampling, 0);
    std::array::from_fn(|_| stream.below(BLOCKS as u64) as usize)
}

/// The part of `window` that is block number `block`.
pub fn block_span(window: &Range<Time>, block: usize) -> Range<Time> {
    let length = i128::from((window.end - window.start).micros());
    let edge = |block: usize| window.start + Time::from_micros((length * block as i128 / BLOCKS as i128) as i64);
    edge(block)..edge(block + 1)
}

/// The blocks that one layer plays for ever, from `earlier` blocks before the one in which the run starts.
///
/// A run that outlasts the trial's log meets the same blocks again, in a new order each time. In the same order,
/// a job that just misses a quiet spell would miss it for ever.
pub fn play_order(trial: Trial, layer: u32, earlier: usize) -> impl Iterator<Item = usize> {
    let blocks = draw_blocks(trial);
    let first = starting_place(layer) + BLOCKS - earlier % BLOCKS;
    let first_round = blocks.into_iter().cycle().skip(first % BLOCKS).take(earlier + BLOCKS);
    let mut stream = trial.stream(Purpose::Resampling, 1 + layer);
    let shuffled = std::iter::repeat_with(move || stream.choose(BLOCKS as u32, BLOCKS as u32));
    first_round.chain(shuffled.flatten().map(move |place| blocks[place as usize]))
}

/// The place in a trial's log at which a run starts, for one of the layers that cover a large platform.
/// The first block comes before every start, for the outages that are then in progress.
fn starting_place(layer: u32) -> usize {
    1 + layer as usize
}

/// What statistics need to know of a resampled log.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct LogBlocks {
    pub length_us: i64,
    /// How many times over the log is laid on the platform.
    pub layers: u32,
    pub blocks: [BlockTotals; BLOCKS],
    /// See [`spell_variance`].
    pub spell_variance: u64,
}

impl LogBlocks {
    /// The whole log's length.
    pub fn seconds(&self) -> f64 {
        Time::from_micros(self.length_us).secs() * BLOCKS as f64
    }

    /// How many of a trial's blocks, from its first, a run of this many seconds can meet.
    pub fn met(&self, makespan: f64) -> usize {
        let lasts = (makespan / Time::from_micros(self.length_us).secs()).ceil() as usize;
        starting_place(self.layers).saturating_add(lasts).min(BLOCKS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Default, Deserialize, Serialize)]
pub struct BlockTotals {
    /// Outages that interrupt jobs.
    pub failures: u64,
    /// The same, with a burst counted once.
    pub incidents: u64,
    /// Over all nodes and causes.
    pub down_s: u64,
}

impl BlockTotals {
    /// A failure this soon after another belongs to its incident.
    pub const BURST: Time = Time::MINUTE;

    /// `outages` are sorted by start, and count up to `end`.
    pub fn of<'a>(outages: impl Iterator<Item = &'a Outage>, end: Time) -> BlockTotals {
        let mut totals = BlockTotals::default();
        let mut last_failure = None;
        for outage in outages {
            let length = outage.end.min(end) - outage.start;
            totals.down_s = totals.down_s.saturating_add(length.secs() as u64);
            if outage.cause != Cause::Drain {
                totals.failures += 1;
                totals.incidents += u64::from(last_failure.is_none_or(|last| outage.start > last + Self::BURST));
                last_failure = Some(outage.start);
            }
        }
        totals
    }
}

/// What nodes' bad spells add to the variance of a log's count of failures, where they run on into further blocks.
/// Drawing blocks one by one cannot show that. `failures` gives each one's node and block.
///
/// It is twice the excess of pairs of failures of one node that lie a few blocks apart, over what the pairs
/// further apart lead one to expect. A node that is bad throughout has no such excess.
pub fn spell_variance(failures: impl Iterator<Item = (NodeId, usize)>) -> u64 {
    const NEAR: usize = 3;
    let mut nodes = BTreeMap::<NodeId, [f64; BLOCKS]>::new();
    for (node, block) in failures {
        nodes.entry(node).or_default()[block] += 1.0;
    }
    let pairs = |counts: &[f64; BLOCKS], gaps: Range<usize>| -> f64 {
        gaps.flat_map(|gap| counts.iter().zip(&counts[gap..])).map(|(first, second)| first * second).sum()
    };
    let near: f64 = nodes.values().map(|counts| pairs(counts, 1..NEAR + 1)).sum();
    let far: f64 = nodes.values().map(|counts| pairs(counts, NEAR + 1..BLOCKS)).sum();
    let near_per_far = pairs(&[1.0; BLOCKS], 1..NEAR + 1) / pairs(&[1.0; BLOCKS], NEAR + 1..BLOCKS);
    let expected = far * near_per_far;
    // An excess within one standard deviation is put down to chance.
    let chance = (expected * (1.0 + near_per_far)).sqrt();
    (2.0 * (near - expected - chance)).max(0.0) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_spell_adds_variance_and_a_bad_node_does_not() {
        let spell = [4, 4, 4, 5, 5].map(|block| (NodeId(0), block));
        assert_eq!(spell_variance(spell.into_iter()), 2 * 3 * 2);
        assert_eq!(spell_variance((0..BLOCKS).map(|block| (NodeId(0), block))), 0);
        assert_eq!(spell_variance([(NodeId(0), 4), (NodeId(1), 5)].into_iter()), 0);
    }
}
