//! A file goes to the format with the best evidence, and a refusal says what it really is.

use crate::logs::{EVENTS, SACCT, has, inspect, refused, sample};
use crate::support::Lab;

#[test]
fn the_strongest_claim_wins() {
    has(&inspect(&sample("numeric-names.tab"), &[]), "kind=failures down_seconds=7200");
    // Its rows have the shape of SWF's.
    let extra: String = (0..16).map(|column| format!("\tx{column}")).collect();
    has(&inspect(&format!("id\truntime{extra}\n1\t50{}", "\t1".repeat(16)), &[]), "format=CSV core_seconds=50");
    has(&inspect("id,runtime,nodelist,partition\na,5,n1,p", &[]), "kind=workload format=CSV");
    for name in ["event_start_time", "Prob Started", "NODELIST CPUS", "<adag>"] {
        has(&inspect(&SACCT.replace("first", name), &[]), "format=sacct jobs=2");
    }
}

#[test]
fn a_refusal_names_what_the_file_is() {
    refused(sample("no-header.psv"), &["sacct with no header", "sacct --allusers"]);
    refused(sample("lsb.acct"), &["LSF", "does not read"]);
    refused("n1|2025-03-03T13:00:00|2025-03-03T13:10:00|DOWN*|Not responding", &["sacctmgr with no header"]);
    refused("JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n1 p x u R 0:10 1 n1", &["squeue"]);
    refused("# node_id\tplatform_id\tnode_name\n1\t1\ta", &["event_trace.tab"]);
    refused("ClusterName=c\nSlurmctldHost=head", &["defines no node"]);
    refused("PartitionName=cpu Nodes=n[1-4]", &["defines no node", "--site"]);
    refused(r#"{"tasks": [{"name": "a"}]}"#, &["JSON of a format"]);
    refused("name,user,elapsed\nfit,ann,10m", &["no column that says what"]);
    refused("task,name,submit,runtime,cores\n1,fit,0,10,4", &["no `id` column"]);
    // Padding these rows would make jobs of them, so that is not the advice.
    refused(
        "0 0 1 1 7 1 1000000000 1000003600 4000\n1 0 1 1 7 0 1000003600 1000007200 0",
        &["nor a trace in a known format"],
    );
}

#[test]
fn no_other_table_passes_for_a_platform() {
    for (text, what) in [
        ("id,runtime,cores\na,10,4", "a workload"),
        ("node,start,end\nn1,10,20", "a failure log"),
        (&sample("nextflow-trace.txt"), "a workload"),
        (EVENTS, "a failure log"),
    ] {
        let lab = Lab::with("platform.file = 'nodes'", "id,runtime\na,1", "").and("nodes", text);
        lab.refuses(&[&format!("is {what}, where a list of nodes belongs")]);
    }
}
