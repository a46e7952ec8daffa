//! Recorded outages, played on a platform: lined up, mapped to its nodes, repeated and resampled.

use super::merge;
use super::resampling::{BLOCKS, BlockTotals, LogBlocks, block_span, draw_blocks, play_order, spell_variance};
use super::stand_ins::{Moves, StandIns};
use crate::model::{Cause, CoreTime, NodeId, Outage, OutageTrace, Platform, Purpose, Time, TraceKind, Trial, units};
use std::collections::{HashMap, HashSet};
use std::iter;
use std::ops::Range;
use std::sync::Arc;

/// The outages of a trace within a window of its time.
#[derive(Debug)]
pub struct Recording {
    window: Range<Time>,
    /// Sorted by start. Their nodes are the trace's.
    outages: Vec<Outage>,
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
        Recording { window, outages, longest: longest.unwrap_or_default() }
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

    /// The outages that start in one block.
    fn block(&self, block: usize) -> &[Outage] {
        self.starting_in(&block_span(&self.window, block))
    }
}

/// How the trace's nodes become the platform's.
#[derive(Clone, Debug)]
pub enum Mapping {
    /// The platform's node for each that the trace names, if it has one; and then the platform's others.
    Named(Vec<Option<NodeId>>),
    /// Each platform node draws one of the `size` nodes that the trace watched.
    Drawn { size: u32 },
}

impl Mapping {
    /// `targets` has an entry for each node that the trace names.
    pub fn named(mut targets: Vec<Option<NodeId>>, platform: &Platform) -> Mapping {
        let listed: HashSet<NodeId> = targets.iter().copied().flatten().collect();
        targets.extend(platform.node_ids().filter(|node| !listed.contains(node)).map(Some));
        Mapping::Named(targets)
    }

    /// Drawn nodes are all alike. Named ones keep their place in the machine: a failure stays among nodes of one size
    /// whose names differ only in their digits, and a burst stays where it struck, as those nodes may be neighbours.
    pub fn stand_ins(&self, recording: &Recording, platform: &Platform) -> StandIns {
        let blocks = std::array::from_fn(|block| recording.block(block));
        let targets = match self {
            Mapping::Drawn { size } => return StandIns::new(blocks, &vec![Some(0); *size as usize], |_, _| false),
            Mapping::Named(targets) => targets,
        };
        let mut numbers = HashMap::new();
        let mut kind = |id: NodeId| {
            let (node, next) = (platform.node(id), numbers.len() as u32);
            let family = platform.names.get(id.index()).unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
            *numbers.entry((family, node.cores, node.speed.to_bits(), node.site, node.dedicated)).or_insert(next)
        };
        let kinds: Vec<_> = targets.iter().map(|target| target.map(&mut kind)).collect();
        let is_in_burst = |outages: &[Outage], index: usize| {
            let outage = outages[index];
            let neighbours = &outages[index.saturating_sub(1)..outages.len().min(index + 2)];
            let is_close =
                |other: &Outage| other.start.max(outage.start) - other.start.min(outage.start) <= BlockTotals::BURST;
            neighbours.iter().any(|other| other.node != outage.node && is_close(other))
        };
        StandIns::new(blocks, &kinds, is_in_burst)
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
                blocks.into_iter().find(strikes)?;
                let mapped = move |outage: Outage| Some(Outage { node: target(outage.node)?, ..outage });
                Some(self.timeline(layer, start, trial).filter_map(mapped))
            }),
        )
    }

    fn targets(&self, layer: u32, nodes: u32, trial: Trial) -> Vec<Option<NodeId>> {
        let size = match &self.mapping {
            Mapping::Named(targets) => return targets.clone(),
            Mapping::Drawn { size } => *size,
        };
        let mut targets = vec![None; size as usize];
        let drawn = trial.stream(Purpose::Mapping, layer).choose(nodes - layer * size, size);
        for (node, source) in (layer * size..).zip(drawn) {
            targets[source as usize] = Some(NodeId(node));
        }
        targets
    }

    /// One layer's outages on the workload's clock, from before `start` on.
    fn timeline(&self, layer: u32, start: Time, trial: Trial) -> Box<dyn Iterator<Item = Outage> + '_> {
        let (recording, origin, period) = (&*self.recording, self.origin, self.recording.period());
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
