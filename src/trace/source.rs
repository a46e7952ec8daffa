//! An input file's bytes, decompressed.

use super::Reading;
use crate::error::{Error, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 30;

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
        if file.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(too_large(path));
        }
        Source::new(path, read(file).map_err(|cause| Error::reading(path, cause))?)
    }

    /// Takes a file's content, plain or as gzip, xz or zstd.
    fn new(path: &Path, stored: Vec<u8>) -> Result<Source> {
        let hash = blake3::hash(&stored).to_hex().to_string();
        let bytes = match stored[..] {
            [0x1f, 0x8b, ..] => read(flate2::read::MultiGzDecoder::new(&stored[..])),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => read(liblzma::read::XzDecoder::new_multi_decoder(&stored[..])),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => zstd::Decoder::new(&stored[..]).and_then(read),
            _ => Ok(stored),
        };
        let damaged =
            |cause| Error::new(format!("the archive is damaged or cut short: {cause}"), "fetch or compress it again");
        let bytes = bytes.map_err(|cause| damaged(cause).within(path))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(too_large(path));
        }
        Ok(Source { path: path.into(), hash, bytes, reading: Reading::default() })
    }

    /// As UTF-8, or as UTF-16 if it begins by saying so.
    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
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

fn read(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn too_large(path: &Path) -> Error {
    Error::new("holds over 4 GiB", "use a part of the trace").within(path)
}
