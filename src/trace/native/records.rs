//! The columns of a jobs table that tell what happened to each job on the real machine.

use crate::error::Result;
use crate::text::{Parsed, units};
use crate::trace::Kill;
use crate::trace::formats::hostlist::HostList;
use crate::trace::frame::Table;
use crate::trace::jobs_file::Record;
use std::collections::HashSet;
use std::sync::Arc;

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
        let [partition, node_list] = [&partitions, &lists]
            .map(|column| column.as_ref().and_then(|column| column.get(row)).unwrap_or_default().trim());
        if !lists_seen.0.contains(node_list) {
            HostList::parse_or_name(node_list).check().map_err(|error| table.blame(row, error))?;
        }
        records.push(Record {
            wait: waits.get(row).copied().flatten(),
            node_list: lists_seen.share(node_list),
            partition: partitions_seen.share(partition),
            lacks_estimate: without_estimate.binary_search(&row).is_ok(),
            has_blank_estimate: blank.binary_search(&row).is_ok(),
            held: held.get(row).copied().flatten(),
        });
    }
    table.discard("partition");
    table.discard("node_list");
    Ok(records)
}

/// Keeps one copy of each text, as many jobs have the same.
#[derive(Default)]
struct SharedTexts(HashSet<Arc<str>>);

impl SharedTexts {
    fn share(&mut self, text: &str) -> Arc<str> {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let new: Arc<str> = text.into();
            self.0.insert(new.clone());
            new
        })
    }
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
