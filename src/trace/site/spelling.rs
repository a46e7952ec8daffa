//! The words within a what-if's value. One that is misspelt would silently do nothing, or lift a limit.

use super::entry::{Entry, Pair};
use super::{Description, rules};
use crate::error::{Error, Result};
use crate::model::Request;
use crate::text::same_name;
use std::collections::BTreeSet;

const RESOURCES: &[&str] = &["cpu", "mem", "node", "gres/gpu", "billing"];

const PRIORITY_FLAGS: &[&str] = &[
    "CALCULATE_RUNNING",
    "DEPTH_OBLIVIOUS",
    "MAX_TRES",
    "NO_FAIR_TREE",
    "NO_NORMAL_ALL",
    "NO_NORMAL_ASSOC",
    "NO_NORMAL_PART",
    "NO_NORMAL_QOS",
    "NO_NORMAL_TRES",
    "SMALL_RELATIVE_TO_TIME",
];

const QOS_FLAGS: &[&str] = &["NoReserve", "OverPartQOS", "PartitionTimeLimit"];

impl Description {
    /// A word that the site's own value has is let pass. `requests` are the jobs'.
    pub(super) fn check_spelling(&self, pair: &Pair, requests: &[&Request]) -> Result<()> {
        let (noun, known): (_, Vec<&str>) = match pair.key.to_lowercase().as_str() {
            key if key.contains("tres") => ("resource", RESOURCES.into()),
            "priorityflags" => ("flag", PRIORITY_FLAGS.into()),
            "flags" => ("flag", QOS_FLAGS.into()),
            "qos" | "preempt" => ("QOS", self.qos_names(requests)),
            "schedulerparameters" | "preemptparameters" => ("setting", followed_settings()?),
            _ => return Ok(()),
        };
        let entries =
            [&self.conf.settings].into_iter().chain(&self.conf.partitions).chain(&self.qos).chain(&self.associations);
        let own = entries.flat_map(Entry::pairs).filter(|own| !own.is_what_if).flat_map(|own| words(own, &pair.key));
        let own: BTreeSet<&str> = own.collect();
        let is_known = |word: &&str| known.iter().chain(&own).any(|known| same_name(known, word));
        match words(pair, &pair.key).find(|word| !is_known(word)) {
            Some(word) => Err(pair.blame(Error::unknown(noun, word, "among those that a replay follows", &known))),
            None => Ok(()),
        }
    }

    fn qos_names<'a>(&'a self, requests: &[&'a Request]) -> Vec<&'a str> {
        let listed = self.qos.iter().map(|qos| qos.peek_text(&["Name"]));
        let names: BTreeSet<&str> = listed.chain(requests.iter().map(|request| request.qos.as_str())).collect();
        names.into_iter().filter(|name| !name.is_empty()).collect()
    }
}

/// The `a` and the `b` of `a=1,b`, if `pair` has that `key`.
fn words<'a>(pair: &'a Pair, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = pair.value().filter(|_| same_name(&pair.key, key)).unwrap_or_default();
    list.split_terminator(',').filter_map(|item| item.split('=').next()).map(str::trim)
}

/// Those that the rules of any site ask for.
fn followed_settings() -> Result<Vec<&'static str>> {
    let site = Description::default();
    rules::read(&site)?;
    Ok(site.conf.settings.asked().into_iter().flat_map(|(names, _)| names.iter().copied()).collect())
}
