//! Each partition's jobs on their own: what is best for one may not be for another.

use super::summary::{Row, summarise_by};
use crate::experiment::Plan;
use crate::model::{Figures, Metric, Scope};

pub struct Partition {
    /// Empty for the jobs that name none.
    pub name: String,
    pub rank_by: &'static Metric,
    /// As for the whole plan.
    pub runs: Vec<Figures>,
    pub summary: Vec<Row>,
}

impl Partition {
    /// From runs whose figures have those of the plan's partitions after their own.
    pub fn all(plan: &Plan, runs: &[Figures]) -> Vec<Partition> {
        let partition = |(place, name): (usize, String)| {
            let runs: Vec<_> = runs.iter().map(|run| run.of_partition(place)).collect();
            let uses_gpus = plan.settings.iter().any(|setting| setting.partitions.get(&name) == Some(&true));
            let rank_by = match plan.rank_by {
                metric if [Metric::WASTE.name, Metric::GPU_WASTE.name].contains(&metric.name) => {
                    if uses_gpus {
                        &Metric::GPU_WASTE
                    } else {
                        &Metric::WASTE
                    }
                }
                metric if Partition::has(metric) => metric,
                _ => &Metric::TURNAROUND,
            };
            Partition { summary: summarise_by(rank_by, plan, &runs), name, rank_by, runs }
        };
        plan.partitions().into_iter().enumerate().map(partition).collect()
    }

    /// Whether `metric` is about jobs and what they held, and so can be told apart by partition.
    pub fn has(metric: &Metric) -> bool {
        const STARTS: &[&str] = &[
            "jobs_",
            "turnaround_",
            "wait_",
            "slowdown_",
            "resource_usage_",
            "waste_",
            "goodput",
            "ettr",
            "useful_",
            "lost_",
            "checkpoint_",
            "restart_",
            "transfer_",
            "redundant_",
            "preempted_",
            "interruptions",
        ];
        !matches!(metric.scope, Scope::Power | Scope::Prices)
            && STARTS.iter().any(|start| metric.name.starts_with(start))
    }
}
