//! Roughly how many machine instructions an IR instruction becomes.

use wavelane_ir::{Function, Opcode, Type, Value};

/// A division or a transcendental function.
const LONG_SEQUENCE: u32 = 12;

/// The registers that a value of the type takes. An aggregate is taken to be large.
pub(super) fn dwords(ty: Type) -> u32 {
    if ty.is_aggregate() { LONG_SEQUENCE } else { ty.bits().div_ceil(32).max(1) }
}

pub(super) fn of(function: &Function, instruction: Value) -> u32 {
    use Opcode::*;
    use wavelane_ir::Intrinsic::*;
    let ty = function.ty(instruction);
    let has_constant_last = || function.operands(instruction).last().is_some_and(|&last| function.is_constant(last));
    let per_element = match function.opcode(instruction) {
        Phi | Br | Bitcast | Freeze | PtrToInt | IntToPtr | FNeg | Intrinsic(Fabs) | ExtractValue | InsertValue => 0,
        Opcode::Trunc if ty != Type::I1 => 0,
        ExtractElement | InsertElement if has_constant_last() => 0,
        ExtractElement | InsertElement => return 2 * dwords(function.ty(function.operand(instruction, 0))),
        PtrAdd if has_constant_last() => 0,
        Load | Store | ShuffleVector | Intrinsic(Matrix) => return 1,
        UDiv | SDiv | URem | SRem if has_constant_last() && ty.bits() <= 32 => 4,
        UDiv | SDiv | URem | SRem => LONG_SEQUENCE * dwords(ty.element()).pow(3).min(16),
        FDiv | FRem | Call | CallIndirect | InlineAsm => LONG_SEQUENCE,
        Intrinsic(Sqrt | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | Powi | Round) => LONG_SEQUENCE,
        FpToUi | FpToSi if ty.element_bits() > 32 => LONG_SEQUENCE,
        UiToFp | SiToFp if function.ty(function.operand(instruction, 0)).element_bits() > 32 => LONG_SEQUENCE,
        Mul => dwords(ty.element()).pow(2),
        _ if ty.element().is_float() => 1,
        _ => dwords(ty.element()),
    };
    per_element.saturating_mul(ty.element_count())
}
