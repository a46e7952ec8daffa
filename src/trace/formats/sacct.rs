//! Slurm's `sacct`, with any delimiter or in columns of fixed width.

use super::accounting::{self, Wanted};
use super::attempts::{Ending, Record};
use super::slurm_cells::Shape;
use super::slurm_header::Header;
use super::slurm_time::{Stamp, span};
use super::{Evidence, Format, slurm_cells, slurm_resources, slurm_table};
use crate::error::{Error, Result, quoted};
use crate::model::{Request, Time};
use crate::text::units;
use crate::trace::native::jobs::{JobTables, Logged};
use crate::trace::{Account, Source};
use jiff::tz::TimeZone;

pub const FORMAT: Format<JobTables> = Format {
    name: "sacct",
    evidence: Evidence::Names,
    recognises: |head| header(head).is_some(),
    read: |source| accounting::read_one(source, scan),
};

pub const COMMAND: &str = "run: SLURM_TIME_FORMAT=%s sacct --allusers --allocations --duplicates --parsable2 --noconvert \
    --starttime=2025-01-01 --format=JobID,User,Account,QOS,Partition,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,State,NNodes,NCPUS,AllocTRES,Constraints,Priority,NodeList";

/// What Open XDMoD asks for, with no header.
const XDMOD: &str = "JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible Start End Elapsed ExitCode State NNodes \
    NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit NodeList JobName";

const IDS: &[&str] = &["jobid", "jobidraw"];
/// Columns that a native jobs table has no reason to have.
const OWN: &[&str] = &["elapsed", "elapsedraw", "alloccpus", "alloctres", "exitcode", "nodelist", "nnodes", "eligible"];
const OTHERS: &[&str] = &["jobname", "partition", "submit", "start", "end", "state", "ncpus", "timelimit"];

fn header(text: &str) -> Option<Header> {
    let is_header = |header: &Header| {
        let has_own = header.is_fixed_width() || header.has(OWN) || header.has(&["start"]) && header.has(&["end"]);
        header.has(IDS) && has_own && !header.has(&["runtime", "run_time", "duration", "length"])
    };
    Header::find(text, &[IDS, OWN, OTHERS].concat(), is_header).or_else(|| xdmod(text.lines().next()?))
}

fn xdmod(line: &str) -> Option<Header> {
    let header = Header::assumed(XDMOD);
    let cells = slurm_cells::split(line, "|", &header.shapes())?;
    let cell = |name| Some(cells[header.column(&[name])?]);
    let is_dated = Stamp::parse("", cell("submit")?, &TimeZone::UTC).is_ok_and(|stamp| stamp.is_some());
    let fits = is_dated && cell("elapsed")?.contains(':') && cell("exitcode")?.contains(':');
    fits.then_some(header)
}

pub fn scan(source: &Source, wanted: Wanted, each: &mut dyn FnMut(Record)) -> Result<Account> {
    let text = source.text();
    let header =
        header(&text).ok_or_else(|| Error::new("has no header of sacct's columns", COMMAND).at(&source.path, 1))?;
    let columns = Columns::of(&header).map_err(|error| error.at(&source.path, 1))?;
    let zone = source.reading.zone();
    let mut account = Account::of("sacct");
    let mut has_cut_partition = false;
    let mut has_cut_resources = false;
    slurm_table::records(source, &text, &header, &mut |line, cells| {
        let row = Row { line, cells, header: &header, columns: &columns };
        account.records += 1;
        if row.is_step()? {
            account.skip("a job step");
        } else if wanted(&row.id()) {
            has_cut_partition |= header.is_cut(row.cell(columns.partition));
            has_cut_resources |= header.is_cut(row.cell(columns.resources));
            each(row.record(&zone)?);
        }
        Ok(())
    })?;
    if has_cut_resources {
        account.remarks.push("sacct cut some lists of resources short, so those jobs have no GPUs or memory".into());
    }
    if has_cut_partition {
        let remark = "sacct cut some partitions' names short, so several may now be one; --parsable2 cuts nothing";
        account.remarks.push(remark.into());
    }
    if !header.has(&["ncpus", "alloccpus", "alloctres"]) {
        account
            .remarks
            .push("it has only the CPUs that jobs asked for, which may not be what they held; export NCPUS".into());
    }
    Ok(account)
}

