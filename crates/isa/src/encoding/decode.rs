//! The decoder's entry points, and the scalar ALU encodings.

use super::encode::immediate_source;
use super::fields::{DECODING_ORDER, dual, frame, long_opcode_base, scalar};
use super::operands::OperandDecoder;
use super::{decode_memory, decode_vector};
use crate::error::{bail, ensure};
use crate::op::Encoding;
use crate::{Accepts, Format, Inst, Op, OpFlags, Operand, Reg, Result, Target, Unit};

/// One instruction of machine code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Decoded {
    pub inst: Inst,
    /// The `DualY` half, if `inst` is a `DualX`.
    pub dual: Option<Inst>,
    /// In bytes.
    pub size: usize,
}

/// Decodes the instruction at the start of `bytes`. Bits that mean something this crate does not model are an error.
///
/// A 16-bit field that holds a signed number (a branch distance, or the constant of `s_movk_i32` and its like) is
/// sign-extended; any other is zero-extended.
pub fn decode(target: Target, bytes: &[u8]) -> Result<Decoded> {
    let Some(&first) = bytes.first_chunk() else { bail!("the code ends inside an instruction") };
    let first = u32::from_le_bytes(first);
    let read = |dwords: u8| {
        let Some((head, tail)) = bytes.split_at_checked(4 * usize::from(dwords)) else {
            bail!("the code ends inside an instruction");
        };
        let bits =
            head.as_chunks().0.iter().rev().fold(0, |bits, &dword| bits << 32 | u128::from(u32::from_le_bytes(dword)));
        Ok((bits, OperandDecoder { target, tail, uses_tail: false }))
    };
    let size = |operands: OperandDecoder| bytes.len() - operands.tail.len() + 4 * usize::from(operands.uses_tail);

    if target.has_dual_issue() && first >> 26 == dual::PREFIX >> 26 {
        let (bits, mut operands) = read(2)?;
        let [inst, second] = decode_vector::dual(&mut operands, bits)?;
        return Ok(Decoded { inst, dual: Some(second), size: size(operands) });
    }
    let mut frames = DECODING_ORDER.into_iter().map(|encoding| (encoding, frame(target, encoding)));
    let found = frames.find(|(_, frame)| first & frame.prefix_mask == frame.prefix);
    let found = found.and_then(|(encoding, frame)| {
        Some((find_op(target, encoding, frame.opcode.get(first.into()))?, encoding, frame))
    });
    let Some((op, encoding, frame)) = found else { bail!("{first:#010x} begins no supported instruction of {target}") };

    let (mut bits, mut operands) = read(frame.dwords)?;
    bits ^= u128::from(frame.prefix);
    frame.opcode.take(&mut bits);
    let mut inst = Inst::new(op, &[], &[]);
    match op.info().unit() {
        Unit::Valu => decode_vector::single(&mut operands, encoding, &mut bits, &mut inst),
        Unit::Salu | Unit::Control => scalar_alu(&mut operands, &mut bits, &mut inst),
        Unit::Smem | Unit::Lds | Unit::Vmem => decode_memory::memory(&mut operands, &mut bits, &mut inst),
    }
    .map_err(|error| error.about(target.mnemonic(op)))?;
    ensure!(bits == 0, "{}: the bits {bits:#x} are reserved or not supported", target.mnemonic(op));
    inst.fill_unencoded_operands(target);
    Ok(Decoded { inst, dual: None, size: size(operands) })
}

/// Decodes all of `bytes`, giving each instruction's offset. The halves of a dual-issue pair share theirs.
pub fn decode_all(target: Target, bytes: &[u8]) -> Result<Vec<(u32, Inst)>> {
    let mut insts = Vec::with_capacity(bytes.len() / 6);
    let mut offset = 0;
    while offset < bytes.len() {
        let decoded =
            decode(target, &bytes[offset..]).map_err(|error| error.about(format_args!("offset {offset:#x}")))?;
        insts.push((offset as u32, decoded.inst));
        insts.extend(decoded.dual.map(|second| (offset as u32, second)));
        offset += decoded.size;
    }
    Ok(insts)
}

fn find_op(target: Target, encoding: Encoding, number: u32) -> Option<Op> {
    let promoted = |short| {
        let op = target.op_with_number(short, number.checked_sub(long_opcode_base(target, short))?)?;
        (encoding == Encoding::Vop3 && target.code(op).has_long_form()).then_some(op)
    };
    let shorts = [Encoding::Vopc, Encoding::Vop2, Encoding::Vop1];
    target.op_with_number(encoding, number).or_else(|| shorts.into_iter().find_map(promoted))
}

fn scalar_alu(operands: &mut OperandDecoder, bits: &mut u128, inst: &mut Inst) -> Result<()> {
    let info = inst.info();
    let register = scalar::DST.take(bits);
    inst.defs[0] = operands.operand(register, info.defs[0])?;
    if matches!(info.format, Format::Sopk | Format::Sopp) {
        inst.mods.offset = inst.op.extend_simm16(scalar::SIMM16.take(bits) as u16);
        if info.tied_source().is_none() {
            let source = operands.operand(register, info.srcs[0])?;
            let is_absent = source.starts_at(Reg::NULL) && info.srcs[0].accepts.contains(Accepts::NONE);
            inst.srcs[0] = if is_absent { Operand::None } else { source };
        }
        return Ok(());
    }
    let codes = scalar::SRCS.map(|field| field.take(bits));
    if let Some(index) = immediate_source(inst.op) {
        inst.mods.offset = codes[index] as i32;
    }
    decode_sources(operands, inst, &codes)
}

/// Gives `codes` to the sources that have a field, in order, and the literal to one that is always a literal.
pub(super) fn decode_sources(operands: &mut OperandDecoder, inst: &mut Inst, codes: &[u32]) -> Result<()> {
    let mut codes = codes.iter().copied();
    for index in 0..inst.info().source_count() {
        let info = inst.source_info(index);
        if info.has_field() {
            inst.srcs[index] = operands.operand(codes.next().unwrap_or(0), info)?;
        } else if info.accepts == Accepts::LITERAL {
            inst.srcs[index] = operands.operand(0, info)?;
        }
    }
    Ok(())
}

impl Op {
    /// The value of `Modifiers::offset` for a 16-bit field.
    pub(crate) fn extend_simm16(self, field: u16) -> i32 {
        let is_signed =
            self.info().is(OpFlags::BRANCH) || (self.info().format == Format::Sopk && self.name().ends_with("_i32"));
        if is_signed { (field as i16).into() } else { field.into() }
    }
}
