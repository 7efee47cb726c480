//! `wavelane run`: a launch on the emulator.

mod watch;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use wavelane_emulator::{Kernel, Options};
use wavelane_isa::code_object::CodeObject;
use wavelane_launch::Launch;

use super::{Status, files};
use crate::{Error, ErrorKind};

#[derive(Args)]
pub struct Arguments {
    /// A code object, or LLVM IR to compile first; `-` is standard input
    input: PathBuf,
    /// The kernel, grid, arguments and expected results, as JSON
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Also stop when waves access the same LDS with no barrier between them
    #[arg(long)]
    races: bool,
    /// Go on after these mistakes, as a GPU would
    #[arg(long, value_name = "MISTAKE", value_delimiter = ',')]
    allow: Vec<Mistake>,
    /// Stop a work-group after this many wave-instructions
    #[arg(long, value_name = "COUNT", default_value_t = Options::DEFAULT_MAX_STEPS)]
    max_steps: u64,
    /// Write opcode counts, the share of active lanes and modelled cycles as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print each instruction with its work-group, wave and EXEC
    #[arg(long)]
    trace: bool,
    /// The results are the same with any number [default: one for each core]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mistake {
    /// A value from a register never written decides an address or a branch, or is stored
    Undefined,
    /// A wave ends while others wait at a barrier
    Barrier,
}

pub fn main(arguments: Arguments) -> Result<Status, Error> {
    let (input, launch_file) = (files::read(&arguments.input)?, files::read(&arguments.launch)?);
    let in_launch = |error: &dyn std::fmt::Display| Error::input(error).in_file(&launch_file.name);
    let folder = arguments.launch.parent().unwrap_or(Path::new(""));
    let launch = Launch::parse(&launch_file.bytes, folder).map_err(|error| in_launch(&error))?;
    let object = CodeObject::read(&input.bytes).map_err(|error| Error::input(error).in_file(&input.name))?;

    let blame = |error: wavelane_emulator::Error| match error {
        wavelane_emulator::Error::Launch(error) => in_launch(&error),
        wavelane_emulator::Error::CodeObject(problem) => Error::input(problem).in_file(&input.name),
        wavelane_emulator::Error::Stopped(stop) => Error::new(ErrorKind::Fault, stop),
    };
    let kernel = Kernel::for_launch(&object, &launch).map_err(blame)?;
    let options = Options {
        max_steps: arguments.max_steps,
        threads: arguments.threads.unwrap_or(0).into(),
        undefined_values: !arguments.allow.contains(&Mistake::Undefined),
        unreachable_barriers: !arguments.allow.contains(&Mistake::Barrier),
        races: arguments.races,
        ..Options::default()
    };
    let (outcome, statistics) =
        watch::run(&kernel, &launch, options, arguments.trace, arguments.stats.is_some()).map_err(blame)?;
    if let Some((path, statistics)) = arguments.stats.as_ref().zip(statistics) {
        files::write(path, statistics.as_bytes())?;
    }
    launch.save(&outcome.results).map_err(|error| in_launch(&error))?;

    let report = match launch.check(&outcome.results).map_err(|mismatches| in_launch(&mismatches))? {
        0 => launch.describe_changes(&outcome.results),
        1 => format!("{}the expected value holds\n", launch.describe_changes(&outcome.results)),
        count => format!("{}all {count} expected values hold\n", launch.describe_changes(&outcome.results)),
    };
    // JSON on standard output stays alone there.
    if !arguments.stats.as_deref().is_some_and(files::is_standard_stream) {
        files::print(&report)?;
    }
    Ok(Status::Success)
}
