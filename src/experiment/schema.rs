//! A JSON Schema of the experiment file, for editors. The keys are the parser's, and their meanings the manual's.

use super::{checkpointing, distribution, executors, failures, plan, platform, workload};
use crate::model::METRICS;
use crate::policy::{self, Axis, Param};
use serde_json::{Map, Value, json};

const MANUALS: [&str; 2] = [include_str!("../../docs/experiment.md"), include_str!("../../docs/workflows.md")];

/// The keys that take a distribution.
const DRAWN: &[&str] = &[
    "runtime",
    "estimates",
    "interarrival",
    "input_bytes",
    "output_bytes",
    "state_bytes",
    "edge_bytes",
    "uptime",
    "downtime",
    "cpu_available",
    "memory_available",
    "network_available",
    "period",
    "present",
    "absent",
];

pub fn json_schema() -> Value {
    let mut root = table("Top level", plan::KEYS);
    for (name, keys) in [
        ("platform", platform::KEYS),
        ("workload", workload::KEYS),
        ("failures", failures::KEYS),
        ("load", executors::LOAD_KEYS),
        ("executors", executors::KEYS),
        ("checkpointing", checkpointing::KEYS),
    ] {
        root["properties"][name] = or_list(table(&format!("[{name}]"), keys));
    }
    let axes = [
        axis(&policy::scheduler::AXIS),
        axis(&policy::checkpoint::AXIS),
        axis(&policy::storage::AXIS),
        axis(&policy::replication::AXIS),
        axis(&policy::manager::AXIS),
    ];
    root["properties"]["policies"] = object(axes.into_iter().collect());
    root["properties"]["rank_by"]["enum"] = METRICS.iter().map(|metric| metric.name).collect();
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "gridreplay experiment".into();
    root
}

fn object(properties: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn or_list(one: Value) -> Value {
    json!({ "anyOf": [one, { "type": "array", "items": one }] })
}

fn table(heading: &str, keys: &[&str]) -> Value {
    let value = |key: &str| {
        let mut value = if DRAWN.contains(&key) {
            let mut drawn = object(distribution::KEYS.iter().map(|&key| (key.into(), json!({}))).collect());
            drawn["properties"]["distribution"] = or_list(json!({ "enum": distribution::NAMES }));
            or_list(json!({ "anyOf": [{ "type": ["string", "number"] }, drawn] }))
        } else {
            json!({})
        };
        if let Some(meaning) = meaning(heading, key) {
            value["description"] = meaning.into();
        }
        value
    };
    object(keys.iter().map(|&key| (key.into(), value(key))).collect())
}

/// The last cell of the manual's row for `key`.
fn meaning(heading: &str, key: &str) -> Option<&'static str> {
    let headings = [heading, "Reading files", "Generators"];
    let sections = MANUALS.iter().flat_map(|manual| manual.split("\n## "));
    let rows =
        sections.filter(|section| headings.iter().any(|heading| section.starts_with(heading))).flat_map(str::lines);
    rows.filter_map(|row| row.strip_prefix("| ")?.strip_suffix(" |"))
        .find(|row| row.split(" |").next().is_some_and(|keys| keys.contains(&format!("`{key}`"))))?
        .rsplit(" | ")
        .next()
}

fn axis<P: ?Sized>(axis: &Axis<P>) -> (String, Value) {
    let param = |param: &Param| {
        let mut value = or_list(match &param.kind.choices()[..] {
            [] => json!({ "type": ["string", "number", "boolean"] }),
            words => json!({ "enum": words }),
        });
        value["description"] = format!("{} (default {})", param.about, param.default).into();
        (param.name.to_owned(), value)
    };
    let forms = axis.policies.iter().flat_map(|spec| {
        let name = json!({ "const": spec.name, "description": spec.about });
        let params = spec.params.iter().chain(axis.shared).copied().map(param);
        let mut table = object(params.chain([("name".into(), or_list(name.clone()))]).collect());
        table["required"] = json!(["name"]);
        [name, table]
    });
    let mut value = or_list(json!({ "anyOf": forms.collect::<Vec<_>>() }));
    value["description"] = axis.about.into();
    (axis.name.into(), value)
}
