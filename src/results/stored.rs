//! A manifest read back, and the plan made again from it.

use super::folder::{hash, move_aside};
use super::journals::Journals;
use super::{Format, Output, manifest, reader, report};
use crate::error::{Error, Result};
use crate::experiment::{Catalog, Experiment, Overrides, Plan};
use crate::model::{Figures, METRICS};
use crate::sweep::Detail;
use crate::trace::{is_taken, save};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
pub struct Stored {
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    manifest: serde_json::Value,
    gridreplay: String,
    experiment: Text,
    seed: u64,
    trials: u32,
    detail: Detail,
    formats: Vec<Format>,
    report: bool,
    inputs: Vec<Input>,
    outputs: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Text {
    name: String,
    folder: PathBuf,
    text: String,
}

#[derive(Deserialize)]
struct Input {
    path: PathBuf,
    blake3: String,
}

impl Stored {
    /// The finished results in `folder`.
    pub fn open(folder: &Path) -> Result<Stored> {
        let path = folder.join(manifest::NAME);
        if !path.exists() {
            let fix = if Journals::all(folder).is_empty() {
                "give a folder that `gridreplay run` wrote"
            } else {
                "finish the sweep with the command that began it, or `gridreplay merge` its shards"
            };
            return Err(Error::new("holds no results", fix).within(folder));
        }
        Stored::read(&path, folder)
    }

    /// The sweep last begun in `folder`, unless its tables have been written.
    pub fn unfinished(folder: &Path) -> Result<Option<Stored>> {
        let latest = Journals::all(folder).into_iter().rfind(|journals| !journals.is_superseded());
        latest.map(|journals| Stored::read(&journals.path.join(manifest::NAME), folder)).transpose()
    }

    fn read(path: &Path, folder: &Path) -> Result<Stored> {
        let damaged = |cause| {
            Error::new(format!("is not a whole manifest: {cause}"), "restore it, or run the experiment again")
                .within(path)
        };
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value["format_version"].as_u64() > Some(manifest::FORMAT_VERSION.into()) {
            return Err(Error::new("was written by a later gridreplay", "upgrade gridreplay").within(path));
        }
        let mut stored: Stored = Stored::deserialize(&value).map_err(damaged)?;
        (stored.folder, stored.manifest) = (folder.into(), value);
        stored.experiment.folder = folder.join(&stored.experiment.folder);
        Ok(stored)
    }

    /// Looks for inputs from `folder`, where the results have moved away from their experiment.
    pub fn move_inputs(&mut self, folder: &Path) {
        self.experiment.folder = folder.into();
    }

    pub fn output(&self) -> Output {
        Output { folder: self.folder.clone(), detail: self.detail, formats: self.formats.clone(), report: self.report }
    }

    /// The version that wrote these results, if it is older than this program.
    pub fn earlier_release(&self) -> Option<&str> {
        manifest::is_earlier(&self.gridreplay).then_some(&self.gridreplay)
    }

    /// Why a replay may differ from these results, where an earlier release wrote them.
    pub fn earlier_rules(&self) -> Option<Error> {
        let version = self.earlier_release()?;
        Some(Error::new(
            format!("an earlier release's rules made these results (gridreplay {version}), and they no longer replay"),
            "run the experiment again, or use that release; CHANGELOG.md says what has changed",
        ))
    }

