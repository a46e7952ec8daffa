//! One run, drawn or told from its attempts.

mod gantt;
mod perfetto;
mod series;
mod story;

use crate::error::{Error, Result};
use crate::experiment::{Plan, Run};
use crate::model::{AttemptRecord, Ending, Figures, Metric, Metrics, Outage, Outcome, Platform, Time, Workload};
use crate::policy::{AxisId, Policies, combination_name};
use crate::report::drawing::{Scale, Section, page};
use crate::results::TIMELINE;
use crate::results::finished::Finished;
use crate::text::{counted, grouped};
use std::ops::Range;
use std::sync::Arc;

/// Beyond this, outages are too many to hold, let alone to see.
const MAX_OUTAGES: usize = 20_000_000;

pub struct Timeline<'a> {
    index: usize,
    run: Run<'a>,
    platform: &'a Platform,
    workload: Arc<Workload>,
    outcome: Outcome,
    metrics: Metrics,
    outages: Vec<Outage>,
    /// From the first submit to the end of the last attempt.
    span: Range<Time>,
}

impl<'a> Timeline<'a> {
    /// `finished` is one of the plan's runs, with every attempt.
    pub fn new(plan: &'a Plan, finished: Finished) -> Result<Self> {
        let Finished { index, metrics, detail } = finished;
        let (workload, outcome) = detail.unwrap_or_default();
        let run = plan.run(index);
        let span = workload.first_submit()..workload.first_submit() + outcome.makespan;
        let met =
            run.setting.world.outages_met(&span, run.trial, &outcome.cures).chain(outcome.quarantines.iter().copied());
        let outages: Vec<_> = met.filter(|outage| !outage.node.is_service()).take(MAX_OUTAGES).collect();
        if outages.len() == MAX_OUTAGES {
            return Err(Error::new(
                format!("the run meets over {} outages", grouped(MAX_OUTAGES)),
                "explain a smaller experiment",
            ));
        }
        Ok(Timeline {
            index,
            run,
            platform: &run.setting.world.platform,
            workload,
            outcome,
            metrics,
            outages: Outage::merge(outages),
            span,
        })
    }

    pub fn figures(&self) -> Figures {
        Figures::of(&self.metrics)
    }

    pub fn overview(&self) -> Vec<String> {
        let say = |metric: &Metric| metric.of(&self.metrics).map_or("none".into(), |value| metric.say(value));
        let labels = self.run.policies.labels();
        let shown = AxisId::main_and_varied([labels, Policies::default().labels()].into_iter());
        let swept = self
            .run
            .setting
            .values
            .iter()
            .filter(|value| value.swept)
            .map(|value| format!("; {} = {}", value.key, value.value));
        vec![
            format!(
                "Run {} is trial {} of {}{}.",
                self.index,
                self.run.trial.number,
                combination_name(labels, &shown),
                swept.collect::<String>()
            ),
            format!(
                "{} of {} jobs completed in {}, with {} and {}. Waste was {}.",
                say(&Metric::COMPLETED),
                say(&Metric::TOTAL),
                self.outcome.makespan,
                counted(self.outcome.counts.interruptions, "interruption"),
                counted(self.outcome.counts.checkpoints, "checkpoint"),
                say(&Metric::WASTE)
            ),
        ]
    }

    /// A page and its charts, by file name. `from` and `to` count from the first submit.
    pub fn draw(&self, from: Option<Time>, to: Option<Time>, story: &[String]) -> Result<Vec<(&'static str, String)>> {
        let from = from.unwrap_or_default();
        let to = to.unwrap_or(self.outcome.makespan.max(Time::SECOND));
        if to <= from {
            return Err(Error::new(
                "the window is empty",
                format!("give a --from that is before --to, and before the run's end at {}", self.outcome.makespan),
            ));
        }
        let window = Window {
            origin: self.span.start,
            span: self.span.start + from..self.span.start + to,
            unit: (to - from).unit(),
        };
        let (gantt, caption) = gantt::draw(self, &window);
        let [cores, queue] = series::draw(self, &window);
        let mut sections = vec![Section::new("The run", self.overview())];
        sections.extend((!story.is_empty()).then(|| Section::new("The job", story)));
        sections.push(Section { charts: vec![gantt.clone()], ..Section::new("Attempts and outages", [caption]) });
        let caption =
            "Each point is a mean over its slice of time. A waiting job is eligible once its parents have completed.";
        sections.push(Section {
            charts: vec![cores.clone(), queue.clone()],
            ..Section::new("Cores and the queue", [caption])
        });
        let page = page(&format!("gridreplay: run {}", self.index), sections)?;
        Ok(TIMELINE.into_iter().zip([page, gantt, cores, queue]).collect())
    }

    fn node_name(&self, node: crate::model::NodeId) -> String {
        self.platform.names.name(node.index())
    }
}

/// When an attempt did computing that it did not save.
fn lost(attempt: &AttemptRecord) -> Option<Range<Time>> {
    let from = if attempt.checkpoints > 0 { attempt.saved } else { attempt.began };
    (attempt.ending != Ending::Completed && from < attempt.stop).then_some(from..attempt.stop)
}

/// The time that the charts show.
struct Window {
    origin: Time,
    span: Range<Time>,
    unit: (Time, &'static str),
}

impl Window {
    fn x(&self, time: Time) -> f64 {
        (time.clamp(self.span.start, self.span.end) - self.origin).secs() / self.unit.0.secs()
    }

    fn scale(&self) -> Scale {
        Scale::linear(self.x(self.span.start), self.x(self.span.end))
    }

    fn title(&self) -> String {
        format!("time since the first submit ({})", self.unit.1)
    }

    fn shows(&self, span: &Range<Time>) -> bool {
        span.start < self.span.end && span.end >= self.span.start
    }
}

/// Each of `count` equal slices of `scale` that `span` touches, with the share of it that is covered.
fn slices(scale: Scale, count: usize, span: Range<f64>) -> impl Iterator<Item = (usize, f64)> {
    let [start, end] = [span.start, span.end].map(|value| scale.share(value) * count as f64);
    (start as usize..(end.ceil() as usize).min(count))
        .map(move |slice| (slice, end.min(slice as f64 + 1.0) - start.max(slice as f64)))
}
