//! What a job asks for beside its cores, where it may run, and for whom.

use super::Platform;
use std::collections::BTreeSet;

/// The default asks for nothing, and lets the job run anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    /// On all its nodes together.
    pub gpus: u32,
    /// Bytes, on all its nodes together.
    pub memory: u64,
    /// Whether no other job may share its nodes.
    pub exclusive: bool,
    /// Names, separated by commas. It may use the nodes of any of them.
    pub partition: String,
    /// The features that its nodes must have, such as `intel&(a100|h100)`.
    pub constraint: String,
    /// Who submitted it.
    pub user: String,
    /// What it is charged to.
    pub account: String,
    /// Its quality of service.
    pub qos: String,
    /// The name of the reservation that it runs in.
    pub reservation: String,
}

impl Request {
    /// Those of its partitions that `platform` has, in order and with commas between. With none it may run in any.
    pub fn partitions_on(&self, platform: &Platform) -> String {
        let find = |name: &str| {
            let exact = platform.partitions.get_key_value(name).map(|(known, _)| known);
            exact.or_else(|| platform.partitions.keys().find(|known| known.eq_ignore_ascii_case(name)))
        };
        let known = self.partition.split(',').filter_map(|name| find(name.trim())).map(String::as_str);
        Vec::from_iter(BTreeSet::from_iter(known)).join(",")
    }

    /// Whether a node that `has` certain features meets the constraint.
    ///
    /// As in Slurm, `&` and `,` are "and", `|` is "or", and they are taken from left to right. A constraint that
    /// counts nodes, such as `[a*2&b*4]`, is met by a node with any of its features.
    pub fn is_met(&self, has: impl Fn(&str) -> bool) -> bool {
        const MARKS: [char; 7] = ['&', ',', '|', '(', ')', '[', ']'];
        let counts_nodes = self.constraint.contains('*');
        // What the open group comes to so far, and whether the next term is joined to it by "or".
        let mut group = (true, false);
        let mut outer_groups = Vec::new();
        let join =
            |(so_far, is_or): (bool, bool), term: bool| (if is_or { so_far || term } else { so_far && term }, false);
        for piece in self.constraint.split_inclusive(MARKS) {
            let feature = piece.trim_end_matches(MARKS).split('*').next().unwrap_or_default().trim();
            if !feature.is_empty() {
                group = join(group, has(feature));
            }
            match piece.chars().next_back() {
                Some('&' | ',') => group.1 = counts_nodes,
                Some('|') => group.1 = true,
                Some('(' | '[') => outer_groups.push(std::mem::replace(&mut group, (true, false))),
                Some(')' | ']') => group = outer_groups.pop().map_or(group, |outer| join(outer, group.0)),
                _ => {}
            }
        }
        outer_groups.into_iter().rfold(group, |inner, outer| join(outer, inner.0)).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_is_read_from_left_to_right() {
        let is_met = |constraint: &str| {
            Request { constraint: constraint.into(), ..Request::default() }.is_met(|name| ["a", "b"].contains(&name))
        };
        for met in ["", "a", "a&b", "a, b", "x|b", "x&y|a", "a&(x|b)", "[x|a]", "[x*2&a*4]"] {
            assert!(is_met(met), "{met}");
        }
        for unmet in ["x", "a&x", "a|b&x", "x&(a|b)", "(a&x)|(y&b)", "[x*2&y*1]", "(a&x"] {
            assert!(!is_met(unmet), "{unmet}");
        }
    }
}
