//! Splits a vector ALU instruction into micro-operations: select and modify the sources, compute, modify the
//! result and put it in its part of the destination.

use wavelane_isa::{
    Form, Format, Implicit, Inst, Modifiers, Omod, Op, OpFlags, OpInfo, Operand, OperandType, SdwaSelect, SdwaUnused,
};

use super::cross_lane::Dpp;
use super::integer::copy;
use super::micro::MicroOp;
use super::operation::{Context, Operation, Propagation, Rows, per_lane, simd};
use super::operation_of;
use crate::action::Action;
use crate::fault::Fallible;
use crate::float::{F16, Mode, output_modifier, saturate};
use crate::prepare::{Preparer, unsupported_opcode};
use crate::registers::{Row, ScalarDestination, ScalarSource, low_bits, row};

/// The low and high dword of a value.
type Value = [Row; 2];

fn narrow(row: Row) -> Value {
    [row, row::ZERO]
}

fn has_bit(bits: u8, index: usize) -> bool {
    bits >> index & 1 != 0
}

/// The width of a float that obeys the mode register, or zero.
pub(super) fn float_width(ty: OperandType) -> u8 {
    match ty {
        OperandType::F16 => 16,
        OperandType::F32 => 32,
        OperandType::F64 => 64,
        _ => 0,
    }
}

/// [`float_width`] of each source and then of the result.
pub(crate) fn float_widths(info: &OpInfo, operation: &Operation) -> [u8; 4] {
    let width = |operand: wavelane_isa::OperandInfo| {
        let is_pair = operand.dwords_by_wave[0] > 1 && !operand.ty.is_64_bit();
        if operation.obeys_denormal_mode && !is_pair { float_width(operand.ty) } else { 0 }
    };
    [info.srcs[0], info.srcs[1], info.srcs[2], info.defs[0]].map(width)
}

/// Applies `abs` and `neg` of source `index` to a float of `width` bits.
pub(crate) fn with_sign_modifiers(bits: u32, width: u32, mods: Modifiers, index: usize) -> u32 {
    let sign_if = |modifier: u8| u32::from(has_bit(modifier, index)) << (width - 1);
    bits & !sign_if(mods.abs) ^ sign_if(mods.neg)
}

/// The first bit and the width of an SDWA selection.
fn sdwa_field(select: SdwaSelect) -> (u32, u32) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize]
}

pub(super) fn prepare(preparer: &mut Preparer, inst: &Inst) -> Fallible<Action> {
    let mut lowering = Lowering::new(preparer);
    let dpp = match inst.form {
        Form::Dpp16 | Form::Dpp8 => {
            let (from, to) = (lowering.preparer.row(inst.srcs[0])?, lowering.temporary());
            lowering.temporary();
            lowering.permuted = Some(to);
            Some(Dpp::new(inst, from, to)?)
        }
        _ => None,
    };
    let destination = lowering.preparer.vector_row(inst.defs[0]);
    lowering.instruction(inst, destination)?;
    Ok(match dpp {
        Some(dpp) => dpp.before(lowering.ops),
        None => lowering.finish(),
    })
}

/// Both halves of a dual-issue pair read their sources before either writes.
pub(crate) fn prepare_pair(preparer: &mut Preparer, first: &Inst, second: &Inst) -> Fallible<Action> {
    let destinations = [preparer.row(first.defs[0])?, preparer.row(second.defs[0])?];
    let is_read = first.defs[0].as_reg().is_some_and(|written| second.reads(preparer.target, written));
    let mut lowering = Lowering::new(preparer);
    let held = if is_read { lowering.temporary() } else { destinations[0] };
    lowering.instruction(first, Some(held))?;
    lowering.instruction(second, Some(destinations[1]))?;
    if is_read {
        lowering.emit(copy(), &[narrow(held)], destinations[0], false);
    }
    Ok(lowering.finish())
}

struct Lowering<'a> {
    preparer: &'a mut Preparer,
    ops: Vec<MicroOp>,
    temporaries: std::ops::Range<Row>,
    /// Scalar operands that the next micro-operation must broadcast.
    broadcasts: Vec<(ScalarSource, Row)>,
    /// Where DPP leaves the first source.
    permuted: Option<Row>,
}