    /// The plan as it was, or else the inputs that have changed since.
    pub fn plan(&self, catalog: &Catalog) -> Result<std::result::Result<Plan, Vec<String>>> {
        let Text { name, folder, text } = &self.experiment;
        let experiment = Experiment { name: name.clone(), text: text.clone(), folder: folder.clone(), file: None };
        let plan =
            Plan::with_catalog(experiment, Overrides { seed: Some(self.seed), trials: Some(self.trials) }, catalog);
        if plan.as_ref().is_ok_and(|plan| self.has_inputs_of(plan)) {
            return plan.map(Ok);
        }
        let change = |input: &Input| match hash(&folder.join(&input.path)) {
            Ok(hash) => (hash != input.blake3).then(|| format!("the input {} has changed", input.path.display())),
            Err(cause) => Some(format!(
                "the input {} cannot be read: {cause}; has the folder moved away from it?",
                folder.join(&input.path).display()
            )),
        };
        let mut changes: Vec<_> = self.inputs.iter().filter_map(change).collect();
        if changes.is_empty() {
            let plan = plan.map_err(|refusal| match self.earlier_rules() {
                Some(rules) => Error { problem: format!("{}: {}", rules.problem, refusal.problem), ..rules },
                None => refusal,
            })?;
            let added = plan.inputs.iter().filter(|input| self.inputs.iter().all(|known| known.blake3 != input.hash));
            changes.extend(added.map(|input| format!("the input {} is new", input.path.display())));
        }
        Ok(Err(changes))
    }

    pub(super) fn is_of(&self, plan: &Plan, output: &Output) -> bool {
        (&self.experiment.text, self.seed, self.trials) == (&plan.experiment.text, plan.seed, plan.trials)
            && (self.detail, &self.formats) == (output.detail, &output.formats)
            && self.gridreplay == env!("CARGO_PKG_VERSION")
            && self.has_inputs_of(plan)
    }

    fn has_inputs_of(&self, plan: &Plan) -> bool {
        self.inputs.iter().map(|input| &input.blake3).eq(plan.inputs.iter().map(|input| &input.hash))
    }

    /// The tables that are gone, or no longer have the hash that was recorded.
    pub(super) fn altered(&self) -> Vec<&str> {
        let is_altered = |name: &&str| hash(&self.folder.join(name)).ok().as_ref() != self.outputs.get(*name);
        self.files().filter(|name| !report::owns(name)).filter(is_altered).collect()
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The best of its formats to read.
    pub(super) fn format(&self) -> Format {
        self.formats.iter().copied().min().unwrap_or(Format::Parquet)
    }

    pub(super) fn has(&self, table: &str) -> bool {
        self.outputs.contains_key(&self.format().file(table))
    }

    /// Whether the stored run `index` has these figures.
    pub fn has_run(&self, index: usize, figures: &Figures) -> Result<bool> {
        let runs = reader::read(&self.folder, "runs", self.format())?;
        let stored = |name| Some(runs.column(name).ok()?.get(index).ok()?.extract::<f64>());
        Ok(METRICS
            .iter()
            .enumerate()
            .all(|(at, metric)| stored(metric.name).is_none_or(|value| value == figures.get(at))))
    }

    /// Writes the report and records it in the manifest. Gives the folder to which any edited files went.
    pub fn rebuild_report(mut self, setting: usize) -> Result<Option<PathBuf>> {
        let files = report::build(&self.manifest, &self.folder, self.format(), setting)?;
        let is_edited = |name: &String| {
            let path = self.folder.join(name);
            is_taken(&path) && hash(&path).ok().is_none_or(|hash| self.outputs.get(name) != Some(&hash))
        };
        let edited: Vec<_> = files.iter().map(|(name, _)| name.clone()).filter(is_edited).collect();
        let aside = (!edited.is_empty()).then(|| move_aside(&self.folder, &edited)).transpose();
        let aside = aside.map_err(|cause| Error::writing(&self.folder, cause))?;
        for (name, bytes) in files {
            save(&bytes, &self.folder.join(&name), true)?;
            self.manifest["outputs"][name] = blake3::hash(&bytes).to_string().into();
        }
        self.manifest["report"] = true.into();
        save(format!("{:#}\n", self.manifest).as_bytes(), &self.folder.join(manifest::NAME), true)?;
        Ok(aside)
    }

    fn files(&self) -> impl Iterator<Item = &str> {
        self.outputs.keys().map(String::as_str).filter(|name| manifest::is_plain(name))
    }
}
