//! Sequences that math libraries write in portable IR, and that the hardware does more directly.

use wavelane_ir::{FloatPredicate, Intrinsic, Opcode, Type, Value};

use super::float::{FRACTION, Float, Precision};
use super::wide::constant_words;
use crate::mir::Operand;
use crate::select::Selector;

/// How many products may stand between a fraction and the select that discards it for infinity.
const MAX_PRODUCTS: usize = 2;

impl Selector<'_> {
    /// The number that a scalar float constant is.
    pub(super) fn float_constant(&self, value: Value) -> Option<f64> {
        let bits = self.ir.float_bits(value).filter(|_| self.ir.ty(value) != Type::BF16)?;
        Float::new(&constant_words(bits, 2), Precision::of(self.ir.ty(value))).as_constant()
    }

    fn operands_of<const COUNT: usize>(&self, opcode: Opcode, value: Value) -> Option<[Value; COUNT]> {
        self.producer(value).filter(|&(found, _)| found == opcode)?.1.try_into().ok()
    }

    /// `isnan(x) ? x : min(x - floor(x), the float before 1)`, which differs from `v_fract_*` only for infinity.
    pub(super) fn select_fraction(&mut self, value: Value, [condition, source, clamped]: [Value; 3]) -> Option<()> {
        let [tested, other] = self.operands_of(Opcode::FCmp(FloatPredicate::Uno), condition)?;
        let [difference, limit] = self.operands_of(Opcode::Intrinsic(Intrinsic::MinNum), clamped)?;
        let [whole, floor] = self.operands_of(Opcode::FSub, difference)?;
        let [floored] = self.operands_of(Opcode::Intrinsic(Intrinsic::Floor), floor)?;
        let mantissa_bits = [11, 24, 53][Precision::of(self.ir.ty(value)) as usize];
        let is_fraction = [tested, whole, floored] == [source; 3]
            && self.float_constant(other) == Some(0.0)
            && self.float_constant(limit) == Some(1.0 - 0.5f64.powi(mantissa_bits));
        // The select would pass a signalling NaN on unchanged, but a product is never one.
        (is_fraction && self.ir.opcode(source) == Opcode::FMul && self.is_discarded_for_infinity(value, source))
            .then_some(())?;
        self.map_floats(value, |selector, _| {
            let source = selector.float_element(source, 0);
            Some(selector.apply(FRACTION, &[source]))
        })
    }

    fn is_discarded_for_infinity(&self, mut value: Value, source: Value) -> bool {
        let ir = self.ir;
        for _ in 0..=MAX_PRODUCTS {
            let Some(user) = self.uniformity.users(value).next().filter(|_| self.use_count(value) == 1) else { break };
            match (ir.opcode(user), ir.operands(user)) {
                (Opcode::FMul, _) => value = user,
                (Opcode::Select, &[condition, _, kept]) if kept == value => {
                    let tested = self.operands_of(Opcode::FCmp(FloatPredicate::Oeq), condition);
                    return tested.is_some_and(|[magnitude, bound]| {
                        self.operands_of(Opcode::Intrinsic(Intrinsic::Fabs), magnitude) == Some([source])
                            && self.float_constant(bound) == Some(f64::INFINITY)
                    });
                }
                _ => break,
            }
        }
        false
    }

    /// A product with one of two powers of two, as a scaling: exponents are cheaper constants than floats.
    pub(super) fn select_scaling(&mut self, value: Value, factors: [Value; 2]) -> Option<()> {
        let ty = self.ir.ty(value);
        if ty != Type::F64 && (ty != Type::F32 || self.target.has_vop3_literal()) {
            return None;
        }
        let exponent_of = |constant| {
            let bits = self.float_constant(constant).filter(|number| number.is_normal() && *number > 0.0)?.to_bits();
            let exponent = (bits >> 52) as i32 - 1023;
            let least = if ty == Type::F64 { f64::MIN_EXP } else { f32::MIN_EXP };
            (bits << 12 == 0 && exponent >= least).then(|| Operand::imm(exponent as u32))
        };
        let (source, condition, exponents) = [0, 1].into_iter().find_map(|side| {
            let [condition, if_true, if_false] =
                self.operands_of(Opcode::Select, factors[side]).filter(|_| self.use_count(factors[side]) == 1)?;
            Some((factors[1 - side], condition, [exponent_of(if_true)?, exponent_of(if_false)?]))
        })?;
        self.map_floats(value, |selector, _| {
            let (source, condition) = (selector.float_element(source, 0), selector.boolean(condition));
            let exponent = selector.choose(condition, exponents[0], exponents[1]);
            Some(selector.scale(source, exponent))
        })
    }
}
