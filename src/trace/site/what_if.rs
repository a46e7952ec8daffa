//! Changes to a site's settings, by Slurm's own names.

use super::Description;
use super::entry::{Entry, Pair, Understood};
use crate::error::{Error, Result};
use crate::model::Request;
use crate::text::{Named, same_name};
use std::collections::BTreeSet;

/// What a what-if changes, other than the settings of the whole site.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    Partition,
    Qos,
    Account,
    User,
}

pub struct WhatIf {
    /// With its name.
    pub subject: Option<(Subject, String)>,
    pub pair: Pair,
}

impl Subject {
    pub fn of(self, request: &Request) -> &str {
        match self {
            Subject::Partition => &request.partition,
            Subject::Qos => &request.qos,
            Subject::Account => &request.account,
            Subject::User => &request.user,
        }
    }

    /// The key that holds its name.
    fn key(self) -> &'static str {
        match self {
            Subject::Partition => "PartitionName",
            Subject::Qos => "Name",
            Subject::Account => "Account",
            Subject::User => "User",
        }
    }

    /// Empty if `entry` is of another kind.
    pub(super) fn name_in(self, entry: &Entry) -> &str {
        if self == Subject::Account && !entry.peek_text(&["User"]).is_empty() {
            ""
        } else {
            entry.peek_text(&[self.key()])
        }
    }
}

impl Description {
    /// `requests` are the jobs'. They may name a partition, QOS, account or user that the site's files do not list.
    pub fn apply(&mut self, what_if: &WhatIf, requests: &[&Request]) -> Result<()> {
        self.check_spelling(&what_if.pair, requests)?;
        let Some((subject, name)) = &what_if.subject else {
            self.conf.settings.set(what_if.pair.clone());
            return Ok(());
        };
        let is_named = |entry: &Entry| same_name(subject.name_in(entry), name);
        let entries = self.entries_mut(*subject);
        for request in requests.iter().filter(|request| same_name(subject.of(request), name)) {
            let is_its = |entry: &Entry| *subject != Subject::User || entry.peek_text(&["Account"]) == request.account;
            if !entries.iter().any(|entry| is_named(entry) && is_its(entry)) {
                let mut entry = Entry::default();
                for (key, text) in [("Account", request.account.as_str()), (subject.key(), subject.of(request))] {
                    entry.set(Pair { key: key.into(), text: text.into(), place: String::new(), is_what_if: false });
                }
                entries.push(entry);
            }
        }
        if !entries.iter().any(is_named) {
            let of_jobs = requests.iter().map(|request| subject.of(request));
            let known: BTreeSet<&str> = entries.iter().map(|entry| subject.name_in(entry)).chain(of_jobs).collect();
            let known: Vec<&str> = known.into_iter().filter(|name| !name.is_empty()).take(40).collect();
            return Err(what_if.pair.blame(Error::unknown(subject.name(), name, "at the site", &known)));
        }
        entries.iter_mut().filter(|entry| is_named(entry)).for_each(|entry| entry.set(what_if.pair.clone()));
        Ok(())
    }

    /// Once the rules have been read: the what-if's dotted key as Slurm spells it, and what its value was taken for.
    pub fn understood(&self, what_if: &WhatIf) -> Result<(String, Understood)> {
        let (entry, prefix) = match &what_if.subject {
            None => (Some(&self.conf.settings), String::new()),
            Some((subject, name)) => {
                let entry = self.entries(*subject).iter().find(|entry| same_name(subject.name_in(entry), name));
                (entry, format!("{}.{}.", subject.name(), entry.map_or("", |entry| subject.name_in(entry))))
            }
        };
        let asked = entry.map(Entry::asked).unwrap_or_default();
        let spelling = |names: &[&'static str]| names.iter().copied().find(|name| same_name(name, &what_if.pair.key));
        if let Some((name, understood)) =
            asked.iter().rev().find_map(|&(names, understood)| Some((spelling(names)?, understood)))
        {
            return Ok((format!("{prefix}{name}"), understood));
        }
        let known: BTreeSet<&str> = asked.iter().map(|(names, _)| names[0]).collect();
        let within =
            format!("in [slurm{}], or one that a replay does not follow", format!(".{prefix}").trim_end_matches('.'));
        Err(what_if.pair.blame(Error::unknown("setting", &what_if.pair.key, &within, &Vec::from_iter(known))))
    }

    pub(super) fn entries(&self, subject: Subject) -> &[Entry] {
        match subject {
            Subject::Partition => &self.conf.partitions,
            Subject::Qos => &self.qos,
            Subject::Account | Subject::User => &self.associations,
        }
    }

    fn entries_mut(&mut self, subject: Subject) -> &mut Vec<Entry> {
        match subject {
            Subject::Partition => &mut self.conf.partitions,
            Subject::Qos => &mut self.qos,
            Subject::Account | Subject::User => &mut self.associations,
        }
    }
}
