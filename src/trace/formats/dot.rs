//! Graphviz DOT, as SimGrid and DAGGEN write it: `size` is flop on a node and bytes on an edge.

use super::dot_tokens::Token::{self, Arrow, Mark, Name, Quoted};
use super::dot_tokens::tokens;
use super::workflow::Workflow;
use super::{Evidence, Format};
use crate::error::{Error, Result, quoted};
use crate::text::units;
use crate::trace::Source;
use crate::trace::native::jobs::{JobTables, Origin};
use std::collections::{BTreeSet, HashMap};
use std::iter::Peekable;

pub const FORMAT: Format<JobTables> = Format { name: "dot", evidence: Evidence::Names, recognises, read };

/// Groups such as `{a b} -> {c d}` multiply, so a small file could ask for any number of edges.
const MAX_EDGES: usize = 50_000_000;
const MAX_NESTING: usize = 100;

fn recognises(head: &str) -> bool {
    let first: Vec<Token> = tokens(head).take(4).map(|(_, token)| token).collect();
    first.iter().take(2).any(|token| token.is_keyword("digraph") || token.is_keyword("graph"))
        && first.contains(&Mark('{'))
}

fn read(source: &Source) -> Result<JobTables> {
    let text = source.text();
    let mut parser = Parser { tokens: tokens(&text).peekable(), line: 1, graph: Graph::default() };
    parser.file().map_err(|error| error.at(&source.path, parser.line))?;
    let Graph { nodes, edges, .. } = parser.graph;
    let mut workflow = Workflow::new("DOT");
    for node in &nodes {
        workflow.task(node.line, node.name, node.flop / Origin::FLOP, 1.0);
    }
    for edge in &edges {
        workflow.edge(edge.line, nodes[edge.parent].name, nodes[edge.child].name, edge.bytes);
    }
    Ok(JobTables { origin: Origin { in_flop: true, ..Origin::default() }, ..workflow.finish(source)? })
}

#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    node_named: HashMap<&'a str, usize>,
    edges: Vec<Edge>,
    /// In a strict graph, which has one edge from a node to another however often it is stated.
    edge_between: Option<HashMap<(usize, usize), usize>>,
    stated_edges: usize,
    /// The graph itself, and then its subgraphs.
    scopes: Vec<Scope>,
    /// By the scope that it lies in. A subgraph may be opened again.
    scope_named: HashMap<(usize, &'a str), usize>,
    /// Those whose braces are open, outermost first.
    open: Vec<usize>,
}

struct Node<'a> {
    line: usize,
    name: &'a str,
    flop: f64,
}

struct Edge {
    line: usize,
    parent: usize,
    child: usize,
    bytes: f64,
}

/// What lies in a pair of braces, and the sizes that `node [...]` and `edge [...]` have set there.
#[derive(Default)]
struct Scope {
    nodes: BTreeSet<usize>,
    node_size: Option<f64>,
    edge_size: Option<f64>,
}

/// One end of an edge.
enum End {
    Nodes(Vec<usize>),
    Subgraph(usize),
}

impl<'a> Graph<'a> {
    /// The innermost open scope's default.
    fn default_size(&self, of: impl Fn(&Scope) -> Option<f64>) -> f64 {
        self.open.iter().rev().find_map(|&scope| of(&self.scopes[scope])).unwrap_or(0.0)
    }

    /// A node takes the default size of the place where it is first named.
    fn node(&mut self, name: &'a str, line: usize) -> usize {
        let node = *self.node_named.entry(name).or_insert(self.nodes.len());
        if node == self.nodes.len() {
            self.nodes.push(Node { line, name, flop: self.default_size(|scope| scope.node_size) });
        }
        for &subgraph in &self.open[1..] {
            self.scopes[subgraph].nodes.insert(node);
        }
        node
    }

    fn nodes_of(&self, end: &End) -> Vec<usize> {
        match end {
            End::Nodes(nodes) => nodes.clone(),
            End::Subgraph(scope) => self.scopes[*scope].nodes.iter().copied().collect(),
        }
    }

    fn connect(&mut self, from: &End, to: &End, size: Option<f64>, line: usize) -> Result<()> {
        let parents = self.nodes_of(from);
        let children = self.nodes_of(to);
        self.stated_edges += parents.len().max(1) * children.len().max(1);
        if self.stated_edges > MAX_EDGES {
            return Err(Error::new("the graph has over 50,000,000 edges", "use a smaller one"));
        }
        let bytes = size.unwrap_or_else(|| self.default_size(|scope| scope.edge_size));
        for (parent, child) in parents.iter().flat_map(|&parent| children.iter().map(move |&child| (parent, child))) {
            let next = self.edges.len();
            let index = self.edge_between.as_mut().map_or(next, |known| *known.entry((parent, child)).or_insert(next));
            match self.edges.get_mut(index) {
                Some(edge) => edge.bytes = size.unwrap_or(edge.bytes),
                None => self.edges.push(Edge { line, parent, child, bytes }),
            }
        }
        Ok(())
    }
}

struct Parser<'a, I: Iterator> {
    tokens: Peekable<I>,
    line: usize,
    graph: Graph<'a>,
}

