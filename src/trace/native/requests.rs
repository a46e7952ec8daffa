//! The columns of a jobs table that say what a job asks for beside its cores, and where it may run.

use crate::error::Result;
use crate::model::{Request, units};
use crate::trace::frame::Table;
use polars::prelude::StringChunked;
use std::collections::HashMap;
use std::sync::Arc;

/// One for each row, or none if no job asks for anything. Rows that ask for the same share one.
pub fn read(table: &mut Table) -> Result<Vec<Arc<Request>>> {
    if !["gpus", "memory", "exclusive", "partition", "constraint"].iter().any(|name| table.has(name)) {
        return Ok(Vec::new());
    }
    let gpus = table.numbers("gpus", |gpus| units::count(gpus, 0, u32::MAX))?;
    let memory = table.quantities("memory", units::size, units::bytes)?;
    table.discard_numbers(&["gpus", "memory"]);
    let exclusive = table.parsed("exclusive", units::flag)?;
    let (partitions, constraints) = (table.text("partition")?, table.text("constraint")?);
    let mut known = HashMap::new();
    let request = |row: usize| {
        let asked = (
            cell(&gpus, row),
            cell(&memory, row),
            cell(&exclusive, row),
            text(&partitions, row),
            text(&constraints, row),
        );
        let new = |&(gpus, memory, exclusive, partition, constraint): &(u32, u64, bool, &str, &str)| {
            Arc::new(Request { gpus, memory, exclusive, partition: partition.into(), constraint: constraint.into() })
        };
        known.entry(asked).or_insert_with_key(new).clone()
    };
    let requests = (0..table.rows()).map(request).collect();
    let asks_for_nothing = known.values().all(|request| **request == Request::default());
    table.discard("exclusive");
    table.discard("constraint");
    Ok(if asks_for_nothing { Vec::new() } else { requests })
}

fn cell<T: Copy + Default>(cells: &[Option<T>], row: usize) -> T {
    cells.get(row).copied().flatten().unwrap_or_default()
}

fn text(column: &Option<StringChunked>, row: usize) -> &str {
    column.as_ref().and_then(|column| column.get(row)).unwrap_or_default().trim()
}
