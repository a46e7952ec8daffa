//! `convert`, `generate` and `fit`.

use crate::logs::{EVENTS, GOOGLE, LANL, PBS, SACCT};
use crate::support::{Lab, assert_near, numbers, rows};
use crate::workflow_files::{DAX, DOT};

/// Checks that the traces give the same runs before and after converting them, to each container.
pub fn converts_faithfully(jobs: &str, failures: &str, more: &str) {
    let lab = Lab::new(&[]);
    let runs = |jobs: &str, failures: &str| {
        lab.write("e.toml", format!("trials = 2\nworkload.file = '{jobs}'\nfailures.file = '{failures}'\npolicies = {{ scheduler = 'easy', checkpoint = 'daly' }}\n{more}"));
        lab.ok(&["run", "e.toml", "--out", "out"]);
        lab.table("runs")
    };
    let original = runs(jobs, failures);
    for extension in ["csv", "parquet", "tsv", "arrow"] {
        let (new_jobs, new_failures) = (format!("new.{extension}"), format!("down.{extension}"));
        lab.ok(&["convert", jobs, "-o", &new_jobs]);
        lab.ok(&["convert", failures, "-o", &new_failures]);
        assert_eq!(runs(&new_jobs, &new_failures), original, "{jobs} as {extension}");
    }
}

#[test]
fn converting_then_replaying_equals_replaying() {
    let native = "id,submit,runtime,estimate,priority,state_bytes,deadline,replicate,checkpoint_points\n=a,5,1000.25,900,2,7,2000,no,10 50%\nb,0,3,,0,,,,";
    let platform = "platform = { nodes = 2, bandwidth = 1 }";
    for (jobs, failures, more) in [
        (SACCT, EVENTS, ""),
        (PBS, LANL, "failures.system = 2"),
        (DAX, GOOGLE, platform),
        (DOT, GOOGLE, platform),
        (native, "node,start,end,kind\n0,50,60,leave\nmanager,70,80,\n1,90,,", platform),
    ] {
        let files = Lab::new(&[("jobs", jobs), ("failures", failures)]);
        converts_faithfully(files.path("jobs").to_str().unwrap(), files.path("failures").to_str().unwrap(), more);
    }
}

#[test]
fn a_workload_converts_to_swf_and_nothing_is_overwritten() {
    let lab = Lab::new(&[("jobs", SACCT), ("dax", DAX)]);
    lab.ok(&["convert", "jobs", "-o", "jobs.swf"]);
    let swf = String::from_utf8(lab.read("jobs.swf")).unwrap();
    assert!(
        swf.contains("; UnixStartTime: 1740823210\n; MaxNodes: 3\n; MaxProcs: 7\n1 0 10 100 4 -1 -1 4 300 "),
        "{swf}"
    );
    assert_eq!(lab.call(&["convert", "jobs", "-o", "jobs.swf"]).code, Some(2));
    assert!(lab.call(&["convert", "dax", "-o", "dax.swf"]).stderr.contains("dependencies"));
}

fn generated(args: &str) -> Vec<crate::support::Row> {
    rows(Lab::new(&[]).ok(&[&["generate"], &args.split(' ').collect::<Vec<_>>()[..]].concat()).stdout.as_bytes())
}

#[test]
fn lublin_jobs_have_the_models_shares() {
    let jobs = generated("lublin --jobs 40000");
    let share = |column: &str, is: fn(f64) -> bool| {
        numbers(&jobs, column).into_iter().filter(|&value| is(value)).count() as f64 / 40_000.0
    };
    assert_near(share("cores", |cores| cores == 1.0), 0.244, 0.01);
    // Widths above 2^4.5 come from the upper 14% of the 75.6% that are parallel.
    assert_near(share("cores", |cores| cores > 22.0), 0.756 * 0.14, 0.01);
    assert!(
        share("cores", |cores| (cores as u32).is_power_of_two()) > 0.82 && share("cores", |cores| cores > 128.0) == 0.0
    );
    assert_eq!(share("runtime", |runtime| runtime > 162_755.0), 0.0);
    // The arrival weights peak at (8.1737 - 1) x 3.9631 = 28.4 half-hours, and are low before dawn.
    let (afternoon, night) = (
        share("submit", |time| (13.0..15.0).contains(&(time / 3600.0 % 24.0))),
        share("submit", |time| (3.0..5.0).contains(&(time / 3600.0 % 24.0))),
    );
    assert!(afternoon > 0.13 && night < 0.03, "{afternoon} {night}");
}

#[test]
fn generated_workflows_and_rack_outages() {
    assert_eq!(generated("fork-join --width 3 --edge-bytes 5 --workflows 2")[9].text("parents"), "2/1;2/2;2/3");
    let outages =
        generated("failures --nodes 8 --span 10d --rack-size 4 --rack-uptime exponential(mean=1d) --rack-downtime 1h");
    assert!(
        outages.len() > 20
            && outages.chunks(4).all(|rack| rack.iter().all(|row| row.text("start") == rack[0].text("start")))
    );
}

#[test]
fn fit_recovers_what_generate_was_given() {
    let fit = |args: &str| {
        let lab = Lab::new(&[]);
        lab.ok(&[&["generate", "failures", "-o", "log.parquet"], &args.split(' ').collect::<Vec<_>>()[..]].concat());
        let block = lab.ok(&["fit", "log.parquet"]).stdout;
        lab.write(
            "e.toml",
            format!(
                "platform.nodes = 2\nworkload = {{ jobs = 1, runtime = 1 }}\n{}",
                &block[block.find("[failures]").unwrap()..]
            ),
        );
        lab.run();
        serde_json::from_str::<serde_json::Value>(&lab.ok(&["fit", "log.parquet", "--json"]).stdout).unwrap()
    };
    let near = |found: &serde_json::Value, expected: f64| assert_near(found.as_f64().unwrap() / expected, 1.0, 0.05);
    // A node fails about twice in this log, so most of its time is censored.
    let lanl = fit("--nodes 10000 --span 150d --preset lanl05");
    let (up, down) = (&lanl["uptime"]["fits"][0], &lanl["downtime"]["fits"][0]);
    assert_eq!((up["distribution"].as_str(), down["distribution"].as_str()), (Some("weibull"), Some("lognormal")));
    near(&up["shape"], 0.48);
    near(&up["scale_s"], 816.6 * 3600.0);
    near(&down["sigma"], 1.42);
    near(&down["mu"], 0.05 + libm::log(3600.0));
    assert!(up["ks"].as_f64().unwrap() < 0.02);

    let lognormal = fit("--nodes 3000 --span 60d --uptime lognormal(mean=20d,sigma=0.8) --downtime 1h");
    near(&lognormal["uptime"]["fits"][0]["sigma"], 0.8);
    near(&lognormal["uptime"]["fits"][0]["mean_s"], 20.0 * 86_400.0);
    near(&lognormal["mtbf_s"], 20.0 * 86_400.0);
}
