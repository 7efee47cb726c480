//! Prints what follows an instruction's operands.

use super::names::{self, OpSelSyntax, SCOPES, SDWA_SELECTS, SDWA_UNUSED, Slot};
use crate::{
    Cache, DppControl, Form, Format, Inst, InstFlags, Modifiers, Omod, Op, OpFlags, OperandType, Target, Unit,
};
use std::fmt::{Formatter, Result};

pub(super) fn write(f: &mut Formatter, target: Target, inst: &Inst) -> Result {
    match inst.info().unit() {
        Unit::Valu => vector(f, target, inst),
        Unit::Smem | Unit::Lds | Unit::Vmem => memory(f, target, inst),
        Unit::Control if inst.op == Op::s_endpgm && inst.mods.offset != 0 => write!(f, " {}", inst.mods.simm16()),
        Unit::Salu | Unit::Control => Ok(()),
    }
}

fn list(f: &mut Formatter, name: &str, values: impl Iterator<Item = u32>) -> Result {
    write!(f, " {name}:")?;
    for (index, value) in values.enumerate() {
        write!(f, "{}{value}", if index == 0 { '[' } else { ',' })?;
    }
    f.write_str("]")
}

/// A list of one bit for each operand, unless they all have their default.
fn bit_list(f: &mut Formatter, name: &str, op: Op, bits: u8, default: u8) -> Result {
    if bits == default { Ok(()) } else { list(f, name, names::op_sel_bits(op).map(|bit| u32::from(bits >> bit & 1))) }
}

fn unless_zero(f: &mut Formatter, name: &str, value: impl Into<i32>) -> Result {
    match value.into() {
        0 => Ok(()),
        value => write!(f, " {name}:{value}"),
    }
}

fn vector(f: &mut Formatter, target: Target, inst: &Inst) -> Result {
    let (op, info, mods) = (inst.op, inst.info(), inst.mods);
    if info.is(OpFlags::MFMA) {
        let mfma = mods.mfma();
        unless_zero(f, "cbsz", mfma.cbsz)?;
        unless_zero(f, "abid", mfma.abid)?;
        let negates = target.is_cdna3() && info.defs[0].ty == OperandType::F64;
        return if negates { bit_list(f, "neg", op, mfma.blgp, 0) } else { unless_zero(f, "blgp", mfma.blgp) };
    }
    if op.has_truth_table() && mods.offset != 0 {
        write!(f, " bitop3:{:#x}", mods.offset)?;
    }
    if inst.uses_long_form(target) {
        op_sel(f, target, inst)?;
    }
    if info.format == Format::Vop3p {
        bit_list(f, "op_sel_hi", op, mods.op_sel_hi, Modifiers::plain(op).op_sel_hi)?;
        if !info.is(OpFlags::MIXED_PRECISION) {
            bit_list(f, "neg_lo", op, mods.neg, 0)?;
            bit_list(f, "neg_hi", op, mods.abs, 0)?;
        }
    }
    f.write_str(if mods.clamp { " clamp" } else { "" })?;
    f.write_str(match mods.omod {
        Omod::None => "",
        Omod::Mul2 => " mul:2",
        Omod::Mul4 => " mul:4",
        Omod::Div2 => " div:2",
    })?;
    match inst.form {
        Form::Dpp16 => dpp(f, target, mods),
        Form::Dpp8 => {
            list(f, "dpp8", (0..8).map(|lane| mods.dpp8().selects >> (3 * lane) & 7))?;
            unless_zero(f, "fi", mods.dpp8().fetch_inactive)
        }
        Form::Sdwa => sdwa(f, inst),
        _ => Ok(()),
    }
}

/// The bits of `op_sel` that `.l` and `.h` already show.
fn shown_by_operands(target: Target, inst: &Inst) -> u8 {
    let sources = (0..3).map(|index| (Slot::Source(index), inst.srcs[index], 1 << index));
    let places = sources.chain([(Slot::Def(0), inst.defs[0], Modifiers::OP_SEL_DST)]);
    places
        .filter(|&(slot, operand, _)| operand.is_vgpr() && names::names_half(target, inst.op, slot))
        .map(|place| place.2)
        .sum()
}

