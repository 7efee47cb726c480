//! Rules for `float` and `double`. Only zeros and normal numbers are folded, since they mean the same in every mode.

use wavelane_ir::{Flags, FloatPredicate, FunctionFlags, Opcode, Type, Value};

use super::Combiner;

impl Combiner<'_> {
    /// The value of a constant that is zero or normal.
    #[inline]
    fn number(&self, value: Value) -> Option<f64> {
        let bits = self.function.float_bits(value)?;
        let (number, is_normal) = match self.function.ty(value) {
            Type::F32 => (f32::from_bits(bits as u32).into(), f32::from_bits(bits as u32).is_normal()),
            Type::F64 => (f64::from_bits(bits), f64::from_bits(bits).is_normal()),
            _ => return None,
        };
        let is_strict = self.context.declaration.attributes.flags.contains(FunctionFlags::STRICT_FP);
        (!is_strict && (is_normal || number == 0.0)).then_some(number)
    }

    /// The constant nearest to `number`, if it is zero or normal.
    fn constant(&mut self, ty: Type, number: f64) -> Option<Value> {
        let bits = match ty {
            Type::F32 if number == 0.0 || (number as f32).is_normal() => (number as f32).to_bits().into(),
            Type::F64 if number == 0.0 || number.is_normal() => number.to_bits(),
            _ => return None,
        };
        Some(self.function.const_float(ty, bits))
    }

    #[inline]
    pub(super) fn float_binary(&mut self, instruction: Value) -> Option<Value> {
        let opcode = self.function.opcode(instruction);
        if opcode.is_commutative() && self.function.is_constant(self.function.operand(instruction, 0)) {
            self.function.operands_mut(instruction).swap(0, 1);
        }
        let (left, right) = self.pair(instruction);
        let (ty, flags, second) = (self.function.ty(left), self.function.flags(instruction), self.number(right)?);
        if let Some(first) = self.number(left) {
            // A double has over twice a float's digits, so rounding twice gives the same as rounding once.
            let result = match opcode {
                Opcode::FAdd => first + second,
                Opcode::FSub => first - second,
                Opcode::FMul => first * second,
                Opcode::FDiv => first / second,
                _ => return None,
            };
            return self.constant(ty, result);
        }
        let ignores_sign = flags.contains(Flags::NSZ);
        match opcode {
            Opcode::FAdd if second == 0.0 && (ignores_sign || second.is_sign_negative()) => Some(left),
            Opcode::FSub if second == 0.0 && (ignores_sign || second.is_sign_positive()) => Some(left),
            Opcode::FMul | Opcode::FDiv if second == 1.0 => Some(left),
            Opcode::FMul if second == -1.0 => Some(self.build(Opcode::FNeg, ty, &[left], flags)),
            Opcode::FDiv if flags.contains(Flags::ARCP) || second.to_bits() << 12 == 0 => {
                let reciprocal = self.constant(ty, 1.0 / second)?;
                Some(self.binary(Opcode::FMul, left, reciprocal, flags))
            }
            _ => None,
        }
    }

    pub(super) fn float_negation(&mut self, negation: Value) -> Option<Value> {
        let (ty, operand) = (self.function.ty(negation), self.function.operand(negation, 0));
        match self.function.float_bits(operand) {
            Some(bits) => Some(self.function.const_float(ty, bits ^ 1 << (ty.bits() - 1))),
            None if self.function.opcode(operand) == Opcode::Select => {
                let &[condition, if_true, if_false] = self.function.operands(operand) else { return None };
                let operands = [condition, self.negated(if_true)?, self.negated(if_false)?];
                Some(self.build(Opcode::Select, ty, &operands, self.function.flags(operand)))
            }
            None => self.negated(operand),
        }
    }

    /// What `value` is the negation of.
    fn negated(&self, value: Value) -> Option<Value> {
        (self.function.opcode(value) == Opcode::FNeg).then(|| self.function.operand(value, 0))
    }

    pub(super) fn float_comparison(&mut self, comparison: Value, predicate: FloatPredicate) -> Option<Value> {
        let (left, right) = self.pair(comparison);
        let (left, right) = (self.number(left)?, self.number(right)?);
        let outcome = u8::from(left == right) | u8::from(left > right) << 1 | u8::from(left < right) << 2;
        Some(self.function.const_bool(predicate as u8 & outcome != 0))
    }

    pub(super) fn constant_float_cast(&mut self, opcode: Opcode, operand: Value, ty: Type) -> Option<Value> {
        // Larger integers would be rounded twice.
        const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;
        let number = match opcode {
            Opcode::UiToFp => self.function.int_value(operand).filter(|&number| number < EXACT)? as f64,
            Opcode::SiToFp => {
                self.function.signed_int_value(operand).filter(|number| number.unsigned_abs() < EXACT)? as f64
            }
            Opcode::FpExt | Opcode::FpTrunc => self.number(operand)?,
            Opcode::FpToSi | Opcode::FpToUi => {
                let limit = 2f64.powi(ty.bits().min(64) as i32 - 1);
                let least = if opcode == Opcode::FpToSi { -limit } else { 0.0 };
                let number = self.number(operand).filter(|number| (least..limit).contains(number))?;
                return Some(self.function.const_signed(ty, number as i64));
            }
            _ => return None,
        };
        self.constant(ty, number)
    }
}
