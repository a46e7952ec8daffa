//! Recorded outages, played on a platform: lined up, mapped to its nodes, repeated and resampled.

use super::merge;
use super::resampling::{BLOCKS, BlockTotals, LogBlocks, block_span, draw_blocks, play_order, spell_variance};
use crate::model::{Cause, CoreTime, NodeId, Outage, OutageTrace, Purpose, Time, TraceKind, Trial, units};
use std::iter;
use std::ops::Range;
use std::sync::Arc;

/// The outages of a trace within a window of its time.
#[derive(Debug)]
pub struct Recording {
    window: Range<Time>,
    /// Sorted by start. Their nodes are the trace's.
    outages: Vec<Outage>,
    /// How many nodes the trace names.
    named: usize,
    longest: Time,
}

impl Recording {
    pub fn new(trace: &OutageTrace, window: Range<Time>) -> Recording {
        let whole = window.end >= trace.span.end;
        let inside = |outage: &&Outage| {
            (outage.start >= window.start || outage.end > window.start) && (outage.start < window.end || whole)
        };
        let last = if whole && trace.kind == TraceKind::Script { Time::NEVER } else { window.end };
        let clip =
            |outage: &Outage| Outage { start: outage.start.max(window.start), end: outage.end.min(last), ..*outage };
        let outages: Vec<Outage> = trace.outages.iter().filter(inside).map(clip).collect();
        let longest = outages.iter().map(|outage| outage.end.min(window.end) - outage.start).max();
        Recording { window, outages, named: trace.names.len(), longest: longest.unwrap_or_default() }
    }

    pub fn window(&self) -> Range<Time> {
        self.window.clone()
    }

    pub fn count(&self) -> usize {
        self.outages.len()
    }

    pub fn period(&self) -> Time {
        self.window.end - self.window.start
    }

    /// The outages that start in `span`. One that starts as the window ends is in its last span.
    fn starting_in(&self, span: &Range<Time>) -> &[Outage] {
        let before = |time| self.outages.partition_point(|outage| outage.start < time);
        let end = if span.end < self.window.end { before(span.end) } else { self.outages.len() };
        &self.outages[before(span.start)..end]
    }

    /// Plays spans of the window back to back from `clock`. An outage belongs to the span in which
    /// it starts and keeps its whole length, so that cutting the log adds no failure.
    fn play(&self, mut clock: Time, spans: impl Iterator<Item = Range<Time>>) -> impl Iterator<Item = Outage> {
        let shifted = spans.map_while(move |span| {
            let shift = clock - span.start;
            let moved =
                move |outage: &Outage| Outage { start: outage.start + shift, end: outage.end + shift, ..*outage };
            clock += span.end - span.start;
            (clock < Time::HORIZON).then(|| self.starting_in(&span).iter().map(moved))
        });
        shifted.flatten()
    }

    fn block_length(&self) -> Time {
        self.period().divided(BLOCKS as i64)
    }

    /// The outages that start in one block.
    fn block(&self, block: usize) -> &[Outage] {
        self.starting_in(&block_span(&self.window, block))
    }
}

/// How the trace's nodes become the platform's.
#[derive(Clone, Debug)]
pub enum Mapping {
    /// The platform's node for each that the trace names, if it has one.
    Named(Vec<Option<NodeId>>),
    /// Each platform node draws one of the `size` nodes that the trace watched.
    Drawn { size: u32 },
}

#[derive(Clone, Debug)]
pub struct Playback {
    pub recording: Arc<Recording>,
    pub mapping: Mapping,
    /// Where the window starts on the workload's clock.
    pub origin: Time,
    /// Needs a window longer than zero.
    pub repeat: bool,
}

/// How often a trace's nodes fail, and for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reliability {
    /// A node's up time over its failures.
    pub mtbf: Option<Time>,
    /// The share of the window for which a node is down.
    pub down: f64,
    /// How many failures a trace has to show for it.
    pub evidence: Option<usize>,
}

impl Reliability {
    /// Fewer failures leave a rate uncertain by over a third.
    const ENOUGH: usize = 30;

    /// Of `nodes` that had these merged `outages` in `window`.
    pub fn of<'a>(outages: impl Iterator<Item = &'a Outage> + Clone, window: &Range<Time>, nodes: u32) -> Reliability {
        let failures = outages.filter(|outage| !outage.node.is_service() && outage.cause == Cause::Failure);
        let down = failures
            .clone()
            .map(|outage| (outage.end.min(window.end) - outage.start.max(window.start)).on(1))
            .sum::<CoreTime>()
            .secs();
        let (count, watched) = (failures.count(), (window.end - window.start).on(nodes).secs());
        let mtbf = (count > 0).then(|| Time::from_secs((watched - down) / count as f64).max(Time::TICK));
        Reliability { mtbf, down: if watched > 0.0 { down / watched } else { 0.0 }, evidence: Some(count) }
    }

    pub fn caution(&self) -> Option<String> {
        let failures = self.evidence.filter(|&failures| failures < Self::ENOUGH)?;
        Some(format!(
            "the failure log has only {}, too few to support a conclusion about checkpoints",
            units::counted(failures, "failure")
        ))
    }
}

