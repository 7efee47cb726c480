//! Reads the constraint string of inline assembly.

use wavelane_isa::{Reg, RegRange, Target};

use crate::mir::File;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constraint {
    /// Any registers of this file.
    File(File),
    Registers(RegRange),
    /// The registers of this output.
    Tied(usize),
    Immediate,
}

#[derive(Default)]
pub(super) struct Constraints {
    /// The outputs, then the inputs.
    pub operands: smallvec::SmallVec<[Constraint; 6]>,
    pub output_count: usize,
    pub clobbers: Vec<RegRange>,
    pub clobbers_memory: bool,
    pub has_early_clobber: bool,
}

impl Constraints {
    /// Fails with the constraint that is not supported.
    pub fn parse(target: Target, text: &str) -> Result<Constraints, &str> {
        let mut constraints = Constraints::default();
        for item in text.split(',').filter(|item| !item.is_empty()) {
            if let Some(clobber) = item.strip_prefix('~') {
                constraints.clobbers_memory |= clobber == "{memory}";
                // As in LLVM, names of other processors' registers mean nothing.
                constraints.clobbers.extend(named_registers(target, clobber));
                continue;
            }
            let is_output = item.starts_with('=');
            let code = item.trim_start_matches(['=', '&', '%']);
            let constraint = match code {
                "v" | "^VA" => Constraint::File(File::Vector),
                "s" | "r" => Constraint::File(File::Scalar),
                "a" if target.has_agprs() => Constraint::File(File::Accumulator),
                "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" if !is_output => Constraint::Immediate,
                _ => match code.parse() {
                    Ok(output) if !is_output && output < constraints.output_count => Constraint::Tied(output),
                    _ => Constraint::Registers(named_registers(target, code).ok_or(item)?),
                },
            };
            if is_output && constraints.output_count < constraints.operands.len() {
                return Err(item);
            }
            constraints.has_early_clobber |= item.contains('&');
            constraints.output_count += usize::from(is_output);
            constraints.operands.push(constraint);
        }
        Ok(constraints)
    }
}

/// Reads `{v3}`, `{s[4:7]}`, `{vcc}` and the like.
fn named_registers(target: Target, code: &str) -> Option<RegRange> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase();
    let (file, limit) = match name.as_str() {
        "vcc" => return Some(RegRange::new(Reg::VCC_LO, 2)),
        "vcc_lo" => return Some(Reg::VCC_LO.into()),
        "vcc_hi" => return Some(Reg::VCC_HI.into()),
        "m0" => return Some(Reg::M0.into()),
        _ if name.starts_with('s') => (File::Scalar, target.addressable_sgprs()),
        _ if name.starts_with('v') => (File::Vector, Target::ADDRESSABLE_VGPRS),
        _ if name.starts_with('a') && target.has_agprs() => (File::Accumulator, Target::ADDRESSABLE_VGPRS),
        _ => return None,
    };
    let numbers = name[1..].trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) = (first.parse::<u8>().ok()?, last.parse::<u8>().ok()?);
    let count = last.checked_sub(first)?.checked_add(1)?;
    (u32::from(last) < limit).then(|| RegRange::new(file.first_register().offset(first.into()), count))
}