fn op_sel(f: &mut Formatter, target: Target, inst: &Inst) -> Result {
    let bit = |index: usize| inst.mods.op_sel >> index & 1;
    match names::op_sel_syntax(target, inst.op) {
        OpSelSyntax::List if inst.mods.op_sel & !shown_by_operands(target, inst) == 0 => Ok(()),
        OpSelSyntax::List => bit_list(f, "op_sel", inst.op, inst.mods.op_sel, 0),
        OpSelSyntax::Byte([low, high]) => unless_zero(f, "byte_sel", bit(low) | bit(high) << 1),
        OpSelSyntax::IndexKey => unless_zero(f, "index_key", inst.mods.op_sel),
        OpSelSyntax::Permute => {
            unless_zero(f, "bound_ctrl", bit(1))?;
            unless_zero(f, "fi", bit(0))
        }
    }
}

fn dpp(f: &mut Formatter, target: Target, mods: Modifiers) -> Result {
    let dpp = mods.dpp();
    match (dpp.control, names::dpp_word(target, dpp.control)) {
        (DppControl::QuadPerm(lanes), _) => {
            list(f, "quad_perm", (0..4).map(|lane| u32::from(lanes >> (2 * lane) & 3)))?
        }
        (_, Some((word, Some(number)))) => write!(f, " {word}:{number}")?,
        (_, Some((word, None))) => write!(f, " {word}")?,
        (control, None) => write!(f, " dpp_ctrl:{:#x}", control.bits())?,
    }
    write!(f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
    unless_zero(f, "bound_ctrl", dpp.bound_ctrl)?;
    unless_zero(f, "fi", dpp.fetch_inactive)
}

fn sdwa(f: &mut Formatter, inst: &Inst) -> Result {
    let sdwa = inst.mods.sdwa();
    if names::selects_destination(inst.op) {
        write!(f, " dst_sel:{} dst_unused:{}", SDWA_SELECTS[sdwa.dst as usize], SDWA_UNUSED[sdwa.unused as usize])?;
    }
    let sources = inst.info().source_count().min(2);
    (0..sources).try_for_each(|index| write!(f, " src{index}_sel:{}", SDWA_SELECTS[sdwa.srcs[index] as usize]))
}

fn memory(f: &mut Formatter, target: Target, inst: &Inst) -> Result {
    let (info, mods) = (inst.info(), inst.mods);
    let flags = |f: &mut Formatter, which: InstFlags| {
        let present = names::FLAGS.iter().filter(|(_, flag)| (mods.flags & which).contains(*flag));
        present.into_iter().try_for_each(|(name, _)| write!(f, " {name}"))
    };
    flags(f, InstFlags::IDXEN | InstFlags::OFFEN)?;
    if info.is(OpFlags::TWO_ADDRESSES) {
        unless_zero(f, "offset0", mods.offset_pair()[0])?;
        unless_zero(f, "offset1", mods.offset_pair()[1])?;
    } else if info.format != Format::Smem {
        unless_zero(f, "offset", mods.offset)?;
    }

    let mut cache = mods.cache;
    if info.is(OpFlags::ATOMIC) && info.format != Format::Ds {
        cache.set(Cache::GLC, inst.defs[0].is_some());
    }
    for (name, _) in names::cache_names(target, info.format).iter().filter(|(_, bit)| cache.contains(*bit)) {
        write!(f, " {name}")?;
    }
    if target.has_cache_scopes() {
        let (hint, scope) = (usize::from((cache & Cache::TH).bits()), usize::from(cache.bits() >> 3 & 3));
        let (prefix, hints) = names::temporal_hints(inst.op, cache.contains(Cache::SCOPE_SYS));
        match hints[hint] {
            _ if hint == 0 => {}
            "" => write!(f, " th:{hint:#x}")?,
            name => write!(f, " th:{prefix}{name}")?,
        }
        if scope != 0 {
            write!(f, " scope:{}", SCOPES[scope])?;
        }
    }
    flags(f, InstFlags::LDS | InstFlags::GDS)
}
