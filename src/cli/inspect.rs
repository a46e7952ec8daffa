//! `gridreplay inspect`

use super::input::{Input, Trace};
use super::layout::{histogram, paragraph};
use crate::error::Result;
use crate::model::{Cause, CoreTime, Node, Platform, Time, TraceKind, Workload};
use crate::scenario::Reliability;
use crate::text::{counted, grouped, rounded};
use crate::trace::{Account, JobsFile, LoadFile, Machine, Origin, OutagesFile};
use serde_json::{Map, Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Describe a trace: what was read, what was skipped, and what it holds
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, with times in seconds
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

/// The same findings for scripts and for people.
#[derive(Default)]
struct Findings {
    facts: Map<String, Value>,
    text: String,
}

pub fn run(args: &Args) -> Result<String> {
    let findings = match args.input.read()? {
        Trace::Workload(file) => Findings::new("workload", &file.account).workload(&file)?,
        Trace::Failures(file) => Findings::new("failures", &file.account).failures(&file, args.input.nodes),
        Trace::Platform(account, file, _) => Findings::new("platform", &account).platform(&file.platform),
        Trace::Load(account, load) => Findings::new("load", &account).load(&load),
    };
    Ok(if args.json { format!("{:#}\n", Value::from(findings.facts)) } else { findings.text })
}

impl Findings {
    fn new(kind: &str, account: &Account) -> Findings {
        let mut findings = Findings::default();
        let facts = json!({ "kind": kind, "format": account.format, "records": account.records, "skipped": account.skipped, "ignored_columns": account.ignored_columns, "notes": account.remarks });
        findings.add("Read", format!("{kind} ({}), {}", account.format, counted(account.records, "record")), facts);
        findings.list("Skipped", account.describe_skipped().into_iter());
        findings.list("Not used", account.ignored_columns.iter().cloned());
        for remark in &account.remarks {
            findings.add("Note", remark.clone(), Value::Null);
        }
        findings
    }

    fn add(&mut self, heading: &str, line: String, facts: Value) {
        self.text += &paragraph(&format!("{heading:<12}"), &line);
        self.facts.extend(facts.as_object().cloned().unwrap_or_default());
    }

    fn list(&mut self, heading: &str, items: impl Iterator<Item = String>) {
        let line = items.collect::<Vec<_>>().join(", ");
        if !line.is_empty() {
            self.add(heading, line, Value::Null);
        }
    }

    fn workload(mut self, file: &JobsFile) -> Result<Findings> {
        let workload = &file.workload;
        let jobs = file.workload.jobs();
        let Origin { epoch, machine, in_flop, .. } = file.origin;
        let first = workload.first_submit();
        let last = workload.last_submit();
        let work = workload.work().secs();
        let widest = jobs.iter().map(|job| job.cores).max().unwrap_or(0);
        let longest = jobs.iter().map(|job| job.runtime).max().unwrap_or_default();
        // Sizes in flop are reported as they stand, which is their time at speed 1.
        let scale = if in_flop { Origin::FLOP } else { 1.0 };
        let amount = |time: Time| {
            if in_flop { format!("{} flop", grouped(time.micros())) } else { time.to_string() }
        };
        let total = if in_flop { String::new() } else { format!(", {} core-hours", rounded(work / 3600.0)) };
        let facts = json!({ "jobs": jobs.len(), "core_seconds": work * scale, "max_width": widest, "max_runtime_s": longest.secs() * scale, "estimates_missing": file.without_estimates().count(), "estimates_overrun": file.overruns() });
        self.add(
            "Jobs",
            format!(
                "{}, up to {} wide and {} long{total}",
                grouped(jobs.len()),
                counted(widest, "core"),
                amount(longest)
            ),
            facts,
        );
        self.core_time(file);
        self.requests(workload);
        self.add(
            "Submitted",
            span(first..last, epoch),
            json!({ "first_submit": first.secs(), "last_submit": last.secs(), "span_s": (last - first).secs() }),
        );

        let edges = workload.graph().edge_count();
        let path = workload.critical_path();
        self.facts.extend([
            ("edges".into(), json!(edges)),
            ("critical_path_s".into(), json!(path.secs() * scale)),
            ("workflows".into(), json!(workload.workflows().len())),
        ]);
        self.list(
            "Graph",
            (edges > 0)
                .then(|| {
                    format!(
                        "{} in {}, critical path {}",
                        counted(edges, "edge"),
                        counted(workload.workflows().len(), "workflow"),
                        amount(path)
                    )
                })
                .into_iter(),
        );
        let (machine, how) = match machine {
            Some(_) => (machine, "by its header"),
            None => (file.used_machine()?, "that its jobs used"),
        };
        if let Some(Machine { nodes, cores }) = machine {
            let lead_in = file.lead_in();
            let exported = last - first - lead_in.span;
            let load = (exported > Time::ZERO).then(|| (work - lead_in.work.secs()) / exported.on(cores).secs());
            let offered = load.map(|load| format!("; offered load {}%", rounded(100.0 * load))).unwrap_or_default();
            let facts = json!({ "machine_nodes": nodes, "machine_cores": cores, "offered_load": load });
            self.add(
                "Machine",
                format!("{} and {} {how}{offered}", counted(nodes, "node"), counted(cores, "core")),
                facts,
            );
        }
        if let Some(wait) = file.mean_wait() {
            self.add(
                "Waits",
                format!("{wait} on average, as recorded"),
                json!({ "recorded_wait_mean_s": wait.secs() }),
            );
        }
        self.list("Partitions", file.partitions().into_iter().take(40).map(Into::into));
        self.text += &spans("Run times", jobs.iter().map(|job| job.runtime).filter(|_| !in_flop));
        let widths: Vec<_> = (0..=widest.ilog2() / 2).map(|step| 1 << (2 * step)).collect();
        let label = |&from: &u32| format!("{} to {}", grouped(from), grouped(4 * u64::from(from) - 1));
        self.text += &histogram(
            "Cores",
            &widths.iter().map(label).collect::<Vec<_>>(),
            jobs.iter().filter(|_| widest > 1).map(|job| job.cores.ilog2() as usize / 2),
        );
        Ok(self)
    }

    fn requests(&mut self, workload: &Workload) {
        let requests = || workload.ids().filter_map(|job| Some((workload.job(job), workload.request(job)?)));
        let with_gpus = requests().filter(|(_, request)| request.gpus > 0).count();
        if with_gpus > 0 {
            let time: CoreTime = requests().map(|(job, request)| job.runtime.on(request.gpus)).sum();
            let line =
                format!("used by {}, for {} GPU-hours", counted(with_gpus, "job"), rounded(time.secs() / 3600.0));
            self.add("GPUs", line, json!({ "gpu_jobs": with_gpus, "gpu_seconds": time.secs() }));
        }
        if let Some(most @ 1..) = requests().map(|(_, request)| request.memory).max() {
            self.add("Memory", format!("up to {} for a job", gibibytes(most)), json!({ "max_memory_bytes": most }));
        }
    }

    fn core_time(&mut self, file: &JobsFile) {
        let left_out = file.account.left_out.iter().map(|(reason, time)| (reason.to_string(), json!(time.secs())));
        self.facts.insert("core_seconds_left_out".into(), left_out.collect());
        self.list("Left out", file.account.describe_left_out(file.workload.work()).into_iter());
        let has_no_work = file.workload.work() == CoreTime::default();
        self.list(
            "Caution",
            has_no_work.then(|| "the workload has no work: every job takes no time".into()).into_iter(),
        );
    }

    fn failures(mut self, file: &OutagesFile, size: Option<u32>) -> Findings {
        let trace = file.trace();
        let systems = file.systems();
        let window = trace.span.clone();
        let size = size.or(trace.size);
        let lengths = || trace.outages.iter().map(|outage| outage.end.min(window.end) - outage.start);
        let lasting = lengths().filter(|&length| length > Time::ZERO).count();
        let down = lengths().map(|length| length.on(1)).sum::<CoreTime>().secs();
        let failures = || trace.outages.iter().filter(|outage| outage.cause == Cause::Failure);
        let facts = json!({ "outages": lasting, "instant_outages": trace.outages.len() - lasting, "failures": failures().count(), "down_seconds": down });
        let instants = trace.outages.len() - lasting;
        self.add(
            "Outages",
            format!(
                "{} after merging: {}, and {} of no length",
                grouped(trace.outages.len()),
                counted(failures().count(), "failure"),
                grouped(instants)
            ),
            facts,
        );
        let clock = match trace.kind {
            TraceKind::Script => "a script, on the workload's clock",
            TraceKind::DatedLog => "a log",
            TraceKind::UndatedLog => "a log with no dates",
        };
        let facts = json!({ "first_time": window.start.secs(), "last_time": window.end.secs(), "span_s": (window.end - window.start).secs(), "is_log": trace.kind != TraceKind::Script });
        self.add(
            "Window",
            format!("{}; {clock}", span(window.clone(), (trace.kind == TraceKind::DatedLog).then_some(Time::ZERO))),
            facts,
        );
        let known = size.map_or("how many did not is not stated; give --nodes".into(), |size| {
            format!("the machine has {}", grouped(size))
        });
        let facts = json!({ "nodes": file.listed.unwrap_or(trace.names.len() as u32), "machine_nodes": size, "systems": systems.iter().map(|(name, _)| name).filter(|name| !name.is_empty()).collect::<Vec<_>>() });
        self.add("Nodes", format!("{} went down; {known}", grouped(trace.names.len())), facts);

        let reliability = Reliability::of(trace.outages.iter(), &window, size.unwrap_or(0));
        let repairs: Vec<f64> = failures()
            .filter(|outage| outage.end < Time::HORIZON)
            .map(|outage| (outage.end - outage.start).secs())
            .collect();
        let mttr = (!repairs.is_empty()).then(|| Time::from_secs(repairs.iter().sum::<f64>() / repairs.len() as f64));
        let mtbf = reliability.mtbf.filter(|_| size.is_some() && systems.len() <= 1 && !trace.shows_no_time_up());
        let shown = |time: Option<Time>| time.map_or("unknown".into(), |time| time.to_string());
        self.add(
            "Rates",
            format!("MTBF {} a node, MTTR {}", shown(mtbf), shown(mttr)),
            json!({ "mtbf_s": mtbf.map(Time::secs), "mttr_s": mttr.map(Time::secs) }),
        );
        self.list(
            "Systems",
            (systems.len() > 1).then(|| format!("{}; choose one with --system", file.list_systems())).into_iter(),
        );
        self.list("Caution", reliability.caution().filter(|_| trace.kind != TraceKind::Script).into_iter());

        let worst = commonest(
            failures().filter(|outage| !outage.node.is_service()).map(|outage| trace.names.name(outage.node.index())),
        );
        self.facts.insert(
            "worst_nodes".into(),
            worst.iter().map(|(name, count)| json!({ "node": name, "failures": count })).collect(),
        );
        self.list("Worst nodes", worst.iter().map(|(name, count)| format!("{name} ({})", grouped(count))));
        let reasons =
            commonest(file.rows.iter().filter(|row| !row.reason.is_empty()).map(|row| row.reason.to_string()));
        self.list("Reasons", reasons.iter().map(|(reason, count)| format!("{reason} ({})", grouped(count))));
        self.text += &spans("Time down", lengths());
        self
    }

    fn platform(mut self, platform: &Platform) -> Findings {
        let nodes = platform.node_count();
        let cores = platform.core_count();
        self.add(
            "Nodes",
            format!("{}, with {} in all", grouped(nodes), counted(cores, "core")),
            json!({ "nodes": nodes, "cores": cores, "gpus": platform.gpu_count() }),
        );
        let kinds = commonest(platform.node_ids().map(|node| describe(platform.node(node))));
        self.list("Kinds", kinds.iter().map(|(kind, count)| format!("{} of {kind}", grouped(count))));
        self.list(
            "Partitions",
            platform
                .partitions
                .iter()
                .take(40)
                .map(|(name, nodes)| format!("{name} ({})", counted(nodes.len(), "node"))),
        );
        self
    }

    fn load(mut self, load: &LoadFile) -> Findings {
        let mean = load.changes.iter().map(|change| change.cpu).sum::<f64>() / load.changes.len().max(1) as f64;
        let facts = json!({ "nodes": load.names.len(), "cpu_available_mean": mean });
        self.add(
            "Load",
            format!(
                "{}, with {}% of the CPU available in the mean row",
                counted(load.names.len(), "node"),
                rounded(100.0 * mean)
            ),
            facts,
        );
        let labels: Vec<_> = (0..5).map(|step| format!("{} to {}%", 20 * step, 20 * step + 20)).collect();
        self.text += &histogram(
            "CPU available",
            &labels,
            load.changes.iter().map(|change| ((change.cpu * 5.0) as usize).min(4)),
        );
        self
    }
}

/// `64 cores + 4 GPUs + 512 GiB`
fn describe(node: Node) -> String {
    let gpus = (node.gpus > 0).then(|| counted(node.gpus, "GPU"));
    let memory = (node.memory > 0).then(|| gibibytes(node.memory));
    [counted(node.cores, "core")].into_iter().chain(gpus).chain(memory).collect::<Vec<_>>().join(" + ")
}

fn gibibytes(bytes: u64) -> String {
    format!("{} GiB", rounded(bytes as f64 / f64::from(1 << 30)))
}

/// `epoch` is the Unix time of time 0, where that is known.
fn span(span: std::ops::Range<Time>, epoch: Option<Time>) -> String {
    let date = |time: Time| {
        Some(jiff::Timestamp::from_microsecond((epoch? + time).micros()).ok()?.strftime("%Y-%m-%d %H:%M").to_string())
    };
    let dates = date(span.start).zip(date(span.end)).map(|(from, to)| format!(", from {from} to {to} UTC"));
    if span.is_empty() {
        "all at once".into()
    } else {
        format!("over {}{}", span.end - span.start, dates.unwrap_or_default())
    }
}

fn spans(title: &str, spans: impl Iterator<Item = Time>) -> String {
    let limits =
        [Time::SECOND * 10, Time::MINUTE, Time::MINUTE * 10, Time::HOUR, Time::HOUR * 6, Time::DAY, Time::WEEK];
    let labels = [
        "under 10 s",
        "10 s to 1 min",
        "1 to 10 min",
        "10 min to 1 h",
        "1 to 6 h",
        "6 to 24 h",
        "1 to 7 d",
        "a week or more",
    ];
    histogram(title, &labels.map(String::from), spans.map(|span| limits.partition_point(|&limit| limit <= span)))
}

/// The five commonest, with their counts.
fn commonest(items: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.truncate(5);
    counts
}
