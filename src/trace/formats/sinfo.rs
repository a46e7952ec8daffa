//! Slurm's `sinfo`, with any separator: a row for each node, or group of nodes, and partition.

use super::hostlist::HostList;
use super::slurm_header::{Header, Layout};
use super::slurm_resources::{self, MEBIBYTE};
use super::slurm_time::span;
use super::{Evidence, Format, slurm_table};
use crate::error::{Error, Result, quoted};
use crate::model::Platform;
use crate::text::{grouped, units};
use crate::trace::frame::{Rows, Table};
use crate::trace::native::nodes;
use crate::trace::{Account, Source};
use std::collections::HashSet;

pub const FORMAT: Format<Table> =
    Format { name: "sinfo", evidence: Evidence::Names, recognises: |head| header(head).is_some(), read };

/// Twice the nodes that a platform may have, as partitions overlap.
const MAX_LISTED: u64 = 2 * Platform::MAX_NODES as u64;

pub const COMMAND: &str = "run: sinfo --all --Node --format='%N %c %m %G %f %P %l'";

const NODES: &[&str] = &["nodelist", "hostnames"];
/// The CPUs of all the row's nodes together that are allocated, idle, other, and in total.
const CPU_STATES: &str = "cpus(a/i/o/t)";
const OTHERS: &[&str] = &["cpus", CPU_STATES, "partition", "avail", "nodes", "timelimit", "state", "memory"];

fn header(text: &str) -> Option<Header> {
    let is_of_jobs = |header: &Header| header.has(&["jobid", "jobidraw", "job_id", "id", "job", "start", "runtime"]);
    let is_header = |header: &Header| header.has(NODES) && header.has(OTHERS) && !is_of_jobs(header);
    let header = Header::find(text, &[NODES, OTHERS].concat(), is_header)?;
    // sinfo pads cells, and leaves none empty.
    let is_spaced = matches!(&header.layout, Layout::Delimited(delimiter) if delimiter == " ");
    let names = header.names.iter().filter(|name| !(is_spaced && name.is_empty())).cloned().collect();
    Some(Header { names, layout: if is_spaced { Layout::Spaced } else { header.layout }, ..header })
}

fn read(source: &Source) -> Result<Table> {
    let text = source.text();
    let header =
        header(&text).ok_or_else(|| Error::new("has no header of sinfo's columns", COMMAND).at(&source.path, 1))?;
    let (Some(list), Some(cpus)) = (header.column(NODES), header.column(&["cpus", CPU_STATES])) else {
        return Err(Error::new("does not give each node's CPUs", COMMAND).at(&source.path, header.lines));
    };
    let partition = header.column(&["partition"]);
    let limit = header.column(&["timelimit"]);
    let [gres, memory] = ["gres", "memory"].map(|name| header.column(&[name]));
    let features = header.column(&["avail_features", "features", "active_features"]);
    let mut account = Account::of("sinfo");
    let mut rows = Rows::new(["name", "partition", "features"], ["cores", "time_limit", "gpus", "memory"]);
    let mut listed = 0;
    let mut seen = HashSet::new();
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let cell = |column: Option<usize>| column.map_or("", |column| cells[column].trim());
        let list = cell(Some(list));
        let names = HostList::parse(list)
            .ok_or_else(|| Error::new(format!("{} is no list of nodes", quoted(list)), COMMAND))?;
        names.check()?;
        listed += names.count();
        if listed > MAX_LISTED {
            return Err(too_many_listed());
        }
        account.records += 1;
        let partition = cell(partition).trim_end_matches('*');
        if names.count() == 0 {
            account.skip("a partition with no nodes");
        } else if !seen.insert(format!("{list} {partition}")) {
            account.skip("listed twice");
        } else {
            let gpus = if gres.is_some() { gpus_of_each(cell(gres))? } else { f64::NAN };
            // `32000+` is only the least of several nodes', and Slurm gives 1 to a node that states none.
            let memory = Some(units::number(cell(memory))).filter(|&mebibytes| mebibytes > 1.0).unwrap_or(f64::NAN);
            let figures = [cores_of_each(cell(Some(cpus)), names.count())?, span(cell(limit)), gpus, memory * MEBIBYTE];
            let features = Some(cell(features)).filter(|&list| list != "(null)").unwrap_or_default();
            names.names().for_each(|name| rows.push(line, [&name, partition, features], figures));
        }
        Ok(())
    })?;
    rows.finish(source, &nodes::SCHEMA, account)
}

/// `32+` is only the least of several nodes' CPUs, and `A/I/O/T` ends in their total.
fn cores_of_each(cell: &str, nodes: u64) -> Result<f64> {
    let each = cell.rsplit_once('/').map_or(units::number(cell), |(_, total)| units::number(total) / nodes as f64);
    if each.fract() == 0.0 {
        return Ok(each);
    }
    Err(Error::new(format!("{} does not give each node's CPUs", quoted(cell)), COMMAND))
}

/// A column of fixed width may end before the count.
fn gpus_of_each(cell: &str) -> Result<f64> {
    let last = cell.rsplit(',').next().unwrap_or_default();
    if last.starts_with("gpu:")
        && !last.contains('(')
        && last.rsplit(':').next().is_some_and(|count| units::number(count).is_nan())
    {
        return Err(Error::new(
            format!("{} does not give the number of GPUs; it may be cut short", quoted(cell)),
            COMMAND,
        ));
    }
    Ok(slurm_resources::generic_gpus(cell, 1.0).max(0.0))
}

fn too_many_listed() -> Error {
    let limit = grouped(MAX_LISTED);
    let problem = format!("lists more than the limit of {limit} nodes, counting each once for each partition");
    Error::new(problem, "correct the lists of nodes, or ask sinfo for fewer partitions")
}
