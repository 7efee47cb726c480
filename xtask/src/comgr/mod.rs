//! `cargo xtask comgr`: AMD's code object library reads the metadata and symbols of our output.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wavelane::Emit;
use wavelane_isa::code_object::{CodeObject, KernelDescriptor};

use crate::support::failures::{Failures, isolate};
use crate::support::process;
use crate::support::suites::{Input, Selection, Suite};

#[derive(Args)]
pub struct Arguments {
    /// The path of libamd_comgr.so, from conda-forge's rocm-comgr or from ROCm
    library: PathBuf,
    #[arg(default_values = ["kernels", "corpus"])]
    suites: Vec<Suite>,
    #[command(flatten)]
    selection: Selection,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let inputs = arguments.suites.iter().map(|&suite| arguments.selection.inputs(suite));
    let inputs = inputs.collect::<Result<Vec<_>>>()?.concat();
    let mut failures = Failures::default();
    for input in &inputs {
        if let Err(error) = isolate(|| check(&arguments, input)) {
            failures.add(&input.label(), &error);
        }
    }
    failures.conclude(inputs.len(), false)
}

fn check(arguments: &Arguments, input: &Input) -> Result<()> {
    let (hsaco, file) = (input.compile(Emit::Hsaco)?, tempfile::NamedTempFile::new()?);
    fs::write(&file, &hsaco)?;
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("describe.py")]).arg(&arguments.library).arg(file.path());
    let (theirs, ours) = (String::from_utf8(process::run(&mut python, &[])?)?, describe(&CodeObject::read(&hsaco)?)?);
    ensure!(theirs == ours, "comgr reads something else\n{theirs}instead of\n{ours}");
    Ok(())
}

/// What `describe.py` should print.
fn describe(object: &CodeObject) -> Result<String> {
    let mut text = format!("amdgcn-amd-amdhsa--{}\n", object.target);
    for kernel in &object.kernels {
        let metadata = kernel.metadata.as_ref().context("a kernel has no metadata")?;
        let code_size = object.function_at(kernel.entry).context("a kernel has no code")?.size;
        writeln!(text, "{} {} {code_size}", metadata.name, kernel.entry)?;
        writeln!(text, "{} {} {}", metadata.symbol, kernel.descriptor_address, KernelDescriptor::SIZE)?;
        let sizes = [metadata.kernarg_bytes, metadata.lds_bytes, metadata.scratch_bytes, metadata.wave_size];
        writeln!(text, "{}", sizes.map(|size| size.to_string()).join(" "))?;
        for argument in &metadata.args {
            writeln!(text, "{} {} {}", argument.kind.name(), argument.offset, argument.size)?;
        }
    }
    Ok(text)
}
