//! Slurm's `sinfo -N`: a row for each node and partition.

use super::Format;
use super::hostlist::HostList;
use super::slurm_table::span;
use crate::error::{Error, Result};
use crate::model::{Platform, units};
use crate::trace::frame::{Rows, Table};
use crate::trace::native::nodes;
use crate::trace::{Account, Source};

pub const FORMAT: Format<Table> =
    Format { name: "sinfo", recognises: |head| head.lines().take(3).any(is_header), read };

/// Twice the nodes that a platform may have, as partitions overlap.
const MAX_LISTED: u64 = 2 * Platform::MAX_NODES as u64;

const COMMAND: &str = "run: sinfo --Node --format='%N %c %P %l'";

fn cells(line: &str) -> Vec<&str> {
    if line.contains('|') { line.split('|').map(str::trim).collect() } else { line.split_whitespace().collect() }
}

fn is_header(line: &str) -> bool {
    cells(line).contains(&"NODELIST")
}

fn read(source: &Source) -> Result<Table> {
    let text = source.text();
    let mut lines = (1..).zip(text.lines()).skip_while(|(_, line)| !is_header(line));
    let (first, header) = lines.next().map_or((1, Vec::new()), |(number, line)| (number, cells(line)));
    let column = |name: &str| header.iter().position(|known| known.split('(').next() == Some(name));
    let (Some(list), Some(cpus)) = (column("NODELIST"), column("CPUS")) else {
        return Err(Error::new("does not give each node's CPUs", COMMAND).at(&source.path, first));
    };
    let (mut account, mut rows) = (Account::of("sinfo"), Rows::new(["name", "partition"], ["cores", "time_limit"]));
    let mut listed = 0;
    for (line, row) in lines.filter(|(_, row)| !row.trim().is_empty()) {
        let cells = cells(row);
        // `32+` is the least of several nodes', and `A/I/O/T` ends in the total.
        let cores =
            cells.get(cpus).and_then(|cell| cell.rsplit('/').next()).map(units::number).filter(|cores| !cores.is_nan());
        let (names, cores) =
            cells.get(list).and_then(|list| HostList::parse(list)).zip(cores).ok_or_else(|| {
                Error::new("the row does not give nodes and their CPUs", COMMAND).at(&source.path, line)
            })?;
        names.check().map_err(|error| error.at(&source.path, line))?;
        listed += names.count();
        if listed > MAX_LISTED {
            let problem = format!(
                "lists more than the limit of {} nodes, counting each once for each partition",
                units::grouped(MAX_LISTED)
            );
            return Err(Error::new(problem, "correct the lists of nodes, or ask sinfo for fewer partitions")
                .at(&source.path, line));
        }
        let partition = column("PARTITION")
            .and_then(|partition| cells.get(partition))
            .map_or("", |name| name.trim_end_matches('*'));
        let limit = column("TIMELIMIT").and_then(|limit| cells.get(limit)).map_or(f64::NAN, |cell| span(cell));
        account.records += 1;
        names.names().for_each(|name| rows.push(line, [&name, partition], [cores, limit]));
    }
    rows.finish(source, &nodes::SCHEMA, account)
}
