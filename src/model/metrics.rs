//! The figures that describe a run: each one's name, meaning and formula, stated once.

use super::measures::ratio;
use super::owners::fairness;
use super::{Metrics, Owner, Service, Status};

/// Which end of a metric ranks first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefer {
    /// As with waste.
    Less,
    /// As with throughput.
    More,
}

impl Prefer {
    /// Multiply figures by this, and the best is the least.
    pub(crate) fn sign(self) -> f64 {
        if self == Prefer::Less { 1.0 } else { -1.0 }
    }
}

/// The plans whose tables have a metric.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    All,
    Sites,
    Quarantine,
    Power,
    Carbon,
    Prices,
}

/// A column of the `runs` table.
#[derive(Debug)]
pub struct Metric {
    /// The column's name.
    pub name: &'static str,
    /// Its meaning.
    pub about: &'static str,
    /// Which end ranks first.
    pub prefer: Prefer,
    /// Whether a run's value is a whole number.
    pub(crate) whole: bool,
    /// Whether the summary compares it with the baseline's.
    pub(crate) compared: bool,
    pub(crate) scope: Scope,
    value: fn(&Metrics) -> Option<f64>,
}

impl Metric {
    /// By its column's name.
    pub fn named(name: &str) -> Option<&'static Metric> {
        METRICS.iter().find(|metric| metric.name == name)
    }

    /// Whether it is in the tables only where a platform has GPUs.
    pub(crate) fn is_of_gpus(&self) -> bool {
        self.name.ends_with("_gpu_s")
    }

    /// Its index in [`METRICS`].
    pub(crate) fn position(&self) -> Option<usize> {
        METRICS.iter().position(|metric| metric.name == self.name)
    }

    /// `None` where the run gives it no meaning, as with the turnaround of no jobs.
    pub fn of(&self, run: &Metrics) -> Option<f64> {
        (self.value)(run)
    }

    const fn new(name: &'static str, about: &'static str, value: fn(&Metrics) -> Option<f64>) -> Metric {
        Metric { name, about, value, prefer: Prefer::Less, whole: false, compared: false, scope: Scope::All }
    }

    const fn whole(self) -> Metric {
        Metric { whole: true, ..self }
    }

    const fn more_is_better(self) -> Metric {
        Metric { prefer: Prefer::More, ..self }
    }

    const fn only_with(self, scope: Scope) -> Metric {
        Metric { scope, ..self }
    }

    const fn compared(self) -> Metric {
        Metric { compared: true, ..self }
    }

    /// `jobs_completed`
    pub const COMPLETED: Metric =
        Metric::new("jobs_completed", "Jobs that ran to their end", |m| m.jobs(Status::Completed))
            .whole()
            .more_is_better();
    /// `jobs_total`
    pub const TOTAL: Metric = Metric::new("jobs_total", "Jobs in the workload; the next four add up to it", |m| {
        Some(m.jobs.iter().sum::<u32>().into())
    })
    .whole();
    /// `makespan_s`
    pub const MAKESPAN: Metric =
        Metric::new("makespan_s", "From the first submit to the end of the last attempt; 0 with none", |m| {
            Some(m.makespan.secs())
        })
        .compared();
    /// `turnaround_mean_s`
    pub const TURNAROUND: Metric =
        Metric::new("turnaround_mean_s", "Mean of finish minus submit, over completed jobs", |m| {
            Some(m.turnaround?.mean)
        })
        .compared();
    /// `wait_mean_s`
    pub const WAIT: Metric = Metric::new(
        "wait_mean_s",
        "Mean of first start minus the time that the job became ready, over jobs that started",
        |m| m.wait,
    );
    /// `resource_usage_core_s`
    pub const USAGE: Metric =
        Metric::new("resource_usage_core_s", "Core time held by attempts", |m| Some(m.ledger.usage().secs()))
            .compared();
    /// `waste_core_s`
    pub const WASTE: Metric =
        Metric::new("waste_core_s", "Resource usage that was not useful", |m| Some(m.ledger.waste().secs())).compared();
    /// `waste_gpu_s`
    pub const GPU_WASTE: Metric = Metric::new("waste_gpu_s", "GPU time held by attempts that was not useful", |m| {
        Some(m.gpu_ledger?.waste().secs())
    })
    .compared();
    /// `interruptions`
    pub const INTERRUPTIONS: Metric =
        Metric::new("interruptions", "Attempts ended by a failure, or by a node leaving", |m| {
            Some(m.counts.interruptions as f64)
        })
        .whole();
    /// `checkpoints`
    pub const CHECKPOINTS: Metric =
        Metric::new("checkpoints", "Checkpoints committed", |m| Some(m.counts.checkpoints as f64)).whole();
    /// `ettr`
    pub const ETTR: Metric = Metric::new(
        "ettr",
        "Goodput by the wall clock: useful core time over completed jobs' (finish - first start) x width",
        |m| ratio(m.ledger.useful.secs(), m.wall_clock.secs()),
    )
    .more_is_better();
    /// `energy_kwh`
    pub const ENERGY: Metric =
        Metric::new("energy_kwh", "What the facility draws over the makespan", |m| m.bill.energy_kwh)
            .compared()
            .only_with(Scope::Power);
    /// `carbon_kg`
    pub const CARBON: Metric =
        Metric::new("carbon_kg", "The CO2 of that energy", |m| m.bill.carbon_kg).compared().only_with(Scope::Carbon);
    /// `cost`
    pub const COST: Metric =
        Metric::new("cost", "The hours held and the energy, in the currency of the prices", |m| m.bill.cost)
            .compared()
            .only_with(Scope::Prices);
    /// `waste_kwh`
    pub const WASTED_ENERGY: Metric =
        Metric::new("waste_kwh", "The part of the energy that went into waste", |m| m.bill.waste_kwh)
            .only_with(Scope::Power);
    /// `waste_cost`
    pub const WASTED_COST: Metric =
        Metric::new("waste_cost", "The part of the cost that went into waste", |m| m.bill.waste_cost)
            .only_with(Scope::Prices);
    /// `makespan_over_bound`
    pub const OVER_BOUND: Metric = Metric::new(
        "makespan_over_bound",
        "Makespan over the greater of the completed jobs' critical path and their work over the platform's capacity",
        |m| ratio(m.makespan.secs(), m.bound),
    );
}

