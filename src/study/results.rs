//! From a plan to a result folder.

use super::Shard;
use super::journalled::{Journalled, take_figures};
use super::journals::Journals;
use super::other_costs::{OtherCosts, runs_at_other_costs};
use super::progress::{Done, Stages};
use super::stopping;
use super::sweep::Detail;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::files::save;
use crate::model::Figures;
use crate::report::validation::Agreement;
use crate::report::{self, AtOtherCost};
use crate::results::folder::{Folder, PAGE, WORKBOOK};
use crate::results::{Manifest, Output, Row, Stored, Summaries, best};
use std::path::{Path, PathBuf};

/// A sweep on its way to a folder. Runs go to a journal as they end, and the tables are made from
/// the journals, so a sweep that was broken off or split up gives the same bytes as any other.
pub struct Results<'a> {
    plan: &'a Plan,
    output: &'a Output,
    main: Journalled<'a>,
    other_costs: Option<OtherCosts>,
}

/// What a finished sweep found.
pub struct Written {
    /// A row for each combination, in plan order.
    pub summary: Vec<Row>,
    /// The answer, a sentence or two to a line.
    pub verdict: Vec<String>,
    /// Where the folder's earlier results went, if it had different ones.
    pub moved_aside: Option<PathBuf>,
}

impl<'a> Results<'a> {
    /// Writes nothing, but fails now if the results would overwrite a file of the user's.
    pub fn new(plan: &'a Plan, output: &'a Output) -> Result<Self> {
        let mut files = output.table_files(plan);
        if output.report {
            files.extend([PAGE, WORKBOOK].map(String::from));
        }
        Folder::check(&output.folder, &files)?;
        let main = Journalled { plan, detail: output.detail, journals: Journals::of(plan, output)? };
        Ok(Results { plan, output, main, other_costs: OtherCosts::of(plan) })
    }

    /// Replays what the journals lack, and writes the tables. `progress` hears how many runs are done, of how many.
    pub fn run(&self, threads: usize, mut progress: impl FnMut(usize, usize)) -> Result<Written> {
        let mut last = None;
        self.run_watched(threads, |Done { runs, of, .. }| {
            if last.replace((runs, of)) != Some((runs, of)) {
                progress(runs, of);
            }
        })
    }

    /// The same, where `progress` also hears now and then how far the runs under way have got.
    pub(crate) fn run_watched(&self, threads: usize, progress: impl FnMut(Done)) -> Result<Written> {
        let folder = Folder::claim(&self.output.folder)?;
        self.begin()?;
        let mut stages = Stages::new(further_runs(self.plan), progress);
        let resumed = self.main.replay_wanted(threads, |done| stages.advance(done))?;
        let summaries = self.write_tables(&folder)?;
        let of_costs = self.other_costs().map(|(costs, sweep)| (sweep, costs.runs(&self.contenders(&summaries))));
        for (sweep, runs) in of_costs.into_iter().chain(self.as_logged().map(|sweep| (sweep, vec![0]))) {
            stages.begin_next(runs.len());
            sweep.replay(&runs, Shard::WHOLE, threads, |done| stages.advance(done))?;
        }
        self.publish(folder, summaries, resumed)
    }

    /// Replays what the shard's journals lack.
    pub(crate) fn run_shard(&self, shard: Shard, threads: usize, progress: impl FnMut(Done)) -> Result<()> {
        self.begin()?;
        // A shard cannot know which combination will come first, so it tries other costs for all.
        let share = |sweep: &Journalled| shard.runs(sweep.plan.runs());
        let mut stages = Stages::new(self.further_sweeps().map(|sweep| share(&sweep).len()).sum(), progress);
        self.main.replay(&share(&self.main), shard, threads, |done| stages.advance(done))?;
        for sweep in self.further_sweeps() {
            stages.begin_next(share(&sweep).len());
            sweep.replay(&share(&sweep), shard, threads, |done| stages.advance(done))?;
        }
        Ok(())
    }

    /// Writes the tables from the shards' journals, and replays nothing.
    pub(crate) fn merge(&self) -> Result<Written> {
        let folder = Folder::claim(&self.output.folder)?;
        let summaries = self.write_tables(&folder)?;
        self.publish(folder, summaries, 0)
    }

    /// The shards, out of `count`, that have runs left.
    pub(crate) fn missing(&self, count: u32) -> Result<Vec<u32>> {
        let further = self.further_sweeps().map(|sweep| sweep.missing()).collect::<Result<Vec<_>>>()?;
        Ok(Shard::holding(self.main.missing()?.chain(further.into_iter().flatten()), count))
    }

    /// Whether the folder already holds these very results, unchanged.
    pub(crate) fn is_published(&self) -> bool {
        Stored::open(&self.output.folder)
            .is_ok_and(|stored| stored.is_of(self.plan, self.output) && stored.altered().is_empty())
    }

    /// The sweep's own folder, which lasts from [`begin`](Self::begin) until its tables are written.
    pub(crate) fn journal_folder(&self) -> &Path {
        &self.main.journals.path
    }

    pub(crate) fn begin(&self) -> Result<()> {
        let folder = &self.output.folder;
        // The manifest has the way from here to the experiment.
        std::fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
        self.main.journals.begin(&Manifest::new(self.plan, self.output).text())
    }

