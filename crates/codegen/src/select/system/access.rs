//! Loads and stores: cuts a value of any type and alignment into the pieces that instructions can move.

use wavelane_ir::{AddressSpace, Align, Error, MemoryAccess, Opcode, Type, Value};
use wavelane_isa::{Cache, Format, Op, OpFlags};

use super::address::Address;
use super::memory_model::Direction;
use super::opcodes::{Piece, load_op, store_op};
use crate::analysis::KnownBits;
use crate::mir::{File, Inst, Marks, Operand, Run};
use crate::module::Inputs;
use crate::select::alu::{Byte, IntOp};
use crate::select::{Dwords, Part, Selector};

/// The most dwords of one load that get consecutive registers.
const MAX_TUPLE: u64 = 16;

/// What all the instructions of one access share.
#[derive(Clone, Copy, Default)]
pub(super) struct Policy {
    pub cache: Cache,
    pub marks: Marks,
    /// The alignment of the first byte.
    pub align: Align,
}

impl Policy {
    pub const DWORD_ALIGNED: Policy =
        Policy { cache: Cache::empty(), marks: Marks::empty(), align: Align::from_log2(2) };

    pub fn apply(self, mut inst: Inst) -> Inst {
        inst.mods.cache = self.cache;
        inst.marked(self.marks)
    }
}

