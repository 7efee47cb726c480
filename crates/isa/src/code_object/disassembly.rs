//! Prints a whole code object for people to read.

use super::{CodeObject, FunctionInfo, LineTable, LoadValue, metadata};
use crate::text::{Listing, quoted};
use crate::{Decoded, Op, Result};
use std::fmt::{self, Write};

/// The column where an instruction's address is shown.
const COMMENT_COLUMN: usize = 64;

impl CodeObject {
    /// Every function in LLVM's syntax, with labels, addresses, source lines and each kernel's descriptor.
    /// Dwords that begin no supported instruction are shown as bytes, with the reason.
    pub fn disassemble(&self) -> Result<String> {
        let lines = self.line_table()?;
        let mut out = String::new();
        writeln!(out, "\t.amdgcn_target \"{}\"", metadata::target_name(self.target))?;
        writeln!(out, "\t.amdhsa_code_object_version {}\n\t.text", self.version)?;
        for (number, function) in self.functions.iter().enumerate() {
            self.write_function(&mut out, function, number, &lines)?;
        }
        for kernel in &self.kernels {
            kernel.descriptor.write_assembly(&mut out, &kernel.name, self.target, self.version)?;
        }
        Ok(out)
    }

    fn write_function(
        &self,
        out: &mut String,
        function: &FunctionInfo,
        number: usize,
        lines: &LineTable,
    ) -> fmt::Result {
        let (name, alignment) = (quoted(&function.name), if function.kernel.is_some() { 8 } else { 2 });
        writeln!(out, "\n\t.p2align {alignment}\n\t.type {name},@function\n{name}:")?;
        let listing = Listing::new(function.target, self.code(function), number);
        let mut last_location = None;
        let mut program_counter = None;
        for item @ (offset, decoded) in &listing.items {
            let address = function.address + *offset as u64;
            listing.write_label(out, *offset)?;
            let location = lines.locate(address);
            if let Some(new) = location.filter(|_| location != last_location) {
                writeln!(out, "\t; {new}")?;
            }
            last_location = location;
            let start = out.len();
            listing.write_item(out, item, None)?;
            write!(out, "{:1$} ; {address:06x}", "", COMMENT_COLUMN.saturating_sub(out.len() - start))?;
            match decoded {
                Ok(decoded) => {
                    if let Some(name) =
                        follow_address(&mut program_counter, address, decoded).and_then(|to| self.name_at(to))
                    {
                        write!(out, " {name}")?;
                    }
                }
                Err(error) => write!(out, " {error}")?,
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// The function or variable at an address, or the one whose address the loader puts there.
    fn name_at(&self, address: u64) -> Option<String> {
        let variable = || {
            let variable = self.variables[..self.variables.partition_point(|each| each.address <= address)].last()?;
            (address - variable.address < variable.size.max(1)).then_some((&variable.name, variable.address))
        };
        let function = self.function_at(address).map(|function| (&function.name, function.address));
        match function.or_else(variable) {
            Some((name, start)) if start == address => Some(quoted(name).into()),
            Some((name, start)) => Some(format!("{}+{}", quoted(name), address - start)),
            None => {
                let index = self.relocations.binary_search_by_key(&address, |relocation| relocation.address).ok()?;
                match &self.relocations[index].value {
                    LoadValue::Undefined { name, .. } => Some(format!("address of {}", quoted(name))),
                    LoadValue::Address(to) => Some(format!("address {to:06x}")),
                }
            }
        }
    }
}

/// The address that `s_getpc_b64` and the `s_add_u32` after it compute.
fn follow_address(program_counter: &mut Option<u64>, address: u64, decoded: &Decoded) -> Option<u64> {
    match decoded.inst.op {
        Op::s_getpc_b64 => *program_counter = Some(address + 4),
        Op::s_add_u32 => {
            let distance = decoded.inst.srcs[1].as_const()? as i32;
            return Some(program_counter.take()?.wrapping_add_signed(distance.into()));
        }
        _ => {}
    }
    None
}
