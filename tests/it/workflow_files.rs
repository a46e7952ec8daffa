//! One workflow in every format, and what is wrong with broken ones.

use crate::logs::{has, inspect, refused, sample};
use crate::support::Lab;

/// `a` takes 10 s, and sends 4 bytes to `b` (20 s) and 6 to `c` (5 s).
const TABLE: &str = "id,runtime\na,10\nb,20\nc,5";

pub const WFFORMAT: &str = r#"{"schemaVersion": "1.6", "workflow": {
    "specification": {
        "tasks": [
            {"id": "a", "name": "same", "parents": [], "children": ["b"], "outputFiles": ["x", "y", "z"]},
            {"id": "b", "name": "same", "parents": ["a"], "inputFiles": ["x", "other"]},
            {"id": "c", "name": "same", "parents": ["a"], "inputFiles": ["x", "y"]}],
        "files": [{"id": "x", "sizeInBytes": 4}, {"id": "y", "sizeInBytes": 2}, {"id": "z", "sizeInBytes": 99}]},
    "execution": {"tasks": [{"id": "c", "runtimeInSeconds": 5}, {"id": "a", "runtimeInSeconds": 10}, {"id": "b", "runtimeInSeconds": 20}]}}}"#;

const OLD_WFFORMAT: &str = r#"{"schemaVersion": "1.0", "workflow": {"jobs": [
    {"name": "a", "runtime": 10, "parents": [], "files": [{"link": "output", "name": "x", "size": 4}, {"link": "output", "name": "y", "size": 6}]},
    {"name": "b", "runtime": 20, "parents": ["a"], "files": [{"link": "input", "name": "x", "size": 4}]},
    {"name": "c", "runtime": 5, "parents": ["a"], "files": [{"link": "input", "name": "y", "size": 6}]}]}}"#;

pub const DAX: &str = r#"<?xml version="1.0"?>
<adag xmlns="http://example.org/DAX">
  <job id="a" runtime="10"><uses file="x" link="output" size="4"/><uses file="y" link="output" size="6"/><uses file="n" link="output" size="-7"/></job>
  <job id="b" runtime="20"><uses file="x" link="input" size="999"/></job>
  <job id="c"><profile namespace="pegasus" key="runtime">5</profile><uses name="y" link="input"/><uses name="n" link="input"/></job>
  <child ref="b"><parent ref="a"/></child>
  <child ref="c"><parent ref="a"/></child>
</adag>"#;

pub const DOT: &str = r#"// A comment.
strict digraph "G" {
  size="7,5"; node [shape=box, size=20]
  a [label="a \" -> z", size="1e1"]; /* b is not declared */
  a->{b; c} [size=4]
  subgraph cluster { c [size=5 label=<<b>c</b>>] }
  "a" -> c:n [size="6.0"];
}"#;

const PLATFORM: &str = "platform = { nodes = 2, bandwidth = 1 }";

#[test]
fn every_format_gives_the_same_workflow() {
    let tables = Lab::with(&format!("workload.edges = 'edges.csv'\n{PLATFORM}"), TABLE, "")
        .and("edges.csv", "Parent;Child;Bytes\na;b;4\na;c;6 B");
    for lab in [WFFORMAT, OLD_WFFORMAT, DAX, DOT].map(|text| Lab::with(PLATFORM, text, "")).into_iter().chain([tables])
    {
        lab.run()[0].has("network_s=6 workflow_turnaround_mean_s=30");
        assert_eq!(lab.attempts(), ["a 0 0-10 completed", "b 0 10-30 completed", "c 1 10-21 completed"]);
    }
}

#[test]
fn an_expression_file_is_its_reduction_tree() {
    Lab::with("platform.nodes = 4", "(((a+b)*(c+d))-((e+f)*(g+e)))\n", "").run()[0]
        .has("jobs_completed=7 makespan_s=3");
}

#[test]
fn several_files_are_several_workflows() {
    let lab = Lab::new(&[
        ("e.toml", "platform.nodes = 9\nworkload.files = [['a.json', 'b.xml'], ['b.xml']]"),
        ("a.json", WFFORMAT),
        ("b.xml", DAX),
    ]);
    let runs = lab.run();
    runs[0].has("jobs_completed=6 makespan_s=30");
    runs[1].has("jobs_completed=3 workload.files=b.xml");
    assert_eq!(lab.table("workflows").len(), 3);
}

