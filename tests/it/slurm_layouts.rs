//! The same jobs, events and nodes in each layout that Slurm's commands can write.

use crate::logs::{has, inspect, refused, sample};
use crate::support::{Lab, says};

#[test]
fn any_delimiter_gives_the_same_jobs() {
    has(&inspect(&sample("own-delimiter.psv"), &[]), "jobs=3 core_seconds=7200");
    let rows = [
        "JobID|JobName|Partition|Submit|Start|End|State|NodeList|NNodes|ReqTRES|AllocTRES|NCPUS",
        "1|a, b;c|cpu|100|110|210|CANCELLED by 0|c[1-2,4],g1|4|billing=8,cpu=8,node=4|billing=8,cpu=8,node=4|8",
        "2_[1-3,7]|d|cpu,gpu|100|Unknown|Unknown|PENDING|None assigned|1|cpu=1,node=1||1",
        "3|e|gpu|100|300|310|COMPLETED|g1|1|cpu=5,gres/gpu=1,node=1|cpu=5,gres/gpu=1,node=1|5",
    ];
    let converted = |text: &str| Lab::new(&[("log", text)]).ok(&["convert", "log"]).stdout;
    let clean = rows.join("\n");
    has(&inspect(&clean, &[]), "jobs=2 core_seconds=850 machine_nodes=4");
    for delimiter in [",", ";", "\t", " ", "||", "@@@", " | ", "§", "XX"] {
        let text = clean.replace('|', delimiter);
        assert_eq!(converted(&text), converted(&clean), "{delimiter}");
        // `--parsable` ends each line with one more.
        assert_eq!(
            converted(&(text.replace('\n', &format!("{delimiter}\r\n")) + delimiter)),
            converted(&clean),
            "{delimiter}"
        );
    }
    let saved = rows.map(|row| format!("\"{}\"", row.replace('|', "\",\""))).join("\n");
    assert_eq!(converted(&format!("Jobs of March\n\n{saved}\n,,,\n")), converted(&clean));
}

#[test]
fn a_comma_that_could_part_nodes_or_a_name_is_not_guessed() {
    refused("JobID,Submit,Elapsed,NCPUS,NodeList,JobName\n1,100,00:01:00,2,c1,g1,x", &["trace:2", "hold `,`"]);
}

#[test]
fn columns_of_fixed_width_are_read() {
    let text = sample("fixed-width.txt");
    has(&inspect(&text, &[]), "jobs=2 core_seconds=4800");
    // Slurm counts bytes, and here cuts a job's name in the middle of a character.
    let named = text.replace("Partition", "  JobName");
    let (before, after) = named.split_once("long-runn+").unwrap();
    let lab = Lab::new(&[]);
    lab.write("log", [before.as_bytes(), &"x計算計".as_bytes()[..9], b"+", after.as_bytes()].concat());
    assert!(lab.ok(&["inspect", "--json", "log"]).stdout.contains("\"core_seconds\": 4800"));
    refused(text.replace("701      ", "701       "), &["trace:3", "dashes"]);
}

#[test]
fn sinfo_is_read_with_any_separator() {
    for text in [
        "NODELIST,CPUS,PARTITION\nc[1-2,4],8,cpu*\ng1,g3,4,gpu",
        "PARTITION;HOSTNAMES;CPUS\ncpu*;c[1-3];8\ngpu;g[1-2];4\nempty;;0",
        "NODELIST  |CPUS |PARTITION |\nc[1-3]    |8    |cpu       |\ng[1-2]    |4    |gpu       |",
        "nodelist\tcpus\nc[1-3]\t8\ng[1-2]\t4\ng[1-2]\t4",
        "CLUSTER: one\nNODELIST CPUS REASON\nc[1-3]   8 bad fan\ng[1-2]   4 none",
        "NODELIST:CPUS:PARTITION:TIMELIMIT\nc[1-3]:8:cpu:10:00\ng[1-2]:4:gpu:2-00:00:00",
        "HOSTNAMES|CPUS|NODELIST |ALLOCNODES \nhost|8|c[1-3] |all \nhost|4|g[1-2] |all ",
        // These CPUs are those of all the row's nodes together.
        "NODELIST CPUS(A/I/O/T)\nc[1-3] 4/20/0/24\ng[1-2] 0/8/0/8",
    ] {
        has(&inspect(text, &[]), "format=sinfo nodes=5 cores=32");
    }
    refused("NODELIST CPUS\nc[1-3] 8+", &["trace:2", "`8+`", "sinfo --all --Node"]);
}

