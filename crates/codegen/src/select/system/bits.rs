//! Converts between a value's parts and its image: the dwords that hold it in memory.

use wavelane_ir::{Type, Value};

use crate::analysis::KnownBits;
use crate::mir::Operand;
use crate::select::alu::IntOp;
use crate::select::{Dwords, Part, Parts, Selector};

impl Selector<'_> {
    /// Defines `value` as what starts at byte `start` of `image`.
    pub(super) fn define_from_image(&mut self, value: Value, image: &[Operand], start: u64) {
        let mut parts = Parts::new();
        self.unpack_image(self.ir.ty(value), image, start, &mut parts);
        self.apply_range(value, &mut parts);
        self.define_parts(value, parts);
    }

    fn unpack_image(&mut self, ty: Type, image: &[Operand], start: u64, parts: &mut Parts) {
        let types = &self.context.module.types;
        if ty.is_aggregate() {
            for index in (0..types.member_count(ty)).take_while(|_| types.size(ty) > 0) {
                self.unpack_image(types.member_type(ty, index), image, start + types.member_offset(ty, index), parts);
            }
            return;
        }
        let shift = start as u32 % 4 * 8;
        let covering = &image[start as usize / 4..][..(shift + ty.bits()).div_ceil(32) as usize];
        let bits = if shift == 0 { covering } else { &self.shift_words(IntOp::LShr, covering, Operand::imm(shift)) };
        parts.extend(self.parts_from_bits(ty, bits));
    }

    /// Records what `!range` or a `range` attribute promises about an integer.
    pub(super) fn apply_range(&mut self, value: Value, parts: &mut [Part]) {
        let ty = self.ir.ty(value);
        let Some(range) = self.ir.range(value).filter(|range| ty.is_int() && range.start < range.end) else { return };
        if let (Ok(most), [Part::Dword(low), high @ ..]) = (u32::try_from(range.end - 1), parts) {
            *low = self.extend(*low, ty.bits().min(32), false);
            self.limit(*low, most);
            high.fill(Part::Dword(Operand::ZERO));
        }
    }

    /// Records that `dword` is at most `most`, and returns it.
    pub(super) fn limit(&mut self, dword: Operand, most: u32) -> Operand {
        if most < self.known_bits(dword).unsigned_max() { self.assume(dword, KnownBits::at_most(most)) } else { dword }
    }

    /// The image of a scalar or vector. Its last byte is padded with zeros; what follows that is garbage.
    pub(super) fn pack_image(&mut self, ty: Type, parts: &[Part]) -> Dwords {
        let bits = self.bits_of_parts(ty, parts);
        if ty.bits().is_multiple_of(8) { bits } else { self.extend_words(&bits, ty.bits(), false, bits.len()) }
    }

    /// `low | field << shift`.
    pub(super) fn merge_field(&mut self, low: Operand, field: Operand, shift: u32) -> Operand {
        let shifted = self.int_with(IntOp::Shl, field, shift);
        self.int(IntOp::Or, low, shifted)
    }

    pub(super) fn displace_pair(&mut self, pair: Operand, by: i64) -> Operand {
        if by == 0 {
            return pair;
        }
        let sum = self
            .add_words(&[pair.dword(0), pair.dword(1)], &[Operand::imm(by as u32), Operand::imm((by >> 32) as u32)]);
        self.join(&sum)
    }
}
