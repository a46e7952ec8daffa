//! `gridreplay policies`

use super::layout::paragraph;
use crate::policy::{Axis, Kind, Param, Spec, checkpoint, scheduler};

/// List every policy, with its parameters and source
#[derive(clap::Args)]
pub struct Args {
    /// Print Markdown tables
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: &Args) -> String {
    [describe(&scheduler::AXIS, args), describe(&checkpoint::AXIS, args)].join("\n")
}

fn describe<P: ?Sized>(axis: &Axis<P>, args: &Args) -> String {
    let about = format!("{} Default: {}.", axis.about, axis.default_choice().label());
    if args.markdown {
        let rows: String = axis.policies.iter().map(|spec| table_row(spec)).collect();
        format!("### {}\n\n{about}\n\n| Policy | Rule | Parameters | Source |\n|---|---|---|---|\n{rows}", axis.name)
    } else {
        paragraph(&format!("{}: ", axis.name), &about)
            + &axis.policies.iter().map(|spec| entry(spec)).collect::<String>()
    }
}

fn entry<P: ?Sized>(spec: &Spec<P>) -> String {
    let source = if spec.source.is_empty() { String::new() } else { format!(" Source: {}.", spec.source) };
    let params = spec
        .params
        .iter()
        .map(|param| paragraph(&format!("{:18}{} = {}: ", "", param.name, param.default), &meaning(param)));
    format!(
        "\n{}{}",
        paragraph(&format!("  {:16}", spec.name), &format!("{}{source}", spec.about)),
        params.collect::<String>()
    )
}

fn table_row<P: ?Sized>(spec: &Spec<P>) -> String {
    let params: Vec<_> =
        spec.params.iter().map(|param| format!("`{} = {}`: {}", param.name, param.default, meaning(param))).collect();
    format!("| `{}` | {} | {} | {} |\n", spec.name, spec.about, params.join("<br>"), spec.source)
}

fn meaning(param: &Param) -> String {
    match param.kind {
        Kind::Word(words) => format!("{} ({}).", param.about, words.join(", ")),
        _ => format!("{}.", param.about),
    }
}
