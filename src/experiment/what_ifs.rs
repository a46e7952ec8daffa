//! `[slurm]`: changes to the site's settings, by Slurm's own names.

use super::Cell;
use super::demand::Demand;
use super::document::{Node, Value};
use super::fields::Fields;
use crate::error::{Error, Result};
use crate::model::site::Site;
use crate::text::{Named, units};
use crate::trace::site::{Cut, Description, Machine, Pair, Subject, Understood, WhatIf};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

/// The section's keys are Slurm's, so no struct lists them.
#[derive(Deserialize)]
pub struct SlurmKeys;

impl JsonSchema for SlurmKeys {
    fn schema_name() -> Cow<'static, str> {
        "Slurm".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}

/// A site with one choice of what-ifs.
pub struct Twin {
    pub description: Description,
    pub rules: Site,
    pub machine: Machine,
    pub cuts: Vec<Cut>,
    /// Whether no what-if makes it differ from the real site.
    pub is_real: bool,
    /// Whether its values are the real site's, even if a what-if restates one of them.
    pub has_own_values: bool,
}

pub fn read(fields: &mut Fields, site: &Description, demand: &Demand) -> Result<Twin> {
    let stated = stated(fields)?;
    let workload = demand.jobs.with_requests().filter(|_| !stated.is_empty()).unwrap_or_default();
    let mut seen = HashSet::new();
    let requests = workload.ids().filter_map(|job| workload.request(job));
    let requests: Vec<_> =
        requests.filter(|request| seen.insert(Arc::as_ptr(request))).map(|request| &**request).collect();

    let mut description = site.clone();
    stated.iter().try_for_each(|(what_if, _)| description.apply(what_if, &requests))?;
    let rules = description.rules()?;
    let machine = description.machine()?;
    let cuts = description.cuts()?;
    for (what_if, node) in &stated {
        let (key, understood) = description.understood(what_if)?;
        let value = match understood {
            Understood::Span(span) => span.into(),
            Understood::Number(number) => cell(number),
            Understood::Text => Some(units::number(&what_if.pair.text))
                .filter(|&number| number >= 0.0)
                .map_or(what_if.pair.text.as_str().into(), cell),
        };
        fields.record_as(&key, value, node.swept);
    }
    let real_rules = site.clone().rules()?;
    let has_own_values = cuts.is_empty() && machine == site.machine()? && unmarked(rules.clone()) == real_rules;
    let is_real = has_own_values && rules == real_rules;
    Ok(Twin { description, rules, machine, cuts, is_real, has_own_values })
}

/// `rules` with no limit marked as a what-if's.
fn unmarked(mut rules: Site) -> Site {
    let of_partitions = rules.partitions.values_mut().flat_map(|partition| &mut partition.limits);
    let of_qos = rules.qos.values_mut().flat_map(|qos| &mut qos.limits);
    let of_associations = rules.associations.iter_mut().flat_map(|association| &mut association.limits);
    of_partitions.chain(of_qos).chain(of_associations).for_each(|limit| limit.is_what_if = false);
    rules
}

/// Where several what-ifs are compared with a first that is not the site as it is.
pub fn caution(twins: &[&Twin]) -> Option<String> {
    let [first, _, ..] = twins else { return None };
    let caution = "the first setting is not the site as it is, so even the best may be worse than today; put the site's own value first in each list";
    (!first.has_own_values && !first.description.sources.is_empty()).then(|| caution.into())
}

fn cell(number: f64) -> Cell {
    if number.fract() == 0.0 { Cell::Whole(number as u64) } else { Cell::Number(number) }
}

/// Each with the node that states it.
fn stated<'a>(fields: &Fields<'a>) -> Result<Vec<(WhatIf, &'a Node)>> {
    let fix = "write slurm.KEY = VALUE, or slurm.partition.NAME.KEY = VALUE; `qos`, `account` and `user` go as `partition` does";
    let misshapen = |node: &Node| fields.blame_node(node, Error::new("this is no setting of Slurm's", fix));
    let table =
        |node: &'a Node| if let Value::Table(entries) = &node.value { Ok(entries) } else { Err(misshapen(node)) };
    let what_if = |subject, key: &str, node: &'a Node| {
        let Value::Scalar(text) = &node.value else { return Err(misshapen(node)) };
        let pair = Pair { key: key.into(), text: text.clone(), place: misshapen(node).place, is_what_if: true };
        Ok((WhatIf { subject, pair }, node))
    };
    let mut stated = Vec::new();
    for (key, node) in table(fields.node())? {
        let Ok(subject) = Subject::parse(key) else {
            stated.push(what_if(None, key, node)?);
            continue;
        };
        for (name, settings) in table(node)? {
            for (key, node) in table(settings)? {
                stated.push(what_if(Some((subject, name.clone())), key, node)?);
            }
        }
    }
    Ok(stated)
}
