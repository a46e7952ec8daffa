//! The files that an experiment names. A trace is read once, however many settings use it.

use super::notes::{Notes, Topic};
use crate::error::{Result, quoted};
use crate::model::OutageTrace;
use crate::model::units::{counted, grouped};
use crate::scenario::Recording;
use crate::trace::{self, Account, JobsFile, OutagesFile, Reading, Source};
use std::collections::HashMap;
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
    jobs: HashMap<(PathBuf, Reading), Arc<JobsFile>>,
    outages: HashMap<(PathBuf, Reading), Arc<OutagesFile>>,
    /// By the settings that made them, as text.
    pub traces: HashMap<String, Arc<(OutageTrace, OutagesFile)>>,
    pub recordings: HashMap<String, Arc<Recording>>,
}

impl Inputs {
    pub fn jobs(
        &mut self,
        path: &Path,
        reading: &Reading,
        read: fn(&Source) -> Result<JobsFile>,
    ) -> Result<Arc<JobsFile>> {
        let key = (path.to_owned(), reading.clone());
        if !self.jobs.contains_key(&key) {
            let file = self.open(path, reading, |source| read(source).map(|file| (file.account.clone(), file)))?;
            self.jobs.insert(key.clone(), Arc::new(file));
        }
        Ok(self.jobs[&key].clone())
    }

    pub fn outages(&mut self, path: &Path, reading: &Reading) -> Result<Arc<OutagesFile>> {
        let key = (path.to_owned(), reading.clone());
        if !self.outages.contains_key(&key) {
            let file = self
                .open(path, reading, |source| trace::read_outages(source).map(|file| (file.account.clone(), file)))?;
            self.outages.insert(key.clone(), Arc::new(file));
        }
        Ok(self.outages[&key].clone())
    }

    /// Reads a file, and notes what became of it.
    pub fn open<T>(
        &mut self,
        path: &Path,
        reading: &Reading,
        read: impl FnOnce(&Source) -> Result<(Account, T)>,
    ) -> Result<T> {
        let source = Source { reading: reading.clone(), ..Source::open(path)? };
        let (account, file) = read(&source)?;
        let input = Input { path: source.path, hash: source.hash, account };
        let (name, account) = (file_name(path), &input.account);
        if !account.skipped.is_empty() {
            let reasons: Vec<_> =
                account.skipped.iter().map(|(reason, count)| format!("{} ({reason})", grouped(count))).collect();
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

/// `jobs.csv`, or `12 files`.
pub fn files_name(paths: &[PathBuf]) -> String {
    if let [only] = paths { file_name(only) } else { counted(paths.len(), "file") }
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
