//! A site's settings as the rules that a replay follows. Every key that is read here can be set by a what-if.

use super::entry::{Entry, Names};
use super::{Description, limits};
use crate::error::Result;
use crate::model::Time;
use crate::model::site::{
    Association, Backfill, FairShareRule, Fate, PartitionRules, PreemptBy, Preemptible, PreemptionRules, PriorityRules,
    Qos, Scheduling, Site, SizeFactor, Unscaled, Weights,
};
use crate::text::{Parsed, same_name, units, word};

/// With nothing that depends on the platform's nodes or the log's jobs.
pub fn read(site: &Description) -> Result<Site> {
    let settings = &site.conf.settings;
    let usual = Preemptible {
        fate: settings.parse(&["PreemptMode"], fate)?.flatten(),
        grace: Time::ZERO,
        exempt: settings.minutes(&["PreemptExemptTime"])?.unwrap_or_default(),
    };
    let enforces = ["limits", "safe", "all"].iter().any(|word| settings.lists(&["AccountingStorageEnforce"], word));
    let partition =
        |entry: &Entry| Ok((entry.peek_text(&["PartitionName"]).into(), partition(entry, settings, usual)?));
    let qos = |entry: &Entry| Ok((entry.peek_text(&["Name"]).into(), qos(entry, usual, enforces)?));
    Ok(Site {
        scheduling: scheduling(settings)?,
        priority: priority(settings)?,
        preemption: preemption(settings)?,
        partitions: site.conf.partitions.iter().map(partition).collect::<Result<_>>()?,
        qos: site.qos.iter().map(qos).collect::<Result<_>>()?,
        associations: site.associations.iter().map(|entry| association(entry, enforces)).collect::<Result<_>>()?,
        ..Site::default()
    })
}

fn scheduling(settings: &Entry) -> Result<Scheduling> {
    let usual = Scheduling::default();
    let kind = settings.parse(&["SchedulerType"], |text| plugin(text, &["backfill", "builtin"]))?;
    let is_off =
        kind == Some("builtin") || settings.peek(&["bf_interval"]).is_some_and(|pair| pair.text.trim() == "-1");
    // A requeued job waits until its old credential has expired.
    let after_credential = settings.seconds(&["cred_expire"])?.map(|lifetime| lifetime + Time::SECOND);
    Ok(Scheduling {
        interval: interval(settings.seconds(&["sched_interval"])?, usual.interval),
        depth: settings.count(&["default_queue_depth"])?.unwrap_or(usual.depth),
        partition_depth: most(settings, &["partition_job_depth"])?,
        submit_delay: settings.seconds(&["batch_sched_delay"])?.unwrap_or(usual.submit_delay),
        backfill: Some(backfill(settings)?).filter(|_| !is_off),
        min_age_to_reserve: settings.seconds(&["bf_min_age_reserve"])?.unwrap_or_default(),
        min_priority_to_reserve: settings.count(&["bf_min_prio_reserve"])?.unwrap_or(0),
        requeue_delay: settings.seconds(&["requeue_delay"])?.or(after_credential).unwrap_or(usual.requeue_delay),
    })
}

fn backfill(settings: &Entry) -> Result<Backfill> {
    let usual = Backfill::default();
    Ok(Backfill {
        interval: interval(settings.seconds(&["bf_interval"])?, usual.interval),
        window: interval(settings.minutes(&["bf_window"])?, usual.window),
        resolution: interval(settings.seconds(&["bf_resolution"])?, usual.resolution),
        most_tried: settings.count(&["bf_max_job_test", "max_job_bf"])?.unwrap_or(usual.most_tried),
        most_of_user: most(settings, &["bf_max_job_user"])?,
        most_of_partition: most(settings, &["bf_max_job_part"])?,
        most_of_user_in_partition: most(settings, &["bf_max_job_user_part"])?,
        most_of_association: most(settings, &["bf_max_job_assoc"])?,
        most_started: most(settings, &["bf_max_job_start"])?,
        most_of_array: settings.count(&["bf_max_job_array_resv"])?.unwrap_or(usual.most_of_array),
    })
}

