//! The rules of a Slurm site. Each default is Slurm's own.

use super::{Job, JobId, NodeId, Request, Time};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    pub scheduling: Scheduling,
    pub priority: PriorityRules,
    pub preemption: PreemptionRules,
    pub partitions: BTreeMap<String, PartitionRules>,
    pub qos: BTreeMap<String, Qos>,
    pub associations: Vec<Association>,
    pub reservations: Vec<Reservation>,
    /// By node, or empty. Jobs take the lightest nodes first.
    pub node_weights: Vec<u32>,
    /// In order of submit.
    pub withdrawn: Arc<[Withdrawn]>,
    /// The jobs that were running when the log's window opened, and their nodes.
    pub running: BTreeMap<JobId, Vec<NodeId>>,
    /// When the controller started, which sets the beat of its timers.
    pub boot: Option<Time>,
    /// How many nodes the real machine has, where its files say.
    pub real_nodes: Option<u32>,
    /// Whether no what-if makes it differ from the real site.
    pub is_real: bool,
}

impl Site {
    /// A time, no later than the `first_submit`, at which the timers of priorities tick.
    pub fn origin(&self, first_submit: Time) -> Time {
        let Some(boot) = self.boot else { return first_submit };
        first_submit - Time::from_micros((first_submit - boot).micros().rem_euclid(self.priority.period.micros()))
    }
}

/// `SchedulerParameters`
#[derive(Clone, Debug, PartialEq)]
pub struct Scheduling {
    /// Between the main scheduler's passes through the whole queue.
    pub interval: Time,
    /// How many jobs it looks at when a job is submitted or ends.
    pub depth: u32,
    /// How many of one partition it ever looks at.
    pub partition_depth: u32,
    /// The least time between its passes for submitted jobs.
    pub submit_delay: Time,
    pub backfill: Option<Backfill>,
    /// A job that has waited less than this, or has a lower priority than this, holds no other job up.
    pub min_age_to_reserve: Time,
    pub min_priority_to_reserve: u32,
    /// How long a job waits after it has been requeued.
    pub requeue_delay: Time,
}

