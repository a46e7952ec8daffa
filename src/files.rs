//! Writing a file without harming the one that it replaces.

use crate::error::{Error, Result};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// The file appears whole or not at all, and replaces one only with `force`.
pub fn save(bytes: &[u8], path: &Path, force: bool) -> Result<()> {
    if is_taken(path) && !force {
        return Err(Error::new("already exists", "name another file, or pass --force to replace it").within(path));
    }
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // Unlike the library's own temporary files, this one has the usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        inherit_access(file.path(), path)?;
        file.write_all(bytes)?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::writing(path, cause))
}

/// Whether anything has this name, even a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Gives `new` the permissions and the group of the file or folder that it is to replace, if there is one.
pub fn inherit_access(new: &Path, old: &Path) -> io::Result<()> {
    let Some(old) = old.metadata().ok().filter(|old| old.is_dir() == new.is_dir()) else { return Ok(()) };
    // Only the group's members may pass a file on to it, and others must still be able to save.
    #[cfg(unix)]
    let _ = std::os::unix::fs::chown(new, None, Some(std::os::unix::fs::MetadataExt::gid(&old)));
    // Some file systems have one fixed mode, and refuse to be told any.
    if new.metadata()?.permissions() == old.permissions() {
        Ok(())
    } else {
        fs::set_permissions(new, old.permissions())
    }
}
