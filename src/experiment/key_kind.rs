//! What it means to sweep a key.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// It picks a log, a part of one, or another machine's failures. Among those, none is best.
    Trace,
    /// It changes the jobs in some other way.
    Jobs,
    /// What a site can buy.
    Platform,
    /// What checkpoints cost, which a site can change but must also assume.
    Checkpointing,
    /// Anything else that a site can choose.
    Choice,
    /// What a site cannot choose, such as its failure rate.
    Assumption,
}

/// By how a key starts. The first that matches counts.
const KINDS: [(&str, KeyKind); 13] = [
    ("workload.min_nodes", KeyKind::Choice),
    ("workload.file", KeyKind::Trace),
    ("workload.partition", KeyKind::Trace),
    ("workload.", KeyKind::Jobs),
    ("failures.file", KeyKind::Trace),
    ("failures.system", KeyKind::Trace),
    ("failures.preset", KeyKind::Trace),
    ("load.file", KeyKind::Trace),
    ("failures.repair_scale", KeyKind::Choice),
    ("slurm.", KeyKind::Choice),
    ("executors.", KeyKind::Choice),
    ("platform.", KeyKind::Platform),
    ("checkpointing.", KeyKind::Checkpointing),
];

impl KeyKind {
    pub fn of(key: &str) -> KeyKind {
        KINDS.iter().find(|(start, _)| key.starts_with(start)).map_or(KeyKind::Assumption, |&(_, kind)| kind)
    }
}
