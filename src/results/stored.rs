//! A manifest read back, and the plan made again from it.

use super::folder::{JOURNALS, hash, is_of_report, move_aside};
use super::manifest::{Recipe, StoredExperiment, StoredInput};
use super::{Format, Manifest, Output, manifest, reader};
use crate::error::{Error, Result};
use crate::experiment::tuning::{Record, Space};
use crate::experiment::{Catalog, Experiment, Overrides, Plan};
use crate::model::{Figures, METRICS};
use crate::trace::{is_taken, save};
use std::path::{Path, PathBuf};

pub struct Stored {
    folder: PathBuf,
    manifest: Manifest,
    /// What the experiment's paths start from.
    inputs_folder: PathBuf,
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

    /// Looks for inputs from `folder`, where the results have moved away from their experiment.
    pub fn move_inputs(&mut self, folder: &Path) {
        self.inputs_folder = folder.into();
    }

    pub fn output(&self) -> Output {
        let Recipe { detail, formats, .. } = &self.manifest.recipe;
        Output { folder: self.folder.clone(), detail: *detail, formats: formats.clone(), report: self.manifest.report }
    }

    /// The version that wrote these results, if it is older than this program.
    pub fn earlier_release(&self) -> Option<&str> {
        self.manifest.earlier_release()
    }

    /// Why a replay may differ from these results, where an earlier release wrote them.
    pub fn earlier_rules(&self) -> Option<Error> {
        let version = self.earlier_release()?;
        Some(Error::new(
            format!("an earlier release's rules made these results (gridreplay {version}), and they no longer replay"),
            "run the experiment again, or use that release; CHANGELOG.md says what has changed",
        ))
    }

    pub fn experiment(&self) -> Experiment {
        let StoredExperiment { name, text, .. } = &self.manifest.recipe.experiment;
        Experiment { name: name.clone(), text: text.clone(), folder: self.inputs_folder.clone(), file: None }
    }

    /// The plan as it was, or else the inputs that have changed since.
    pub fn plan(&self, catalog: &Catalog) -> Result<std::result::Result<Plan, Vec<String>>> {
        let Recipe { seed, trials, current, stop_early, search, inputs, .. } = &self.manifest.recipe;
        let folder = &self.inputs_folder;
        let overrides = Overrides { seed: Some(*seed), trials: Some(*trials), current: current.clone() };
        let confirmation = |record: &Record| {
            let space = || Space::new(self.experiment(), overrides.clone(), catalog);
            space()?.confirmation(record.clone(), space()?.problem(&record.question)?.goal)
        };
        let plan = search
            .as_ref()
            .map_or_else(|| Plan::with_catalog(self.experiment(), overrides.clone(), catalog), confirmation);
        let plan = plan.map(|plan| Plan { stopping: *stop_early, ..plan });
        if plan.as_ref().is_ok_and(|plan| self.has_inputs_of(plan)) {
            return plan.map(Ok);
        }
        let change = |input: &StoredInput| match hash(&folder.join(&input.path)) {
            Ok(hash) => (hash != input.blake3).then(|| format!("the input {} has changed", input.path.display())),
            Err(cause) => Some(format!(
                "the input {} cannot be read: {cause}; has the folder moved away from it?",
                folder.join(&input.path).display()
            )),
        };
        let mut changes: Vec<_> = inputs.iter().filter_map(change).collect();
        if changes.is_empty() {
            let plan = plan.map_err(|refusal| match self.earlier_rules() {
                Some(rules) => Error { problem: format!("{}: {}", rules.problem, refusal.problem), ..rules },
                None => refusal,
            })?;
            let added = plan.inputs.iter().filter(|input| inputs.iter().all(|known| known.blake3 != input.hash));
            changes.extend(added.map(|input| format!("the input {} is new", input.path.display())));
        }
        Ok(Err(changes))
    }

    pub fn is_of(&self, plan: &Plan, output: &Output) -> bool {
        let Recipe { experiment, seed, trials, current, detail, formats, .. } = &self.manifest.recipe;
        (&experiment.text, *seed, *trials, current) == (&plan.experiment.text, plan.seed, plan.trials, &plan.current)
            && self.manifest.recipe.stop_early == plan.stopping
            && (*detail, formats) == (output.detail, &output.formats)
            && self.manifest.gridreplay == env!("CARGO_PKG_VERSION")
            && self.has_inputs_of(plan)
    }

    fn has_inputs_of(&self, plan: &Plan) -> bool {
        self.manifest.recipe.inputs.iter().map(|input| &input.blake3).eq(plan.inputs.iter().map(|input| &input.hash))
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
