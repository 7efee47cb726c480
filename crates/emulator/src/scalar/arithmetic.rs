//! Scalar arithmetic and comparisons. SCC is the operation's flag, in and out.

use wavelane_isa::{Format, Implicit, Inst, Op};

use crate::action::Action;
use crate::fault::Fallible;
use crate::float::{F16, Mode, Real};
use crate::prepare::{Preparer, unsupported_opcode};
use crate::registers::{Pair, ScalarDestination, ScalarFile, ScalarSource, Word, low_bits, slot};
use crate::vector::operation::{Context, LaneInput, Operation, Propagation, per_lane};
use crate::vector::{TRIALS, comparison, equality_is_undecided, float_widths, operation_of, with_sign_modifiers};

pub(crate) struct ScalarOp {
    operation: Operation,
    sources: [ScalarSource; 3],
    destination: ScalarDestination,
    scc_in: u8,
    scc_out: u8,
}

impl ScalarOp {
    #[inline(always)]
    pub fn execute(&self, scalars: &mut ScalarFile, mode: Mode) {
        let [a, b, c] = self.sources;
        let (sources, scc) = ([scalars.read(a), scalars.read(b), scalars.read(c)], scalars[self.scc_in]);
        let (bits, flag) = self.evaluate([sources[0].bits, sources[1].bits, sources[2].bits], scc.bits, mode);
        let (mut undefined, mut undefined_flag) = (0, false);
        if sources[0].undefined | sources[1].undefined | sources[2].undefined | u64::from(scc.undefined) != 0 {
            (undefined, undefined_flag) = self.undefined_results(sources, scc, mode);
        }
        scalars.write(self.destination, Pair { bits, undefined });
        scalars[self.scc_out] = Word { bits: flag.into(), undefined: undefined_flag.into() };
    }

    #[inline(always)]
    fn evaluate(&self, sources: [u64; 3], scc: u32, mode: Mode) -> (u64, bool) {
        let context = Context { mode, parameter: self.operation.parameter };
        (self.operation.lane)(&LaneInput::uniform(sources, scc & 1 != 0, context)).parts()
    }

    /// Tries other values in the undefined bits, as vector operations do.
    #[inline(never)]
    fn undefined_results(&self, sources: [Pair; 3], scc: Word, mode: Mode) -> (u64, bool) {
        let (bits, flag) = self.evaluate(sources.map(|source| source.bits), scc.bits, mode);
        let tests_equality = self.operation.propagation == Propagation::Equality && self.sources[0] != self.sources[1];
        let mut changed = (0, tests_equality && equality_is_undecided(sources[0], sources[1]));
        for patterns in TRIALS {
            let tried = std::array::from_fn(|operand| {
                let first_use = self.sources.iter().position(|source| *source == self.sources[operand]);
                let (pattern, Pair { bits, undefined }) = (patterns[first_use.unwrap_or(operand)], sources[operand]);
                bits & !undefined | (u64::from(pattern) * 0x1_0000_0001) & undefined
            });
            let tried = self.evaluate(tried, scc.merged(Word::defined(patterns[3]), scc.undefined).bits, mode);
            changed = (changed.0 | bits ^ tried.0, changed.1 | (flag != tried.1));
        }
        changed
    }
}

pub(crate) fn prepare(preparer: &Preparer, inst: &Inst) -> Fallible<Action> {
    let info = inst.info();
    let operation = integer(inst.op).or_else(|| comparison(inst.op)).or_else(|| float(preparer, inst));
    let Some(operation) = operation else { return unsupported_opcode(preparer.target, inst.op) };
    let source = |index| preparer.scalar_source(inst, index);
    let mut sources = [source(0)?, source(1)?, source(2)?];
    if info.format == Format::Sopk {
        let is_unsigned = inst.op.name().ends_with("_u32");
        let immediate = if is_unsigned { inst.mods.simm16().into() } else { inst.mods.offset as i16 as u32 };
        sources[1] = ScalarSource::constant(immediate.into());
    }
    let op = ScalarOp {
        operation,
        sources,
        destination: preparer.scalar_destination(inst.defs[0]),
        scc_in: if info.reads.contains(Implicit::SCC) { slot::SCC } else { slot::ZERO },
        scc_out: if info.writes.contains(Implicit::SCC) { slot::SCC } else { slot::SINK },
    };
    Ok(match float_widths(info, &operation) {
        [0, 0, 0, 0] => Action::Scalar(op),
        widths => with_float_rules(op, widths, inst),
    })
}

