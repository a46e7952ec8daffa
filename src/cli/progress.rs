//! A bar on a terminal, and a line now and then in a batch log.

use super::note;
use crate::error::Result;
use crate::model::Time;
use crate::study::Done;
use crate::text::{counted, grouped};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// The first line in a log comes after this long, and each later one after twice the wait before.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// Shows the progress of the `sweep`, and at its end how long it took.
pub fn watch<T>(threads: usize, sweep: impl FnOnce(&mut dyn FnMut(Done)) -> Result<T>) -> Result<T> {
    let mut progress = None;
    let outcome = sweep(&mut |done| progress.get_or_insert_with(|| Progress::begin(done)).advance(done));
    if let Some(progress) = progress {
        progress.bar.finish_and_clear();
        outcome.iter().for_each(|_| note(&progress.summary(threads)));
    }
    outcome
}

struct Progress {
    bar: ProgressBar,
    began: Instant,
    next_line: Duration,
    /// The runs replayed since `began`, without those that the journal already had.
    fresh: usize,
    /// From `began` to the last update.
    elapsed: Duration,
}

impl Progress {
    fn begin(done: Done) -> Progress {
        if done.resumed > 0 {
            note(&format!("Resuming: the journal has {} of {}\n", grouped(done.resumed), counted(done.of, "run")));
        }
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs{msg}");
        let bar = ProgressBar::new(done.of as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Progress { bar, began: Instant::now(), next_line: FIRST_LINE, fresh: 0, elapsed: Duration::ZERO }
    }

    fn advance(&mut self, done: Done) {
        self.fresh = done.runs - done.resumed;
        self.elapsed = self.began.elapsed();
        self.bar.set_length(done.of as u64);
        self.bar.set_position(done.runs as u64);
        let made = self.fresh as f64 + done.under_way;
        if made == 0.0 || done.runs == done.of {
            return;
        }
        let to_make = (done.of - done.resumed) as f64 - made;
        let left = Time::from_secs((self.elapsed.as_secs_f64() * to_make / made).ceil());
        if !self.bar.is_hidden() {
            self.bar.set_message(format!(", about {left} left"));
        } else if self.elapsed >= self.next_line {
            self.next_line = self.elapsed + self.elapsed.min(LONGEST_SILENCE);
            note(&format!("{} of {} runs done, about {left} left\n", grouped(done.runs), grouped(done.of)));
        }
    }

    fn summary(&self, threads: usize) -> String {
        let took = Time::from_secs(self.elapsed.as_secs_f64());
        let threads = threads.min(self.fresh).max(1);
        format!("Replayed {} in {took} on {}\n", counted(self.fresh, "run"), counted(threads, "thread"))
    }
}

/// A line now and then, for runs whose number is not known ahead.
pub struct Count {
    opening: &'static str,
    runs: usize,
    began: Instant,
    next_line: Duration,
}

impl Count {
    pub fn new(opening: &'static str) -> Count {
        Count { opening, runs: 0, began: Instant::now(), next_line: FIRST_LINE }
    }

    pub fn advance(&mut self) {
        self.runs += 1;
        let elapsed = self.began.elapsed();
        if elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
            note(&format!("{} {}\n", self.opening, counted(self.runs, "run")));
        }
    }
}
