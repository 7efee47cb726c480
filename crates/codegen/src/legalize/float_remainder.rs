//! The exact `frem`: long division of the significands, several bits at a time.

use wavelane_ir::{Cursor, Flags, FloatPredicate, Function, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Facts;
use super::control::{call, compare_with, for_each_element, repeat};

/// With `afn`, selection uses one division instead.
pub(super) fn applies(function: &Function, remainder: Value) -> bool {
    !function.flags(remainder).contains(Flags::AFN)
}

pub(super) fn expand(_: &Facts, cursor: &mut Cursor, remainder: Value) -> Option<Value> {
    Some(for_each_element(cursor, remainder, |cursor, ty, operands| {
        let wide = if ty == Type::F64 { ty } else { Type::F32 };
        let [dividend, divisor] = [0, 1].map(|index| cursor.cast(Opcode::FpExt, operands[index], wide));
        let result = with_special_cases(cursor, dividend, divisor);
        cursor.cast(Opcode::FpTrunc, result, ty)
    }))
}

fn with_special_cases(cursor: &mut Cursor, dividend: Value, divisor: Value) -> Value {
    let ty = cursor.function.ty(dividend);
    let [size, divisor] = [dividend, divisor].map(|value| call(cursor, Intrinsic::Fabs, &[value]));
    let rest = reduce(cursor, size, divisor);
    let is_smaller = cursor.fcmp(FloatPredicate::Olt, size, divisor);
    let rest = cursor.select(is_smaller, size, rest);
    let result = call(cursor, Intrinsic::CopySign, &[rest, dividend]);
    let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|number| {
        cursor
            .function
            .const_float(ty, if ty == Type::F64 { number.to_bits() } else { (number as f32).to_bits().into() })
    });
    let (is_finite, can_divide) =
        (cursor.fcmp(FloatPredicate::Olt, size, infinity), cursor.fcmp(FloatPredicate::Ogt, divisor, zero));
    let is_defined = cursor.binary(Opcode::And, is_finite, can_divide);
    cursor.select(is_defined, result, nan)
}

/// The remainder of two positive numbers, of which the dividend is not the smaller.
///
/// Each quotient is short enough for the hardware's reciprocal to get it right within one. What is left is then a
/// multiple of the divisor's last digit and smaller than the divisor, so the `fma` is exact.
fn reduce(cursor: &mut Cursor, dividend: Value, divisor: Value) -> Value {
    let ty = cursor.function.ty(dividend);
    let (bits_per_step, zero) =
        (cursor.int(Type::I32, if ty == Type::F64 { 20 } else { 16 }), cursor.int(Type::I32, 0));
    let [(rest, high), (divisor, low)] = [dividend, divisor].map(|value| {
        (call(cursor, Intrinsic::FrexpMant, &[value]), cursor.intrinsic(Intrinsic::FrexpExp, Type::I32, &[value]))
    });
    let distance = cursor.binary(Opcode::Sub, high, low);
    let distance = call(cursor, Intrinsic::SMax, &[distance, zero]);
    let (reciprocal, negated) = (call(cursor, Intrinsic::Rcp, &[divisor]), cursor.unary(Opcode::FNeg, divisor));
    let [rest, _] = repeat(cursor, [rest, distance], |cursor, [rest, distance]| {
        let step = call(cursor, Intrinsic::UMin, &[distance, bits_per_step]);
        let scaled = call(cursor, Intrinsic::Ldexp, &[rest, step]);
        let quotient = cursor.binary(Opcode::FMul, scaled, reciprocal);
        let quotient = call(cursor, Intrinsic::Rint, &[quotient]);
        let rest = call(cursor, Intrinsic::Fma, &[quotient, negated, scaled]);
        let zero = cursor.function.const_zero(ty);
        let (is_negative, restored) =
            (cursor.fcmp(FloatPredicate::Olt, rest, zero), cursor.binary(Opcode::FAdd, rest, divisor));
        let distance = cursor.binary(Opcode::Sub, distance, step);
        ([cursor.select(is_negative, restored, rest), distance], compare_with(cursor, IntPredicate::Ne, distance, 0))
    });
    call(cursor, Intrinsic::Ldexp, &[rest, low])
}