/// Adds denormal flushing, and the modifiers that the `v_s_*` instructions have.
fn with_float_rules(op: ScalarOp, widths: [u8; 4], inst: &Inst) -> Action {
    let flushed = |bits: u64, width: u8, applies: bool| match (applies, width) {
        (true, 16) => F16::from_raw(bits).flushed().raw(),
        (true, 32) => f32::from_raw(bits).flushed().raw(),
        _ => bits,
    };
    let mods = inst.mods;
    Action::other(move |wave, _| {
        let (mode, mut undefined) = (wave.mode, false);
        let sources = std::array::from_fn(|index| {
            let (source, width) = (wave.scalars.read(op.sources[index]), widths[index]);
            undefined |= source.undefined & low_bits(if width == 16 { 16 } else { 32 }) != 0;
            let bits = with_sign_modifiers(source.bits as u32, width.max(1).into(), mods, index);
            flushed(bits.into(), width, mode.flushes_inputs(width.into()))
        });
        let (bits, flag) = op.evaluate(sources, 0, mode);
        let bits = match flushed(bits, widths[3], mode.flushes_results(widths[3].into())) {
            bits if mods.clamp && widths[3] == 16 => crate::float::saturate(F16::from_raw(bits), mode).raw(),
            bits if mods.clamp => crate::float::saturate(f32::from_raw(bits), mode).raw(),
            bits => bits,
        };
        wave.scalars.write(op.destination, Pair { bits, undefined: u64::from(undefined).wrapping_neg() });
        wave.scalars[op.scc_out] = Word { bits: flag.into(), undefined: undefined.into() };
        Ok(())
    })
}

/// A scalar float instruction computes what the vector instruction of the same name does.
fn float(preparer: &Preparer, inst: &Inst) -> Option<Operation> {
    if inst.op == Op::s_cvt_hi_f32_f16 {
        return Some(per_lane!(|a: u32| F16((a >> 16) as u16).widen() as f32));
    }
    let name = inst.op.name();
    let op = Op::from_name(&format!("v_{}", name.strip_prefix("v_s_").or(name.strip_prefix("s_"))?))?;
    let has_floats = op.info().srcs[0].ty.is_float() || op.info().defs[0].ty.is_float();
    operation_of(op, &inst.mods, preparer.target).filter(|_| has_floats)
}

/// Sets SCC if the result is not zero.
fn tested<T: Copy + Default + PartialEq>(result: T) -> (T, bool) {
    (result, result != T::default())
}

/// A count of leading or trailing bits, or -1 if it reached `limit`.
fn found(count: u32, limit: u32) -> u32 {
    if count >= limit { u32::MAX } else { count }
}

/// Sign-extends `value` from the width in bits 16 to 22 of `control`.
fn signed_field(value: i64, control: u32) -> i64 {
    let unused = 64 - (control >> 16 & 0x7f).min(64);
    value.unbounded_shl(unused).unbounded_shr(unused)
}

/// One bit for each group of four, at the bottom of the group.
fn any_in_quad(value: u64) -> u64 {
    (value | value >> 1 | value >> 2 | value >> 3) & 0x1111_1111_1111_1111
}

fn shift_and_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << shift) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

