//! An input file's bytes, decompressed.

use super::Reading;
use crate::error::{Error, Result};
use crate::text::grouped;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The most that a file may hold, once it is unpacked.
pub const MAX_BYTES: u64 = 4 << 30;
/// The most rows of any table.
pub const MAX_ROWS: usize = 100_000_000;
const LONGEST_ROW: usize = 16 << 20;
/// An archive that holds more than this is measured before any more of it is kept in memory.
const MEASURED_FROM: u64 = 256 << 20;

/// A file to read a trace from.
pub struct Source {
    pub(crate) path: PathBuf,
    /// BLAKE3 of the file as stored.
    pub(crate) hash: String,
    /// Decompressed.
    pub bytes: Vec<u8>,
    pub(crate) reading: Reading,
}

impl Source {
    /// Reads a plain, gzip, xz or zstd file.
    pub fn open(path: &Path) -> Result<Source> {
        let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
        let size = file.metadata().map_or(0, |file| file.len());
        let stored =
            read(file, size).map_err(|cause| unreadable(path, &cause).unwrap_or(Error::reading(path, cause)))?;
        let hash = blake3::hash(&stored).to_hex().to_string();
        let damaged = |cause: io::Error| {
            let error =
                Error::new(format!("the archive is damaged or cut short: {cause}"), "fetch or compress it again");
            unreadable(path, &cause).unwrap_or(error.within(path))
        };
        let bytes = unpack(&stored).map_err(damaged)?.unwrap_or(stored);
        Ok(Source { path: path.into(), hash, bytes, reading: Reading::default() })
    }

    pub(crate) fn open_as(path: &Path, reading: &Reading) -> Result<Source> {
        Ok(Source { reading: reading.clone(), ..Source::open(path)? })
    }

    /// Refuses a table in text with too many rows, or too long a one, before parsing it takes many times its size.
    pub(crate) fn check_rows(&self) -> Result<()> {
        // A file too small for that many rows is harmless, and not worth the time.
        if self.bytes.len() < 2 * MAX_ROWS {
            return Ok(());
        }
        let mut start = 0;
        let ends = memchr::memchr2_iter(b'\r', b'\n', &self.bytes).chain([self.bytes.len()]);
        let lengths = ends.map(|end| end - std::mem::replace(&mut start, end + 1));
        for (index, length) in lengths.filter(|&length| length > 0).enumerate() {
            if length > LONGEST_ROW {
                let fix = "check that this is the file that you meant";
                return Err(Error::new("has a row longer than the limit of 16 MiB", fix).within(&self.path));
            }
            if index == MAX_ROWS {
                return Err(too_many_rows(&self.path));
            }
        }
        Ok(())
    }

    /// As UTF-8, or as UTF-16 if it begins by saying so. Bytes that are neither become U+FFFD.
    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    /// Whether [`text`](Self::text) has to replace any bytes.
    pub(crate) fn has_invalid_text(&self) -> bool {
        encoding_rs::UTF_8.decode(&self.bytes).2
    }

    /// The file's name without its extensions for format and compression.
    pub(crate) fn stem(&self) -> String {
        Source::stem_of(&self.path)
    }

    pub(crate) fn stem_of(path: &Path) -> String {
        let is_compressed =
            path.extension().is_some_and(|extension| ["gz", "xz", "zst"].iter().any(|known| extension == *known));
        if is_compressed { path.with_extension("") } else { path.into() }
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    /// Enough of the text to tell its format by.
    pub(crate) fn head(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes[..self.bytes.len().min(1 << 20)]).0
    }
}

/// `None` unless `stored` is gzip, xz or zstd.
fn unpack(stored: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let Some(mut content) = decoder(stored)? else { return Ok(None) };
    let mut start = Vec::new();
    if (&mut content).take(MEASURED_FROM).read_to_end(&mut start)? < MEASURED_FROM as usize {
        return Ok(Some(start));
    }
    drop(start);
    let size = MEASURED_FROM + io::copy(&mut content.take(MAX_BYTES + 1 - MEASURED_FROM), &mut io::sink())?;
    decoder(stored)?.map(|content| read(content, size)).transpose()
}

fn decoder(stored: &[u8]) -> io::Result<Option<Box<dyn Read + '_>>> {
    Ok(match stored {
        [0x1f, 0x8b, ..] => Some(Box::new(flate2::read::MultiGzDecoder::new(stored))),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Box::new(liblzma::read::XzDecoder::new_multi_decoder(stored))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Box::new(zstd::Decoder::new(stored)?)),
        _ => None,
    })
}

/// All of `input`, which has at least `size` bytes. A pipe does not know its size.
fn read(input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= MAX_BYTES {
        bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX))?;
        input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

/// The error for a file that is sound, but too large.
fn unreadable(path: &Path, cause: &io::Error) -> Option<Error> {
    match cause.kind() {
        io::ErrorKind::FileTooLarge => Some(too_large(path)),
        io::ErrorKind::OutOfMemory => Some(
            Error::new("holds more than the memory limit allows", "allow more, or use a part of the trace")
                .within(path),
        ),
        _ => None,
    }
}

pub fn too_large(path: &Path) -> Error {
    Error::new("holds more than the limit of 4 GiB, once unpacked", "use a part of the trace").within(path)
}

pub fn too_many_rows(path: &Path) -> Error {
    Error::new(format!("has more than the limit of {} rows", grouped(MAX_ROWS)), "use a part of the trace").within(path)
}
