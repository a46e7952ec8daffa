//! `snapshot`, with scripts in place of Slurm's commands, and then with a real Slurm.

use crate::shared::shared;
use crate::support::{Lab, Output, assert_near, project, says};
use std::process::Command;

/// Every month has the same two jobs, as if they spanned them all.
const SACCT: &str = r#"echo "$*" >>asked
[ "$(wc -l <asked)" != "$FAIL_AT" ] || { echo 'sacct: error: slurmdbd: Connection refused' >&2; exit 1; }
echo 'JobID|User|Account|QOS|Partition|Submit|Start|End|State|NNodes|NCPUS|NodeList'
now=$(cat now)
echo "1|alice|physics|alice_long|physics|$((now - 900))|$((now - 900))|$((now - 800))|COMPLETED|1|1|n1"
echo "2|bob|physics|normal|physics|$((now - 890))|$((now - 800))|$((now - 700))|COMPLETED|1|1|n1""#;
const SACCTMGR: &str = r#"case $* in
*assoc*) printf 'Cluster|Account|User|ParentName|Share\noak|physics||root|1\noak|physics|alice||1\noak|physics|carol||1\n' ;;
*qos*) printf 'Name|Priority\nnormal|0\nalice_long|5\n' ;;
*reservation*) echo 'Name|TimeStart|TimeEnd|NodeName' ;;
*event*) printf 'NodeName|TimeStart|TimeEnd|State|Reason\nn1|%s|%s|DRAIN|asked by Carol\n' $(($(cat now) - 99)) $(cat now) ;;
esac"#;
const SCONTROL: &str = r#"case $* in
*config) printf 'ClusterName = oak\nEpilog = /home/carol/epilog\n' ;;
*partition) echo 'PartitionName=physics AllowAccounts=physics AllowGroups=staff Default=YES Nodes=n1' ;;
*node) echo 'NodeName=n1 CPUTot=1 Partitions=physics Reason=ask dave [erin@2025-01-01T00:00:00]' ;;
esac"#;

fn login_node() -> Lab {
    let lab = Lab::new(&[("now", &jiff::Timestamp::now().as_second().to_string())]);
    lab.with_programs(&[("sacct", SACCT), ("sacctmgr", SACCTMGR), ("scontrol", SCONTROL)])
}

fn snapshot(lab: &Lab, args: &[&str], fail_at: &str) -> Output {
    Output::of(lab.command(&[&["snapshot", "site"], args].concat()).env("FAIL_AT", fail_at))
}

fn files(lab: &Lab) -> Vec<String> {
    let entries = std::fs::read_dir(lab.path("site")).unwrap();
    entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

#[test]
fn jobs_are_asked_for_a_month_at_a_time_and_saved_once() {
    let lab = login_node();
    says(&snapshot(&lab, &["--since", "100d"], "").stdout, &["Saved 2 job records of 2 users in site"]);
    let asked = lab.text("asked");
    let times = |option| asked.split_whitespace().filter_map(|word| word.strip_prefix(option)).collect::<Vec<_>>();
    let [starts, ends] = ["--starttime=", "--endtime="].map(times);
    assert_eq!(ends, [&starts[1..], &["now"]].concat());
    assert_eq!(ends.len(), 4);
    says(&lab.ok(&["validate", "--site", "site"]).stdout, &["matches the record", "45 s"]);
}

#[test]
fn no_name_is_left_in_an_anonymous_site_and_it_replays_alike() {
    let lab = login_node();
    snapshot(&lab, &["--since", "1d", "--anonymise"], "");
    let all = files(&lab).concat().to_lowercase();
    for name in ["alice", "bob", "carol", "dave", "erin", "physics", "staff"] {
        assert!(!all.contains(name), "{name} in {all}");
    }
    says(&lab.ok(&["validate", "--site", "site"]).stdout, &["matches the record", "45 s"]);
}

#[test]
fn a_snapshot_is_whole_or_absent_and_replaces_nothing() {
    let lab = login_node();
    let failed = snapshot(&lab, &["--since", "100d"], "3");
    assert_eq!(failed.code, Some(2));
    says(&failed.stderr, &["Connection refused"]);
    assert!(files(&lab).is_empty());

    lab.write("site/qos.psv", "mine");
    says(&snapshot(&lab, &["--since", "1d"], "").stderr, &["qos.psv", "already exists"]);
    assert_eq!(files(&lab), ["mine"]);
    says(&snapshot(&lab, &["--since", "2999-01-01"], "").stderr, &["a date in the past"]);
}

#[test]
#[ignore = "needs Slurm and its database"]
fn a_real_slurm_is_saved_validated_and_replayed() {
    let lab = Lab::new(&[]);
    let mut site = Command::new(shared("slurm/with-site"));
    site.args([
        &shared("slurm/sites/fairshare"),
        "bash",
        &project("tests/it/site.sh"),
        env!("CARGO_BIN_EXE_gridreplay"),
    ]);
    let output = Output::of(site.current_dir(lab.path("")));
    assert_eq!(output.code, Some(0), "{}{}", output.stdout, output.stderr);

    let validate = |site| lab.ok(&["validate", "--site", site, "--json"]).stdout.parse::<serde_json::Value>().unwrap();
    let [named, anonymous] = ["named", "anonymous"].map(validate);
    assert_eq!(named["replayed"]["jobs_started"], 8);
    assert_eq!(named["replayed"]["wait_mean_s"], anonymous["replayed"]["wait_mean_s"]);
    assert!(
        !lab.text("anonymous/jobs.psv").contains("user1")
            && !lab.text("anonymous/associations.psv").contains("physics")
    );
    // Slurm takes a second or two to start and to end each job, and longer on a busy machine.
    for user in named["by_user"].as_array().unwrap() {
        let [recorded, replayed] = ["recorded", "replayed"].map(|side| user[side]["wait_mean_s"].as_f64().unwrap());
        assert_near(replayed, recorded, 7.0);
    }
    assert!(named["recorded"]["wait_mean_s"].as_f64().unwrap() > 10.0, "{named}");
    assert_eq!(named["recorded"]["interruptions"], 1);
    says(&lab.ok(&["run", "--site", "named", "--trials", "2", "--out", "out"]).stdout, &["matches the record"]);
}
