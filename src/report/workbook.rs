//! `results.xlsx`. Text is written as text cells, so none of it can be a formula.

use crate::model::Metric;
use crate::policy::Policies;
use polars::prelude::{AnyValue, Column, DataFrame};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Excel's limit, less the header. Longer tables go on in further sheets.
const SHEET_ROWS: usize = (1 << 20) - 1;

/// The sheets wait in nameless files in `scratch`. They can be large, and a cluster's temporary folder is often small.
pub fn build(first: Option<Worksheet>, tables: &[(&str, &DataFrame)], scratch: &Path) -> Result<Vec<u8>, String> {
    // The library panics when it cannot write to those files.
    match catch_unwind(AssertUnwindSafe(|| assemble(first, tables, scratch))) {
        Ok(workbook) => workbook.map_err(|cause| cause.to_string()),
        Err(_) => Err("there is no room for its sheets".into()),
    }
}

fn assemble(first: Option<Worksheet>, tables: &[(&str, &DataFrame)], scratch: &Path) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    workbook.set_tempdir(scratch)?;
    // A fixed date keeps the bytes the same.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    first.into_iter().for_each(|sheet| workbook.push_worksheet(sheet));
    let mut seen = HashSet::new();
    let names: Vec<_> = tables
        .iter()
        .flat_map(|(_, table)| table.columns())
        .map(|column| column.name().as_str())
        .filter(|name| seen.insert(*name))
        .collect();
    let definitions = [
        Column::new("column".into(), &names),
        Column::new("unit".into(), names.iter().map(|name| unit(name)).collect::<Vec<_>>()),
        Column::new("meaning".into(), names.iter().map(|name| meaning(name)).collect::<Vec<_>>()),
    ];
    for (name, columns) in
        tables.iter().map(|(name, table)| (*name, table.columns())).chain([("columns", &definitions[..])])
    {
        add(&mut workbook, name, columns, SHEET_ROWS)?;
    }
    workbook.save_to_buffer()
}

fn add(workbook: &mut Workbook, name: &str, columns: &[Column], limit: usize) -> Result<(), XlsxError> {
    for (part, start) in (1..).zip((0..columns.first().map_or(0, Column::len)).step_by(limit)) {
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_name(if part == 1 { name.into() } else { format!("{name} {part}") })?;
        fill(sheet, &columns.iter().map(|column| column.slice(start as i64, limit)).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn fill(sheet: &mut Worksheet, columns: &[Column]) -> Result<(), XlsxError> {
    let bold = Format::new().set_bold();
    let figure = Format::new().set_num_format("#,##0.000");
    let rows = columns[0].len() as u32;
    for (at, column) in (0..).zip(columns) {
        let longest = column.str().ok().and_then(|text| text.iter().flatten().map(str::len).max());
        sheet.set_column_width(at, (longest.unwrap_or(14).max(column.name().len() + 3).min(100) + 2) as f64)?;
        if column.dtype().is_float() && !column.name().contains('.') {
            sheet.set_column_format(at, &figure)?;
        }
        sheet.write_string_with_format(0, at, column.name().as_str(), &bold)?;
    }
    for row in 1..=rows {
        for (at, column) in (0..).zip(columns) {
            match column.get(row as usize - 1) {
                Ok(AnyValue::Int64(whole)) => sheet.write_number(row, at, whole as f64)?,
                Ok(AnyValue::Float64(number)) => sheet.write_number(row, at, number)?,
                Ok(AnyValue::Boolean(flag)) => sheet.write_boolean(row, at, flag)?,
                // A cell holds no more; the tables have the rest.
                Ok(AnyValue::String(text)) if text.len() > 32_000 => {
                    sheet.write_string(row, at, format!("{text:.32000}…"))?
                }
                Ok(AnyValue::String(text)) => sheet.write_string(row, at, text)?,
                _ => sheet,
            };
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, rows, columns.len() as u16 - 1).map(drop)
}

fn unit(column: &str) -> &'static str {
    let units = [
        ("_pct", "percent"),
        ("_core_s", "core-seconds"),
        ("_gpu_s", "GPU-seconds"),
        ("_network_s", "core-seconds"),
        ("_s", "seconds"),
        ("_per_h", "jobs an hour"),
        ("_bytes", "bytes"),
        ("_kwh", "kWh"),
        ("_kg", "kg of CO2"),
        ("cost", "the currency of the prices"),
    ];
    units
        .into_iter()
        .find(|(ending, _)| column.trim_end_matches("_ci95").ends_with(ending))
        .map_or("", |(_, unit)| unit)
}

fn meaning(column: &str) -> String {
    if let Some(mean) = column.strip_suffix("_ci95") {
        return format!("Half the width of the 95% interval of {mean}");
    }
    if let Some(metric) = column.strip_suffix("_vs_baseline_pct") {
        return format!("The ratio of the mean {metric} to the baseline's, less 1, in percent");
    }
    match column {
        "run" => "The run's number, from 0, as `gridreplay explain` takes it",
        "trial" => "From 0; all policies meet the same jobs and failures in one trial",
        "partition" => "The row's figures are of this partition's jobs alone",
        "user" | "account" => "The row's figures are of this one's jobs alone",
        "wait_p50_s" => "The median wait",
        "wait_p95_s" => "The 95th percentile of the waits",
        "settings" => "In how many settings it could run",
        "ratio_to_baseline" => "The geometric mean, over the settings, of its ranked metric over the baseline's",
        "mean_rank" => "The mean of its ranks over the settings",
        "better" => "In how many settings it is clearly better than the baseline",
        "worse" => "In how many settings it is clearly worse than the baseline",
        "trials" => "How many runs the row's means are of",
        "rank" => {
            "From 1, among rows with the same settings; completing clearly fewer jobs ranks lower; empty for a bound"
        }
        "jobs_completed_vs_baseline" => "Whether it completes the same number of jobs as the baseline, more or fewer",
        _ if Policies::AXES.contains(&column) => "The policy on this axis, with the parameters that were set",
        _ => {
            Metric::named(column).map_or("A swept setting of the experiment; spans are seconds", |metric| metric.about)
        }
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use calamine::{Data, Reader, Xlsx};

    #[test]
    fn a_long_table_goes_on_in_further_sheets() {
        let mut workbook = Workbook::new();
        add(&mut workbook, "runs", &[Column::new("run".into(), [0i64, 1, 2, 3, 4])], 2).unwrap();
        let mut read = Xlsx::new(std::io::Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
        assert_eq!(read.sheet_names(), ["runs", "runs 2", "runs 3"]);
        assert_eq!(read.worksheet_range("runs 3").unwrap()[(1, 0)], Data::Float(4.0));
    }
}
