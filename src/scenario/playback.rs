//! Recorded outages, played on a platform: lined up, mapped to its nodes, repeated and resampled.

use super::kinds::Kinds;
use super::resampling::{BLOCKS, BlockTotals, LogBlocks, block_span, draw_blocks, play_order, spell_variance};
use super::stand_ins::{Moves, StandIns};
use super::{Mapping, Reliability, merge};
use crate::model::{Cause, NodeId, Outage, OutageTrace, Platform, Purpose, Time, TraceKind, Trial};
use std::iter;
use std::ops::Range;
use std::sync::Arc;

/// The outages of a trace within a window of its time.
#[derive(Debug)]
pub struct Recording {
    window: Range<Time>,
    /// Sorted by start. Their nodes are the trace's.
    outages: Vec<Outage>,
    /// How many of the first of them last throughout a log's window. Those are no matter of luck, and are in no block.
    standing: usize,
    /// Of the others.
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
        let is_standing = |outage: &Outage| trace.kind != TraceKind::Script && outage.covers(&window);
        let (standing, passing): (Vec<Outage>, Vec<Outage>) =
            trace.outages.iter().filter(inside).copied().partition(is_standing);
        let longest = passing.iter().map(clip).map(|outage| outage.end.min(window.end) - outage.start).max();
        let outages = standing.iter().chain(&passing).map(clip).collect();
        Recording { window, outages, standing: standing.len(), longest: longest.unwrap_or_default() }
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
        let passing = &self.outages[self.standing..];
        let before = |time| passing.partition_point(|outage| outage.start < time);
        let end = if span.end < self.window.end { before(span.end) } else { passing.len() };
        &passing[before(span.start)..end]
    }

    /// Plays spans of the window back to back from `clock`. An outage belongs to the span in which
    /// it starts and keeps its whole length, so that cutting the log adds no failure.
    fn play(&self, mut clock: Time, spans: impl Iterator<Item = (Range<Time>, Moves)>) -> impl Iterator<Item = Outage> {
        let shifted = spans.map_while(move |(span, moves)| {
            let shift = clock - span.start;
            let moved = move |outage: &Outage| Outage {
                start: outage.start + shift,
                end: outage.end + shift,
                node: moves.get(&outage.node).copied().unwrap_or(outage.node),
                ..*outage
            };
            clock += span.end - span.start;
            (clock < Time::HORIZON).then(|| self.starting_in(&span).iter().map(moved))
        });
        shifted.flatten()
    }

    fn block_length(&self) -> Time {
        self.period().divided(BLOCKS as i64)
    }

    pub fn blocks(&self) -> [&[Outage]; BLOCKS] {
        std::array::from_fn(|block| self.block(block))
    }

    /// The outages that start in one block.
    fn block(&self, block: usize) -> &[Outage] {
        self.starting_in(&block_span(&self.window, block))
    }
}

#[derive(Clone, Debug)]
pub struct Playback {
    pub recording: Arc<Recording>,
    pub mapping: Mapping,
    /// Where the window starts on the workload's clock.
    pub origin: Time,
    /// Needs a window longer than zero.
    pub repeat: bool,
    /// For a log that repeats. A script's outages stay on the nodes that it names.
    pub stand_ins: Option<Arc<StandIns>>,
}

impl Playback {
    pub fn is_random(&self) -> bool {
        self.repeat || self.mapping.is_random()
    }

    /// Whether it stands for how often the machine fails, as a log that repeats does. A script only says what happens.
    pub fn is_sample(&self) -> bool {
        self.stand_ins.is_some()
    }

    pub fn reliability(&self) -> Reliability {
        let Recording { window, outages, .. } = &*self.recording;
        Reliability::of(outages.iter().filter(|outage| self.mapping.plays(outage)), window, self.mapping.size())
    }

    /// By node: failures in a second of its time up. `None` where all are alike.
    pub fn rates_by_node(&self, platform: &Platform) -> Option<Vec<f64>> {
        let Mapping::Named { targets, additions } = &self.mapping else { return None };
        let Recording { window, outages, .. } = &*self.recording;
        let mut records = vec![(0.0, self.recording.period().secs()); targets.len()];
        for outage in outages.iter().filter(|outage| outage.cause == Cause::Failure) {
            if let Some((failures, up)) = records.get_mut(outage.node.index()) {
                *failures += 1.0;
                *up -= (outage.end.min(window.end) - outage.start).secs();
            }
        }
        let kinds = Kinds::of(platform);
        let watched = targets.iter().zip(records).filter_map(|(node, (failures, up))| Some(((*node)?, failures, up)));
        let by_kind = kinds.rates(watched)?;
        let mut rates: Vec<f64> = platform.node_ids().map(|node| by_kind[kinds.number(node) as usize]).collect();
        for addition in additions {
            let rate = rates[targets[addition.models.first()?.index()]?.index()];
            addition.nodes.iter().for_each(|node| rates[node.index()] = rate);
        }
        Some(rates)
    }