    /// The journals that other experiments, inputs or builds left in the folder. They are never read.
    pub(crate) fn other_journals(&self) -> Vec<PathBuf> {
        let all = Journals::all(&self.output.folder).into_iter().map(|journals| journals.path);
        all.filter(|path| *path != self.main.journals.path).collect()
    }

    fn other_costs(&self) -> Option<(&OtherCosts, Journalled<'_>)> {
        let other_costs = self.other_costs.as_ref()?;
        let journals = self.main.journals.within("other-costs");
        Some((other_costs, Journalled { plan: &other_costs.plan, detail: Detail::Runs, journals }))
    }

    fn as_logged(&self) -> Option<Journalled<'_>> {
        let plan = self.plan.as_logged.as_deref()?;
        Some(Journalled { plan, detail: Detail::Runs, journals: self.main.journals.within("as-logged") })
    }

    fn further_sweeps(&self) -> impl Iterator<Item = Journalled<'_>> {
        self.other_costs().map(|(_, sweep)| sweep).into_iter().chain(self.as_logged())
    }

    /// How well the replay matches the log, if that records waits.
    fn agreement(&self, summaries: &Summaries) -> Result<Option<Agreement>> {
        let Some(sweep) = self.as_logged() else { return Ok(Agreement::closest(self.plan, &summaries.runs)) };
        let Some(run) = sweep.kept()?.pop().flatten() else { return self.unfinished() };
        Ok(Agreement::closest(sweep.plan, &[run.figures]))
    }

    /// The best combination, and those that differ from it only in their checkpoints.
    fn contenders(&self, summaries: &Summaries) -> Vec<usize> {
        self.plan.siblings(best(&summaries.whole, 0..summaries.whole.len()))
    }

    fn write_tables(&self, folder: &Folder) -> Result<Summaries> {
        let mut kept = self.main.kept()?;
        let mut figures = take_figures(&mut kept);
        let wanted = stopping::wanted(self.plan, &figures);
        let Some(runs) = wanted.iter().map(|&run| kept[run].as_ref()).collect::<Option<Vec<_>>>() else {
            return self.unfinished();
        };
        self.main.write_details(&runs, folder.staging(), &self.output.formats)?;
        // Shards cannot know what is stopped early, so they run everything.
        let unwanted = figures.iter_mut().enumerate().filter(|(run, _)| wanted.binary_search(run).is_err());
        unwanted.for_each(|(_, figures)| *figures = Figures::default());
        let curves =
            kept.iter().step_by(self.plan.trials as usize).flatten().map(|run| run.work_curve.clone()).collect();
        let summaries = Summaries::new(self.plan, figures, curves);
        summaries.write(self.plan, folder.staging(), &self.output.formats)?;
        Ok(summaries)
    }

    fn at_other_costs(&self, summaries: &Summaries) -> Result<Vec<AtOtherCost>> {
        let Some((other_costs, sweep)) = self.other_costs() else { return Ok(Vec::new()) };
        let contenders = self.contenders(summaries);
        let mut kept = sweep.kept()?;
        let figures = other_costs.runs(&contenders).into_iter().map(|run| Some(kept[run].take()?.figures));
        let Some(figures) = figures.collect::<Option<Vec<_>>>() else { return self.unfinished() };
        Ok(other_costs.compare(&contenders, &figures))
    }

    /// The error that names what has yet to run.
    fn unfinished<T>(&self) -> Result<T> {
        let mut problem = match self.main.journals.shards().iter().map(|shard| shard.count()).max() {
            Some(1) => "the sweep is unfinished".into(),
            Some(count) => format!(
                "of {count} shards, those with these numbers are missing or unfinished: {}",
                Shard::list(&self.missing(count)?)
            ),
            None => "no shard has run".into(),
        };
        if !self.other_journals().is_empty() {
            problem += "; the folder has others that do not belong, from a different experiment, seed, input or build";
        }
        let fix = "run them with the same command and build, or call `submit` again";
        Err(Error::new(problem, fix).within(&self.output.folder))
    }

    /// Adds the verdict and the report to the staged tables, and moves all into place.
    fn publish(&self, folder: Folder, summaries: Summaries, resumed: usize) -> Result<Written> {
        let agreement = self.agreement(&summaries)?;
        let (verdict, brief) =
            report::verdict(self.plan, &summaries, &self.at_other_costs(&summaries)?, agreement.as_ref());
        let mut manifest = Manifest::new(self.plan, self.output);
        if let Some((tuning, answer)) = self.plan.tuning.as_ref().zip(summaries.answer.as_ref()) {
            manifest.answer = Some(answer.to_json(self.plan, tuning, &summaries.whole));
        }
        let summary = summaries.into_whole();
        manifest.resumed_runs = resumed;
        manifest.verdict = verdict.clone();
        manifest.brief = Some(brief);

        let mut files = self.output.table_files(self.plan);
        if let Some(&format) = self.output.formats.iter().min().filter(|_| self.output.report) {
            for (name, bytes) in report::build(&manifest, folder.staging(), format, 0)? {
                save(&bytes, &folder.staging().join(&name), true)?;
                files.push(name);
            }
        }
        let moved_aside = folder.publish(&files, manifest)?;
        self.main.journals.remove();
        Ok(Written { summary, verdict, moved_aside })
    }
}

/// The runs that follow the plan's own: at other checkpoint costs, and of its site as it was logged.
pub fn further_runs(plan: &Plan) -> usize {
    runs_at_other_costs(plan) + usize::from(plan.as_logged.is_some())
}
