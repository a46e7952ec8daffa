//! The axes by name, and what to call a combination of policies.

use crate::text::Named;

/// A combination's policy on each axis, in the order of [`AxisId`].
pub type Labels<'a> = [&'a str; 6];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum AxisId {
    Scheduler,
    Checkpoint,
    Storage,
    Replication,
    Manager,
    Health,
}

impl AxisId {
    /// Those that are shown even where they do not vary.
    const MAIN: [AxisId; 2] = [AxisId::Scheduler, AxisId::Checkpoint];

    pub fn all() -> impl Iterator<Item = AxisId> + Clone {
        <AxisId as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// This axis's among `labels`.
    pub fn of(self, labels: Labels<'_>) -> &str {
        labels[self as usize]
    }

    /// `labels` with this axis's blank, so that combinations which differ only in it are equal.
    pub fn left_out_of(self, mut labels: Labels<'_>) -> Labels<'_> {
        labels[self as usize] = "";
        labels
    }

    /// The axes on which `combinations` differ.
    pub fn varied<'a>(combinations: impl Iterator<Item = Labels<'a>> + Clone) -> Vec<AxisId> {
        let first = combinations.clone().next().unwrap_or_default();
        AxisId::all().filter(|axis| combinations.clone().any(|labels| axis.of(labels) != axis.of(first))).collect()
    }

    /// Those, and the main ones.
    pub fn main_and_varied<'a>(combinations: impl Iterator<Item = Labels<'a>> + Clone) -> Vec<AxisId> {
        let varied = AxisId::varied(combinations);
        AxisId::all().filter(|axis| AxisId::MAIN.contains(axis) || varied.contains(axis)).collect()
    }
}

/// The labels of the `shown` axes, or of the main ones if there are none: `easy + daly + no replication`.
pub fn combination_name(labels: Labels, shown: &[AxisId]) -> String {
    let part = |&axis: &AxisId| match axis.of(labels) {
        "none" if axis == AxisId::Health => "no quarantine".into(),
        "none" => format!("no {}", axis.name()),
        // Alone, these would read like checkpoint policies.
        label if axis == AxisId::Replication => format!("{label} replication"),
        label => label.into(),
    };
    let shown = if shown.is_empty() { &AxisId::MAIN } else { shown };
    shown.iter().map(part).collect::<Vec<_>>().join(" + ")
}
