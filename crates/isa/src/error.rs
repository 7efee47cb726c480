//! The crate's error type.

/// A message for the user. It is one word wide, so that a `Result` costs little on the path that succeeds.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq, Debug)]
struct Details {
    message: String,
    line: Option<usize>,
}

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Details { message: message.into(), line: None }))
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line of assembly text at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    pub(crate) fn at_line(mut self, line: usize) -> Error {
        self.0.line.get_or_insert(line);
        self
    }

    /// Puts `subject` in front of the message.
    #[cold]
    pub(crate) fn about(mut self, subject: impl std::fmt::Display) -> Error {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(line) = self.0.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an error with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format!($($message)*)))
    };
}

/// Returns an error with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::error::bail!($($message)*);
        }
    };
}

pub(crate) use {bail, ensure};
