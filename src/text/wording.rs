//! Figures and names as people read them.

use crate::model::Time;
use std::fmt;

/// `text` with an escape such as `\u001b` for each character that would steer a terminal, reorder a line or break XML.
/// Within a JSON string, the escape stands for the same character.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}') {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `1234567` as `1,234,567`.
pub fn grouped(count: impl ToString) -> String {
    let mut digits = count.to_string();
    let sign = usize::from(digits.starts_with('-'));
    for comma in (1 + sign..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(comma, ',');
    }
    digits
}

/// `1 job`, `2,000 jobs`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `20 trials`, or `3 to 8 trials` where some combinations were stopped early.
pub fn trials_text(counts: impl Iterator<Item = usize> + Clone) -> String {
    let (least, most) = (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0));
    if least == most { counted(most, "trial") } else { format!("{least} to {}", counted(most, "trial")) }
}

/// The decimals that show `number` to three significant digits.
pub fn decimals(number: f64) -> usize {
    if number == 0.0 { 0 } else { (2.0 - libm::log10(number.abs()).floor()).clamp(0.0, 6.0) as usize }
}

/// A number to three significant digits, or whole where it has more.
pub fn rounded(number: f64) -> String {
    match decimals(number) {
        0 => grouped(format!("{number:.0}")),
        places => format!("{number:.places$}").trim_end_matches('0').trim_end_matches('.').into(),
    }
}

/// A span for people, rounded, in a unit that suits it: `90 s`, `4.25 h`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (unit, name) = self.unit();
        write!(f, "{} {name}", rounded(self.secs() / unit.secs()))
    }
}

impl Time {
    /// The unit in which people would state this span, and its symbol.
    pub(crate) fn unit(self) -> (Time, &'static str) {
        [(Time::YEAR, "y"), (Time::DAY, "d"), (Time::HOUR, "h"), (Time::MINUTE, "min")]
            .into_iter()
            .find(|&(unit, _)| self >= unit * 2)
            .unwrap_or((Time::SECOND, "s"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_for_people() {
        assert_eq!([grouped(0), grouped(999), grouped(1000), grouped(1_234_567)], ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [0.0, 0.012345, 2.5, 10.0, 99.96, 12_345.6].map(rounded),
            ["0", "0.0123", "2.5", "10", "100", "12,346"]
        );
        assert_eq!([-123.0, -1234.0].map(rounded), ["-123", "-1,234"]);
        assert_eq!((Time::MINUTE * 255).to_string(), "4.25 h");
    }
}