/// How a state of Slurm's ends a record, and whether it says that a node failed.
pub fn ending(state: &str) -> (Ending, Option<bool>) {
    let word = state.split([' ', '+']).next().unwrap_or_default();
    let is = |states: &[&str]| states.iter().any(|state| state.eq_ignore_ascii_case(word));
    let ending = if is(&["COMPLETED"]) {
        Ending::Completed
    } else if is(&["REQUEUED", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL"]) {
        Ending::Requeued
    } else if is(&["RESIZING"]) {
        Ending::Resized
    } else if is(&["PENDING", "RUNNING", "SUSPENDED"]) {
        Ending::Unfinished
    } else if word.is_empty() {
        Ending::Unknown
    } else {
        Ending::Stopped
    };
    (ending, (!word.is_empty()).then(|| is(&["NODE_FAIL"])))
}

type Column = Option<usize>;

struct Columns {
    id: Column,
    cluster: Column,
    partition: Column,
    times: TimeColumns,
    state: Column,
    nodes: Column,
    cores: Column,
    /// A list of trackable resources, for what has no column of its own.
    resources: Column,
    asks: AskColumns,
    priority: Column,
    node_list: Column,
    free_text: Vec<usize>,
}

struct TimeColumns {
    submit: Column,
    eligible: Column,
    start: Column,
    end: Column,
    elapsed: Column,
    suspended: Column,
    limit: Column,
    limit_minutes: Column,
}

struct AskColumns {
    /// For a job that was given no resources.
    resources: Column,
    /// These two are for logs with no list of trackable resources. GPUs are for each node.
    generic_resources: Column,
    requested_memory: Column,
    constraint: Column,
    user: Column,
    account: Column,
    qos: Column,
    reservation: Column,
}

impl Columns {
    fn of(header: &Header) -> Result<Columns> {
        let column = |names: &[&str]| header.column(names);
        // What a job was given counts before what it asked for.
        let asked_cores = column(&["reqcpus"]).filter(|_| !header.has(&["alloctres"]));
        let columns = Columns {
            id: column(IDS),
            cluster: column(&["cluster"]),
            partition: column(&["partition"]),
            times: TimeColumns {
                submit: column(&["submit"]),
                eligible: column(&["eligible"]),
                start: column(&["start"]),
                end: column(&["end"]),
                elapsed: column(&["elapsedraw", "elapsed"]),
                suspended: column(&["suspended"]),
                limit: column(&["timelimit"]),
                limit_minutes: column(&["timelimitraw"]),
            },
            state: column(&["state"]),
            nodes: column(&["nnodes", "allocnodes"]),
            cores: column(&["ncpus", "alloccpus"]).or(asked_cores),
            resources: column(&["alloctres", "reqtres"]),
            asks: AskColumns {
                resources: column(&["reqtres"]),
                generic_resources: column(&["reqgres"]),
                requested_memory: column(&["reqmem"]),
                constraint: column(&["constraints"]),
                user: column(&["user"]),
                account: column(&["account"]),
                qos: column(&["qos"]),
                reservation: column(&["reservation"]),
            },
            priority: column(&["priority"]),
            node_list: column(&["nodelist"]),
            free_text: (0..)
                .zip(header.shapes())
                .filter(|&(_, shape)| shape == Shape::FreeText)
                .map(|(column, _)| column)
                .collect(),
        };
        let needs = [
            ("submit time (Submit)", columns.times.submit.or(columns.times.eligible)),
            (
                "run time (Elapsed, or Start and End)",
                columns.times.elapsed.or(columns.times.start.and(columns.times.end)),
            ),
            ("CPUs (NCPUS or AllocTRES)", columns.cores.or(columns.resources)),
        ];
        let lacking: Vec<_> = needs.iter().filter(|(_, column)| column.is_none()).map(|(what, _)| *what).collect();
        match lacking[..] {
            [] => Ok(columns),
            _ => Err(Error::new(format!("has no column for a job's {}", lacking.join(" or its ")), COMMAND)),
        }
    }
}

struct Row<'a> {
    line: usize,
    cells: &'a [&'a str],
    header: &'a Header,
    columns: &'a Columns,
}