impl<'a> Lowering<'a> {
    fn new(preparer: &'a mut Preparer) -> Self {
        Self { preparer, ops: Vec::new(), temporaries: row::TEMPORARIES, broadcasts: Vec::new(), permuted: None }
    }

    fn finish(mut self) -> Action {
        match self.ops.len() {
            1 => Action::Vector(MicroOp { indexable_end: Some(self.preparer.vgpr_end()), ..self.ops.remove(0) }),
            _ => Action::Vectors(self.ops.into()),
        }
    }

    fn temporary(&mut self) -> Row {
        self.temporaries.next().expect("the longest instruction needs fewer temporaries than there are")
    }

    fn emit(&mut self, operation: Operation, sources: &[Value], result: Row, wide: bool) -> &mut MicroOp {
        let sources = std::array::from_fn(|index| sources.get(index).copied().unwrap_or(narrow(row::ZERO)));
        let rows = Rows { sources, result: [result, if wide { result + 1 } else { row::SINK }] };
        let broadcasts = std::mem::take(&mut self.broadcasts).into();
        self.ops.push_mut(MicroOp { broadcasts, ..MicroOp::new(operation, rows) })
    }

    /// Emits an operation whose 32-bit result goes to a new temporary.
    fn computed(&mut self, operation: Operation, sources: &[Value]) -> Row {
        let result = self.temporary();
        self.emit(operation, sources, result, false);
        result
    }

    fn uniform(&mut self, source: ScalarSource) -> Row {
        let constant = source.is_constant().then(|| self.preparer.constant_row(source.constant as u32));
        constant.flatten().unwrap_or_else(|| {
            let row = self.temporary();
            self.broadcasts.push((source, row));
            row
        })
    }

    /// One dword of source `index`, unmodified.
    fn dword(&mut self, inst: &Inst, index: usize, dword: usize) -> Fallible<Row> {
        let (operand, info) = (inst.srcs[index], inst.info().srcs[index]);
        if let Some(first) = self.permuted.filter(|_| index == 0).or(self.preparer.vector_row(operand)) {
            return Ok(first + dword as Row);
        }
        let repeats = matches!(operand, Operand::Const(_)) && !info.ty.is_64_bit();
        let source = self.preparer.scalar(operand, info.dwords(self.preparer.target) > 1)?;
        Ok(self.uniform(source.half(if repeats { 0 } else { dword })))
    }

    fn extract(&mut self, row: Row, (shift, width): (u32, u32), signed: bool) -> Row {
        let operation = match signed {
            _ if width == 32 => return row,
            true => simd!(|a: i32, x: Context| a.wrapping_shl(x.parameter).wrapping_shr(x.parameter >> 8)),
            false => simd!(|a: u32, x: Context| a.wrapping_shl(x.parameter).wrapping_shr(x.parameter >> 8)),
        };
        let parameter = (32 - shift - width) | (32 - width) << 8;
        self.computed(operation.with_parameter(parameter).propagating(Propagation::MovesBits), &[narrow(row)])
    }

    fn half(&mut self, row: Row, high: bool) -> Row {
        self.extract(row, (if high { 16 } else { 0 }, 16), false)
    }

    /// Writes `destination`: `value` in the given field, and `rest` elsewhere.
    fn insert(&mut self, destination: Row, value: Row, (shift, width): (u32, u32), rest: Row) {
        let operation = simd!(|value: u32, rest: u32, x: Context| {
            value.wrapping_shl(x.parameter.trailing_zeros()) & x.parameter | rest & !x.parameter
        });
        let operation = operation.with_parameter((low_bits(width) << shift) as u32).propagating(Propagation::MovesBits);
        self.emit(operation, &[narrow(value), narrow(rest)], destination, false);
    }

    /// Clears the `absolute` bits and flips the `negated` ones.
    fn change_signs(&mut self, row: Row, absolute: u32, negated: u32) -> Row {
        let mut row = row;
        if absolute != 0 {
            let operation = simd!(|a: u32, x: Context| a & !x.parameter).propagating(Propagation::MovesBits);
            row = self.computed(operation.with_parameter(absolute), &[narrow(row)]);
        }
        if negated != 0 {
            row = self.computed(simd!(|a: u32, x: Context| a ^ x.parameter).with_parameter(negated), &[narrow(row)]);
        }
        row
    }