/// Every metric, in the order of the tables' columns.
pub static METRICS: &[Metric] = &[
    Metric::TOTAL,
    Metric::COMPLETED,
    Metric::new(
        "jobs_failed",
        "Jobs given up: 100 attempts in a row saved nothing, the manager lost them, or an ancestor did not complete",
        |m| m.jobs(Status::Failed),
    )
    .whole(),
    Metric::new("jobs_rejected", "Jobs that can never fit the platform", |m| m.jobs(Status::Rejected)).whole(),
    Metric::new("jobs_unfinished", "Jobs still waiting when the run ended", |m| m.jobs(Status::Unfinished)).whole(),
    Metric::MAKESPAN,
    Metric::new("throughput_per_h", "Completed jobs per hour of makespan", |m| {
        ratio(m.jobs(Status::Completed)? * 3600.0, m.makespan.secs())
    })
    .more_is_better()
    .compared(),
    Metric::TURNAROUND,
    Metric::new("turnaround_p50_s", "Its median", |m| Some(m.turnaround?.p50)),
    Metric::new("turnaround_p95_s", "Its 95th percentile, interpolated between neighbours", |m| {
        Some(m.turnaround?.p95)
    }),
    Metric::new("turnaround_max_s", "Its maximum", |m| Some(m.turnaround?.max)),
    Metric::WAIT,
    Metric::new("slowdown_mean", "Mean of max(1, turnaround / max(runtime, 10 s)), over completed jobs", |m| {
        m.slowdown
    }),
    Metric::USAGE,
    Metric::new("utilization", "Resource usage over cores x makespan", |m| {
        ratio(m.ledger.usage().secs(), m.ledger.total().secs())
    })
    .more_is_better(),
    Metric::WASTE,
    Metric::new("goodput", "Useful core time over resource usage", |m| {
        ratio(m.ledger.useful.secs(), m.ledger.usage().secs())
    })
    .more_is_better(),
    Metric::new("useful_core_s", "Computing that ended up in a completed job, each stretch of it once", |m| {
        Some(m.ledger.useful.secs())
    })
    .more_is_better(),
    Metric::new("lost_core_s", "Computing thrown away, and live cores held until a failure was noticed", |m| {
        Some(m.ledger.lost.secs())
    }),
    Metric::new("checkpoint_core_s", "Writing checkpoints, finished or not", |m| Some(m.ledger.checkpoint.secs())),
    Metric::new("restart_core_s", "Loading checkpoints, finished or not", |m| Some(m.ledger.restart.secs())),
    Metric::new("transfer_core_s", "Waiting for data, or for a node to poll", |m| Some(m.ledger.transfer.secs())),
    Metric::new("redundant_core_s", "Computing by copies that were cancelled", |m| Some(m.ledger.redundant.secs())),
    Metric::new("idle_core_s", "Cores up and unused", |m| Some(m.ledger.idle.secs())),
    Metric::new("down_core_s", "Cores down, noticed or not", |m| Some(m.ledger.down.secs())),
    Metric::INTERRUPTIONS,
    Metric::CHECKPOINTS,
    Metric::new("stored_peak_bytes", "The most that checkpoints and their replicas held at once", |m| {
        Some(m.counts.stored_peak as f64)
    }),
    Metric::new("extra_copies", "Attempts started as an extra copy of a running job", |m| Some(m.counts.copies as f64))
        .whole(),
    Metric::new("deadlines_missed", "Jobs with a deadline that completed after it, or not at all", |m| {
        Some(m.deadlines_missed.into())
    })
    .whole(),
    Metric::new(
        "workflow_turnaround_mean_s",
        "Mean of last finish minus first submit, over workflows that completed",
        |m| Some(m.workflow_turnaround?.mean),
    ),
    Metric::new("workflow_turnaround_max_s", "Its maximum", |m| Some(m.workflow_turnaround?.max)),
    Metric::new("network_s", "The durations of all transfers begun, added up", |m| Some(m.counts.network.secs())),
    Metric::new("usage_with_network_s", "Resource usage less waiting for data, plus network time", |m| {
        Some(m.ledger.busy().secs() + m.counts.network.secs())
    }),
    Metric::new("replans", "Times that a planner planned again after a failure, a repair or an overrun", |m| {
        Some(m.counts.replans as f64)
    })
    .whole(),
    Metric::new("gridlock_s", "Time for which a core was idle and jobs waited for parents, with none eligible", |m| {
        Some(m.counts.gridlock.secs())
    }),
    Metric::new("eligible_mean", "Jobs ready to start and not running, averaged over the makespan", |m| {
        ratio(m.counts.eligible.secs(), m.makespan.secs())
    })
    .more_is_better(),
    Metric::OVER_BOUND,
    Metric::ETTR,
    Metric::new("stalled_s", "Time that jobs which had started waited for nodes to start again, added up", |m| {
        Some(m.counts.stalled.secs())
    }),
    Metric::new(
        "stalled_share",
        "The core time that such jobs went without, over that and resource usage together",
        |m| ratio(m.counts.stalled_cores.secs(), (m.counts.stalled_cores + m.ledger.usage()).secs()),
    ),
    Metric::new("quarantines", "Times that a node was taken out", |m| Some(m.quarantines as f64))
        .whole()
        .only_with(Scope::Quarantine),
    Metric::new("quarantined_s", "The time that nodes spent so, added up; their cores count in `down_core_s`", |m| {
        Some(m.quarantined.secs())
    })
    .only_with(Scope::Quarantine),
    Metric::GPU_WASTE,
    Metric::new("useful_gpu_s", "As `useful_core_s`, for GPUs", |m| Some(m.gpu_ledger?.useful.secs())).more_is_better(),
    Metric::new("lost_gpu_s", "As `lost_core_s`, for GPUs", |m| Some(m.gpu_ledger?.lost.secs())),
    Metric::new("checkpoint_gpu_s", "As `checkpoint_core_s`, for GPUs", |m| Some(m.gpu_ledger?.checkpoint.secs())),
    Metric::new("restart_gpu_s", "As `restart_core_s`, for GPUs", |m| Some(m.gpu_ledger?.restart.secs())),
    Metric::new("transfer_gpu_s", "As `transfer_core_s`, for GPUs", |m| Some(m.gpu_ledger?.transfer.secs())),
    Metric::new("redundant_gpu_s", "As `redundant_core_s`, for GPUs", |m| Some(m.gpu_ledger?.redundant.secs())),
    Metric::new("idle_gpu_s", "As `idle_core_s`, for GPUs", |m| Some(m.gpu_ledger?.idle.secs())),
    Metric::new("down_gpu_s", "As `down_core_s`, for GPUs", |m| Some(m.gpu_ledger?.down.secs())),
    Metric::new("preempted_core_s", "Computing thrown away when jobs were preempted", |m| {
        Some(m.ledger.preempted.secs())
    })
    .only_with(Scope::Sites),
    Metric::new("preempted_gpu_s", "As `preempted_core_s`, for GPUs", |m| Some(m.gpu_ledger?.preempted.secs()))
        .only_with(Scope::Sites),
    Metric::new("preemptions", "Attempts that were preempted", |m| Some(m.counts.preemptions as f64))
        .whole()
        .only_with(Scope::Sites),
    Metric::new(
        "fairness",
        "Jain's index of the users' mean slowdowns: 1 if all are alike, 1 / n if one of n bears it all",
        |m| fairness(&m.services),
    )
    .more_is_better()
    .only_with(Scope::Sites),
    Metric::ENERGY,
    Metric::WASTED_ENERGY,
    Metric::CARBON,
    Metric::COST,
    Metric::WASTED_COST,
];

