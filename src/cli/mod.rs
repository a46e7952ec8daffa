//! The commands. All printing happens here.

mod compare;
mod convert;
mod diff;
mod explain;
mod fit;
mod flags;
mod generate;
mod init;
mod input;
mod inspect;
mod layout;
mod manuals;
mod merge;
mod options;
mod output;
mod overview;
mod plot;
mod policies;
mod progress;
mod ranking;
mod report;
mod run;
mod shell;
mod slurm;
mod snapshot;
mod submit;
mod tally;
mod terminal;
mod tune;
mod validate;
mod values;
mod verify;

use crate::error::Result;
use crate::text::printable;
use clap::Parser;
use std::process::ExitCode;
use terminal::{note, print, print_data};

/// Replay cluster workloads and failures through scheduling and fault-tolerance policies
#[derive(Parser)]
#[command(version, after_help = "To begin: gridreplay init && gridreplay run experiment.toml")]
enum Command {
    Run(Box<run::Args>),
    Tune(tune::Args),
    Init(init::Args),
    Snapshot(snapshot::Args),
    Validate(Box<validate::Args>),
    Policies(policies::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Generate(Box<generate::Args>),
    Fit(fit::Args),
    Report(report::Args),
    Compare(compare::Args),
    Plot(plot::Args),
    Explain(explain::Args),
    Submit(submit::Args),
    Merge(merge::Args),
    Verify(verify::Args),
    Diff(diff::Args),
    Completions(manuals::Completions),
    Man(manuals::Pages),
    /// Print a JSON Schema of the experiment file, for editors
    Schema,
}

/// What a command prints, and whether what it checked holds.
struct Answer {
    text: String,
    holds: bool,
}

impl Answer {
    /// Prints a script or the like, which leaves nothing more to say.
    fn of_data(data: &str) -> Result<Answer> {
        print_data(data.as_bytes()).map(|()| String::new().into())
    }

    fn of_check(faults: &[String], otherwise: &str) -> Answer {
        let text = if faults.is_empty() { otherwise.into() } else { faults.join("\n") };
        Answer { text: text + "\n", holds: faults.is_empty() }
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Answer {
        Answer { text, holds: true }
    }
}

impl Command {
    fn run(self) -> Result<Answer> {
        Ok(match self {
            Command::Run(args) => run::run(&args)?.into(),
            Command::Tune(args) => tune::run(&args)?,
            Command::Init(args) => init::run(&args)?.into(),
            Command::Snapshot(args) => snapshot::run(&args)?.into(),
            Command::Validate(args) => validate::run(&args)?.into(),
            Command::Policies(args) => policies::run(&args).into(),
            Command::Inspect(args) => inspect::run(&args)?.into(),
            Command::Convert(args) => convert::run(&args)?.into(),
            Command::Generate(args) => generate::run(&args)?.into(),
            Command::Fit(args) => fit::run(&args)?.into(),
            Command::Report(args) => report::run(&args)?.into(),
            Command::Compare(args) => compare::run(&args)?.into(),
            Command::Plot(args) => plot::run(&args)?.into(),
            Command::Explain(args) => explain::run(&args)?.into(),
            Command::Submit(args) => submit::run(&args)?,
            Command::Merge(args) => merge::run(&args)?.into(),
            Command::Verify(args) => verify::run(&args)?,
            Command::Diff(args) => diff::run(&args)?,
            Command::Completions(args) => Answer::of_data(&manuals::completions(&args))?,
            Command::Man(args) => Answer::of_data(&manuals::man(&args)?)?,
            Command::Schema => format!("{:#}\n", crate::experiment::json_schema()).into(),
        })
    }
}

/// The command line, with this process's arguments.
pub fn main() -> ExitCode {
    // These libraries panic on a damaged file or a full disk. That is caught and reported, and their own text would only alarm.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_in = |library: &str| panic.location().is_some_and(|at| at.file().contains(library));
        if !["polars", "arrow-", "rust_xlsxwriter"].into_iter().any(is_in) {
            report_panic(panic);
        }
    }));
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(mistake) if mistake.use_stderr() && has_unprintable_argument() => {
            note(&mistake.to_string());
            return ExitCode::from(2);
        }
        Err(usage) => usage.exit(),
    };
    match command.run().and_then(|answer| print(&answer.text).map(|()| answer.holds)) {
        Ok(holds) => ExitCode::from(u8::from(!holds)),
        Err(error) => {
            note(&format!("error: {error}\n"));
            ExitCode::from(2)
        }
    }
}

/// A usage error would repeat it to the terminal as it is.
fn has_unprintable_argument() -> bool {
    std::env::args_os().any(|argument| printable(&argument.to_string_lossy()) != argument.to_string_lossy())
}
