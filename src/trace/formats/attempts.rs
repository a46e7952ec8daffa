//! One job from the records of its attempts, and of the sizes that each attempt had.

use crate::model::Time;
use crate::text::{counted, grouped, units};
use crate::trace::native::jobs::{ADDED_UP, JobLog, Logged};
use crate::trace::{Kill, Requeued, Rerun};
use std::collections::{HashMap, HashSet};

/// One row of an accounting log. Times are seconds, and NaN is unknown.
pub struct Record {
    /// As far as this row tells.
    pub job: Logged,
    pub cluster: String,
    /// When the job was submitted, or requeued or resized for this row.
    pub queued: f64,
    pub start: f64,
    pub end: f64,
    /// How long it was suspended, which its run time leaves out.
    pub suspended: f64,
    pub ending: Ending,
    /// Whether a node's failure ended it; `None` if the log does not say.
    pub lost_a_node: Option<bool>,
    /// Its name and other free text, joined. Rows that differ in that are no copies.
    pub free_text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Completed,
    /// For good, before its work was done.
    Stopped,
    /// In a way that may put it back in the queue.
    Requeued,
    /// It goes on at another size.
    Resized,
    Unfinished,
    /// The log has no states, so only the next record can show that the job went on.
    Unknown,
}

impl Record {
    fn id(&self) -> (&str, &str) {
        (&self.cluster, &self.job.id)
    }

    /// Whether it is `previous` again, from an export that overlaps or was made before it ended.
    fn repeats(&self, previous: &Record) -> bool {
        let same = |a: f64, b: f64| a.total_cmp(&b).is_eq();
        let has_same_text = self.free_text.as_ref().zip(previous.free_text.as_ref()).is_none_or(|(a, b)| a == b);
        let is_same_attempt = match self.ending {
            Ending::Unfinished => self.start.is_nan() || same(self.start, previous.start),
            _ => same(self.start, previous.start) && same(self.job.runtime, previous.job.runtime) && has_same_text,
        };
        self.id() == previous.id() && same(self.queued, previous.queued) && is_same_attempt
    }

    /// Whether it is the attempt of `previous` at another size.
    fn resizes(&self, previous: &Record) -> bool {
        let has_no_pause = self.start <= previous.end && self.job.cores != previous.job.cores;
        previous.ending == Ending::Resized || (previous.ending == Ending::Unknown && has_no_pause)
    }

    /// A job's next record is submitted as its last one ends. An id comes round again only much later.
    fn continues(&self, previous: &Record) -> bool {
        let is_much_later = self.queued > previous.end + Time::HOUR.secs();
        self.id() == previous.id()
            && matches!(previous.ending, Ending::Requeued | Ending::Resized | Ending::Unknown)
            && !is_much_later
    }
}

/// By job, and then in the order of events.
pub fn sort(records: &mut [Record]) {
    records.sort_by(|a, b| {
        let is_unfinished = |record: &Record| record.ending == Ending::Unfinished;
        (a.id().cmp(&b.id()))
            .then(a.queued.total_cmp(&b.queued))
            .then(a.start.total_cmp(&b.start))
            .then(is_unfinished(a).cmp(&is_unfinished(b)))
    });
}

/// The records of each job among those that [`sort`] has ordered.
pub fn jobs(mut records: &[Record]) -> impl Iterator<Item = &[Record]> {
    std::iter::from_fn(move || {
        let mut last = records.first()?;
        let mut length = 1;
        for record in &records[1..] {
            if !record.repeats(last) {
                if !record.continues(last) {
                    break;
                }
                last = record;
            }
            length += 1;
        }
        records.split_off(..length)
    })
}

/// A time that the job ran without being requeued.
struct Attempt {
    job: Logged,
    ending: Ending,
}

impl Attempt {
    fn completed(&self) -> bool {
        matches!(self.ending, Ending::Completed | Ending::Unknown)
    }
}

