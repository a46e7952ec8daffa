//! The experiment's TOML as a tree that knows its lines, and the variants that its lists make.

use crate::error::{Error, Result, quoted};
use crate::trace::Source;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::DeValue;

/// The keys whose lists are one value, and are not swept.
const UNSWEPT: [&str; 2] = ["files", "values"];

const MAX_BYTES: usize = 1 << 20;

/// An experiment's text, and where it came from.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// Titles the report, and names the default result folder.
    pub name: String,
    /// TOML, as docs/experiment.md describes it.
    pub text: String,
    /// What the paths in it are relative to.
    pub folder: PathBuf,
    /// For messages; `None` for one made in memory.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    /// Whether it is, or lies inside, an item of a list.
    pub swept: bool,
    pub value: Value,
}

/// Scalars stay text: the same parsers read them, the command line and a table's cells.
#[derive(Clone, Debug)]
pub enum Value {
    Scalar(String),
    /// A list that is one value.
    Several(Vec<String>),
    /// One that is swept.
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Experiment {
    /// Reads the file. A [`Plan`](super::Plan) checks it.
    pub fn open(path: &Path) -> Result<Experiment> {
        Ok(Experiment {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            text: Source::open(path)?.text().into(),
            folder: path.parent().unwrap_or(path).into(),
            file: Some(path.into()),
        })
    }

    /// The experiment that sets each dotted key that has a value, and goes on with `rest`. It is made as text, since
    /// the manifest stores the text, and `verify` must replay just what ran.
    pub(crate) fn of_flags<'a>(
        name: &str,
        settings: impl IntoIterator<Item = (&'a str, Option<toml::Value>)>,
        rest: &str,
    ) -> Experiment {
        let lines: String =
            settings.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect();
        Experiment { name: name.into(), text: lines + rest, folder: "".into(), file: None }
    }

    pub(super) fn blame(&self, line: usize, error: Error) -> Error {
        match &self.file {
            Some(file) if error.place.is_empty() => error.at(file, line),
            _ => error,
        }
    }

    pub(super) fn parse(&self) -> Result<Node> {
        const NOT_A_TRACE: &str =
            "give an experiment file (`gridreplay init` writes one), or pass a trace with --workload";
        if self.text.len() > MAX_BYTES {
            return Err(self.blame(1, Error::new("is over 1 MiB, too large for an experiment", NOT_A_TRACE)));
        }
        let starts: Vec<usize> = self.text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
        let line_of = |offset: usize| 1 + starts.partition_point(|&start| start <= offset);
        let root = toml::de::DeTable::parse(&self.text).map_err(|cause| {
            let line = line_of(cause.span().map_or(0, |span| span.start));
            let shown = quoted(self.text.lines().nth(line - 1).unwrap_or_default().trim());
            let fix = if self.text.contains('=') {
                "write each key once as `key = value`, with text, paths and units in straight quotes: cost = \"60s\""
            } else {
                NOT_A_TRACE
            };
            self.blame(line, Error::new(format!("{shown} is not valid TOML: {}", cause.message()), fix))
        })?;
        self.node(&Spanned::new(root.span(), DeValue::Table(root.into_inner())), false, &line_of)
    }

    fn node(&self, value: &Spanned<DeValue>, swept: bool, line_of: &dyn Fn(usize) -> usize) -> Result<Node> {
        let line = line_of(value.span().start);
        let value = match value.get_ref() {
            DeValue::String(text) => Value::Scalar(text.to_string()),
            DeValue::Integer(number) => Value::Scalar(
                i128::from_str_radix(number.as_str(), number.radix())
                    .map_or_else(|_| number.to_string(), |n| n.to_string()),
            ),
            DeValue::Float(number) => Value::Scalar(number.as_str().into()),
            DeValue::Boolean(flag) => Value::Scalar(flag.to_string()),
            DeValue::Datetime(date) => Value::Scalar(date.to_string()),
            DeValue::Array(items) if items.is_empty() => {
                return Err(self.blame(line, Error::new("the list is empty", "give it a value, or remove the key")));
            }
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| self.node(item, true, line_of)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let entry = |(key, value): (&Spanned<toml::de::DeString>, _)| {
                    let key = key.get_ref().to_lowercase().replace('-', "_");
                    let node = self.node(value, swept, line_of)?;
                    let node = if UNSWEPT.contains(&key.as_str()) { node.joined() } else { node };
                    Ok((key, node))
                };
                Value::Table(entries.into_iter().map(entry).collect::<Result<_>>()?)
            }
        };
        Ok(Node { line, swept, value })
    }
}

