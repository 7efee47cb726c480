//! The basic float operations, in which the longer recipes are written.

use wavelane_ir::Type;
use wavelane_isa::{Modifiers, Op, OperandType};

use super::facts::Definition;
use super::float::{ADD, FMA, Float, MULTIPLY, Precision};
use crate::analysis::KnownBits;
use crate::mir::{Inst, Operand};
use crate::select::{Boolean, Dwords, Selector};

impl Selector<'_> {
    pub(super) fn fadd(&mut self, left: Float, right: Float) -> Float {
        if let Some(mixed) = self.mixed_fma(|| [left, left.constant(1.0), right]) {
            return mixed;
        }
        // A subtraction has a short encoding where a negated source has none.
        let (left, right) = (self.peel(left), self.peel(right));
        let subtract = [Op::v_sub_f16, Op::v_sub_f32].get(left.precision as usize);
        match subtract {
            Some(&op) if right.neg => self.float_op(op, &[left, -right]),
            Some(&op) if left.neg => self.float_op(op, &[right, -left]),
            _ => self.apply(ADD, &[left, right]),
        }
    }

    pub(super) fn fmul(&mut self, left: Float, right: Float) -> Float {
        let mixed = self.mixed_fma(|| [left, right, -left.constant(0.0)]);
        mixed.unwrap_or_else(|| {
            let [left, right] = self.with_sign_on_constant([left, right]);
            self.apply(MULTIPLY, &[left, right])
        })
    }

    /// Moves a factor's negation to the other factor, if that is a constant.
    fn with_sign_on_constant(&mut self, factors: [Float; 2]) -> [Float; 2] {
        if factors.iter().all(|factor| factor.words[0].as_run().is_some()) {
            return factors;
        }
        let [left, right] = factors.map(|factor| self.peel(factor));
        let is_number = |factor: Float| factor.as_constant().is_some_and(|number| !number.is_nan());
        let (left, right) = if is_number(left) { (right, left) } else { (left, right) };
        // A `double` takes two instructions to load, which its two signs should share.
        if left.neg && is_number(right) && left.precision != Precision::Double {
            [-left, -right]
        } else {
            [left, right]
        }
    }

    pub(super) fn fma(&mut self, left: Float, right: Float, addend: Float) -> Float {
        if let Some(mixed) = self.mixed_fma(|| [left, right, addend]) {
            return mixed;
        }
        let [left, right] = self.with_sign_on_constant([left, right]);
        let sources = [left, right, addend];
        self.fma_with_literal(sources).unwrap_or_else(|| self.apply(FMA, &sources))
    }

    /// The short forms that carry a constant, which spare a register or four bytes.
    fn fma_with_literal(&mut self, mut sources: [Float; 3]) -> Option<Float> {
        if sources[0].precision != Precision::Single || !self.target.has(Op::v_fmaak_f32) {
            return None;
        }
        let literal = (1..3).find(|&index| {
            let bits = sources[index].as_constant().map(|number| (number as f32).to_bits());
            bits.is_some_and(|bits| !wavelane_isa::is_inline(bits.into(), OperandType::F32))
        })?;
        sources = sources.map(|source| self.peel(source));
        if literal == 2 && sources[1].is_scalar() {
            sources.swap(0, 1);
        }
        let (first, register) = (sources[0], sources[3 - literal]);
        let first_is_free = !first.is_scalar() || (self.target.has_vop3_literal() && first.as_constant().is_none());
        if !(first.is_plain() && register.is_plain() && first_is_free && !register.is_scalar()) {
            return None;
        }
        let op = if literal == 1 { Op::v_fmamk_f32 } else { Op::v_fmaak_f32 };
        let sources = sources.map(|source| self.float_words(source)[0]);
        let result = self.emit(op, &sources);
        Some(self.arithmetic_result(op, result))
    }

    /// A `float` multiply-add that reads `half` sources without converting them first.
    #[inline]
    fn mixed_fma(&mut self, sources: impl FnOnce() -> [Float; 3]) -> Option<Float> {
        if self.alu.has_widened_halves { self.emit_mixed_fma(sources()) } else { None }
    }

    fn emit_mixed_fma(&mut self, sources: [Float; 3]) -> Option<Float> {
        let op = Op::v_fma_mix_f32;
        let is_converted =
            |source: &Float| matches!(self.definition(source.words[0]), Definition::FromHalf(half) if half.is_vector());
        if sources[0].precision != Precision::Single || !sources.iter().any(is_converted) || !self.target.has(op) {
            return None;
        }
        let mut inst = Inst::new(op, &[], &[]).with_mods(Modifiers::default());
        for (index, source) in sources.into_iter().enumerate() {
            let mut source = self.peel(source);
            if let Definition::FromHalf(half) = self.definition(source.words[0]) {
                source = self.peel(Float { words: [half, Operand::ZERO], precision: Precision::Half, ..source });
                let (register, high) = self.half(source.words[0], false);
                source.words[0] = register;
                inst.mods.op_sel |= u8::from(high) << index;
                inst.mods.op_sel_hi |= 1 << index;
            }
            inst.srcs[index] = source.words[0];
            inst.mods.neg |= u8::from(source.neg) << index;
            inst.mods.abs |= u8::from(source.abs) << index;
        }
        let result = self.emit_inst(inst)[0];
        Some(self.arithmetic_result(op, result))
    }

    /// `float * 2^exponent`. For a `half`, the exponent has 16 bits.
    pub(super) fn scale(&mut self, float: Float, exponent: Operand) -> Float {
        self.apply([Op::v_ldexp_f16, Op::v_ldexp_f32, Op::v_ldexp_f64], &[float, Float::integer(exponent)])
    }

    /// `float * 2^exponent` where `condition` holds, else `float`.
    pub(super) fn scale_if(&mut self, condition: Boolean, float: Float, exponent: i32) -> Float {
        let exponent = self.choose(condition, Operand::imm(exponent as u32), Operand::ZERO);
        self.scale(float, exponent)
    }

    /// The exponent that goes with `v_frexp_mant_*`, in a whole dword.
    pub(super) fn exponent(&mut self, float: Float) -> Operand {
        let ops = [Op::v_frexp_exp_i16_f16, Op::v_frexp_exp_i32_f32, Op::v_frexp_exp_i32_f64];
        let exponent = self.emit_float(ops[float.precision as usize], &[float]);
        match float.precision {
            Precision::Half => self.extend(exponent, 16, true),
            _ => self.assume(exponent, KnownBits::signed(12)),
        }
    }

    pub(super) fn choose_float(&mut self, condition: Boolean, if_true: Float, if_false: Float) -> Float {
        let words = [if_true, if_false].map(|side| self.float_words(side));
        Float::new(&self.choose_float_words(condition, &words[0], &words[1], if_true.precision.ty()), if_true.precision)
    }

    /// A select of the scalar float type `ty`, which reads sign modifiers as arithmetic does.
    pub(super) fn choose_float_words(
        &mut self,
        condition: Boolean,
        if_true: &[Operand],
        if_false: &[Operand],
        ty: Type,
    ) -> Dwords {
        if ty == Type::BF16 {
            return self.choose_words(condition, if_true, if_false);
        }
        let precision = Precision::of(ty);
        let sides = [if_true, if_false].map(|words| Float::new(words, precision));
        let (first_inst, first_new) = (self.insts.len(), self.function.dwords.len());
        let result = self.choose_words(condition, if_true, if_false);
        let top = result[precision.sign().0];
        if top.as_run().is_none_or(|run| run.first() < first_new) {
            return result;
        }
        if sides.iter().all(|&side| self.is_quiet(side)) {
            self.mark_quiet(Float::new(&result, precision));
        }
        let select = self.insts[first_inst..].last().copied();
        if let Some(mut select) =
            select.filter(|inst| inst.op() == Some(Op::v_cndmask_b32) && inst.defs[0] == top && ty != Type::F16)
        {
            for index in 0..2 {
                let source = self.peel(Float::integer(select.srcs[index]));
                if !source.words[0].is_vector() {
                    continue;
                }
                select.srcs[index] = source.words[0];
                select.mods.neg |= u8::from(source.neg) << index;
                select.mods.abs |= u8::from(source.abs) << index;
            }
            self.insts.pop();
            self.insts.push(select);
        }
        result
    }

    pub(super) fn copy_sign(&mut self, magnitude: Float, sign: Float) -> Float {
        let (top, bit) = magnitude.precision.sign();
        let mut words = self.float_words(Float { neg: false, abs: false, ..magnitude });
        let sign = self.float_words(sign)[top];
        words[top] = self.blend(Operand::imm(bit - 1), words[top], sign);
        Float::new(&words, magnitude.precision)
    }
}
