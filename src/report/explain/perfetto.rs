//! The run in the Trace Event Format, which Perfetto opens: a process for each node and a thread for each core.

use super::{Timeline, lost};
use crate::model::Time;
use crate::text::Named;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::Range;

impl Timeline<'_> {
    /// An attempt lies on its first core.
    pub fn write_trace(&self, out: &mut impl Write) -> io::Result<()> {
        let micros = |time: Time| (time.clamp(self.span.start, self.span.end) - self.span.start).micros();
        let named = |kind: &str, pid: u32, tid: u32, name: String| json!({ "ph": "M", "name": kind, "pid": pid, "tid": tid, "args": { "name": name } });
        write!(out, "{{\"traceEvents\":[\n{}", named("process_name", 0, 0, "cluster".into()))?;
        let mut emit = |event: Value| write!(out, ",\n{event}");
        let mut tracks = BTreeSet::new();
        // Cores' threads come first, and then one for each node and cause of outage.
        let mut slice = |node, tid: u32, span: Range<Time>, name: &str, args: Value| {
            tracks.insert((node, tid));
            let ts = micros(span.start);
            let pid = crate::model::NodeId::index(node) + 1;
            json!({ "ph": "X", "pid": pid, "tid": tid + 1, "ts": ts, "dur": micros(span.end) - ts, "name": name, "args": args })
        };
        for attempt in &self.outcome.attempts {
            let core = attempt.cores.first().map_or(0, |cores| cores.start);
            let node = self.platform.node_of(core);
            let cores = self.workload.job(attempt.job).cores;
            let args = json!({ "attempt": attempt.number, "outcome": attempt.ending.name(), "cores": cores, "checkpoints": attempt.checkpoints });
            emit(slice(
                node,
                core,
                attempt.start..attempt.end,
                &format!("job {}", self.workload.name(attempt.job)),
                args,
            ))?;
            let parts = [("restart or input", Some(attempt.start..attempt.began)), ("work not saved", lost(attempt))];
            for (name, span) in
                parts.into_iter().filter_map(|(name, span)| Some((name, span.filter(|span| !span.is_empty())?)))
            {
                emit(slice(node, core, span, name, json!({})))?;
            }
        }
        let cores = self.platform.core_count();
        for outage in &self.outages {
            emit(slice(
                outage.node,
                cores + 3 * outage.node.0 + outage.cause as u32,
                outage.start..outage.end,
                outage.cause.name(),
                json!({}),
            ))?;
        }
        for (node, tid) in tracks {
            emit(named("process_name", node.0 + 1, tid + 1, format!("node {}", self.node_name(node))))?;
            emit(named(
                "thread_name",
                node.0 + 1,
                tid + 1,
                if tid < cores { format!("core {tid}") } else { "outages".into() },
            ))?;
        }
        for (name, steps) in self.series() {
            for (time, count) in steps.changes() {
                emit(json!({ "ph": "C", "pid": 0, "name": name, "ts": micros(time), "args": { "count": count } }))?;
            }
        }
        writeln!(out, "\n]}}")
    }
}
