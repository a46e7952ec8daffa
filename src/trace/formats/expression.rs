//! An arithmetic expression, split into its reduction tree: a task for each operator.

use super::workflow::Workflow;
use super::{Evidence, Format};
use crate::error::{Error, Result};
use crate::model::{Edge, JobId};
use crate::trace::Source;
use crate::trace::native::jobs::JobTables;

pub const FORMAT: Format<JobTables> = Format { name: "expression", evidence: Evidence::Faint, recognises, read };

const MAX_NESTING: usize = 10_000;

/// Its operands are single letters.
fn recognises(head: &str) -> bool {
    let text = head.trim();
    let has_word = text.split(|c: char| !c.is_alphanumeric()).any(|word| word.len() > 1);
    text.lines().count() == 1
        && text.contains(['+', '-', '*', '/'])
        && !has_word
        && !text.contains([',', ';', '\t', '|'])
}

/// Each task takes a second.
fn read(source: &Source) -> Result<JobTables> {
    let (tasks, edges) = split_expression(source.text().trim()).map_err(|error| error.at(&source.path, 1))?;
    let mut workflow = Workflow::new("expression");
    (0..tasks).for_each(|task| workflow.task(1, &task.to_string(), 1.0, 1.0));
    edges.iter().for_each(|edge| workflow.edge(1, &edge.parent.0.to_string(), &edge.child.0.to_string(), 0.0));
    workflow.finish(source)
}

/// The number of tasks and the edges between them. Tasks are numbered as they can be done, from the left.
pub fn split_expression(text: &str) -> Result<(u32, Vec<Edge>)> {
    let mut tree = Tree::default();
    let mut wants_operand = true;
    let mut depth = 0;
    let refuse = |at: usize, problem: &str, fix: &str| {
        Err(Error::new(format!("{problem} at character {}:\n{}", at + 1, pointer(text, at)), fix))
    };
    for (at, token) in text.chars().enumerate().filter(|(_, c)| !c.is_whitespace()) {
        match (token, wants_operand) {
            ('a'..='h' | 'A'..='H', true) => tree.values.push(None),
            ('(', true) if depth == MAX_NESTING => {
                return refuse(
                    at,
                    "the expression is nested over 10,000 deep",
                    "give the graph as jobs and edges tables",
                );
            }
            ('(', true) => {
                depth += 1;
                tree.pending.push((at, token));
            }
            ('+' | '-' | '*' | '/', false) => {
                tree.reduce(precedence(token));
                tree.pending.push((at, token));
            }
            (')', false) if depth == 0 => {
                return refuse(at, "a bracket closes that was never opened", "remove it, or open it");
            }
            (')', false) => {
                depth -= 1;
                tree.reduce(1);
                tree.pending.pop();
            }
            ('+' | '-' | '*' | '/' | ')', true) => {
                return refuse(at, "an operand is missing", "put a letter from a to h there");
            }
            ('a'..='h' | 'A'..='H' | '(', false) => {
                return refuse(at, "an operator is missing", "put +, -, * or / there");
            }
            _ => {
                return refuse(
                    at,
                    "the expression has an invalid character",
                    "use only the letters a to h, + - * / and brackets",
                );
            }
        }
        wants_operand = !token.is_ascii_alphabetic() && token != ')';
    }
    if wants_operand {
        return refuse(text.chars().count(), "an operand is missing", "put a letter from a to h there");
    }
    tree.reduce(1);
    match tree.pending.last() {
        Some(&(at, _)) => refuse(at, "a bracket is never closed", "close it, or remove it"),
        None if tree.tasks == 0 => {
            refuse(0, "the expression has no operator, and so no task,", "write one such as (a+b)*(c+d)")
        }
        None => Ok((tree.tasks, tree.edges)),
    }
}

#[derive(Default)]
struct Tree {
    /// Operators and brackets that wait for their right side, with their positions.
    pending: Vec<(usize, char)>,
    /// The task that gives each value; `None` for a letter.
    values: Vec<Option<JobId>>,
    tasks: u32,
    edges: Vec<Edge>,
}

impl Tree {
    /// Makes tasks of the waiting operators that bind at least as tightly as `least`.
    fn reduce(&mut self, least: u8) {
        while self.pending.pop_if(|(_, token)| precedence(*token) >= least).is_some() {
            let child = JobId(self.tasks);
            let operands = self.values.drain(self.values.len() - 2..).flatten();
            self.edges.extend(operands.map(|parent| Edge { parent, child, bytes: 0 }));
            self.values.push(Some(child));
            self.tasks += 1;
        }
    }
}

fn precedence(token: char) -> u8 {
    match token {
        '*' | '/' => 2,
        '+' | '-' => 1,
        _ => 0,
    }
}

/// The text around character `at`, and a mark under it.
fn pointer(text: &str, at: usize) -> String {
    let first = at.saturating_sub(40);
    let shown: String = text.chars().skip(first).take(70).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("    {shown}\n    {:width$}^", "", width = at - first)
}
