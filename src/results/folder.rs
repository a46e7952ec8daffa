//! Puts results in a folder without losing anything that is there.

use super::manifest;
use crate::error::{Error, Result};
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

const STAGING: &str = ".gridreplay-partial";

pub struct Folder {
    path: PathBuf,
    staging: PathBuf,
    names: Vec<String>,
    _lock: File,
}

impl Folder {
    /// Reserves `path` for the files `names` and a manifest.
    pub fn claim(path: &Path, names: Vec<String>) -> Result<Folder> {
        let ours = manifest::files(path);
        let is_foreign = |name: &&str| path.join(name).exists() && !ours.iter().any(|own| own == name);
        if let Some(name) = names.iter().map(String::as_str).chain([manifest::NAME]).find(is_foreign) {
            let error = Error::new(
                "would be overwritten, and gridreplay did not write it",
                "choose another folder with --out, or move the file",
            );
            return Err(error.within(&path.join(name)));
        }
        let staging = path.join(STAGING);
        let lock = fs::create_dir_all(&staging).and_then(|()| File::create(staging.join("lock")));
        let lock = lock.map_err(|cause| Error::writing(path, cause))?;
        // Some cluster file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::new(
                "another gridreplay is writing here",
                "wait for it, or choose another folder with --out",
            )
            .within(path));
        }
        Ok(Folder { path: path.into(), staging, names, _lock: lock })
    }

    /// Where files wait until all are whole.
    pub fn staging(&self) -> &Path {
        &self.staging
    }

    /// Adds the manifest, made from the files' hashes, and moves everything into place. Earlier
    /// results that differ move to a folder of their own, which is returned.
    pub fn publish(self, manifest: impl Fn(&Path, &BTreeMap<String, String>) -> String) -> Result<Option<PathBuf>> {
        let publish = || -> io::Result<_> {
            let hashes = self.names.iter().map(|name| Ok((name.clone(), hash(&self.staging.join(name))?)));
            let mut hashes: BTreeMap<_, _> = hashes.collect::<io::Result<_>>()?;
            let staged = self.staging.join(manifest::NAME);
            fs::write(&staged, manifest(&self.path, &hashes))?;
            hashes.insert(manifest::NAME.into(), hash(&staged)?);

            let earlier: Vec<_> =
                manifest::files(&self.path).into_iter().filter(|name| self.path.join(name).exists()).collect();
            let unchanged = |name: &String| hash(&self.path.join(name)).ok().as_ref() == hashes.get(name);
            let aside = if earlier.iter().all(unchanged) { None } else { Some(self.move_aside(&earlier)?) };
            // The manifest goes first, so that a folder left half-filled is still known to be ours.
            for name in [manifest::NAME].into_iter().chain(self.names.iter().map(String::as_str)) {
                fs::rename(self.staging.join(name), self.path.join(name))?;
            }
            Ok(aside)
        };
        publish().map_err(|cause| Error::writing(&self.path, cause))
    }

    fn move_aside(&self, names: &[String]) -> io::Result<PathBuf> {
        let mut numbered = (1..).map(|number: u32| self.path.join("previous").join(number.to_string()));
        let aside = numbered.find(|folder| !folder.exists()).unwrap_or_default();
        fs::create_dir_all(&aside)?;
        names.iter().try_for_each(|name| fs::rename(self.path.join(name), aside.join(name)))?;
        Ok(aside)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.staging);
    }
}

fn hash(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_hex().to_string())
}
