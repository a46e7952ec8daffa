//! The keys that state limits on running jobs.

use super::entry::{Entry, Names};
use crate::error::Result;
use crate::model::site::{Limit, Resource, Scope};

/// A key's names, whose jobs count together, and what it counts. With no resource, its value lists them.
type LimitKey = (Names, Scope, Option<Resource>);

pub const OF_PARTITIONS: &[LimitKey] = &[(&["MaxNodes"], Scope::EachJob, Some(Resource::Nodes))];

pub const OF_QOS: &[LimitKey] = &[
    (&["GrpJobs"], Scope::All, Some(Resource::Jobs)),
    (&["GrpTRES"], Scope::All, None),
    (&["MaxJobsPerAccount", "MaxJobsPA"], Scope::EachAccount, Some(Resource::Jobs)),
    (&["MaxTRESPerAccount", "MaxTRESPA"], Scope::EachAccount, None),
    (&["MaxJobsPerUser", "MaxJobsPU", "MaxJobs"], Scope::EachUser, Some(Resource::Jobs)),
    (&["MaxTRESPerUser", "MaxTRESPU"], Scope::EachUser, None),
    (&["MaxTRESPerJob", "MaxTRES"], Scope::EachJob, None),
];

pub const OF_ASSOCIATIONS: &[LimitKey] = &[
    (&["GrpJobs"], Scope::All, Some(Resource::Jobs)),
    (&["GrpTRES"], Scope::All, None),
    (&["MaxJobs"], Scope::EachUser, Some(Resource::Jobs)),
    (&["MaxTRESPerJob", "MaxTRES"], Scope::EachJob, None),
];

/// A limit that a what-if sets holds even where the site `enforces` none.
pub fn read(entry: &Entry, keys: &[LimitKey], enforces: bool) -> Result<Vec<Limit>> {
    let mut limits = Vec::new();
    for &(names, scope, resource) in keys {
        let amounts = match resource {
            Some(resource) => Vec::from_iter(entry.count(names)?.map(|count| (resource, count.into()))),
            None => entry.amounts(names)?,
        };
        let is_what_if = entry.is_what_if(names);
        let limit = |(resource, most)| Limit { scope, resource, most, is_what_if };
        limits.extend(amounts.into_iter().map(limit).filter(|_| enforces || is_what_if));
    }
    Ok(limits)
}
