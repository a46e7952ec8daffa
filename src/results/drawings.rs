//! The folders `run-N`, into which `explain` draws. Each has a record of what was drawn, which tells it from the user's files.

use super::folder::{hash, move_aside, transfer};
use crate::error::{Error, Result};
use crate::files::{inherit_access, is_taken};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What `explain` writes of a run: the page, its three charts, and the trace.
pub const TIMELINE: [&str; 5] = ["timeline.html", "gantt.svg", "cores.svg", "queue.svg", "trace.json"];

/// Holds each file's hash, as JSON.
const RECORD: &str = ".gridreplay-drawn";

/// The record is put in place first, so that a folder left half-filled is still known to be ours.
fn names() -> impl DoubleEndedIterator<Item = &'static str> {
    [RECORD].into_iter().chain(TIMELINE)
}

/// The drawing of one run.
pub struct Drawing<'a> {
    results: &'a Path,
    /// `run-7`
    name: String,
}

impl<'a> Drawing<'a> {
    pub fn of(results: &'a Path, run: usize) -> Self {
        Drawing { results, name: format!("run-{run}") }
    }

    pub fn folder(&self) -> PathBuf {
        self.results.join(&self.name)
    }

    /// Has `draw` write the files of [`TIMELINE`] into a folder, and puts them in place of the last drawing.
    /// Any of that one's files that were edited move under `previous`, to the folder that is returned.
    pub fn replace(&self, draw: impl FnOnce(&Path) -> io::Result<()>) -> Result<Option<PathBuf>> {
        self.check()?;
        let folder = self.folder();
        let replace = || -> io::Result<_> {
            fs::create_dir_all(&folder)?;
            let staging = tempfile::tempdir_in(&folder)?;
            let staging = staging.path();
            draw(staging)?;
            let mut hashes = BTreeMap::new();
            for name in TIMELINE {
                hashes.insert(name, hash(&staging.join(name))?);
            }
            fs::write(staging.join(RECORD), serde_json::to_vec(&hashes)?)?;

            names().try_for_each(|name| inherit_access(&staging.join(name), &folder.join(name)))?;
            let edited = self.edited();
            let aside = (!edited.is_empty()).then(|| move_aside(self.results, &edited)).transpose()?;
            names().try_for_each(|name| transfer(name, staging, &folder))?;
            Ok(aside)
        };
        replace().map_err(|cause| Error::writing(&folder, cause))
    }

    /// Fails if drawing would touch anything that is not ours.
    fn check(&self) -> Result<()> {
        let folder = self.folder();
        if folder.is_symlink() {
            let error = Error::new("is a link, and gridreplay did not make it", "remove or rename the link");
            return Err(error.within(&folder));
        }
        let ours = self.files();
        match names().find(|name| is_taken(&folder.join(name)) && !ours.contains(name)) {
            Some(name) => {
                let error = Error::new("would be overwritten, and gridreplay did not write it", "move or rename it");
                Err(error.within(&folder.join(name)))
            }
            None => Ok(()),
        }
    }

    /// The files that `explain` wrote here, edited or not. The one that marks them as ours comes last.
    fn files(&self) -> Vec<&'static str> {
        let folder = self.folder();
        let is_file = |name: &&str| folder.join(name).symlink_metadata().is_ok_and(|entry| entry.is_file());
        // Release 0.1.0 kept no record, so its drawings are known by their page's title.
        let has_our_page =
            || fs::read_to_string(folder.join(TIMELINE[0])).is_ok_and(|page| page.contains("<title>gridreplay: run "));
        if folder.is_symlink() || !(is_file(&RECORD) || has_our_page()) {
            return Vec::new();
        }
        names().rev().filter(is_file).collect()
    }

    /// Those of them that the record does not show to be as they were drawn.
    fn edited(&self) -> Vec<String> {
        let folder = self.folder();
        let record = fs::read(folder.join(RECORD)).unwrap_or_default();
        let hashes: BTreeMap<String, String> = serde_json::from_slice(&record).unwrap_or_default();
        let is_edited = |name: &&str| *name != RECORD && hash(&folder.join(name)).ok().as_ref() != hashes.get(*name);
        self.files().into_iter().filter(is_edited).map(|name| self.within_results(name)).collect()
    }

    fn within_results(&self, file: &str) -> String {
        format!("{}/{file}", self.name)
    }
}

/// The files of every drawing in `results`, which go wherever those results go.
pub fn all(results: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(results)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let runs = names.filter_map(|name| name.strip_prefix("run-")?.parse().ok());
    let drawings = std::collections::BTreeSet::from_iter(runs).into_iter().map(|run| Drawing::of(results, run));
    Ok(drawings.flat_map(|drawing| drawing.files().into_iter().map(move |name| drawing.within_results(name))).collect())
}
