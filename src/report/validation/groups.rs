//! The jobs by partition, width and user.

use super::Validation;
use crate::model::{JobId, Request};
use crate::text::{counted, grouped};
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub struct Grouping {
    /// What the jobs of each group share: `partition`.
    pub by: &'static str,
    pub groups: Vec<Group>,
}

pub struct Group {
    pub name: String,
    pub jobs: Vec<JobId>,
}

impl Validation<'_> {
    /// Without those that the log says nothing of.
    pub(super) fn groupings(&self) -> Vec<Grouping> {
        let partitions = self.by_name("partition", |request| &request.partition);
        let all = [partitions, self.by_width(), self.by_name("user", |request| &request.user)];
        all.into_iter().filter(|grouping| !grouping.groups.is_empty()).collect()
    }

    /// Those with the most jobs first.
    pub(super) fn by_name(&self, by: &'static str, name: fn(&Request) -> &String) -> Grouping {
        let mut members = BTreeMap::<&str, Vec<JobId>>::new();
        for &job in &self.jobs {
            if let Some(name) = self.workload.request(job).map(|request| name(request)).filter(|name| !name.is_empty())
            {
                members.entry(name).or_default().push(job);
            }
        }
        let mut groups: Vec<_> = members.into_iter().map(|(name, jobs)| Group { name: name.into(), jobs }).collect();
        groups.sort_by_key(|group| Reverse(group.jobs.len()));
        Grouping { by, groups }
    }

    /// Up to 1 core, 4, 16 and so on.
    fn by_width(&self) -> Grouping {
        let mut members = BTreeMap::<u64, Vec<JobId>>::new();
        for &job in &self.jobs {
            let doublings = u64::from(self.workload.job(job).cores).next_power_of_two().ilog2();
            members.entry(1 << doublings.next_multiple_of(2)).or_default().push(job);
        }
        let name = |most: u64| match most {
            1 => counted(most, "core"),
            _ => format!("{} to {}", grouped(most / 4 + 1), counted(most, "core")),
        };
        Grouping {
            by: "width",
            groups: members.into_iter().map(|(most, jobs)| Group { name: name(most), jobs }).collect(),
        }
    }
}
