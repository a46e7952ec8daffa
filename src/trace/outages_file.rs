//! Outages as a file gave them, before any are chosen and merged.

use super::Account;
use super::node_events::NodeState;
use crate::error::{Error, quoted};
use crate::model::{Cause, NodeId, Outage, OutageTrace, Time, TraceKind};
use crate::text::same_name;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

const SERVICES: [(&str, NodeId); 2] = [("manager", NodeId::MANAGER), ("repository", NodeId::REPOSITORY)];

#[derive(Clone, Debug)]
pub struct OutagesFile {
    pub account: Account,
    pub kind: TraceKind,
    pub rows: Vec<Row>,
    /// The time that the log covers, where it says more than its outages do.
    pub watched: Option<Range<Time>>,
    /// How many nodes the log lists, if it lists healthy ones too.
    pub listed: Option<u32>,
    /// Where the first row of each node stands.
    pub places: HashMap<Arc<str>, String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub node: Arc<str>,
    pub span: Range<Time>,
    pub cause: Cause,
    /// What Slurm logged, where the cause rests on more than that.
    pub state: Option<NodeState>,
    pub reason: Arc<str>,
    pub system: Arc<str>,
    /// The nodes of its system, healthy ones included.
    pub size: Option<u32>,
}

/// Which of a file's outages to use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub system: Option<String>,
    pub kind: Option<Cause>,
    /// Text that the reason must hold, and must not; `|` separates alternatives.
    pub reason: Option<String>,
    pub except: Option<String>,
}

/// Which part of a [`Selection`] no outage meets.
pub enum NoneSelected {
    BySystem(Error),
    ByReason(Error),
}

impl NoneSelected {
    pub fn error(self) -> Error {
        let (NoneSelected::BySystem(error) | NoneSelected::ByReason(error)) = self;
        error
    }
}

impl OutagesFile {
    /// One trace from several. An outage that one file leaves open and another closes is closed.
    pub fn join(files: &[Arc<OutagesFile>]) -> OutagesFile {
        let mut rows: Vec<Row> = files.iter().flat_map(|file| file.rows.iter().cloned()).collect();
        rows.sort_by(|a, b| {
            (&a.system, &a.node, a.span.start, a.span.end).cmp(&(&b.system, &b.node, b.span.start, b.span.end))
        });
        rows.dedup_by(|later, earlier| {
            (&later.system, &later.node, later.span.start) == (&earlier.system, &earlier.node, earlier.span.start)
                && later.span.end == Time::NEVER
        });
        let watched = || files.iter().filter_map(|file| file.watched.clone());
        OutagesFile {
            rows,
            watched: watched()
                .map(|span| span.start)
                .min()
                .zip(watched().map(|span| span.end).max())
                .map(|(start, end)| start..end),
            listed: files.iter().filter_map(|file| file.listed).max(),
            places: files.iter().rev().flat_map(|file| file.places.clone()).collect(),
            account: Account::sum(files.iter().map(|file| &file.account)),
            kind: files[0].kind,
        }
    }

    /// Each system's name and size, in order.
    pub fn systems(&self) -> Vec<(&str, Option<u32>)> {
        let sizes: BTreeMap<_, _> = self.rows.iter().map(|row| ((row.system.len(), &*row.system), row.size)).collect();
        sizes.into_iter().map(|((_, name), size)| (name, size)).collect()
    }

    pub fn list_systems(&self) -> String {
        self.systems().iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    }