impl Default for Scheduling {
    fn default() -> Scheduling {
        Scheduling {
            interval: Time::MINUTE,
            depth: 100,
            partition_depth: u32::MAX,
            submit_delay: Time::SECOND * 3,
            backfill: Some(Backfill::default()),
            min_age_to_reserve: Time::ZERO,
            min_priority_to_reserve: 0,
            requeue_delay: Time::SECOND * 121,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backfill {
    pub interval: Time,
    /// How far ahead it plans, and in what steps.
    pub window: Time,
    pub resolution: Time,
    /// How many jobs one pass tries: in all, and of each user, partition, user in a partition, and association.
    pub most_tried: u32,
    pub most_of_user: u32,
    pub most_of_partition: u32,
    pub most_of_user_in_partition: u32,
    pub most_of_association: u32,
    pub most_started: u32,
    /// How many tasks of one array get a reservation.
    pub most_of_array: u32,
}

impl Default for Backfill {
    fn default() -> Backfill {
        Backfill {
            interval: Time::SECOND * 30,
            window: Time::DAY,
            resolution: Time::MINUTE,
            most_tried: 500,
            most_of_user: u32::MAX,
            most_of_partition: u32::MAX,
            most_of_user_in_partition: u32::MAX,
            most_of_association: u32::MAX,
            most_started: u32::MAX,
            most_of_array: 20,
        }
    }
}

/// With no weights, jobs go in order of submit.
#[derive(Clone, Debug, PartialEq)]
pub struct PriorityRules {
    pub weights: Weights,
    pub size: SizeFactor,
    pub fair_share: FairShareRule,
    /// Of usage; zero for no decay.
    pub half_life: Time,
    /// Between updates of usage and priorities.
    pub period: Time,
    /// The wait that earns the whole weight of age.
    pub max_age: Time,
    pub unscaled: Unscaled,
    /// Whether a job is billed for its dearest resource, in place of them all.
    pub bills_dearest: bool,
}

impl Default for PriorityRules {
    fn default() -> PriorityRules {
        PriorityRules {
            weights: Weights::default(),
            size: SizeFactor::FavourLarge,
            fair_share: FairShareRule::FairTree,
            half_life: Time::WEEK,
            period: Time::MINUTE * 5,
            max_age: Time::WEEK,
            unscaled: Unscaled::default(),
            bills_dearest: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights {
    pub age: f64,
    pub association: f64,
    pub fair_share: f64,
    pub size: f64,
    pub partition: f64,
    pub qos: f64,
    pub resources: Vec<(Resource, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizeFactor {
    FavourLarge,
    FavourSmall,
    /// By CPUs over the time limit.
    RelativeToTime {
        favours_small: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FairShareRule {
    FairTree,
    Classic { dampening: f64, is_depth_oblivious: bool },
}

/// The factors that count as they are, and not as a share of the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Unscaled {
    pub association: bool,
    pub partition: bool,
    pub qos: bool,
    pub resources: bool,
}

/// What limits and weights count. All but the last are Slurm's trackable resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Cpus,
    Mebibytes,
    Nodes,
    Gpus,
    Billing,
    Jobs,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PreemptionRules {
    pub by: Option<PreemptBy>,
    pub takes_youngest_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreemptBy {
    PartitionTier,
    Qos,
}

/// What may be done to the jobs of a partition or a QOS.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preemptible {
    /// `None` if they are never preempted.
    pub fate: Option<Fate>,
    /// How long one runs on once it has been chosen.
    pub grace: Time,
    /// How long one runs before it may be chosen.
    pub exempt: Time,
}

/// What becomes of a job that is preempted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Requeue,
    Cancel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionRules {
    pub is_default: bool,
    pub tier: u32,
    pub priority: u32,
    pub preemptible: Preemptible,
    /// Whose limits it adds to each job's own.
    pub qos: Option<String>,
    /// With none, a job is billed for its CPUs.
    pub billing: Vec<(Resource, f64)>,
    pub takes_least_loaded_nodes: bool,
    pub limits: Vec<Limit>,
}

impl Default for PartitionRules {
    fn default() -> PartitionRules {
        PartitionRules {
            is_default: false,
            tier: 1,
            priority: 1,
            preemptible: Preemptible::default(),
            qos: None,
            billing: Vec::new(),
            takes_least_loaded_nodes: false,
            limits: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Qos {
    pub priority: u32,
    /// Multiplies its jobs' usage.
    pub usage_factor: f64,
    /// The names of those that it may preempt.
    pub preempts: Vec<String>,
    pub preemptible: Preemptible,
    pub limits: Vec<Limit>,
    /// Whether its limits count before those of a partition's QOS.
    pub overrides_partition: bool,
    /// Whether backfilling reserves nodes for its jobs.
    pub reserves: bool,
}

impl Default for Qos {
    fn default() -> Qos {
        Qos {
            priority: 0,
            usage_factor: 1.0,
            preempts: Vec::new(),
            preemptible: Preemptible::default(),
            limits: Vec::new(),
            overrides_partition: false,
            reserves: true,
        }
    }
}

/// An account, or a user of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Association {
    pub account: String,
    /// Empty for the account itself.
    pub user: String,
    /// Empty unless it is for one partition only.
    pub partition: String,
    /// The account above an account.
    pub parent: String,
    /// `None` for one that goes by its parent's.
    pub shares: Option<u32>,
    pub priority: u32,
    pub limits: Vec<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub scope: Scope,
    pub resource: Resource,
    pub most: f64,
    /// A logged job did run, so only a limit that the experiment sets can bar it for good.
    pub is_what_if: bool,
}

/// Whose running jobs count together under a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    EachAccount,
    EachUser,
    EachJob,
}

/// Nodes that only the jobs which name it may use.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub name: String,
    pub span: Range<Time>,
    pub nodes: Vec<NodeId>,
    /// Whether those jobs may also run on other nodes, and at other times.
    pub is_flexible: bool,
}

/// A job that took a place in the queue and did no work: it was cancelled while waiting, or ended at once.
#[derive(Clone, Debug, PartialEq)]
pub struct Withdrawn {
    pub job: Job,
    pub request: Arc<Request>,
    /// When it was cancelled; [`Time::NEVER`] for one that waited until it could start.
    pub until: Time,
    /// The id of its array, if it is a task of one.
    pub array: Option<u64>,
}

/// The id of the array that a job called `name` is a task of: 17 for `17_4`.
pub fn array_of(name: &str) -> Option<u64> {
    name.split_once('_')?.0.parse().ok()
}
