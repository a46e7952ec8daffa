//! How a job's cores are divided among the nodes that have room for them.

use super::{Shape, Share, Shares};
use std::cmp::Reverse;

/// Spreads `shape` over some of the nodes that have these `usable` cores: evenly, if it can.
pub fn spread(shape: &Shape, usable: impl Iterator<Item = Share> + Clone) -> Option<Shares> {
    evenly(shape, usable.clone()).or_else(|| unevenly(shape, usable))
}

/// Takes the first nodes that each have room for an even share of the cores still needed.
/// A job that states no number of nodes takes every usable core of each.
#[inline]
pub(super) fn evenly(shape: &Shape, usable: impl Iterator<Item = Share>) -> Option<Shares> {
    let mut shares = Shares::new();
    let mut left = shape.cores;
    for (node, cores) in usable.filter(|&(_, cores)| cores > 0) {
        let share = if shape.nodes == 0 { left.min(cores) } else { left.div_ceil(shape.nodes - shares.len() as u32) };
        if share <= cores {
            shares.push((node, share));
            left -= share;
        }
        if left == 0 {
            return Some(shares);
        }
    }
    None
}

/// Takes the nodes that have the most usable cores.
pub(super) fn unevenly(shape: &Shape, usable: impl Iterator<Item = Share>) -> Option<Shares> {
    let mut shares: Shares = usable.filter(|&(_, cores)| cores > 0).collect();
    if shares.len() < shape.nodes as usize {
        return None;
    }
    shares.sort_by_key(|&(_, cores)| Reverse(cores));
    shares.truncate(shape.nodes as usize);
    let mut left = shape.cores;
    // From the one with the least, so that the others make up for it.
    for (index, (_, cores)) in shares.iter_mut().enumerate().rev() {
        *cores = (left / (index as u32 + 1)).min(*cores);
        left -= *cores;
    }
    (left == 0).then_some(shares)
}
