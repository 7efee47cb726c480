//! A callable function's prologue and epilogue, which preserve what LLVM's convention promises to the caller.

use wavelane_isa::{Op, Operand, Reg, RegRange, Target};

use super::access::Route;
use super::{Demand, FRAME_POINTER, Frame, STACK_POINTER, put};
use crate::finish::{Code, Note};
use crate::mir::{Function, MaskOp};
use crate::regalloc::{Allocation, is_callee_saved};

/// These carry no argument or result, and the caller does not count on them.
const SAVED_EXEC: Reg = Reg::sgpr(40);
const SPARE: Reg = Reg::sgpr(42);
/// Saved SGPRs travel to and from the frame in the lanes of this register.
const CARRIER: Reg = Reg::vgpr(32);

/// The registers to preserve, in the order of their slots.
#[derive(Default)]
pub(super) struct Saved {
    per_lane: Vec<RegRange>,
    /// The caller's inactive lanes count in every register.
    whole_wave: Vec<Reg>,
    scalars: Vec<Reg>,
}

impl Saved {
    pub fn new(
        function: &Function,
        allocation: &Allocation,
        offset_register: Option<Reg>,
        demand: &mut Demand,
    ) -> Saved {
        let mut is_written = [false; Reg::COUNT];
        let spill_holders =
            (allocation.agprs - allocation.spills.in_agprs..allocation.agprs).map(|number| Reg::agpr(number as u16));
        for register in
            allocation.registers.iter().copied().chain(spill_holders).chain(offset_register).chain(function.frame_base)
        {
            is_written[register.index()] = register != STACK_POINTER && is_callee_saved(register);
        }
        let mut saved = Saved { whole_wave: allocation.whole_wave.clone(), ..Saved::default() };
        saved.whole_wave.iter().for_each(|register| is_written[register.index()] = false);
        for register in (0..Reg::COUNT as u16).map(Reg).filter(|register| is_written[register.index()]) {
            match saved.per_lane.last_mut() {
                _ if register.is_scalar() => saved.scalars.push(register),
                Some(last)
                    if last.first.offset(last.count.into()) == register && last.count < 4 && register != Reg::AGPR0 =>
                {
                    last.count += 1
                }
                _ => saved.per_lane.push(register.into()),
            }
        }
        if !saved.scalars.is_empty() && !saved.whole_wave.contains(&CARRIER) {
            saved.whole_wave.push(CARRIER);
            demand.include(CARRIER);
        }
        if saved.bytes(function.target) > 0 {
            demand.include(SPARE);
        }
        saved
    }

    fn per_lane_dwords(&self) -> u32 {
        self.per_lane.iter().map(|range| u32::from(range.count)).sum()
    }

    pub fn bytes(&self, target: Target) -> u32 {
        4 * (self.per_lane_dwords()
            + self.whole_wave.len() as u32
            + (self.scalars.len() as u32).div_ceil(target.wave_size()))
    }
}

impl Frame<'_> {
    pub(super) fn enter(&self, code: &mut Code) {
        self.transfer_saved(true, code);
        if self.function.frame_base == Some(FRAME_POINTER) {
            put(code, Op::s_mov_b32, FRAME_POINTER, &[STACK_POINTER.into()]);
            put(code, Op::s_add_i32, STACK_POINTER, &[STACK_POINTER.into(), self.scaled_size()]);
        }
    }

    /// Comes just before the return.
    pub fn epilogue(&self, code: &mut Code) {
        if self.function.frame_base == Some(FRAME_POINTER) {
            put(code, Op::s_mov_b32, STACK_POINTER, &[FRAME_POINTER.into()]);
        }
        self.transfer_saved(false, code);
    }

    /// The stack pointer is at the start of the frame.
    fn transfer_saved(&self, is_store: bool, code: &mut Code) {
        let (saved, target) = (&self.saved, self.target);
        let route = Route { base: Some(STACK_POINTER), spare: SPARE, is_store, note: Note::default() };
        let first_slot = self.function.frame_bytes.div_ceil(4);
        let transfer = |range: RegRange, slot: u32, code: &mut Code| {
            self.transfer_by(route, range, (first_slot + slot).saturating_mul(4), || false, code)
        };
        let mut slot = 0;
        for &range in &saved.per_lane {
            transfer(range, slot, code);
            slot += u32::from(range.count);
        }
        if saved.whole_wave.is_empty() {
            return;
        }
        let transfer_whole = |code: &mut Code| {
            saved.whole_wave.iter().zip(slot..).for_each(|(&register, slot)| transfer(register.into(), slot, code))
        };
        let saved_exec = RegRange::new(SAVED_EXEC, target.mask_dwords());
        put(code, MaskOp::SaveOr.op(target), saved_exec, &[Operand::int(-1)]);
        if is_store {
            transfer_whole(code);
        }
        for (scalars, slot) in
            saved.scalars.chunks(target.wave_size() as usize).zip(slot + saved.whole_wave.len() as u32..)
        {
            let lanes = scalars.iter().zip((0..).map(Operand::imm));
            if is_store {
                lanes.for_each(|(&scalar, lane)| {
                    put(code, Op::v_writelane_b32, CARRIER, &[scalar.into(), lane, CARRIER.into()])
                });
                transfer(CARRIER.into(), slot, code);
            } else {
                transfer(CARRIER.into(), slot, code);
                lanes.for_each(|(&scalar, lane)| put(code, Op::v_readlane_b32, scalar, &[CARRIER.into(), lane]));
            }
        }
        if !is_store {
            transfer_whole(code);
        }
        put(code, MaskOp::Move.op(target), target.exec(), &[saved_exec.into()]);
    }
}
