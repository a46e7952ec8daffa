//! A result folder, known by its manifest.

use super::folder::{JOURNALS, hash, is_of_report, move_aside};
use super::manifest::Recipe;
use super::{Format, Manifest, Output, manifest, reader};
use crate::error::{Error, Result};
use crate::files::{is_taken, save};
use crate::model::{Figures, METRICS};
use std::path::{Path, PathBuf};

pub struct Stored {
    folder: PathBuf,
    manifest: Manifest,
    /// What the experiment's paths start from.
    pub(super) inputs_folder: PathBuf,
}

impl Stored {
    /// The finished results in `folder`.
    pub fn open(folder: &Path) -> Result<Stored> {
        let path = folder.join(manifest::NAME);
        if !path.exists() {
            let fix = if !folder.join(JOURNALS).exists() {
                "give a folder that `gridreplay run` wrote"
            } else {
                "finish the sweep with the command that began it, or `gridreplay merge` its shards"
            };
            return Err(Error::new("holds no results", fix).within(folder));
        }
        Stored::read(&path, folder)
    }

    /// The results in `folder` that the manifest at `path` is of.
    pub fn read(path: &Path, folder: &Path) -> Result<Stored> {
        let manifest = Manifest::read(path)?;
        Ok(Stored { folder: folder.into(), inputs_folder: folder.join(&manifest.recipe.experiment.folder), manifest })
    }

    pub fn output(&self) -> Output {
        let Recipe { detail, formats, .. } = &self.manifest.recipe;
        Output { folder: self.folder.clone(), detail: *detail, formats: formats.clone(), report: self.manifest.report }
    }

    /// The version that wrote these results, if it is older than this program.
    pub fn earlier_release(&self) -> Option<&str> {
        self.manifest.earlier_release()
    }

    /// The tables that are gone, or no longer have the hash that was recorded.
    pub fn altered(&self) -> Vec<&str> {
        let is_altered = |name: &&str| hash(&self.folder.join(name)).ok().as_ref() != self.manifest.outputs.get(*name);
        self.files().filter(|name| !is_of_report(name)).filter(is_altered).collect()
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The best of its formats to read.
    pub fn format(&self) -> Format {
        self.manifest.recipe.formats.iter().copied().min().unwrap_or(Format::Parquet)
    }

    pub fn has(&self, table: &str) -> bool {
        self.manifest.outputs.contains_key(&self.format().file(table))
    }

    /// Whether the stored run `index` has these figures.
    pub fn has_run(&self, index: usize, figures: &Figures) -> Result<bool> {
        let runs = reader::read(&self.folder, "runs", self.format())?;
        let numbers = runs.column("run").ok().and_then(|column| column.i64().ok());
        let row = numbers.and_then(|numbers| numbers.iter().position(|run| run == Some(index as i64)));
        let row = row.ok_or_else(|| {
            Error::new(
                format!("run {index} is not in the table"),
                "give one from its `run` column, which leaves out the trials that early stopping saved",
            )
            .within(&self.folder)
        })?;
        let stored = |name| Some(runs.column(name).ok()?.get(row).ok()?.extract::<f64>());
        Ok(METRICS
            .iter()
            .enumerate()
            .all(|(at, metric)| stored(metric.name).is_none_or(|value| value == figures.get(at))))
    }

    /// Puts the report's `files` in place, each a name and its bytes, and records them in the manifest.
    /// Gives the folder to which any edited files went.
    pub fn replace_report(mut self, files: Vec<(String, Vec<u8>)>) -> Result<Option<PathBuf>> {
        let is_edited = |name: &String| {
            let path = self.folder.join(name);
            is_taken(&path) && hash(&path).ok().is_none_or(|hash| self.manifest.outputs.get(name) != Some(&hash))
        };
        let edited: Vec<_> = files.iter().map(|(name, _)| name.clone()).filter(is_edited).collect();
        let aside = (!edited.is_empty()).then(|| move_aside(&self.folder, &edited)).transpose();
        let aside = aside.map_err(|cause| Error::writing(&self.folder, cause))?;
        for (name, bytes) in files {
            save(&bytes, &self.folder.join(&name), true)?;
            self.manifest.outputs.insert(name, blake3::hash(&bytes).to_string());
        }
        self.manifest.report = true;
        save(self.manifest.text().as_bytes(), &self.folder.join(manifest::NAME), true)?;
        Ok(aside)
    }

    fn files(&self) -> impl Iterator<Item = &str> {
        self.manifest.outputs.keys().map(String::as_str).filter(|name| manifest::is_plain(name))
    }
}
