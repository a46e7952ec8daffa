//! The `tasks` tables of the Workflow Trace Archive and of OpenDC: Parquet, with times in milliseconds.

use crate::error::{Error, Result};
use crate::model::Time;
use crate::trace::frame::Table;
use crate::trace::native::jobs::{self, JobTables, Origin};
use crate::trace::{Account, Source};
use polars::prelude::{BooleanChunked, ChunkApply, Column, DataFrame, DataType, IntoColumn, PolarsResult, TimeUnit};

/// Each format's name, and its columns for the submit time, the run time and the width.
const LAYOUTS: [(&str, [&str; 3]); 2] = [
    ("Workflow Trace Archive", ["ts_submit", "runtime", "resource_amount_requested"]),
    ("OpenDC", ["submission_time", "duration", "cpu_count"]),
];

/// `None` if the frame is neither.
pub fn read(source: &Source, frame: &DataFrame) -> Result<Option<JobTables>> {
    let Some((format, names)) =
        LAYOUTS.into_iter().find(|(_, names)| names.iter().all(|name| frame.column(name).is_ok()))
    else {
        return Ok(None);
    };
    let mut account = Account { records: frame.height(), ..Account::of(format) };
    let unusable = |cause| {
        Error::new(format!("is not a whole {format} table: {cause}"), "use the trace's tasks.parquet")
            .within(&source.path)
    };
    let columns = native(frame, names, &mut account).map_err(unusable)?;
    let jobs = Table::new(&source.path, &jobs::SCHEMA, account, columns, Vec::new())?;
    // OpenDC's tasks are a machine's log, in Unix time.
    let is_log = format == "OpenDC";
    let origin = Origin { epoch: is_log.then_some(Time::ZERO), is_log, ..Origin::default() };
    Ok(Some(JobTables { origin, ..JobTables::of(jobs) }))
}

fn native(frame: &DataFrame, [submit, runtime, cores]: [&str; 3], account: &mut Account) -> PolarsResult<Vec<Column>> {
    let number = |name: &str, change: fn(f64) -> f64| -> PolarsResult<Column> {
        let column = frame.column(name)?;
        let plain = match column.dtype() {
            DataType::Datetime(_, zone) => {
                column.cast(&DataType::Datetime(TimeUnit::Milliseconds, zone.clone()))?.to_physical_repr()
            }
            _ => column.clone(),
        };
        Ok(plain.cast(&DataType::Float64)?.f64()?.apply_values(change).into_column())
    };
    let mut columns = vec![
        number(submit, |millis| millis / 1e3)?.with_name("submit".into()),
        // A task with no time may have children, so it stays.
        number(runtime, |millis| millis.max(0.0) / 1e3)?.with_name("runtime".into()),
        number(cores, |cores| cores.ceil().max(1.0))?.with_name("cores".into()),
        frame.column("id")?.clone(),
    ];
    for (name, native) in [("parents", "parents"), ("workflow_id", "workflow")] {
        columns.extend(frame.column(name).ok().map(|column| column.clone().with_name(native.into())));
    }
    let submitted: BooleanChunked =
        columns[0].f64()?.iter().map(|submit| submit.is_some_and(|submit| submit >= 0.0)).collect();
    let runtimes = columns[1].f64()?;
    let widths = columns[2].f64()?;
    for row in (0..submitted.len()).filter(|&row| submitted.get(row) != Some(true)) {
        account.skip("no submit time");
        account.leave_out("no submit time", runtimes.get(row).unwrap_or(0.0), widths.get(row).unwrap_or(0.0));
    }
    columns.iter().map(|column| column.filter(&submitted)).collect()
}
