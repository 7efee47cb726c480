//! The algebra of scalar integers and pointer offsets. Constants end up on the right.

use wavelane_ir::{Flags, Intrinsic, Opcode, Type, Value};

use super::Combiner;
use super::constants::{all_ones, evaluate, sign_extend};

const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);

impl Combiner<'_> {
    #[inline]
    pub(super) fn int_binary(&mut self, instruction: Value) -> Option<Value> {
        let (opcode, ty) = (self.function.opcode(instruction), self.function.ty(instruction));
        let (mut left, mut right) = self.pair(instruction);
        if opcode.is_commutative() && self.function.is_constant(left) {
            self.function.operands_mut(instruction).swap(0, 1);
            (left, right) = (right, left);
        }
        match (self.function.int_value(left), self.function.int_value(right)) {
            (Some(left), Some(right)) => Some(self.int(ty, evaluate(opcode, ty.bits(), left, right)?)),
            (Some(0), None) if opcode != Opcode::Sub => Some(left),
            (None, Some(constant)) => self
                .identity(opcode, left, right, constant)
                .or_else(|| self.cheaper_operation(instruction, left, constant))
                .or_else(|| self.merge_constants(instruction, left, constant)),
            (Some(constant), None) if opcode == Opcode::Sub => self.subtraction_from(constant, right),
            _ => self
                .cancel(opcode, ty, left, right)
                .or_else(|| self.gated_product(opcode, left, right))
                .or_else(|| self.rotation(opcode, left, right)),
        }
    }

    /// A result that is one of the operands, or zero.
    fn identity(&mut self, opcode: Opcode, left: Value, right: Value, constant: u64) -> Option<Value> {
        use Opcode::*;
        let ty = self.function.ty(left);
        let is_ones = constant == all_ones(ty.bits());
        match (opcode, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) => Some(left),
            (Mul | And, 0) => Some(right),
            (URem | SRem, 1) => Some(self.int(ty, 0)),
            (And, _) if is_ones => Some(left),
            (Or, _) if is_ones => Some(right),
            (Xor, 1) if ty == Type::I1 => self.inverse_comparison(left),
            _ => None,
        }
    }

    fn cheaper_operation(&mut self, instruction: Value, left: Value, constant: u64) -> Option<Value> {
        let (flags, width) = (self.function.flags(instruction), self.function.ty(left).bits());
        let (is_power, log) = (constant.is_power_of_two(), u64::from(constant.trailing_zeros()));
        // The sign bit is a power of two only as an unsigned number, and is its own negation.
        let is_sign_bit = constant == 1 << (width - 1);
        let signed_promise = if is_sign_bit { Flags::empty() } else { flags & Flags::NSW };
        Some(match self.function.opcode(instruction) {
            Opcode::Sub => self.with_constant(Opcode::Add, left, constant.wrapping_neg(), signed_promise),
            Opcode::Mul if is_power => self.with_constant(Opcode::Shl, left, log, flags & Flags::NUW | signed_promise),
            Opcode::Mul if constant == all_ones(width) => {
                let zero = self.int(self.function.ty(left), 0);
                self.binary(Opcode::Sub, zero, left, flags & Flags::NSW)
            }
            Opcode::UDiv if is_power => self.with_constant(Opcode::LShr, left, log, flags),
            Opcode::URem if is_power => self.with_constant(Opcode::And, left, constant - 1, Flags::empty()),
            Opcode::SDiv if is_power && !is_sign_bit && flags.contains(Flags::EXACT) => {
                self.with_constant(Opcode::AShr, left, log, flags)
            }
            _ => return None,
        })
    }

    /// Two operations with constants in a row.
    fn merge_constants(&mut self, instruction: Value, left: Value, outer: u64) -> Option<Value> {
        use Opcode::*;
        let (opcode, inner_opcode) = (self.function.opcode(instruction), self.function.opcode(left));
        if !inner_opcode.is_int_binary() {
            return None;
        }
        if let (Sub, Add, (minuend, subtrahend)) = (inner_opcode, opcode, self.pair(left))
            && let Some(inner) = self.function.int_value(minuend)
        {
            let minuend = self.int(self.function.ty(left), inner.wrapping_add(outer));
            return Some(self.binary(Sub, minuend, subtrahend, Flags::empty()));
        }
        let (source, inner) = self.match_constant(left, inner_opcode)?;
        let (ty, inner_flags) = (self.function.ty(left), self.function.flags(left));
        let (width, common) = (ty.bits(), self.function.flags(instruction) & inner_flags);
        let shifts_fit = inner.max(outer) < width.into();
        Some(match (inner_opcode, opcode) {
            (Add, Add) => {
                let sum = inner.wrapping_add(outer);
                let signed_sum = sign_extend(inner, width).checked_add(sign_extend(outer, width));
                let kept = if signed_sum == Some(sign_extend(sum, width)) { NO_WRAP } else { Flags::NUW };
                self.with_constant(Add, source, sum, common & kept)
            }
            (And, And) | (Or, Or) | (Xor, Xor) | (Mul, Mul) => self.with_constant(
                opcode,
                source,
                evaluate(opcode, width, inner, outer)?,
                common & (Flags::DISJOINT | Flags::NUW),
            ),
            (Shl, Shl) | (LShr, LShr) | (AShr, AShr) if shifts_fit && inner + outer < width.into() => {
                self.with_constant(opcode, source, inner + outer, common)
            }
            (Shl, LShr) if shifts_fit && inner >= outer && inner_flags.contains(Flags::NUW) => {
                self.with_constant(Shl, source, inner - outer, inner_flags)
            }
            (Shl, AShr) if shifts_fit && inner >= outer && inner_flags.contains(Flags::NSW) => {
                self.with_constant(Shl, source, inner - outer, inner_flags)
            }
            (Shl, LShr) if shifts_fit && inner == outer => {
                self.with_constant(And, source, all_ones(width) >> outer, Flags::empty())
            }
            (LShr, And) if inner < width.into() && (all_ones(width) >> inner) & !outer == 0 => left,
            _ => return None,
        })
    }

    /// `constant - (x + c)`
    fn subtraction_from(&mut self, constant: u64, right: Value) -> Option<Value> {
        let (source, inner) = self.match_constant(right, Opcode::Add)?;
        let minuend = self.int(self.function.ty(right), constant.wrapping_sub(inner));
        Some(self.binary(Opcode::Sub, minuend, source, Flags::empty()))
    }

    /// A product with a factor that is a boolean.
    fn gated_product(&mut self, opcode: Opcode, left: Value, right: Value) -> Option<Value> {
        let (function, ty) = (&*self.function, self.function.ty(left));
        let gate_of = |factor: Value, other: Value| {
            let is_boolean = opcode == Opcode::Mul
                && function.opcode(factor) == Opcode::ZExt
                && function.ty(function.operand(factor, 0)) == Type::I1;
            is_boolean.then(|| (function.operand(factor, 0), other))
        };
        let (condition, other) = gate_of(left, right).or_else(|| gate_of(right, left))?;
        let zero = self.int(ty, 0);
        Some(self.build(Opcode::Select, ty, &[condition, other, zero], Flags::empty()))
    }

    /// Two shifts of one dword that together rotate it.
    fn rotation(&mut self, opcode: Opcode, left: Value, right: Value) -> Option<Value> {
        let shifts = |up, down| self.match_constant(up, Opcode::Shl).zip(self.match_constant(down, Opcode::LShr));
        let ((source, amount), (other, rest)) = shifts(left, right).or_else(|| shifts(right, left))?;
        let is_rotation = matches!(opcode, Opcode::Add | Opcode::Or | Opcode::Xor)
            && (source, self.function.ty(source)) == (other, Type::I32)
            && amount + rest == 32;
        is_rotation.then(|| {
            let amount = self.int(Type::I32, amount);
            self.build(Opcode::Intrinsic(Intrinsic::Fshl), Type::I32, &[source, source, amount], Flags::empty())
        })
    }

    /// Operands that undo each other.
    fn cancel(&mut self, opcode: Opcode, ty: Type, left: Value, right: Value) -> Option<Value> {
        match opcode {
            Opcode::And | Opcode::Or if left == right => Some(left),
            Opcode::And if ty == Type::I1 => self.range_check(left, right).or_else(|| self.range_check(right, left)),
            Opcode::Sub | Opcode::Xor if left == right => Some(self.function.const_zero(ty)),
            Opcode::Add
                if self.function.opcode(right) == Opcode::Sub
                    && self.function.is_zero(self.function.operand(right, 0)) =>
            {
                Some(self.binary(Opcode::Sub, left, self.function.operand(right, 1), Flags::empty()))
            }
            Opcode::Sub if self.function.opcode(left) == Opcode::Add => match self.pair(left) {
                (first, second) if second == right => Some(first),
                (first, second) if first == right => Some(second),
                _ => None,
            },
            _ => None,
        }
    }

    #[inline]
    pub(super) fn pointer_addition(&mut self, instruction: Value) -> Option<Value> {
        let (pointer, offset) = self.pair(instruction);
        let outer = self.function.int_value(offset)?;
        if outer == 0 {
            return Some(pointer);
        }
        let (base, inner) = self.match_constant(pointer, Opcode::PtrAdd)?;
        let sum = self.int(self.function.ty(offset), inner.wrapping_add(outer));
        let common = self.function.flags(instruction) & self.function.flags(pointer);
        let flags = if common.contains(Flags::INBOUNDS) { common } else { common & Flags::NUW };
        Some(self.binary(Opcode::PtrAdd, base, sum, flags))
    }
}
