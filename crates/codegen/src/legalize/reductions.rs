//! The wave reductions that are not one sequence of DPP steps: the iterative strategy, and those over groups of lanes.

use wavelane_ir::{AtomicOp, Cursor, Function, IntPredicate, Intrinsic, Opcode, ReduceOp, Type, Value};
use wavelane_isa::Target;

use super::Facts;
use super::atomics::apply;
use super::control::{active_lanes, ballot, call, compare_with, for_each_lane, lanes_below, lowest_lane, repeat};
use crate::simplify::reinterpret;

/// The strategy operand that asks for a loop over the lanes.
const ITERATIVE: u64 = 1;
/// The DPP controls that exchange neighbouring lanes, pairs, quads and halves of a row.
const EXCHANGES: [u64; 4] = [0xb1, 0x4e, 0x141, 0x140];

pub(super) fn applies(facts: &Facts, function: &Function, reduction: Value) -> bool {
    match *function.operands(reduction) {
        [value, strategy] => function.int_value(strategy) == Some(ITERATIVE) && facts.is_divergent_at(reduction, value),
        _ => true,
    }
}

/// A reduction over all active lanes, by the default strategy.
pub(super) fn whole_wave(cursor: &mut Cursor, reduction: Intrinsic, value: Value) -> Value {
    let strategy = cursor.int(Type::I32, 0);
    call(cursor, reduction, &[value, strategy])
}

/// The operand that leaves the other unchanged.
pub(super) fn identity(function: &mut Function, operation: AtomicOp, ty: Type) -> Value {
    let sign = 1 << (ty.element_bits().min(64) - 1);
    match operation {
        AtomicOp::And | AtomicOp::UMin => function.const_signed(ty, -1),
        AtomicOp::SMin => function.const_int(ty, sign - 1),
        AtomicOp::SMax => function.const_int(ty, sign),
        AtomicOp::FAdd => function.const_float(ty, sign),
        // A quiet NaN in every format.
        AtomicOp::FMin | AtomicOp::FMax => function.const_float(ty, sign - 1),
        _ => function.const_zero(ty),
    }
}

pub(super) fn expand(facts: &Facts, cursor: &mut Cursor, reduction: Value) -> Option<Value> {
    let (target, intrinsic) = (facts.context.target, cursor.function.intrinsic(reduction)?);
    let operands = cursor.function.operands(reduction);
    let (value, is_iterative) = (operands[0], cursor.function.int_value(*operands.last()?) == Some(ITERATIVE));
    let mask = Some(operands[1]).filter(|&mask| operands.len() == 3 && facts.is_divergent_at(reduction, mask));
    let group_size = mask.map_or(Some(target.wave_size()), |mask| aligned_group_size(cursor.function, mask));
    let mask = mask.filter(|_| group_size.is_none_or(|size| size < target.wave_size()));
    if mask.is_none() && !is_iterative {
        return Some(whole_wave(cursor, intrinsic, value));
    }
    let combine = match intrinsic.reduction()? {
        ReduceOp::Add | ReduceOp::Sub => AtomicOp::Add,
        ReduceOp::FAdd | ReduceOp::FSub => AtomicOp::FAdd,
        ReduceOp::SMin => AtomicOp::SMin,
        ReduceOp::UMin => AtomicOp::UMin,
        ReduceOp::SMax => AtomicOp::SMax,
        ReduceOp::UMax => AtomicOp::UMax,
        ReduceOp::And => AtomicOp::And,
        ReduceOp::Or => AtomicOp::Or,
        ReduceOp::Xor => AtomicOp::Xor,
        ReduceOp::FMin => AtomicOp::FMin,
        ReduceOp::FMax => AtomicOp::FMax,
    };
    let mask = mask.map(|mask| cursor.resize(Opcode::ZExt, mask, Type::int(target.wave_size())));
    let is_dwords = matches!(cursor.function.ty(value).bits(), 32 | 64) && !is_iterative;
    let result = match (mask, group_size) {
        (Some(_), Some(size @ ..=16)) if is_dwords => butterfly(cursor, combine, value, size),
        (Some(mask), _) if is_dwords && !(target.is_wave64() && target.permutes_within_half_waves()) => {
            jump_pointers(cursor, target, combine, value, mask)
        }
        _ => lane_by_lane(cursor, target, combine, value, mask),
    };
    let zero = cursor.function.const_zero(cursor.function.ty(value));
    Some(match intrinsic {
        Intrinsic::WaveReduceSub => cursor.binary(Opcode::Sub, zero, result),
        Intrinsic::WaveReduceFSub => cursor.binary(Opcode::FSub, zero, result),
        _ => result,
    })
}

/// Recognizes `(2^n - 1) << (x & -n)`. A lane is in its own group, so that is the aligned run of `n` lanes around it.
fn aligned_group_size(function: &Function, mask: Value) -> Option<u32> {
    let unextended = |value| if function.opcode(value) == Opcode::ZExt { function.operand(value, 0) } else { value };
    let with_constant = |value| Some((function.opcode(value), function.int_value(*function.operands(value).get(1)?)?));
    let mask = unextended(mask);
    let (Opcode::Shl, &[ones, shift]) = (function.opcode(mask), function.operands(mask)) else { return None };
    let ones = function.int_value(ones)?;
    let size = ones.trailing_ones();
    let low_zeros = match with_constant(unextended(shift))? {
        (Opcode::And | Opcode::Mul, constant) => constant.trailing_zeros().into(),
        (Opcode::Shl, constant) => constant,
        _ => return None,
    };
    (size == ones.count_ones() && size.is_power_of_two() && low_zeros >= size.ilog2().into()).then_some(size)
}

