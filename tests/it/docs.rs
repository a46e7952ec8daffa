//! The docs say what the code does.

use crate::support::{Lab, project};
use gridreplay::model::METRICS;

fn page(name: &str) -> String {
    std::fs::read_to_string(project(&format!("docs/{name}"))).unwrap()
}

#[test]
fn the_policies_page_has_what_the_policies_say() {
    let tables = Lab::new(&[]).ok(&["policies", "--markdown"]).stdout;
    assert!(
        page("policies.md").contains(&tables),
        "paste the output of `gridreplay policies --markdown` into docs/policies.md"
    );
}

#[test]
fn the_results_page_defines_every_metric() {
    let page = page("results.md");
    for metric in METRICS {
        let row = format!("| `{}` | {} |", metric.name, metric.about);
        assert!(page.contains(&row), "docs/results.md lacks: {row}");
    }
}

#[test]
fn the_manual_names_every_key_of_the_schema() {
    let schema: serde_json::Value = serde_json::from_str(&Lab::new(&[]).ok(&["schema"]).stdout).unwrap();
    let manual = page("experiment.md") + &page("workflows.md");
    let sections = schema["properties"].as_object().unwrap().values();
    let keys: Vec<_> = sections.filter_map(|section| section["anyOf"][0]["properties"].as_object()).flatten().collect();
    assert!(keys.len() > 80);
    assert!(
        schema["properties"]
            .as_object()
            .unwrap()
            .keys()
            .all(|key| manual.contains(&format!("`{key}`")) || manual.contains(&format!("[{key}]")))
    );
    for (key, about) in keys {
        assert!(manual.contains(&format!("`{key}")) && about["description"].is_string(), "{key}");
    }
}
