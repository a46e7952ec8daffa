//! The files that an experiment names. A trace is read once, however many settings use it.

use super::notes::{Notes, Topic};
use crate::error::{Result, quoted};
use crate::model::Time;
use crate::model::units::{counted, grouped};
use crate::scenario::Recording;
use crate::trace::{self, Account, JobsFile, OutagesFile, Source};
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// A file that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    /// BLAKE3 of the file as stored.
    pub hash: String,
    pub account: Account,
}

#[derive(Default)]
pub struct Inputs {
    pub read: Vec<Input>,
    pub notes: Notes,
    jobs: HashMap<PathBuf, Arc<JobsFile>>,
    outages: HashMap<PathBuf, Arc<OutagesFile>>,
    recordings: HashMap<(PathBuf, Range<Time>), Arc<Recording>>,
}

impl Inputs {
    pub fn jobs(&mut self, path: &Path) -> Result<Arc<JobsFile>> {
        if !self.jobs.contains_key(path) {
            let file = self.open(path, |source| trace::read_jobs(source).map(|file| (file.account.clone(), file)))?;
            self.jobs.insert(path.into(), Arc::new(file));
        }
        Ok(self.jobs[path].clone())
    }

    pub fn outages(&mut self, path: &Path) -> Result<Arc<OutagesFile>> {
        if !self.outages.contains_key(path) {
            let file =
                self.open(path, |source| trace::read_outages(source).map(|file| (file.account.clone(), file)))?;
            self.outages.insert(path.into(), Arc::new(file));
        }
        Ok(self.outages[path].clone())
    }

    pub fn recording(&mut self, path: &Path, window: Range<Time>) -> Result<Arc<Recording>> {
        let file = self.outages(path)?;
        let entry = self.recordings.entry((path.into(), window.clone()));
        Ok(entry.or_insert_with(|| Arc::new(Recording::new(&file.trace, window))).clone())
    }

    /// Reads a file, and notes what became of it.
    pub fn open<T>(&mut self, path: &Path, read: impl FnOnce(&Source) -> Result<(Account, T)>) -> Result<T> {
        let source = Source::open(path)?;
        let (account, file) = read(&source)?;
        let input = Input { path: source.path, hash: source.hash, account };
        let (name, account) = (file_name(path), &input.account);
        if !account.skipped.is_empty() {
            let reasons: Vec<_> =
                account.skipped.iter().map(|(reason, count)| format!("{} with {reason}", grouped(count))).collect();
            self.notes.add(
                Topic::Note,
                format!("{name}: of {} rows, skipped {}", grouped(account.records), reasons.join(", ")),
            );
        }
        for (column, count) in &account.defaulted {
            self.notes
                .add(Topic::Note, format!("{name}: `{column}` takes its default in {}", counted(count, "empty cell")));
        }
        if !account.ignored_columns.is_empty() {
            let columns: Vec<_> = account.ignored_columns.iter().map(|column| quoted(column)).collect();
            self.notes.add(Topic::Note, format!("{name}: columns not used: {}", columns.join(", ")));
        }
        if !self.read.contains(&input) {
            self.read.push(input);
        }
        Ok(file)
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The way from the folder `base` to `path`, with `/` between its parts.
pub fn relative(path: &Path, base: &Path) -> String {
    let whole = |path: &Path| Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.into());
    let (path, base) = (whole(path), whole(base));
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> =
        up.chain(path.components().skip(shared)).map(|part| part.as_os_str().to_string_lossy()).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}
