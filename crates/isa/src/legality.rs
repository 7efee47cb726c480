//! The operand rules of one instruction, for the compiler and the checker alike.

use crate::encoding::{encode_pair, encode_single};
use crate::error::ensure;
use crate::{
    Accepts, DppControl, Form, Format, Generation, Implicit, Inst, InstructionSet, Modifiers, Op, OpFlags, Operand,
    Reg, Result, Target, Unit, fits_short_form,
};

/// The distinct values that vector ALU instructions read through the scalar path.
#[derive(Default)]
struct ConstantBus {
    values: [Operand; 10],
    count: usize,
    literals: u32,
}

impl ConstantBus {
    fn add(&mut self, value: Operand) {
        if !self.values[..self.count].contains(&value) {
            self.values[self.count] = value;
            self.count += 1;
            self.literals += u32::from(value.as_const().is_some());
        }
    }

    fn add_sources(&mut self, inst: &Inst) {
        for (index, &source) in inst.srcs[..inst.info().source_count()].iter().enumerate() {
            let info = inst.source_info(index);
            match source {
                Operand::Reg(range) if range.first.is_scalar() && range.first != Reg::NULL => self.add(source),
                Operand::Const(constant)
                    if !(constant.is_inline(info.ty) && info.accepts.contains(Accepts::INLINE)) =>
                {
                    self.add(constant.literal_for(info.ty).map_or(source, Operand::imm));
                }
                _ => {}
            }
        }
        if inst.info().reads.contains(Implicit::M0) {
            self.add(Reg::M0.into());
        }
    }
}

/// The distinct scalar registers and literals that a vector ALU instruction reads.
/// The limit is [`Target::constant_bus_limit`].
pub fn constant_bus_uses(inst: &Inst) -> u32 {
    let mut bus = ConstantBus::default();
    bus.add_sources(inst);
    // M0 picks the lane without using the bus.
    let lane_is_free = inst.op == Op::v_writelane_b32 && inst.srcs[1].starts_at(Reg::M0) && bus.count > 1;
    bus.count as u32 - u32::from(lane_is_free)
}

/// Checks all that can be said of one instruction by itself: that it can be encoded, the constant bus, tuple alignment
/// and early clobbers. For half of a dual-issue pair, use [`validate_dual`] as well.
pub fn validate(target: Target, inst: &Inst) -> Result<()> {
    let is_half = matches!(inst.form, Form::DualX | Form::DualY);
    encode_single(target, &if is_half { inst.with_form(Form::E32) } else { *inst })?;
    check_rules(target, inst).map_err(|error| error.about(target.mnemonic(inst.op)))
}

fn check_rules(target: Target, inst: &Inst) -> Result<()> {
    for range in inst.defs.iter().chain(&inst.srcs).filter_map(|operand| operand.as_reg()) {
        let is_aligned = range.first.0 % target.register_alignment(range.first, range.count) == 0;
        // gfx950's transposing load of six-bit elements is the one exception.
        let is_exempt = range.first.is_any_width() || inst.op == Op::ds_load_b96_tr_b6;
        ensure!(is_aligned || is_exempt, "{range} must start at an even register");
    }
    let info = inst.info();
    if info.is(OpFlags::WAIT) && target.generation() >= Generation::Gfx11 {
        ensure!(inst.srcs[0].is_none() || inst.srcs[0].starts_at(Reg::NULL), "its register must be `null`");
    }
    if matches!(inst.op, Op::s_barrier_signal | Op::s_barrier_signal_isfirst) {
        ensure!(
            inst.srcs[0].as_reg().is_none_or(|range| range.first == Reg::M0),
            "its barrier must be a constant or in M0"
        );
    }
    if info.unit() != Unit::Valu {
        return Ok(());
    }
    let (uses, limit) = (constant_bus_uses(inst), target.constant_bus_limit(inst.op));
    ensure!(uses <= limit, "it reads {uses} scalar registers and literals; the constant bus carries {limit}");
    if target.is_early_clobber(inst.op) {
        check_early_clobber(inst)?;
    }
    if info.is(OpFlags::DOT) && info.is(OpFlags::PACKED) && (target.is_cdna3() || target.has_true16()) {
        let plain = inst.mods.op_sel == 0 && inst.mods.op_sel_hi == Modifiers::plain(inst.op).op_sel_hi;
        ensure!(plain, "a dot product cannot take `op_sel` on {target}");
    }
    if matches!(inst.form, Form::Dpp16 | Form::Dpp8) {
        let is_wide = info.srcs[0].ty.is_64_bit() || info.defs[0].dwords(target) == 2 && info.format != Format::Vopc;
        let is_broadcast = matches!(inst.mods.dpp().control, DppControl::RowShare(_));
        ensure!(!is_wide || is_broadcast, "DPP on 64-bit values supports only `row_newbcast`");
        let is_strict = target.instruction_set() == InstructionSet::Gfx110 || info.format == Format::Vop3p;
        ensure!(!is_strict || inst.srcs[1].is_none() || inst.srcs[1].is_vgpr(), "DPP needs a VGPR as source 1 here");
        let has_byte_floats = info.is(OpFlags::DOT) && info.defs[0].ty.is_float() && !info.srcs[0].ty.is_float();
        ensure!(!has_byte_floats || inst.srcs[2].is_vgpr(), "DPP needs a VGPR as source 2 here");
    }
    Ok(())
}

