//! Los Alamos's failure data, LA-UR-05-7318: many systems in one table. Healthy nodes are absent.

use super::{Evidence, Format};
use crate::error::Result;
use crate::model::{Platform, TraceKind};
use crate::text::units;
use crate::trace::frame::{self, Field, Schema};
use crate::trace::native::outages::{Entry, OutageLog, OutageTable};
use crate::trace::{Account, Source};

pub const FORMAT: Format<OutageTable> = Format {
    name: "lanl",
    evidence: Evidence::Names,
    recognises: |head| {
        head.lines()
            .take(10)
            .any(|line| ["prob started", "prob fixed"].iter().all(|name| line.to_lowercase().contains(name)))
    },
    read,
};

const CAUSES: [&str; 6] = ["facilities", "hardware", "human_error", "network", "undetermined", "software"];

const SCHEMA: Schema = Schema {
    table: "LANL failures",
    fields: &[
        Field::text("system", &[]).required(),
        Field::number("nodes", &["number_of_nodes"]).required(),
        Field::text("nodenumz", &[]).required(),
        Field::text("prob_started", &["prob_started_mm_dd_yy_hh_mm"]).required(),
        Field::text("prob_fixed", &["prob_fixed_mm_dd_yy_hh_mm"]).required(),
        Field::text(CAUSES[0], &[]),
        Field::text(CAUSES[1], &[]),
        Field::text(CAUSES[2], &[]),
        Field::text(CAUSES[3], &[]),
        Field::text(CAUSES[4], &[]),
        Field::text(CAUSES[5], &[]),
    ],
};

fn read(source: &Source) -> Result<OutageTable> {
    let table = frame::read(source, &SCHEMA)?.month_first();
    let text = |name| table.strings(name);
    let systems = table.filled("System", text("system")?)?;
    let nodes = text("nodenumz")?;
    let sizes = table.numbers("nodes", |nodes| units::count(nodes, 1, Platform::MAX_NODES))?;
    let starts = table.filled("Prob Started", table.instants("prob_started")?.cells)?;
    let ends = table.instants("prob_fixed")?.cells;
    let causes = CAUSES.into_iter().map(text).collect::<Result<Vec<_>>>()?;

    let mut log = OutageLog::new(Account { records: table.account.records, ..Account::of("LANL") });
    for row in 0..table.rows() {
        let blamed = CAUSES
            .iter()
            .zip(&causes)
            .find_map(|(cause, cells)| Some(format!("{}: {}", cause.replace('_', " "), cells.get(row)?.as_ref()?)));
        // A system of one machine has no node numbers.
        let entry = Entry::new(table.line(row), nodes[row].as_deref().unwrap_or("0"), starts[row], ends[row]);
        log.push(Entry {
            reason: &blamed.unwrap_or_default(),
            system: &systems[row],
            size: sizes[row].or(nodes[row].is_none().then_some(1)),
            ..entry
        });
    }
    log.finish(source, TraceKind::DatedLog)
}
