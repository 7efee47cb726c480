//! Parses one instruction: finds its opcode and gives each written operand its place.

use super::names::{Slot, has_optional_result, slots};
use super::parse_modifiers::{Controls, offset};
use super::parse_operand::{Value, Written, operand, starts_operand, word};
use super::scanner::Scanner;
use crate::error::{bail, ensure};
use crate::{Cache, Form, Format, Inst, InstFlags, Modifiers, Op, OpFlags, Operand, OperandType, Reg, Result, Target};

const SUFFIXES: [(&str, Form); 6] = [
    ("", Form::Auto),
    ("_e64_dpp", Form::Dpp16),
    ("_dpp", Form::Dpp16),
    ("_sdwa", Form::Sdwa),
    ("_e32", Form::E32),
    ("_e64", Form::E64),
];

/// An instruction with its form as far as the mnemonic tells it. `dual` is the form of a `v_dual_` mnemonic.
fn find(target: Target, mnemonic: &str, dual: Option<Form>) -> Result<Inst> {
    let lower = mnemonic.to_ascii_lowercase();
    let (name, dual) = match (lower.strip_prefix("v_dual_"), dual) {
        (Some(rest), Some(form)) => (format!("v_{rest}"), Some(form)),
        (None, None) => (lower, None),
        _ => bail!("dual issue needs two `v_dual_` instructions with `::` between them"),
    };
    for (suffix, form) in SUFFIXES {
        let Some(stem) = name.strip_suffix(suffix) else { continue };
        let op = target
            .find_op(stem)
            .or_else(|| stem.starts_with("v_accvgpr").then(|| target.find_op(&format!("{stem}_b32")))?);
        // The two spellings of compare-and-store differ in the order of their operands.
        if let Some(op) = op.filter(|&op| !stem.starts_with("ds_cmpst") || target.mnemonic(op) == stem) {
            let is_vector = op.info().unit() == crate::Unit::Valu;
            let mut inst = Inst::new(op, &[], &[]).with_form(dual.unwrap_or(if is_vector { form } else { Form::Auto }));
            inst.mods.flags.set(InstFlags::LONG_DPP, suffix == "_e64_dpp");
            return Ok(inst);
        }
    }
    bail!("{target} has no instruction {mnemonic:?} that is supported")
}

/// Returns the instruction and, for a branch, the label that it names.
pub(super) fn instruction<'a>(
    mut scanner: Scanner<'a>,
    target: Target,
    dual: Option<Form>,
) -> Result<(Inst, Option<&'a str>)> {
    ensure!(!scanner.peek_word().is_empty(), "{}", scanner.unexpected("an instruction"));
    let mut inst = find(target, scanner.word(), dual)?;
    let mut written = Vec::new();
    while starts_operand(&scanner, inst.op) {
        ensure!(written.len() < 6, "{} has too many operands", target.mnemonic(inst.op));
        written.push(operand(&mut scanner, target, inst.op)?);
        scanner.eat(",");
    }
    let mut controls = Controls::parse(&mut scanner, target, &mut inst)?;
    for (index, operand) in place_operands(target, &mut inst, &written)? {
        controls.sdwa.sext |= u8::from(operand.sext) << index;
        controls.names_sdwa |= operand.sext;
    }
    controls.apply(&mut inst)?;
    inst.fill_unencoded_operands(target);
    let label =
        written.iter().find_map(|operand| if let Value::Label(name) = operand.value { Some(name) } else { None });
    Ok((inst, label))
}

/// Whether the instruction has `defs[0]`, where that is optional. An atomic's cache bit says so, and is then cleared.
fn returns(inst: &mut Inst) -> bool {
    if !has_optional_result(inst.op) || !inst.info().is(OpFlags::ATOMIC) {
        return !inst.mods.flags.contains(InstFlags::LDS);
    }
    let returns = inst.mods.cache.contains(Cache::GLC);
    inst.mods.cache -= Cache::GLC;
    returns
}

/// Returns the written sources with their indices.
fn place_operands<'a>(target: Target, inst: &mut Inst, written: &[Written<'a>]) -> Result<Vec<(usize, Written<'a>)>> {
    let (info, returns) = (inst.info(), returns(inst));
    let mut slots: Vec<_> = slots(target, inst.op, returns).collect();
    if written.len() < slots.len() {
        // Lane masks may be left out if they are VCC, and so may a scalar load's offset.
        slots.retain(|&slot| {
            let (operand, ty) = match slot {
                Slot::Def(index) => (&mut inst.defs[index], info.defs[index].ty),
                Slot::Source(index) => (&mut inst.srcs[index], info.srcs[index].ty),
                Slot::Immediate | Slot::ScalarOffset => return slot == Slot::Immediate,
            };
            if ty == OperandType::LaneMask {
                *operand = target.vcc().into();
            }
            operand.is_none()
        });
    } else if inst.op == Op::s_endpgm && !written.is_empty() {
        slots.push(Slot::Immediate);
    }
    let (expected, found) = (slots.len(), written.len());
    ensure!(expected == found, "{} takes {expected} operands here, not {found}", target.mnemonic(inst.op));

    let mut sources = Vec::new();
    for (slot, &operand) in slots.into_iter().zip(written) {
        let is_modified = operand.neg || operand.abs || operand.sext;
        ensure!(matches!(slot, Slot::Source(_)) || !is_modified, "only a source can take `neg`, `abs` or `sext`");
        match (slot, operand.value) {
            (Slot::Def(index), value) => {
                inst.defs[index] = value.to_operand(info.defs[index], target)?;
                inst.mods.op_sel |= if operand.high_half { Modifiers::OP_SEL_DST } else { 0 };
            }
            (Slot::Source(0), Value::Register(range)) if range.first == Reg::NULL && info.is(OpFlags::WAIT) => {}
            (Slot::Source(index), value) => {
                let is_packed = info.format == Format::Vop3p && !info.is(OpFlags::MIXED_PRECISION);
                ensure!(!(is_packed && is_modified), "a packed source takes `neg_lo` and `neg_hi`");
                inst.srcs[index] = value.to_operand(inst.source_info(index), target)?;
                inst.mods.neg |= u8::from(operand.neg) << index;
                inst.mods.abs |= u8::from(operand.abs) << index;
                inst.mods.op_sel |= u8::from(operand.high_half) << index;
                sources.push((index, operand));
            }
            (Slot::Immediate, Value::Label(_)) => {}
            (Slot::Immediate, Value::Integer(integer)) => {
                inst.mods.offset = inst.op.extend_simm16(word(integer, 16)? as u16)
            }
            (Slot::ScalarOffset, Value::Integer(integer)) => inst.mods.offset = offset(integer)?,
            (Slot::ScalarOffset, Value::Register(range)) if range.first == Reg::NULL => {}
            (Slot::ScalarOffset, Value::Register(range)) => inst.srcs[1] = Operand::Reg(range),
            (Slot::Immediate | Slot::ScalarOffset, _) => bail!("{} needs an integer here", target.mnemonic(inst.op)),
        }
    }
    if info.format == Format::Buffer && info.is(OpFlags::ATOMIC) && returns {
        inst.defs[0] =
            inst.srcs[1].as_reg().map_or(Operand::None, |data| Operand::reg(data.first, info.defs[0].dwords(target)));
    }
    Ok(sources)
}
