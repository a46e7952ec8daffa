//! The tokens of Graphviz's DOT language.

use Token::{Arrow, Mark, Name, Quoted};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A name that is never a keyword.
    Quoted(&'a str),
    Arrow,
    Mark(char),
}

impl Token<'_> {
    pub fn is_keyword(self, keyword: &str) -> bool {
        matches!(self, Name(word) if word.eq_ignore_ascii_case(keyword))
    }
}

/// Each token with its line.
pub fn tokens(mut text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut line = 1;
    std::iter::from_fn(move || {
        loop {
            let first = text.chars().next()?;
            let through = |end: &str| text[1..].find(end).map_or(text.len(), |at| at + 1 + end.len());
            let (length, token) = match first {
                _ if first.is_whitespace() => (first.len_utf8(), None),
                _ if first == '#' || text.starts_with("//") => (through("\n"), None),
                _ if text.starts_with("/*") => (through("*/"), None),
                _ if text.starts_with("->") => (2, Some(Arrow)),
                _ if text.starts_with("--") => (2, Some(Mark('-'))),
                '"' | '<' => {
                    let end = closing(text);
                    (text.len().min(end + 1), Some(Quoted(&text[1..end])))
                }
                _ => match text.find(|c: char| !(c.is_alphanumeric() || "_.+-".contains(c))).unwrap_or(text.len()) {
                    0 => (first.len_utf8(), Some(Mark(first))),
                    end => {
                        let end = text[..end]
                            .find("--")
                            .unwrap_or(end - usize::from(text[end..].starts_with('>') && text[..end].ends_with('-')));
                        (end, Some(Name(&text[..end])))
                    }
                },
            };
            let at = line;
            line += text[..length].matches('\n').count();
            text = &text[length..];
            if let Some(token) = token {
                return Some((at, token));
            }
        }
    })
}

/// Where the quoted or HTML string that starts `text` ends.
fn closing(text: &str) -> usize {
    let is_html = text.starts_with('<');
    let mut depth = 1;
    let mut escaped = false;
    let closes = |&(_, c): &(usize, char)| {
        depth += if is_html { i64::from(c == '<') - i64::from(c == '>') } else { -i64::from(c == '"' && !escaped) };
        escaped = c == '\\' && !escaped;
        depth == 0
    };
    text.char_indices().skip(1).find(closes).map_or(text.len(), |(at, _)| at)
}
