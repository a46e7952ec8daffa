//! What a file is. Every format and native table may claim it, and the strongest claim wins.

use super::formats::{self, Evidence, Format, foreign};
use super::frame::{self, Likeness, Table};
use super::{Kind, Source};
use crate::error::{Error, Result};
use crate::text::word;

struct Claim {
    kind: Kind,
    format: &'static str,
    evidence: Evidence,
}

/// Among equals, the first. `None` for a file that no format claims, or whose columns the user has mapped.
fn strongest(source: &Source) -> Option<Claim> {
    fn claims<T>(kind: Kind, formats: &[Format<T>], head: &str) -> Vec<Claim> {
        let claim = |format: &Format<T>| Claim { kind, format: format.name, evidence: format.evidence };
        formats.iter().filter(|format| (format.recognises)(head)).map(claim).collect()
    }
    if !source.reading.columns.is_empty() {
        return None;
    }
    let head = source.head();
    let all = [
        claims(Kind::Workload, formats::WORKLOADS, &head),
        claims(Kind::Failures, formats::FAILURES, &head),
        claims(Kind::Platform, formats::PLATFORMS, &head),
        claims(Kind::Load, formats::LOADS, &head),
    ];
    let claim = all.into_iter().flatten().rev().max_by_key(|claim| claim.evidence)?;
    // Only a file of several columns can have a native header too.
    if claim.evidence == Evidence::Rows { native_claim(source).or(Some(claim)) } else { Some(claim) }
}

fn native_claim(source: &Source) -> Option<Claim> {
    let (kind, likeness) = likeliest_table(source).ok()?;
    likeness.is_whole().then_some(Claim { kind, format: "table", evidence: Evidence::NativeColumns })
}

fn likeliest_table(source: &Source) -> Result<(Kind, Likeness)> {
    frame::likeliest(source, &Kind::ALL.map(Kind::schema)).map(|(index, likeness)| (Kind::ALL[index], likeness))
}

pub fn format_name(source: &Source) -> Option<&'static str> {
    strongest(source).map(|claim| claim.format)
}

/// What `source` describes, where the user has not said.
pub fn kind(source: &Source) -> Result<Kind> {
    let stated = source.reading.format.filter(|&format| format != "table");
    let stated = stated.and_then(|format| Kind::ALL.into_iter().find(|kind| kind.formats().contains(&format)));
    let claimed = || strongest(source).filter(|_| source.reading.format.is_none()).map(|claim| claim.kind);
    if let Some(kind) = stated.or_else(claimed) {
        return Ok(kind);
    }
    let (kind, _) = likeliest_table(source)?;
    if kind == Kind::Platform && frame::read(source, kind.schema()).is_ok_and(|table| is_of_jobs(&table)) {
        return Ok(Kind::Workload);
    }
    if kind == Kind::Platform && !is_of_nodes(&table(source, kind)?) {
        let fix = "give a table of jobs the columns id and runtime, one of outages node, start and end, \
            and one of nodes name and cores; or map its own names with --column";
        return Err(
            Error::new("has names, but no column that says what they are the names of", fix).within(&source.path)
        );
    }
    Ok(kind)
}

/// Whether a table that passes for one of nodes has times that only jobs have.
fn is_of_jobs(table: &Table) -> bool {
    let times = ["runtime", "run_time", "submit", "submit_time"];
    table.account.ignored_columns.iter().any(|column| word(column, &times).is_ok())
}

fn is_of_nodes(table: &Table) -> bool {
    table.account.ignored_columns.len() < 2
        || ["cores", "features", "speed", "site", "rack", "dedicated"].iter().any(|name| table.has(name))
}

/// Reads the native table of `kind` from a file in none of that kind's formats, or says what the file is instead.
pub fn table(source: &Source, kind: Kind) -> Result<Table> {
    let table = frame::read(source, kind.schema());
    // A table of nodes needs only a name, so almost any other table would pass for one.
    if source.reading.format.is_some() || (table.is_ok() && kind != Kind::Platform) {
        return table;
    }
    let other = strongest(source).or_else(|| native_claim(source).filter(|claim| claim.kind != Kind::Platform));
    let refusal = match other.filter(|claim| claim.kind != kind && claim.evidence > Evidence::Faint) {
        Some(claim) => Some(misplaced(claim.kind, kind)),
        None if table.as_ref().is_ok_and(is_of_jobs) => Some(misplaced(Kind::Workload, kind)),
        None if table.as_ref().is_ok_and(is_of_nodes) => None,
        None => foreign::refusal(&source.head()),
    };
    refusal.map_or(table, |error| Err(error.within(&source.path)))
}

fn misplaced(found: Kind, wanted: Kind) -> Error {
    let describe = |kind| match kind {
        Kind::Workload => ("a workload", "--workload, or under [workload]"),
        Kind::Failures => ("a failure log", "--failures, or under [failures]"),
        Kind::Platform => ("a list of nodes", "--platform, or under [platform]"),
        Kind::Load => ("a log of load", "`file` under [load]"),
    };
    let (found, place) = describe(found);
    let (wanted, _) = describe(wanted);
    Error::new(format!("is {found}, where {wanted} belongs"), format!("give it as {place}"))
}