#[test]
fn broken_workflows_are_refused_by_name() {
    for (jobs, parts) in [
        (
            "id,runtime,parents\nroot,1,\na,1,c;root\nb,1,a\nc,1,b\nleaf,1,c",
            &["jobs.csv", "`a` -> `b` -> `c` -> `a`"][..],
        ),
        ("id,runtime,parents\na,1,a", &["`a` -> `a`"]),
        ("id,runtime,parents\nfirst,1,\nb,1,frist", &["jobs.csv:3", "parent `frist`", "did you mean `first`"]),
        ("id,runtime,submit,deadline\na,1,100,50", &["jobs.csv:2", "not a length"]),
        ("id,runtime,checkpoint_points\na,10,5 20", &["jobs.csv:2", "within the run time"]),
        (&WFFORMAT.replace(r#"["a"]"#, r#"["ghost"]"#), &["parent `ghost`"]),
        (&WFFORMAT.replace(r#", "runtimeInSeconds": 5"#, ""), &["`c` has no run time"]),
        (&WFFORMAT[..200], &["jobs.csv:5", "WfFormat"]),
        (&DAX.replace("</adag>", ""), &["jobs.csv:8", "whole DAX"]),
        (&DAX.replace(r#"<child ref="c">"#, r#"<child ref="d">"#), &["jobs.csv:7", "child `d`"]),
        (&DOT.replace("1e1", "ten"), &["jobs.csv:4", "`ten`"]),
        (&DOT.replace("1e1", "1e12"), &["flop a second"]),
        (&DOT.replace("a->{", "a--{"), &["jobs.csv:5", "out of place"]),
        (DOT.trim_end_matches('}'), &["last `}`"]),
        ("(a+b))", &["never opened at character 6", "\n         ^"]),
        ("((a+b)", &["never closed at character 1"]),
        ("a+*b", &["operand is missing at character 3"]),
        ("a+b(c)", &["operator is missing at character 4"]),
        ("a+b$", &["invalid character at character 4"]),
        ("a+", &["operand is missing at character 3"]),
        (&format!("{}a+b{}", "(".repeat(200_000), ")".repeat(200_000)), &["nested over 10,000"]),
    ] {
        Lab::with(PLATFORM, jobs, "").refuses(parts);
    }
    let costs = |rows: &str| {
        Lab::with(&format!("workload.costs = 'costs.csv'\n{PLATFORM}"), TABLE, "")
            .and("costs.csv", &format!("job,node,runtime\n{rows}"))
    };
    costs("a,2,1").refuses(&["costs.csv:2", "no node `2`"]);
    costs("a,1,1\na,1,2").refuses(&["costs.csv:3", "listed twice"]);
}

#[test]
fn a_dax_profile_belongs_to_the_element_that_holds_it() {
    has(&inspect(&sample("cores.dax"), &[]), "core_seconds=1600");
    let converted = Lab::new(&[("w", &sample("sub-workflow.dax"))]).ok(&["convert", "w"]).stdout;
    assert!(converted.contains("\na,0.0,100.0,") && converted.contains("\ns,0.0,9000.0,"), "{converted}");
    let profile = |key, value| format!(r#"<profile namespace="pegasus" key="{key}">{value}</profile>"#);
    let shared = format!(
        r#"<adag><executable name="solve">{}{}{}</executable><job id="a" name="solve"/>
        <job id="b" name="solve">{}<profile namespace="env" key="runtime">java</profile></job></adag>"#,
        profile("runtime", 100),
        profile("nodes", 2),
        profile("ppn", 3),
        profile("runtime", 7),
    );
    has(&inspect(&shared, &[]), "core_seconds=642");
    has(&inspect(&shared.replace(&profile("runtime", 7), &profile("nodes", 4)), &[]), "core_seconds=1000");
    refused(
        r#"<adag><job id="a" runtime="1"/><dag id="s" file="s.dag"/></adag>"#,
        &["sub-workflow `s` has no run time"],
    );
}

#[test]
fn dot_groups_and_scopes_are_those_of_graphviz() {
    for (name, facts) in [
        ("comma.dot", "jobs=5 edges=4"),
        ("group.dot", "jobs=3 edges=3"),
        ("target.dot", "jobs=3 edges=2"),
        ("scope.dot", "jobs=2 core_seconds=501000000000"),
    ] {
        has(&inspect(&sample(name), &[]), facts);
    }
    for (body, facts) in [
        ("subgraph s { a }; b -> subgraph s { c }", "jobs=3 edges=2"),
        ("subgraph s { node [size=5] }; a; subgraph s { b }", "core_seconds=6"),
        ("a -> { b -> { c d } }", "edges=5"),
        ("a; node [size=7]; a; b; c [size=\"\"]", "core_seconds=8"),
        ("{ a b } [size=9]; c, d [size=3]", "core_seconds=8"),
        ("\"node\" -> \"subgraph\"", "jobs=2 edges=1"),
    ] {
        has(&inspect(&format!("digraph {{ node [size=1]; {body} }}"), &[]), facts);
    }
    refused("digraph { a } digraph { b }", &["one graph to a file"]);
    refused(format!("digraph {}", "{".repeat(100_000)), &["nested over 100"]);
}
