//! `gridreplay init`

use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const TEMPLATE: &str = include_str!("template.toml");
const NAME: &str = "experiment.toml";

/// Write a commented experiment file that runs as it is
#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or a folder to write it in
    #[arg(default_value = NAME)]
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<String> {
    let path = if args.file.is_dir() { args.file.join(NAME) } else { args.file.clone() };
    let written = fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
        .and_then(|()| File::create_new(&path)?.write_all(TEMPLATE.as_bytes()));
    match written {
        Ok(()) => Ok(format!("Wrote {0}. Edit it, or try it as it is:\n  gridreplay run {0}\n", path.display())),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            Err(Error::new("already exists", "name another file: gridreplay init other.toml").within(&path))
        }
        Err(cause) => Err(Error::writing(&path, cause)),
    }
}
