//! Address modes: splits a pointer into the registers and the immediate offset of a memory instruction.

use wavelane_ir::{AddressSpace, Error, Flags, Opcode, Type, Value};
use wavelane_isa::{Format, InstFlags, Op, Reg};

use crate::analysis::Node;
use crate::frame::SCRATCH_DESCRIPTOR;
use crate::mir::{File, Inst, Marks, Operand};
use crate::select::Selector;
use crate::select::alu::IntOp;

/// How many constant additions in a row are folded.
const MAX_FOLDED: usize = 4;
/// How far back to look for the instruction that set M0.
const M0_LOOKBACK: usize = 32;

/// An address of any format. Its operands may still be constants or in the wrong file, and its offset may be too large.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub format: Format,
    pub space: AddressSpace,
    /// The per-lane address, or the per-lane offset from `scalar`. In a scalar load, the offset register.
    pub vector: Operand,
    /// The scalar address. In a buffer access, the scalar offset.
    pub scalar: Operand,
    pub descriptor: Operand,
    /// The record of a structured buffer.
    pub index: Operand,
    pub offset: i64,
}

impl Address {
    pub fn new(format: Format, space: AddressSpace, offset: i64) -> Address {
        let none = Operand::None;
        Address { format, space, vector: none, scalar: none, descriptor: none, index: none, offset }
    }

    /// For a scalar load.
    pub fn scalar(base: Operand, offset: i64) -> Address {
        Address { scalar: base, ..Address::new(Format::Smem, AddressSpace::CONSTANT, offset) }
    }

    pub fn plus(self, bytes: u64) -> Address {
        Address { offset: self.offset.wrapping_add_unsigned(bytes), ..self }
    }
}

/// A base and a constant, and the node that adds them.
type Summands = (Node, Operand, i64);

/// The latest sums of a base and a constant, so that neighbouring accesses far from their base share one.
#[derive(Default)]
pub(super) struct Rebased {
    entries: [Option<(Summands, Operand)>; 8],
    next: usize,
}

