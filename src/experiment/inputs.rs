//! The files that an experiment names. A trace is read once, however many settings use it.

use super::failure_log::{Cut, FailureLog, LogChoice};
use super::notes::{Notes, Topic};
use crate::error::{Result, quoted};
use crate::model::Series;
use crate::scenario::Recording;
use crate::text::{counted, grouped};
use crate::trace::{self, Account, JobsFile, OutagesFile, Reading, SeriesFile, SeriesKind, Source};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    /// BLAKE3 of the file as stored.
    pub hash: String,
    pub account: Account,
}

/// The files of one trace, and how to read them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Files {
    pub paths: Vec<PathBuf>,
    pub reading: Reading,
}

#[derive(Default)]
pub struct Inputs {
    pub read: Vec<Input>,
    pub notes: Notes,
    /// Whether settings are to hold on to their job logs, which are large.
    pub keeps_logs: bool,
    jobs: HashMap<Files, Arc<JobsFile>>,
    outages: HashMap<(PathBuf, Reading), Arc<OutagesFile>>,
    series_files: HashMap<(PathBuf, Reading, SeriesKind), Arc<SeriesFile>>,
    series: Vec<Arc<Series>>,
    pub failure_logs: HashMap<LogChoice, Arc<FailureLog>>,
    pub recordings: HashMap<Cut, Arc<Recording>>,
}

impl Inputs {
    /// The one workload that `files` make.
    pub fn jobs(&mut self, files: &Files) -> Result<Arc<JobsFile>> {
        if let Some(file) = self.jobs.get(files) {
            return Ok(file.clone());
        }
        let Files { paths, reading } = files;
        let mut sources = paths.iter().map(|path| Source::open_as(path, reading)).collect::<Result<Vec<_>>>()?;
        let parts = trace::read_parts(&mut sources)?;
        for (source, part) in sources.iter().zip(&parts) {
            self.record(source, part.account.clone());
        }
        let file = Arc::new(JobsFile::join(parts)?);
        let name = files_name(paths);
        self.describe(&name, &file.account);
        let left_out = file.account.describe_left_out(file.workload.work());
        self.notes.extend(Topic::Note, left_out.map(|time| format!("{name}: left out {time}")));
        self.jobs.insert(files.clone(), file.clone());
        Ok(file)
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

    pub fn series(&mut self, path: &Path, reading: &Reading, kind: SeriesKind) -> Result<Arc<SeriesFile>> {
        let key = (path.to_owned(), reading.clone(), kind);
        if !self.series_files.contains_key(&key) {
            let file = self.open(path, reading, |source| trace::read_series(source, kind))?;
            self.series_files.insert(key.clone(), Arc::new(file));
        }
        Ok(self.series_files[&key].clone())
    }

    /// One copy for all the settings that have this `series`.
    pub fn shared(&mut self, series: Series) -> Arc<Series> {
        self.series.iter().find(|known| ***known == series).cloned().unwrap_or_else(|| {
            let series = Arc::new(series);
            self.series.push(series.clone());
            series
        })
    }

    /// Reads a file, and notes what became of it.
    pub fn open<T>(
        &mut self,
        path: &Path,
        reading: &Reading,
        read: impl FnOnce(&Source) -> Result<(Account, T)>,
    ) -> Result<T> {
        let source = Source::open_as(path, reading)?;
        let (account, file) = read(&source)?;
        self.describe(&file_name(path), &account);
        self.record(&source, account);
        Ok(file)
    }

    pub fn record(&mut self, source: &Source, account: Account) {
        let input = Input { path: source.path.clone(), hash: source.hash.clone(), account };
        if !self.read.contains(&input) {
            self.read.push(input);
        }
    }

    /// Notes what `account` says of the file or files called `name`.
    pub fn describe(&mut self, name: &str, account: &Account) {
        let mut lines = Vec::new();
        lines.extend(
            account.describe_skipped().map(|rows| format!("of {} rows, skipped {rows}", grouped(account.records))),
        );
        for (column, count) in &account.defaulted {
            lines.push(format!("`{column}` takes its default in {}", counted(count, "empty cell")));
        }
        if !account.ignored_columns.is_empty() {
            let columns: Vec<_> = account.ignored_columns.iter().map(|column| quoted(column)).collect();
            lines.push(format!("columns not used: {}", columns.join(", ")));
        }
        lines.extend(account.remarks.iter().cloned());
        self.notes.extend(Topic::Note, lines.into_iter().map(|line| format!("{name}: {line}")));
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
    let way = pathdiff::diff_paths(whole(path), whole(base)).unwrap_or_else(|| path.into());
    let parts: Vec<_> = way.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}
