//! A bar on a terminal, and a line now and then in a batch log.

use super::note;
use crate::model::Time;
use crate::model::units::{counted, grouped};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

/// The first line in a log comes after this long, and each later one after twice the wait before.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

pub struct Progress {
    bar: ProgressBar,
    began: Instant,
    next_line: Duration,
    done: usize,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Progress {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} runs, {eta} left");
        let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.tick();
        Progress { bar, began: Instant::now(), next_line: FIRST_LINE, done: 0, total }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        self.bar.inc(1);
        let elapsed = self.began.elapsed();
        if self.bar.is_hidden() && elapsed >= self.next_line && self.done < self.total {
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
            let left =
                Time::from_secs((elapsed.as_secs_f64() * (self.total - self.done) as f64 / self.done as f64).ceil());
            note(&format!("{} of {} runs done, about {left} left\n", grouped(self.done), grouped(self.total)));
        }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
        note(&format!(
            "Replayed {} in {}\n",
            counted(self.done, "run"),
            Time::from_secs(self.began.elapsed().as_secs_f64())
        ));
    }
}
