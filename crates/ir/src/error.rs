//! The error that reading, verifying and linking report.

use std::fmt;

/// What is wrong with the input, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line in the text, from 1; 0 where there is none, as in bitcode.
    pub line: u32,
    /// The byte in that line, from 1.
    pub column: Option<u32>,
    pub message: String,
}

impl Error {
    /// An error about a whole line.
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, column: None, message: message.into() }
    }
}

/// The readers' result. The error is boxed so that success is returned in registers.
pub(crate) type Result<T> = std::result::Result<T, Box<Error>>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => write!(formatter, "{}", self.message),
            (line, None) => write!(formatter, "line {line}: {}", self.message),
            (line, Some(column)) => write!(formatter, "line {line}, column {column}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}
