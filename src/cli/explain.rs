//! `gridreplay explain`

use super::layout::paragraph;
use super::note;
use super::options::Inputs;
use super::values::span;
use crate::error::{Error, Result};
use crate::model::Time;
use crate::report::explain::Timeline;
use crate::results::{Drawing, Stored, TIMELINE};
use std::fs::{self, File};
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

    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(args: &Args) -> Result<String> {
    let stored = args.inputs.of(Stored::open(&args.folder)?);
    let plan = stored.plan()?.map_err(|changes| {
        Error::new(changes.join("; "), "restore the inputs, or say where they are with --inputs").within(&args.folder)
    })?;
    let timeline = Timeline::new(&plan, crate::sweep::in_detail(&plan, args.run)?)?;
    if !stored.has_run(args.run, &timeline.figures())? {
        let differs = || Error::new("the replay differs from the stored run", "see `gridreplay verify`");
        return Err(stored.earlier_rules().unwrap_or_else(differs).within(&args.folder));
    }
    let story = args.job.as_deref().map(|job| timeline.story(job)).transpose()?.unwrap_or_default();
    let pages = timeline.draw(args.from, args.to, &story)?;
    let [page, .., trace] = TIMELINE;
    let drawing = Drawing::of(&args.folder, args.run);
    let aside = drawing.replace(|folder| {
        pages.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let mut file = BufWriter::new(File::create(folder.join(trace))?);
        timeline.write_trace(&mut file)?;
        file.flush()
    })?;
    if let Some(aside) = aside {
        note(&format!("The files that may have been edited are now in {}\n", aside.display()));
    }
    let folder = drawing.folder();
    note(&format!("Wrote {page}, its charts, and {trace} for ui.perfetto.dev, in {}\n", folder.display()));
    Ok(timeline.overview().iter().chain(&story).map(|line| paragraph("", line)).collect())
}
