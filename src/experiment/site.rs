//! `site`: a folder that stands for the platform, the workload and the failures, and has Slurm's rules.

use super::demand::Demand;
use super::document::{Node, Value};
use super::fields::Fields;
use super::inputs::Inputs;
use super::keys::Key;
use super::keys::scalars::Text;
use super::notes::Topic;
use super::what_ifs::Twin;
use crate::error::Result;
use crate::model::site::{Site, Withdrawn};
use crate::model::{JobId, NodeId, Platform, Time, Workload};
use crate::policy::checkpoint::AT_LIMIT;
use crate::policy::scheduler::SLURM;
use crate::scenario::{Base, Jobs};
use crate::text::{counted, same_name};
use crate::trace::site::{self, Description};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// The keys by which a section says where its contents come from, in place of the site's files.
const OWN_WORKLOAD: &[&str] = &["file", "files", "generator", "jobs", "expression"];
const OWN_FAILURES: &[&str] = &["file", "files", "uptime", "preset", "share"];

/// Reads the site if there is one, and adds to `root` the keys that it stands for.
pub fn read(fields: &mut Fields, key: &Key<Text>, root: &mut Node, inputs: &mut Inputs) -> Result<Option<Description>> {
    let place = fields.place(key)?;
    if place.is_none() && root.get("slurm").is_none() {
        return Ok(None);
    }
    root.add_default("policies", &["scheduler"], SLURM);
    if root.get("slurm").is_some_and(Node::sets_time_limit) {
        root.add_default("policies", &["checkpoint"], AT_LIMIT);
    }
    let Some((written, path)) = place else { return Ok(Some(Description::default())) };
    let description = Description::read(&path)?;
    description.sources.iter().for_each(|source| inputs.record(source, Description::account()));
    let folder =
        if path.is_dir() { Path::new(&written) } else { Path::new(&written).parent().unwrap_or(Path::new("")) };
    for (section, keys, name) in [("workload", OWN_WORKLOAD, site::JOBS), ("failures", OWN_FAILURES, site::EVENTS)] {
        if site::folder(&path).join(name).metadata().is_ok_and(|file| file.len() > 0) {
            root.add_default(section, keys, &folder.join(name).to_string_lossy());
        }
    }
    Ok(Some(description))
}

impl Node {
    fn sets_time_limit(&self) -> bool {
        let is_limit = |key: &str| ["MaxTime", "MaxWall"].iter().any(|name| same_name(name, key));
        match &self.value {
            Value::List(items) => items.iter().any(Node::sets_time_limit),
            _ => self.entries().iter().any(|(key, node)| is_limit(key) || node.sets_time_limit()),
        }
    }

    /// Sets the first of `keys` in each variant of `section` that has none of them.
    fn add_default(&mut self, section: &str, keys: &[&str], text: &str) {
        let empty = Node { line: self.line, swept: false, value: Value::Table(Vec::new()) };
        let Value::Table(entries) = &mut self.value else { return };
        if !entries.iter().any(|(name, _)| name == section) {
            entries.push((section.into(), empty));
        }
        let mut variants: Vec<&mut Node> =
            entries.iter_mut().filter(|(name, _)| name == section).map(|(_, node)| node).collect();
        while let Some(node) = variants.pop() {
            match &mut node.value {
                Value::List(items) => variants.extend(items),
                Value::Table(stated) if !stated.iter().any(|(key, _)| keys.contains(&key.as_str())) => {
                    stated.push((
                        keys[0].into(),
                        Node { line: node.line, swept: false, value: Value::Scalar(text.into()) },
                    ));
                }
                _ => {}
            }
        }
    }
}

/// The rules of `twin`, with all that depends on `platform`'s nodes and on the log's jobs.
pub fn rules_on(twin: &Twin, platform: &Platform, demand: &Demand, inputs: &mut Inputs) -> Result<Site> {
    let zone = demand.zone();
    let mut site =
        Site { node_weights: twin.machine.weights(platform), boot: twin.description.boot(&zone), ..twin.rules.clone() };
    // Reservations have dates, so they mean nothing to jobs that have none.
    if demand.origin.epoch == Some(Time::ZERO) {
        site.reservations = twin.description.reservations(platform, &zone)?;
    }
    if demand.jobs.is_as_logged() {
        site.withdrawn = withdrawn(demand);
        site.running = running(demand, platform);
    }
    inputs.notes.add(Topic::Slurm, describe(&site));
    let mut unmodelled = twin.description.unmodelled();
    let is_part = |workload: &Workload, job| workload.name(job).ends_with("+1");
    if demand.file.as_ref().is_some_and(|log| log.workload.ids().any(|job| is_part(&log.workload, job))) {
        unmodelled.push("heterogeneous jobs (their parts start separately)".into());
    }
    if !unmodelled.is_empty() {
        inputs.notes.add(
            Topic::Caution,
            format!("the replay does not follow these settings of the site: {}", unmodelled.join("; ")),
        );
    }
    Ok(site)
}