fn lane_by_lane(cursor: &mut Cursor, target: Target, combine: AtomicOp, value: Value, mask: Option<Value>) -> Value {
    let nothing = identity(cursor.function, combine, cursor.function.ty(value));
    let [total, _] = for_each_lane(cursor, target, [nothing; 2], |cursor, lane, [total, _]| {
        let contribution = call(cursor, Intrinsic::ReadLane, &[value, lane]);
        let combined = apply(cursor, combine, total, contribution);
        let Some(mask) = mask else { return [combined, nothing] };
        let lane = cursor.cast(Opcode::ZExt, lane, cursor.function.ty(mask));
        let shifted = cursor.binary(Opcode::LShr, mask, lane);
        let is_member = cursor.cast(Opcode::Trunc, shifted, Type::I1);
        [cursor.select(is_member, combined, total), nothing]
    });
    total
}

/// Inactive lanes pass partial results on, so this runs in the whole wave.
fn butterfly(cursor: &mut Cursor, combine: AtomicOp, value: Value, group_size: u32) -> Value {
    let nothing = identity(cursor.function, combine, cursor.function.ty(value));
    let (all_rows, bounded) = (cursor.int(Type::I32, 0xf), cursor.function.const_bool(true));
    let unused = cursor.function.const_poison(Type::I32);
    let mut total = call(cursor, Intrinsic::SetInactive, &[value, nothing]);
    for &control in &EXCHANGES[..group_size.ilog2() as usize] {
        let control = cursor.int(Type::I32, control);
        let other = map_dwords(cursor, total, |cursor, dword| {
            call(cursor, Intrinsic::UpdateDpp, &[unused, dword, control, all_rows, all_rows, bounded])
        });
        total = apply(cursor, combine, total, other);
    }
    call(cursor, Intrinsic::StrictWwm, &[total])
}

/// Each lane starts by pointing to the next of its group, and doubles the run that it has summed until that reaches
/// the group's end. A finished lane points to itself, and stays active so that others can read it.
fn jump_pointers(cursor: &mut Cursor, target: Target, combine: AtomicOp, value: Value, mask: Value) -> Value {
    let mask_type = cursor.function.ty(mask);
    let (active, every_lane) = (active_lanes(cursor, target), cursor.function.const_signed(mask_type, -1));
    let (group, lane) = (cursor.binary(Opcode::And, mask, active), lanes_below(cursor, every_lane));
    let (all_but_lowest, shift) =
        (cursor.function.const_signed(mask_type, -2), cursor.cast(Opcode::ZExt, lane, mask_type));
    let higher = cursor.binary(Opcode::Shl, all_but_lowest, shift);
    let rest = cursor.binary(Opcode::And, group, higher);
    let (has_next, next) = (compare_with(cursor, IntPredicate::Ne, rest, 0), lowest_lane(cursor, rest));
    let next = cursor.select(has_next, next, lane);
    let [own, next] = [lane, next].map(|lane| cursor.binary_immediate(Opcode::Shl, lane, 2));
    let [total, _] = repeat(cursor, [value, next], |cursor, [total, next]| {
        let (other, beyond) = (fetch(cursor, next, total), fetch(cursor, next, next));
        let (has_next, combined) = (cursor.icmp(IntPredicate::Ne, next, own), apply(cursor, combine, total, other));
        let has_more = cursor.icmp(IntPredicate::Ne, beyond, next);
        let state = [cursor.select(has_next, combined, total), cursor.select(has_more, beyond, own)];
        let unfinished = ballot(cursor, target, has_more);
        (state, compare_with(cursor, IntPredicate::Ne, unfinished, 0))
    });
    let leader = lowest_lane(cursor, group);
    let leader = cursor.binary_immediate(Opcode::Shl, leader, 2);
    fetch(cursor, leader, total)
}

/// The `value` of the lane whose number is a quarter of `address`.
fn fetch(cursor: &mut Cursor, address: Value, value: Value) -> Value {
    map_dwords(cursor, value, |cursor, dword| call(cursor, Intrinsic::DsBpermute, &[address, dword]))
}

fn map_dwords(cursor: &mut Cursor, value: Value, mut map: impl FnMut(&mut Cursor, Value) -> Value) -> Value {
    let ty = cursor.function.ty(value);
    let mapped = if ty.bits() == 32 {
        let dword = reinterpret(cursor, value, Type::I32);
        map(cursor, dword)
    } else {
        let dwords = reinterpret(cursor, value, Type::vector(Type::I32, 2));
        (0..2).fold(dwords, |result, index| {
            let dword = cursor.extract_element(dwords, index);
            let dword = map(cursor, dword);
            cursor.insert_element(result, dword, index)
        })
    };
    reinterpret(cursor, mapped, ty)
}
