//! Puts results in a folder without losing anything that is there.

use super::{Manifest, drawings, manifest, previous};
use crate::error::{Error, Result};
use crate::files::{inherit_access, is_taken};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

const STAGING: &str = ".gridreplay-partial";
/// Holds a folder for each unfinished sweep.
pub const JOURNALS: &str = ".gridreplay-journal";

/// The report's two files, and the folder of its charts.
pub const PAGE: &str = "report.html";
pub const WORKBOOK: &str = "results.xlsx";
pub const CHARTS: &str = "charts";

/// Whether the file `name` is one of the report's.
pub fn is_of_report(name: &str) -> bool {
    [PAGE, WORKBOOK].contains(&name) || Path::new(name).starts_with(CHARTS)
}

pub struct Folder {
    path: PathBuf,
    staging: PathBuf,
    _lock: File,
}

impl Folder {
    /// Fails if any of `names`, or a manifest, would replace a file that is not ours.
    pub fn check(path: &Path, names: &[String]) -> Result<()> {
        let ours = manifest::files(path);
        let is_foreign = |name: &&str| is_taken(&path.join(name)) && !ours.iter().any(|own| own == name);
        if let Some(name) = names.iter().map(String::as_str).chain([manifest::NAME]).find(is_foreign) {
            let error = Error::new(
                "would be overwritten, and gridreplay did not write it",
                "choose another folder with --out, or move the file",
            );
            return Err(error.within(&path.join(name)));
        }
        Ok(())
    }

    /// Reserves `path`, which no other process may then claim.
    pub fn claim(path: &Path) -> Result<Folder> {
        let staging = path.join(STAGING);
        fs::create_dir_all(&staging).map_err(|cause| Error::writing(path, cause))?;
        let lock = lock(&staging.join("lock")).map_err(|error| error.within(path))?;
        Ok(Folder { path: path.into(), staging, _lock: lock })
    }

    /// Where files wait until all are whole.
    pub fn staging(&self) -> &Path {
        &self.staging
    }

    /// Adds the hashes of the staged `files` to the manifest, and moves everything into place. Earlier
    /// results that differ move to a folder of their own, which is returned.
    pub fn publish(self, files: &[String], mut manifest: Manifest) -> Result<Option<PathBuf>> {
        // A long sweep leaves time for the user to put a file there.
        Folder::check(&self.path, files)?;
        let mut publish = || -> io::Result<_> {
            for name in files {
                manifest.outputs.insert(name.clone(), hash(&self.staging.join(name))?);
            }
            let staged = self.staging.join(manifest::NAME);
            fs::write(&staged, manifest.text())?;
            // The manifest goes first, so that a folder left half-filled is still known to be ours.
            let names = || [manifest::NAME].into_iter().chain(files.iter().map(String::as_str));
            // The journal is about to go, so these must outlast a power cut.
            names().try_for_each(|name| File::options().write(true).open(self.staging.join(name))?.sync_all())?;
            names().try_for_each(|name| inherit_access(&self.staging.join(name), &self.path.join(name)))?;

            let earlier: Vec<_> =
                manifest::files(&self.path).into_iter().filter(|name| self.path.join(name).exists()).collect();
            let unchanged = |name: &String| match name.as_str() {
                manifest::NAME => manifest::agree(&self.path.join(name), &staged),
                _ => hash(&self.path.join(name)).is_ok_and(|hash| manifest.outputs.get(name) == Some(&hash)),
            };
            let is_same = earlier.iter().all(unchanged);
            let earlier = [drawings::all(&self.path)?, earlier].concat();
            let aside = match previous::cut_short(&self.path, &earlier) {
                None if is_same => None,
                unfinished => Some(unfinished.unwrap_or_else(|| previous::next(&self.path))),
            };
            if let Some(aside) = &aside {
                earlier.iter().try_for_each(|name| transfer(name, &self.path, aside))?;
            }
            names().try_for_each(|name| transfer(name, &self.staging, &self.path))?;
            Ok(aside)
        };
        publish().map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// Moves the files `names` into a new folder under `previous`, and gives that folder.
pub fn move_aside(folder: &Path, names: &[String]) -> io::Result<PathBuf> {
    let aside = previous::next(folder);
    names.iter().try_for_each(|name| transfer(name, folder, &aside))?;
    Ok(aside)
}

/// `name` may lie in a subfolder, which is then made with the permissions of the one that it leaves.
pub fn transfer(name: &str, from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    if let Some(subfolder) = Path::new(name).parent().filter(|subfolder| !to.join(subfolder).exists()) {
        fs::create_dir_all(to.join(subfolder))?;
        inherit_access(&to.join(subfolder), &from.join(subfolder))?;
    }
    fs::rename(from.join(name), to.join(name))
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.staging);
    }
}

/// Opens `path` for this process alone, until the file is closed.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    let file = file.map_err(|cause| Error::writing(path, cause))?;
    // Some cluster file systems have no locks, which is no reason to refuse them.
    let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // Its last holder may have removed it since we opened it.
    #[cfg(unix)]
    let is_held = is_held || file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0);
    if is_held {
        let fix = "wait for it, or choose another folder with --out";
        return Err(Error::new("another gridreplay is writing here", fix).within(path));
    }
    Ok(file)
}

pub fn hash(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_hex().to_string())
}
