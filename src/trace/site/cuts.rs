//! The time limits that what-ifs set. Jobs that one cuts go on from their checkpoints.

use super::entry::Entry;
use super::{Description, PARENT, Subject};
use crate::error::Result;
use crate::model::{Request, Time};
use std::collections::HashSet;

/// Names are in lower case.
pub struct Cut {
    subject: Subject,
    /// Whose jobs it is for: an account's is for those under it too. `None` for the top account.
    names: Option<HashSet<String>>,
    /// The QOS whose jobs may pass it.
    exempt: HashSet<String>,
    limit: Time,
}

impl Cut {
    /// The limit on a job with this `request`, which runs in that `partition`.
    pub fn limit_on(&self, request: &Request, partition: &str) -> Option<Time> {
        let own = if self.subject == Subject::Partition { partition } else { self.subject.of(request) };
        let is_named = self.names.as_ref().is_none_or(|names| names.contains(&own.to_lowercase()));
        (is_named && !self.exempt.contains(&request.qos.to_lowercase())).then_some(self.limit)
    }
}

impl Description {
    pub fn cuts(&self) -> Result<Vec<Cut>> {
        let mut cuts = Vec::new();
        for &subject in <Subject as strum::VariantArray>::VARIANTS {
            for entry in self.entries(subject).iter().filter(|entry| !subject.name_in(entry).is_empty()) {
                let Some(limit) = shorter_limit(subject, entry)? else { continue };
                let name = subject.name_in(entry).to_lowercase();
                let names = match subject {
                    Subject::Account if name == "root" => None,
                    Subject::Account => Some(self.with_accounts_under(name)),
                    _ => Some([name].into()),
                };
                let is_exempt =
                    |qos: &&Entry| subject == Subject::Partition && qos.lists(&["Flags"], "PartitionTimeLimit");
                let exempt = self.qos.iter().filter(is_exempt).map(|qos| qos.peek_text(&["Name"]).to_lowercase());
                cuts.push(Cut { subject, names, exempt: exempt.collect(), limit });
            }
        }
        Ok(cuts)
    }

    fn with_accounts_under(&self, account: String) -> HashSet<String> {
        let mut found = HashSet::from([account]);
        loop {
            let before = found.len();
            for entry in &self.associations {
                if found.contains(&entry.peek_text(PARENT).to_lowercase()) {
                    found.insert(entry.peek_text(&["Account"]).to_lowercase());
                }
            }
            if found.len() == before {
                return found;
            }
        }
    }
}

/// The one that a what-if sets on `entry`, unless the site's own is as short.
fn shorter_limit(subject: Subject, entry: &Entry) -> Result<Option<Time>> {
    let key: &[&str] = if subject == Subject::Partition { &["MaxTime"] } else { &["MaxWall"] };
    let Some((limit, pair)) = entry.minutes(key)?.zip(entry.peek(key)).filter(|(_, pair)| pair.is_what_if) else {
        return Ok(None);
    };
    if limit == Time::ZERO {
        return Err(pair.refuse(key[0], "a span above 0"));
    }
    let own = entry.without_what_ifs().minutes(key)?;
    Ok(own.is_none_or(|own| limit < own).then_some(limit))
}
