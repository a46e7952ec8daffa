//! The shapes of synthetic workflows.

use crate::model::{Edge, JobId, Stream};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// No edges.
    Bag {
        jobs: u32,
    },
    /// The same, with times and widths by Lublin and Feitelson's model.
    Lublin {
        jobs: u32,
    },
    /// Layers of about `width` jobs. Each job has up to `parents` in the layer before.
    Layered {
        jobs: u32,
        width: u32,
        parents: u32,
    },
    /// One job, then `depth` times over: `width` jobs in parallel, and one that joins them.
    ForkJoin {
        width: u32,
        depth: u32,
    },
    /// `width` leaves, joined two at a time.
    ReductionTree {
        width: u32,
    },
    /// Each job waits for the ones to its left and above it.
    Mesh {
        width: u32,
        depth: u32,
    },
    /// The graph of a fast Fourier transform of `width` points, a power of two.
    Butterfly {
        width: u32,
    },
    Given {
        jobs: u32,
        edges: Arc<[Edge]>,
    },
}

impl Shape {
    pub(crate) fn jobs(&self) -> u64 {
        match *self {
            Shape::Bag { jobs } | Shape::Lublin { jobs } | Shape::Layered { jobs, .. } | Shape::Given { jobs, .. } => {
                jobs.into()
            }
            Shape::ForkJoin { width, depth } => 1 + u64::from(depth) * (u64::from(width) + 1),
            Shape::ReductionTree { width } => 2 * u64::from(width) - 1,
            Shape::Mesh { width, depth } => u64::from(width) * u64::from(depth),
            Shape::Butterfly { width } => u64::from(width) * u64::from(width.ilog2() + 1),
        }
    }

    pub(crate) fn is_workflow(&self) -> bool {
        !matches!(self, Shape::Bag { .. } | Shape::Lublin { .. })
    }

    /// Each edge leads to a later job.
    pub fn edges(&self, stream: &mut Stream) -> Vec<Edge> {
        let mut edges = Vec::new();
        let jobs = self.jobs() as u32;
        let mut link = |parent, child| edges.push(Edge { parent: JobId(parent), child: JobId(child), bytes: 0 });
        match *self {
            Shape::Bag { .. } | Shape::Lublin { .. } => {}
            Shape::Given { ref edges, .. } => return edges.to_vec(),
            Shape::Layered { width, parents, .. } => {
                let mut above = 0..0;
                while above.end < jobs {
                    let layer = above.end..jobs.min(above.end + 1 + stream.below(2 * u64::from(width) - 1) as u32);
                    for child in layer.clone().filter(|_| !above.is_empty()) {
                        // A parent that is drawn twice is one parent.
                        (0..=stream.below(parents.into()))
                            .for_each(|_| link(above.start + stream.below(above.len() as u64) as u32, child));
                    }
                    above = layer;
                }
            }
            Shape::ForkJoin { width, .. } => {
                for job in (0..jobs).filter(|job| job % (width + 1) > 0) {
                    let fork = job - job % (width + 1);
                    link(fork, job);
                    link(job, fork + width + 1);
                }
            }
            Shape::ReductionTree { width } => (0..jobs - 1).for_each(|job| link(job, width + job / 2)),
            Shape::Mesh { width, .. } => {
                (0..jobs).filter(|job| job % width > 0).for_each(|job| link(job - 1, job));
                (width..jobs).for_each(|job| link(job - width, job));
            }
            Shape::Butterfly { width } => {
                for job in width..jobs {
                    link(job - width, job);
                    link((job - width) ^ (1 << (job / width - 1)), job);
                }
            }
        }
        edges
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Purpose, Trial};

    #[test]
    fn shapes_have_their_edges() {
        let stream = &mut Trial::default().stream(Purpose::Graph, 0);
        let shapes = [
            Shape::ForkJoin { width: 4, depth: 3 },
            Shape::ReductionTree { width: 8 },
            Shape::Mesh { width: 3, depth: 5 },
            Shape::Butterfly { width: 8 },
        ];
        assert_eq!(shapes.map(|shape| shape.edges(stream).len()), [24, 14, 22, 48]);
        // Every output of a butterfly depends on every input.
        let mut inputs: Vec<u32> = (0..32).map(|job| if job < 8 { 1 << job } else { 0 }).collect();
        Shape::Butterfly { width: 8 }
            .edges(stream)
            .iter()
            .for_each(|edge| inputs[edge.child.index()] |= inputs[edge.parent.index()]);
        assert_eq!(inputs[24..], [255; 8]);
    }
}
