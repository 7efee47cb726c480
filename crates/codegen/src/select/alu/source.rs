//! Emits a vector instruction in its best shape: halves and bytes read in place, and sources in the order that the
//! short encoding needs.

use wavelane_isa::{Form, Format, Omod, Op, OperandType, Sdwa, SdwaSelect};

use super::IntOp;
use super::bytes::Byte;
use super::facts::Definition;
use crate::analysis::KnownBits;
use crate::mir::{Inst, Operand};
use crate::select::Selector;

impl Selector<'_> {
    /// Emits a vector ALU instruction and returns its first result.
    pub(super) fn emit_vector(&mut self, mut inst: Inst) -> Operand {
        let op = inst.op().expect("a machine instruction");
        let info = op.info();

        if matches!(info.format, Format::Vop | Format::Vopc) && inst.form == Form::Auto {
            if self.target.allowed_modifiers(op).op_sel() {
                self.select_halves(&mut inst, op);
            } else if self.target.has_sdwa() && self.target.allowed_modifiers(op).sdwa() {
                self.select_sub_dwords(&mut inst, op);
            }
        }
        if let Some(commuted) = info.commuted.filter(|&commuted| self.target.has(commuted))
            && inst.form == Form::Auto
            && inst.srcs[0].is_vector()
            && !inst.srcs[1].is_vector()
        {
            inst.srcs.swap(0, 1);
            (inst.opcode, inst.mods) = (commuted.into(), inst.mods.commuted());
        }
        let result = self.emit_inst(inst)[0];
        if info.defs[0].ty.is_16_bit() && info.format == Format::Vop && self.target.clears_high_half(op) {
            self.assume(result, KnownBits::at_most(0xffff));
        }
        result
    }

    fn select_halves(&self, inst: &mut Inst, op: Op) {
        for (index, _) in op.info().srcs.iter().enumerate().filter(|(_, wanted)| wanted.ty.is_16_bit()) {
            let (source, high) = self.half(inst.srcs[index], false);
            // Only vector registers have halves that can be named.
            if !high || source.is_vector() {
                inst.srcs[index] = source;
                inst.mods.op_sel |= u8::from(high) << index;
            }
        }
    }

    /// Turns to the SDWA form if that saves extracting a byte or a half.
    fn select_sub_dwords(&self, inst: &mut Inst, op: Op) {
        let info = op.info();
        let count = info.source_count();
        let is_readable = |source: &Operand| match *source {
            _ if !self.target.has_sdwa_scalar_operands() => source.is_vector(),
            Operand::Const(constant) => constant.bits() <= 64,
            _ => true,
        };
        let writes_vcc =
            info.defs[1].exists() || (info.format == Format::Vopc && !self.target.has_sdwa_scalar_operands());
        if count > 2 || writes_vcc || inst.mods.omod != Omod::None || !inst.srcs[..count].iter().all(is_readable) {
            return;
        }
        let mut sdwa = Sdwa::default();
        for index in 0..count {
            if let Some((source, select, signed)) = self.sub_dword(inst.srcs[index], info.srcs[index].ty)
                && source.is_vector()
            {
                (inst.srcs[index], sdwa.srcs[index]) = (source, select);
                sdwa.sext |= u8::from(signed) << index;
                inst.form = Form::Sdwa;
            }
        }
        if inst.form == Form::Sdwa {
            inst.mods.set_sdwa(sdwa);
        }
    }

    /// The byte or half that `dword` is, as far as an operand of type `ty` reads it, and whether it is sign-extended.
    fn sub_dword(&self, dword: Operand, ty: OperandType) -> Option<(Operand, SdwaSelect, bool)> {
        let Definition::Int(op, _, constant) = self.definition(dword) else { return None };
        if let (true, (source, true)) = (ty.is_16_bit(), self.half(dword, false)) {
            return Some((source, SdwaSelect::Word1, false));
        }
        let (width, signed) = match (op, constant.as_u32()?) {
            _ if ty != OperandType::B32 => return None,
            (IntOp::And, 0xff) | (IntOp::LShr, 24) => (1, false),
            (IntOp::And, 0xffff) | (IntOp::LShr, 16) => (2, false),
            (IntOp::SignExtend, 8) | (IntOp::AShr, 24) => (1, true),
            (IntOp::SignExtend, 16) | (IntOp::AShr, 16) => (2, true),
            _ => return None,
        };
        let (source, position) = match (width, self.byte(dword, 0), self.half(dword, false)) {
            (1, Byte::Of(source, index), _) => (source, index as usize),
            (2, _, (source, high)) => (source, 4 + usize::from(high)),
            _ => return None,
        };
        (source != dword).then_some((source, SdwaSelect::ALL[position], signed))
    }
}