/// Slurm's clock has whole seconds.
fn interval(stated: Option<Time>, usual: Time) -> Time {
    stated.unwrap_or(usual).max(Time::SECOND)
}

/// A count for which 0 is no limit.
fn most(settings: &Entry, names: Names) -> Result<u32> {
    Ok(settings.count(names)?.filter(|&count| count > 0).unwrap_or(u32::MAX))
}

fn priority(settings: &Entry) -> Result<PriorityRules> {
    let usual = PriorityRules::default();
    let has_flag = |flag| settings.lists(&["PriorityFlags"], flag);
    let is_unscaled = |flag| has_flag(flag) || has_flag("NO_NORMAL_ALL");
    let favours_small = settings.flag(&["PriorityFavorSmall"])?;
    let dampening = settings.number(&["FairShareDampeningFactor"])?.unwrap_or(1.0).max(1.0);
    let is_depth_oblivious = has_flag("DEPTH_OBLIVIOUS");
    Ok(PriorityRules {
        weights: weights(settings)?,
        size: match favours_small {
            _ if has_flag("SMALL_RELATIVE_TO_TIME") => SizeFactor::RelativeToTime { favours_small },
            true => SizeFactor::FavourSmall,
            false => SizeFactor::FavourLarge,
        },
        fair_share: match has_flag("NO_FAIR_TREE") || is_depth_oblivious {
            true => FairShareRule::Classic { dampening, is_depth_oblivious },
            false => FairShareRule::FairTree,
        },
        half_life: settings.minutes(&["PriorityDecayHalfLife"])?.unwrap_or(usual.half_life),
        period: interval(settings.minutes(&["PriorityCalcPeriod"])?, usual.period),
        max_age: interval(settings.minutes(&["PriorityMaxAge"])?, usual.max_age),
        unscaled: Unscaled {
            association: is_unscaled("NO_NORMAL_ASSOC"),
            partition: is_unscaled("NO_NORMAL_PART"),
            qos: is_unscaled("NO_NORMAL_QOS"),
            resources: is_unscaled("NO_NORMAL_TRES"),
        },
        bills_dearest: has_flag("MAX_TRES"),
    })
}

fn weights(settings: &Entry) -> Result<Weights> {
    let weight = |names| Ok(settings.number(names)?.unwrap_or(0.0));
    let weights = Weights {
        age: weight(&["PriorityWeightAge"])?,
        association: weight(&["PriorityWeightAssoc"])?,
        fair_share: weight(&["PriorityWeightFairShare"])?,
        size: weight(&["PriorityWeightJobSize"])?,
        partition: weight(&["PriorityWeightPartition"])?,
        qos: weight(&["PriorityWeightQOS"])?,
        resources: settings.weights(&["PriorityWeightTRES"])?,
    };
    let is_basic = settings.parse(&["PriorityType"], |text| plugin(text, &["basic", "multifactor"]))? == Some("basic");
    // A what-if on a weight asks for the plugin that has weights.
    let sets_weight =
        settings.pairs().iter().any(|pair| pair.is_what_if && pair.key.to_lowercase().starts_with("priorityweight"));
    Ok(if is_basic && (settings.is_what_if(&["PriorityType"]) || !sets_weight) { Weights::default() } else { weights })
}

fn preemption(settings: &Entry) -> Result<PreemptionRules> {
    let by = match settings.parse(&["PreemptType"], |text| plugin(text, &["none", "partition_prio", "qos"]))? {
        _ if settings.peek_text(&["PreemptMode"]).eq_ignore_ascii_case("off") => None,
        Some("partition_prio") => Some(PreemptBy::PartitionTier),
        Some("qos") => Some(PreemptBy::Qos),
        _ => None,
    };
    Ok(PreemptionRules { by, takes_youngest_first: settings.flag(&["preempt_youngest_first", "youngest_first"])? })
}

