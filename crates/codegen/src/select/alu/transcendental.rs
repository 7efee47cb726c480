//! Exponentials, logarithms, powers and trigonometry in `half` and `float`, from the hardware's base-2 instructions.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, LOG10_2};

use wavelane_ir::{Flags, FloatPredicate, Intrinsic, Value};
use wavelane_isa::Op;

use super::IntOp;
use super::float::{FRACTION, Float, Precision, ROUND_EVEN};

use crate::select::{Boolean, Selector};

/// A constant as the bits of two `float`s that add up to it.
struct Split {
    /// Each part uses its whole mantissa, for a fused multiply-add.
    fused: [u32; 2],
    /// The first part has 12 bits, so that its product with 12 others is exact.
    short: [u32; 2],
}

struct Exponential {
    /// The base's logarithm to base 2.
    factor: Split,
    /// The `float` results are zero below the first source and infinite above the second.
    limits: [u32; 2],
    /// Below this source the result is denormal.
    denormal_below: u32,
    /// What to add to such a source, and the factor that undoes it.
    shift: (f64, u32),
}

const NATURAL: Exponential = Exponential {
    factor: Split { fused: [0x3fb8_aa3b, 0x32a5_705f], short: [0x3fb8_a000, 0x39a3_b295] },
    limits: [0xc2ce_8ed0, 0x42b1_7218],
    denormal_below: 0xc2ae_ac50,
    shift: (64.0, 0x114b_4ea4),
};
const DECIMAL: Exponential = Exponential {
    factor: Split { fused: [0x4054_9a78, 0x3397_9a37], short: [0x4054_9000, 0x3a27_84bc] },
    limits: [0xc233_69f4, 0x421a_209b],
    denormal_below: 0xc217_b818,
    shift: (32.0, 0x0a4f_b11f),
};
const NATURAL_LOG_OF_2: Split = Split { fused: [0x3f31_7217, 0x3377_d1cf], short: [0x3f31_7000, 0x3805_fdf4] };
const DECIMAL_LOG_OF_2: Split = Split { fused: [0x3e9a_209a, 0x3284_fbcf], short: [0x3e9a_2000, 0x369a_84fb] };

const EXP2: [Op; 2] = [Op::v_exp_f16, Op::v_exp_f32];
const LOG2: [Op; 2] = [Op::v_log_f16, Op::v_log_f32];

