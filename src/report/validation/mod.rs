//! A replay beside the record of what did happen.

mod agreement;
mod caps;
mod causes;
mod groups;
mod history;
mod json;
mod page;

pub use agreement::Agreement;
pub use page::TITLE;

use crate::experiment::Plan;
use crate::model::{CoreTime, Figures, JobId, Platform, Spread, Time, Workload};
use crate::report::steps::Steps;
use crate::results::finished::Finished;
use crate::text::{grouped, rounded};
use history::History;
use std::ops::Range;

pub struct Validation<'a> {
    plan: &'a Plan,
    platform: &'a Platform,
    workload: &'a Workload,
    pub agreement: Agreement,
    /// Those whose waits count: all but the ones that were running at the start.
    jobs: Vec<JobId>,
    /// From the first of their submits to the last, or to the last start where they came all at once.
    span: Range<Time>,
    recorded: Side<'a>,
    replayed: Side<'a>,
}

/// The record, or the replay.
struct Side<'a> {
    history: History<'a>,
    waits: Spread,
    busy_cores: Steps,
    queue: Steps,
}

impl<'a> Side<'a> {
    fn new(history: History<'a>, jobs: &[JobId]) -> Option<Self> {
        Some(Side {
            waits: history.waits(jobs)?,
            busy_cores: history.busy_cores(),
            queue: history.queue(jobs),
            history,
        })
    }
}

impl<'a> Validation<'a> {
    /// `finished` is a run of `plan` with its attempts. `None` if no job started, in the log or in the replay.
    pub fn new(plan: &'a Plan, finished: &Finished) -> Option<Self> {
        let setting = plan.combination(finished.index).0;
        let log = setting.log.as_deref()?;
        let platform = &*setting.world.platform;
        let workload = &*log.workload;
        let (_, outcome) = finished.detail.as_ref()?;
        let jobs: Vec<JobId> = workload.ids().skip(platform.already_running()).collect();
        let recorded = Side::new(History::recorded(log), &jobs)?;
        let start = workload.job(*jobs.first()?).submit;
        let last_end = recorded.busy_cores.changes().last().map_or(start, |(time, _)| time);
        Some(Validation {
            agreement: Agreement::of(
                plan,
                finished.index,
                &[Figures::in_full(&finished.metrics, &plan.partitions(), &[])],
            )?,
            span: start..if workload.last_submit() > start { workload.last_submit() } else { last_end },
            replayed: Side::new(History::replayed(workload, outcome), &jobs)?,
            recorded,
            jobs,
            plan,
            platform,
            workload,
        })
    }

    /// The main figures: a header, and a row for each with its two values.
    pub fn table(&self) -> Vec<Vec<String>> {
        let span = |secs: f64| Some(Time::from_secs(secs).to_string());
        let hours = |held: CoreTime| format!("{} core-h", rounded(held.secs() / Time::HOUR.secs()));
        let row = |name: &str, cell: &dyn Fn(&Side) -> Option<String>| {
            let cells = self.sides().map(|(_, side)| cell(side).unwrap_or("not known".into()));
            [name.into()].into_iter().chain(cells).collect()
        };
        vec![
            ["", "recorded", "replayed"].map(String::from).into(),
            row("jobs that started", &|side| Some(grouped(self.started(side)))),
            row("mean wait", &|side| span(side.waits.mean)),
            row("median wait", &|side| span(side.waits.p50)),
            row("95th percentile of waits", &|side| span(side.waits.p95)),
            row("utilisation", &|side| Some(format!("{:.1}%", 100.0 * self.utilisation(side, &self.span)))),
            row("attempts that a node failure ended", &|side| {
                Some(grouped(side.history.losses.as_ref()?.interruptions))
            }),
            row("time that they had held", &|side| side.history.losses.as_ref()?.held.map(hours)),
        ]
    }

    /// How alike the two are job by job.
    pub fn likeness(&self) -> Option<String> {
        Some(format!("Job by job, recorded and replayed waits correlate at {:.2}.", self.correlation()?))
    }

    fn sides(&self) -> [(&'static str, &Side<'a>); 2] {
        [("recorded", &self.recorded), ("replayed", &self.replayed)]
    }

    fn started(&self, side: &Side) -> usize {
        self.jobs.iter().filter_map(|&job| side.history.wait(job)).count()
    }

    fn utilisation(&self, side: &Side, span: &Range<Time>) -> f64 {
        side.busy_cores.mean(span) / f64::from(self.platform.core_count())
    }

    /// The jobs that were submitted in `span`. The last span has those at its very end too.
    fn submitted_in(&self, span: &Range<Time>) -> &[JobId] {
        let before = |time| self.jobs.partition_point(|&job| self.workload.job(job).submit < time);
        &self.jobs[before(span.start)..if span.end < self.span.end { before(span.end) } else { self.jobs.len() }]
    }

    /// Pearson's, over the jobs that started in both. `None` if either side's waits are all the same.
    fn correlation(&self) -> Option<f64> {
        let pair = |&job| Some([self.recorded.history.wait(job)?.secs(), self.replayed.history.wait(job)?.secs()]);
        let pairs: Vec<[f64; 2]> = self.jobs.iter().filter_map(pair).collect();
        let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
        let moment =
            |a: usize, b: usize| pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum::<f64>();
        Some(moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()).filter(|correlation| correlation.is_finite())
    }
}
