//! Runs the real binary in a scratch folder, and reads what it wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Lab(TempDir);

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row(pub BTreeMap<String, String>);

impl Lab {
    pub fn new(files: &[(&str, &str)]) -> Lab {
        let lab = Lab(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| lab.write(name, text));
        lab
    }

    /// An experiment `e.toml` of `settings`, on the jobs table and, unless empty, the outages table.
    pub fn with(settings: &str, jobs: &str, outages: &str) -> Lab {
        let failures = if outages.is_empty() { "" } else { "failures.file = 'outages.csv'\n" };
        let experiment = format!("workload.file = 'jobs.csv'\n{failures}{settings}");
        Lab::new(&[("e.toml", &experiment), ("jobs.csv", jobs), ("outages.csv", outages)])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridreplay"));
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.args(args).current_dir(self.0.path()).env("PATH", path);
        command
    }

    pub fn call(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    /// Adds shell scripts, which the program then finds under these names.
    pub fn with_programs(self, scripts: &[(&str, &str)]) -> Lab {
        for (name, script) in scripts {
            self.write(&format!("scripts/{name}"), format!("#!/bin/sh\n{script}\n"));
        }
        // Copied by another process: a file that this one had open for writing could not be run yet.
        let copy =
            Command::new("sh").args(["-c", "cp -R scripts bin && chmod +x bin/*"]).current_dir(self.path("")).status();
        assert!(copy.unwrap().success());
        self
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Output {
        let output = self.call(args);
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        output
    }

    /// Runs `e.toml` into `out` with every detail, and gives `runs`.
    #[track_caller]
    pub fn run(&self) -> Vec<Row> {
        self.ok(&["run", "e.toml", "--out", "out", "--detail", "attempts", "--no-report"]);
        self.table("runs")
    }

    /// Checks that `e.toml` is refused with a message that holds all of `parts`, and nothing written.
    #[track_caller]
    pub fn refuses(&self, parts: &[&str]) {
        let output = self.call(&["run", "e.toml", "--out", "refused"]);
        assert_eq!(output.code, Some(2), "{parts:?}: {}", output.stderr);
        for part in parts.iter().chain(&["fix: "]) {
            assert!(output.stderr.contains(part), "no `{part}` in: {}", output.stderr);
        }
        assert!(output.stdout.is_empty() && !self.path("refused").exists());
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        rows(&self.read(&format!("out/{name}.csv")))
    }

    /// Each attempt as `job nodes start-end outcome`.
    pub fn attempts(&self) -> Vec<String> {
        let line = |row: &Row| {
            format!(
                "{} {} {}-{} {}",
                row.text("job"),
                row.text("nodes"),
                row.number("start_s"),
                row.number("end_s"),
                row.text("outcome")
            )
        };
        self.table("attempts").iter().map(line).collect()
    }

    /// Adds a file.
    pub fn and(self, name: &str, content: &str) -> Lab {
        self.write(name, content);
        self
    }

    /// A column of the jobs table; -1 where it is empty.
    pub fn jobs(&self, column: &str) -> Vec<f64> {
        numbers(&self.table("jobs"), column)
    }
}

pub fn rows(csv: &[u8]) -> Vec<Row> {
    csv::Reader::from_reader(csv).deserialize().map(|row| Row(row.unwrap())).collect()
}

pub fn numbers(rows: &[Row], column: &str) -> Vec<f64> {
    rows.iter().map(|row| if row.text(column).is_empty() { -1.0 } else { row.number(column) }).collect()
}

pub fn texts<'a>(rows: &'a [Row], column: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row.text(column)).collect()
}

impl Row {
    #[track_caller]
    pub fn text(&self, column: &str) -> &str {
        self.0.get(column).unwrap_or_else(|| panic!("no column {column}"))
    }

    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap()
    }

    /// Checks figures written as `makespan_s=160 lost_core_s=15`.
    #[track_caller]
    pub fn has(&self, figures: &str) {
        for (column, expected) in figures.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            match expected.parse::<f64>() {
                Ok(number) => assert!(
                    (self.number(column) - number).abs() <= 1e-6,
                    "{column} is {}, not {number}",
                    self.text(column)
                ),
                Err(_) => assert_eq!(self.text(column), expected, "{column}"),
            }
        }
    }

    /// Checks from the table alone that the jobs and the ledger add up.
    #[track_caller]
    pub fn balances(&self, cores: f64) {
        let sum =
            |names: &str, suffix| names.split(' ').map(|name| self.number(&format!("{name}{suffix}"))).sum::<f64>();
        assert_eq!(sum("jobs_completed jobs_failed jobs_rejected jobs_unfinished", ""), self.number("jobs_total"));
        let categories =
            ["useful", "lost", "checkpoint", "restart", "transfer", "redundant", "preempted", "idle", "down"];
        let columns = categories.map(|name| format!("{name}_core_s"));
        let parts: Vec<f64> =
            columns.iter().filter(|name| self.0.contains_key(*name)).map(|name| self.number(name)).collect();
        assert!(parts.iter().all(|&part| part >= 0.0), "{parts:?}");
        let ledger: f64 = parts.iter().sum();
        let whole = cores * self.number("makespan_s");
        assert!((ledger - whole).abs() <= whole * 1e-12, "{ledger} for {whole}");
    }
}

pub fn project(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name).display().to_string()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn says(text: &str, parts: &[&str]) {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}
