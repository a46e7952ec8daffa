//! `gridreplay policies`

use super::layout::paragraph;
use crate::policy::{Axis, Param, checkpoint, health, manager, replication, scheduler, storage};

/// List every policy, with its parameters and source
#[derive(clap::Args)]
pub struct Args {
    /// Print Markdown tables
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: &Args) -> String {
    [
        describe(&scheduler::AXIS, args),
        describe(&checkpoint::AXIS, args),
        describe(&storage::AXIS, args),
        describe(&replication::AXIS, args),
        describe(&manager::AXIS, args),
        describe(&health::AXIS, args),
    ]
    .join("\n")
}

fn describe<P: ?Sized>(axis: &Axis<P>, args: &Args) -> String {
    let about = format!("{} Default: {}.", axis.about, axis.default_choice().label());
    let shared = (!axis.shared.is_empty()).then_some(("(all)", "Every one of them also takes:", "", axis.shared));
    let entries = axis.policies.iter().map(|spec| (spec.name, spec.about, spec.source, spec.params)).chain(shared);
    if args.markdown {
        let rows: String = entries.map(table_row).collect();
        format!("### {}\n\n{about}\n\n| Policy | Rule | Parameters | Source |\n|---|---|---|---|\n{rows}", axis.name)
    } else {
        paragraph(&format!("{}: ", axis.name), &about) + &entries.map(entry).collect::<String>()
    }
}

/// A name, a rule, a source and parameters.
type Entry<'a> = (&'a str, &'a str, &'a str, &'a [&'a Param]);

fn entry((name, about, source, params): Entry) -> String {
    let source = if source.is_empty() { String::new() } else { format!(" Source: {source}.") };
    let params = params
        .iter()
        .map(|param| paragraph(&format!("{:18}{} = {}: ", "", param.name, param.default), &meaning(param)));
    format!("\n{}{}", paragraph(&format!("  {name:16}"), &format!("{about}{source}")), params.collect::<String>())
}

fn table_row((name, about, source, params): Entry) -> String {
    let params: Vec<_> =
        params.iter().map(|param| format!("`{} = {}`: {}", param.name, param.default, meaning(param))).collect();
    format!("| `{name}` | {about} | {} | {source} |\n", params.join("<br>"))
}

fn meaning(param: &Param) -> String {
    match &param.kind.choices()[..] {
        [] => format!("{}.", param.about),
        words => format!("{} ({}).", param.about, words.join(", ")),
    }
}
