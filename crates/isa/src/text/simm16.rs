//! The named forms of scalar instructions' immediates, such as `vmcnt(0)` and `hwreg(HW_REG_MODE, 4, 2)`.

use crate::counters::{Counter, wait_instructions};
use crate::{Format, Generation, Generation::*, Op, OpFlags, Target};
use std::fmt::{self, Write};
use std::ops::RangeInclusive;

/// A name, its number and the generations that have it.
type Named = (&'static str, u16, RangeInclusive<Generation>);

static HARDWARE_REGISTERS: [Named; 30] = [
    ("HW_REG_WAVE_MODE", 1, Gfx12..=Gfx12),
    ("HW_REG_MODE", 1, Gfx8..=Gfx12),
    ("HW_REG_WAVE_STATUS", 2, Gfx12..=Gfx12),
    ("HW_REG_STATUS", 2, Gfx8..=Gfx12),
    ("HW_REG_TRAPSTS", 3, Gfx8..=Gfx11),
    ("HW_REG_HW_ID", 4, Gfx8..=Gfx9),
    ("HW_REG_WAVE_STATE_PRIV", 4, Gfx12..=Gfx12),
    ("HW_REG_WAVE_GPR_ALLOC", 5, Gfx12..=Gfx12),
    ("HW_REG_GPR_ALLOC", 5, Gfx8..=Gfx12),
    ("HW_REG_WAVE_LDS_ALLOC", 6, Gfx12..=Gfx12),
    ("HW_REG_LDS_ALLOC", 6, Gfx8..=Gfx12),
    ("HW_REG_IB_STS", 7, Gfx8..=Gfx12),
    ("HW_REG_SH_MEM_BASES", 15, Gfx9..=Gfx11),
    ("HW_REG_WAVE_EXCP_FLAG_PRIV", 17, Gfx12..=Gfx12),
    ("HW_REG_WAVE_EXCP_FLAG_USER", 18, Gfx12..=Gfx12),
    ("HW_REG_WAVE_TRAP_CTRL", 19, Gfx12..=Gfx12),
    ("HW_REG_XCC_ID", 20, Gfx9..=Gfx9),
    ("HW_REG_FLAT_SCR_LO", 20, Gfx10..=Gfx11),
    ("HW_REG_FLAT_SCR_HI", 21, Gfx10..=Gfx11),
    ("HW_REG_WAVE_SCRATCH_BASE_LO", 20, Gfx12..=Gfx12),
    ("HW_REG_WAVE_SCRATCH_BASE_HI", 21, Gfx12..=Gfx12),
    ("HW_REG_WAVE_HW_ID1", 23, Gfx12..=Gfx12),
    ("HW_REG_WAVE_HW_ID2", 24, Gfx12..=Gfx12),
    ("HW_REG_HW_ID1", 23, Gfx10..=Gfx12),
    ("HW_REG_HW_ID2", 24, Gfx10..=Gfx12),
    ("HW_REG_HW_ID", 23, Gfx10..=Gfx10),
    ("HW_REG_WAVE_SCHED_MODE", 26, Gfx12..=Gfx12),
    ("HW_REG_SHADER_CYCLES", 29, Gfx10..=Gfx11),
    ("HW_REG_SHADER_CYCLES_LO", 29, Gfx12..=Gfx12),
    ("HW_REG_SHADER_CYCLES_HI", 30, Gfx12..=Gfx12),
];

static MESSAGES: [Named; 12] = [
    ("MSG_INTERRUPT", 1, Gfx8..=Gfx12),
    ("MSG_DEALLOC_VGPRS", 3, Gfx11..=Gfx12),
    ("MSG_SAVEWAVE", 4, Gfx8..=Gfx10),
    ("MSG_HALT_WAVES", 6, Gfx9..=Gfx11),
    ("MSG_GET_DOORBELL", 10, Gfx9..=Gfx10),
    ("MSG_RTN_GET_DOORBELL", 128, Gfx11..=Gfx12),
    ("MSG_RTN_GET_DDID", 129, Gfx11..=Gfx12),
    ("MSG_RTN_GET_TMA", 130, Gfx11..=Gfx12),
    ("MSG_RTN_GET_REALTIME", 131, Gfx11..=Gfx12),
    ("MSG_RTN_SAVE_WAVE", 132, Gfx11..=Gfx12),
    ("MSG_RTN_GET_TBA", 133, Gfx11..=Gfx12),
    ("MSG_RTN_GET_SE_AID_ID", 135, Gfx12..=Gfx12),
];

const DELAY_DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const DELAY_SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
pub(super) const INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

/// A part of an immediate, written `name(value)`.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub name: &'static str,
    /// Its bits, which need not be adjacent.
    pub mask: u16,
    /// The names of its values. A part with none is a count, and is at its maximum when left out.
    pub values: &'static [&'static str],
}

impl Part {
    fn bits(self) -> impl Iterator<Item = (u16, u16)> {
        (0..16).filter(move |bit| self.mask >> bit & 1 != 0).zip(0..)
    }

    pub fn get(self, immediate: u16) -> u16 {
        self.bits().map(|(outer, inner)| (immediate >> outer & 1) << inner).sum()
    }

    pub fn set(self, immediate: u16, value: u16) -> u16 {
        immediate & !self.mask | self.bits().map(|(outer, inner)| (value >> inner & 1) << outer).sum::<u16>()
    }

