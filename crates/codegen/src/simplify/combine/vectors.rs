//! Follows elements and members back through the instructions that built a vector or an aggregate.

use smallvec::SmallVec;
use wavelane_ir::{Flags, Function, Opcode, Type, Value};

use super::Combiner;

/// How many insertions and shuffles are searched for an element.
const MAX_STEPS: usize = 64;

/// Where an element of a vector comes from.
#[derive(Clone, Copy)]
pub(in crate::simplify) enum Element {
    Scalar(Value),
    /// That of another vector at this index.
    Of(Value, u64),
    Poison,
}

pub(in crate::simplify) fn find_element(function: &Function, mut vector: Value, mut index: u64) -> Element {
    for _ in 0..MAX_STEPS {
        match (function.opcode(vector), function.operands(vector)) {
            _ if index >= function.ty(vector).element_count().into() => break,
            (Opcode::InsertElement, &[rest, element, at]) => match function.int_value(at) {
                Some(at) if at == index => return Element::Scalar(element),
                Some(_) => vector = rest,
                None => break,
            },
            (Opcode::ShuffleVector, &[first, second]) => {
                let (chosen, count) = (function.indices(vector)[index as usize], function.ty(first).element_count());
                (vector, index) =
                    if chosen < count { (first, chosen.into()) } else { (second, (chosen - count).into()) };
            }
            _ => break,
        }
    }
    if index < function.ty(vector).element_count().into() { Element::Of(vector, index) } else { Element::Poison }
}

impl Combiner<'_> {
    pub(super) fn element_extraction(&mut self, extraction: Value) -> Option<Value> {
        let ((original, position), ty) = (self.pair(extraction), self.function.ty(extraction));
        match find_element(self.function, original, self.function.int_value(position)?) {
            Element::Scalar(element) => Some(element),
            Element::Poison => Some(self.function.const_poison(ty)),
            Element::Of(vector, index) if self.function.is_constant(vector) => {
                self.function.const_member(&self.context.module.types, vector, index)
            }
            // One type of index lets equal extractions meet.
            Element::Of(vector, _) if vector == original && self.function.ty(position) == Type::I32 => None,
            Element::Of(vector, index) => {
                let position = self.int(Type::I32, index);
                Some(self.build(Opcode::ExtractElement, ty, &[vector, position], Flags::empty()))
            }
        }
    }

    pub(super) fn element_insertion(&mut self, insertion: Value) -> Option<Value> {
        let &[vector, element, position] = self.function.operands(insertion) else { return None };
        let (ty, index) = (self.function.ty(insertion), self.function.int_value(position)?);
        let count = u64::from(ty.element_count());
        if self.function.is_undefined(element) {
            return Some(vector);
        }
        if self.function.is_constant(vector) && self.function.is_constant(element) && count <= MAX_STEPS as u64 {
            let types = &self.context.module.types;
            let member = |at| if at == index { Some(element) } else { self.function.const_member(types, vector, at) };
            let members: SmallVec<[Value; 16]> = (0..count).map(member).collect::<Option<_>>()?;
            return Some(self.function.const_aggregate(ty, &members));
        }
        self.reassembled_vector(insertion)
    }

    /// The vector whose elements a run of insertions puts back in order.
    fn reassembled_vector(&self, insertion: Value) -> Option<Value> {
        let (function, ty) = (&*self.function, self.function.ty(insertion));
        let (source, _) = self.match_constant(function.operand(insertion, 1), Opcode::ExtractElement)?;
        let mut vector = insertion;
        for index in (0..u64::from(ty.element_count())).rev() {
            let (Opcode::InsertElement, &[rest, element, at]) = (function.opcode(vector), function.operands(vector))
            else {
                return None;
            };
            if function.int_value(at)? != index
                || self.match_constant(element, Opcode::ExtractElement)? != (source, index)
            {
                return None;
            }
            vector = rest;
        }
        (function.ty(source) == ty).then_some(source)
    }

    /// A shuffle that changes nothing.
    pub(super) fn shuffle(&mut self, shuffle: Value) -> Option<Value> {
        let first = self.function.operand(shuffle, 0);
        let stays = |(position, &index): (u32, &u32)| index == position || index == Function::POISON_INDEX;
        (self.function.ty(first) == self.function.ty(shuffle) && (0..).zip(self.function.indices(shuffle)).all(stays))
            .then_some(first)
    }

    pub(super) fn member_extraction(&mut self, extraction: Value) -> Option<Value> {
        let path: SmallVec<[u32; 4]> = self.function.indices(extraction).into();
        let mut aggregate = self.function.operand(extraction, 0);
        for _ in 0..MAX_STEPS {
            if self.function.opcode(aggregate) != Opcode::InsertValue {
                let types = &self.context.module.types;
                return path
                    .iter()
                    .try_fold(aggregate, |outer, &index| self.function.const_member(types, outer, index.into()));
            }
            let inserted = self.function.indices(aggregate);
            if inserted.iter().zip(&path).all(|(left, right)| left == right) {
                return (inserted.len() == path.len()).then(|| self.function.operand(aggregate, 1));
            }
            aggregate = self.function.operand(aggregate, 0);
        }
        None
    }
}
