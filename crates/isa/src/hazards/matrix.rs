//! The wait states around MFMA instructions, which follow from their passes and the unit that runs them.

use super::rule::Pair;
use super::{Kinds, Slots};
use crate::{Features, Inst, Mfma, OpFlags, OperandType, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum MatrixUnit {
    /// The dense matrix unit, "XDL".
    Dense,
    /// From gfx942 on, products of plain f32 matrices run elsewhere.
    Single,
    Double,
}

/// What decides an MFMA's distances. Other instructions have no passes.
#[derive(Clone, Copy, Debug)]
pub(super) struct MatrixShape {
    pub unit: MatrixUnit,
    pub passes: u8,
}

impl MatrixShape {
    #[inline]
    pub fn of(inst: &Inst, target: Target) -> MatrixShape {
        let info = inst.info();
        if !info.is(OpFlags::MFMA) {
            return MatrixShape { unit: MatrixUnit::Dense, passes: 0 };
        }
        let name = inst.op.name();
        let unit = match info.defs[0].ty {
            OperandType::F64 => MatrixUnit::Double,
            _ if target.is_cdna3() && name.ends_with("_f32") => MatrixUnit::Single,
            _ => MatrixUnit::Dense,
        };
        // In an `f8f6f4` product these fields are the inputs' formats, of which the first two have eight bits.
        let Mfma { cbsz, blgp, .. } = inst.mods.mfma();
        let is_narrow = name.ends_with("f8f6f4") && cbsz > 1 && blgp > 1;
        MatrixShape { unit, passes: target.matrix_passes(inst.op) as u8 >> u8::from(is_narrow) }
    }

    fn is_small_double(self) -> bool {
        self.unit == MatrixUnit::Double && self.passes == 4
    }

    /// Until the result is in its registers.
    fn result_ready(self, target: Target) -> u8 {
        match self.unit {
            MatrixUnit::Dense => self.passes + 3 + u8::from(is_cdna4(target) && self.passes != 2),
            MatrixUnit::Single | MatrixUnit::Double if self.passes == 4 => 6,
            MatrixUnit::Single => self.passes + 2,
            MatrixUnit::Double => self.passes + 3,
        }
    }
}

/// No MFMA needs more wait states after it.
pub(super) const LONGEST: u8 = 20;

fn is_cdna4(target: Target) -> bool {
    target.has_feature(Features::CDNA4)
}

/// From an MFMA's result to an instruction, other than an MFMA, that reads or overwrites it.
pub(super) fn result_to_other(pair: Pair) -> u8 {
    let shape = pair.first.matrix;
    let is_memory_read = !pair.second.is(Kinds::VALU) && !pair.second_access.is_write();
    match shape.unit {
        MatrixUnit::Double if is_memory_read => [18, 9][usize::from(shape.is_small_double())],
        MatrixUnit::Double if pair.second_access.is_write() => [11, 6][usize::from(shape.is_small_double())],
        _ => shape.result_ready(pair.target),
    }
}

/// From an MFMA's result to another MFMA that reads it.
pub(super) fn result_to_matrix(pair: Pair) -> u8 {
    let (first, second, target) = (pair.first.matrix, pair.second.matrix, pair.target);
    if !pair.second_access.slot.intersects(Slots::SOURCE_2) {
        return first.result_ready(target);
    }
    if pair.first_access.span == pair.second_access.span {
        return match first.passes {
            2 if target.is_cdna3() => 2,
            _ if first.is_small_double() && second.is_small_double() => 4,
            _ => 0,
        };
    }
    match (first.unit, second.unit) {
        (MatrixUnit::Double | MatrixUnit::Single, MatrixUnit::Dense) => 0,
        (MatrixUnit::Double, _) if first.is_small_double() => 4,
        (MatrixUnit::Double, _) => first.passes + 1,
        (MatrixUnit::Single, _) => first.passes,
        (MatrixUnit::Dense, MatrixUnit::Dense) => {
            first.passes + u8::from(target.is_cdna3()) + u8::from(is_cdna4(target))
        }
        (MatrixUnit::Dense, _) => first.passes + 1 + u8::from(is_cdna4(target) && first.passes != 2),
    }
}

/// From an MFMA's reading its accumulator to an instruction, other than an MFMA, that overwrites it.
pub(super) fn accumulator_to_write(pair: Pair) -> u8 {
    let shape = pair.first.matrix;
    if shape.unit == MatrixUnit::Dense { shape.passes.saturating_sub(1) } else { 0 }
}
