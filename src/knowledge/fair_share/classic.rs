//! Slurm's classic fair-share factor: a half for each time over that an association has used its share.

use super::tree::ShareTree;

/// By association, from the `totals` of their usage.
pub fn factors(tree: &ShareTree, totals: &[f64], dampening: f64, is_depth_oblivious: bool) -> Vec<f64> {
    let usage = |number: usize| if totals[0] > 0.0 { totals[number] / totals[0] } else { 0.0 };
    // Of the whole machine. The effective usage has a part of the siblings' in it.
    let mut shares = vec![1.0; totals.len()];
    let mut effective = vec![1.0; totals.len()];
    for number in 1..totals.len() {
        let parent = tree.parents[number];
        shares[number] = shares[parent] * tree.shares[number].unwrap_or(1.0);
        effective[number] = match tree.shares[number] {
            _ if parent == 0 => usage(number),
            None => effective[parent],
            Some(part) if !is_depth_oblivious => usage(number) + (effective[parent] - usage(number)) * part,
            Some(part) if part * shares[parent] * effective[parent] * usage(number) == 0.0 => usage(number),
            Some(part) => {
                let siblings = tree.children[parent].iter().filter(|&&sibling| tree.shares[sibling].is_some());
                let among_siblings = usage(number) / part / siblings.map(|&sibling| usage(sibling)).sum::<f64>();
                shares[number] * oblivious_ratio(effective[parent] / shares[parent], among_siblings)
            }
        };
    }
    let factor = |(usage, &share): (&f64, &f64)| if share > 0.0 { libm::exp2(-usage / share / dampening) } else { 0.0 };
    effective.iter().zip(&shares).map(factor).collect()
}

/// Usage over shares, from that ratio for the parent and among the siblings. Where they disagree, the parent's counts for more.
fn oblivious_ratio(of_parent: f64, among_siblings: f64) -> f64 {
    let agree = libm::log(of_parent) * libm::log(among_siblings) >= 0.0;
    let power = if agree { 1.0 } else { 1.0 / (1.0 + libm::pow(5.0 * libm::log(of_parent), 2.0)) };
    of_parent * libm::pow(among_siblings, power)
}
