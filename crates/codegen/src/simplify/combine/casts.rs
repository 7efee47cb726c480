//! Folds casts of constants and pairs of casts.

use wavelane_ir::{AddressSpace, Flags, Opcode, Type, Value};

use super::Combiner;
use super::constants::{all_ones, sign_extend};

impl Combiner<'_> {
    #[inline]
    pub(super) fn cast(&mut self, cast: Value) -> Option<Value> {
        let (opcode, ty, operand) =
            (self.function.opcode(cast), self.function.ty(cast), self.function.operand(cast, 0));
        match self.function.opcode(operand) {
            _ if self.function.ty(operand) == ty => Some(operand),
            inner if inner.is_constant() => self.constant_cast(opcode, operand, ty),
            inner if inner.is_cast() => self.cast_pair(inner, opcode, operand, ty),
            _ => None,
        }
    }

    fn constant_cast(&mut self, opcode: Opcode, operand: Value, ty: Type) -> Option<Value> {
        let from = self.function.ty(operand);
        match opcode {
            Opcode::Bitcast | Opcode::Trunc if self.function.is_undefined(operand) => {
                Some(self.function.const_undef(ty))
            }
            Opcode::Bitcast if self.function.is_zero(operand) => Some(self.function.const_zero(ty)),
            Opcode::Bitcast if ty.is_scalar() => self.constant_of_bits(ty, self.function.constant_bits(operand)?),
            Opcode::Trunc | Opcode::ZExt => Some(self.int(ty, self.function.int_value(operand)?)),
            Opcode::SExt => {
                Some(self.function.const_signed(ty, sign_extend(self.function.int_value(operand)?, from.bits())))
            }
            _ => self.constant_float_cast(opcode, operand, ty),
        }
    }

    /// The integer or float of at most 64 bits with this encoding.
    pub(super) fn constant_of_bits(&mut self, ty: Type, bits: u64) -> Option<Value> {
        match ty.bits() {
            ..=64 if ty.is_int() => Some(self.int(ty, bits)),
            _ => ty.is_float().then(|| self.function.const_float(ty, bits)),
        }
    }

    fn cast_pair(&mut self, inner: Opcode, outer: Opcode, middle: Value, ty: Type) -> Option<Value> {
        use Opcode::*;
        let source = self.function.operand(middle, 0);
        let (from, via) = (self.function.ty(source), self.function.ty(middle));
        let returns = from == ty;
        Some(match (inner, outer) {
            (Bitcast, Bitcast) | (Trunc, Trunc) | (ZExt, ZExt | SExt) | (SExt, SExt) | (FpExt, FpExt) => {
                self.convert(inner, source, ty)
            }
            (ZExt | SExt, Trunc) => self.convert(if ty.bits() < from.bits() { Trunc } else { inner }, source, ty),
            (Trunc, ZExt) if returns && self.function.flags(middle).contains(Flags::NUW) => source,
            (Trunc, SExt) if returns && self.function.flags(middle).contains(Flags::NSW) => source,
            (Trunc, ZExt) if returns && ty == Type::I32 => {
                self.with_constant(And, source, all_ones(via.bits()), Flags::empty())
            }
            (PtrToInt, IntToPtr) | (IntToPtr, PtrToInt) if returns && via.bits() >= from.bits() => source,
            (AddrSpaceCast, AddrSpaceCast) if returns && via.address_space() == Some(AddressSpace::FLAT) => source,
            _ => return None,
        })
    }
}
