//! A sweep whose runs go to journals as they end, so that none is replayed twice.

use super::Shard;
use super::journal::{Entry, Reader};
use super::journals::Journals;
use super::progress::Done;
use super::stopping;
use super::sweep::{Detail, Finished, News, sweep_some};
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::model::{Figures, WorkCurve};
use crate::results::detail::{self, DetailTable, Replayed};
use crate::results::{Format, TableWriter};
use std::path::Path;

pub struct Journalled<'a> {
    pub plan: &'a Plan,
    pub detail: Detail,
    pub journals: Journals,
}

/// A run in a journal.
pub struct Kept {
    pub figures: Figures,
    pub work_curve: WorkCurve,
    shard: Shard,
    offset: u64,
}

/// Moves each run's figures out. They are empty for one that is not kept.
pub fn take_figures(kept: &mut [Option<Kept>]) -> Vec<Figures> {
    kept.iter_mut().map(|run| run.as_mut().map(|run| std::mem::take(&mut run.figures)).unwrap_or_default()).collect()
}

impl Journalled<'_> {
    /// Replays the runs that the plan wants and no journal has. Gives how many there were already.
    pub fn replay_wanted(&self, threads: usize, mut progress: impl FnMut(Done)) -> Result<usize> {
        let mut fresh = 0;
        let mut wanted = Vec::new();
        while wanted.len() < self.plan.runs() {
            let next = stopping::wanted(self.plan, &take_figures(&mut self.kept()?));
            if next == wanted {
                break;
            }
            wanted = next;
            let of = self.plan.most_runs().max(wanted.len());
            let in_all = |done: Done| progress(Done { resumed: done.resumed.saturating_sub(fresh), of, ..done });
            fresh += wanted.len() - self.replay(&wanted, Shard::WHOLE, threads, in_all)?;
        }
        let resumed = wanted.len() - fresh;
        progress(Done { runs: wanted.len(), resumed, under_way: 0.0, of: wanted.len() });
        Ok(resumed)
    }

    /// Replays those of `runs` that no journal has yet, into the journal of `shard`. Gives how many there were
    /// already.
    pub fn replay(
        &self,
        runs: &[usize],
        shard: Shard,
        threads: usize,
        mut progress: impl FnMut(Done),
    ) -> Result<usize> {
        let mut journal = self.journals.writer(shard)?;
        // A shard goes by its own journal, as the others may be being written.
        let kept = self.kept_by(if shard == Shard::WHOLE { self.journals.shards() } else { vec![shard] })?;
        let mut missing: Vec<_> = runs.iter().copied().filter(|&run| kept[run].is_none()).collect();
        drop(kept);
        // Combinations differ in how long they take. Going trial by trial makes the first runs a fair sample for the ETA.
        missing.sort_by_key(|&run| self.plan.run(run).trial.number);

        let path = self.journals.file(shard);
        let tables = DetailTable::wanted(self.detail, self.plan);
        let partitions = self.plan.partitions();
        let owners = self.plan.owners();
        let resumed = runs.len() - missing.len();
        let mut done = Done { runs: resumed, resumed, under_way: 0.0, of: runs.len() };
        progress(done);
        sweep_some(self.plan, &missing, threads, self.detail, |news| {
            let (Finished { index, metrics, detail }, work_curve) = match news {
                News::Ended(ended) => *ended,
                News::UnderWay(under_way) => {
                    progress(Done { under_way, ..done });
                    return Ok(());
                }
            };
            let mut details = Vec::new();
            // The outcome is large, and is dropped before the entry is written.
            if let Some((workload, outcome)) = detail {
                let replayed = Replayed::new(index, &self.plan.run(index).setting.world.platform, &workload, &outcome);
                for table in &tables {
                    details.push(table.encode(&replayed).map_err(|cause| Error::writing(&path, cause))?);
                }
            }
            let entry =
                Entry { run: index, figures: Figures::in_full(&metrics, &partitions, &owners), work_curve, details };
            journal.append(&entry).map_err(|cause| Error::writing(&path, cause))?;
            done.runs += 1;
            progress(done);
            Ok(())
        })?;
        Ok(resumed)
    }

    /// Each of the plan's runs, if any journal has it.
    pub fn kept(&self) -> Result<Vec<Option<Kept>>> {
        self.kept_by(self.journals.shards())
    }

    /// The runs that none has.
    pub fn missing(&self) -> Result<impl Iterator<Item = usize> + use<>> {
        Ok(self.kept()?.into_iter().enumerate().filter(|(_, kept)| kept.is_none()).map(|(run, _)| run))
    }

    /// Writes the tables of jobs and attempts, from the rows of the `kept` runs.
    pub fn write_details(&self, kept: &[&Kept], folder: &Path, formats: &[Format]) -> Result<()> {
        let tables = DetailTable::wanted(self.detail, self.plan);
        if tables.is_empty() {
            return Ok(());
        }
        let mut writers: Vec<_> = tables.iter().map(|table| TableWriter::new(folder, table.name, formats)).collect();
        for runs in kept.chunk_by(|a, b| a.shard == b.shard) {
            let path = self.journals.file(runs[0].shard);
            let mut reader = self.reader(runs[0].shard)?;
            for run in runs {
                let entry = reader.at(run.offset).ok_or_else(|| Error::reading(&path, "it changed while in use"))?;
                for (writer, rows) in writers.iter_mut().zip(entry.details) {
                    for frame in detail::decode(&rows) {
                        writer.add(frame.map_err(|cause| Error::reading(&path, cause))?)?;
                    }
                }
            }
        }
        writers.into_iter().try_for_each(TableWriter::finish)
    }

    fn kept_by(&self, shards: Vec<Shard>) -> Result<Vec<Option<Kept>>> {
        let mut kept: Vec<_> = (0..self.plan.runs()).map(|_| None).collect();
        for shard in shards {
            for (offset, Entry { run, figures, work_curve, .. }) in self.reader(shard)? {
                if let Some(slot) = kept.get_mut(run) {
                    *slot = Some(Kept { figures, work_curve, shard, offset });
                }
            }
        }
        Ok(kept)
    }

    fn reader(&self, shard: Shard) -> Result<Reader> {
        let path = self.journals.file(shard);
        Reader::open(&path).map_err(|cause| Error::reading(&path, cause))
    }
}
