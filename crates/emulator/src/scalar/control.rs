//! Branches, calls, barriers, hardware registers and indexed scalar moves.

use wavelane_isa::{Inst, Op, Operand, Reg, Target};

use crate::action::Action;
use crate::fault::{Fallible, StopKind, fault, unsupported};
use crate::float::Mode;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::prepare::{Place, Preparer};
use crate::registers::{Pair, ScalarDestination, ScalarSource, Word, low_bits, slot};
use crate::wave::{Shared, State, Wave};

/// `llvm.debugtrap`, which goes on when no debugger is attached.
const DEBUG_TRAP: u16 = 3;
const WORK_GROUP_BARRIER: i16 = -1;
const MESSAGE_GET_REALTIME: u16 = 131;

mod hardware_register {
    pub const MODE: u16 = 1;
    pub const APERTURES: u16 = 15;
    pub const FLAT_SCRATCH_LO: u16 = 20;
    pub const FLAT_SCRATCH_HI: u16 = 21;
    pub const SHADER_CYCLES: u16 = 29;
}

pub(super) fn prepare(preparer: &Preparer, inst: &Inst, place: &Place) -> Fallible<Option<Action>> {
    use Op::*;
    let (target, immediate, next_address) = (preparer.target, inst.mods.simm16(), place.next_address);
    let (source, destination) = (preparer.scalar_source(inst, 0)?, preparer.scalar_destination(inst.defs[0]));
    let branch = |first: u8, wide: bool, if_zero: bool| Action::Branch {
        condition: ScalarSource::registers(first, wide && target.is_wave64()),
        if_zero,
        target: place.target,
    };
    let produce = |value: fn(&mut Wave, u64) -> u64, argument: u64| {
        Action::other(move |wave, _| {
            let value = value(wave, argument);
            wave.scalars.write(destination, Pair::defined(value));
            Ok(())
        })
    };
    let names_group_barrier = || match inst.srcs[0].as_const().map_or(immediate, |id| id as u16) as i16 {
        WORK_GROUP_BARRIER => Ok(()),
        _ => unsupported("barriers other than the work-group's"),
    };
    Ok(Some(match inst.op {
        s_branch => branch(slot::ZERO, false, true),
        s_cbranch_scc0 | s_cbranch_scc1 => branch(slot::SCC, false, inst.op == s_cbranch_scc0),
        s_cbranch_vccz | s_cbranch_vccnz => branch(slot::VCC, true, inst.op == s_cbranch_vccz),
        s_cbranch_execz | s_cbranch_execnz => branch(slot::EXEC, true, inst.op == s_cbranch_execz),
        s_setpc_b64 | s_swappc_b64 => Action::Jump { target: source, link: destination, return_address: next_address },
        s_call_b64 => {
            let callee = next_address.wrapping_add_signed(4 * i64::from(immediate as i16));
            Action::Jump { target: ScalarSource::constant(callee), link: destination, return_address: next_address }
        }
        s_getpc_b64 => produce(|_, address| address, next_address),
        s_endpgm => Action::pausing(|wave, _| {
            wave.state = State::Ended;
            Ok(())
        }),
        s_code_end => return fault(StopKind::BadCode, "execution ran into the padding after the code"),
        s_trap if immediate & 0xff == DEBUG_TRAP => Action::Nothing,
        s_trap => return fault(StopKind::Trap, format_args!("the kernel raised trap {}", immediate & 0xff)),
        s_sethalt if immediate & 1 == 0 => Action::Nothing,
        s_sethalt | s_sendmsghalt => return fault(StopKind::Trap, "the wave halted"),
        s_sleep | s_sleep_var => Action::pausing(|_, _| Ok(())),
        s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 if immediate == MESSAGE_GET_REALTIME => {
            produce(|wave, _| wave.read_clock(), 0)
        }
        s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 => produce(|_, _| 0, 0),

        s_barrier => Action::pausing(|wave, shared| {
            signal_barrier(wave, shared);
            wait_for_barrier(wave, shared)
        }),
        s_barrier_wait => names_group_barrier().map(|()| Action::pausing(wait_for_barrier))?,
        s_barrier_signal | s_barrier_signal_isfirst => {
            names_group_barrier()?;
            let scc = if inst.op == s_barrier_signal { slot::SINK } else { slot::SCC };
            Action::other(move |wave, shared| {
                let is_first = signal_barrier(wave, shared);
                wave.scalars[scc] = Word::defined(is_first.into());
                Ok(())
            })
        }

        s_getreg_b32 => produce(read_hardware_register, immediate.into()),
        s_setreg_b32 | s_setreg_imm32_b32 => write_hardware_register(target, immediate, source),
        s_round_mode => write_hardware_register(target, mode_field(0), ScalarSource::constant(immediate.into())),
        s_denorm_mode => write_hardware_register(target, mode_field(4), ScalarSource::constant(immediate.into())),

        s_set_gpr_idx_on | s_set_gpr_idx_off | s_set_gpr_idx_idx | s_set_gpr_idx_mode => {
            set_vgpr_indexing(inst, source)
        }
        s_movrels_b32 | s_movrels_b64 | s_movreld_b32 | s_movreld_b64 | s_movrelsd_2_b32 => {
            indexed_move(preparer, inst, source)
        }
        _ => return Ok(None),
    }))
}

