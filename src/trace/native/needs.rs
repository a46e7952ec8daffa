//! The columns of the jobs table that only some workloads have.

use super::edges::Index;
use crate::error::{Error, Result};
use crate::model::{Draft, Edge, Job, JobId, Needs, Time};
use crate::text::{Parsed, units};
use crate::trace::frame::{Cells, Table};
use std::collections::HashMap;

/// `dated` says whether the submit times were dates.
pub fn read(table: &Table, draft: &mut Draft, dated: bool) -> Result<()> {
    let bytes = |name| table.quantities(name, units::size, units::bytes);
    fill(draft, bytes("input_bytes")?, |needs| &mut needs.input_bytes);
    fill(draft, bytes("output_bytes")?, |needs| &mut needs.output_bytes);
    fill(draft, bytes("state_bytes")?, |needs| &mut needs.state_bytes);
    fill(draft, table.numbers("min_nodes", |nodes| units::count(nodes, 0, u32::MAX))?, |needs| &mut needs.min_nodes);
    fill(draft, table.parsed("replicate", units::flag)?, |needs| &mut needs.replicate);

    let deadlines = table.instants("deadline")?;
    let is_wrong = |(deadline, job): (&Option<Time>, &Job)| {
        deadline.is_some_and(|deadline| deadline < job.submit || deadlines.dated != dated)
    };
    if let Some(row) = deadlines.cells.iter().zip(&draft.jobs).position(is_wrong) {
        return Err(table.blame(
            row,
            Error::new(
                "`deadline` is not a time after `submit`",
                "write it as `submit` is written: a time, and not a length",
            ),
        ));
    }
    fill(draft, deadlines.cells, |needs| &mut needs.deadline);

    for (row, text) in table.strings("checkpoint_points")?.into_iter().enumerate() {
        let Some(text) = text else { continue };
        let points = points(&text, draft.jobs[row].runtime)
            .map_err(|expected| table.blame(row, Error::value("`checkpoint_points`", &text, &expected)))?;
        draft.needs_mut(row).points = Some(points.into());
    }
    workflows(table, draft)
}

pub fn parents(table: &Table, draft: &Draft) -> Result<Vec<Edge>> {
    let cells = table.strings("parents")?;
    let Some(index) = cells.iter().any(Option::is_some).then(|| Index::new(draft)) else { return Ok(Vec::new()) };
    let mut edges = Vec::new();
    let sizes = table.parsed("parent_bytes", |text| {
        items(text, &[' ', ';', '|']).map(|size| units::bytes(units::size(size))).collect::<Parsed<Vec<u64>>>()
    })?;
    for (row, text) in cells.iter().enumerate().filter_map(|(row, text)| Some((row, text.as_deref()?))) {
        let workflow = draft.needs.get(row).and_then(|needs| draft.workflows.get(needs.workflow? as usize));
        // An id may hold spaces, if something else separates the ids.
        let pieces = if index.has(text) { vec![text] } else { items(text, &[';', ',', '|']).collect() };
        let mut sizes = sizes.get(row).into_iter().flatten().flatten();
        for id in pieces
            .into_iter()
            .flat_map(|piece| if index.has(piece) { vec![piece] } else { items(piece, &[' ']).collect() })
        {
            let parent = index.find("parent", id, workflow).map_err(|error| table.blame(row, error))?;
            edges.push(Edge { parent, child: JobId(row as u32), bytes: sizes.next().copied().unwrap_or(0) });
        }
    }
    Ok(edges)
}

fn workflows(table: &Table, draft: &mut Draft) -> Result<()> {
    let mut numbers = HashMap::new();
    for (row, name) in table.strings("workflow")?.into_iter().enumerate() {
        let Some(name) = name else { continue };
        let number = *numbers.entry(name).or_insert_with_key(|name| {
            draft.workflows.push(name);
            draft.workflows.len() as u32 - 1
        });
        draft.needs_mut(row).workflow = Some(number);
    }
    Ok(())
}

/// `600 1200`, or `25% 50%`.
fn points(text: &str, runtime: Time) -> Parsed<Vec<Time>> {
    let point = |text: &str| {
        if text.ends_with('%') {
            units::share(units::fraction(text)).map(|share| runtime.times(share))
        } else {
            units::span(text)
        }
    };
    let points: Option<Vec<Time>> =
        items(text, &[' ', ';', ',', '|']).map(|text| point(text).ok().filter(|&point| point <= runtime)).collect();
    let mut points = points.ok_or("times within the run time, such as `10m 25m` or `25% 50%`")?;
    points.sort_unstable();
    points.dedup();
    Ok(points)
}

/// The items of a list in one cell, which may be written as Python prints it.
fn items<'a>(text: &'a str, separators: &'static [char]) -> impl Iterator<Item = &'a str> {
    text.split(separators)
        .map(|item| item.trim_matches(['[', ']', '\'', '"', ' ', '\n']))
        .filter(|item| !item.is_empty())
}

fn fill<T>(draft: &mut Draft, cells: Cells<T>, field: impl Fn(&mut Needs) -> &mut T) {
    for (row, value) in cells.into_iter().enumerate().filter_map(|(row, cell)| Some((row, cell?))) {
        *field(draft.needs_mut(row)) = value;
    }
}
