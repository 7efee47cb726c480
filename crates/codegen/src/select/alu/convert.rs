//! Conversions between float types, and between floats and integers of up to 64 bits. Each rounds only once.

use smallvec::smallvec;
use wavelane_ir::{Flags, FloatPredicate, Intrinsic, Type, Value};
use wavelane_isa::Op;

use super::IntOp::*;
use super::bytes::Byte;
use super::dword::{all_scalar, low_mask};
use super::elements::element_words;
use super::facts::Definition;
use super::float::{FLOOR, Float, Precision, TRUNCATE};
use super::overflow::largest;
use super::wide::constant_words;
use crate::analysis::KnownBits;
use crate::mir::Operand;
use crate::select::{Dwords, Selector};

impl Selector<'_> {
    /// `fpext` and `fptrunc`.
    pub(super) fn select_float_resize(&mut self, value: Value, source: Value) -> Option<()> {
        let ty = self.ir.ty(value);
        let may_round_twice = self.ir.flags(value).contains(Flags::AFN);
        self.map_floats(value, |selector, index| {
            let mut source = selector.float_element(source, index);
            if may_round_twice && ty.element_bits() == 16 {
                source = selector.convert_float(source, Precision::Single);
            }
            Some(if ty.element() == Type::BF16 { source } else { selector.convert_float(source, Precision::of(ty)) })
        })
    }

    pub(super) fn convert_float(&mut self, source: Float, precision: Precision) -> Float {
        match (source.precision, precision) {
            (from, to) if from == to => source,
            (from, to)
                if let Some(number) = source.as_constant().filter(|number| from < to && number.is_normal())
                    && !self.flushes_denormals(from) =>
            {
                Float::from_f64(number, to)
            }
            (Precision::Half, Precision::Single) => {
                let half = self.float_words(source)[0];
                self.alu.has_widened_halves = true;
                Float::integer(self.recall(Definition::FromHalf(half)).unwrap_or_else(|| {
                    let wide = self.float_op(Op::v_cvt_f32_f16, &[source]).words[0];
                    self.record(wide, Definition::FromHalf(half), KnownBits::UNKNOWN, true)
                }))
            }
            (Precision::Single, Precision::Half) => {
                self.compute_as_half(source).unwrap_or_else(|| self.float_op(Op::v_cvt_f16_f32, &[source]))
            }
            (Precision::Single, _) => self.float_op(Op::v_cvt_f64_f32, &[source]),
            (Precision::Double, Precision::Single) => self.float_op(Op::v_cvt_f32_f64, &[source]),
            (Precision::Double, _) => {
                let single = self.round_to_odd(source);
                self.convert_float(single, precision)
            }
            (Precision::Half, _) => {
                let single = self.convert_float(source, Precision::Single);
                self.convert_float(single, precision)
            }
        }
    }

    /// Cuts a `double` to a `float` whose last bit is set if anything was lost, so that a second rounding is right.
    fn round_to_odd(&mut self, source: Float) -> Float {
        let nearest = self.convert_float(source, Precision::Single);
        let widened = self.convert_float(nearest, Precision::Double);
        let too_large = self.compare_floats(FloatPredicate::Ogt, widened.magnitude(), source.magnitude());
        let too_large = self.flag(too_large);
        let cut = self.int(Sub, nearest.words[0], too_large);
        let inexact = self.compare_floats(FloatPredicate::One, widened, source);
        let inexact = self.flag(inexact);
        let odd = Float::integer(self.int(Or, cut, inexact));
        self.mark_quiet(odd);
        odd
    }

    pub(super) fn widen_bfloat(&mut self, bits: Operand) -> Float {
        Float::integer(match self.half(bits, false) {
            (source, true) => self.int_with(And, source, 0xffff_0000),
            (source, false) => self.int_with(Shl, source, 16),
        })
    }

    pub(super) fn round_to_bfloat(&mut self, source: Float) -> Operand {
        let single = match source.precision {
            Precision::Double => self.round_to_odd(source),
            _ => self.convert_float(source, Precision::Single),
        };
        let bits = self.float_words(single)[0];
        if self.known_bits(bits).trailing_zeros() >= 16 {
            return self.int_with(LShr, bits, 16);
        } else if self.target.has(Op::v_cvt_pk_bf16_f32) {
            return self.emit_float(Op::v_cvt_pk_bf16_f32, &[single, single]);
        }
        let upper = self.int_with(LShr, bits, 16);
        let tie_breaker = self.int_with(And, upper, 1);
        let nudged = self.int(Add, bits, tie_breaker);
        let rounded = self.int_with(Add, nudged, 0x7fff);
        let quiet = if self.is_quiet(single) { bits } else { self.int_with(Or, bits, 0x40_0000) };
        let is_number = self.compare_floats(FloatPredicate::Ord, single, single);
        let result = self.choose(is_number, rounded, quiet);
        self.int_with(LShr, result, 16)
    }

    /// Converts to `float` or `double`.
    pub(super) fn dword_to_float(&mut self, dword: Operand, signed: bool, precision: Precision) -> Float {
        if let Some(bits) = dword.as_u32() {
            return Float::from_f64(if signed { (bits as i32).into() } else { bits.into() }, precision);
        }
        if precision == Precision::Single
            && self.known_bits(dword).fits(8, false)
            && let Byte::Of(source, index) = self.byte(dword, 0)
            && source.is_vector()
        {
            let by_byte = [Op::v_cvt_f32_ubyte0, Op::v_cvt_f32_ubyte1, Op::v_cvt_f32_ubyte2, Op::v_cvt_f32_ubyte3];
            return self.float_op(by_byte[index as usize], &[Float::integer(source)]);
        }
        let by_sign = if precision == Precision::Double {
            [Op::v_cvt_f64_u32, Op::v_cvt_f64_i32]
        } else {
            [Op::v_cvt_f32_u32, Op::v_cvt_f32_i32]
        };
        self.float_op(by_sign[usize::from(signed)], &[Float::integer(dword)])
    }

    /// Truncates and saturates; NaN gives zero.
    pub(super) fn float_to_dword(&mut self, source: Float, signed: bool) -> Operand {
        let source = self.convert_float(source, source.precision.max(Precision::Single));
        let by_sign = match source.precision {
            Precision::Double => [Op::v_cvt_u32_f64, Op::v_cvt_i32_f64],
            _ => [Op::v_cvt_u32_f32, Op::v_cvt_i32_f32],
        };
        self.emit_float(by_sign[usize::from(signed)], &[source])
    }

    pub(super) fn select_int_to_float(&mut self, value: Value, source: Value, signed: bool) -> Option<()> {
        let (ty, bits) = (self.ir.ty(value).element(), self.ir.ty(source).element_bits());
        (bits <= 64).then_some(())?;
        self.map_floats(value, |selector, index| {
            if bits == 1 {
                let [set, clear] =
                    [if signed { -1.0 } else { 1.0 }, 0.0].map(|number| Float::from_f64(number, Precision::of(ty)));
                let boolean = selector.boolean_element(source, index);
                return Some(selector.choose_float(boolean, set, clear));
            }
            let words = selector.element(source, index);
            if ty == Type::F16 && bits <= 16 && words[0].is_vector() {
                let narrow = if bits == 16 { words[0] } else { selector.extend(words[0], bits, signed) };
                return Some(
                    selector.float_op(
                        if signed { Op::v_cvt_f16_i16 } else { Op::v_cvt_f16_u16 },
                        &[Float::integer(narrow)],
                    ),
                );
            }
            let words = selector.extend_words(&words, bits, signed, words.len());
            // An integer that a `float` cannot hold is infinite as a `half`, but a `bfloat` would be rounded twice.
            let is_exact = words.len() == 1 && selector.known_bits(words[0]).fits(24, signed);
            let precision =
                if ty == Type::F64 || (ty == Type::BF16 && !is_exact) { Precision::Double } else { Precision::Single };
            let result = match words[..] {
                [only] => selector.dword_to_float(only, signed, precision),
                [low, _]
                    if let Some(signed) =
                        [false, signed].into_iter().find(|&signed| selector.is_extension(&words, signed)) =>
                {
                    selector.dword_to_float(low, signed, precision)
                }
                [low, high] if ty == Type::F64 => {
                    let (low, high) = (
                        selector.dword_to_float(low, false, precision),
                        selector.dword_to_float(high, signed, precision),
                    );
                    selector.fma(high, high.constant(2f64.powi(32)), low)
                }
                _ => selector.pair_to_float(&words, signed, precision),
            };
            Some(if ty == Type::F16 { selector.convert_float(result, Precision::Half) } else { result })
        })
    }

    /// Converts the leading 32 bits of a 64-bit integer, with the last one set if any other is.
    fn pair_to_float(&mut self, words: &[Operand], signed: bool, precision: Precision) -> Float {
        let spare = if signed {
            // If the high dword is all sign bits, the low one needs a sign bit above it where its top bit differs.
            let differ = self.int(Xor, words[0], words[1]);
            let differ = self.sign_of(differ);
            let limit = self.int_with(Add, differ, 32);
            let sign_bits = self.emit(if all_scalar(&words[1..]) { Op::s_cls_i32 } else { Op::v_cls_i32 }, &[words[1]]);
            let spare = self.int_with(Sub, sign_bits, 1);
            self.int(UMin, spare, limit)
        } else {
            self.count_zeros(&words[1..], 32, true, false)
        };
        let normalized = self.shift_words(Shl, words, spare);
        let sticky = self.int_with(UMin, normalized[0], 1);
        let leading = self.int(Or, normalized[1], sticky);
        let (converted, exponent) =
            (self.dword_to_float(leading, signed, precision), self.int(Sub, Operand::imm(32), spare));
        self.scale(converted, exponent)
    }

    /// `fptosi` and `fptoui`, after the rounding that an intrinsic such as `llvm.lround` asks for.
    pub(super) fn select_float_to_int(
        &mut self,
        value: Value,
        source: Value,
        signed: bool,
        rounding: Option<Intrinsic>,
    ) -> Option<()> {
        let bits = Some(self.ir.ty(value).element_bits()).filter(|&bits| bits <= 64)?;
        self.map_elements(value, |selector, index| {
            let source = selector.float_element(source, index);
            let source = rounding.map_or(source, |intrinsic| selector.round(intrinsic, source));
            Some(selector.float_to_int(source, bits, signed))
        })
    }

    fn float_to_int(&mut self, source: Float, bits: u32, signed: bool) -> Dwords {
        if source.precision == Precision::Half && bits <= 16 && !source.is_scalar() {
            return smallvec![self.emit_float(if signed { Op::v_cvt_i16_f16 } else { Op::v_cvt_u16_f16 }, &[source])];
        } else if bits <= 32 || source.precision == Precision::Half {
            let low = self.float_to_dword(source, signed);
            return self.extend_words(&[low], 32, signed, bits.div_ceil(32) as usize);
        }
        // The low dword of a negative `float` would not be exact, so its magnitude is converted.
        let whole = self.apply(TRUNCATE, &[source]);
        let by_magnitude = signed && source.precision == Precision::Single;
        let number = if by_magnitude { whole.magnitude() } else { whole };
        let upper = self.fmul(number, source.constant(2f64.powi(-32)));
        let upper = self.apply(FLOOR, &[upper]);
        let lower = self.fma(upper, source.constant(-(2f64.powi(32))), number);
        let words = [self.float_to_dword(lower, false), self.float_to_dword(upper, signed && !by_magnitude)];
        let sign = if by_magnitude { self.sign_of(whole.words[0]) } else { Operand::ZERO };
        self.negate_words_if(&words, sign)
    }

    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
    pub(super) fn select_saturating_conversion(&mut self, value: Value, source: Value, signed: bool) -> Option<()> {
        let ty = self.ir.ty(value);
        let bits = Some(ty.element_bits()).filter(|&bits| bits <= 64)?;
        let magnitude_bits = bits - u32::from(signed);
        self.map_elements(value, |selector, index| {
            let source = selector.float_element(source, index);
            let source = selector.convert_float(source, source.precision.max(Precision::Single));
            if bits <= 32 {
                let (wide, most) = (selector.float_to_dword(source, signed), low_mask(magnitude_bits));
                let raised = if signed { selector.int_with(SMax, wide, !most) } else { wide };
                return Some(smallvec![selector.int_with(if signed { SMin } else { UMin }, raised, most)]);
            }
            let (limit, most, zero) =
                (2f64.powi(magnitude_bits as i32), largest(bits, signed), constant_words(0, element_words(ty)));
            let least =
                if signed { selector.logic_words(Xor, &most, &constant_words(u64::MAX, 2)) } else { zero.clone() };
            let cases = [
                (FloatPredicate::Oge, limit, most),
                (FloatPredicate::Olt, if signed { -limit } else { 0.0 }, least),
                (FloatPredicate::Uno, 0.0, zero),
            ];
            let plain = selector.float_to_int(source, bits, signed);
            Some(cases.into_iter().fold(plain, |result, (predicate, bound, replacement)| {
                let applies = selector.compare_floats(predicate, source, source.constant(bound));
                selector.choose_words(applies, &replacement, &result)
            }))
        })
    }
}
