//! Which running jobs give way to a waiting one, and when.

use super::controller::Controller;
use super::need::Need;
use crate::cluster::{Holding, NodeSet, Shares, Slot};
use crate::knowledge::{Class, Classes};
use crate::model::site::{PartitionRules, PreemptBy, Preemptible, PreemptionRules, Qos};
use crate::model::{JobId, Time};
use crate::policy::View;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How often Slurm puts the likeliest victims first, and chooses again.
const REORDERINGS: usize = 2;

pub struct Preemption {
    rules: PreemptionRules,
    /// By class: its partition's or its QOS's number, whichever decides.
    groups: Vec<usize>,
    /// By group.
    terms: Vec<Terms>,
    /// The running jobs that could be preempted.
    running: BTreeMap<JobId, Running>,
    /// When the jobs that have just been preempted will be gone from the controller's books.
    cleanup: Time,
}

struct Terms {
    preemptible: Preemptible,
    /// The lowest is preempted first.
    priority: u32,
    /// The groups that it may preempt.
    victims: Vec<usize>,
    /// How many of its jobs are among the running ones.
    running: u32,
}

struct Running {
    group: usize,
    start: Time,
    /// The end of its grace time, once it has been chosen.
    deadline: Time,
}

impl Preemption {
    pub fn new(rules: &PreemptionRules, classes: &Classes) -> Preemption {
        let by_qos = |(_, qos): &(String, Qos)| {
            let is_victim =
                |&other: &usize| qos.preempts.iter().any(|name| name.eq_ignore_ascii_case(&classes.qos[other].0));
            let victims = (0..classes.qos.len()).filter(is_victim).collect();
            Terms { preemptible: qos.preemptible, priority: qos.priority, victims, running: 0 }
        };
        let by_tier = |(_, partition): &(String, PartitionRules)| {
            let is_victim = |&other: &usize| rules.by.is_some() && classes.partitions[other].1.tier < partition.tier;
            let victims = (0..classes.partitions.len()).filter(is_victim).collect();
            Terms { preemptible: partition.preemptible, priority: partition.tier, victims, running: 0 }
        };
        let is_by_qos = rules.by == Some(PreemptBy::Qos);
        Preemption {
            rules: rules.clone(),
            groups: classes.all.iter().map(|class| if is_by_qos { class.qos } else { class.partition }).collect(),
            terms: if is_by_qos {
                classes.qos.iter().map(by_qos).collect()
            } else {
                classes.partitions.iter().map(by_tier).collect()
            },
            running: BTreeMap::new(),
            cleanup: Time::NEVER,
        }
    }

    /// How many QOS may preempt `class`. It waits behind those, whatever its priority.
    pub fn levels_above(&self, class: &Class) -> u32 {
        let above = self.terms.iter().filter(|terms| terms.victims.contains(&class.qos));
        if self.rules.by == Some(PreemptBy::Qos) { above.count() as u32 } else { 0 }
    }

    pub fn started(&mut self, job: JobId, class: usize, now: Time) {
        let group = self.groups[class];
        if self.rules.by.is_some() && self.terms[group].preemptible.fate.is_some() {
            self.terms[group].running += 1;
            self.running.insert(job, Running { group, start: now, deadline: Time::NEVER });
        }
    }

    pub fn stopped(&mut self, job: JobId) {
        if let Some(running) = self.running.remove(&job) {
            self.terms[running.group].running -= 1;
        }
    }

    /// Whether any running job is of a kind that `class` may preempt.
    #[inline]
    pub fn has_victims(&self, class: usize) -> bool {
        self.terms[self.groups[class]].victims.iter().any(|&group| self.terms[group].running > 0)
    }

    /// Whether a job of `class` may preempt `job` now.
    pub fn may_preempt(&self, class: usize, job: JobId, now: Time) -> bool {
        self.running.get(&job).is_some_and(|running| {
            self.terms[self.groups[class]].victims.contains(&running.group) && self.end_of_exemption(running) <= now
        })
    }

    pub fn next_end_of_exemption(&self, now: Time) -> Time {
        if self.terms.iter().all(|terms| terms.preemptible.exempt == Time::ZERO) {
            return Time::NEVER;
        }
        let ends = self.running.values().map(|running| self.end_of_exemption(running));
        ends.filter(|&end| end > now).min().unwrap_or(Time::NEVER)
    }

    fn end_of_exemption(&self, running: &Running) -> Time {
        running.start + self.terms[running.group].preemptible.exempt
    }

