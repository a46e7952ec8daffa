//! Numbers in place of the names of users and accounts. A QOS, partition or reservation may be named after one, too.

use std::collections::HashMap;

/// Slurm's top account, which has its own meaning.
const ROOT: &str = "root";

/// The columns of Slurm's tables that may hold such a name.
const COLUMNS: [&str; 10] =
    ["User", "Account", "ParentName", "Par Name", "QOS", "Partition", "Reservation", "Name", "Preempt", "Reason"];

/// The same for the keys of partitions and nodes; and those of them that a replay has no use for.
const KEYS: [&str; 6] = ["PartitionName", "Partitions", "QoS", "AllowQos", "DenyQos", "Alternate"];
const PRIVATE_KEYS: [&str; 9] = [
    "AllowAccounts",
    "DenyAccounts",
    "AllowGroups",
    "Owner",
    "MCS_label",
    "Reason",
    "Comment",
    "Extra",
    "ReservationName",
];

pub struct Aliases {
    is_on: bool,
    /// By name, in lower case.
    aliases: HashMap<String, String>,
}

impl Aliases {
    /// Unless it `is_on`, every text stays as it is.
    pub fn new(is_on: bool) -> Aliases {
        Aliases { is_on, aliases: HashMap::new() }
    }

    /// Gives an alias to each user and account of `table` that has none yet.
    pub fn learn(&mut self, table: &str) {
        let mut rows = table.lines().take_while(|_| self.is_on);
        let header: Vec<&str> = rows.next().unwrap_or_default().split('|').collect();
        for (&column, name) in rows.flat_map(|row| header.iter().zip(row.split('|'))) {
            if ["User", "Account"].contains(&column) && !["", ROOT].contains(&name) {
                let number = self.aliases.len() + 1;
                let initial = if column == "User" { 'u' } else { 'a' };
                self.aliases.entry(name.to_lowercase()).or_insert_with(|| format!("{initial}{number:04}"));
            }
        }
    }

    /// In the output of `sacct` or `sacctmgr`. Only its last column may hold a `|`.
    pub fn in_table(&self, table: &str) -> String {
        let Some((header, rows)) = table.split_once('\n').filter(|_| self.is_on) else { return table.into() };
        let has_names: Vec<bool> = header.split('|').map(|column| COLUMNS.contains(&column)).collect();
        let row = |row: &str| {
            let cells = row.splitn(has_names.len(), '|').zip(&has_names);
            let cells: Vec<_> =
                cells.map(|(cell, &has_names)| if has_names { self.in_text(cell) } else { cell.into() }).collect();
            cells.join("|") + "\n"
        };
        [format!("{header}\n")].into_iter().chain(rows.lines().map(row)).collect()
    }

    /// In `scontrol`'s lines of `Key=value`. A value may have spaces.
    pub fn in_listing(&self, listing: &str) -> String {
        let line = |line: &str| {
            let mut key = "";
            let mut words = Vec::new();
            for word in line.split(' ') {
                let pair = word.split_once('=');
                key = pair.map_or(key, |(key, _)| key);
                match pair {
                    _ if PRIVATE_KEYS.contains(&key) => {}
                    Some((_, value)) if KEYS.contains(&key) => words.push(format!("{key}={}", self.in_text(value))),
                    _ => words.push(word.into()),
                }
            }
            words.join(" ") + "\n"
        };
        if self.is_on { listing.lines().map(line).collect() } else { listing.into() }
    }

    /// In the site's settings, where only paths and the daemons' own users may have names.
    pub fn in_config(&self, config: &str) -> String {
        let line = |line: &str| match line.split_once('=') {
            Some((key, value)) if key.trim().ends_with("User") || value.trim().starts_with('/') => {
                format!("{key}={}\n", self.in_text(value))
            }
            _ => format!("{line}\n"),
        };
        config.lines().map(line).collect()
    }

    /// Replaces each word that is a name. Failing that, it replaces its parts: `smith_3` is a reservation of smith's.
    fn in_text(&self, text: &str) -> String {
        let in_word = |word: &str| self.replace(word, |c| !c.is_alphanumeric(), &|part| part.into());
        let in_phrase = |phrase: &str| self.replace(phrase, |c| !c.is_alphanumeric() && !"_-.".contains(c), &in_word);
        self.replace(text, |c| c == ',', &in_phrase)
    }

    /// Replaces the names between `separators`, and passes any other piece through `otherwise`.
    fn replace(&self, text: &str, separators: fn(char) -> bool, otherwise: &dyn Fn(&str) -> String) -> String {
        let piece = |piece: &str| {
            let name = piece.trim_end_matches(separators);
            self.aliases.get(&name.to_lowercase()).cloned().unwrap_or_else(|| otherwise(name)) + &piece[name.len()..]
        };
        text.split_inclusive(separators).map(piece).collect()
    }
}
