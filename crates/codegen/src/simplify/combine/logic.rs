//! Rules for comparisons, selects and the conditions of branches.

use wavelane_ir::{Flags, IntPredicate, Intrinsic, Opcode, Type, Value};

use super::Combiner;
use super::constants::{all_ones, compare_constants, holds, sign_extend};

impl Combiner<'_> {
    pub(super) fn int_comparison(&mut self, comparison: Value, mut predicate: IntPredicate) -> Option<Value> {
        let (mut left, mut right) = self.pair(comparison);
        let ty = self.function.ty(comparison);
        if left == right {
            return Some(self.int(ty, holds(predicate, 1, 0, 0).into()));
        }
        if let Some(truth) = compare_constants(self.function, predicate, left, right) {
            return Some(self.int(ty, truth.into()));
        }
        if self.function.is_constant(left) {
            (left, right, predicate) = (right, left, predicate.swapped());
            self.function.operands_mut(comparison).swap(0, 1);
            self.function[comparison].opcode = Opcode::ICmp(predicate);
        }
        let constant = self.function.int_value(right)?;
        let width = self.function.ty(left).bits();
        if let Some((condition, outcomes)) = self.two_constants(left) {
            return Some(match outcomes.map(|bits| holds(predicate, width, bits, constant)) {
                [true, false] => condition,
                [false, true] => self.not(condition),
                [both, _] => self.int(ty, both.into()),
            });
        }
        self.narrow_comparison(predicate, left, constant)
    }

    /// A value that a condition chooses from two constants: the condition, and the constants if true and if false.
    fn two_constants(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let function = &*self.function;
        match (function.opcode(value), function.operands(value)) {
            _ if function.ty(value) == Type::I1 => Some((value, [1, 0])),
            (Opcode::ZExt, &[source]) if function.ty(source) == Type::I1 => Some((source, [1, 0])),
            (Opcode::SExt, &[source]) if function.ty(source) == Type::I1 => {
                Some((source, [all_ones(function.ty(value).bits()), 0]))
            }
            (Opcode::Select, &[condition, if_true, if_false]) => {
                Some((condition, [function.int_value(if_true)?, function.int_value(if_false)?]))
            }
            _ => None,
        }
    }

    /// Compares a 32-bit value, rather than its 64-bit extension, with a constant that fits.
    fn narrow_comparison(&mut self, predicate: IntPredicate, left: Value, constant: u64) -> Option<Value> {
        let fits = match self.function.opcode(left) {
            Opcode::ZExt => !predicate.is_signed() && constant <= u32::MAX.into(),
            Opcode::SExt => sign_extend(constant, 32) as u64 == constant,
            _ => false,
        };
        let source = *self.function.operands(left).first().filter(|_| fits)?;
        if (self.function.ty(source), self.function.ty(left)) != (Type::I32, Type::I64) {
            return None;
        }
        let right = self.int(Type::I32, constant);
        Some(self.build(Opcode::ICmp(predicate), Type::I1, &[source, right], Flags::empty()))
    }

    /// `x >= 0 && x < limit` as one unsigned comparison.
    pub(super) fn range_check(&mut self, lower: Value, upper: Value) -> Option<Value> {
        let (value, limit) = self.match_constant(upper, Opcode::ICmp(IntPredicate::Slt))?;
        let ty = self.function.ty(value);
        let tests_sign = self.match_constant(lower, Opcode::ICmp(IntPredicate::Sge)) == Some((value, 0))
            || self.match_constant(lower, Opcode::ICmp(IntPredicate::Sgt)) == Some((value, all_ones(ty.bits())));
        (tests_sign && sign_extend(limit, ty.bits()) >= 0).then(|| {
            let limit = self.int(ty, limit);
            self.build(Opcode::ICmp(IntPredicate::Ult), Type::I1, &[value, limit], Flags::empty())
        })
    }

    fn not(&mut self, condition: Value) -> Value {
        self.with_constant(Opcode::Xor, condition, 1, Flags::empty())
    }

    /// The comparison that holds when `condition` does not.
    pub(super) fn inverse_comparison(&mut self, condition: Value) -> Option<Value> {
        let opcode = inverse_opcode(self.function.opcode(condition))?;
        let (left, right) = self.pair(condition);
        Some(self.build(opcode, Type::I1, &[left, right], self.function.flags(condition)))
    }

    pub(super) fn selection(&mut self, select: Value) -> Option<Value> {
        let &[condition, if_true, if_false] = self.function.operands(select) else { return None };
        if let Some(truth) = self.truth(condition) {
            return Some(if truth { if_true } else { if_false });
        }
        if if_true == if_false || self.function.is_undefined(if_false) {
            return Some(if_true);
        }
        if self.function.is_undefined(if_true) {
            return Some(if_false);
        }
        let ty = self.function.ty(select);
        if let Some((inverse, 1)) = self.match_constant(condition, Opcode::Xor) {
            return Some(self.build(Opcode::Select, ty, &[inverse, if_false, if_true], self.function.flags(select)));
        }
        match (self.function.int_value(if_true), self.function.int_value(if_false)) {
            _ if ty != Type::I1 => self.extremum(condition, if_true, if_false),
            (Some(0), Some(1)) => Some(self.not(condition)),
            (_, Some(0)) => Some(self.binary(Opcode::And, condition, if_true, Flags::empty())),
            (Some(1), _) => Some(self.binary(Opcode::Or, condition, if_false, Flags::empty())),
            _ => None,
        }
    }

    /// A select of the lesser or the greater of the two integers that it compares.
    fn extremum(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        use IntPredicate::*;
        let (Opcode::ICmp(predicate), ty) = (self.function.opcode(condition), self.function.ty(if_true)) else {
            return None;
        };
        let predicate = match self.pair(condition) {
            pair if pair == (if_true, if_false) => predicate,
            pair if pair == (if_false, if_true) => predicate.swapped(),
            _ => return None,
        };
        let intrinsic = match predicate {
            Slt | Sle => Intrinsic::SMin,
            Sgt | Sge => Intrinsic::SMax,
            Ult | Ule => Intrinsic::UMin,
            Ugt | Uge => Intrinsic::UMax,
            Eq | Ne => return None,
        };
        ty.is_int().then(|| self.build(Opcode::Intrinsic(intrinsic), ty, &[if_true, if_false], Flags::empty()))
    }

    /// Changes a conditional branch in place.
    pub(super) fn branch(&mut self, branch: Value) -> Option<Value> {
        let mut condition = self.function.operand(branch, 0);
        if let Some((inverse, 1)) = self.match_constant(condition, Opcode::Xor) {
            self.function.targets_mut(branch).swap(0, 1);
            condition = inverse;
        }
        if let Some(truth) = self.truth(condition) {
            condition = self.function.const_bool(truth);
        }
        self.function.operands_mut(branch)[0] = condition;
        None
    }
}

/// The comparison with the opposite result.
pub(in crate::simplify) fn inverse_opcode(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Opcode::ICmp(predicate) => Some(Opcode::ICmp(predicate.inverse())),
        Opcode::FCmp(predicate) => Some(Opcode::FCmp(predicate.inverse())),
        _ => None,
    }
}
