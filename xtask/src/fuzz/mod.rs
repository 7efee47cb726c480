//! `cargo xtask fuzz`: random programs, each run as a file test and shrunk if it fails.

mod arithmetic;
mod control_flow;
mod cross_lane;
mod generator;
mod memory;
mod print;
mod program;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use generator::Feature;

#[derive(Args)]
pub struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Leave these out of all programs
    #[arg(long, num_args = 1.., value_name = "FEATURE")]
    without: Vec<Feature>,
    /// Write the programs to this folder
    #[arg(long, value_name = "FOLDER")]
    write: PathBuf,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let allowed: Vec<_> =
        Feature::value_variants().iter().copied().filter(|feature| !arguments.without.contains(feature)).collect();
    std::fs::create_dir_all(&arguments.write)?;
    for seed in arguments.seed..arguments.seed + arguments.count {
        std::fs::write(
            arguments.write.join(format!("{seed}.ll")),
            generator::generate(seed, 64, &allowed).to_string(),
        )?;
    }
    Ok(())
}
