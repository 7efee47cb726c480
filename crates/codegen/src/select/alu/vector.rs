//! Instructions that move data without computing: selects, `freeze`, and those on vectors and aggregates.

use smallvec::{SmallVec, smallvec};
use wavelane_ir::{Function, IntPredicate, Type, TypeKind, Value};

use super::IntOp;
use super::bytes::Byte;
use super::dword::low_mask;
use super::elements::element_words;
use crate::mir::Operand;
use crate::select::values::is_packed;
use crate::select::{Boolean, Dwords, Part, Parts, Selector};

impl Selector<'_> {
    pub(super) fn select_select(&mut self, value: Value, [condition, if_true, if_false]: [Value; 3]) -> Option<()> {
        let ty = self.ir.ty(value);
        if !ty.is_aggregate() && ty.element() == Type::I1 {
            return self.map_booleans(value, |selector, index| {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|side| selector.boolean_element(side, index));
                selector.boolean_select(condition, if_true, if_false)
            });
        }
        if ty.is_scalar() || self.ir.ty(condition).is_vector() {
            return self.map_elements(value, |selector, index| {
                let [if_true, if_false] = [if_true, if_false].map(|side| selector.element(side, index));
                let condition = selector.boolean_element(condition, index);
                if ty.element_bits() == 16
                    && let Some(chosen) = selector.choose_high_halves(condition, [if_true[0], if_false[0]])
                {
                    return Some(smallvec![chosen]);
                }
                Some(match ty.element().is_float() {
                    true => selector.choose_float_words(condition, &if_true, &if_false, ty.element()),
                    false => selector.choose_words(condition, &if_true, &if_false),
                })
            });
        }
        let (condition, if_true, if_false) = (self.boolean(condition), self.parts(if_true), self.parts(if_false));
        let mut parts = Parts::new();
        for group in if_true.chunk_by(|first, second| matches!((first, second), (Part::Dword(_), Part::Dword(_)))) {
            let other = &if_false[parts.len()..][..group.len()];
            if let Part::Boolean(_) = group[0] {
                let chosen = self.boolean_select(condition, self.boolean_of(group[0]), self.boolean_of(other[0]));
                parts.push(self.boolean_part(chosen));
            } else {
                let [group, other] =
                    [group, other].map(|side| side.iter().map(|part| part.dword()).collect::<Dwords>());
                parts.extend(self.choose_words(condition, &group, &other).into_iter().map(Part::Dword));
            }
        }
        self.define_parts(value, parts);
        Some(())
    }

    /// Chooses before shifting down, so that there is one shift, which the reader may absorb.
    fn choose_high_halves(&mut self, condition: Boolean, sides: [Operand; 2]) -> Option<Operand> {
        let [if_true, if_false] = sides.map(|side| match (side.as_u32(), self.half(side, false)) {
            (Some(constant), _) => Some(Operand::imm(constant << 16)),
            (None, (source, high)) => high.then_some(source),
        });
        let (if_true, if_false) = if_true.zip(if_false).filter(|_| sides.iter().any(|side| side.is_vector()))?;
        let chosen = self.choose(condition, if_true, if_false);
        Some(self.int_with(IntOp::LShr, chosen, 16))
    }

    /// A register has one value for all its readers, so only undefined dwords need one.
    pub(super) fn select_freeze(&mut self, value: Value, source: Value) -> Option<()> {
        let frozen = |part| if part == Part::Dword(Operand::Undef) { Part::Dword(Operand::ZERO) } else { part };
        let parts = self.parts(source);
        self.define_parts(value, parts.into_iter().map(frozen));
        Some(())
    }

    /// Defines the vector or scalar `value` from elements of others; `source` gives `None` for poison.
    fn gather_elements(&mut self, value: Value, source: impl Fn(u32) -> Option<(Value, u32)>) -> Option<()> {
        let ty = self.ir.ty(value);
        let mut parts = Parts::new();
        if is_packed(ty) {
            let mut bytes: SmallVec<[Byte; 32]> = SmallVec::new();
            for index in 0..ty.element_count() {
                let element = source(index).map_or([Byte::Any; 2], |(from, index)| self.element_bytes(from, index));
                bytes.extend_from_slice(&element[..ty.element_bits() as usize / 8]);
            }
            parts = self.parts_from_bytes(&bytes);
        } else {
            for index in 0..ty.element_count() {
                match source(index) {
                    Some((from, index)) if ty.element() == Type::I1 => parts.push(self.part(from, index as usize)),
                    Some((from, index)) => parts.extend(self.element(from, index).into_iter().map(Part::Dword)),
                    None => self.push_filled(ty.element(), Operand::Undef, &mut parts),
                }
            }
        }
        self.define_parts(value, parts);
        Some(())
    }

    pub(super) fn select_shuffle(&mut self, value: Value, [first, second]: [Value; 2]) -> Option<()> {
        let (mask, count) = (self.ir.indices(value), self.ir.ty(first).element_count());
        self.gather_elements(value, |index| match mask[index as usize] {
            Function::POISON_INDEX => None,
            chosen => Some(if chosen < count { (first, chosen) } else { (second, chosen - count) }),
        })
    }

    /// The low dword of an index. Where it is out of range the result is poison, so the rest does not matter.
    fn index_of(&mut self, index: Value) -> Operand {
        let low = self.element(index, 0)[0];
        self.extend(low, self.ir.ty(index).bits(), false)
    }

    pub(super) fn select_extract_element(&mut self, value: Value, [vector, index]: [Value; 2]) -> Option<()> {
        let (ty, index) = (self.ir.ty(vector), self.index_of(index));
        if let Some(index) = index.as_u32() {
            if ty.element_bits() == 32 && index < ty.element_count() {
                let part = self.part(vector, index as usize);
                self.define_parts(value, [part]);
                return Some(());
            }
            return self.gather_elements(value, |_| (index < ty.element_count()).then_some((vector, index)));
        }
        self.map_elements(value, |selector, _| {
            if !is_packed(ty) {
                let words: Dwords = (0..ty.element_count()).flat_map(|index| selector.element(vector, index)).collect();
                return Some(selector.choose_by_index(words, element_words(ty), index, 0));
            }
            let (dwords, width) = (selector.dwords(vector), ty.element_bits());
            let offset = selector.int_with(IntOp::Shl, index, width.ilog2());
            let holder = if selector.is_pair(&dwords) {
                dwords
            } else {
                selector.choose_by_index(dwords, 1, index, (32 / width).ilog2())
            };
            Some(Dwords::from_slice(&selector.shift_words(IntOp::LShr, &holder, offset)[..1]))
        })
    }

    /// Picks `size` dwords by halving the candidates with each bit of `index`, from `first_bit` up.
    fn choose_by_index(&mut self, mut words: Dwords, size: usize, index: Operand, first_bit: u32) -> Dwords {
        let position = self.int_with(IntOp::LShr, index, first_bit);
        if let Some(element) = self.read_indexed(&words, size, position) {
            return element;
        }
        let mut bit = first_bit;
        while words.len() > size {
            let odd = self.test_bit(index, bit);
            let halve = |two: &[Operand]| match two.split_at(size) {
                (only, []) => Dwords::from_slice(only),
                (even_one, odd_one) => self.choose_words(odd, odd_one, even_one),
            };
            words = words.chunks(2 * size).flat_map(halve).collect();
            bit += 1;
        }
        words
    }

    pub(super) fn select_insert_element(&mut self, value: Value, [vector, element, index]: [Value; 3]) -> Option<()> {
        let (ty, index) = (self.ir.ty(vector), self.index_of(index));
        let width = ty.element_bits();
        match (index.as_u32(), is_packed(ty)) {
            (Some(index), _) if index >= ty.element_count() => self.define_as(value, vector),
            (Some(index), true) => {
                let (mut parts, size) = (self.parts(vector), width as usize / 8);
                let (holder, first) = (index as usize * size / 4, index as usize * size % 4);
                let mut bytes = [0, 1, 2, 3].map(|position| self.byte(parts[holder].dword(), position));
                bytes[first..][..size].copy_from_slice(&self.element_bytes(element, 0)[..size]);
                bytes.iter_mut().skip(ty.bits() as usize / 8 - 4 * holder).for_each(|unused| *unused = Byte::Any);
                parts[holder] = Part::Dword(self.gather_bytes(bytes));
                self.define_parts(value, parts);
            }
            (Some(index), false) => {
                let (mut parts, new) = (self.parts(vector), self.parts(element));
                parts[index as usize * new.len()..][..new.len()].copy_from_slice(&new);
                self.define_parts(value, parts);
            }
            (None, true) => {
                let bytes = self.element_bytes(element, 0);
                let repeated =
                    self.gather_bytes(std::array::from_fn(|position| bytes[position % (width as usize / 8)]));
                let offset = self.int_with(IntOp::Shl, index, width.ilog2());
                let mask = self.int(IntOp::Shl, Operand::imm(low_mask(width)), offset);
                let holder = self.int_with(IntOp::LShr, index, (32 / width).ilog2());
                let mut dwords = self.dwords(vector);
                for (dword, position) in dwords.iter_mut().zip(0..) {
                    let here = self.compare_dwords(IntPredicate::Eq, holder, Operand::imm(position));
                    let mask = self.choose(here, mask, Operand::ZERO);
                    *dword = self.blend(mask, repeated, *dword);
                }
                self.define_dwords(value, &dwords);
            }
            (None, false) => {
                let new = self.element(element, 0);
                if ty.element() != Type::I1
                    && let old = self.dwords(vector)
                    && let Some(tuple) = self.write_indexed(&old, &new, index)
                {
                    self.define(value, tuple.into());
                    return Some(());
                }
                return self.map_elements(value, |selector, position| {
                    let old = selector.element(vector, position);
                    let here = selector.compare_dwords(IntPredicate::Eq, index, Operand::imm(position));
                    Some(selector.choose_words(here, &new, &old))
                });
            }
        }
        Some(())
    }

    /// The position of a member's parts among its aggregate's.
    fn member_parts(&self, mut ty: Type, path: &[u32]) -> std::ops::Range<usize> {
        let (types, mut start) = (&self.context.module.types, 0);
        for &index in path {
            start += match types.kind(ty) {
                TypeKind::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(|&field| self.part_count(field)).sum()
                }
                _ => self.part_count(types.member_type(ty, 0)) * u64::from(index),
            };
            ty = types.member_type(ty, index.into());
        }
        start as usize..(start + self.part_count(ty)) as usize
    }

    pub(super) fn select_extract_value(&mut self, value: Value, aggregate: Value) -> Option<()> {
        let positions = self.member_parts(self.ir.ty(aggregate), self.ir.indices(value));
        let parts: Parts = positions.map(|position| self.part(aggregate, position)).collect();
        self.define_parts(value, parts);
        Some(())
    }

    pub(super) fn select_insert_value(&mut self, value: Value, [aggregate, member]: [Value; 2]) -> Option<()> {
        let mut parts = self.parts(aggregate);
        let positions = self.member_parts(self.ir.ty(aggregate), self.ir.indices(value));
        parts[positions].copy_from_slice(&self.parts(member));
        self.define_parts(value, parts);
        Some(())
    }
}
