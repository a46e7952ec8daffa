//! What a plan will run, and on what.

use super::layout::{hanging, paragraph};
use crate::experiment::{Plan, Topic};
use crate::policy::AxisId;
use crate::study::{further_runs, runs_at_other_costs};
use crate::text::{Named, counted, grouped};
use std::collections::HashSet;

/// Lines of one topic, or items of one list, beyond which a sweep is only counted.
const LINES: usize = 4;
const ITEMS: usize = 24;

/// What it read and assumed.
pub fn inputs(plan: &Plan) -> String {
    let mut text = String::new();
    for notes in plan.notes.lines().chunk_by(|a, b| a.0 == b.0) {
        let topic = notes[0].0;
        let lines = notes.iter().map(|&(_, line)| line);
        let heading = format!("{topic:?}");
        if topic == Topic::Assumed {
            text += &list(&heading, lines);
            continue;
        }
        let shown = if notes.len() > LINES + 1 { LINES } else { notes.len() };
        let more = (shown < notes.len()).then(|| format!("and {} more", grouped(notes.len() - shown)));
        for (index, line) in lines.take(shown).chain(more.as_deref()).enumerate() {
            text += &paragraph(&lead(if index == 0 { &heading } else { "" }), line);
        }
    }
    text
}

pub fn describe(plan: &Plan) -> String {
    let mut text = inputs(plan);
    let mut heading = "Sweep";
    let mut axis = |name: &str, values: Vec<String>| {
        let mut seen = HashSet::new();
        let values = values.iter().filter(|value| seen.insert(*value)).enumerate();
        let items: Vec<_> =
            values.map(|(index, value)| if index == 0 { format!("{name}: {value}") } else { value.clone() }).collect();
        if items.len() > 1 {
            text += &list(std::mem::take(&mut heading), items.iter().map(String::as_str));
        }
    };
    for id in AxisId::all() {
        axis(id.name(), plan.policies.iter().map(|policies| policies.label(id).into()).collect());
    }
    for key in plan.swept() {
        axis(key, plan.settings.iter().filter_map(|setting| Some(setting.value(key)?.to_string())).collect());
    }
    let size = format!(
        "{} x {} = {}",
        counted(plan.combinations.len(), "combination"),
        counted(plan.trials, "trial"),
        counted(plan.runs(), "run")
    );
    let skipped = if plan.skipped.is_empty() {
        String::new()
    } else {
        format!("; {} skipped", counted(plan.skipped.len(), "combination"))
    };
    let further = match runs_at_other_costs(plan) {
        0 => String::new(),
        runs => format!("; then {} more, at other checkpoint costs", grouped(runs)),
    };
    let as_logged = if plan.as_logged.is_some() { "; and one of the site as it is, to check the replay" } else { "" };
    let stopping = match plan.stopping {
        None => String::new(),
        Some(_) if plan.most_runs() == plan.runs() => ", less those of combinations that fall behind".into(),
        Some(_) => format!(
            ", of which the budget allows {}, on the combinations that lead; state `trials` for all",
            grouped(plan.most_runs())
        ),
    };
    text += &paragraph(&lead("Plan"), &(size + &stopping + &skipped + &further + as_logged));
    let warning = |time| {
        paragraph(
            &lead("Time"),
            &format!("This is a long sweep: roughly {time} of one core. The same command resumes it."),
        )
    };
    text + &plan.long_time(further_runs(plan)).map(warning).unwrap_or_default()
}

fn lead(heading: &str) -> String {
    format!("{heading:<10}")
}

fn list<'a>(heading: &str, items: impl ExactSizeIterator<Item = &'a str>) -> String {
    let count = items.len();
    let more = (count > ITEMS).then(|| format!("and {} more", grouped(count - ITEMS)));
    let items = items
        .take(ITEMS)
        .enumerate()
        .map(|(index, item)| format!("{item}{}", if index + 1 < count { "," } else { "" }));
    hanging(&lead(heading), items.chain(more))
}
