//! Matrix instructions: WMMA on RDNA and MFMA on CDNA, dense and sparse.

use smallvec::SmallVec;
use wavelane_ir::{Error, IntrinsicNameId, Payload, Type, Value};
use wavelane_isa::{Accepts, Mfma, Op, OpFlags, Target};

use crate::mir::{File, Inst, Operand};
use crate::select::Selector;

/// The opcode of the last intrinsic looked up. A kernel seldom uses more than one.
pub(super) type LastOp = Option<(IntrinsicNameId, Op)>;

/// An intrinsic is named like its instruction on some processor, and then come its overloaded types.
fn find_op(target: Target, intrinsic: &str) -> Option<Op> {
    let mnemonic = intrinsic.replacen("llvm.amdgcn", "v", 1).replace('.', "_");
    let ends = std::iter::once(mnemonic.len()).chain(mnemonic.rmatch_indices('_').map(|(end, _)| end));
    ends.filter_map(|end| target.find_op(&mnemonic[..end])).find(|op| op.info().is(OpFlags::MFMA | OpFlags::WMMA))
}

impl Selector<'_> {
    pub(super) fn select_matrix(&mut self, call: Value) -> Result<(), Error> {
        let Payload::IntrinsicName(name) = self.ir.payload(call) else { return Err(self.unsupported(call)) };
        let known = self.system.last_matrix_op.filter(|&(last, _)| last == name).map(|(_, op)| op);
        let op = known
            .or_else(|| find_op(self.target, &self.context.module.intrinsic_names[name]))
            .ok_or_else(|| self.unsupported(call))?;
        self.system.last_matrix_op = Some((name, op));
        let info = op.info();
        let (is_mfma, is_sparse) = (info.is(OpFlags::MFMA), info.is(OpFlags::SPARSE));
        let mut inst = Inst::new(op, &[], &[]);
        let matrix_count = 3 + usize::from(is_sparse);
        let (mut matrices, mut controls) = (SmallVec::<[Value; 4]>::new(), SmallVec::<[u8; 3]>::new());
        for &operand in self.ir.operands(call) {
            if matrices.len() < matrix_count && self.ir.ty(operand) != Type::I1 {
                matrices.push(operand);
            } else {
                controls.push(self.ir.int_value(operand).ok_or_else(|| self.unsupported(call))? as u8);
            }
        }
        match controls[..] {
            [cbsz, abid, blgp] if is_mfma => inst.mods.set_mfma(Mfma { cbsz, abid, blgp }),
            [cbsz, abid] if is_mfma => inst.mods.set_mfma(Mfma { cbsz, abid, blgp: 0 }),
            [signed_a, signed_b, clamp] => (inst.mods.neg, inst.mods.clamp) = (signed_a | signed_b << 1, clamp != 0),
            [high_halves] if self.target.allowed_modifiers(op).op_sel() => inst.mods.op_sel = high_halves << 2,
            [] | [0] if !is_mfma => {}
            _ => return Err(self.unsupported(call)),
        }
        // The instruction has the sparse index before the accumulator.
        if is_sparse && matrices.len() == matrix_count {
            matrices.swap(2, 3);
        }
        let fits = |(&matrix, wanted): (&Value, &wavelane_isa::OperandInfo)| {
            let ty = self.ir.ty(matrix);
            matches!(ty.element_bits(), 8 | 16 | 32 | 64) && ty.bits().div_ceil(32) == wanted.dwords(self.target).into()
        };
        if matrices.len() != matrix_count
            || !matrices.iter().zip(&info.srcs).all(fits)
            || self.ir.ty(call) != self.ir.ty(matrices[matrix_count - 1])
        {
            return Err(
                self.error(call, format_args!("the operands do not fit `{op}` in wave{}", self.target.wave_size()))
            );
        }
        let accumulator = matrix_count - 1;
        for (source, &matrix) in inst.srcs.iter_mut().zip(&matrices[..accumulator]) {
            *source = self.operand(matrix);
        }
        if self.ir.is_zero(matrices[accumulator])
            && info.srcs[accumulator].accepts.contains(Accepts::INLINE)
            && !info.defs[0].ty.is_16_bit()
            && inst.mods.op_sel == 0
        {
            inst.srcs[accumulator] = Operand::ZERO;
        } else {
            let dwords = self.dwords(matrices[accumulator]);
            let variable = self.function.variable(File::Vector, dwords.len() as u8);
            self.copy_dwords_into(variable, &dwords);
            (inst.defs[0], inst.srcs[accumulator]) = (variable.into(), variable.into());
        }
        let [result, _] = self.emit_inst(inst);
        self.define(call, result);
        Ok(())
    }
}
