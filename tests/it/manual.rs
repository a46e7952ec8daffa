//! Every command in the README and the docs works, and prints what is shown under it.

use crate::support::{Lab, Output, project, says};
use std::collections::HashMap;
use std::fs;
use std::process::Command;

/// What stands in for a cluster, and for files that a page takes the reader to have.
const GIVEN: &str = "cp -R traces/site mysite && cp mysite/jobs.psv mysite/events.psv mysite/nodes.txt .
    mkdir -p .local/share/bash-completion/completions
    gridreplay init && gridreplay run experiment.toml --out results --no-report
    gridreplay run experiment.toml --out out --shard 0/1";

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Each command of a block, and what is shown under it.
fn commands(language: &str, text: &str) -> Vec<(String, String)> {
    match language {
        "sh" => text.lines().map(|line| (line.trim().replace("cargo run --", "gridreplay"), String::new())).collect(),
        "console" => {
            let entries =
                text.trim_start_matches("$ ").split("\n$ ").map(|entry| entry.split_once('\n').unwrap_or((entry, "")));
            entries.map(|(command, shown)| (command.into(), shown.into())).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
#[ignore = "replays the manual's experiments"]
fn every_command_that_needs_no_cluster_works() {
    let lab = Lab::new(&[]);
    fs::create_dir(lab.path("bin")).unwrap();
    for (target, link) in [
        (project("configs"), "configs"),
        (project("traces"), "traces"),
        (env!("CARGO_BIN_EXE_gridreplay").into(), "bin/gridreplay"),
    ] {
        std::os::unix::fs::symlink(target, lab.path(link)).unwrap();
    }
    let shell = |script: &str| {
        let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
        let output = Output::of(
            Command::new("sh")
                .args(["-ec", script])
                .current_dir(lab.path(""))
                .env("PATH", path)
                .env("HOME", lab.path("")),
        );
        assert_eq!(output.code, Some(0), "{script}: {}", output.stderr);
        output.stdout
    };
    shell(GIVEN);

    // The papers' page has a test of its own.
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> =
        docs.filter(|path| path.extension().unwrap() == "md" && !path.ends_with("papers.md")).collect();
    pages.sort();
    let mut printed = HashMap::new();
    for page in [project("README.md").into()].into_iter().chain(pages) {
        for (language, text) in blocks(&fs::read_to_string(&page).unwrap()) {
            if let Some(name) =
                text.lines().next().and_then(|line| line.strip_prefix("# ")).filter(|name| name.ends_with(".toml"))
            {
                lab.write(name, text);
            }
            for (command, shown) in commands(language, text) {
                let needs_cluster =
                    ["gridreplay snapshot", "gridreplay submit"].iter().any(|start| command.starts_with(start));
                if command.starts_with("gridreplay ") && !needs_cluster {
                    let output = printed.entry(command.clone()).or_insert_with(|| shell(&command));
                    says(output, &[&shown.split_whitespace().collect::<Vec<_>>().join(" ")]);
                }
            }
        }
    }
    assert!(printed.len() >= 30, "{}", printed.len());
}
