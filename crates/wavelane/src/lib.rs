//! An AMDGPU compiler back end, emulator and checker that needs no LLVM.

#[cfg(feature = "cli")]
pub mod cli;
mod error;

pub use error::{Error, ErrorKind, Location};
