//! Takes the values of one section's keys, and records each setting as it was resolved.

use super::cell::{Cell, Resolved};
use super::document::{Experiment, Node, dotted, heading};
use super::inputs::relative;
use super::keys::scalars::{Count, Text};
use super::keys::{Key, One, Scalar, Slot};
use crate::error::{Error, Result};
use crate::text::{Parsed, units};
use std::path::{Path, PathBuf};

/// A key, or its dotted name within the section.
type Name<'a> = &'a dyn AsRef<str>;

pub struct Fields<'a> {
    experiment: &'a Experiment,
    /// `platform`, or empty for the top level.
    section: &'a str,
    node: &'a Node,
    /// The names of the keys that were used.
    used: Vec<String>,
    resolved: Vec<Resolved>,
}

/// Values.
impl<'a> Fields<'a> {
    pub fn new(experiment: &'a Experiment, section: &'a str, node: &'a Node) -> Self {
        Fields { experiment, section, node, used: Vec::new(), resolved: Vec::new() }
    }

    pub fn get<S: Scalar>(&mut self, key: &Key<S>) -> Option<S::Value> {
        Some(self.take(key, key.stated()?))
    }

    pub fn or<S: Scalar>(&mut self, key: &Key<S>, default: S::Value) -> S::Value {
        self.get(key).unwrap_or_else(|| self.assume(key, default))
    }

    pub fn require<S: Scalar>(&mut self, key: &Key<S>, example: &str) -> Result<S::Value> {
        self.get(key).ok_or_else(|| self.missing(key, example))
    }

    /// Gives `value`, and records that it stands in for `key`.
    pub fn assume<S: Scalar>(&mut self, key: &Key<S>, value: S::Value) -> S::Value {
        self.record_default(key, S::cell(&value));
        value
    }

    /// The value that is stated for `key` in short form.
    pub fn take<S: Scalar>(&mut self, key: Name, One(value): &One<S>) -> S::Value {
        self.record(key, S::cell(value));
        value.clone()
    }

