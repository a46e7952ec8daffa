//! The settings of a site that would matter to its waits, and that a replay does not follow.

use super::Description;
use super::entry::{Entry, resource};

/// A key, and the words of its value that count. With none, any value but zero does.
type Rule = (&'static str, &'static [&'static str]);

const OF_SETTINGS: &[Rule] = &[
    ("PreemptMode", &["suspend", "gang", "within"]),
    ("TopologyPlugin", &["tree", "torus", "block", "hypercube"]),
    ("PriorityUsageResetPeriod", &[]),
    ("PriorityFlags", &["accrue_always", "incr_only"]),
    ("PrioritySiteFactorPlugin", &[]),
    ("Licenses", &[]),
    ("CompleteWait", &[]),
    ("SuspendProgram", &[]),
    ("MCSPlugin", &["user", "group", "account", "label"]),
    ("FederationParameters", &[]),
    ("assoc_limit_stop", &[]),
    ("pack_serial_at_end", &[]),
    ("bf_busy_nodes", &[]),
    ("bf_job_part_count_reserve", &[]),
    ("bf_one_resv_per_job", &[]),
    ("bf_running_job_reserve", &[]),
    ("bf_window_linear", &[]),
    ("sched_max_job_start", &[]),
    ("preempt_strict_order", &[]),
    ("defer", &[]),
    ("defer_batch", &[]),
];

const OF_PARTITIONS: &[Rule] = &[
    ("OverSubscribe", &["force", "yes"]),
    ("Shared", &["force", "yes"]),
    ("PreemptMode", &["suspend"]),
    ("ExclusiveUser", &["yes"]),
    ("MaxCPUsPerNode", &[]),
];

/// Of QOS and associations.
const OF_ACCOUNTING: &[Rule] = &[
    ("GrpTRESMins", &[]),
    ("GrpTRESRunMins", &[]),
    ("GrpWall", &[]),
    ("GrpJobsAccrue", &[]),
    ("MaxJobsAccrue", &[]),
    ("MaxJobsAccruePU", &[]),
    ("MaxJobsAccruePA", &[]),
    ("MaxTRESRunMinsPU", &[]),
    ("MaxTRESRunMinsPA", &[]),
    ("MinPrioThres", &[]),
    ("PreemptMode", &["suspend", "within"]),
];

/// The keys that list trackable resources, some of which a replay may not know.
const LISTS: [&str; 6] = ["PriorityWeightTRES", "TRESBillingWeights", "GrpTRES", "MaxTRESPU", "MaxTRESPA", "MaxTRES"];

/// Each as `Key=value`, once for each key, with where it first stands.
pub fn list(site: &Description) -> Vec<String> {
    let of_partitions = site.conf.partitions.iter().map(|entry| (entry, OF_PARTITIONS, "partition", "PartitionName"));
    let of_qos = site.qos.iter().map(|entry| (entry, OF_ACCOUNTING, "QOS", "Name"));
    let of_accounts = site.associations.iter().map(|entry| (entry, OF_ACCOUNTING, "account", "Account"));
    let mut keys = Vec::new();
    let mut lines = Vec::new();
    for (entry, rules, kind, name) in
        [(&site.conf.settings, OF_SETTINGS, "", "")].into_iter().chain(of_partitions).chain(of_qos).chain(of_accounts)
    {
        for (key, value) in found(entry, rules) {
            if !keys.contains(&key) {
                keys.push(key);
                let owner =
                    if kind.is_empty() { String::new() } else { format!(" ({kind} {})", entry.peek_text(&[name])) };
                lines.push(format!("{key}={value}{owner}"));
            }
        }
    }
    if matches!(site.conf.settings.peek_text(&["JobRequeue"]), "0") {
        lines.push("JobRequeue=0 (a job that a failure ends is taken to be submitted again)".into());
    }
    lines
}

fn found<'a>(entry: &'a Entry, rules: &[Rule]) -> Vec<(&'static str, &'a str)> {
    let by_rule = |&(key, words): &Rule| {
        let value = entry.peek_text(&[key]);
        let is_zero = value.split(' ').next().is_none_or(|number| number.chars().all(|c| "0:-".contains(c)));
        let counts =
            if words.is_empty() { !is_zero } else { words.iter().any(|word| value.to_lowercase().contains(word)) };
        counts.then_some((key, value))
    };
    let unknown_item = |key| {
        let is_unknown = |item: &&str| item.split_once('=').is_some_and(|(name, _)| resource(name).is_none());
        entry.peek_text(&[key]).split(',').find(is_unknown).map(|item| (key, item))
    };
    rules.iter().filter_map(by_rule).chain(LISTS.into_iter().filter_map(unknown_item)).collect()
}
