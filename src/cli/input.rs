//! What `inspect`, `convert` and `fit` share: a trace of any kind, and the flags that say how to read it.

use super::layout::paragraph;
use super::note;
use super::values::{advised, cause, requeued, timezone};
use crate::error::{Error, Result};
use crate::model::{Cause, NodeId};
use crate::text::{Parsed, nearest, word};
use crate::trace::{
    self, Account, JobsFile, Kind, LoadFile, Mapped, NodeDefaults, NodesFile, OutagesFile, Reading, Requeued,
    Selection, Source, Unit,
};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Input {
    /// The trace; several files make one
    #[arg(required = true, value_name = "FILE", help_heading = None)]
    pub files: Vec<PathBuf>,

    /// The files' format [default: recognised by content]
    #[arg(long, value_parser = format)]
    format: Option<&'static str>,

    /// The zone of dates that name none [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = timezone)]
    timezone: Option<String>,

    /// Read a native column from one of your own, perhaps in another unit: runtime=Wall:min
    #[arg(long = "column", value_name = "FIELD=NAME[:UNIT]", value_parser = column)]
    columns: Vec<Mapped>,

    /// Whether a log's requeued jobs were `resumed` or `restarted` [default: inferred]
    #[arg(long, value_name = "HOW", value_parser = requeued)]
    requeued: Option<Requeued>,

    /// One system of a failure log that covers several
    #[arg(long)]
    system: Option<String>,

    /// Only the outages of this kind: failure, leave or drain
    #[arg(long, value_parser = cause)]
    kind: Option<Cause>,

    /// Only the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    /// Leave out the outages whose reason holds this text; `|` separates alternatives
    #[arg(long, value_name = "TEXT")]
    except: Option<String>,

    /// How many nodes a failure log covers, healthy ones included [default: what it states]
    #[arg(long, alias = "failure-nodes", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub nodes: Option<u32>,
}

pub enum Trace {
    Workload(JobsFile),
    Failures(OutagesFile),
    /// With each row's node and partition.
    Platform(Account, NodesFile, Vec<(NodeId, Option<String>)>),
    Load(Account, LoadFile),
}

impl Input {
    /// Reads the trace, and tells the user on stderr what was remarked about it.
    pub fn read_with_notes(&self) -> Result<Trace> {
        let trace = self.read()?;
        let account = match &trace {
            Trace::Workload(file) => &file.account,
            Trace::Failures(file) => &file.account,
            Trace::Platform(account, ..) | Trace::Load(account, _) => account,
        };
        for remark in &account.remarks {
            note(&paragraph("Note: ", remark));
        }
        Ok(trace)
    }

    pub fn read(&self) -> Result<Trace> {
        let reading = Reading {
            keeps_running: false,
            format: self.format,
            timezone: self.timezone.clone(),
            columns: self.columns.clone(),
            requeued: self.requeued,
        };
        let mut sources = self.files.iter().map(|path| Source::open_as(path, &reading)).collect::<Result<Vec<_>>>()?;
        Ok(match (Kind::of(&sources[0])?, &sources[..]) {
            (Kind::Workload, _) => Trace::Workload(JobsFile::join(trace::read_parts(&mut sources)?)?),
            (Kind::Failures, _) => {
                let selection = Selection {
                    system: self.system.clone(),
                    kind: self.kind,
                    reason: self.reason.clone(),
                    except: self.except.clone(),
                };
                let mut whole = OutagesFile::join(&each(&sources, trace::read_outages)?);
                trace::node_events::settle(&mut whole, None);
                Trace::Failures(whole.select(&selection).map_err(|cause| cause.error().within(&self.files[0]))?)
            }
            (Kind::Platform, [only]) => {
                let (account, file) = trace::read_nodes(only, NodeDefaults::default(), None)?;
                let rows = trace::read_partitions(only, &file.platform)?;
                Trace::Platform(account, file, rows)
            }
            (Kind::Load, [only]) => trace::read_load(only).map(|(account, load)| Trace::Load(account, load))?,
            _ => return Err(Error::new("only workloads and failure logs can be joined here", "give one file")),
        })
    }
}

fn each<T>(sources: &[Source], read: fn(&Source) -> Result<T>) -> Result<Vec<Arc<T>>> {
    sources.iter().map(|source| read(source).map(Arc::new)).collect()
}

fn format(text: &str) -> Parsed<&'static str> {
    let mut names: Vec<_> = Kind::ALL.into_iter().flat_map(Kind::formats).filter(|&name| name != "table").collect();
    names.push("table");
    advised(word(text, &names))
}

fn column(text: &str) -> Parsed<Mapped> {
    let (field, rest) = text.split_once('=').ok_or("write FIELD=NAME, such as runtime=Wall or runtime=Wall:min")?;
    let known: Vec<_> = Kind::ALL.into_iter().flat_map(Kind::columns).collect();
    let field = word(field, &known).map_err(|_| {
        format!("start with a native column, such as {}", nearest(field, known.iter().copied()).unwrap_or("runtime"))
    })?;
    let (name, unit) = rest.rsplit_once(':').map_or((rest, None), |(name, unit)| (name, Some(unit)));
    advised(unit.map(|unit| Unit::check(field, unit)).transpose())?;
    Ok(Mapped { field, name: name.into(), unit: unit.map(Into::into) })
}