impl Node {
    /// A list of scalars as one value. A list of such lists is still an axis.
    fn joined(self) -> Node {
        let Value::List(items) = self.value else { return self };
        let texts: Option<Vec<String>> = items
            .iter()
            .map(|item| if let Value::Scalar(text) = &item.value { Some(text.clone()) } else { None })
            .collect();
        let value = texts.map(Value::Several);
        Node { value: value.unwrap_or_else(|| Value::List(items.into_iter().map(Node::joined).collect())), ..self }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The node under the dotted `name`, or else the innermost table on the way to it.
    pub(crate) fn nearest(&self, name: &str) -> &Node {
        let (key, rest) = name.split_once('.').unwrap_or((name, ""));
        self.get(key).map_or(self, |node| if rest.is_empty() { node } else { node.nearest(rest) })
    }

    /// The table under `key`, or an empty one.
    pub(crate) fn section(&self, key: &str) -> Node {
        self.get(key).cloned().unwrap_or(Node { line: self.line, swept: false, value: Value::Table(Vec::new()) })
    }

    pub(crate) fn entries(&self) -> &[(String, Node)] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    /// How many [`variants`](Self::variants) there are, without making them.
    pub(crate) fn count(&self) -> u64 {
        match &self.value {
            Value::Scalar(_) | Value::Several(_) => 1,
            Value::List(items) => items.iter().map(Node::count).fold(0, u64::saturating_add),
            Value::Table(entries) => entries.iter().map(|(_, node)| node.count()).fold(1, u64::saturating_mul),
        }
    }

    /// Every way to choose one item from each list. Earlier keys vary more slowly.
    pub(crate) fn variants(&self) -> Vec<Node> {
        match &self.value {
            Value::Scalar(_) | Value::Several(_) => vec![self.clone()],
            Value::List(items) => items.iter().flat_map(Node::variants).collect(),
            Value::Table(entries) => {
                let tables = entries.iter().fold(vec![Vec::new()], |tables, (key, node)| {
                    let variants = node.variants();
                    let extended = |table: &Vec<(String, Node)>, variant: &Node| {
                        [&table[..], &[(key.clone(), variant.clone())]].concat()
                    };
                    tables
                        .iter()
                        .flat_map(|table| variants.iter().map(move |variant| extended(table, variant)))
                        .collect()
                });
                tables.into_iter().map(|table| Node { value: Value::Table(table), ..*self }).collect()
            }
        }
    }

    /// Refuses a key that is not `known`, or that stands twice in different letter case.
    /// `within` says where: `in [platform]`.
    pub(crate) fn check_keys(&self, experiment: &Experiment, within: &str, known: &[&str]) -> Result<()> {
        for (index, (key, node)) in self.entries().iter().enumerate() {
            if !known.contains(&key.as_str()) {
                let mut error = Error::unknown("key", key, within, known);
                if ["seed", "trials", "stop_early", "rank_by", "warmup", "site"].contains(&key.as_str()) {
                    error.fix = "move it to the top of the file, above the first [section]".into();
                }
                return Err(experiment.blame(node.line, error));
            }
            if self.entries()[..index].iter().any(|(earlier, _)| earlier == key) {
                return Err(experiment.blame(node.line, Error::new(format!("`{key}` is set twice"), "remove one")));
            }
        }
        Ok(())
    }
}

/// `platform.nodes`. Either part may be empty.
pub fn dotted(table: &str, key: &str) -> String {
    if table.is_empty() || key.is_empty() { format!("{table}{key}") } else { format!("{table}.{key}") }
}

/// Where the keys of the table at `path` are: `in [platform]`.
pub fn heading(path: &str) -> String {
    if path.is_empty() { "at the top level".into() } else { format!("in [{path}]") }
}
