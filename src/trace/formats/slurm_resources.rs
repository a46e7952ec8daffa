//! GPUs and memory as Slurm writes them. Each function gives NaN where the text states none.

use crate::text::units;

pub const MEBIBYTE: f64 = 1_048_576.0;

/// On text this short, splitting at one of several characters is quicker than searching for one.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split_terminator([','])
}

/// The value of `name` in a list of trackable resources, such as `cpu=4,gres/gpu=2,mem=8G`.
pub fn tracked<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    items(list).find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
}

/// The GPUs and the bytes of memory in such a list. It may have only the GPUs of each type, as `gres/gpu:a100=2`.
pub fn tracked_gpus_and_memory(list: &str) -> (f64, f64) {
    let mut gpus = None;
    let mut of_types = None;
    let mut bytes = f64::NAN;
    for item in items(list) {
        if let Some(size) = item.strip_prefix("mem=") {
            bytes = memory(size);
        } else if let Some(count) = item.strip_prefix("gres/gpu=") {
            gpus = Some(units::number(count));
        } else if let Some((_, count)) = item.strip_prefix("gres/gpu:").and_then(|typed| typed.rsplit_once('=')) {
            *of_types.get_or_insert(0.0) += units::number(count);
        }
    }
    (gpus.or(of_types).unwrap_or(f64::NAN), bytes)
}

/// The GPUs on so many `nodes` by a list of generic resources, such as `gpu:a100:4(S:0-1),gpu:2,nic:1`.
/// With no count, there is one. A count is for each node, unless it says `PER_JOB:`.
pub fn generic_gpus(list: &str, nodes: f64) -> f64 {
    let count = |item: &str| {
        let (item, times) = item.strip_prefix("PER_JOB:").map_or((item, nodes), |item| (item, 1.0));
        let item =
            ["PER_NODE:", "gres:", "gres/"].into_iter().fold(item, |item, prefix| item.trim_start_matches(prefix));
        let mut parts = item.split('(').next()?.split(':');
        parts.next().filter(|&name| name == "gpu")?;
        Some(times * parts.next_back().map(units::number).filter(|count| !count.is_nan()).unwrap_or(1.0))
    };
    items(list).filter_map(count).reduce(|a, b| a + b).unwrap_or(f64::NAN)
}

/// The bytes of `4000M` or `1.5T`, whose units are powers of 1,024. A bare number is mebibytes.
pub fn memory(text: &str) -> f64 {
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = ["K", "M", "G", "T", "P"].iter().position(|&unit| unit == &text[number.len()..]);
    let unit =
        if number.len() == text.len() { Some(MEBIBYTE) } else { power.map(|power| (1024u64 << (10 * power)) as f64) };
    units::number(number) * unit.unwrap_or(f64::NAN)
}

/// A job's whole `ReqMem`, which older versions give for each CPU (`4000Mc`) or for each node (`4Gn`).
pub fn requested_memory(text: &str, cores: f64, nodes: f64) -> f64 {
    match (text.strip_suffix('c'), text.strip_suffix('n')) {
        (Some(each), _) => memory(each) * cores,
        (_, Some(each)) => memory(each) * nodes,
        _ => memory(text),
    }
}
