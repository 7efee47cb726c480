//! Structured control flow and lane arithmetic for the expansions. Each leaves the cursor where the code goes on.

use smallvec::SmallVec;
use wavelane_ir::{Cursor, IntPredicate, Intrinsic, Opcode, Type, Value};
use wavelane_isa::Target;

/// Runs one of two arms. Both give a value of one type, or neither does.
pub(super) fn if_else(
    cursor: &mut Cursor,
    condition: Value,
    mut arm: impl FnMut(&mut Cursor, bool) -> Option<Value>,
) -> Option<Value> {
    let [if_true, if_false, join] = [(); 3].map(|()| cursor.function.add_block());
    cursor.cond_br(condition, if_true, if_false);
    let [first, second] = [(if_true, true), (if_false, false)].map(|(block, truth)| {
        cursor.move_to_end(block);
        let result = arm(cursor, truth);
        cursor.br(join);
        result.map(|result| (cursor.block(), result))
    });
    cursor.move_to_end(join);
    Some(cursor.phi(cursor.function.ty(first?.1), &[first?, second?]))
}

/// Runs `body` where `condition` holds. Elsewhere its result, if it has one, is `otherwise` or undefined.
pub(super) fn if_then(
    cursor: &mut Cursor,
    condition: Value,
    otherwise: Option<Value>,
    body: impl FnOnce(&mut Cursor) -> Option<Value>,
) -> Option<Value> {
    let [head, arm, join] = [cursor.block(), cursor.function.add_block(), cursor.function.add_block()];
    cursor.cond_br(condition, arm, join);
    cursor.move_to_end(arm);
    let result = body(cursor);
    cursor.br(join);
    let last = cursor.block();
    cursor.move_to_end(join);
    let ty = cursor.function.ty(result?);
    let otherwise = otherwise.unwrap_or_else(|| cursor.function.const_undef(ty));
    Some(cursor.phi(ty, &[(head, otherwise), (last, result?)]))
}

/// Runs `body` at least once. It maps the state to the next, and says whether to go on. Returns the last state.
pub(super) fn repeat<const N: usize>(
    cursor: &mut Cursor,
    initial: [Value; N],
    body: impl FnOnce(&mut Cursor, [Value; N]) -> ([Value; N], Value),
) -> [Value; N] {
    let (before, header) = (cursor.block(), cursor.function.add_block());
    cursor.br(header);
    cursor.move_to_end(header);
    let phis = initial.map(|value| cursor.phi(cursor.function.ty(value), &[(before, value)]));
    let (next, goes_on) = body(cursor, phis);
    let (latch, exit) = (cursor.block(), cursor.function.add_block());
    cursor.cond_br(goes_on, header, exit);
    phis.into_iter().zip(next).for_each(|(phi, value)| cursor.function.add_phi_incoming(phi, latch, value));
    cursor.move_to_end(exit);
    next
}

/// Computes each element of the result of `instruction` from its type and the elements of the operands.
pub(super) fn for_each_element(
    cursor: &mut Cursor,
    instruction: Value,
    mut scalar: impl FnMut(&mut Cursor, Type, &[Value]) -> Value,
) -> Value {
    let ty = cursor.function.ty(instruction);
    let operands: SmallVec<[Value; 2]> = cursor.function.operands(instruction).into();
    if !ty.is_vector() {
        return scalar(cursor, ty, &operands);
    }
    let empty = cursor.function.const_poison(ty);
    (0..ty.element_count()).fold(empty, |vector, index| {
        let elements: SmallVec<[Value; 2]> =
            operands.iter().map(|&operand| cursor.extract_element(operand, index)).collect();
        let element = scalar(cursor, ty.element(), &elements);
        cursor.insert_element(vector, element, index)
    })
}

pub(super) fn compare_with(cursor: &mut Cursor, predicate: IntPredicate, left: Value, constant: u64) -> Value {
    let right = cursor.int(cursor.function.ty(left), constant);
    cursor.icmp(predicate, left, right)
}

/// An intrinsic whose result has the type of its first argument.
pub(super) fn call(cursor: &mut Cursor, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
    cursor.intrinsic(intrinsic, cursor.function.ty(arguments[0]), arguments)
}

pub(super) fn ballot(cursor: &mut Cursor, target: Target, condition: Value) -> Value {
    cursor.intrinsic(Intrinsic::Ballot, Type::int(target.wave_size()), &[condition])
}

pub(super) fn active_lanes(cursor: &mut Cursor, target: Target) -> Value {
    let all = cursor.function.const_bool(true);
    ballot(cursor, target, all)
}

/// How many lanes of the wave-sized `mask` are below this one.
pub(super) fn lanes_below(cursor: &mut Cursor, mask: Value) -> Value {
    let (low, zero) = (cursor.cast(Opcode::Trunc, mask, Type::I32), cursor.int(Type::I32, 0));
    let count = call(cursor, Intrinsic::MbcntLo, &[low, zero]);
    if cursor.function.ty(mask) == Type::I32 {
        return count;
    }
    let high = cursor.binary_immediate(Opcode::LShr, mask, 32);
    let high = cursor.cast(Opcode::Trunc, high, Type::I32);
    call(cursor, Intrinsic::MbcntHi, &[high, count])
}

/// The number of the lowest set bit of `mask`, which is not zero.
pub(super) fn lowest_lane(cursor: &mut Cursor, mask: Value) -> Value {
    let zero_is_poison = cursor.function.const_bool(true);
    let lane = call(cursor, Intrinsic::Cttz, &[mask, zero_is_poison]);
    cursor.cast(Opcode::Trunc, lane, Type::I32)
}

/// A uniform loop over the active lanes from the lowest. `body` gets the lane's number and maps two values of state.
pub(super) fn for_each_lane(
    cursor: &mut Cursor,
    target: Target,
    [first, second]: [Value; 2],
    body: impl FnOnce(&mut Cursor, Value, [Value; 2]) -> [Value; 2],
) -> [Value; 2] {
    let active = active_lanes(cursor, target);
    let [_, first, second] = repeat(cursor, [active, first, second], |cursor, [remaining, first, second]| {
        let lane = lowest_lane(cursor, remaining);
        let [first, second] = body(cursor, lane, [first, second]);
        let lower = cursor.binary_immediate(Opcode::Add, remaining, u64::MAX);
        let remaining = cursor.binary(Opcode::And, remaining, lower);
        ([remaining, first, second], compare_with(cursor, IntPredicate::Ne, remaining, 0))
    });
    [first, second]
}
