//! Graphviz DOT, as SimGrid and DAGGEN write it: `size` is flop on a node and bytes on an edge.

use super::Format;
use super::workflow::Workflow;
use crate::error::{Error, Result, quoted};
use crate::model::units;
use crate::trace::Source;
use crate::trace::native::jobs::{JobTables, Origin};
use std::collections::HashMap;
use std::iter::Peekable;

pub const FORMAT: Format<JobTables> = Format { name: "dot", recognises, read };

/// Groups such as `{a b} -> {c d}` multiply, so a small file could ask for any number of edges.
const MAX_EDGES: usize = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Arrow,
    Mark(char),
}

use Token::{Arrow, Mark, Name};

/// A line, what is wrong there, and the fix.
type Trouble = (usize, String, &'static str);

fn recognises(head: &str) -> bool {
    let is_keyword =
        |token| matches!(token, Name(word) if ["digraph", "graph"].contains(&word.to_lowercase().as_str()));
    let first: Vec<Token> = tokens(head).take(4).map(|(_, token)| token).collect();
    first.iter().take(2).any(|&token| is_keyword(token)) && first.contains(&Mark('{'))
}

fn read(source: &Source) -> Result<JobTables> {
    let text = source.text();
    let mut parser = Parser {
        tokens: tokens(&text).peekable(),
        line: 1,
        nodes: Vec::new(),
        indexes: HashMap::new(),
        edges: Vec::new(),
        usual: [0.0; 2],
    };
    parser.graph().map_err(|(line, problem, fix)| Error::new(problem, fix).at(&source.path, line))?;
    let mut workflow = Workflow::new("DOT");
    for &(line, name, flop) in &parser.nodes {
        workflow.task(line, name, flop / Origin::FLOP, 1.0);
    }
    for &(line, parent, child, bytes) in &parser.edges {
        workflow.edge(line, parser.nodes[parent].1, parser.nodes[child].1, bytes);
    }
    Ok(JobTables { origin: Origin { in_flop: true, ..Origin::default() }, ..workflow.finish(source)? })
}

struct Parser<'a, I: Iterator> {
    tokens: Peekable<I>,
    line: usize,
    /// Each with its line and its size.
    nodes: Vec<(usize, &'a str, f64)>,
    indexes: HashMap<&'a str, usize>,
    edges: Vec<(usize, usize, usize, f64)>,
    /// The sizes that `node [...]` and `edge [...]` have set.
    usual: [f64; 2],
}

impl<'a, I: Iterator<Item = (usize, Token<'a>)>> Parser<'a, I> {
    /// Subgraphs only group statements for drawing, so their braces are counted and no more.
    fn graph(&mut self) -> std::result::Result<(), Trouble> {
        while self.next()? != Mark('{') {}
        // The nodes named in each pair of braces that is open, in case it is one end of an edge.
        let mut groups: Vec<Vec<usize>> = vec![Vec::new()];
        while !groups.is_empty() {
            let token = self.next()?;
            let keyword = if let Name(word) = token { word.to_lowercase() } else { String::new() };
            let named = match (token, keyword.as_str()) {
                (Mark(';' | ','), _) => continue,
                (Mark('{'), _) => {
                    groups.push(Vec::new());
                    continue;
                }
                (Mark('}'), _) => groups.pop().unwrap_or_default(),
                (_, "subgraph") => {
                    self.tokens.next_if(|(_, token)| matches!(token, Name(_)));
                    continue;
                }
                (_, "node" | "edge" | "graph") => {
                    let size = self.size(keyword != "graph")?;
                    let usual = &mut self.usual[usize::from(keyword == "edge")];
                    *usual = size.unwrap_or(*usual);
                    continue;
                }
                (Name(_), _) if self.accept(Mark('=')) => {
                    self.next()?;
                    continue;
                }
                (Name(name), _) => vec![self.node(name)?],
                _ => return Err(self.unexpected(token)),
            };
            let named = self.statement(named)?;
            groups.last_mut().into_iter().for_each(|group| group.extend(&named));
        }
        Ok(())
    }

    /// The rest of a statement that began with the nodes `first`. Gives those nodes back.
    fn statement(&mut self, first: Vec<usize>) -> std::result::Result<Vec<usize>, Trouble> {
        let (before, mut parents) = (self.edges.len(), first.clone());
        while self.accept(Arrow) {
            let children = self.targets()?;
            if self.edges.len() + parents.len() * children.len() > MAX_EDGES {
                return Err((self.line, "the graph has over 50,000,000 edges".into(), "use a smaller one"));
            }
            self.edges.extend(
                parents
                    .iter()
                    .flat_map(|&parent| children.iter().map(move |&child| (parent, child)))
                    .map(|(parent, child)| (self.line, parent, child, self.usual[1])),
            );
            parents = children;
        }
        match self.size(true)? {
            Some(size) if self.edges.len() > before => self.edges[before..].iter_mut().for_each(|edge| edge.3 = size),
            Some(size) => first.iter().for_each(|&node| self.nodes[node].2 = size),
            None => {}
        }
        Ok(first)
    }

    /// `b`, or `{b c}`.
    fn targets(&mut self) -> std::result::Result<Vec<usize>, Trouble> {
        let (is_group, mut nodes) = (self.accept(Mark('{')), Vec::new());
        while is_group || nodes.is_empty() {
            match self.next()? {
                Name(name) => nodes.push(self.node(name)?),
                Mark(';' | ',') if is_group => {}
                Mark('}') if is_group => break,
                token => return Err(self.unexpected(token)),
            }
        }
        Ok(nodes)
    }

    fn node(&mut self, name: &'a str) -> std::result::Result<usize, Trouble> {
        while self.accept(Mark(':')) {
            self.next()?;
        }
        Ok(*self.indexes.entry(name).or_insert_with(|| {
            self.nodes.push((self.line, name, self.usual[0]));
            self.nodes.len() - 1
        }))
    }

    /// Reads any lists of attributes, and gives their `size` if it is `wanted`.
    fn size(&mut self, wanted: bool) -> std::result::Result<Option<f64>, Trouble> {
        let mut size = None;
        while self.accept(Mark('[')) {
            while !self.accept(Mark(']')) {
                let key = self.next()?;
                if self.accept(Mark('='))
                    && let (Name(key), Name(value)) = (key, self.next()?)
                    && wanted
                    && key.eq_ignore_ascii_case("size")
                {
                    let number = Some(units::number(value)).filter(|number| !number.is_nan());
                    size = Some(
                        number.ok_or_else(|| (self.line, format!("`size` is {}", quoted(value)), "write a number"))?,
                    );
                }
            }
        }
        Ok(size)
    }

    fn accept(&mut self, wanted: Token) -> bool {
        self.tokens.next_if(|&(_, token)| token == wanted).is_some()
    }

    fn next(&mut self) -> std::result::Result<Token<'a>, Trouble> {
        let (line, token) = self.tokens.next().ok_or((
            self.line,
            "the graph ends before its last `}`".into(),
            "complete it, or fetch it again",
        ))?;
        self.line = line;
        Ok(token)
    }

    fn unexpected(&self, token: Token) -> Trouble {
        let shown = if let Mark(mark) = token { mark.to_string() } else { "->".into() };
        (
            self.line,
            format!("{} is out of place", quoted(&shown)),
            "write a digraph of `a [size=1e9]` and `a -> b [size=100]` statements",
        )
    }
}

/// Each token with its line.
fn tokens(mut text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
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
                    (text.len().min(end + 1), Some(Name(&text[1..end])))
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
    let (is_html, mut depth, mut escaped) = (text.starts_with('<'), 1, false);
    let closes = |&(_, c): &(usize, char)| {
        depth += if is_html { i64::from(c == '<') - i64::from(c == '>') } else { -i64::from(c == '"' && !escaped) };
        escaped = c == '\\' && !escaped;
        depth == 0
    };
    text.char_indices().skip(1).find(closes).map_or(text.len(), |(at, _)| at)
}
