//! A count that changes over time, such as the cores in use.

use crate::model::Time;
use std::ops::Range;

/// In order of time. The count is 0 before the first and after the last.
#[derive(PartialEq)]
pub struct Steps(Vec<Step>);

#[derive(PartialEq)]
struct Step {
    time: Time,
    count: i64,
    /// The count, integrated over the seconds up to `time`.
    area: f64,
}

impl Steps {
    /// Each of `spans` adds its amount while it lasts.
    pub fn new(spans: impl IntoIterator<Item = (Range<Time>, i64)>) -> Steps {
        let lasting = spans.into_iter().filter(|(span, _)| !span.is_empty());
        let mut changes: Vec<_> =
            lasting.flat_map(|(span, amount)| [(span.start, amount), (span.end, -amount)]).collect();
        changes.sort_unstable();
        let mut steps: Vec<Step> = Vec::new();
        for together in changes.chunk_by(|a, b| a.0 == b.0) {
            let time = together[0].0;
            let change: i64 = together.iter().map(|&(_, change)| change).sum();
            let (count, area) = steps.last().map_or((0, 0.0), |last| (last.count, last.area_until(time)));
            steps.extend((change != 0).then_some(Step { time, count: count + change, area }));
        }
        Steps(steps)
    }

    /// Its value from each time at which it changes.
    pub fn changes(&self) -> impl Iterator<Item = (Time, i64)> {
        self.0.iter().map(|step| (step.time, step.count))
    }

    /// Each span for which it stays the same, with its value.
    pub fn stretches(&self) -> impl Iterator<Item = (Range<Time>, i64)> {
        self.0.windows(2).map(|pair| (pair[0].time..pair[1].time, pair[0].count))
    }

    pub fn peak(&self) -> i64 {
        self.0.iter().map(|step| step.count).max().unwrap_or(0)
    }

    /// Its integral over the seconds of `span`.
    pub fn area(&self, span: &Range<Time>) -> f64 {
        let until = |time| {
            let passed = self.0.partition_point(|step| step.time <= time);
            self.0[..passed].last().map_or(0.0, |step| step.area_until(time))
        };
        until(span.end) - until(span.start)
    }

    /// 0 over no time.
    pub fn mean(&self, span: &Range<Time>) -> f64 {
        if span.is_empty() { 0.0 } else { self.area(span) / (span.end - span.start).secs() }
    }
}

impl Step {
    fn area_until(&self, time: Time) -> f64 {
        self.area + self.count as f64 * (time - self.time).secs()
    }
}

/// `span` in `count` equal parts.
pub fn slices(span: &Range<Time>, count: usize) -> impl Iterator<Item = Range<Time>> + Clone + use<> {
    let Range { start, end } = *span;
    let edge = move |place: usize| start + (end - start).times(place as f64 / count as f64);
    (0..count).map(move |place| edge(place)..edge(place + 1))
}