/// Those that stood in the queue while the chosen jobs were submitted.
fn withdrawn(demand: &Demand) -> Arc<[Withdrawn]> {
    let Some(log) = &demand.file else { return Arc::default() };
    let opening = demand.opening.unwrap_or(demand.submits.start);
    let is_chosen = |each: &&Withdrawn| {
        let was_there = each.job.submit >= opening || (opening < each.until && each.until < Time::NEVER);
        let is_in_partition = demand.partition.as_ref().is_none_or(|name| *name == each.request.partition);
        was_there && is_in_partition && each.job.submit <= demand.submits.end
    };
    let mut chosen: Vec<Withdrawn> = log.withdrawn.iter().filter(is_chosen).cloned().collect();
    let longest = log.longest();
    for each in &mut chosen {
        each.job.submit = each.job.submit.max(opening);
        each.job.estimate = each.job.estimate.min(longest);
    }
    chosen.sort_by_key(|each| each.job.submit);
    chosen.into()
}

fn running(demand: &Demand, platform: &Platform) -> BTreeMap<JobId, Vec<NodeId>> {
    let Some((log, opening)) = demand.file.as_ref().zip(demand.opening) else { return BTreeMap::new() };
    let find = platform.finder();
    let early = log.workload.ids().take_while(|&job| log.workload.job(job).submit < opening);
    early.map(|job| (job, log.first_nodes(job).iter().filter_map(|name| find(name)).collect())).collect()
}

/// `jobs`, cut into chains by the time limits that what-ifs set.
pub fn chained(jobs: Jobs, twin: &Twin, platform: &Platform) -> Jobs {
    let Base::Recorded(workload) = &jobs.base else { return jobs };
    if twin.cuts.is_empty() {
        return jobs;
    }
    let default = twin.rules.partitions.iter().find(|(_, rules)| rules.is_default).map_or("", |(name, _)| name);
    let limit = |job| {
        let request = workload.request(job).cloned().unwrap_or_default();
        let partition = Some(request.partitions_on(platform)).filter(|name| !name.is_empty()).unwrap_or(default.into());
        let limit = twin.cuts.iter().filter_map(|cut| cut.limit_on(&request, &partition)).min()?;
        // A job that asked for no more than the new limit is as it was.
        (workload.job(job).estimate > limit).then_some(limit)
    };
    Jobs { base: Base::Recorded(Arc::new(Workload::clone(workload).with_chains(limit))), ..jobs.clone() }
}

fn describe(site: &Site) -> String {
    let weights = &site.priority.weights;
    let factors = [
        ("age", weights.age),
        ("fair share", weights.fair_share),
        ("size", weights.size),
        ("partition", weights.partition),
        ("QOS", weights.qos),
        ("association", weights.association),
        ("resources", weights.resources.iter().map(|&(_, weight)| weight).sum()),
    ];
    let factors: Vec<_> = factors.into_iter().filter(|&(_, weight)| weight > 0.0).map(|(name, _)| name).collect();
    let order = if factors.is_empty() {
        "jobs go by submit time".into()
    } else {
        format!("priority by {}", factors.join(", "))
    };
    let backfill = site
        .scheduling
        .backfill
        .map_or("no backfill".into(), |backfill| format!("backfill every {}", backfill.interval));
    let of_qos = site.qos.values().map(|qos| qos.limits.len());
    let limits: usize = of_qos.chain(site.associations.iter().map(|association| association.limits.len())).sum();
    let counts = [
        (limits, "limit", ""),
        (site.reservations.len(), "reservation", ""),
        (site.running.len(), "job", " running at the start"),
        (site.withdrawn.len(), "job", " that only queued"),
    ];
    let counts =
        counts.into_iter().filter(|&(count, ..)| count > 0).map(|(count, noun, rest)| counted(count, noun) + rest);
    let preemption = site.preemption.by.map(|_| "preemption".to_owned());
    [order, backfill].into_iter().chain(preemption).chain(counts).collect::<Vec<_>>().join("; ")
}
