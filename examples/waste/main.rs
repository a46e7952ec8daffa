//! What `hazard` with `placement = "reliable"` saves, on each pairing of a real job log with a real failure log:
//! `cargo run --release --example waste -- TRACES [design] [held-out] [exponential]`. See docs/risk.md.

mod by_width;
mod pairing;

use pairing::{Comparison, Result};
use std::path::Path;

const WORKLOADS: [(&str, &str); 7] = [
    ("NASA", "NASA-iPSC-1993-3.1-cln"),
    ("KTH", "KTH-SP2-1996-2.1-cln"),
    ("CM5", "LANL-CM5-1994-4.1-cln"),
    ("LCG", "LCG"),
    ("Thunder", "LLNL-Thunder-2007-1.1-cln"),
    ("RICC", "RICC-2010-2"),
    ("Curie", "CEA-Curie-2011-2.1-cln"),
];

/// Each one's part, its name and its `[failures]`.
const FAILURES: [(&str, &str, &str); 8] = [
    ("design", "Grid'5000", "file = 'fta/g5k06/event_trace.tab.xz'"),
    ("design", "LANL 18", "file = 'lanl/LA-UR-05-7318-failure-data-1996-2005.csv.xz', system = 18"),
    ("design", "LANL 20", "file = 'lanl/LA-UR-05-7318-failure-data-1996-2005.csv.xz', system = 20"),
    ("held-out", "InfiniteHBD", "file = 'infinitehbd/fault_trace.json', nodes = 400"),
    ("held-out", "Google", "file = 'google-machine-events/part-00000-of-00001.csv'"),
    ("held-out", "LANL 19", "file = 'lanl/LA-UR-05-7318-failure-data-1996-2005.csv.xz', system = 19"),
    ("exponential", "MTBF 1 y", "uptime = { distribution = 'exponential', mean = '1y' }, downtime = '3h'"),
    ("exponential", "MTBF 30 d", "uptime = { distribution = 'exponential', mean = '30d' }, downtime = '3h'"),
];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (folder, asked) = args.split_first().ok_or("give the folder of traces that docs/risk.md describes")?;
    println!(
        "Change in percent. The first three are in the waste of reliable + hazard against that policy under easy."
    );
    println!("{:26}{}", "", Comparison::HEADINGS.map(|heading| format!("{heading:>13}")).concat());
    for part in
        FAILURES.chunk_by(|a, b| a.0 == b.0).filter(|part| asked.is_empty() || asked.contains(&part[0].0.into()))
    {
        let mut all = Vec::new();
        for (_, name, failures) in part {
            for (workload, file) in WORKLOADS {
                let text = format!("workload.file = 'swf/{file}.swf.gz'\nfailures = {{ {failures} }}");
                all.push(pairing::compare(&text, Path::new(folder))?);
                show(&format!("{name}, {workload}"), &all[all.len() - 1..]);
            }
            show(&format!("{name}, all"), &all[all.len() - WORKLOADS.len()..]);
        }
        show(&format!("All {}", part[0].0), &all);
    }
    Ok(())
}

/// Geometric means, and the jobs added up.
fn show(name: &str, pairings: &[Comparison]) {
    let mean = |at: usize| {
        libm::exp(pairings.iter().map(|one| libm::log(one.ratios[at])).sum::<f64>() / pairings.len() as f64)
    };
    let changes: String =
        (0..pairings[0].ratios.len()).map(|at| format!("{:>+13.1}", 100.0 * (mean(at) - 1.0))).collect();
    println!("{name:26}{changes}{:>+13.2}", pairings.iter().map(|one| one.more_jobs).sum::<f64>());
}
