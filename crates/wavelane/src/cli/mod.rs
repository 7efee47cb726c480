//! The command line: one file per subcommand, each with an `Arguments` struct and a `main`.

mod check;
mod diagnostic;
mod files;
mod run;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::{Error, ErrorKind};

/// An AMDGPU compiler back end, emulator and checker that needs no LLVM
#[derive(Parser)]
#[command(name = "wavelane", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a kernel on the emulator
    Run(run::Arguments),
    /// Prove that a code object keeps the hardware's rules on every path
    Check(check::Arguments),
}

impl Command {
    fn run(self) -> Result<Status, Error> {
        match self {
            Self::Run(arguments) => run::main(arguments),
            Self::Check(arguments) => check::main(arguments),
        }
    }
}

/// The exit status of every subcommand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    /// The input was refused, or an expectation or a check failed.
    Failure = 1,
    Usage = 2,
}

/// Runs the command with these arguments, the program's name first, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let status = match CommandLine::try_parse_from(arguments) {
        Ok(command_line) => command_line.command.run().unwrap_or_else(|error| {
            diagnostic::report(&error);
            if error.kind() == ErrorKind::Usage { Status::Usage } else { Status::Failure }
        }),
        Err(message) => {
            // With the terminal gone there is nobody left to tell.
            let _ = message.print();
            if message.use_stderr() { Status::Usage } else { Status::Success }
        }
    };
    status as u8
}
