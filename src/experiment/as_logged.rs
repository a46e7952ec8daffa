//! What did happen: the replay that can be set beside a log's own record.

use super::document::{Node, Value};
use super::{Cell, Plan, Setting};
use crate::model::{Platform, Time, Trial};
use crate::policy::scheduler::SLURM;
use crate::scenario::{Load, Outages};
use crate::trace::JobsFile;

/// The keys of each section that tell what a real site and its logs were, and ask no what-if.
const FACTS: [(&str, &[&str]); 3] = [
    ("workload", &["file", "files", "format", "columns", "timezone", "partition", "from", "to", "first", "requeued"]),
    ("platform", &["file", "format", "columns", "gpus", "memory"]),
    ("failures", &["file", "files", "format", "columns", "timezone", "system", "nodes", "from", "to"]),
];
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// Means over the jobs whose waits a log records.
#[derive(Clone)]
pub struct Recorded {
    pub wait: Time,
    pub run_time: Time,
    /// By the partitions that jobs name: their share of the jobs, and their mean wait.
    pub partitions: Arc<BTreeMap<String, (f64, Time)>>,
}

impl Recorded {
    pub fn of(log: &JobsFile, platform: &Platform) -> Option<Recorded> {
        let mut run_times = 0.0;
        // Jobs that ask for the same share one request.
        let mut names = HashMap::new();
        let mut tallies = BTreeMap::<String, (f64, f64)>::new();
        for job in log.workload.ids().skip(platform.already_running()) {
            let Some(wait) = log.record(job).and_then(|record| record.wait) else { continue };
            let request = log.workload.request(job);
            let name = || request.map(|request| request.partitions_on(platform)).unwrap_or_default();
            let name = names.entry(request.map(Arc::as_ptr)).or_insert_with(name);
            let (count, waits) = tallies.entry(name.clone()).or_default();
            *count += 1.0;
            *waits += wait.secs();
            run_times += log.workload.job(job).runtime.secs();
        }
        let all: f64 = tallies.values().map(|&(count, _)| count).sum();
        let waits: f64 = tallies.values().map(|&(_, waits)| waits).sum();
        let partition = |(name, (count, waits))| (name, (count / all, Time::from_secs(waits / count)));
        (all > 0.0).then(|| Recorded {
            wait: Time::from_secs(waits / all),
            run_time: Time::from_secs(run_times / all),
            partitions: Arc::new(tallies.into_iter().map(partition).collect()),
        })
    }
}

impl Setting {
    /// Whether it has a log's jobs, submitted when the log says, and the log records their waits.
    pub(crate) fn has_record(&self) -> bool {
        self.recorded.is_some() && self.world.jobs.is_as_logged()
    }

    /// Whether it is a real site with no what-if.
    fn is_site_as_logged(&self) -> bool {
        let jobs = &self.world.jobs;
        let are_jobs_real =
            jobs.jitter_in(Trial::default()) == 0.0 && jobs.estimate_factor.is_none() && !jobs.kills_overruns;
        let are_failures_real = self.world.outages.iter().all(|source| matches!(source, Outages::Recorded(_)))
            && ["failures.kind", "failures.reason", "failures.except"].iter().all(|key| self.value(key).is_none())
            && ["failures.rate_scale", "failures.repair_scale"]
                .iter()
                .all(|key| self.value(key).and_then(Cell::number).is_none_or(|scale| scale == 1.0));
        self.world.platform.site.as_ref().is_some_and(|site| site.is_real)
            && self.has_record()
            && are_jobs_real
            && are_failures_real
            && matches!(self.world.load, Load::None)
    }
}

impl Plan {
    /// The combinations whose trial 0 may be set beside the record. At a real site, that is the first with its own rules.
    pub(crate) fn witnesses(&self) -> Vec<usize> {
        let real = (0..self.combinations.len()).filter(|&index| !self.combination(index).1.is_bound());
        if !self.is_of_real_site() {
            return real.filter(|&index| self.combination(index).0.has_record()).collect();
        }
        let is_twin = |&index: &usize| {
            let (setting, policies) = self.combination(index);
            setting.is_site_as_logged() && policies.scheduler.name() == SLURM
        };
        real.filter(is_twin).take(1).collect()
    }

    /// Whether a further run is needed to see how well the replay matches the site.
    pub(super) fn lacks_witness(&self) -> bool {
        self.is_of_real_site()
            && self.settings.iter().any(|setting| setting.recorded.is_some())
            && self.witnesses().is_empty()
    }

    fn is_of_real_site(&self) -> bool {
        let sites = self.settings.iter().filter_map(|setting| setting.world.platform.site.as_ref());
        sites.into_iter().any(|site| site.real_nodes.is_some())
    }
}

impl Node {
    /// This experiment's site with no what-if, and the first item of each list.
    pub(super) fn without_what_ifs(&self) -> Node {
        let table = |entries| Node { line: self.line, swept: false, value: Value::Table(entries) };
        let mut sections: Vec<_> = self.entries().iter().filter(|(key, _)| key == "site").cloned().collect();
        for (name, facts) in FACTS {
            let first = self.section(name).variants().swap_remove(0);
            let has_no_log = name == "failures" && first.get("file").or(first.get("files")).is_none();
            let kept = first.entries().iter().filter(|(key, _)| facts.contains(&key.as_str()) && !has_no_log);
            sections.push((name.into(), table(kept.cloned().collect())));
        }
        table(sections)
    }
}
