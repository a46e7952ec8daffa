//! What a job needs of nodes.

use crate::cluster::{NodeSet, Shape, Shapes};
use crate::knowledge::{Classes, Resources};
use crate::model::{JobId, Platform};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Need {
    pub shape: Shape,
    /// The fewest cores that make a node of use to it.
    pub least: u32,
    pub suitable: Rc<Suitable>,
    pub resources: Resources,
    pub takes_least_loaded: bool,
}

/// The nodes that could have enough for a job.
pub struct Suitable {
    pub nodes: NodeSet,
    /// Their cores, if they are all of one size and the job takes the whole of each.
    pub whole_size: Option<u32>,
    /// Jobs on different islands have no node in common, and neither do any that they contend with.
    pub island: usize,
}

impl Need {
    /// Whether only empty nodes are of use to it, and those are all of one size.
    #[inline]
    pub fn takes_whole_nodes(&self) -> bool {
        self.suitable.whole_size.is_some()
    }

    /// The fewest that it can be on.
    #[inline]
    pub fn nodes(&self) -> u32 {
        self.resources.nodes as u32
    }
}

/// Jobs that suit the same nodes share one [`Suitable`].
#[derive(Default)]
pub struct Needs {
    suitable: HashMap<(usize, Vec<bool>, Option<u32>), Rc<Suitable>>,
    /// By queue.
    islands: Vec<usize>,
}

impl Needs {
    pub fn of(&mut self, job: JobId, classes: &Classes, shapes: &Shapes, platform: &Platform) -> Need {
        if self.islands.is_empty() {
            self.islands = shapes.islands();
        }
        let shape = *shapes.of(job);
        let least = shapes.least_cores(&shape);
        let whole_size = shapes.whole_size(&shape, least);
        let island = self.islands[shape.queue];
        let (pool, sizes) = shapes.suitability(&shape, least);
        let new = || Rc::new(Suitable { nodes: shapes.suitable(&shape, least, platform), whole_size, island });
        let class = classes.of(job);
        Need {
            shape,
            least,
            suitable: self.suitable.entry((pool, sizes, whole_size)).or_insert_with(new).clone(),
            resources: classes.resources(class, &shape, shapes.fewest_nodes(job)),
            takes_least_loaded: classes.partition(class).takes_least_loaded_nodes,
        }
    }

    pub fn island(&self, island: usize, shapes: &Shapes) -> NodeSet {
        let mut nodes = shapes.queue_nodes(island).clone();
        let queues = (0..self.islands.len()).filter(|&queue| self.islands[queue] == island);
        queues.for_each(|queue| nodes.unite(shapes.queue_nodes(queue)));
        nodes
    }
}