/// The attempts that `records` show, with the sizes of each joined. The rest goes in `log`'s account.
fn attempts(records: &[Record], log: &mut JobLog) -> Vec<Attempt> {
    let mut attempts = Vec::<Attempt>::new();
    let mut previous: Option<&Record> = None;
    for record in records {
        if previous.is_some_and(|previous| record.repeats(previous)) {
            log.account.skip("listed twice");
            continue;
        }
        let mut job = record.job.clone();
        let resized = previous.replace(record).filter(|previous| record.resizes(previous));
        // Some versions of Slurm give the row after a resize the job's first start, and its whole time.
        if let Some(resized) = resized.filter(|resized| record.start < resized.end) {
            job.runtime -= resized.end - record.start;
        }
        note_kill(record, log);
        log.account.leave_out("suspended", record.suspended, job.cores);
        match (record.ending, job.fault(), attempts.last_mut()) {
            (Ending::Unfinished, _, _) if !log.keeps_running && (!record.start.is_nan() || job.ran()) => {
                log.skip("not finished", &job)
            }
            (_, Some(fault), _) => log.skip(fault, &job),
            (ending, None, Some(attempt))
                if resized.is_some() && matches!(attempt.ending, Ending::Resized | Ending::Unknown) =>
            {
                log.account.skip(ADDED_UP);
                *attempt = Attempt { job: attempt.job.clone().followed_by(&job), ending };
            }
            (ending, None, _) => attempts.push(Attempt { job, ending }),
        }
    }
    attempts
}

fn note_kill(record: &Record, log: &mut JobLog) {
    let Some(lost_a_node) = record.lost_a_node else { return };
    let kills = log.kills.get_or_insert_default();
    if lost_a_node && let Ok(time) = units::seconds(record.end) {
        let job = &record.job;
        let held = units::seconds(job.runtime).ok().map(|runtime| runtime.on(job.cores as u32));
        kills.push(Kill { job: job.id.clone(), time, node_list: job.node_list.clone(), held });
    }
}

/// The same as [`enter`] for a job of one record, as most are, with no copy made of it.
pub fn enter_alone(record: Record, requeues: &mut Requeues, log: &mut JobLog) {
    if record.ending == Ending::Unfinished || record.job.fault().is_some() {
        return enter(&[record], requeues, log);
    }
    note_kill(&record, log);
    log.account.leave_out("suspended", record.suspended, record.job.cores);
    log.push(Logged { wait: record.start - record.job.submit, ..record.job });
}

/// Adds the job of `records` to `log`, as submitted when it first became eligible.
pub fn enter(records: &[Record], requeues: &mut Requeues, log: &mut JobLog) {
    let mut attempts = attempts(records, log);
    let job = match (attempts.pop(), &attempts[..]) {
        (None, _) => return records.last().into_iter().for_each(|record| withdraw(record, log)),
        (Some(only), []) => only.job,
        (Some(last), earlier) => join(earlier, &last, requeues, log),
    };
    let submit = records.iter().map(|record| record.job.submit).fold(f64::NAN, f64::min);
    let start = records.iter().map(|record| record.start).fold(f64::NAN, f64::min);
    // An attempt that took no time may have come first.
    let held = if start < job.submit + job.wait { Some(0.0) } else { job.held };
    log.push(Logged { submit, wait: start - submit, held, ..job });
}

/// Keeps a job that did no work, if it stood in the queue.
fn withdraw(record: &Record, log: &mut JobLog) {
    let was_cancelled = record.start.is_nan() || record.job.node_list.is_empty() && record.ending == Ending::Stopped;
    if !record.job.ran() {
        log.withdraw(&record.job, if was_cancelled { record.end } else { f64::NAN });
    }
}