fn check_early_clobber(inst: &Inst) -> Result<()> {
    let (info, Some(result)) = (inst.info(), inst.defs[0].as_reg()) else { return Ok(()) };
    let is_dense_matrix = info.is(OpFlags::MFMA | OpFlags::WMMA) && !info.is(OpFlags::SPARSE);
    for (index, source) in inst.srcs[..info.source_count()].iter().enumerate() {
        let Some(source) = source.as_reg() else { continue };
        let is_accumulator = (is_dense_matrix && index == 2) || info.tied_source() == Some(index);
        let is_allowed = (is_accumulator && source == result) || (info.is(OpFlags::MFMA) && index < 2);
        ensure!(
            is_allowed || !source.overlaps(result),
            "the destination {result} must not overlap the source {source}"
        );
    }
    Ok(())
}

/// Why two instructions that each fit dual issue cannot be issued together.
fn pairing_fault(target: Target, x: &Inst, y: &Inst) -> Option<&'static str> {
    let collide = |x: Operand, y: Operand, banks: u16| {
        let bank = |operand: Operand| operand.as_reg().filter(|_| operand.is_vgpr()).map(|range| range.first.0 % banks);
        bank(x).is_some() && bank(x) == bank(y)
    };
    if collide(x.defs[0], y.defs[0], 2) {
        return Some("one destination must be even and the other odd");
    }
    let source =
        |inst: &Inst, index| if inst.info().tied_source() == Some(index) { inst.defs[0] } else { inst.srcs[index] };
    let moves_share_banks = target.generation() >= Generation::Gfx12 && x.op == Op::v_mov_b32 && y.op == x.op;
    let mut banks = [4, 4, 2].into_iter().enumerate();
    if !moves_share_banks && banks.any(|(index, banks)| collide(source(x, index), source(y, index), banks)) {
        return Some("matching sources must be in different VGPR banks");
    }
    let mut bus = ConstantBus::default();
    let mut masks = 0;
    for inst in [x, y] {
        // Each half reads its lane mask by itself.
        let has_mask = inst.op == Op::v_cndmask_b32;
        masks += usize::from(has_mask);
        let srcs = if has_mask { [inst.srcs[0], inst.srcs[1], Operand::None, Operand::None] } else { inst.srcs };
        bus.add_sources(&Inst { srcs, ..*inst });
    }
    if bus.literals > 1 {
        return Some("the halves have different literals");
    }
    (bus.count + masks > 2).then_some("the halves read more than two scalar registers and literals")
}

/// Checks a dual-issue pair.
pub fn validate_dual(target: Target, x: &Inst, y: &Inst) -> Result<()> {
    encode_pair(target, x, y)?;
    let fault = pairing_fault(target, x, y);
    ensure!(fault.is_none(), "{} :: {}: {}", x.op, y.op, fault.unwrap_or_default());
    Ok(())
}

/// Whether two valid instructions can be the X and Y halves of a pair. Both halves read before either writes, so the
/// caller must see to it that the later one does not need the earlier one's result.
pub fn can_dual_issue(target: Target, x: &Inst, y: &Inst) -> bool {
    let fits = |inst: &Inst, form| {
        target.has_form(inst.op, form)
            && !matches!(inst.form, Form::Dpp16 | Form::Dpp8)
            && inst.mods == Modifiers::default()
            && fits_short_form(target, inst)
    };
    fits(x, Form::DualX) && fits(y, Form::DualY) && pairing_fault(target, x, y).is_none()
}
