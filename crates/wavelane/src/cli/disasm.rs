//! `wavelane disasm`: prints a code object.

use std::path::PathBuf;

use clap::Args;
use wavelane_isa::code_object::CodeObject;

use super::{Status, files};
use crate::Error;

#[derive(Args)]
pub struct Arguments {
    /// A linked or relocatable code object, or - for standard input
    file: PathBuf,
    /// The wave size of code that belongs to no kernel [default: the first kernel's, or the GPU's]
    #[arg(long, value_name = "32|64")]
    wave_size: Option<u32>,
}

pub fn main(arguments: Arguments) -> Result<Status, Error> {
    let input = files::read(&arguments.file)?;
    let text = CodeObject::read(&input.bytes).and_then(|mut object| {
        if let Some(lanes) = arguments.wave_size {
            object.set_wave_size(lanes)?;
        }
        object.disassemble()
    });
    files::print(&text.map_err(|error| Error::input(error.to_string()).in_file(&input.name))?)?;
    Ok(Status::Success)
}