    /// The bits when it is left out.
    pub fn default(self) -> u16 {
        if self.values.is_empty() { self.mask } else { 0 }
    }
}

/// The parts of an opcode's immediate; none if it is not made of parts.
pub(super) fn parts(target: Target, op: Op) -> Vec<Part> {
    let count = |name, mask| Part { name, mask, values: &[] };
    match op {
        Op::s_waitcnt => {
            let counters = [("vmcnt", Counter::Load), ("expcnt", Counter::Export), ("lgkmcnt", Counter::Lds)];
            // gfx12 keeps the instruction, and gfx11's layout.
            let generation = target.generation().min(Gfx11);
            let fields = wait_instructions(generation)[0].1;
            let mask = |counter| {
                let fields = fields.iter().filter(|field| field.0 == counter);
                fields.map(|&(_, shift, width, _)| ((1_u16 << width) - 1) << shift).sum()
            };
            counters.map(|(name, counter)| count(name, mask(counter))).into()
        }
        Op::s_waitcnt_depctr => vec![
            count("depctr_hold_cnt", 0x80),
            count("depctr_sa_sdst", 1),
            count("depctr_va_vdst", 0xf000),
            count("depctr_va_sdst", 0xe00),
            count("depctr_va_ssrc", 0x100),
            count("depctr_va_vcc", 2),
            count("depctr_vm_vsrc", 0x1c),
        ],
        Op::s_delay_alu => vec![
            Part { name: "instid0", mask: 0xf, values: &DELAY_DEPENDENCIES },
            Part { name: "instskip", mask: 0x70, values: &DELAY_SKIPS },
            Part { name: "instid1", mask: 0x780, values: &DELAY_DEPENDENCIES },
        ],
        _ => Vec::new(),
    }
}

fn available(target: Target, table: &'static [Named]) -> impl Iterator<Item = (&'static str, u16)> {
    let exists =
        move |row: &&Named| row.2.contains(&target.generation()) && (row.0 != "HW_REG_XCC_ID" || target.is_cdna3());
    table.iter().filter(exists).map(|row| (row.0, row.1))
}

pub(super) fn hardware_registers(target: Target) -> impl Iterator<Item = (&'static str, u16)> {
    available(target, &HARDWARE_REGISTERS)
}

pub(super) fn messages(target: Target) -> impl Iterator<Item = (&'static str, u16)> {
    available(target, &MESSAGES)
}

pub(super) fn write(out: &mut impl Write, target: Target, op: Op, immediate: u16) -> fmt::Result {
    match op {
        Op::s_waitcnt | Op::s_waitcnt_depctr | Op::s_delay_alu => write_parts(out, &parts(target, op), immediate),
        Op::s_getreg_b32 | Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => {
            let (number, offset, size) = (immediate & 63, immediate >> 6 & 31, (immediate >> 11) + 1);
            match hardware_registers(target).find(|&(_, known)| known == number) {
                Some((name, _)) => write!(out, "hwreg({name}")?,
                None => write!(out, "hwreg({number}")?,
            }
            if (offset, size) == (0, 32) { out.write_char(')') } else { write!(out, ", {offset}, {size})") }
        }
        Op::s_sendmsg | Op::s_sendmsghalt | Op::s_sendmsg_rtn_b32 | Op::s_sendmsg_rtn_b64 => {
            match messages(target).find(|&(_, known)| known == immediate) {
                Some((name, _)) => write!(out, "sendmsg({name})"),
                None => write!(out, "{immediate}"),
            }
        }
        Op::s_set_gpr_idx_on | Op::s_set_gpr_idx_mode if immediate < 16 => {
            let modes = INDEX_MODES.iter().enumerate().filter(|(bit, _)| immediate >> bit & 1 != 0);
            write!(out, "gpr_idx({})", modes.map(|(_, name)| *name).collect::<Vec<_>>().join(","))
        }
        Op::s_barrier_wait => write!(out, "{}", immediate as i16),
        _ if op.info().is(OpFlags::BRANCH) => write!(out, "{immediate}"),
        _ if op.info().format == Format::Sopk
            || op.info().is(OpFlags::WAIT)
            || op == Op::s_clause
            || immediate > 64 =>
        {
            write!(out, "{immediate:#x}")
        }
        _ => write!(out, "{immediate}"),
    }
}

fn write_parts(out: &mut impl Write, parts: &[Part], immediate: u16) -> fmt::Result {
    let known = parts.iter().fold(0, |known, part| known | part.mask);
    let has_name = |part: &Part| part.values.is_empty() || usize::from(part.get(immediate)) < part.values.len();
    let mut given = parts.iter().filter(|part| immediate & part.mask != part.default()).peekable();
    if immediate & !known != 0 || !parts.iter().all(has_name) || given.peek().is_none() {
        return write!(out, "{immediate:#x}");
    }
    for (index, part) in given.enumerate() {
        let value = part.get(immediate);
        match part.values.get(usize::from(value)) {
            Some(name) => write!(out, "{}{}({name})", if index > 0 { " | " } else { "" }, part.name)?,
            None => write!(out, "{}{}({value})", if index > 0 { " " } else { "" }, part.name)?,
        }
    }
    Ok(())
}
