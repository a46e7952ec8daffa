//! The parts that a scheduler with one queue is made of: an order, a depth of backfilling, and a placement.

mod backfill;
mod by_count;
mod by_shape;
mod fair_share;
mod front;
mod index;
mod order;
mod profile;
mod totals;

pub use order::{ORDER, OrderBy};

use crate::model::{JobId, NodeId};
use crate::policy::{Briefing, Scheduler, View};
use by_count::CountQueue;
use by_shape::ShapeQueue;
use fair_share::ByFairShare;
use order::{FixedOrder, Order};

pub struct Parts<P> {
    pub order: OrderBy,
    /// How many of each partition's waiting jobs get a reservation. With 0 there is no backfilling.
    pub depth: u32,
    pub placer: P,
}

/// Chooses the nodes of each job that starts.
pub trait Placer {
    /// `job` fits.
    fn start(&mut self, job: JobId, view: &mut View);

    /// See [`Scheduler::rank`].
    fn rank(&mut self, node: NodeId, view: &View) -> f64;
}

/// The lowest-numbered nodes, or the safest. Backfilling reckons with this placement and no other.
pub struct Usual;

impl Placer for Usual {
    #[inline]
    fn start(&mut self, job: JobId, view: &mut View) {
        view.start(job);
    }

    fn rank(&mut self, node: NodeId, _: &View) -> f64 {
        node.0.into()
    }
}

/// The waiting jobs, kept so that a pass need not look at them all.
trait Waiting {
    fn push(&mut self, job: JobId, view: &View);

    fn clear(&mut self);

    /// Has `placer` start each job that may start.
    fn pass(&mut self, view: &mut View, placer: &mut impl Placer);
}

impl<P: Placer + 'static> Parts<P> {
    pub fn build(self, briefing: &Briefing) -> Box<dyn Scheduler> {
        let Parts { order, depth, placer } = self;
        if order == OrderBy::FairShare {
            Box::new(ByFairShare::new(depth, placer, briefing))
        } else if briefing.goes_by_node {
            let order = Order::Fixed(FixedOrder::new(order, briefing));
            Box::new(Assembled { waiting: ShapeQueue::new(order, depth), placer })
        } else {
            Box::new(Assembled { waiting: CountQueue::new(order, depth, briefing), placer })
        }
    }
}

struct Assembled<W, P> {
    waiting: W,
    placer: P,
}

impl<W: Waiting, P: Placer> Scheduler for Assembled<W, P> {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.waiting.push(job, view);
    }

    fn pass(&mut self, view: &mut View) {
        self.waiting.pass(view, &mut self.placer);
    }

    fn clear(&mut self, _: &View) {
        self.waiting.clear();
    }

    fn rank(&mut self, _: JobId, node: NodeId, view: &View) -> Option<f64> {
        Some(self.placer.rank(node, view))
    }
}
