//! Decodes vector ALU instructions.

use super::decode::decode_sources;
use super::encode_vector::second_short_source;
use super::fields::{Field, dual, extension, long, short};
use super::operands::{FIRST_VECTOR, OperandDecoder, in_agprs};
use crate::error::{bail, ensure};
use crate::op::Encoding;
use crate::{
    Form, Format, Inst, InstFlags, Mfma, Omod, Op, OpFlags, OperandType, Reg, Result, Sdwa, SdwaSelect, SdwaUnused,
};

const VCC: u32 = Reg::VCC_LO.0 as u32;

pub(super) fn single(
    operands: &mut OperandDecoder,
    encoding: Encoding,
    bits: &mut u128,
    inst: &mut Inst,
) -> Result<()> {
    let target = operands.target;
    let is_long = matches!(encoding, Encoding::Vop3 | Encoding::Vop3p);
    let (mut defs, mut srcs) = if is_long { long_fields(bits, inst) } else { short_fields(encoding, bits) };
    inst.form = match srcs[0] {
        _ if !inst.info().srcs[0].exists() => {
            if is_long {
                Form::E64
            } else {
                Form::E32
            }
        }
        extension::CODE_DPP16 => Form::Dpp16,
        extension::CODE_DPP8 | extension::CODE_DPP8_FETCH_INACTIVE => Form::Dpp8,
        extension::CODE_SDWA if !is_long => Form::Sdwa,
        _ if is_long => Form::E64,
        _ => Form::E32,
    };
    ensure!(target.has_form(inst.op, inst.form), "it has no {:?} form", inst.form);
    match inst.form {
        Form::Dpp16 | Form::Dpp8 => dpp(operands, is_long, &mut srcs[0], inst)?,
        Form::Sdwa => sdwa(operands, encoding, &mut defs[0], &mut srcs, inst)?,
        _ => {}
    }
    if !is_long && target.has_true16() {
        split_halves(&mut defs[0], &mut srcs, inst);
    }
    let has_extension = std::mem::take(&mut operands.uses_tail);
    decode_operands(operands, defs, srcs, inst)?;
    let takes_literal = !has_extension && (!is_long || target.has_vop3_literal());
    ensure!(takes_literal || !operands.uses_tail, "this form takes no literal");
    operands.uses_tail |= has_extension;

    if inst.info().is(OpFlags::MFMA) {
        let (result, sources) = (long::AGPR_RESULT.take(bits) != 0, long::AGPR_SRCS.take(bits));
        let accumulator = result && !inst.info().is(OpFlags::SPARSE);
        inst.defs[0] = in_agprs(inst.defs[0], result);
        for (source, is_agpr) in inst.srcs.iter_mut().zip([sources & 1 != 0, sources & 2 != 0, accumulator]) {
            *source = in_agprs(*source, is_agpr);
        }
    }
    Ok(())
}

fn decode_operands(operands: &mut OperandDecoder, defs: [u32; 2], srcs: [u32; 3], inst: &mut Inst) -> Result<()> {
    let info = inst.info();
    if info.format != Format::Vopc || inst.op.writes_mask(operands.target) {
        inst.defs[0] = operands.register(defs[0], info.defs[0])?;
    }
    if info.defs[1].ty == OperandType::LaneMask {
        inst.defs[1] = operands.operand(defs[1], info.defs[1])?;
    }
    decode_sources(operands, inst, &srcs)
}

/// The destinations' numbers and the sources' codes, with VCC for the masks that the encoding implies.
fn short_fields(encoding: Encoding, bits: &mut u128) -> ([u32; 2], [u32; 3]) {
    let dst = short::DST.take(bits);
    let srcs = [short::SRC0.take(bits), FIRST_VECTOR + short::VSRC1.take(bits), VCC];
    ([if encoding == Encoding::Vopc { VCC } else { dst }, VCC], srcs)
}

fn long_fields(bits: &mut u128, inst: &mut Inst) -> ([u32; 2], [u32; 3]) {
    let (op, info) = (inst.op, inst.info());
    let (dst, srcs) = (long::DST.take(bits), long::SRCS.map(|field| field.take(bits)));
    let carry = if info.defs[1].ty == OperandType::LaneMask { long::CARRY.take(bits) } else { 0 };
    let mut take = |field: Field| field.take(bits) as u8;
    let mods = &mut inst.mods;
    if info.is(OpFlags::MFMA) {
        mods.set_mfma(Mfma { cbsz: take(long::CBSZ), abid: take(long::ABID), blgp: take(long::BLGP) });
        return ([dst, carry], srcs);
    }
    if op.has_truth_table() {
        mods.offset = (take(long::NEG) | take(long::ABS) << 3 | take(long::OMOD) << 6).into();
    }
    (mods.neg, mods.abs, mods.clamp) = (take(long::NEG), take(long::ABS), take(long::CLAMP) != 0);
    if info.format == Format::Vop3p {
        mods.op_sel = take(long::PACKED_OP_SEL);
        mods.op_sel_hi = (take(long::OP_SEL_HI_01) | take(long::OP_SEL_HI_2) << 2) & op.op_sel_hi_mask();
    } else {
        (mods.op_sel, mods.omod) = (take(long::OP_SEL), Omod::ALL[usize::from(take(long::OMOD))]);
    }
    ([dst, carry], srcs)
}

