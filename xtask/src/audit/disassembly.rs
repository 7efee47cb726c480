//! LLVM's own reading of machine code: each instruction's opcode name and operands, spelled as in MIR.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use wavelane_isa::Target;

use crate::support::{llvm, process};

/// One of LLVM's `MCInst`s.
pub struct Decoded {
    pub opcode: String,
    pub operands: Vec<String>,
}

/// The options that select `target` in llc and llvm-mc.
pub fn target_options(target: Target) -> [String; 2] {
    let sign = |is_on: bool| if is_on { '+' } else { '-' };
    let mut features = format!("-mattr=+wavefrontsize{}", target.wave_size());
    if target.has_true16() {
        features += ",+real-true16";
    }
    if target.xnack() != wavelane_isa::Setting::Unsupported {
        features += &format!(",{}xnack", sign(target.may_replay_memory()));
    }
    [format!("-mcpu={}", target.name()), features]
}

pub fn disassemble(bytes: &[u8], target: Target) -> Result<Vec<Decoded>> {
    let mut input = String::with_capacity(5 * bytes.len());
    for byte in bytes {
        write!(input, "{byte:#04x} ")?;
    }
    let mut command = llvm::tool("llvm-mc");
    command.args(["--disassemble", "--show-inst", &format!("-triple={}", llvm::TRIPLE)]).args(target_options(target));
    let output = process::capture(&mut command, input.as_bytes())?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(complaint.is_empty(), "llvm-mc cannot decode the code: {}", complaint.lines().next().unwrap_or_default());
    String::from_utf8(output.stdout)?.split("<MCInst #").skip(1).map(parse).collect()
}

/// `text` is `NUMBER OPCODE`, then `<MCOperand KIND:VALUE>` for each operand.
fn parse(text: &str) -> Result<Decoded> {
    let until_close = |text: &'_ str| text.split(['>', '\n']).next().unwrap_or_default().trim().to_owned();
    let mut parts = text.split("<MCOperand ").map(until_close);
    let header = parts.next().unwrap_or_default();
    let (_, opcode) = header.split_once(' ').context("llvm-mc named no opcode")?;
    let operand = |text: String| match text.split_once(':') {
        Some(("Reg", name)) => format!("${}", without_generation(name).to_lowercase()),
        Some(("Imm", value)) => value.to_owned(),
        _ => "0".to_owned(),
    };
    Ok(Decoded { opcode: opcode.to_owned(), operands: parts.map(operand).collect() })
}

/// Drops the parts of a name that say which generation's encoding it has.
pub fn without_generation(name: &str) -> String {
    let is_generation = |part: &str| part == "vi" || part.starts_with("gfx");
    name.split('_').filter(|part| !is_generation(part)).collect::<Vec<_>>().join("_")
}