    /// For a value whose meaning depends on other keys, or on a file.
    pub fn parse<T: Clone + Into<Cell>>(
        &mut self,
        key: &Key<Text>,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Result<Option<T>> {
        let Some(One(text)) = key.stated() else { return Ok(None) };
        let value = parse(text).map_err(|expected| self.refuse(key, text, &expected))?;
        self.record(key, value.clone().into());
        Ok(Some(value))
    }

    /// For a count whose bounds depend on other keys.
    pub fn within<const LOW: u32, const HIGH: u32>(
        &mut self,
        key: &Key<Count<LOW, HIGH>>,
        low: u32,
        high: u32,
    ) -> Result<Option<u32>> {
        let Some(count) = self.get(key) else { return Ok(None) };
        units::count(count.into(), low, high)
            .map(Some)
            .map_err(|expected| self.refuse(key, &count.to_string(), &expected))
    }

    /// The keys of the table under `key`.
    pub fn table<'k, T>(&mut self, key: &'k Slot<T>) -> Option<&'k T> {
        self.used.push(key.as_ref().into());
        key.stated()
    }

    /// The files that are `written` under `key`. A folder stands for the files in it.
    pub fn paths(&mut self, key: Name, written: &[String]) -> Result<Vec<PathBuf>> {
        let folder = &self.experiment.folder;
        let paths: Vec<PathBuf> = written.iter().map(|path| folder.join(path)).collect();
        if let Some(path) = paths.iter().find(|path| !path.exists()) {
            let base =
                if self.experiment.file.is_some() { "the experiment file's folder" } else { "the current folder" };
            let fix = format!("correct the path, which is relative to {base}");
            return Err(self.blame(key, Error::new(format!("there is no file {}", path.display()), fix)));
        }
        // Tables hold no absolute path.
        let shown = |path: &String| {
            if Path::new(path).is_absolute() { relative(Path::new(path), folder) } else { path.clone() }
        };
        self.record(key, written.iter().map(shown).collect::<Vec<_>>().join(" + ").into());
        Ok(paths.into_iter().flat_map(|path| files_in(&path).unwrap_or(vec![path])).collect())
    }

    /// A file or a folder that exists: as it is written, and its path.
    pub fn place(&mut self, key: &Key<Text>) -> Result<Option<(String, PathBuf)>> {
        let Some(One(written)) = key.stated() else { return Ok(None) };
        self.paths(key, std::slice::from_ref(written))?;
        Ok(Some((written.clone(), self.experiment.folder.join(written))))
    }

    /// A file that exists.
    pub fn file(&mut self, key: &Key<Text>) -> Result<Option<PathBuf>> {
        let Some(One(written)) = key.stated() else { return Ok(None) };
        match &self.paths(key, std::slice::from_ref(written))?[..] {
            [only] => Ok(Some(only.clone())),
            _ => Err(self.blame(key, Error::new(format!("`{}` names several files", self.path(key)), "name one"))),
        }
    }

    pub fn record(&mut self, key: Name, value: Cell) {
        self.used.push(key.as_ref().into());
        let swept = self.node.nearest(key.as_ref()).swept;
        self.resolved.push(Resolved { key: self.path(key), value, swept, assumed: false });
    }

    /// For a setting that no struct has a key for.
    pub fn record_as(&mut self, key: &str, value: Cell, swept: bool) {
        self.resolved.push(Resolved { key: self.path(&key), value, swept, assumed: false });
    }

    pub fn node(&self) -> &'a Node {
        self.node
    }

    pub fn record_default(&mut self, key: Name, value: Cell) {
        self.resolved.push(Resolved { key: self.path(key), value, swept: false, assumed: true });
    }

    /// In the order in which they were taken.
    pub fn into_resolved(self) -> Vec<Resolved> {
        self.resolved
    }
}

/// Errors.
impl Fields<'_> {
    /// Refuses the section's keys that were not used, as they mean nothing `here`.
    pub fn finish(&self, here: &str) -> Result<()> {
        self.finish_table(&"", here)
    }

    /// The same for the table under `key`.
    pub fn finish_table(&self, key: Name, here: &str) -> Result<()> {
        let mut names = self.node.nearest(key.as_ref()).entries().iter().map(|(inner, _)| dotted(key.as_ref(), inner));
        let Some(unused) = names.find(|name| !self.used.contains(name)) else { return Ok(()) };
        Err(self.blame(&unused, Error::new(format!("`{}` does not apply {here}", self.path(&unused)), "remove it")))
    }

    /// Refuses any key that is not `known` in the table under `key`, whose struct cannot list them.
    pub fn check_keys(&self, key: Name, known: &[&str]) -> Result<()> {
        self.node.nearest(key.as_ref()).check_keys(self.experiment, &heading(&self.path(key)), known)
    }

    pub fn missing(&self, key: Name, example: &str) -> Error {
        let last_part = key.as_ref().rsplit('.').next().unwrap_or_default();
        let fix = format!("add it, as in {last_part} = {example}");
        self.blame(key, Error::new(format!("`{}` is missing", self.path(key)), fix))
    }

    /// `key` holds `found` where `expected` belongs.
    pub fn refuse(&self, key: Name, found: &str, expected: &str) -> Error {
        self.blame(key, Error::value(&format!("`{}`", self.path(key)), found, expected))
    }

    /// `error`, pointing at `key`, or at its table if it is not stated.
    pub fn blame(&self, key: Name, error: Error) -> Error {
        self.blame_node(self.node.nearest(key.as_ref()), error)
    }

    pub fn blame_node(&self, node: &Node, error: Error) -> Error {
        self.experiment.blame(node.line, error)
    }

    fn path(&self, key: Name) -> String {
        dotted(self.section, key.as_ref())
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
