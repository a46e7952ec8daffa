//! Slurm's choice of nodes: the lightest first, and among those the tightest run of consecutive ones.

use crate::cluster::{NodeSet, Shape, Share, Shares, spread};
use crate::knowledge::Resources;
use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

/// What a job needs of nodes.
#[derive(Clone)]
pub struct Need {
    pub shape: Shape,
    /// The fewest cores that make a node of use to it.
    pub least: u32,
    /// The nodes that could have that much for it.
    pub suitable: Rc<NodeSet>,
    pub resources: Resources,
    pub takes_least_loaded: bool,
}

impl Need {
    /// The fewest that it can be on.
    #[inline]
    pub fn nodes(&self) -> u32 {
        self.resources.nodes as u32
    }
}

pub struct Selector {
    /// By node, or empty.
    weights: Vec<u32>,
    /// These three are kept between choices only to save allocating them.
    candidates: Vec<Share>,
    runs: Vec<Run>,
    chosen: Vec<Share>,
}

/// Consecutive nodes of one weight.
struct Run {
    /// Its places among the candidates.
    places: Range<usize>,
    weight: u32,
    cores: u32,
}

impl Selector {
    pub fn new(weights: &[u32]) -> Selector {
        Selector { weights: weights.into(), candidates: Vec::new(), runs: Vec::new(), chosen: Vec::new() }
    }

    /// From ascending `candidates`, each with the cores that the job can have there.
    pub fn choose(&mut self, need: &Need, candidates: impl Iterator<Item = Share>) -> Option<Shares> {
        self.candidates.clear();
        self.candidates.extend(candidates);
        if self.candidates.len() < need.shape.nodes.max(1) as usize {
            return None;
        }
        if need.takes_least_loaded {
            let weights = &self.weights;
            self.candidates.sort_by_key(|&(node, cores)| (weights.get(node.index()), Reverse(cores)));
            return spread(&need.shape, self.candidates.iter().copied());
        }
        self.find_runs();
        self.take_runs(&need.shape);
        // The nodes of a job that is spread unevenly may have too few cores together.
        spread(&need.shape, self.chosen.iter().copied())
            .or_else(|| spread(&need.shape, self.candidates.iter().copied()))
    }

    fn find_runs(&mut self) {
        self.runs.clear();
        for (place, &(node, cores)) in self.candidates.iter().enumerate() {
            let weight = self.weights.get(node.index()).copied().unwrap_or(0);
            match self.runs.last_mut() {
                Some(run) if run.weight == weight && self.candidates[place - 1].0.0 + 1 == node.0 => {
                    run.places.end += 1;
                    run.cores += cores;
                }
                _ => self.runs.push(Run { places: place..place + 1, weight, cores }),
            }
        }
    }

    /// Takes the smallest run that is enough, or else the largest and then looks again.
    fn take_runs(&mut self, shape: &Shape) {
        self.chosen.clear();
        let mut nodes_left = shape.nodes as usize;
        let mut cores_left = shape.cores;
        if shape.nodes != 1 {
            self.runs.sort_by_key(|run| (run.weight, Reverse(run.cores)));
        }
        for first in 0..self.runs.len() {
            let is_enough = |run: &&Run| match shape.nodes {
                0 => run.cores >= cores_left,
                _ => run.places.len() >= nodes_left,
            };
            let largest = &self.runs[first];
            if !is_enough(&largest) {
                self.chosen.extend(&self.candidates[largest.places.clone()]);
                nodes_left = nodes_left.saturating_sub(largest.places.len());
                cores_left = cores_left.saturating_sub(largest.cores);
                continue;
            }
            let smallest = self.runs[first..].iter().filter(is_enough).min_by_key(|run| (run.weight, run.cores));
            let nodes = &self.candidates[smallest.unwrap_or(largest).places.clone()];
            // The last node is the fullest that has room.
            let on_last = shape.cores.checked_div(shape.nodes).unwrap_or(cores_left);
            let fullest = nodes
                .iter()
                .filter(|&&(_, cores)| nodes_left <= 1 && cores >= on_last)
                .min_by_key(|&&(_, cores)| cores);
            return self.chosen.extend(fullest.map_or(nodes, std::slice::from_ref));
        }
    }
}