impl Selector<'_> {
    /// The pointer that `pointer` is a constant distance from. Only additions with one of `promises` are undone.
    pub(super) fn split_offset(&self, mut pointer: Value, promises: Option<Flags>) -> (Value, i64) {
        let mut total = 0i64;
        for _ in 0..MAX_FOLDED {
            let Some((Opcode::PtrAdd, &[base, offset])) = self.producer(pointer) else { break };
            match self.ir.signed_int_value(offset) {
                Some(offset) if promises.is_none_or(|promises| self.ir.flags(pointer).intersects(promises)) => {
                    (pointer, total) = (base, total.wrapping_add(offset));
                }
                _ => break,
            }
        }
        (pointer, total)
    }

    /// The address for the vector memory or LDS instruction that `access` needs.
    pub(super) fn address_of(&mut self, access: Value, pointer: Value) -> Result<Address, Error> {
        let space = self.ir.ty(pointer).address_space().unwrap_or(AddressSpace::FLAT);
        Ok(match space {
            AddressSpace::LOCAL => self.lds_address(pointer),
            AddressSpace::PRIVATE => self.private_address(pointer),
            AddressSpace::FLAT => {
                // The hardware picks the aperture from the base alone.
                let (base, offset) = self.split_offset(pointer, Some(Flags::INBOUNDS));
                Address { vector: self.operand(base), ..Address::new(Format::Flat, space, offset) }
            }
            AddressSpace::BUFFER_FAT_POINTER => self.fat_pointer_address(pointer),
            AddressSpace::REGION | AddressSpace::BUFFER_RESOURCE | AddressSpace::BUFFER_STRIDED_POINTER => {
                return Err(self.error(access, format_args!("memory in address space {} is not supported", space.0)));
            }
            _ => self.global_memory_address(pointer, space),
        })
    }

    /// A pointer to global or constant memory as 64 bits.
    pub(super) fn wide_pointer(&mut self, pointer: Value) -> Operand {
        match self.ir.ty(pointer).bits() {
            32 => {
                let low = self.dword(pointer, 0);
                self.join(&[low, Operand::ZERO])
            }
            _ => self.operand(pointer),
        }
    }

    /// `pointer` as a base in scalar registers and an offset that fits in an unsigned dword.
    fn scalar_base_and_offset(&mut self, pointer: Value) -> Option<(Operand, Operand)> {
        let (Opcode::PtrAdd, &[base, offset]) = self.producer(pointer)? else { return None };
        (self.ir.ty(offset).bits() == 64 && self.dword(offset, 1) == Operand::ZERO && self.is_scalar(base))
            .then(|| (self.operand(base), self.dword(offset, 0)))
    }

    fn global_memory_address(&mut self, pointer: Value, space: AddressSpace) -> Address {
        let (base, offset) = self.split_offset(pointer, (space == AddressSpace::CONSTANT_32BIT).then_some(Flags::NUW));
        if !self.target.has_global_instructions() {
            return Address { vector: self.wide_pointer(base), ..Address::new(Format::Flat, space, offset) };
        }
        let address = Address::new(Format::Global, space, offset);
        if self.is_scalar(base) {
            return Address { scalar: self.wide_pointer(base), vector: Operand::ZERO, ..address };
        }
        match self.scalar_base_and_offset(base) {
            Some((scalar, vector)) => Address { scalar, vector, ..address },
            None => Address { vector: self.wide_pointer(base), ..address },
        }
    }

    /// The address of a scalar load. The hardware drops the low two bits of each summand.
    pub(super) fn scalar_address(&mut self, base: Value, offset: i64) -> Address {
        // A load in several pieces needs an immediate offset beside the register.
        if self.target.has_scalar_load_with_both_offsets()
            && let Some((scalar, index)) = self.scalar_base_and_offset(base)
            && self.known_bits(index).trailing_zeros() >= 2
        {
            return Address { vector: index, ..Address::scalar(scalar, offset) };
        }
        Address::scalar(self.wide_pointer(base), offset)
    }

    /// A 32-bit pointer as a register or `None`, and a constant.
    fn split_narrow_pointer(&mut self, pointer: Value, promises: Option<Flags>) -> (Operand, i64) {
        let (base, offset) = self.split_offset(pointer, promises);
        if let Some(start) = self.dword(base, 0).as_u32() {
            return (Operand::None, (start as i32).wrapping_add(offset as i32).into());
        }
        if let Some((Opcode::PtrAdd, &[object, index])) = self.producer(base)
            && matches!(self.ir.opcode(object), Opcode::Global | Opcode::Alloca)
            && (self.ir.ty(pointer) == Type::LOCAL_POINTER || self.ir.flags(base).contains(Flags::INBOUNDS))
            && let Some(start) = self.dword(object, 0).as_u32()
        {
            return (self.dword(index, 0), (start as i32).wrapping_add(offset as i32).into());
        }
        (self.dword(base, 0), (offset as i32).into())
    }

    pub(super) fn lds_address(&mut self, pointer: Value) -> Address {
        let (base, offset) = self.split_narrow_pointer(pointer, None);
        Address {
            vector: if base == Operand::None { Operand::ZERO } else { base },
            ..Address::new(Format::Ds, AddressSpace::LOCAL, offset)
        }
    }

    fn private_address(&mut self, pointer: Value) -> Address {
        let (object, offset) = self.split_offset(pointer, None);
        if let Some(start) = self.frame_offset(object) {
            return self.stack_address(self.function.frame_base, i64::from(start).wrapping_add(offset));
        }
        // A base that stays within its object is not negative.
        let base = self.dword(object, 0);
        let is_safe = self.target.has_signed_scratch_base()
            || (self.known_bits(base).is_non_negative() && base.as_u32().is_none());
        let promises = (!is_safe).then_some(Flags::INBOUNDS | Flags::NUW);
        let (base, offset) = self.split_narrow_pointer(pointer, promises);
        self.scratch_address(base, offset)
    }

    /// The address `offset` bytes from a private pointer, or from zero.
    pub(super) fn scratch_address(&self, pointer: Operand, offset: i64) -> Address {
        let address = self.stack_address(None, offset);
        match address.format {
            Format::Scratch if pointer.file() == Some(File::Scalar) => Address { scalar: pointer, ..address },
            _ => Address { vector: pointer, ..address },
        }
    }

    /// The address `offset` bytes from the stack or frame pointer, or from zero.
    pub(super) fn stack_address(&self, base: Option<Reg>, offset: i64) -> Address {
        let address = Address::new(Format::Scratch, AddressSpace::PRIVATE, offset);
        if self.target.has_architected_scratch() {
            return Address { scalar: base.map_or(Operand::None, Operand::from), ..address };
        }
        Address {
            format: Format::Buffer,
            scalar: base.map_or(Operand::ZERO, Operand::from),
            descriptor: Operand::Reg(SCRATCH_DESCRIPTOR),
            ..address
        }
    }

    /// The lanes agree on the descriptor by now, even if it is in vector registers.
    fn fat_pointer_address(&mut self, pointer: Value) -> Address {
        let (base, offset) = self.split_offset(pointer, None);
        let dwords = self.dwords(base);
        let descriptor = self.join_in(File::Scalar, &dwords[1..]).into();
        Address {
            vector: dwords[0],
            scalar: Operand::ZERO,
            descriptor,
            ..Address::new(Format::Buffer, AddressSpace::BUFFER_FAT_POINTER, offset)
        }
    }

    /// `base + excess`, as wide as `dwords`.
    pub(super) fn rebase(&mut self, base: Operand, dwords: u8, excess: i64) -> Operand {
        let key = (self.node, base, excess);
        if let Some(&(_, sum)) = self.system.rebased.entries.iter().flatten().find(|(known, _)| *known == key) {
            return sum;
        }
        let sum = match base {
            Operand::None => Operand::imm(excess as u32),
            _ if dwords == 1 => self.int_with(IntOp::Add, base, excess as u32),
            _ => self.displace_pair(base, excess),
        };
        let rebased = &mut self.system.rebased;
        if !matches!(base, Operand::Reg(_)) {
            rebased.entries[rebased.next] = Some((key, sum));
            rebased.next = (rebased.next + 1) % rebased.entries.len();
        }
        sum
    }

    /// Moves what the instruction's offset field cannot hold into the registers.
    fn fit_offset(&mut self, mut address: Address) -> Address {
        if address.format == Format::Buffer
            && let Some(constant) = address.vector.as_u32()
        {
            (address.vector, address.offset) =
                (Operand::None, (constant as i32).wrapping_add(address.offset as i32).into());
        }
        let has_one_offset = address.format == Format::Smem && !self.target.has_scalar_load_with_both_offsets();
        let range = if has_one_offset && address.vector != Operand::None {
            0..=0
        } else {
            self.target.usable_offset_range(address.format)
        };
        let lowest = if address.format == Format::Smem { 0 } else { i64::from(*range.start()) };
        let span = i64::from(*range.end()) - lowest + 1;
        if (lowest..lowest + span).contains(&address.offset) {
            return address;
        }
        // Outside global memory, the new base must lie between the old one and the address.
        let kept = match address.format {
            Format::Global => address.offset.wrapping_sub(lowest).rem_euclid(span) + lowest,
            _ => address.offset.max(0) % (i64::from(*range.end()) + 1),
        };
        let excess = address.offset.wrapping_sub(kept);
        match (address.format, address.scalar) {
            (Format::Global | Format::Flat, Operand::None) => address.vector = self.rebase(address.vector, 2, excess),
            (Format::Smem, Operand::None) if has_one_offset => {
                return Address { vector: self.rebase(address.vector, 1, address.offset), offset: 0, ..address };
            }
            (Format::Smem, Operand::None) | (Format::Ds | Format::Buffer, _) => {
                address.vector = self.rebase(address.vector, 1, excess)
            }
            (Format::Global | Format::Smem, _) => address.scalar = self.rebase(address.scalar, 2, excess),
            _ if address.vector == Operand::None => address.scalar = self.rebase(address.scalar, 1, excess),
            _ => address.vector = self.rebase(address.vector, 1, excess),
        }
        Address { offset: kept, ..address }
    }

    /// The memory instruction `op` at `address`, still to be emitted, with no destination yet.
    pub(super) fn addressed(&mut self, op: Op, address: Address, data: [Operand; 2]) -> Inst {
        let Address { format, space, vector, scalar, descriptor, index, offset } = self.fit_offset(address);
        let mut flags = InstFlags::empty();
        let sources = match format {
            Format::Smem => {
                [if descriptor == Operand::None { scalar } else { descriptor }, vector, Operand::None, Operand::None]
            }
            Format::Ds => [vector, data[0], data[1], Operand::None],
            Format::Global if scalar != Operand::None => {
                [self.move_to(File::Vector, vector, 1), data[0], scalar, Operand::None]
            }
            Format::Buffer => {
                flags.set(InstFlags::OFFEN, vector != Operand::None);
                flags.set(InstFlags::IDXEN, index != Operand::None);
                let per_lane = match (index, vector) {
                    (Operand::None, Operand::None) => Operand::None,
                    (only, Operand::None) | (Operand::None, only) => self.move_to(File::Vector, only, 1),
                    _ => self.join_in(File::Vector, &[index, vector]).into(),
                };
                let scalar = match scalar {
                    _ if self.target.has_constant_buffer_offset() => scalar,
                    Operand::ZERO | Operand::Undef => Reg::NULL.into(),
                    _ => self.move_to(File::Scalar, scalar, 1),
                };
                [per_lane, data[0], descriptor, scalar]
            }
            _ => [vector, data[0], scalar, Operand::None],
        };
        if format == Format::Ds {
            self.lift_lds_bound();
        }
        let mut inst = Inst::new(op, &[], &sources).with_offset(offset as i32);
        inst.mods.flags = flags;
        inst.marked(if format == Format::Flat && space != AddressSpace::FLAT {
            Marks::NEVER_LDS
        } else {
            Marks::empty()
        })
    }

    /// Where M0 bounds LDS addresses, makes it allow all of them.
    fn lift_lds_bound(&mut self) {
        if self.target.lds_needs_m0() {
            let mut recent = self.insts.iter().rev().take(M0_LOOKBACK);
            let last = recent.find(|inst| inst.marks.contains(Marks::BARRIER) || inst.writes_m0());
            if !last.is_some_and(|inst| {
                (inst.op(), inst.defs[0], inst.srcs[0]) == (Some(Op::s_mov_b32), Reg::M0.into(), Operand::int(-1))
            }) {
                self.write_m0(Operand::int(-1));
            }
        }
    }
}
