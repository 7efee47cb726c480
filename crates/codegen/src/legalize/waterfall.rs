//! Loops around instructions that need an operand in scalar registers when the lanes disagree about it.
//!
//! Each iteration serves the lanes that agree with the first one left. The instruction stays inside the cycle, where
//! the value read from that lane is uniform.

use smallvec::SmallVec;
use wavelane_ir::{Cursor, Function, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Facts;
use super::control::{call, if_then, repeat};
use crate::simplify::reinterpret;

/// The positions of the operands that must be uniform but are not.
fn divergent_operands(facts: &Facts, function: &Function, instruction: Value) -> SmallVec<[usize; 3]> {
    use Intrinsic::*;
    let count = function.operands(instruction).len();
    let scalar: &[usize] = match function.opcode(instruction) {
        Opcode::CallIndirect => &[count - 1],
        Opcode::Intrinsic(SBufferLoad) => &[0],
        Opcode::Intrinsic(BufferLoad | BufferAtomicLoad | BufferLoadFormat) => &[0, count - 2],
        Opcode::Intrinsic(BufferStore | BufferStoreFormat | BufferAtomic) => &[1, count - 2],
        Opcode::Intrinsic(BufferAtomicCmpSwap) => &[2, count - 2],
        Opcode::Intrinsic(BufferLoadLds | TBufferLoad) => &[0, count - 3],
        Opcode::Intrinsic(TBufferStore) => &[1, count - 3],
        _ => &[],
    };
    scalar
        .iter()
        .copied()
        .filter(|&index| facts.is_divergent_at(instruction, function.operand(instruction, index)))
        .collect()
}

pub(super) fn applies(facts: &Facts, function: &Function, instruction: Value) -> bool {
    !divergent_operands(facts, function, instruction).is_empty()
}

pub(super) fn expand(facts: &Facts, cursor: &mut Cursor, instruction: Value) -> Option<Value> {
    let positions = divergent_operands(facts, cursor.function, instruction);
    let copy = cursor.function.duplicate(instruction);
    let mut result = None;
    repeat(cursor, [], |cursor, []| {
        let mut agreements = SmallVec::<[Value; 4]>::new();
        for position in positions {
            let own = cursor.function.operand(copy, position);
            let first = call(cursor, Intrinsic::ReadFirstLane, &[own]);
            cursor.function.operands_mut(copy)[position] = first;
            compare_parts(cursor, own, first, &mut agreements);
        }
        let agrees = agreements[1..].iter().fold(agreements[0], |all, &part| cursor.binary(Opcode::And, all, part));
        let has_result = cursor.function.ty(copy) != Type::VOID;
        result = if_then(cursor, agrees, None, |cursor| Some(cursor.place(copy)).filter(|_| has_result));
        ([], cursor.not(agrees))
    });
    result
}

/// Compares 64 bits at a time.
fn compare_parts(cursor: &mut Cursor, left: Value, right: Value, results: &mut SmallVec<[Value; 4]>) {
    let count = cursor.function.ty(left).bits() / 64;
    if count < 2 {
        return results.push(cursor.icmp(IntPredicate::Eq, left, right));
    }
    let vectors = [left, right].map(|value| reinterpret(cursor, value, Type::vector(Type::I64, count)));
    for index in 0..count {
        let [left, right] = vectors.map(|vector| cursor.extract_element(vector, index));
        results.push(cursor.icmp(IntPredicate::Eq, left, right));
    }
}
