//! A function's machine code in a form from which instructions can be deleted.

use anyhow::{Context, Result, ensure};
use wavelane_isa::code_object::{CodeObject, FunctionInfo};
use wavelane_isa::{Inst, Op, OpFlags, Target};

/// One instruction; a dual-issue pair is one, known by its first half.
#[derive(Clone)]
pub struct Line {
    pub inst: Inst,
    pub bytes: Vec<u8>,
    /// The index of the line that a branch goes to, which may be the one after the last.
    pub destination: Option<usize>,
}

#[derive(Clone)]
pub struct Listing {
    pub name: String,
    pub target: Target,
    pub is_kernel: bool,
    pub lines: Vec<Line>,
}

impl Listing {
    pub fn of(object: &CodeObject, function: &FunctionInfo) -> Result<Listing> {
        let (code, target) = (object.code(function), function.target);
        let (mut lines, mut offsets) = (Vec::new(), vec![0]);
        while let Some(&offset) = offsets.last().filter(|&&offset| offset < code.len()) {
            let decoded = wavelane_isa::decode(target, &code[offset..])?;
            let end = offset + decoded.size as usize;
            lines.push(Line { inst: decoded.inst, bytes: code[offset..end].to_vec(), destination: None });
            offsets.push(end);
        }
        for (line, &offset) in lines.iter_mut().zip(&offsets) {
            if let Some(destination) = line.inst.branch_target(offset as u64) {
                line.destination =
                    Some(offsets.binary_search(&(destination as usize)).ok().context("a branch leaves the function")?);
            }
        }
        Ok(Listing { name: function.name.clone(), target, is_kernel: function.kernel.is_some(), lines })
    }

    /// Whether a branch beyond the usual reach goes through the program counter, which a listing does not follow.
    pub fn has_computed_jump(&self) -> bool {
        self.lines.iter().any(|line| line.inst.op == Op::s_setpc_b64)
            && self.lines.iter().map(|line| line.bytes.len()).sum::<usize>() >= 1 << 17
            && self.lines.iter().any(|line| line.inst.op == Op::s_getpc_b64)
    }

    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let line = &self.lines[index];
        let next = (!line.inst.info().is(OpFlags::NO_FALLTHROUGH)).then_some(index + 1);
        line.destination.into_iter().chain(next).filter(|&next| next < self.lines.len())
    }

    /// Whether the line lies on a cycle.
    pub fn reaches_itself(&self, start: usize) -> bool {
        let mut seen = vec![false; self.lines.len()];
        let mut waiting: Vec<usize> = self.successors(start).collect();
        while let Some(index) = waiting.pop().filter(|_| !seen[start]) {
            if !std::mem::replace(&mut seen[index], true) {
                waiting.extend(self.successors(index));
            }
        }
        seen[start]
    }

    pub fn without(&self, deleted: usize) -> Listing {
        let mut listing = self.clone();
        listing.lines.remove(deleted);
        for destination in listing.lines.iter_mut().filter_map(|line| line.destination.as_mut()) {
            *destination -= usize::from(*destination > deleted);
        }
        listing
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut offsets = vec![0];
        self.lines.iter().for_each(|line| offsets.push(offsets[offsets.len() - 1] + line.bytes.len() as i32));
        let mut bytes = Vec::new();
        for (line, end) in self.lines.iter().zip(&offsets[1..]) {
            match line.destination {
                Some(destination) => wavelane_isa::encode(
                    self.target,
                    &line.inst.with_offset((offsets[destination] - end) / 4),
                    &mut bytes,
                )?,
                None => bytes.extend(&line.bytes),
            }
            ensure!(bytes.len() as i32 == *end, "a branch changed its size");
        }
        Ok(bytes)
    }

    /// A line in assembly.
    pub fn text(&self, index: usize) -> String {
        wavelane_isa::print(self.target, &self.lines[index].inst).to_string()
    }
}
