//! The columns of a jobs table that say what a job asks for beside its cores, and where it may run.

use crate::error::Result;
use crate::model::Request;
use crate::text::units;
use crate::trace::frame::{Table, cell, text_cell};
use std::collections::HashMap;
use std::sync::Arc;

const NUMBERS: [&str; 2] = ["gpus", "memory"];
const TEXTS: [&str; 6] = ["partition", "constraint", "user", "account", "qos", "reservation"];

/// One for each row, or none if no job asks for anything. Rows that ask for the same share one.
pub fn read(table: &mut Table) -> Result<Vec<Arc<Request>>> {
    if !NUMBERS.iter().chain(&TEXTS).chain(&["exclusive"]).any(|name| table.has(name)) {
        return Ok(Vec::new());
    }
    let gpus = table.numbers("gpus", |gpus| units::count(gpus, 0, u32::MAX))?;
    let memory = table.quantities("memory", units::size, units::bytes)?;
    table.discard_numbers(&NUMBERS);
    let exclusive = table.parsed("exclusive", units::flag)?;
    let texts = TEXTS.iter().map(|name| table.text(name)).collect::<Result<Vec<_>>>()?;
    let mut known = HashMap::new();
    let request = |row: usize| {
        let gpus = cell(&gpus, row).unwrap_or(0);
        let memory = cell(&memory, row).unwrap_or(0);
        let exclusive = cell(&exclusive, row).unwrap_or(false);
        let texts: [&str; TEXTS.len()] = std::array::from_fn(|column| text_cell(&texts[column], row));
        let new = || {
            let [partition, constraint, user, account, qos, reservation] = texts.map(String::from);
            Arc::new(Request { gpus, memory, exclusive, partition, constraint, user, account, qos, reservation })
        };
        known.entry((gpus, memory, exclusive, texts)).or_insert_with(new).clone()
    };
    let requests = (0..table.rows()).map(request).collect();
    let asks_for_nothing = known.values().all(|request| **request == Request::default());
    // The partition is also part of what a log recorded.
    TEXTS[1..].iter().chain(&["exclusive"]).for_each(|name| table.discard(name));
    Ok(if asks_for_nothing { Vec::new() } else { requests })
}
