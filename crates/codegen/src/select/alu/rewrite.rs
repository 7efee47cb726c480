//! Emits an earlier instruction again with more to do, in place of a separate instruction that reads its result.

use wavelane_ir::FunctionFlags;
use wavelane_isa::{Form, Modifiers, Omod, Op, OperandType, Sdwa, SdwaSelect, SdwaUnused};

use super::facts::Definition;
use super::float::{Float, Precision};
use crate::mir::{Inst, Operand};
use crate::select::Selector;

impl Selector<'_> {
    /// Offers the last instruction, which made `dword`, to the one reader of that dword.
    #[inline]
    pub(super) fn offer_last_instruction(&mut self, dword: Operand) {
        let position = self.insts.len() as u32 - 1;
        self.update_fact(dword, |fact| (fact.definition, fact.absorbable) = (Definition::Instruction(position), true));
    }

    /// The offered instruction that made `dword`, without its destination.
    #[inline]
    fn offered_instruction(&self, dword: Operand) -> Option<Inst> {
        let Definition::Instruction(position) = self.absorbable(dword) else { return None };
        let inst = self.insts.get(position as usize).filter(|inst| inst.defs == [dword, Operand::None])?;
        (dword.is_vector() && !inst.srcs.contains(&dword)).then_some(Inst { defs: Default::default(), ..*inst })
    }

    /// Computes the 16-bit `high` straight into the upper half of `low`.
    pub(super) fn compute_into_high_half(&mut self, high: Operand, low: Operand) -> Option<Operand> {
        let mut inst = self.offered_instruction(high).filter(|_| low.is_vector() && self.fact(low).absorbable)?;
        let op = inst.op().filter(|op| op.info().defs[0].ty.is_16_bit())?;
        let allowed = self.target.allowed_modifiers(op);
        match inst.form {
            _ if op == Op::v_fma_mixlo_f16 => inst.opcode = Op::v_fma_mixhi_f16.into(),
            Form::Auto if allowed.op_sel() && self.target.has_true16() => inst.mods.op_sel |= Modifiers::OP_SEL_DST,
            Form::Auto | Form::Sdwa
                if allowed.sdwa() && inst.srcs[..op.info().source_count()].iter().all(|source| source.is_vector()) =>
            {
                let sdwa = if inst.form == Form::Sdwa { inst.mods.sdwa() } else { Sdwa::default() };
                inst.mods.set_sdwa(Sdwa { dst: SdwaSelect::Word1, unused: SdwaUnused::Preserve, ..sdwa });
                inst.form = Form::Sdwa;
            }
            _ => return None,
        }
        inst.srcs[3] = low;
        Some(self.emit_inst(inst)[0])
    }

    /// A `float` product or multiply-add, rounded on to `half` by the same instruction.
    pub(super) fn compute_as_half(&mut self, source: Float) -> Option<Float> {
        let op = Op::v_fma_mixlo_f16;
        let mut inst = self.offered_instruction(source.words[0]).filter(|inst| inst.form == Form::Auto)?;
        let has_literal = inst
            .srcs
            .iter()
            .any(|source| source.as_u32().is_some_and(|bits| !wavelane_isa::is_inline(bits.into(), OperandType::F32)));
        if !self.target.has(op)
            || !source.is_plain()
            || inst.mods.clamp
            || (has_literal && !self.target.has_vop3_literal())
        {
            return None;
        }
        match inst.op()? {
            Op::v_fma_mix_f32 | Op::v_fma_f32 => {}
            // Adding minus zero keeps the sign of a zero product.
            Op::v_mul_f32 => (inst.srcs[2], inst.mods.neg) = (Operand::ZERO, inst.mods.neg | 4),
            _ => return None,
        }
        let result = self.emit_inst(Inst { opcode: op.into(), ..inst })[0];
        Some(self.arithmetic_result(op, result))
    }

    /// Limits `source` to the range from zero to one, with zero for NaN, if these are the bounds.
    pub(super) fn compute_clamped(&mut self, source: Float, bounds: [Float; 2]) -> Option<Float> {
        let is_unit = bounds.map(|bound| bound.as_constant().map(f64::to_bits))
            == [0.0, 1.0].map(|bound: f64| Some(bound.to_bits()));
        let keeps_nan = self.context.declaration.attributes.flags.contains(FunctionFlags::NO_DX10_CLAMP);
        if !is_unit || keeps_nan || !source.is_plain() || source.precision == Precision::Double {
            return None;
        }
        let mut inst = self
            .offered_instruction(source.words[0])
            .filter(|inst| inst.form == Form::Auto && inst.mods.omod == Omod::None)?;
        let result_ty = if source.precision == Precision::Half { OperandType::F16 } else { OperandType::F32 };
        let op =
            inst.op().filter(|&op| op.info().defs[0].ty == result_ty && self.target.allowed_modifiers(op).clamp())?;
        inst.mods.clamp = true;
        let result = self.emit_inst(inst)[0];
        Some(self.arithmetic_result(op, result))
    }
}
