//! The result folder: journals, tables, statistics and the manifest.

mod compare;
mod detail;
mod drawings;
mod folder;
mod frames;
mod journals;
mod manifest;
mod partitions;
mod previous;
mod ranking;
mod reader;
mod report;
mod statistics;
mod stored;
mod summary;
mod verdict;
mod writer;

pub(crate) use compare::{differences, verify};
pub(crate) use drawings::Drawing;
pub(crate) use folder::lock;
pub use statistics::Estimate;
pub(crate) use stored::Stored;
pub use summary::{Row, summarise};
pub(crate) use summary::{done, place, rank_text};
pub use writer::Format;

use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::model::Figures;
use crate::sweep::journal::{Entry, Reader};
use crate::sweep::{Detail, Shard, sweep_some};
use detail::{DetailTable, Replayed};
use folder::Folder;
use journals::Journals;
use manifest::Manifest;
use partitions::Partition;
use std::path::{Path, PathBuf};
use writer::TableWriter;

/// Every table that a folder may hold.
pub(crate) const TABLES: [&str; 6] = ["runs", "summary", "partitions", "jobs", "workflows", "attempts"];

/// What to write, and where.
#[derive(Clone, Debug)]
pub struct Output {
    /// Made if need be.
    pub folder: PathBuf,
    /// Which tables there are beside `runs` and `summary`.
    pub detail: Detail,
    /// Each table is written in all of these.
    pub formats: Vec<Format>,
    /// Whether to add `report.html`, its charts and `results.xlsx`.
    pub report: bool,
}

impl Output {
    /// `runs` and `summary`, as Parquet and CSV, and the report.
    pub fn new(folder: impl Into<PathBuf>) -> Output {
        Output {
            folder: folder.into(),
            detail: Detail::Runs,
            formats: vec![Format::Parquet, Format::Csv],
            report: true,
        }
    }
}

/// A sweep on its way to a folder. Runs go to a journal as they end, and the tables are made from
/// the journals, so a sweep that was broken off or split up gives the same bytes as any other.
pub struct Results<'a> {
    plan: &'a Plan,
    output: &'a Output,
    journals: Journals,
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

/// A run in a journal.
struct Kept {
    figures: Figures,
    shard: Shard,
    offset: u64,
}

impl<'a> Results<'a> {
    /// Writes nothing, but fails now if the results would overwrite a file of the user's.
    pub fn new(plan: &'a Plan, output: &'a Output) -> Result<Self> {
        let results = Results { plan, output, journals: Journals::of(plan, output)? };
        let reports = [report::PAGE, report::WORKBOOK].into_iter().filter(|_| output.report).map(String::from);
        Folder::check(&output.folder, &results.files().into_iter().chain(reports).collect::<Vec<_>>())?;
        Ok(results)
    }

    /// Replays what the journals lack, and writes the tables. `progress` hears how many runs are done, of how many.
    pub fn run(&self, threads: usize, progress: impl FnMut(usize, usize)) -> Result<Written> {
        let folder = Folder::claim(&self.output.folder)?;
        let resumed = self.run_shard(Shard::WHOLE, threads, progress)?;
        self.publish(folder, self.complete()?, resumed, threads)
    }

    /// Replays what the shard's journal lacks, and gives the number of runs that it had.
    pub(crate) fn run_shard(
        &self,
        shard: Shard,
        threads: usize,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<usize> {
        self.begin()?;
        let mut journal = self.journals.writer(shard)?;
        let kept = self.kept(if shard == Shard::WHOLE { self.journals.shards() } else { vec![shard] })?;
        let missing: Vec<_> = shard.runs(kept.len()).filter(|&run| kept[run].is_none()).collect();
        let (total, tables) = (shard.runs(kept.len()).count(), DetailTable::wanted(self.output.detail, self.plan));
        drop(kept);
        let partitions = self.plan.partitions();
        let mut done = total - missing.len();
        progress(done, total);
        sweep_some(self.plan, &missing, threads, self.output.detail, |run| {
            let path = || self.journals.file(shard);
            let platform = &self.plan.run(run.index).setting.world.platform;
            let replayed =
                run.detail.iter().map(|(workload, outcome)| Replayed::new(run.index, platform, workload, outcome));
            let details = replayed.flat_map(|replayed| tables.iter().map(move |table| table.encode(&replayed)));
            let details =
                details.collect::<std::result::Result<_, _>>().map_err(|cause| Error::writing(&path(), cause))?;
            let entry = Entry { run: run.index, figures: Figures::with_partitions(&run.metrics, &partitions), details };
            journal.append(&entry).map_err(|cause| Error::writing(&path(), cause))?;
            done += 1;
            progress(done, total);
            Ok(())
        })?;
        Ok(total - missing.len())
    }

    /// Writes the tables from the shards' journals.
    pub(crate) fn merge(&self, threads: usize) -> Result<Written> {
        let runs = self.complete()?;
        self.publish(Folder::claim(&self.output.folder)?, runs, 0, threads)
    }

    /// The shards, out of `count`, that have runs left.
    pub(crate) fn missing(&self, count: u32) -> Result<Vec<u32>> {
        Ok(unfinished(&self.kept(self.journals.shards())?, count))
    }

    /// Whether the folder already holds these very results, unchanged.
    pub(crate) fn is_published(&self) -> bool {
        Stored::open(&self.output.folder)
            .is_ok_and(|stored| stored.is_of(self.plan, self.output) && stored.altered().is_empty())
    }

    /// The sweep's own folder, which lasts from [`begin`](Self::begin) until its tables are written.
    pub(crate) fn journal_folder(&self) -> &Path {
        &self.journals.path
    }

    pub(crate) fn begin(&self) -> Result<()> {
        let folder = &self.output.folder;
        // The manifest has the way from here to the experiment.
        std::fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
        self.journals.begin(&Manifest::new(self.plan, self.output).text())
    }

    /// The journals that other experiments, inputs or builds left in the folder. They are never read.
    pub(crate) fn strangers(&self) -> Vec<PathBuf> {
        let all = Journals::all(&self.output.folder).into_iter().map(|journals| journals.path);
        all.filter(|path| *path != self.journals.path).collect()
    }

    pub(crate) fn tables(&self) -> Vec<&'static str> {
        let details = DetailTable::wanted(self.output.detail, self.plan);
        let partitions = (!self.plan.partitions().is_empty()).then_some("partitions");
        ["runs", "summary"].into_iter().chain(partitions).chain(details.iter().map(|table| table.name)).collect()
    }

