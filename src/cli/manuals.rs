//! `gridreplay completions` and `gridreplay man`

use super::Command;
use crate::error::{Error, Result};
use clap::CommandFactory;
use clap_mangen::Man;
use std::path::{Path, PathBuf};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page
#[derive(clap::Args)]
pub struct Pages {
    /// Write a page for every command into this folder instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn completions(args: &Completions) -> String {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "gridreplay", &mut script);
    String::from_utf8_lossy(&script).into()
}

pub fn man(args: &Pages) -> Result<String> {
    let mut page = Vec::new();
    let written = match &args.out {
        Some(folder) => {
            std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Command::command(), folder))
        }
        None => Man::new(Command::command()).render(&mut page),
    };
    written.map_err(|cause| Error::writing(args.out.as_deref().unwrap_or(Path::new("the page")), cause))?;
    Ok(String::from_utf8_lossy(&page).into())
}