impl Playback {
    pub fn is_random(&self) -> bool {
        self.repeat || matches!(self.mapping, Mapping::Drawn { .. })
    }

    /// How many nodes the trace speaks for.
    pub fn size(&self, platform_nodes: u32) -> u32 {
        if let Mapping::Drawn { size } = self.mapping { size } else { platform_nodes }
    }

    pub fn reliability(&self, platform_nodes: u32) -> Reliability {
        let Recording { window, outages, .. } = &*self.recording;
        Reliability::of(outages.iter().filter(|outage| self.plays(outage)), window, self.size(platform_nodes))
    }

    /// `None` unless trials resample the trace.
    pub fn log_blocks(&self, platform_nodes: u32) -> Option<LogBlocks> {
        let recording = &self.recording;
        let played = |block| recording.block(block).iter().filter(|outage| self.plays(outage));
        let totals = |block| BlockTotals::of(played(block), recording.window.end);
        let failures =
            |block| played(block).filter(|outage| outage.cause != Cause::Drain).map(move |outage| (outage.node, block));
        self.repeat.then(|| LogBlocks {
            length_us: recording.block_length().micros(),
            layers: self.layers(platform_nodes),
            blocks: std::array::from_fn(totals),
            spell_variance: spell_variance((0..BLOCKS).flat_map(failures)),
        })
    }

    /// Whether the platform has the outage's node, or may draw it.
    fn plays(&self, outage: &Outage) -> bool {
        !matches!(&self.mapping, Mapping::Named(targets) if targets.get(outage.node.index()) == Some(&None))
    }

    /// A platform larger than the trace is covered by several layers of it, each shifted in time.
    fn layers(&self, platform_nodes: u32) -> u32 {
        platform_nodes.div_ceil(self.size(platform_nodes))
    }

    pub fn outages(&self, nodes: u32, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        let blocks =
            if self.repeat && trial.number > 0 { draw_blocks(trial) } else { std::array::from_fn(|block| block) };
        merge::by_key(
            |outage: &Outage| outage.start,
            (0..self.layers(nodes)).filter_map(move |layer| {
                let targets = self.targets(layer, nodes, trial);
                // The manager and the repository are not multiplied with the nodes.
                let mapped = move |outage: Outage| match outage.node.is_service() {
                    true => (layer == 0).then_some(outage),
                    false => Some(Outage { node: targets[outage.node.index()]?, ..outage }),
                };
                // A layer in which nothing fails would be searched for ever.
                blocks.iter().flat_map(|&block| self.recording.block(block)).copied().find_map(&mapped)?;
                Some(self.timeline(layer, start, trial).filter_map(mapped))
            }),
        )
    }

    fn targets(&self, layer: u32, nodes: u32, trial: Trial) -> Vec<Option<NodeId>> {
        let size = match &self.mapping {
            Mapping::Named(targets) => return targets.clone(),
            Mapping::Drawn { size } => *size,
        };
        let mut targets = vec![None; self.recording.named];
        let drawn = trial.stream(Purpose::Mapping, layer).choose(nodes - layer * size, size);
        for (node, source) in (layer * size..).zip(drawn) {
            if let Some(target) = targets.get_mut(source as usize) {
                *target = Some(NodeId(node));
            }
        }
        targets
    }

    /// One layer's outages on the workload's clock, from before `start` on.
    fn timeline(&self, layer: u32, start: Time, trial: Trial) -> Box<dyn Iterator<Item = Outage> + '_> {
        let (recording, origin, period) = (&*self.recording, self.origin, self.recording.period());
        let mut stream = trial.stream(Purpose::Blocks, layer);
        let mut draw = move |bound: i64| stream.below(bound as u64) as i64;
        let shift = if layer == 0 { Time::ZERO } else { Time::from_micros(draw(period.micros())) };
        let whole = iter::repeat(recording.window());
        if !self.repeat {
            let cycles = if shift == Time::ZERO { 1 } else { 2 };
            let within = move |outage: &Outage| outage.start <= origin + period && outage.end >= origin;
            let clip = move |outage: Outage| Outage { start: outage.start.max(origin), ..outage };
            Box::new(recording.play(origin - shift, whole.take(cycles)).filter(within).map(clip))
        } else if trial.number == 0 {
            // Before a log that is lined up by date begins, nothing was recorded.
            let start = if layer == 0 && trial.rehearsal == 0 { start.max(origin) } else { start };
            let into_cycle = (start - origin + shift).micros().rem_euclid(period.micros());
            Box::new(recording.play(start - Time::from_micros(into_cycle), whole))
        } else {
            // Starts anywhere in its block, or a short workload would only ever meet the same few hours of each.
            let length = recording.block_length();
            let phase = Time::from_micros(draw(length.micros()));
            // Earlier blocks are played too, so that the usual share of nodes is down at the start.
            let earlier = recording.longest.breaks(length) + 1;
            let spans = play_order(trial, layer, earlier as usize).map(|block| block_span(&recording.window, block));
            Box::new(recording.play(start - phase - length * earlier, spans))
        }
    }
}
