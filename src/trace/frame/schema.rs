//! The columns of a native table, and how a file's header is matched to them.

use crate::error::{Error, Result, quoted};
use crate::trace::Reading;

pub struct Schema {
    pub table: &'static str,
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    /// Other names that mean the same.
    pub aliases: &'static [&'static str],
    pub required: bool,
    pub numeric: bool,
    /// Whether a column with a name like this one's is refused.
    is_guarded: bool,
    /// Where it has none of its names, it is the column whose name has one of these words.
    words: &'static [&'static str],
    /// Whether, failing that, it is the only column that is left.
    may_be_last: bool,
}

impl Field {
    pub const fn text(name: &'static str, aliases: &'static [&'static str]) -> Field {
        Field { name, aliases, required: false, numeric: false, is_guarded: true, words: &[], may_be_last: false }
    }

    pub const fn number(name: &'static str, aliases: &'static [&'static str]) -> Field {
        Field { numeric: true, ..Field::text(name, aliases) }
    }

    pub const fn required(self) -> Field {
        Field { required: true, ..self }
    }

    /// For a name like those of many other columns, such as `gpus` beside `cpus`.
    pub const fn unguarded(self) -> Field {
        Field { is_guarded: false, ..self }
    }

    /// For a column that every source of such files calls something else.
    pub const fn or_with(self, words: &'static [&'static str]) -> Field {
        Field { words, is_guarded: false, ..self }
    }

    pub const fn or_last(self) -> Field {
        Field { may_be_last: true, ..self }
    }

    /// The columns that it could be by its `words`, of those that are not `taken`.
    fn candidates(&self, names: &[String], taken: &[Option<usize>]) -> Vec<usize> {
        let free = || (0..names.len()).filter(|&at| !names[at].is_empty() && !taken.contains(&Some(at)));
        let has_word = |&at: &usize| self.has_word(&names[at]);
        if self.may_be_last && free().count() == 1 { free().collect() } else { free().filter(has_word).collect() }
    }

    fn has_word(&self, name: &str) -> bool {
        name.split('_').any(|word| self.words.contains(&word))
    }

    /// Where it is among plain `names`. A column that is mapped to another field is not this one.
    fn position(&self, names: &[String], reading: &Reading) -> Option<usize> {
        let at = |name: &str| names.iter().position(|known| known == name);
        if let Some(mapped) = reading.columns.iter().find(|mapped| mapped.field == self.name) {
            return at(&plain(&mapped.name));
        }
        let is_free = |name: &&str| reading.columns.iter().all(|mapped| plain(&mapped.name) != *name);
        std::iter::once(self.name).chain(self.aliases.iter().copied()).filter(is_free).find_map(at)
    }

    /// Whether a column called `name` was probably meant to be this one.
    fn resembles(&self, name: &str) -> bool {
        let slips = if self.name.len() < 7 { 1 } else { 2 };
        name.split('_').next() == Some(self.name)
            || (name.len() < 64 && strsim::damerau_levenshtein(name, self.name) <= slips)
    }
}

/// Which of a file's columns are which.
pub struct Layout {
    /// Each field that is present, and its position.
    pub columns: Vec<(&'static str, usize)>,
    pub ignored: Vec<String>,
}

/// How much a header is like a schema's. Greater is more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    has_required: bool,
    fields: usize,
}

impl Likeness {
    /// One field alone is no evidence, as a table of anything has a name.
    pub fn is_whole(self) -> bool {
        self.has_required && self.fields > 1
    }
}

impl Schema {
    pub fn likeness(&self, header: &[&str], reading: &Reading) -> Likeness {
        let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
        let positions = self.positions(&names, reading);
        let has_required = self.fields.iter().zip(&positions).all(|(field, at)| at.is_some() || !field.required);
        Likeness { has_required, fields: positions.iter().flatten().count() }
    }

    /// Where each field is among plain `names`.
    fn positions(&self, names: &[String], reading: &Reading) -> Vec<Option<usize>> {
        let mut positions: Vec<_> = self.fields.iter().map(|field| field.position(names, reading)).collect();
        for (index, field) in self.fields.iter().enumerate().filter(|(_, field)| !field.words.is_empty()) {
            positions[index] = positions[index].or_else(|| field.candidates(names, &positions).first().copied());
        }
        positions
    }

    /// A column that is ignored by mistake would give wrong results, so a near miss is an error.
    pub fn layout(&self, header: &[&str], reading: &Reading) -> Result<Layout> {
        let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
        if let Some(mapped) = reading.columns.iter().find(|mapped| !names.contains(&plain(&mapped.name))) {
            return Err(Error::unknown("column", &mapped.name, &format!("for `{}`", mapped.field), header));
        }
        let mut columns = Vec::new();
        let mut absent = Vec::new();
        let positions = self.positions(&names, reading);
        for (field, &position) in self.fields.iter().zip(&positions) {
            let is_by_words = position != field.position(&names, reading);
            let rival =
                field.candidates(&names, &positions).into_iter().find(|&at| is_by_words && field.has_word(&names[at]));
            if let Some((first, second)) = position.zip(rival) {
                let [first, second] = [first, second].map(|at| quoted(header[at]));
                let fix = format!("call the right one `{}`, or name it with `column` or `time_column`", field.name);
                return Err(Error::new(format!("both {first} and {second} could be the {}", field.name), fix));
            }
            match position {
                Some(index) if names[index + 1..].contains(&names[index]) => {
                    return Err(Error::new(
                        format!("two columns are called {}", quoted(header[index])),
                        "rename or remove one",
                    ));
                }
                Some(index) => columns.push((field.name, index)),
                None => absent.push(field),
            }
        }
        let unused = |&index: &usize| !names[index].is_empty() && columns.iter().all(|&(_, used)| used != index);
        let ignored: Vec<usize> = (0..names.len()).filter(unused).collect();
        for field in absent {
            if let Some(&index) = ignored
                .iter()
                .find(|&&index| reading.columns.is_empty() && field.is_guarded && field.resembles(&names[index]))
            {
                let fix = format!(
                    "call it `{}` if it is that column (times are in seconds), or map it with `columns`; otherwise remove it",
                    field.name
                );
                return Err(Error::new(
                    format!("the column {} is not one of a {} table", quoted(header[index]), self.table),
                    fix,
                ));
            }
            if field.required {
                return Err(Error::new(format!("there is no `{}` column", field.name), self.advice()));
            }
        }
        Ok(Layout { columns, ignored: ignored.into_iter().map(|index| header[index].trim().into()).collect() })
    }

    pub fn advice(&self) -> String {
        let required: Vec<_> = self.fields.iter().filter(|field| field.required).map(|field| field.name).collect();
        let is_series = self.fields.iter().any(|field| field.may_be_last);
        let otherwise =
            if is_series { "name its own with `time_column` and `column`" } else { "map its own names with `columns`" };
        format!("give the {} table a header row with at least {}, or {otherwise}", self.table, required.join(", "))
    }
}

/// `Run time (s)` as `run_time`.
fn plain(name: &str) -> String {
    let name = name.to_lowercase();
    let mut words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if let [_, .., "s" | "sec" | "secs" | "seconds"] = words[..] {
        words.pop();
    }
    words.join("_")
}