impl<'a, I: Iterator<Item = (usize, Token<'a>)>> Parser<'a, I> {
    fn file(&mut self) -> Result<()> {
        self.graph.edge_between = self.accept_keyword("strict").then(HashMap::new);
        while self.next()? != Mark('{') {}
        self.graph.scopes.push(Scope::default());
        self.statements(0)?;
        while self.accept(Mark(';')) {}
        match self.next() {
            Ok(_) => Err(Error::new("there is more after the graph's last `}`", "keep one graph to a file")),
            Err(_) => Ok(()),
        }
    }

    /// Up to the brace that closes `scope`.
    fn statements(&mut self, scope: usize) -> Result<()> {
        if self.graph.open.len() > MAX_NESTING {
            return Err(Error::new("subgraphs are nested over 100 deep", "flatten them"));
        }
        self.graph.open.push(scope);
        while !self.accept(Mark('}')) {
            if self.accept_keyword("node") {
                self.graph.scopes[scope].node_size = self.size()?.or(self.graph.scopes[scope].node_size);
            } else if self.accept_keyword("edge") {
                self.graph.scopes[scope].edge_size = self.size()?.or(self.graph.scopes[scope].edge_size);
            } else if self.accept_keyword("graph") {
                self.attribute("size")?;
            } else if !self.accept(Mark(';')) && !self.accept(Mark(',')) {
                self.statement()?;
            }
        }
        self.graph.open.pop();
        Ok(())
    }

    /// Nodes, a subgraph, a chain of edges, or an attribute of the drawing.
    fn statement(&mut self) -> Result<()> {
        let first = self.next()?;
        if self.accept(Mark('=')) {
            return self.next().map(drop);
        }
        let mut ends = vec![self.end(first)?];
        while self.accept(Arrow) {
            let next = self.next()?;
            ends.push(self.end(next)?);
        }
        let size = self.size()?;
        if let ([End::Nodes(nodes)], Some(flop)) = (&ends[..], size) {
            nodes.iter().for_each(|&node| self.graph.nodes[node].flop = flop);
        }
        ends.windows(2).try_for_each(|pair| self.graph.connect(&pair[0], &pair[1], size, self.line))
    }

    /// `a`, `a, b`, `{a b}` or `subgraph name {a b}`, of which `first` has been read.
    fn end(&mut self, first: Token<'a>) -> Result<End> {
        if first == Mark('{') || first.is_keyword("subgraph") {
            return self.subgraph(first).map(End::Subgraph);
        }
        let mut nodes = vec![self.node(first)?];
        while self.accept(Mark(','))
            && self.tokens.peek().is_some_and(|(_, token)| matches!(token, Name(_) | Quoted(_)))
        {
            let next = self.next()?;
            nodes.push(self.node(next)?);
        }
        Ok(End::Nodes(nodes))
    }

    fn subgraph(&mut self, first: Token<'a>) -> Result<usize> {
        let new = self.graph.scopes.len();
        let mut scope = new;
        if first != Mark('{') && !self.accept(Mark('{')) {
            let token = self.next()?;
            let key = (self.graph.open.last().copied().unwrap_or(0), name(token)?);
            scope = *self.graph.scope_named.entry(key).or_insert(new);
            let brace = self.next()?;
            if brace != Mark('{') {
                return Err(out_of_place(brace));
            }
        }
        self.graph.scopes.extend((scope == new).then(Scope::default));
        self.statements(scope)?;
        Ok(scope)
    }

    fn node(&mut self, token: Token<'a>) -> Result<usize> {
        let node = self.graph.node(name(token)?, self.line);
        // A port only says where a line meets the node.
        while self.accept(Mark(':')) {
            self.next()?;
        }
        Ok(node)
    }

    /// Reads any lists of attributes, and gives their `size`. An empty one undoes a default.
    fn size(&mut self) -> Result<Option<f64>> {
        let number = |text: &str| {
            let number =
                Some(if text.is_empty() { 0.0 } else { units::number(text) }).filter(|number| !number.is_nan());
            number.ok_or_else(|| Error::value("`size`", text, "a number"))
        };
        self.attribute("size")?.map(number).transpose()
    }

    fn attribute(&mut self, wanted: &str) -> Result<Option<&'a str>> {
        let mut found = None;
        while self.accept(Mark('[')) {
            while !self.accept(Mark(']')) {
                let key = self.next()?;
                if self.accept(Mark('='))
                    && let (Name(key) | Quoted(key), Name(value) | Quoted(value)) = (key, self.next()?)
                    && key.eq_ignore_ascii_case(wanted)
                {
                    found = Some(value);
                }
            }
        }
        Ok(found)
    }

    fn accept(&mut self, wanted: Token) -> bool {
        self.tokens.next_if(|&(_, token)| token == wanted).is_some()
    }

    fn accept_keyword(&mut self, keyword: &str) -> bool {
        self.tokens.next_if(|(_, token)| token.is_keyword(keyword)).is_some()
    }

    fn next(&mut self) -> Result<Token<'a>> {
        let ended = || Error::new("the graph ends before its last `}`", "complete it, or fetch it again");
        let (line, token) = self.tokens.next().ok_or_else(ended)?;
        self.line = line;
        Ok(token)
    }
}

fn name(token: Token<'_>) -> Result<&str> {
    let is_keyword =
        ["node", "edge", "graph", "digraph", "subgraph", "strict"].iter().any(|word| token.is_keyword(word));
    match token {
        // A bare `+` joins two quoted strings into one name.
        Name(name) | Quoted(name) if !is_keyword && token != Name("+") => Ok(name),
        _ => Err(out_of_place(token)),
    }
}

fn out_of_place(token: Token) -> Error {
    let shown = match token {
        Name(name) | Quoted(name) => name.into(),
        Arrow => "->".into(),
        Mark(mark) => mark.to_string(),
    };
    let fix = "write a digraph of `a [size=1e9]` and `a -> b [size=100]` statements";
    Error::new(format!("{} is out of place", quoted(&shown)), fix)
}
