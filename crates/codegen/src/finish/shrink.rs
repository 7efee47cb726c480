//! Rewrites instructions into equal ones with shorter encodings, now that their registers are known.

use super::{Code, Facts};
use wavelane_isa::{Form, Format, Inst, Modifiers, Op, Operand, OperandType, Target};

pub(super) fn shrink(code: &mut Code, target: Target) {
    for index in 0..code.insts.len() {
        let (inst, note) = (&code.insts[index], code.notes[index]);
        if inst.form != Form::Auto || note.facts.contains(Facts::VERBATIM) {
            continue;
        }
        let shorter = match inst.info().format {
            Format::Vop | Format::Vopc => shrink_vector(inst, target),
            Format::Sop1 | Format::Sop2 | Format::Sopc if code.fixup(note).is_none() => shrink_scalar(inst, target),
            _ => None,
        };
        if let Some(shorter) = shorter {
            code.insts[index] = shorter;
        }
    }
}

fn is_literal(operand: Operand, ty: OperandType) -> bool {
    matches!(operand, Operand::Const(constant) if !constant.is_inline(ty))
}

#[inline]
fn shrink_vector(inst: &Inst, target: Target) -> Option<Inst> {
    let forms = match inst.op {
        Op::v_fma_f32 => [Some(Op::v_fmac_f32), Some(Op::v_fmaak_f32), Some(Op::v_fmamk_f32)],
        Op::v_mad_f32 => [Some(Op::v_mac_f32), Some(Op::v_madak_f32), Some(Op::v_madmk_f32)],
        Op::v_fma_f16 => [Some(Op::v_fmac_f16), None, None],
        Op::v_fma_f64 => [Some(Op::v_fmac_f64), None, None],
        _ => return with_vgpr_second(inst, target).filter(|commuted| target.has_form(commuted.op, Form::E32)),
    };
    let [accumulating, adding_literal, scaling_by_literal] = forms.map(|op| op.filter(|&op| target.has(op)));
    if inst.mods != Modifiers::default() {
        return None;
    }
    let inst = with_vgpr_second(inst, target).unwrap_or(*inst);
    let ([a, b, c, _], ty) = (inst.srcs, inst.info().srcs[0].ty);
    let (op, srcs) = match () {
        _ if !b.is_vgpr() => return None,
        _ if c == inst.defs[0] => (accumulating?, [a, b, c]),
        _ if is_literal(c, ty) && !is_literal(a, ty) => (adding_literal?, [a, b, c]),
        _ if is_literal(a, ty) && c.is_vgpr() => (scaling_by_literal?, [b, a, c]),
        _ => return None,
    };
    Some(Inst::new(op, &inst.defs[..1], &srcs))
}

/// The instruction commuted, if that brings a VGPR to the second source, where the short encodings need one.
#[inline]
fn with_vgpr_second(inst: &Inst, target: Target) -> Option<Inst> {
    if inst.srcs[0].is_vgpr() && inst.srcs[1].is_some() && !inst.srcs[1].is_vgpr() {
        inst.commuted(target)
    } else {
        None
    }
}

fn shrink_scalar(inst: &Inst, target: Target) -> Option<Inst> {
    let literal =
        |operand: Operand| operand.as_const().filter(|_| is_literal(operand, OperandType::B32)).map(|bits| bits as u32);
    if inst.op == Op::s_mov_b32 {
        let value = literal(inst.srcs[0])?;
        let reversed = Operand::imm(value.reverse_bits());
        return match i16::try_from(value as i32) {
            Ok(short) => Some(Inst::new(Op::s_movk_i32, &inst.defs[..1], &[]).with_offset(short.into())),
            Err(_) => literal(reversed).is_none().then(|| Inst::new(Op::s_brev_b32, &inst.defs[..1], &[reversed])),
        };
    }
    let inst = if inst.srcs[0].as_const().is_some() { inst.commuted(target)? } else { *inst };
    let (register, value) = (inst.srcs[0], literal(inst.srcs[1])?);
    let (signed, unsigned) = match inst.op {
        Op::s_add_i32 if register == inst.defs[0] => (Some(Op::s_addk_i32), None),
        Op::s_mul_i32 if register == inst.defs[0] => (Some(Op::s_mulk_i32), None),
        Op::s_cmp_eq_i32 | Op::s_cmp_eq_u32 => (Some(Op::s_cmpk_eq_i32), Some(Op::s_cmpk_eq_u32)),
        Op::s_cmp_lg_i32 | Op::s_cmp_lg_u32 => (Some(Op::s_cmpk_lg_i32), Some(Op::s_cmpk_lg_u32)),
        Op::s_cmp_gt_i32 => (Some(Op::s_cmpk_gt_i32), None),
        Op::s_cmp_ge_i32 => (Some(Op::s_cmpk_ge_i32), None),
        Op::s_cmp_lt_i32 => (Some(Op::s_cmpk_lt_i32), None),
        Op::s_cmp_le_i32 => (Some(Op::s_cmpk_le_i32), None),
        Op::s_cmp_gt_u32 => (None, Some(Op::s_cmpk_gt_u32)),
        Op::s_cmp_ge_u32 => (None, Some(Op::s_cmpk_ge_u32)),
        Op::s_cmp_lt_u32 => (None, Some(Op::s_cmpk_lt_u32)),
        Op::s_cmp_le_u32 => (None, Some(Op::s_cmpk_le_u32)),
        _ => return None,
    };
    let op =
        signed.filter(|_| i16::try_from(value as i32).is_ok()).or(unsigned.filter(|_| u16::try_from(value).is_ok()))?;
    // The short encodings have seven bits for their register.
    let fits = target.has(op) && register.as_reg().is_some_and(|range| !range.first.is_any_width());
    fits.then(|| Inst::new(op, &inst.defs[..1], &[register]).with_offset(value as i32))
}
