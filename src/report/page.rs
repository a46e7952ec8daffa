//! `report.html`, its charts and `results.xlsx`. They are made from the stored tables and manifest alone.

use super::drawing::{Section, page_after};
use super::findings::{Entry, Findings, mismatch};
use super::trends::{self, Trend};
use super::{charts, first_page, first_sheet, workbook};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::results::folder::{CHARTS, PAGE, WORKBOOK};
use crate::results::{BREAKDOWNS, Format, Manifest, SweptAxis, done, place, rank_text, reader};
use crate::text::{counted, grouped};
use std::path::Path;

/// The most rows of a chart, and of a table.
const CHART_ROWS: usize = 24;
const TABLE_ROWS: usize = 2000;

/// Each file's name and bytes. `setting` is the one that is shown in full.
pub fn build(manifest: &Manifest, folder: &Path, format: Format, setting: usize) -> Result<Vec<(String, Vec<u8>)>> {
    let summary = reader::read(folder, "summary", format)?;
    let runs = reader::read(folder, "runs", format)?;
    let mismatch = || mismatch(folder);
    let findings = Findings::new(manifest, &summary).ok_or_else(mismatch)?;
    let groups: Vec<_> = findings.entries.chunk_by(|a, b| a.setting == b.setting).collect();
    let group = groups.get(setting).ok_or_else(|| {
        Error::new(
            format!("there is no setting {setting}"),
            format!("give one from 0 to {}", groups.len().saturating_sub(1)),
        )
    })?;
    let mut ranked: Vec<_> = group.iter().collect();
    ranked.sort_by_key(|entry| place(entry.rank));
    let shown: Vec<_> = ranked
        .iter()
        .copied()
        .enumerate()
        .filter(|(place, entry)| *place < CHART_ROWS || entry.is_baseline)
        .map(|(_, entry)| entry)
        .collect();

    let (sheet, first_charts) =
        manifest.brief.as_ref().map(|brief| first_page::sections(&findings, brief)).unwrap_or_default();
    let mut files: Vec<_> = first_charts.iter().map(chart_file).collect();
    let mut section = |heading: &str, lines: Vec<String>, charts: Vec<(String, String)>, table| {
        files.extend(charts.iter().map(chart_file));
        Section { charts: charts.into_iter().map(|(_, svg)| svg).collect(), table, ..Section::new(heading, lines) }
    };
    let metric = findings.rank_by;
    let trials = findings.manifest.recipe.trials;
    let earlier = manifest.earlier_release().map(|version| {
        format!("This verdict, the ranks and the intervals follow the rules of an earlier release, gridreplay {version}. Run the experiment again for today's.")
    });
    let mut sections = vec![Section::new("Verdict", findings.manifest.verdict.iter().chain(&earlier))];
    let mut lines = vec![match trials {
        1 => "From one trial, so there are no intervals.".into(),
        _ => format!(
            "Means of {}; bars and ± are 95% intervals. A combination that completes clearly fewer jobs ranks lower.",
            findings.trials_text()
        ),
    }];
    if groups.len() > 1 {
        let best = groups.iter().filter_map(|group| group.iter().min_by_key(|entry| place(entry.rank)));
        let axes = SweptAxis::all(&findings.manifest.plan.swept);
        let swept: Vec<_> = axes.iter().map(|axis| &axis.swept).collect();
        let mut table = rows(&findings, &best.take(TABLE_ROWS).collect::<Vec<_>>(), false);
        for (index, row) in table.iter_mut().enumerate() {
            let Some(at) = index.checked_sub(1) else {
                row.splice(
                    0..1,
                    ["setting".into()].into_iter().chain(swept.iter().map(|axis| axis.key.replace('.', " "))),
                );
                continue;
            };
            row.splice(
                0..1,
                [at.to_string()].into_iter().chain(swept.iter().map(|axis| axis.label(groups[at][0].setting).into())),
            );
        }
        let has_stand_ins = groups.iter().any(|group| group[0].name != groups[0][0].name);
        let stand_ins = "Where the baseline could not run, the first combination that could stands in for it.";
        sections.push(section(
            "The best in each setting",
            cut(groups.len(), TABLE_ROWS, "table").into_iter().chain(has_stand_ins.then(|| stand_ins.into())).collect(),
            vec![],
            table,
        ));
        lines.insert(
            0,
            format!(
                "From here on, the page shows setting {setting} ({}). For another: gridreplay report DIR --setting N.",
                SweptAxis::name(&axes, group[0].setting)
            ),
        );
    }
    lines.extend(cut(ranked.len(), CHART_ROWS, "chart").into_iter().chain(cut(ranked.len(), TABLE_ROWS, "table")));
    let table = rows(&findings, &ranked[..ranked.len().min(TABLE_ROWS)], true);
    sections.push(section(
        "Ranking",
        lines,
        vec![("ranking".into(), charts::ranking(&findings, &shown, 960.0))],
        table,
    ));
    let line = "The first chart has all the platform's core time. The second enlarges what jobs held and did not turn into results.";
    let ledgers = vec![
        ("ledger".into(), charts::ledger(&findings, &shown, false)),
        ("waste".into(), charts::ledger(&findings, &shown, true)),
    ];
    sections.push(section("Where the core time went", vec![line.into()], ledgers, vec![]));
    let line = "A combination is off the Pareto front if another is clearly sooner and not clearly dearer, or clearly cheaper and not clearly later.";
    let (runnable, stopped): (Vec<_>, Vec<_>) = ranked
        .iter()
        .copied()
        .filter(|entry| entry.rank.is_some())
        .partition(|entry| entry.runs.len() == ranked[0].runs.len());
    let left_out = (!stopped.is_empty()).then(|| {
        format!(
            "The chart leaves out {} that stopped early, and may belong on the front.",
            counted(stopped.len(), "combination")
        )
    });
    let places = findings.pareto(&runnable, &runs).ok_or_else(mismatch)?;
    sections.push(section(
        "Makespan against resource usage",
        [line.into()].into_iter().chain(left_out).collect(),
        vec![("pareto".into(), charts::pareto(&findings, &runnable, &places))],
        vec![],
    ));
    if let Some(chart) = charts::axes(&findings) {
        let line = format!(
            "How far {} moves from an axis's best choice to its worst, with all else held, as a share of the larger; averaged over all such comparisons.",
            metric.title()
        );
        sections.push(section("How much each policy axis matters", vec![line], vec![("axes".into(), chart)], vec![]));
    }
    for Trend { key, line, charts } in trends::all(&findings, ranked[0]) {
        sections.push(section(&format!("As {key} changes"), vec![line], charts, vec![]));
    }
    let notes = [["Topic".into(), "What".into()]]
        .into_iter()
        .chain(findings.manifest.plan.notes.iter().take(TABLE_ROWS).cloned())
        .map(Vec::from)
        .collect();
    let line = format!(
        "Seed {}, by gridreplay {}. manifest.json has the experiment and the hash of every input.",
        findings.manifest.recipe.seed, findings.manifest.gridreplay
    );
    sections.push(section("What was read and assumed", vec![line], vec![], notes));

    files.push((
        PAGE.into(),
        page_after(&format!("gridreplay: {}", findings.manifest.recipe.experiment.name), sheet, sections)?.into_bytes(),
    ));
    let breakdowns = BREAKDOWNS.into_iter().filter(|name| folder.join(format.file(name)).exists());
    let breakdowns =
        breakdowns.map(|name| Ok((name, reader::read(folder, name, format)?))).collect::<Result<Vec<_>>>()?;
    let mut tables = vec![("summary", &summary), ("runs", &runs)];
    tables.extend(breakdowns.iter().map(|(name, table)| (*name, table)));
    let first = manifest.brief.as_ref().map(|brief| first_sheet::build(&findings, brief)).transpose();
    let first = first.map_err(|cause| Error::writing(&folder.join(WORKBOOK), cause))?;
    let workbook =
        workbook::build(first, &tables, folder).map_err(|cause| Error::writing(&folder.join(WORKBOOK), cause))?;
    files.push((WORKBOOK.into(), workbook));
    Ok(files)
}

