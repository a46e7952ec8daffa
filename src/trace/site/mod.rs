//! A Slurm site's folder: its settings, nodes, accounts and reservations.

mod conf;
mod cuts;
mod entry;
mod limits;
mod machine;
mod rules;
mod spelling;
pub mod tables;
mod unmodelled;
mod what_if;
pub mod window;

pub use cuts::Cut;
pub use entry::{Pair, Understood};
pub use machine::Machine;
pub use what_if::{Subject, WhatIf};

use super::formats::slurm_time::Stamp;
use super::formats::{Evidence, Format};
use super::frame::Table;
use super::{Account, NodeDefaults, NodesFile, Source};
use crate::error::{Error, Result};
use crate::model::site::{Reservation, Resource, Site};
use crate::model::{Platform, Time};
use crate::text::same_name;
use conf::Conf;
use entry::Entry;
use jiff::tz::TimeZone;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The files of a site's folder, beside those of [`tables`].
pub const JOBS: &str = "jobs.psv";
pub const EVENTS: &str = "events.psv";
pub const CONFIG: &str = "config.txt";
pub const PARTITIONS: &str = "partitions.txt";
pub const NODES: &str = "nodes.txt";
/// Has `Since=` and the time from which the jobs were exported.
pub const WINDOW: &str = "window.txt";
const SLURM_CONF: &str = "slurm.conf";

/// The column that has the account above an account.
const PARENT: entry::Names = &["ParentName", "Par Name", "Parent"];

/// The settings whose values are lists of further settings.
const PARAMETERS: [entry::Names; 3] = [&["SchedulerParameters"], &["PreemptParameters"], &["AuthInfo"]];

/// A `slurm.conf` as a platform.
pub const FORMAT: Format<Table> = Format {
    name: "slurm.conf",
    evidence: Evidence::Names,
    recognises: |head| {
        conf::defines_nodes(head) || head.to_lowercase().lines().any(|line| line.starts_with("clustername="))
    },
    read: |source| {
        let mut conf = Conf::default();
        conf.read(source)?;
        conf.check_nodes(&source.path)?;
        Machine::of(&conf)?.table(source)
    },
};

/// A site as its files state it.
#[derive(Clone, Default)]
pub struct Description {
    conf: Conf,
    qos: Vec<Entry>,
    associations: Vec<Entry>,
    reservations: Vec<Entry>,
    /// The files that were read. The first defines the nodes.
    pub sources: Vec<Arc<Source>>,
}

/// The folder of the site at `path`, which may be its `slurm.conf`.
pub fn folder(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}

impl Description {
    /// From a site's folder, or a `slurm.conf` and what lies beside it.
    pub fn read(path: &Path) -> Result<Description> {
        let mut site = Description::default();
        let existing = |name: &str| Some(folder(path).join(name)).filter(|file| file.is_file());
        let shown: Option<Vec<PathBuf>> = [NODES, PARTITIONS, CONFIG].into_iter().map(existing).collect();
        if let Some(files) = shown.filter(|_| path.is_dir()) {
            for file in files {
                let source = site.open(&file)?;
                site.conf.read_shown(&source);
            }
        } else if let Some(file) = if path.is_dir() { existing(SLURM_CONF) } else { Some(path.into()) } {
            let source = site.open(&file)?;
            site.sources.extend(site.conf.read(&source)?.into_iter().map(Arc::new));
        } else {
            let problem = format!("has no {SLURM_CONF}, and not all of {CONFIG}, {PARTITIONS} and {NODES}");
            return Err(Error::new(problem, "save the site with `gridreplay snapshot`").within(path));
        }
        site.conf.check_nodes(&site.sources[0].path)?;
        if let Some(file) = existing(WINDOW) {
            let source = site.open(&file)?;
            site.conf.read_shown(&source);
        }
        let mut table = |layout: &tables::Layout| {
            existing(layout.file).map_or(Ok(Vec::new()), |file| tables::read(&*site.open(&file)?, layout))
        };
        let [qos, associations, reservations] =
            [&tables::QOS, &tables::ASSOCIATIONS, &tables::RESERVATIONS].map(&mut table);
        site.qos = qos?;
        site.associations = associations?;
        site.reservations = reservations?;
        site.keep_to_own_cluster();
        site.forget_inherited_modes();
        site.forget_inherited_limits();
        Ok(site)
    }

    /// The rules, with every what-if that has been applied.
    pub fn rules(&mut self) -> Result<Site> {
        for names in PARAMETERS {
            self.spell_out(names);
        }
        rules::read(self)
    }

    pub fn machine(&self) -> Result<Machine> {
        Machine::of(&self.conf)
    }

    /// The platform of `machine`, which is this site's, or of one of its partitions.
    pub fn platform(
        &self,
        machine: &Machine,
        defaults: NodeDefaults,
        partition: Option<&str>,
    ) -> Result<Option<NodesFile>> {
        let Some(source) = self.sources.first().filter(|_| !machine.is_empty()) else { return Ok(None) };
        super::native::nodes::from_table(machine.table(source)?, defaults, partition).map(|(_, file)| Some(file))
    }

