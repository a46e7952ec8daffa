//! The journals of one unfinished sweep: a hidden folder, named by all that the sweep's results depend on.

use super::Shard;
use super::journal::Writer;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::experiment::tuning::Question;
use crate::files::save;
use crate::results::folder::{JOURNALS, hash, lock};
use crate::results::{Output, Stored, manifest};
use crate::text::Named;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Marks the journals of a sweep after whose beginning another one's tables were written.
const SUPERSEDED: &str = "superseded";

pub struct Journals {
    pub path: PathBuf,
}

impl Journals {
    pub fn of(plan: &Plan, output: &Output) -> Result<Journals> {
        let finalists = plan.tuning.as_ref().map(|tuning| &tuning.record.finalists);
        Journals::named(plan, json!([output.detail.name(), finalists, plan.stopping]), &output.folder)
    }

    /// Those of a search, of whose space `sample` is a plan.
    pub fn of_search(sample: &Plan, question: &Question, folder: &Path) -> Result<Journals> {
        Journals::named(sample, json!(question), folder)
    }

    fn named(plan: &Plan, further: Value, folder: &Path) -> Result<Journals> {
        let inputs: Vec<_> = plan.inputs.iter().map(|input| &input.hash).collect();
        let sweep = json!([build(plan)?, plan.experiment.text, plan.seed, plan.trials, plan.current, inputs, further]);
        let name = blake3::hash(sweep.to_string().as_bytes()).to_hex();
        Ok(Journals { path: folder.join(JOURNALS).join(&name[..24]) })
    }

    /// Those of a further sweep that belongs to this one.
    pub fn within(&self, name: &str) -> Journals {
        Journals { path: self.path.join(name) }
    }

    /// Those of every sweep begun in `folder`, the latest last.
    pub fn all(folder: &Path) -> Vec<Journals> {
        let begun = |path: PathBuf| Some((path.join(manifest::NAME).metadata().ok()?.modified().ok()?, path));
        let mut all: Vec<_> = entries(&folder.join(JOURNALS)).filter_map(begun).collect();
        all.sort();
        all.into_iter().map(|(_, path)| Journals { path }).collect()
    }

    /// Stores the sweep's manifest, from which `merge` learns what was run.
    pub fn begin(&self, manifest: &str) -> Result<()> {
        _ = fs::remove_file(self.path.join(SUPERSEDED));
        save(manifest.as_bytes(), &self.path.join(manifest::NAME), true)
    }

    pub fn file(&self, shard: Shard) -> PathBuf {
        self.path.join(format!("{}.arrows", shard.to_string().replace('/', "-of-")))
    }

    pub fn shards(&self) -> Vec<Shard> {
        let shard =
            |path: PathBuf| path.file_name()?.to_str()?.strip_suffix(".arrows")?.replace("-of-", "/").parse().ok();
        entries(&self.path).filter_map(shard).collect()
    }

    pub fn writer(&self, shard: Shard) -> Result<Writer> {
        fs::create_dir_all(&self.path).map_err(|cause| Error::writing(&self.path, cause))?;
        let path = self.file(shard);
        Writer::resume(lock(&path)?).map_err(|cause| Error::writing(&path, cause))
    }

    fn is_superseded(&self) -> bool {
        self.path.join(SUPERSEDED).exists()
    }

    /// Once the tables are in place. Other sweeps' journals stay, in case they are resumed.
    pub fn remove(&self) {
        _ = fs::remove_dir_all(&self.path);
        self.path.parent().into_iter().flat_map(entries).for_each(|other| _ = File::create(other.join(SUPERSEDED)));
        _ = self.path.parent().map(fs::remove_dir);
    }
}

/// The sweep last begun in `folder`, unless its tables have been written.
pub fn unfinished(folder: &Path) -> Result<Option<Stored>> {
    let latest = Journals::all(folder).into_iter().rfind(|journals| !journals.is_superseded());
    latest.map(|journals| Stored::read(&journals.path.join(manifest::NAME), folder)).transpose()
}

/// Tells this code from any other. A program's own policies are no part of the library's source, so there it takes
/// the whole program.
fn build(plan: &Plan) -> Result<String> {
    if !plan.has_own_policies {
        return Ok(env!("GRIDREPLAY_BUILD").into());
    }
    let program = std::env::current_exe().map_err(|cause| Error::reading(Path::new("this program"), cause))?;
    hash(&program).map_err(|cause| Error::reading(&program, cause))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
