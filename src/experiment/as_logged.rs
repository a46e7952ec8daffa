//! What did happen: the replay that can be set beside a log's own record.

use super::document::{Node, Value};
use super::{Cell, Plan, Setting};
use crate::model::{Platform, Time};
use crate::policy::scheduler::SLURM;
use crate::scenario::{Load, Outages};
use crate::trace::JobsFile;

/// The keys of each section that tell what a real site and its logs were, and ask no what-if.
const FACTS: [(&str, &[&str]); 3] = [
    ("workload", &["file", "files", "format", "columns", "timezone", "partition", "from", "to", "first", "requeued"]),
    ("platform", &["file", "format", "columns", "gpus", "memory"]),
    ("failures", &["file", "files", "format", "columns", "timezone", "system", "nodes", "from", "to"]),
];

/// Means over the jobs whose waits a log records.
#[derive(Clone, Copy)]
pub struct Recorded {
    pub wait: Time,
    pub run_time: Time,
}

impl Recorded {
    pub fn of(log: &JobsFile, platform: &Platform) -> Option<Recorded> {
        let jobs = log.workload.ids().skip(platform.already_running());
        let times = jobs.filter_map(|job| Some([log.record(job)?.wait?, log.workload.job(job).runtime]));
        let (count, [wait, run_time]) = times.fold((0.0, [0.0; 2]), |(count, [waits, run_times]), [wait, run_time]| {
            (count + 1.0, [waits + wait.secs(), run_times + run_time.secs()])
        });
        let mean = |sum: f64| Time::from_secs(sum / count);
        (count > 0.0).then(|| Recorded { wait: mean(wait), run_time: mean(run_time) })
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
        let are_jobs_real = jobs.jitter == 0.0 && jobs.estimate_factor.is_none() && !jobs.kills_overruns;
        let are_failures_real = self.world.outages.iter().all(|source| matches!(source, Outages::Recorded(_)))
            && ["failures.kind", "failures.reason", "failures.except"].iter().all(|key| self.value(key).is_none())
            && self.value("failures.rate_scale").and_then(Cell::number).is_none_or(|scale| scale == 1.0);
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