    /// Applies `abs` and `neg` of source `index` to the `signs` bits.
    fn signed(&mut self, row: Row, signs: u32, mods: &Modifiers, index: usize) -> Row {
        let when = |modifier: u8| if has_bit(modifier, index) { signs } else { 0 };
        self.change_signs(row, when(mods.abs), when(mods.neg))
    }

    /// Source `index` of an instruction that is not packed, with its selection and modifiers.
    fn source(&mut self, inst: &Inst, index: usize) -> Fallible<Value> {
        let (info, mods) = (inst.info(), &inst.mods);
        let ty = info.srcs[index].ty;
        let low = self.dword(inst, index, 0)?;
        if ty.is_64_bit() {
            let high = self.dword(inst, index, 1)?;
            return Ok([low, self.signed(high, 1 << 31, mods, index)]);
        }
        if info.format == Format::Vop3p && !ty.is_float() {
            return Ok(narrow(low));
        }
        if info.format == Format::Vop3p && ty != OperandType::F32 {
            let halves = [self.packed_source(inst, index, 0)?, self.packed_source(inst, index, 1)?];
            let both = self.temporary();
            self.insert(both, halves[1], (16, 16), halves[0]);
            return Ok(narrow(both));
        }
        let mut selected = low;
        if inst.form == Form::Sdwa && index < 2 {
            selected = self.extract(low, sdwa_field(mods.sdwa().srcs[index]), has_bit(mods.sdwa().sext, index));
        }
        let signs = match ty {
            OperandType::PackedF16 | OperandType::PackedBf16 => 0x8000_8000,
            _ if ty.is_16_bit() => {
                let op_sel_bit = if info.tied_source() == Some(index) { 3 } else { index };
                selected = self.half(selected, has_bit(mods.op_sel, op_sel_bit));
                0x8000
            }
            _ => 1 << 31,
        };
        Ok(narrow(self.signed(selected, signs, mods, index)))
    }

    /// The element of source `index` that feeds the low or the high result of a packed instruction.
    fn packed_source(&mut self, inst: &Inst, index: usize, part: usize) -> Fallible<Row> {
        let (info, mods) = (inst.info().srcs[index], &inst.mods);
        let op_sel_hi = if inst.info().is(OpFlags::PACKED) { mods.op_sel_hi } else { u8::MAX };
        let (high, negated) =
            (has_bit([mods.op_sel, op_sel_hi][part], index), has_bit([mods.neg, mods.abs][part], index));
        let (element, sign) = if info.dwords(self.preparer.target) == 2 {
            (self.dword(inst, index, high.into())?, 1 << 31)
        } else {
            let both = self.dword(inst, index, 0)?;
            (self.half(both, high), 0x8000)
        };
        Ok(self.change_signs(element, 0, if negated && info.ty.is_float() { sign } else { 0 }))
    }

    /// Emits what `op` computes, then its output modifiers.
    fn compute(&mut self, op: Op, mods: &Modifiers, sources: &[Value], result: Row) -> Fallible<usize> {
        let (info, target) = (op.info(), self.preparer.target);
        let Some(operation) = operation_of(op, mods, target) else { return unsupported_opcode(target, op) };
        let wide = info.defs[0].ty != OperandType::LaneMask && info.defs[0].dwords(target) == 2;
        let position = self.ops.len();
        let widths = float_widths(info, &operation);
        let micro = self.emit(operation, sources, result, wide);
        micro.float_widths = widths;
        for width in widths.into_iter().filter(|&width| width != 0) {
            micro.mode_bits |= if width == 32 { Mode::SINGLE_BITS } else { Mode::OTHER_BITS };
        }

        let (width, value) = (float_width(info.defs[0].ty), if wide { [result, result + 1] } else { narrow(result) });
        if mods.omod != Omod::None && width != 0 {
            let operation = match width {
                16 => per_lane!(|a: F16, x: Context| output_modifier(a, x.parameter as i32, x.mode)),
                32 => per_lane!(|a: f32, x: Context| output_modifier(a, x.parameter as i32, x.mode)),
                _ => per_lane!(|a: f64, x: Context| output_modifier(a, x.parameter as i32, x.mode)),
            };
            self.emit(operation.with_parameter([0, 1, 2, -1][mods.omod as usize] as u32), &[value], result, wide);
        }
        if mods.clamp && info.defs[0].ty == OperandType::PackedF16 {
            let operation = per_lane!(|a: u32, mode: Mode| {
                let half = |shift: u32| u32::from(saturate(F16((a >> shift) as u16), mode).0) << shift;
                half(0) | half(16)
            });
            self.emit(operation, &[value], result, false);
        } else if mods.clamp && width != 0 {
            let operation = match width {
                16 => per_lane!(|a: F16, mode: Mode| saturate(a, mode)),
                32 => per_lane!(|a: f32, mode: Mode| saturate(a, mode)),
                _ => per_lane!(|a: f64, mode: Mode| saturate(a, mode)),
            };
            self.emit(operation, &[value], result, wide);
        }
        Ok(position)
    }

