//! What an experiment read and assumed, in words.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Platform,
    Slurm,
    Workload,
    Offered,
    Failures,
    Playback,
    Rate,
    Load,
    Energy,
    Assumed,
    Note,
    Skipped,
    Caution,
}

/// Each distinct line once, by topic.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Each line, and how many came before it.
    lines: BTreeMap<(Topic, String), usize>,
}

impl Notes {
    pub fn add(&mut self, topic: Topic, line: String) {
        let count = self.lines.len();
        self.lines.entry((topic, line)).or_insert(count);
    }

    pub fn extend(&mut self, topic: Topic, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.add(topic, line));
    }

    /// Takes back the lines that `begin` so.
    pub fn forget(&mut self, begin: &str) {
        self.lines.retain(|(_, line), _| !line.starts_with(begin));
    }

    /// By topic, then in the order of adding.
    pub fn lines(&self) -> Vec<(Topic, &str)> {
        let mut lines: Vec<_> = self.lines.iter().collect();
        lines.sort_by_key(|&((topic, _), count)| (topic, count));
        lines.into_iter().map(|((topic, line), _)| (*topic, line.as_str())).collect()
    }
}