impl Metrics {
    fn jobs(&self, status: Status) -> Option<f64> {
        Some(self.jobs[status as usize].into())
    }
}

/// A run's value of each metric, in the order of [`METRICS`]; NaN where it has none.
/// The same may follow for each of some partitions, and then a few values for each of some users and accounts.
#[derive(Clone, Debug, Default)]
pub struct Figures(pub Box<[f64]>);

impl Figures {
    /// Works out every metric.
    pub fn of(run: &Metrics) -> Figures {
        Figures(METRICS.iter().map(|metric| metric.of(run).unwrap_or(f64::NAN)).collect())
    }

    /// The same, and then for each of `partitions` and of `owners` in turn.
    pub(crate) fn in_full(run: &Metrics, partitions: &[String], owners: &[Owner]) -> Figures {
        let of = |name: &String| run.partitions.iter().find(|(own, _)| own == name).map(|(_, metrics)| metrics);
        let parts = std::iter::once(Some(run)).chain(partitions.iter().map(of));
        let of_parts = parts.flat_map(|part| METRICS.iter().map(move |metric| metric.of(part?)));
        let of_owners =
            owners.iter().flat_map(|owner| run.services.get(owner).map(Service::values).unwrap_or_default());
        Figures(of_parts.chain(of_owners).map(|value| value.unwrap_or(f64::NAN)).collect())
    }

    /// The value in one of [`Service::COLUMNS`] of the owner at `place`, among so many `owners`.
    pub(crate) fn of_owner(&self, place: usize, owners: usize, column: usize) -> Option<f64> {
        self.get(self.0.len().checked_sub((owners - place) * Service::COLUMNS.len())? + column)
    }

    /// Those of the partition at `place` among the ones that follow.
    pub(crate) fn of_partition(&self, place: usize) -> Figures {
        Figures(self.0.chunks(METRICS.len()).nth(1 + place).unwrap_or_default().into())
    }

    /// For a run that was not made.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, position: usize) -> Option<f64> {
        self.0.get(position).copied().filter(|value| !value.is_nan())
    }
}
