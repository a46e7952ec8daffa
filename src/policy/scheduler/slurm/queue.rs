//! The waiting jobs, in Slurm's order.

use super::controller::Controller;
use super::need::Need;
use crate::model::site::Withdrawn;
use crate::model::{JobId, Time};
use crate::policy::View;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

#[derive(Default)]
pub struct Queue {
    #[expect(clippy::vec_box, reason = "adding or dropping an entry then moves little of a long queue")]
    pub entries: Vec<Box<Entry>>,
    /// By partition: how many entries it has.
    pub lengths: Vec<usize>,
    /// How many entries ask for a reservation.
    pub with_reservation: usize,
    /// When withdrawn jobs will be cancelled. Some may have left the queue before.
    cancellations: BinaryHeap<Reverse<(Time, JobId)>>,
    /// When the priorities were last worked out.
    as_of: Time,
    /// The key of the entry that was added last.
    newest: Option<Key>,
}

/// A job, or the tasks of an array that are alike. Where one task cannot start, Slurm passes over the rest.
pub struct Entry {
    pub key: Key,
    pub tasks: VecDeque<Task>,
    pub need: Need,
    pub class: usize,
    association: usize,
    array: Option<u64>,
    fixed_priority: f64,
}

#[derive(Clone, Copy)]
pub struct Task {
    pub job: JobId,
    pub time_limit: Time,
}

/// Entries go in the order of its fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// How many levels of QOS may preempt it.
    preempted_by: u32,
    lacks_reservation: bool,
    tier: Reverse<u32>,
    pub priority: Reverse<u32>,
    pub eligible: Time,
    first_job: JobId,
}

impl Entry {
    /// Whether other jobs must wait for it, where it cannot start.
    pub fn holds_others_up(&self, controller: &Controller, now: Time) -> bool {
        let scheduling = &controller.site.scheduling;
        now - self.key.eligible >= scheduling.min_age_to_reserve
            && self.key.priority.0 >= scheduling.min_priority_to_reserve
    }

    /// Whether it asks for a reservation that has yet to end.
    #[inline]
    pub fn is_in_reservation(&self, controller: &Controller, now: Time) -> bool {
        // The key answers for most of a long queue, which saves fetching each class from memory.
        !self.key.lacks_reservation
            && controller.reservations.is_ahead(&controller.classes.all[self.class].reservation, now)
    }

    fn priority(&self, controller: &Controller) -> Reverse<u32> {
        let waited = controller.fair_share.updated() - self.key.eligible;
        Reverse(controller.multifactor.priority(
            self.fixed_priority,
            waited,
            controller.fair_share.factor(self.association),
        ))
    }
}

impl Queue {
    pub fn push(&mut self, job: JobId, controller: &mut Controller, view: &View) {
        self.add(Task { job, time_limit: view.estimate_later(job) }, view.jobs().array(job), controller, view);
    }

    pub fn push_withdrawn(&mut self, job: JobId, withdrawn: &Withdrawn, controller: &mut Controller, view: &View) {
        if view.shapes().is_some_and(|shapes| shapes.is_possible(job)) {
            self.add(Task { job, time_limit: withdrawn.job.estimate }, withdrawn.array, controller, view);
            self.cancellations.extend((withdrawn.until < Time::NEVER).then_some(Reverse((withdrawn.until, job))));
        }
    }

    fn add(&mut self, task: Task, array: Option<u64>, controller: &mut Controller, view: &View) {
        let Some(need) = controller.need(task.job, view) else { return };
        let classes = &controller.classes;
        let number = classes.number(task.job);
        let newest = self.newest.and_then(|key| self.entries.binary_search_by_key(&key, |entry| entry.key).ok());
        let is_sibling = |entry: &&mut Box<Entry>| {
            array.is_some()
                && (entry.array, entry.key.eligible, entry.class, entry.need.shape)
                    == (array, view.now(), number, need.shape)
        };
        if let Some(entry) = newest.map(|place| &mut self.entries[place]).filter(is_sibling) {
            return entry.tasks.push_back(task);
        }
        let class = &classes.all[number];
        let mut entry = Entry {
            key: Key {
                preempted_by: controller.preemption.levels_above(class),
                lacks_reservation: class.reservation.is_empty(),
                tier: Reverse(classes.partition(class).tier),
                priority: Reverse(0),
                eligible: view.now(),
                first_job: task.job,
            },
            tasks: [task].into(),
            class: number,
            association: class.association,
            array,
            fixed_priority: controller.multifactor.fixed_part(classes, class, &need.resources, task.time_limit),
            need,
        };
        entry.key.priority = entry.priority(controller);
        self.newest = Some(entry.key);
        let partition = entry.need.shape.queue;
        self.lengths.resize(self.lengths.len().max(partition + 1), 0);
        self.lengths[partition] += 1;
        self.with_reservation += usize::from(!entry.key.lacks_reservation);
        self.entries.insert(self.entries.partition_point(|other| other.key < entry.key), Box::new(entry));
    }

    /// Drops the entries that have no task left. It looks only at the first `count`, as the queue may be long.
    pub fn tidy(&mut self, count: usize) {
        for entry in self.entries.extract_if(..count, |entry| entry.tasks.is_empty()) {
            self.lengths[entry.need.shape.queue] -= 1;
            self.with_reservation -= usize::from(!entry.key.lacks_reservation);
        }
    }

    pub fn next_cancellation(&self) -> Time {
        self.cancellations.peek().map_or(Time::NEVER, |&Reverse((time, _))| time)
    }

    /// Takes out the withdrawn jobs whose time has come. Returns whether there were any.
    pub fn cancel_withdrawn(&mut self, now: Time) -> bool {
        let mut cancelled = Vec::new();
        while self.next_cancellation() <= now {
            cancelled.extend(self.cancellations.pop().map(|Reverse((_, job))| job));
        }
        cancelled.sort_unstable();
        let Some(&first) = cancelled.first() else { return false };
        // Withdrawn jobs are numbered after all others, and an array's come last in its entry.
        for entry in self.entries.iter_mut().filter(|entry| entry.tasks.back().is_some_and(|task| task.job >= first)) {
            entry.tasks.retain(|task| cancelled.binary_search(&task.job).is_err());
        }
        self.tidy(self.entries.len());
        true
    }

    /// Returns whether the order changed.
    pub fn update_priorities(&mut self, controller: &Controller) -> bool {
        let updated = controller.fair_share.updated();
        if std::mem::replace(&mut self.as_of, updated) == updated {
            return false;
        }
        // The sort compares copies of the keys. In a long queue, following each entry's pointer is much slower.
        let with_key = |mut entry: Box<Entry>| {
            entry.key.priority = entry.priority(controller);
            (entry.key, entry)
        };
        let mut keyed: Vec<_> = self.entries.drain(..).map(with_key).collect();
        let has_changed = !keyed.is_sorted_by_key(|(key, _)| *key);
        keyed.sort_by_key(|(key, _)| *key);
        self.entries.extend(keyed.into_iter().map(|(_, entry)| entry));
        has_changed
    }

    pub fn can_change_order(&self, controller: &Controller) -> bool {
        let can_change = |key: Key| controller.multifactor.can_change(self.as_of - key.eligible);
        self.entries.len() > 1 && self.entries.iter().any(|entry| can_change(entry.key))
    }
}
