//! `gridreplay plot`

use crate::error::{Error, Result};
use crate::files::save;
use crate::report::plot::{Request, plot};
use crate::results::Stored;
use crate::text::counted;
use std::path::PathBuf;

/// Draw any metric against any setting or parameter, from stored results
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// A swept setting, a policy axis, or a policy's parameter such as interval; or time, for the work done
    #[arg(long, value_name = "KEY")]
    x: String,

    /// A column of the runs table [default: the one that the results were ranked by]
    #[arg(long, value_name = "METRIC")]
    y: Option<String>,

    /// A series for each value of this [default: of all else that varies]
    #[arg(long, value_name = "KEY")]
    by: Option<String>,

    /// A panel for each value of this
    #[arg(long, value_name = "KEY")]
    facet: Option<String>,

    /// Only the combinations with this policy or setting; may be repeated
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<String>,

    /// The SVG file to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<String> {
    if args.out.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("svg")) {
        return Err(Error::new("a chart is written as SVG", "end its name with .svg").within(&args.out));
    }
    let request = Request {
        x: &args.x,
        y: args.y.as_deref(),
        by: args.by.as_deref(),
        facet: args.facet.as_deref(),
        conditions: &args.conditions,
    };
    let plot = plot(&Stored::open(&args.folder)?, &request)?;
    save(plot.svg.as_bytes(), &args.out, args.force)?;
    let mut text = format!("Drew {} in {}\n", counted(plot.points, "point"), args.out.display());
    if plot.lossy > 0 {
        text += &format!("Jobs were lost at {}; see them with --y jobs_completed\n", counted(plot.lossy, "point"));
    }
    if plot.stopped > 0 {
        text += &format!("{} stopped early, with a mean of fewer trials\n", counted(plot.stopped, "point"));
    }
    Ok(text)
}
