//! What the reason that somebody gave for an outage says about it. Words are matched by how they begin.

const PLANNED: &[&str] =
    &["maint", "planned", "scheduled", "downtime", "upgrad", "updat", "patch", "reimag", "reinstall", "reboot"];

const FAULT: &[&str] = &[
    "unplanned",
    "unscheduled",
    "unexpected",
    "emergency",
    "fail",
    "fault",
    "error",
    "bad",
    "broken",
    "dead",
    "died",
    "crash",
    "panic",
    "hung",
    "hang",
    "stuck",
    "overheat",
    "ecc",
    "cable",
    "repair",
    "lost",
    "loss",
];

/// These make planned work doubtful, and yet name no fault. Slurm also says `Not responding` of a node that is switched off.
const DOUBTFUL: &[&str] = &["not ", "non ", "timed", "timeout", "need", "requir", "after", "nhc"];

pub fn sounds_planned(reason: &str) -> bool {
    has_word(reason, PLANNED) && !has_word(reason, FAULT) && !has_word(reason, DOUBTFUL)
}

pub fn names_a_fault(reason: &str) -> bool {
    has_word(reason, FAULT)
}

/// A stem that ends in a space is a whole word.
fn has_word(reason: &str, stems: &[&str]) -> bool {
    let words = format!(" {} ", reason.to_lowercase().replace(|c: char| !c.is_alphabetic(), " "));
    stems.iter().any(|stem| words.contains(&format!(" {stem}")))
}