/// Moves the bits that pick high halves from the register numbers to `op_sel`.
fn split_halves(dst: &mut u32, srcs: &mut [u32; 3], inst: &mut Inst) {
    let (info, second) = (inst.info(), second_short_source(inst));
    let [src0, src1, _] = srcs;
    let src0_is_vector = *src0 >= FIRST_VECTOR;
    let places = [
        (dst, info.defs[0], 3, true),
        (src0, info.srcs[0], 0, src0_is_vector),
        (src1, info.srcs[second], second, true),
    ];
    for (code, operand, bit, is_vector) in places {
        if is_vector && operand.ty.is_16_bit() && *code & short::HIGH_HALF != 0 {
            *code ^= short::HIGH_HALF;
            inst.mods.op_sel |= 1 << bit;
        }
    }
}

/// One bit for each of two sources.
fn take_pair(fields: [Field; 2], bits: &mut u128) -> u8 {
    (fields[0].take(bits) | fields[1].take(bits) << 1) as u8
}

fn dpp(operands: &mut OperandDecoder, is_long: bool, src0: &mut u32, inst: &mut Inst) -> Result<()> {
    let target = operands.target;
    let mut bits = u128::from(operands.extra_dword()?);
    let fetch_inactive = *src0 == extension::CODE_DPP8_FETCH_INACTIVE;
    *src0 = FIRST_VECTOR + extension::SRC0.take(&mut bits);
    ensure!(!is_long || target.allowed_modifiers(inst.op).long_dpp(), "its 64-bit form has no DPP");
    inst.mods.flags.set(InstFlags::LONG_DPP, is_long);
    if inst.form == Form::Dpp8 {
        inst.mods.set_dpp8(crate::Dpp8 { selects: extension::DPP_CONTROLS.get(bits), fetch_inactive });
        return Ok(());
    }
    inst.mods.neg |= take_pair(extension::DPP_NEG, &mut bits);
    inst.mods.abs |= take_pair(extension::DPP_ABS, &mut bits);
    inst.mods.offset = extension::DPP_CONTROLS.get(bits) as i32;
    let dpp = inst.mods.dpp();
    ensure!(target.has_dpp_control(dpp.control), "the DPP control {:#x} is reserved", dpp.control.bits());
    inst.mods.set_dpp(dpp);
    Ok(())
}

fn sdwa(
    operands: &mut OperandDecoder,
    encoding: Encoding,
    dst: &mut u32,
    srcs: &mut [u32; 3],
    inst: &mut Inst,
) -> Result<()> {
    use extension::*;
    let bits = &mut u128::from(operands.extra_dword()?);
    let select = |field: Field, bits: &mut u128| match SdwaSelect::ALL.get(field.take(bits) as usize) {
        Some(&select) => Ok(select),
        None => bail!("an SDWA selection is reserved"),
    };
    let mut sdwa = Sdwa { sext: take_pair(SDWA_SEXT, bits), ..Sdwa::default() };
    (inst.mods.neg, inst.mods.abs) = (take_pair(SDWA_NEG, bits), take_pair(SDWA_ABS, bits));
    srcs[0] = FIRST_VECTOR + SRC0.take(bits);
    for index in 0..if encoding == Encoding::Vop1 { 1 } else { 2 } {
        sdwa.srcs[index] = select(SDWA_SELECT[index], bits)?;
        srcs[index] -= FIRST_VECTOR * SDWA_SCALAR[index].take(bits);
    }
    if encoding == Encoding::Vopc && operands.target.has_sdwa_scalar_operands() {
        if SDWA_HAS_MASK.take(bits) != 0 {
            *dst = SDWA_MASK.take(bits);
        }
    } else {
        inst.mods.clamp = SDWA_CLAMP.take(bits) != 0;
        inst.mods.omod = Omod::ALL[SDWA_OMOD.take(bits) as usize];
    }
    if encoding != Encoding::Vopc {
        sdwa.dst = select(SDWA_DST, bits)?;
        let Some(&unused) = SdwaUnused::ALL.get(SDWA_UNUSED.take(bits) as usize) else {
            bail!("`dst_unused` is reserved")
        };
        sdwa.unused = unused;
    }
    inst.mods.set_sdwa(sdwa);
    Ok(())
}

pub(super) fn dual(operands: &mut OperandDecoder, bits: u128) -> Result<[Inst; 2]> {
    let dst_x = dual::DST_X.get(bits);
    let dst_y = dual::DST_Y.get(bits) << 1 | !dst_x & 1;
    let mut half = |half: usize, dst: u32, form: Form| {
        let number = dual::OPCODE[half].get(bits);
        let Some(op) = Op::from_dual_number(number).filter(|&op| operands.target.has_form(op, form)) else {
            bail!("the dual-issue opcode {number} is not supported");
        };
        let mut inst = Inst::new(op, &[], &[]).with_form(form);
        let srcs = [dual::SRC0[half].get(bits), FIRST_VECTOR + dual::VSRC1[half].get(bits), VCC];
        decode_operands(operands, [dst, VCC], srcs, &mut inst)?;
        inst.fill_unencoded_operands(operands.target);
        Ok(inst)
    };
    Ok([half(0, dst_x, Form::DualX)?, half(1, dst_y, Form::DualY)?])
}