fn join(earlier: &[Attempt], last: &Attempt, requeues: &mut Requeues, log: &mut JobLog) -> Logged {
    let all: Vec<&Logged> = earlier.iter().chain([last]).map(|attempt| &attempt.job).collect();
    let span = |job: &&Logged| {
        let start = job.submit + job.wait;
        Some(units::seconds(start).ok()?..units::seconds(start + job.runtime).ok()?)
    };
    log.reruns.push(Rerun { job: last.job.id.clone(), attempts: all.iter().filter_map(span).collect() });
    let job = if requeues.decide(earlier, last) == Requeued::Resumed {
        earlier.iter().for_each(|_| log.account.skip(ADDED_UP));
        all[1..].iter().fold(all[0].clone(), |job, next| job.followed_by(next))
    } else {
        // A job that never completed is at least as long as its longest attempt.
        let longest = (0..all.len()).max_by(|&a, &b| work(all[a]).total_cmp(&work(all[b])));
        let kept = longest.filter(|_| !last.completed()).unwrap_or(earlier.len());
        for (_, lost) in all.iter().enumerate().filter(|&(index, _)| index != kept) {
            log.skip("an earlier attempt of a requeued job", lost);
        }
        all[kept].clone()
    };
    // Attempts of its size show further nodes that can hold it.
    let is_same_size = |other: &Logged| other.cores == job.cores && other.nodes.total_cmp(&job.nodes).is_eq();
    let mut seen = HashSet::new();
    let lists = all.iter().filter(|other| is_same_size(other)).map(|other| &*other.node_list);
    let node_list = lists.filter(|list| seen.insert(*list)).collect::<Vec<_>>().join(" ");
    let first = all[0];
    let held =
        if is_same_size(first) && !first.node_list.is_empty() { first.held.unwrap_or(first.runtime) } else { 0.0 };
    Logged { submit: first.submit, wait: first.wait, node_list, held: Some(held), ..job }
}

fn work(job: &Logged) -> f64 {
    job.runtime * job.cores
}

/// A job that completes in less time than an earlier attempt took cannot have begun again.
fn shows_resuming(earlier: &[Attempt], last: &Attempt) -> bool {
    /// An attempt's time includes that of killing it.
    const MARGIN_SECONDS: f64 = 60.0;
    let is_longer = |attempt: &Attempt| {
        attempt.job.runtime > last.job.runtime + MARGIN_SECONDS && work(&attempt.job) > work(&last.job)
    };
    last.completed() && earlier.iter().any(is_longer)
}

/// Decides which requeued jobs resumed from a checkpoint, and counts them.
#[derive(Default)]
pub struct Requeues {
    stated: Option<Requeued>,
    partitions: HashMap<String, Tally>,
    resumed: usize,
    restarted: usize,
}

/// Of a partition's jobs that were requeued and then completed.
#[derive(Default)]
struct Tally {
    jobs: usize,
    showing: usize,
}

impl Tally {
    /// Half of the jobs that resume show it: those that were requeued in their second half.
    /// So once over a third of all do, most of the others have resumed too.
    fn mostly_resumes(&self) -> bool {
        const ENOUGH: usize = 5;
        self.showing >= ENOUGH && 3 * self.showing > self.jobs
    }
}

impl Requeues {
    pub fn infer<'a>(stated: Option<Requeued>, jobs: impl Iterator<Item = &'a [Record]>) -> Requeues {
        let mut partitions = HashMap::<String, Tally>::new();
        let mut unused = JobLog::new(Default::default());
        for records in jobs {
            if let Some((last, earlier @ [_, ..])) = attempts(records, &mut unused).split_last()
                && last.completed()
            {
                let tally = partitions.entry(last.job.request.partition.clone()).or_default();
                tally.jobs += 1;
                tally.showing += usize::from(shows_resuming(earlier, last));
            }
        }
        Requeues { stated, partitions, ..Requeues::default() }
    }

    fn decide(&mut self, earlier: &[Attempt], last: &Attempt) -> Requeued {
        let is_usual = self.partitions.get(&last.job.request.partition).is_some_and(Tally::mostly_resumes);
        let inferred = if is_usual || shows_resuming(earlier, last) { Requeued::Resumed } else { Requeued::Restarted };
        let decision = self.stated.unwrap_or(inferred);
        *if decision == Requeued::Resumed { &mut self.resumed } else { &mut self.restarted } += 1;
        decision
    }

    /// What was inferred, if anything.
    pub fn remark(&self) -> Option<String> {
        let all = self.resumed + self.restarted;
        (self.stated.is_none() && all > 0).then(|| {
            format!(
                "{} ran again after a requeue: {} taken as resumed (all attempts count) and {} as restarted \
                (one counts); --requeued overrides that",
                counted(all, "job"),
                grouped(self.resumed),
                grouped(self.restarted)
            )
        })
    }
}
