//! No work that a log shows is dropped, doubled or stretched.

use crate::logs::{has, inspect, sample};
use serde_json::json;

#[test]
fn batsim_kills_a_job_at_its_wall_time() {
    let found = inspect(&sample("batsim-walltime.json"), &[]);
    has(&found, "core_seconds=10");
    assert_eq!(found["core_seconds_left_out"], json!({ "past the wall time": 990.0 }));
    has(
        &inspect(&sample("batsim-walltime.json").replace(r#""walltime":10"#, r#""walltime":-1"#), &[]),
        "core_seconds=1000",
    );
    has(&inspect(&sample("batsim-nb.json"), &[]), "core_seconds=40");
}

#[test]
fn the_parts_of_an_swf_job_are_one_job() {
    let both = sample("partial-runs.swf");
    has(&inspect(&both, &[]), "jobs=1 core_seconds=4000");
    let only_parts = both.replace("1 0 0 1000 4 -1 -1 4 2000 -1 1 1 1 -1 -1 -1 -1 -1\n", "");
    has(&inspect(&only_parts, &[]), "records=2 jobs=1 core_seconds=4000 max_runtime_s=1000");
    // 600 s on 4 cores and 400 s on 2.
    has(&inspect(&only_parts.replace("400 4", "400 2"), &[]), "jobs=1 core_seconds=3200 max_width=4");
}
