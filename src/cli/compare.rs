//! `gridreplay compare`

use super::layout::{self, Align, paragraph};
use super::tally;
use crate::error::Result;
use crate::report::comparison::{Against, Comparison, Line};
use crate::results::statistics::Standing;
use crate::results::{Estimate, Stored};
use crate::text::{counted, rounded};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Give paired differences between any policies or settings, on any metric, from stored results
#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// A column of the runs table [default: the one that the results were ranked by]
    #[arg(long, value_name = "M")]
    metric: Option<String>,

    /// A policy such as daly or 'fixed(interval=2h)', or KEY=VALUE; may be repeated [default: the first]
    #[arg(long, value_name = "LABEL")]
    baseline: Vec<String>,

    /// Only the combinations with this policy or setting; may be repeated
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<String>,

    /// One line for each combination of policies, over all the settings
    #[arg(long)]
    overall: bool,

    /// Print JSON, with figures in the tables' units
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<String> {
    let stored = Stored::open(&args.folder)?;
    let comparison = Comparison::new(&stored, args.metric.as_deref(), &args.baseline, &args.conditions)?;
    Ok(match (args.overall, args.json) {
        (false, false) => describe(&comparison),
        (false, true) => format!("{:#}\n", as_json(&comparison)),
        (true, false) => tally::describe(&comparison),
        (true, true) => format!("{:#}\n", tally::as_json(&comparison)),
    })
}

fn judgement(line: &Line) -> &'static str {
    match &line.against {
        None if line.is_baseline => "baseline",
        None => "no baseline",
        Some(Against { jobs: Standing::Worse, .. }) => "fewer jobs",
        Some(Against { standing: Standing::Better, .. }) => "better",
        Some(Against { jobs: Standing::Better, .. }) => "more jobs",
        Some(Against { pairs: 0, .. }) => "no value",
        Some(Against { standing: Standing::Worse, .. }) => "worse",
        Some(Against { difference: Some(Estimate { mean: 0.0, ci95: None | Some(0.0) }), .. }) => "same",
        Some(_) => "unclear",
    }
}

fn describe(comparison: &Comparison) -> String {
    let Comparison { metric, trials, dimensions, lines, .. } = comparison;
    let shown = dimensions.varied_jointly(&comparison.rows(), &[]);
    let unit = metric.unit(lines.iter().filter_map(|line| Some(line.mean?.mean)));
    let margin = |estimate: Estimate| {
        estimate.ci95.map(|margin| format!(" ± {}", rounded(margin / unit.size))).unwrap_or_default()
    };
    let column = |align, heading: &str, cell: &dyn Fn(&Line) -> Option<String>| {
        let cells = lines.iter().map(|line| cell(line).unwrap_or("-".into()));
        (align, [heading.to_owned()].into_iter().chain(cells).collect())
    };
    let of_dimension = |&at: &usize| {
        let dimension = &dimensions.0[at];
        column(Align::Left, &dimension.key, &|line| Some(dimension.places[line.row].label.clone()))
    };
    let difference = |line: &Line| {
        let difference = line.against.as_ref()?.difference?;
        let sign = if difference.mean < 0.0 { '-' } else { '+' };
        Some(format!("{sign}{}{}", rounded(difference.mean.abs() / unit.size), margin(difference)))
    };
    let has_other_jobs = |line: &Line| line.against.as_ref().is_some_and(|against| against.more_jobs != 0.0);
    let marks = |line: &Line| {
        let pairs = line.against.as_ref().map(|against| against.pairs);
        let marks = [
            has_other_jobs(line).then(|| " *".to_owned()),
            line.is_bound.then(|| " (a bound)".to_owned()),
            pairs
                .filter(|pairs| (1..*trials as usize).contains(pairs))
                .map(|pairs| format!(" (in {})", counted(pairs, "trial"))),
        ];
        marks.into_iter().flatten().collect::<String>()
    };
    let mut columns: Vec<_> = shown.iter().map(of_dimension).collect();
    columns.extend([
        column(Align::Right, &unit.heading, &|line| Some(unit.figure(line.mean?.mean) + &margin(line.mean?))),
        column(Align::Right, "difference", &difference),
        column(Align::Right, "change", &|line| Some(line.against.as_ref()?.change?.percent())),
        column(Align::Left, "", &|line| Some(judgement(line).to_owned() + &marks(line))),
    ]);
    let mut legend = match trials {
        1 => "One trial each, so there are no intervals.".to_owned(),
        _ => format!(
            "Means of {}, paired trial by trial; ± is the 95% interval. Better and worse allow for the number of comparisons.",
            counted(trials, "trial")
        ),
    };
    if comparison.has_stopped() {
        legend += " One that was stopped early had fewer, and is called neither.";
    }
    if lines.iter().any(has_other_jobs) {
        legend +=
            " * completes a different number of jobs from its baseline, so the two are measured on different jobs.";
    }
    format!("{}\n{}", layout::table(&columns), paragraph("", &legend))
}

fn as_json(comparison: &Comparison) -> Value {
    let Comparison { metric, trials, dimensions, lines, .. } = comparison;
    let shown = dimensions.varied(&comparison.rows());
    let row = |line: &Line| {
        let mut row =
            json!({ "result": judgement(line), "more_jobs": line.against.as_ref().map(|against| against.more_jobs) });
        for dimension in shown.iter().map(|&at| &dimensions.0[at]) {
            row[&dimension.key] = dimension.places[line.row].value.clone();
        }
        let against = line.against.as_ref();
        row["pairs"] = json!(against.map(|against| against.pairs));
        let estimates = [
            ("mean", line.mean),
            ("difference", against.and_then(|against| against.difference)),
            ("change_pct", against.and_then(|against| against.change)),
        ];
        for (name, estimate) in estimates {
            row[name] = json!(estimate.map(|estimate| estimate.mean));
            row[format!("{name}_ci95")] = json!(estimate.and_then(|estimate| estimate.ci95));
        }
        row
    };
    json!({ "metric": metric.name, "trials": trials, "rows": lines.iter().map(row).collect::<Value>() })
}
