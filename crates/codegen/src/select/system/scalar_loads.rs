//! Loads of uniform memory by the scalar unit.

use wavelane_ir::{AddressSpace, Align, Flags, Intrinsic, MemoryAccess, MemoryFlags, Opcode, Symbol, Value};
use wavelane_isa::Op;

use super::access::Policy;
use super::address::Address;
use super::opcodes::scalar_load_op;
use crate::mir::{Marks, Operand};
use crate::module::Inputs;
use crate::select::alu::IntOp;
use crate::select::{Dwords, Selector};

impl Selector<'_> {
    /// The scalar cache does not see vector stores, so it serves only memory that nothing has written.
    pub(super) fn select_scalar_load(&mut self, load: Value, pointer: Value, access: MemoryAccess) -> bool {
        let space = self.ir.ty(pointer).address_space();
        let is_constant = matches!(space, Some(AddressSpace::CONSTANT | AddressSpace::CONSTANT_32BIT));
        let is_unwritten = space == Some(AddressSpace::GLOBAL)
            && access.flags.intersects(MemoryFlags::INVARIANT | MemoryFlags::NO_CLOBBER);
        if !is_constant && !is_unwritten {
            return false;
        }
        let bytes = self.context.module.types.store_size(self.ir.ty(load));
        let (mut base, mut offset) =
            self.split_offset(pointer, (space == Some(AddressSpace::CONSTANT_32BIT)).then_some(Flags::NUW));
        let is_input = self.is_input_pointer(base);
        let mut marks = if is_input { Marks::ALWAYS_VALID } else { Marks::empty() };
        marks.set(Marks::INVARIANT, is_constant || access.flags.contains(MemoryFlags::INVARIANT));
        let is_aligned_variable = matches!(self.ir.symbol(base), Some(Symbol::Variable(id)) if self.context.module.globals[id].align.bytes() >= 4);
        if !is_input && !is_aligned_variable {
            if access.align.bytes() < 4 || (!bytes.is_multiple_of(4) && !is_constant) {
                return self.select_narrow_scalar_load(load, (base, offset), access.align, marks)
                    || self.select_indexed_input(load, pointer, access.align);
            }
            if offset % 4 != 0 {
                (base, offset) = (pointer, 0);
            }
        }
        let skipped = offset.rem_euclid(4) as u64;
        let address = self.input_address(base, offset & !3);
        let image =
            self.load_scalar_image(address, (skipped + bytes).div_ceil(4), Policy { marks, ..Policy::default() });
        self.define_from_image(load, &image, skipped);
        true
    }

    fn select_narrow_scalar_load(
        &mut self,
        load: Value,
        (base, offset): (Value, i64),
        align: Align,
        marks: Marks,
    ) -> bool {
        let signed = self.is_only_sign_extended(load);
        let op = match (self.context.module.types.store_size(self.ir.ty(load)), signed) {
            _ if !self.target.has(Op::s_load_u8) => return false,
            (1, false) => Op::s_load_u8,
            (1, true) => Op::s_load_i8,
            (2, _) if align.bytes() < 2 || offset % 2 != 0 => return false,
            (2, false) => Op::s_load_u16,
            (2, true) => Op::s_load_i16,
            _ => return false,
        };
        let base = self.wide_pointer(base);
        let inst = self.addressed(op, Address::scalar(base, offset), Default::default());
        let loaded = self.emit_load(inst.marked(marks));
        self.define_from_image(load, &[loaded], 0);
        true
    }

    /// Loads the dword around a byte or two of the dispatch's inputs, such as the size of a partial work-group.
    fn select_indexed_input(&mut self, load: Value, pointer: Value, align: Align) -> bool {
        let Some((Opcode::PtrAdd, &[base, offset])) = self.producer(pointer) else { return false };
        let bytes = self.context.module.types.store_size(self.ir.ty(load));
        if !self.is_input_pointer(base)
            || !self.target.has_scalar_load_with_both_offsets()
            || bytes > align.bytes()
            || self.dword(offset, 1) != Operand::ZERO
        {
            return false;
        }
        let offset = self.dword(offset, 0);
        let address = Address { vector: self.int_with(IntOp::And, offset, !3), ..self.input_address(base, 0) };
        let around = self.load_scalar_image(address, 1, Policy { marks: Marks::INVARIANT, ..Policy::default() })[0];
        let shift = self.int_with(IntOp::Shl, offset, 3);
        let shifted = self.int(IntOp::LShr, around, shift);
        self.define_from_image(load, &[shifted], 0);
        true
    }

    /// For a scalar load. A kernel's arguments are all reached from one register.
    fn input_address(&mut self, base: Value, offset: i64) -> Address {
        match self.offset_in_arguments(base).filter(|start| start % 4 == 0) {
            Some(start) => Address::scalar(self.input(Inputs::KERNARG_POINTER), offset.wrapping_add(start.into())),
            None => self.scalar_address(base, offset),
        }
    }

    /// Whether `pointer` is one that the dispatch supplies: valid in any lane, and aligned to a dword.
    fn is_input_pointer(&self, pointer: Value) -> bool {
        matches!(
            self.ir.intrinsic(pointer),
            Some(Intrinsic::DispatchPtr | Intrinsic::QueuePtr | Intrinsic::ImplicitArgPtr)
        ) || self.offset_in_arguments(pointer).is_some_and(|offset| offset % 4 == 0)
    }

    pub(super) fn load_scalar_image(&mut self, address: Address, dwords: u64, policy: Policy) -> Dwords {
        let mut image = Dwords::new();
        while let left @ 1.. = dwords - image.len() as u64 {
            let op = scalar_load_op(self.target, left as u32, address.descriptor != Operand::None);
            let inst = self.addressed(op, address.plus(4 * image.len() as u64), Default::default());
            let [loaded, _] = self.emit_inst(policy.apply(inst));
            image.extend((0..op.info().access_bytes / 4).map(|index| loaded.dword(index)));
        }
        image
    }
}