impl Selector<'_> {
    pub(super) fn select_transcendental(&mut self, value: Value, intrinsic: Intrinsic) -> Option<()> {
        let (operands, flags) = (self.ir.operands(value), self.math_flags(value));
        self.map_floats(value, |selector, index| {
            let source = selector.float_element(operands[0], index);
            Some(match intrinsic {
                Intrinsic::Powi => return selector.integer_power(source, operands[1], flags),
                _ if source.precision == Precision::Double => return None,
                Intrinsic::Exp2 => selector.exp2(source),
                Intrinsic::Exp => selector.exponential(source, &NATURAL, flags),
                Intrinsic::Exp10 => selector.exponential(source, &DECIMAL, flags),
                Intrinsic::Log2 => selector.logarithm(source, None, flags),
                Intrinsic::Log => selector.logarithm(source, Some((LN_2, &NATURAL_LOG_OF_2)), flags),
                Intrinsic::Log10 => selector.logarithm(source, Some((LOG10_2, &DECIMAL_LOG_OF_2)), flags),
                Intrinsic::Pow => {
                    let exponent = selector.float_element(operands[1], index);
                    selector.power(source, exponent)
                }
                _ => {
                    let mut turns = selector.fmul(source, source.constant(0.5 * FRAC_1_PI));
                    if selector.target.has_narrow_trigonometry() {
                        turns = selector.apply(FRACTION, &[turns]);
                    }
                    let ops = if intrinsic == Intrinsic::Sin {
                        [Op::v_sin_f16, Op::v_sin_f32]
                    } else {
                        [Op::v_cos_f16, Op::v_cos_f32]
                    };
                    selector.apply_narrow(ops, turns)
                }
            })
        })
    }

    fn apply_narrow(&mut self, ops: [Op; 2], source: Float) -> Float {
        self.float_op(ops[source.precision as usize], &[source])
    }

    fn exp2(&mut self, source: Float) -> Float {
        if !self.may_be_denormal(source) {
            return self.apply_narrow(EXP2, source);
        }
        let small = self.is_below(source, -126.0);
        let offset = self.choose_float(small, source.constant(64.0), source.constant(0.0));
        let raised = self.fadd(source, offset);
        let power = self.apply_narrow(EXP2, raised);
        self.scale_if(small, power, -64)
    }

    /// `source` times a constant, as a rounded product and the rest.
    fn extended_product(&mut self, source: Float, constant: &Split) -> (Float, Float) {
        if self.target.has_fast_fma() {
            let [head, tail] = constant.fused.map(Float::single);
            let product = self.fmul(source, head);
            let error = self.fma(source, head, -product);
            return (product, self.fma(source, tail, error));
        }
        let [head, tail] = constant.short.map(Float::single);
        let bits = self.float_words(source)[0];
        let upper = Float::integer(self.int_with(IntOp::And, bits, 0xffff_f000));
        let lower = self.fadd(source, -upper);
        let [least, middle, most] =
            [(lower, tail), (lower, head), (upper, tail)].map(|(left, right)| self.fmul(left, right));
        let rest = self.fadd(middle, least);
        (self.fmul(upper, head), self.fadd(most, rest))
    }

    fn exponential(&mut self, source: Float, base: &Exponential, flags: Flags) -> Float {
        let is_natural = base.limits == NATURAL.limits;
        if source.precision == Precision::Half && !(flags.contains(Flags::AFN) && is_natural) {
            let wide = self.convert_float(source, Precision::Single);
            let exponent = self.fmul(wide, Float::single(base.factor.fused[0]));
            let power = self.apply_narrow(EXP2, exponent);
            return self.convert_float(power, Precision::Half);
        }
        if flags.contains(Flags::AFN) {
            return self.rough_exponential(source, base, is_natural);
        }
        let (product, rest) = self.extended_product(source, &base.factor);
        let whole = self.apply(ROUND_EVEN, &[product]);
        let fraction = self.fadd(product, -whole);
        let fraction = self.fadd(fraction, rest);
        let (power, exponent) = (self.apply_narrow(EXP2, fraction), self.float_to_dword(whole, true));
        let result = self.scale(power, exponent);
        let in_range = self.compare_floats(FloatPredicate::Uge, source, Float::single(base.limits[0]));
        let result = self.choose_float(in_range, result, source.constant(0.0));
        if flags.contains(Flags::NINF) {
            return result;
        }
        let in_range = self.compare_floats(FloatPredicate::Ule, source, Float::single(base.limits[1]));
        self.choose_float(in_range, result, source.constant(f64::INFINITY))
    }

    fn rough_exponential(&mut self, source: Float, base: &Exponential, is_natural: bool) -> Float {
        let raise = |selector: &mut Self, source: Float| {
            let mut power = |factor| {
                let exponent = selector.fmul(source, factor);
                selector.apply_narrow(EXP2, exponent)
            };
            if is_natural {
                return power(source.constant(LOG2_E));
            }
            let [head, tail] = base.factor.short.map(Float::single).map(power);
            selector.fmul(head, tail)
        };
        if !self.may_be_denormal(source) {
            return raise(self, source);
        }
        let small = self.compare_floats(FloatPredicate::Olt, source, Float::single(base.denormal_below));
        let shifted = self.fadd(source, source.constant(base.shift.0));
        let adjusted = self.choose_float(small, shifted, source);
        let power = raise(self, adjusted);
        let restored = self.fmul(power, Float::single(base.shift.1));
        self.choose_float(small, restored, power)
    }

    /// `factor` is the logarithm of 2 to the wanted base, unless that base is 2.
    fn logarithm(&mut self, source: Float, factor: Option<(f64, &Split)>, flags: Flags) -> Float {
        let small = self.may_be_denormal(source).then(|| self.is_below(source, f32::MIN_POSITIVE.into()));
        let scaled = small.map_or(source, |small| self.scale_if(small, source, 32));
        let binary = self.apply_narrow(LOG2, scaled);
        let excess = 32.0 * factor.map_or(1.0, |(factor, _)| factor);
        let offset = |selector: &mut Self, amount| {
            small.map(|small| selector.choose_float(small, source.constant(amount), source.constant(0.0)))
        };
        let result = match factor {
            None => binary,
            Some((factor, _)) if source.precision == Precision::Half || flags.contains(Flags::AFN) => {
                return match offset(self, -excess) {
                    Some(offset) => self.fma(binary, source.constant(factor), offset),
                    None => self.fmul(binary, source.constant(factor)),
                };
            }
            Some((_, split)) => {
                let (product, rest) = self.extended_product(binary, split);
                let result = self.fadd(product, rest);
                let finite = match flags.contains(Flags::NNAN | Flags::NINF) {
                    true => Boolean::Constant(true),
                    false => self.is_below(binary.magnitude(), f64::INFINITY),
                };
                self.choose_float(finite, result, binary)
            }
        };
        offset(self, excess).map_or(result, |offset| self.fadd(result, -offset))
    }

    /// The hardware's approximation, which is NaN for a negative base.
    fn power(&mut self, base: Float, exponent: Float) -> Float {
        let [wide_base, exponent] = [base, exponent].map(|source| self.convert_float(source, Precision::Single));
        let logarithm = self.apply_narrow(LOG2, wide_base);
        let product = self.float_op(Op::v_mul_dx9_zero_f32, &[exponent, logarithm]);
        let result = self.apply_narrow(EXP2, product);
        self.convert_float(result, base.precision)
    }

    fn integer_power(&mut self, base: Float, exponent: Value, flags: Flags) -> Option<Float> {
        if let Some(exponent) = self.ir.signed_int_value(exponent) {
            let (mut result, mut square, mut rest) = (None, base, exponent.unsigned_abs());
            while rest != 0 {
                if rest & 1 != 0 {
                    result = Some(result.map_or(square, |result| self.fmul(result, square)));
                }
                (square, rest) = (self.fmul(square, square), rest >> 1);
            }
            let (result, one) = (result.unwrap_or(base.constant(1.0)), base.constant(1.0));
            return Some(if exponent < 0 { self.divide_floats(one, result, flags, 0.0) } else { result });
        }
        let bits =
            Some(self.ir.ty(exponent).bits()).filter(|&bits| bits <= 32 && base.precision != Precision::Double)?;
        let exponent = self.element(exponent, 0)[0];
        let exponent = self.extend(exponent, bits, true);
        let as_float = self.dword_to_float(exponent, true, Precision::Single);
        let magnitude = self.power(base.magnitude(), as_float);
        let odd = self.int_with(IntOp::Shl, exponent, base.precision.sign().1.ilog2());
        let base_bits = self.float_words(base)[0];
        let sign = self.int(IntOp::And, odd, base_bits);
        Some(self.copy_sign(magnitude, Float::new(&[sign], base.precision)))
    }
}