    fn next_deadline(&self) -> Time {
        if self.terms.iter().all(|terms| terms.preemptible.grace == Time::ZERO) {
            return Time::NEVER;
        }
        self.running.values().map(|running| running.deadline).min().unwrap_or(Time::NEVER)
    }
}

impl Controller {
    /// Where `job` would go among these nodes, and the main copies that must give way to it.
    pub fn choose_victims(
        &mut self,
        job: JobId,
        need: &Need,
        among: &NodeSet,
        view: &View,
    ) -> Option<(Shares, Vec<Slot>)> {
        let by_node = view.by_node()?;
        let mut candidates = self.candidates(self.classes.number(job), among, view);
        for round in 0..=REORDERINGS {
            self.future.reset(need, among, by_node);
            let (last, shares) = candidates.iter().enumerate().find_map(|(place, &slot)| {
                self.future.remove(by_node.holding_in(slot), need, by_node);
                Some((place, self.future.choose(need, &mut self.selector, by_node)?))
            })?;
            let chosen = NodeSet::new(view.platform().node_count(), shares.iter().map(|&(node, _)| node));
            let overlap = |&slot: &Slot| by_node.parts(slot).filter(|&(node, ..)| chosen.contains(node)).count();
            if round == REORDERINGS || round + 1 >= candidates.len() {
                candidates.truncate(last + 1);
                candidates.retain(|slot| overlap(slot) > 0);
                return Some((shares, candidates));
            }
            // The one that made the room goes first, and then those on most of the chosen nodes.
            candidates[..=last].rotate_right(1);
            candidates[1..=last].sort_by_cached_key(|slot| Reverse(overlap(slot)));
        }
        None
    }

    /// The main copies on these nodes that `class` may preempt, in the order in which Slurm tries them.
    pub fn candidates(&self, class: usize, among: &NodeSet, view: &View) -> Vec<Slot> {
        let preemption = &self.preemption;
        let Some(by_node) = view.by_node().filter(|_| preemption.has_victims(class)) else { return Vec::new() };
        let candidate = |(slot, holding): (Slot, &Holding)| {
            let job = view.booking(slot).job;
            let is_in_the_way = holding.parts.iter().any(|&(node, _)| among.contains(node));
            let running = preemption
                .running
                .get(&job)
                .filter(|_| is_in_the_way && preemption.may_preempt(class, job, view.now()))?;
            let youth = preemption.rules.takes_youngest_first.then_some(Reverse(running.start));
            Some((youth, preemption.terms[running.group].priority, holding.parts.len(), job, slot))
        };
        let mut candidates: Vec<_> = by_node.timetable().filter_map(candidate).collect();
        candidates.sort_unstable();
        candidates.into_iter().map(|(.., slot)| slot).collect()
    }

    /// Preempts the `victims`, or starts their grace times. Returns whether all are gone.
    pub fn preempt(&mut self, victims: &[Slot], view: &mut View) -> bool {
        let mut are_gone = true;
        for &slot in victims {
            let job = view.booking(slot).job;
            let Some(running) = self.preemption.running.get_mut(&job) else { continue };
            let Preemptible { fate, grace, .. } = self.preemption.terms[running.group].preemptible;
            running.deadline = running.deadline.min(view.now() + grace);
            match fate.filter(|_| running.deadline <= view.now()) {
                Some(fate) => {
                    view.preempt(slot, fate);
                    self.preemption.stopped(job);
                    self.preemption.cleanup = view.now() + Time::SECOND;
                }
                None => are_gone = false,
            }
        }
        are_gone
    }

    /// Preempts the jobs whose grace times have run out. Returns whether there were any.
    pub fn end_grace_times(&mut self, view: &mut View) -> bool {
        let now = view.now();
        if self.preemption.cleanup <= now {
            self.preemption.cleanup = Time::NEVER;
        }
        let Some(by_node) = view.by_node().filter(|_| self.preemption.next_deadline() <= now) else { return false };
        let is_due = |&slot: &Slot| {
            self.preemption.running.get(&view.booking(slot).job).is_some_and(|running| running.deadline <= now)
        };
        let victims: Vec<Slot> = by_node.timetable().map(|(slot, _)| slot).filter(is_due).collect();
        self.preempt(&victims, view)
    }

    /// When a grace time runs out, or the books have been brought up to date after a preemption.
    pub fn next_end_of_preemption(&self) -> Time {
        self.preemption.cleanup.min(self.preemption.next_deadline())
    }
}