impl Row<'_> {
    fn cell(&self, column: Column) -> &str {
        column.map_or("", |column| self.cells[column].trim_ascii())
    }

    /// Empty if it was cut short.
    fn whole_cell(&self, column: Column) -> &str {
        Some(self.cell(column)).filter(|cell| !self.header.is_cut(cell)).unwrap_or_default()
    }

    /// Where Slurm does not count memory, a job's list of resources has none, whatever it asked for.
    fn request(&self, cores: f64, nodes: f64) -> Request {
        let columns = &self.columns.asks;
        let resources = self.resources();
        let (mut gpus, mut memory) = slurm_resources::tracked_gpus_and_memory(resources);
        if gpus.is_nan() {
            gpus = slurm_resources::generic_gpus(self.whole_cell(columns.generic_resources), nodes);
        }
        if resources.is_empty() {
            memory = slurm_resources::requested_memory(self.cell(columns.requested_memory), cores, nodes);
        }
        Request {
            gpus: gpus as u32,
            memory: memory as u64,
            partition: self.cell(self.columns.partition).into(),
            // The CPUs that a job was given are all those of its nodes, if it had them to itself.
            exclusive: false,
            constraint: self.whole_cell(columns.constraint).into(),
            user: self.cell(columns.user).into(),
            account: self.cell(columns.account).into(),
            qos: self.cell(columns.qos).into(),
            reservation: self.cell(columns.reservation).into(),
        }
    }

    /// What the job was given, or else what it asked for.
    fn resources(&self) -> &str {
        let is_given = !self.cell(self.columns.resources).is_empty();
        self.whole_cell(if is_given { self.columns.resources } else { self.columns.asks.resources })
    }

    /// The width with which a job that never started stood in the queue; NaN if it was never eligible.
    fn queued_cores(&self, stated: f64) -> f64 {
        let eligible = self.columns.times.eligible;
        match slurm_resources::tracked(self.resources(), "cpu") {
            _ if eligible.is_some() && slurm_cells::is_blank(self.cell(eligible)) => f64::NAN,
            Some(asked) if stated.is_nan() || stated == 0.0 => units::number(asked),
            _ => stated,
        }
    }

    fn is_step(&self) -> Result<bool> {
        let id = self.cell(self.columns.id);
        if id.contains('.') || !self.header.is_cut(id) {
            return Ok(id.contains('.'));
        }
        // The dot may have been cut off, but a step also has no partition and no limit of its own.
        let of_jobs_only = self.columns.partition.or(self.columns.times.limit).ok_or_else(|| cut_short("JobID", id))?;
        Ok(self.cell(Some(of_jobs_only)).is_empty())
    }

    /// Ids that were cut short look alike, so their line tells them apart.
    fn id(&self) -> std::borrow::Cow<'_, str> {
        let id = self.cell(self.columns.id);
        if self.header.is_cut(id) { format!("{id}{}", self.line).into() } else { id.into() }
    }

    fn record(&self, zone: &TimeZone) -> Result<Record> {
        let columns = self.columns;
        let suspended = span(self.cell(columns.times.suspended)).max(0.0);
        let elapsed = span(self.cell(columns.times.elapsed));
        let times = self.times(zone, elapsed + suspended)?;
        let runtime = if elapsed.is_nan() { times.end - times.start - suspended } else { elapsed };
        let (ending, lost_a_node) = ending(self.cell(columns.state));
        let is_running = columns.times.end.is_some() && times.end.is_nan() && !times.start.is_nan();
        if elapsed.is_nan() && !is_running {
            self.check_runtime(&times)?;
        }
        // A column of fixed width has no room for the seconds of ten days or more.
        let limit = self.cell(columns.times.limit);
        let limit = limit.strip_suffix(":+").map_or_else(|| span(limit), |minutes| span(&format!("{minutes}:00")));
        let node_list =
            Some(self.cell(columns.node_list)).filter(|list| !list.contains("None assigned") && *list != "None");
        let is_in_doubt = times.is_ambiguous || (times.end - times.start - runtime).abs() > 1.0;
        let cores = self.count(columns.cores, "cpu")?;
        let cores = if runtime > 0.0 { cores } else { self.queued_cores(cores) };
        let nodes = self.count(columns.nodes, "node").unwrap_or(f64::NAN);
        let job = Logged {
            line: self.line,
            id: self.id().into(),
            submit: times.eligible,
            runtime,
            cores,
            nodes,
            request: self.request(cores, nodes.max(1.0)),
            estimate: if limit.is_nan() { units::number(self.cell(columns.times.limit_minutes)) * 60.0 } else { limit },
            priority: units::number(self.cell(columns.priority)),
            wait: times.start - times.eligible,
            node_list: node_list.unwrap_or_default().into(),
            held: is_in_doubt.then_some(0.0),
        };
        Ok(Record {
            job,
            cluster: self.cell(columns.cluster).into(),
            queued: times.submit,
            start: times.start,
            end: if columns.times.end.is_some() { times.end } else { times.start + runtime + suspended },
            suspended,
            ending: if is_running { Ending::Unfinished } else { ending },
            lost_a_node,
            free_text: (!columns.free_text.is_empty())
                .then(|| columns.free_text.iter().map(|&column| self.cells[column].trim()).collect()),
        })
    }

    /// `held` is how long the row says that it was from start to end.
    fn times(&self, zone: &TimeZone, held: f64) -> Result<Times> {
        let stamp = |name, column| Stamp::parse(name, self.cell(column), zone);
        let submit = stamp("Submit", self.columns.times.submit)?.map(|stamp| stamp.earlier);
        let eligible = stamp("Eligible", self.columns.times.eligible)?.map(|stamp| stamp.after(submit)).or(submit);
        let start_stamp = stamp("Start", self.columns.times.start)?;
        let end_stamp = stamp("End", self.columns.times.end)?;
        let mut start = start_stamp.map(|stamp| stamp.after(eligible));
        let mut end = end_stamp.map(|stamp| stamp.after(start));
        // Where clocks went back, the time between them may tell which readings are meant.
        if let (Some(from), Some(to), Some(earliest)) = (start_stamp, end_stamp, start) {
            let pairs = [(earliest, to.earlier), (earliest, to.later), (from.later, to.later)];
            if let Some((from, to)) = pairs.into_iter().find(|&(from, to)| (to - from).secs() == held) {
                start = Some(from);
                end = Some(to);
            }
        }
        let secs = |time: Option<Time>| time.map_or(f64::NAN, Time::secs);
        Ok(Times {
            submit: secs(submit.or(eligible)),
            eligible: secs(eligible),
            start: secs(start),
            end: secs(end),
            is_ambiguous: start_stamp.is_some_and(Stamp::is_ambiguous),
        })
    }

    /// With no elapsed time to go by, a job that ran must not pass for one that did not.
    fn check_runtime(&self, times: &Times) -> Result<()> {
        let elapsed = self.cell(self.columns.times.elapsed);
        if times.end < times.start {
            let fix =
                "if clocks went back while it ran, name the site's zone with --timezone; or export ElapsedRaw too";
            Err(Error::new("the job ends before it starts", fix))
        } else if !(times.end - times.start).is_nan() || slurm_cells::is_blank(elapsed) {
            Ok(())
        } else if self.header.is_cut(elapsed) {
            Err(cut_short("Elapsed", elapsed))
        } else {
            Err(Error::value("`Elapsed`", elapsed, "a span such as 1-02:30:00"))
        }
    }

    /// From `column`, or else from the item `name` in the list of resources.
    fn count(&self, column: Column, name: &str) -> Result<f64> {
        let resources = self.cell(self.columns.resources);
        let listed = || slurm_resources::tracked(resources, name);
        let figure = column.map(|_| self.cell(column)).or_else(listed).unwrap_or_default();
        if self.header.is_cut(figure) || (figure.is_empty() && self.header.is_cut(resources)) {
            return Err(cut_short("the count of CPUs", if column.is_some() { figure } else { resources }));
        }
        // Without `--noconvert`, sacct writes 2,048 as `2K`.
        Ok(figure
            .strip_suffix('K')
            .map_or_else(|| units::number(figure), |kibi| (units::number(kibi) * 1024.0).round()))
    }
}

/// A row's times in seconds; NaN for those that have not come.
struct Times {
    submit: f64,
    eligible: f64,
    start: f64,
    end: f64,
    is_ambiguous: bool,
}

fn cut_short(what: &str, cell: &str) -> Error {
    Error::new(
        format!("sacct cut {what} short, to {}", quoted(cell)),
        "export it again with --parsable2, which cuts nothing",
    )
}
