//! `gridreplay explain`

use super::flags::span;
use super::layout::paragraph;
use super::note;
use crate::error::{Error, Result};
use crate::experiment::Catalog;
use crate::explain::Timeline;
use crate::model::Time;
use crate::results::Stored;
use crate::trace::save;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// Replay one run and draw its timeline, into DIR/run-N
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The run's number in the `runs` table
    #[arg(long, value_name = "N")]
    run: usize,

    /// Also tell this job's story; WORKFLOW/ID where ids repeat
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    job: Option<String>,

    /// Draw from this long after the first submit
    #[arg(long, value_name = "T", value_parser = span)]
    from: Option<Time>,

    /// Draw up to this long after the first submit
    #[arg(long, value_name = "T", value_parser = span)]
    to: Option<Time>,

    /// The folder that the experiment's paths start from [default: where it was, seen from DIR]
    #[arg(long, value_name = "DIR")]
    inputs: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<String> {
    let mut stored = Stored::open(&args.folder)?;
    args.inputs.iter().for_each(|folder| stored.move_inputs(folder));
    let plan = stored.plan(&Catalog::default())?.map_err(|changes| {
        Error::new(changes.join("; "), "restore the inputs, or say where they are with --inputs").within(&args.folder)
    })?;
    let timeline = Timeline::replay(&plan, args.run)?;
    if !stored.has_run(args.run, &timeline.figures())? {
        return Err(
            Error::new("the replay differs from the stored run", "see `gridreplay verify`").within(&args.folder)
        );
    }
    let story = args.job.as_deref().map(|job| timeline.story(job)).transpose()?.unwrap_or_default();
    let folder = args.folder.join(format!("run-{}", args.run));
    for (name, text) in timeline.draw(args.from, args.to, &story)? {
        save(text.as_bytes(), &folder.join(name), true)?;
    }
    let trace = folder.join("trace.json");
    let written = File::create(&trace)
        .map(BufWriter::new)
        .and_then(|mut file| timeline.write_trace(&mut file).and_then(|()| file.flush()));
    written.map_err(|cause| Error::writing(&trace, cause))?;
    note(&format!("Wrote timeline.html, its charts, and trace.json for ui.perfetto.dev, in {}\n", folder.display()));
    Ok(timeline.overview().iter().chain(&story).map(|line| paragraph("", line)).collect())
}