    fn instruction(&mut self, inst: &Inst, destination: Option<Row>) -> Fallible {
        let (info, destination) = (inst.info(), destination.unwrap_or(row::SINK));
        match inst.op {
            Op::v_mqsad_u32_u8 => self.quad_differences(inst, destination),
            _ if info.is(OpFlags::SWAP) => self.swap(inst, destination),
            _ if info.is(OpFlags::MIXED_PRECISION) => self.mixed_precision(inst, destination),
            _ if inst.op.name().starts_with("v_pk_") => self.packed(inst, destination),
            _ => self.ordinary(inst, destination),
        }
    }

    fn ordinary(&mut self, inst: &Inst, destination: Row) -> Fallible {
        let (info, mods, target) = (inst.info(), &inst.mods, self.preparer.target);
        if operation_of(inst.op, mods, target).is_none() {
            return unsupported_opcode(target, inst.op);
        }
        let (mut sources, mut mask_source) = (Vec::new(), None);
        for index in 0..info.source_count() {
            match info.srcs[index].ty {
                OperandType::LaneMask => mask_source = Some(self.preparer.scalar_source(inst, index)?),
                _ => sources.push(self.source(inst, index)?),
            }
        }
        let is_half = info.defs[0].ty.is_16_bit();
        let is_sdwa = inst.form == Form::Sdwa && info.format != Format::Vopc && info.defs[0].dwords(target) == 1;
        let result = if is_half || is_sdwa { self.temporary() } else { destination };
        let position = self.compute(inst.op, mods, &sources, result)?;

        let mask = (0..2).find(|&index| info.defs[index].ty == OperandType::LaneMask).map(|index| inst.defs[index]);
        let exec = info.writes.contains(Implicit::EXEC).then(|| Operand::Reg(target.exec()));
        let masks = [mask, exec].map(|mask| self.preparer.scalar_destination(mask.unwrap_or_default()));
        self.ops[position].mask_destinations = Some(masks).filter(|masks| *masks != [ScalarDestination::NOWHERE; 2]);
        self.ops[position].mask_source = mask_source;

        if is_sdwa {
            let (shift, width) = sdwa_field(mods.sdwa().dst);
            match mods.sdwa().unused {
                SdwaUnused::Pad => self.insert(destination, result, (shift, width), row::ZERO),
                SdwaUnused::Preserve => self.insert(destination, result, (shift, width), destination),
                SdwaUnused::Sext => {
                    let extended = self.extract(result, (0, width), true);
                    self.insert(destination, extended, (shift, 32 - shift), row::ZERO);
                }
            }
        } else if is_half {
            let high = mods.op_sel & Modifiers::OP_SEL_DST != 0;
            self.write_half(destination, result, high, !high && target.clears_high_half(inst.op));
        }
        Ok(())
    }

    fn write_half(&mut self, destination: Row, value: Row, high: bool, clears_rest: bool) {
        self.insert(
            destination,
            value,
            (if high { 16 } else { 0 }, 16),
            if clears_rest { row::ZERO } else { destination },
        );
    }

