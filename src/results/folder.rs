//! Puts results in a folder without losing anything that is there.

use super::{drawings, manifest};
use crate::error::{Error, Result};
use crate::trace::{inherit_access, is_taken};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

const STAGING: &str = ".gridreplay-partial";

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
    pub fn publish(self, files: &[String], mut manifest: serde_json::Value) -> Result<Option<PathBuf>> {
        // A long sweep leaves time for the user to put a file there.
        Folder::check(&self.path, files)?;
        let mut publish = || -> io::Result<_> {
            for name in files {
                manifest["outputs"][name] = hash(&self.staging.join(name))?.into();
            }
            let staged = self.staging.join(manifest::NAME);
            fs::write(&staged, format!("{manifest:#}\n"))?;
            // The manifest goes first, so that a folder left half-filled is still known to be ours.
            let names = || [manifest::NAME].into_iter().chain(files.iter().map(String::as_str));
            // The journal is about to go, so these must outlast a power cut.
            names().try_for_each(|name| File::options().write(true).open(self.staging.join(name))?.sync_all())?;
            names().try_for_each(|name| inherit_access(&self.staging.join(name), &self.path.join(name)))?;

            let earlier: Vec<_> =
                manifest::files(&self.path).into_iter().filter(|name| self.path.join(name).exists()).collect();
            let unchanged = |name: &String| match name.as_str() {
                manifest::NAME => manifest::agree(&self.path.join(name), &staged),
                _ => hash(&self.path.join(name)).is_ok_and(|hash| manifest["outputs"][name] == hash),
            };
            let aside = if earlier.iter().all(unchanged) {
                None
            } else {
                Some(move_aside(&self.path, &[drawings::all(&self.path)?, earlier].concat())?)
            };
            names().try_for_each(|name| transfer(name, &self.staging, &self.path))?;
            Ok(aside)
        };
        publish().map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// Moves the files `names` into a numbered folder under `previous`, in order, and gives that folder.
///
/// Results end with their manifest. So if the last such folder has neither a manifest nor any of these files,
/// a move was cut short there, and this one completes it.
pub fn move_aside(folder: &Path, names: &[String]) -> io::Result<PathBuf> {
    let previous = folder.join("previous");
    let entries = fs::read_dir(&previous).into_iter().flatten().flatten();
    let last = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()).max().unwrap_or(0);
    let numbered = |number: u64| previous.join(number.to_string());
    let latest = numbered(last.into());
    let is_cut_short = names.iter().any(|name| name == manifest::NAME)
        && latest.is_dir()
        && !names.iter().any(|name| is_taken(&latest.join(name)));
    let aside = if is_cut_short { latest } else { numbered(u64::from(last) + 1) };
    names.iter().try_for_each(|name| transfer(name, folder, &aside))?;
    Ok(aside)
}

pub fn transfer(name: &str, from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.join(name).parent().unwrap_or(to))?;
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
