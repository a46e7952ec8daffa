//! `gridreplay fit`

use super::input::{Input, Trace};
use super::layout::{self, Align, paragraph};
use crate::error::{Error, Result};
use crate::model::Time;
use crate::model::units::{counted, rounded};
use crate::scenario::{Distribution, Fit, Reliability, Sample};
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
    let Trace::Failures(file) = args.input.read()? else {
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
    let Some(best) = up.first() else {
        return Err(refuse(
            "has too few failures to fit: no two up times of different lengths both began and ended in it",
            "use a longer log".into(),
        ));
    };
    let whole = args
        .input
        .nodes
        .or(trace.size)
        .map(|nodes| Reliability::of(trace.outages.iter(), &trace.span, nodes.max(trace.names.len() as u32)));
    let mtbf = whole.and_then(|whole| whole.mtbf);
    if args.json {
        return Ok(format!(
            "{:#}\n",
            json!({ "uptime": as_json(&samples[0], &up), "downtime": as_json(&samples[1], &down), "mtbf_s": mtbf.map(Time::secs) })
        ));
    }

    let mut text = describe("Up times", &samples[0], &up) + &describe("Down times", &samples[1], &down);
    let uptime =
        mtbf.map_or(best.distribution, |mtbf| best.distribution.scaled(mtbf.secs() / best.distribution.mean()));
    let advice = match mtbf {
        Some(mtbf) => format!("The block below has the best fit's shape and the whole log's MTBF of {mtbf}, which counts healthy nodes too, so that it fails as often as the log."),
        None => "The log does not say how many nodes never failed, so the block below describes only those that did, and fails too often. Give --nodes.".into(),
    };
    let caution = Reliability { mtbf, down: 0.0, evidence: Some(samples[0].ended.len()) }
        .caution()
        .map(|_| " So few up times leave the fit very uncertain.");
    text += &paragraph(
        "",
        &format!(
            "The least AIC fits best; KS is the greatest gap from the observed distribution. {advice}{}",
            caution.unwrap_or_default()
        ),
    );
    let downtime = down
        .first()
        .map_or(Distribution::Fixed(samples[1].ended.first().copied().unwrap_or(0.0)), |fit| fit.distribution);
    Ok(format!("{text}\n[failures]\nuptime = {}\ndowntime = {}\n", as_toml(uptime), as_toml(downtime)))
}

/// Its name, and its parameters other than the mean.
fn parts(distribution: Distribution) -> (&'static str, Option<(&'static str, f64)>) {
    match distribution {
        Distribution::Weibull { shape, .. } => ("weibull", Some(("shape", shape))),
        Distribution::Lognormal { sigma, .. } => ("lognormal", Some(("sigma", sigma))),
        Distribution::Exponential { .. } => ("exponential", None),
        Distribution::Fixed(_) | Distribution::Uniform { .. } => ("fixed", None),
    }
}

fn describe(title: &str, sample: &Sample, fits: &[Fit]) -> String {
    let column = |align, heading: &str, cell: fn(&Fit) -> String| {
        (align, [heading.into()].into_iter().chain(fits.iter().map(cell)).collect())
    };
    let table = layout::table(&[
        column(Align::Left, "distribution", |fit| parts(fit.distribution).0.into()),
        column(Align::Left, "", |fit| {
            parts(fit.distribution).1.map(|(name, value)| format!("{name} {value:.3}")).unwrap_or_default()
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

fn as_toml(distribution: Distribution) -> String {
    let (name, parameter) = parts(distribution);
    // A heavy tail's mean may be longer than any span can be.
    let (key, span) = match distribution {
        _ if distribution.mean() < Time::LIMIT.secs() => ("mean", distribution.mean()),
        Distribution::Lognormal { mean, sigma } => ("median", mean / libm::exp(sigma * sigma / 2.0)),
        Distribution::Weibull { mean, shape } => ("scale", mean / Distribution::weibull_factor(shape)),
        _ => ("mean", distribution.mean()),
    };
    let (unit, symbol) = Time::from_secs(span).unit();
    let parameter = parameter.map(|(name, value)| format!("{name} = {value:.3}, ")).unwrap_or_default();
    format!(
        "{{ distribution = \"{name}\", {parameter}{key} = \"{}{symbol}\" }}",
        rounded(span / unit.secs()).replace(',', "")
    )
}

fn as_json(sample: &Sample, fits: &[Fit]) -> Value {
    let fit = |fit: &Fit| {
        let (mean, name) = (fit.distribution.mean(), parts(fit.distribution).0);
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
