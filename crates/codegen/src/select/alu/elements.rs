//! Values as lists of elements, so that an operation is written once for scalars and for vectors of any length.
//!
//! An element is its dwords, with garbage above its width. An `i1` becomes a dword too, unless it is asked for as a
//! boolean.

use smallvec::{SmallVec, smallvec};
use wavelane_ir::{Type, Value};

use super::IntOp;
use super::bytes::Byte;
use super::wide::{constant_words, one};
use crate::mir::Operand;
use crate::select::values::is_packed;
use crate::select::{Boolean, Dwords, Part, Parts, Selector};

/// The number of dwords in one element.
#[inline]
pub(super) fn element_words(ty: Type) -> usize {
    ty.element_bits().div_ceil(32) as usize
}

/// Whether the dwords of a scalar or vector hold its bits as memory does.
fn is_dense(ty: Type) -> bool {
    ty.element() != Type::I1 && (!ty.is_vector() || is_packed(ty) || ty.element_bits().is_multiple_of(32))
}

impl Selector<'_> {
    /// Element `index` of a vector, or the whole of a scalar.
    #[inline]
    pub(super) fn element(&mut self, value: Value, index: u32) -> Dwords {
        let ty = self.ir.ty(value);
        if ty.element() == Type::I1 {
            let boolean = self.boolean_element(value, index);
            smallvec![self.flag(boolean)]
        } else if !ty.is_vector() {
            self.dwords(value)
        } else if is_packed(ty) {
            let [low, high] = self.element_bytes(value, index);
            smallvec![self.gather_bytes([low, high, Byte::Any, Byte::Any])]
        } else {
            let count = element_words(ty);
            let mut word = |word| self.dword(value, index as usize * count + word);
            if count == 1 { one(word(0)) } else { (0..count).map(word).collect() }
        }
    }

    /// The bytes of an 8-bit or 16-bit element.
    pub(super) fn element_bytes(&mut self, value: Value, index: u32) -> [Byte; 2] {
        let size = self.ir.ty(value).element_bits() / 8;
        let (dword, first) = (self.dword(value, (index * size / 4) as usize), index * size % 4);
        [self.byte(dword, first), if size == 2 { self.byte(dword, first + 1) } else { Byte::Any }]
    }

    #[inline]
    pub(super) fn boolean_element(&mut self, value: Value, index: u32) -> Boolean {
        let part = self.part(value, if self.ir.ty(value).is_vector() { index as usize } else { 0 });
        self.boolean_of(part)
    }

    /// Defines `value` by computing each element. Gives `None` as soon as `compute` does.
    #[inline]
    pub(super) fn map_elements(
        &mut self,
        value: Value,
        mut compute: impl FnMut(&mut Self, u32) -> Option<Dwords>,
    ) -> Option<()> {
        let ty = self.ir.ty(value);
        let mut words = compute(self, 0)?;
        if ty.is_vector() || ty == Type::I1 {
            for index in 1..ty.element_count() {
                words.extend(compute(self, index)?);
            }
            let parts = self.parts_from_elements(ty, &words);
            self.define_parts(value, parts);
        } else {
            self.define_dwords(value, &words);
        }
        Some(())
    }

    #[inline]
    pub(super) fn map_booleans(
        &mut self,
        value: Value,
        mut compute: impl FnMut(&mut Self, u32) -> Boolean,
    ) -> Option<()> {
        let count = self.ir.ty(value).element_count();
        if count == 1 {
            let boolean = compute(self, 0);
            self.define_boolean(value, boolean);
            return Some(());
        }
        let part = |index| {
            let boolean = compute(self, index);
            self.boolean_part(boolean)
        };
        let parts: Parts = (0..count).map(part).collect();
        self.define_parts(value, parts);
        Some(())
    }

    /// The parts of a `ty` whose elements' dwords are `words`.
    pub(super) fn parts_from_elements(&mut self, ty: Type, words: &[Operand]) -> Parts {
        if ty.element() == Type::I1 {
            let part = |&word| {
                let boolean = self.test_bit(word, 0);
                self.boolean_part(boolean)
            };
            return words.iter().map(part).collect();
        } else if !is_packed(ty) {
            return words.iter().map(|&word| Part::Dword(word)).collect();
        }
        let size = ty.element_bits() / 8;
        let bytes: SmallVec<[Byte; 16]> = words
            .iter()
            .flat_map(|&word| (0..size).map(move |index| (word, index)))
            .map(|(word, index)| self.byte(word, index))
            .collect();
        self.parts_from_bytes(&bytes)
    }

    pub(super) fn parts_from_bytes(&mut self, bytes: &[Byte]) -> Parts {
        let gather = |four: &[Byte]| {
            self.gather_bytes(std::array::from_fn(|index| four.get(index).copied().unwrap_or(Byte::Any)))
        };
        bytes.chunks(4).map(gather).map(Part::Dword).collect()
    }

    /// The bits of a scalar or vector as one integer, as memory holds them. Those above its width are garbage.
    pub(in crate::select) fn bits_of(&mut self, value: Value) -> Dwords {
        let parts = self.parts(value);
        self.bits_of_parts(self.ir.ty(value), &parts)
    }

    /// A dword as it is, or a boolean as 0 or 1.
    pub(in crate::select) fn part_as_dword(&mut self, part: Part) -> Operand {
        let Part::Boolean(_) = part else { return part.dword() };
        self.flag(self.boolean_of(part))
    }

    pub(in crate::select) fn bits_of_parts(&mut self, ty: Type, parts: &[Part]) -> Dwords {
        if is_dense(ty) {
            return parts.iter().map(|part| part.dword()).collect();
        }
        let (width, mut result) = (ty.element_bits(), constant_words(0, ty.bits().div_ceil(32) as usize));
        for (element, index) in parts.chunks(element_words(ty)).zip(0..) {
            let (first, offset) = ((index * width / 32) as usize, index * width % 32);
            let element: Dwords = element.iter().map(|&part| self.part_as_dword(part)).collect();
            let element = self.extend_words(&element, width, false, (offset + width).div_ceil(32) as usize);
            let placed = self.shift_words(IntOp::Shl, &element, Operand::imm(offset));
            for (word, part) in result[first..].iter_mut().zip(placed) {
                *word = self.int(IntOp::Or, *word, part);
            }
        }
        result
    }

    /// The parts of the scalar or vector `ty` that has these bits: the inverse of [`Selector::bits_of`].
    pub(in crate::select) fn parts_from_bits(&mut self, ty: Type, bits: &[Operand]) -> Parts {
        if is_dense(ty) {
            return bits[..ty.bits().div_ceil(32) as usize].iter().map(|&word| Part::Dword(word)).collect();
        }
        let (width, mut parts) = (ty.element_bits(), Parts::new());
        for index in 0..ty.element_count() {
            let (first, offset) = ((index * width / 32) as usize, index * width % 32);
            if width == 1 {
                let boolean = self.test_bit(bits[first], offset);
                parts.push(self.boolean_part(boolean));
            } else {
                let covering = &bits[first..][..(offset + width).div_ceil(32) as usize];
                let shifted = self.shift_words(IntOp::LShr, covering, Operand::imm(offset));
                parts.extend(shifted[..element_words(ty)].iter().map(|&word| Part::Dword(word)));
            }
        }
        parts
    }

    pub(super) fn select_bitcast(&mut self, value: Value, source: Value) -> Option<()> {
        let (ty, source_ty) = (self.ir.ty(value), self.ir.ty(source));
        if (is_dense(ty) && is_dense(source_ty)) || ty.element() == source_ty.element() {
            self.define_as(value, source);
        } else {
            let bits = self.bits_of(source);
            let parts = self.parts_from_bits(ty, &bits);
            self.define_parts(value, parts);
        }
        Some(())
    }
}
