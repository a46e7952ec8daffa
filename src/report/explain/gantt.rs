//! Who held which cores when.

use super::{Timeline, Window, lost, slices};
use crate::model::{AttemptRecord, Cause, Cores, Time};
use crate::report::drawing::{COLOURS, Chart, INK, Scale};
use std::ops::Range;

/// Beyond this many bars, the chart is a grid of cells.
const MAX_BARS: usize = 5000;
const GRID: (usize, usize) = (850, 200);
/// The most checkpoints that are marked.
const MAX_MARKS: u64 = 20_000;

/// Each kind of bar, bottom first, with the share of a cell at which it shows in a grid.
const KINDS: [(&str, &str, f64); 5] = [
    ("running", COLOURS[5], 0.5),
    ("restart or input", COLOURS[6], 0.25),
    ("work not saved", COLOURS[1], 0.1),
    ("drained", COLOURS[3], 0.1),
    ("down", INK, 0.1),
];

struct Bar<'a> {
    kind: usize,
    span: Range<Time>,
    cores: Cores,
    attempt: Option<&'a AttemptRecord>,
}

/// The chart and its caption.
pub fn draw(timeline: &Timeline, window: &Window) -> (String, &'static str) {
    let y = Scale::linear(0.0, timeline.platform.core_count().into());
    let mut chart =
        Chart::new("Attempts and outages", (960.0, 440.0), window.scale(), y, "core").x_axis(&window.title());
    let area = |bar: &Bar| {
        (window.x(bar.span.start)..window.x(bar.span.end), f64::from(bar.cores.start)..f64::from(bar.cores.end))
    };
    let is_grid = bars(timeline, window).nth(MAX_BARS).is_some();
    for (kind, (label, colour, least)) in KINDS.into_iter().enumerate() {
        let mut bars = bars(timeline, window).filter(|bar| bar.kind == kind).peekable();
        if bars.peek().is_some() {
            chart.legend(1, colour, label);
        }
        if is_grid {
            chart.boxes(cells(bars.map(|bar| area(&bar)), window.scale(), y, least), colour, label);
            continue;
        }
        for bar in bars {
            let tip = bar.attempt.map(|attempt| {
                format!("job {}, attempt {}: {label}", timeline.workload.name(attempt.job), attempt.number)
            });
            // Gaps tell neighbours apart.
            let (x, cores) = area(&bar);
            let gap = (y.high / 880.0, (window.scale().high - window.scale().low) / 1700.0);
            chart.boxes(
                [(x.start..x.end - gap.1, cores.start + gap.0..cores.end - gap.0)],
                colour,
                tip.as_deref().unwrap_or(label),
            );
        }
    }
    let shown = || timeline.outcome.attempts.iter().filter(|attempt| window.shows(&(attempt.start..attempt.end)));
    let marks = shown()
        .map(|attempt| attempt.checkpoints.saturating_mul(attempt.cores.len() as u64))
        .fold(0, u64::saturating_add);
    if is_grid {
        return (
            chart.svg(),
            "There are too many attempts to draw each. A cell is coloured if half of it ran, or a tenth was lost or down. Use --from and --to to see single attempts and checkpoints.",
        );
    }
    if marks > MAX_MARKS {
        return (chart.svg(), "Checkpoints are too many to mark. Use --from and --to to see them.");
    }
    for attempt in shown().filter(|attempt| attempt.checkpoints > 0) {
        let times = (1..=attempt.checkpoints).map(|count| {
            attempt.began + (attempt.saved - attempt.began).times(count as f64 / attempt.checkpoints as f64)
        });
        let xs = times.filter(|time| window.span.contains(time)).map(|time| window.x(time));
        chart.boxes(
            xs.flat_map(|x| attempt.cores.iter().map(move |cores| (x..x, cores.start.into()..cores.end.into()))),
            COLOURS[0],
            "checkpoint",
        );
    }
    if marks > 0 {
        chart.legend(1, COLOURS[0], "checkpoint");
    }
    (chart.svg(), "Point at a bar to see its job. An attempt's checkpoints are marked evenly up to its last.")
}

fn bars<'a>(timeline: &'a Timeline, window: &Window) -> impl Iterator<Item = Bar<'a>> {
    let attempts = timeline.outcome.attempts.iter().flat_map(|attempt| {
        let spans = [
            Some(attempt.start..attempt.end),
            Some(attempt.start..attempt.began).filter(|span| !span.is_empty()),
            lost(attempt),
        ];
        let spans = spans.into_iter().enumerate().filter_map(|(kind, span)| Some((kind, span?)));
        spans.flat_map(move |(kind, span)| {
            attempt.cores.iter().map(move |cores| Bar {
                kind,
                span: span.clone(),
                cores: cores.clone(),
                attempt: Some(attempt),
            })
        })
    });
    let outages = timeline.outages.iter().map(|outage| Bar {
        kind: if outage.cause == Cause::Drain { 3 } else { 4 },
        span: outage.start..outage.end,
        cores: timeline.platform.cores_of(outage.node),
        attempt: None,
    });
    attempts.chain(outages).filter(|bar| window.shows(&bar.span))
}

type Area = (Range<f64>, Range<f64>);

/// The cells of which `areas` cover at least the share `least`, joined along each row.
fn cells(areas: impl Iterator<Item = Area>, x: Scale, y: Scale, least: f64) -> Vec<Area> {
    let columns = GRID.0;
    let rows = GRID.1.min(y.high as usize);
    let mut cover = vec![vec![0.0; columns]; rows];
    for (span, cores) in areas {
        for (row, height) in slices(y, rows, cores) {
            slices(x, columns, span.clone()).for_each(|(column, width)| cover[row][column] += height * width);
        }
    }
    let edge =
        |scale: Scale, index: usize, count: usize| scale.low + (scale.high - scale.low) * index as f64 / count as f64;
    let mut joined = Vec::new();
    for (row, cells) in cover.iter().enumerate() {
        let mut column = 0;
        for alike in cells.chunk_by(|&a, &b| (a >= least) == (b >= least)) {
            let start = column;
            column += alike.len();
            if alike[0] >= least {
                joined.push((
                    edge(x, start, columns)..edge(x, column, columns),
                    edge(y, row, rows)..edge(y, row + 1, rows),
                ));
            }
        }
    }
    joined
}
