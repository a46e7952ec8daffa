//! Each table in docs/papers.md is what the command above it prints.

use crate::support::{Lab, project};

/// These take minutes.
const SLOW: [&str; 2] = ["checkpointing-jobs", "checkpointing-nodes"];

/// Only single quotes are used on the page.
fn words(command: &str) -> Vec<&str> {
    let stretches = command.split('\'').enumerate();
    stretches
        .flat_map(|(place, text)| if place % 2 == 1 { vec![text] } else { text.split_whitespace().collect() })
        .collect()
}

#[test]
#[ignore = "replays ten experiments"]
fn the_page_has_what_its_commands_print() {
    let page = std::fs::read_to_string(project("docs/papers.md")).unwrap();
    let lab = Lab::new(&[]);
    std::os::unix::fs::symlink(project("configs"), lab.path("configs")).unwrap();
    let mut tables = 0;
    for entry in page.split("\n$ gridreplay ").skip(1) {
        let entry = entry.split("\n```").next().unwrap();
        let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
        if SLOW.iter().any(|name| command.contains(name)) {
            continue;
        }
        let printed = lab.ok(&words(command)).stdout;
        if command.starts_with("compare") {
            assert_eq!(printed.split("\n\n").next().unwrap(), shown, "{command}");
            tables += 1;
        }
    }
    assert!(tables >= 15, "{tables}");
}
