//! Standard output and standard error. Names from users' files pass through here, and must not steer a terminal.

use crate::error::{Error, Result};
use crate::text::printable;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

/// Progress and notes.
pub fn note(text: &str) {
    _ = io::stderr().write_all(for_people(text).as_bytes());
}

/// A result that people read.
pub fn print(text: &str) -> Result<()> {
    write(for_people(text).as_bytes())
}

/// A table or a script. A pipe or a file gets it exactly.
pub fn print_data(mut data: impl Read) -> Result<()> {
    if !io::stdout().is_terminal() {
        return write(data);
    }
    let mut bytes = Vec::new();
    data.read_to_end(&mut bytes).map_err(failed)?;
    print(&String::from_utf8_lossy(&bytes))
}

fn for_people(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// A reader that has closed the pipe has all that it wants.
fn write(mut bytes: impl Read) -> Result<()> {
    match io::copy(&mut bytes, &mut io::stdout()).and_then(|_| io::stdout().flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(failed(cause)),
        _ => Ok(()),
    }
}

fn failed(cause: io::Error) -> Error {
    Error::writing(Path::new("standard output"), cause)
}