fn chart_file((stem, svg): &(String, String)) -> (String, Vec<u8>) {
    (format!("{CHARTS}/{stem}.svg"), svg.clone().into_bytes())
}

fn cut(count: usize, limit: usize, what: &str) -> Option<String> {
    (count > limit).then(|| {
        format!("The {what} has the first {} of {}; the summary has them all.", grouped(limit), grouped(count))
    })
}

/// A header, and a row for each of `entries`.
fn rows(findings: &Findings, entries: &[&Entry], in_full: bool) -> Vec<Vec<String>> {
    let mut table = vec![Vec::new(); entries.len() + 1];
    let mut add = |heading: &str, cell: &dyn Fn(&Entry) -> String| {
        let cells = [heading.into()].into_iter().chain(entries.iter().map(|entry| cell(entry)));
        table.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    };
    add("rank", &|entry| rank_text(entry.rank));
    add("policies", &|entry| entry.name.clone());
    let others = [&Metric::TURNAROUND, &Metric::WASTE, &Metric::MAKESPAN]
        .into_iter()
        .filter(|other| in_full && other.name != findings.rank_by.name);
    for metric in [findings.rank_by].into_iter().chain(others) {
        let unit = findings.unit(metric, entries.iter().copied());
        let cell = |entry: &Entry| {
            let estimate = findings.estimate(metric.name, entry)?;
            Some(
                unit.figure(estimate.mean)
                    + &estimate.ci95.map(|margin| format!(" ± {}", unit.figure(margin))).unwrap_or_default(),
            )
        };
        add(&unit.heading, &|entry| cell(entry).unwrap_or_default());
        if metric.name == findings.rank_by.name && metric.compared {
            let change = |entry: &Entry| {
                findings.estimate(&format!("{}_vs_baseline_pct", metric.name), entry).map(|change| change.percent())
            };
            add("vs baseline", &|entry| {
                if entry.is_baseline { "baseline".into() } else { change(entry).unwrap_or_default() }
            });
        }
    }
    add("jobs done", &|entry| done(findings.mean(&Metric::COMPLETED, entry), findings.mean(&Metric::TOTAL, entry)));
    if entries.windows(2).any(|pair| pair[0].runs.len() != pair[1].runs.len()) {
        add("trials", &|entry| entry.runs.len().to_string());
    }
    table
}
