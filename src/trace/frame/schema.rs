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
}

impl Field {
    pub const fn text(name: &'static str, aliases: &'static [&'static str]) -> Field {
        Field { name, aliases, required: false, numeric: false, is_guarded: true }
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

impl Schema {
    /// Whether `header` names all the required fields, and how many of all.
    pub fn likeness(&self, header: &[&str], reading: &Reading) -> (bool, usize) {
        let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
        let is_named = |field: &&Field| field.position(&names, reading).is_some();
        (
            self.fields.iter().filter(|field| field.required).all(|field| is_named(&field)),
            self.fields.iter().filter(is_named).count(),
        )
    }

    /// A column that is ignored by mistake would give wrong results, so a near miss is an error.
    pub fn layout(&self, header: &[&str], reading: &Reading) -> Result<Layout> {
        let names: Vec<String> = header.iter().map(|name| plain(name)).collect();
        if let Some(mapped) = reading.columns.iter().find(|mapped| !names.contains(&plain(&mapped.name))) {
            return Err(Error::unknown("column", &mapped.name, &format!("for `{}`", mapped.field), header));
        }
        let mut columns = Vec::new();
        let mut absent = Vec::new();
        for field in self.fields {
            match field.position(&names, reading) {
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
        format!(
            "give the {} table a header row with at least {}, or map its own names with `columns`",
            self.table,
            required.join(", ")
        )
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
