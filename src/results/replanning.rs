//! The plan of stored results, made again from their manifest.

use super::folder::hash;
use super::manifest::{Recipe, StoredExperiment, StoredInput};
use super::{Output, Stored};
use crate::error::{Error, Result};
use crate::experiment::tuning::{Record, Space};
use crate::experiment::{Experiment, Overrides, Plan};
use std::path::Path;

impl Stored {
    /// Looks for inputs from `folder`, where the results have moved away from their experiment.
    pub fn move_inputs(&mut self, folder: &Path) {
        self.inputs_folder = folder.into();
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
        let StoredExperiment { name, text, .. } = &self.manifest().recipe.experiment;
        Experiment { name: name.clone(), text: text.clone(), folder: self.inputs_folder.clone(), file: None }
    }

    /// The plan as it was, or else the inputs that have changed since.
    pub fn plan(&self) -> Result<std::result::Result<Plan, Vec<String>>> {
        let Recipe { seed, trials, current, stop_early, search, inputs, .. } = &self.manifest().recipe;
        let folder = &self.inputs_folder;
        let overrides = Overrides { seed: Some(*seed), trials: Some(*trials), current: current.clone() };
        let confirmation = |record: &Record| {
            let space = || Space::new(self.experiment(), overrides.clone());
            space()?.confirmation(record.clone(), space()?.problem(&record.question)?.goal)
        };
        let plan = search.as_ref().map_or_else(|| Plan::new(self.experiment(), overrides.clone()), confirmation);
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
        let Recipe { experiment, seed, trials, current, detail, formats, .. } = &self.manifest().recipe;
        (&experiment.text, *seed, *trials, current) == (&plan.experiment.text, plan.seed, plan.trials, &plan.current)
            && self.manifest().recipe.stop_early == plan.stopping
            && (*detail, formats) == (output.detail, &output.formats)
            && self.manifest().gridreplay == env!("CARGO_PKG_VERSION")
            && self.has_inputs_of(plan)
    }

    fn has_inputs_of(&self, plan: &Plan) -> bool {
        self.manifest().recipe.inputs.iter().map(|input| &input.blake3).eq(plan.inputs.iter().map(|input| &input.hash))
    }
}
