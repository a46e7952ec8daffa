//! The numbered folders under `previous`, where a result folder's earlier files go.

use super::manifest;
use crate::files::is_taken;
use std::fs;
use std::path::{Path, PathBuf};

/// One that does not exist yet.
pub fn next(folder: &Path) -> PathBuf {
    numbered(folder, u64::from(last_number(folder)) + 1)
}

/// The one into which the results in `folder` were moving when that was cut short, if it was.
///
/// `left` are their files that are still in place, with the manifest, which moves last. Such a folder
/// has none of those, and nothing but what the results could have held.
pub fn cut_short(folder: &Path, left: &[String]) -> Option<PathBuf> {
    let last = numbered(folder, last_number(folder).into());
    let listed = manifest::files(folder);
    let is_ours = |name: &str| name.starts_with("run-") || listed.iter().any(|file| Path::new(file).starts_with(name));
    let holds_only_ours =
        fs::read_dir(&last).ok()?.flatten().all(|entry| entry.file_name().to_str().is_some_and(is_ours));
    (!listed.is_empty() && holds_only_ours && !left.iter().any(|name| is_taken(&last.join(name)))).then_some(last)
}

fn last_number(folder: &Path) -> u32 {
    let entries = fs::read_dir(folder.join("previous")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).max().unwrap_or(0)
}

fn numbered(folder: &Path, number: u64) -> PathBuf {
    folder.join("previous").join(number.to_string())
}
