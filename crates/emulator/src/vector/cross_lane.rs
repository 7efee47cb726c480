//! Instructions that move values between lanes, or between indexed registers.

use wavelane_isa::{DppControl, Form, Inst, Op, Operand};

use super::micro::{MicroOp, indexed_row};
use crate::action::Action;
use crate::fault::{Fallible, StopKind, fault, unsupported};
use crate::prepare::{Preparer, unsupported_opcode};
use crate::registers::{MAX_LANES, Pair, Row, ScalarSource, Word, lanes_of};
use crate::wave::Wave;

const ZERO: Word = Word { bits: 0, undefined: 0 };

fn is_set(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// A value chosen by `selector` is undefined if the selector is.
fn chosen(value: Word, selector: Word) -> Word {
    Word { undefined: if selector.undefined == 0 { value.undefined } else { u32::MAX }, ..value }
}

/// A 32-bit operand that may be in either register file.
#[derive(Clone, Copy)]
pub(super) enum AnySource {
    Vector(Row),
    Scalar(ScalarSource),
}

impl AnySource {
    pub fn new(preparer: &Preparer, operand: Operand) -> Fallible<Self> {
        preparer
            .vector_row(operand)
            .map_or_else(|| preparer.scalar(operand, false).map(Self::Scalar), |row| Ok(Self::Vector(row)))
    }

    pub fn get(self, wave: &Wave, lane: usize) -> Word {
        match self {
            Self::Vector(row) => wave.vectors.get(row, lane),
            Self::Scalar(source) => wave.scalars.read(source).split()[0],
        }
    }
}

/// The fetch that precedes an instruction in a DPP form.
pub(super) struct Dpp {
    /// The lane that each lane reads, if any.
    sources: [Option<u8>; MAX_LANES],
    /// The lanes that the row and bank masks leave enabled.
    enabled: u64,
    reads_zero_if_invalid: bool,
    fetches_inactive: bool,
    from: Row,
    to: Row,
    dwords: Row,
}

fn dpp_source(control: DppControl, lane: u8) -> Option<u8> {
    use DppControl::*;
    let (row, column) = (lane & !15, lane & 15);
    match control {
        QuadPerm(selects) => Some(lane & !3 | selects >> (2 * (lane & 3)) & 3),
        RowShl(by) => (column + by < 16).then(|| lane + by),
        RowShr(by) => (column >= by).then(|| lane - by),
        RowRor(by) => Some(row | column.wrapping_sub(by) & 15),
        WaveShl => (lane < 63).then(|| lane + 1),
        WaveRol => Some((lane + 1) % 64),
        WaveShr => lane.checked_sub(1),
        WaveRor => Some((lane + 63) % 64),
        RowMirror => Some(lane ^ 15),
        RowHalfMirror => Some(lane ^ 7),
        RowBcast15 => row.checked_sub(1),
        RowBcast31 => (lane >= 32).then_some(31),
        RowShare(source) => Some(row | source),
        RowXmask(mask) => Some(lane ^ mask),
        Reserved(_) => None,
    }
}

impl Dpp {
    pub fn new(inst: &Inst, from: Row, to: Row) -> Fallible<Self> {
        let dwords = inst.srcs[0].as_reg().map_or(1, |range| range.count.min(2).into());
        if inst.form == Form::Dpp8 {
            let dpp = inst.mods.dpp8();
            let sources =
                std::array::from_fn(|lane| Some(lane as u8 & !7 | (dpp.selects >> (3 * (lane & 7))) as u8 & 7));
            let fetches_inactive = dpp.fetch_inactive;
            return Ok(Self {
                sources,
                enabled: u64::MAX,
                reads_zero_if_invalid: true,
                fetches_inactive,
                from,
                to,
                dwords,
            });
        }
        let dpp = inst.mods.dpp();
        if matches!(dpp.control, DppControl::Reserved(_)) {
            return fault(StopKind::BadCode, "the DPP control is reserved");
        }
        let is_enabled =
            |lane: usize| is_set(dpp.row_mask.into(), lane / 16) && is_set(dpp.bank_mask.into(), lane / 4 % 4);
        Ok(Self {
            sources: std::array::from_fn(|lane| dpp_source(dpp.control, lane as u8)),
            enabled: (0..MAX_LANES).fold(0, |lanes, lane| lanes | u64::from(is_enabled(lane)) << lane),
            reads_zero_if_invalid: dpp.bound_ctrl,
            fetches_inactive: dpp.fetch_inactive,
            from,
            to,
            dwords,
        })
    }

    /// Fetches, then runs `ops` in the lanes that may write.
    pub fn before(self, ops: Vec<MicroOp>) -> Action {
        Action::other(move |wave, _| {
            let exec = wave.exec()?;
            let readable = if self.fetches_inactive { wave.all_lanes } else { exec };
            let mut active = exec & self.enabled;
            for lane in lanes_of(active) {
                let source = self.sources[lane].map(usize::from).filter(|&source| is_set(readable, source));
                if source.is_none() && !self.reads_zero_if_invalid {
                    active &= !(1 << lane);
                }
                for dword in 0..self.dwords {
                    let word = source.map_or(ZERO, |source| wave.vectors.get(self.from + dword, source));
                    wave.vectors.set(self.to + dword, lane, word);
                }
            }
            ops.iter().try_for_each(|op| op.execute(wave, active))
        })
    }
}

/// What a lane gets when the lane it reads is inactive.
#[derive(Clone, Copy)]
enum Inactive {
    Value,
    Zero,
    Unwritten,
}

/// Gives the lane that a lane reads, and the selector that chose it.
type Selection = dyn Fn(&Wave, usize) -> (usize, Word) + Send + Sync;

/// Each active lane reads `data` in the lane that `source`, a [`Selection`], gives.
fn gather(
    preparer: &Preparer,
    inst: &Inst,
    data: Operand,
    inactive: Inactive,
    source: impl Fn(&Wave, usize) -> (usize, Word) + Send + Sync + 'static,
) -> Fallible<Action> {
    let (from, to) = (preparer.row(data)?, preparer.row(inst.defs[0])?);
    let source: Box<Selection> = Box::new(source);
    Ok(Action::other(move |wave, _| {
        let (exec, words) = (wave.exec()?, wave.vectors.words(from));
        for lane in lanes_of(exec) {
            let (source, selector) = source(wave, lane);
            let word = match inactive {
                Inactive::Zero if !is_set(exec, source) => ZERO,
                Inactive::Unwritten if !is_set(exec, source) => wave.vectors.get(to, lane),
                _ => words[source],
            };
            wave.vectors.set(to, lane, chosen(word, selector));
        }
        Ok(())
    }))
}

fn swizzle_source(pattern: u16, lane: usize) -> usize {
    let field = |shift: u16| usize::from(pattern >> shift & 31);
    let within_half = match pattern {
        0xe000.. => usize::from((lane as u8).reverse_bits() >> 3) >> field(0).count_ones() | lane & field(0),
        0xc000.. => {
            let rotated = if pattern & 0x400 == 0 { lane + field(5) } else { lane + 32 - field(5) };
            lane & field(0) | rotated & !field(0)
        }
        0x8000.. => lane & !3 | usize::from(pattern >> (2 * (lane & 3)) & 3),
        _ => (lane & field(0) | field(5)) ^ field(10),
    };
    lane & 32 | within_half & 31
}

pub(crate) fn prepare(preparer: &Preparer, inst: &Inst) -> Fallible<Action> {
    use Op::*;
    if matches!(inst.form, Form::Dpp16 | Form::Dpp8 | Form::Sdwa) {
        return unsupported(format_args!("DPP or SDWA on {}", preparer.target.mnemonic(inst.op)));
    }
    let (op, target, offset) = (inst.op, preparer.target, inst.mods.simm16());
    let source = |index: usize| AnySource::new(preparer, inst.srcs[index]);
    let (first, second, third) = (source(0)?, source(1)?, source(2)?);
    let last_lane = target.wave_size() - 1;
    let permuted_lane = move |address: Word, lane: usize| {
        let reach = if target.permutes_within_half_waves() { 31 } else { last_lane };
        let selector =
            Word { bits: address.bits.wrapping_add(offset.into()), ..address }.moved(|bits| bits >> 2 & reach);
        (lane & !(reach as usize) | selector.bits as usize, selector)
    };
    Ok(match op {
        v_readlane_b32 | v_readfirstlane_b32 => {
            let destination = preparer.scalar_destination(inst.defs[0]);
            Action::other(move |wave, _| {
                let selector = match op {
                    v_readlane_b32 => second.get(wave, 0).moved(|lane| lane & last_lane),
                    _ => Word::defined(lanes_of(wave.exec()?).next().unwrap_or(0) as u32),
                };
                wave.scalars
                    .write(destination, Pair::join(chosen(first.get(wave, selector.bits as usize), selector), ZERO));
                Ok(())
            })
        }
        v_writelane_b32 => {
            let destination = preparer.row(inst.defs[0])?;
            Action::other(move |wave, _| {
                let lane = second.get(wave, 0).moved(|lane| lane & last_lane).known();
                let lane = lane.map_or_else(|| crate::fault::undefined("decides which lane is written"), Ok)?;
                wave.vectors.set(destination, lane as usize, first.get(wave, 0));
                Ok(())
            })
        }
        v_permlane16_b32 | v_permlanex16_b32 | v_permlane16_var_b32 | v_permlanex16_var_b32 => {
            let inactive = [Inactive::Unwritten, Inactive::Value, Inactive::Zero, Inactive::Value]
                [usize::from(inst.mods.op_sel & 3)];
            let other_row = if matches!(op, v_permlanex16_b32 | v_permlanex16_var_b32) { 16 } else { 0 };
            gather(preparer, inst, inst.srcs[0], inactive, move |wave, lane| {
                let selector = match op {
                    v_permlane16_var_b32 | v_permlanex16_var_b32 => second.get(wave, lane).moved(|bits| bits & 15),
                    _ => [second, third][lane / 8 % 2].get(wave, lane).moved(|bits| bits >> (4 * (lane % 8)) & 15),
                };
                ((lane & !15 ^ other_row) | selector.bits as usize, selector)
            })?
        }
        v_permlane64_b32 if !target.is_wave64() => Action::Nothing,
        v_permlane64_b32 => gather(preparer, inst, inst.srcs[0], Inactive::Value, |_, lane| (lane ^ 32, ZERO))?,
        v_permlane16_swap_b32 => swap_rows(preparer, inst, 16)?,
        v_permlane32_swap_b32 => swap_rows(preparer, inst, 32)?,
        ds_swizzle_b32 => {
            gather(preparer, inst, inst.srcs[0], Inactive::Zero, move |_, lane| (swizzle_source(offset, lane), ZERO))?
        }
        ds_bpermute_b32 | ds_bpermute_fi_b32 => {
            let inactive = if op == ds_bpermute_b32 { Inactive::Zero } else { Inactive::Value };
            gather(preparer, inst, inst.srcs[1], inactive, move |wave, lane| {
                permuted_lane(first.get(wave, lane), lane)
            })?
        }
        ds_permute_b32 => {
            let destination = preparer.row(inst.defs[0])?;
            Action::other(move |wave, _| {
                let (exec, mut received) = (wave.exec()?, [ZERO; MAX_LANES]);
                for lane in lanes_of(exec) {
                    let (receiver, selector) = permuted_lane(first.get(wave, lane), lane);
                    received[receiver] = chosen(second.get(wave, lane), selector);
                }
                lanes_of(exec).for_each(|lane| wave.vectors.set(destination, lane, received[lane]));
                Ok(())
            })
        }
        v_movrels_b32 | v_movreld_b32 | v_movrelsd_b32 | v_movrelsd_2_b32 | v_swaprel_b32 => {
            indexed_move(preparer, inst, first)?
        }
        _ => return unsupported_opcode(target, op),
    })
}

/// Exchanges the odd groups of `width` lanes in the destination with the even ones in the source.
fn swap_rows(preparer: &Preparer, inst: &Inst, width: usize) -> Fallible<Action> {
    let (destination, source) = (preparer.row(inst.defs[0])?, preparer.row(inst.srcs[0])?);
    Ok(Action::other(move |wave, _| {
        let old = [wave.vectors.words(destination), wave.vectors.words(source)];
        for lane in lanes_of(wave.exec()?) {
            let (row, words) = if lane & width == 0 { (source, &old[0]) } else { (destination, &old[1]) };
            wave.vectors.set(row, lane, words[lane ^ width]);
        }
        Ok(())
    }))
}

fn indexed_move(preparer: &Preparer, inst: &Inst, source: AnySource) -> Fallible<Action> {
    let (op, destination, end) = (inst.op, preparer.row(inst.defs[0])?, preparer.vgpr_end());
    Ok(Action::other(move |wave, _| {
        let exec = wave.exec()?;
        if exec == 0 {
            return Ok(());
        }
        let (source_index, destination_index) = match (op, wave.m0()?) {
            (Op::v_movrels_b32, m0) => (m0, 0),
            (Op::v_movreld_b32, m0) => (0, m0),
            (Op::v_movrelsd_b32, m0) => (m0, m0),
            (_, m0) => (m0 & 0x3ff, m0 >> 16 & 0x3ff),
        };
        let destination = indexed_row(destination, destination_index, end)?;
        let source = match source {
            AnySource::Vector(row) => AnySource::Vector(indexed_row(row, source_index, end)?),
            scalar => scalar,
        };
        for lane in lanes_of(exec) {
            let old = wave.vectors.get(destination, lane);
            wave.vectors.set(destination, lane, source.get(wave, lane));
            if let (Op::v_swaprel_b32, AnySource::Vector(row)) = (op, source) {
                wave.vectors.set(row, lane, old);
            }
        }
        Ok(())
    }))
}
