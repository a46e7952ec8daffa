//! Slurm's lists of nodes: `cpn-[01-03,07],gpu1`.

use crate::model::Platform;

/// `None` if the list is malformed, or names more nodes than a platform may have.
pub fn expand(list: &str) -> Option<Vec<String>> {
    let (mut all, mut depth) = (Vec::new(), 0);
    let between_items = |c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0 && (c == ',' || c == ' ')
    };
    for mut item in list.split(between_items).filter(|item| !item.is_empty()) {
        let mut names = vec![String::new()];
        while let Some((before, rest)) = item.split_once('[') {
            let (ranges, after) = rest.split_once(']')?;
            let numbers = numbers(ranges, (Platform::MAX_NODES as usize - all.len()) / names.len())?;
            names = names
                .iter()
                .flat_map(|name| numbers.iter().map(move |number| format!("{name}{before}{number}")))
                .collect();
            item = after;
        }
        all.extend(names.into_iter().map(|name| name + item));
        (all.len() < Platform::MAX_NODES as usize).then_some(())?;
    }
    Some(all)
}

/// `01-03,07`, keeping the leading zeros, unless there are over `most`.
fn numbers(ranges: &str, most: usize) -> Option<Vec<String>> {
    let mut numbers = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (from, to, width): (usize, usize, _) = (first.parse().ok()?, last.parse().ok()?, first.len().min(20));
        (to.checked_sub(from)? < most.checked_sub(numbers.len())?).then_some(())?;
        numbers.extend((from..=to).map(|number| format!("{number:0width$}")));
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_as_scontrol_shows_them() {
        assert_eq!(expand("n[08-10,7],gpu1").unwrap(), ["n08", "n09", "n10", "n7", "gpu1"]);
        assert_eq!(expand("r[1-2]n[1,3]-ib").unwrap(), ["r1n1-ib", "r1n3-ib", "r2n1-ib", "r2n3-ib"]);
        for broken in ["n[1-", "n[3-1]", "n[a]", "n[1-99999999999]", "n[1-9999][1-9999]"] {
            assert_eq!(expand(broken), None, "{broken}");
        }
    }
}