/// One of `names`, with or without its family, as in `sched/backfill`.
fn plugin(text: &str, names: &[&'static str]) -> Parsed<&'static str> {
    word(text.rsplit('/').next().unwrap_or_default(), names)
}

/// `None` for a mode that never ends a job.
fn fate(modes: &str) -> Parsed<Option<Fate>> {
    let known = ["OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY", "CLUSTER"];
    let modes = modes.split(',').map(|mode| word(mode, &known)).collect::<Parsed<Vec<_>>>()?;
    Ok(modes.iter().find_map(|&mode| match mode {
        "CANCEL" => Some(Fate::Cancel),
        "REQUEUE" => Some(Fate::Requeue),
        _ => None,
    }))
}

/// What `entry` says of it, or else the `usual`.
fn preemptible(entry: &Entry, usual: Preemptible) -> Result<Preemptible> {
    let own = entry.parse(&["PreemptMode"], fate)?.filter(|_| !entry.lists(&["PreemptMode"], "cluster"));
    Ok(Preemptible {
        fate: own.unwrap_or(usual.fate),
        grace: entry.seconds(&["GraceTime"])?.unwrap_or_default(),
        exempt: entry.minutes(&["PreemptExemptTime"])?.unwrap_or(usual.exempt),
    })
}

fn partition(entry: &Entry, settings: &Entry, usual: Preemptible) -> Result<PartitionRules> {
    Ok(PartitionRules {
        is_default: entry.flag(&["Default"])?,
        // The older `Priority` sets both.
        tier: entry.count(&["PriorityTier", "Priority"])?.unwrap_or(1),
        priority: entry.count(&["PriorityJobFactor", "Priority"])?.unwrap_or(1),
        preemptible: preemptible(entry, usual)?,
        qos: Some(entry.text(&["QOS"]).to_owned()).filter(|name| !name.is_empty()),
        billing: entry.weights(&["TRESBillingWeights"])?,
        takes_least_loaded_nodes: entry.flag(&["LLN"])? || settings.lists(&["SelectTypeParameters"], "CR_LLN"),
        limits: limits::read(entry, limits::OF_PARTITIONS, true)?,
    })
}

fn qos(entry: &Entry, usual: Preemptible, enforces_limits: bool) -> Result<Qos> {
    Ok(Qos {
        priority: entry.count(&["Priority"])?.unwrap_or(0),
        usage_factor: entry.number(&["UsageFactor"])?.unwrap_or(1.0),
        preempts: entry.text(&["Preempt"]).split_terminator(',').map(|name| name.trim().into()).collect(),
        preemptible: preemptible(entry, usual)?,
        limits: limits::read(entry, limits::OF_QOS, enforces_limits)?,
        overrides_partition: entry.lists(&["Flags"], "OverPartQOS"),
        reserves: !entry.lists(&["Flags"], "NoReserve"),
    })
}

fn association(entry: &Entry, enforces_limits: bool) -> Result<Association> {
    /// What older versions print for `parent`.
    const PARENT: u32 = 0x7fff_ffff;
    const SHARES: Names = &["FairShare", "Share", "Shares"];
    let goes_by_parent =
        same_name(entry.peek_text(SHARES), "parent") || units::number(entry.peek_text(SHARES)) == f64::from(PARENT);
    Ok(Association {
        account: entry.peek_text(&["Account"]).into(),
        user: entry.peek_text(&["User"]).into(),
        partition: entry.peek_text(&["Partition"]).into(),
        parent: entry.peek_text(super::PARENT).into(),
        shares: if goes_by_parent {
            entry.parse(SHARES, |_| Ok(None))?.flatten()
        } else {
            entry.count(SHARES)?.or(Some(1))
        },
        priority: entry.count(&["Priority"])?.unwrap_or(0),
        limits: limits::read(entry, limits::OF_ASSOCIATIONS, enforces_limits)?,
    })
}
