//! The table of computations seen so far, in which common subexpressions meet.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use wavelane_ir::{Function, Opcode, Payload, Value};

use crate::analysis::aliasing::reads_unchanged_memory;

/// An empty slot has the hash 0.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    value: Value,
}

const EMPTY: Slot = Slot { hash: 0, value: Value(0) };

/// An open-addressed set of instructions. Its keys are the instructions themselves, so it stays small.
pub(super) struct Expressions {
    slots: Vec<Slot>,
    count: usize,
}

impl Expressions {
    pub fn new(expected: usize) -> Self {
        Self { slots: vec![EMPTY; (expected + 8).next_power_of_two()], count: 0 }
    }

    /// Returns an available instruction equal to `instruction`, or else records that one for later.
    #[inline]
    pub fn find_or_insert(
        &mut self,
        function: &Function,
        instruction: Value,
        is_available: impl Fn(Value) -> bool,
    ) -> Option<Value> {
        let hash = hash_of(function, instruction);
        let index = self.probe(hash, |known| are_equal(function, known, instruction));
        let known = self.slots[index];
        if known.hash != 0 && is_available(known.value) {
            return Some(known.value);
        }
        self.slots[index] = Slot { hash, value: instruction };
        self.count += usize::from(known.hash == 0);
        if 4 * self.count > 3 * self.slots.len() {
            self.grow();
        }
        None
    }

    /// The slot of the value that `matches`, or the empty one where it belongs.
    #[inline]
    fn probe(&self, hash: u32, matches: impl Fn(Value) -> bool) -> usize {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        while self.slots[index].hash != 0 && !(self.slots[index].hash == hash && matches(self.slots[index].value)) {
            index = (index + 1) & mask;
        }
        index
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![EMPTY; 2 * self.slots.len()];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.hash != 0) {
            let index = self.probe(slot.hash, |_| false);
            self.slots[index] = slot;
        }
    }
}

#[inline]
pub(super) fn depends_only_on_operands(function: &Function, instruction: Value) -> bool {
    match function.opcode(instruction) {
        Opcode::Load => reads_unchanged_memory(function, instruction),
        _ => is_pure(function, instruction),
    }
}

/// Whether the instruction is a function of its operands that cannot fault. Division by zero does not trap here.
#[inline]
pub(in crate::simplify) fn is_pure(function: &Function, instruction: Value) -> bool {
    match function.opcode(instruction) {
        Opcode::Intrinsic(intrinsic) => intrinsic.is_pure(),
        Opcode::Phi | Opcode::Alloca | Opcode::Load => false,
        _ => !function.has_side_effects(instruction),
    }
}

#[inline]
fn hash_of(function: &Function, instruction: Value) -> u32 {
    let mut hasher = FxHasher::default();
    let data = &function[instruction];
    (data.opcode, data.ty).hash(&mut hasher);
    function.operands(instruction).iter().for_each(|operand| hasher.write_u32(operand.0));
    function.indices(instruction).iter().for_each(|&index| hasher.write_u32(index));
    hasher.finish() as u32 | 1 << 31
}

fn are_equal(function: &Function, left: Value, right: Value) -> bool {
    let same_payload = match function.payload(left) {
        Payload::Words { .. } => function.indices(left) == function.indices(right),
        Payload::Memory(_) => true,
        payload => payload == function.payload(right),
    };
    (function.opcode(left), function.ty(left)) == (function.opcode(right), function.ty(right))
        && function.operands(left) == function.operands(right)
        && same_payload
}