impl Selector<'_> {
    pub(super) fn select_load(&mut self, load: Value) -> Result<(), Error> {
        let (pointer, access) = (self.ir.operand(load, 0), self.ir.memory_access(load).unwrap_or_default());
        if self.is_uniform(load) && access.is_plain() && self.select_scalar_load(load, pointer, access) {
            return Ok(());
        }
        let address = self.address_of(load, pointer)?;
        self.check_single_instruction(load, self.ir.ty(load), address, access)?;
        let policy = self.before_access(self.with_known_alignment(access, address), address.space, Direction::Load);
        self.load_value(load, address, policy);
        self.after_access(access, address.space, Direction::Load);
        Ok(())
    }

    pub(super) fn select_store(&mut self, store: Value) -> Result<(), Error> {
        let (stored, access) = (self.ir.operand(store, 0), self.ir.memory_access(store).unwrap_or_default());
        let address = self.address_of(store, self.ir.operand(store, 1))?;
        self.check_single_instruction(store, self.ir.ty(stored), address, access)?;
        let policy = self.before_access(self.with_known_alignment(access, address), address.space, Direction::Store);
        self.store_value(stored, address, policy);
        self.after_access(access, address.space, Direction::Store);
        Ok(())
    }

    /// An LDS variable's address is known, so it often proves more alignment than the IR states.
    #[inline]
    fn with_known_alignment(&self, access: MemoryAccess, address: Address) -> MemoryAccess {
        if address.format != Format::Ds {
            return access;
        }
        let base = Align::from_log2(self.known_bits(address.vector).trailing_zeros().min(4) as u8);
        MemoryAccess { align: access.align.max(base.at_offset(address.offset as u64)), ..access }
    }

    /// Refuses an atomic access that other threads could see half done.
    pub(super) fn check_single_instruction(
        &self,
        value: Value,
        ty: Type,
        address: Address,
        access: MemoryAccess,
    ) -> Result<(), Error> {
        let (bytes, align) = (self.context.module.types.store_size(ty), access.align.bytes());
        if access.is_atomic() && address.space != AddressSpace::PRIVATE && (bytes > 8 || align < bytes) {
            return Err(self.error(
                value,
                format_args!("an atomic access of {bytes} bytes with alignment {align} is not supported"),
            ));
        }
        Ok(())
    }

    pub(super) fn is_only_sign_extended(&self, value: Value) -> bool {
        let is_extended_by = |opcode| self.uniformity.users(value).any(|user| self.ir.opcode(user) == opcode);
        matches!(self.ir.ty(value), Type::I8 | Type::I16)
            && is_extended_by(Opcode::SExt)
            && !is_extended_by(Opcode::ZExt)
    }

    /// Defines `value` as what lies at `address`.
    pub(super) fn load_value(&mut self, value: Value, address: Address, policy: Policy) {
        let bytes = self.context.module.types.store_size(self.ir.ty(value));
        let signed = bytes <= 2
            && self.piece_bytes(address, bytes, policy.align) == bytes as u32
            && self.is_only_sign_extended(value);
        let image = match signed {
            true => Dwords::from_slice(&[self.load_piece(address, Piece::Signed(bytes as u32), None, policy)]),
            false => self.load_image(address, bytes, policy),
        };
        self.define_from_image(value, &image, 0);
    }

    /// The bits beyond `bytes` are zero.
    pub(super) fn load_image(&mut self, address: Address, bytes: u64, policy: Policy) -> Dwords {
        let (mut image, mut done) = (Dwords::new(), 0);
        let mut unfilled: Option<Run> = None;
        while done < bytes {
            let policy = Policy { align: policy.align.at_offset(done), ..policy };
            let size = self.piece_bytes(address, bytes - done, policy.align);
            if size >= 4 {
                let count = size as u8 / 4;
                let tuple = unfilled
                    .unwrap_or_else(|| self.function.tuple(File::Vector, ((bytes - done) / 4).min(MAX_TUPLE) as u8));
                self.load_piece(address.plus(done), Piece::Bytes(size), Some(tuple.slice(0, count)), policy);
                image.extend((0..count).map(|index| tuple.dword(index).into()));
                unfilled = (count < tuple.count()).then(|| tuple.slice(count, tuple.count() - count));
            } else {
                let loaded = self.load_piece(address.plus(done), Piece::Bytes(size), None, policy);
                let low = if done % 4 == 0 { Operand::ZERO } else { image.pop().unwrap_or_default() };
                image.push(self.merge_field(low, loaded, done as u32 % 4 * 8));
            }
            done += u64::from(size);
        }
        image
    }

    fn load_piece(&mut self, address: Address, piece: Piece, into: Option<Run>, policy: Policy) -> Operand {
        let mut inst = match piece {
            Piece::Bytes(bytes) if is_lds_pair(address, bytes, policy.align) => {
                self.lds_pair(address, bytes / 2, [0, 1], Default::default())
            }
            _ => self.addressed(load_op(address.format, piece), address, Default::default()),
        };
        inst.defs[0] = into.unwrap_or_else(|| self.function.tuple(File::Vector, 1)).into();
        self.emit_load(policy.apply(inst))
    }

    /// Also records how a load of less than a dword extends it.
    pub(super) fn emit_load(&mut self, load: Inst) -> Operand {
        let [loaded, _] = self.emit_inst(load);
        match load.info().map_or(32, |info| 8 * u32::from(info.access_bytes)) {
            32.. => loaded,
            bits if load.is(OpFlags::SIGN_EXTENDS) => self.assume(loaded, KnownBits::signed(bits)),
            bits => self.limit(loaded, (1 << bits) - 1),
        }
    }

    pub(super) fn store_value(&mut self, value: Value, address: Address, policy: Policy) {
        let parts = self.parts(value);
        self.store_parts(self.ir.ty(value), &parts, address, policy);
    }

    pub(super) fn store_parts(&mut self, ty: Type, mut parts: &[Part], address: Address, policy: Policy) {
        let types = &self.context.module.types;
        if !ty.is_aggregate() {
            let image = self.pack_image(ty, parts);
            return self.store_image(address, &image, types.store_size(ty), policy);
        }
        for index in 0..types.member_count(ty) {
            if parts.is_empty() {
                break;
            }
            let (member, offset) = (types.member_type(ty, index), types.member_offset(ty, index));
            let own;
            (own, parts) = parts.split_at(self.part_count(member) as usize);
            self.store_parts(
                member,
                own,
                address.plus(offset),
                Policy { align: policy.align.at_offset(offset), ..policy },
            );
        }
    }

    pub(super) fn store_image(&mut self, address: Address, image: &[Operand], bytes: u64, policy: Policy) {
        let mut done = 0;
        while done < bytes {
            let (address, policy) = (address.plus(done), Policy { align: policy.align.at_offset(done), ..policy });
            let size = self.piece_bytes(address, bytes - done, policy.align);
            let dwords = &image[done as usize / 4..][..size.div_ceil(4) as usize];
            if size < 4 {
                self.store_narrow(address, size, dwords[0], done as u32 % 4 * 8, policy);
            } else {
                let inst = if is_lds_pair(address, size, policy.align) {
                    let (first, second) = dwords.split_at(dwords.len() / 2);
                    let data = [first, second].map(|half| self.join_in(File::Vector, half).into());
                    self.lds_pair(address, size / 2, [0, 1], data)
                } else {
                    let data = self.join_in(File::Vector, dwords).into();
                    self.addressed(store_op(address.format, Piece::Bytes(size)), address, [data, Operand::None])
                };
                self.emit_inst(policy.apply(inst));
            }
            done += u64::from(size);
        }
    }

    /// Stores the `bytes` of `dword` from bit `shift` on.
    fn store_narrow(&mut self, address: Address, bytes: u32, dword: Operand, shift: u32, policy: Policy) {
        // The bytes may have been shifted down from a place that a store can reach as well.
        let (dword, shift) = match [0, bytes - 1].map(|index| self.byte(dword, shift / 8 + index)) {
            [Byte::Of(source, first @ (0 | 2)), last]
                if last == Byte::Of(source, first + bytes - 1) && source.is_vector() =>
            {
                (source, 8 * first)
            }
            _ => (dword, shift),
        };
        let high_half = store_op(address.format, Piece::HighHalf(bytes));
        let (op, data) = match shift >= 16 && dword.is_vector() && self.target.has(high_half) {
            true => (high_half, self.int_with(IntOp::LShr, dword, shift - 16)),
            false => (store_op(address.format, Piece::Bytes(bytes)), self.int_with(IntOp::LShr, dword, shift)),
        };
        let inst = self.addressed(op, address, [data, Operand::None]);
        self.emit_inst(policy.apply(inst));
    }

    /// A load, or a store of `data`, of two LDS elements at these distances from `address`, in elements.
    fn lds_pair(&mut self, address: Address, element_bytes: u32, distances: [u8; 2], data: [Operand; 2]) -> Inst {
        let ops = if data[0] == Operand::None {
            [Op::ds_load_2addr_b32, Op::ds_load_2addr_b64]
        } else {
            [Op::ds_store_2addr_b32, Op::ds_store_2addr_b64]
        };
        let (unit, last) = (i64::from(element_bytes), i64::from(distances[0].max(distances[1])));
        let mut first = address.offset.max(0) / unit % 256;
        if first + last > 255 {
            first = 0;
        }
        let vector = match address.offset - first * unit {
            0 => address.vector,
            excess => self.rebase(address.vector, 1, excess),
        };
        let mut inst =
            self.addressed(ops[usize::from(element_bytes == 8)], Address { vector, offset: 0, ..address }, data);
        inst.mods.set_offset_pair(distances.map(|distance| distance + first as u8));
        inst
    }

    /// How many of the `left` bytes at `address` the next instruction moves.
    fn piece_bytes(&self, address: Address, left: u64, align: Align) -> u32 {
        let align = align.bytes();
        let may_be_scratch = self.plan.kernel.is_none() || self.plan.needs.inputs.contains(Inputs::FLAT_SCRATCH);
        let limit = match (address.format, address.space) {
            (Format::Ds, _) if align == 4 || (align == 8 && left < 16) => 8,
            (Format::Ds, _) if align < 4 && !self.target.has_unaligned_lds_and_scratch() => align,
            // Lanes' dwords are interleaved, so an instruction that does not know that must stay within one.
            (Format::Buffer, AddressSpace::PRIVATE) => align.min(4),
            (Format::Flat, AddressSpace::FLAT)
                if !self.target.has_unaligned_lds_and_scratch() && (may_be_scratch || align < 4) =>
            {
                align.min(4)
            }
            _ => 16,
        };
        match left.min(limit) as u32 {
            3 => 2,
            bytes @ ..4 => bytes,
            bytes => bytes & !3,
        }
    }
}

/// LDS moves several dwords at full speed only if they are aligned together. Otherwise two halves do better.
fn is_lds_pair(address: Address, bytes: u32, align: Align) -> bool {
    address.format == Format::Ds && matches!((bytes, align.bytes()), (8, 4) | (16, 8))
}
