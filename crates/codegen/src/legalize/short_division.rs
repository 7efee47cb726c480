//! Lets a 64-bit division take the far shorter 32-bit sequence when its operands turn out to fit.

use rustc_hash::FxHashMap;
use wavelane_ir::{Cursor, EntityRef, Function, IntPredicate, Opcode, Type, Value};

use super::control::{compare_with, if_else, if_then};
use super::wide::{magnitude, negate_if};
use crate::simplify::expand_each;

/// Whether the instruction divides by a 64-bit variable.
pub(crate) fn is_long_division(function: &Function, instruction: Value) -> bool {
    matches!(function.opcode(instruction), Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem)
        && function.ty(instruction) == Type::I64
        && !function.is_constant(function.operand(instruction, 1))
}

/// The quotient and the remainder of one pair of operands in a block share one division.
pub(crate) fn bypass_long_divisions(function: &mut Function) {
    let homes = function.defining_blocks();
    let mut quotients = FxHashMap::default();
    expand_each(function, |cursor, instruction| {
        if !is_long_division(cursor.function, instruction) {
            return None;
        }
        let opcode = cursor.function.opcode(instruction);
        let division = if matches!(opcode, Opcode::SDiv | Opcode::SRem) { Opcode::SDiv } else { Opcode::UDiv };
        let operands = [0, 1].map(|index| cursor.function.operand(instruction, index));
        let key = (homes[instruction.index()], division, operands);
        let quotient = (*quotients.entry(key).or_insert_with(|| divide(cursor, division, operands)))?;
        if opcode == division {
            return Some(Some(quotient));
        }
        let multiple = cursor.binary(Opcode::Mul, quotient, operands[1]);
        Some(Some(cursor.binary(Opcode::Sub, operands[0], multiple)))
    });
}

/// Whether the magnitude of `operand` is known to fit in 32 bits.
fn is_short(function: &Function, division: Opcode, operand: Value) -> bool {
    let constant = || function.operands(operand).last().and_then(|&last| function.int_value(last));
    match function.opcode(operand) {
        Opcode::SExt if division == Opcode::UDiv => false,
        Opcode::ZExt | Opcode::SExt => function.ty(function.operand(operand, 0)).bits() <= 32,
        Opcode::And => constant().is_some_and(|mask| mask <= u32::MAX.into()),
        Opcode::LShr => constant().is_some_and(|shift| shift >= 32),
        _ => function.int_value(operand).is_some_and(|number| number <= u32::MAX.into()),
    }
}

fn divide(cursor: &mut Cursor, division: Opcode, operands: [Value; 2]) -> Option<Value> {
    if !is_short(cursor.function, division, operands[0]) {
        let both = cursor.binary(Opcode::Or, operands[0], operands[1]);
        let fits = fits_in_dword(cursor, both);
        return if_else(cursor, fits, |cursor, fits| {
            Some(if fits { divide_short(cursor, operands) } else { cursor.binary(division, operands[0], operands[1]) })
        });
    }
    let [(dividend, is_negative), (divisor, flips)] = operands.map(|operand| match cursor.function.opcode(operand) {
        opcode if division == Opcode::UDiv || opcode == Opcode::ZExt => (operand, cursor.function.const_bool(false)),
        _ => magnitude(cursor, operand),
    });
    let quotient = if is_short(cursor.function, division, operands[1]) {
        divide_short(cursor, [dividend, divisor])
    } else {
        let (fits, zero) = (fits_in_dword(cursor, divisor), cursor.int(Type::I64, 0));
        if_then(cursor, fits, Some(zero), |cursor| Some(divide_short(cursor, [dividend, divisor])))?
    };
    if division == Opcode::UDiv {
        return Some(quotient);
    }
    let is_negative = cursor.binary(Opcode::Xor, is_negative, flips);
    Some(negate_if(cursor, is_negative, quotient))
}

fn fits_in_dword(cursor: &mut Cursor, value: Value) -> Value {
    let high = cursor.binary_immediate(Opcode::LShr, value, 32);
    let high = cursor.cast(Opcode::Trunc, high, Type::I32);
    compare_with(cursor, IntPredicate::Eq, high, 0)
}

fn divide_short(cursor: &mut Cursor, operands: [Value; 2]) -> Value {
    let [dividend, divisor] = operands.map(|operand| cursor.cast(Opcode::Trunc, operand, Type::I32));
    let quotient = cursor.binary(Opcode::UDiv, dividend, divisor);
    cursor.cast(Opcode::ZExt, quotient, Type::I64)
}
