//! Runs a plan, or part of one, on rayon.

pub use crate::results::finished::{Detail, Finished};

use super::warmup;
use crate::engine::{self, ReplayError};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Run};
use crate::model::{Metrics, Scenario, WorkCurve};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;

/// What the threads have to tell.
pub(crate) enum News {
    /// The curve is empty, but for a first trial on its way to a journal.
    Ended(Box<(Finished, WorkCurve)>),
    /// None has ended for a while. These are the shares that are done of those under way, added up.
    UnderWay(f64),
}

const SILENCE: Duration = Duration::from_secs(1);

/// Where runs go.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// Which takes them in plan order.
    Program,
    /// Which takes them as they end, with what the report needs.
    Journal,
}

/// Replays every run, and hands them to `each` in plan order. It is called on this thread, so it
/// may use polars, which a rayon task must not.
pub fn sweep(plan: &Plan, threads: usize, detail: Detail, mut each: impl FnMut(Finished) -> Result<()>) -> Result<()> {
    dispatch(plan, &Vec::from_iter(0..plan.runs()), threads, detail, Use::Program, |news| match news {
        News::Ended(ended) => each(ended.0),
        News::UnderWay(_) => Ok(()),
    })
}

/// The same for some of the runs, handed over as they end.
pub(crate) fn sweep_some(
    plan: &Plan,
    runs: &[usize],
    threads: usize,
    detail: Detail,
    each: impl FnMut(News) -> Result<()>,
) -> Result<()> {
    dispatch(plan, runs, threads, detail, Use::Journal, each)
}

/// Replays the plan's run `index` again, and keeps every attempt.
pub(crate) fn in_detail(plan: &Plan, index: usize) -> Result<Finished> {
    if index >= plan.runs() {
        return Err(Error::new(format!("there is no run {index}"), format!("give one from 0 to {}", plan.runs() - 1)));
    }
    let replayed = replay(index, plan.run(index), Detail::Attempts, Use::Program, &|_| {});
    replayed.map(|(finished, _)| finished).map_err(|cause| failed(index, plan.run(index), cause))
}

fn dispatch(
    plan: &Plan,
    runs: &[usize],
    threads: usize,
    detail: Detail,
    purpose: Use,
    mut each: impl FnMut(News) -> Result<()>,
) -> Result<()> {
    let threads = threads.min(runs.len()).max(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool =
        pool.map_err(|cause| Error::new(format!("cannot start {threads} threads: {cause}"), "lower --threads"))?;
    // How far the threads may get ahead of a slow run, which bounds what waits in memory.
    let window = threads * if detail == Detail::Runs { 4096 } else { 2 };
    let (sender, receiver) = mpsc::channel();
    let stopped = AtomicBool::new(false);
    // By thread: the bits of the share that is done of its run.
    let shares: Vec<AtomicU64> = (0..threads).map(|_| AtomicU64::new(0)).collect();
    pool.in_place_scope_fifo(|scope| {
        let mut unsent = runs.iter().copied();
        let mut waiting = BTreeMap::new();
        let outcome = runs.iter().try_for_each(|&next| {
            for index in unsent.by_ref().take(if next == runs[0] { window } else { 1 }) {
                let sender = sender.clone();
                let (stopped, shares) = (&stopped, &shares);
                scope.spawn_fifo(move |_| {
                    if !stopped.load(Ordering::Relaxed) {
                        let share = &shares[rayon::current_thread_index().unwrap_or(0)];
                        let watch = |done: f64| share.store(done.to_bits(), Ordering::Relaxed);
                        // A run that panicked and sent nothing would be waited for for ever.
                        let replayed =
                            catch_unwind(AssertUnwindSafe(|| replay(index, plan.run(index), detail, purpose, &watch)));
                        watch(0.0);
                        _ = sender.send((index, replayed.unwrap_or(Err(ReplayError::Crashed))));
                    }
                });
            }
            loop {
                match if purpose == Use::Program { waiting.remove_entry(&next) } else { waiting.pop_first() } {
                    Some((_, Ok(ended))) => return each(News::Ended(Box::new(ended))),
                    Some((index, Err(cause))) => return Err(failed(index, plan.run(index), cause)),
                    None => match receiver.recv_timeout(SILENCE) {
                        Ok((index, replayed)) => _ = waiting.insert(index, replayed),
                        Err(_) => each(News::UnderWay(
                            shares.iter().map(|share| f64::from_bits(share.load(Ordering::Relaxed))).sum(),
                        ))?,
                    },
                }
            }
        });
        stopped.store(true, Ordering::Relaxed);
        outcome
    })
}

fn replay(
    index: usize,
    run: Run,
    detail: Detail,
    purpose: Use,
    watch: &dyn Fn(f64),
) -> std::result::Result<(Finished, WorkCurve), ReplayError> {
    let world = &run.setting.world;
    let workload = world.jobs.draw(run.trial);
    let faults = warmup::faults(run, &workload)?;
    let scenario =
        Scenario { faults, keep_attempts: detail == Detail::Attempts, ..world.scenario(&workload, run.trial) };
    let outcome = engine::replay_watched(scenario, run.policies, watch)?;
    let metrics = Metrics::new(&world.platform, &workload, &outcome);
    let has_curve = purpose == Use::Journal && run.trial.number == 0;
    let work_curve = if has_curve { WorkCurve::of(&workload, &outcome) } else { WorkCurve::default() };
    Ok((Finished { index, metrics, detail: (detail > Detail::Runs).then_some((workload, outcome)) }, work_curve))
}

fn failed(index: usize, run: Run, cause: ReplayError) -> Error {
    let fix = match cause {
        ReplayError::TooLong => "check the units of the run times, the speeds and the checkpoint interval",
        ReplayError::TooManyCheckpoints { .. } => "lengthen the checkpoint interval; a bare number is seconds",
        ReplayError::TooSlow { .. } => {
            "check the checkpoint interval against its cost, the available CPU, and the time between failures"
        }
        ReplayError::ImpossibleStart { .. } => {
            "have it start only jobs that it was given, once each, and only where they fit"
        }
        ReplayError::Unbalanced | ReplayError::Crashed => {
            "this is a fault in gridreplay or in a policy; please report it with the experiment"
        }
    };
    Error::new(format!("run {index} ({}): {cause}", run.policies.labels().join(", ")), fix)
}
