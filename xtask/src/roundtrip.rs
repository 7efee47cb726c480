//! `cargo xtask roundtrip`: LLVM's assembler, linker and ELF reader judge our output.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rayon::prelude::*;
use wavelane::Emit;
use wavelane_isa::code_object::CodeObject;

use crate::support::failures::Failures;
use crate::support::suites::{Input, Selection, Suite};
use crate::support::{llvm, process};

#[derive(Args)]
pub struct Arguments {
    #[arg(default_values = ["kernels", "conformance", "corpus"])]
    suites: Vec<Suite>,
    #[command(flatten)]
    selection: Selection,
    /// Name every file that fails, not just a few of each kind
    #[arg(long)]
    list: bool,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let inputs =
        arguments.suites.iter().map(|&suite| arguments.selection.inputs(suite)).collect::<Result<Vec<_>>>()?.concat();
    let results = inputs.par_iter().map(|input| (input.label(), round_trip(input)));
    Failures::of(results.collect()).conclude(inputs.len(), arguments.list)
}

fn round_trip(input: &Input) -> Result<()> {
    let hsaco = input.compile(Emit::Hsaco)?;
    let ours = CodeObject::read(&hsaco)?;
    let notes = process::capture(llvm::tool("llvm-readelf").args(["--notes", "-"]), &hsaco)?;
    let (printed, complaints) = (String::from_utf8_lossy(&notes.stdout), String::from_utf8_lossy(&notes.stderr));
    let has_every_kernel = printed.matches(" .symbol: ").count() == ours.kernels.len();
    ensure!(complaints.is_empty() && has_every_kernel, "llvm-readelf cannot read the metadata\n{complaints}");

    let assembled = process::run(llvm::assembler(input.target()?).arg("-filetype=obj"), &input.compile(Emit::Asm)?)?;
    // Both go through the same linker, so that addresses in the code agree.
    compare(&CodeObject::read(&llvm::link(&input.compile(Emit::Obj)?)?)?, &CodeObject::read(&llvm::link(&assembled)?)?)
}

fn compare(encoded: &CodeObject, assembled: &CodeObject) -> Result<()> {
    for function in &encoded.functions {
        let twin =
            assembled.functions.iter().find(|twin| twin.name == function.name).context("a function is missing")?;
        let (ours, theirs) = (encoded.code(function), assembled.code(twin));
        if ours != theirs {
            let offset = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count();
            let instructions = wavelane_isa::decode_all(function.target, ours)?;
            let (_, differing) =
                instructions.iter().rfind(|(start, _)| *start as usize <= offset).context("no code")?;
            let text = wavelane_isa::print(function.target, differing);
            bail!("llvm-mc encodes {} differently\n{}+{offset:#x}: {text}", differing.op.name(), function.name);
        }
    }
    for kernel in &encoded.kernels {
        let twin = assembled.kernel(&kernel.name).context("a kernel is missing")?;
        ensure!(
            kernel.descriptor_bytes == twin.descriptor_bytes,
            "llvm-mc writes another descriptor\n{:?}\n{:?}",
            kernel.descriptor,
            twin.descriptor
        );
        ensure!(
            kernel.metadata == twin.metadata,
            "llvm-mc writes other metadata\n{:?}\n{:?}",
            kernel.metadata,
            twin.metadata
        );
    }
    Ok(())
}
