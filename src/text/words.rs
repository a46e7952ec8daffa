//! Names as people type them: in any letter case, and perhaps with a slip.

use super::Parsed;
use strum::VariantArray;

/// One of `words`, in any letter case.
pub fn word(text: &str, words: &[&'static str]) -> Parsed<&'static str> {
    let found = words.iter().find(|word| same_name(word, text));
    found.copied().ok_or_else(|| one_of(words))
}

/// Whether two names differ only in letter case or in what joins their words.
pub fn same_name(a: &str, b: &str) -> bool {
    let plain = |c: char| if matches!(c, '-' | ' ') { '_' } else { c.to_ascii_lowercase() };
    a.trim().chars().map(plain).eq(b.trim().chars().map(plain))
}

/// The one of `names` that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&typed, name), name));
    scored.filter(|&(score, _)| score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// An enum whose variants users name.
pub trait Named: Copy + VariantArray + Into<&'static str> {
    /// As it is written.
    fn name(self) -> &'static str {
        self.into()
    }

    /// Those of all the variants.
    fn names() -> Vec<&'static str> {
        Self::VARIANTS.iter().map(|variant| variant.name()).collect()
    }

    /// In any letter case.
    fn parse(text: &str) -> Parsed<Self> {
        let found = Self::VARIANTS.iter().find(|variant| same_name(variant.name(), text));
        found.copied().ok_or_else(|| one_of(&Self::names()))
    }
}

impl<E: Copy + VariantArray + Into<&'static str>> Named for E {}

fn one_of(words: &[&str]) -> String {
    format!("one of {}", words.join(", "))
}
