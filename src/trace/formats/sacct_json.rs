//! Slurm's `sacct --json`. Its times are Unix time, with 0 for one that has not come.

use super::accounting::{self, Wanted};
use super::attempts::{Ending, Record};
use super::slurm_resources::MEBIBYTE;
use super::{Evidence, Format, has_key, sacct};
use crate::error::{Error, Result};
use crate::model::Request;
use crate::trace::native::jobs::{JobTables, Logged};
use crate::trace::{Account, Source};
use serde::Deserialize;

pub const FORMAT: Format<JobTables> = Format {
    name: "sacct-json",
    evidence: Evidence::Names,
    recognises,
    read: |source| accounting::read_one(source, scan),
};

fn recognises(head: &str) -> bool {
    let is_empty_export = has_key(head, "meta") && has_key(head, "errors") && !has_key(head, "job_id");
    has_key(head, "jobs") && (has_key(head, "submission") || has_key(head, "allocation_nodes") || is_empty_export)
}

#[derive(Deserialize)]
struct Export {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    job_id: u64,
    cluster: Option<String>,
    partition: Option<String>,
    nodes: Option<String>,
    constraints: Option<String>,
    user: Option<String>,
    account: Option<String>,
    qos: Option<String>,
    #[serde(default)]
    allocation_nodes: Number,
    #[serde(default)]
    priority: Number,
    #[serde(default)]
    array: Array,
    #[serde(default)]
    reservation: Reservation,
    state: State,
    time: Times,
    tres: Resources,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Array {
    job_id: u64,
    task_id: Number,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Reservation {
    /// Early versions write a meaningless number here.
    name: serde_json::Value,
}

#[derive(Deserialize)]
struct State {
    current: Words,
}

/// Later versions list the state and its flags.
#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Times {
    submission: Number,
    eligible: Number,
    start: Number,
    end: Number,
    elapsed: Number,
    suspended: Number,
    /// In minutes.
    limit: Number,
}

#[derive(Deserialize)]
struct Resources {
    #[serde(default)]
    allocated: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    #[serde(default)]
    count: Number,
}

/// Later versions wrap a number that may be unset or infinite.
#[derive(Deserialize, Default, Clone, Copy)]
#[serde(untagged)]
enum Number {
    Plain(f64),
    Wrapped {
        set: bool,
        infinite: bool,
        number: f64,
    },
    #[default]
    Null,
}

impl Number {
    /// Slurm's `NO_VAL`, which like `INFINITE` above it stands for no figure.
    const UNSET: f64 = 0xffff_fffe_u32 as f64;

    fn value(self) -> f64 {
        match self {
            Number::Plain(number) | Number::Wrapped { set: true, infinite: false, number }
                if number < Number::UNSET =>
            {
                number
            }
            _ => f64::NAN,
        }
    }

    fn time(self) -> f64 {
        Some(self.value()).filter(|&time| time > 0.0).unwrap_or(f64::NAN)
    }
}

pub fn scan(source: &Source, wanted: Wanted, each: &mut dyn FnMut(Record)) -> Result<Account> {
    let Export { jobs } = serde_json::from_str(&source.text()).map_err(|cause| {
        Error::new(format!("is not the whole output of sacct --json: {cause}"), sacct::COMMAND)
            .at(&source.path, cause.line())
    })?;
    let account = Account { records: jobs.len(), ..Account::of("sacct") };
    jobs.into_iter().filter(|job| wanted(&job.id())).map(Job::record).for_each(each);
    Ok(account)
}

impl Job {
    /// As sacct's tables write it.
    fn id(&self) -> String {
        match (self.array.job_id, self.array.task_id.value()) {
            (array @ 1.., task) if task >= 0.0 => format!("{array}_{task}"),
            _ => self.job_id.to_string(),
        }
    }

    fn record(self) -> Record {
        let time = &self.time;
        let queued = time.submission.time();
        let start = time.start.time();
        let end = time.end.time();
        let submit = time.eligible.time().max(queued);
        let suspended = time.suspended.value().max(0.0);
        let runtime = Some(time.elapsed.value()).filter(|secs| !secs.is_nan()).unwrap_or(end - start - suspended);
        let allocated = |kind| self.tres.allocated.iter().find(|resource| resource.kind == kind);
        let count = |kind| allocated(kind).map_or(f64::NAN, |resource| resource.count.value());
        let (ending, lost_a_node) = sacct::ending(self.state.current.decisive());
        let job = Logged {
            nodes: self.allocation_nodes.value().max(count("node")),
            estimate: time.limit.value() * 60.0,
            request: Request {
                gpus: self.tres.gpus() as u32,
                memory: (count("mem") * MEBIBYTE) as u64,
                constraint: self.constraints.clone().unwrap_or_default(),
                exclusive: false,
                partition: self.partition.clone().unwrap_or_default(),
                user: self.user.clone().unwrap_or_default(),
                account: self.account.clone().unwrap_or_default(),
                qos: self.qos.clone().unwrap_or_default(),
                reservation: self.reservation.name.as_str().unwrap_or_default().into(),
            },
            priority: self.priority.value(),
            wait: start - submit,
            held: ((end - start - runtime).abs() > 1.0).then_some(0.0),
            node_list: self.nodes.clone().filter(|list| list != "None assigned").unwrap_or_default(),
            ..Logged::new(0, &self.id(), submit, runtime, count("cpu"))
        };
        let ending = if end.is_nan() { Ending::Unfinished } else { ending };
        Record {
            job,
            cluster: self.cluster.unwrap_or_default(),
            queued,
            start,
            end,
            suspended,
            ending,
            lost_a_node,
            free_text: None,
        }
    }
}

impl Resources {
    /// There may be only those of each type, as `gpu:a100`.
    fn gpus(&self) -> f64 {
        let generic = self.allocated.iter().filter(|resource| resource.kind == "gres");
        let counts = generic.filter_map(|resource| Some((resource.name.as_deref()?, resource.count.value())));
        let of_types = counts.clone().filter(|(name, _)| name.starts_with("gpu:")).map(|(_, count)| count);
        counts.clone().find(|&(name, _)| name == "gpu").map_or_else(|| of_types.sum(), |(_, count)| count)
    }
}

impl Words {
    /// The flags for a requeue and a resize stand beside a base state that says less.
    fn decisive(&self) -> &str {
        match self {
            Words::One(word) => word,
            Words::Several(words) => {
                let flag = words.iter().find(|word| ["NODE_FAIL", "REQUEUED", "RESIZING"].contains(&word.as_str()));
                flag.or(words.first()).map_or("", String::as_str)
            }
        }
    }
}