    fn files(&self) -> Vec<String> {
        self.tables().iter().flat_map(|table| self.output.formats.iter().map(|format| format.file(table))).collect()
    }

    fn reader(&self, shard: Shard) -> Result<Reader> {
        let path = self.journals.file(shard);
        Reader::open(&path).map_err(|cause| Error::reading(&path, cause))
    }

    /// Each of the plan's runs, if the journals of `shards` have it.
    fn kept(&self, shards: Vec<Shard>) -> Result<Vec<Option<Kept>>> {
        let mut kept: Vec<_> = (0..self.plan.runs()).map(|_| None).collect();
        for shard in shards {
            for (offset, Entry { run, figures, .. }) in self.reader(shard)? {
                if let Some(slot) = kept.get_mut(run) {
                    *slot = Some(Kept { figures, shard, offset });
                }
            }
        }
        Ok(kept)
    }

    fn complete(&self) -> Result<Vec<Kept>> {
        let shards = self.journals.shards();
        let (count, kept) = (shards.iter().map(|shard| shard.count()).max(), self.kept(shards)?);
        let missing = unfinished(&kept, count.unwrap_or(1));
        if missing.is_empty() {
            return Ok(kept.into_iter().flatten().collect());
        }
        let mut problem = match count {
            Some(1) => "the sweep is unfinished".into(),
            Some(count) => format!(
                "of {count} shards, those with these numbers are missing or unfinished: {}",
                Shard::list(&missing)
            ),
            None => "no shard has run".into(),
        };
        if !self.strangers().is_empty() {
            problem += "; the folder has others that do not belong, from a different experiment, seed, input or build";
        }
        Err(Error::new(problem, "run them with the same command and build, or call `submit` again")
            .within(&self.output.folder))
    }

    fn publish(&self, folder: Folder, kept: Vec<Kept>, resumed: usize, threads: usize) -> Result<Written> {
        let table = |name| TableWriter::new(folder.staging(), name, &self.output.formats);
        let details = DetailTable::wanted(self.output.detail, self.plan);
        let mut writers: Vec<_> = details.iter().map(|detail| table(detail.name)).collect();
        for runs in kept.chunk_by(|a, b| a.shard == b.shard).filter(|_| !details.is_empty()) {
            let (mut reader, path) = (self.reader(runs[0].shard)?, self.journals.file(runs[0].shard));
            for run in runs {
                let entry = reader.at(run.offset).ok_or_else(|| Error::reading(&path, "it changed while in use"))?;
                for (writer, rows) in writers.iter_mut().zip(entry.details) {
                    writer.add(detail::decode(rows).map_err(|cause| Error::reading(&path, cause))?)?;
                }
            }
        }
        writers.into_iter().try_for_each(TableWriter::finish)?;

        let runs: Vec<_> = kept.into_iter().map(|run| run.figures).collect();
        let summary = summarise(self.plan, &runs);
        table("runs").write(frames::runs(self.plan, &runs))?;
        table("summary").write([frames::summary(self.plan, &summary)])?;
        let partitions = Partition::all(self.plan, &runs);
        if !partitions.is_empty() {
            table("partitions").write([frames::partitions(self.plan, &partitions)])?;
        }
        let verdict = verdict::verdict(self.plan, &runs, &summary, &partitions, threads)?;
        drop(runs);

        let mut manifest = Manifest::new(self.plan, self.output);
        manifest.resumed_runs = resumed;
        manifest.verdict = verdict.clone();
        let mut files = self.files();
        if let Some(&format) = self.output.formats.iter().min().filter(|_| self.output.report) {
            for (name, bytes) in report::build(&manifest, folder.staging(), format, 0)? {
                crate::trace::save(&bytes, &folder.staging().join(&name), true)?;
                files.push(name);
            }
        }
        let moved_aside = folder.publish(&files, manifest)?;
        self.journals.remove();
        Ok(Written { summary, verdict, moved_aside })
    }
}

fn unfinished(kept: &[Option<Kept>], count: u32) -> Vec<u32> {
    Shard::holding((0..kept.len()).filter(|&run| kept[run].is_none()), count)
}
