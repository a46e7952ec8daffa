//! `gridreplay fit`

mod offer;

use super::input::{Input, Trace};
use super::layout::{self, Align, paragraph};
use crate::error::{Error, Result};
use crate::model::{Cause, Platform, Time};
use crate::scenario::{Distribution, FailureLog, Fit, Reliability, Sample};
use crate::text::{counted, grouped};
use offer::Offer;
use serde_json::{Value, json};

/// Fit distributions to a failure log's up and down times
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, with times in seconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> Result<String> {
    let refuse = |problem: &str, fix: String| Error::new(problem, fix).within(&args.input.files[0]);
    let Trace::Failures(file) = args.input.read_with_notes()? else {
        return Err(refuse("is not a failure log", "give one; `gridreplay inspect` says what a file is".into()));
    };
    if file.systems().len() > 1 {
        return Err(refuse(
            "covers several systems",
            format!("choose one with --system, from: {}", file.list_systems()),
        ));
    }
    let trace = file.trace();
    let samples = Sample::of(&trace.outages, trace.span.end);
    let [up, down] = [samples[0].fits(), samples[1].fits()];
    if up.is_empty() {
        return Err(refuse(
            "has too few failures to fit: no two up times of different lengths both began and ended in it",
            "use a longer log".into(),
        ));
    }
    let nodes = args.input.nodes.or(trace.size);
    if let Some(nodes) = nodes.filter(|&nodes| (nodes as usize) < trace.names.len()) {
        let problem = format!("names {}, more than the {} stated", counted(trace.names.len(), "node"), grouped(nodes));
        return Err(refuse(&problem, "give --nodes the size of the machine, healthy nodes included".into()));
    }
    if nodes > Some(Platform::MAX_NODES) {
        let problem = format!("covers more than the limit of {} nodes", grouped(Platform::MAX_NODES));
        return Err(refuse(&problem, "correct --nodes".into()));
    }
    let log = nodes.map(|nodes| FailureLog::new(&trace.outages, trace.span.clone(), nodes));
    let offer = log.as_ref().map(|log| Offer::new(log, &up, &down));
    if args.json {
        let mtbf = nodes.and_then(|nodes| Reliability::of(trace.outages.iter(), &trace.span, nodes).mtbf);
        let facts = json!({
            "uptime": as_json(&samples[0], &up),
            "downtime": as_json(&samples[1], &down),
            "mtbf_s": mtbf.map(Time::secs),
            "block": offer.and_then(|offer| offer.block()),
        });
        return Ok(format!("{facts:#}\n"));
    }

    let mut text = describe("Up times", &samples[0], &up) + &describe("Down times", &samples[1], &down);
    let is_thin = samples[0].ended.len() < Reliability::ENOUGH;
    let caution = if is_thin { " So few up times leave the fit very uncertain." } else { "" };
    text += &paragraph(
        "",
        &format!("The least AIC fits best; KS is the greatest gap from the observed distribution.{caution}"),
    );
    if trace.outages.iter().any(|outage| outage.cause != Cause::Failure || outage.node.is_service()) {
        text +=
            &paragraph("", "Only nodes' failures are fitted. The log's other outages, such as drains, are left out.");
    }
    let unsized_log = "The log does not say how many nodes never failed, so its failure rate is unknown. Give --nodes for a block to paste into an experiment.";
    Ok(format!("{text}\n{}", offer.map_or_else(|| paragraph("", unsized_log), |offer| offer.describe())))
}

/// Its name, and its parameters other than the mean.
fn parts(distribution: &Distribution) -> (&'static str, Option<(&'static str, f64)>) {
    match *distribution {
        Distribution::Weibull { shape, .. } => ("weibull", Some(("shape", shape))),
        Distribution::Lognormal { sigma, .. } => ("lognormal", Some(("sigma", sigma))),
        Distribution::Exponential { .. } => ("exponential", None),
        Distribution::Fixed(_) | Distribution::Uniform { .. } => ("fixed", None),
        Distribution::Empirical(_) => ("empirical", None),
    }
}

fn describe(title: &str, sample: &Sample, fits: &[Fit]) -> String {
    let column = |align, heading: &str, cell: fn(&Fit) -> String| {
        (align, [heading.into()].into_iter().chain(fits.iter().map(cell)).collect())
    };
    let table = layout::table(&[
        column(Align::Left, "distribution", |fit| parts(&fit.distribution).0.into()),
        column(Align::Left, "", |fit| {
            parts(&fit.distribution).1.map(|(name, value)| format!("{name} {value:.3}")).unwrap_or_default()
        }),
        column(Align::Right, "mean", |fit| fit.distribution.mean_span().to_string()),
        column(Align::Right, "log-likelihood", |fit| format!("{:.1}", fit.log_likelihood)),
        column(Align::Right, "AIC", |fit| format!("{:.1}", fit.aic)),
        column(Align::Right, "KS", |fit| format!("{:.3}", fit.distance)),
    ]);
    format!(
        "{title}: {} that ended, and {} cut off by the log's end\n{}\n",
        counted(sample.ended.len(), "span"),
        sample.censored.len(),
        if fits.is_empty() { "" } else { &table }
    )
}

fn as_json(sample: &Sample, fits: &[Fit]) -> Value {
    let fit = |fit: &Fit| {
        let mean = fit.distribution.mean();
        let name = parts(&fit.distribution).0;
        let mut value = json!({ "distribution": name, "mean_s": mean, "log_likelihood": fit.log_likelihood, "aic": fit.aic, "ks": fit.distance });
        match fit.distribution {
            Distribution::Weibull { shape, .. } => {
                (value["shape"], value["scale_s"]) = (json!(shape), json!(mean / Distribution::weibull_factor(shape)))
            }
            Distribution::Lognormal { sigma, .. } => {
                (value["sigma"], value["mu"]) = (json!(sigma), json!(libm::log(mean) - sigma * sigma / 2.0))
            }
            _ => {}
        }
        value
    };
    json!({ "ended": sample.ended.len(), "censored": sample.censored.len(), "fits": fits.iter().map(fit).collect::<Vec<_>>() })
}
