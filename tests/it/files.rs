//! Nothing of the user's is lost, exposed or run.

use crate::support::{Lab, says};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

const EXPLAIN: [&str; 4] = ["explain", "out", "--run", "0"];

fn results() -> Lab {
    let lab = Lab::with("platform.nodes = 1", "id,runtime\na,5", "");
    lab.ok(&["run", "e.toml", "--out", "out"]);
    lab
}

fn names(lab: &Lab, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(lab.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn explain_leaves_alone_what_it_did_not_write() {
    let lab = results().and("out/run-0/gantt.svg", "mine").and("elsewhere/trace.json", "mine");
    let refuses = |part| {
        let output = lab.call(&EXPLAIN);
        assert!(output.code == Some(2) && output.stderr.contains(part), "{}", output.stderr);
    };
    refuses("gantt.svg: would be overwritten");
    assert_eq!((lab.text("out/run-0/gantt.svg"), names(&lab, "out/run-0").len()), ("mine".into(), 1));

    fs::remove_dir_all(lab.path("out/run-0")).unwrap();
    symlink(lab.path("elsewhere"), lab.path("out/run-0")).unwrap();
    refuses("is a link");

    fs::remove_file(lab.path("out/run-0")).unwrap();
    lab.ok(&EXPLAIN);
    for target in ["elsewhere/trace.json", "elsewhere/new.json"] {
        fs::remove_file(lab.path("out/run-0/trace.json")).unwrap();
        symlink(lab.path(target), lab.path("out/run-0/trace.json")).unwrap();
        refuses("trace.json: would be overwritten");
    }
    assert_eq!((lab.text("elsewhere/trace.json"), names(&lab, "elsewhere").len()), ("mine".into(), 1));
}

#[test]
fn explain_replaces_its_own_drawing_and_keeps_edits() {
    let lab = results();
    lab.ok(&EXPLAIN);
    lab.ok(&[&EXPLAIN[..], &["--to", "2"]].concat());
    assert!(!lab.path("out/previous").exists());

    lab.write("out/run-0/gantt.svg", "edited");
    lab.ok(&EXPLAIN);
    assert_eq!(
        (lab.text("out/previous/1/run-0/gantt.svg"), names(&lab, "out/previous/1/run-0").len()),
        ("edited".into(), 1)
    );

    // A drawing by 0.1.0 has no record, so any of it may have been edited.
    fs::remove_file(lab.path("out/run-0/.gridreplay-drawn")).unwrap();
    lab.ok(&EXPLAIN);
    assert_eq!(names(&lab, "out/previous/2/run-0").len(), 5);
}

#[test]
fn a_move_that_was_cut_short_anywhere_ends_in_one_folder() {
    let order = ["run-0/trace.json", "run-0/queue.svg", "charts/ledger.svg", "report.html", "runs.csv"];
    // The next run may bring other results, or the same again.
    for (moved, seed) in (0..=order.len()).zip(["2", "1"].into_iter().cycle()) {
        let lab = results();
        lab.ok(&EXPLAIN);
        let before = (names(&lab, "out"), names(&lab, "out/run-0"));
        for folder in ["charts", "run-0"] {
            fs::create_dir_all(lab.path(&format!("out/previous/1/{folder}"))).unwrap();
        }
        for name in &order[..moved] {
            fs::rename(lab.path(&format!("out/{name}")), lab.path(&format!("out/previous/1/{name}"))).unwrap();
        }
        lab.ok(&["run", "e.toml", "--out", "out", "--seed", seed]);
        assert_eq!(names(&lab, "out/previous"), ["1"]);
        assert_eq!((names(&lab, "out/previous/1"), names(&lab, "out/previous/1/run-0")), before);
    }
}

#[test]
fn earlier_results_get_a_folder_of_their_own_and_stay_private() {
    let lab = results().and("out/previous/7/notes.txt", "mine");
    fs::set_permissions(lab.path("out/charts"), Permissions::from_mode(0o700)).unwrap();
    lab.ok(&["run", "e.toml", "--out", "out", "--seed", "2"]);
    assert_eq!(names(&lab, "out/previous/7"), ["notes.txt"]);
    assert_eq!(lab.path("out/previous/8/charts").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode() {
    let lab = results().and("copy.csv", "private");
    lab.ok(&EXPLAIN);
    for (name, command) in [
        ("copy.csv", &["convert", "jobs.csv", "-o", "copy.csv", "--force"][..]),
        ("out/run-0/trace.json", &EXPLAIN),
        ("out/report.html", &["report", "out"]),
        ("out/runs.csv", &["run", "e.toml", "--out", "out", "--seed", "2"]),
    ] {
        fs::set_permissions(lab.path(name), Permissions::from_mode(0o600)).unwrap();
        lab.ok(command);
        assert_eq!(lab.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
}

#[test]
fn the_workbook_needs_no_temporary_folder_and_a_full_disk_is_an_error() {
    let lab = Lab::with("trials = 500\nplatform.nodes = 1", "id,runtime\na,5", "");
    let run = lab.command(&["run", "e.toml", "--out", "out"]).env("TMPDIR", lab.path("missing")).output();
    assert!(run.unwrap().status.success());

    // Its sheets take far more room unpacked than any file of the report does.
    let workbook = lab.read("out/results.xlsx");
    let script = "trap '' XFSZ; ulimit -f 300; exec \"$0\" report out";
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_gridreplay")]).current_dir(lab.path("")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && !message.contains("panicked"), "{message}");
    says(&message, &["results.xlsx: cannot be written", "free space"]);
    assert_eq!(lab.read("out/results.xlsx"), workbook);
}

#[test]
fn control_characters_reach_neither_the_terminal_nor_a_drawing() {
    let name = "a\u{1b}[2J\u{7}\u{9b}\u{202e}\u{ffff}z";
    let (file, jobs) = (format!("{name}.csv"), format!("id,runtime,partition\n{name},100,{name}"));
    let settings = format!(
        "platform.file = 'nodes.csv'\nfailures.file = 'outages.csv'\npolicies.scheduler = ['fcfs', 'easy']\nworkload.file = ['jobs.csv', {}]",
        toml::Value::from(file.clone())
    );
    let lab = Lab::new(&[(&format!("{name}.toml"), &settings), ("jobs.csv", &jobs), (&file, &jobs)])
        .and("nodes.csv", &format!("name\n{name}"))
        .and("outages.csv", &format!("node,start,end,reason\n{name},5,6,{name}"));
    let is_harmless =
        |text: &str| text.chars().all(|c| c == '\n' || c == 'z' || !name[5..].contains(c) && !c.is_control());
    for command in [
        &["run", &format!("{name}.toml"), "--out", "out"][..],
        &["explain", "out", "--run", "2", "--job", name],
        &["inspect", &file],
        &["inspect", "outages.csv"],
        &["inspect", "outages.csv", "--json"],
        &["inspect", name],
    ] {
        let output = lab.call(command);
        let text = output.stdout + &output.stderr;
        assert!(text.contains("a\\u001b[2J") && is_harmless(&text), "{text:?}");
    }
    for page in
        ["report.html", "charts/turnaround_mean_s-by-workload.file.svg", "run-2/timeline.html", "run-2/gantt.svg"]
    {
        assert!(is_harmless(&lab.text(&format!("out/{page}"))), "{page}");
    }

    assert!(is_harmless(&lab.call(&["policies", name]).stderr));

    // What programs read is still exact.
    let facts: serde_json::Value = serde_json::from_str(&lab.ok(&["inspect", "outages.csv", "--json"]).stdout).unwrap();
    assert_eq!(facts["worst_nodes"][0]["node"], name);
    assert!(lab.ok(&["convert", &file]).stdout.contains(name));
}
