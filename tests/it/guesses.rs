//! What a file leaves in doubt is refused or named, and never guessed.

use crate::logs::{has, inspect, refused, sample};
use crate::support::{Lab, project};

#[test]
fn a_last_row_is_totals_only_if_it_adds_up() {
    has(&inspect(&sample("last-job-named-sum.csv"), &[]), "jobs=3 core_seconds=35");
    for (last, jobs) in [("sum,5,", 3), ("Total,30,", 2), ("Total,30", 2), ("Total:,,", 2), ("sum,30,a b", 3)] {
        has(&inspect(&format!("id,runtime,parents\na,10,\nb,20,\n{last}\n"), &[]), &format!("jobs={jobs}"));
    }
    has(&inspect("id,runtime\nsum,5", &[]), "jobs=1");
    has(&inspect("name;cores\nn1;4\nn2;4\nTotal;8", &[]), "nodes=2");
    has(&inspect("name;cores\nn1;4\nn2;4\ntotal;4", &[]), "nodes=3");
    refused("id,runtime,cores\na,10,1\nsum,5", &["trace:3", "2 cells"]);
}

#[test]
fn text_that_is_not_utf_8_is_refused_where_it_is_used() {
    refused(std::fs::read(project("tests/logs/latin-1-nodes.csv")).unwrap(), &["trace:2", "not UTF-8"]);
    refused(b"digraph {\n a [size=1]\n \"caf\xe9\" [size=1] }", &["trace:3", "not UTF-8"]);
    refused(b"NodeName|TimeStart|TimeEnd|State|Reason\nn1|100|200|DOWN|d\xe9faut\n", &["trace:2", "not UTF-8"]);
    let lab = Lab::new(&[]);
    lab.write("unused", b"id,runtime,owner\na,10,Ren\xe9e");
    lab.ok(&["inspect", "unused"]);
    // The replacement character itself is UTF-8.
    has(&inspect("id,runtime\n\u{fffd},10", &[]), "jobs=1");
}

#[test]
fn a_node_that_lacks_what_the_others_state_is_refused() {
    let lab = |more: &str, nodes: &str| {
        Lab::with(&format!("platform.file = 'nodes'\n{more}"), "id,runtime\na,1", "").and("nodes", nodes)
    };
    lab("", &sample("cores-not-given.csv")).refuses(&["nodes:3", "`cores` is not given", "[platform]"]);
    // 64 + 8 cores for a second, less the job's one.
    lab("platform.cores = 8", &sample("cores-not-given.csv")).run()[0].has("idle_core_s=71");
    lab("", "name,mips\nn1,1000\nn2,").refuses(&["nodes:3", "`speed` is not given"]);
    lab("", "name,speed\nn1,\nn2,1").run()[0].has("makespan_s=1");
}
