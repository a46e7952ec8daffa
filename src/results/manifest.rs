//! `manifest.json`: what was run, on what, and what it wrote.

use super::brief::Brief;
use super::finished::Detail;
use super::statistics::Chance;
use super::{Format, Output, Swept};
use crate::error::{Error, Result};
use crate::experiment::tuning::Record;
use crate::experiment::{Combination, EarlyStopping, Input, Plan, Setting, Topic, relative};
use crate::policy::Policies;
use crate::scenario::LogBlocks;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const NAME: &str = "manifest.json";

/// Raised, with a migration, whenever a stored folder would no longer open.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Manifest {
    format_version: u32,
    /// The version of the program.
    pub gridreplay: String,
    #[serde(flatten)]
    pub recipe: Recipe,
    #[serde(flatten)]
    pub plan: Outline,
    pub resumed_runs: usize,
    pub verdict: Vec<String>,
    /// `None` before 0.2.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
    /// That of `tune`, as its `--json` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Value>,
    /// Whether the folder has a report.
    pub report: bool,
    /// The hash of each file that was written.
    pub outputs: BTreeMap<String, String>,
    /// Keys that a user added, which must outlast a rewrite.
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// All that it takes to make the same tables again.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Recipe {
    pub experiment: StoredExperiment,
    pub seed: u64,
    pub trials: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub current: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_early: Option<EarlyStopping>,
    /// The search whose finalists these are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Record>,
    pub detail: Detail,
    pub formats: Vec<Format>,
    pub inputs: Vec<StoredInput>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct StoredExperiment {
    pub name: String,
    /// The way to it from the result folder.
    pub folder: PathBuf,
    pub text: String,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct StoredInput {
    /// The way to it from the experiment's folder.
    pub path: PathBuf,
    pub blake3: String,
    format: String,
    records: usize,
    skipped: BTreeMap<String, usize>,
}

/// What the experiment expanded into, so that the tables can be understood without its inputs.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Outline {
    runs: usize,
    pub rank_by: String,
    /// Each one's values, by key.
    pub settings: Vec<Map<String, Value>>,
    /// Each combination's policy, by axis.
    pub policies: Vec<BTreeMap<String, String>>,
    pub skipped: Vec<Skipped>,
    /// Both by setting, and empty before 0.2.0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chance: Vec<Chance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log_blocks: Vec<Option<LogBlocks>>,
    pub swept: Vec<Swept>,
    /// Each is a topic and a line.
    pub notes: Vec<[String; 2]>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Skipped {
    pub setting: usize,
    pub policies: usize,
    reason: String,
}

impl Manifest {
    /// Of a sweep that has yet to run.
    pub fn new(plan: &Plan, output: &Output) -> Manifest {
        Manifest {
            format_version: FORMAT_VERSION,
            gridreplay: env!("CARGO_PKG_VERSION").into(),
            recipe: Recipe::of(plan, output),
            plan: Outline::of(plan),
            resumed_runs: 0,
            verdict: Vec::new(),
            brief: None,
            answer: None,
            report: output.report,
            outputs: BTreeMap::new(),
            others: Map::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Manifest> {
        let damaged = |cause| {
            Error::new(format!("is not a whole manifest: {cause}"), "restore it, or run the experiment again")
                .within(path)
        };
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
        let value: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value["format_version"].as_u64() > Some(FORMAT_VERSION.into()) {
            return Err(Error::new("was written by a later gridreplay", "upgrade gridreplay").within(path));
        }
        serde_json::from_value(value).map_err(damaged)
    }

    /// With its keys in alphabetical order.
    pub fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// The version that wrote it, if that is older than this program.
    pub fn earlier_release(&self) -> Option<&str> {
        let numbers = |version: &str| version.split('.').map(|part| part.parse::<u32>().ok()).collect::<Vec<_>>();
        (numbers(&self.gridreplay) < numbers(env!("CARGO_PKG_VERSION"))).then_some(&self.gridreplay)
    }
}

impl Recipe {
    fn of(plan: &Plan, output: &Output) -> Recipe {
        let experiment = &plan.experiment;
        let input = |input: &Input| StoredInput {
            path: relative(&input.path, &experiment.folder).into(),
            blake3: input.hash.clone(),
            format: input.account.format.into(),
            records: input.account.records,
            skipped: input.account.skipped.iter().map(|(why, &count)| (why.to_string(), count)).collect(),
        };
        Recipe {
            experiment: StoredExperiment {
                name: experiment.name.clone(),
                folder: relative(&experiment.folder, &output.folder).into(),
                text: experiment.text.clone(),
            },
            seed: plan.seed,
            trials: plan.trials,
            current: plan.current.clone(),
            stop_early: plan.stopping,
            search: plan.tuning.as_ref().map(|tuning| tuning.record.clone()),
            detail: output.detail,
            formats: output.formats.clone(),
            inputs: plan.inputs.iter().map(input).collect(),
        }
    }
}

impl Outline {
    fn of(plan: &Plan) -> Outline {
        let policies =
            |policies: &Policies| Policies::AXES.map(String::from).into_iter().zip(policies.in_full()).collect();
        let skipped = |&(Combination { setting, policies }, ref reason): &(Combination, String)| Skipped {
            setting,
            policies,
            reason: reason.clone(),
        };
        let note = |(topic, line): (Topic, &str)| {
            // These two have keys of their own, however they were chosen.
            let has_own_key = line.starts_with("seed = ") || line.starts_with("trials = ");
            (!has_own_key).then(|| [format!("{topic:?}"), line.into()])
        };
        Outline {
            runs: plan.runs(),
            rank_by: plan.rank_by.name.into(),
            settings: plan.settings.iter().map(setting).collect(),
            policies: plan.policies.iter().map(policies).collect(),
            skipped: plan.skipped.iter().chain(&no_finalists(plan)).map(skipped).collect(),
            chance: plan.settings.iter().map(|setting| Chance::of(setting, &plan.policies)).collect(),
            log_blocks: plan.settings.iter().map(|setting| setting.world.log_blocks()).collect(),
            swept: Swept::all(plan),
            notes: plan.notes.lines().into_iter().filter_map(note).collect(),
        }
    }
}

/// A search's finalists are only some of the pairs of their settings and policies. These are the others.
fn no_finalists(plan: &Plan) -> Vec<(Combination, String)> {
    let settings = plan.tuning.iter().flat_map(|_| 0..plan.settings.len());
    let pairs =
        settings.flat_map(|setting| (0..plan.policies.len()).map(move |policies| Combination { setting, policies }));
    pairs.filter(|pair| !plan.combinations.contains(pair)).map(|pair| (pair, "it is no finalist".into())).collect()
}

fn setting(setting: &Setting) -> Map<String, Value> {
    let mut values: Map<_, _> =
        setting.values.iter().map(|resolved| (resolved.key.clone(), resolved.value.to_json())).collect();
    let world = &setting.world;
    values.insert("platform.nodes".into(), json!(world.platform.node_count()));
    values.insert("platform.total_cores".into(), json!(world.platform.core_count()));
    values.insert("checkpointing.mtbf".into(), json!(world.checkpointing.mtbf.map(|mtbf| mtbf.secs())));
    values
}

/// The files that an earlier run wrote in `folder`, its manifest last.
pub fn files(folder: &Path) -> Vec<String> {
    #[derive(Deserialize)]
    struct Earlier {
        #[serde(rename = "gridreplay")]
        _version: String,
        outputs: BTreeMap<String, String>,
    }
    let earlier =
        std::fs::read(folder.join(NAME)).ok().and_then(|bytes| serde_json::from_slice::<Earlier>(&bytes).ok());
    earlier.map_or_else(Vec::new, |earlier| {
        earlier.outputs.into_keys().filter(|name| is_plain(name)).chain([NAME.into()]).collect()
    })
}

/// Whether `name` stays inside the folder.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_)))
}

/// Whether two manifests describe the same results, however often their sweeps were resumed.
pub fn agree(a: &Path, b: &Path) -> bool {
    let read = |path: &Path| Manifest::read(path).ok().map(|manifest| Manifest { resumed_runs: 0, ..manifest });
    read(a) == read(b)
}
