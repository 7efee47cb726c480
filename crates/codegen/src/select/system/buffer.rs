//! Buffer intrinsics, and loads from memory straight into LDS.

use wavelane_ir::{
    AddressSpace, Align, Error, Flags, Intrinsic, MemoryAccess, MemoryFlags, Opcode, Payload, Type, Value,
};
use wavelane_isa::{Cache, Format, InstFlags, Op};

use super::access::Policy;
use super::address::Address;
use super::memory_model::Direction;
use super::opcodes::{Piece, atomic_op, compare_and_swap_op, formatted_op, load_op};
use crate::mir::{File, Marks, Operand};
use crate::select::alu::IntOp;
use crate::select::{Dwords, Selector};

/// The bit of an intrinsic's last operand that makes the access volatile. The low bits are the cache policy.
const VOLATILE: u32 = 1 << 31;

impl Selector<'_> {
    pub(super) fn select_buffer(&mut self, call: Value, intrinsic: Intrinsic) -> Result<bool, Error> {
        let operands = self.ir.operands(call);
        match intrinsic {
            Intrinsic::MakeBufferRsrc => self.make_descriptor(call)?,
            Intrinsic::BufferLoad | Intrinsic::BufferAtomicLoad => {
                let address = self.buffer_address(call, operands[0], &operands[1..]);
                self.with_buffer_policy(call, Direction::Load, |selector, mut policy| {
                    if intrinsic == Intrinsic::BufferAtomicLoad {
                        policy.marks |= Marks::ORDERED;
                    }
                    selector.load_value(call, address, policy);
                });
                // A struct result asks for the status of a partially resident texture.
                return Ok(!self.ir.ty(call).is_aggregate());
            }
            Intrinsic::BufferStore => {
                let address = self.buffer_address(call, operands[1], &operands[2..]);
                self.with_buffer_policy(call, Direction::Store, |selector, policy| {
                    selector.store_value(operands[0], address, policy)
                });
            }
            Intrinsic::BufferLoadFormat | Intrinsic::BufferStoreFormat => {
                self.select_formatted(call, intrinsic == Intrinsic::BufferStoreFormat)?
            }
            Intrinsic::BufferAtomic | Intrinsic::BufferAtomicCmpSwap => self.select_buffer_atomic(call)?,
            Intrinsic::SBufferLoad => self.select_scalar_buffer_load(call),
            Intrinsic::BufferLoadLds => {
                let address = self.buffer_address(call, operands[0], &operands[3..]);
                self.load_to_lds(call, address)?;
            }
            Intrinsic::GlobalLoadLds | Intrinsic::LoadToLds => {
                let address = self.address_of(call, operands[0])?;
                self.load_to_lds(call, address)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn make_descriptor(&mut self, call: Value) -> Result<(), Error> {
        let &[base, stride, records, flags] = self.ir.operands(call) else { return Err(self.unsupported(call)) };
        if self.ir.ty(base).bits() != 64 || !matches!(self.ir.ty(call).bits(), 128 | 160) {
            return Err(self.unsupported(call));
        }
        let high = self.dword(base, 1);
        let (high, stride) = (self.extend(high, 16, false), self.dword(stride, 0));
        let mut dwords = Dwords::from_slice(&[
            self.dword(base, 0),
            self.merge_field(high, stride, 16),
            self.dword(records, 0),
            self.dword(flags, 0),
        ]);
        if self.is_uniform(call) {
            let descriptor = self.join_in(File::Scalar, &dwords);
            dwords = (0..4).map(|index| descriptor.dword(index).into()).collect();
        }
        if self.ir.ty(call).bits() == 160 {
            dwords.insert(0, Operand::ZERO);
        }
        self.define_dwords(call, &dwords);
        Ok(())
    }

    /// `operands` start with the index, if there is one, and the two offsets.
    fn buffer_address(&mut self, call: Value, resource: Value, operands: &[Value]) -> Address {
        let indexed = matches!(self.ir.payload(call), Payload::Buffer { indexed: true, .. });
        let (vector, offset) = self.split_sum(operands[usize::from(indexed)]);
        Address {
            vector,
            scalar: self.dword(operands[usize::from(indexed) + 1], 0),
            descriptor: self.operand(resource),
            index: if indexed { self.dword(operands[0], 0) } else { Operand::None },
            ..Address::new(Format::Buffer, AddressSpace::BUFFER_RESOURCE, offset)
        }
    }

    /// A 32-bit offset as a dword and a constant that is not negative.
    fn split_sum(&mut self, offset: Value) -> (Operand, i64) {
        if let Some((opcode, &[base, constant])) = self.producer(offset)
            && (opcode == Opcode::Add || (opcode == Opcode::Or && self.ir.flags(offset).contains(Flags::DISJOINT)))
            && let Some(constant @ 0..) = self.ir.signed_int_value(constant)
        {
            return (self.dword(base, 0), constant);
        }
        (self.dword(offset, 0), 0)
    }

    fn auxiliary_bits(&self, call: Value) -> u32 {
        self.immediate(call, self.ir.operands(call).len() - 1)
    }

    /// Lets `emit` make the access under the cache policy that the intrinsic's last operand gives.
    fn with_buffer_policy(&mut self, call: Value, direction: Direction, emit: impl FnOnce(&mut Self, Policy)) {
        let bits = self.auxiliary_bits(call);
        let is_update = matches!(direction, Direction::Update { .. });
        let mut access = MemoryAccess::plain(Align::from_log2(2));
        access.flags.set(MemoryFlags::VOLATILE, bits & VOLATILE != 0 && !is_update);
        let mut policy = self.before_access(access, AddressSpace::BUFFER_RESOURCE, direction);
        policy.cache |= Cache::from_bits_retain(bits as u8) & self.target.cache_bits(Format::Buffer);
        if is_update {
            // On an atomic, the lowest bit only says whether it returns.
            policy.cache -= Cache::GLC;
            policy.marks |= Marks::ORDERED;
        }
        emit(self, policy);
        self.after_access(access, AddressSpace::BUFFER_RESOURCE, direction);
    }

    fn select_formatted(&mut self, call: Value, is_store: bool) -> Result<(), Error> {
        let (data, operands) = self.ir.operands(call).split_at(is_store.into());
        let ty = self.ir.ty(data.first().copied().unwrap_or(call));
        let op = formatted_op(ty, is_store).filter(|&op| self.target.has(op)).ok_or_else(|| self.unsupported(call))?;
        let address = self.buffer_address(call, operands[0], &operands[1..]);
        let data = data.first().map_or(Operand::None, |&data| self.operand(data));
        self.with_buffer_policy(call, if is_store { Direction::Store } else { Direction::Load }, |selector, policy| {
            let mut inst = selector.addressed(op, address, [data, Operand::None]);
            if !is_store {
                inst.defs[0] = selector.function.tuple(File::Vector, ty.bits().div_ceil(32) as u8).into();
                selector.define(call, inst.defs[0]);
            }
            selector.emit_inst(policy.apply(inst));
        });
        Ok(())
    }

    fn select_buffer_atomic(&mut self, call: Value) -> Result<(), Error> {
        let (operands, ty, is_used) = (self.ir.operands(call), self.ir.ty(call), self.use_count(call) > 0);
        let (op, expected, rest) = match self.ir.payload(call) {
            Payload::Buffer { atomic: Some(operation), .. } => {
                (atomic_op(self.target, Format::Buffer, operation, ty, is_used), None, &operands[1..])
            }
            _ => (compare_and_swap_op(Format::Buffer, ty, is_used), Some(operands[1]), &operands[2..]),
        };
        let op = op.filter(|_| matches!(ty.element_bits(), 16 | 32 | 64)).ok_or_else(|| self.unsupported(call))?;
        let address = self.buffer_address(call, rest[0], &rest[1..]);
        let (new, expected) =
            (self.dwords(operands[0]), expected.map(|expected| self.dwords(expected)).unwrap_or_default());
        self.with_buffer_policy(call, Direction::Update { returns: is_used }, |selector, policy| {
            let old = selector.emit_atomic(op, address, [&new, &expected], is_used, policy);
            selector.define_dwords(call, &old);
        });
        Ok(())
    }

    fn select_scalar_buffer_load(&mut self, call: Value) {
        let (descriptor, offset) = (self.operand(self.ir.operand(call, 0)), self.ir.operand(call, 1));
        let (ty, space) = (self.ir.ty(call), AddressSpace::BUFFER_RESOURCE);
        let policy = Policy { marks: Marks::INVARIANT, ..Policy::DWORD_ALIGNED };
        if self.is_uniform(call) && ty.bits() > 0 && ty.bits().is_multiple_of(32) {
            let (vector, offset) = match self.ir.int_value(offset) {
                Some(constant) => (Operand::None, constant as i64),
                None => (self.dword(offset, 0), 0),
            };
            let address = Address { vector, descriptor, ..Address::new(Format::Smem, space, offset) };
            let image = self.load_scalar_image(address, (ty.bits() / 32).into(), policy);
            return self.define_from_image(call, &image, 0);
        }
        let (vector, offset) = self.split_sum(offset);
        self.load_value(
            call,
            Address { vector, descriptor, scalar: Operand::ZERO, ..Address::new(Format::Buffer, space, offset) },
            policy,
        );
    }

    /// Each lane's data goes to the LDS pointer, plus the immediate offset, plus the lane's own slot.
    fn load_to_lds(&mut self, call: Value, address: Address) -> Result<(), Error> {
        let operands = self.ir.operands(call);
        let (bytes, offset) = (self.immediate(call, 2), self.immediate(call, operands.len() - 2) as i32);
        let dedicated = match bytes {
            1 => Op::global_load_lds_u8,
            2 => Op::global_load_lds_u16,
            4 => Op::global_load_lds_b32,
            12 => Op::global_load_lds_b96,
            16 => Op::global_load_lds_b128,
            _ => return Err(self.unsupported(call)),
        };
        let has_width = if bytes <= 4 { self.target.has_loads_to_lds() } else { self.target.has(dedicated) };
        if !has_width
            || !matches!(address.format, Format::Global | Format::Buffer)
            || address.space == AddressSpace::PRIVATE
            || self.ir.ty(operands[1]) != Type::LOCAL_POINTER
        {
            return Err(self.unsupported(call));
        }
        let is_dedicated = address.format == Format::Global && self.target.has(dedicated);
        let op = if is_dedicated { dedicated } else { load_op(address.format, Piece::Bytes(bytes)) };
        self.with_buffer_policy(call, Direction::Load, |selector, policy| {
            let mut inst = selector.addressed(op, address.plus(offset as u64), Default::default());
            inst.mods.flags.set(InstFlags::LDS, !is_dedicated);
            // The instruction's offset counts for both addresses.
            let destination = selector.dword(operands[1], 0);
            let destination = selector.int_with(IntOp::Add, destination, offset.wrapping_sub(inst.mods.offset) as u32);
            selector.write_m0(destination);
            selector.emit_inst(policy.apply(inst).marked(Marks::ORDERED));
        });
        Ok(())
    }
}
