//! How often a 95% interval holds the true mean. `--nocapture` prints the counts that the manual states.

use crate::support::Lab;
use gridreplay::experiment::{Experiment, Overrides, Plan};
use gridreplay::model::{Figures, Metric, Purpose, Trial};
use gridreplay::results::summarise;
use gridreplay::sweep::{Detail, sweep};

const JOB: &str = "platform.nodes = 1\nworkload = { jobs = 1, runtime = 36000 }
checkpointing = { cost = 60, restart = 120 }\npolicies.checkpoint = { name = 'fixed', interval = 1800 }\n";
/// By the formula in `statistics.rs`, for an MTBF of 7,200 s and repairs of 300 s.
const CLOSED_FORM: f64 = 44_839.56;

fn covers(lab: &Lab, failures: &str, seed: u32) -> bool {
    let experiment =
        Experiment { name: "e".into(), text: format!("{JOB}{failures}"), folder: lab.path(""), file: None };
    let (plan, mut runs) =
        (Plan::new(experiment, Overrides { seed: Some(seed.into()), trials: Some(20) }).unwrap(), Vec::new());
    sweep(&plan, 1, Detail::Runs, |run| {
        runs.push(Figures::of(&run.metrics));
        Ok(())
    })
    .unwrap();
    let estimate = summarise(&plan, &runs)[0].mean(&Metric::MAKESPAN).unwrap();
    (estimate.mean - CLOSED_FORM).abs() <= estimate.ci95.unwrap()
}

#[test]
fn intervals_cover_the_closed_form_95_times_in_100() {
    let (lab, failures) =
        (Lab::new(&[]), "failures = { uptime = { distribution = 'exponential', mean = 7200 }, downtime = 300 }");
    let covered = (0..1000).filter(|&seed| covers(&lab, failures, seed)).count();
    println!("synthetic: {covered} of 1000");
    // Three standard deviations of a binomial count.
    assert!((929..=971).contains(&covered), "{covered}");
}

#[test]
fn intervals_from_one_log_cover_it_less_often_the_shorter_the_log() {
    let lab = Lab::new(&[]);
    let covered = [30, 100, 1000].map(|failures| {
        let covers = |&seed: &u32| {
            let (mut stream, mut time) = (Trial::new(seed.into(), 0).stream(Purpose::Jitter, 0), 0.0);
            let mut log = "node,start,end\n".to_owned();
            loop {
                time += 7200.0 * stream.exponential();
                if time > f64::from(failures) * 7500.0 {
                    break;
                }
                log += &format!("0,{time},{}\n", time + 300.0);
                time += 300.0;
            }
            lab.write("log.csv", log);
            covers(
                &lab,
                &format!("failures = {{ file = 'log.csv', repeat = true, from = 0, to = {} }}", failures * 7500),
                seed,
            )
        };
        (0..1000).filter(covers).count()
    });
    println!("logs of 30, 100 and 1000 failures: {covered:?} of 1000");
    // A log of n failures has its own error, as if there were only n / 6 trials, which the interval does not see.
    assert!(covered.is_sorted() && covered[0] < 800 && covered[2] > 880, "{covered:?}");
}
