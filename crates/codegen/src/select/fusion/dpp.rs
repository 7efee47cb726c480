//! Folds a DPP move into the instruction that reads it.

use wavelane_isa::{Form, Format, Modifiers, Op, OperandType};

use super::Fuser;
use crate::mir::{Inst, Marks, Operand};

impl Fuser<'_> {
    pub(super) fn absorb_dpp_move(&mut self, reader: &Inst) -> Option<()> {
        let (info, target) = (reader.info()?, self.function.target);
        let is_plain = info.format == Format::Vop
            && reader.form == Form::Auto
            && reader.marks == Marks::empty()
            && info.source_count() == 2
            && reader.defs[1] == Operand::None
            && reader.srcs[3] == Operand::None
            && info.defs[..1].iter().chain(&info.srcs[..2]).all(|operand| {
                matches!(operand.ty, OperandType::B32 | OperandType::F32) && operand.dwords(target) == 1
            })
            && reader.srcs[..2].iter().all(|source| source.is_vector())
            && reader.mods == Modifiers::default();
        if !is_plain {
            return None;
        }
        let is_move = |inst: &Inst| {
            inst.form == Form::Dpp16 && inst.op() == Some(Op::v_mov_b32) && reader.srcs.contains(&inst.defs[0])
        };
        let (position, &moved) = self.recent(|_| false).find(|(_, inst)| is_move(inst))?;
        let (op, other) = if reader.srcs[0] == moved.defs[0] {
            (reader.op()?, reader.srcs[1])
        } else {
            (info.commuted?, reader.srcs[0])
        };
        let fits = moved.mods.dpp().writes_every_lane()
            && moved.marks == Marks::empty()
            && self.has_one_reader(moved.defs[0])
            && self.is_stable(moved.srcs[0])
            && target.has(op)
            // The hardware may exchange a reversed opcode's sources before it applies DPP.
            && !op.name().contains("rev")
            && target.allowed_modifiers(op).short_dpp();
        fits.then(|| {
            self.done.remove(position);
            self.done.push(Inst {
                opcode: op.into(),
                defs: reader.defs,
                srcs: [moved.srcs[0], other, Operand::None, Operand::None],
                origin: reader.origin,
                ..moved
            });
        })
    }
}
