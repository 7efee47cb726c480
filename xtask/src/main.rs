//! Development tasks: `cargo xtask --help`. Each has a file or folder with an `Arguments` struct and a `main`.

mod support;

use clap::Parser;

/// Benchmarks, fuzzing and suite runs
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Generate a suite's inputs, if they are not in the cache, and list them
    Inputs(support::suites::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Inputs(arguments) => support::suites::main(arguments),
    }
}
