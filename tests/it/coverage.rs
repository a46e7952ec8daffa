//! How often a 95% interval holds the true mean, and how wide it is. The `coverage` example has the whole table.

#[path = "../../examples/coverage/study.rs"]
mod study;

use study::{BATCH, Machine, ONE_JOB, Quality, SPELLS, STREAM};

#[test]
fn intervals_cover_the_closed_form_95_times_in_100() {
    let makespans: Vec<_> = (0..1000).map(|seed| ONE_JOB.synthetic(seed, 20).unwrap()[1]).collect();
    // By the formula in `statistics.rs`.
    let quality = Quality::of(&makespans, 44_839.56);
    // Three standard deviations of a binomial count.
    assert!((0.929..=0.971).contains(&quality.coverage), "{quality:?}");
}

/// Checks 200 logs for each count of failures and of trials.
fn intervals_are_honest(machine: &Machine, cases: &[(u32, u32)]) {
    let truth = machine.truth().unwrap();
    for &(failures, trials) in cases {
        for quality in machine.study(truth, failures, trials, 200).unwrap() {
            assert!(
                quality.coverage >= 0.9 && quality.width <= 1.5,
                "{failures} failures, {trials} trials: {quality:?}"
            );
        }
    }
}

#[test]
fn intervals_from_one_log_include_its_luck_however_many_the_trials() {
    intervals_are_honest(&ONE_JOB, &[(30, 20), (30, 200), (150, 20), (150, 200), (1000, 20), (1000, 200)]);
}

#[test]
fn they_do_so_where_the_run_outlasts_the_log() {
    intervals_are_honest(&BATCH, &[(30, 20)]);
}

#[test]
fn they_do_so_where_the_jobs_are_random_too() {
    intervals_are_honest(&STREAM, &[(1000, 20)]);
}

#[test]
fn they_do_so_where_failures_come_in_spells() {
    intervals_are_honest(&SPELLS, &[(150, 20)]);
}