    /// How many failures a trace that is matched by name has on the platform's nodes that `count`.
    pub fn failures_on(&self, counts: impl Fn(NodeId) -> bool) -> usize {
        let Mapping::Named { targets, .. } = &self.mapping else { return 0 };
        let failures = self.recording.outages.iter().filter(|outage| outage.cause == Cause::Failure);
        failures.filter_map(|outage| *targets.get(outage.node.index())?).filter(|&node| counts(node)).count()
    }

    /// `None` unless trials resample the trace.
    pub fn log_blocks(&self, platform_nodes: u32) -> Option<LogBlocks> {
        let recording = &self.recording;
        let played = |block| recording.block(block).iter().filter(|outage| self.mapping.plays(outage));
        let totals = |block| BlockTotals::of(played(block), recording.window.end);
        let failures =
            |block| played(block).filter(|outage| outage.cause != Cause::Drain).map(move |outage| (outage.node, block));
        self.repeat.then(|| LogBlocks {
            length_us: recording.block_length().micros(),
            layers: self.mapping.layers(platform_nodes),
            blocks: std::array::from_fn(totals),
            spell_variance: spell_variance((0..BLOCKS).flat_map(failures)),
        })
    }

    pub fn outages(&self, nodes: u32, start: Time, trial: Trial) -> impl Iterator<Item = Outage> {
        let blocks =
            if self.repeat && trial.number > 0 { draw_blocks(trial) } else { std::array::from_fn(|block| block) };
        merge::by_key(
            |outage: &Outage| outage.start,
            (0..self.mapping.layers(nodes)).map(move |layer| {
                let targets = self.mapping.targets(layer, nodes, trial);
                // The manager and the repository are not multiplied with the nodes.
                let target = move |node: NodeId| match node.is_service() {
                    true => (layer == 0).then_some(node),
                    false => targets.get(node.index()).copied().flatten(),
                };
                let is_played = |node| target(node).is_some();
                let stand_ins = self.stand_ins.as_ref().filter(|_| trial.number > 0);
                let strikes = |&block: &usize| {
                    let is_struck = self.recording.block(block).iter().any(|outage| is_played(outage.node));
                    is_struck || stand_ins.is_some_and(|stand_ins| stand_ins.can_reach(block, is_played))
                };
                // A layer in which nothing fails would be searched for ever.
                let passing = blocks.into_iter().find(strikes).map(|_| self.timeline(layer, start, trial));
                let mapped = move |outage: Outage| Some(Outage { node: target(outage.node)?, ..outage });
                self.standing().chain(passing.into_iter().flatten()).filter_map(mapped)
            }),
        )
    }

    /// Those that last throughout the window, on the workload's clock. A trace that repeats always has them.
    fn standing(&self) -> impl Iterator<Item = Outage> {
        let once = self.origin..self.origin + self.recording.period();
        let Range { start, end } = if self.repeat { Time::ZERO - Time::LIMIT..Time::NEVER } else { once };
        self.recording.outages[..self.recording.standing].iter().map(move |&outage| Outage { start, end, ..outage })
    }

    /// One layer's other outages on the workload's clock, from before `start` on.
    fn timeline(&self, layer: u32, start: Time, trial: Trial) -> Box<dyn Iterator<Item = Outage> + '_> {
        let recording = &*self.recording;
        let origin = self.origin;
        let period = self.recording.period();
        let mut stream = trial.stream(Purpose::Blocks, layer);
        let mut draw = move |bound: i64| stream.below(bound as u64) as i64;
        let shift = if layer == 0 { Time::ZERO } else { Time::from_micros(draw(period.micros())) };
        let whole = iter::repeat((recording.window(), Moves::new()));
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
            // A warm-up must not show the very failures that the run will meet.
            let mut was_played = [trial.rehearsal > 0; BLOCKS];
            let mut stream = trial.stream(Purpose::StandIns, layer);
            let spans = play_order(trial, layer, earlier as usize).map(move |block| {
                let is_repeat = std::mem::replace(&mut was_played[block], true);
                let stand_ins = self.stand_ins.as_ref().filter(|_| is_repeat);
                let moves = stand_ins.map(|stand_ins| stand_ins.draw(block, &mut stream));
                (block_span(&recording.window, block), moves.unwrap_or_default())
            });
            Box::new(recording.play(start - phase - length * earlier, spans))
        }
    }
}
