//! Encodes memory instructions.

use super::encode::Encoded;
use super::fields::{Field, MemoryLayout, NO_SCALAR_ADDRESS, RETURNS, dropped_bits, memory_layout};
use super::operands::{OperandEncoder, null_code};
use crate::error::ensure;
use crate::{Accepts, Format, Generation, Inst, InstFlags, Modifiers, Op, OpFlags, Operand, Result, Target};

impl Target {
    /// Whether the hardware's `ds_cmpst_*` takes this opcode's two data operands the other way round.
    pub(crate) fn swaps_data(self, op: Op) -> bool {
        use Op::*;
        let plain = matches!(op, ds_cmpstore_b32 | ds_cmpstore_b64 | ds_cmpstore_f32 | ds_cmpstore_f64);
        let returning =
            matches!(op, ds_cmpstore_rtn_b32 | ds_cmpstore_rtn_b64 | ds_cmpstore_rtn_f32 | ds_cmpstore_rtn_f64);
        (plain || returning) && self.generation() < Generation::Gfx11
    }
}

pub(super) fn memory(operands: &mut OperandEncoder, inst: &Inst) -> Result<Encoded> {
    let (target, info, mods) = (operands.target, inst.info(), inst.mods);
    let layout = memory_layout(target, info.format);
    let only_memory = Modifiers { offset: mods.offset, cache: mods.cache, flags: mods.flags, ..Modifiers::default() };
    ensure!(mods == only_memory, "it takes no ALU modifiers");
    let range = inst.op.offset_range(target);
    ensure!(range.contains(&mods.offset), "the offset {} is outside {} to {}", mods.offset, range.start(), range.end());

    let dst = operands.def(inst, 0)?;
    let mut srcs = [0; 4];
    for (index, code) in srcs.iter_mut().enumerate() {
        *code = operands.source(inst, index, inst.source_info(index))?;
    }
    let mut cache = mods.cache;
    if info.is(OpFlags::ATOMIC) && info.format != Format::Ds {
        cache.set(RETURNS, inst.defs[0].is_some());
    }
    if info.is(OpFlags::LOAD) && info.defs[0].exists() {
        ensure!(
            inst.defs[0].is_none() == mods.flags.contains(InstFlags::LDS),
            "it needs either a destination or `lds`"
        );
        let is_narrow = info.access_bytes <= 4 || target.has(Op::global_load_lds_b128);
        ensure!(inst.defs[0].is_some() || is_narrow, "{target} loads at most one dword to LDS");
    } else {
        ensure!(!mods.flags.contains(InstFlags::LDS), "it cannot take `lds`");
    }
    let mut fields = layout.dst.put(dst)
        | spread(&layout.cache, cache.bits(), "cache policy")?
        | spread(&layout.flags, mods.flags.bits(), "modifier")?
        | agpr_bit(layout, inst)?;

    let mut offset = mods.offset as u32;
    match info.format {
        Format::Smem if info.srcs[1].exists() => {
            fields |= scalar_offset(target, layout, inst, &mut srcs[1], &mut offset)?
        }
        Format::Ds if target.swaps_data(inst.op) => srcs.swap(1, 2),
        Format::Flat | Format::Global | Format::Scratch => {
            fields |= flat_addresses(target, layout, inst, &mut srcs[2])?
        }
        Format::Buffer if info.srcs[3].exists() => {
            let returns_in_place = inst.defs[0].is_none() || !info.is(OpFlags::ATOMIC) || dst == srcs[1];
            ensure!(returns_in_place, "it returns the old value in its data's registers");
            if target.generation() == Generation::Gfx12 && srcs[3] >= 128 {
                ensure!(inst.srcs[3].as_const() == Some(0), "its scalar offset must be a register on {target}");
                srcs[3] = null_code(target);
            }
            fields |= layout.format.put(1);
        }
        _ => {}
    }
    for (index, code) in srcs.into_iter().enumerate() {
        let takes_constants = info.srcs[index].accepts.contains(Accepts::INLINE);
        ensure!(takes_constants || !(128..256).contains(&code), "source {index} cannot be a read-only register");
        fields |= layout.srcs[index].put(code >> dropped_bits(info.format, index));
    }
    let code = target.code(inst.op);
    Ok(Encoded::framed(target, code.encoding(), code.number(), fields | layout.offset.put(offset)))
}

/// Puts each bit of `bits` in its own field.
#[inline]
fn spread(fields: &[Field], mut bits: u8, what: &str) -> Result<u128> {
    let mut spread = 0;
    while bits != 0 {
        let field = fields.get(bits.trailing_zeros() as usize).filter(|field| field.exists());
        ensure!(field.is_some(), "it cannot take this {what} on this GPU");
        spread |= field.map_or(0, |field| field.put(1));
        bits &= bits - 1;
    }
    Ok(spread)
}

/// One bit says whether all data is in AGPRs.
fn agpr_bit(layout: &MemoryLayout, inst: &Inst) -> Result<u128> {
    let data = [inst.defs[0], inst.srcs[1], inst.srcs[2]];
    let uses_agprs = data.iter().any(|operand| operand.is_agpr());
    ensure!(!inst.srcs[0].is_agpr(), "its address cannot be an AGPR");
    ensure!(!uses_agprs || !data.iter().any(|operand| operand.is_vgpr()), "its data must be all VGPRs or all AGPRs");
    Ok(layout.agprs.put(uses_agprs.into()))
}

/// Before RDNA, a lone offset register goes in the immediate's field.
fn scalar_offset(
    target: Target,
    layout: &MemoryLayout,
    inst: &Inst,
    register: &mut u32,
    offset: &mut u32,
) -> Result<u128> {
    if inst.srcs[1].is_none() {
        *register = null_code(target);
        return Ok(layout.first_enable.put(1));
    }
    if *offset == 0 && !target.is_rdna() {
        ensure!(*register < 128, "its offset cannot be a read-only register");
        *offset = std::mem::take(register);
        return Ok(0);
    }
    ensure!(target.has_scalar_load_with_both_offsets(), "it takes an offset register or an immediate, not both");
    Ok(layout.first_enable.put(1) | layout.second_enable.put(1))
}

fn flat_addresses(target: Target, layout: &MemoryLayout, inst: &Inst, scalar_code: &mut u32) -> Result<u128> {
    let format = inst.info().format;
    let [has_vector, has_scalar] = [inst.srcs[0], inst.srcs[2]].map(Operand::is_some);
    if !has_scalar {
        *scalar_code = match target.generation() {
            Generation::Gfx8 | Generation::Gfx9 if format == Format::Flat => 0,
            Generation::Gfx8 | Generation::Gfx9 => NO_SCALAR_ADDRESS,
            Generation::Gfx10 if format == Format::Scratch && !has_vector => NO_SCALAR_ADDRESS,
            _ => null_code(target),
        };
    }
    if format != Format::Scratch {
        return Ok(0);
    }
    ensure!(!(has_vector && has_scalar) || target.has_scratch_with_both_addresses(), "it takes only one address");
    ensure!(has_vector || has_scalar || target.has_scratch_without_address(), "it needs an address");
    Ok(layout.first_enable.put(has_vector.into()))
}

impl Op {
    /// The immediate offsets that a memory opcode encodes.
    #[inline]
    pub fn offset_range(self, target: Target) -> std::ops::RangeInclusive<i32> {
        let info = self.info();
        let range = target.offset_range(info.format);
        match info.format {
            _ if info.is(OpFlags::CACHE_CONTROL) => 0..=0,
            Format::Smem if info.srcs[0].dwords(target) != 2 => 0..=*range.end(),
            _ => range,
        }
    }
}
