//! What is wrong with a launch, and in which field.

use std::fmt;

/// A launch that is malformed or does not fit its kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchError {
    /// The path to the field, such as `args[2].expect[7]`; empty when the fault is the whole file's.
    pub field: String,
    pub problem: String,
}

impl LaunchError {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }

    /// Puts `outer` in front of the field's path.
    pub(crate) fn inside(mut self, outer: &str) -> Self {
        let separator = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        self.field = format!("{outer}{separator}{}", self.field);
        self
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => out.write_str(&self.problem),
            field => write!(out, "`{field}`: {}", self.problem),
        }
    }
}

impl std::error::Error for LaunchError {}