    /// The system's rows decide the window and the size, whichever of them are then chosen.
    pub fn select(&self, selection: &Selection) -> std::result::Result<OutagesFile, NoneSelected> {
        let mut file = OutagesFile {
            rows: Vec::new(),
            places: self.places.clone(),
            account: self.account.clone(),
            watched: self.watched.clone(),
            ..*self
        };
        file.rows.extend(
            self.rows
                .iter()
                .filter(|row| selection.system.as_deref().is_none_or(|system| *row.system == *system))
                .cloned(),
        );
        if let Some(system) = selection.system.as_ref().filter(|_| file.rows.is_empty()) {
            let fix = format!("choose from: {}", self.list_systems());
            return Err(NoneSelected::BySystem(Error::new(format!("the log has no system {}", quoted(system)), fix)));
        }
        if file.kind != TraceKind::Script {
            file.watched = Some(file.span());
        }
        let wanted = alternatives(&selection.reason);
        let unwanted = alternatives(&selection.except);
        let holds = |row: &Row, text: &String| row.reason.to_lowercase().contains(text);
        let holds_any = |row: &Row, texts: &[String]| texts.iter().any(|text| holds(row, text));
        let unmatched = wanted.iter().chain(&unwanted).filter(|text| !file.rows.iter().any(|row| holds(row, text)));
        file.account.remarks.extend(unmatched.map(|text| format!("no outage's reason holds {}", quoted(text))));
        file.rows.retain(|row| selection.kind.is_none_or(|kind| kind == row.cause));
        file.rows.retain(|row| (wanted.is_empty() || holds_any(row, &wanted)) && !holds_any(row, &unwanted));
        if let Some(reason) = selection.reason.as_ref().filter(|_| file.rows.is_empty()) {
            let fix = "`gridreplay inspect` lists the commonest reasons";
            return Err(NoneSelected::ByReason(Error::new(
                format!("no outage's reason holds {}", quoted(reason)),
                fix,
            )));
        }
        Ok(file)
    }

    /// From the first time that the file states to the last.
    pub fn span(&self) -> Range<Time> {
        let stated = || self.rows.iter().map(|row| &row.span).chain(&self.watched);
        let end = stated()
            .flat_map(|span| [span.start, span.end])
            .filter(|&time| time != Time::NEVER)
            .max()
            .unwrap_or_default();
        let starts = self.first_watched(end).into_iter().chain(self.watched.iter().map(|span| span.start));
        starts.min().unwrap_or_default()..end
    }

    /// An export from some date also lists the outages then in progress, which may have begun years before.
    /// It began by the first repair. If it seems to have been silent for long before that, it was not yet watching.
    fn first_watched(&self, end: Time) -> Option<Time> {
        let starts = || self.rows.iter().map(|row| row.span.start);
        let repair = self.rows.iter().map(|row| row.span.end).min()?;
        let first = starts().min()?;
        let latest = starts().filter(|&start| start <= repair).max()?;
        let is_stale =
            self.kind == TraceKind::DatedLog && end - latest > Time::DAY && latest - first > (end - latest).divided(10);
        Some(if is_stale { latest } else { first })
    }

    /// With several systems, a node's name starts with its system's.
    pub fn trace(&self) -> OutageTrace {
        let systems = self.systems();
        let service = |row: &Row| SERVICES.iter().find(|(service, _)| same_name(service, &row.node)).map(|&(_, id)| id);
        // Numbered by name, so that the order of the rows changes nothing.
        let mut ids: BTreeMap<(&str, &str), u32> =
            self.rows.iter().filter(|row| service(row).is_none()).map(|row| ((&*row.system, &*row.node), 0)).collect();
        ids.values_mut().zip(0..).for_each(|(id, number)| *id = number);
        let outage = |row: &Row| Outage {
            cause: row.cause,
            ..Outage::failure(
                service(row).unwrap_or_else(|| NodeId(ids[&(&*row.system, &*row.node)])),
                row.span.clone(),
            )
        };
        let stated: Option<u32> =
            systems.iter().try_fold(0, |sum: u32, &(_, size)| Some(sum.saturating_add(size?))).filter(|&size| size > 0);
        OutageTrace {
            kind: self.kind,
            names: ids
                .keys()
                .map(|(system, node)| if systems.len() > 1 { format!("{system}/{node}") } else { (*node).into() })
                .collect(),
            outages: Outage::merge(self.rows.iter().map(outage).collect()),
            span: self.span(),
            size: self.listed.or(stated).map(|size| size.max(ids.len() as u32)),
        }
    }
}

/// The texts of `psu|fan`, in lower case. An empty one is left out, as every reason holds it.
fn alternatives(list: &Option<String>) -> Vec<String> {
    let texts = list.as_deref().unwrap_or_default().split('|').map(str::trim);
    texts.filter(|text| !text.is_empty()).map(str::to_lowercase).collect()
}
