//! Reading inputs and writing outputs, where the path `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::{Error, ErrorKind};

/// The largest input that is read, in bytes.
const INPUT_LIMIT: u64 = 1 << 30;

/// A whole input file.
pub struct Input {
    /// What errors call it: see [`Error::in_file`].
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Input, Error> {
    let (name, bytes) = if is_standard_stream(path) {
        ("<stdin>".to_owned(), read_limited(io::stdin().lock(), 0))
    } else {
        let bytes = File::open(path).and_then(|file| read_limited(&file, file.metadata()?.len()));
        (path.display().to_string(), bytes)
    };
    let bytes = bytes.map_err(|error| Error::new(ErrorKind::Io, format!("cannot read {name}: {error}")))?;
    Ok(Input { name, bytes })
}

fn read_limited(stream: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let within_limit = |size| match size {
        ..=INPUT_LIMIT => Ok(size as usize),
        _ => Err(io::Error::other("it is larger than the limit of 1 GiB")),
    };
    let mut bytes = Vec::with_capacity(within_limit(expected_size)?);
    within_limit(stream.take(INPUT_LIMIT + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

/// Writes all of `bytes`, or leaves an existing file as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let (name, result) = if is_standard_stream(path) {
        (Path::new("to standard output"), write_standard_output(bytes))
    } else {
        (path, replace(path, bytes))
    };
    result.map_err(|error| Error::new(ErrorKind::Io, format!("cannot write {}: {error}", name.display())))
}

/// Prints a report. Unlike `print!`, this cannot panic.
pub fn print(text: &str) -> Result<(), Error> {
    write(Path::new("-"), super::diagnostic::printable(text).as_bytes())
}

fn write_standard_output(bytes: &[u8]) -> io::Result<()> {
    let mut stream = io::stdout().lock();
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming would destroy a link or a device such as /dev/null, rather than write to it.
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    // `create_new` gives the permissions of an ordinary file, where tempfile's own would be private.
    let mut staged = tempfile::Builder::new().prefix(".wavelane").make_in(folder, |name| File::create_new(name))?;
    staged.write_all(bytes)?;
    staged.persist(path)?;
    Ok(())
}
