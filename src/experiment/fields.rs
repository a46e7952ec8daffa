//! Reads one table of the experiment, and records each setting as it was resolved.

use super::document::{Experiment, JOINER, Node, Value};
use super::inputs::relative;
use crate::error::{Error, Result};
use crate::model::Time;
use crate::text::{Parsed, units};
use std::fmt;
use std::path::{Path, PathBuf};

/// A setting's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Whole(u64),
    Number(f64),
    Span(Time),
    Flag(bool),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    /// `platform.nodes`
    pub key: String,
    pub value: Cell,
    pub swept: bool,
    /// Whether it is a default.
    pub assumed: bool,
}

pub struct Fields<'a> {
    experiment: &'a Experiment,
    /// `platform`, or empty for the top level.
    path: String,
    node: &'a Node,
    read: Vec<&'static str>,
    resolved: &'a mut Vec<Resolved>,
}

impl<'a> Fields<'a> {
    pub fn new(
        experiment: &'a Experiment,
        path: &str,
        node: &'a Node,
        known: &[&str],
        resolved: &'a mut Vec<Resolved>,
    ) -> Result<Self> {
        if let Value::Scalar(text) = &node.value {
            let expected = format!("a [{path}] section, with keys among {}", known.join(", "));
            return Err(experiment.blame(node.line, Error::value(&format!("`{path}`"), text, &expected)));
        }
        let within = if path.is_empty() { "at the top level".into() } else { format!("in [{path}]") };
        node.check_keys(experiment, &within, known)?;
        Ok(Fields { experiment, path: path.into(), node, read: Vec::new(), resolved })
    }

    pub fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    pub fn has_table(&self, key: &str) -> bool {
        self.node.get(key).is_some_and(|node| matches!(node.value, Value::Table(_)))
    }

    pub fn get<T: Clone + Into<Cell>>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Result<Option<T>> {
        let Some(node) = self.node.get(key) else { return Ok(None) };
        let name = format!("`{}`", self.key(key));
        let Value::Scalar(text) = &node.value else {
            return Err(self
                .blame(key, Error::new(format!("{name} takes a single value"), "remove the list or table round it")));
        };
        let value = parse(text).map_err(|expected| self.blame(key, Error::value(&name, text, &expected)))?;
        self.record(key, value.clone().into(), node.swept, false);
        Ok(Some(value))
    }

