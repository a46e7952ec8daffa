//! What became of one job, in words.

use super::{Timeline, lost};
use crate::error::{Error, Result, quoted};
use crate::model::{AttemptRecord, Cause, Ending, JobId, Status, Time};
use crate::text::counted;

impl Timeline<'_> {
    /// `name` is an id, or `workflow/id` where ids repeat. Times count from the first submit.
    pub fn story(&self, name: &str) -> Result<Vec<String>> {
        let id = self.find(name)?;
        let job = self.workload.job(id);
        let record = &self.outcome.jobs[id.index()];
        let mut lines = vec![format!(
            "Job {name} was submitted at {}, for {} on {}.",
            self.clock(job.submit),
            job.runtime,
            counted(job.cores, "core")
        )];
        let parents = self
            .workload
            .graph()
            .parents(id)
            .iter()
            .map(|parent| (self.outcome.jobs[parent.job.index()].completed().unwrap_or(Time::NEVER), parent.job));
        let mut since = job.submit;
        if let Some((finish, parent)) = parents.max().filter(|&(finish, _)| finish > job.submit) {
            let what = if finish == Time::NEVER {
                "never completed".into()
            } else {
                format!("was the last to complete, at {}", self.clock(finish))
            };
            lines.push(format!("Its parent {} {what}.", self.workload.name(parent)));
            since = finish;
        }
        for attempt in self.outcome.attempts.iter().filter(|attempt| attempt.job == id) {
            lines.push(self.tell(attempt, since));
            since = attempt.end;
        }
        lines.push(match record.status {
            Status::Completed => format!("Its turnaround was {}.", record.finish - job.submit),
            Status::Failed => "It was given up.".into(),
            Status::Rejected => "It was rejected, as it can never fit the platform.".into(),
            Status::Unfinished => "It was still waiting when the run ended.".into(),
        });
        Ok(lines)
    }

    fn find(&self, name: &str) -> Result<JobId> {
        let full = |id| {
            Some(format!(
                "{}/{}",
                self.workload.workflows().name(self.workload.needs(id).workflow? as usize),
                self.workload.name(id)
            ))
        };
        let found: Vec<_> = self
            .workload
            .ids()
            .filter(|&id| self.workload.name(id) == name || full(id).as_deref() == Some(name))
            .collect();
        match found[..] {
            [] => Err(Error::new(format!("the run has no job {}", quoted(name)), "give an id from the workload")),
            [first, second, ..] if full(first) != full(second) => Err(Error::new(
                format!("several workflows have a job {}", quoted(name)),
                format!("name one, as in {}", full(first).unwrap_or_default()),
            )),
            [first, ..] => Ok(first),
        }
    }

    fn clock(&self, time: Time) -> String {
        let secs = (time - self.span.start).secs().round() as i64;
        let days = if secs >= 86_400 { format!("{}-", secs / 86_400) } else { String::new() };
        format!("{days}{:02}:{:02}:{:02}", secs / 3600 % 24, secs / 60 % 60, secs % 60)
    }

    fn tell(&self, attempt: &AttemptRecord, since: Time) -> String {
        let nodes: Vec<_> = self.platform.each_node_under(&attempt.cores).collect();
        let place = match nodes[..] {
            [only] => format!("node {}", self.node_name(only)),
            _ => counted(nodes.len(), "node"),
        };
        let copy = if attempt.copy > 0 { ", an extra copy," } else { "" };
        let mut text = format!("Attempt {}{copy} started at {} on {place}", attempt.number, self.clock(attempt.start));
        if attempt.start > since {
            text += &format!(", after waiting {}", attempt.start - since);
        }
        if let Some((_, work)) = attempt.resumed {
            text += &format!(", from a checkpoint with {work} of work");
        }
        let earlier = &self.outages[..self.outages.partition_point(|outage| outage.start <= attempt.stop)];
        let culprit = earlier.iter().rev().find(|outage| outage.cause != Cause::Drain && nodes.contains(&outage.node));
        let culprit = culprit.map_or("a node".into(), |outage| format!("node {}", self.node_name(outage.node)));
        let ending = match attempt.ending {
            Ending::Completed => "completed".into(),
            Ending::Failed => format!("stopped when {culprit} failed"),
            Ending::Left => format!("stopped when {culprit} left"),
            Ending::ManagerFailed => "stopped when the manager failed".into(),
            Ending::Cancelled => "was cancelled, as another copy had won,".into(),
            Ending::Evicted => "gave way to another job".into(),
            Ending::Preempted => "was preempted".into(),
            Ending::Grown => "stopped to take more nodes".into(),
            Ending::TimedOut => "was killed at its time limit".into(),
            Ending::Stalled => "stood still until the run ended".into(),
        };
        let wrote = if attempt.checkpoints > 0 {
            format!("wrote {} and ", counted(attempt.checkpoints, "checkpoint"))
        } else {
            String::new()
        };
        text += &format!(". It {wrote}{ending} at {}", self.clock(attempt.stop));
        if let Some(span) = lost(attempt) {
            text += &format!(", with {} not saved", span.end - span.start);
        }
        if attempt.end > attempt.stop {
            text += &format!("; that went unnoticed for {}", attempt.end - attempt.stop);
        }
        text + "."
    }
}
