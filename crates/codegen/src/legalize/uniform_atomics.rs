//! Merges the lanes' atomic operations on one address into one for the wave, as if they had run in lane order.

use wavelane_ir::{AddressSpace, AtomicOp, Cursor, Function, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Facts;
use super::atomics::{apply, describe, emit_atomic};
use super::control::{active_lanes, call, compare_with, for_each_lane, if_then, lanes_below};
use super::reductions::{identity, whole_wave};

/// The operation that combines the lanes' operands, and the reduction that does so.
fn combination(operation: AtomicOp) -> Option<(AtomicOp, Intrinsic)> {
    Some(match operation {
        AtomicOp::Add | AtomicOp::Sub => (AtomicOp::Add, Intrinsic::WaveReduceAdd),
        AtomicOp::FAdd | AtomicOp::FSub => (AtomicOp::FAdd, Intrinsic::WaveReduceFAdd),
        AtomicOp::And => (operation, Intrinsic::WaveReduceAnd),
        AtomicOp::Or => (operation, Intrinsic::WaveReduceOr),
        AtomicOp::Xor => (operation, Intrinsic::WaveReduceXor),
        AtomicOp::SMin => (operation, Intrinsic::WaveReduceSMin),
        AtomicOp::SMax => (operation, Intrinsic::WaveReduceSMax),
        AtomicOp::UMin => (operation, Intrinsic::WaveReduceUMin),
        AtomicOp::UMax => (operation, Intrinsic::WaveReduceUMax),
        AtomicOp::FMin => (operation, Intrinsic::WaveReduceFMin),
        AtomicOp::FMax => (operation, Intrinsic::WaveReduceFMax),
        _ => return None,
    })
}

pub(super) fn applies(facts: &Facts, function: &Function, instruction: Value) -> bool {
    describe(function, instruction).is_some_and(|atomic| {
        combination(atomic.operation).is_some()
            && matches!(atomic.ty, Type::I32 | Type::I64 | Type::F32 | Type::F64)
            && matches!(atomic.space, AddressSpace::GLOBAL | AddressSpace::LOCAL)
            && !atomic.access.is_volatile()
            && !facts.is_divergent_at(instruction, function.operand(instruction, 0))
            && !seems_to_run_in_one_lane(facts, function, instruction)
    })
}

/// Whether the instruction's block is the arm of a test such as `lane == 0`.
fn seems_to_run_in_one_lane(facts: &Facts, function: &Function, instruction: Value) -> bool {
    let node = facts.uniformity.defined_at(instruction);
    let (Some(block), Some(above)) = (facts.layout.block(node), facts.layout.block(facts.layout.dominator(node)))
    else {
        return false;
    };
    let branch = function.terminator(above);
    let (&[condition], &[if_true, if_false]) = (function.operands(branch), function.targets(branch)) else {
        return false;
    };
    let arm = match function.opcode(condition) {
        Opcode::ICmp(IntPredicate::Eq) => if_true,
        Opcode::ICmp(IntPredicate::Ne) => if_false,
        _ => return false,
    };
    let is_lane = matches!(
        function.intrinsic(function.operand(condition, 0)),
        Some(Intrinsic::WorkitemIdX | Intrinsic::MbcntLo | Intrinsic::MbcntHi)
    );
    arm == block && is_lane && function.is_constant(function.operand(condition, 1))
}

pub(super) fn expand(facts: &Facts, cursor: &mut Cursor, instruction: Value) -> Option<Value> {
    let atomic = describe(cursor.function, instruction)?;
    let (combine, reduction) = combination(atomic.operation)?;
    let (pointer, operand) = (cursor.function.operand(instruction, 0), cursor.function.operand(instruction, 1));
    let (target, is_used) = (facts.context.target, facts.is_used(instruction));
    let active = active_lanes(cursor, target);
    let rank = lanes_below(cursor, active);
    let is_first = compare_with(cursor, IntPredicate::Eq, rank, 0);
    let nothing = identity(cursor.function, combine, atomic.ty);
    let is_uniform = !facts.is_divergent_at(instruction, operand);
    // What all lanes contribute, and what those below this one do.
    let (total, prefix) = if is_uniform {
        let count = call(cursor, Intrinsic::Ctpop, &[active]);
        let count = cursor.cast(Opcode::Trunc, count, Type::I32);
        let prefix = if is_used { repeated(cursor, combine, operand, rank) } else { nothing };
        let is_exact = matches!(combine, AtomicOp::Add | AtomicOp::Xor) || !is_used;
        (
            repeated(cursor, combine, operand, count),
            if is_exact { prefix } else { cursor.select(is_first, nothing, prefix) },
        )
    } else if is_used {
        let [total, prefix] = for_each_lane(cursor, target, [nothing; 2], |cursor, lane, [total, prefix]| {
            let contribution = call(cursor, Intrinsic::ReadLane, &[operand, lane]);
            [apply(cursor, combine, total, contribution), call(cursor, Intrinsic::WriteLane, &[total, lane, prefix])]
        });
        (total, prefix)
    } else {
        (whole_wave(cursor, reduction, operand), nothing)
    };
    let old = if_then(cursor, is_first, None, |cursor| {
        Some(emit_atomic(facts.context, cursor, atomic, pointer, total)).filter(|_| is_used)
    })?;
    let old = call(cursor, Intrinsic::ReadFirstLane, &[old]);
    let result = apply(cursor, atomic.operation, old, prefix);
    // No float leaves every other unchanged.
    Some(if atomic.ty.is_float() { cursor.select(is_first, old, result) } else { result })
}

/// `operand` combined with itself `count` times. Only an integer sum or parity is right for a count of zero.
fn repeated(cursor: &mut Cursor, combine: AtomicOp, operand: Value, count: Value) -> Value {
    let ty = cursor.function.ty(operand);
    let (opcode, factor) = match combine {
        AtomicOp::Add => (Opcode::Mul, cursor.cast(Opcode::ZExt, count, ty)),
        AtomicOp::FAdd => (Opcode::FMul, cursor.cast(Opcode::UiToFp, count, ty)),
        AtomicOp::Xor => {
            let parity = cursor.binary_immediate(Opcode::And, count, 1);
            (Opcode::Mul, cursor.cast(Opcode::ZExt, parity, ty))
        }
        _ => return operand,
    };
    if cursor.function.int_value(operand) == Some(1) { factor } else { cursor.binary(opcode, factor, operand) }
}