    pub fn or<T: Clone + Into<Cell>>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Parsed<T>,
        default: T,
    ) -> Result<T> {
        Ok(self.get(key, parse)?.unwrap_or_else(|| self.assume(key, default)))
    }

    pub fn require<T: Clone + Into<Cell>>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Parsed<T>,
        example: &str,
    ) -> Result<T> {
        self.get(key, parse)?.ok_or_else(|| self.missing(key, example))
    }

    pub fn assume<T: Clone + Into<Cell>>(&mut self, key: &'static str, value: T) -> T {
        self.record(key, value.clone().into(), false, true);
        value
    }

    /// A path that exists.
    pub fn file(&mut self, key: &'static str) -> Result<Option<PathBuf>> {
        match &self.paths(key)?[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            _ => Err(self.blame(key, Error::new(format!("`{}` names several files", self.key(key)), "name one"))),
        }
    }

    /// `file`, or the several of `files`. A folder stands for the files in it.
    pub fn files(&mut self) -> Result<Vec<PathBuf>> {
        self.paths(if self.has("files") { "files" } else { "file" })
    }

    /// They are recorded relative to the experiment, as tables hold no absolute path.
    fn paths(&mut self, key: &'static str) -> Result<Vec<PathBuf>> {
        let folder = &self.experiment.folder;
        let Some(written) = self.get(key, |text| Ok(text.to_owned()))? else { return Ok(Vec::new()) };
        let paths: Vec<PathBuf> = written.split(JOINER).map(|path| folder.join(path)).collect();
        if let Some(path) = paths.iter().find(|path| !path.exists()) {
            let base =
                if self.experiment.file.is_some() { "the experiment file's folder" } else { "the current folder" };
            return Err(self.blame(
                key,
                Error::new(
                    format!("there is no file {}", path.display()),
                    format!("correct the path, which is relative to {base}"),
                ),
            ));
        }
        let shown = written
            .split(JOINER)
            .map(|path| if Path::new(path).is_absolute() { relative(Path::new(path), folder) } else { path.into() });
        self.resolved
            .last_mut()
            .into_iter()
            .for_each(|last| last.value = Cell::Text(shown.clone().collect::<Vec<_>>().join(" + ")));
        Ok(paths.into_iter().flat_map(|path| files_in(&path).unwrap_or(vec![path])).collect())
    }

    /// The table under `key`; `None` if it is absent or a single value.
    pub fn table(&mut self, key: &'static str, known: &[&str]) -> Result<Option<Fields<'_>>> {
        let Some(node) = self.node.get(key).filter(|node| matches!(node.value, Value::Table(_))) else {
            return Ok(None);
        };
        self.read.push(key);
        Fields::new(self.experiment, &self.key(key), node, known, self.resolved).map(Some)
    }

    /// All that has been read from this table so far, as text.
    pub fn fingerprint(&self) -> String {
        format!("{:?}", self.resolved)
    }

    /// Refuses the keys that were not read, as they mean nothing `here`.
    pub fn finish(&self, here: &str) -> Result<()> {
        match self.node.entries().iter().find(|(key, _)| !self.read.contains(&key.as_str())) {
            Some((key, _)) => {
                Err(self.blame(key, Error::new(format!("`{}` does not apply {here}", self.key(key)), "remove it")))
            }
            None => Ok(()),
        }
    }

    pub fn missing(&self, key: &str, example: &str) -> Error {
        self.blame(
            key,
            Error::new(format!("`{}` is missing", self.key(key)), format!("add it, as in {key} = {example}")),
        )
    }

    /// `error`, pointing at `key`, or at the table if the key is absent.
    pub fn blame(&self, key: &str, error: Error) -> Error {
        self.experiment.blame(self.node.get(key).unwrap_or(self.node).line, error)
    }

    fn record(&mut self, key: &'static str, value: Cell, swept: bool, assumed: bool) {
        self.read.push(key);
        self.resolved.push(Resolved { key: self.key(key), value, swept, assumed });
    }

    fn key(&self, key: &str) -> String {
        if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) }
    }
}

/// A folder's visible files, by name; `None` if it is no folder or has none.
fn files_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let entries =
        folder.read_dir().ok()?.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    Some(files).filter(|files| !files.is_empty())
}

/// A parser of whole numbers from `low` to `high`.
pub fn count(low: u32, high: u32) -> impl Fn(&str) -> Parsed<u32> {
    move |text| units::count(units::number(text), low, high)
}

/// A parser of numbers from `low` to `high`.
pub fn number(low: f64, high: f64) -> impl Fn(&str) -> Parsed<f64> {
    move |text| units::within(units::number(text), low, high)
}

pub fn share(text: &str) -> Parsed<f64> {
    units::share(units::fraction(text))
}

macro_rules! cells {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Cell {
            fn from(value: $from) -> Cell {
                Cell::$variant(value.into())
            }
        }
    )*};
}

cells!(u32 => Whole, u64 => Whole, f64 => Number, Time => Span, bool => Flag, String => Text, &str => Text);

impl Cell {
    /// Spans are seconds.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Whole(whole) => Some(whole as f64),
            Cell::Number(number) => Some(number),
            Cell::Span(span) => Some(span.secs()),
            Cell::Flag(_) | Cell::Text(_) => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cell::Whole(whole) => whole.fmt(f),
            Cell::Number(number) => number.fmt(f),
            Cell::Span(span) => span.fmt(f),
            Cell::Flag(flag) => flag.fmt(f),
            Cell::Text(text) => text.fmt(f),
        }
    }
}
