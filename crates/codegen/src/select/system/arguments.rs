//! Kernel arguments: fetches the dwords that are used, explicit and hidden alike, with a few wide scalar loads.

use wavelane_ir::{Block, Error, Intrinsic, Opcode, Value};

use super::access::Policy;
use super::address::Address;
use crate::mir::{Marks, Operand};
use crate::module::{Inputs, KernelEntry};
use crate::select::{Dwords, Selector};

/// The widest scalar load, in dwords.
const WIDEST_LOAD: u32 = 16;
/// Loads from the segment join the arguments only within this many dwords in all, since they then start living earlier.
const MAX_EARLY_DWORDS: u32 = 32;

/// A value that lies in the argument segment.
struct Read {
    value: Value,
    offset: u32,
    bytes: u32,
}

impl Read {
    fn dwords(&self) -> std::ops::Range<u32> {
        self.offset / 4..(self.offset + self.bytes).div_ceil(4)
    }
}

impl Selector<'_> {
    pub(super) fn enter_kernel(&mut self, kernel: &KernelEntry) -> Result<(), Error> {
        let preloaded = self.receive_kernel_inputs(kernel);
        let mut reads = Vec::new();
        for argument in self.ir.arguments() {
            let place = kernel.arguments.places[argument.0 as usize];
            if self.use_count(argument) == 0 {
                continue;
            }
            self.check_part_count(argument)?;
            if self.offset_in_arguments(argument).is_some() {
                let pointer = self.displace_pair(self.input(Inputs::KERNARG_POINTER), place.offset.into());
                self.define(argument, pointer);
            } else {
                reads.push(Read {
                    value: argument,
                    offset: place.offset,
                    bytes: self.context.module.types.store_size(self.ir.ty(argument)) as u32,
                });
            }
        }
        self.add_early_loads(kernel, &mut reads);
        let mut needed: Vec<u32> = reads.iter().flat_map(Read::dwords).collect();
        needed.sort_unstable();
        needed.dedup();
        let ready = needed.partition_point(|&dword| preloaded.is_some_and(|run| dword < run.count().into()));
        let mut fetched: Vec<Operand> =
            needed[..ready].iter().filter_map(|&dword| Some(preloaded?.dword(dword as u8).into())).collect();
        self.fetch_dwords(&needed[ready..], kernel.arguments.bytes.div_ceil(4), &mut fetched);
        for read in &reads {
            let first = needed.partition_point(|&dword| dword < read.offset / 4);
            self.define_from_image(read.value, &fetched[first..], (read.offset % 4).into());
        }
        Ok(())
    }

    /// In a kernel, how far into the argument segment `pointer` points, if it is known to.
    pub(super) fn offset_in_arguments(&self, pointer: Value) -> Option<u32> {
        let arguments = &self.plan.kernel.as_ref()?.arguments;
        match self.ir.opcode(pointer) {
            Opcode::Intrinsic(Intrinsic::KernargSegmentPtr) => Some(0),
            Opcode::Intrinsic(Intrinsic::ImplicitArgPtr) => Some(arguments.hidden_offset),
            Opcode::Argument => self.context.declaration.signature.parameters[pointer.0 as usize]
                .by_reference()
                .map(|_| arguments.places[pointer.0 as usize].offset),
            _ => None,
        }
    }

    /// Adds the entry block's loads from constant places in the segment.
    fn add_early_loads(&self, kernel: &KernelEntry, reads: &mut Vec<Read>) {
        let has_references =
            self.context.declaration.signature.parameters.iter().any(|parameter| parameter.by_reference().is_some());
        if !has_references && !kernel.needs.inputs.contains(Inputs::HIDDEN_POINTER) {
            return;
        }
        let mut total: u32 = reads.iter().map(|read| read.bytes.div_ceil(4)).sum();
        for &value in self.ir.instructions(Block::ENTRY) {
            if self.ir.opcode(value) != Opcode::Load || self.ir.has_side_effects(value) || self.use_count(value) == 0 {
                continue;
            }
            let (base, distance) = self.split_offset(self.ir.operand(value, 0), None);
            let bytes = self.context.module.types.store_size(self.ir.ty(value));
            if let Some(offset) =
                self.offset_in_arguments(base).and_then(|start| u32::try_from(distance.wrapping_add(start.into())).ok())
                && bytes > 0
                && u64::from(offset) + bytes <= kernel.arguments.bytes.into()
                && u64::from(total) + bytes.div_ceil(4) <= MAX_EARLY_DWORDS.into()
            {
                total += bytes.div_ceil(4) as u32;
                reads.push(Read { value, offset, bytes: bytes as u32 });
            }
        }
    }

    /// Appends an operand for each of the `needed` dwords, which are sorted. No load reaches past `end`.
    fn fetch_dwords(&mut self, mut needed: &[u32], end: u32, fetched: &mut Vec<Operand>) {
        let policy = Policy { marks: Marks::INVARIANT | Marks::ALWAYS_VALID, ..Policy::DWORD_ALIGNED };
        while !needed.is_empty() {
            let (start, size) = choose_load(needed, end);
            let address = Address::scalar(self.input(Inputs::KERNARG_POINTER), i64::from(start) * 4);
            let image: Dwords = self.load_scalar_image(address, size.into(), policy);
            let covered;
            (covered, needed) = needed.split_at(needed.partition_point(|&dword| dword < start + size));
            fetched.extend(covered.iter().map(|&dword| image[(dword - start) as usize]));
        }
    }
}

/// The first dword and the size of the widest load of the first `needed` dwords that is not mostly waste.
/// It starts at an even dword, so that pointers land in aligned registers.
fn choose_load(needed: &[u32], end: u32) -> (u32, u32) {
    let start = needed[0] & !1;
    let covered = |size: u32| needed.iter().take_while(|&&dword| dword < start + size).count() as u32;
    let is_worthwhile = |&size: &u32| {
        start + size <= end
            && covered(size) > covered(size / 2).max(1)
            && covered(size) * 2 >= size + u32::from(size > 4)
    };
    [WIDEST_LOAD, 8, 4, 2].into_iter().find(is_worthwhile).map_or((needed[0], 1), |size| (start, size))
}
