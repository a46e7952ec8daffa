//! A bar on a terminal, and a line now and then in a batch log.

use super::note;
use crate::model::Time;
use crate::study::Done;
use crate::text::{counted, grouped};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// The first line in a log comes after this long, and each later one after twice the wait before.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

pub struct Progress {
    threads: usize,
    bar: ProgressBar,
    began: Instant,
    next_line: Duration,
    /// The runs that were done before it began.
    resumed: Option<usize>,
}

impl Progress {
    pub fn new(threads: usize) -> Progress {
        Progress { threads, bar: ProgressBar::hidden(), began: Instant::now(), next_line: FIRST_LINE, resumed: None }
    }

    pub fn advance(&mut self, Done { runs: done, under_way, of: total }: Done) {
        let resumed = self.resumed.unwrap_or_else(|| self.begin(done, total));
        let fresh = done - resumed;
        let elapsed = self.began.elapsed();
        let made = fresh as f64 + under_way;
        let left = || Time::from_secs((elapsed.as_secs_f64() * ((total - resumed) as f64 - made) / made).ceil());
        self.bar.set_position(done as u64);
        if made > 0.0 && !self.bar.is_hidden() {
            self.bar.set_message(format!(", about {} left", left()));
        }
        if done == total {
            self.bar.finish_and_clear();
            let took = Time::from_secs(elapsed.as_secs_f64());
            let threads = self.threads.min(fresh).max(1);
            note(&format!("Replayed {} in {took} on {}\n", counted(fresh, "run"), counted(threads, "thread")));
        } else if self.bar.is_hidden() && elapsed >= self.next_line && made > 0.0 {
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
            note(&format!("{} of {} runs done, about {} left\n", grouped(done), grouped(total), left()));
        }
    }

    fn begin(&mut self, done: usize, total: usize) -> usize {
        if done > 0 {
            note(&format!("Resuming: the journal has {} of {}\n", grouped(done), counted(total, "run")));
        }
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs{msg}");
        let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.bar = bar.with_position(done as u64);
        self.began = Instant::now();
        self.bar.tick();
        *self.resumed.insert(done)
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