    /// Those that have ended or will, with their nodes that `platform` has.
    pub fn reservations(&self, platform: &Platform, zone: &TimeZone) -> Result<Vec<Reservation>> {
        let find = platform.finder();
        let mut reservations = Vec::new();
        for entry in &self.reservations {
            let Some(start) = time(entry, &["TimeStart", "Start"], zone)? else { continue };
            let end = time(entry, &["TimeEnd", "End"], zone)?.unwrap_or(Time::LIMIT);
            let names = machine::names(entry.peek(&["NodeName", "NodeNames", "Nodes"]))?;
            let mut nodes: Vec<_> = names.iter().filter_map(|name| find(name)).collect();
            // One that has only some of their cores is taken as whole nodes, with about as many cores.
            if let Some(&(_, cpus)) =
                entry.amounts(&["TRES"])?.iter().find(|&&(resource, _)| resource == Resource::Cpus)
            {
                let all: f64 = nodes.iter().map(|&node| f64::from(platform.node(node).cores)).sum();
                nodes.truncate((nodes.len() as f64 * cpus / all).round() as usize);
            }
            if start < end && !nodes.is_empty() {
                reservations.push(Reservation {
                    name: entry.peek_text(&["Name"]).into(),
                    span: start..end,
                    nodes,
                    is_flexible: entry.lists(&["Flags"], "FLEX"),
                });
            }
        }
        Ok(reservations)
    }

    /// When the controller last started.
    pub fn boot(&self, zone: &TimeZone) -> Option<Time> {
        time(&self.conf.settings, &["BOOT_TIME"], zone).ok()?
    }

    /// From when its jobs were exported, if `snapshot` has said.
    pub fn since(&self, zone: &TimeZone) -> Result<Option<Time>> {
        time(&self.conf.settings, &["Since"], zone)
    }

    /// The settings that would matter, and that a replay does not follow.
    pub fn unmodelled(&self) -> Vec<String> {
        unmodelled::list(self)
    }

    /// What the manifest says of each of its files.
    pub fn account() -> Account {
        Account::of("Slurm settings")
    }

    fn open(&mut self, path: &Path) -> Result<Arc<Source>> {
        let source = Arc::new(Source::open(path)?);
        self.sources.push(source.clone());
        Ok(source)
    }

    /// One database may serve several clusters.
    fn keep_to_own_cluster(&mut self) {
        let cluster = self.conf.settings.peek_text(&["ClusterName"]);
        let is_own = |entry: &Entry| same_name(entry.peek_text(&["Cluster"]), cluster);
        if self.associations.iter().any(is_own) {
            self.associations.retain(is_own);
        }
    }

    /// `scontrol` shows the site's `PreemptMode` for a partition that has none, where it would hide a what-if.
    fn forget_inherited_modes(&mut self) {
        let usual = self.conf.settings.peek_text(&["PreemptMode"]);
        let inheriting =
            self.conf.partitions.iter_mut().filter(|entry| same_name(entry.peek_text(&["PreemptMode"]), usual));
        inheriting.for_each(|entry| entry.remove("PreemptMode"));
    }

    /// `sacctmgr` shows an account's limits on all that are under it, where they would hide a what-if on the account.
    fn forget_inherited_limits(&mut self) {
        let is_account = |entry: &&Entry| entry.peek_text(&["User"]).is_empty();
        let accounts = self.associations.iter().filter(is_account);
        let accounts: HashMap<String, Entry> =
            accounts.map(|entry| (entry.peek_text(&["Account"]).into(), entry.clone())).collect();
        for entry in &mut self.associations {
            let above = entry.peek_text(if entry.peek_text(&["User"]).is_empty() { PARENT } else { &["Account"] });
            let Some(above) = accounts.get(above) else { continue };
            for key in ["MaxJobs", "MaxTRES", "MaxWall"] {
                if entry.peek_text(&[key]) == above.peek_text(&[key]) {
                    entry.remove(key);
                }
            }
        }
    }

    /// Makes a setting of each item in a list such as `bf_interval=2,bf_continue`, unless a what-if has set it alone.
    fn spell_out(&mut self, names: entry::Names) {
        let settings = &mut self.conf.settings;
        let list = settings.text(names).to_owned();
        let Some(pair) = settings.peek(names).cloned() else { return };
        for item in list.split_terminator(',').map(str::trim) {
            let (key, text) = item.split_once('=').unwrap_or((item, "yes"));
            if !settings.is_what_if(&[key]) {
                settings.set(Pair { key: key.into(), text: text.into(), ..pair.clone() });
            }
        }
    }
}

fn time(entry: &Entry, names: &[&str], zone: &TimeZone) -> Result<Option<Time>> {
    let Some(pair) = entry.peek(names) else { return Ok(None) };
    let stamp = Stamp::parse(names[0], pair.text.trim(), zone).map_err(|error| pair.blame(error))?;
    Ok(stamp.map(|stamp| stamp.earlier))
}
