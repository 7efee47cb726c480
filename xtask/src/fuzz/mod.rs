//! `cargo xtask fuzz`: random programs, each run as a file test and shrunk if it fails.

mod arithmetic;
mod control_flow;
mod cross_lane;
mod generator;
mod memory;
mod print;
mod program;
mod shrink;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use wavelane_filetests::Directives;
use wavelane_isa::Target;

use crate::support::failures::{Failures, cause, isolate};
use crate::support::workspace;
use generator::Feature;
use program::Program;

/// Shrinking makes many loops endless, and each such attempt runs to this limit.
const SHRINKING_STEPS: u64 = 200_000;
/// Progress is shown, and a hopeless run is ended, after each batch of this many seeds.
const BATCH: u64 = 20_000;
const ENOUGH_FAILURES: usize = 200;
/// Wrong results all have one cause as far as their messages show, so more than one of each cause is shrunk.
const SHRUNK_PER_CAUSE: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// Processors; append -wave64 for RDNA in wave64
    #[arg(long = "gpu", num_args = 1.., default_values = ["gfx1100", "gfx942"])]
    gpus: Vec<String>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try on each GPU
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Leave these out of all programs, which changes what a seed means
    #[arg(long, num_args = 1.., value_name = "FEATURE")]
    without: Vec<Feature>,
    /// Where the shrunk programs go, as file tests [default: target/fuzz]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Only name the seeds that fail
    #[arg(long)]
    no_shrink: bool,
    /// Print the programs instead of running them
    #[arg(long)]
    print: bool,
}

struct Fuzzer<'a> {
    gpu: &'a str,
    wave_size: u32,
    features: Vec<Feature>,
}

impl<'a> Fuzzer<'a> {
    fn new(gpu: &'a str, without: &[Feature]) -> Result<Self> {
        let features = Feature::value_variants().iter().copied().filter(|feature| !without.contains(feature)).collect();
        Ok(Self { gpu, wave_size: Target::parse(gpu)?.wave_size(), features })
    }

    fn program(&self, seed: u64) -> Program {
        generator::generate(seed, self.wave_size, &self.features)
    }

    fn run(&self, program: &Program) -> Result<()> {
        self.run_within(program, None)
    }

    fn run_within(&self, program: &Program, max_steps: Option<u64>) -> Result<()> {
        let directives = Directives { max_steps, ..Directives::parse(&program.directives)? };
        isolate(|| wavelane_filetests::run(&program.to_string(), &directives, self.gpu))
    }

    /// The smallest file test that was found to fail as the program of `seed` does.
    fn shrink(&self, seed: u64, error: &anyhow::Error) -> String {
        let wanted = cause(error);
        let fails_alike = |candidate: &Program| {
            self.run_within(candidate, Some(SHRINKING_STEPS)).is_err_and(|error| cause(&error) == wanted)
        };
        format!("; gpus: {}\n{}", self.gpu, shrink::shrink(self.program(seed), fails_alike))
    }
}

pub fn main(arguments: Arguments) -> Result<()> {
    let folder = arguments.out.unwrap_or_else(|| workspace().join("target/fuzz"));
    let end = arguments.seed.saturating_add(arguments.count);
    let (mut failures, mut total, start) = (Failures::default(), 0, Instant::now());
    let mut shrunk = BTreeSet::new();
    for gpu in &arguments.gpus {
        let fuzzer = Fuzzer::new(gpu, &arguments.without)?;
        if arguments.print {
            (arguments.seed..end).for_each(|seed| print!("{}", fuzzer.program(seed)));
            return Ok(());
        }
        for first in (arguments.seed..end).step_by(BATCH as usize) {
            let seeds = first..end.min(first.saturating_add(BATCH));
            total += seeds.clone().count();
            let run = |seed| Some((seed, fuzzer.run(&fuzzer.program(seed)).err()?));
            for (seed, error) in seeds.into_par_iter().filter_map(run).collect::<Vec<_>>() {
                let mut case = format!("--gpu {gpu} --seed {seed}");
                if !arguments.no_shrink && (0..SHRUNK_PER_CAUSE).any(|turn| shrunk.insert((cause(&error), turn))) {
                    let path = folder.join(format!("{gpu}-{seed}.ll"));
                    fs::create_dir_all(&folder)?;
                    fs::write(&path, fuzzer.shrink(seed, &error))?;
                    case = path.display().to_string();
                }
                failures.add(&case, &error);
            }
            eprintln!("{gpu}: {total} programs in {:.0} s, {} failed", start.elapsed().as_secs_f64(), failures.count());
            if failures.count() >= ENOUGH_FAILURES {
                break;
            }
        }
    }
    failures.conclude(total, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeded_programs_agree_with_the_interpreter() {
        for (gpu, seeds) in [("gfx1100", 0..150), ("gfx942", 150..300)] {
            let fuzzer = Fuzzer::new(gpu, &[]).unwrap();
            for seed in seeds {
                fuzzer
                    .run(&fuzzer.program(seed))
                    .unwrap_or_else(|error| panic!("--gpu {gpu} --seed {seed}: {error:#}"));
            }
        }
    }

    #[test]
    fn shrinking_keeps_only_what_the_failure_needs() {
        let fuzzer = Fuzzer::new("gfx942", &[]).unwrap();
        let has_switch = |program: &Program| program.to_string().contains("switch");
        let program = (0..).map(|seed| fuzzer.program(seed)).find(has_switch).unwrap();
        let shrunk = shrink::shrink(program, has_switch).to_string();
        assert!(shrunk.contains("switch i32 0") && !shrunk.contains("store"), "{shrunk}");
    }
}