    /// Two independent operations, each that of the unpacked opcode.
    fn packed(&mut self, inst: &Inst, destination: Row) -> Fallible {
        let element = &inst.op.name()["v_pk_".len()..];
        let unpacked = Op::from_name(&format!("v_{element}"))
            .or_else(|| Op::from_name(&format!("v_{}", element.replace('_', "_nc_"))));
        let Some(op) = unpacked else { return unsupported_opcode(self.preparer.target, inst.op) };
        let results = [self.temporary(), self.temporary()];
        for (part, result) in results.into_iter().enumerate() {
            let sources: Fallible<Vec<Row>> = match inst.op {
                Op::v_pk_mov_b32 => self.dword(inst, part, has_bit(inst.mods.op_sel, part).into()).map(|row| vec![row]),
                _ => (0..inst.info().source_count()).map(|index| self.packed_source(inst, index, part)).collect(),
            };
            self.compute(op, &inst.mods, &sources?.into_iter().map(narrow).collect::<Vec<_>>(), result)?;
        }
        if inst.info().defs[0].dwords(self.preparer.target) == 2 {
            return self.compute(Op::v_mov_b64, &Modifiers::default(), &[results], destination).map(drop);
        }
        self.insert(destination, results[1], (16, 16), results[0]);
        Ok(())
    }

    /// A single-precision multiply-add whose sources and result may each be a half.
    fn mixed_precision(&mut self, inst: &Inst, destination: Row) -> Fallible {
        use Op::*;
        let (mods, plain) = (&inst.mods, &Modifiers::default());
        let mut sources = [narrow(row::ZERO); 3];
        for (index, source) in sources.iter_mut().enumerate() {
            let mut row = self.dword(inst, index, 0)?;
            if has_bit(mods.op_sel_hi, index) {
                // A float constant is given in the precision of the operand that it feeds.
                row = match inst.srcs[index].as_const().filter(|&bits| is_inline_float(bits)) {
                    Some(_) => row,
                    None => {
                        let (half, widened) = (self.half(row, has_bit(mods.op_sel, index)), self.temporary());
                        self.compute(v_cvt_f32_f16, plain, &[narrow(half)], widened)?;
                        widened
                    }
                };
            }
            *source = narrow(self.signed(row, 1 << 31, mods, index));
        }
        let op =
            if matches!(inst.op, v_mad_mix_f32 | v_mad_mixlo_f16 | v_mad_mixhi_f16) { v_mad_f32 } else { v_fma_f32 };
        if !inst.info().defs[0].ty.is_16_bit() {
            return self.compute(op, mods, &sources, destination).map(drop);
        }
        let result = self.temporary();
        self.compute(op, plain, &sources, result)?;
        self.compute(v_cvt_f16_f32, mods, &[narrow(result)], result)?;
        self.write_half(destination, result, matches!(inst.op, v_fma_mixhi_f16 | v_mad_mixhi_f16), false);
        Ok(())
    }

    fn swap(&mut self, inst: &Inst, first: Row) -> Fallible {
        let second = self.preparer.row(inst.srcs[0])?;
        if inst.op == Op::v_swap_b16 {
            let (first_high, second_high) = (has_bit(inst.mods.op_sel, 3), has_bit(inst.mods.op_sel, 0));
            let held = [self.half(first, first_high), self.half(second, second_high)];
            self.write_half(first, held[1], first_high, false);
            self.write_half(second, held[0], second_high, false);
        } else {
            let held = self.computed(copy(), &[narrow(first)]);
            self.emit(copy(), &[narrow(second)], first, false);
            self.emit(copy(), &[narrow(held)], second, false);
        }
        Ok(())
    }

    /// `v_msad_u8` at four byte offsets. The destination is apart from the sources.
    fn quad_differences(&mut self, inst: &Inst, destination: Row) -> Fallible {
        let (bytes, reference) = (self.source(inst, 0)?, self.source(inst, 1)?);
        for offset in 0..4 {
            let shift = per_lane!(|a: u64, x: Context| (a >> x.parameter) as u32).with_parameter(8 * offset as u32);
            let (window, sum) = (self.computed(shift, &[bytes]), self.dword(inst, 2, offset)?);
            self.compute(
                Op::v_msad_u8,
                &inst.mods,
                &[narrow(window), reference, narrow(sum)],
                destination + offset as Row,
            )?;
        }
        Ok(())
    }
}

fn is_inline_float(bits: u64) -> bool {
    wavelane_isa::is_inline(bits, OperandType::F32) && !(-16..=64).contains(&(bits as i32))
}
