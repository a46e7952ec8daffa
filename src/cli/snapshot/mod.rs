//! `gridreplay snapshot`

mod aliases;
mod queries;

use super::values::advised;
use super::{note, shell};
use crate::error::{Error, Result};
use crate::files::is_taken;
use crate::model::Time;
use crate::text::{Parsed, counted, units};
use crate::trace::parse_date;
use crate::trace::site::{self, tables};
use aliases::Aliases;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

const FILES: [&str; 9] = [
    site::CONFIG,
    site::PARTITIONS,
    site::NODES,
    tables::ASSOCIATIONS.file,
    tables::QOS.file,
    tables::RESERVATIONS.file,
    site::EVENTS,
    site::WINDOW,
    site::JOBS,
];

/// On a login node: save a Slurm site's settings, accounts, jobs and node events, with Slurm's own read-only commands
#[derive(clap::Args)]
pub struct Args {
    /// The folder to save them in
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// When the history begins: a date on this machine's clock, or a span before now such as 90d
    #[arg(long, value_name = "DATE", value_parser = since)]
    since: Timestamp,

    /// Replace the names of users and accounts with numbers
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
}

/// Slurm's own `now-90days` and `today` work too.
fn since(text: &str) -> Parsed<Timestamp> {
    let now = Time::SECOND * Timestamp::now().as_second();
    let zone = TimeZone::system();
    let today = Timestamp::now().to_zoned_datetime(zone.clone()).date().to_string();
    let text = text.trim().to_lowercase();
    let date = parse_date(&if text == "today" { today } else { text.to_uppercase() }, &zone);
    let has_unit = text.ends_with(char::is_alphabetic);
    let ago = || units::span(text.trim_start_matches("now-")).ok().filter(|_| has_unit).map(|span| now - span);
    let time = date.or_else(ago).filter(|time| (Time::ZERO..=now).contains(time));
    let stamp = time.and_then(|time| Timestamp::from_second(time.secs() as i64).ok());
    advised(stamp.ok_or("a date in the past such as 2025-01-01, or a span such as 90d".into()))
}

pub fn run(args: &Args) -> Result<String> {
    let folder = &args.folder;
    if let Some(taken) = FILES.iter().map(|name| folder.join(name)).find(|path| is_taken(path)) {
        return Err(Error::new("already exists", "name a new folder").within(&taken));
    }
    let config = queries::config()?;
    let writing = |cause| Error::writing(folder, cause);
    fs::create_dir_all(folder).map_err(writing)?;
    // Nothing appears until all is saved, so that a site with months missing cannot pass for a whole one.
    let staging = tempfile::tempdir_in(folder).map_err(writing)?;
    let write = |name: &str, text: &str| fs::write(staging.path().join(name), text).map_err(writing);

    let mut aliases = Aliases::new(args.anonymise);
    let associations = queries::table(&tables::ASSOCIATIONS, None)?;
    aliases.learn(&associations);
    let Exported { rows, users } = export_jobs(args.since, &staging.path().join(site::JOBS), &mut aliases)?;
    write(tables::ASSOCIATIONS.file, &aliases.in_table(&associations))?;
    write(tables::QOS.file, &aliases.in_table(&queries::table(&tables::QOS, None)?))?;
    write(tables::RESERVATIONS.file, &aliases.in_table(&queries::table(&tables::RESERVATIONS, Some(args.since))?))?;
    write(site::EVENTS, &aliases.in_table(&queries::events(args.since)?))?;
    write(site::CONFIG, &aliases.in_config(&config))?;
    write(site::PARTITIONS, &aliases.in_listing(&queries::listing("partition")?))?;
    write(site::NODES, &aliases.in_listing(&queries::listing("node")?))?;
    write(site::WINDOW, &format!("Since={}\n", args.since.as_second()))?;
    FILES.iter().try_for_each(|name| fs::rename(staging.path().join(name), folder.join(name))).map_err(writing)?;

    let caution =
        "Caution: if others ran jobs too, Slurm's PrivateData hides theirs; take the snapshot as an operator.\n";
    Ok(format!(
        "Saved {} of {} in {}\n{}Next: gridreplay validate --site {}\n",
        counted(rows, "job record"),
        counted(users, "user"),
        folder.display(),
        if users == 1 { caution } else { "" },
        shell::word(&folder.to_string_lossy())
    ))
}

struct Exported {
    rows: usize,
    users: usize,
}

/// Asks for a month at a time, so as not to strain `slurmdbd`.
fn export_jobs(since: Timestamp, path: &Path, aliases: &mut Aliases) -> Result<Exported> {
    let writing = |cause| Error::writing(path, cause);
    let mut file = BufWriter::new(File::create(path).map_err(writing)?);
    let mut users = HashSet::new();
    let mut rows = 0;
    let mut previous = String::new();
    let now = Timestamp::now();
    let mut from = since;
    while from <= now {
        let next = from.to_zoned_datetime(TimeZone::UTC).saturating_add(1.month()).timestamp();
        note(&format!("Asking for the jobs from {}\n", from.to_zoned_datetime(TimeZone::system()).date()));
        let month = queries::jobs(from, (next <= now).then_some(next))?;
        aliases.learn(&month);
        let month = aliases.in_table(&month);
        // The header comes with every month, and so does a job that spans several.
        let written: HashSet<&str> = previous.lines().collect();
        for (line, row) in month.lines().enumerate().filter(|(_, row)| !written.contains(row)) {
            writeln!(file, "{row}").map_err(writing)?;
            rows += usize::from(line > 0);
            users.extend(queries::user(row).filter(|user| line > 0 && !users.contains(*user)).map(String::from));
        }
        previous = month;
        from = next;
    }
    if rows == 0 {
        return Err(Error::new(
            "sacct lists no job in that time",
            "give an earlier --since, as a user who may see all jobs",
        ));
    }
    file.flush().map_err(writing)?;
    Ok(Exported { rows, users: users.len() })
}
