//! `gridreplay report`

use super::note;
use crate::error::Result;
use crate::results::Stored;
use std::path::PathBuf;

/// Rebuild report.html, its charts and results.xlsx from stored results
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The swept setting to show in full, by its number in the report
    #[arg(long, value_name = "N", default_value_t = 0)]
    setting: usize,
}

pub fn run(args: &Args) -> Result<String> {
    let stored = Stored::open(&args.folder)?;
    let files = crate::report::build(stored.manifest(), stored.folder(), stored.format(), args.setting)?;
    if let Some(aside) = stored.replace_report(files)? {
        note(&format!("The files that were edited are now in {}\n", aside.display()));
    }
    Ok(format!("Wrote report.html, charts and results.xlsx in {}\n", args.folder.display()))
}
