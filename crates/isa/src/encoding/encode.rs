//! The encoder's entry points, and the scalar ALU encodings.

use super::fields::{frame, scalar};
use super::operands::{OperandEncoder, null_code};
use super::{encode_memory, encode_vector};
use crate::error::{bail, ensure};
use crate::op::Encoding;
use crate::{Accepts, Form, Format, Inst, Modifiers, Op, OpFlags, Result, Target, Unit};

/// Up to three dwords of machine code.
#[derive(Clone, Copy)]
pub(crate) struct Encoded {
    pub(super) bits: u128,
    pub(super) dwords: u8,
}

impl Encoded {
    /// An instruction's fields, with the prefix and opcode of its encoding.
    #[inline(always)]
    pub(super) fn framed(target: Target, encoding: Encoding, number: u32, fields: u128) -> Encoded {
        let frame = frame(target, encoding);
        Encoded { bits: fields | u128::from(frame.prefix) | frame.opcode.put(number), dwords: frame.dwords }
    }

    /// Appends a literal, or the dword of DPP or SDWA.
    #[inline(always)]
    pub(super) fn followed_by(self, dword: Option<u32>) -> Encoded {
        let Some(dword) = dword else { return self };
        Encoded { bits: self.bits | u128::from(dword) << (32 * self.dwords), dwords: self.dwords + 1 }
    }

    pub fn size(self) -> usize {
        4 * usize::from(self.dwords)
    }

    #[inline]
    pub fn append_to(self, out: &mut Vec<u8>) {
        // A copy of fixed length is quicker than one of the exact length.
        let end = out.len() + self.size();
        out.extend_from_slice(&self.bits.to_le_bytes());
        out.truncate(end);
    }
}

/// Appends one instruction, or nothing if an operand or modifier does not fit its field.
///
/// Rules that the bits can break, such as the constant bus limit, are left to [`validate`](crate::validate).
/// A literal is always the instruction's last dword.
#[inline]
pub fn encode(target: Target, inst: &Inst, out: &mut Vec<u8>) -> Result<()> {
    encode_single(target, inst).map(|encoded| encoded.append_to(out))
}

/// Appends a dual-issue pair, whatever the `form` of its halves.
pub fn encode_dual(target: Target, x: &Inst, y: &Inst, out: &mut Vec<u8>) -> Result<()> {
    encode_pair(target, x, y).map(|encoded| encoded.append_to(out))
}

/// Appends instructions, each `DualX` together with the `DualY` that follows it.
pub fn encode_all(target: Target, insts: &[Inst], out: &mut Vec<u8>) -> Result<()> {
    let mut insts = insts.iter().peekable();
    while let Some(inst) = insts.next() {
        match insts.next_if(|next| inst.form == Form::DualX && next.form == Form::DualY) {
            Some(second) => encode_dual(target, inst, second, out)?,
            None => encode(target, inst, out)?,
        }
    }
    Ok(())
}

/// The bytes that [`encode`] would append.
pub fn encoded_size(target: Target, inst: &Inst) -> Result<usize> {
    encode_single(target, inst).map(Encoded::size)
}

pub(crate) fn encode_pair(target: Target, x: &Inst, y: &Inst) -> Result<Encoded> {
    encode_vector::dual(target, [x, y]).map_err(|error| error.about(format_args!("{} :: {}", x.op, y.op)))
}

pub(crate) fn encode_single(target: Target, inst: &Inst) -> Result<Encoded> {
    ensure!(target.has(inst.op), "{target} has no {}", inst.op);
    let mut operands = OperandEncoder { target, literal: None };
    let encoded = match inst.info().unit() {
        Unit::Valu => encode_vector::single(&mut operands, inst),
        Unit::Salu | Unit::Control => scalar_alu(&mut operands, inst),
        Unit::Smem | Unit::Lds | Unit::Vmem => encode_memory::memory(&mut operands, inst),
    };
    encoded.map_err(|error| error.about(target.mnemonic(inst.op)))
}

/// The scalar source field that holds `mods.offset` instead of an operand.
pub(super) fn immediate_source(op: Op) -> Option<usize> {
    match op {
        Op::s_sendmsg_rtn_b32 | Op::s_sendmsg_rtn_b64 => Some(0),
        Op::s_set_gpr_idx_on => Some(1),
        _ => None,
    }
}

impl Op {
    /// Whether an opcode with a 16-bit field uses it.
    pub(crate) fn takes_immediate(self) -> bool {
        use Op::*;
        !matches!(
            self,
            s_barrier | s_code_end | s_icache_inv | s_wakeup | s_ttracedata | s_wait_idle | s_set_gpr_idx_off
        )
    }
}

fn scalar_alu(operands: &mut OperandEncoder, inst: &Inst) -> Result<Encoded> {
    let (target, info, immediate) = (operands.target, inst.info(), inst.mods.offset);
    ensure!(inst.mods == Modifiers { offset: immediate, ..Modifiers::default() }, "it takes no modifiers");
    let mut fields = scalar::DST.put(operands.def(inst, 0)?);
    if matches!(info.format, Format::Sopk | Format::Sopp) {
        let limit = if info.is(OpFlags::BRANCH) { i16::MAX.into() } else { u16::MAX.into() };
        ensure!((i16::MIN.into()..=limit).contains(&immediate), "{immediate} does not fit in 16 bits");
        ensure!(immediate == 0 || inst.op.takes_immediate(), "it takes no immediate");
        fields |= scalar::SIMM16.put(immediate as u32);
        let code = operands.source(inst, 0, info.srcs[0])?;
        if info.srcs[0].accepts.contains(Accepts::SGPR) {
            ensure!(code < 128, "its register cannot be a read-only one");
            fields |= scalar::DST.put(if inst.srcs[0].is_none() { null_code(target) } else { code });
        }
    } else {
        let mut places = scalar::SRCS.iter();
        for (index, &source) in info.srcs[..info.source_count()].iter().enumerate() {
            let code = operands.source(inst, index, source)?;
            if source.has_field() {
                fields |= places.next().map_or(0, |place| place.put(code));
            }
        }
        match (immediate_source(inst.op), u8::try_from(immediate)) {
            (Some(index), Ok(immediate)) => fields |= scalar::SRCS[index].put(immediate.into()),
            (None, Ok(0)) => {}
            _ => bail!("it cannot hold the immediate {immediate}"),
        }
    }
    let code = target.code(inst.op);
    Ok(Encoded::framed(target, code.encoding(), code.number(), fields).followed_by(operands.literal))
}
