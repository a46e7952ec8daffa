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
