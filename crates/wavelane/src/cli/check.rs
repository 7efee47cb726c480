//! `wavelane check`: proves that a code object keeps the hardware's rules.

use std::path::PathBuf;

use clap::Args;
use wavelane_isa::code_object::CodeObject;

use super::{Status, files};
use crate::Error;

#[derive(Args)]
pub struct Arguments {
    /// Code objects, linked or relocatable; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn main(arguments: Arguments) -> Result<Status, Error> {
    let mut status = Status::Success;
    for path in &arguments.files {
        let input = files::read(path)?;
        let object = CodeObject::read(&input.bytes).map_err(|error| Error::input(error).in_file(&input.name))?;
        let findings = wavelane_checker::check(&object);
        let mut report: String = findings.iter().map(|finding| format!("{}: {finding}\n", input.name)).collect();
        let (found, checked) = (counted(findings.len(), "finding"), counted(object.functions.len(), "function"));
        report += &format!("{}: {found} in {checked} for {}\n", input.name, object.target);
        files::print(&report)?;
        if !findings.is_empty() {
            status = Status::Failure;
        }
    }
    Ok(status)
}
