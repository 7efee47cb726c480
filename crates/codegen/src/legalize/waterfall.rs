//! Loops around instructions that need an operand in scalar registers when the lanes disagree about it.
//!
//! Each iteration serves the lanes that agree with the first one left. The instruction stays inside the cycle, where
//! the value read from that lane is uniform.

use smallvec::SmallVec;
use wavelane_ir::{AddressSpace, Cursor, Flags, Function, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Facts;
use super::control::{call, if_then, repeat};
use crate::simplify::reinterpret;

const FAT_POINTER: Type = Type::pointer(AddressSpace::BUFFER_FAT_POINTER);
/// How many additions to a fat pointer are looked through.
const MAX_OFFSETS: usize = 16;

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
        Opcode::Intrinsic(LoadToLds) if function.ty(function.operand(instruction, 0)) == FAT_POINTER => &[0],
        Opcode::Load | Opcode::AtomicRmw(_) | Opcode::CmpXchg => &[0],
        Opcode::Store => &[1],
        _ => &[],
    };
    scalar
        .iter()
        .copied()
        .filter(|&index| has_divergent_scalar_part(facts, function, instruction, function.operand(instruction, index)))
        .collect()
}

/// The scalar part of a fat pointer is its descriptor, which adding an offset leaves alone.
fn has_divergent_scalar_part(facts: &Facts, function: &Function, instruction: Value, operand: Value) -> bool {
    let base = |&pointer: &Value| {
        (function.ty(pointer) == FAT_POINTER && function.opcode(pointer) == Opcode::PtrAdd)
            .then(|| function.operand(pointer, 0))
    };
    std::iter::successors(Some(operand), base).take(MAX_OFFSETS).all(|value| facts.is_divergent_at(instruction, value))
}

#[inline]
pub(super) fn applies_to_access(facts: &Facts, function: &Function, access: Value) -> bool {
    function.pointer_operand(access).is_some_and(|pointer| function.ty(pointer) == FAT_POINTER)
        && applies(facts, function, access)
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
            cursor.function.operands_mut(copy)[position] = take_first(cursor, own, &mut agreements);
        }
        let agrees = agreements[1..].iter().fold(agreements[0], |all, &part| cursor.binary(Opcode::And, all, part));
        let has_result = cursor.function.ty(copy) != Type::VOID;
        result = if_then(cursor, agrees, None, |cursor| Some(cursor.place(copy)).filter(|_| has_result));
        ([], cursor.not(agrees))
    });
    result
}

/// `own` with its scalar part taken from the first lane. Adds the tests for whether that changed nothing.
fn take_first(cursor: &mut Cursor, own: Value, agreements: &mut SmallVec<[Value; 4]>) -> Value {
    if cursor.function.ty(own) != FAT_POINTER {
        let first = call(cursor, Intrinsic::ReadFirstLane, &[own]);
        compare_parts(cursor, own, first, agreements);
        return first;
    }
    let bits = cursor.cast(Opcode::PtrToInt, own, Type::int(FAT_POINTER.bits()));
    let (offset, descriptor) =
        (cursor.cast(Opcode::Trunc, bits, Type::I32), cursor.binary_immediate(Opcode::LShr, bits, 32));
    let descriptor = cursor.cast(Opcode::Trunc, descriptor, Type::I128);
    let descriptor = take_first(cursor, descriptor, agreements);
    let resource = cursor.cast(Opcode::IntToPtr, descriptor, Type::BUFFER_RESOURCE);
    let start = cursor.cast(Opcode::AddrSpaceCast, resource, FAT_POINTER);
    cursor.ptr_add(start, offset, Flags::empty())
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
