//! The tables of `sacctmgr show`: associations, QOS and reservations.

use super::entry::{Entry, Pair};
use crate::error::{Error, Result};
use crate::trace::Source;
use crate::trace::formats::slurm_header::Header;
use crate::trace::formats::slurm_table;

/// What a table must have, and the command that gives it.
pub struct Layout {
    pub file: &'static str,
    /// It has at least one column of each list.
    needed: &'static [&'static [&'static str]],
    pub command: &'static str,
}

pub const ASSOCIATIONS: Layout = Layout {
    file: "associations.psv",
    needed: &[&["account"], &["user"]],
    command: "sacctmgr --parsable2 show assoc format=Cluster,Account,User,ParentName,Partition,Share,Priority,\
        GrpJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,GrpJobsAccrue,MaxJobs,MaxJobsAccrue,MaxTRES,MaxWall,QOS",
};

pub const QOS: Layout = Layout { file: "qos.psv", needed: &[&["name"]], command: "sacctmgr --parsable2 show qos" };

pub const RESERVATIONS: Layout = Layout {
    file: "reservations.psv",
    needed: &[&["name"], &["timestart", "start"], &["timeend", "end"], &["nodename", "nodenames", "nodes"]],
    command: "sacctmgr --parsable2 show reservation format=Name,Start,End,NodeNames,Flags,TRES",
};

/// An entry for each row.
pub fn read(source: &Source, layout: &Layout) -> Result<Vec<Entry>> {
    let text = source.text();
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let known =
        [&layout.needed.concat()[..], &["priority", "cluster", "share", "flags", "usagefactor", "preempt"]].concat();
    let header = Header::find(&text, &known, |header| layout.needed.iter().all(|names| header.has(names)));
    let fix = || format!("run: {}", layout.command);
    let header =
        header.ok_or_else(|| Error::new("has no header with the columns that it needs", fix()).at(&source.path, 1))?;
    let mut entries = Vec::new();
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let mut entry = Entry::default();
        for (key, cell) in header.names.iter().zip(cells.iter()) {
            if header.is_cut(cell.trim()) {
                return Err(Error::new(format!("sacctmgr cut the column `{key}` short"), fix()));
            }
            let place = format!("{}:{line}", source.path.display());
            entry.set(Pair { key: key.clone(), text: cell.trim().into(), place, is_what_if: false });
        }
        entries.push(entry);
        Ok(())
    })?;
    Ok(entries)
}
