//! The columns of a jobs table that tell what happened to each job on the real machine.

use super::shared_texts::SharedTexts;
use crate::error::Result;
use crate::text::{Parsed, units};
use crate::trace::Kill;
use crate::trace::formats::hostlist::HostList;
use crate::trace::frame::{Table, cell, text_cell};
use crate::trace::jobs_file::Record;

/// One for each row, or none if the table records nothing. The rows `without_estimate` are in order,
/// as are those that leave their cell `blank` where others state one.
pub fn read(table: &mut Table, without_estimate: &[usize], blank: &[usize]) -> Result<Vec<Record>> {
    if without_estimate.is_empty()
        && blank.is_empty()
        && !["wait", "partition", "node_list"].iter().any(|name| table.has(name))
    {
        return Ok(Vec::new());
    }
    let waits = table.spans("wait", |secs| units::seconds(secs.clamp(0.0, f64::MAX)))?;
    let held = table.spans("log_held", units::seconds)?;
    table.discard_numbers(&["wait", "log_held"]);
    let partitions = table.text("partition")?;
    let lists = table.text("node_list")?;
    let mut partitions_seen = SharedTexts::default();
    let mut lists_seen = SharedTexts::default();
    let mut records = Vec::with_capacity(table.rows());
    for row in 0..table.rows() {
        let node_list = text_cell(&lists, row);
        if !lists_seen.has(node_list) {
            HostList::parse_or_name(node_list).check().map_err(|error| table.blame(row, error))?;
        }
        records.push(Record {
            wait: cell(&waits, row),
            node_list: lists_seen.share(node_list),
            partition: partitions_seen.share(text_cell(&partitions, row)),
            lacks_estimate: without_estimate.binary_search(&row).is_ok(),
            has_blank_estimate: blank.binary_search(&row).is_ok(),
            held: cell(&held, row),
        });
    }
    table.discard("partition");
    table.discard("node_list");
    Ok(records)
}

/// From a converted log, whose cells list them as `1741006800@n[1-2];...`.
pub fn kills(table: &Table, name: impl Fn(usize) -> String) -> Result<Option<Vec<Kill>>> {
    let kill = |text: &str| -> Parsed<Kill> {
        let (time, node_list) = text.split_once('@').ok_or("Unix times with their nodes, such as 1741006800@n1")?;
        Ok(Kill { job: String::new(), time: units::span(time)?, node_list: node_list.into(), held: None })
    };
    let cells = table.parsed("log_node_fails", |text| text.split(';').map(kill).collect::<Parsed<Vec<Kill>>>())?;
    let of_rows =
        cells.into_iter().enumerate().flat_map(|(row, kills)| kills.into_iter().flatten().map(move |kill| (row, kill)));
    Ok(table.has("log_node_fails").then(|| of_rows.map(|(row, kill)| Kill { job: name(row), ..kill }).collect()))
}
