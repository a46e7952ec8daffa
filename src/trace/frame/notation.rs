//! Numbers with a decimal comma or grouped digits.

use crate::text::units;

/// The character before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The mark that `text` must be using, if only one gives a number.
    pub fn shown_by(text: &str) -> Option<Mark> {
        match (Mark::Point.read(text), Mark::Comma.read(text)) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    pub fn read(self, text: &str) -> Option<f64> {
        let (mark, other) = if self == Mark::Point { ('.', ',') } else { (',', '.') };
        let (whole, decimals) = text.split_once(mark).unwrap_or((text, ""));
        let groups: Vec<_> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let first = groups[0].trim_start_matches('-');
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let dot = if text.contains(mark) { "." } else { "" };
        let number = units::number(&format!("{}{dot}{decimals}", groups.concat()));
        (!number.is_nan() && (grouped || groups.len() == 1)).then_some(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_reads_its_own_numbers() {
        for (text, point, comma) in [
            ("12", Some(12.0), Some(12.0)),
            ("1e3", Some(1000.0), Some(1000.0)),
            ("1.5", Some(1.5), None),
            ("1,5", None, Some(1.5)),
            ("0,125", None, Some(0.125)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("1,234.5", Some(1234.5), None),
            ("-1.234.567,5", None, Some(-1_234_567.5)),
            ("1 234", Some(1234.0), Some(1234.0)),
            ("1,2,3", None, None),
        ] {
            assert_eq!((Mark::Point.read(text), Mark::Comma.read(text)), (point, comma), "{text}");
        }
    }
}
