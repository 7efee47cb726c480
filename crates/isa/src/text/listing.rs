//! Prints a function's machine code, with labels for its branches.

use super::print;
use crate::{Decoded, Result, Target, decode};
use std::borrow::Cow;
use std::fmt::{self, Write};

/// A function's code, decoded as far as it can be.
pub(crate) struct Listing<'a> {
    target: Target,
    code: &'a [u8],
    /// Each instruction's offset. A dword that begins no instruction is an error.
    pub items: Vec<(usize, Result<Decoded>)>,
    /// The offsets that branches go to, in order.
    labels: Vec<usize>,
    /// Makes labels unique across functions.
    number: usize,
}

impl<'a> Listing<'a> {
    pub fn new(target: Target, code: &'a [u8], number: usize) -> Listing<'a> {
        let mut items = Vec::new();
        let mut offset = 0;
        while offset < code.len() {
            let decoded = decode(target, &code[offset..]);
            let size = decoded.as_ref().map_or(4, |decoded| decoded.size);
            items.push((offset, decoded));
            offset += size;
        }
        let mut labels: Vec<_> = items.iter().filter_map(|(offset, decoded)| branch_target(*offset, decoded)).collect();
        labels.retain(|label| items.binary_search_by_key(label, |item| item.0).is_ok());
        labels.sort_unstable();
        labels.dedup();
        Listing { target, code, items, labels, number }
    }

    fn label(&self, offset: usize) -> Option<String> {
        self.labels.binary_search(&offset).ok().map(|index| format!(".LBB{}_{}", self.number, index + 1))
    }

    /// Writes the line that defines a label at `offset`, if there is one.
    pub fn write_label(&self, out: &mut String, offset: usize) -> fmt::Result {
        self.label(offset).map_or(Ok(()), |label| writeln!(out, "{label}:"))
    }

    /// Writes one of `items` without ending the line. `symbol` stands for the instruction's literal.
    pub fn write_item(
        &self,
        out: &mut String,
        (offset, decoded): &(usize, Result<Decoded>),
        symbol: Option<&str>,
    ) -> fmt::Result {
        let Ok(Decoded { inst, dual, size }) = decoded else {
            let bytes = self.code[*offset..].iter().take(4).map(|byte| format!("{byte:#04x}"));
            return write!(out, "\t.byte {}", bytes.collect::<Vec<_>>().join(", "));
        };
        if !print(self.target, inst).suits_llvm() && symbol.is_none() {
            let dwords = self.code[*offset..][..*size].as_chunks().0.iter();
            let dwords: Vec<_> = dwords.map(|&dword| format!("{:#010x}", u32::from_le_bytes(dword))).collect();
            return write!(out, "\t.long {} ; {}", dwords.join(", "), print(self.target, inst));
        }
        let label = branch_target(*offset, decoded).and_then(|target| self.label(target));
        write!(out, "\t{}", print(self.target, inst).with_symbol(label.as_deref().or(symbol)))?;
        dual.iter().try_for_each(|second| write!(out, " :: {}", print(self.target, second).with_symbol(symbol)))
    }
}

fn branch_target(offset: usize, decoded: &Result<Decoded>) -> Option<usize> {
    decoded.as_ref().ok()?.inst.branch_target(offset as u64).map(|target| target as usize)
}

/// A symbol's name as assembly writes it: in quotes unless it is a plain word that cannot be taken for an operand.
pub(crate) fn quoted(name: &str) -> Cow<'_, str> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    let stem = name.trim_end_matches(".l").trim_end_matches(".h").trim_end_matches(|last: char| last.is_ascii_digit());
    let is_operand = ["", ".", "s", "v", "a", "acc", "ttmp", "off", "scc", "abs", "neg", "lit", "sext"].contains(&stem)
        || crate::reg::special_names()
            .iter()
            .any(|(special, _)| special.trim_start_matches("src_") == name.trim_start_matches("src_"));
    if is_word && !is_operand {
        return name.into();
    }
    let escaped = name.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>()).into()
}
