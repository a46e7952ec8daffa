//! `slurm.conf`, and the same settings as `scontrol show` prints them.

use super::entry::{Entry, Pair};
use crate::error::{Error, Result, quoted};
use crate::text::same_name;
use crate::trace::Source;
use std::path::{Path, PathBuf};

/// Slurm has no limit, but a file that includes itself must end somewhere.
const MAX_INCLUDES: usize = 1000;

#[derive(Clone, Default)]
pub struct Conf {
    pub settings: Entry,
    /// Each with what the `DEFAULT` lines above it say.
    pub nodes: Vec<Entry>,
    pub node_sets: Vec<Entry>,
    pub partitions: Vec<Entry>,
    node_defaults: Entry,
    partition_defaults: Entry,
}

impl Conf {
    /// Reads a `slurm.conf`. Gives the files that it includes, which have been read too.
    pub fn read(&mut self, source: &Source) -> Result<Vec<Source>> {
        let mut included = Vec::new();
        // The lines still to be read, the next one last.
        let mut lines = logical_lines(source);
        while let Some(Line { text, path, number }) = lines.pop() {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
            if word.eq_ignore_ascii_case("include") {
                if included.len() == MAX_INCLUDES {
                    return Err(
                        Error::new("the files include each other without end", "remove an Include").at(&path, number)
                    );
                }
                let file = Source::open(&self.included(rest.trim(), &path).map_err(|error| error.at(&path, number))?)?;
                lines.extend(logical_lines(&file));
                included.push(file);
            } else if text.contains('=') {
                self.add(pairs(&text, &path, number));
            } else {
                let problem = format!("{} is no setting", quoted(&text));
                return Err(Error::new(problem, "write Key=value, or begin a comment with #").at(&path, number));
            }
        }
        Ok(included)
    }

    /// Reads what `scontrol show config`, `show node` or `show partition` printed, with or without `--oneliner`.
    pub fn read_shown(&mut self, source: &Source) {
        let mut records: Vec<Vec<Pair>> = Vec::new();
        for (number, line) in (1..).zip(source.text().lines()).filter(|(_, line)| line.contains('=')) {
            match records.last_mut().filter(|_| line.starts_with(char::is_whitespace)) {
                Some(record) => record.extend(pairs(line, &source.path, number)),
                None => records.push(pairs(line, &source.path, number)),
            }
        }
        // From a node's reason on, its record is text that somebody typed.
        let is_setting = |pair: &Pair| !["Reason", "Comment", "Extra"].contains(&pair.key.as_str());
        records.into_iter().for_each(|record| self.add(record.into_iter().take_while(is_setting).collect()));
    }

    /// Refuses the file at `path` unless some node has been defined.
    pub fn check_nodes(&self, path: &Path) -> Result<()> {
        match self.nodes.is_empty() {
            true => Err(Error::new("defines no node", "give a file with NodeName lines").within(path)),
            false => Ok(()),
        }
    }

    fn add(&mut self, pairs: Vec<Pair>) {
        let Some(first) = pairs.first() else { return };
        let is_default = first.text.eq_ignore_ascii_case("default");
        let (list, defaults) = match first.key.to_lowercase().as_str() {
            "nodename" => (&mut self.nodes, &mut self.node_defaults),
            "partitionname" => (&mut self.partitions, &mut self.partition_defaults),
            "nodeset" => (&mut self.node_sets, &mut Entry::default()),
            "downnodes" | "frontendname" => return,
            _ => return pairs.into_iter().for_each(|pair| self.settings.set(pair)),
        };
        let mut entry = defaults.clone();
        pairs.into_iter().for_each(|pair| entry.set(pair));
        if is_default { *defaults = entry } else { list.push(entry) }
    }

    /// A copy of a site's files has an included one beside the others, wherever the site keeps it.
    fn included(&self, name: &str, from: &Path) -> Result<PathBuf> {
        let name = PathBuf::from(name.trim_matches('"').replace("%c", self.settings.peek_text(&["ClusterName"])));
        let beside = from.with_file_name(name.file_name().unwrap_or_default());
        let as_written = from.parent().unwrap_or(from).join(&name);
        let places = if name.is_absolute() { [beside, as_written] } else { [as_written, beside] };
        let missing =
            || Error::new(format!("there is no file {}", name.display()), "copy it into the folder of slurm.conf");
        places.into_iter().find(|path| path.is_file()).ok_or_else(missing)
    }
}

/// Whether `text` has a line that defines nodes.
pub fn defines_nodes(text: &str) -> bool {
    text.lines().any(|line| line.split_once('=').is_some_and(|(key, _)| same_name(key, "NodeName")))
}

/// With no comment, and with the lines that a backslash joins to it.
struct Line {
    text: String,
    path: PathBuf,
    number: usize,
}

/// Those that are not empty, the first one last.
fn logical_lines(source: &Source) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut goes_on = false;
    for (number, line) in (1..).zip(source.text().lines()) {
        let comment = line.match_indices('#').find(|&(at, _)| !line[..at].ends_with('\\'));
        let text = line[..comment.map_or(line.len(), |(at, _)| at)].trim_end();
        match lines.last_mut().filter(|_| goes_on) {
            Some(last) => last.text += text.trim_end_matches('\\'),
            None => lines.push(Line {
                text: text.trim_start().trim_end_matches('\\').into(),
                path: source.path.clone(),
                number,
            }),
        }
        goes_on = text.ends_with('\\');
    }
    lines.into_iter().filter(|line| !line.text.trim().is_empty()).rev().collect()
}

/// A value may be in quotes, have spaces round its `=`, or run on, as `30 sec` does.
fn pairs(line: &str, path: &Path, number: usize) -> Vec<Pair> {
    let mut is_quoted = false;
    let is_gap = |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    let mut words = line.split(is_gap).filter(|word| !word.is_empty()).peekable();
    let mut pairs: Vec<Pair> = Vec::new();
    while let Some(word) = words.next() {
        let (key, text) =
            match (word.split_once('='), words.next_if(|next| !word.contains('=') && next.starts_with('='))) {
                (_, Some("=")) => (word, words.next().unwrap_or_default()),
                (_, Some(rest)) => (word, &rest[1..]),
                (Some(pair), None) => pair,
                (None, None) => {
                    pairs.last_mut().into_iter().for_each(|last| last.text += &format!(" {}", word.trim_matches('"')));
                    continue;
                }
            };
        let place = format!("{}:{number}", path.display());
        pairs.push(Pair { key: key.into(), text: text.trim_matches('"').into(), place, is_what_if: false });
    }
    pairs
}
