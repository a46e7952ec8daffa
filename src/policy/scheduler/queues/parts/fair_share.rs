//! A queue in order of fair share: the users who have had least for their shares go first.

use super::by_shape::ShapeQueue;
use super::order::Order;
use super::{Placer, Waiting};
use crate::knowledge::{Classes, FairShare};
use crate::model::{JobId, NodeId, Time};
use crate::policy::{Briefing, Scheduler, View};
use std::rc::Rc;

pub struct ByFairShare<P> {
    waiting: ShapeQueue,
    charging: Charging<P>,
    /// By association, from 0 for the first; and when their factors were worked out.
    ranks: Vec<u32>,
    as_of: Time,
}

/// Charges each job that it starts to its association.
struct Charging<P> {
    placer: P,
    classes: Rc<Classes>,
    fair_share: FairShare,
}

impl<P: Placer> ByFairShare<P> {
    /// By the site's shares and rules. With no site, each user has one share, and the rules are Slurm's defaults.
    pub fn new(depth: u32, placer: P, briefing: &Briefing) -> Self {
        let site = briefing.platform.site.clone().unwrap_or_default();
        let classes = Rc::new(Classes::new(&site, briefing.platform, briefing.jobs));
        let fair_share = FairShare::new(&site.priority, &classes.accounts, site.origin(briefing.jobs.first_submit()));
        let ranks = fair_share.ranks();
        let order = Order::ByRank { classes: classes.clone(), ranks: ranks.clone(), jobs: briefing.jobs.count() };
        ByFairShare {
            waiting: ShapeQueue::new(order, depth),
            as_of: fair_share.updated(),
            ranks,
            charging: Charging { placer, classes, fair_share },
        }
    }

    fn update_order(&mut self, view: &View) {
        let Charging { fair_share, classes, .. } = &mut self.charging;
        fair_share.advance(view.now());
        if std::mem::replace(&mut self.as_of, fair_share.updated()) == fair_share.updated() {
            return;
        }
        let ranks = fair_share.ranks();
        if ranks != self.ranks {
            self.ranks.clone_from(&ranks);
            self.waiting.reorder(Order::ByRank { classes: classes.clone(), ranks, jobs: view.jobs().count() }, view);
        }
    }
}

impl<P: Placer> Scheduler for ByFairShare<P> {
    fn enqueue(&mut self, job: JobId, view: &View) {
        self.charging.fair_share.stop(job, view.now());
        self.waiting.push(job, view);
    }

    fn pass(&mut self, view: &mut View) {
        self.update_order(view);
        self.waiting.pass(view, &mut self.charging);
    }

    fn clear(&mut self, _: &View) {
        self.waiting.clear();
    }

    fn ended(&mut self, job: JobId, _: bool, view: &View) {
        self.charging.fair_share.stop(job, view.now());
    }

    fn rank(&mut self, _: JobId, node: NodeId, view: &View) -> Option<f64> {
        Some(self.charging.rank(node, view))
    }
}

impl<P: Placer> Placer for Charging<P> {
    fn start(&mut self, job: JobId, view: &mut View) {
        self.placer.start(job, view);
        let Some(shapes) = view.shapes() else { return };
        let class = self.classes.of(job);
        let resources = self.classes.resources(class, shapes.of(job), shapes.fewest_nodes(job));
        self.fair_share.start(job, class.association, self.classes.usage_rate(class, &resources), view.now());
    }

    fn rank(&mut self, node: NodeId, view: &View) -> f64 {
        self.placer.rank(node, view)
    }
}
