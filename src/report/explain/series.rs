//! Busy cores, waiting jobs and eligible jobs over time.

use super::{Timeline, Window};
use crate::model::{Status, Time};
use crate::report::drawing::{COLOURS, Chart, Scale};
use crate::report::steps::{Steps, slices};
use std::ops::Range;

const SLICES: usize = 850;

impl Timeline<'_> {
    pub(super) fn series(&self) -> [(&'static str, Steps); 3] {
        let mut spans: [Vec<(Range<Time>, i64)>; 3] = Default::default();
        let mut add = |series: usize, span, count| spans[series].push((span, count));
        // When each job last stopped running. Copies of one job overlap, and count once.
        let mut ran_until: Vec<_> = self.workload.jobs().iter().map(|job| job.submit).collect();
        for attempt in &self.outcome.attempts {
            let until = &mut ran_until[attempt.job.index()];
            add(0, attempt.start..attempt.end, self.workload.job(attempt.job).cores.into());
            (1..3).for_each(|series| add(series, attempt.start.max(*until)..attempt.end, -1));
            *until = attempt.end.max(*until);
        }
        for (id, record) in self.workload.ids().zip(&self.outcome.jobs) {
            let finish =
                |parent: &crate::model::Link| self.outcome.jobs[parent.job.index()].completed().unwrap_or(Time::NEVER);
            let submit = self.workload.job(id).submit;
            let gone = if record.status == Status::Unfinished { self.span.end } else { ran_until[id.index()] };
            add(1, submit..gone, 1);
            add(2, self.workload.graph().parents(id).iter().map(finish).fold(submit, Time::max)..gone, 1);
        }
        let [busy, waiting, eligible] = spans.map(Steps::new);
        [("busy cores", busy), ("waiting jobs", waiting), ("eligible jobs", eligible)]
    }
}

pub fn draw(timeline: &Timeline, window: &Window) -> [String; 2] {
    let x = window.scale();
    let [busy, waiting, eligible] = timeline.series();
    let means = |steps: &Steps| slices(&window.span, SLICES).map(|slice| steps.mean(&slice)).collect::<Vec<_>>();
    let chart = |title, unit, least: f64, series: &[(&str, Steps)]| {
        let lines: Vec<_> = series.iter().map(|(_, steps)| means(steps)).collect();
        let y = Scale::linear(0.0, lines.iter().flatten().copied().fold(least, f64::max));
        let mut chart = Chart::new(title, (960.0, 160.0), x, y, unit).x_axis(&window.title());
        for (index, (line, (label, _))) in lines.into_iter().zip(series).enumerate() {
            let points = line
                .into_iter()
                .enumerate()
                .map(|(slice, mean)| (x.low + (x.high - x.low) * (slice as f64 + 0.5) / SLICES as f64, mean));
            chart.line(points, COLOURS[index], 1.2);
            chart.legend(1, COLOURS[index], label);
        }
        chart.svg()
    };
    let queue =
        if waiting.1 == eligible.1 { vec![("waiting jobs, all eligible", waiting.1)] } else { vec![waiting, eligible] };
    [
        chart("Busy cores", "cores", timeline.platform.core_count().into(), &[busy]),
        chart("The queue", "jobs", 1.0, &queue),
    ]
}
