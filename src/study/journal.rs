//! Finished runs on disk: an Arrow IPC stream with a batch of one row for each, in the order that they ended.
//!
//! A process may die part-way through a batch, so a stream counts up to its last whole one.

use crate::model::{Figures, WorkCurve};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, UInt64Type};
use arrow_array::{ArrayRef, FixedSizeListArray, Float64Array, LargeBinaryArray, ListArray, RecordBatch, UInt64Array};
use arrow_ipc::MetadataVersion;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, DataType, Field};
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

pub struct Entry {
    pub run: usize,
    pub figures: Figures,
    pub work_curve: WorkCurve,
    /// Its rows of each detail table, encoded.
    pub details: Vec<Vec<u8>>,
}

impl Entry {
    /// Tells an entry from what a crashed file system left in its place.
    fn checksum(&self) -> u64 {
        let mut bytes = (self.run as u64).to_le_bytes().to_vec();
        bytes.extend(self.figures.0.iter().chain(&self.work_curve.0).flat_map(|figure| figure.to_le_bytes()));
        bytes.extend(self.details.iter().flat_map(|rows| *blake3::hash(rows).as_bytes()));
        blake3::hash(&bytes).as_bytes()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    fn batch(&self) -> Result<RecordBatch, ArrowError> {
        let whole = |value: u64| Arc::new(UInt64Array::from(vec![value])) as ArrayRef;
        let item = Field::new_list_field(DataType::Float64, false);
        let figures = self.figures.0.to_vec();
        let figures = FixedSizeListArray::try_new(
            item.into(),
            figures.len() as i32,
            Arc::new(Float64Array::from(figures)),
            None,
        )?;
        let details = self.details.iter().enumerate().map(|(index, rows)| {
            (format!("detail_{index}"), Arc::new(LargeBinaryArray::from_vec(vec![rows])) as ArrayRef)
        });
        let curve =
            ListArray::from_iter_primitive::<Float64Type, _, _>([Some(self.work_curve.0.iter().copied().map(Some))]);
        let columns = [
            ("run", whole(self.run as u64)),
            ("checksum", whole(self.checksum())),
            ("figures", Arc::new(figures)),
            ("work_curve", Arc::new(curve)),
        ];
        RecordBatch::try_from_iter(columns.map(|(name, column)| (name.into(), column)).into_iter().chain(details))
    }

    fn from(batch: &RecordBatch) -> Option<Entry> {
        let [run, checksum, figures, curve, details @ ..] = batch.columns() else { return None };
        let whole = |column: &ArrayRef| column.as_primitive_opt::<UInt64Type>()?.values().first().copied();
        let figures = figures.as_fixed_size_list_opt()?.values().as_primitive_opt::<Float64Type>()?.values();
        let curve = curve.as_list_opt::<i32>()?.values().as_primitive_opt::<Float64Type>()?.values();
        let rows = |column: &ArrayRef| Some(column.as_binary_opt::<i64>()?.iter().next()??.to_vec());
        let entry = Entry {
            run: usize::try_from(whole(run)?).ok()?,
            figures: Figures(figures.to_vec().into()),
            work_curve: WorkCurve(curve.to_vec()),
            details: details.iter().map(rows).collect::<Option<_>>()?,
        };
        (entry.checksum() == whole(checksum)?).then_some(entry)
    }
}

/// Yields each whole entry, with its offset in the file.
pub struct Reader(Option<StreamReader<BufReader<File>>>);

impl Reader {
    pub fn open(path: &Path) -> io::Result<Reader> {
        File::open(path).map(Reader::of)
    }

    fn of(file: File) -> Reader {
        Reader(attempt(|| StreamReader::try_new_buffered(file, None).ok()))
    }

    pub fn at(&mut self, offset: u64) -> Option<Entry> {
        self.0.as_mut()?.get_mut().seek(SeekFrom::Start(offset)).ok()?;
        self.next().map(|(_, entry)| entry)
    }

    fn offset(&mut self) -> Option<u64> {
        self.0.as_mut()?.get_mut().stream_position().ok()
    }
}

impl Iterator for Reader {
    type Item = (u64, Entry);

    fn next(&mut self) -> Option<(u64, Entry)> {
        Some((self.offset()?, attempt(|| Entry::from(&self.0.as_mut()?.next()?.ok()?))?))
    }
}

/// Arrow may panic on damaged bytes.
fn attempt<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok()?
}

pub struct Writer {
    file: File,
    stream: Option<StreamWriter<Vec<u8>>>,
    has_schema: bool,
}

impl Writer {
    /// Cuts off whatever follows the last whole entry of `file`, to carry on from there.
    pub fn resume(mut file: File) -> io::Result<Writer> {
        let mut reader = Reader::of(file.try_clone()?);
        let mut end = 0;
        while reader.next().is_some() {
            end = reader.offset().unwrap_or(end);
        }
        file.set_len(end)?;
        file.seek(SeekFrom::Start(end))?;
        Ok(Writer { file, stream: None, has_schema: end > 0 })
    }

    pub fn append(&mut self, entry: &Entry) -> Result<(), ArrowError> {
        let batch = entry.batch()?;
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                let options = IpcWriteOptions::try_new(8, false, MetadataVersion::V5)?;
                let mut stream = StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), options)?;
                if self.has_schema {
                    stream.get_mut().clear();
                }
                self.stream.insert(stream)
            }
        };
        stream.write(&batch)?;
        Ok(self.file.write_all(&std::mem::take(stream.get_mut()))?)
    }
}