#[test]
fn what_a_narrow_column_cut_short_is_recovered_or_refused() {
    let head = "JobID         Partition     Submit    Elapsed  Timelimit  AllocTRES\n\
                ------------ ---------- ---------- ---------- ---------- ----------\n";
    let job = "12345678_10+        cpu 1700000000   00:01:00 14-00:00:+ cpu=2,mem+\n";
    let step = "12345678_10+            1700000000   00:01:00            cpu=2,mem+\n";
    has(&inspect(&[head, job, step, job].concat(), &[]), "jobs=2 core_seconds=240 estimates_missing=0");
    refused([head, &job.replace("cpu=2,mem+", "billing=2+")].concat(), &["trace:3", "cut", "--parsable2"]);
    refused([head, &job.replace("  00:01:00", "10-00:01:+")].concat(), &["trace:3", "cut Elapsed"]);
}

#[test]
fn json_is_read_from_old_versions_and_new() {
    let plain = sample("sacct.json");
    has(&inspect(&plain, &[]), "format=sacct jobs=1 core_seconds=2400 recorded_wait_mean_s=10 estimates_missing=1");
    has(&inspect(&plain.replace(r#"["COMPLETED"]"#, r#""COMPLETED""#), &[]), "core_seconds=2400");
    let limited =
        |limit: &str| inspect(&plain.replace(r#""elapsed""#, &format!(r#""limit": {limit}, "elapsed""#)), &[]);
    has(&limited(r#"{"set": true, "infinite": false, "number": 9}"#), "estimates_missing=0 estimates_overrun=1");
    has(&limited(r#"{"set": false, "infinite": true, "number": 0}"#), "estimates_missing=1");
    has(&limited("10"), "estimates_missing=0 estimates_overrun=0");
    has(&limited("null"), "estimates_missing=1");
    refused(&plain[..plain.len() - 9], &["trace:1", "sacct --json"]);
}

#[test]
fn json_gives_a_reservation_that_it_names() {
    let converted = |name: &str| {
        let reservation = format!(r#""reservation": {{"id": 3, "name": {name}}}, "time""#);
        let lab = Lab::new(&[("log", &sample("sacct.json").replace(r#""time""#, &reservation))]);
        lab.ok(&["convert", "log", "-o", "jobs.csv"]);
        lab.text("jobs.csv")
    };
    says(&converted(r#""course""#), &["reservation", "course"]);
    assert!(!converted("0").contains("reservation"));
}

#[test]
fn a_broken_row_is_never_taken_for_the_start_of_a_long_name() {
    refused("JobID|JobName|Submit|ElapsedRaw|NCPUS\n1|cut short\n2|b|100|60|1", &["trace:2", "5 columns"]);
    refused(
        "JobID|JobName|Submit|ElapsedRaw|NCPUS\n1|a|Ystday 12:00|60|1\n2|b|100|60|1",
        &["trace:2", "`submit` is `Ystday"],
    );
}

#[test]
fn an_event_may_have_an_end_or_a_duration() {
    for text in
        ["NodeName|TimeStart|Duration|State\nn1|100|1-00:00:30|DOWN", "NodeName|Start|End|State\nn1|100|86530|DOWN"]
    {
        has(&inspect(text, &[]), "format=sacctmgr down_seconds=86430");
    }
    refused("NodeName|TimeStart|TimeEnd|State|Reason\nn1|100|200|DOWN|x\nn2|300", &["trace:3", "5 columns"]);
}
