//! Slurm's lists of nodes: `cpn-[01-03,07],gpu1`.

use crate::error::{Error, Result, quoted};
use crate::model::Platform;
use crate::text::grouped;

/// As for any host name.
const LONGEST_NAME: usize = 255;

/// A list as it was written. A few characters can stand for billions of names, so it is measured before it is expanded.
pub struct HostList<'a>(Vec<Pattern<'a>>);

/// `r[1-2]n[1,3]-ib`: each bracket with the text before it, and then the text after the last.
struct Pattern<'a> {
    brackets: Vec<(&'a str, Vec<Numbers>)>,
    ending: &'a str,
}

/// `08-10`, whose numbers keep their leading zeros.
#[derive(Clone, Copy)]
struct Numbers {
    first: u64,
    last: u64,
    digits: usize,
}

impl<'a> HostList<'a> {
    /// `None` if the list is malformed.
    pub fn parse(list: &'a str) -> Option<HostList<'a>> {
        let mut depth = 0;
        let between_items = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0 && (c == ',' || c == ' ')
        };
        list.split(between_items)
            .filter(|item| !item.is_empty())
            .map(Pattern::parse)
            .collect::<Option<_>>()
            .map(HostList)
    }

    /// A name with brackets that are no ranges is just a name.
    pub fn parse_or_name(list: &'a str) -> HostList<'a> {
        HostList::parse(list).unwrap_or_else(|| HostList(vec![Pattern { brackets: Vec::new(), ending: list }]))
    }

    /// How many names it stands for.
    pub fn count(&self) -> u64 {
        self.0.iter().map(Pattern::count).fold(0, u64::saturating_add)
    }

    /// Refuses more nodes than a platform may have, and names longer than a host's can be.
    pub fn check(&self) -> Result<()> {
        if self.count() > Platform::MAX_NODES.into() {
            return Err(too_many_nodes());
        }
        match self.0.iter().find(|pattern| pattern.longest_name() > LONGEST_NAME) {
            Some(pattern) => {
                let start = quoted(pattern.brackets.first().map_or(pattern.ending, |(before, _)| before));
                Err(Error::new(
                    format!("the node name that begins {start} is longer than the limit of {LONGEST_NAME} characters"),
                    "correct the list of nodes",
                ))
            }
            None => Ok(()),
        }
    }

    /// In order. The list must have passed its [`check`](Self::check).
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(Pattern::names)
    }
}

pub fn too_many_nodes() -> Error {
    Error::new(
        format!("names more than the limit of {} nodes", grouped(Platform::MAX_NODES)),
        "correct the lists of nodes",
    )
}

impl<'a> Pattern<'a> {
    fn parse(mut item: &'a str) -> Option<Pattern<'a>> {
        let mut brackets = Vec::new();
        while let Some((before, rest)) = item.split_once('[') {
            let (ranges, after) = rest.split_once(']')?;
            brackets.push((before, ranges.split(',').map(Numbers::parse).collect::<Option<_>>()?));
            item = after;
        }
        Some(Pattern { brackets, ending: item })
    }

    fn count(&self) -> u64 {
        let count = |ranges: &[Numbers]| ranges.iter().map(|range| range.count()).fold(0, u64::saturating_add);
        self.brackets.iter().map(|(_, ranges)| count(ranges)).fold(1, u64::saturating_mul)
    }

    fn longest_name(&self) -> usize {
        let widest = |ranges: &[Numbers]| ranges.iter().map(|range| range.widest()).max().unwrap_or(0);
        self.brackets.iter().map(|(before, ranges)| before.len() + widest(ranges)).sum::<usize>() + self.ending.len()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let mut names = vec![String::new()];
        for (before, ranges) in &self.brackets {
            let numbers =
                || ranges.iter().flat_map(|range| (range.first..=range.last).map(|number| (number, range.digits)));
            let extended = |name| numbers().map(move |(number, digits)| format!("{name}{before}{number:0digits$}"));
            names = names.iter().flat_map(extended).collect();
        }
        names.into_iter().map(|name| name + self.ending)
    }
}

impl Numbers {
    fn parse(range: &str) -> Option<Numbers> {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        // A number too large to hold still makes a range, for the limit to refuse.
        let number = |text: &str| match text.parse::<u64>() {
            Err(cause) if *cause.kind() == std::num::IntErrorKind::PosOverflow => Some(u64::MAX),
            number => number.ok(),
        };
        Some(Numbers { first: number(first)?, last: number(last)?, digits: first.len() })
            .filter(|numbers| numbers.first <= numbers.last && numbers.first < u64::MAX)
    }

    fn count(self) -> u64 {
        (self.last - self.first).saturating_add(1)
    }

    fn widest(self) -> usize {
        self.digits.max(1 + self.last.max(1).ilog10() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_as_scontrol_shows_them() {
        let expand = |list| HostList::parse(list).unwrap().names().collect::<Vec<_>>();
        assert_eq!(expand("n[08-10,7],gpu1"), ["n08", "n09", "n10", "n7", "gpu1"]);
        assert_eq!(expand("r[1-2]n[1,3]-ib"), ["r1n1-ib", "r1n3-ib", "r2n1-ib", "r2n3-ib"]);
        for broken in ["n[1-", "n[3-1]", "n[a]"] {
            assert!(HostList::parse(broken).is_none(), "{broken}");
        }
    }

    #[test]
    fn lists_are_measured_without_expanding_them() {
        assert_eq!(HostList::parse("r[1-9999]n[1-9999,0],x").unwrap().count(), 99_990_001);
        for huge in
            ["n[1-2000001]", "n[0-99999999999999999999999]", &"[1-9]".repeat(40), &format!("{}[9-10]", "n".repeat(254))]
        {
            assert!(HostList::parse(huge).unwrap().check().is_err(), "{huge}");
        }
    }
}
