//! What a user reads when something is wrong: where, what, and the fix.

use crate::model::Platform;
use std::fmt;
use std::path::Path;

/// A value, or what to tell the user.
pub type Result<T> = std::result::Result<T, Error>;

/// Something wrong with an input, or with the place for the results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// `file` or `file:line`; empty where no file is at fault.
    pub place: String,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub fix: String,
}

impl Error {
    /// With no file at fault.
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Error {
        Error { place: String::new(), problem: problem.into(), fix: fix.into() }
    }

    /// `what` holds `found` where `expected` belongs.
    pub(crate) fn value(what: &str, found: &str, expected: &str) -> Error {
        Error::new(format!("{what} is {}", quoted(found)), format!("write {expected}"))
    }

    /// `name` is no `kind` of thing that is `known` there.
    pub(crate) fn unknown(kind: &str, name: &str, within: &str, known: &[&str]) -> Error {
        let guess =
            crate::text::nearest(name, known.iter().copied()).map(|nearest| format!("did you mean `{nearest}`? "));
        let fix = format!("{}choose from {}", guess.unwrap_or_default(), known.join(", "));
        Error::new(format!("unknown {kind} {} {within}", quoted(name)), fix)
    }

    pub(crate) fn no_node(name: &str, platform: &Platform) -> Error {
        let fix = match crate::text::nearest(name, platform.names.iter()) {
            Some(nearest) => format!("correct the name (did you mean {}?)", quoted(nearest)),
            None if platform.names.is_empty() => format!("name a node from 0 to {}", platform.node_count() - 1),
            None => "use a name from the nodes table".into(),
        };
        Error::new(format!("the platform has no node {}", quoted(name)), fix)
    }

    pub(crate) fn reading(path: &Path, cause: impl fmt::Display) -> Error {
        Error::new(format!("cannot be read: {cause}"), "check the path, and that the file may be read").within(path)
    }

    pub(crate) fn writing(path: &Path, cause: impl fmt::Display) -> Error {
        let fix = "check the folder's permissions and free space, or choose another place";
        Error::new(format!("cannot be written: {cause}"), fix).within(path)
    }

    pub(crate) fn within(self, path: &Path) -> Error {
        Error { place: path.display().to_string(), ..self }
    }

    pub(crate) fn at(self, path: &Path, line: usize) -> Error {
        Error { place: format!("{}:{line}", path.display()), ..self }
    }
}

/// A user's text, cut short and safe to print.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let shown: String = chars.by_ref().take(SHOWN).collect();
    format!("`{shown}{}`", if chars.next().is_some() { "..." } else { "" })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        write!(f, "{}\n  fix: {}", self.problem, self.fix)
    }
}

impl std::error::Error for Error {}
