//! Float instructions and intrinsics that are one or a few hardware operations: sums, products and their contraction,
//! signs, rounding, minima and maxima.

use wavelane_ir::{Flags, FloatPredicate, FunctionFlags, Intrinsic, Opcode, Type, Value};
use wavelane_isa::Op;

use super::IntOp;
use super::elements::element_words;
use super::facts::Definition;
use super::float::{CEIL, FLOOR, Float, MANTISSA, MAXIMUM, MINIMUM, Precision, ROUND_EVEN, TRUNCATE};

use crate::mir::Operand;
use crate::select::values::is_packed;
use crate::select::{Dwords, Selector};

/// An IR value, negated or not.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: Value,
    pub negated: bool,
}

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term { value, negated: false }
    }
}

/// The operations that packed instructions also have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Multiply,
    Fused,
    /// A product that is rounded, and then a sum.
    Unfused,
}

impl Selector<'_> {
    /// `fadd` and `fsub`, contracted with a product where both allow it.
    pub(super) fn select_float_sum(&mut self, value: Value, [left, right]: [Value; 2]) -> Option<()> {
        let terms = [left.into(), Term { value: right, negated: self.ir.opcode(value) == Opcode::FSub }];
        if self.ir.flags(value).contains(Flags::CONTRACT) && self.prefers_fma(self.ir.ty(value)) {
            // The product with fewer uses is the likelier to disappear.
            let products = [0, 1].into_iter().filter_map(|side| Some((self.contractable(terms[side])?, side)));
            if let Some(((product, negated), side)) = products.min_by_key(|&((product, _), _)| self.use_count(product))
            {
                let factors = self.ir.operands(product);
                let terms = [Term { value: factors[0], negated }, factors[1].into(), terms[1 - side]];
                return self.select_arithmetic(value, Arithmetic::Fused, &terms);
            }
        }
        self.select_arithmetic(value, Arithmetic::Add, &terms)
    }

    /// The product that `term` is, and whether it is negated.
    fn contractable(&self, Term { mut value, mut negated }: Term) -> Option<(Value, bool)> {
        if let (Opcode::FNeg, &[source]) = self.producer(value)? {
            (value, negated) = (source, !negated);
        }
        let is_local = self.uniformity.defined_at(value) == self.node;
        (self.ir.opcode(value) == Opcode::FMul && self.ir.flags(value).contains(Flags::CONTRACT) && is_local)
            .then_some((value, negated))
    }

    /// Whether a fused multiply-add is at least as fast as the two operations.
    pub(super) fn prefers_fma(&self, ty: Type) -> bool {
        match ty.element() {
            Type::F32 => self.target.has_fast_fma(),
            Type::F16 => !self.flushes_denormals(Precision::Half),
            ty => ty == Type::F64,
        }
    }

    pub(super) fn select_arithmetic(&mut self, value: Value, operation: Arithmetic, terms: &[Term]) -> Option<()> {
        let ty = self.ir.ty(value);
        if ty.is_vector() && self.select_packed_float(value, operation, terms).is_some() {
            return Some(());
        }
        self.map_floats(value, |selector, index| Some(selector.arithmetic_element(operation, terms, index)))
    }

    pub(super) fn arithmetic_element(&mut self, operation: Arithmetic, terms: &[Term], index: u32) -> Float {
        let mut term = |position: usize| Float {
            neg: terms[position].negated,
            ..self.float_element(terms[position].value, index)
        };
        let (first, second) = (term(0), term(1));
        match operation {
            Arithmetic::Add => self.fadd(first, second),
            Arithmetic::Multiply => self.fmul(first, second),
            Arithmetic::Fused => {
                let third = term(2);
                self.fma(first, second, third)
            }
            Arithmetic::Unfused => {
                let (third, mut product) = (term(2), self.fmul(first, second));
                if self.ir.ty(terms[0].value).element() == Type::BF16 {
                    let rounded = self.round_to_bfloat(product);
                    product = self.widen_bfloat(rounded);
                }
                self.fadd(product, third)
            }
        }
    }

    /// `fneg`, `llvm.fabs` and `llvm.copysign`, which only touch sign bits and so work on whole dwords.
    pub(super) fn select_sign_operation(&mut self, value: Value) -> Option<()> {
        let (ty, operands) = (self.ir.ty(value), self.ir.operands(value));
        let sign = match ty.element_bits() {
            16 if is_packed(ty) => 0x8000_8000,
            16 => 0x8000,
            _ => 0x8000_0000u32,
        };
        let rest = if sign == 0x8000 { 0x7fff } else { !sign };
        let (mut dwords, size) = (self.dwords(operands[0]), element_words(ty));
        for index in (size - 1..dwords.len()).step_by(size) {
            dwords[index] = match (self.ir.opcode(value), operands) {
                (Opcode::FNeg, _) => self.int_with(IntOp::Xor, dwords[index], sign),
                (_, &[_, signs]) => {
                    let signs = self.dword(signs, index);
                    self.blend(Operand::imm(rest), dwords[index], signs)
                }
                _ => self.int_with(IntOp::And, dwords[index], rest),
            };
        }
        self.define_dwords(value, &dwords);
        Some(())
    }

    pub(super) fn select_rounding(&mut self, value: Value, intrinsic: Intrinsic, source: Value) -> Option<()> {
        self.map_floats(value, |selector, index| {
            let source = selector.float_element(source, index);
            Some(selector.round(intrinsic, source))
        })
    }

    pub(super) fn round(&mut self, intrinsic: Intrinsic, source: Float) -> Float {
        let ops = match intrinsic {
            Intrinsic::Floor => FLOOR,
            Intrinsic::Ceil => CEIL,
            Intrinsic::Trunc => TRUNCATE,
            Intrinsic::Round | Intrinsic::Lround | Intrinsic::Llround => {
                let whole = self.apply(TRUNCATE, &[source]);
                let fraction = self.fadd(source, -whole);
                let away = self.compare_floats(FloatPredicate::Oge, fraction.magnitude(), source.constant(0.5));
                let step = self.choose_float(away, source.constant(1.0), source.constant(0.0));
                let step = self.copy_sign(step, source);
                return self.fadd(whole, step);
            }
            Intrinsic::Canonicalize => return self.canonicalize(source),
            _ => ROUND_EVEN,
        };
        self.apply(ops, &[source])
    }

    /// Before gfx9 a maximum keeps denormals whatever the mode, which a product does not.
    fn canonicalize(&mut self, source: Float) -> Float {
        match self.target.min_max_flushes_denormals() && self.is_ieee_mode() {
            true => self.apply(MAXIMUM, &[source, source]),
            false => self.fmul(source, source.constant(1.0)),
        }
    }

    /// In this mode `v_min_*` and `v_max_*` give NaN for a signalling NaN.
    pub(super) fn is_ieee_mode(&self) -> bool {
        self.target.has_ieee_mode() && !self.context.declaration.attributes.flags.contains(FunctionFlags::NO_IEEE_MODE)
    }

    pub(super) fn select_float_extreme(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: [Value; 2],
    ) -> Option<()> {
        let flags = self.math_flags(value);
        operands.into_iter().for_each(|side| self.note_quiet_phi(side));
        if self.select_packed_extreme(value, intrinsic, operands).is_some() {
            return Some(());
        }
        self.map_floats(value, |selector, index| {
            let sources = operands.map(|side| selector.float_element(side, index));
            Some(selector.float_extreme(intrinsic, sources, flags))
        })
    }

    pub(super) fn float_extreme(&mut self, intrinsic: Intrinsic, sources: [Float; 2], flags: Flags) -> Float {
        let is_minimum = matches!(intrinsic, Intrinsic::MinNum | Intrinsic::MinimumNum | Intrinsic::Minimum);
        let precision = sources[0].precision as usize;
        let op = if is_minimum { MINIMUM } else { MAXIMUM }[precision];
        if flags.contains(Flags::NNAN) {
            return self.emit_extreme(op, sources);
        }
        if matches!(intrinsic, Intrinsic::Minimum | Intrinsic::Maximum) {
            let propagating = match is_minimum {
                true => [Op::v_minimum_f16, Op::v_minimum_f32, Op::v_minimum_f64],
                false => [Op::v_maximum_f16, Op::v_maximum_f32, Op::v_maximum_f64],
            };
            if self.target.has(propagating[precision]) {
                return self.apply(propagating, &sources);
            }
            let extreme = self.float_op(op, &sources);
            let ordered = self.compare_floats(FloatPredicate::Ord, sources[0], sources[1]);
            return self.choose_float(ordered, extreme, extreme.constant(f64::NAN));
        }
        let quiet = sources.map(|source| self.quieted(source));
        self.emit_extreme(op, quiet)
    }

    /// A source for a minimum or maximum, which must ignore signalling NaNs too.
    fn quieted(&mut self, source: Float) -> Float {
        if !self.is_ieee_mode() || self.is_quiet(source) {
            return source;
        }
        let source = self.peel(source);
        let (plain, top) = (Float::new(&source.words, source.precision), source.precision.sign().0);
        let definition = Definition::Quieted(plain.words, plain.precision);
        let dword = self.recall(definition).unwrap_or_else(|| {
            let dword = self.apply(MAXIMUM, &[plain, plain]).words[top];
            self.record(dword, definition, self.known_bits(dword), false)
        });
        let tuple = dword.as_run().map_or(dword, |run| self.function.tuple_of(run.first()).into());
        Float { words: [tuple.dword(0), if top == 1 { dword } else { Operand::ZERO }], ..source }
    }

    /// Marks a phi of constants and arithmetic results, such as a running maximum, as free of signalling NaNs.
    fn note_quiet_phi(&mut self, value: Value) {
        let (ir, ty) = (self.ir, self.ir.ty(value));
        let is_quiet = |&input: &Value| match ir.opcode(input) {
            Opcode::Float => self.float_constant(input).is_some_and(|number| !number.is_nan()),
            Opcode::Intrinsic(
                Intrinsic::MinNum
                | Intrinsic::MaxNum
                | Intrinsic::MinimumNum
                | Intrinsic::MaximumNum
                | Intrinsic::Fma
                | Intrinsic::FMulAdd,
            ) => true,
            opcode => matches!(opcode, Opcode::FAdd | Opcode::FSub | Opcode::FMul),
        };
        if ir.opcode(value) == Opcode::Phi
            && ty.is_float()
            && ty != Type::BF16
            && ir.operands(value).len() <= 4
            && ir.operands(value).iter().all(is_quiet)
        {
            let float = self.float_element(value, 0);
            self.mark_quiet(float);
        }
    }

    /// Emits `v_min_*` or `v_max_*`, together with another that made a source.
    fn emit_extreme(&mut self, op: Op, [left, right]: [Float; 2]) -> Float {
        for (inner, other) in [(left, right), (right, left)] {
            let Definition::Extreme(inner_op, first, second) = self.absorbable(inner.words[0]) else { continue };
            let [first, second] = [first, second].map(|dword| Float::new(&[dword], other.precision));
            if (inner_op, op) == (MAXIMUM[other.precision as usize], MINIMUM[other.precision as usize])
                && inner.is_plain()
                && let Some(clamped) = self.compute_clamped(first, [second, other])
            {
                return clamped;
            }
            let is_clamp = second.as_constant().zip(other.as_constant()).is_some_and(|(low, high)| low <= high);
            let fused = match (inner_op, op) {
                (Op::v_min_f32, Op::v_min_f32) => Op::v_min3_f32,
                (Op::v_max_f32, Op::v_max_f32) => Op::v_max3_f32,
                (Op::v_min_f16, Op::v_min_f16) => Op::v_min3_f16,
                (Op::v_max_f16, Op::v_max_f16) => Op::v_max3_f16,
                // A median with a NaN is the minimum of the others, which is the lower bound.
                (Op::v_max_f32, Op::v_min_f32) if is_clamp => Op::v_med3_f32,
                (Op::v_max_f32, Op::v_min_f32) => Op::v_maxmin_f32,
                (Op::v_min_f32, Op::v_max_f32) => Op::v_minmax_f32,
                _ => continue,
            };
            if inner.is_plain()
                && self.target.has(fused)
                && self.are_free(&[first, second, other].map(|source| source.words[0]))
            {
                return self.float_op(fused, &[first, second, other]);
            }
        }
        let result = self.float_op(op, &[left, right]);
        if left.is_plain() && right.is_plain() && left.precision != Precision::Double && !result.is_scalar() {
            let dword = result.words[0];
            self.record(dword, Definition::Extreme(op, left.words[0], right.words[0]), self.known_bits(dword), true);
        }
        result
    }

    pub(super) fn select_ldexp(&mut self, value: Value, [source, exponent]: [Value; 2]) -> Option<()> {
        let bits = self.ir.ty(exponent).element_bits();
        self.map_floats(value, |selector, index| {
            let (source, words) = (selector.float_element(source, index), selector.element(exponent, index));
            let mut words = selector.extend_words(&words, bits, true, words.len());
            if bits > if source.precision == Precision::Half { 16 } else { 32 } {
                for (op, bound) in [(IntOp::SMax, i16::MIN), (IntOp::SMin, i16::MAX)] {
                    let bound = selector.extend_words(&[Operand::imm(bound as u32)], 32, true, words.len());
                    words = selector.int_element(op, &words, &bound, 32 * words.len() as u32);
                }
            }
            Some(selector.scale(source, words[0]))
        })
    }

    pub(super) fn select_frexp(&mut self, value: Value, source: Value) -> Option<()> {
        let types = [0, 1].map(|field| self.context.module.types.member_type(self.ir.ty(value), field));
        let (mut mantissas, mut exponents) = (Dwords::new(), Dwords::new());
        for index in 0..types[0].element_count() {
            let source = self.float_element(source, index);
            let (mantissa, exponent) = (self.apply(MANTISSA, &[source]), self.exponent(source));
            mantissas.extend(self.element_from_float(mantissa, types[0].element()));
            exponents.extend(self.extend_words(&[exponent], 32, true, element_words(types[1])));
        }
        let parts = [self.parts_from_elements(types[0], &mantissas), self.parts_from_elements(types[1], &exponents)];
        self.define_parts(value, parts.into_iter().flatten());
        Some(())
    }

    /// `llvm.vector.reduce.*` on floats, in order.
    pub(super) fn select_float_reduction(&mut self, value: Value, intrinsic: Intrinsic) -> Option<()> {
        let (operands, ty, flags) = (self.ir.operands(value), self.ir.ty(value), self.math_flags(value));
        let vector = operands[operands.len() - 1];
        self.map_floats(value, |selector, _| {
            let mut result = selector.float_element(operands[0], 0);
            for index in u32::from(operands.len() == 1)..selector.ir.ty(vector).element_count() {
                let next = selector.float_element(vector, index);
                result = match intrinsic {
                    Intrinsic::VectorReduceFAdd => selector.fadd(result, next),
                    Intrinsic::VectorReduceFMul => selector.fmul(result, next),
                    Intrinsic::VectorReduceFMax => selector.float_extreme(Intrinsic::MaxNum, [result, next], flags),
                    Intrinsic::VectorReduceFMin => selector.float_extreme(Intrinsic::MinNum, [result, next], flags),
                    Intrinsic::VectorReduceFMaximum => {
                        selector.float_extreme(Intrinsic::Maximum, [result, next], flags)
                    }
                    _ => selector.float_extreme(Intrinsic::Minimum, [result, next], flags),
                };
                if ty == Type::BF16 {
                    let rounded = selector.round_to_bfloat(result);
                    result = selector.widen_bfloat(rounded);
                }
            }
            Some(result)
        })
    }
}