/// A 32-bit source arrives zero-extended, so many operations serve both widths.
fn integer(op: Op) -> Option<Operation> {
    use Op::*;
    Some(match op {
        s_add_u32 | s_addc_u32 => per_lane!(|a: u32, b: u32, carry: bool| a.carrying_add(b, carry)),
        s_sub_u32 | s_subb_u32 => per_lane!(|a: u32, b: u32, borrow: bool| a.borrowing_sub(b, borrow)),
        s_add_i32 | s_addk_i32 => per_lane!(|a: i32, b: i32| a.overflowing_add(b)),
        s_sub_i32 => per_lane!(|a: i32, b: i32| a.overflowing_sub(b)),
        s_add_nc_u64 => per_lane!(|a: u64, b: u64| a.wrapping_add(b)),
        s_sub_nc_u64 => per_lane!(|a: u64, b: u64| a.wrapping_sub(b)),
        s_mul_i32 | s_mulk_i32 | s_mul_u64 => per_lane!(|a: u64, b: u64| a.wrapping_mul(b)),
        s_mul_hi_u32 => per_lane!(|a: u64, b: u64| (a * b) >> 32),
        s_mul_hi_i32 => per_lane!(|a: i32, b: i32| (i64::from(a) * i64::from(b)) >> 32),
        s_abs_i32 => per_lane!(|a: i32| tested(a.wrapping_abs())),
        s_absdiff_i32 => per_lane!(|a: i32, b: i32| tested(a.wrapping_sub(b).wrapping_abs())),
        s_min_i32 => per_lane!(|a: i32, b: i32| (a.min(b), a < b)),
        s_min_u32 => per_lane!(|a: u32, b: u32| (a.min(b), a < b)),
        s_max_i32 => per_lane!(|a: i32, b: i32| (a.max(b), a >= b)),
        s_max_u32 => per_lane!(|a: u32, b: u32| (a.max(b), a >= b)),
        s_cselect_b32 | s_cselect_b64 | s_cmov_b32 | s_cmov_b64 => {
            per_lane!(|a: u64, b: u64, scc: bool| if scc { a } else { b })
        }
        s_cmovk_i32 => per_lane!(|old: u32, new: u32, scc: bool| if scc { new } else { old }),

        s_lshl_b32 => per_lane!(|a: u32, b: u32| tested(a.wrapping_shl(b))),
        s_lshl_b64 => per_lane!(|a: u64, b: u32| tested(a.wrapping_shl(b))),
        s_lshr_b32 => per_lane!(|a: u32, b: u32| tested(a.wrapping_shr(b))),
        s_lshr_b64 => per_lane!(|a: u64, b: u32| tested(a.wrapping_shr(b))),
        s_ashr_i32 => per_lane!(|a: i32, b: u32| tested(a.wrapping_shr(b))),
        s_ashr_i64 => per_lane!(|a: i64, b: u32| tested(a.wrapping_shr(b))),
        s_lshl1_add_u32 => per_lane!(|a: u32, b: u32| shift_and_add(a, 1, b)),
        s_lshl2_add_u32 => per_lane!(|a: u32, b: u32| shift_and_add(a, 2, b)),
        s_lshl3_add_u32 => per_lane!(|a: u32, b: u32| shift_and_add(a, 3, b)),
        s_lshl4_add_u32 => per_lane!(|a: u32, b: u32| shift_and_add(a, 4, b)),

        s_bfe_u32 => per_lane!(|a: u32, b: u32| tested(a.wrapping_shr(b) & low_bits(b >> 16 & 0x7f) as u32)),
        s_bfe_u64 => per_lane!(|a: u64, b: u32| tested(a.wrapping_shr(b) & low_bits(b >> 16 & 0x7f))),
        s_bfe_i32 => per_lane!(|a: i32, b: u32| tested(signed_field(a.wrapping_shr(b).into(), b) as i32)),
        s_bfe_i64 => per_lane!(|a: i64, b: u32| tested(signed_field(a.wrapping_shr(b), b))),
        s_bfm_b32 => per_lane!(|a: u32, b: u32| low_bits(a & 31) << (b & 31)),
        s_bfm_b64 => per_lane!(|a: u32, b: u32| low_bits(a & 63) << (b & 63)),
        s_sext_i32_i8 => per_lane!(|a: u32| i32::from(a as i8)),
        s_sext_i32_i16 => per_lane!(|a: i16| i32::from(a)),
        s_pack_ll_b32_b16 => per_lane!(|a: u32, b: u32| a & 0xffff | b << 16),
        s_pack_lh_b32_b16 => per_lane!(|a: u32, b: u32| a & 0xffff | b & 0xffff_0000),
        s_pack_hl_b32_b16 => per_lane!(|a: u32, b: u32| a >> 16 | b << 16),
        s_pack_hh_b32_b16 => per_lane!(|a: u32, b: u32| a >> 16 | b & 0xffff_0000),

        s_bitcmp0_b32 => per_lane!(|a: u32, b: u32| a.wrapping_shr(b) & 1 == 0),
        s_bitcmp1_b32 => per_lane!(|a: u32, b: u32| a.wrapping_shr(b) & 1 == 1),
        s_bitcmp0_b64 => per_lane!(|a: u64, b: u32| a.wrapping_shr(b) & 1 == 0),
        s_bitcmp1_b64 => per_lane!(|a: u64, b: u32| a.wrapping_shr(b) & 1 == 1),
        s_bitset0_b32 => per_lane!(|bit: u32, old: u32| old & !1u32.wrapping_shl(bit)),
        s_bitset1_b32 => per_lane!(|bit: u32, old: u32| old | 1u32.wrapping_shl(bit)),
        s_bitset0_b64 => per_lane!(|bit: u32, old: u64| old & !1u64.wrapping_shl(bit)),
        s_bitset1_b64 => per_lane!(|bit: u32, old: u64| old | 1u64.wrapping_shl(bit)),
        s_brev_b32 => per_lane!(|a: u32| a.reverse_bits()),
        s_brev_b64 => per_lane!(|a: u64| a.reverse_bits()),
        s_bcnt0_i32_b32 => per_lane!(|a: u32| tested(a.count_zeros())),
        s_bcnt0_i32_b64 => per_lane!(|a: u64| tested(a.count_zeros())),
        s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => per_lane!(|a: u64| tested(a.count_ones())),
        s_ctz_i32_b32 | s_ctz_i32_b64 => per_lane!(|a: u64| found(a.trailing_zeros(), 64)),
        s_ff0_i32_b32 => per_lane!(|a: u32| found(a.trailing_ones(), 32)),
        s_ff0_i32_b64 => per_lane!(|a: u64| found(a.trailing_ones(), 64)),
        s_clz_i32_u32 => per_lane!(|a: u32| found(a.leading_zeros(), 32)),
        s_clz_i32_u64 => per_lane!(|a: u64| found(a.leading_zeros(), 64)),
        s_cls_i32 => per_lane!(|a: i32| found((a ^ a >> 31).leading_zeros(), 32)),
        s_cls_i32_i64 => per_lane!(|a: i64| found((a ^ a >> 63).leading_zeros(), 64)),
        s_wqm_b32 | s_wqm_b64 => per_lane!(|a: u64| tested(any_in_quad(a) * 15)),
        s_quadmask_b32 | s_quadmask_b64 => {
            per_lane!(|a: u64| tested((0..16).fold(0, |mask, quad| mask | (any_in_quad(a) >> (4 * quad) & 1) << quad)))
        }
        s_bitreplicate_b64_b32 => {
            per_lane!(|a: u64| (0..32).fold(0, |wide, bit| wide | ((a >> bit & 1) * 3) << (2 * bit)))
        }
        _ => return None,
    })
}
