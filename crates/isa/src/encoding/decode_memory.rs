//! Decodes memory instructions.

use super::fields::{Field, NO_SCALAR_ADDRESS, RETURNS, dropped_bits, memory_layout};
use super::operands::{OperandDecoder, in_agprs, null_code};
use crate::error::ensure;
use crate::{Accepts, Cache, Format, Generation, Inst, InstFlags, OpFlags, Operand, Result};

pub(super) fn memory(operands: &mut OperandDecoder, bits: &mut u128, inst: &mut Inst) -> Result<()> {
    let (target, info) = (operands.target, inst.info());
    let layout = memory_layout(target, info.format);
    // Loaded and stored data may share a field.
    let dst = layout.dst.get(*bits);
    let mut codes: [Option<u32>; 4] =
        std::array::from_fn(|index| Some(layout.srcs[index].take(bits) << dropped_bits(info.format, index)));
    layout.dst.take(bits);
    layout.format.take(bits);
    let uses_agprs = layout.agprs.take(bits) != 0;
    let [first_enable, second_enable] = [layout.first_enable, layout.second_enable].map(|field| field.take(bits) != 0);
    let is_signed = *target.offset_range(info.format).start() < 0;
    inst.mods.offset = if is_signed { layout.offset.take_signed(bits) } else { layout.offset.take(bits) as i32 };
    inst.mods.cache = Cache::from_bits_retain(gather(&layout.cache, bits));
    inst.mods.flags = InstFlags::from_bits_retain(gather(&layout.flags, bits));

    let is_null = |code: Option<u32>| target.has_null_register() && code == Some(null_code(target));
    match info.format {
        Format::Smem if target.is_rdna() => codes[1] = codes[1].filter(|_| !is_null(codes[1])),
        Format::Smem if first_enable => codes[1] = codes[1].filter(|_| second_enable),
        Format::Smem => {
            let in_offset_field = std::mem::take(&mut inst.mods.offset) as u32 & 0x7f;
            codes[1] = if second_enable { codes[1] } else { Some(in_offset_field) };
        }
        Format::Ds if target.swaps_data(inst.op) => codes.swap(1, 2),
        Format::Ds => {}
        Format::Buffer if inst.mods.flags.intersects(InstFlags::OFFEN | InstFlags::IDXEN) => {}
        Format::Buffer => codes[0] = None,
        Format::Flat | Format::Global | Format::Scratch => {
            let is_null = is_null(codes[2]);
            let has_scalar =
                !is_null && (codes[2] != Some(NO_SCALAR_ADDRESS) || target.generation() >= Generation::Gfx11);
            let has_vector = match target.generation() {
                _ if info.format != Format::Scratch => true,
                _ if layout.first_enable.exists() => first_enable,
                Generation::Gfx10 => is_null,
                _ => !has_scalar,
            };
            codes[0] = codes[0].filter(|_| has_vector);
            codes[2] = codes[2].filter(|_| has_scalar);
        }
        _ => {}
    }
    ensure!(
        inst.op.offset_range(target).contains(&inst.mods.offset),
        "the offset {} is out of range",
        inst.mods.offset
    );

    // The scalar address comes first, as it decides the vector address's width.
    for (index, code) in codes.into_iter().enumerate().rev() {
        let source = inst.source_info(index);
        if let Some(code) = code.filter(|_| !source.accepts.contains(Accepts::TIED)) {
            inst.srcs[index] = in_agprs(operands.register(code, source)?, uses_agprs && index > 0);
        }
    }
    let mut has_def = !inst.mods.flags.contains(InstFlags::LDS);
    ensure!(has_def || info.defs[0].accepts.contains(Accepts::NONE) && info.is(OpFlags::LOAD), "it cannot take `lds`");
    if info.is(OpFlags::ATOMIC) && info.format != Format::Ds {
        has_def = inst.mods.cache.contains(RETURNS);
        inst.mods.cache -= RETURNS;
    }
    inst.defs[0] = if has_def { in_agprs(operands.register(dst, info.defs[0])?, uses_agprs) } else { Operand::None };
    Ok(())
}

/// One bit from each field.
fn gather(fields: &[Field], bits: &mut u128) -> u8 {
    fields.iter().enumerate().map(|(index, field)| (field.take(bits) as u8) << index).sum()
}
