//! `gridreplay merge`

use super::options::{Inputs, Threads};
use super::run::conclude;
use crate::error::{Error, Result};
use crate::experiment::Catalog;
use crate::results::{Results, Stored};
use std::path::PathBuf;

/// Join the shards of a sweep into its tables, or name those that are missing
#[derive(clap::Args)]
pub struct Args {
    /// The folder that the shards were given as --out
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(Args { folder, inputs, threads }: &Args) -> Result<String> {
    let Some(stored) = Stored::unfinished(folder)?.map(|stored| inputs.of(stored)) else {
        return Stored::open(folder)
            .map(|_| format!("Nothing to merge: the results in {} are whole\n", folder.display()));
    };
    let plan = stored.plan(&Catalog::default())?.map_err(|changes| {
        Error::new(
            format!("since the shards ran, {}", changes.join("; ")),
            "restore the inputs, say where they are with --inputs, or run every shard again",
        )
        .within(folder)
    })?;
    let output = stored.output();
    let results = Results::new(&plan, &output)?;
    Ok(conclude(&plan, &output, &results, &results.merge(threads.count())?))
}
