//! A test of fair share and priorities against what `sshare` and `sprio` printed on a real Slurm, given the jobs that really ran.
//!
//! It is here because it needs private types, and reads files, which `knowledge` may not.

use crate::cluster::Shapes;
use crate::experiment::{Experiment, Plan};
use crate::knowledge::{Classes, FairShare, Multifactor, StatedJobs};
use crate::model::{JobId, Request, Time};
use crate::trace::parse_date;
use jiff::tz::TimeZone;
use std::path::PathBuf;

fn folder() -> PathBuf {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");
    PathBuf::from(std::env::var("GRIDREPLAY_SHARED").unwrap_or(usual.into())).join("slurm/recorded/fairshare")
}

fn rows(name: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(folder().join(name)).unwrap();
    text.lines().map(|line| line.split('|').map(|cell| cell.trim().into()).collect()).collect()
}

fn time(text: &str) -> Option<Time> {
    parse_date(text, &TimeZone::UTC)
}

/// A row of `jobs.psv`.
struct Attempt {
    id: String,
    request: Request,
    eligible: Option<Time>,
    start: Option<Time>,
    end: Time,
    cpus: f64,
}

fn attempts() -> Vec<Attempt> {
    let rows = rows("jobs.psv");
    let attempt = |row: &Vec<String>| {
        let cell = |name: &str| row[rows[0].iter().position(|column| column == name).unwrap()].clone();
        Attempt {
            id: cell("JobID"),
            request: Request { user: cell("User"), account: cell("Account"), ..Request::default() },
            eligible: time(&cell("Eligible")),
            start: time(&cell("Start")),
            end: time(&cell("End")).unwrap(),
            cpus: cell("NCPUS").parse().unwrap(),
        }
    };
    rows[1..].iter().map(attempt).collect()
}

#[test]
#[ignore = "needs the shared recordings"]
fn factors_and_priorities_are_those_of_real_slurm() {
    let text = "site = '.'".into();
    let plan = Plan::to_validate(Experiment { name: String::new(), text, folder: folder(), file: None }).unwrap();
    let platform = &plan.settings[0].world.platform;
    let workload = &plan.settings[0].log.as_ref().unwrap().workload;
    let site = platform.site.as_ref().unwrap();
    let mut classes = Classes::new(site, platform, StatedJobs::new(workload));
    let attempts = attempts();

    let mut changes = Vec::new();
    for (number, attempt) in (0..).zip(&attempts) {
        let Some(start) = attempt.start.filter(|&start| start < attempt.end) else { continue };
        changes.push((start, JobId(number), Some((classes.accounts.of(&attempt.request), attempt.cpus))));
        changes.push((attempt.end, JobId(number), None));
    }
    changes.sort_by_key(|&(time, ..)| time);
    let fair_share_at = |now: Time, classes: &Classes| {
        let mut fair_share = FairShare::new(&site.priority, &classes.accounts, site.origin(workload.first_submit()));
        for &(time, job, charge) in changes.iter().take_while(|&&(time, ..)| time < now) {
            match charge {
                Some((association, rate)) => fair_share.start(job, association, rate, time),
                None => fair_share.stop(job, time),
            }
        }
        fair_share.advance(now);
        fair_share
    };

    let mut factor_errors = Vec::new();
    for row in rows("sshare.psv").iter().filter(|row| !row[2].is_empty()) {
        let request = Request { account: row[1].clone(), user: row[2].clone(), ..Request::default() };
        let association = classes.accounts.of(&request);
        let factor = fair_share_at(time(&row[0]).unwrap(), &classes).factor(association);
        factor_errors.push((factor - row[6].parse::<f64>().unwrap()).abs());
    }

    let multifactor = Multifactor::new(&site.priority, &classes, platform);
    let shapes = Shapes::always(platform, workload);
    let mut priority_errors = Vec::new();
    for row in rows("sprio.psv") {
        let now = time(&row[0]).unwrap();
        let is_it = |name: &str| name.split('_').next() == row[1].split('_').next();
        let Some(job) = workload.ids().find(|&job| is_it(&workload.name(job))) else { continue };
        let waiting = attempts.iter().filter(|attempt| is_it(&attempt.id) && attempt.start > Some(now));
        let Some(eligible) = waiting.filter_map(|attempt| attempt.eligible).min() else { continue };
        let class = classes.of(job);
        let resources = classes.resources(class, shapes.of(job), shapes.fewest_nodes(job));
        let fixed = multifactor.fixed_part(&classes, class, &resources, workload.job(job).estimate);
        let fair_share = fair_share_at(now, &classes);
        let priority =
            multifactor.priority(fixed, fair_share.updated() - eligible, fair_share.factor(class.association));
        priority_errors.push(priority.abs_diff(row[2].parse().unwrap()));
    }
    assert!(factor_errors.len() > 100 && priority_errors.len() > 150);
    // sshare prints six decimals.
    assert!(factor_errors.iter().all(|&error| error < 1e-6), "{factor_errors:?}");
    // Slurm's clock has whole seconds, and a second of age is worth 2,000 / 1,200 points here.
    assert!(priority_errors.iter().all(|&error| error <= 2), "{priority_errors:?}");
}
