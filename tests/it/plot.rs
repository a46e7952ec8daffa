//! `plot`. Each point's figure is read from its tip.

use crate::support::{Lab, says};

/// Six jobs of 100 s, each of which writes three checkpoints at 30 s, and one at a minute.
fn swept() -> Lab {
    let text = "platform.nodes = [3, 6]\nworkload = { jobs = 6, runtime = 100 }\ncheckpointing.cost = [1, 2]\n\
        policies.checkpoint = ['none', { name = 'fixed', interval = ['1m', 30] }]";
    let lab = Lab::new(&[("e.toml", text)]);
    lab.run();
    lab
}

fn draw(lab: &Lab, args: &[&str]) -> String {
    lab.ok(&[&["plot", "out", "-o", "chart.svg", "--force"], args].concat());
    std::fs::read_to_string(lab.path("chart.svg")).unwrap()
}

fn tips(svg: &str) -> Vec<&str> {
    svg.split("<title>").skip(1).map(|rest| rest.split_once('<').unwrap().0).collect()
}

#[test]
fn a_parameter_is_an_axis_and_a_policy_without_it_is_a_level() {
    let svg = draw(&swept(), &["--x", "interval", "--where", "nodes=6", "--where", "cost=2"]);
    assert_eq!(tips(&svg), ["none: 0 core-s", "fixed, 30: 36 core-s", "fixed, 1m: 12 core-s"]);
}

#[test]
fn unlike_settings_are_never_averaged() {
    let lab = swept();
    let args = ["--x", "nodes", "--y", "checkpoints"];
    assert_eq!(tips(&draw(&lab, &args)).len(), 12);
    let svg = draw(&lab, &[&args[..], &["--by", "checkpoint"]].concat());
    assert_eq!(tips(&svg).len(), 12);
    says(&svg, &[">checkpointing.cost = 1 s<", ">checkpointing.cost = 2 s<", "fixed(interval=30), 3: 18"]);
}

#[test]
fn every_name_has_its_row() {
    let svg = draw(&swept(), &["--x", "checkpoint", "--facet", "nodes"]);
    says(&svg, &[">none<", ">fixed(interval=1m)<", ">fixed(interval=30)<", ">platform.nodes = 6<"]);
}

#[test]
fn what_cannot_be_drawn_is_refused_and_no_file_is_lost() {
    let lab = swept();
    draw(&lab, &["--x", "nodes"]);
    for (args, part) in [
        (["--x", "nodse", "-o", "a.svg"], "platform.nodes"),
        (["--x", "scheduler", "-o", "a.svg"], "only one value"),
        (["--x", "nodes", "-o", "a.png"], ".svg"),
        (["--x", "nodes", "-o", "chart.svg"], "--force"),
    ] {
        let output = lab.call(&[&["plot", "out"], &args[..]].concat());
        assert_eq!(output.code, Some(2));
        says(&output.stderr, &[part]);
    }
}

#[test]
fn traces_go_by_their_names_or_stems_and_keys_that_change_together_are_one() {
    let text = "platform.nodes = 1\nworkload.file = ['logs/short.csv', 'logs/long.csv']
        failures = [{ name = 'calm' }, { file = 'f.csv', repeat = false, repair_scale = [1, 2] }]";
    let lab =
        Lab::new(&[("e.toml", text), ("logs/short.csv", "id,runtime\na,5"), ("logs/long.csv", "id,runtime\na,50")])
            .and("f.csv", "node,start,end\n0,10,20");
    assert_eq!(lab.run()[0].text("failures.name"), "calm");
    let svg = draw(&lab, &["--x", "failures", "--y", "makespan_s", "--where", "workload.file=long"]);
    assert_eq!(tips(&svg), ["calm: 50 s", "f, repair_scale 1: 70 s", "f, repair_scale 2: 80 s"]);
    says(
        &lab.ok(&["compare", "out", "--baseline", "failures=calm", "--metric", "makespan_s"]).stdout,
        &["long f, repair_scale 2 80.00 +30"],
    );
    lab.write("e.toml", text.replace("workload.file", "workload.name = ['a', 'b']\nworkload.file"));
    lab.refuses(&["`name` is a list", "[[workload]]"]);
}

#[test]
fn the_reports_charts_hold_all_else_and_keep_every_label() {
    let lab = swept();
    lab.ok(&["report", "out", "--setting", "1"]);
    // Setting 1 has 3 nodes and checkpoints of 2 s, of which six jobs write one or three each.
    let chart = |name: &str| lab.text(&format!("out/charts/waste_core_s-by-{name}.svg"));
    assert_eq!(tips(&chart("checkpoint.interval")), ["fixed, 30: 36 core-s", "fixed, 1m: 12 core-s", "none: 0 core-s"]);
    says(&chart("platform.nodes"), &["fixed(interval=30), 3: 36 core-s", "fixed(interval=30), 6: 36 core-s"]);

    let lab =
        Lab::new(&[("e.toml", "platform.nodes = [2048, 2049, 2064, 2090]\nworkload = { jobs = 1, runtime = 1 }")]);
    lab.ok(&["run", "e.toml", "--out", "out"]);
    says(&lab.text("out/charts/waste_core_s-by-platform.nodes.svg"), &[">2048<", ">2049<", ">2064<", ">2090<"]);
}

#[test]
fn work_is_safely_done_once_it_is_in_a_checkpoint() {
    let settings =
        "platform.nodes = 1\ncheckpointing.cost = 0\npolicies.checkpoint = ['none', { name = 'fixed', interval = 10 }]";
    let lab = Lab::with(settings, "id,runtime\na,40", "node,start,end\n0,29,40");
    lab.ok(&["run", "e.toml", "--out", "out"]);
    says(&lab.call(&["plot", "out", "--x", "time", "-o", "a.svg"]).stderr, &["--detail attempts"]);
    lab.run();
    // Half is saved when the node fails at 29 s. From 40 s, the rest takes 20 s, and the whole 40.
    let svg = draw(&lab, &["--x", "time"]);
    let percents: Vec<_> =
        tips(&svg).into_iter().map(|tip| tip.rsplit(' ').next().unwrap().trim_end_matches(".0%")).collect();
    assert_eq!(percents.join(" "), "0 0 0 0 0 0 0 100 100 100 25 50 50 50 75 100 100 100 100 100");
}
