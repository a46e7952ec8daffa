//! `manifest.json`: what was run, on what, and what it wrote.

use super::Output;
use super::statistics::Chance;
use crate::experiment::{Cell, Combination, Input, Plan, Setting, relative};
use crate::policy::Policies;
use crate::text::Named;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::Path;

pub const NAME: &str = "manifest.json";

/// Raised, with a migration, whenever a stored folder would no longer open.
pub const FORMAT_VERSION: u32 = 1;

/// Whether `version` is older than this program's.
pub fn is_earlier(version: &str) -> bool {
    let numbers = |version: &str| version.split('.').map(|part| part.parse::<u32>().ok()).collect::<Vec<_>>();
    numbers(version) < numbers(env!("CARGO_PKG_VERSION"))
}

/// With no `outputs` yet.
pub fn new(plan: &Plan, output: &Output, resumed: usize, verdict: &[String]) -> Value {
    let experiment = &plan.experiment;
    let input = |input: &Input| {
        json!({
            "path": relative(&input.path, &experiment.folder),
            "blake3": input.hash,
            "format": input.account.format,
            "records": input.account.records,
            "skipped": input.account.skipped,
        })
    };
    let policies = |policies: &Policies| Policies::AXES.into_iter().zip(policies.in_full()).collect::<BTreeMap<_, _>>();
    let skipped = |(Combination { setting, policies }, reason): &(Combination, String)| json!({ "setting": setting, "policies": policies, "reason": reason });
    // These two have keys of their own, however they were chosen.
    let is_note = |(_, line): &&(_, &str)| !line.starts_with("seed = ") && !line.starts_with("trials = ");
    let swept = |key: &str| {
        let labels: Vec<_> =
            plan.settings.iter().map(|setting| setting.value(key).map(Cell::to_string).unwrap_or_default()).collect();
        labels.iter().any(|label| *label != labels[0]).then(|| json!({ "key": key, "labels": labels }))
    };
    json!({
        "format_version": FORMAT_VERSION,
        "gridreplay": env!("CARGO_PKG_VERSION"),
        "experiment": { "name": experiment.name, "folder": relative(&experiment.folder, &output.folder), "text": experiment.text },
        "seed": plan.seed,
        "trials": plan.trials,
        "runs": plan.runs(),
        "resumed_runs": resumed,
        "detail": output.detail.name(),
        "formats": output.formats,
        "rank_by": plan.rank_by.name,
        "settings": plan.settings.iter().map(setting).collect::<Vec<_>>(),
        "policies": plan.policies.iter().map(policies).collect::<Vec<_>>(),
        "skipped": plan.skipped.iter().map(skipped).collect::<Vec<_>>(),
        "inputs": plan.inputs.iter().map(input).collect::<Vec<_>>(),
        "chance": plan.settings.iter().map(|setting| Chance::of(setting, &plan.policies)).collect::<Vec<_>>(),
        "log_blocks": plan.settings.iter().map(|setting| setting.world.log_blocks()).collect::<Vec<_>>(),
        "swept": plan.swept().into_iter().filter_map(swept).collect::<Vec<_>>(),
        "notes": plan.notes.lines().iter().filter(is_note).map(|(topic, line)| json!([format!("{topic:?}"), line])).collect::<Vec<_>>(),
        "verdict": verdict,
        "report": output.report,
        "outputs": {},
    })
}

fn setting(setting: &Setting) -> Map<String, Value> {
    let value = |cell: &Cell| match cell {
        Cell::Whole(whole) => json!(whole),
        Cell::Flag(flag) => json!(flag),
        Cell::Text(text) => json!(text),
        Cell::Number(_) | Cell::Span(_) => json!(cell.number()),
    };
    let mut values: Map<_, _> =
        setting.values.iter().map(|resolved| (resolved.key.clone(), value(&resolved.value))).collect();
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
    let read = |path: &Path| {
        let mut manifest: Map<String, Value> = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        manifest.remove("resumed_runs");
        Some(manifest)
    };
    read(a) == read(b)
}
