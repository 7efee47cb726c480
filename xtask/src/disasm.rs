//! `cargo xtask disasm`: checks the reader, decoder, encoder, printer and parser on llc's code objects.

use std::fs;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wavelane_isa::code_object::{CodeObject, FunctionInfo};
use wavelane_isa::{Form, Target, assemble, decode_all, encode_all};

use crate::support::failures::{Failures, isolate};
use crate::support::suites::{Input, Selection, Suite};
use crate::support::{llvm, process};

#[derive(Args)]
pub struct Arguments {
    #[arg(value_enum, default_value = "corpus")]
    suite: Suite,
    #[command(flatten)]
    selection: Selection,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let inputs = arguments.selection.inputs(arguments.suite)?;
    let mut failures = Failures::default();
    for input in &inputs {
        if let Err(error) = isolate(|| check(input)) {
            failures.add(&input.label(), &error);
        }
    }
    failures.conclude(inputs.len(), false)
}

fn check(input: &Input) -> Result<()> {
    let path = llvm::reference_code_object(input)?;
    let linked = CodeObject::read(&fs::read(&path)?)?;
    let relocatable = CodeObject::read(&fs::read(path.with_extension("o"))?)?;
    ensure!(linked.functions.len() == relocatable.functions.len(), "linking changed the number of functions");
    for (kernel, unlinked) in linked.kernels.iter().zip(&relocatable.kernels) {
        ensure!(
            kernel.metadata.is_some() && kernel.metadata == unlinked.metadata,
            "the metadata of {} differs",
            kernel.name
        );
        ensure!(
            kernel.descriptor.to_bytes(linked.target)? == kernel.descriptor_bytes,
            "the descriptor of {} differs",
            kernel.name
        );
    }
    // With no kernel, nothing in the file gives the wave size.
    let target = input.target()?;
    let mut object = linked.clone();
    object.set_wave_size(target.wave_size())?;
    for function in &object.functions {
        check_function(target, &object, function).with_context(|| function.name.clone())?;
    }
    let reassembled = process::run(llvm::assembler(target).arg("-filetype=obj"), object.disassemble()?.as_bytes())?;
    let reassembled = CodeObject::read(&reassembled)?;
    for (function, again) in object.functions.iter().zip(&reassembled.functions) {
        ensure!(
            reassembled.code(again).starts_with(object.code(function)),
            "llvm-mc changes the code of {}",
            function.name
        );
    }
    Ok(())
}

fn check_function(target: Target, object: &CodeObject, function: &FunctionInfo) -> Result<()> {
    let code = object.code(function);
    let insts: Vec<_> = decode_all(target, code)?.into_iter().map(|(_, inst)| inst).collect();
    let mut text = String::new();
    for inst in &insts {
        text +=
            &format!("{}{}", wavelane_isa::print(target, inst), if inst.form == Form::DualX { " :: " } else { "\n" });
    }
    let mut encoded = Vec::new();
    encode_all(target, &insts, &mut encoded)?;
    for (step, again) in [("encoding", encoded), ("parsing", assemble(target, &text)?)] {
        let difference = code.iter().zip(&again).position(|(before, after)| before != after);
        ensure!(again == code, "{step} changes the code at {:#x}", function.address as usize + difference.unwrap_or(0));
    }
    Ok(())
}