/// Whether this wave is the first to signal.
fn signal_barrier(wave: &mut Wave, shared: &mut Shared) -> bool {
    wave.barriers_signalled += 1;
    let is_first = wave.barriers_signalled > shared.barriers_signalled;
    shared.barriers_signalled = shared.barriers_signalled.max(wave.barriers_signalled);
    is_first
}

fn wait_for_barrier(wave: &mut Wave, shared: &mut Shared) -> Fallible {
    if wave.barriers_signalled > shared.barriers_completed {
        wave.state = State::Waiting;
    }
    Ok(())
}

/// The register, first bit and mask that the immediate of `s_getreg` or `s_setreg` names.
fn hardware_field(immediate: u16) -> (u16, u32, u32) {
    let shift = u32::from(immediate >> 6 & 31);
    (immediate & 63, shift, (low_bits(u32::from(immediate >> 11) + 1) << shift) as u32)
}

/// The immediate that names four bits of the mode register.
fn mode_field(shift: u16) -> u16 {
    hardware_register::MODE | shift << 6 | 3 << 11
}

/// Registers that describe the wave's place in the hardware read as zero.
fn read_hardware_register(wave: &mut Wave, immediate: u64) -> u64 {
    let (register, shift, mask) = hardware_field(immediate as u16);
    let value = match register {
        hardware_register::MODE => wave.mode.0,
        hardware_register::APERTURES => (LDS_APERTURE >> 32 | SCRATCH_APERTURE >> 48) as u32,
        hardware_register::SHADER_CYCLES => wave.read_clock() as u32,
        _ => 0,
    };
    ((value & mask) >> shift).into()
}

fn write_hardware_register(target: Target, immediate: u16, source: ScalarSource) -> Action {
    let (register, shift, mask) = hardware_field(immediate);
    match register {
        hardware_register::MODE => {
            let mask = if target.has_ieee_mode() { mask } else { mask & !(Mode::IEEE | Mode::DX10_CLAMP) };
            Action::other(move |wave, _| {
                let value = wave.scalars.read(source).split()[0].moved(|bits| bits << shift);
                let mode = Word::defined(wave.mode.0).merged(value, mask).known();
                wave.mode = Mode(mode.map_or_else(|| crate::fault::undefined("decides the floating-point mode"), Ok)?);
                Ok(())
            })
        }
        hardware_register::FLAT_SCRATCH_LO | hardware_register::FLAT_SCRATCH_HI => {
            let slot = slot::FLAT_SCRATCH + (register - hardware_register::FLAT_SCRATCH_LO) as u8;
            Action::other(move |wave, _| {
                let value = wave.scalars.read(source).split()[0].moved(|bits| bits << shift);
                wave.scalars[slot] = wave.scalars[slot].merged(value, mask);
                Ok(())
            })
        }
        _ => Action::Nothing,
    }
}

/// M0 holds the index in its low byte, and in bits 12 to 15 the operands that it applies to.
fn set_vgpr_indexing(inst: &Inst, index: ScalarSource) -> Action {
    let (op, operands) = (inst.op, Word::defined(u32::from(inst.mods.simm16()) << 12));
    Action::other(move |wave, _| {
        let (index, m0) = (wave.scalars.read(index).split()[0], wave.scalars[slot::M0]);
        wave.scalars[slot::M0] = match op {
            Op::s_set_gpr_idx_on => m0.merged(index, 0xff).merged(operands, 0xf000),
            Op::s_set_gpr_idx_idx => m0.merged(index, 0xff),
            Op::s_set_gpr_idx_mode => m0.merged(operands, 0xf000),
            _ => m0,
        };
        match op {
            Op::s_set_gpr_idx_on => wave.mode.0 |= Mode::INDEXES_VGPRS,
            Op::s_set_gpr_idx_off => wave.mode.0 &= !Mode::INDEXES_VGPRS,
            _ => {}
        }
        Ok(())
    })
}

fn indexed_move(preparer: &Preparer, inst: &Inst, source: ScalarSource) -> Action {
    let (op, sgprs, wide) = (inst.op, preparer.counts.sgprs, inst.info().defs[0].ty.is_64_bit());
    let first = |operand: Operand| operand.as_reg().map_or(Reg::NULL, |range| range.first);
    let (from, to, destination) = (first(inst.srcs[0]), first(inst.defs[0]), preparer.scalar_destination(inst.defs[0]));
    let indexed = move |base: Reg, index: u32| match u32::from(base.0).wrapping_add(index) {
        slot if slot < u32::from(sgprs).saturating_sub(wide.into()) => Ok(slot as u8),
        _ => {
            fault(StopKind::BadRegister, format_args!("{base} indexed by {index} is beyond the kernel's {sgprs} SGPRs"))
        }
    };
    Action::other(move |wave, _| {
        let m0 = wave.m0()?;
        let read_at = |index| indexed(from, index).map(|slot| ScalarSource::registers(slot, wide));
        let write_at = |index| indexed(to, index).map(|slot| ScalarDestination::registers(slot, wide));
        let (source, destination) = match op {
            Op::s_movrels_b32 | Op::s_movrels_b64 => (read_at(m0)?, destination),
            Op::s_movrelsd_2_b32 => (read_at(m0 & 0x3ff)?, write_at(m0 >> 16 & 0x3ff)?),
            _ => (source, write_at(m0)?),
        };
        wave.scalars.write(destination, wave.scalars.read(source));
        Ok(())
    })
}
