//! A JSON Schema of the experiment file, for editors. It is derived from the sections' structs and the policies' specs.

use super::keys::{or_list, words_or_any};
use super::top_level::TopLevel;
use crate::policy::{self, Axis, Param};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, json_schema};
use serde_json::{Map, Value, json};

pub fn json_schema() -> Value {
    // Every key may be left out, and no other may be added.
    let close = |schema: &mut Schema| {
        schema.remove("required");
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".into(), false.into());
        }
    };
    let generator = SchemaSettings::draft07().with_transform(RecursiveTransform(close)).into_generator();
    let mut root = generator.into_root_schema_for::<TopLevel>().to_value();
    let axes = [
        axis(&policy::scheduler::AXIS),
        axis(&policy::checkpoint::AXIS),
        axis(&policy::storage::AXIS),
        axis(&policy::replication::AXIS),
        axis(&policy::manager::AXIS),
        axis(&policy::health::AXIS),
    ];
    root["properties"]["policies"] = object(axes.into_iter().collect());
    root["title"] = "gridreplay experiment".into();
    root
}

fn object(properties: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn axis<P: ?Sized>(axis: &Axis<P>) -> (String, Value) {
    let param = |param: &&Param| {
        let mut value = or_list(words_or_any(&param.kind.choices())).to_value();
        value["description"] = format!("{} (default {})", param.about, param.default).into();
        (param.name.to_owned(), value)
    };
    let forms = axis.policies.iter().flat_map(|spec| {
        let name = json_schema!({ "const": spec.name, "description": spec.about });
        // In a list of names, the table's parameters must suit every one.
        let names = json!({ "anyOf": [name, { "type": "array", "contains": name }] });
        let params = spec.params.iter().chain(axis.shared).map(param);
        let mut table = object(params.chain([("name".into(), names)]).collect());
        table["required"] = json!(["name"]);
        [name.to_value(), table]
    });
    let mut value = or_list(json_schema!({ "anyOf": forms.collect::<Vec<_>>() })).to_value();
    value["description"] = axis.about.into();
    (axis.name.into(), value)
}
