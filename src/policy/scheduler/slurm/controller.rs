//! What both of Slurm's passes share: the rules for each job, what is running, and how a job is started.

use super::future::Future;
use super::limits::Limits;
use super::need::{Need, Needs};
use super::preemption::Preemption;
use super::releases::Releases;
use super::reservations::Reservations;
use super::selection::Selector;
use crate::cluster::{Among, NodeSet, Share, spread};
use crate::knowledge::{Classes, FairShare, Multifactor};
use crate::model::site::Site;
use crate::model::{JobId, NodeId, Time};
use crate::policy::{Briefing, View};
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Controller {
    pub site: Arc<Site>,
    pub classes: Classes,
    pub multifactor: Multifactor,
    pub fair_share: FairShare,
    pub limits: Limits,
    pub reservations: Reservations,
    pub preemption: Preemption,
    pub selector: Selector,
    pub future: Future,
    /// By island.
    pub releases: BTreeMap<usize, Releases>,
    pub needs: Needs,
    /// By job.
    is_running: Vec<bool>,
}

/// What came of trying to start a job.
#[derive(PartialEq, Eq)]
pub enum Tried {
    Started,
    /// Its nodes are busy, or are being cleared for it.
    NoRoom,
    /// The nodes that it would get are more than a limit allows.
    OverLimit,
}

impl Controller {
    pub fn new(site: Arc<Site>, briefing: &Briefing, origin: Time) -> Controller {
        let platform = briefing.platform;
        let classes = Classes::new(&site, platform, briefing.jobs);
        Controller {
            multifactor: Multifactor::new(&site.priority, &classes, platform),
            fair_share: FairShare::new(&site.priority, &classes.accounts, origin),
            limits: Limits::new(&classes),
            reservations: Reservations::new(&site.reservations, platform),
            preemption: Preemption::new(&site.preemption, &classes),
            selector: Selector::new(&site.node_weights, platform),
            future: Future::new(platform),
            releases: BTreeMap::new(),
            needs: Needs::default(),
            is_running: vec![false; briefing.jobs.count()],
            classes,
            site,
        }
    }

    /// Starts `job` on some of the nodes `among`, if need be by preempting others. A withdrawn job just leaves the queue.
    pub fn try_start(&mut self, job: JobId, need: &Need, among: &NodeSet, view: &mut View) -> Tried {
        let Some(by_node) = view.by_node() else { return Tried::NoRoom };
        let unopposed = self.selector.choose_now(need, among, by_node);
        let room = unopposed.map(|shares| (shares, Vec::new())).or_else(|| self.choose_victims(job, need, among, view));
        let Some((shares, victims)) = room else { return Tried::NoRoom };
        if !self.limits.allow_nodes(self.classes.number(job), &shares) {
            return Tried::OverLimit;
        }
        if !self.preempt(&victims, view) {
            return Tried::NoRoom;
        }
        if job.index() < self.is_running.len() {
            self.start(job, need, &shares, view);
        }
        Tried::Started
    }

    /// Starts `job` on `nodes`, whatever the rules say. Returns whether they had room for it.
    pub fn start_on(&mut self, job: JobId, nodes: &[NodeId], view: &mut View) -> bool {
        let Some((need, by_node)) = self.need(job, view).zip(view.by_node()) else { return false };
        let usable = nodes.iter().map(|&node| (node, by_node.usable(&need.shape, node, Among::Free)));
        spread(&need.shape, usable).map(|shares| self.start(job, &need, &shares, view)).is_some()
    }

    pub fn need(&mut self, job: JobId, view: &View) -> Option<Need> {
        Some(self.needs.of(job, &self.classes, view.shapes()?, view.platform()))
    }

    fn start(&mut self, job: JobId, need: &Need, shares: &[Share], view: &mut View) {
        if view.start_with(job, shares).is_none() {
            return;
        }
        let class = self.classes.of(job);
        if self.site.priority.weights.fair_share > 0.0 {
            self.fair_share.start(job, class.association, self.classes.usage_rate(class, &need.resources), view.now());
        }
        self.limits.charge(job, self.classes.number(job), &need.resources, shares);
        self.preemption.started(job, self.classes.number(job), view.now());
        self.is_running[job.index()] = true;
    }

    /// `job` has ended, or has been requeued. Returns whether it had been started.
    pub fn stop(&mut self, job: JobId, view: &View) -> bool {
        self.fair_share.stop(job, view.now());
        self.limits.release(job);
        self.preemption.stopped(job);
        std::mem::take(&mut self.is_running[job.index()])
    }

    /// When time alone may next let a waiting job start.
    pub fn next_review(&self, now: Time) -> Time {
        self.reservations.next_change(now).min(self.preemption.next_end_of_exemption(now))
    }
}
